"""Reads the config that a run has stored. It is data, and may come from anyone."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

from omegaconf import OmegaConf

from zerodojo.actors.named_players import split_simulations
from zerodojo.base.errors import InputError, shown
from zerodojo.base.plugins import Plugin, is_plugin
from zerodojo.games.registry import OPENSPIEL
from zerodojo.run import trust
from zerodojo.run.config.composing import explained
from zerodojo.run.config.overrides import as_data, as_data_override, as_override, flatten
from zerodojo.run.config.schema import FORMAT, Config, GameSettings
from zerodojo.run.own_code import found_in_run, read_config, short_name
from zerodojo.store.urls import without_password

STARTING_POINTS = "run.from_model", "run.from_replay"
_OF_ONE_RUN = "format", "game.behaviour", "reward.behaviour", "run.code", "run.dir", "wandb.id"
_LOOPBACK = re.compile(r"(rediss?://([^/?#]*@)?)?(localhost|127\.0\.0\.1)(:\d+)?(/\d*)?")


def config_from(data: dict[str, Any]) -> Config:
    """No interpolation in it is resolved."""
    with explained():
        merged = OmegaConf.merge(OmegaConf.structured(Config), as_data(data))
        return cast(Config, OmegaConf.to_object(merged))


def read_stored(path: Path) -> Config:
    """With the paths of the run's own copies. Only its types are checked, and nothing is run."""
    saved = read_config(path)
    if not isinstance(saved.get("format"), int):
        raise InputError(f"{path} is missing or damaged")
    if saved["format"] > FORMAT:
        raise InputError(f"{path}: format {saved['format']} needs a newer zerodojo")
    if "defaults" in saved or "hydra" in saved:
        raise InputError(f"{path} is a run's config, so it can have no defaults or hydra section")
    config, run = config_from(saved), path.parent
    config.run.callbacks = found_in_run(config.run.callbacks, run)
    config.evaluation.opponents = found_in_run(config.evaluation.opponents, run)
    if config.net.source:
        (config.net.source,) = found_in_run([config.net.source], run)
    if config.game.file:
        config.game.source = str(run / Path(config.game.file).name)
    if (function := config.reward.function) and (run / function.rpartition(":")[0]).is_file():
        config.reward.function = str(run / function)
    return config


def stored_game(path: Path) -> GameSettings:
    """Its code is the user's own, or is trusted."""
    settings = read_stored(path).game
    if code := settings.code():
        trust.trusted(code)
    return settings


def require_trusted(config: Config, path: Path, unused: Collection[str], adopt: bool) -> None:
    """Of all that a stored config would have us run or reach, but for the `unused` keys."""
    for code in code_of(config, unused):
        trust.trusted(code, adopt)
    for key, place in places_of(config, path.parent):
        if key not in unused:
            require_place(config, path, key, place)


def require_place(config: Config, path: Path, key: str, place: str) -> None:
    # Nothing was remembered for a run of format 1, and a server on this machine is no stranger's.
    if (
        config.format == 1
        and key in ("replay.url", "cluster.address")
        and _LOOPBACK.fullmatch(place)
    ):
        return
    name = without_password(place) if key == "replay.url" else place
    trust.require(f"{path.parent} would use {key}={shown(name, 100)}", key, place)


def code_of(config: Config, unused: Collection[str] = ()) -> Iterator[Plugin]:
    """Each piece of a user's code that it names."""
    if "game" not in unused and (code := config.game.code()):
        yield code
    if "net.source" not in unused and (code := config.net_code()):
        yield code
    if "reward.function" not in unused and (code := config.reward.source()):
        yield code
    for name in config.run.callbacks if "run.callbacks" not in unused else ():
        yield Plugin.find("callback", name)
    for key, name in _players(config):
        if key not in unused and is_plugin("player", name):
            yield Plugin.find("player", name)


def places_of(config: Config, run: Path) -> Iterator[tuple[str, str]]:
    """What else it names outside its run's folder: files, modules, servers and accounts."""
    settings = flatten(asdict(config))
    usual = {"cluster.address": "auto", "run.from_model": "shipped"}
    usual["wandb.entity"] = os.environ.get("WANDB_ENTITY", "")
    for key in (*STARTING_POINTS, "cluster.address", "replay.url", "wandb.entity"):
        if settings[key] and settings[key] != usual.get(key):
            yield key, settings[key]
    if config.reward.function and not config.reward.source():
        yield "reward.function", config.reward.function
    for key, name in _players(config):
        path = Path(os.path.realpath(os.path.expanduser(split_simulations(name)[0])))
        is_model = path.exists() and not is_plugin("player", name)
        if is_model and not path.is_relative_to(run.resolve()):
            yield key, name


def _players(config: Config) -> list[tuple[str, str]]:
    opponents, baseline = config.evaluation.opponents, config.curriculum.baseline
    is_listed = short_name(baseline) in map(short_name, opponents)
    listed = [("evaluation.opponents", name) for name in opponents]
    return listed if is_listed else [*listed, ("curriculum.baseline", baseline)]


def repeating(path: Path, typed: Collection[str]) -> list[str]:
    """The overrides for another run like the stored one. The user has `typed` these keys."""
    config, named = read_stored(path), {*typed, "replay.url"}
    named |= {"net.source"} if "net" in typed else set()
    require_trusted(config, path, named, False)
    settings = flatten(asdict(config))
    name, source = settings.pop("game.name"), settings.pop("game.source")
    game = f"{OPENSPIEL}:{name}" if source == OPENSPIEL else source or name
    lines = [as_override("game", game)] * ("game" not in typed)
    return lines + [
        as_data_override(key, value)
        for key, value in settings.items()
        if key not in named and not key.startswith(_OF_ONE_RUN)
    ]
