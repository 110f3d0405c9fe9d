"""A game from one turn to the next. Chance moves by itself, so a player is always to move."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zerodojo.api.positions import Position, level_to_play
from zerodojo.api.tabletop.games import faults_named
from zerodojo.api.tabletop.readers import Piece
from zerodojo.api.tabletop.style import GameStyle, style_of
from zerodojo.api.tabletop.views import drawing, hides_things
from zerodojo.games.exact_cover.named import TablePuzzle
from zerodojo.games.game import CHANCE, Array, Game
from zerodojo.games.play.chance import MOST_THROWS, endless_chance
from zerodojo.games.play.moves import offer_at_random
from zerodojo.games.play.points import can_be_solved, typical_points
from zerodojo.games.powers.notation import notation_of
from zerodojo.games.versions import RulesRecord


class TableSetup(NamedTuple):
    """What stays the same through a game."""

    game: Game
    level: int
    style: GameStyle
    viewer: int | None
    """Whose hand is shown; None for that of the player to move."""
    is_for_points: bool
    can_be_solved: bool
    params: str


class PlayedMove(NamedTuple):
    mover: int
    move: int | None
    name: str
    """The move is None, and this is empty, where the viewer may not know it."""
    outcomes: Sequence[str] = ()


class Scene(NamedTuple):
    """All that the page shows, which is only what the viewer may see. It never changes."""

    setup: TableSetup
    position: Position
    played: PlayedMove | None
    to_move: int | None
    """None when the game is over."""
    winner: int | None
    moves: dict[int, str]
    drawing: str
    pieces: Sequence[Piece]
    caption: str

    def after(self, move: int, state: Array | None = None) -> "Scene":
        """`state` is a player's own `SearchResult.states`, in which its move has its meaning."""
        setup, mover = self.setup, self.to_move
        assert mover is not None
        state = self.position._state if state is None else state
        with faults_named():
            name = str(notation_of(setup.game).move_text(state, move))
            position, outcomes = _settled(setup.game, self.position._after(state, move, name))
            if setup.style.has_public_moves or setup.viewer == mover:
                return _scene(setup, position, PlayedMove(mover, move, name, outcomes))
            return _scene(setup, position, PlayedMove(mover, None, ""))


def first_scene(game: Game, level: int | None, viewer: int | None) -> Scene:
    with faults_named():
        number = level_to_play(game, level)
        params = ", ".join(f"{key}={one}" for key, one in RulesRecord.of(game).params.items())
        facts = bool(typical_points(game)), can_be_solved(game), params
        setup = TableSetup(game, number, style_of(game, number), viewer, *facts)
        start = Position(game, game.reset(number, 1, np.random.default_rng())[0])
        return _scene(setup, _settled(game, start)[0], None)


def is_spare(game: Game, move: int) -> bool:
    """A table's move that leaves an optional constraint uncovered. Nobody need click those."""
    return isinstance(game, TablePuzzle) and move >= game.givable


def _settled(game: Game, position: Position) -> tuple[Position, list[str]]:
    outcomes: list[str] = []
    while not position.over and position.to_move == CHANCE:
        if len(outcomes) == MOST_THROWS:
            raise endless_chance(game)
        position = position.throw()
        outcomes.append(str(position.last_move))
    while isinstance(game, TablePuzzle) and not position.over:
        if not is_spare(game, move := int(game.legal(position._state[None]).argmax())):
            break
        position = position._after(position._state, move, game.move_name(move))
    # Chance may deal a card that only one player sees.
    return position, [] if hides_things(game) else outcomes


def _scene(setup: TableSetup, position: Position, played: PlayedMove | None) -> Scene:
    game, moves = setup.game, {}
    to_move = None if position.over else position.to_move
    viewer = setup.viewer if setup.viewer is not None else max(position.to_move, 0)
    if to_move == viewer or (to_move is not None and not hides_things(game)):
        # Where moves are candidates, a person is offered what `random` chooses from.
        states = offer_at_random(game, position._state[None], np.random.default_rng())
        position._state = states[0]
        moves = {
            move: str(notation_of(game).move_text(states[0], move))
            for move in np.flatnonzero(game.legal(states)[0]).tolist()
            if not is_spare(game, move)
        }
    state, board = position._state, setup.style.board
    seen = drawing(game, state, viewer), *(board.read(state, viewer) if board else ([], ""))
    return Scene(setup, position, played, to_move, position.winner, moves, *seen)
