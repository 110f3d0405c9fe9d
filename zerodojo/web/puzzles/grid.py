"""A puzzle as its player fills it in. A cell is in the game's notation: `7`, `Cr`, `T.`."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import zerodojo

_MOVE = re.compile(r"r(\d+)c(\d+)=(\w+)")
FIGURES = [shape + colour for shape in "CSTH" for colour in "rgby"]


def cells_of(line: str) -> tuple[str, ...]:
    return tuple(line.split() if " " in line else line)


@dataclass(frozen=True)
class Grid:
    givens: tuple[str, ...]
    cells: tuple[str, ...]
    before: "Grid | None" = None
    """What undo goes back to."""

    @classmethod
    def of(cls, line: str) -> "Grid":
        return cls(cells_of(line), cells_of(line))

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
        return FIGURES if self.has_figures else list("123456789ABCDEFG"[: self.side])

    @property
    def puzzle(self) -> str:
        return self._line(self.givens)

    @property
    def line(self) -> str:
        return self._line(self.cells)

    @property
    def open_count(self) -> int:
        return sum("." in cell for cell in self.givens)

    @property
    def entered(self) -> list[int]:
        return [index for index, cell in enumerate(self.cells) if cell != self.givens[index]]

    def cell_name(self, index: int) -> str:
        row, column = divmod(index, self.side)
        return f"r{row + 1}c{column + 1}"

    def read_move(self, move: str) -> tuple[int, str]:
        """The cell and the symbol of a move such as `r3c4=7`."""
        found = _MOVE.fullmatch(move)
        assert found is not None
        return (int(found[1]) - 1) * self.side + int(found[2]) - 1, found[3]

    def enter(self, index: int, symbol: str | None, source: int | None = None) -> "Grid":
        """None erases. What was dragged here from the cell `source` leaves that cell."""
        places = range(len(self.cells))
        if (
            index not in places
            or source not in (None, *places)
            or symbol not in (None, *self.symbols)
        ):
            raise zerodojo.InputError("this grid has no such cell or symbol")
        given = self.givens[index]
        if "." not in given:
            raise zerodojo.InputError(f"{self.cell_name(index)} is given")
        if symbol and any(part not in (".", own) for part, own in zip(given, symbol, strict=True)):
            attribute = "colour" if given[0] == "." else "shape"
            raise zerodojo.InputError(f"the {attribute} of {self.cell_name(index)} is given")
        cells = list(self.cells)
        if source is not None:
            cells[source] = self.givens[source]
        cells[index] = symbol or given
        return (
            self if tuple(cells) == self.cells else replace(self, cells=tuple(cells), before=self)
        )

    def conflicts(self) -> set[int]:
        claims = [list(self._claims(index)) for index in range(len(self.cells))]
        counts = Counter(claim for own in claims for claim in own)
        return {index for index, own in enumerate(claims) if any(counts[one] > 1 for one in own)}

    def _claims(self, index: int) -> Iterator[tuple[object, ...]]:
        """What no other cell may share with this one."""
        cell, (row, column) = self.cells[index], divmod(index, self.side)
        box = row // self.box[0], column // self.box[1]
        for part in cell.replace(".", ""):
            yield from (("row", row, part), ("column", column, part), ("box", box, part))
        if self.has_figures and "." not in cell:
            yield "figure", cell

    def _line(self, cells: tuple[str, ...]) -> str:
        return (" " if self.has_figures else "").join(cells)
