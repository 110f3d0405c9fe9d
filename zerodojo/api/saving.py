"""Checks where a result is to go, so that it replaces no other file, and writes game records."""

import os
import re
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

import numpy as np

from zerodojo.api import option
from zerodojo.base.arguments import is_given
from zerodojo.base.errors import InputError, listed
from zerodojo.games.game import Array, Game
from zerodojo.games.play.chance import first_turns
from zerodojo.games.powers.notation import Records
from zerodojo.games.powers.trees import FACTS, GameTrees
from zerodojo.run.files import write_atomically

_ONE_GAME_A_FILE = ".psq"
PLOT_MARK = "zerodojo solve"
_PAGE = rb'\A<!doctype html>\n<html lang="en"><meta charset="utf-8"><meta name="viewport"[^>]*>\n'
_MARKS = {
    "comparison": _PAGE + rb"<title>Comparison</title>.*Apache ECharts",
    ".html": _PAGE + rb".*: tournament</h1><div class=.*Apache ECharts",
    "report": _PAGE + rb".*<summary>Config</summary>",
    ".jsonl": rb'\A\{"format": \d+, ("game": "[^"]*", )?"id": \d+, "level": \d+, "ended": \w+, "w',
    ".npz": rb"\APK.{28}format\.npy.*policies\.npy",
    ".onnx": rb'\n\x08zerodojo\x12.{1,4}\{"game": ',
    "model": rb'\A.{8}\{"__metadata__":\{"zerodojo":"\{\\"kind\\": \\"model',
    "plot": PLOT_MARK.encode(),
}
"""How each of our outputs is known, from the bytes at its two ends."""
_END_BYTES = 2**22


def require_free(path: Path, purpose: str | None = None) -> None:
    """Before the work is done. With no `purpose`, no file counts as an earlier one of its kind."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path} {'is a' if path.is_dir() else 'has no'} folder")
    if os.path.lexists(path) and not is_given("force") and not _is_replaceable(path, purpose):
        raise InputError(
            f"{path} already exists; name another, or replace it with {option('force')}"
        )


def _is_replaceable(path: Path, purpose: str | None) -> bool:
    if purpose not in _MARKS or path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(_END_BYTES)
        file.seek(max(len(start), path.stat().st_size - _END_BYTES))
        return not start or bool(re.search(_MARKS[purpose], start + file.read(), re.DOTALL))


def output_path(given: str | os.PathLike[str], *suffixes: str, purpose: str = "") -> Path:
    """The suffix tells the purpose, and a page is a tournament's, unless `purpose` is given."""
    path = Path(given).expanduser()
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{option('out')} takes a {' or '.join(suffixes)}")
    require_free(path, purpose or path.suffix.lower())
    return path


def check_record_path(game: Game, path: Path | None, others: Sequence[str] = ()) -> None:
    """Before the games are played. `others` are suffixes that the caller can write by itself."""
    if path is None:
        return
    own, suffix = game.record_suffixes if isinstance(game, Records) else (), path.suffix.lower()
    if not (own or others):
        raise InputError(f"{game.name} has no records")
    if suffix not in (*own, *others):
        raise InputError(f"{option('save')} takes a {listed([*own, *others], 'or')}")
    require_free(path)
    if isinstance(game, Records) and suffix in own:
        # The format may need a library that is missing.
        states = first_turns(game, game.levels, 1, np.random.default_rng(0))
        game.format_record(states[0], [int(game.legal(states).argmax())], suffix)


def save_records(
    game: Game,
    path: Path,
    games: Sequence[tuple[Array, Sequence[int]]],
    facts: Sequence[Mapping[str, str]] = (),
) -> None:
    """Each game is its first state and its moves, and has its `facts` if the format allows.

    Several .psq files get numbered names.
    """
    assert isinstance(game, Records)
    suffix = path.suffix.lower()
    texts = [game.format_record(start, moves, suffix) for start, moves in games]
    if facts and isinstance(game, GameTrees) and suffix == game.tree_suffix:
        for index, root in enumerate(map(game.read_tree, texts)):
            for key, text in facts[index].items():
                # Where only the winner is told, the record may know by how much.
                if not (text.endswith("+") and root.text(FACTS[key]).startswith(text)):
                    root.set_text(FACTS[key], text)
            texts[index] = game.format_tree(root)
    write_records(path, texts)


def write_records(path: Path, texts: Sequence[str]) -> None:
    """A file that has appeared since the check is not replaced."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(1))
    free = (name for name in numbered if not name.exists())
    if path.suffix.lower() == _ONE_GAME_A_FILE and len(texts) > 1:
        for text in texts:
            write_atomically(next(free), text.encode())
    else:
        is_taken = path.exists() and not is_given("force")
        write_atomically(next(free) if is_taken else path, "".join(texts).encode())
