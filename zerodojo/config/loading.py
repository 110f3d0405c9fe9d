"""Turns Hydra overrides and saved files into a checked Config."""

import difflib
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from importlib import resources
from pathlib import Path
from typing import Any

import yaml
from hydra import compose, initialize_config_module
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from games.errors import InputError, shown
from games.game import level_number
from games.registry import game_names
from zerodojo.config.schema import FORMAT, Config, GameSettings

MAX_SWEEP = 1_000
_GROUPS = ("game", "net", "search", "mode", "algo", "reward", "curriculum", "replay", "cluster")
_FIXED_ON_RESUME = (
    *("game", "net", "reward", "seed", "format"),
    *("run.dir", "run.from_model", "algo.kind", "learner.optimizer"),
)
_PLAIN_TEXT_KEYS = ("run.dir", "run.from_model", "replay.url", "reward.function")
_LEVEL_KEYS = ("curriculum.start_level", "curriculum.top_level")

ConfigStore.instance().store(name="zerodojo_schema", node=Config)


def load_config(overrides: Sequence[str]) -> Config:
    parsed = _parse(overrides)
    if swept := [override for override in parsed if override.is_sweep_override()]:
        raise InputError(f"{swept[0].key_or_group} has several values; add -m to sweep over them")
    if not any(override.key_or_group == "game" for override in parsed):
        raise InputError(f"name a game: game={' or game='.join(game_names())}")
    if (cluster := os.environ.get("ZERODOJO_CLUSTER")) and not any(
        override.key_or_group == "cluster" for override in parsed
    ):
        parsed = _parse([f"cluster={cluster}"]) + parsed
    # What a level's name stands for depends on the game, so it can only be set afterwards.
    levels = [override for override in parsed if override.key_or_group in _LEVEL_KEYS]
    lines = [override.input_line or "" for override in parsed if override not in levels]
    with _explained(), initialize_config_module("conf", version_base="1.3"):
        config = compose("config", lines)
        for override in levels:
            _apply(config, override)
        return _checked(config)


def cluster_replay_url() -> str | None:
    """The Redis that comes with this node's cluster, as in the compose file."""
    path = os.environ.get("ZERODOJO_REPLAY_URL_FILE")
    try:
        return Path(path).read_text().strip() if path else None
    except OSError as error:
        raise InputError(f"ZERODOJO_REPLAY_URL_FILE {path}: {error.strerror}") from None


def expand_sweep(overrides: Sequence[str]) -> list[list[str]]:
    """Every combination of the swept values, as the overrides of one run each."""
    parsed, runs = _parse(overrides), 1
    with _explained():
        for override in parsed:
            if override.is_sweep_override():
                values = zip(range(MAX_SWEEP + 1), override.sweep_string_iterator(), strict=False)
                runs *= len(list(values))
        if not 1 <= runs <= MAX_SWEEP:
            raise InputError(f"a sweep must have 1 to {MAX_SWEEP:,} runs")
        return BasicSweeper.split_arguments(parsed, max_batch_size=None)[0]


def load_saved_config(path: Path, overrides: Sequence[str], url: str | None) -> Config:
    """A run's config with `overrides` on top. `url` is its `replay.url` with the password."""
    try:
        saved = yaml.safe_load(path.read_text(encoding="utf-8-sig"))
        if saved["format"] > FORMAT:
            raise InputError(f"{path}: format {saved['format']} needs a newer zerodojo")
    except (OSError, yaml.YAMLError, UnicodeError, KeyError, TypeError):
        raise InputError(f"{path} is missing or damaged") from None
    parsed = _parse(overrides)
    with _explained():
        config: Any = OmegaConf.merge(OmegaConf.structured(Config), saved)
        config.replay.url = url
        if any(override.key_or_group.startswith("stop.") for override in parsed):
            config.stop.minutes = config.stop.steps = None
        before = _flatten(OmegaConf.to_container(config))
        for override in parsed:
            _apply(config, override)
        for key, value in _flatten(OmegaConf.to_container(config)).items():
            fixed = key in _FIXED_ON_RESUME or key.partition(".")[0] in _FIXED_ON_RESUME
            if fixed and value != before[key]:
                raise InputError(f"{key} cannot change when a run is resumed")
        return _checked(config)


def public_config(config: Config) -> dict[str, Any]:
    """The config as plain data that is safe to show: a Redis URL loses its password."""
    data = asdict(config)
    if config.replay.url:
        data["replay"]["url"] = without_password(config.replay.url)
    return data


def without_password(url: str) -> str:
    return re.sub(r"password=[^&]*", "password=***", re.sub(r"//.*@", "//***@", url))


def _apply(config: DictConfig, override: Override) -> None:
    key = override.key_or_group
    if override.is_sweep_override():
        raise InputError(f"{key} has several values, but resume takes one")
    if key in _GROUPS:
        if key == "game" and override.value() != config.game.name:
            raise InputError("game cannot change when a run is resumed")
        text = _group_files(key)[str(override.value())].read_text()
        preset = yaml.safe_load(text)
        config.merge_with(preset if text.startswith("# @package _global_") else {key: preset})
    elif key in _LEVEL_KEYS and isinstance(name := override.value(), str):
        OmegaConf.update(config, key, level_number(GameSettings(**config.game).make(), name, key))
    else:
        OmegaConf.update(config, key, override.value())


def _parse(overrides: Sequence[str]) -> list[Override]:
    """Parse, and refuse what the schema lacks: Hydra itself lets `+typo=1` through."""
    keys = _flatten(asdict(Config()))
    parsed = []
    for text in overrides:
        try:
            override = OverridesParser.create().parse_overrides([_quote_plain_text(text)])[0]
        except HydraException:
            raise InputError(f"{shown(text)} is not an override of the form key=value") from None
        key = override.key_or_group
        if override.is_delete():
            raise InputError(f"{key} cannot be deleted; give it a value")
        if key in _GROUPS:
            swept = override.is_sweep_override()
            for name in override.sweep_string_iterator() if swept else [str(override.value())]:
                if name not in (choices := _group_files(key)):
                    raise InputError(
                        f"unknown {key} {shown(name)}; choose from {', '.join(choices)}"
                    )
        elif key not in keys:
            close = difflib.get_close_matches(key, [*keys, *_GROUPS], n=1)
            raise InputError(
                f"unknown key {shown(key)}" + (f"; did you mean {close[0]}?" if close else "")
            )
        parsed.append(override)
    return parsed


def _quote_plain_text(text: str) -> str:
    """Paths and URLs hold characters that mean something else to Hydra's grammar."""
    key, _, value = text.partition("=")
    if key not in _PLAIN_TEXT_KEYS or value == "null" or value.startswith(("'", '"')):
        return text
    escaped = re.sub(r"(\\*)('|$)", lambda found: found[1] * 2 + "\\'" * len(found[2]), value)
    return f"{key}='{escaped}'"


def _group_files(group: str) -> dict[str, Any]:
    files = sorted((resources.files("conf") / group).iterdir(), key=lambda file: file.name)
    return {file.name.removesuffix(".yaml"): file for file in files if file.name.endswith(".yaml")}


def _flatten(data: Any, prefix: str = "") -> dict[str, Any]:
    if not isinstance(data, dict):
        return {prefix[:-1]: data}
    return {
        key: leaf
        for name, value in data.items()
        for key, leaf in _flatten(value, f"{prefix}{name}.").items()
    }


def _checked(composed: Any) -> Config:
    config = OmegaConf.to_object(composed)
    assert isinstance(config, Config)
    if config.cluster.kind == "attach" and config.replay.backend != "sqlite":
        config.replay.url = config.replay.url or cluster_replay_url()
    config.check()
    return config


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        cause = error.__cause__ or error
        key = getattr(cause, "full_key", None)
        raise InputError((f"{key}: " if key else "") + str(cause).splitlines()[0]) from None
