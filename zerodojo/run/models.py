"""Finds, reads and checks what a user names as a model."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from zerodojo.actors.arena.arena import FixedModel
from zerodojo.actors.inference.chooser import exact_backend
from zerodojo.actors.play.names import names_a_model, split_simulations
from zerodojo.actors.search.interface import MAX_SIMULATIONS
from zerodojo.base import container
from zerodojo.base.checks import check_range
from zerodojo.base.errors import InputError
from zerodojo.base.faults import PluginError
from zerodojo.base.plugins import Plugin
from zerodojo.base.sources import bare, is_run
from zerodojo.games.game import CODE, Game
from zerodojo.games.play.chance import first_turns
from zerodojo.games.powers import Scorings, policy_size
from zerodojo.games.registry import game_names, own_game
from zerodojo.games.versions import RulesMismatch, fingerprint
from zerodojo.learner.checkpoint import Checkpoint
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.model import MODEL_FILE, StoredModel
from zerodojo.run.files import read_config
from zerodojo.run.folder import CHECKPOINTS, POOL, RunFolder, found_in_run
from zerodojo.run.trust import trusted

_MOST_MODEL_GB = 1
ModelName = str | Path | StoredModel | None
"""A model file, a checkpoint, a run folder, `untrained`, or `shipped`, which None also means."""


def load_model(
    game: Game,
    name: ModelName,
    must_fit: bool = False,
    any_params: bool = False,
    net: str | None = None,
) -> StoredModel:
    """A model for this game. `net` names the code of an own network."""
    if name == "untrained":
        return with_code(_untrained(game), net)
    if isinstance(name, StoredModel):
        model = with_code(name, net)
    else:
        model = read_model(shipped_file(game) if name in (None, "shipped") else Path(name), net)
    with naming(name):
        rules = game
        if any_params and (code := getattr(game, CODE, None)) and model.game == game.name:
            rules = own_game(code, model.rules.params)
        model = _checked_for(rules, model)
        model.net.check(game)
        model = with_runs_network(model)
        if model.net.kind == "own" and model.code is None:
            raise InputError(
                "the model needs the code of its network;"
                " name its run folder, or name the code as in 'MODEL(net=FILE.py)'"
            )
    if must_fit:
        checked_network(game, model, name)
    return model


def _checked_for(game: Game, model: StoredModel) -> StoredModel:
    """If it has no fingerprint of the rules that it learnt, its run's copy of them gives one."""
    model.require_for(game)
    is_unmarked = model.game == game.name and model.info.get("steps") and not model.rules.behaviour
    if is_unmarked and (copy := _runs_game(model)):
        behaviour = behaviour_of_copy(copy, model.rules.params, getattr(game, CODE, None))
        model = replace(model, rules=replace(model.rules, behaviour=behaviour))
        model.require_for(game)
    return model


def behaviour_of_copy(copy: Plugin, params: Mapping[str, Any], other: Plugin | None) -> str | None:
    """For a run that recorded none. The copy need not run if the `other` code is the same."""
    if other and bare(other.files) == bare(copy.files) and copy.member in ("", other.member):
        return None
    with naming("its game's code differs from yours, and both must be played to compare them"):
        trusted(copy)
    return fingerprint(own_game(copy, params), copy)


def load_network(game: Game, name: ModelName) -> Backend:
    return checked_network(game, load_model(game, name), name)


def checked_network(game: Game, model: StoredModel, name: ModelName) -> Backend:
    try:
        network = exact_backend(game, model)
        logits = network(network.observe(first_turns(game, 1, 1, np.random.default_rng(0))))[0]
        if logits.shape == (1, policy_size(game)):
            return network
    except PluginError:
        raise
    except Exception:  # noqa: BLE001 - ONNX Runtime's errors have no common base
        pass
    with naming(name):
        raise InputError("the model's weights do not fit its description or this size")


def fixed_models(game: Game, opponents: Sequence[str]) -> dict[str, FixedModel]:
    """The models among a run's `evaluation.opponents`."""
    found = {}
    for name in (name for name in opponents if names_a_model(game, name)):
        source, simulations = split_simulations(name)
        check_range(f"the simulations of {name}", simulations, 0, MAX_SIMULATIONS)
        found[name] = FixedModel(load_model(game, source, must_fit=True), simulations)
    return found


def shipped_file(game: Game) -> Path:
    """The game's model for its scoring, if one is shipped, and else its best."""
    if game.name not in game_names():
        raise InputError(f"no model is shipped for {game.name}; name a run or a model file")
    folder, name = Path(__file__).parent.parent / "shipped", f"{game.name}.safetensors"
    if isinstance(game, Scorings) and (folder / game.scoring / name).exists():
        return folder / game.scoring / name
    return folder / name


def _untrained(game: Game) -> StoredModel:
    """The network that `train` gives the game by default, with random weights."""
    from zerodojo.learner.nets.build import untrained_model  # noqa: PLC0415 - torch is slow to load
    from zerodojo.run.config.presets import default_net  # noqa: PLC0415

    return untrained_model(game, default_net(game))


def read_model(source: Path | bytes, net: str | None = None) -> StoredModel:
    """For any game. An own network's code is `net`, or as in `MODEL(net=FILE.py)`; none is run."""
    if isinstance(source, bytes):
        return with_code(_decoded(source), net)
    if not os.path.exists(source) and (named := re.fullmatch(r"(.+)\(net=(.+)\)", str(source))):
        source, net = Path(named[1]), net or named[2]
    path = source.expanduser()
    try:
        file = path / MODEL_FILE if os.path.isdir(path) else path
        with naming(file):
            if file.stat().st_size > _MOST_MODEL_GB * 2**30 or not file.is_file():
                raise InputError(f"a model is a file of at most {_MOST_MODEL_GB} GB")
            return with_code(replace(_decoded(file.read_bytes()), run=run_of(path)), net)
    except OSError as error:
        raise InputError(f"model {file}: {error.strerror}") from None


def _decoded(data: bytes) -> StoredModel:
    with suppress(AttributeError, KeyError, TypeError):
        if container.kind_of(data) == "checkpoint":
            model = Checkpoint.from_bytes(data).model()
        else:
            model = StoredModel.from_bytes(data)
        if isinstance(model.game, str) and isinstance(model.info, dict):
            return model
    raise InputError("the model's description is damaged")


def recorded_params(*names: ModelName) -> dict[str, Any]:
    """The game's parameters in the first of these that is a model.

    A name may be a player's. If it is a faulty model's, loading it later tells the fault.
    """
    for name in names:
        if isinstance(name, StoredModel):
            return name.rules.params
        if name not in (None, "shipped", "untrained"):
            with suppress(InputError):
                return read_model(Path(str(name))).rules.params
    return {}


def with_code(model: StoredModel, net: str | None) -> StoredModel:
    if net is None:
        return model
    if model.net.kind != "own":
        raise InputError("the model has a built-in network, and takes no network of your own")
    return replace(model, code=Plugin.find("network", net))


def with_runs_network(model: StoredModel) -> StoredModel:
    """An own network that the user has not named is its run's copy, if that is trusted."""
    name = _source_in_run(model, "net") if model.net.kind == "own" and not model.code else None
    if model.run and name:
        return replace(model, code=trusted(Plugin.find("network", found_in_run(name, model.run))))
    return model


def _runs_game(model: StoredModel) -> Plugin | None:
    """Its run's copy of an own game, which may not be trusted."""
    with suppress(InputError):
        if model.run and (name := _source_in_run(model, "game")):
            return Plugin.find("game", str(model.run / Path(name).name))
    return None


def run_of(path: Path) -> Path | None:
    folder = path.absolute() if path.is_dir() else path.absolute().parent
    if folder.name in (CHECKPOINTS, POOL) and not path.is_dir():
        folder = folder.parent
    return folder if is_run(folder) else None


def _source_in_run(model: StoredModel, section: str) -> str | None:
    with suppress(InputError, KeyError, TypeError):
        source = model.run and read_config(RunFolder(model.run).config)[section]["source"]
        return source if isinstance(source, str) else None
    return None


@contextmanager
def naming(name: ModelName) -> Iterator[None]:
    """Faults within are told with the model's name, where it has one."""
    try:
        yield
    except InputError as error:
        kind = RulesMismatch if isinstance(error, RulesMismatch) else InputError
        raise kind(f"{name}: {error}" if isinstance(name, str | Path) else error) from None
