"""Remembers, outside any run folder, the code and the addresses that this user's runs have had.

A run folder may come from anyone. What it asks for is done only if it is remembered here, or if
the user says `trust`.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from zerodojo.base.arguments import is_given
from zerodojo.base.errors import InputError, one_line
from zerodojo.base.plugins import Plugin

_notes: dict[Path, str] = {}
"""Without a home that can be written, a run still trains, and needs `trust` only later."""


def remember(*fact: object, note: str = "") -> None:
    _notes[file := _file(fact)] = note
    with suppress(OSError):
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
        file.write_bytes(os.fsencode(note))


def recall(*fact: object) -> str | None:
    """Its note, if it is remembered."""
    with suppress(OSError):
        return os.fsdecode(_file(fact).read_bytes())
    return _notes.get(_file(fact))


def require(request: str, *fact: object) -> None:
    if not is_given("trust") and recall(*fact) is None:
        raise InputError(
            f"{one_line(request, 260)}, which no run of yours has recorded;"
            " if you trust it, add --trust (in Python, trust=True)"
        )


def code_fact(code: Plugin) -> tuple[str, ...]:
    """It holds wherever the code lies. With another member, it could be any function imported."""
    return (code.kind, code.member, code.digest) if code.files else (code.kind, code.name)


def is_trusted(code: Plugin | None) -> bool:
    return code is None or recall(*code_fact(code)) is not None


def trusted(code: Plugin, adopt: bool = False) -> Plugin:
    """For code that a stored run names. With `adopt`, it stays allowed where it now lies."""
    here = *code_fact(code), os.path.abspath(code.path)
    if recall(*here) is None:
        require(f"this would run the {code.kind} code {code.name}", *code_fact(code))
    if adopt and is_given("trust"):
        remember(*here)
    return code


def require_no_links(run: Path) -> None:
    """Through a link, a write to the run folder could reach any file."""
    for folder, folders, files in os.walk(root := os.path.realpath(run)):
        for path in (Path(folder, name) for name in (*folders, *files)):
            if path.is_symlink() and not Path(target := os.path.realpath(path)).is_relative_to(
                root
            ):
                require(f"this would follow the link from {path} to {target}", str(path), target)
                remember(str(path), target)
        # W&B links to its own logs in the home folder, from a new folder at each start.
        if folder == os.path.join(root, "wandb"):
            folders.clear()


def _file(fact: tuple[object, ...]) -> Path:
    state = Path(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"))
    return state / "zerodojo" / "trusted" / hashlib.sha256(ascii(fact).encode()).hexdigest()
