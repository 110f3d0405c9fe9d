"""The interface of a game: five methods over a batch of states."""

from abc import ABC, abstractmethod
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from zerodojo.base.errors import InputError, shown

Array = NDArray[Any]
Transition = tuple[Array, Array, Array]
"""Next states [N, S], float32 rewards [N, players], and bool done [N]."""

MAX_PLAYERS = 4
NO_MOVE = -1
CHANCE = -1
"""What `to_move` gives where dice are to be thrown."""
CODE, PARAMS, BEHAVIOUR = "_zerodojo_code", "_zerodojo_params", "_zerodojo_behaviour"
"""The attributes in which an own game carries its code, its arguments and its run's fingerprint."""


class MoveLists(NamedTuple):
    """Some moves of each of N positions."""

    moves: Array
    """Int32 [N, W]. A row is padded with any moves, so that all of it can be used as an index."""
    counts: Array
    """Int32 [N]."""


class Game(ABC):
    """Rules over batches. A state is one fixed-size row of an array; no method changes its input.

    Rewards are 1 for a win and -1 for a loss, or else points of any size.
    In the shapes below, N is the batch, S the length of a state and A is `actions`.

    Everything optional is a power: a further base class, such as `Symmetries` or `Notation`.
    """

    name: str
    version: int = 1
    """Raise it when the rules or the observations change, so that older models are refused."""
    players: int
    actions: int
    """Moves are numbered from 0 to `actions` - 1."""
    max_steps: int
    """Self-play cuts an episode off after this many of the players' moves."""
    observation_shape: tuple[int, int, int]
    """Planes, rows, columns."""
    move_layout: Literal["cells", "columns", "flat"] = "flat"
    """How moves map to the board: whole planes of cells, one move a column, or not at all."""
    typical_points: float | None = None
    """The rough size of a score, or 0 where a player's rewards from any state to the end add up to
    between -1 and 1. If it is left out, it is taken from random play."""
    levels: int = 1
    """Difficulty runs from 1 to `levels`."""
    level_names: tuple[str, ...] = ()
    relatives: tuple[str, ...] = ()
    """The games whose models fit this one too."""

    @property
    def policy_size(self) -> int:
        """How many logits or scores the network gives."""
        return self.actions

    @abstractmethod
    def reset(self, level: int, count: int, rng: np.random.Generator) -> Array:
        """Starting states [count, S], none of them finished."""

    @abstractmethod
    def to_move(self, states: Array) -> Array:
        """The player to move [N], from 0; in a game with `Chance`, perhaps CHANCE."""

    @abstractmethod
    def legal(self, states: Array) -> Array:
        """Bool [N, A], true where a move is allowed. A finished state allows none."""

    @abstractmethod
    def step(self, states: Array, moves: Array) -> Transition:
        """Play one legal move [N] in each state."""

    @abstractmethod
    def observe(self, states: Array) -> Array:
        """What the player to move sees: uint8 or float32 [N, *observation_shape]."""


def level_number(game: Game, level: int | str, key: str) -> int:
    """The level with this number or name. `key` is what the user set it with."""
    text, names = str(level).lower(), game.level_names
    if text in names:
        return names.index(text) + 1
    if text not in map(str, range(1, game.levels + 1)):
        named = f" or one of {', '.join(names)}" if names else ""
        raise InputError(f"{key} must be between 1 and {game.levels}{named}, not {shown(text)}")
    return int(text)
