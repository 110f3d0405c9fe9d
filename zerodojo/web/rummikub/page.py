"""Rummikub's two uses, side by side."""

from nicegui import html, ui

from zerodojo.web import shell
from zerodojo.web.inputs import PlayerSelect
from zerodojo.web.library import Library
from zerodojo.web.memory import Memory
from zerodojo.web.rummikub.adviser import Adviser
from zerodojo.web.rummikub.playing import Playing
from zerodojo.web.work import explained

_PLAYING = "Play the agent"


class RummikubPage:
    def __init__(self, library: Library, game: str, memory: Memory) -> None:
        with shell.row().classes("heading"):
            shell.text("h1", "Rummikub")
            self._player = PlayerSelect(library, game, "Agent").classes("narrow")
            with ui.tabs().props("no-caps dense") as self._tabs:
                ui.tab(_PLAYING)
                ui.tab("A real position")
        with html.div().classes("table") as self._playing_area:
            self._playing = Playing(game, self._player, memory)
        with html.div().classes("table") as self._adviser_area:
            self._adviser = Adviser(game, self._player, memory)
        self._tabs.value = _PLAYING
        self._tabs.on_value_change(self._switch)
        self._switch()

    def _switch(self) -> None:
        self._playing_area.visible = self._tabs.value == _PLAYING
        self._adviser_area.visible = not self._playing_area.visible

    @explained
    async def open(self, model: str | None) -> None:
        self._adviser.open()
        await self._player.fill(model)
        await self._playing.open()
