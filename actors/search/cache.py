"""Remembers evaluations by what the network sees, and merges equal leaves within a wave."""

from collections.abc import Callable

import numpy as np

from zerodojo.base.jit import kernel
from zerodojo.games.game import Array, Game

Predict = Callable[[Array], tuple[Array, Array]]
"""Observations [N, ...] to logits [N, A] and values [N, players]."""

_CACHED = -1


@kernel
def _look_up(words: Array, salt: int, keys: Array) -> tuple[Array, Array, Array, Array]:
    """Per row its key, its slot, and its place among the misses or _CACHED; then the misses."""
    count = len(words)
    row_keys = np.empty(count, np.uint64)
    slots = np.empty(count, np.int64)
    places = np.empty(count, np.int64)
    misses = np.empty(count, np.int64)
    missed = 0
    in_wave = np.full(2 * count + 1, -1)
    for row in range(count):
        key = np.uint64(salt) * np.uint64(0x9E3779B97F4A7C15)
        for word in words[row]:
            key = (key ^ word) * np.uint64(0xBF58476D1CE4E5B9)
            key = (key ^ (key >> np.uint64(32))) * np.uint64(0x94D049BB133111EB)
            key ^= key >> np.uint64(29)
        row_keys[row], slots[row] = key, key % np.uint64(len(keys))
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
    return row_keys, slots, places, misses[:missed]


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

    def __init__(self, game: Game, predict: Predict, megabytes: float) -> None:
        self._game, self._predict = game, predict
        columns = game.policy_size + game.players
        slots = max(1, int(megabytes * 2**20 / (4 * columns + 8)))
        self._keys = np.zeros(slots, np.uint64)
        self._table = np.zeros((slots, columns), np.float32)
        self._version = 1
        self.requests = 0
        self.predictions = 0

    def use(self, predict: Predict) -> None:
        """Switch to new weights. Their version is part of the key, so old entries never match."""
        self._predict = predict
        self._version += 1

    def __call__(self, states: Array) -> tuple[Array, Array]:
        observations = self._game.observe(states)
        keys, slots, places, misses = _look_up(_words(observations), self._version, self._keys)
        fresh = self._table[:0]
        if len(misses):
            fresh = np.concatenate(self._predict(observations[misses]), axis=1, dtype=np.float32)
        outputs = _merge(self._keys, self._table, keys, slots, places, fresh)
        self.requests += len(states)
        self.predictions += len(misses)
        return outputs[:, : self._game.policy_size], outputs[:, self._game.policy_size :]


def _words(observations: Array) -> Array:
    octets = np.ascontiguousarray(observations).reshape(len(observations), -1).view(np.uint8)
    if octets.shape[1] % 8:
        padding = np.zeros((len(octets), -octets.shape[1] % 8), np.uint8)
        octets = np.concatenate([octets, padding], axis=1)
    return octets.view(np.uint64)
