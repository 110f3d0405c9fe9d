"""Turns Hydra overrides and saved files into a checked Config."""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

import yaml
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.types import Override
from omegaconf import DictConfig, OmegaConf

from zerodojo.actors.named_players import names_a_model
from zerodojo.base.errors import InputError
from zerodojo.games.exact_cover.puzzle import BRED, ExactCoverPuzzle
from zerodojo.games.game import Game, level_number
from zerodojo.games.own import split_params
from zerodojo.games.registry import game_names, is_own, takes_params
from zerodojo.games.rules_record import RulesRecord
from zerodojo.learner.nets.settings import NetSettings, has_board, table_fits
from zerodojo.run.config.composing import Loader, explained
from zerodojo.run.config.overrides import (
    CONF,
    GROUPS,
    as_data,
    as_override,
    flatten,
    game_overrides,
    group_files,
    is_own_network,
    names_a_network,
    net_lines,
    parse_overrides,
    preset_of,
    tuned_for_network,
)
from zerodojo.run.config.schema import FORMAT, Config, GameSettings
from zerodojo.run.config.stored import STARTING_POINTS, read_stored, require_place, require_trusted
from zerodojo.run.folder import RunFolder
from zerodojo.run.model_files import recorded_params
from zerodojo.run.own_code import relative_to_run, short_name
from zerodojo.store.urls import without_password

_VARIABLES = {
    "cluster": "ZERODOJO_CLUSTER",
    "wandb.project": "WANDB_PROJECT",
    "wandb.entity": "WANDB_ENTITY",
    "wandb.group": "WANDB_RUN_GROUP",
    "wandb.name": "WANDB_NAME",
    "wandb.tags": "WANDB_TAGS",
    "wandb.id": "WANDB_RUN_ID",
}
_FIXED_ON_RESUME = (
    *("game", "net", "reward", "seed", "format"),
    *("run.dir", "run.from_model", "run.from_replay", "algo.kind", "learner.optimizer"),
)
_LEVEL_KEYS = ("curriculum.start_level", "curriculum.top_level")

ConfigStore.instance().store(name="zerodojo_schema", node=Config)


def load_config(overrides: Sequence[str], net_params: dict[str, Any] | None = None) -> Config:
    """`net_params` lie beneath those that the overrides give."""
    parsed = parse_overrides(overrides)
    if swept := [override for override in parsed if override.is_sweep_override()]:
        raise InputError(f"{swept[0].key_or_group} has several values; add -m to sweep over them")
    games = [str(override.value()) for override in parsed if override.key_or_group == "game"]
    if not games:
        raise InputError(f"name a game: game={' or game='.join(game_names())}")
    named = {override.key_or_group for override in parsed}
    parsed = (
        parse_overrides([line for key, line in _from_environment() if key not in named]) + parsed
    )
    # What a level's name stands for depends on the game, so it can only be set afterwards.
    levels = [override for override in parsed if override.key_or_group in _LEVEL_KEYS]
    lines = [
        override.input_line or ""
        for override in parsed
        if override not in levels and override.key_or_group not in ("game", "net")
    ]
    with explained():
        chosen, params = _game_and_params(games[-1], parsed)
        game_lines = game_overrides(chosen, params)
        config = _compose([*tuned_for_network(game_lines, parsed), *net_lines(parsed), *lines])
        config.game.params = as_data(params)
        if OmegaConf.is_missing(config.game, "name"):
            raise InputError(f"game={games[-1]} needs a game.name, such as game.name=othello")
        game = _game_of(config)
        if not names_a_network(parsed) and (other := _in_place_of(config.net, game)):
            return load_config([f"net={other}", *overrides])
        if all(override.key_or_group != "net.policy_head" for override in parsed):
            is_baseline = config.algo.kind == "dqn" and isinstance(game, ExactCoverPuzzle)
            config.net.policy_head = config.net.kind == "mlp" and not is_baseline
        config.net.params = OmegaConf.merge(as_data(net_params or {}), config.net.params)
        if config.game.version is None:
            config.game.version = RulesRecord.of(game).version
        for override in levels:
            _apply(config, override)
        return _checked(config)


def _game_and_params(chosen: str, parsed: Sequence[Override]) -> tuple[str, dict[str, Any]]:
    """`game.params` wins over those in the game's name, and they over those of `run.from_model`."""
    given: Any = {override.key_or_group: override.value() for override in parsed}
    params = OmegaConf.create()
    if takes_params(chosen):
        chosen, named = split_params(chosen)
        params = OmegaConf.create(as_data(recorded_params(given.get("run.from_model"))) | named)
    for key, value in given.items():
        if key.startswith("game.params."):
            OmegaConf.update(params, key.removeprefix("game.params."), value)
    return chosen, cast(dict[str, Any], OmegaConf.to_container(params, resolve=True))


def _game_of(config: DictConfig) -> Game:
    return cast(GameSettings, OmegaConf.to_object(config.game)).make()


def default_net(game: Game) -> NetSettings:
    """The network that `train` gives this game."""
    lines = [f"game={preset_of(game)}"]
    if other := _in_place_of(_compose(lines).net, game):
        lines = [
            f"game=conv/{preset_of(game)}",
            f"net={other}",
            f"net.policy_head={other == 'mlp'}",
        ]
    return cast(NetSettings, OmegaConf.to_object(_compose(lines).net))


def _in_place_of(default: DictConfig, game: Game) -> str | None:
    """The table network needs a board, and one whose windows do not make the table too large."""
    if default.kind != "sparse":
        return None
    return "mlp" if not has_board(game) else None if table_fits(game, default.width) else "conv"


def _compose(lines: list[str]) -> DictConfig:
    return Loader(str(CONF)).compose_job("config", lines)


def _from_environment() -> Iterator[tuple[str, str]]:
    """They go into the run's config, so that a resumed run is filed in the same place."""
    for key, variable in _VARIABLES.items():
        if text := os.environ.get(variable):
            yield key, as_override(key, text.split(",") if key == "wandb.tags" else text)


def cluster_replay_url() -> str | None:
    """The Redis that comes with this node's cluster, as in the compose file."""
    path = os.environ.get("ZERODOJO_REPLAY_URL_FILE")
    try:
        return Path(path).read_text().strip() if path else None
    except OSError as error:
        raise InputError(f"ZERODOJO_REPLAY_URL_FILE {path}: {error.strerror}") from None


def stored_url(folder: RunFolder) -> str | None:
    """The shared Redis of a run, if it has one."""
    config = read_stored(folder.config)
    if url := folder.read_replay_url():
        require_place(config, folder.config, "replay.url", url)
    return url or _usual_url(config)


def _usual_url(config: Config) -> str | None:
    is_attached = config.cluster.kind == "attach" and config.replay.backend != "sqlite"
    return cluster_replay_url() if is_attached else None


def load_saved_config(
    path: Path, overrides: Sequence[str], url: str | None, has_begun: bool = True
) -> Config:
    """To resume a run: its config with `overrides` on top. `url` is its whole `replay.url`."""
    stored, parsed = read_stored(path), parse_overrides(overrides)
    stored.replay.url = url
    typed = {override.key_or_group for override in parsed}
    unused = {key for key in typed if not _is_fixed(key)} | {*STARTING_POINTS * has_begun}
    require_trusted(stored, path, unused, adopt=True)
    with explained():
        config: Any = OmegaConf.merge(OmegaConf.structured(Config), as_data(asdict(stored)))
        if any(key.startswith("stop.") for key in typed):
            config.stop.minutes = config.stop.steps = None
        before = flatten(OmegaConf.to_container(config))
        for override in parsed:
            _apply(config, override)
        for key, value in flatten(OmegaConf.to_container(config)).items():
            if _is_fixed(key) and (key not in before or value != before[key]):
                raise InputError(f"{key} cannot change when a run is resumed")
        return _checked(config)


def _is_fixed(key: str) -> bool:
    return key in _FIXED_ON_RESUME or key.partition(".")[0] in _FIXED_ON_RESUME


def public_config(config: Config) -> dict[str, Any]:
    """The config as plain data that is safe to show, and to move with its run folder."""
    data: dict[str, Any] = asdict(config) | {"format": FORMAT}
    data["run"]["callbacks"] = relative_to_run(config.run.callbacks, config.run.dir)
    data["evaluation"]["opponents"] = relative_to_run(config.evaluation.opponents, config.run.dir)
    if config.net.source:
        (data["net"]["source"],) = relative_to_run([config.net.source], config.run.dir)
    if function := config.reward.function:
        (data["reward"]["function"],) = relative_to_run([function], config.run.dir)
    if config.game.file:
        data["game"]["source"] = Path(config.game.file).name
    if config.stop.minutes == math.inf:
        # JSON has no such number.
        data["stop"]["minutes"] = "inf"
    if config.replay.url:
        data["replay"]["url"] = without_password(config.replay.url)
    return data


def _apply(config: DictConfig, override: Override) -> None:
    key = override.key_or_group
    if override.is_sweep_override():
        raise InputError(f"{key} has several values, but resume takes one")
    if key in GROUPS:
        if key == "game" and override.value() != config.game.name:
            raise InputError("game cannot change when a run is resumed")
        if key == "game" and is_own(config.game.name):
            return
        if key == "net" and is_own_network(str(override.value())):
            raise InputError("net cannot change when a run is resumed; the run has its own copy")
        text = group_files(key)[str(override.value())].read_text()
        preset = yaml.safe_load(text)
        config.merge_with(preset if text.startswith("# @package _global_") else {key: preset})
    elif key in _LEVEL_KEYS and isinstance(name := override.value(), str):
        game = _game_of(config)
        is_bred = name == BRED and key == _LEVEL_KEYS[0]
        OmegaConf.update(config, key, game.levels + 1 if is_bred else level_number(game, name, key))
    else:
        OmegaConf.update(config, key, override.value())


def _checked(composed: Any) -> Config:
    config = OmegaConf.to_object(composed)
    assert isinstance(config, Config)
    config.replay.url = config.replay.url or _usual_url(config)
    baseline, opponents = config.curriculum.baseline, config.evaluation.opponents
    is_listed = short_name(baseline) in map(short_name, opponents)
    if not is_listed and names_a_model(config.game.make(), baseline):
        opponents.append(baseline)
    config.check()
    return config
