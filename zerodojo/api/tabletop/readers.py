"""Finds out what stands on the cells of a game's board: from its drawing, or from its planes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import product, zip_longest
from typing import Literal, NamedTuple

from zerodojo.api.tabletop.views import TrialTurn, drawing, observation
from zerodojo.games.game import Array, Game

Cell = tuple[int, int]
"""A row and a column, as the moves number them."""
Placements = Sequence[Sequence[tuple[TrialTurn, Cell]]]
"""Of each trial game, the moves that were made on the board."""


class Piece(NamedTuple):
    kind: Literal["empty", "void", "stone", "dot", "across", "down", "text"] = "empty"
    owner: int | None = None
    text: str = ""


class BoardReader:
    flipped = False, False
    """Whether the rows, and the columns, are shown in reverse."""
    slant = 0.0
    """How many cells each row is shifted to the right of the one before, as on a board of Hex."""

    def read(self, state: Array, viewer: int) -> tuple[dict[Cell, Piece], str]:
        """The pieces, and whatever else there is to say of the state."""
        raise NotImplementedError


_LINES_A_ROW, _CHARACTERS_A_COLUMN = (1, -1, 2, -2, 3, -3), (*range(1, 9), *range(-1, -9, -1))
_SHIFTS_A_ROW = (0, 1, -1, 2, -2, 3, -3)
_SHAPES = {
    **dict.fromkeys("+┼•", Piece("dot")),
    **dict.fromkeys("-_─━", Piece("across")),
    **dict.fromkeys("|│┃", Piece("down")),
}
_PLAIN_STONES = frozenset("XxOo●○")
_Lines = list[str]
_Mark = tuple[int, int, float]
"""Whose view it is, a plane, and its value."""
_LEAST_SHARE = 0.65


class _Lattice(NamedTuple):
    down: int
    right: int
    shift: int
    top: int = 0
    left: int = 0

    def place(self, cell: Cell) -> tuple[int, int]:
        row, column = cell
        return self.top + self.down * row, self.left + self.right * column + self.shift * row

    def symbol(self, lines: _Lines, cell: Cell) -> str:
        """A character, or the word that it is in where the cells are wide."""
        y, x = self.place(cell)
        line = lines[y] if 0 <= y < len(lines) and x >= 0 else ""
        for word in re.finditer(r"\w+", line) if abs(self.right) > 2 else ():
            if word.start() <= x < word.end() and len(word[0]) < abs(self.right):
                return word[0]
        return line[x : x + 1].strip()


class _Change(NamedTuple):
    mover: int
    cell: Cell
    before: _Lines
    after: _Lines


class DrawnBoard(BoardReader):
    """A move changes the drawing at its cell. So the board is the one lattice of characters that
    has every move of the trial games on a character that the move changed.
    """

    def __init__(
        self, game: Game, cells: list[Cell], lattice: _Lattice, changes: list[_Change]
    ) -> None:
        self._game, self._cells, self._lattice = game, cells, lattice
        self.flipped = lattice.down < 0, lattice.right < 0
        self.slant = lattice.shift / abs(lattice.right) * (-1 if lattice.down < 0 else 1)
        self._pieces = self._learn_pieces(changes)
        self._rows = {lattice.place(cell)[0] for cell in cells}
        self._fixed_lines = set.intersection(*(set(change.after) for change in changes))

    @classmethod
    def find(cls, game: Game, cells: list[Cell], placements: Placements) -> "DrawnBoard | None":
        changes = []
        for turn, cell in (one for trial in placements for one in trial):
            pair = (drawing(game, state, turn.mover) for state in (turn.before, turn.after))
            changes.append(_Change(turn.mover, cell, *map(str.splitlines, pair)))
        lattice = _lattice_of(changes)
        return cls(game, cells, lattice, changes) if lattice else None

    def read(self, state: Array, viewer: int) -> tuple[dict[Cell, Piece], str]:
        lines = drawing(self._game, state, viewer).splitlines()
        symbols = {cell: self._lattice.symbol(lines, cell) for cell in self._cells}
        pieces = {
            cell: self._pieces.get(symbol, Piece("text", None, symbol))
            for cell, symbol in symbols.items()
        }
        news = (
            line.strip()
            for y, line in enumerate(lines)
            if not min(self._rows) <= y <= max(self._rows) and line not in self._fixed_lines
        )
        return pieces, "\n".join(news)

    def _learn_pieces(self, changes: list[_Change]) -> dict[str, Piece]:
        """A symbol is a player's if only that player's moves make it appear."""
        makers, symbol = defaultdict[str, set[int]](set), self._lattice.symbol
        for change, cell in product(changes, self._cells):
            y = self._lattice.place(cell)[0]
            is_touched = change.before[y : y + 1] != change.after[y : y + 1]
            if is_touched and (now := symbol(change.after, cell)) != symbol(change.before, cell):
                makers[now].add(change.mover)
        owners = {made: min(movers) for made, movers in makers.items() if len(movers) == 1}
        if self._game.players == 1:
            owners = dict.fromkeys(owners.keys() & _PLAIN_STONES, 0)
        pieces = {"": Piece("void"), ".": Piece(), **_SHAPES}
        pieces |= {
            made: Piece("stone", owner, "" if made in _PLAIN_STONES else made)
            for made, owner in owners.items()
            if made not in pieces
        }
        usual = Counter(symbol(one.before, one.cell) for one in changes).most_common(1)[0][0]
        return pieces if usual.isalnum() else pieces | {usual: Piece()}


def _lattice_of(changes: list[_Change]) -> _Lattice | None:
    if any(len({change.cell[axis] for change in changes}) < 2 for axis in (0, 1)):
        return None
    changed = [(change.cell, _differences(change)) for change in changes]
    for shift, down, right in product(_SHIFTS_A_ROW, _LINES_A_ROW, _CHARACTERS_A_COLUMN):
        lattice, origins = _Lattice(down, right, shift), None
        for cell, places in changed:
            dy, dx = lattice.place(cell)
            fitting = {(y - dy, x - dx) for y, x in places}
            if not (origins := fitting if origins is None else origins & fitting):
                break
        if origins:
            # Brackets around the last move change with it too, but are not the piece.
            found = (lattice._replace(top=top, left=left) for top, left in sorted(origins))
            return max(found, key=lambda one: _count_letters(one, changes))
    return None


def _differences(change: _Change) -> list[tuple[int, int]]:
    return [
        (y, x)
        for y, lines in enumerate(zip_longest(change.before, change.after, fillvalue=""))
        if lines[0] != lines[1]
        for x, (was, now) in enumerate(zip_longest(*lines, fillvalue=" "))
        if was != now
    ]


def _count_letters(lattice: _Lattice, changes: list[_Change]) -> int:
    return sum(lattice.symbol(change.after, change.cell) not in "[]()<>" for change in changes)


class ObservedBoard(BoardReader):
    """A plane's value marks a player's stone if it is never on a cell that is free to be played,
    and is mostly on the cells that this player has just played.
    """

    def __init__(self, game: Game, cells: list[Cell], placements: Placements, upside_down: bool):
        self._game, self._cells, self.flipped = game, cells, (upside_down, False)
        free, votes = set[_Mark](), defaultdict[_Mark, Counter[int]](Counter)
        for trial in placements:
            for index, (turn, cell) in enumerate(trial):
                free.update(_marks(observation(game, turn.before, turn.mover), cell))
                view = observation(game, turn.after, turn.mover)
                # Two whole rounds, so that what marks any stone has even votes.
                for earlier, played in trial[max(0, index + 1 - 2 * game.players) : index + 1]:
                    for mark in _marks(view, played):
                        votes[mark][earlier.mover] += 1
        self._owners = {
            mark: owner
            for mark, counts in votes.items()
            for owner, count in counts.most_common(1)
            if mark not in free and mark[2] and count >= _LEAST_SHARE * counts.total()
        }

    @classmethod
    def find(
        cls, game: Game, cells: list[Cell], placements: Placements, upside_down: bool = False
    ) -> "ObservedBoard | None":
        """Only if it reads every move of the trial games as a stone of the mover's."""
        board = cls(game, cells, placements, upside_down)
        is_right = all(
            board._piece(observation(game, turn.after, turn.mover), cell).owner == turn.mover
            for trial in placements
            for turn, cell in trial
        )
        return board if is_right else None

    def read(self, state: Array, viewer: int) -> tuple[dict[Cell, Piece], str]:
        view = observation(self._game, state, viewer)
        return {cell: self._piece(view, cell) for cell in self._cells}, ""

    def _piece(self, view: tuple[int, Array], cell: Cell) -> Piece:
        owners = Counter(self._owners[mark] for mark in _marks(view, cell) if mark in self._owners)
        return Piece("stone", owners.most_common(1)[0][0]) if owners else Piece()


def _marks(view: tuple[int, Array], cell: Cell) -> Iterator[_Mark]:
    viewer, planes = view
    return ((viewer, *pair) for pair in enumerate(planes[:, cell[0], cell[1]].tolist()))
