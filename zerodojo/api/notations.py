"""What a Position needs of each kind of game beyond `Game`: its text, its board and its past."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from zerodojo.base.errors import InputError
from zerodojo.games.connect4.game import ConnectFour
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import Array, Game
from zerodojo.games.json_records import names_in
from zerodojo.games.renju import layout, records
from zerodojo.games.renju.board import WON_BY
from zerodojo.games.renju.game import FiveInARow
from zerodojo.games.renju.notation import COLOURS, point_name
from zerodojo.games.rummikub.game import Rummikub
from zerodojo.games.rummikub.rules import DRAW, POOL_SIZE
from zerodojo.games.rummikub.tiles import list_tiles, names_of, read_tile


class Notation:
    """By default, the moves from the start."""

    def __init__(self, game: Game) -> None:
        self.game = game

    def text(self, state: Array, start: Array, moves: Sequence[Any]) -> str:
        return " ".join(moves) or "-"

    def facts(self, state: Array) -> dict[str, Any]:
        return self.game.annotations(state)

    def enter(self, state: Array, move: Any) -> tuple[Array, int]:
        """The state to step from, and the move's number."""
        return self.game.enter_move(state, str(move))

    def played(self, state: Array, move: int, after: Array) -> Any:
        """A move that `enter` gave, in the form of `Analysis.best`."""
        return self.game.move_record(state, move)

    def past(self, text: str, state: Array) -> tuple[Array, list[str]]:
        """Where the record `text`, which ends in `state`, starts; and its moves."""
        return state, []

    def winner(self, state: Array) -> int | None:
        """Of a finished position that was set up, and not played."""
        return None


class _Puzzle(Notation):
    game: ExactCoverPuzzle

    def text(self, state: Array, start: Array, moves: Sequence[Any]) -> str:
        return self.game.format(state)

    def winner(self, state: Array) -> int | None:
        return 0 if self.game.solved(state[None])[0] else None


class _Columns(Notation):
    def text(self, state: Array, start: Array, moves: Sequence[Any]) -> str:
        return "".join(moves) or "-"

    def facts(self, state: Array) -> dict[str, Any]:
        return {"board": self.game.draw(state).replace(" ", "").splitlines()[:-1]}

    def past(self, text: str, state: Array) -> tuple[Array, list[str]]:
        return self.game.parse("-"), re.findall(r"\d", re.split(r"[\s,;]", text.strip())[0])


class _Points(Notation):
    game: FiveInARow

    def text(self, state: Array, start: Array, moves: Sequence[Any]) -> str:
        """A move list has no room for another size, or for stones that were set up."""
        game = self.game
        if game.size == 15 and np.array_equal(start, game.parse("-")):
            return " ".join(moves) or "-"
        stones = game.stones(state[None])[0]
        diagram = {
            colour: [game.move_name(int(point)) for point in np.flatnonzero(stones == 1 << side)]
            for side, colour in enumerate(COLOURS)
        }
        return json.dumps(diagram | {"to_move": COLOURS[state[layout.TURN]], "size": game.size})

    def facts(self, state: Array) -> dict[str, Any]:
        rows = self.game.stones(state[None]).reshape(self.game.size, -1)[::-1]
        board = ["".join(".XO"[stone] for stone in row) for row in rows]
        return {"board": board} | super().facts(state)

    def past(self, text: str, state: Array) -> tuple[Array, list[str]]:
        record = records.read(text, self.game.size)
        start = self.game.set_up(record.black, record.white, record.first)
        return start, [point_name(point) for point in record.moves]

    def winner(self, state: Array) -> int | None:
        winner = int(state[layout.OVER]) - WON_BY
        return winner if winner in (layout.BLACK, layout.WHITE) else None


class _Tiles(Notation):
    game: Rummikub

    def text(self, state: Array, start: Array, moves: Sequence[Any]) -> str:
        facts = self.facts(state)
        return json.dumps({key: facts[key] for key in ("rack", "table", "opened", "opponents")})

    def facts(self, state: Array) -> dict[str, Any]:
        """Only what the player to move may see."""
        game = self.game
        own, *others = np.roll(game.racks(state[None])[0], -game.to_move(state[None])[0], axis=0)
        return {
            "rack": names_of(list_tiles(own)),
            "table": [names_of(tiles) for tiles in game.table(state)],
            "opened": not game.meld_needed(state),
            "opponents": [int(rack.sum()) for rack in others],
            "pool": int(state[POOL_SIZE]),
        }

    def enter(self, state: Array, move: Any) -> tuple[Array, int]:
        if isinstance(move, str):
            return super().enter(state, move)
        if not isinstance(move, Mapping) or not isinstance(move.get("table"), list):
            raise InputError("a turn is the tiles to play, draw, or a dict with the table after it")
        sets = [[*map(read_tile, names_in(names, "a set"))] for names in move["table"]]
        return self.game.lay_table(state, sets)

    def played(self, state: Array, move: int, after: Array) -> Any:
        play = [] if move == DRAW else self.game.move_text(state, move).split()
        return {"play": play, "table": self.facts(after)["table"]}


_KINDS = {ExactCoverPuzzle: _Puzzle, ConnectFour: _Columns, FiveInARow: _Points, Rummikub: _Tiles}


def notation_of(game: Game) -> Notation:
    return next((kind for base, kind in _KINDS.items() if isinstance(game, base)), Notation)(game)
