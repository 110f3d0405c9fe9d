"""Setting up a position, stone by stone."""

from collections.abc import Awaitable, Callable

from nicegui import ui

from zerodojo.api.game_trees import GameTree
from zerodojo.api.positions import new_game, set_up
from zerodojo.api.scoring import with_komi
from zerodojo.web import shell
from zerodojo.web.boards.board import StoneBoardView, point_of
from zerodojo.web.boards.study import Study
from zerodojo.web.catalog import KINDS
from zerodojo.web.work import refusals_to, think

_EMPTY = "."
_FOR_STONES = "Click a point to place a stone, and again to remove it."
_FOR_DISCS = (
    "Click a column to drop a disc, or to erase its top one."
    " The numbers of discs decide who is to move."
)


class PositionEditor:
    """While its panel is visible, it has the board. `leave` gets the new study, or None."""

    def __init__(
        self, game: str, board: StoneBoardView, leave: Callable[[Study | None], Awaitable[None]]
    ) -> None:
        self._game, self._falls, self._board, self._leave = game, KINDS[game].falls, board, leave
        first, second = KINDS[game].sides
        with shell.panel().classes("editor") as self.panel:
            shell.text("h1", "Set up a position")
            self._tool = _toggle({"X": first, "O": second, _EMPTY: "Erase"}, "What to place")
            self._turn = _toggle({0: f"{first} to move", 1: f"{second} to move"}, "Side to move")
            ui.label(_FOR_DISCS if self._falls else _FOR_STONES).classes("note")
            self._fault = ui.label().classes("fault").props("role=alert")
            with shell.row():
                shell.button("Done", "check", self._finish, main=True)
                shell.button("Clear", "delete_sweep", self._clear)
                shell.button("Cancel", "close", lambda: leave(None))
        self._turn.visible, self.panel.visible = not self._falls, False

    def open(self, study: Study) -> None:
        self._rule, self._turn.value = study.rule, study.node.position.to_move
        self._komi, self.panel.visible = study.facts.get("komi"), True
        self._show(study.facts["board"])

    def place(self, move: str) -> None:
        mark, cells = self._tool.value, [list(row) for row in self._rows]
        if self._falls:
            column = int(move) - 1
            row = sum(line[column] == _EMPTY for line in cells) - (mark != _EMPTY)
        else:
            row, column = point_of(self._rows, move, KINDS[self._game].letters)
        if 0 <= row < len(cells):
            cells[row][column] = _EMPTY if cells[row][column] == mark else mark
        self._show(["".join(row) for row in cells])

    def _clear(self) -> None:
        self._turn.value = 0
        self._show([_EMPTY * len(row) for row in self._rows])

    def _show(self, rows: list[str]) -> None:
        self._rows, self._fault.text = rows, ""
        self._board.show(rows, editing=True)

    async def _finish(self) -> None:
        with refusals_to(self._fault.set_text):
            await self._leave(await think(self._study))

    def _study(self) -> Study:
        empty = new_game(self._game, size=None if self._falls else len(self._rows), rule=self._rule)
        start = set_up(empty, self._rows, self._turn.value)
        start = start if self._komi is None else with_komi(start, self._komi)
        return Study(GameTree(start), self._rule)


def _toggle(options: dict[object, str], label: str) -> ui.toggle:
    toggle = ui.toggle(options, value=next(iter(options))).props("no-caps unelevated spread")
    toggle.props.update({"toggle-text-color": "on-accent", "role": "group", "aria-label": label})
    return toggle
