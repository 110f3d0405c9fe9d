"""A puzzle's page: filling one in, typing one in, or watching it being solved."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, NamedTuple

from nicegui import events, html, ui

import zerodojo
from zerodojo.web import shell
from zerodojo.web.catalog import title_of
from zerodojo.web.controller import Controller
from zerodojo.web.inputs import LoadDialog, PlayerSelect, positions_in
from zerodojo.web.library import Library
from zerodojo.web.puzzles.grid import PuzzleBoard, PuzzleGrid
from zerodojo.web.puzzles.hints import HintStage, find_hint, proofread
from zerodojo.web.puzzles.viewer import SolutionViewer
from zerodojo.web.work import explained, think

_METHODS = {
    "hybrid": "Hybrid: logic, then search",
    "net": "The network alone",
    "search": "Search, with no logic",
    "logic": "Logic alone",
    "exact": "Exact backtracking",
    "qubo": "QUBO annealing",
}
_OPTIMISING_SECONDS = 5.0


class Sheets(NamedTuple):
    puzzle: PuzzleGrid
    draft: PuzzleGrid
    """The givens that were typed in. They stay, to be corrected later."""
    is_drafting: bool = False

    @property
    def shown(self) -> PuzzleGrid:
        return self.draft if self.is_drafting else self.puzzle

    def edited(self, grid: PuzzleGrid) -> "Sheets":
        return self._replace(draft=grid) if self.is_drafting else self._replace(puzzle=grid)

    def playing(self, puzzle: object) -> "Sheets":
        return Sheets(
            replace(PuzzleGrid.of(str(puzzle)), automatic=self.puzzle.automatic), self.draft
        )


class PuzzlePage(Controller[Sheets, list[HintStage]]):
    """A hint is its stages that are still to come. For a draft, it is the verdict of the check."""

    blank: ClassVar[PuzzleGrid]
    """What typing in starts from."""
    levels: ClassVar[dict[int, str]]
    sizes: ClassVar[dict[int, str]] = {}
    methods: ClassVar[dict[str, str]] = _METHODS
    example: ClassVar[str]
    playing_keys: ClassVar[str]
    drafting_keys: ClassVar[str]

    def __init__(self, library: Library, game: str) -> None:
        super().__init__(library, game)
        with html.div().classes("table"):
            self._board = PuzzleBoard()
            with html.div().classes("side"):
                with shell.panel().classes("working") as self._working:
                    self._build_working()
                with shell.panel() as self._viewing:
                    shell.text("h1", "The solution")
                    self._viewer = SolutionViewer(self._board)
                    shell.button("Back to my grid", "edit", partial(self._switch, _not_drafting))
                with shell.panel("Let it solve") as self._solving, shell.row():
                    self._method = ui.select(self.methods, label="Method", value="hybrid")
                    self._method.classes("wide")
                    self._model = self.setting(PlayerSelect(library, game, "Model"))
                    self._solve_button = shell.button("Solve", "auto_awesome", self._solve, True)
                with shell.panel("Another puzzle") as self._sources:
                    self._build_sources()
        for part in (self._viewing, self._close, self._cancel, self._draft_tools):
            part.visible = False
        self._listen("enter", PuzzleGrid.enter, "cell", "symbol", "source")
        self._listen("erase", PuzzleGrid.erase, "cell")
        self._listen("mark", PuzzleGrid.toggle_mark, "cell", "symbol")
        self._listen("automate", PuzzleGrid.toggle_automatic)
        self._listen("undo", PuzzleGrid.undo)

    def _build_working(self) -> None:
        self._title = shell.text("h1", title_of(self.game))
        self._progress = ui.linear_progress(show_value=False, size="8px")
        self._progress.props("rounded aria-label=Progress")
        with shell.row():
            self.hint_button = shell.button("Hint", "lightbulb", self._lead_on, main=True)
            self._undo_button = shell.button("Undo", "undo", partial(self._edit, PuzzleGrid.undo))
            self._close = shell.icon_button("close", "Close the hint", partial(self._edit, _same))
            self._cancel = shell.icon_button(
                "close", "Cancel", partial(self._switch, _not_drafting)
            )
        with html.div().classes("status advice").props("role=status") as self._card:
            self._step, self._heading = ui.label().classes("note"), shell.text("h2")
            self.status = ui.label("Making a puzzle. The very first also compiles the rules.")
        self._keys = ui.label(self.playing_keys).classes("note")
        with shell.row() as self._draft_tools:
            self._draft_size = ui.select(self.sizes, label="Size of the grid")
            self._draft_size.on_value_change(self._resize).visible = bool(self.sizes)
            shell.button("Empty the grid", "delete", lambda: self._empty(self.state.draft.side))

    def _build_sources(self) -> None:
        with shell.row():
            self._level = ui.select(self.levels, label="Level", value=len(self.levels) // 2)
            self._size = ui.select(self.sizes, label="Size", value=9 if self.sizes else None)
            self._size.visible = bool(self.sizes)
        with shell.row():
            self._new_button = shell.button("Generate", "casino", self._generate)
            shell.button("Type one in", "keyboard", self._type_in)
            paste = shell.button("Paste or upload", "content_paste", None)
        loader = LoadDialog(
            "Open puzzles", "Puzzle", self.example, positions_in(self.game), self._play
        )
        paste.on_click(loader.dialog.open)

    def _listen(self, name: str, edit: Callable[..., PuzzleGrid], *keys: str) -> None:
        def handle(event: events.GenericEventArguments) -> Awaitable[None]:
            return self._edit(lambda grid: edit(grid, *(event.args[key] for key in keys)))

        self._board.on(name, handle, args=list(keys))

    async def open(self, model: str | None) -> None:
        await super().open(model)
        # Loads the network and the search, for which the first hint would wait.
        warm_up = await think(zerodojo.new_game, self.game, seed=0)
        await think(zerodojo.solve, self.game, warm_up, method="search", simulations=2)

    def new_game(self) -> Sheets:
        return Sheets(PuzzleGrid.of(self._new_puzzle()), self.blank)

    def _new_puzzle(self) -> str:
        return str(zerodojo.new_game(self.game, level=self._level.value, size=self._size.value))

    @explained
    async def _generate(self) -> None:
        """It can take a while, in which the old puzzle can still be played."""
        with shell.busy(self._new_button):
            await self._play(await think(self._new_puzzle))

    async def _play(self, puzzle: object) -> None:
        await self._switch(lambda sheets: sheets.playing(puzzle))

    async def _type_in(self) -> None:
        await self._switch(lambda sheets: sheets._replace(is_drafting=True))
        self._board.choose(0)

    async def _switch(self, edit: Callable[[Sheets], Sheets]) -> None:
        self._viewer.set_playing(False)
        self._viewing.visible = False
        shell.scroll_to_top()
        await self.change(edit)

    async def _edit(self, edit: Callable[[PuzzleGrid], PuzzleGrid]) -> None:
        await self.change(lambda sheets: sheets.edited(edit(sheets.shown)))

    async def _resize(self) -> None:
        if self._draft_size.value != self.state.draft.side:
            await self._empty(self._draft_size.value)

    async def _empty(self, side: int) -> None:
        empty = PuzzleGrid.draft(side, self.blank.has_figures)
        await self._edit(lambda draft: draft if draft == empty else replace(empty, before=draft))
        self._board.choose(0)

    def find_hint(self) -> list[HintStage]:
        if self.state.is_drafting:
            return [proofread(self.game, self.state.draft)]
        return find_hint(self.game, self.state.puzzle, self._model.adviser())

    async def _lead_on(self) -> None:
        """The main button asks for a hint, and then leads through its stages."""
        async with self.turn():
            sheets, stages = self.state, self.hint
            if stages and not sheets.is_drafting:
                await self.apply(lambda: sheets.edited((stages[0].change or _same)(sheets.puzzle)))
                self.hint = stages[1:]
            elif stages and stages[0].is_playable:
                await self.apply(lambda: sheets.playing(sheets.draft.line))
            else:
                self.spawn(self.look_for_hint)
                if sheets.is_drafting and not sheets.draft.entered:
                    self._board.choose(0)

    def refuse(self, message: str) -> None:
        self.refusal, self.hint = message, None

    @explained
    async def _solve(self) -> None:
        async with self.turn():
            puzzle, method = self.state.puzzle.puzzle, self._method.value
        with shell.busy(self._solve_button):
            solution = await think(
                zerodojo.solve,
                self.game,
                puzzle,
                method=method,
                model=await think(self._model.adviser),
                steps=True,
                time_limit=_OPTIMISING_SECONDS,
            )
        if self.state.shown.puzzle == puzzle:
            self._viewing.visible, self._working.visible = True, False
            self._viewer.open(self.game, method, solution)
            shell.scroll_to_top()

    def draw(self) -> None:
        if self._viewing.visible:
            return
        grid, is_drafting = self.state.shown, self.state.is_drafting
        filled, left = len(grid.entered), len(grid.open_cells)
        is_solved = not (is_drafting or left or grid.conflicts())
        self._draw_stage(grid, self.hint[0] if self.hint else _overview(grid, is_solved))
        self._title.set_text("Type in a puzzle" if is_drafting else title_of(self.game))
        self._keys.set_text(self.drafting_keys if is_drafting else self.playing_keys)
        self._progress.value = filled / (filled + left) if left else 1
        self.hint_button.enabled, self._undo_button.enabled = not is_solved, bool(grid.before)
        self._working.visible, self._close.visible = True, bool(self.hint) and not is_drafting
        self._cancel.visible = self._draft_tools.visible = is_drafting
        self._progress.visible = self._solving.visible = self._sources.visible = not is_drafting
        if is_drafting and self.sizes:
            self._draft_size.value = grid.side

    def _draw_stage(self, grid: PuzzleGrid, stage: HintStage) -> None:
        flags = {"conflict": grid.conflicts(), "area": stage.area, "lit": stage.lit}
        marks = {"marks": stage.candidates or grid.marks, "pattern": stage.pattern}
        notes: list[dict[str, Any]] = [
            {name: True for name, cells in flags.items() if cell in cells}
            for cell in range(len(grid.cells))
        ]
        for name, found in (marks | {"struck": stage.struck}).items():
            for cell, symbol in sorted(found):
                notes[cell].setdefault(name, []).append(symbol)
        if stage.target is not None:
            notes[stage.target]["current"] = True
        self._board.show(grid, notes, editable=True)
        if stage.title and stage.text != self.status.text:
            # On a phone the card is below the board.
            card = f"getHtmlElement({self._card.id})"
            self.client.run_javascript(
                f"setTimeout(() => {card}.scrollIntoView({{ block: 'nearest' }}))"
            )
        self.status.text, self._heading.text, self._step.text = (
            stage.text,
            stage.title,
            stage.progress,
        )
        self._card.props["data-tone"] = stage.tone if stage.title else ""
        icon = "play_arrow" if stage.is_playable else "fact_check" if grid.is_draft else "lightbulb"
        self.hint_button.text, self.hint_button.icon = (
            stage.onward,
            "check" if stage.change else icon,
        )


def _overview(grid: PuzzleGrid, is_solved: bool) -> HintStage:
    """What the card says while there is no hint."""
    count, conflicts = len(grid.entered), len(grid.conflicts())
    if is_solved:
        return HintStage("Solved", "Well done!", "Hint", tone="good")
    if not grid.is_draft:
        clashes = f" {conflicts} cells are in conflict." if conflicts else ""
        text = f"{count} of {count + len(grid.open_cells)} cells filled.{clashes}"
        return HintStage("", text, "Hint")
    clashes = f" {conflicts} are in conflict." if conflicts else ""
    text = f"{count} {'given' if count == 1 else 'givens'} so far.{clashes}"
    return HintStage("", text if count else "Type the givens row by row.", "Check")


def _same(grid: PuzzleGrid) -> PuzzleGrid:
    return grid


def _not_drafting(sheets: Sheets) -> Sheets:
    return sheets._replace(is_drafting=False)


class DigitsPage(PuzzlePage):
    blank = PuzzleGrid.draft(9, has_figures=False)
    levels: ClassVar = {1: "Easy", 2: "Medium", 3: "Hard", 4: "Expert"}
    sizes: ClassVar = {size: f"{size}x{size}" for size in (4, 6, 9, 16)}
    methods = _METHODS | {"polynomial": "Polynomial least squares"}
    example = "One puzzle a line, or grids, with . or 0 for a blank; or .sdk, .ss, CSV, XML."
    playing_keys = (
        "Choose a cell, then a digit. Keys: arrows, digits, Backspace, Ctrl-Z."
        " P switches the pencil on and off, and Shift with a digit makes one mark."
        " In a hint, r2c3 is the cell in row 2 and column 3."
    )
    drafting_keys = (
        "Each digit moves on to the next cell. Space, 0 or a dot leaves a blank,"
        " Enter starts the next row, and Backspace goes back."
    )


class FiguresPage(PuzzlePage):
    blank = PuzzleGrid.draft(4, has_figures=True)
    levels: ClassVar = {level: f"{level} of 12" for level in range(1, 13)}
    example = "16 cells such as Cr .. T. .b: a shape (C S T H) and a colour (r g b y), or a dot."
    playing_keys = (
        "Each shape and colour once in a row and a column, and each figure once."
        " Drag a figure, or choose a cell and then a figure. Keys: arrows, C S T H with R G B Y,"
        " and P for the pencil."
    )
    drafting_keys = (
        "Each figure moves on to the next cell. Type C S T H with R G B Y."
        " Space leaves a blank, or ends a cell that has only its shape or its colour."
    )
