"""Analysis of one position that goes on for as long as it is wanted, with the best few moves."""

import math
import time
from typing import NamedTuple

import numpy as np

from zerodojo.actors.model_player import Budget
from zerodojo.actors.players import SearchPlayer
from zerodojo.actors.search.analysis import Analyser
from zerodojo.actors.search.settings import MAX_SIMULATIONS, SearchSettings
from zerodojo.api.models import Model
from zerodojo.api.players import load_player
from zerodojo.api.positions import Position
from zerodojo.base.errors import InputError
from zerodojo.games.notation import notation_of
from zerodojo.games.points import typical_points

MOST_MEGABYTES = 256
_MOST_SIMULATIONS = 2**30
"""A node counts its visits in 32 bits."""


class Candidate(NamedTuple):
    line: list[str]
    """The move, and the play that the search expects after it."""
    value: float
    """From -1 to 1, for the player who makes the move."""
    proven: bool

    @property
    def move(self) -> str:
        return self.line[0]


class Findings(NamedTuple):
    candidates: list[Candidate]
    """The best first."""
    simulations: int
    is_final: bool
    """Whether more search would add nothing."""


class Ponderer:
    """A model's search, which looks at one position at a time. It is for one thread at a time."""

    def __init__(self, position: Position, model: Model, megabytes: float = MOST_MEGABYTES) -> None:
        game, rng = position._game, np.random.default_rng(0)
        player = load_player(game, model, Budget(MAX_SIMULATIONS), rng, one_game=True)
        search = player.search if isinstance(player, SearchPlayer) else None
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
        """Search on until either limit, and give the best `moves` of all the search so far."""
        search = self._search
        left = _MOST_SIMULATIONS - search.simulations
        if not search.simulations:
            # However late the thread gets its turn, there is then a move to name.
            search.deepen(1, moves)
        search.deepen(min(simulations, left), moves, time.monotonic() + seconds)
        best, *rivals = (
            Candidate([*map(self._notation.move_name, one.line)], one.value, one.proven)
            for one in search.options(moves)
        )
        rivals.sort(key=lambda one: -one.value)
        return Findings([best, *rivals], search.simulations, search.is_solved or left <= 0)
