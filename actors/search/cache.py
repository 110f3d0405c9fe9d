"""Remembers evaluations by what the network sees, and merges equal leaves within a wave."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

import numpy as np

from zerodojo.base.jit import copy_row, inner_kernel, kernel, scrambled
from zerodojo.games.game import Array, Game, MoveLists
from zerodojo.games.play.points import in_points
from zerodojo.games.powers import policy_size
from zerodojo.learner.nets.backend import Backend

_KNOWN = -1
_USUAL_MOVES = 32
"""For a game with more actions, this sizes the index."""


class _Entries(NamedTuple):
    slots: Array
    """Int64 [slots, 2], direct-mapped: a key, and how much had been written before its entry."""
    ring: Array
    """Float32: each entry is its values and its logits, so it takes only what its moves need."""
    written: Array


def hash_rows(rows: Array, salt: int = 1) -> Array:
    """Uint64 [N]: a key for each row's bytes."""
    octets = np.ascontiguousarray(rows).reshape(len(rows), -1).view(np.uint8)
    hash_octets(octets, salt, keys := np.zeros(len(rows), np.uint64))
    return keys


@kernel
def hash_octets(octets: Array, salt: int, keys: Array) -> None:
    """A word is mixed with its place and not with the sum so far, so none waits for another."""
    places = np.empty(octets.shape[1] // 8 + 1, np.uint64)
    for at in range(len(places)):
        places[at] = scrambled(scrambled(np.uint64(salt), np.uint64(0)), np.uint64(at))
    words = np.zeros_like(places)
    padded = words.view(np.uint8)
    for row in range(len(octets)):
        for at in range(octets.shape[1]):
            padded[at] = octets[row, at]
        key = np.uint64(0)
        for at in range(len(words)):
            key += scrambled(places[at], words[at])
        keys[row] = key


@inner_kernel
def _look_up(
    table: _Entries, keys: Array, lists: MoveLists, logits: Array, values: Array, work: Array
) -> int:
    """Fills in the hits, and gives the number of distinct misses. Row 0 of `work` then has these,
    and row 1 has each row's place among them, or _KNOWN. The rest must be -1.
    """
    misses, places, in_wave, missed = work[0], work[1], work[2:].reshape(-1), 0
    for row in range(len(keys)):
        # Two positions that look alike may have different moves.
        key, moves = keys[row], lists.moves[row, : lists.counts[row]]
        for at in range(len(moves)):
            key += scrambled(np.uint64(at + 1 << 32), np.uint64(moves[at]))
        keys[row] = key
    for row in range(len(keys)):
        key, count, places[row] = keys[row], lists.counts[row], _KNOWN
        if not count:
            continue
        entry = table.slots[key % np.uint64(len(table.slots))]
        if entry[0] == np.int64(key) and table.written[0] - entry[1] <= len(table.ring):
            first = entry[1] % len(table.ring)
            copy_row(table.ring[first : first + values.shape[1]], values[row])
            copy_row(table.ring[first + values.shape[1] :][:count], logits[row])
            continue
        probe = np.int64(key % np.uint64(len(in_wave)))
        while in_wave[probe] >= 0 and keys[misses[in_wave[probe]]] != key:
            probe = (probe + 1) % len(in_wave)
        if in_wave[probe] < 0:
            in_wave[probe], misses[missed] = missed, row
            missed += 1
        places[row] = in_wave[probe]
    return missed


@inner_kernel
def _enter(
    table: _Entries,
    keys: Array,
    counts: Array,
    places: Array,
    fresh: tuple[Array, Array],
    logits: Array,
    values: Array,
) -> None:
    for row in range(len(keys)):
        if places[row] != _KNOWN:
            own, size = fresh[0][places[row], : counts[row]], values.shape[1] + counts[row]
            copy_row(own, logits[row])
            copy_row(fresh[1][places[row]], values[row])
            first = table.written[0] % len(table.ring)
            if first + size > len(table.ring):
                table.written[0], first = table.written[0] + len(table.ring) - first, 0
            copy_row(values[row], table.ring[first:])
            copy_row(own, table.ring[first + values.shape[1] :])
            entry = table.slots[keys[row] % np.uint64(len(table.slots))]
            entry[0], entry[1] = np.int64(keys[row]), table.written[0]
            table.written[0] += size


class EvaluationCache:
    """An `Evaluate` for the search, with 64-bit keys. A row with no listed move is passed over."""

    def __init__(self, game: Game, backend: Backend | None, megabytes: float) -> None:
        """With no network yet, it needs `use` before the first call."""
        self._game, self.backend = game, backend
        self._logits = policy_size(game)
        usual = min(self._logits, _USUAL_MOVES) + game.players
        slots = max(1, int(megabytes * 2**20 / (4 * usual + 16)))
        ring = np.zeros(max(slots * usual, self._logits + game.players), np.float32)
        self._table = _Entries(np.zeros((slots, 2), np.int64), ring, np.zeros(1, np.int64))
        self._version = 1
        self.requests = self.predictions = 0

    def use(self, backend: Backend) -> None:
        """Switch to new weights. Their version is part of the key, so old entries never match."""
        self.backend = backend
        self._version += 1

    def __call__(
        self,
        states: Array,
        lists: MoveLists | None = None,
        aside: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> tuple[Array, Array]:
        """The network runs within `aside`, in which other threads may use the cache."""
        backend, count = self.backend, len(states)
        assert backend is not None, "asked to play before any weights were out"
        observations = backend.observe(states)
        keys = hash_rows(observations, self._version)
        asked = lists or MoveLists(
            np.zeros((count, 0), np.int32), np.full(count, self._logits, "i4")
        )
        logits = np.zeros((count, asked.moves.shape[1] or self._logits), np.float32)
        values, work = np.zeros((count, self._game.players), "f4"), np.full((4, count), -1)
        if missed := _look_up(self._table, keys, asked, logits, values, work):
            seen, *own = (one.take(work[0, :missed], axis=0) for one in (observations, *asked))
            with aside():
                scores, worth = backend.listed(seen, MoveLists(*own)) if lists else backend(seen)
            worth = np.ascontiguousarray(in_points(self._game, worth), "f4")
            fresh = np.ascontiguousarray(scores, "f4"), worth
            _enter(self._table, keys, asked.counts, work[1], fresh, logits, values)
        self.requests += int(np.count_nonzero(asked.counts))
        self.predictions += missed
        return logits, values
