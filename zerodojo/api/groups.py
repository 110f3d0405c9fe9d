"""Finds the runs that a user names, and groups those that differ only in their seeds."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from zerodojo.base.errors import InputError
from zerodojo.run.config.overrides import flatten
from zerodojo.run.config.schema import Config
from zerodojo.run.folder import RunFolder, runs_of_sweep
from zerodojo.run.records import RunRecords

MOST_RUNS = 200
_NO_SETTINGS = (
    *("format", "seed", "run.dir", "replay.url", "cluster.address", "wandb."),
    *(
        "game.behaviour",
        "reward.behaviour",
        "run.code.game",
        "run.code.callback",
        "run.code.player",
    ),
)


class Group(NamedTuple):
    name: str
    settings: dict[str, Any]
    """Those in which any of the groups differ."""
    runs: list[RunRecords]


def runs_in(paths: Sequence[str | os.PathLike[str]]) -> tuple[list[RunRecords], list[str]]:
    """A sweep's folder stands for its runs. Also gives a sentence on each one that is left out."""
    folders: dict[Path, RunFolder] = {}
    for path in (Path(one).expanduser() for one in paths):
        for folder in map(RunFolder, runs_of_sweep(path) or [path]):
            folder.require_run()
            folders.setdefault(folder.path.resolve(), folder)
    runs = [RunRecords(one.path) for one in folders.values() if one.model.exists()]
    if not 2 <= len(runs) <= MOST_RUNS:
        raise InputError(f"compare needs 2 to {MOST_RUNS} runs that have a model, not {len(runs)}")
    lacking = (one.path for one in folders.values() if not one.model.exists())
    notes = [f"{path} has no model, and is left out." for path in lacking]
    unfinished = (run for run in runs if run.status != "finished")
    return runs, notes + [f"{run.path} has not finished: it is {run.status}." for run in unfinished]


def group_runs(runs: Sequence[RunRecords]) -> list[Group]:
    # A run of an earlier version lacks the newer keys, and behaved as their defaults do.
    defaults = flatten(asdict(Config()))
    configs = [defaults | flatten(run.config) for run in runs]
    known = dict.fromkeys(key for config in configs for key in config)
    keys = [key for key in known if not key.startswith(_NO_SETTINGS) and _kinds(configs, [key]) > 1]
    # A preset changes many keys at once, and the first of them is name enough.
    telling: list[str] = []
    for key in keys:
        if _kinds(configs, [*telling, key]) > _kinds(configs, telling):
            telling.append(key)
    groups: dict[str, Group] = {}
    for run, config in zip(runs, configs, strict=True):
        name = " ".join(f"{key}={_text(config.get(key))}" for key in telling) or "all runs"
        settings = {key: config.get(key) for key in keys}
        groups.setdefault(name, Group(name, settings, [])).runs.append(run)
    return list(groups.values())


def settings_table(groups: Sequence[dict[str, Any]]) -> list[list[str]]:
    """A row for each key, or none if the groups' names say it all."""
    keys = groups[0]["settings"]
    if all(f"{key}=" in groups[0]["name"] for key in keys):
        return []
    rows = [[key, *(_text(group["settings"][key]) for group in groups)] for key in keys]
    return [["key", *(group["name"] for group in groups)], *rows]


def _kinds(configs: Sequence[dict[str, Any]], keys: Sequence[str]) -> int:
    return len({tuple(_text(config.get(key)) for key in keys) for config in configs})


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str)
