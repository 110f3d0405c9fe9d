"""Copies a user's code to the run's folder, and finds it there again."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from zerodojo.base.errors import InputError, shown
from zerodojo.base.plugins import Plugin
from zerodojo.run import trust

_MOST_CONFIG_MB, _DEEPEST_CONFIG = 1, 20
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def short_name(name: str) -> str:
    """Without its folders: what the copy is called, and a player's figures."""
    return re.sub(r"\.safetensors(?=(@\d+)?$)", "", Path(name).name)


def require_distinct(key: str, names: Sequence[str]) -> None:
    """Two files of one name would have one copy."""
    paths: dict[str, Path] = {}
    for name in names:
        stem = re.split("[:@]", short_name(name))[0]
        if paths.setdefault(stem, Path(name).parent) != Path(name).parent:
            raise InputError(f"{key} has two named {shown(stem)}; rename one")


def keep_copy(plugin: Plugin, run_dir: Path) -> str:
    """Copy it to such as `game.py` or `networks/`, as the user's own. Gives the copy's name."""
    name = Path(os.path.abspath(plugin.path)).name
    stem = Path(f"{plugin.kind.partition('.')[0]}s", name if plugin.is_folder else name[:-3])
    copy = plugin.copy_to(run_dir / ("game" if plugin.kind == "game" else stem))
    if not plugin.files or os.path.abspath(copy.path) != os.path.abspath(plugin.path):
        trust.remember(*trust.code_fact(plugin), note=os.path.abspath(plugin.path))
    return copy.name


def edited_original(copy: Plugin) -> str | None:
    """The path that it was copied from, if the code there is no longer the same."""
    original = trust.recall(*trust.code_fact(copy)) if copy.files else None
    with suppress(InputError):
        if original and Plugin.find(copy.kind, original).syntax != copy.syntax:
            return original
    return None


def read_config(path: Path) -> dict[str, Any]:
    """A run's `config.yaml` as plain data. zerodojo writes no alias, and a few can fill the RAM."""
    with suppress(OSError, ValueError, yaml.YAMLError):
        if path.is_file() and path.stat().st_size <= _MOST_CONFIG_MB * 2**20:
            text, depth = path.read_text(encoding="utf-8-sig"), 0
            for event in yaml.parse(text, _LOADER):
                depth += isinstance(event, yaml.CollectionStartEvent)
                depth -= isinstance(event, yaml.CollectionEndEvent)
                if depth > _DEEPEST_CONFIG or isinstance(event, yaml.AliasEvent):
                    raise ValueError
            if isinstance(data := yaml.load(text, _LOADER), dict):
                return data
    raise InputError(f"{path} is missing or damaged")


def relative_to_run(names: Sequence[str], run_dir: str | None) -> list[str]:
    """As the config is saved, so that the folder can move."""
    return [name.removeprefix(f"{run_dir}/") for name in names]


def found_in_run(names: Sequence[str], run_dir: Path) -> list[str]:
    """Undoes `relative_to_run`. Only a copy's name has a folder in it."""
    return [str(run_dir / name) if "/" in name else name for name in names]
