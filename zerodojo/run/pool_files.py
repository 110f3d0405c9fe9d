"""Keeps the evaluator's pool of earlier weights in the run folder, which outlives any store."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from zerodojo.actors.pool import Pool
from zerodojo.base.errors import InputError
from zerodojo.learner.nets.model import StoredModel
from zerodojo.run.files import write_atomically
from zerodojo.run.folder import RunFolder
from zerodojo.store.store import Store

_RATINGS = "ratings.json"


def save_pool(store: Store, folder: RunFolder, info: dict[str, Any]) -> None:
    """The members become models like any other, with this record of their origin."""
    if (record := store.get_pool()) is None:
        return
    folder.pool.mkdir(exist_ok=True)
    files = {_file(folder, steps): steps for steps in Pool.from_bytes(record).steps}
    for file, steps in files.items():
        # After a rollback, the newest may have the steps of an earlier member.
        if not file.exists() or steps == max(files.values()):
            if (data := store.get_member(steps)) is None:
                return
            model = StoredModel.from_bytes(data)
            write_atomically(file, replace(model, info=model.info | info).to_bytes())
    write_atomically(folder.pool / _RATINGS, record)
    for file in set(folder.pool_files()) - files.keys():
        file.unlink()


def restore_pool(store: Store, folder: RunFolder, say: Callable[[str], None]) -> None:
    store.erase_pool()
    if not (path := folder.pool / _RATINGS).exists():
        return
    try:
        pool = Pool.from_bytes(record := path.read_bytes())
        members = {steps: _file(folder, steps).read_bytes() for steps in pool.steps}
        for data in members.values():
            StoredModel.from_bytes(data)
    except (InputError, OSError, ValueError, LookupError, TypeError, RecursionError):
        # The next save would delete the members that are whole.
        names = (folder.pool.with_suffix(f".damaged-{number}") for number in count(1))
        kept = folder.pool.rename(next(name for name in names if not name.exists()))
        say(f"{folder.pool} cannot be read, so the rating starts again. It is kept as {kept}.")
        return
    store.put_pool(record, members, ())


def _file(folder: RunFolder, steps: int) -> Path:
    return folder.pool / f"step-{steps:09d}.safetensors"
