"""Tells a copy of a run folder from the folder itself, moved or not, and makes it a run of its own.

A run's id names its keys in a shared Redis, and its W&B run. A copy has the same id until it parts.
"""

from contextlib import closing

from zerodojo.base import migrations
from zerodojo.learner.checkpoint import Checkpoint
from zerodojo.run.config.schema import Config
from zerodojo.run.folder import RunFolder, RunState, new_run_id
from zerodojo.run.locks import LOCK_FILE
from zerodojo.run.records import RunRecords
from zerodojo.run.store_host import give_up
from zerodojo.run.tracking.terminal import say
from zerodojo.store.backend import StoreAddress
from zerodojo.store.store import Store


def is_copy(folder: RunFolder, state: RunState) -> bool:
    """A move to another disk counts as one, as nothing shows whether the original is gone."""
    if not (folder.path / LOCK_FILE).exists():
        return True
    inode, locked_at = _birthmarks(folder)
    if state.birthmarks:
        return inode != state.birthmarks[0] and locked_at != state.birthmarks[1]
    trained = RunRecords(folder.path).summary.get("seconds", 0)
    return migrations.is_unmarked_copy(folder.path / LOCK_FILE, folder.state_file, trained)


def settle(
    config: Config, folder: RunFolder, state: RunState, checkpoint: Checkpoint | None
) -> None:
    """Before a start. A copy takes along the shared replay, as far as its checkpoint has read."""
    if folder.state_file.exists() and is_copy(folder, state):
        original = state.run_id
        part(folder, state)
        say(f"{folder.path} is a copy of a run's folder, and goes on as a run of its own.")
        if config.wandb.id == RunRecords(folder.path).config.get("wandb", {}).get("id"):
            config.wandb.id = None
        if config.replay.url and checkpoint:
            address = StoreAddress("redis", config.replay.url, original)
            with closing(Store(address, give_up)) as store:
                store.copy_to(state.run_id, checkpoint.counters.intake.cursor)
    state.birthmarks = _birthmarks(folder)


def part(folder: RunFolder, state: RunState) -> None:
    """Give a copy its own id. The files under `replay/` are its own already."""
    state.first_id, state.run_id = state.id_in(None), new_run_id()
    state.birthmarks = _birthmarks(folder)


def _birthmarks(folder: RunFolder) -> list[int]:
    """No copy keeps either, and a move or another mount keeps both.

    One is enough, as `chown` changes the time, and some mounts make up their inode numbers.
    """
    return [folder.path.stat().st_ino, (folder.path / LOCK_FILE).stat().st_ctime_ns]
