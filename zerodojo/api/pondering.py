"""Analysis that goes on for as long as it is wanted, and the review of a game with it."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from zerodojo.actors.play.players import Budget, TreePlayer
from zerodojo.actors.search.analysis import Analyser
from zerodojo.actors.search.interface import MAX_SIMULATIONS, SearchSettings
from zerodojo.api.players import Who, load_player
from zerodojo.api.positions import Position
from zerodojo.base.errors import InputError
from zerodojo.games.play.points import typical_points
from zerodojo.games.powers.notation import notation_of

_MOST_MEGABYTES = 256
_MOST_SIMULATIONS = 2**30
"""A node counts its visits in 32 bits."""
_REVIEW_SIMULATIONS, _REVIEW_MOVES, _REVIEW_MEGABYTES = 1_000, 3, 32
_GRADES = {"blunder": 0.3, "mistake": 0.2, "inaccuracy": 0.1}
"""The least chance of winning that such a move gives away."""


class CandidateLine(NamedTuple):
    line: list[str]
    """The move, and the play that the search expects after it."""
    value: float
    """From -1 to 1, for the player who makes the move."""
    proven: bool

    @property
    def move(self) -> str:
        return self.line[0]


class Findings(NamedTuple):
    candidates: list[CandidateLine]
    """The best first."""
    simulations: int
    is_final: bool
    """Whether more search would add nothing."""


class Ponderer:
    """A model's search, which looks at one position at a time. It is for one thread at a time."""

    def __init__(self, position: Position, model: Who, megabytes: float = _MOST_MEGABYTES) -> None:
        game, rng = position._game, np.random.default_rng(0)
        player = load_player(game, model, Budget(MAX_SIMULATIONS), rng, one_game=True)
        search = player.search if isinstance(player, TreePlayer) else None
        if not (search and search.options.graph) or game.players != 2 or typical_points(game):
            raise InputError(f"{game.name} is not a game of two that is won by skill alone")
        self._search, self._notation = Analyser(search), notation_of(game)
        self._bytes = int((megabytes - SearchSettings.cache_mb) * 2**20)
        self.turn_to(position)

    def turn_to(self, position: Position) -> None:
        """Another position of the same board and rules."""
        if position.over:
            raise InputError("the game is over")
        self._search.start(position._state, self._bytes)

    def ponder(
        self, moves: int, *, seconds: float = math.inf, simulations: int = _MOST_SIMULATIONS
    ) -> Findings:
        """Search until either limit, and give the best `moves` of all the search so far."""
        search = self._search
        left = _MOST_SIMULATIONS - search.simulations
        if not search.simulations:
            # However late the thread gets its turn, there is then a move to name.
            search.deepen(1, moves)
        search.deepen(min(simulations, left), moves, time.monotonic() + seconds)
        best, *rivals = (
            CandidateLine([*map(self._notation.move_name, one.line)], one.value, one.proven)
            for one in search.options(moves)
        )
        rivals.sort(key=lambda one: -one.value)
        return Findings([best, *rivals], search.simulations, search.is_solved or left <= 0)


class MoveFault(NamedTuple):
    grade: str
    better: CandidateLine
    played_value: float
    """For the player who made the move, like the value of `better`."""


class ReviewedPosition(NamedTuple):
    ply: int
    value: float
    """From -1 to 1, for the first player."""
    fault: MoveFault | None
    """Of the move that was played from here."""


def first_players_value(position: Position, own_value: float) -> float:
    """`own_value` is for the player to move. It does not count once the game is over."""
    if position.over:
        return 0 if position.winner is None else 1 - 2 * position.winner
    return own_value * (1 - 2 * position.to_move)


def review(
    game: Sequence[Position], model: Who, simulations: int = _REVIEW_SIMULATIONS
) -> Iterator[ReviewedPosition]:
    """From the last position to the first, so that a move is judged by what followed it."""
    ponderer = None if game[0].over else Ponderer(game[0], model, _REVIEW_MEGABYTES)

    def candidates_in(position: Position) -> list[CandidateLine]:
        assert ponderer
        ponderer.turn_to(position)
        return ponderer.ponder(_REVIEW_MOVES, simulations=simulations).candidates

    def value_of(position: Position) -> float:
        return first_players_value(
            position, 0 if position.over else candidates_in(position)[0].value
        )

    yield ReviewedPosition(len(game) - 1, value := value_of(game[-1]), None)
    for ply in reversed(range(len(game) - 1)):
        position, move, fault = game[ply], game[ply + 1].last_move, None
        sign, candidates = 1 - 2 * position.to_move, candidates_in(position)
        proofs = (one.value for one in candidates if one.move == move and one.proven)
        best = played = next(proofs, sign * value)
        if rival := next((one for one in candidates if one.move != move), None):
            if _grade(rival.value - played) and not rival.proven:
                # The move played had a whole search to find its flaws, so its rival gets one too.
                rival = rival._replace(value=sign * value_of(position.play(rival.move)))
            best, grade = max(played, rival.value), _grade(rival.value - played)
            fault = MoveFault(grade, rival, played) if grade else None
        yield ReviewedPosition(ply, value := sign * best, fault)


def _grade(lost_value: float) -> str | None:
    return next((grade for grade, least in _GRADES.items() if lost_value / 2 >= least), None)
