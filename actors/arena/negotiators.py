"""Opens games by an opening rule, under which each side acts by its values or at random."""

import math
from collections.abc import Sequence
from typing import Protocol, TypeVar, runtime_checkable

import numpy as np

from zerodojo.actors.arena.match import Forfeit, PlayedGame
from zerodojo.actors.arena.openings import Opening
from zerodojo.actors.play.players import TreePlayer
from zerodojo.games.game import Array
from zerodojo.games.play.opening_rules import BLACK, COLOURS, TEN, TWO, Negotiation

_SEARCHED_STONES, _SEARCHED_FIFTHS = 12, 16
_NEAR = 3
"""How far from the others a stone goes, where nothing is chosen by values yet."""
_EDGE = 2
_TRIES = 4
_LAST_SLACK, _EARLY_SLACK = 0.04, 0.3
"""Actions this near to the best in value count as equal, so that openings vary. A stone that
later ones can make up for has more room."""
_Action = TypeVar("_Action")


class Negotiator(Protocol):
    def action(self, opening: Negotiation) -> str:
        """What `opening.after` takes."""


@runtime_checkable
class OutsideNegotiator(Protocol):
    """Another program, which may make its first move in one breath with its choice of colour."""

    def first_move(self) -> int | None:
        """The move that came with its last action. It is given once."""


class RandomNegotiator:
    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng

    def action(self, opening: Negotiation) -> str:
        if opening.choices:
            return str(self._rng.choice(opening.choices))
        return opening.name_of(self._rng.choice(opening.points))


class ValueNegotiator:
    """The network's raw values pick out a few points, and a search of each decides among them.

    All values here are Black's. A step takes the player's `seconds`, if it has any.
    """

    def __init__(self, player: TreePlayer, rng: np.random.Generator) -> None:
        self._player, self._rng = player, rng
        self._ranked: tuple[tuple[int, ...], dict[int, float]] = (), {}

    def action(self, opening: Negotiation) -> str:
        if opening.kind == "choice":
            worths = self._worths_of_choices(opening)
            return self._near_best(list(worths), np.array([*worths.values()]), _LAST_SLACK)
        if opening.kind == "number":
            # White will pick the worst of the best n, and the opponent may take either side of it.
            values = np.array([*self._fifth_moves(opening).values()])[: len(opening.choices)]
            return self._near_best(opening.choices, -abs(values), _LAST_SLACK)
        if opening.kind == "offer":
            allowed = (move for move in self._fifth_moves(opening) if move in opening.points)
            return opening.name_of(next(allowed))
        if opening.kind == "pick":
            return opening.name_of(opening.offers[self._values(opening, opening.offers).argmin()])
        return opening.name_of(self._stone(opening))

    def _stone(self, opening: Negotiation) -> int:
        if len(opening.points) == 1 or opening.stages[1].kind == "stone":
            return int(self._rng.choice(_near_the_rest(opening)))
        is_last = all(stage.kind != "stone" for stage in opening.stages[1:])
        slack = _LAST_SLACK if is_last else _EARLY_SLACK
        moves = self._most_even(opening, slack)
        return self._near_best(moves, -abs(self._values(opening, moves)), slack)

    def _most_even(self, opening: Negotiation, slack: float) -> list[int]:
        """By raw values, with no two of one shape."""
        leads = abs(self._raw_values(opening, opening.points))
        leads += slack * self._rng.random(len(leads))
        return _distinct(opening, np.array(opening.points)[leads.argsort()], _SEARCHED_STONES)

    def _worths_of_choices(self, opening: Negotiation) -> dict[str, float]:
        further = opening.stages[0].further
        if further == TEN:
            # Whoever has Black must then make the fifth stone even, or the other swaps again.
            placing = opening.after(COLOURS[BLACK])
            tenth = [*self._fifth_moves(opening.after(TEN), share=0.5).values()][9]
            lead = abs(self._values(placing, self._most_even(placing, 0), share=0.5)).min()
            return dict(zip((*COLOURS, TEN), (-lead, lead, tenth), strict=True))
        if opening.declared:
            offering = opening.after(COLOURS[BLACK])
            value = [*self._fifth_moves(offering).values()][opening.declared - 1]
        else:
            value = _for_black(opening.turn, self._player.appraise(opening.state[None]))[0]
        worths = dict(zip(COLOURS, (value, -value), strict=True))
        # Two more stones can make the position even, and no better.
        return worths | {TWO: 0.0} if further == TWO else worths

    def _fifth_moves(self, opening: Negotiation, share: float = 1.0) -> dict[int, float]:
        """Black's best, in order, with no two of one shape. All the offers come from one search."""
        moves, ranked = self._ranked
        if moves != opening.moves:
            legal = np.flatnonzero(opening.game.legal(opening.state[None])[0])
            hopes = self._raw_values(opening, legal.tolist())
            best = _distinct(opening, legal[(-hopes).argsort()], _SEARCHED_FIFTHS)
            values = self._values(opening, best, share)
            ranked = {best[index]: float(values[index]) for index in (-values).argsort()}
            self._ranked = opening.moves, ranked
        return ranked

    def _raw_values(self, opening: Negotiation, moves: Sequence[int]) -> Array:
        return _for_black(1 - opening.turn, self._player.raw_values(_after(opening, moves)))

    def _values(self, opening: Negotiation, moves: Sequence[int], share: float = 1.0) -> Array:
        return _for_black(1 - opening.turn, self._player.appraise(_after(opening, moves), share))

    def _near_best(self, actions: Sequence[_Action], worths: Array, slack: float) -> _Action:
        return actions[self._rng.choice(np.flatnonzero(worths >= worths.max() - slack))]


def ruled_games(start: Negotiation, sides: Sequence[Negotiator], games: int) -> list[PlayedGame]:
    """The two sides open by turns. An opening that has been played is agreed anew, a few times."""
    tries = 1 if any(isinstance(side, OutsideNegotiator) for side in sides) else _TRIES
    played, seen = list[PlayedGame](), set[frozenset[tuple[int, int]]]()
    for number in range(games):
        for _ in range(tries):
            one = _opened(start, sides, opener=number % 2)
            stones = frozenset((turn % 2, move) for turn, move in enumerate(one.opening.moves))
            if stones not in seen:
                break
        seen.add(stones)
        played.append(one)
    return played


def _opened(opening: Negotiation, sides: Sequence[Negotiator], opener: int) -> PlayedGame:
    side, forfeit = opener, None
    try:
        while not opening.done:
            side = opening.actor ^ opener
            opening = opening.after(sides[side].action(opening))
    except Forfeit as error:
        forfeit = error
    state, moves, last = opening.state, opening.moves, sides[side]
    if isinstance(last, OutsideNegotiator) and (move := last.first_move()) is not None:
        state, moves = opening.game.step(state[None], np.array([move]))[0][0], (*moves, move)
    played = PlayedGame(Opening(state, moves), seat=opening.black ^ opener)
    if forfeit:
        played.forfeit, played.lead = forfeit, 1 if side else -1
    return played


def _after(opening: Negotiation, moves: Sequence[int]) -> Array:
    return opening.game.step(opening.state[None].repeat(len(moves), axis=0), np.array(moves))[0]


def _for_black(turn: int, values: Array) -> Array:
    return values if turn == BLACK else -values


def _distinct(opening: Negotiation, moves: Array, count: int) -> list[int]:
    kept, seen = list[int](), set[int]()
    for move in moves.tolist():
        if move not in seen and len(kept) < count:
            kept.append(move)
            seen |= opening.twins_of(move)
    return kept


def _near_the_rest(opening: Negotiation) -> list[int]:
    """The allowed points that are off the edges, and near a stone if there is one."""
    game = opening.game
    points = np.array([game.point_of(move) for move in opening.points])
    stones = np.array([game.point_of(move) for move in opening.moves]).reshape(-1, 2)
    gaps = abs(points[:, None] - stones).max(axis=2).astype(float).min(axis=1, initial=math.inf)
    inside = ((points >= _EDGE) & (points < game.size - _EDGE)).all(axis=1)
    return np.array(opening.points)[inside & ((gaps <= _NEAR) | (not opening.moves))].tolist()
