"""What every search takes and gives."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from zerodojo.games.game import Array, MoveLists


class Evaluate(Protocol):
    def __call__(self, states: Array, lists: MoveLists | None = None, /) -> tuple[Array, Array]:
        """Logits for the listed moves [N, W] or else for all; and values [N, players], which start
        with the player to move.
        """


@dataclass(frozen=True)
class SearchResult:
    """What a search, or any other player, makes of N positions."""

    states: Array
    """[N, S]: the states to step from. Where a game has `candidates`, they hold the move."""
    moves: Array
    values: Array
    """[N]: for the player to move; NaN where the player has no opinion."""
    returns: Array
    """[N, players]: the same for each player."""
    proven: Array
    """[N]: whether these are exact."""
    evaluations: Array
    """[N]: the positions that the evaluator was asked for."""
    policy_moves: Array
    """[N, K], padded with NO_MOVE."""
    policy_weights: Array
    """[N, K]. What a row lacks of 1 belongs to the legal moves that are not listed."""
    trees: Array | None = None
    """Of a rolling search, the tree of each row."""
    lines: dict[int, list[int]] = field(default_factory=dict)
    """The expected play by row, if the player was asked to explain."""

    @classmethod
    def plain(cls, states: Array, moves: Array) -> "SearchResult":
        """Of a player that has only its move to give."""
        count = len(moves)
        unknown = np.full(count, np.nan), np.full((count, 1), np.nan), np.zeros(count, bool)
        policy = moves[:, None], np.ones((count, 1), np.float32)
        return cls(states, moves, *unknown, np.zeros(count, np.int64), *policy)

    @classmethod
    def joined(cls, parts: list["SearchResult"]) -> "SearchResult":
        lines, first = dict[int, list[int]](), 0
        for part in parts:
            lines |= {first + row: line for row, line in part.lines.items()}
            first += len(part.moves)
        names = [name for name in vars(parts[0]) if name not in ("trees", "lines")]
        columns = {name: np.concatenate([vars(part)[name] for part in parts]) for name in names}
        return cls(**columns, lines=lines)


class Search(Protocol):
    def run(
        self,
        states: Array,
        simulations: int | Array,
        rng: np.random.Generator | None = None,
        exploration: float | Array = 1.0,
    ) -> SearchResult:
        """Search `states` [N, S] with a player to move, and simulations for all or for each.

        With `rng` the roots get noise, scaled by `exploration`; without it the result is fixed.
        """
