"""The actors of a running run: their health, and the game that each has just played."""

import re
from typing import Any

from nicegui import html, ui

from zerodojo.web import shell
from zerodojo.web.boards.board import StoneBoard
from zerodojo.web.boards.kinds import KINDS
from zerodojo.web.catalog import GAMES
from zerodojo.web.puzzles.board import PuzzleBoard
from zerodojo.web.puzzles.grid import Grid

_MOST_LISTED = 64
_PUZZLES = {name for name, entry in GAMES.items() if entry.is_puzzle}
_STONES, _CELLS = re.compile(r"[.XO*]"), re.compile(r"[\w.]+")


class Actors:
    def __init__(self) -> None:
        with shell.panel("Actors") as self._panel:
            self._count = ui.label()
            self._area = html.div().classes("actors")
        self._shown: list[dict[str, Any]] = []

    def show(self, game: str, actors: list[dict[str, Any]]) -> None:
        self._panel.visible = bool(actors)
        if actors == self._shown:
            return
        self._shown = actors
        alive = sum(actor["health"] == "alive" for actor in actors)
        self._count.set_text(f"{alive} of {len(actors)} alive, each with the latest of its games.")
        with self._area.clear():
            for index, actor in enumerate(actors[:_MOST_LISTED]):
                with html.div().classes("actor"):
                    _card(game, index, actor)


def _card(game: str, index: int, actor: dict[str, Any]) -> None:
    with shell.row():
        shell.text("h3", f"Actor {index}")
        ui.label(actor["health"]).classes("state").props["data-state"] = actor["health"]
    if "backend" in actor:
        ui.label(f"{actor['backend']}, weights {actor['weights_version']}").classes("note")
    # A sample is the first position, the moves and the last position.
    if len(parts := str(actor.get("sample", "")).split("\n\n")) >= 3:
        with html.div().classes("sample"):
            _picture(game, parts[0], parts[-1])
        ui.label(parts[len(parts) // 2]).classes("note moves")


def _picture(game: str, start: str, end: str) -> None:
    """The game's own board, from its drawing for the terminal; else that drawing."""
    stones = [row for line in end.splitlines() if (row := "".join(_STONES.findall(line)))]
    givens, cells = (tuple(_CELLS.findall(drawing)) for drawing in (start, end))
    if game in KINDS and stones:
        board = StoneBoard(KINDS[game].falls, KINDS[game].sides).props("inert")
        board.show([row.replace("*", ".") for row in stones if len(row) == len(stones[0])])
    elif game in _PUZZLES and len(givens) == len(cells) and len(cells) in (16, 36, 81, 256):
        PuzzleBoard().props("inert").show(Grid(givens, cells), [{} for _ in cells], editable=False)
    else:
        shell.text("pre", end)
