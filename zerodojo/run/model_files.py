"""Reads a model from a file, a checkpoint or a run folder, whichever game it is for."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from zerodojo.base import container
from zerodojo.base.errors import InputError
from zerodojo.base.plugins import Plugin
from zerodojo.base.sources import is_run
from zerodojo.games.rules_record import OtherRules
from zerodojo.learner.checkpoint import Checkpoint
from zerodojo.learner.nets.model import MODEL_FILE, StoredModel
from zerodojo.run.folder import CHECKPOINTS, POOL, RunFolder
from zerodojo.run.own_code import found_in_run, read_config
from zerodojo.run.trust import trusted

MAX_MODEL_BYTES = 2**30
ModelName = str | Path | StoredModel | None
"""A model file, a checkpoint, a run folder, `untrained`, or `shipped`, which None also means."""


def read_model(source: Path | bytes, net: str | None = None) -> StoredModel:
    """An own network's code is `net`, or is named as in `MODEL(net=FILE.py)`. None is run."""
    if isinstance(source, bytes):
        return with_code(_read(source), net)
    if not os.path.exists(source) and (named := re.fullmatch(r"(.+)\(net=(.+)\)", str(source))):
        source, net = Path(named[1]), net or named[2]
    model = replace(_read(source), run=run_of(source.expanduser()))
    with naming(source):
        return with_code(model, net)


def with_code(model: StoredModel, net: str | None) -> StoredModel:
    if net is None:
        return model
    if model.net.kind != "own":
        raise InputError("the model has a built-in network, and takes no network of your own")
    return replace(model, code=Plugin.find("network", net))


def with_runs_network(model: StoredModel) -> StoredModel:
    """An own network that the user has not named is its run's copy, if that is trusted."""
    if model.net.kind != "own" or model.code or not (name := _source_in_run(model, "net")):
        return model
    assert model.run
    return replace(model, code=trusted(Plugin.find("network", *found_in_run([name], model.run))))


def runs_game(model: StoredModel) -> Plugin | None:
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
        if model.run:
            source = read_config(RunFolder(model.run).config)[section]["source"]
            return source if isinstance(source, str) else None
    return None


def _read(source: Path | bytes) -> StoredModel:
    if isinstance(source, bytes):
        try:
            is_checkpoint = container.kind_of(source) == "checkpoint"
            model = (
                Checkpoint.from_bytes(source).model()
                if is_checkpoint
                else StoredModel.from_bytes(source)
            )
            if isinstance(model.game, str) and isinstance(model.info, dict):
                return model
        except (AttributeError, KeyError, TypeError):
            pass
        raise InputError("the model's description is damaged")
    path = source.expanduser()
    try:
        path = path / MODEL_FILE if path.is_dir() else path
        with naming(path):
            if path.stat().st_size > MAX_MODEL_BYTES or not path.is_file():
                raise InputError(f"a model is a file of at most {MAX_MODEL_BYTES // 2**30} GB")
            return _read(path.read_bytes())
    except OSError as error:
        raise InputError(f"model {path}: {error.strerror}") from None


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


@contextmanager
def naming(name: ModelName) -> Iterator[None]:
    """Faults within are told with the model's name, where it has one."""
    try:
        yield
    except InputError as error:
        kind = OtherRules if isinstance(error, OtherRules) else InputError
        raise kind(f"{name}: {error}" if isinstance(name, str | Path) else error) from None
