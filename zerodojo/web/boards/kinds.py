"""How the games of this page differ."""

from typing import NamedTuple


class Kind(NamedTuple):
    sides: tuple[str, str]
    falls: bool
    keys: str
    example: str
    records: dict[str, str]
    """What a game can be saved as, by suffix."""
    sizes: tuple[int, ...] = ()
    rules: dict[str, str] | None = None


_GOMOKU = Kind(
    ("Black", "White"),
    falls=False,
    keys="Click a point, or tap it twice. Keys: arrows, Enter, Ctrl-Z.",
    example="Moves such as h8 i9 g7, one game a line; or SGF, .psq or JSON.",
    records={".sgf": "SGF", ".psq": "Gomocup .psq", ".txt": "Text"},
    sizes=(9, 11, 13, 15, 19, 20),
    rules={"freestyle": "Five or more", "standard": "Exactly five"},
)
KINDS = {
    "gomoku": _GOMOKU,
    "renju": _GOMOKU._replace(keys=f"A cross is forbidden to Black. {_GOMOKU.keys}", rules=None),
    "connect4": Kind(
        ("Red", "Yellow"),
        falls=True,
        keys="Red has rings, and starts. Click a column. Keys: 1 to 7, arrows, Enter, Ctrl-Z.",
        example="The columns played, such as 4453, one game a line.",
        records={".txt": "Text"},
    ),
}
