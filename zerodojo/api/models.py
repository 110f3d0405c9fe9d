"""`load`, and the model that it gives."""

import os
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from zerodojo.api import composing
from zerodojo.base.errors import InputError
from zerodojo.games.game import Game
from zerodojo.games.registry import game_names, make_game
from zerodojo.learner.checkpoint import Checkpoint
from zerodojo.learner.nets import model as stored
from zerodojo.models import load_model, reading_model
from zerodojo.run.files import write_atomically


class Model:
    """A network for one game, as `load` found it. A run that goes on does not change it."""

    def __init__(self, model: stored.Model) -> None:
        self._model = model
        # The commands' code takes a model by its path, and a run replaces or deletes its own files.
        descriptor, self._copy = tempfile.mkstemp(".safetensors", "zerodojo-")
        weakref.finalize(self, Path(self._copy).unlink, missing_ok=True)
        with open(descriptor, "wb") as file:
            file.write(model.to_bytes())

    @property
    def game(self) -> str:
        return self._model.game

    @property
    def net(self) -> dict[str, Any]:
        """The settings under `net`."""
        return asdict(self._model.net)

    @property
    def info(self) -> dict[str, Any]:
        """How it was trained: `steps`, `training_seconds` and more."""
        return dict(self._model.info)

    def to_bytes(self) -> bytes:
        """The content of a model file."""
        return self._model.to_bytes()

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(Path(path).expanduser(), self.to_bytes())

    def __fspath__(self) -> str:
        """A model file that lasts as long as this object."""
        return self._copy

    def __repr__(self) -> str:
        net = self._model.net
        return f"<Model for {self.game}: {net.kind} {net.blocks}x{net.width}>"


Source = str | os.PathLike[str]
"""A name, a path, a Run or a Model."""


def load(source: Source | bytes, game: str | None = None) -> Model:
    """The model in a model file, a checkpoint, a run, or the bytes of such a file.

    A game's name gives its shipped model. With `game`, the model must be for that game, and
    `source` may also be `shipped` or `untrained`.
    """
    return load_for(None if game is None else make_game(game), source)


def load_for(game: Game | None, source: Source | bytes) -> Model:
    if isinstance(source, str) and source in game_names():
        model = _built_in(make_game(source), "shipped")
    elif isinstance(source, str) and source in ("shipped", "untrained"):
        if game is None:
            raise InputError(f"{source} needs a game, as in load({source!r}, 'connect4')")
        model = _built_in(game, source)
    elif isinstance(source, Model):
        model = source
    elif isinstance(source, bytes):
        model = _from_bytes(source)
    else:
        with reading_model(Path(source)) as data:
            model = _from_bytes(data)
    if game is not None and model.game not in (game.name, *game.relatives):
        raise InputError(f"the model is for {model.game}, not {game.name}")
    return model


@cache
def _built_in(game: Game, name: str) -> Model:
    with composing:
        return Model(load_model(game, name))


def _from_bytes(data: bytes) -> Model:
    try:
        found, is_checkpoint = _unpack(data)
        model = Model(found)
        if not isinstance(found.game, str):
            raise TypeError
        # A file must never get to name code to run, so another game's model is checked when used.
        if found.game not in game_names():
            return model
        # A conv net fits only the size that it was trained on, and a checkpoint does not name it.
        size = found.info.get("config", {}).get("game", {}).get("size")
        with blaming(model):
            load_model(make_game(found.game, size), os.fspath(model), must_fit=not is_checkpoint)
    except (AttributeError, KeyError, TypeError):
        raise InputError("the model's description is damaged") from None
    return model


def _unpack(data: bytes) -> tuple[stored.Model, bool]:
    try:
        return stored.Model.from_bytes(data), False
    except InputError as error:
        if not str(error).endswith("but a checkpoint"):
            raise
    return Checkpoint.from_bytes(data).model(), True


@contextmanager
def blaming(model: Source) -> Iterator[None]:
    """Keeps the name of a model's private copy, and the dashes of options, out of messages."""
    try:
        yield
    except InputError as error:
        message = str(error).removeprefix(f"{os.fspath(model)}: ").removeprefix("--")
        raise InputError(message) from None
