"""A game of `Territory` as people play it: with komi, handicap, and dead stones left in place."""

import copy
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from zerodojo.actors.inference.ownership import Scorer
from zerodojo.api.models import Source, stored_model
from zerodojo.api.positions import Position
from zerodojo.base.errors import InputError
from zerodojo.games.game import Array
from zerodojo.games.powers.territory import Count, Territory

_SIGNS = np.array([0.0, 1.0, -1.0, 0.0])
"""By what is on a point, or by who owns it."""


class AreaScore(NamedTuple):
    ownership: dict[str, float]
    """By point, from -1 for White to 1 for Black. It is a forecast until the game is over."""
    dead: list[str]
    points: tuple[float, float]
    """Black's, and White's with the komi."""
    result: str
    """As in SGF."""


def with_komi(start: Position, komi: float) -> Position:
    return Position(start._game, _rules(start).with_komi(start._state, komi))


def with_handicap(empty: Position, stones: int) -> Position:
    game = _rules(empty)
    return Position(game, game.set_up(game.handicap_points(stones), [], 1))


def captures(position: Position) -> tuple[int, int]:
    """How many stones Black and White have taken in its history."""
    game, (start, *rest) = _rules(position), position.history
    boards = game.stones(np.stack([start._state, position._state]))
    lost = [int((boards[0] == one).sum() - (boards[1] == one).sum()) for one in (1, 2)]
    for turn, one in enumerate(rest, start.to_move):
        lost[turn % 2] += one._number != game.pass_move
    return lost[1], lost[0]


def played_on(position: Position) -> Position:
    """The position to search, in any game: one in which no pass has just been made.

    The rules count every stone as alive, so a search would answer a pass by passing whenever its
    own dead stones spoil the opponent's area.
    """
    if not _follows_pass(position):
        return position
    resumed = copy.copy(position)
    resumed._state = _rules(position).with_turn(position._state, position.to_move)
    resumed._has_ended = False
    return resumed


def should_pass(position: Position, model: Source) -> bool:
    return _scorer(position, model).should_pass(position._state, _follows_pass(position))


def score(position: Position, model: Source = "shipped") -> AreaScore:
    """Counts a position of Go, once the stones that the model takes for dead are removed."""
    return _score_of(position, _scorer(position, model).count(position._state))


def rescore(position: Position, dead: Collection[str], point: str) -> AreaScore:
    """The score once the chain on `point` has changed from dead to alive, or the other way."""
    game = _rules(position)
    names = np.array([*map(position._notation.move_name, range(game.pass_move))])
    ownership: Array = _SIGNS[game.stones(position._state[None])[0]]
    ownership[np.isin(names, [*dead])] *= -1
    # A chain lives or dies by the sum over its stones, so this one outvotes the others.
    ownership[names == point] *= -2 * len(names)
    return _score_of(position, game.count(position._state, ownership))


def _score_of(position: Position, count: Count) -> AreaScore:
    ownership = _SIGNS[count.owners] if position.over else count.ownership.round(2)
    named = {position._notation.move_name(at): one for at, one in enumerate(ownership.tolist())}
    black = float((count.owners == 1).sum())
    return AreaScore(named, count.dead, (black, black - count.lead), count.result)


def _follows_pass(position: Position) -> bool:
    return isinstance(game := position._game, Territory) and position._number == game.pass_move


def _scorer(position: Position, model: Source) -> Scorer:
    return Scorer(game := _rules(position), stored_model(game, model))


def _rules(position: Position) -> Territory:
    if not isinstance(position._game, Territory):
        raise InputError(f"{position.game} is not counted by area")
    return position._game
