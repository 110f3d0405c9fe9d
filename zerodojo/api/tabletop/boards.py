"""Lays a game's moves out as a board, where they are cells or columns."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from zerodojo.api.tabletop.drawn import DrawnBoard
from zerodojo.api.tabletop.observed import ObservedBoard
from zerodojo.api.tabletop.pieces import Cell, Piece, Placements, Reader
from zerodojo.api.tabletop.sight import has_drawing
from zerodojo.api.tabletop.trials import Trials
from zerodojo.games.exact_cover.named import TablePuzzle
from zerodojo.games.game import Array, Game

MOST_SIDE = 26
_MOST_SPARE_MOVES = 2
"""A plane with no more moves than this holds a pass or a swap, and is no part of the board."""
_POINT = re.compile(r"([a-zA-Z])(\d{1,2})")


@dataclass(frozen=True)
class Board:
    rows: Sequence[int]
    columns: Sequence[int]
    """Both in the order in which they are shown."""
    cells: Mapping[int, Cell]
    """Of each move that is on the board. A move that `falls` is in row 0."""
    falls: bool = False
    reader: Reader | None = None
    """Without one, the cells can show only the names of their moves."""
    ranks: Sequence[str] = ()
    files: Sequence[str] = ()

    def index_of(self, move: int) -> int | None:
        """Row by row as it is shown; for a move that falls, its column."""
        if (cell := self.cells.get(move)) is None:
            return None
        row = 0 if self.falls else self.rows.index(cell[0])
        return row * len(self.columns) + self.columns.index(cell[1])

    def read(self, state: Array, viewer: int) -> tuple[list[Piece], str]:
        pieces, caption = self.reader.read(state, viewer) if self.reader else ({}, "")
        return [pieces.get(cell, Piece()) for cell in product(self.rows, self.columns)], caption


def board_of(game: Game, trials: Trials, names: Mapping[int, str]) -> Board | None:
    """`names` are those of the moves that the trial games met."""
    _, height, width = game.observation_shape
    falls = game.move_layout == "columns"
    if game.move_layout == "flat" or height * width == 1 or max(height, width) > MOST_SIDE:
        return None
    cells = {move: (0, move) for move in range(width)} if falls else _cells_of(game, trials)
    reader = _reader_of(game, trials, cells, falls)
    flipped = reader.flipped if reader else (False, False)
    sides = 1 if falls and not reader else height, width
    rows, columns = (range(n)[:: -1 if flip else 1] for n, flip in zip(sides, flipped, strict=True))
    board = Board(rows, columns, cells, falls, reader)
    return _with_coordinates(board, names) if reader else board


def board_of_table(puzzle: TablePuzzle) -> Board | None:
    """A table has no shape, but options with names such as `a1` have."""
    points = [_POINT.fullmatch(puzzle.move_name(move)) for move in range(puzzle.givable)]
    cells = {
        move: (int(point[2]), ord(point[1].lower())) for move, point in enumerate(points) if point
    }
    if len(set(cells.values())) < len(points):
        return None
    rows, columns = (range(min(axis), max(axis) + 1) for axis in zip(*cells.values(), strict=True))
    if len(rows) > MOST_SIDE or len(rows) * len(columns) > 2 * len(cells):
        return None
    reader = _ChosenOptions(puzzle, cells)
    ranks, files = [*map(str, rows[::-1])], [*map(chr, columns)]
    return Board(rows[::-1], columns, cells, False, reader, ranks, files)


class _ChosenOptions:
    flipped, slant = (True, False), 0.0

    def __init__(self, puzzle: TablePuzzle, cells: Mapping[int, Cell]) -> None:
        self._puzzle, self._cells = puzzle, cells

    def read(self, state: Array, viewer: int) -> tuple[dict[Cell, Piece], str]:
        chosen = np.flatnonzero(self._puzzle.chosen(state[None])[0, : self._puzzle.givable])
        return {self._cells[move]: Piece("stone", 0) for move in chosen.tolist()}, ""


def _cells_of(game: Game, trials: Trials) -> dict[int, Cell]:
    _, height, width = game.observation_shape
    met = {move for trial in trials for turn in trial for move in turn.legal}
    planes = Counter(move // (height * width) for move in met)
    return {
        move: divmod(place, width)
        # Moves after the whole planes, such as a pass, are no cells.
        for move in range(game.actions - game.actions % (height * width))
        for plane, place in [divmod(move, height * width)]
        if not plane or planes[plane] > _MOST_SPARE_MOVES
    }


def _reader_of(game: Game, trials: Trials, cells: dict[int, Cell], falls: bool) -> Reader | None:
    _, height, width = game.observation_shape
    every = list(product(range(height), range(width)))
    placements = _placements(trials, cells, range(height)[::-1] if falls else None)
    if not any(placements):
        return None
    drawn = DrawnBoard.find(game, every, placements) if has_drawing(game) else None
    if (reader := drawn or ObservedBoard.find(game, every, placements)) or not falls:
        return reader
    return ObservedBoard.find(game, every, _placements(trials, cells, range(height)), True)


def _placements(trials: Trials, cells: dict[int, Cell], stack: range | None) -> Placements:
    """Where moves fall, `stack` has the rows in the order in which a column fills."""
    placements = []
    for trial in trials:
        placed, free = [], defaultdict[int, list[int]](lambda: list(stack or ()))
        for turn in (turn for turn in trial if turn.move in cells):
            row, column = cells[turn.move]
            if stack and not free[column]:
                return []
            placed.append((turn, (free[column].pop(0) if stack else row, column)))
        placements.append(placed)
    return placements


def _with_coordinates(board: Board, names: Mapping[int, str]) -> Board:
    """Where the moves' names are a letter for the column and a number for the row."""
    if board.falls:
        return replace(board, files=[names.get(column, "")[:4] for column in board.columns])
    ranks, files = defaultdict[int, set[str]](set), defaultdict[int, set[str]](set)
    for move in names.keys() & board.cells.keys():
        if not (point := _POINT.search(names[move])):
            return board
        files[board.cells[move][1]].add(point[1])
        ranks[board.cells[move][0]].add(point[2])
    if any(len(labels) > 1 for labels in (*ranks.values(), *files.values())):
        return board
    return replace(
        board,
        ranks=["".join(ranks[row]) for row in board.rows],
        files=["".join(files[column]) for column in board.columns],
    )
