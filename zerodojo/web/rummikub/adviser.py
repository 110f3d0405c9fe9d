"""The best play in a position from a real table."""

import json
from typing import NamedTuple

from nicegui import events, html, ui

import zerodojo
from zerodojo.web import shell
from zerodojo.web.controller import Controller
from zerodojo.web.inputs import LoadDialog, PlayerSelect, positions_in
from zerodojo.web.library import Library
from zerodojo.web.rummikub.layout import TileBoard, TileLayout, in_words

SIMULATIONS = 200
_EXAMPLE = '{"rack": ["r7", "j"], "table": [["k1", "k2", "k3"]], "opened": true}'
_CHOICES = {"best": "The agent's play", "most": "The most tiles", "draw": "Drawing"}
_INVITATION = "Take the tiles of your rack and of the table out of the box."


class RealTable(NamedTuple):
    layout: TileLayout
    opponents: list[int] | None = None
    """How many tiles each has, where a file says so."""


class Adviser(Controller[RealTable, zerodojo.Analysis]):
    """The best play is its hint."""

    def __init__(self, library: Library, game: str, agent: PlayerSelect) -> None:
        super().__init__(library, game)
        self._agent = agent
        with html.div().classes("stack full"):
            self._board = TileBoard(has_box=True).on("move", self._move)
            self._answer = TileBoard()
        with html.div().classes("side"), shell.panel():
            self.status = shell.status_line().classes("two-lines")
            self._choice = ui.radio(_CHOICES, value="best", on_change=self.redraw).props("dense")
            self._steps = html.ol().classes("steps").props("aria-label=Steps")
            self._opened = ui.switch("I have made my initial meld", value=True)
            self.setting(self._opened, self._edit)
            with shell.row():
                self.hint_button = shell.button("Best play", "auto_awesome", self.give_hint, True)
                self._edit_button = shell.button("Edit", "edit", self._edit)
                shell.button("Clear", "delete", self.start)
                paste = shell.button("Paste or upload", "content_paste", None)
            loader = LoadDialog(
                "Open a position", "Position", _EXAMPLE, positions_in(game), self._take
            )
            paste.on_click(loader.dialog.open)
            self.hint_button.on_click(shell.scroll_to_top)
            ui.label("Drag a tile, or choose tiles and then the + where they go.").classes("note")

    def new_game(self) -> RealTable:
        return RealTable(TileLayout())

    async def _edit(self) -> None:
        """Any change takes the answer away."""
        await self.change(lambda table: table)

    async def _move(self, event: events.GenericEventArguments) -> None:
        def moved(table: RealTable) -> RealTable:
            return table._replace(layout=self._board.moved(table.layout, event).sorted(True))

        await self.change(moved)

    async def _take(self, position: zerodojo.Position) -> None:
        facts = position.facts
        self._opened.value, layout = facts["opened"], TileLayout.of(facts["rack"], facts["table"])
        await self.change(lambda _: RealTable(layout.sorted(True), facts["opponents"]))

    def find_hint(self) -> zerodojo.Analysis:
        layout, opponents = self.state
        if not layout.rack:
            raise zerodojo.InputError(f"Your rack is empty. {_INVITATION}")
        position = {"rack": layout.rack_names, "table": layout.turn["table"]}
        text = json.dumps(position | {"opened": bool(self._opened.value), "opponents": opponents})
        return zerodojo.analyze(
            self.game, text, player=self._agent.player(), simulations=SIMULATIONS
        )

    def draw(self) -> None:
        layout, found, choice = self.state.layout, self.hint, self._choice.value
        for part in (self._answer, self._edit_button, self._choice, self._steps):
            part.visible = found is not None
        self._board.visible = found is None
        if found is None:
            self._board.show(layout, editable=True)
            self._choice.value = "best"
            self.status.set_text("Ask for the best play." if layout.rack else _INVITATION)
            return
        self._choice.set_options({name: _label(name, found) for name in _CHOICES})
        turn = found.details.get(choice, found.best)
        self._answer.show(TileLayout.after(layout.rack_names, turn), editable=False)
        play = in_words(turn["play"])
        self.status.set_text(f"Play {play}, as outlined." if play else "Draw a tile.")
        with self._steps.clear():
            for step in found.details["steps"][choice] if play else ():
                shell.text("li", step)


def _label(name: str, found: zerodojo.Analysis) -> str:
    points = found.details["points"][name]
    return _CHOICES[name] + ("" if points is None else f": {points:+.0f} points on average")
