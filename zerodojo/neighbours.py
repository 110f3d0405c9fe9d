"""Our other packages have common names, which a user's own files can take first."""

import sys
import warnings
from importlib.util import find_spec
from pathlib import Path

_ROOT = Path(__file__).resolve().parent.parent


def check() -> str | None:
    """In our own processes, step round such a file. In a user's, say which it is."""
    for name in ("games", "actors", "learner"):
        while (file := _stranger(name)) and _is_our_process() and _put_last(file):
            pass
        if file:
            message = f"{file} hides zerodojo's own package `{name}`; rename or move it"
            if name == "games":
                raise ImportError(message)
            # The rules and the environments work without the other two.
            warnings.warn(message, stacklevel=3)
            return message
    return None


def _stranger(name: str) -> Path | None:
    spec = find_spec(name)
    if spec is None or spec.origin is None:
        return None
    file = Path(spec.origin)
    file = file.parent if file.name == "__init__.py" else file
    return None if file.resolve() == _ROOT / name else file


def _is_our_process() -> bool:
    """`python -m zerodojo`, or a Ray worker; both put the working folder first on the path."""
    program = "".join(sys.argv[:1])
    if program == "-m":
        return sys.orig_argv[-len(sys.argv)] in ("zerodojo", "-mzerodojo")
    return Path(program).name == "default_worker.py"


def _put_last(file: Path) -> bool:
    """Last and not gone, as `reward.function` may name a module in the same folder."""
    before = list(sys.path)
    sys.path.sort(key=lambda entry: Path(entry).resolve() == file.parent.resolve())
    return sys.path != before and _stranger(file.stem) != file
