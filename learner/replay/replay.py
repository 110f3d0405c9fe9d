"""Follows the store's log of episodes into the sampler, and keeps both within their bounds."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from zerodojo.games.game import Array
from zerodojo.learner.replay.sampler import BYTES_PER_PRIORITY, PrioritizedSampler
from zerodojo.learner.replay.settings import ReplaySettings
from zerodojo.store.episodes import Episodes
from zerodojo.store.store import Store


@dataclass
class Intake:
    """What has been read from the log. A checkpoint keeps it, so that nothing counts twice."""

    store: str = ""
    cursor: int = 0
    episodes: int = 0
    positions: int = 0


class _Entry(NamedTuple):
    cursor: int
    batch_id: int
    first: int
    end: int
    size: int


class Replay:
    """`to_positions` turns episodes into records of `dtype`, one a step."""

    def __init__(
        self,
        store: Store,
        settings: ReplaySettings,
        dtype: np.dtype,
        to_positions: Callable[[Episodes], Array],
        intake: Intake,
    ) -> None:
        self._store, self._settings, self._to_positions = store, settings, to_positions
        self._max_bytes = int(settings.max_mb * 2**20)
        capacity = self._max_bytes // (dtype.itemsize + BYTES_PER_PRIORITY)
        self.sampler = PrioritizedSampler(dtype, capacity, settings.alpha)
        if intake.store != store.identity:
            intake.store, intake.cursor = store.identity, 0
        self.intake = intake
        self.cursor = 0
        self.stored_bytes = 0
        self._entries: deque[_Entry] = deque()
        self._batch_ids: set[int] = set()
        self._filled = False

    @property
    def ready(self) -> bool:
        """Whether there is enough to train on, or as much as there will ever be."""
        return len(self.sampler) >= (1 if self._filled else self._settings.min_positions)

    def follow(self) -> Array:
        """Read the log to its end. Gives the weights' version of each episode that is new."""
        versions = [np.empty(0, np.int64)]
        while entries := self._store.read_episodes(self.cursor):
            saved = self._store.get_priorities([cursor for cursor, _, _ in entries])
            for (cursor, episodes, size), priorities in zip(entries, saved, strict=True):
                self.cursor = cursor
                # A client that lost the reply to a write sends the whole batch again.
                if int(episodes.ids[0]) in self._batch_ids:
                    continue
                self._add(cursor, episodes, size, priorities)
                if cursor > self.intake.cursor:
                    self.intake.cursor = cursor
                    self.intake.episodes += len(episodes.ids)
                    self.intake.positions += len(episodes.states)
                    versions.append(episodes.versions)
            self._evict()
        return np.concatenate(versions)

    def save_priorities(self) -> None:
        if not self._settings.alpha:
            return
        self._store.put_priorities(
            {
                entry.cursor: self.sampler.priorities(entry.first, entry.end)
                for entry in self._entries
                if entry.first >= self.sampler.first
            }
        )

    def _add(self, cursor: int, episodes: Episodes, size: int, priorities: Array | None) -> None:
        first, batch_id = self.sampler.end, int(episodes.ids[0])
        self.sampler.add(self._to_positions(episodes), priorities)
        self._entries.append(_Entry(cursor, batch_id, first, self.sampler.end, size))
        self._batch_ids.add(batch_id)
        self.stored_bytes += size

    def _evict(self) -> None:
        """The window grows with the run: early play is soon worthless, later play is not."""
        settings = self._settings
        window = max(settings.min_window, settings.window_share * self.intake.positions)
        dropped = []
        while len(self._entries) > 1 and (
            self.stored_bytes > self._max_bytes
            or self._entries[0].first < self.sampler.first
            or self.sampler.end - self._entries[0].end >= window
        ):
            entry = self._entries.popleft()
            self.sampler.drop_before(entry.end)
            self._batch_ids.remove(entry.batch_id)
            self.stored_bytes -= entry.size
            dropped.append(entry.cursor)
            self._filled = True
        self._store.drop_episodes(dropped)
