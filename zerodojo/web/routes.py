"""Which address shows what. Each visit builds its own page, so tabs share nothing."""

from functools import partial
from pkgutil import resolve_name
from urllib.parse import quote

from nicegui import app, html, ui
from starlette.responses import FileResponse, PlainTextResponse, Response

import zerodojo
from zerodojo.web import shell
from zerodojo.web.catalog import GAMES, address_of, title_of
from zerodojo.web.library import UPLOADS, Library
from zerodojo.web.training.detail import RunPage
from zerodojo.web.training.jobs import JobRegistry
from zerodojo.web.training.overview import RunsPage
from zerodojo.web.work import api_loaded, sentence, think

_IMPORT_SECONDS = 120
_PLAYERS = ("one player", "two players", "three players", "four players")


def register(library: Library) -> None:
    app.add_static_files("/static", shell.STATIC)
    app.on_connect(api_loaded)
    for game in GAMES:
        _register_game(library, game)
    jobs, frame = JobRegistry(), partial(shell.frame, own_games=library.own_games)

    @ui.page("/")
    def home() -> None:
        with frame("", "/"):
            _home_page(library)

    @ui.page("/own/{game:path}", response_timeout=_IMPORT_SECONDS)
    async def own_game(game: str, model: str | None = None) -> None:
        if game in library.own_games:
            await _open_game(library, game, "zerodojo.web.own.page:OwnPage", model)
            return
        with frame("No such game", ""):
            shell.text("h1", "No such game")
            ui.label(
                f"The app was not started with a game named {game[:80]!r}. A game of your own is"
                " named on the command line: zerodojo serve --game FILE.py"
            )

    @ui.page("/runs")
    def runs() -> None:
        with frame("Runs", "/runs"):
            RunsPage(library)

    @ui.page("/run")
    def run(name: str = "") -> None:
        with frame("Run", "/runs"):
            RunPage(library, jobs, name)

    @app.get("/result")
    def result(job: str = "") -> Response:
        if (found := jobs.finished(job)) is None:
            return PlainTextResponse("That result is no longer kept.", 404)
        kind = "application/octet-stream"
        return FileResponse(found.file, media_type=kind, filename=found.download_name)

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


def _home_page(library: Library) -> None:
    """It needs nothing of the API, so it comes at once."""
    with html.div().classes("hero"):
        shell.text("h1", "Agents that taught themselves")
        ui.label("Play them, watch them think, and train your own. It all runs on this machine.")
    with html.div().classes("cards"):
        for name, game in library.own_games.items():
            blurb = f"For {_PLAYERS[game.rules.players - 1]}, from {game.source}."
            _card(address_of(name), "own", title_of(name), blurb)
        for name, entry in GAMES.items():
            _card(address_of(name), name, entry.title, entry.blurb)
        _card("/runs", "runs", "Runs", "Train an agent, watch it learn, and play against it.")


def _card(address: str, picture: str, title: str, blurb: str) -> None:
    with ui.link(target=address).classes("panel card"):
        html.img().props(f"src=/static/{picture}.svg alt=''")
        with html.div():
            shell.text("h2", title)
            ui.label(blurb).classes("note")


def _register_game(library: Library, game: str) -> None:
    @ui.page(f"/{game}", response_timeout=_IMPORT_SECONDS)
    async def play(model: str | None = None) -> None:
        await _open_game(library, game, GAMES[game].page, model)


async def _open_game(library: Library, game: str, page_class: str, model: str | None) -> None:
    build = await think(resolve_name, page_class)
    with shell.frame(title_of(game), address_of(game), library.own_games):
        page = build(library, game)
    await page.open(model)
