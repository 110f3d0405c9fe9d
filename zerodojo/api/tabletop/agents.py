"""The player that answers a person's moves, and gives the hints."""

import threading
from typing import NamedTuple

import numpy as np

from zerodojo.actors.players import Player
from zerodojo.actors.search.result import SearchResult
from zerodojo.api.models import Model
from zerodojo.api.players import budget_of, load_player
from zerodojo.api.tabletop.games import faults_named
from zerodojo.api.tabletop.scenes import Scene, is_spare
from zerodojo.games.exact_cover.named import TablePuzzle
from zerodojo.games.game import NO_MOVE, Array, Game
from zerodojo.games.notation import notation_of

SEARCHING_BASELINE = "rollouts"


class Hint(NamedTuple):
    move: int | None
    """None if it is not among the moves on offer."""
    name: str
    """Empty where no move can help."""
    value: float | None = None
    reason: str = ""


class Agent:
    """It keeps its search tree from move to move, and so takes one question at a time."""

    def __init__(self, game: Game, who: str | Model, simulations: int) -> None:
        self._game, self._simulations = game, simulations
        self._who = f"{who}@{max(simulations, 1)}" if who == SEARCHING_BASELINE else who
        self._player: Player | None = None
        self._busy = threading.Lock()

    def reply(self, scene: Scene) -> Scene:
        with faults_named():
            choices = self._choose(scene.position._state)
        return scene.after(int(choices.moves[0]), choices.states[0])

    def hint(self, scene: Scene) -> Hint:
        game, state = self._game, scene.position._state
        with faults_named():
            if isinstance(game, TablePuzzle):
                return self._hint_in_table(game, state)
            choices = self._choose(state)
            move, value = int(choices.moves[0]), float(choices.values[0])
            name = str(notation_of(game).move_text(choices.states[0], move))
        is_offered = scene.moves.get(move) == name
        # The value of random playouts says little about a real game.
        has_value = isinstance(self._who, Model) and not np.isnan(value)
        return Hint(move if is_offered else None, name, value if has_value else None)

    def _hint_in_table(self, puzzle: TablePuzzle, state: Array) -> Hint:
        if puzzle.solve_exactly(state[None], 1)[0][0] == 0:
            return Hint(None, "", reason="no solution is left, so undo a move")
        is_plain = True
        while True:
            is_forced = (move := int(puzzle.forced(state[None])[0])) != NO_MOVE
            move = move if is_forced else int(self._choose(state).moves[0])
            is_plain &= is_forced
            if not is_spare(puzzle, move):
                reason = puzzle.explain_forced(state, move) if is_plain else ""
                return Hint(move, puzzle.move_name(move), reason=reason)
            (state,), _, (done,) = puzzle.step(state[None], np.array([move]))
            if done:
                return Hint(None, "", reason="the search found no way on")

    def _choose(self, state: Array) -> SearchResult:
        with self._busy:
            # A search that a fault cuts short leaves a tree that cannot be used again.
            player, self._player = self._player, None
            if player is None:
                budget, rng = budget_of(self._simulations), np.random.default_rng()
                player = load_player(self._game, self._who, budget, rng, one_game=True)
            choices, self._player = player.choose(state[None]), player
            return choices
