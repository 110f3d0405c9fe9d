"""The first page. It needs nothing of the API, so it comes at once."""

from nicegui import html, ui

from zerodojo.web import shell
from zerodojo.web.catalog import GAMES, Entry

_RUNS = Entry("Runs", "Train your own agent, watch it learn, and then play against it.")


def home_page() -> None:
    with html.div().classes("hero"):
        shell.text("h1", "Agents that taught themselves")
        ui.label("Play them, watch them think, and train your own. It all runs on this machine.")
    with html.div().classes("cards"):
        for name, entry in (GAMES | {"runs": _RUNS}).items():
            with ui.link(target=f"/{name}").classes("panel card"):
                html.img().props(f"src=/static/{name}.svg alt=''")
                with html.div():
                    shell.text("h2", entry.title)
                    ui.label(entry.blurb).classes("note")
