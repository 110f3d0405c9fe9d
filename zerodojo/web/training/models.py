"""A list of stored models, each to play against or to download."""

from urllib.parse import urlencode

from nicegui import html, ui

from zerodojo.web.catalog import GAMES
from zerodojo.web.library import Stored


class ModelList:
    def __init__(self, when_empty: str) -> None:
        self._when_empty = when_empty
        self._area = html.div().classes("models")
        self._shown: dict[str, Stored] | None = None

    def show(self, models: dict[str, Stored]) -> None:
        if models == self._shown:
            return
        self._shown = models
        with self._area.clear():
            if not models:
                ui.label(self._when_empty).classes("note")
            for name, model in models.items():
                query = urlencode({"model": name})
                with html.div():
                    ui.label(model.label)
                    if model.game in GAMES:
                        ui.link(f"Play {GAMES[model.game].title}", f"/{model.game}?{query}")
                    ui.link("Download", f"/download?{query}").props("download")
