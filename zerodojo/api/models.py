"""`load`, the model that it gives, and `export`."""

import os
import re
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from zerodojo.actors.inference.chooser import legal_policy
from zerodojo.actors.play.evaluator import Evaluator, OwnRule, checked_outputs, own_rule
from zerodojo.api import composing
from zerodojo.api.positions import GameName, Position, Positions, entries_of, named_game
from zerodojo.api.reading import BATCH, in_batches
from zerodojo.api.saving import output_path, require_free
from zerodojo.base.arguments import takes_consent, type_checked
from zerodojo.base.errors import InputError
from zerodojo.games.game import Array, Game
from zerodojo.games.play.chance import awaits_chance, is_over
from zerodojo.games.play.points import in_points
from zerodojo.games.powers import CandidateMoves, policy_size
from zerodojo.games.registry import OPENSPIEL, game_names, make_game, takes_params
from zerodojo.learner.nets.backend import Backend, NotExported
from zerodojo.learner.nets.model import MODEL_FILE, StoredModel
from zerodojo.run.files import write_atomically
from zerodojo.run.models import (
    checked_network,
    load_model,
    naming,
    read_model,
    recorded_params,
    run_of,
    with_code,
    with_runs_network,
)

if TYPE_CHECKING:
    from torch import nn

_BUILT_IN = ("shipped", "untrained")


class Prediction(NamedTuple):
    policy: Array
    """[N, actions]: each move's probability, and 0 for an illegal one."""
    value: Array
    """[N], for the player to move: -1 to 1, or the points to come."""


class Model:
    """A network for one game, as `load` found it. A run that goes on does not change it."""

    def __init__(self, model: StoredModel, selection: Any = None) -> None:
        self._model, self._selection = model, selection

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

    @type_checked
    @takes_consent
    def module(self, game: GameName | None = None, *, trust: bool = False) -> "nn.Module":
        """A new torch module with its weights, from observations to logits and values.

        `game` is needed for a game of your own, or for another size.
        """
        from zerodojo.learner.nets.on_observations import torch_module  # noqa: PLC0415 - torch

        rules = self._rules(game, is_sized=True)
        return torch_module(rules, playable(rules, self)[0])

    @type_checked
    @takes_consent
    def predict(
        self, positions: Positions | Position, game: GameName | None = None, *, trust: bool = False
    ) -> Prediction:
        """The network's policy and value for each position, with no search.

        An array or a tensor holds observations, whose policy covers all moves, legal or not.
        `game` is needed only to read text or observations as those of a game of your own.
        """
        if len(getattr(positions, "shape", ())) > 1:
            return self._predict_observed(positions, game)
        if not isinstance(positions, str | bytes | os.PathLike):
            positions = [positions] if isinstance(positions, Position) else list(positions)
            known = (one._game for one in positions if isinstance(one, Position))
            game = game or next(known, None)
        rules = self._rules(game)
        policies, values = list[Array](), list[Array]()
        for batch in in_batches(entries_of(rules, positions), BATCH, None):
            rules, states = batch[0].game, np.stack([entry.state for entry in batch])  # type: ignore[misc]
            if policies and rules.actions != policies[0].shape[1]:
                raise InputError(f"line {batch[0].line}: the positions must be of one size")
            if (idle := awaits_chance(rules, states) | is_over(rules, states)).any():
                raise InputError(f"line {batch[int(idle.argmax())].line}: no player is to move")
            stored, network = playable(rules, self)
            policy, value = network(network.observe(states))
            if not isinstance(rules, CandidateMoves):
                policy = legal_policy(policy, rules.legal(states))
            policies.append(policy)
            values.append(in_points(stored.rules.as_recorded(rules), value[:, 0]))
        if not policies:
            return Prediction(np.empty((0, policy_size(rules)), "f4"), np.empty(0, "f4"))
        return Prediction(np.concatenate(policies), np.concatenate(values))

    def _predict_observed(self, observations: Any, game: GameName | None) -> Prediction:
        import torch  # noqa: PLC0415 - slow to load

        shape, rules = tuple(observations.shape), self._rules(game, is_sized=True)
        if shape[1:] != tuple(rules.observation_shape):
            with suppress(InputError):
                rules = game_for(game or self.game, self, size=shape[-1])
        if shape[1:] != tuple(rules.observation_shape):
            sides = ", ".join(map(str, rules.observation_shape))
            raise InputError(
                f"observations of {rules.name} have the shape (N, {sides}), not {shape}"
            )
        module, parts = self.module(rules), []
        planes = observations if torch.is_tensor(observations) else np.array(observations, "f4")
        with torch.no_grad():
            for batch in torch.as_tensor(planes).cpu().float().split(BATCH) if shape[0] else ():
                parts.append(checked_outputs(rules, module(batch.clone()), len(batch)))
        if not parts:
            return self.predict([], rules)
        policy, values = map(np.concatenate, zip(*parts, strict=True))
        policy = policy if isinstance(rules, CandidateMoves) else legal_policy(policy, True)
        return Prediction(policy, in_points(self._model.rules.as_recorded(rules), values[:, 0]))

    def _rules(self, game: GameName | None, is_sized: bool = False) -> Game:
        """With `is_sized`, a built-in game has the size that it was trained on, if only one."""
        # A model file must never get to name code to run.
        if not (game or self.game in game_names() or self.game.startswith(f"{OPENSPIEL}:")):
            raise InputError(f"name the file of {self.game}, as in game='FILE.py'")
        trained = self.info.get("config", {}).get("game", {}) if is_sized and not game else {}
        size = None if trained.get("start_size") else trained.get("size")
        return game_for(game or self.game, self, size=size, players=trained.get("players"))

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


Source = str | os.PathLike[str] | Model | Evaluator
"""A name, a path, a Run or a Model; and for playing, an Evaluator or an ONNX file."""


def load(
    source: Source | bytes,
    game: GameName | None = None,
    *,
    net: str | os.PathLike[str] | None = None,
    search: OwnRule = None,
    trust: bool = False,
) -> Model:
    """The model in a model file, a checkpoint, a run, or the bytes of such a file.

    A game's name gives its shipped model. With `game`, the model must be for that game, and
    `source` may also be `shipped` or `untrained`. `net` is the code of a network of your own, for
    a model that is not in its run folder. `trust` allows the code in a run that is not your own.
    As a player, the model then selects by `search`: a `SelectionRule`, or its file.
    """
    selection = own_rule(search) or selection_in(source)
    code = None if net is None else os.fspath(net)
    name = read_model(source) if isinstance(source, bytes) else _name_of(source)
    if name in _BUILT_IN:
        if game is None:
            raise InputError(f"{name} needs a game, as in load({name!r}, game)")
        return Model(with_code(_built_in(game_for(game), name), code), selection)
    model = with_code(name, code) if isinstance(name, StoredModel) else read_model(Path(name), code)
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
    model = model if game is None else load_model(game_for(game, Model(model)), model)
    return Model(model, selection)


def export(
    game: GameName,
    out: str | os.PathLike[str],
    *,
    model: Source = "shipped",
    size: int | None = None,
    rule: str | None = None,
    players: int | None = None,
    trust: bool = False,
    force: bool = False,
) -> Path:
    """Write an ONNX file whose outputs are `logits` and `values`. It runs without zerodojo."""
    from zerodojo.actors.inference.standalone import standalone_onnx  # noqa: PLC0415 - slow to load

    path, _ = output_path(out, ".onnx"), _name_of(model)
    rules = game_for(game, model, size=size, rule=rule, players=players)
    try:
        write_atomically(path, standalone_onnx(rules, playable(rules, model)[0]))
    except NotExported as error:
        raise InputError(str(error)) from None
    return path


def game_for(game: GameName, *models: Source, **options: Any) -> Game:
    """The game, with the parameters that its models record. `options` are those of `make_game`."""
    if not isinstance(game, Game) and takes_params(os.fspath(game)):
        names = (own.recorded if (own := evaluator_of(one)) else _name_of(one) for one in models)
        options["params"] = recorded_params(*names)
    return named_game(game, **options)


def stored_model(game: Game, source: Source) -> StoredModel:
    if evaluator := evaluator_of(source):
        return evaluator.description(game)
    name = _name_of(source)
    return _built_in(game, name) if name in _BUILT_IN else load_model(game, name)


def playable(game: Game, source: Source) -> tuple[StoredModel, Backend]:
    """The model, and its network in fp32."""
    if evaluator := evaluator_of(source):
        return evaluator.description(game), evaluator.backend(game)
    model = stored_model(game, source)
    return model, checked_network(game, model, _name_of(source))


def evaluator_of(source: Source) -> Evaluator | None:
    if isinstance(source, Evaluator | Model):
        return source if isinstance(source, Evaluator) else None
    name, search = _split_search(source)
    if (path := Path(name).expanduser()).suffix.lower() != ".onnx" or path.is_dir():
        return None
    from zerodojo.actors.play.onnx_player import OnnxEvaluator  # noqa: PLC0415 - slow to load

    return OnnxEvaluator(path, search)


def selection_in(source: Source | bytes) -> Any:
    """The user's selection rule that it plays by, if any."""
    if isinstance(source, Model | Evaluator):
        return source._selection if isinstance(source, Model) else source.selection
    return None if isinstance(source, bytes) else own_rule(_split_search(source)[1])


def _split_search(name: str | os.PathLike[str]) -> tuple[str | os.PathLike[str], str | None]:
    """`MODEL` and `FILE.py` of `MODEL(search=FILE.py)`."""
    found = not os.path.exists(name) and re.fullmatch(r"(.+)\(search=(.+)\)", os.fspath(name))
    return (found[1], found[2]) if found else (name, None)


def _name_of(source: Source) -> str | Path | StoredModel:
    if isinstance(source, Model):
        return source._model
    if isinstance(source, Evaluator) or evaluator_of(source):
        raise InputError("an Evaluator or an ONNX file can play, but is no model to load or export")
    source = _split_search(source)[0]
    if isinstance(source, os.PathLike):
        return Path(source)
    return _built_in(game_for(source), "shipped") if source in game_names() else source


@cache
def _built_in(game: Game, name: str) -> StoredModel:
    with composing:
        return load_model(game, name)
