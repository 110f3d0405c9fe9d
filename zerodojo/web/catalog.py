"""The games that have a page."""

from typing import NamedTuple
from urllib.parse import quote


class GameEntry(NamedTuple):
    title: str
    blurb: str
    page: str
    """Its class. It loads the API, so it is imported at the first visit."""

    @property
    def is_puzzle(self) -> bool:
        return ".puzzles." in self.page


_BOARD = "zerodojo.web.boards.page:BoardPage"
GAMES = {
    "sudoku": GameEntry(
        "Sudoku",
        "Solve it yourself, or watch the network reason, from 4x4 to 16x16.",
        "zerodojo.web.puzzles.page:DigitsPage",
    ),
    "figure_sudoku": GameEntry(
        "Figure-Sudoku",
        "Four shapes, four colours, and each figure once.",
        "zerodojo.web.puzzles.page:FiguresPage",
    ),
    "renju": GameEntry("Renju", "Five in a row, where Black may not fork or make six.", _BOARD),
    "gomoku": GameEntry("Gomoku", "Five in a row, with no forbidden moves.", _BOARD),
    "connect4": GameEntry(
        "Connect Four", "Four in a row, against a net that taught itself.", _BOARD
    ),
    "rummikub": GameEntry(
        "Rummikub",
        "Play the agent, or ask it for the best play at a real table.",
        "zerodojo.web.rummikub.page:RummikubPage",
    ),
}


def address_of(game: str) -> str:
    return f"/{game}" if game in GAMES else f"/own/{quote(game, safe='')}"


def title_of(game: str) -> str:
    if game in GAMES:
        return GAMES[game].title
    name = game.removeprefix("openspiel:")
    words, bracket, params = name.partition("(")
    title = words[:1].upper() + words[1:].replace("_", " ") + f" {bracket}{params}".rstrip()
    return title if name == game else f"OpenSpiel {title}"
