"""How the games of the study page differ. A new one needs an entry here and in the catalog."""

from typing import NamedTuple

PASS = "pass"


class BoardKind(NamedTuple):
    sides: tuple[str, str]
    falls: bool
    keys: str
    example: str
    records: dict[str, str]
    """What a game can be saved as, by suffix. The first keeps the whole tree."""
    sizes: tuple[int, ...] = ()
    rules: dict[str, str] | None = None

    def move_name(self, move: str) -> str:
        return f"column {move}" if self.falls else move


_GOMOKU = BoardKind(
    ("Black", "White"),
    falls=False,
    keys="Click a point, or tap it twice. ← and → step through the game. To play by keys, Tab to"
    " the board, and use the arrows and Enter.",
    example="Moves such as h8 i9 g7, one game a line; or SGF, .psq, JSON, RenjuNet or PlayOK.",
    records={".sgf": "SGF", ".psq": "Gomocup .psq", ".txt": "Text"},
    sizes=(9, 11, 13, 15, 19, 20),
    rules={"freestyle": "Five or more", "standard": "Exactly five"},
)
KINDS = {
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
