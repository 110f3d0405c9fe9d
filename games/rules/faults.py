"""Words a fault in a game's rules as one line, with the file and the line that it lies in."""

import linecache
import os
import re
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import CodeType

from zerodojo.base.errors import one_line
from zerodojo.base.faults import PluginError, line_name

_PLACE = re.compile(r'File "(.+)", line (\d+)|During: .* at (.+) \((\d+)\)|from (\S+) \((\d+)\)')
_LIBRARIES = {"numba", "numba_cuda", "numpy", "llvmlite"}
_NOISE = re.compile(r"\x1b\[[\d;]*m|Failed in .* pipeline \(step: .*\)")
_MARK = "mark it with @zerodojo.rule"
_CAUSES = {
    r"NRT required|'_allocate'|(?s:cuda.np.arrayobj.*>>> empty)": (
        "on a GPU, rules cannot make an array or assign one to a slice; use scratch and a loop"
    ),
    r"insert_unresolved_ref": "on a GPU, a helper cannot call itself; keep a stack in scratch",
    r"Untyped global name '(\w+)'.*<class 'function'>": rf"\1 is a helper, so {_MARK}",
    r"Untyped global name '(\w+)'.*<class '([\w.]+)'>": (
        r"\1 is a \2, but rules can read only numbers, tuples and NumPy arrays"
    ),
    r"Unknown attribute '(\w+)' of type Module\(<module '(?:rules_\w+|module)'": (
        rf"rules cannot use \1: it must be a number, a tuple or an array, or if a helper, {_MARK}"
    ),
    r"compiler re-entrant|unsupported recursion": (
        f"to call itself, a function must stand outside the class; {_MARK}"
    ),
    r"setitem\(readonly |Cannot modify readonly": (
        "a table is a constant; write to the state or to scratch"
    ),
    r"No implementation of function .*\s+>>> (.*)": r"Numba cannot compile \1",
    r"Cannot unify (.*) and (.*) for '([A-Za-z_]\w*)": r"\3 holds both \1 and \2, of two types",
    r"Cannot bind .* signature '(.*)' due to .TypeError: (.*).\.": (r"the helper takes \1: \2"),
}


class RulesError(PluginError):
    def __init__(self, text: str, row: int = 0) -> None:
        """`row` is the position in the batch that showed the fault."""
        super().__init__(text)
        self.row = row


def explain(error: BaseException, fallback: str = "the rules") -> str:
    """`FILE, line N: cause`, for an error of Numba or of numba-cuda."""
    if isinstance(error, PluginError):
        return str(error)
    text = _NOISE.sub("", str(error)).strip()
    places = (
        line_name(os.path.abspath(path), line)
        for path, line in _places(error, text)
        if linecache.getline(str(path), line) and not _LIBRARIES & {*path.parts}
    )
    return f"{next(places, fallback)}: {one_line(_cause(error, text), 240)}"


def definition_of(code: CodeType) -> str:
    """`FILE, line N` of a function's `def`, below any decorators."""
    line = code.co_firstlineno
    while linecache.getline(code.co_filename, line).lstrip().startswith("@"):
        line += 1
    return line_name(code.co_filename, line)


def _places(error: BaseException, text: str) -> Iterator[tuple[Path, int]]:
    """The innermost comes first. An error that Numba did not expect names none in its text."""
    for groups in _PLACE.findall(text):
        file, line = filter(None, groups)
        yield Path(file), int(line)
    for frame, _ in [*traceback.walk_tb(error.__traceback__)][::-1]:
        for name in ("inst", "constraint"):
            if place := getattr(frame.f_locals.get(name), "loc", None):
                yield Path(place.filename), place.line or 0


def _cause(error: BaseException, text: str) -> str:
    for pattern, wording in _CAUSES.items():
        if found := re.search(pattern, text):
            return re.sub(r"Literal\[\w+\]\((.*?)\)", r"\1", found.expand(wording))
    lines = (line for line in text.splitlines() if line and not line.startswith("- Resolution"))
    first = next(lines, type(error).__name__)
    return f"Numba cannot compile this: {first.partition('. Raised from')[0]}"
