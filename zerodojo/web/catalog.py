"""The games that have a page. One more for the study page needs an entry in both tables."""

from string import ascii_lowercase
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
    "chess": GameEntry(
        "Chess",
        "Play a net that was told only the rules, or study your games with it.",
        "zerodojo.web.boards.pieces:PiecesPage",
    ),
    "go": GameEntry(
        "Go",
        "From 5x5 to 19x19, with handicaps and a map of who owns what.",
        "zerodojo.web.boards.territory:TerritoryPage",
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


class BoardKind(NamedTuple):
    """How the games of the study page differ."""

    sides: tuple[str, str]
    falls: bool
    keys: str
    example: str
    records: dict[str, str]
    """What a game can be saved as, by suffix. The first keeps the whole tree."""
    sizes: tuple[int, ...] = ()
    usual_size: int | None = None
    rules: dict[str, str] | None = None
    letters: str = ascii_lowercase
    """The names of the columns."""
    has_pieces: bool = False
    """If so, a position is a FEN, White starts, and the moves are numbered in pairs."""
    is_numbered: bool = False
    """Whether the stones show their moves' numbers at first."""
    sure_value: float = 1
    """That of a certain win. It is less where a win pays by its margin."""

    @property
    def has_stones(self) -> bool:
        return not (self.falls or self.has_pieces)

    @property
    def colours(self) -> tuple[str, str]:
        """What records call the two sides."""
        return ("white", "black") if self.has_pieces else ("black", "white")

    def chance_of(self, value: float) -> int:
        """In percent. A draw counts as half."""
        return round(50 + 50 * min(max(value / self.sure_value, -1), 1))

    def move_name(self, move: str) -> str:
        return f"column {move}" if self.falls else move.replace("pass", "a pass")


_GOMOKU = BoardKind(
    ("Black", "White"),
    falls=False,
    keys="Click a point, or tap it twice. ← and → step through the game. To play by keys, Tab to"
    " the board, and use the arrows and Enter.",
    example="Moves such as h8 i9 g7, one game a line; or SGF, .psq, JSON, RenjuNet or PlayOK.",
    records={".sgf": "SGF", ".psq": "Gomocup .psq", ".txt": "Text"},
    sizes=(9, 11, 13, 15, 19, 20),
    usual_size=15,
    is_numbered=True,
    rules={"freestyle": "Five or more", "standard": "Exactly five"},
)
KINDS = {
    "chess": BoardKind(
        ("White", "Black"),
        falls=False,
        keys="Drag a piece, or click it and then its square. ← and → step through the game. To"
        " play by keys, Tab to the board, and use the arrows and Enter.",
        example="A FEN, a PGN with its comments and variations, or moves such as e4 e5 Nf3.",
        records={".pgn": "PGN"},
        has_pieces=True,
    ),
    "go": BoardKind(
        ("Black", "White"),
        falls=False,
        keys=f"Two passes end the game, which is counted by area. {_GOMOKU.keys}",
        example="SGF, or moves on the 9x9 board such as e5 c3 pass, one game a line.",
        records={".sgf": "SGF"},
        sizes=tuple(range(5, 20, 2)),
        usual_size=9,
        letters=ascii_lowercase.replace("i", ""),
        sure_value=0.8,
    ),
    "gomoku": _GOMOKU,
    "renju": _GOMOKU._replace(keys=f"A cross is forbidden to Black. {_GOMOKU.keys}", rules=None),
    "connect4": BoardKind(
        ("Red", "Yellow"),
        falls=True,
        keys="Red has rings, and starts. Click a column, or Tab to the board and press 1 to 7."
        " ← and → step through the game.",
        example="The columns played, such as 4453, one game a line; or a study that you saved.",
        records={".json": "Study, with variations", ".txt": "Text"},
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
