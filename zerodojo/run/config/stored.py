"""Writes and reads the config that a run stores. It is data, and may come from anyone."""

import math
import os
from collections.abc import Callable, Collection, Iterator
from copy import deepcopy
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

from omegaconf import DictConfig, OmegaConf

from zerodojo.actors.play.names import split_simulations
from zerodojo.base import migrations
from zerodojo.base.errors import InputError, shown
from zerodojo.base.plugins import Plugin, is_plugin
from zerodojo.games.registry import OPENSPIEL
from zerodojo.run import trust
from zerodojo.run.config.composing import explained
from zerodojo.run.config.overrides import as_data, as_override, checked_key, flatten
from zerodojo.run.config.presets import is_idle
from zerodojo.run.config.schema import FORMAT, OWN_CODE, Config, GameSettings
from zerodojo.run.files import read_config
from zerodojo.run.folder import RunFolder, found_in_run, short_name
from zerodojo.store.backend import without_password

STARTING_POINTS = "run.from_model", "run.from_replay", "run.from_records"
_OF_ONE_RUN = "format", "game.behaviour", "reward.behaviour", "run.code", "run.dir", "wandb.id"


def public_config(config: Config) -> dict[str, Any]:
    """The config as plain data that is safe to show, and to move with its run folder."""
    config = deepcopy(config)
    _rename_copies(config, lambda name: name.removeprefix(f"{config.run.dir}/"))
    data: dict[str, Any] = asdict(config) | {"format": FORMAT}
    if function := config.reward.function:
        data["reward"]["function"] = function.removeprefix(f"{config.run.dir}/")
    if config.game.file:
        data["game"]["source"] = Path(config.game.file).name
    if config.stop.minutes == math.inf:
        # JSON has no such number.
        data["stop"]["minutes"] = "inf"
    if config.replay.url:
        data["replay"]["url"] = without_password(config.replay.url)
    return data


def _rename_copies(config: Config, rename: Callable[[str], str]) -> None:
    config.run.callbacks = [*map(rename, config.run.callbacks)]
    config.evaluation.opponents = [*map(rename, config.evaluation.opponents)]
    for settings in (getattr(config, section) for section in OWN_CODE):
        if getattr(settings, "source", None):
            settings.source = rename(settings.source)


def structured(data: dict[str, Any]) -> DictConfig:
    """No interpolation in it is resolved."""
    return cast(DictConfig, OmegaConf.merge(OmegaConf.structured(Config), as_data(data)))


def config_from(data: dict[str, Any]) -> Config:
    with explained():
        return cast(Config, OmegaConf.to_object(structured(data)))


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
    _rename_copies(config, lambda name: found_in_run(name, run))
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
            _require_place(config, path, key, place)


def _require_place(config: Config, path: Path, key: str, place: str) -> None:
    if not migrations.needs_no_trust(config.format, key, place):
        name = without_password(place) if key == "replay.url" else place
        trust.require(f"{path.parent} would use {key}={shown(name, 100)}", key, place)


def stored_url(folder: RunFolder) -> str | None:
    """The shared Redis of a run, if it has one."""
    config = read_stored(folder.config)
    if url := folder.read_replay_url():
        _require_place(config, folder.config, "replay.url", url)
    return url or usual_url(config)


def usual_url(config: Config) -> str | None:
    is_attached = config.cluster.kind == "attach" and config.replay.backend != "sqlite"
    return cluster_replay_url() if is_attached else None


def cluster_replay_url() -> str | None:
    """The Redis that comes with this node's cluster, as in the compose file."""
    path = os.environ.get("ZERODOJO_REPLAY_URL_FILE")
    try:
        return Path(path).read_text().strip() if path else None
    except OSError as error:
        raise InputError(f"ZERODOJO_REPLAY_URL_FILE {path}: {error.strerror}") from None


def code_of(config: Config, unused: Collection[str] = ()) -> Iterator[Plugin]:
    """Each piece of a user's code that it names."""
    if "game" not in unused and (code := config.game.code()):
        yield code
    for section in OWN_CODE:
        if f"{section}.source" not in unused and (code := config.code_in(section)):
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
    named |= {f"{section}.source" for section in OWN_CODE if section in typed}
    require_trusted(config, path, named, False)
    settings = flatten(asdict(config))
    name, source = settings.pop("game.name"), settings.pop("game.source")
    game = f"{OPENSPIEL}:{name}" if source == OPENSPIEL else source or name
    lines = [as_override("game", game)] * ("game" not in typed)
    return lines + [
        as_override(checked_key(key), as_data(value))
        for key, value in settings.items()
        if key not in named
        and not key.startswith(_OF_ONE_RUN)
        and not is_idle(config.net, key, value)
    ]
