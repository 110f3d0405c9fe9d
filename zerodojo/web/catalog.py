"""The games that have a page."""

from typing import NamedTuple


class Entry(NamedTuple):
    title: str
    blurb: str
    is_puzzle: bool = False


GAMES = {
    "sudoku": Entry(
        "Sudoku", "Solve it yourself, or watch the network reason, from 4x4 to 16x16.", True
    ),
    "figure_sudoku": Entry(
        "Figure-Sudoku", "Four shapes, four colours, and each figure once.", True
    ),
    "renju": Entry("Renju", "Five in a row, where Black may not fork or make six."),
    "gomoku": Entry("Gomoku", "Five in a row, with no forbidden moves."),
    "connect4": Entry("Connect Four", "Four in a row, against a net that taught itself."),
    "rummikub": Entry("Rummikub", "Play the agent, or ask it for the best play at a real table."),
}
