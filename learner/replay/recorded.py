"""Draws recorded games from the store, ahead of self-play or in its place.

They pass by the replay's window and the rate limiter, so a pass trains on each position once. The
driver keeps the next few chunks in the store, as the learner may be on another machine.
"""

import json
import threading
from bisect import bisect_right
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from zerodojo.games.game import Array
from zerodojo.learner.checkpoint import Counters
from zerodojo.learner.replay.reader import ToPositions
from zerodojo.learner.replay.replay import Replay
from zerodojo.store.episodes import Episodes
from zerodojo.store.store import Store

INDEX = "index"
CHUNK_POSITIONS = 2**17
_MOST_HELD_OUT_SHARDS = 8
_NEW, _REPEATED = -1, -2
"""In place of the numbers of the replay's positions."""


@dataclass(frozen=True)
class RecordIndex:
    """A shard is a batch of episodes. A chunk is shards from all over the file, shuffled as one."""

    shards: dict[str, int]
    """By name, the positions in each."""
    held_out: dict[str, int]
    passes: int | None = None
    """Before self-play begins, if it does."""

    @cached_property
    def positions(self) -> int:
        return sum(self.shards.values())

    @cached_property
    def chunks(self) -> list[list[str]]:
        count = min(len(self.shards), -(-self.positions // CHUNK_POSITIONS))
        return [[*self.shards][first::count] for first in range(count)]

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(sum(map(self.shards.__getitem__, one)) for one in self.chunks)]

    @property
    def validation(self) -> list[str]:
        return [*self.held_out][:: max(1, -(-len(self.held_out) // _MOST_HELD_OUT_SHARDS))]

    def is_over(self, drawn: int) -> bool:
        return self.passes is not None and drawn >= self.passes * self.positions

    def place(self, drawn: int) -> tuple[int, int, int]:
        """After so many positions: the pass, the chunk, and how many of that one's are drawn."""
        number, rest = divmod(drawn, self.positions)
        chunk = bisect_right(self._starts, rest) - 1
        return number, chunk, rest - self._starts[chunk]

    def next_chunks(self, drawn: int, count: int) -> list[int]:
        return [(self.place(drawn)[1] + ahead) % len(self.chunks) for ahead in range(count)]

    def to_bytes(self) -> bytes:
        return json.dumps(asdict(self)).encode()


class RecordFeed:
    """A sampler that hands over to the replay's after the last pass. Any thread may sample."""

    def __init__(
        self, store: Store, to_positions: ToPositions, replay: Replay, counters: Counters, seed: int
    ) -> None:
        self._store, self._to_positions, self._replay = store, to_positions, replay
        self._counters, self._seed, self._lock = counters, seed, threading.Lock()
        self.index = RecordIndex(**json.loads(store.get_records([INDEX])[0] or b""))
        self.drawn, self._chunks = counters.recorded, dict[int, Array]()
        self._shuffled: tuple[tuple[int, int] | None, Array] = None, np.empty(0, np.int64)
        self._latest: Array

    @property
    def is_active(self) -> bool:
        return not self.index.is_over(self.drawn)

    @property
    def ready(self) -> bool:
        return self.index.place(self.drawn)[1] in self._chunks

    @cached_property
    def held_out(self) -> Array | None:
        return self._read(self.index.validation)

    def follow(self) -> None:
        """Take this chunk and the next from the store, if they are there."""
        wanted = dict.fromkeys(self.index.next_chunks(self.drawn, 2 * self.is_active))
        if wanted.keys() != self._chunks.keys():
            found = {
                chunk: self._chunks[chunk] if chunk in self._chunks else self._read(names)
                for chunk, names in enumerate(self.index.chunks)
                if chunk in wanted
            }
            with self._lock:
                self._chunks = {chunk: one for chunk, one in found.items() if one is not None}

    def sample(
        self, count: int, beta: float, rng: np.random.Generator
    ) -> tuple[Array, Array, Array]:
        """As the replay's sampler. Where nothing new is at hand, repeats fill the batch."""
        if not self.is_active and self._replay.ready:
            return self._replay.sampler.sample(count, beta, rng)
        parts, numbers = list[Array](), np.full(count, _NEW)
        with self._lock:
            while count and self.is_active and self.ready:
                number, chunk, first = self.index.place(self.drawn)
                self._latest = self._chunks[chunk]
                if self._shuffled[0] != (number, chunk):
                    shuffler = np.random.default_rng([self._seed, number, chunk])
                    self._shuffled = (number, chunk), shuffler.permutation(len(self._latest))
                parts.append(self._latest.take(self._shuffled[1][first : first + count]))
                self.drawn, count = self.drawn + len(parts[-1]), count - len(parts[-1])
            if count:
                parts.append(self._latest.take(rng.integers(len(self._latest), size=count)))
                numbers[-count:] = _REPEATED
        return _joined(parts), numbers, np.ones(len(numbers), np.float32)

    def update(self, numbers: Array, priorities: Array) -> None:
        """A checkpoint counts only what has been trained on, and not what is drawn ahead."""
        if numbers[0] >= 0:
            self._replay.sampler.update(numbers, priorities)
        with self._lock:
            self._counters.recorded += int((numbers == _NEW).sum())

    def _read(self, names: list[str]) -> Array | None:
        if not (names and all(shards := self._store.get_records(names))):
            return None
        return _joined([self._to_positions(Episodes.from_bytes(one)) for one in shards if one])


def _joined(parts: list[Array]) -> Array:
    """As bytes, because NumPy copies records field by field."""
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)
