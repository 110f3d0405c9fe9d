"""A puzzle's page: fill it in, ask for a hint, or have it solved."""

from typing import Any

from nicegui import events, html, ui

import zerodojo
from zerodojo.web import shell
from zerodojo.web.catalog import GAMES
from zerodojo.web.inputs import ListSelect, PlayerSelect, PositionsDialog
from zerodojo.web.library import Library
from zerodojo.web.memory import Memory
from zerodojo.web.puzzles.board import PuzzleBoard
from zerodojo.web.puzzles.grid import Grid
from zerodojo.web.puzzles.hints import Hint, find_hint
from zerodojo.web.puzzles.viewer import Viewer
from zerodojo.web.work import explained, refusals_to, think

_METHODS = {
    "hybrid": "Hybrid: logic, then search",
    "net": "The network alone",
    "search": "Search, with no logic",
    "logic": "Logic alone",
    "exact": "Exact backtracking",
    "qubo": "QUBO annealing",
}
_OPTIMISING_SECONDS = 5.0


class PuzzlePage:
    """With `sizes`, the player chooses one."""

    def __init__(
        self,
        library: Library,
        game: str,
        memory: Memory,
        levels: dict[int, str],
        sizes: dict[int, str],
        methods: dict[str, str],
        example: str,
        keys: str,
    ) -> None:
        self._game, self._memory = game, memory
        self._grid: Grid | None = None
        self._hint: Hint | None = None
        with html.div().classes("table"):
            self._board = PuzzleBoard().on("enter", self._enter).on("undo", self._undo, args=[])
            with html.div().classes("side"):
                with shell.panel() as self._playing:
                    self._build_playing(keys)
                with shell.panel() as self._viewing:
                    shell.text("h1", "The solution")
                    self._viewer = Viewer(self._board)
                    shell.button("Back to my grid", "edit", self._draw)
                self._viewing.visible = False
                with shell.panel("Let it solve"), shell.row():
                    self._method = ui.select(methods, label="Method", value="hybrid")
                    self._method.classes("wide")
                    self._model = PlayerSelect(library, game, "Model")
                    self._solve_button = shell.button("Solve", "auto_awesome", self._solve, True)
                with shell.panel("Another puzzle"):
                    self._build_sources(levels, sizes, example)

    def _build_playing(self, keys: str) -> None:
        shell.text("h1", GAMES[self._game].title)
        self._progress = ui.linear_progress(show_value=False, size="8px").props("rounded")
        self._progress.props("aria-label=Progress")
        self._status = shell.status_line()
        self._status.set_text("Making a puzzle. The very first also compiles the rules.")
        with shell.row():
            self._hint_button = shell.button("Hint", "lightbulb", self._give_hint)
            self._follow = shell.button("Do it", "check", self._follow_hint, main=True)
            self._follow.visible = False
            self._undo_button = shell.button("Undo", "undo", self._undo)
        ui.label(keys).classes("note")

    def _build_sources(self, levels: dict[int, str], sizes: dict[int, str], example: str) -> None:
        with shell.row():
            self._level = ui.select(levels, label="Level", value=len(levels) // 2)
            self._size = ui.select(sizes, label="Size", value=9) if sizes else None
        with shell.row():
            self._new_button = shell.button("Generate", "casino", self._generate)
            paste = shell.button("Paste or upload", "content_paste", None)
        listed = ListSelect("Puzzle", self._take)
        dialog = PositionsDialog(self._game, "Open puzzles", example, listed.fill)
        paste.on_click(dialog.open)

    @explained
    async def open(self, model: str | None) -> None:
        await self._model.fill(model)
        if grid := self._memory.get("grid"):
            self._set(grid)
        else:
            await self._generate()
        if self._grid:
            # Loads the network and the search, for which the first hint would wait.
            warm_up = await think(zerodojo.new_game, self._game, seed=0)
            await think(zerodojo.solve, self._game, warm_up, method="search", simulations=2)

    @explained
    async def _generate(self) -> None:
        size, before = self._size.value if self._size else None, self._grid
        with shell.busy(self._new_button):
            puzzle = await think(zerodojo.new_game, self._game, level=self._level.value, size=size)
        # The first puzzle may take long enough for the player to paste one.
        if before or not self._grid:
            await self._take(puzzle)

    async def _take(self, puzzle: "zerodojo.Position") -> None:
        self._set(Grid.of(await think(str, puzzle)))

    def _enter(self, event: events.GenericEventArguments) -> None:
        with refusals_to(self._status.set_text):
            if self._grid:
                cell, symbol, source = (event.args[key] for key in ("cell", "symbol", "source"))
                self._set(self._grid.enter(cell, symbol, source))

    def _undo(self) -> None:
        if self._grid and self._grid.before:
            self._set(self._grid.before)

    @explained
    async def _give_hint(self) -> None:
        if grid := self._grid:
            with shell.busy(self._hint_button):
                hint = await think(find_hint, self._game, grid, await self._model.model())
            if grid is self._grid:
                self._hint = hint
                self._draw()

    def _follow_hint(self) -> None:
        if self._grid and self._hint:
            self._set(self._grid.enter(self._hint.cell, self._hint.symbol))

    @explained
    async def _solve(self) -> None:
        if self._grid is None:
            return
        puzzle, method = self._grid.puzzle, self._method.value
        with shell.busy(self._solve_button):
            solution = await think(
                zerodojo.solve,
                self._game,
                puzzle,
                method=method,
                model=await self._model.model(),
                steps=True,
                time_limit=_OPTIMISING_SECONDS,
            )
        if puzzle == self._grid.puzzle:
            self._playing.visible, self._viewing.visible = False, True
            self._viewer.open(self._game, method, solution)
            shell.scroll_to_top()

    def _set(self, grid: Grid) -> None:
        if self._grid and grid.givens != self._grid.givens:
            shell.scroll_to_top()
        self._grid = self._memory["grid"] = grid
        self._hint = None
        self._draw()

    def _draw(self) -> None:
        grid, hint = self._grid, self._hint
        assert grid is not None
        self._viewer.pause()
        self._playing.visible, self._viewing.visible = True, False
        conflicts, filled = grid.conflicts(), len(grid.entered)
        notes: list[dict[str, Any]] = [
            {"conflict": cell in conflicts, "current": hint is not None and cell == hint.cell}
            for cell in range(len(grid.cells))
        ]
        self._board.show(grid, notes, editable=True)
        self._progress.value = filled / grid.open_count if grid.open_count else 1
        solved = filled == grid.open_count and not conflicts
        status = f"{filled} of {grid.open_count} cells filled."
        status += f" {len(conflicts)} cells are in conflict." if conflicts else ""
        self._status.set_text(hint.text if hint else "Solved. Well done!" if solved else status)
        self._follow.visible = hint is not None
        self._hint_button.enabled = not solved
        self._undo_button.enabled = grid.before is not None


def sudoku_page(library: Library, game: str, memory: Memory) -> PuzzlePage:
    return PuzzlePage(
        library,
        game,
        memory,
        levels={1: "Easy", 2: "Medium", 3: "Hard", 4: "Expert"},
        sizes={size: f"{size}x{size}" for size in (4, 6, 9, 16)},
        methods=_METHODS | {"polynomial": "Polynomial least squares"},
        example="One puzzle a line, or grids, with . or 0 for a blank; or .sdk, .ss, CSV, XML.",
        keys="Choose a cell, then a digit. Keys: arrows, digits, Backspace, Ctrl-Z.",
    )


def figure_sudoku_page(library: Library, game: str, memory: Memory) -> PuzzlePage:
    return PuzzlePage(
        library,
        game,
        memory,
        levels={level: f"{level} of 12" for level in range(1, 13)},
        sizes={},
        methods=_METHODS,
        example="16 cells such as Cr .. T. .b: a shape (C S T H) and a colour (r g b y), or a dot.",
        keys="Each shape and colour once in a row and a column, and each figure once."
        " Drag a figure, or choose a cell and then a figure. Keys: arrows, C S T H with R G B Y.",
    )
