"""Turns the store's log of episodes into positions, on the caller's thread or on its own."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from queue import Empty, Full, Queue
from typing import NamedTuple

import numpy as np

from zerodojo.games.game import Array
from zerodojo.store.episodes import Episodes
from zerodojo.store.store import Store

ToPositions = Callable[[Episodes], Array]
"""Episodes to records, one a step."""
LEFT_OUT = "left_out"
"""If the records have this field, those in which it is true do not enter the replay."""
_PAUSE_SECONDS, _MOST_READS_AHEAD = 0.05, 8
_STEPS_AT_ONCE = 8_192
"""Small batches are decoded together, up to a size that stays in the processor's cache."""


class Batch(NamedTuple):
    """One entry of the log."""

    cursor: int
    id: int
    size: int
    """Its bytes in the store."""
    versions: Array
    """[episodes]"""
    positions: Array
    priorities: Array | None


def read_batches(store: Store, to_positions: ToPositions, after: int) -> list[Batch]:
    """Some of those past a cursor; none at the end of the log."""
    entries = store.read_episodes(after)
    saved = store.get_priorities([cursor for cursor, _, _ in entries])
    parts = _decoded([episodes for _, episodes, _ in entries], to_positions)
    return [
        Batch(cursor, int(episodes.ids[0]), size, episodes.versions, positions, priorities)
        for (cursor, episodes, size), positions, priorities in zip(
            entries, parts, saved, strict=True
        )
    ]


def _decoded(batches: list[Episodes], to_positions: ToPositions) -> Iterator[Array]:
    first = steps = 0
    for end, batch in enumerate(batches, 1):
        steps += len(batch.states)
        # An earlier version may have stored its states in another form.
        is_last = end == len(batches) or batches[end].states.dtype != batch.states.dtype
        if is_last or steps >= _STEPS_AT_ONCE:
            group, first, steps = batches[first:end], end, 0
            ends = np.cumsum([len(one.states) for one in group])
            for part in np.split(to_positions(Episodes.joined(group)), ends[:-1]):
                yield part.compress(~part[LEFT_OUT]) if LEFT_OUT in part.dtype.fields else part  # type: ignore[operator]


class ReadingAhead:
    """A thread that reads past a cursor until it is closed. It has its own connection."""

    def __init__(self, store: Store, to_positions: ToPositions, after: int) -> None:
        self._ready: Queue[list[Batch] | Exception] = Queue(_MOST_READS_AHEAD)
        self._closed = threading.Event()
        arguments = store.twin(), to_positions, after
        threading.Thread(target=self._read, args=arguments, daemon=True).start()

    def take(self) -> Iterator[list[Batch]]:
        """What is ready now. A fault of the thread is raised here."""
        with suppress(Empty):
            for _ in range(_MOST_READS_AHEAD):
                if isinstance(batches := self._ready.get_nowait(), Exception):
                    raise batches
                yield batches

    def close(self) -> None:
        self._closed.set()

    def _read(self, store: Store, to_positions: ToPositions, after: int) -> None:
        with closing(store):
            try:
                while not self._closed.is_set():
                    if batches := read_batches(store, to_positions, after):
                        after = batches[-1].cursor
                        self._hand_over(batches)
                    # Each read has a fixed cost, so it is better to let a few batches gather.
                    if len(batches) < Store.READ_AT_ONCE:
                        self._closed.wait(_PAUSE_SECONDS)
            except Exception as error:  # noqa: BLE001 - `take` raises it
                self._hand_over(error)

    def _hand_over(self, result: list[Batch] | Exception) -> None:
        while not self._closed.is_set():
            with suppress(Full):
                self._ready.put(result, timeout=_PAUSE_SECONDS)
                break
