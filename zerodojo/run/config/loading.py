"""Turns overrides into a checked Config, for a new run or on top of a stored one's.

The general defaults lie at the bottom, then the game's preset, the other presets, and single keys.
"""

import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, cast

from omegaconf import DictConfig, OmegaConf

from zerodojo.actors.play.names import names_a_model
from zerodojo.base.errors import InputError
from zerodojo.base.plugins import names_code
from zerodojo.games.exact_cover.puzzle import BRED, ExactCoverPuzzle
from zerodojo.games.game import Game, level_number
from zerodojo.games.powers import CandidateMoves, OlderStorage
from zerodojo.games.registry import OPENSPIEL, game_names, make_game, split_params, takes_params
from zerodojo.games.versions import RulesRecord
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.run.config import presets
from zerodojo.run.config.budget import fit_to_budget
from zerodojo.run.config.composing import explained
from zerodojo.run.config.overrides import as_data, as_override, flatten, parse_overrides
from zerodojo.run.config.schema import OWN_CODE, Config, GameSettings
from zerodojo.run.config.stored import (
    STARTING_POINTS,
    read_stored,
    require_trusted,
    structured,
    usual_url,
)
from zerodojo.run.folder import short_name
from zerodojo.run.models import load_model, recorded_params

_VARIABLES = {
    "cluster": "ZERODOJO_CLUSTER",
    "wandb.project": "WANDB_PROJECT",
    "wandb.entity": "WANDB_ENTITY",
    "wandb.group": "WANDB_RUN_GROUP",
    "wandb.name": "WANDB_NAME",
    "wandb.tags": "WANDB_TAGS",
    "wandb.id": "WANDB_RUN_ID",
}
"""They go into the run's config, so that a resumed run is filed in the same place."""
_FIXED_ON_RESUME = (
    *("game.", "net.", "reward.", "seed", "format"),
    *("run.dir", "run.from_model", "run.from_replay", "algo.kind", "learner.optimizer"),
    *("run.from_records", "run.validation_share", "algo.source", "search.source"),
)
Given = dict[str, Any]
"""Parsed overrides."""


def load_config(overrides: Sequence[str]) -> Config:
    given = parse_overrides([*_from_environment(overrides), *overrides])
    if "game" not in given:
        raise InputError(f"name a game: game={' or game='.join(game_names())}")
    with explained():
        config = _for_game(given)
        presets.choose_default_network(config, game := _game_of(config))
        if config.game.version is None:
            config.game.version = RulesRecord.of(game).version
        fit_to_budget(config, game, given)
        inherited = _inherit_network(config, game, given)
        _apply(config, {key: one for key, one in given.items() if not key.startswith("game")})
        if not inherited:
            _with_dqn_baseline(config, game)
        elif replace(cast(NetSettings, OmegaConf.to_object(config.net)), source=None) != inherited:
            settings = flatten({"net": asdict(inherited)})
            fixed = " ".join(f"{key}={value}" for key, value in settings.items() if value)
            raise InputError(f"run.from_model fixes the network: {fixed}")
        return _checked(config)


def load_saved_config(
    path: Path, overrides: Sequence[str], url: str | None, has_begun: bool = True
) -> Config:
    """To resume a run: its config with `overrides` on top. `url` is its whole `replay.url`."""
    stored, given = read_stored(path), parse_overrides(overrides)
    stored.replay.url = url
    unused = {key for key in given if not f"{key}.".startswith(_FIXED_ON_RESUME)}
    require_trusted(stored, path, unused | {*STARTING_POINTS * has_begun}, adopt=True)
    for group, name in (("game", stored.game.name), ("net", presets.network_name(stored.net))):
        if given.pop(group, name) != name:
            raise InputError(f"{group} cannot change when a run is resumed")
    with explained():
        config = structured(asdict(stored))
        if any(key.startswith("stop.") for key in given):
            config.stop.minutes = config.stop.steps = None
        before = _flat(config)
        _apply(config, given)
        for key in _changes(before, config):
            if key.startswith(_FIXED_ON_RESUME):
                raise InputError(f"{key} cannot change when a run is resumed")
        return _checked(config)


def _from_environment(overrides: Sequence[str]) -> list[str]:
    typed = {text.lstrip("+").partition("=")[0] for text in overrides}
    return [
        as_override(key, text.split(",") if key == "wandb.tags" else text)
        for key, variable in _VARIABLES.items()
        if key not in typed and (text := os.environ.get(variable))
    ]


def _for_game(given: Given) -> DictConfig:
    """The game's preset, with the keys under `game`."""
    name, params = _name_and_params(given)
    if name in presets.preset_names("game"):
        config = presets.game_config(name)
    else:
        config = presets.game_config(presets.preset_of(game := make_game(name, params=params)))
        if name.startswith(f"{OPENSPIEL}:"):
            config.game.name = as_data(name.partition(":")[2])
        else:
            # An entry point has the game's own name.
            config.game.name = game.name
            config.game.source = as_data(name) if names_code(name) else None
    for key, value in given.items():
        if key.startswith("game."):
            OmegaConf.update(config, key, value)
    config.game.params = as_data(params)
    if OmegaConf.is_missing(config.game, "name"):
        raise InputError(f"game={name} needs a game.name, such as game.name=othello")
    return config


def _name_and_params(given: Given) -> tuple[str, dict[str, Any]]:
    """`game.params` wins over those in the game's name, and they over those of `run.from_model`."""
    name, params = given["game"], OmegaConf.create()
    if takes_params(name):
        name, named = split_params(name)
        params = OmegaConf.create(as_data(recorded_params(given.get("run.from_model"))) | named)
    for key, value in given.items():
        if key.startswith("game.params."):
            OmegaConf.update(params, key.removeprefix("game.params."), value)
    return name, cast(dict[str, Any], OmegaConf.to_container(params, resolve=True))


def _game_of(config: DictConfig) -> Game:
    return cast(GameSettings, OmegaConf.to_object(config.game)).make()


def _inherit_network(config: DictConfig, game: Game, given: Given) -> NetSettings | None:
    """A run that starts from a model has that model's network."""
    config.run.from_model = given.get("run.from_model")
    if config.run.from_model is None:
        return None
    is_named = presets.is_own_code("net", given.get("net", ""))
    code = given["net"] if is_named else given.get("net.source")
    model = load_model(game, config.run.from_model, any_params=True, net=code)
    presets.choose_network(config, presets.network_name(model.net))
    config.net.params = {}
    config.net.merge_with(as_data(asdict(model.net) | {"source": model.code and model.code.name}))
    return replace(model.net, source=None)


def _with_dqn_baseline(config: DictConfig, game: Game) -> None:
    """For a puzzle, DQN's MLP values the grid after each move, and has no policy."""
    is_baseline = config.algo.kind == "dqn" and isinstance(game, ExactCoverPuzzle)
    if config.net.kind == "mlp" and is_baseline:
        config.net.kind = "value_mlp"


def _apply(config: DictConfig, given: Given) -> None:
    """All but the choice of a game."""
    if presets.is_own_code("net", name := given.get("net", "")):
        presets.choose_network(config, "own")
        config.net.source = as_data(name)
    elif name or given.get("net.kind", config.net.kind) != config.net.kind:
        presets.choose_network(config, name or str(given["net.kind"]))
    for group in filter(given.__contains__, presets.GROUPS[2:]):
        if presets.is_own_code(group, given[group]):
            if group == "search" and not config.search.source:
                # A rule's policy target is its visit counts, as with PUCT.
                config.merge_with(presets.preset(group, "puct"))
            config[group].source = as_data(given[group])
            continue
        if group in OWN_CODE and config[group].get("source"):
            config[group].source, config[group].params = None, {}
        config.merge_with(presets.preset(group, given[group]))
    before = _flat(config)
    for key, value in given.items():
        if key in ("curriculum.start_level", "curriculum.top_level") and isinstance(value, str):
            OmegaConf.update(config, key, _level(_game_of(config), key, value))
        elif key not in presets.GROUPS:
            OmegaConf.update(config, key, value)
    presets.refuse_idle(config.net, _changes(before, config))


def _level(game: Game, key: str, name: str) -> int:
    is_bred = (key, name) == ("curriculum.start_level", BRED)
    return game.levels + 1 if is_bred else level_number(game, name, key)


def _flat(config: DictConfig) -> dict[str, Any]:
    return flatten(OmegaConf.to_container(config))


def _changes(before: dict[str, Any], config: DictConfig) -> dict[str, Any]:
    return {key: one for key, one in _flat(config).items() if (key, one) not in before.items()}


def _checked(composed: DictConfig) -> Config:
    config = cast(Config, OmegaConf.to_object(composed))
    config.replay.url = config.replay.url or usual_url(config)
    baseline, opponents = config.curriculum.baseline, config.evaluation.opponents
    is_listed = short_name(baseline) in map(short_name, opponents)
    if not is_listed and names_a_model(config.game.make(), baseline):
        opponents.append(baseline)
    config.check()
    _check_research(config, config.game.make())
    return config


def _check_research(config: Config, game: Game) -> None:
    for section in ("algo", "search"):
        if getattr(settings := getattr(config, section), "params", None) and not settings.source:
            raise InputError(f"{section}.params is for code of your own, as in {section}=FILE.py")
    if config.algo.source and config.algo.kind == "dqn":
        raise InputError("an algorithm of your own is an AlphaZero, so algo.kind cannot be dqn")
    if config.search.source and (config.algo.kind == "dqn" or config.search.kind == "best_first"):
        raise InputError("search=FILE.py is for a tree search, and not for DQN or best_first")
    is_lossy = isinstance(game, OlderStorage) and not game.restores_states
    if config.actors.reanalysis and (is_lossy or isinstance(game, CandidateMoves)):
        raise InputError(f"actors.reanalysis cannot search the stored positions of {game.name}")
    if config.actors.reanalysis and config.algo.kind == "dqn":
        raise InputError("actors.reanalysis needs a search, and algo=dqn has none")
    if not (config.run.self_play or config.run.from_records):
        raise InputError("run.self_play=false needs games to train on: run.from_records=FILE")
