"""The errors that end a command with one short message, and the wording of such messages."""

import os
import re
import shlex
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


class InputError(ValueError):
    """Bad input or config. The message is one short line that names the cause."""

    def __str__(self) -> str:
        """No word or path of any use is this long, so the middle of such a one is left out."""
        return re.sub(r"(\S{100})\S{400,}(\S{60})", r"\1...\2", super().__str__())


class NewerFormat(InputError):
    """A file is whole, but a later zerodojo wrote it."""


class RunFailed(RuntimeError):
    """A run cannot go on, for a reason that a restart of one process would not mend."""


class NotForGpu(RunFailed):
    """A GPU cannot play this game itself, though it can still run the network."""


@contextmanager
def prefixed(place: object) -> Iterator[None]:
    """An InputError from within also names this place, such as a file or a move."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def shown(text: str, limit: int = 40) -> str:
    """Quote a user's text for a message: short, and with control characters escaped."""
    return repr(text if len(text) <= limit else text[:limit] + "...")


def command_line(*words: str | os.PathLike[str]) -> str:
    """A command to suggest, safe to paste into a shell. A path in it never reads as an option."""
    return shlex.join(
        word if isinstance(word, str) else "./" * os.fspath(word).startswith("-") + os.fspath(word)
        for word in words
    )


def one_line(text: object, limit: int = 200) -> str:
    """Another program's message, to go into one of ours."""
    return " ".join(str(text).split())[:limit]


def cause_of(error: BaseException) -> str:
    return one_line(f"{type(error).__name__}: {error}")


def place_of(error: BaseException) -> str:
    """The file and the line that raised it."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{Path(frame.filename).name}:{frame.lineno}"


def listed(words: Iterable[str], conjunction: str = "and") -> str:
    """Such as `1, 2 and 3`. Each is named once."""
    *first, last = dict.fromkeys(words)
    return f"{', '.join(first)} {conjunction} {last}" if first else last
