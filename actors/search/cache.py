"""Remembers evaluations by what the network sees, and merges equal leaves within a wave."""

import numpy as np

from zerodojo.actors.search.spread import Spread
from zerodojo.base.jit import copy_row, kernel, scrambled
from zerodojo.games.game import Array, Game
from zerodojo.games.points import in_points
from zerodojo.games.powers import policy_size
from zerodojo.learner.nets.backend import Backend

_CACHED = -1


def hash_rows(rows: Array, salt: int = 1) -> Array:
    """Uint64 [N]: a key for each row's bytes."""
    return _hash(np.ascontiguousarray(rows).reshape(len(rows), -1).view(np.uint8), salt)


@kernel
def _hash(octets: Array, salt: int) -> Array:
    """A word is mixed with its place and not with the sum so far, so none waits for another."""
    keys, words = np.zeros(len(octets), np.uint64), np.zeros(octets.shape[1] // 8 + 1, np.uint64)
    padded = words.view(np.uint8)
    places = np.arange(len(words)).astype(np.uint64)
    for at in range(len(words)):
        places[at] = scrambled(scrambled(np.uint64(salt), np.uint64(0)), places[at])
    for row in range(len(octets)):
        copy_row(octets[row], padded)
        key = np.uint64(0)
        for at in range(len(words)):
            key += scrambled(places[at], words[at])
        keys[row] = key
    return keys


@kernel
def _look_up(row_keys: Array, keys: Array) -> tuple[Array, Array, Array]:
    """Per row its slot, and its place among the misses or _CACHED; then the misses."""
    count = len(row_keys)
    slots = np.empty(count, np.int64)
    places = np.empty(count, np.int64)
    misses = np.empty(count, np.int64)
    missed = 0
    in_wave = np.full(2 * count + 1, -1)
    for row in range(count):
        key = row_keys[row]
        slots[row] = key % np.uint64(len(keys))
        if keys[slots[row]] == key:
            places[row] = _CACHED
            continue
        probe = np.int64(key % np.uint64(len(in_wave)))
        while in_wave[probe] >= 0 and row_keys[misses[in_wave[probe]]] != key:
            probe = (probe + 1) % len(in_wave)
        if in_wave[probe] < 0:
            in_wave[probe], misses[missed] = missed, row
            missed += 1
        places[row] = in_wave[probe]
    return slots, places, misses[:missed]


@kernel
def _merge(
    keys: Array, table: Array, row_keys: Array, slots: Array, places: Array, fresh: Array
) -> Array:
    outputs = np.empty((len(slots), table.shape[1]), np.float32)
    for row in range(len(slots)):
        source = table[slots[row]] if places[row] == _CACHED else fresh[places[row]]
        for column in range(len(source)):
            outputs[row, column] = source[column]
    # Only now: a miss may take the slot of a hit in the same wave.
    for row in range(len(slots)):
        if places[row] != _CACHED:
            keys[slots[row]] = row_keys[row]
            for column in range(table.shape[1]):
                table[slots[row], column] = outputs[row, column]
    return outputs


class EvaluationCache:
    """An `Evaluate` for the search. A direct-mapped table, with 64-bit keys."""

    def __init__(
        self, game: Game, predict: Backend | None, megabytes: float, spread: Spread | None = None
    ) -> None:
        """With no network yet, it needs `use` before the first call."""
        self._game, self._predict, self._spread = game, predict, spread or Spread()
        self._logits = policy_size(game)
        columns = self._logits + game.players
        slots = max(1, int(megabytes * 2**20 / (4 * columns + 8)))
        self._keys = np.zeros(slots, np.uint64)
        self._table = np.zeros((slots, columns), np.float32)
        self._version = 1
        self.requests = 0
        self.predictions = 0

    def use(self, predict: Backend) -> None:
        """Switch to new weights. Their version is part of the key, so old entries never match."""
        self._predict = predict
        self._version += 1

    def __call__(self, states: Array) -> tuple[Array, Array]:
        assert self._predict is not None, "asked to play before any weights were out"
        observations = self._predict.observe(states)
        keys = hash_rows(observations, self._version)
        slots, places, misses = _look_up(keys, self._keys)
        fresh = self._table[:0]
        if len(misses):
            logits, values = self._spread(self._predict, observations[misses])
            fresh = np.concatenate(
                [logits, in_points(self._game, values)], axis=1, dtype=np.float32
            )
        outputs = _merge(self._keys, self._table, keys, slots, places, fresh)
        self.requests += len(states)
        self.predictions += len(misses)
        return outputs[:, : self._logits], outputs[:, self._logits :]
