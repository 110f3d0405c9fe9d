"""Throws the dice of a game with `Chance`. In any other game these functions add nothing."""

from collections.abc import Callable

import numpy as np

from zerodojo.base.errors import InputError
from zerodojo.games.game import CHANCE, Array, Game, Transition
from zerodojo.games.powers import Chance

MOST_THROWS = 10_000
"""In a row, with no move between them."""
_MOST_DEALS = 100


def awaits_chance(game: Game, states: Array, done: Array | None = None) -> Array:
    """Bool [N]. Of such a state, nothing may be asked but `chances` and `step`."""
    if not isinstance(game, Chance) or not len(states):
        return np.zeros(len(states), bool)
    waiting = game.to_move(states) == CHANCE
    return waiting if done is None else waiting & ~done


def is_over(game: Game, states: Array) -> Array:
    """Bool [N], for states of which no `step` has said so."""
    over = ~awaits_chance(game, states)
    if over.any():
        over[over] = ~game.legal(states[over]).any(axis=1)
    return over


def draw_outcomes(game: Game, states: Array, uniforms: Array) -> Array:
    assert isinstance(game, Chance)
    sums = np.cumsum(game.chances(states), axis=1, dtype=np.float64)
    return (sums > uniforms[:, None] * sums[:, -1:]).argmax(axis=1)


def resolve_chance(
    game: Game,
    transition: Transition,
    source: Callable[[Array], Array] | np.random.Generator,
    note: Callable[[Array, Array], None] | None = None,
) -> Transition:
    """Throw until a player is to move or the game is over.

    A function as `source` gives a number from 0 to 1 for each of some rows. `note` gets the rows
    and their outcomes.
    """
    if not isinstance(game, Chance):
        return transition
    states, rewards, done = (np.array(array) for array in transition)
    rows = np.flatnonzero(awaits_chance(game, states, done))
    for _ in range(MOST_THROWS):
        if not len(rows):
            return states, rewards, done
        uniforms = source(rows) if callable(source) else source.random(len(rows))
        outcomes = draw_outcomes(game, states[rows], uniforms)
        if note:
            note(rows, outcomes)
        after, paid, ended = game.step(states[rows], outcomes)
        states[rows], done[rows] = after, ended
        rewards[rows] += paid
        rows = rows[awaits_chance(game, after, ended)]
    raise endless_chance(game)


def step_and_throw(game: Game, states: Array, moves: Array, rng: np.random.Generator) -> Transition:
    return resolve_chance(game, game.step(states, moves), rng)


def as_transition(game: Game, states: Array) -> Transition:
    """Unfinished states, as if a step that paid nothing had led to them."""
    return states, np.zeros((len(states), game.players), np.float32), np.zeros(len(states), bool)


def first_turns(game: Game, level: int, count: int, rng: np.random.Generator) -> Array:
    """Starts with a player to move. A game that chance ends before any move is dealt again."""
    return paid_first_turns(game, level, count, rng)[0]


def paid_first_turns(
    game: Game, level: int, count: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The same, and what the throws before them have paid [N, players]."""
    states, paid, done = resolve_chance(
        game, as_transition(game, game.reset(level, count, rng)), rng
    )
    for _ in range(_MOST_DEALS):
        if not len(rows := np.flatnonzero(done)):
            return states, paid
        again = as_transition(game, game.reset(level, len(rows), rng))
        states[rows], paid[rows], done[rows] = resolve_chance(game, again, rng)
    raise InputError(f"in {game.name}, chance ends the game before anyone has moved")


def endless_chance(game: Game) -> InputError:
    return InputError(f"in {game.name}, to_move gave CHANCE {MOST_THROWS:,} times in a row")
