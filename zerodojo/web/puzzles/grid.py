"""A puzzle as its player fills it in. A cell is in the game's notation: `7`, `Cr`, `T.`."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any

from nicegui import ui

import zerodojo

_MOVE = re.compile(r"r(\d+)c(\d+)=(\w+)")
_FIGURES = [shape + colour for shape in "CSTH" for colour in "rgby"]
_PARTIAL_FIGURES = [shape + "." for shape in "CSTH"] + ["." + colour for colour in "rgby"]
_SHAPES = {"C": "circle", "S": "square", "T": "triangle", "H": "hexagon"}
_COLOURS = {"r": "red", "g": "green", "b": "blue", "y": "yellow"}

Mark = tuple[int, str]
"""A cell and a symbol."""


def cells_of(line: str) -> tuple[str, ...]:
    return tuple(line.split() if " " in line else line)


def in_words(symbol: str) -> str:
    if len(symbol) == 1:
        return symbol
    return f"the {_COLOURS[symbol[1]]} {_SHAPES[symbol[0]]}"


@dataclass(frozen=True)
class PuzzleGrid:
    givens: tuple[str, ...]
    cells: tuple[str, ...]
    before: "PuzzleGrid | None" = field(default=None, compare=False, repr=False)
    """What undo goes back to."""
    pencilled: frozenset[Mark] = frozenset()
    """The marks made by hand. One that an entry rules out is hidden, and returns if that goes."""
    crossed_out: frozenset[Mark] = frozenset()
    """What the automatic marks leave out, at the word of the player or of a hint."""
    automatic: bool = False
    is_draft: bool = False
    """Its entries are the givens of a puzzle that is being typed in."""

    @classmethod
    def of(cls, line: str) -> "PuzzleGrid":
        return cls(cells_of(line), cells_of(line))

    @classmethod
    def draft(cls, side: int, has_figures: bool) -> "PuzzleGrid":
        blanks = (".." if has_figures else ".",) * side**2
        return cls(blanks, blanks, is_draft=True)

    @property
    def side(self) -> int:
        return math.isqrt(len(self.cells))

    @property
    def has_figures(self) -> bool:
        return len(self.givens[0]) == 2

    @property
    def box(self) -> tuple[int, int]:
        """Its rows and columns. Figures have no boxes, so theirs is one cell."""
        rows = math.isqrt(self.side)
        return (1, 1) if self.has_figures else (rows, self.side // rows)

    @property
    def symbols(self) -> list[str]:
        if self.has_figures:
            return _FIGURES + _PARTIAL_FIGURES * self.is_draft
        return list("123456789ABCDEFG"[: self.side])

    @property
    def puzzle(self) -> str:
        return self._line(self.givens)

    @property
    def line(self) -> str:
        return self._line(self.cells)

    @property
    def open_cells(self) -> set[int]:
        return {index for index, cell in enumerate(self.cells) if "." in cell}

    @property
    def entered(self) -> list[int]:
        return [index for index, cell in enumerate(self.cells) if cell != self.givens[index]]

    def cell_name(self, index: int) -> str:
        row, column = divmod(index, self.side)
        return f"r{row + 1}c{column + 1}"

    def read_move(self, move: str) -> Mark:
        """The cell and the symbol of a move such as `r3c4=7`."""
        ((row, column, symbol),) = _MOVE.findall(move)
        return (int(row) - 1) * self.side + int(column) - 1, symbol

    def enter(self, index: int, symbol: str | None, source: int | None = None) -> "PuzzleGrid":
        """None erases. What was dragged here from the cell `source` leaves that cell."""
        self._check(index, symbol)
        cells = list(self.cells)
        if source is not None:
            self._check(source, None)
            cells[source] = self.givens[source]
        cells[index] = symbol or self.givens[index]
        return self._then(cells=tuple(cells))

    def erase(self, index: int) -> "PuzzleGrid":
        """The cell's entry, or with none there, its marks. Automatic marks start afresh."""
        erased = self.enter(index, None)
        if erased is not self:
            return erased
        own = {(index, symbol) for symbol in self.symbols}
        if self.automatic:
            return self._then(crossed_out=self.crossed_out - own)
        return self._then(pencilled=self.pencilled - own)

    def toggle_mark(self, index: int, symbol: str) -> "PuzzleGrid":
        self._check(index, symbol)
        mark, name = (index, symbol), self.cell_name(index)
        if "." not in self.cells[index]:
            raise zerodojo.InputError(f"{name} is filled: erase it before you pencil in it")
        if blockers := self.blockers(mark):
            raise zerodojo.InputError(
                f"{self.cell_name(min(blockers))} rules out {in_words(symbol)} in {name}"
            )
        if mark not in self.marks:
            return self.restore([mark])
        if self.automatic:
            return self.cross_out([mark])
        return self._then(pencilled=self.pencilled - {mark})

    def cross_out(self, marks: Iterable[Mark]) -> "PuzzleGrid":
        gone = frozenset(marks)
        pencilled = self.pencilled if self.automatic else self.pencilled - gone
        return self._then(pencilled=pencilled, crossed_out=self.crossed_out | gone)

    def restore(self, marks: Iterable[Mark]) -> "PuzzleGrid":
        back = frozenset(marks)
        pencilled = self.pencilled if self.automatic else self.pencilled | back
        return self._then(pencilled=pencilled, crossed_out=self.crossed_out - back)

    def undo(self) -> "PuzzleGrid":
        return self.before or self

    def toggle_automatic(self) -> "PuzzleGrid":
        return self._then(automatic=not self.automatic)

    @cached_property
    def candidates(self) -> frozenset[Mark]:
        """What no other cell rules out, in each open cell."""
        marks = product(self.open_cells, self.symbols)
        return frozenset(mark for mark in marks if self.agrees(mark) and not self.blockers(mark))

    @property
    def marks(self) -> frozenset[Mark]:
        """Those that the player sees."""
        if self.automatic:
            return self.candidates - self.crossed_out
        return self.candidates & self.pencilled if self.pencilled else frozenset()

    @property
    def is_fully_marked(self) -> bool:
        """Only then does a missing mark say anything: many people mark just a few candidates."""
        return self.automatic or self.open_cells == {index for index, _ in self.marks}

    def agrees(self, mark: Mark) -> bool:
        """With what is given in its cell."""
        index, symbol = mark
        return all(part in (".", own) for part, own in zip(self.givens[index], symbol, strict=True))

    def blockers(self, mark: Mark) -> set[int]:
        """The other cells that it would conflict with."""
        holders = (self._holders.get(claim, ()) for claim in self._claims(*mark))
        return set().union(*holders) - {mark[0]}

    def conflicts(self) -> set[int]:
        return {index for sharing in self._holders.values() if sharing[1:] for index in sharing}

    @cached_property
    def _holders(self) -> dict[tuple[object, ...], list[int]]:
        holders = defaultdict(list)
        for index, cell in enumerate(self.cells):
            for claim in self._claims(index, cell):
                holders[claim].append(index)
        return holders

    def _claims(self, index: int, symbol: str) -> Iterator[tuple[object, ...]]:
        """What no other cell may share with this one."""
        (row, column), (height, width) = divmod(index, self.side), self.box
        box = row // height, column // width
        for part in symbol.replace(".", ""):
            yield from (("row", row, part), ("column", column, part), ("box", box, part))
        if self.has_figures and "." not in symbol:
            yield "figure", symbol

    def _check(self, index: int, symbol: str | None) -> None:
        if index not in range(len(self.cells)) or symbol not in (None, *self.symbols):
            raise zerodojo.InputError("this grid has no such cell or symbol")
        given = self.givens[index]
        if "." not in given:
            raise zerodojo.InputError(f"{self.cell_name(index)} is given")
        if symbol and not self.agrees((index, symbol)):
            attribute = "colour" if given[0] == "." else "shape"
            raise zerodojo.InputError(f"the {attribute} of {self.cell_name(index)} is given")

    def _then(self, **changes: Any) -> "PuzzleGrid":
        """A change of nothing is not one more step to undo. A copy has none of the caches."""
        after = replace(self, before=replace(self), **changes)
        return self if after == self else after

    def _line(self, cells: tuple[str, ...]) -> str:
        return (" " if self.has_figures else "").join(cells)


class PuzzleBoard(ui.element, component="puzzle_board.js", dependencies=["../static/gestures.js"]):
    """The grid on the page. The script draws it, and reports what the player does."""

    def show(self, grid: PuzzleGrid, notes: Sequence[dict[str, Any]], editable: bool) -> None:
        """`notes` has, for each cell, any of the things that the script's `cells` prop lists."""
        cells = [
            {"value": cell, "given": given} | note
            for cell, given, note in zip(grid.cells, grid.givens, notes, strict=True)
        ]
        self.props.update(cells=cells, box=grid.box, symbols=grid.symbols, editable=editable)
        self.props.update(automatic=grid.automatic, drafting=grid.is_draft)

    def choose(self, cell: int) -> None:
        """Also gives it the keyboard."""
        self.run_method("moveTo", cell)
