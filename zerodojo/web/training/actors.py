"""The actors of a running run: their health, and the game that each has just played."""

from typing import Any

from nicegui import html, ui

from zerodojo.web import shell

_MOST_LISTED = 64


class Actors:
    def __init__(self) -> None:
        with shell.panel("Actors") as self._panel:
            self._count = ui.label()
            self._area = html.div().classes("actors")
        self._shown: list[dict[str, Any]] = []

    def show(self, actors: list[dict[str, Any]]) -> None:
        self._panel.visible = bool(actors)
        if actors == self._shown:
            return
        self._shown = actors
        alive = sum(actor["health"] == "alive" for actor in actors)
        self._count.set_text(f"{alive} of {len(actors)} alive. Each plays many games at once.")
        with self._area.clear():
            for index, actor in enumerate(actors[:_MOST_LISTED]):
                with html.div().classes("actor"):
                    _card(index, actor)


def _card(index: int, actor: dict[str, Any]) -> None:
    with shell.row():
        shell.text("h3", f"Actor {index}")
        ui.label(actor["health"]).classes("state").props["data-state"] = actor["health"]
    if "backend" in actor:
        ui.label(f"{actor['backend']}, weights {actor['weights_version']}").classes("note")
    # A sample is the first position, the moves and the last position.
    *before, end = str(actor.get("sample", "")).split("\n\n")
    if before:
        shell.text("pre", end).classes("sample")
        ui.label(before[-1]).classes("note moves")
