"""Tells a fault in a user's code by its file and line, and makes any fault the run's failure."""

import inspect
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from zerodojo.base.errors import InputError, RunFailed, cause_of, one_line, place_of

KNOWN_AS: dict[Path, Path] = {}
"""For each file or folder that users' code runs from, the path that the user knows it by."""


class PluginError(InputError):
    """A fault in a user's code. The message already says where."""


@contextmanager
def blamed(who: str, passing: type[BaseException] = KeyboardInterrupt) -> Iterator[None]:
    """Turns any other exception into a one-line RunFailed, with the traceback as its note."""
    try:
        yield
    except passing:
        raise
    except Exception as error:  # noqa: BLE001 - the traceback travels as a note
        is_ours = isinstance(error, RunFailed | InputError)
        cause = one_line(error, 300) if is_ours else f"{cause_of(error)} ({place_of(error)})"
        failure = RunFailed(f"{who} failed: {own_fault(error) or cause}")
        failure.add_note(traceback.format_exc())
        raise failure from None


@contextmanager
def blaming(definition: Any, otherwise: str) -> Iterator[None]:
    """Turns any fault into a PluginError. One from no line of the user's is `definition`'s."""
    try:
        yield
    except (Exception, SystemExit) as error:
        message = own_fault(error) or f"{defined_at(definition) or otherwise}: {_cause(error)}"
        raise PluginError(message) from error


def own_fault(error: BaseException) -> str | None:
    """`FILE, line N: cause`, if the error came through a user's code."""
    if isinstance(error, PluginError):
        return str(error)
    return f"{place}: {_cause(error)}" if (place := own_place(error)) else None


def own_place(error: BaseException) -> str | None:
    """`FILE, line N`: the last line of a user's code that the error came through."""
    lines = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        lines.append((error.filename or "", error.lineno))
    return next(filter(None, (_place(*line) for line in reversed(lines))), None)


def is_own_file(filename: str) -> bool:
    """Whether a user's code runs from it."""
    return _place(filename, 1) is not None


def line_name(filename: str, line: int) -> str:
    """`FILE, line N`, with the name that the user knows the file by."""
    return _place(filename, line) or f"{filename}, line {line}"


def defined_at(definition: Any) -> str | None:
    """`FILE, line N` of a class or a function, if it is a user's."""
    with suppress(OSError, TypeError):
        return _place(inspect.getfile(definition), inspect.getsourcelines(definition)[1])
    return None


def _place(filename: str, line: int | None) -> str | None:
    for path, name in list(KNOWN_AS.items()):
        if Path(filename).is_relative_to(path):
            return f"{name / Path(filename).relative_to(path)}, line {line or 1}"
    return None


def _cause(error: BaseException) -> str:
    if isinstance(error, SyntaxError):
        return error.msg
    if isinstance(error, ModuleNotFoundError) and (name := (error.name or "").partition(".")[0]):
        for folder in filter(Path.is_dir, list(KNOWN_AS)):
            if name == folder.name or (folder / f"{name}.py").is_file():
                return f"{cause_of(error)}; within a folder, import as in: from . import MODULE"
    return one_line(error, 300) if isinstance(error, InputError) else cause_of(error)
