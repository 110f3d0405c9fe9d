"""Which address shows what. Each visit builds its own page, so tabs share nothing."""

from collections.abc import Awaitable, Callable
from typing import Protocol
from urllib.parse import quote

from nicegui import app, ui
from starlette.responses import PlainTextResponse, Response

import zerodojo
from zerodojo.web import shell
from zerodojo.web.boards.page import BoardPage
from zerodojo.web.catalog import GAMES
from zerodojo.web.home import home_page
from zerodojo.web.library import UPLOADS, Library
from zerodojo.web.memory import Memory, recall
from zerodojo.web.puzzles.page import figure_sudoku_page, sudoku_page
from zerodojo.web.rummikub.page import RummikubPage
from zerodojo.web.training.detail import RunPage
from zerodojo.web.training.overview import RunsPage
from zerodojo.web.work import api_loaded, sentence, think

_CONNECT_SECONDS = 60


class GamePage(Protocol):
    def open(self, model: str | None) -> Awaitable[None]:
        """Called once the browser has the page, for all that takes time."""


_PAGES: dict[str, Callable[[Library, str, Memory], GamePage]] = {
    "sudoku": sudoku_page,
    "figure_sudoku": figure_sudoku_page,
    "renju": BoardPage,
    "gomoku": BoardPage,
    "connect4": BoardPage,
    "rummikub": RummikubPage,
}


def register(library: Library) -> None:
    app.add_static_files("/static", shell.STATIC)
    app.on_connect(api_loaded)
    for game in _PAGES:
        _register_game(library, game)

    @ui.page("/")
    def home() -> None:
        with shell.frame("", "/"):
            home_page()

    @ui.page("/runs")
    def runs() -> None:
        with shell.frame("Runs", "/runs"):
            RunsPage(library)

    @ui.page("/run")
    def run(name: str = "") -> None:
        with shell.frame("Run", "/runs"):
            RunPage(library, name)

    @app.get("/download")
    async def download(model: str = "") -> Response:
        """A checkpoint comes as a model, without its optimizer."""
        try:
            content = await think(lambda: library.load(model).to_bytes())
        except zerodojo.InputError as error:
            return PlainTextResponse(sentence(str(error)), 404)
        parts = [part for part in model.split("/") if part not in (UPLOADS, "checkpoints")]
        disposition = f"attachment; filename*=utf-8''{quote('-'.join(parts))}"
        headers = {"content-disposition": disposition}
        return Response(content, media_type="application/octet-stream", headers=headers)


def _register_game(library: Library, game: str) -> None:
    @ui.page(f"/{game}")
    async def play(model: str | None = None) -> None:
        memory: Memory = {}
        with shell.frame(GAMES[game].title, f"/{game}"):
            page = _PAGES[game](library, game, memory)
        await ui.context.client.connected(_CONNECT_SECONDS)
        if not ui.context.client.has_socket_connection:
            return
        recall(game, memory)
        await page.open(model)
