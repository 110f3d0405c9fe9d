"""A game's own functions, as templates over a row: its state, and then whether the game has ended.

Rules that tell the end by themselves, with `is_over`, have no such last number. Nothing here
allocates, so all of it also runs on a GPU.
"""

from typing import Any

import numpy as np

from zerodojo.base.jit import clear_row, copy_row, inlined_kernel, random_uniform
from zerodojo.games.game import CHANCE, NO_MOVE, Array

RULES: Any = None
"""A template's placeholder for `Rules.compiled`. A function that the game lacks does nothing."""


@inlined_kernel
def copy_state(row: Array, target: Array) -> None:
    """With a length that the compiler knows, this and the next are a few instructions."""
    for index in range(RULES.row_size):
        target[index] = row[index]


@inlined_kernel
def clear_rewards(rewards: Array) -> None:
    for player in range(RULES.players):
        rewards[player] = 0


@inlined_kernel
def player_of(row: Array) -> Any:
    return np.int64(RULES.player(row[: RULES.state_size]))


@inlined_kernel
def has_ended(row: Array) -> bool:
    if RULES.row_size > RULES.state_size:
        return row[RULES.row_size - 1] != 0
    return bool(RULES.is_over(row))


@inlined_kernel
def list_moves(row: Array, moves: Array, scratch: Array) -> Any:
    """For an unfinished row with a player to move. `moves` has room for `actions`."""
    return np.int64(RULES.list_moves(row[: RULES.state_size], moves, scratch))


@inlined_kernel
def prune_moves(row: Array, moves: Array, count: int, scratch: Array) -> Any:
    kept = np.int64(RULES.prune(row[: RULES.state_size], moves, count, scratch))
    return kept if kept > 0 else count


@inlined_kernel
def forced_move(row: Array, scratch: Array) -> Any:
    return np.int64(RULES.forced_move(row[: RULES.state_size], scratch))


@inlined_kernel
def play(row: Array, move: int, rewards: Array, paid: Array, scratch: Array) -> bool:
    """Adds to `rewards`; true at the end. `paid` [players] is working room."""
    clear_rewards(paid)
    done = bool(RULES.play(row[: RULES.state_size], np.int64(move), paid, scratch))
    for player in range(RULES.players):
        rewards[player] += paid[player]
    if RULES.row_size > RULES.state_size:
        row[RULES.row_size - 1] = done
    return done


@inlined_kernel
def awaits_chance(row: Array) -> bool:
    return RULES.outcomes > 0 and player_of(row) == CHANCE


@inlined_kernel
def play_forced(row: Array, rewards: Array, paid: Array, scratch: Array) -> bool:
    """From an unfinished row, until a player has a choice, chance is to move or the game ends."""
    for _ in range(RULES.max_steps):
        move = NO_MOVE if awaits_chance(row) else forced_move(row, scratch)
        if move == NO_MOVE:
            break
        if play(row, move, rewards, paid, scratch):
            return True
    return False


@inlined_kernel
def list_chances(row: Array, chances: Array, scratch: Array) -> None:
    clear_row(chances)
    RULES.list_chances(row[: RULES.state_size], chances, scratch)


@inlined_kernel
def draw_outcome(row: Array, chances: Array, scratch: Array, seed: Array) -> int:
    """`chances` is working room."""
    list_chances(row, chances, scratch)
    left, drawn = random_uniform(seed), 0
    for outcome in range(len(chances)):
        if chances[outcome] > 0 and left > 0:
            left, drawn = left - chances[outcome], outcome
    return drawn


@inlined_kernel
def encode(row: Array, planes: Array, scratch: Array) -> None:
    """The planes must be zeroed."""
    RULES.encode(row[: RULES.state_size], planes, scratch)


@inlined_kernel
def encode_targets(row: Array, final: Array, planes: Array, scratch: Array) -> None:
    """The planes must be zeroed."""
    RULES.encode_targets(row[: RULES.state_size], final[: RULES.state_size], planes, scratch)


@inlined_kernel
def apply_symmetry(row: Array, symmetry: int, turned: Array, scratch: Array) -> None:
    copy_row(row, turned)
    if symmetry:
        clear_row(turned[: RULES.state_size])
        RULES.apply_symmetry(row[: RULES.state_size], symmetry, turned[: RULES.state_size], scratch)


@inlined_kernel
def store(row: Array, stored: Array) -> None:
    """For rules with `stored_size`. The end's mark stays last."""
    clear_row(stored)
    RULES.store(row[: RULES.state_size], stored[: RULES.stored_size])
    copy_row(row[RULES.state_size :], stored[RULES.stored_size :])


@inlined_kernel
def restore(stored: Array, row: Array, scratch: Array) -> None:
    """From what the replay keeps, whether or not the rules have `stored_size`."""
    if not RULES.stored_size:
        copy_row(stored, row)
        return
    clear_row(row)
    RULES.restore(stored[: RULES.stored_size], row[: RULES.state_size], scratch)
    copy_row(stored[RULES.stored_size :], row[RULES.state_size :])
