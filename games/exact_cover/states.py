"""The rules over batches of compact states.

A state is two bit sets over the options, in int64 words: the live ones, then the chosen ones.
Any further words are the puzzle's own notes, which the rules only carry along.
"""

import math

import numpy as np

from zerodojo.base.jit import inner_kernel, kernel, lowest_bit
from zerodojo.games.exact_cover import solver
from zerodojo.games.exact_cover.solver import (
    OPEN,
    STUCK,
    CoverTable,
    count_solutions,
    make_workspace,
)
from zerodojo.games.game import NO_MOVE, Array, Transition


def pack(live: Array, chosen: Array) -> Array:
    """States from bool [N, options] masks."""
    count, options = live.shape
    bits = np.zeros((count, 2, -(-options // 64) * 64), bool)
    bits[:, 0, :options], bits[:, 1, :options] = live, chosen
    packed = np.packbits(bits, axis=2, bitorder="little")
    return packed.reshape(count, bits.shape[2] // 4).view(np.int64)


def unpack(words: Array, options: int) -> Array:
    octets = np.ascontiguousarray(words).view(np.uint8)
    return np.unpackbits(octets, axis=1, count=options, bitorder="little").view(bool)


@inner_kernel
def _words(table: CoverTable) -> int:
    return (len(table.covers) + 63) // 64


@inner_kernel
def _load(table: CoverTable, state: Array, board: Array) -> None:
    half = _words(table)
    board[:] = OPEN
    for index in range(2 * half):
        word = state[index]
        while word:
            option = 64 * (index if index < half else index - half) + lowest_bit(word)
            for slot in range(table.covers.shape[1]):
                if index < half:
                    board[table.covers[option, slot]] |= table.bits[option, slot]
                else:
                    board[table.covers[option, slot]] = 0
            word &= word - 1


@inner_kernel
def _store(table: CoverTable, board: Array, chosen: Array, state: Array) -> int:
    """Bring `state` up to `board`, on which `chosen` were played, and give the status."""
    half = _words(table)
    for option in chosen:
        state[half + option // 64] |= 1 << option % 64
    status = solver.status(board)
    for index in range(half):
        word = state[index]
        while word:
            bit = lowest_bit(word)
            # A dead end has no live option, so that, like any finished state, it has no move.
            if status != STUCK or not solver.is_live(table, board, 64 * index + bit):
                state[index] &= ~(1 << bit)
            word &= word - 1
    return status


@kernel
def start(table: CoverTable, states: Array) -> Array:
    """Rule out the live options that clash with chosen ones, which must not clash themselves."""
    states = states.copy()
    board = np.empty(len(table.members), np.int64)
    nothing = np.empty(0, np.int64)
    half = _words(table)
    for state in states:
        solver.clear(table, board)
        for option in range(len(table.covers)):
            if state[half + option // 64] >> option % 64 & 1:
                solver.choose(table, board, option)
            elif not state[option // 64] >> option % 64 & 1:
                solver.ban(table, board, option)
        _store(table, board, nothing, state)
    return states


@kernel
def step(table: CoverTable, states: Array, moves: Array) -> Transition:
    """Choose each move; where it is NO_MOVE, choose singles until none is left."""
    states = states.copy()
    rewards = np.zeros((len(states), 1), np.float32)
    done = np.empty(len(states), np.bool_)
    board = np.empty(len(table.members), np.int64)
    trail = np.empty(len(table.members), np.int64)
    for n in range(len(states)):
        _load(table, states[n], board)
        if moves[n] == NO_MOVE:
            _, length = solver.choose_singles(table, board, trail, 0)
        else:
            solver.choose(table, board, moves[n])
            trail[0], length = moves[n], 1
        status = _store(table, board, trail[:length], states[n])
        rewards[n, 0], done[n] = status, status != STUCK
    return states, rewards, done


@kernel
def singles(table: CoverTable, states: Array) -> Array:
    """[N]: the last option of some constraint, a naked or a hidden single, or NO_MOVE."""
    moves, board = np.full(len(states), NO_MOVE), np.empty(len(table.members), np.int64)
    for n in range(len(states)):
        _load(table, states[n], board)
        for constraint in range(len(board)):
            live = board[constraint] & ~OPEN
            if live and not live & (live - 1):
                moves[n] = table.members[constraint, lowest_bit(live)]
                break
    return moves


@kernel
def clearest_constraint(table: CoverTable, live: Array, logits: Array) -> Array:
    """Bool [N, options]: the options of the constraint whose favourite has the largest share."""
    branches = np.zeros_like(live)
    for n in range(len(live)):
        clearest, fewest = 0, np.inf
        for constraint, members in enumerate(table.members):
            top, rivals = -np.inf, 0.0
            for option in members:
                if option >= 0 and live[n, option]:
                    top = max(top, logits[n, option])
            for option in members:
                if option >= 0 and live[n, option]:
                    rivals += math.exp(logits[n, option] - top)
            if rivals != 0 and not rivals >= fewest:
                clearest, fewest = constraint, rivals
        for option in table.members[clearest]:
            if option >= 0:
                branches[n, option] = live[n, option]
    return branches


@kernel
def solve(table: CoverTable, states: Array, limit: int, guesses: int) -> tuple[Array, Array]:
    """The number of solutions [N], up to `limit`, and the states with the first one filled in."""
    states = states.copy()
    counts = np.empty(len(states), np.int64)
    work = make_workspace(table)
    solved = np.zeros(len(table.members), np.int64)
    for n in range(len(states)):
        _load(table, states[n], work.stack[0])
        counts[n], length = count_solutions(table, work, limit, guesses, np.zeros(1, np.int64))
        if length:
            _store(table, solved, work.solution[:length], states[n])
    return counts, states
