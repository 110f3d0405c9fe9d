"""A game's own functions, as templates over one row and over a batch of rows.

A row is a state, and then whether the game has ended. Rules that tell the end by themselves, with
`is_over`, have no such last number. Nothing here allocates, so all of it also runs on a GPU.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from zerodojo.base.jit import (
    clear_row,
    copy_row,
    inlined_kernel,
    inner_kernel,
    random_below,
    random_uniform,
    specialised,
)
from zerodojo.games.game import CHANCE, NO_MOVE, Array
from zerodojo.games.play.chance import MOST_THROWS

RULES: Any = None
"""A template's placeholder for `Rules.compiled`. A function that the game lacks does nothing."""
FUNCTION: Any = None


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
def restore(stored: Array, row: Array, scratch: Array) -> None:
    """From what the replay keeps, whether or not the rules have `stored_size`."""
    if not RULES.stored_size:
        copy_row(stored, row)
        return
    clear_row(row)
    RULES.restore(stored[: RULES.stored_size], row[: RULES.state_size], scratch)
    copy_row(stored[RULES.stored_size :], row[RULES.state_size :])


# The loops over a batch. Their outputs come zeroed.


@inner_kernel
def reset(states: Array, scratch: Array) -> None:
    for n in range(len(states)):
        RULES.start(states[n, : RULES.state_size])


@inner_kernel
def to_move(states: Array, players: Array, scratch: Array) -> None:
    for n in range(len(states)):
        players[n] = player_of(states[n])


@inner_kernel
def legal_lists(states: Array, moves: Array, counts: Array, found: Array, scratch: Array) -> None:
    """A count may be more than a row of `moves` has room for."""
    for n in range(len(states)):
        if not has_ended(states[n]):
            counts[n] = max(0, list_moves(states[n], found, scratch))
            copy_row(found[: min(counts[n], moves.shape[1])], moves[n])


@inner_kernel
def pruned_lists(states: Array, moves: Array, counts: Array, scratch: Array) -> None:
    for n in range(len(states)):
        counts[n] = prune_moves(states[n], moves[n], counts[n], scratch)


@inner_kernel
def step(
    states: Array, moves: Array, rewards: Array, done: Array, paid: Array, scratch: Array
) -> None:
    for n in range(len(states)):
        done[n] = play(states[n], moves[n], rewards[n], paid, scratch)


@inner_kernel
def observe(states: Array, planes: Array, scratch: Array) -> None:
    for n in range(len(states)):
        encode(states[n], planes[n], scratch)


@inner_kernel
def playout(
    states: Array,
    returns: Array,
    seed: Array,
    moves: Array,
    chances: Array,
    paid: Array,
    scratch: Array,
) -> None:
    for n in range(len(states)):
        row, done, steps, throws = states[n], has_ended(states[n]), 0, 0
        while not done and throws < MOST_THROWS:
            if awaits_chance(row):
                move, throws = draw_outcome(row, chances, scratch, seed), throws + 1
            elif steps < RULES.max_steps:
                move = moves[random_below(seed, list_moves(row, moves, scratch))]
                steps, throws = steps + 1, 0
            else:
                break
            done = play(row, move, returns[n], paid, scratch)


@inner_kernel
def forced(states: Array, moves: Array, scratch: Array) -> None:
    for n in range(len(states)):
        moves[n] = NO_MOVE if has_ended(states[n]) else forced_move(states[n], scratch)


@inner_kernel
def follow_forced(states: Array, rewards: Array, done: Array, paid: Array, scratch: Array) -> None:
    for n in range(len(states)):
        done[n] = play_forced(states[n], rewards[n], paid, scratch)


@inner_kernel
def position_keys(states: Array, keys: Array, scratch: Array) -> None:
    for n in range(len(states)):
        keys[n, 0] = RULES.position_key(states[n, : RULES.state_size])


@inner_kernel
def chances(states: Array, found: Array, scratch: Array) -> None:
    for n in range(len(states)):
        list_chances(states[n], found[n], scratch)


@inner_kernel
def transform(states: Array, symmetry: int, turned: Array, scratch: Array) -> None:
    for n in range(len(states)):
        apply_symmetry(states[n], symmetry, turned[n], scratch)


@inner_kernel
def auxiliary(states: Array, finals: Array, planes: Array, scratch: Array) -> None:
    for n in range(len(states)):
        encode_targets(states[n], finals[n], planes[n], scratch)


@inner_kernel
def patterns(states: Array, rows: Array, scratch: Array) -> None:
    for n in range(len(states)):
        RULES.list_patterns(states[n, : RULES.state_size], rows[n], scratch)


@inner_kernel
def move_patterns(states: Array, moves: Array, counts: Array, rows: Array, scratch: Array) -> None:
    for n in range(len(states)):
        state, count = states[n, : RULES.state_size], counts[n]
        if count:
            RULES.list_move_patterns(state, moves[n, :count], rows[n, :count], scratch)


@inner_kernel
def cell_patterns(states: Array, rows: Array, cells: Array, starts: Array, scratch: Array) -> None:
    for n in range(len(states)):
        state, at = states[n, : RULES.state_size], starts[n]
        starts[n + 1] = at + RULES.list_sites(state, rows[at:], cells[at:], scratch)


@inner_kernel
def to_stored(states: Array, rows: Array, scratch: Array) -> None:
    """The end's mark stays last."""
    for n in range(len(states)):
        RULES.store(states[n, : RULES.state_size], rows[n, : RULES.stored_size])
        copy_row(states[n, RULES.state_size :], rows[n, RULES.stored_size :])


@inner_kernel
def from_stored(rows: Array, states: Array, scratch: Array) -> None:
    for n in range(len(states)):
        restore(rows[n], states[n], scratch)


@inner_kernel
def transform_stored(rows: Array, symmetries: Array, turned: Array, scratch: Array) -> None:
    for n in range(len(rows)):
        RULES.apply_stored_symmetry(rows[n], symmetries[n], turned[n])


@inner_kernel
def auxiliary_from_stored(rows: Array, finals: Array, planes: Array, scratch: Array) -> None:
    for n in range(len(rows)):
        RULES.encode_stored_targets(rows[n], finals[n], planes[n], scratch)


@inner_kernel
def _each_row(states: Array, results: Array, shared: tuple[Any, ...]) -> None:
    for n in range(len(states)):
        FUNCTION(states[n], results[n], *shared)


def for_each(function: Callable[..., None], states: Array, results: Array, *shared: Any) -> Array:
    """Runs the kernel `function(state, result, *shared)` on each row, and gives `results`.

    It is for a built-in game's further functions of one position, such as its solver.
    """
    specialised(_each_row, FUNCTION=function)(np.ascontiguousarray(states), results, shared)
    return results
