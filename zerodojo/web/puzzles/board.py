"""The grid on the page. puzzle_board.js draws it, and reports what the player does."""

from collections.abc import Sequence
from typing import Any

from nicegui import ui

from zerodojo.web.puzzles.grid import Grid


class PuzzleBoard(
    ui.element,
    component="puzzle_board.js",
    dependencies=["../static/gestures.js", "puzzle_symbols.js"],
):
    def show(self, grid: Grid, notes: Sequence[dict[str, Any]], editable: bool) -> None:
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
