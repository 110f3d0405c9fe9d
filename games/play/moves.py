"""Legal, forced, offered and random moves in any game, as lists and as masks."""

from collections.abc import Iterator

import numpy as np

from zerodojo.base.jit import inner_kernel
from zerodojo.games.game import NO_MOVE, Array, Game, MoveLists, Transition
from zerodojo.games.play.chance import as_transition, first_turns, step_and_throw
from zerodojo.games.powers import CandidateMoves, FastPlayouts, ForcedMoves, ListedMoves, Openings

_LONGEST_TYPICAL = 24
"""Random moves can be slow, and the first episode waits for these."""


def legal_lists(game: Game, states: Array) -> MoveLists:
    if isinstance(game, ListedMoves):
        return game.legal_lists(states)
    return lists_of(game.legal(states))


def forced_moves(game: Game, states: Array) -> Array:
    """[N], with NO_MOVE where none is forced."""
    return game.forced(states) if isinstance(game, ForcedMoves) else np.full(len(states), NO_MOVE)


def moves_needing_no_search(game: Game, states: Array, follow_forced: bool) -> Array:
    """The game's forced move or the only legal one [N], else NO_MOVE."""
    # Until its slots are filled, such a state does not show the moves that a forced one must beat.
    if isinstance(game, CandidateMoves):
        return np.full(len(states), NO_MOVE)
    moves, counts = legal_lists(game, states)
    only = np.where(counts == 1, moves[:, 0], np.int64(NO_MOVE))
    forced = forced_moves(game, states) if follow_forced else only
    return np.where(forced == NO_MOVE, only, forced)


def play_forced(game: Game, states: Array) -> Transition:
    """Play the forced moves from unfinished states, if the game has any."""
    if isinstance(game, ForcedMoves):
        return game.play_forced(states)
    return as_transition(game, states)


def offer_moves(
    game: Game, states: Array, scores: Array, threshold: float, noise: Array | None = None
) -> tuple[Array, Array]:
    """The states to step from and their logits [N, A], from the network's output.

    `noise` changes which moves are offered, but not their logits.
    """
    if not isinstance(game, CandidateMoves):
        return states, scores
    states = game.candidates(states, scores if noise is None else scores + noise, threshold)
    return states, np.einsum("naf,nf->na", game.offered(states), scores)


def offer_at_random(game: Game, states: Array, rng: np.random.Generator) -> Array:
    """The states to step from, for a player with no network."""
    if not isinstance(game, CandidateMoves):
        return states
    return game.candidates(states, rng.normal(size=(len(states), game.move_features)), np.inf)


def random_moves(legal: Array, rng: np.random.Generator) -> Array:
    """One uniformly random legal move [N] for each mask [N, A]."""
    return np.where(legal, rng.random(legal.shape), -1).argmax(axis=1)


def random_playout(game: Game, states: Array, rng: np.random.Generator) -> Array:
    """The same as `playout`, always through `legal` and `step`."""
    returns = np.zeros((len(states), game.players), np.float32)
    for rows, rewards in random_steps(game, states, rng):
        returns[rows] += rewards
    return returns


def random_steps(
    game: Game, states: Array, rng: np.random.Generator
) -> Iterator[tuple[Array, Array]]:
    """Plays each state out. Each step gives the rows that moved, and their rewards."""
    rows = np.arange(len(states))
    for _ in range(game.max_steps):
        states = offer_at_random(game, states, rng)
        moves = random_moves(game.legal(states), rng)
        states, rewards, done = step_and_throw(game, states, moves, rng)
        yield rows, rewards
        states, rows = states[~done], rows[~done]
        if not len(rows):
            break


def playout(game: Game, states: Array, rng: np.random.Generator) -> Array:
    """The returns [N, players] of one random game from each state."""
    if isinstance(game, FastPlayouts):
        return game.playout(states, rng)
    return random_playout(game, states, rng)


def typical_states(game: Game, count: int, rng: np.random.Generator) -> Array:
    """Unfinished states from random play at the top level."""
    lengths = rng.integers(min(game.max_steps // 2, _LONGEST_TYPICAL) + 1, size=count)
    return random_opening(game, first_turns(game, game.levels, count, rng), lengths, rng)


def random_opening(game: Game, states: Array, lengths: Array, rng: np.random.Generator) -> Array:
    """Play up to `lengths` [N] random moves in each state, leaving out any that end the game."""
    return paid_opening(game, states, lengths, rng)[0]


def paid_opening(
    game: Game, states: Array, lengths: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The same, and what those moves have paid [N, players]."""
    states, paid, _ = as_transition(game, states.copy())
    for played in range(lengths.max(initial=0)):
        rows = np.flatnonzero(lengths > played)
        offered = offer_at_random(game, states[rows], rng)
        if isinstance(game, Openings):
            moves = game.opening_moves(offered, rng)
        else:
            moves = random_moves(game.legal(offered), rng)
        after, rewards, done = step_and_throw(game, offered, moves, rng)
        states[rows[~done]] = after[~done]
        paid[rows[~done]] += rewards[~done]
    return states, paid


def lists_of(mask: Array) -> MoveLists:
    """The moves that are true in bool [N, A]."""
    mask = np.ascontiguousarray(mask, bool)
    counts = mask.view(np.uint8).sum(axis=1, dtype=np.int32)
    lists = MoveLists(np.zeros((len(mask), counts.max(initial=1)), np.int32), counts)
    _list_true(mask, lists.moves)
    return lists


def mask_of(lists: MoveLists, actions: int) -> Array:
    """Bool [N, A]."""
    mask = np.zeros((len(lists.counts), actions), bool)
    if _mark(*lists, mask):
        raise ValueError(f"a listed move is not between 0 and {actions - 1}")
    return mask


def listed(numbers: Array, lists: MoveLists) -> Array:
    """Float32 [N, W]: of numbers [N, A], those of the listed moves."""
    found = np.zeros(lists.moves.shape, np.float32)
    _gather(np.ascontiguousarray(numbers, np.float32), *lists, found)
    return found


@inner_kernel
def _list_true(mask: Array, moves: Array) -> None:
    for row in range(len(mask)):
        count = 0
        for move in range(mask.shape[1]):
            if mask[row, move]:
                moves[row, count], count = move, count + 1


@inner_kernel
def _mark(moves: Array, counts: Array, mask: Array) -> bool:
    """True if a move is out of range."""
    for row in range(len(mask)):
        for slot in range(counts[row]):
            if np.uint32(moves[row, slot]) >= mask.shape[1]:
                return True
            mask[row, np.uint32(moves[row, slot])] = True
    return False


@inner_kernel
def _gather(numbers: Array, moves: Array, counts: Array, found: Array) -> None:
    for row in range(len(found)):
        for slot in range(counts[row]):
            found[row, slot] = numbers[row, np.uint32(moves[row, slot])]
