"""Prioritized sampling from a ring of positions in memory."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from zerodojo.games.game import Array
from zerodojo.learner.replay.sum_tree import SumTree

MIN_PRIORITY, MAX_PRIORITY = 1e-3, 1e3
BYTES_PER_PRIORITY = 10
Result = TypeVar("Result")


def _locked(method: Callable[..., Result]) -> Callable[..., Result]:
    def locked(self: "PrioritizedSampler", *arguments: Any) -> Result:
        with self._lock:
            return method(self, *arguments)

    return locked


class PrioritizedSampler:
    """Holds the positions numbered `first` to `end`; a position keeps its number for life.

    A position is one record of `dtype`, and is drawn in proportion to `priority ** alpha`.
    With an `alpha` of 0 no priorities are kept. Any thread may sample and update.
    """

    def __init__(self, dtype: np.dtype, capacity: int, alpha: float) -> None:
        self.capacity, self._alpha = capacity, alpha
        self.first = self.end = 0
        # Raw bytes, because NumPy copies records field by field, many times more slowly.
        self._rows = np.zeros((capacity, dtype.itemsize), np.uint8)
        self._dtype = dtype
        self._tree = SumTree(capacity)
        self._fresh_priority = 1.0
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return self.end - self.first

    @_locked
    def add(self, positions: Array, priorities: Array | None = None) -> None:
        """With no priorities they start high, so that they are seen soon. The oldest make room."""
        self.end += len(positions)
        self.first = max(self.first, self.end - self.capacity)
        rows = positions.view(np.uint8).reshape(len(positions), self._dtype.itemsize)
        rows = rows[-self.capacity :]
        if priorities is None:
            weights = np.full(len(rows), self._fresh_priority**self._alpha)
        else:
            weights = self._weights(priorities[-self.capacity :])
        for slot, part in self._stretches(self.end - len(rows), len(rows)):
            self._rows[slot : slot + len(rows[part])] = rows[part]
            if self._alpha:
                self._tree.set_from(slot, weights[part])

    @_locked
    def drop_before(self, number: int) -> None:
        zeros = np.zeros(max(0, min(number, self.end) - self.first))
        for slot, part in self._stretches(self.first, len(zeros)) if self._alpha else ():
            self._tree.set_from(slot, zeros[part])
        self.first += len(zeros)

    @_locked
    def sample(
        self, count: int, beta: float, rng: np.random.Generator
    ) -> tuple[Array, Array, Array]:
        """Positions [count], their numbers, and importance weights with a mean of 1."""
        if self._alpha:
            slots = self._tree.sample(count, rng)
            importance = self._tree.get(slots) ** -beta
            numbers = self.first + (slots - self.first) % self.capacity
        else:
            # One from each of `count` equal parts, as the tree would draw them.
            parts = np.arange(count) * len(self) + rng.integers(len(self), size=count)
            numbers, importance = self.first + parts // count, np.ones(count)
            slots = numbers % self.capacity
        positions = self._rows.take(slots, axis=0).view(self._dtype)[:, 0]
        return positions, numbers, (importance / importance.mean()).astype(np.float32)

    @_locked
    def update(self, numbers: Array, priorities: Array) -> None:
        if not self._alpha:
            return
        held = numbers >= self.first
        self._tree.set(numbers[held] % self.capacity, self._weights(priorities[held]))
        # The highest priority ever seen, the usual choice, would stay at the level of an outlier.
        usable = self._usable(priorities)
        high = float(usable.mean() + usable.std())
        self._fresh_priority += 0.05 * (high - self._fresh_priority)

    def priorities(self, first: int, end: int) -> Array:
        weights = self._tree.get(np.arange(first, end) % self.capacity)
        return weights ** (1 / self._alpha) if self._alpha else np.ones_like(weights)

    def _stretches(self, first: int, count: int) -> list[tuple[int, slice]]:
        """Where `count` positions from `first` lie in the ring: a slot, and the part from there."""
        slot = first % self.capacity
        room = self.capacity - slot
        return [(slot, slice(room)), (0, slice(room, count))][: 1 + (count > room)]

    def _usable(self, priorities: Array) -> Array:
        """Zero must not hide a position for good, nor NaN or infinity hide all the others."""
        known = np.where(np.isnan(priorities), self._fresh_priority, priorities)
        return known.clip(MIN_PRIORITY, MAX_PRIORITY)

    def _weights(self, priorities: Array) -> Array:
        return self._usable(priorities).astype(np.float64) ** self._alpha
