"""Makes harder puzzles out of others, by changing a few givens and keeping the solution unique.

A puzzle's rating is log2 of the guesses that backtracking needs to prove it unique, plus one.
"""

import math
from functools import cache

import numpy as np

from zerodojo.base.jit import bit_count, copy_row, inner_kernel, is_same, kernel, random_below
from zerodojo.games.exact_cover import solver
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.exact_cover.solver import CoverTable, Workspace, backtrack, make_workspace
from zerodojo.games.game import Array

RATING_A_LEVEL, HIGHEST_RATING = 0.5, 11
_MOST_GUESSES, _PROOFS, _SAMPLE = 4_000, 4, 32
_LISTING_GUESSES, _BITS_A_POINT = 300, 20
_SETBACK = 0.5
"""A climb goes on from a child that is at most this much easier than its parent."""
_WORK = 3_000_000
"""Of one climb: the guesses times the table's constraints."""


def rate(game: ExactCoverPuzzle, givens: Array, rng: np.random.Generator) -> Array:
    """[N], for bool `givens` [N, options]. It varies by about 0.2 from one call to the next."""
    return _rate(game.table, givens, rng.integers(2**63, size=1))


def breed(
    game: ExactCoverPuzzle, parents: Array, targets: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The givens and the rating of a descendant of each parent, from a short climb to its target.

    Where the climb finds no other puzzle, the parent stands in.
    """
    seed, work = rng.integers(2**63, size=1), _WORK // len(game.table.members)
    children = _breed(game.table, game.givable, parents, np.asarray(targets, float), work, seed)
    return children, rate(game, children, rng)


def generated(game: ExactCoverPuzzle, count: int, rng: np.random.Generator) -> Array:
    """The givens of new puzzles at the top level, from which all bred ones descend."""
    return game.chosen(game.reset(game.levels, count, rng)).copy()


@cache
def usual_rating(game: ExactCoverPuzzle) -> float:
    """Of the top level."""
    rng = np.random.default_rng(0)
    return float(rate(game, generated(game, _SAMPLE, rng), rng).mean())


@inner_kernel
def _set_up(table: CoverTable, work: Workspace, givens: Array, board: Array) -> None:
    copy_row(work.empty, board)
    for option in range(len(givens)):
        if givens[option]:
            solver.choose(table, board, option)


@inner_kernel
def _guesses(table: CoverTable, work: Workspace, givens: Array, seed: Array) -> int:
    """Of all the proofs that the solution is unique."""
    total = 0
    for _ in range(_PROOFS):
        _set_up(table, work, givens, work.stack[0])
        left = backtrack(table, work, 2, _MOST_GUESSES, seed, True, work.trail[:0])[2]
        total += _MOST_GUESSES - left
    return total


@inner_kernel
def _rating(guesses: int) -> float:
    return math.log2(1 + guesses / _PROOFS)


@kernel
def _rate(table: CoverTable, givens: Array, seed: Array) -> Array:
    work, ratings = make_workspace(table), np.empty(len(givens))
    for n in range(len(givens)):
        ratings[n] = _rating(_guesses(table, work, givens[n], seed))
    return ratings


@inner_kernel
def _one_of(marks: Array, seed: Array) -> int:
    """A random one that is marked, or -1."""
    count, picked = 0, -1
    for option in range(len(marks)):
        if marks[option]:
            count += 1
            picked = picked if random_below(seed, count) else option
    return picked


@inner_kernel
def _openness(table: CoverTable, work: Workspace, board: Array) -> float:
    """What is left to choose after the easy deductions, on about the scale of a rating.

    It costs a hundredth of a proof, and keeps a climb from puzzles that only singles find hard.
    """
    solver.deduce(table, work, board, True)
    bits = 0.0
    for word in board:
        size = bit_count(word & ~solver.OPEN)
        if size:
            bits += math.log2(size) - 1 - 0.5 * (size == 2)
    return bits / _BITS_A_POINT


@inner_kernel
def _replace_one(
    table: CoverTable, work: Workspace, givens: Array, spare: Array, uses: Array, seed: Array
) -> tuple[float, int]:
    """Take a given away, and put in the option that leaves one solution and the most open.

    `givens` ends with the last givable option.
    Gives that openness, or minus infinity if there is no such option; and the guesses spent.
    """
    loose, board, taken = spare[0], spare[1], _one_of(givens, seed)
    if taken < 0:
        return -math.inf, 0
    givens[taken] = False
    _set_up(table, work, givens, loose)
    copy_row(loose, work.stack[0])
    uses[:] = 0
    found, _, left = backtrack(table, work, _MOST_GUESSES, _LISTING_GUESSES, seed, False, uses)
    spent = _LISTING_GUESSES - left
    if found == 1:
        return _openness(table, work, loose), spent
    best, most = taken, -math.inf
    for option in range(len(givens) if found > 1 else 0):
        if uses[option] == 1 and option != taken:
            copy_row(loose, board)
            solver.choose(table, board, option)
            openness, spent = _openness(table, work, board), spent + 2
            if openness > most:
                best, most = option, openness
    givens[best] = True
    return most, spent


@kernel
def _breed(
    table: CoverTable, givable: int, parents: Array, targets: Array, effort: int, seed: Array
) -> Array:
    work, children = make_workspace(table), parents.copy()
    spare, uses = np.empty((2, len(table.members)), np.int64), np.empty(parents.shape[1], np.int64)
    for n in range(len(parents)):
        current, left, best = parents[n].copy(), effort, -math.inf
        _set_up(table, work, current, spare[0])
        rating = _rating(_guesses(table, work, current, seed))
        standard = rating + _openness(table, work, spare[0])
        while left > 0:
            child = current.copy()
            openness, spent = _replace_one(table, work, child[:givable], spare, uses, seed)
            left -= spent + 8
            if openness == -math.inf or is_same(child, parents[n]):
                continue
            spent = _guesses(table, work, child, seed)
            rating, left = _rating(spent), left - spent
            if rating + openness > best or rating >= targets[n]:
                children[n], best = child, rating + openness
            if rating >= targets[n]:
                break
            if rating + openness > standard - _SETBACK:
                current, standard = child, rating + openness
    return children
