"""The line of an endless loop in compiled rules.

Machine code shows no line. So the checked copy of the rules, which stops such a loop and knows its
line, plays on from the positions that the stuck call was given.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from types import FrameType

import numpy as np

from zerodojo.actors.selfplay.compiled import CompiledGames
from zerodojo.base.faults import defined_at
from zerodojo.games.game import Array, Game
from zerodojo.games.play.moves import playout
from zerodojo.games.powers import Chance
from zerodojo.games.rules.checked import checked
from zerodojo.games.rules.faults import RulesError
from zerodojo.games.rules.game import Rules

CALLERS = {
    *(Rules.__module__, CompiledGames.__module__),
    *("zerodojo.actors.selfplay.resident", "zerodojo.base.cuda"),
}
"""The modules that call compiled rules, or wait for them."""
SEARCH_SECONDS = 20
_ENDLESS = ": RuntimeError: the loop does not end"


def place_in_rules(stack: list[FrameType]) -> str:
    """`FILE, line N`: of the loop if it is met again in time, and else of the game's class."""
    for names in (frame.f_locals for frame in stack):
        game, states = names.get("self"), names.get("states")
        if isinstance(games := game, CompiledGames):
            game, states = games._game, _in_trees(games)
        if isinstance(game, Rules) and isinstance(states, np.ndarray):
            found = _search(twin, states) if (twin := checked(game)) is not game else None
            return found or defined_at(type(game)) or game.name
    return "the game"


def _in_trees(games: CompiledGames) -> Array:
    """First those of the games that await no answer, which the stuck one is among."""
    table = games.table
    if not isinstance(table.states, np.ndarray):
        return np.empty(0)  # A GPU that is stuck cannot be read.
    order = np.argsort(table.counts > 0, kind="stable")
    states = np.concatenate([table.positions[:, None], table.states], axis=1)[order]
    states = states.reshape(-1, states.shape[2])
    return states[np.sort(np.unique(states, axis=0, return_index=True)[1])]


def _search(game: Game, states: Array) -> str | None:
    deadline, rng = time.monotonic() + SEARCH_SECONDS, np.random.default_rng(0)
    # Each move once, and then random games for as long as there is time.
    for plays_on in (False, *[True] * 1_000):
        for state in states[:, None]:
            if time.monotonic() > deadline:
                return None
            # A row may be unused or half played, so other faults mean nothing.
            with suppress(Exception):
                try:
                    for after in [state] if plays_on else _neighbours(game, state):
                        game.to_move(after), game.observe(after), game.legal(after)
                    if plays_on:
                        playout(game, state, rng)
                except RulesError as error:
                    if _ENDLESS in str(error):
                        return str(error).partition(_ENDLESS)[0]
    return None


def _neighbours(game: Game, state: Array) -> Iterator[Array]:
    yield state
    is_chance = isinstance(game, Chance) and game.to_move(state)[0] < 0
    options = game.chances(state) if is_chance and isinstance(game, Chance) else game.legal(state)
    moves = np.flatnonzero(options)
    after, _, done = game.step(state.repeat(len(moves), axis=0), moves)
    yield after[~done]
