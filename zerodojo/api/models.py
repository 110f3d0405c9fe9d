"""`load`, and the model that it gives."""

import os
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zerodojo.api import composing
from zerodojo.api.saving import require_free
from zerodojo.base.arguments import type_checked
from zerodojo.base.consent import takes_consent
from zerodojo.base.errors import InputError
from zerodojo.games.game import Game
from zerodojo.games.powers import Scorings
from zerodojo.games.registry import game_names, make_game, takes_params
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.model import MODEL_FILE, StoredModel
from zerodojo.run.files import write_atomically
from zerodojo.run.model_files import (
    ModelName,
    naming,
    read_model,
    recorded_params,
    run_of,
    with_code,
    with_runs_network,
)
from zerodojo.run.models import checked_network, load_model

if TYPE_CHECKING:
    from zerodojo.api.positions import Position, Positions
    from zerodojo.api.predicting import Prediction

_BUILT_IN = ("shipped", "untrained")


class Model:
    """A network for one game, as `load` found it. A run that goes on does not change it."""

    def __init__(self, model: StoredModel) -> None:
        self._model = model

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

    @takes_consent
    def predict(
        self,
        positions: "Positions | Position",
        game: "GameName | None" = None,
        *,
        trust: bool = False,
    ) -> "Prediction":
        """The network's policy and value for each position, with no search.

        `game` is needed only to read text as positions of a game of your own.
        """
        from zerodojo.api.predicting import predict  # noqa: PLC0415 - positions need this module

        return predict(self, positions, game)

    def to_bytes(self) -> bytes:
        """The content of a model file."""
        return self._model.to_bytes()

    @type_checked
    @takes_consent
    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Without `force`, it replaces only a model file that is not a run's."""
        run = run_of(file := Path(path).expanduser())
        is_runs = run and (file.name == MODEL_FILE or file.absolute().parent != run)
        require_free(file, None if is_runs else "model")
        write_atomically(file, self.to_bytes())

    def __repr__(self) -> str:
        net = self._model.net
        size = "network" if net.kind == "own" else f"{net.blocks}x{net.width}"
        return f"<Model for {self.game}: {net.kind} {size}>"


Source = str | os.PathLike[str] | Model
"""A name, a path, a Run or a Model."""
GameName = str | os.PathLike[str] | Game


@takes_consent
def load(
    source: Source | bytes,
    game: GameName | None = None,
    *,
    net: str | os.PathLike[str] | None = None,
    trust: bool = False,
) -> Model:
    """The model in a model file, a checkpoint, a run, or the bytes of such a file.

    A game's name gives its shipped model. With `game`, the model must be for that game, and
    `source` may also be `shipped` or `untrained`. `net` is the code of a network of your own, for
    a model that is not in its run folder. `trust` allows the code in a run that is not your own.
    """
    code = None if net is None else os.fspath(net)
    name = read_model(source) if isinstance(source, bytes) else _name_of(source)
    if name in _BUILT_IN:
        if game is None:
            raise InputError(f"{name} needs a game, as in load({name!r}, game)")
        return Model(with_code(_built_in(game_for(game), name), code))
    model = (
        with_code(name, code)
        if isinstance(name, StoredModel)
        else read_model(Path(str(name)), code)
    )
    with naming(name):
        model = with_runs_network(model)
    # A file must never get to name code to run, so another game's model is checked when used.
    if model.game in game_names():
        try:
            size = model.info.get("config", {}).get("game", {}).get("size")
        except AttributeError:
            raise InputError("the model's description is damaged") from None
        # A conv net fits only the size that it was trained on, and a checkpoint does not name it.
        load_model(make_game(model.game, size), model, must_fit="config" in model.info)
    return Model(model if game is None else load_model(game_for(game, Model(model)), model))


def game_for(game: GameName, *models: Source, **options: Any) -> Game:
    """The game, with the parameters that its models record. `options` are those of `make_game`."""
    if not isinstance(game, Game) and takes_params(os.fspath(game)):
        options["params"] = recorded_params(*map(_name_of, models))
    made = make_game(game, **options)
    is_open = made is not game and options.get("rule") is None
    return made.scored_by(made.official_scoring) if is_open and isinstance(made, Scorings) else made


def stored_model(game: Game, source: Source) -> StoredModel:
    name = _name_of(source)
    return _built_in(game, name) if name in _BUILT_IN else load_model(game, name)


def playable(game: Game, source: Source) -> tuple[StoredModel, Backend]:
    """The model, and its network in fp32."""
    model = stored_model(game, source)
    return model, checked_network(game, model, _name_of(source))


def _name_of(source: Source | None) -> ModelName:
    if isinstance(source, Model):
        return source._model
    if isinstance(source, os.PathLike):
        return Path(source)
    if source in game_names():
        return _built_in(game_for(source), "shipped")
    return "shipped" if source is None else source


@cache
def _built_in(game: Game, name: str) -> StoredModel:
    with composing:
        return load_model(game, name)
