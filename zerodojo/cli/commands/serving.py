"""The command that starts the web app."""

from contextvars import Context
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=1, max=65_535)] = 8080,
    host: Annotated[str, typer.Option(help="Any but loopback demands a token.")] = "127.0.0.1",
    runs: Annotated[Path, typer.Option(help="The folder of runs and uploads.")] = Path("runs"),
    browser: Annotated[bool, typer.Option(help="Open the page, if on a terminal.")] = True,
    games: Annotated[
        list[str] | None,
        typer.Option(
            "--game", help="Also play FILE.py, FOLDER, FILE.py:CLASS or openspiel:NAME. Repeatable."
        ),
    ] = None,
    trust: Annotated[bool, typer.Option("--trust", help="Allow the code in every run.")] = False,
) -> None:
    """Play, watch and train in the browser."""
    from zerodojo.web.server import serve as serve_app

    # In a context of its own, as the pages have no flags for a message to name.
    Context().run(serve_app, host, port, runs, browser, games or (), trust=trust)
