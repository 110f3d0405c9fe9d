"""Finds wins by continuous fours: each move of the attacker leaves the defender one reply."""

import numpy as np

from zerodojo.base.jit import copy_row, inner_kernel, kernel
from zerodojo.games.game import NO_MOVE, Array
from zerodojo.games.renju.board import GOING, WON_BY, play
from zerodojo.games.renju.layout import (
    BEST_GRADE,
    MAKES_FIVE,
    MAKES_FOUR,
    OVER,
    WINS_SOON,
    grade,
    is_allowed,
    points_of,
    turn_of,
)
from zerodojo.games.renju.threats import find_grade

MOST_FOURS = 100
"""Two hundred stones: half of the largest board."""
_KEYS = np.random.default_rng(0).integers(2**63, size=(2, 400))
_WON, _FAILED, _TOO_DEEP, _ON = range(4)


@inner_kernel
def _next_four(state: Array, start: int) -> int:
    points, turn = points_of(state), turn_of(state)
    if not state[BEST_GRADE + turn]:
        return NO_MOVE
    block = find_grade(state, 1 - turn, MAKES_FIVE)
    for at in range(max(start, block), len(points) if block == NO_MOVE else block + 1):
        if grade(points[at], turn) >= MAKES_FOUR and is_allowed(points[at], turn):
            return at
    return NO_MOVE


@inner_kernel
def _winning_at_once(state: Array) -> int:
    turn = turn_of(state)
    five = find_grade(state, turn, MAKES_FIVE)
    if five != NO_MOVE or state[BEST_GRADE + 1 - turn] == MAKES_FIVE:
        return five
    return find_grade(state, turn, WINS_SOON)


@inner_kernel
def _exchange(state: Array, four: int) -> tuple[int, int]:
    """Play a four and its block. Gives the outcome and the block."""
    turn = turn_of(state)
    play(state, four)
    if state[OVER] != GOING or state[BEST_GRADE + 1 - turn] == MAKES_FIVE:
        return _WON if state[OVER] == WON_BY + turn else _FAILED, NO_MOVE
    block = find_grade(state, turn, MAKES_FIVE)
    if not is_allowed(points_of(state)[block], 1 - turn):
        return _WON, NO_MOVE
    play(state, block)
    return _ON if state[OVER] == GOING else _FAILED, block


@inner_kernel
def _search(stack: Array, line: Array, keys: Array, seen: Array, most: int, effort: Array) -> int:
    """Depth first from `stack[0]`, to `most` fours. A win leaves its moves in `line`.

    The same fours in another order give the same stones, and so the same depth: `seen` skips them.
    """
    depth, start, outcome = 0, 0, _FAILED
    while effort[0] > 0:
        four = _next_four(stack[depth], start)
        if four == NO_MOVE:
            if not depth:
                return outcome
            depth -= 1
            start = line[2 * depth] + 1
            continue
        effort[0] -= 1
        start, after = four + 1, stack[depth + 1]
        copy_row(stack[depth], after)
        result, block = _exchange(after, four)
        finish = _winning_at_once(after) if result == _ON else NO_MOVE
        line[2 * depth], line[2 * depth + 1], line[2 * depth + 2] = four, block, finish
        if result == _WON or finish != NO_MOVE:
            line[2 * depth + 3 :] = NO_MOVE
            return _WON
        key = keys[depth] ^ _KEYS[0, four] ^ _KEYS[1, block]
        if result == _FAILED or seen[key % len(seen)] == key:
            continue
        seen[key % len(seen)] = key
        if depth + 1 == most:
            outcome = _TOO_DEEP
        else:
            depth, start = depth + 1, 0
            keys[depth] = key
    return _FAILED


@kernel
def winning_lines(states: Array, effort: int) -> Array:
    """[N, 2 * MOST_FOURS + 1]: a short winning line for the player to move, padded with NO_MOVE.

    It tries at most `effort` fours a state. The line ends with the move that cannot be answered.
    """
    lines = np.full((len(states), 2 * MOST_FOURS + 1), NO_MOVE)
    stack = np.empty((MOST_FOURS + 1, states.shape[1]), np.uint8)
    keys, left = np.empty(MOST_FOURS + 1, np.int64), np.empty(1, np.int64)
    seen, line = np.zeros(2 * effort + 1, np.int64), np.empty(lines.shape[1], np.int64)
    for n in range(len(states)):
        lines[n, 0] = _winning_at_once(states[n])
        if lines[n, 0] != NO_MOVE or not states[n, BEST_GRADE + turn_of(states[n])]:
            continue
        copy_row(states[n], stack[0])
        seen[:], left[0], most, outcome = 0, effort, 1, _TOO_DEEP
        while outcome == _TOO_DEEP and most < 2 * MOST_FOURS:
            keys[0] = _KEYS[0, most] * _KEYS[1, most] & (2**63 - 1)
            outcome = _search(stack, line, keys, seen, min(most, MOST_FOURS), left)
            most *= 2
        if outcome == _WON:
            copy_row(line, lines[n])
    return lines
