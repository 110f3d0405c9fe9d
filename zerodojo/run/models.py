"""Finds and loads what a user names as a model."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from zerodojo.actors.inference.chooser import exact_backend
from zerodojo.base.errors import InputError
from zerodojo.base.plugins import Plugin, PluginError
from zerodojo.base.sources import bare
from zerodojo.games.behaviour import fingerprint
from zerodojo.games.chance import first_turns
from zerodojo.games.game import CODE, Game
from zerodojo.games.own import own_game
from zerodojo.games.powers import Scorings, policy_size
from zerodojo.games.registry import game_names
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.model import StoredModel
from zerodojo.run.model_files import (
    ModelName,
    naming,
    read_model,
    runs_game,
    with_code,
    with_runs_network,
)
from zerodojo.run.trust import trusted


def load_model(
    game: Game,
    name: ModelName,
    must_fit: bool = False,
    any_params: bool = False,
    net: str | None = None,
) -> StoredModel:
    """`net` names the code of an own network."""
    if name == "untrained":
        return with_code(_untrained(game), net)
    if name in (None, "shipped"):
        if game.name not in game_names():
            raise InputError(f"no model is shipped for {game.name}; name a run or a model file")
        source: Path | StoredModel = shipped_file(game)
    else:
        source = name if isinstance(name, StoredModel) else Path(str(name))
    model = with_code(source, net) if isinstance(source, StoredModel) else read_model(source, net)
    with naming(name):
        code, rules = getattr(game, CODE, None), game
        if any_params and code and model.game == game.name:
            rules = own_game(code, model.rules.params)
        model.require_for(rules)
        has_learnt_it = model.game == game.name and model.info.get("steps")
        if has_learnt_it and not model.rules.behaviour and (copy := runs_game(model)):
            behaviour = behaviour_of_copy(copy, model.rules.params, code)
            model = replace(model, rules=replace(model.rules, behaviour=behaviour))
            model.require_for(rules)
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


def behaviour_of_copy(copy: Plugin, params: Mapping[str, Any], other: Plugin | None) -> str | None:
    """For a run that recorded none. The copy need not run if the `other` code is the same."""
    if other and bare(other.files) == bare(copy.files) and copy.member in ("", other.member):
        return None
    with naming("its game's code differs from yours, and both must be played to compare them"):
        trusted(copy)
    return fingerprint(own_game(copy, params), copy)


def shipped_file(game: Game, kind: str = "") -> Path:
    """The game's model for its scoring or of this `kind` if one is shipped, and else its best."""
    folder, name = Path(__file__).parent.parent / "shipped", f"{game.name}.safetensors"
    if isinstance(game, Scorings) and (folder / game.scoring / name).exists():
        return folder / game.scoring / name
    return folder / kind / name if (folder / kind / name).exists() else folder / name


def load_network(game: Game, name: ModelName) -> Backend:
    return checked_network(game, load_model(game, name), name)


def checked_network(game: Game, model: StoredModel, name: ModelName) -> Backend:
    try:
        network = exact_backend(game, model)
        logits = network(network.observe(first_turns(game, 1, 1, np.random.default_rng(0))))[0]
        fits = logits.shape == (1, policy_size(game))
    except PluginError:
        raise
    except Exception:  # noqa: BLE001 - ONNX Runtime's errors have no common base
        fits = False
    with naming(name):
        if not fits:
            raise InputError("the model's weights do not fit its description or this size")
    return network


def _untrained(game: Game) -> StoredModel:
    """The network that `train` gives the game by default, with random weights."""
    from zerodojo.learner.nets.build import untrained_model  # noqa: PLC0415 - torch is slow to load
    from zerodojo.run.config.presets import default_net  # noqa: PLC0415

    return untrained_model(game, default_net(game))
