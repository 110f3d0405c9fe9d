"""Connect Four's rules on bitboards.

A state is two int64: the stones of the player to move, and all stones. Bit `7 * column + row` is
a cell, row 0 at the bottom. The seventh bit of each column stays empty, so no line wraps around.
"""

import numpy as np

from zerodojo.base.jit import bit_count, inner_kernel, kernel, lowest_bit, random_below
from zerodojo.games.game import NO_MOVE, Array, Transition

ROWS, COLUMNS = 6, 7
PLANES = 8
_COLUMN = (1 << ROWS) - 1
_BOTTOM = sum(1 << 7 * column for column in range(COLUMNS))
_BOARD = _BOTTOM * _COLUMN
ODD_ROWS = _BOTTOM * 0b010101


@inner_kernel
def _has_four(stones: int) -> bool:
    found = 0
    for gap in (1, 6, 7, 8):
        pairs = stones & (stones >> gap)
        found |= pairs & (pairs >> 2 * gap)
    return found != 0


@inner_kernel
def winning_cells(stones: int, filled: int) -> int:
    cells = 0
    for gap in (1, 6, 7, 8):
        two_before = (stones << gap) & (stones << 2 * gap)
        two_after = (stones >> gap) & (stones >> 2 * gap)
        cells |= two_before & ((stones << 3 * gap) | (stones >> gap))
        cells |= two_after & ((stones >> 3 * gap) | (stones << gap))
    return cells & _BOARD & ~filled


@inner_kernel
def playable(filled: int) -> int:
    return (filled + _BOTTOM) & _BOARD


@inner_kernel
def _forced_column(own: int, filled: int) -> int:
    cells = winning_cells(own, filled) & playable(filled)
    if not cells:
        cells = winning_cells(own ^ filled, filled) & playable(filled)
    return lowest_bit(cells) // 7 if cells else NO_MOVE


@inner_kernel
def _drop(state: Array, column: int, rewards: Array) -> bool:
    """Play in place; true when that ends the game."""
    own, filled = state[0], state[1]
    cell = playable(filled) & (_COLUMN << 7 * column)
    state[0], state[1] = own ^ filled, filled | cell
    if _has_four(own | cell):
        mover = bit_count(filled) & 1
        rewards[mover], rewards[1 - mover] = 1, -1
        return True
    return state[1] == _BOARD


@kernel
def to_move(states: Array) -> Array:
    players = np.empty(len(states), np.int64)
    for n in range(len(states)):
        players[n] = bit_count(states[n, 1]) & 1
    return players


@kernel
def legal(states: Array) -> Array:
    mask = np.zeros((len(states), COLUMNS), np.bool_)
    for n in range(len(states)):
        if not _has_four(states[n, 0] ^ states[n, 1]):
            for column in range(COLUMNS):
                mask[n, column] = not states[n, 1] >> (7 * column + ROWS - 1) & 1
    return mask


@kernel
def step(states: Array, moves: Array) -> Transition:
    states = states.copy()
    rewards = np.zeros((len(states), 2), np.float32)
    done = np.empty(len(states), np.bool_)
    for n in range(len(states)):
        done[n] = _drop(states[n], moves[n], rewards[n])
    return states, rewards, done


@kernel
def forced(states: Array) -> Array:
    moves = np.empty(len(states), np.int64)
    for n in range(len(states)):
        moves[n] = _forced_column(states[n, 0], states[n, 1])
    return moves


@kernel
def play_forced(states: Array) -> Transition:
    states = states.copy()
    rewards = np.zeros((len(states), 2), np.float32)
    done = np.zeros(len(states), np.bool_)
    for n in range(len(states)):
        while not done[n]:
            column = _forced_column(states[n, 0], states[n, 1])
            if column == NO_MOVE:
                break
            done[n] = _drop(states[n], column, rewards[n])
    return states, rewards, done


@kernel
def playout(states: Array, seed: Array) -> Array:
    states = states.copy()
    rewards = np.zeros((len(states), 2), np.float32)
    for n in range(len(states)):
        done = states[n, 1] == _BOARD
        while not done:
            cells = playable(states[n, 1])
            for _ in range(random_below(seed, bit_count(cells))):
                cells &= cells - 1
            done = _drop(states[n], lowest_bit(cells) // 7, rewards[n])
    return rewards


@kernel
def mirror(states: Array) -> Array:
    mirrored = np.zeros_like(states)
    for n in range(len(states)):
        for word in range(2):
            for column in range(COLUMNS):
                stones = states[n, word] >> 7 * column & _COLUMN
                mirrored[n, word] |= stones << 7 * (COLUMNS - 1 - column)
    return mirrored


@inner_kernel
def _paint(plane: Array, cells: int) -> None:
    while cells:
        bit = lowest_bit(cells)
        plane[ROWS - 1 - bit % 7, bit // 7] = 1
        cells &= cells - 1


@kernel
def observe(states: Array) -> Array:
    """Each side's stones, winning cells and rows of its own parity; playable cells; the turn."""
    planes = np.zeros((len(states), PLANES, ROWS, COLUMNS), np.uint8)
    for n in range(len(states)):
        own, filled = states[n, 0], states[n, 1]
        empty = _BOARD & ~filled
        # When the board fills up by replies, the first player gets the odd rows.
        own_rows = ~ODD_ROWS if bit_count(filled) & 1 else ODD_ROWS
        _paint(planes[n, 0], own)
        _paint(planes[n, 1], own ^ filled)
        _paint(planes[n, 2], winning_cells(own, filled))
        _paint(planes[n, 3], winning_cells(own ^ filled, filled))
        _paint(planes[n, 4], empty & own_rows)
        _paint(planes[n, 5], empty & ~own_rows)
        _paint(planes[n, 6], playable(filled))
        _paint(planes[n, 7], _BOARD if bit_count(filled) & 1 else 0)
    return planes
