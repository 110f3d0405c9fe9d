"""Moves weights between the store and the run folder, which outlives any store."""

import subprocess
import zlib
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import zerodojo
from zerodojo.actors.arena.ratings import Pool
from zerodojo.base.errors import InputError, NewerFormat, command_line
from zerodojo.learner.checkpoint import Checkpoint, Counters
from zerodojo.learner.nets.model import StoredModel
from zerodojo.run.config.schema import Config, RunSettings
from zerodojo.run.config.stored import public_config
from zerodojo.run.files import write_atomically
from zerodojo.run.folder import RunFolder
from zerodojo.run.tracking.terminal import say
from zerodojo.store.store import Store

_RATINGS = "ratings.json"
_PATHS = (
    "run.from_model",
    "run.from_replay",
    "run.from_records",
    "reward.function",
    "curriculum.baseline",
)


def save_checkpoint(
    store: Store, folder: RunFolder, settings: RunSettings, info: dict[str, Any]
) -> tuple[Path, Counters]:
    """Write the store's checkpoint, and its model with this record of its origin."""
    store.check()
    data = store.get_checkpoint()
    assert data is not None
    checkpoint = Checkpoint.from_bytes(data)
    folder.checkpoints.mkdir(exist_ok=True)
    write_atomically(path := _file(folder.checkpoints, checkpoint.counters.steps), data)
    earlier = [file for file in folder.checkpoint_files() if file <= path]
    for file in earlier[settings.keep_checkpoints :]:
        file.unlink()
    interval = settings.keep_every_minutes
    if interval and (minute := checkpoint.counters.seconds // (60 * interval) * interval):
        kept = folder.checkpoints / f"minute-{minute:.10g}.safetensors"
        if not kept.exists():
            write_atomically(kept, data)
    _write_model(folder.model, checkpoint.model(), info)
    return path, checkpoint.counters


def newest_checkpoint(folder: RunFolder) -> Checkpoint | None:
    """The newest that is whole; None for a run that ended before its first.

    Whatever is newer is set aside, as the run is about to write over it.
    """
    faults: dict[Path, str] = {}
    for file in folder.checkpoint_files():
        try:
            checkpoint = Checkpoint.from_bytes(file.read_bytes())
            if file != _file(folder.checkpoints, checkpoint.counters.steps):
                raise InputError(f"it says that it is of step {checkpoint.counters.steps:,}")
        except NewerFormat as error:
            raise InputError(f"{file}: {error}") from None
        except InputError as error:
            faults[file] = f"{file}: {error}"
            continue
        for damaged, fault in faults.items():
            say(f"{fault}; using {file.name}")
            damaged.replace(damaged.with_suffix(".damaged"))
        _keep_model_past(folder, checkpoint.counters.steps)
        return checkpoint
    start = command_line(f"run.from_model={folder.model}")
    remedy = f"; a new run can start from the model with {start}" * folder.model.exists()
    if faults:
        raise InputError(f"no checkpoint is usable; {next(iter(faults.values()))}{remedy}")
    if remedy:
        raise InputError(f"{folder.checkpoints} has no checkpoint to resume from{remedy}")
    return None


def _keep_model_past(folder: RunFolder, steps: int) -> None:
    with suppress(FileNotFoundError, InputError, KeyError):
        data = folder.model.read_bytes()
        if (later := int(StoredModel.from_bytes(data).info["steps"])) > steps:
            # A run that goes back twice may pass the same step with other weights.
            path = folder.checkpoints / f"model-{later:09d}-{zlib.crc32(data):08x}.safetensors"
            write_atomically(path, data)
            say(f"The model of step {later:,} is newer than that checkpoint, and is kept as {path}")


def save_pool(store: Store, folder: RunFolder, info: dict[str, Any]) -> None:
    """The earlier weights that rate the run become models like any other."""
    if (record := store.get_pool()) is None:
        return
    folder.pool.mkdir(exist_ok=True)
    files = {_file(folder.pool, steps): steps for steps in Pool.from_bytes(record).steps}
    for file, steps in files.items():
        # After a rollback, the newest may have the steps of an earlier member.
        if not file.exists() or steps == max(files.values()):
            if (data := store.get_member(steps)) is None:
                return
            _write_model(file, StoredModel.from_bytes(data), info)
    write_atomically(folder.pool / _RATINGS, record)
    for file in set(folder.pool_files()) - files.keys():
        file.unlink()


def restore_pool(store: Store, folder: RunFolder) -> None:
    store.erase_pool()
    if not (path := folder.pool / _RATINGS).exists():
        return
    try:
        pool = Pool.from_bytes(record := path.read_bytes())
        members = {steps: _file(folder.pool, steps).read_bytes() for steps in pool.steps}
        for data in members.values():
            StoredModel.from_bytes(data)
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        # The next save would delete the members that are whole.
        names = (folder.pool.with_suffix(f".damaged-{number}") for number in count(1))
        kept = folder.pool.rename(next(name for name in names if not name.exists()))
        say(f"{folder.pool} cannot be read, so the rating starts again. It is kept as {kept}.")
    else:
        store.put_pool(record, members, ())


def _file(folder: Path, steps: int) -> Path:
    return folder / f"step-{steps:09d}.safetensors"


def _write_model(path: Path, model: StoredModel, info: dict[str, Any]) -> None:
    write_atomically(path, replace(model, info=model.info | info).to_bytes())


def provenance(config: Config) -> dict[str, Any]:
    """What a model records about the code and the config that trained it."""
    recorded = public_config(config)
    # Models get passed around; where this one was made is nobody else's business.
    recorded["run"]["dir"] = recorded["replay"]["url"] = None
    recorded["cluster"]["address"] = "auto"
    for section, key in (path.split(".") for path in _PATHS):
        recorded[section][key] = recorded[section][key] and Path(recorded[section][key]).name
    facts = {"version": zerodojo.__version__, "commit": _commit(), "seed": config.seed}
    return facts | {"config": recorded}


def _commit() -> str | None:
    """The checkout's commit, with `-dirty` if it has changes; None for an installed package."""
    root = Path(zerodojo.__file__).parent.parent
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    with suppress(OSError):
        if (root / ".git").exists():
            done = subprocess.run(command, cwd=root, text=True, capture_output=True, check=False)
            return done.stdout.strip() or None
    return None
