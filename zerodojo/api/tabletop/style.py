"""How a game is shown at one of its levels: as a board where its moves are cells or columns."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import count, product
from typing import NamedTuple

import numpy as np

from zerodojo.api.tabletop.readers import (
    BoardReader,
    Cell,
    DrawnBoard,
    ObservedBoard,
    Piece,
    Placements,
)
from zerodojo.api.tabletop.views import Trials, drawing, has_drawing, moves_are_public, play_trials
from zerodojo.games.exact_cover.named import TablePuzzle
from zerodojo.games.game import Array, Game
from zerodojo.games.powers.notation import notation_of

_MOST_FIXED_BUTTONS = 12
_MOST_SIDE = 26
_MOST_SPARE_MOVES = 2
"""A plane with no more moves than this holds a pass or a swap, and is no part of the board."""
_POINT = re.compile(r"([a-zA-Z])(\d{1,2})")


class BoardShape(NamedTuple):
    rows: Sequence[int]
    columns: Sequence[int]
    """Both in the order in which they are shown."""
    cells: Mapping[int, Cell]
    """Of each move that is on the board. A move that `falls` is in row 0."""
    falls: bool = False
    reader: BoardReader | None = None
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


class GameStyle(NamedTuple):
    board: BoardShape | None
    buttons: dict[int, str]
    """The moves of a game that has so few that each keeps its button, even while not allowed."""
    has_public_moves: bool = True


def style_of(game: Game, level: int) -> GameStyle:
    """Kept on the game, which as a dataclass could not be the key of a cache."""
    found = vars(game).setdefault("_zerodojo_styles", {})
    if level not in found:
        found[level] = _find_style(game, level)
    return found[level]


def _find_style(game: Game, level: int) -> GameStyle:
    if isinstance(game, TablePuzzle):
        return GameStyle(_board_of_table(game), {})
    trials, met = play_trials(game, level), defaultdict[int, set[str]](set)
    for turn in trials[0]:
        drawing(game, turn.after, turn.mover)
    is_small = game.actions <= _MOST_FIXED_BUTTONS
    for turn in (turn for trial in trials for turn in trial):
        for move in (move for move in turn.legal if is_small or move not in met):
            met[move].add(str(notation_of(game).move_text(turn.before, move)))
    names = {move: _common_ending(texts) for move, texts in sorted(met.items())}
    board = _board_of(game, trials, names)
    is_fixed = is_small and not board and all(len(texts) == 1 for texts in met.values())
    return GameStyle(board, names if is_fixed else {}, moves_are_public(game, trials))


def _common_ending(names: set[str]) -> str:
    """A move's name may start with whose it is, as `x3` and `o3` do."""
    endings = (min(names)[start:] for start in count())
    return next(end for end in endings if all(name.endswith(end) for name in names))


def _board_of(game: Game, trials: Trials, names: Mapping[int, str]) -> BoardShape | None:
    """`names` are those of the moves that the trial games met."""
    _, height, width = game.observation_shape
    falls = game.move_layout == "columns"
    if game.move_layout == "flat" or height * width == 1 or max(height, width) > _MOST_SIDE:
        return None
    cells = {move: (0, move) for move in range(width)} if falls else _cells_of(game, trials)
    reader = _reader_of(game, trials, cells, falls)
    flipped = (reader or BoardReader).flipped
    sides = 1 if falls and not reader else height, width
    rows, columns = (range(n)[:: -1 if flip else 1] for n, flip in zip(sides, flipped, strict=True))
    board = BoardShape(rows, columns, cells, falls, reader)
    return _with_coordinates(board, names) if reader else board


def _board_of_table(puzzle: TablePuzzle) -> BoardShape | None:
    """A table has no shape, but options with names such as `a1` have."""
    points = [_POINT.fullmatch(puzzle.move_name(move)) for move in range(puzzle.givable)]
    cells = {
        move: (int(point[2]), ord(point[1].lower())) for move, point in enumerate(points) if point
    }
    if len(set(cells.values())) < len(points):
        return None
    rows, columns = (range(min(axis), max(axis) + 1) for axis in zip(*cells.values(), strict=True))
    if len(rows) > _MOST_SIDE or len(rows) * len(columns) > 2 * len(cells):
        return None
    reader = _ChosenOptions(puzzle, cells)
    ranks, files = [*map(str, rows[::-1])], [*map(chr, columns)]
    return BoardShape(rows[::-1], columns, cells, False, reader, ranks, files)


class _ChosenOptions(BoardReader):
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


def _reader_of(
    game: Game, trials: Trials, cells: dict[int, Cell], falls: bool
) -> BoardReader | None:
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


def _with_coordinates(board: BoardShape, names: Mapping[int, str]) -> BoardShape:
    """Where the moves' names are a letter for the column and a number for the row."""
    if board.falls:
        return board._replace(files=[names.get(column, "")[:4] for column in board.columns])
    ranks, files = defaultdict[int, set[str]](set), defaultdict[int, set[str]](set)
    for move in names.keys() & board.cells.keys():
        if not (point := _POINT.search(names[move])):
            return board
        files[board.cells[move][1]].add(point[1])
        ranks[board.cells[move][0]].add(point[2])
    if any(len(labels) > 1 for labels in (*ranks.values(), *files.values())):
        return board
    return board._replace(
        ranks=["".join(ranks[row]) for row in board.rows],
        files=["".join(files[column]) for column in board.columns],
    )
