"""The exact optimiser: the best plays by a score for each tile, and the sets that they leave."""

import math
import threading
from typing import NamedTuple

import numpy as np

from zerodojo.base.jit import copy_row, inner_kernel, kernel
from zerodojo.games.game import Array
from zerodojo.games.rummikub import melds
from zerodojo.games.rummikub.melds import Workspace
from zerodojo.games.rummikub.tiles import (
    COLOURS,
    JOKER,
    KINDS,
    VALUES,
    Sets,
    count_sets,
    count_tiles,
)

_EFFORT = 100_000_000
"""The most steps for the plays after the best one: a few seconds."""
_SCORE_BITS = 44
"""Scores become whole numbers of this size, so that sums are exact and equal plays tie."""


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.workspace = melds.make_workspace()


_THREAD = _PerThread()


def workspace() -> Workspace:
    return _THREAD.workspace


@inner_kernel
def can_lay_out(work: Workspace, tiles: Array, top: int, meld: int) -> bool:
    """Whether sets can hold all of `tiles` [KINDS], and be worth at least `meld` points."""
    task = work[0][0]
    copy_row(tiles, task.table)
    task.rack[:], task.scores[:] = 0, 0
    task.top, task.needed, task.is_meld, task.threshold = top, meld, 1, 0
    return melds.search(work, work[4], work[5], 0) > 0


@kernel
def find_plays(
    work: Workspace,
    table: Array,
    rack: Array,
    scores: Array,
    top: int,
    meld: int,
    threshold: float,
    cap: int,
    effort: int,
) -> Array:
    """[up to cap, KINDS]: distinct plays of at least one tile, the best first.

    With `meld` points to reach, the play is an initial meld, and leaves the table alone.
    """
    task, largest = work[0][0], 0.0
    for tile in range(KINDS):
        largest = max(largest, abs(scores[tile]) * (rack[tile] > 0))
    shift = _SCORE_BITS - math.frexp(largest)[1]
    for tile in range(KINDS):
        task.table[tile], task.rack[tile] = 0 if meld else table[tile], rack[tile]
        task.scores[tile] = round(math.ldexp(scores[tile], shift)) if rack[tile] else 0
    task.top, task.needed, task.is_meld = top, max(meld, 1), meld > 0
    task.threshold = round(min(math.ldexp(threshold, shift), melds.NEVER / 4))
    plays, losses = np.empty((cap + 1, KINDS), np.uint8), np.empty(cap, np.int64)
    return plays[: melds.search(work, plays, losses, effort)]


@kernel
def _keep_and_lay_out(
    work: Workspace, sets: Array, tiles: Array, top: int, meld: int
) -> tuple[bool, Array, Array]:
    """Whether it can be done, which of `sets` [N, KINDS] stay, and for the other tiles, by step:
    how many are real, how many of those go to groups, and the jokers.
    """
    kept, tiles = np.zeros(len(sets), np.bool_), tiles.copy()
    for index in range(len(sets)):
        rest = tiles - sets[index]
        if rest.min() >= 0 and can_lay_out(work, rest, top, meld):
            kept[index], tiles = True, rest
    steps = np.zeros((top, melds.STEPS_A_VALUE, 3), np.int64)
    if not can_lay_out(work, tiles, top, meld):
        return False, kept, steps
    for value in range(top):
        for colour in range(melds.STEPS_A_VALUE):
            depth = 1 + melds.STEPS_A_VALUE * value + colour
            choice, step = work[2][depth, work[1][depth].cursor - 1], steps[value, colour]
            step[0] = tiles[colour * VALUES + value] if colour < COLOURS else 0
            step[1], step[2] = choice.grouped, choice.jokers
    return True, kept, steps


def lay_out(sets: Sets, tiles: Array, top: int = VALUES, meld: int = 0) -> Sets | None:
    """Sets that hold all of `tiles`, or None. No further one of `sets` could have stayed whole."""
    counts = np.array([*map(count_tiles, sets)], np.int64).reshape(-1, KINDS)
    works, kept, steps = _keep_and_lay_out(workspace(), counts, tiles.astype(np.int64), top, meld)
    if not works:
        return None
    staying = [tiles for tiles, stays in zip(sets, kept, strict=True) if stays]
    return staying + _runs(steps.tolist()) + _groups(steps.tolist())


def table_after(sets: Sets, play: Array, top: int = VALUES, meld: int = 0) -> Sets | None:
    """The table with the play's tiles in it; None if that is no legal play."""
    if not meld:
        return lay_out(sets, count_sets(sets) + play, top)
    new = lay_out([], play, top, meld)
    return None if new is None else sets + new


class Play(NamedTuple):
    tiles: Array
    score: float
    table: Sets


def best_plays(
    table: Sets,
    rack: Array,
    scores: Array,
    meld: int = 0,
    threshold: float = 0.0,
    cap: int = 1,
    top: int = VALUES,
) -> list[Play]:
    """The best play, and the next best that are within `threshold` of it, `cap` in all."""
    arrays = count_sets(table).astype(np.uint8), rack.astype(np.uint8), scores.astype(np.float64)
    return [
        Play(play, float(play @ scores), table_after(table, play, top, meld) or [])
        for play in find_plays(workspace(), *arrays, top, meld, float(threshold), cap, _EFFORT)
    ]


def _runs(steps: list[list[list[int]]]) -> Sets:
    runs: Sets = []
    for colour in range(COLOURS):
        growing: Sets = []
        for value, step in enumerate(steps):
            real, grouped, jokers = step[colour]
            tiles = [colour * VALUES + value] * (real - grouped) + [JOKER] * jokers
            if tiles or growing:
                started: Sets = [[] for _ in tiles[len(growing) :]]
                runs += started
                growing = sorted(growing + started, key=len)[: len(tiles)]
                for run, tile in zip(growing, tiles, strict=True):
                    run.append(tile)
    return runs


def _groups(steps: list[list[list[int]]]) -> Sets:
    groups: Sets = []
    for value, step in enumerate(steps):
        copies = [grouped for _, grouped, _ in step[:COLOURS]]
        if any(copies):
            tiles = [c * VALUES + value for c, count in enumerate(copies) for _ in range(count)]
            tiles += [JOKER] * step[COLOURS][2]
            count = max(*copies, -(-len(tiles) // COLOURS))
            groups += [tiles[first::count] for first in range(count)]
    return groups
