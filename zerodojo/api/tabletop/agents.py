"""The player that answers a person's moves, and gives the hints."""

import threading
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from zerodojo.actors.play.players import Player
from zerodojo.actors.search.interface import SearchResult
from zerodojo.api.models import Model
from zerodojo.api.players import budget_of, load_player
from zerodojo.api.tabletop.games import faults_named
from zerodojo.api.tabletop.scenes import Scene, is_spare
from zerodojo.games.exact_cover.named import TablePuzzle
from zerodojo.games.game import NO_MOVE, Array, Game
from zerodojo.games.powers.notation import notation_of


class MoveHint(NamedTuple):
    move: int | None
    """None if it is not among the moves on offer."""
    name: str
    """Empty where no move can help."""
    value: float | None = None
    reason: str = ""


class SceneAgent:
    """It keeps its player's search tree from move to move, and so takes one question at a time."""

    def __init__(self) -> None:
        self._players: dict[tuple[int, str | Model, int], Player] = {}
        self._busy = threading.Lock()

    def reply(self, scene: Scene, who: str | Model, simulations: int) -> Scene:
        with faults_named():
            found = self._search(scene.setup.game, who, simulations, scene.position._state)
        return scene.after(int(found.moves[0]), found.states[0])

    def hint(self, scene: Scene, who: str | Model, simulations: int) -> MoveHint:
        game, state = scene.setup.game, scene.position._state
        search = partial(self._search, game, who, simulations)
        with faults_named():
            if isinstance(game, TablePuzzle):
                return _hint_in_table(game, state, search)
            found = search(state)
            move, value = int(found.moves[0]), float(found.values[0])
            name = str(notation_of(game).move_text(found.states[0], move))
        is_offered = scene.moves.get(move) == name
        # The value of random playouts says little about a real game.
        has_value = isinstance(who, Model) and not np.isnan(value)
        return MoveHint(move if is_offered else None, name, value if has_value else None)

    def _search(self, game: Game, who: str | Model, simulations: int, state: Array) -> SearchResult:
        with self._busy:
            # A search that a fault cuts short leaves a tree that cannot be used again.
            if not (player := self._players.pop(key := (id(game), who, simulations), None)):
                who = f"{who}@{max(simulations, 1)}" if who == "rollouts" else who
                budget, rng = budget_of(simulations), np.random.default_rng()
                player = load_player(game, who, budget, rng, one_game=True)
            found, self._players = player.decisions(game, state[None]), {key: player}
            return found


def _hint_in_table(
    puzzle: TablePuzzle, state: Array, search: Callable[[Array], SearchResult]
) -> MoveHint:
    if puzzle.solve_exactly(state[None], 1)[0][0] == 0:
        return MoveHint(None, "", reason="no solution is left, so undo a move")
    is_plain = True
    while True:
        is_forced = (move := int(puzzle.forced(state[None])[0])) != NO_MOVE
        move = move if is_forced else int(search(state).moves[0])
        is_plain &= is_forced
        if not is_spare(puzzle, move):
            reason = puzzle.explain_forced(state, move) if is_plain else ""
            return MoveHint(move, puzzle.move_name(move), reason=reason)
        (state,), _, (done,) = puzzle.step(state[None], np.array([move]))
        if done:
            return MoveHint(None, "", reason="the search found no way on")
