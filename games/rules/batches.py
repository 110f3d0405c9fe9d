"""The loops over a batch, which are the same for all rules. Outputs come zeroed."""

from zerodojo.base.jit import copy_row, inner_kernel, random_below
from zerodojo.games.chance import MOST_THROWS
from zerodojo.games.game import NO_MOVE, Array
from zerodojo.games.rules.rows import (
    RULES,
    apply_symmetry,
    awaits_chance,
    draw_outcome,
    encode,
    encode_targets,
    forced_move,
    has_ended,
    list_chances,
    list_moves,
    play,
    play_forced,
    player_of,
    prune_moves,
    restore,
    store,
)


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
def cell_patterns(states: Array, rows: Array, cells: Array, starts: Array, scratch: Array) -> None:
    for n in range(len(states)):
        state, at = states[n, : RULES.state_size], starts[n]
        starts[n + 1] = at + RULES.list_sites(state, rows[at:], cells[at:], scratch)


@inner_kernel
def to_stored(states: Array, rows: Array, scratch: Array) -> None:
    for n in range(len(states)):
        store(states[n], rows[n])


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
