"""Reads the episodes that a run has in its store, whether it is running or not."""

import math
from dataclasses import replace
from pathlib import Path

from zerodojo.base.errors import InputError
from zerodojo.games.game import Game
from zerodojo.games.versions import RulesRecord
from zerodojo.learner.checkpoint import Checkpoint
from zerodojo.run.config.schema import Config
from zerodojo.run.config.stored import read_stored, stored_game
from zerodojo.run.folder import RunFolder
from zerodojo.run.models import behaviour_of_copy
from zerodojo.run.store_host import no_episodes, opened_store
from zerodojo.store.episodes import Episodes
from zerodojo.store.store import Store


def saved_game(folder: RunFolder) -> Game:
    folder.require_run()
    return stored_game(folder.config).make()


def read_replay(folder: RunFolder) -> list[Episodes]:
    """The batches in its replay buffer, oldest first."""
    # A batch whose sender lost the reply stands twice.
    batches, cursor = dict[int, Episodes](), 0
    with opened_store(folder) as store:
        end = _last_own_cursor(folder)
        while entries := store.read_episodes(cursor):
            cursor = entries[-1][0]
            batches |= {int(batch.ids[0]): batch for at, batch, _ in entries if at <= end}
            if len(entries) < Store.READ_AT_ONCE:
                break
    if not batches:
        raise no_episodes(folder)
    return list(batches.values())


def _last_own_cursor(folder: RunFolder) -> float:
    """A copy that has not been resumed shares the log to which the original goes on adding."""
    state, files = folder.read_state(), folder.checkpoint_files()
    if state and files and not folder.replay.exists() and folder.is_copy(state):
        return Checkpoint.from_bytes(files[0].read_bytes()).counters.intake.cursor
    return math.inf


def check_replay_source(config: Config) -> None:
    if config.run.from_replay is None:
        return
    folder = RunFolder(Path(config.run.from_replay).expanduser())
    folder.require_run()
    source = read_stored(folder.config)
    if replace(source.game, source=None) != replace(config.game, source=None):
        raise InputError(f"run.from_replay: {folder.path} has other settings under game")
    rewards = [
        replace(one, function=one.function and "own") for one in (source.reward, config.reward)
    ]
    if (source.reward.active or config.reward.active) and rewards[0] != rewards[1]:
        raise InputError(f"run.from_replay: {folder.path} has other settings under reward")
    _require_same_code(source, config, folder)
    if not (source.replay.url or folder.replay.exists()):
        raise no_episodes(folder)


def require_whole_episodes(config: Config) -> None:
    """For an algorithm with targets. A run with no algorithm of its own left out forced moves."""
    path = config.run.from_replay
    if path and not read_stored(RunFolder(Path(path).expanduser()).config).algo.source:
        raise InputError(f"run.from_replay: {path} has no whole games, which your targets need")


def _require_same_code(source: Config, config: Config, folder: RunFolder) -> None:
    game, subject = config.game.make(), f"run.from_replay {folder.path}"
    behaviour, rewards = source.game.behaviour, source.reward.behaviour
    if not behaviour and source.game.file and (copy := source.game.code()):
        behaviour = behaviour_of_copy(copy, source.game.params, config.game.code())
    RulesRecord(behaviour=behaviour).require_behaviour_of(game, subject)
    if not rewards and source.reward.function != config.reward.function:
        raise InputError(f"run.from_replay: {folder.path} has another reward.function")
    config.reward.require_behaviour(game, rewards, f"in {folder.path}")


def inherit_replay(config: Config, store: Store) -> str:
    """Copy `run.from_replay`'s episodes, and widen the window to hold them. Gives a message."""
    batches = read_replay(RunFolder(Path(str(config.run.from_replay)).expanduser()))
    store.put_inherited(max(map(store.add_episodes, batches)))
    episodes, positions = (
        sum(len(getattr(one, part)) for one in batches) for part in ("ids", "moves")
    )
    config.replay.min_window = max(config.replay.min_window, positions)
    return (
        f"The replay starts with {episodes:,} episodes and {positions:,} positions"
        f" from {config.run.from_replay}, as far as replay.max_mb holds them."
    )
