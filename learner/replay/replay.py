"""Follows the store's log of episodes into the sampler, and keeps both within their bounds."""

from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from zerodojo.games.game import Array
from zerodojo.learner.replay.reader import Batch, ReadingAhead, ToPositions, read_batches
from zerodojo.learner.replay.sampler import BYTES_PER_PRIORITY, PrioritizedSampler
from zerodojo.learner.settings import ReplaySettings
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
        to_positions: ToPositions,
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
        self._ahead: ReadingAhead | None = None

    @property
    def ready(self) -> bool:
        """Whether there is enough to train on, or as much as there will ever be."""
        return len(self.sampler) >= (1 if self._filled else self._settings.min_positions)

    def follow(self) -> Array:
        """Take what is new in the log. Gives the weights' version of each episode that is new.

        While `reading_ahead` it takes only what is ready, and else it reads to the log's end.
        """
        versions = [np.empty(0, np.int64)]
        for batches in self._ahead.take() if self._ahead else iter(self._read, []):
            for batch in batches:
                self.cursor = batch.cursor
                # A client that lost the reply to a write sends the whole batch again.
                if batch.id in self._batch_ids:
                    continue
                self._add(batch)
                if batch.cursor > self.intake.cursor:
                    self.intake.cursor = batch.cursor
                    self.intake.episodes += len(batch.versions)
                    self.intake.positions += len(batch.positions)
                    versions.append(batch.versions)
            self._evict()
        return np.concatenate(versions)

    @contextmanager
    def reading_ahead(self, to_positions: ToPositions) -> Iterator[None]:
        """A thread reads and decodes, with this function of its own."""
        with closing(ReadingAhead(self._store, to_positions, self.cursor)) as self._ahead:
            yield
        self._ahead = None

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

    def _read(self) -> list[Batch]:
        return read_batches(self._store, self._to_positions, self.cursor)

    def _add(self, batch: Batch) -> None:
        first = self.sampler.end
        self.sampler.add(batch.positions, batch.priorities)
        self._entries.append(_Entry(batch.cursor, batch.id, first, self.sampler.end, batch.size))
        self._batch_ids.add(batch.id)
        self.stored_bytes += batch.size

    def _evict(self) -> None:
        """The window grows with the run: early play is soon worthless, later play is not."""
        settings = self._settings
        window = max(settings.min_window, settings.window_share * self.intake.positions)
        dropped, end = [], 0
        while len(self._entries) > 1 and (
            self.stored_bytes > self._max_bytes
            or self._entries[0].first < self.sampler.first
            or self.sampler.end - self._entries[0].end >= window
        ):
            entry = self._entries.popleft()
            end = entry.end
            self._batch_ids.remove(entry.batch_id)
            self.stored_bytes -= entry.size
            dropped.append(entry.cursor)
            self._filled = True
        self.sampler.drop_before(end)
        self._store.drop_episodes(dropped)
