"""The interface of a game: a few functions over a batch of states."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from zerodojo.base.errors import InputError, shown

Array = NDArray[Any]
Transition = tuple[Array, Array, Array]
"""Next states [N, S], float32 rewards [N, players], and bool done [N]."""
Lines = Iterator[tuple[int, str]]
"""A file's lines, with their numbers."""
Record = tuple[int, str | InputError]
"""The line where a position starts, and its text for `parse` or the reason that it has none."""

MAX_PLAYERS = 4
NO_MOVE = -1


class Game(ABC):
    """Rules over batches. A state is one fixed-size row of an array; no method changes its input.

    A player's rewards from any state to the end add up to between -1 and 1.
    In the shapes below, N is the batch, S the length of a state and A is `actions`.
    """

    name: str
    players: int
    actions: int
    """Moves are numbered from 0 to `actions` - 1."""
    max_steps: int
    """Self-play cuts an episode off after this many moves."""
    observation_shape: tuple[int, int, int]
    """Planes, rows, columns."""
    move_layout: Literal["cells", "columns", "flat"] = "flat"
    """How moves map to the board: whole planes of cells, one move a column, or not at all."""
    levels: int = 1
    """Difficulty runs from 1 to `levels`."""
    level_names: tuple[str, ...] = ()
    auxiliary_planes: int = 0
    move_symmetries: Array | None = None
    """[symmetries, A]: the move that each move becomes. Row 0 is the identity."""
    baseline_names: tuple[str, ...] = ()
    """The game's own simple players, which `baseline_moves` plays."""
    relatives: tuple[str, ...] = ()
    """The games whose models fit this one too."""
    has_solver: bool = False
    """Whether it has `winning_lines`."""
    prunes_to_replies: bool = False
    """Whether play with several players should search only its `branches`."""
    has_margins: bool = False
    """Whether its lower levels play on smaller boards, which `board_margins` then tells."""
    record_suffixes: tuple[str, ...] = ()
    """The kinds of file that `format_record` writes."""
    hides_things: bool = False
    """Whether a player cannot see all of a state. It then needs `resample`; with several
    players, also `seen_by` and `viewer`."""
    move_features: int = 0
    """F, where moves cannot be numbered. A move is then one of `actions` slots in the state, which
    `candidates` fills. The network gives F scores, and a slot's logit is their product with its row
    of `offered`. Such a game is searched like one that hides things, and must say that it does."""

    @property
    def policy_size(self) -> int:
        """How many logits or scores the network gives."""
        return self.move_features or self.actions

    @abstractmethod
    def reset(self, level: int, count: int, rng: np.random.Generator) -> Array:
        """Starting states [count, S], none of them finished."""

    @abstractmethod
    def to_move(self, states: Array) -> Array:
        """The player to move [N], from 0."""

    @abstractmethod
    def legal(self, states: Array) -> Array:
        """Bool [N, A], true where a move is allowed. A finished state allows none."""

    @abstractmethod
    def step(self, states: Array, moves: Array) -> Transition:
        """Play one legal move [N] in each state."""

    @abstractmethod
    def observe(self, states: Array) -> Array:
        """What the player to move sees: uint8 or float32 [N, *observation_shape]."""

    def forced(self, states: Array) -> Array:
        """A move [N] that is provably as good as any other, or NO_MOVE."""
        return np.full(len(states), NO_MOVE)

    def branches(self, states: Array, legal: Array, logits: Array) -> Array:
        """Bool [N, A]: some of the legal moves, among which a best one provably is.

        The network's `logits` [N, A] may guide the choice. With few, the search proves more.
        """
        return legal

    def winning_lines(self, states: Array, effort: int) -> Array:
        """[N, L]: moves by which the player to move provably wins, padded with NO_MOVE.

        `effort` bounds the positions tried for each state. It backs play, and never training.
        """
        raise NotImplementedError(f"{self.name} has has_solver but no winning_lines")

    def candidates(self, states: Array, scores: Array, threshold: float) -> Array:
        """The states with their slots filled: the best moves by `scores` [N, F], none of them more
        than `threshold` behind the first.
        """
        raise NotImplementedError(f"{self.name} has move_features but no candidates")

    def offered(self, states: Array) -> Array:
        """[N, A, F]: the features of the move in each slot."""
        raise NotImplementedError(f"{self.name} has move_features but no offered")

    def resample(self, states: Array, rng: np.random.Generator) -> Array:
        """The states with all that the player to move cannot see drawn anew.

        The result must depend on nothing but what that player sees, and on `rng`.
        """
        raise NotImplementedError(f"{self.name} has hides_things but no resample")

    def seen_by(self, states: Array, players: Array) -> Array:
        """The states, marked so that `observe` and `viewer` give these players [N]."""
        if self.players > 1:
            raise NotImplementedError(f"{self.name} has hides_things but no seen_by")
        return states

    def viewer(self, states: Array) -> Array:
        """The player [N] whose view `observe` gives."""
        return self.to_move(states)

    def opening_moves(self, states: Array, rng: np.random.Generator) -> Array:
        """A random legal move [N], of the kind that varied openings should be made of."""
        return random_moves(self.legal(states), rng)

    def baseline_moves(
        self, name: str, states: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """The states to step from [N, S], and the moves [N] of one of `baseline_names`."""
        raise NotImplementedError(f"{self.name} has baseline_names but no baseline_moves")

    def board_margins(self, observations: Array) -> Array:
        """[N]: the width of the unused border around each board."""
        raise NotImplementedError(f"{self.name} has has_margins but no board_margins")

    def to_stored(self, states: Array) -> Array:
        """Shorter rows for the replay, where a state holds things that can be worked out again."""
        return states

    def from_stored(self, rows: Array) -> Array:
        return rows

    def annotations(self, state: Array) -> dict[str, Any]:
        """Further JSON keys for `analyze` to report of one state [S]."""
        return {}

    def transform(self, states: Array, symmetry: int) -> Array:
        """The states under the symmetry in row `symmetry` of `move_symmetries`."""
        raise NotImplementedError(f"{self.name} has move_symmetries but no transform")

    def auxiliary(self, states: Array, finals: Array) -> Array:
        """Targets in 0..1 drawn from each episode's last state, NaN where there is no label.

        Float32 [N, auxiliary_planes * rows * columns].
        """
        raise NotImplementedError(f"{self.name} has auxiliary_planes but no auxiliary")

    def play_forced(self, states: Array) -> Transition:
        """Play forced moves from unfinished states until none is left. Override only for speed."""
        return self._play_on(states, self.forced)

    def playout(self, states: Array, rng: np.random.Generator) -> Array:
        """The returns [N, players] of one random game from each state. Override only for speed."""
        return self._play_on(states, lambda rows: random_moves(self.legal(rows), rng))[1]

    def parse(self, text: str) -> Array:
        """The state [S] that a line of text describes; by default, move names from the start.

        `-` is the start itself.
        """
        state = self.reset(1, 1, np.random.default_rng(0))
        for name in text.split() if text.strip() != "-" else ():
            state = self.step(state, np.array([self.parse_move(state[0], name)]))[0]
        return state[0]

    def records(self, lines: Lines) -> Iterator[Record]:
        """The positions of a file; by default one a line, less blank lines and comments."""
        for number, line in lines:
            if is_content(line):
                yield number, line.strip()

    def variant_for(self, text: str) -> "Game":
        """The game that can parse a record, where a file may mix several sizes."""
        return self

    def move_name(self, move: int) -> str:
        return str(move)

    def parse_move(self, state: Array, name: str) -> int:
        """The legal move with this name."""
        legal = np.flatnonzero(self.legal(state[None])[0])
        if not len(legal):
            raise InputError(f"move {shown(name)} comes after the end of the game")
        for move in legal:
            if self.move_name(int(move)).lower() == name.lower():
                return int(move)
        raise InputError(f"{shown(name)} is not a legal move here")

    def move_record(self, state: Array, move: int) -> Any:
        """A move as `analyze` gives it in JSON."""
        return self.move_name(move)

    def move_text(self, state: Array, move: int) -> str:
        """A move as a person reads it, and as `enter_move` reads it back."""
        return self.move_name(move)

    def move_example(self, state: Array) -> str:
        """What a person is told to type."""
        legal = np.flatnonzero(self.legal(state[None])[0])
        return f"a move such as {self.move_name(int(legal[len(legal) // 2]))}"

    def enter_move(self, state: Array, text: str) -> tuple[Array, int]:
        """What a person typed: the state [S] to step from, and the move."""
        return state, self.parse_move(state, "".join(text.split()))

    def format_record(self, start: Array, moves: Sequence[int], suffix: str) -> str:
        """A game from the state `start` [S], as a file with one of `record_suffixes`."""
        raise NotImplementedError(f"{self.name} has record_suffixes but no format_record")

    def draw(self, state: Array) -> str:
        """A picture of one state [S] for the terminal."""
        return np.array2string(state)

    def _play_on(self, states: Array, choose: Callable[[Array], Array]) -> Transition:
        states = states.copy()
        returns = np.zeros((len(states), self.players), np.float32)
        done = np.zeros(len(states), bool)
        rows = np.arange(len(states))
        for _ in range(self.max_steps):
            if len(rows):
                moves = choose(states[rows])
                rows, moves = rows[moves != NO_MOVE], moves[moves != NO_MOVE]
            if not len(rows):
                break
            states[rows], rewards, done[rows] = self.step(states[rows], moves)
            returns[rows] += rewards
            rows = rows[~done[rows]]
        return states, returns, done


def is_content(line: str) -> bool:
    """Neither blank nor a comment."""
    return bool(line.strip(' \t,;"')) and not line.lstrip().startswith(("#", "//", "```"))


def offer_moves(
    game: Game, states: Array, scores: Array, threshold: float, noise: Array | None = None
) -> tuple[Array, Array]:
    """The states to step from and their logits [N, A], from the network's output.

    `noise` changes which moves are offered, but not their logits.
    """
    if not game.move_features:
        return states, scores
    states = game.candidates(states, scores if noise is None else scores + noise, threshold)
    return states, np.einsum("naf,nf->na", game.offered(states), scores)


def offer_at_random(game: Game, states: Array, rng: np.random.Generator) -> Array:
    """The states to step from, for a player with no network."""
    if not game.move_features:
        return states
    return game.candidates(states, rng.normal(size=(len(states), game.move_features)), np.inf)


def random_moves(legal: Array, rng: np.random.Generator) -> Array:
    """One uniformly random legal move [N] for each mask [N, A]."""
    return np.where(legal, rng.random(legal.shape), -1).argmax(axis=1)


def random_opening(game: Game, states: Array, lengths: Array, rng: np.random.Generator) -> Array:
    """Play up to `lengths` [N] random moves in each state, leaving out any that end the game."""
    states = states.copy()
    for played in range(lengths.max(initial=0)):
        rows = np.flatnonzero(lengths > played)
        offered = offer_at_random(game, states[rows], rng)
        after, _, done = game.step(offered, game.opening_moves(offered, rng))
        states[rows[~done]] = after[~done]
    return states


def level_number(game: Game, level: int | str, key: str) -> int:
    """The level with this number or name. `key` is what the user set it with."""
    text, names = str(level).lower(), game.level_names
    if text in names:
        return names.index(text) + 1
    if text not in map(str, range(1, game.levels + 1)):
        named = f" or one of {', '.join(names)}" if names else ""
        raise InputError(f"{key} must be between 1 and {game.levels}{named}, not {shown(text)}")
    return int(text)
