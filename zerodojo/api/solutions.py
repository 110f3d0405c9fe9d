"""What the methods of `solve` give."""

from dataclasses import dataclass, field
from typing import Any

from zerodojo.games.exact_cover.descent import Descent
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import Array


@dataclass(frozen=True)
class Step:
    move: str
    tier: str
    """`forced`, `search`, `value` or `network`."""
    reason: str
    value: float | None
    """From -1 to 1, for a move that was not forced."""
    grid: str
    """The puzzle after the move."""
    confidence: float | None = None
    """The move's share of the network's policy, among the options left for its cell."""
    favourites: dict[str, float] = field(default_factory=dict)
    """Before the move: the network's favourite move for each open cell, with its share."""


@dataclass(frozen=True)
class Solution:
    puzzle: str
    status: str
    """`solved`, `failed` or `unsolvable`."""
    solution: str | None = None
    evaluations: int = 0
    reason: str | None = None
    unique: bool | None = None
    """Only the method `exact` knows."""
    steps: tuple[Step, ...] = ()
    details: dict[str, Any] = field(default_factory=dict, compare=False)
    """Of `qubo` and `polynomial`: the lowest `energy` or `residual`, `starts` and `seconds`."""


def descended(
    game: ExactCoverPuzzle, state: Array, descent: Descent, measure: str, **effort: float
) -> Solution:
    puzzle, lowest = game.format(state), f"{descent.energy:.6g}"
    details = {measure: float(lowest), **effort}
    if descent.solution is None:
        return Solution(puzzle, "failed", reason=f"{measure} {lowest}", details=details)
    return Solution(puzzle, "solved", game.format(descent.solution), details=details)
