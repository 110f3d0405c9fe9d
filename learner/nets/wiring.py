"""The constraint ResNet's graph for a batch: live options and the constraints that they cover.

A position has about a fifth of its options left, so working on those alone is five times cheaper.
"""

from typing import NamedTuple

import numpy as np

from zerodojo.base.jit import kernel
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.exact_cover.solver import CoverTable
from zerodojo.games.game import Array

SIZES = 8
FEATURES = SIZES + 3
LOG_FLOOR = 0.02
"""Added to a constraint's sum before its logarithm."""
LOOP_NOISE = 0.2
HUNCH = 12.0
"""A hunch is this much noise in an option's favour, which lasts for some loops."""


class OptionGraph(NamedTuple):
    """M live options and C uncovered constraints, numbered across the whole batch."""

    places: Array
    """[M]: each option's index in the flattened [N, options] batch."""
    positions: Array
    """[M]: the position that each option belongs to."""
    features: Array
    """[M, FEATURES]"""
    covers: Array
    """[M, k]: the constraints of each option."""
    members: Array
    """[M * k]: the options of each constraint, one constraint after another."""
    starts: Array
    """[C + 1]: where each constraint begins in `members`."""

    def by_position(self, odds: Array, votes: Array, actions: int) -> tuple[Array, Array]:
        """From the options' outputs [M] to logits [N, actions] and values [N, 1]."""
        means = np.bincount(self.positions, votes) / np.bincount(self.positions)
        logits = np.zeros((len(means), actions), np.float32)
        logits.put(self.places, odds)
        return logits, np.tanh(means, dtype=np.float32)[:, None]


@kernel
def _renumber(groups: Array, options: Array, positions: Array) -> tuple[Array, Array]:
    """Number each position's own `groups` [options, k]. Gives those [M, k] and their sizes."""
    numbered = np.empty((len(options), groups.shape[1]), np.int64)
    sizes = np.zeros(numbered.size, np.int64)
    numbers = np.full(groups.size, -1)
    count, first_of_position = 0, 0
    for index, option in enumerate(options):
        if index and positions[index] != positions[index - 1]:
            first_of_position = count
        for slot in range(groups.shape[1]):
            group = groups[option, slot]
            if numbers[group] < first_of_position:
                numbers[group] = count
                count += 1
            numbered[index, slot] = numbers[group]
            sizes[numbers[group]] += 1
    return numbered, sizes[:count]


@kernel
def _list_members(covers: Array, starts: Array) -> Array:
    members = np.empty(covers.size, np.int64)
    filled = starts.copy()
    for index in range(len(covers)):
        for slot in range(covers.shape[1]):
            members[filled[covers[index, slot]]] = index
            filled[covers[index, slot]] += 1
    return members


@kernel
def _describe(covers: Array, sizes: Array, pairs: Array, pair_sizes: Array) -> Array:
    """The sizes of an option's constraints, and how far those constraints overlap.

    Sums alone cannot tell that a rival met in two constraints is the same rival.
    """
    features = np.zeros((len(covers), FEATURES), np.float32)
    for index in range(len(covers)):
        pair = 0
        for slot in range(covers.shape[1]):
            size = sizes[covers[index, slot]]
            features[index, min(size, SIZES) - 1] += 0.5
            for other in range(slot + 1, covers.shape[1]):
                twins = pair_sizes[pairs[index, pair]] - 1
                share, other_share = twins / size, twins / sizes[covers[index, other]]
                features[index, SIZES] += twins
                features[index, SIZES + 1] += share + other_share
                features[index, SIZES + 2] += 2 * (share**2 + other_share**2)
                pair += 1
    return features


class Wiring:
    def __init__(self, table: CoverTable) -> None:
        self.covers = table.covers.astype(np.int64)
        first, second = np.triu_indices(table.covers.shape[1], 1)
        pairs = self.covers[:, first] * len(table.members) + self.covers[:, second]
        self.pairs = np.unique(pairs, return_inverse=True)[1].reshape(pairs.shape).copy()

    def __call__(self, observations: Array) -> OptionGraph:
        """The graph of observations [N, ...]."""
        places = np.flatnonzero(observations == ExactCoverPuzzle.LIVE)
        positions, options = np.divmod(places, len(self.covers))
        covers, sizes = _renumber(self.covers, options, positions)
        features = _describe(covers, sizes, *_renumber(self.pairs, options, positions))
        starts = np.concatenate([[0], np.cumsum(sizes)])
        return OptionGraph(
            places, positions, features, covers, _list_members(covers, starts), starts
        )


def padded(
    graph: OptionGraph, options: int, positions: int, constraints: int, actions: int
) -> OptionGraph:
    """The graph with `options` options, and shapes that depend on nothing else but `positions`.

    The added options belong to one more position. Each has a constraint of its own, as a GPU sums
    the members of one constraint one after another.
    """
    spare, slots = options - len(graph.places), graph.covers.shape[1]
    most_constraints = min(positions * constraints + options, options * slots)
    added = np.arange(spare).repeat(slots)

    def grown(array: Array, rows: int, value: int) -> Array:
        return np.concatenate([array, np.full((rows, *array.shape[1:]), value, array.dtype)])

    starts = np.concatenate([graph.starts, len(graph.members) + slots * np.arange(1, spare + 1)])
    return OptionGraph(
        grown(graph.places, spare, positions * actions),
        grown(graph.positions, spare, positions),
        grown(graph.features, spare, 0),
        np.concatenate([graph.covers, len(graph.starts) - 1 + added.reshape(spare, slots)]),
        np.concatenate([graph.members, len(graph.places) + added]),
        grown(starts, most_constraints + 1 - len(starts), options * slots),
    )
