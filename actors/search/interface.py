"""What every search takes and gives, and the settings under `search`."""

import math
from dataclasses import dataclass, field
from typing import Annotated, Any, Protocol

import numpy as np

from zerodojo.base.checks import NonNegative, OneOf, Range, Share
from zerodojo.games.game import Array, MoveLists

MAX_SIMULATIONS = 100_000
_MOST_A_THREAD_SECOND, _MOST_SHARES = 1_000_000, 8
GREEDY = "greedy"
"""The kind of search that DQN plays by."""


def most_simulations(threads: int, seconds: float = math.inf) -> int:
    """They bound the memory of a search that has only a clock. More threads need more of them."""
    most = MAX_SIMULATIONS * min(threads, _MOST_SHARES)
    return int(np.clip(threads * seconds * _MOST_A_THREAD_SECOND, MAX_SIMULATIONS, most))


@dataclass
class SearchSettings:
    kind: Annotated[str, OneOf("gumbel", "puct", "best_first")] = "gumbel"
    simulations: Annotated[int, Range(1, MAX_SIMULATIONS)] = 48
    cheap_simulations: Annotated[int, Range(1, MAX_SIMULATIONS)] = 12
    full_share: Share = 0.25
    cheap_noise: Share = 1.0
    children: Annotated[int, Range(1, 4096)] = 32
    follow_forced: bool = True
    narrow: bool = False
    temperature: Annotated[float, Range(0.01, 100)] = 1.0
    considered: Annotated[int, Range(1, 4096)] = 16
    value_scale: NonNegative = 0.1
    c_puct: NonNegative = 1.4
    noise_share: Share = 0.25
    noise_concentration: Annotated[float, Range(0.01)] = 10.0
    cache_mb: Annotated[float, Range(0, 65_536)] = 16.0
    replies: Annotated[int, Range(0, 100)] = 0
    threshold: NonNegative = 6.0
    score_noise: NonNegative = 0.5
    source: str | None = None
    """The code of an own selection rule."""
    params: dict[str, Any] = field(default_factory=dict)

    def with_code(self, code: Any) -> "SearchSettings":
        """`code` is the `Plugin` of an own selection rule, a `SelectionRule`, or None."""
        own = {"kind": "puct", "code": code}
        return self if code is None else OwnSearchSettings(**vars(self) | own)


@dataclass
class OwnSearchSettings(SearchSettings):
    """They carry the rule's code, which no config can hold, to wherever the search runs."""

    code: Any = None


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
    lines: dict[int, list[int]] = field(default_factory=dict)
    """The expected play by row, if the player was asked to explain."""
    visits: Array | None = None
    """[N, A], like `q`, if it searched and was asked to explain."""
    q: Array | None = None
    """For the player to move; NaN for a move that was not tried."""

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
        names = [name for name, one in vars(parts[0]).items() if isinstance(one, np.ndarray)]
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
