"""Finds wins by continuous fours: each move of the attacker leaves the defender one reply."""

import numpy as np

from zerodojo.base.jit import copy_row, inner_kernel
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
LONGEST_LINE = 2 * MOST_FOURS + 1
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


def working_room(state_size: int, effort: int) -> tuple[Array, ...]:
    """For `winning_line`, which then tries at most `effort` fours a state."""
    sizes = MOST_FOURS + 1, 2 * effort + 1, LONGEST_LINE, 1
    return np.empty((MOST_FOURS + 1, state_size), np.uint8), *(np.empty(n, np.int64) for n in sizes)


@inner_kernel
def winning_line(state: Array, found: Array, room: tuple[Array, ...]) -> None:
    """A short win for the player to move, which ends with the move that cannot be answered."""
    stack, keys, seen, line, left = room
    found[0] = _winning_at_once(state)
    if found[0] != NO_MOVE or not state[BEST_GRADE + turn_of(state)]:
        return
    copy_row(state, stack[0])
    seen[:], left[0], most, outcome = 0, len(seen) // 2, 1, _TOO_DEEP
    while outcome == _TOO_DEEP and most < 2 * MOST_FOURS:
        keys[0] = _KEYS[0, most] * _KEYS[1, most] & (2**63 - 1)
        outcome = _search(stack, line, keys, seen, min(most, MOST_FOURS), left)
        most *= 2
    if outcome == _WON:
        copy_row(line, found)
