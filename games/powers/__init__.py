"""The optional powers of a game. Each is a base class that the game adds.

Code asks for one with `isinstance(game, Symmetries)`, and never for a particular game.
In the shapes, N is the batch, S the length of a state and A the number of actions.
"""

from abc import ABCMeta, abstractmethod
from functools import cache
from inspect import get_annotations
from numbers import Integral
from typing import Any

import numpy as np

from zerodojo.games.game import CHANCE, NO_MOVE, Array, Game, MoveLists, Transition


class PowerType(ABCMeta):
    def __new__(cls, name: str, bases: tuple[type, ...], *rest: Any, **options: Any) -> Any:
        # Python refuses a base that stands before its own subclass, as in `(Game, Symmetries)`.
        implied = {one for base in bases for one in base.__mro__[1:]}
        kept = tuple(base for base in bases if base not in implied)
        return super().__new__(cls, name, kept, *rest, **options)

    def __instancecheck__(cls, game: object) -> bool:
        if cls is not Chance:
            return cls in type(game).__mro__
        outcomes = getattr(game, "outcomes", 0)
        return hasattr(game, "chances") and isinstance(outcomes, Integral) and bool(outcomes)


class Power(Game, metaclass=PowerType):
    """The base of all powers."""


class Symmetries(Power):
    """Turns or mirrors of the board. Each training sample is shown under a random one."""

    move_symmetries: Array
    """[symmetries, A]: the move that each move becomes. Row 0 is the identity."""

    @abstractmethod
    def transform(self, states: Array, symmetry: int) -> Array:
        """The states under the symmetry in row `symmetry` of `move_symmetries`."""


class Chance(Power):
    """Dice are thrown, or tiles drawn, for all to see.

    There `to_move` gives CHANCE, and `step` takes the outcome as its move. Neither `legal` nor
    `observe` is asked of such a state. A game has this power if it has `chances` and `outcomes`
    is above 0, even without the base class.
    """

    outcomes: int
    """Outcomes are numbered from 0 to `outcomes` - 1."""

    @abstractmethod
    def chances(self, states: Array) -> Array:
        """Float [N, outcomes] for chance states: each row adds up to 1."""


class Goal(Power):
    """A one-player game says what counts as solved. Without this, a positive return does."""

    @abstractmethod
    def solved(self, states: Array) -> Array:
        """Bool [N], for finished states."""


class ImperfectInformation(Power):
    """A player cannot see all of a state, so the search samples what is hidden.

    A game of several players also needs `seen_by` and `viewer`.
    """

    @abstractmethod
    def resample(self, states: Array, rng: np.random.Generator) -> Array:
        """The states with all that the player to move cannot see drawn anew.

        The result must depend on nothing but what that player sees, and on `rng`.
        """

    def seen_by(self, states: Array, players: Array) -> Array:
        """The states, marked so that `observe` and `viewer` give these players [N]."""
        if self.players > 1:
            raise NotImplementedError(f"{self.name} has imperfect information but no seen_by")
        return states

    def viewer(self, states: Array) -> Array:
        """The player [N] whose view `observe` gives."""
        return self.to_move(states)


class CandidateMoves(Power):
    """There are too many moves to number, so a move is one of A slots in the state.

    The network gives F scores, and a slot's logit is their product with its features.
    Only the sampling search fills the slots, so the game must add `ImperfectInformation` too.
    """

    move_features: int
    """F."""

    @property
    def policy_size(self) -> int:
        return self.move_features

    @abstractmethod
    def candidates(self, states: Array, scores: Array, threshold: float) -> Array:
        """The states with their slots filled: the best moves by `scores` [N, F], none of them more
        than `threshold` behind the first.
        """

    @abstractmethod
    def offered(self, states: Array) -> Array:
        """[N, A, F]: the features of the move in each slot."""


class Alternatives(Power):
    """Advice shows other moves beside the agent's, and how to carry each one out."""

    @abstractmethod
    def alternatives(self, states: Array) -> dict[str, tuple[Array, Array]]:
        """By name, the states to step from and the moves [N]."""

    @abstractmethod
    def move_steps(self, state: Array, move: int) -> list[str]:
        """In sentences."""


class Scorings(Power):
    """The same moves can be played for other rewards. A model keeps those that it learnt."""

    scoring: str
    official_scoring: str
    """What the commands play for, unless they are told a `rule`."""

    @abstractmethod
    def scored_by(self, scoring: str | None) -> Game:
        """None is the scoring that the game had before it had several."""


class FewerPlayers(Power):
    """A state may leave the last seats empty, so that one run trains for any number of players."""

    @abstractmethod
    def reset_for(self, seated: Array, level: int, rng: np.random.Generator) -> Array:
        """Starting states with `seated` [N] players."""

    @abstractmethod
    def seated(self, states: Array) -> Array:
        """[N]."""


class ForcedMoves(Power):
    """Some moves need no search, and are played without asking the network."""

    @abstractmethod
    def forced(self, states: Array) -> Array:
        """A move [N] that is provably as good as any other, or NO_MOVE."""

    def play_forced(self, states: Array) -> Transition:
        """Play forced moves from unfinished states until none is left. Override only for speed."""
        states = states.copy()
        returns = np.zeros((len(states), self.players), np.float32)
        done = np.zeros(len(states), bool)
        rows = np.arange(len(states))
        for _ in range(self.max_steps):
            if len(rows) and isinstance(self, Chance):
                rows = rows[self.to_move(states[rows]) != CHANCE]
            if len(rows):
                moves = self.forced(states[rows])
                rows, moves = rows[moves != NO_MOVE], moves[moves != NO_MOVE]
            if not len(rows):
                break
            states[rows], rewards, done[rows] = self.step(states[rows], moves)
            returns[rows] += rewards
            rows = rows[~done[rows]]
        return states, returns, done


class Pruning(Power):
    """The search may leave out moves that are provably no better than the rest."""

    prunes_in_matches: bool = True
    """Whether play with several players does so. In training, `search.narrow` decides."""

    @abstractmethod
    def branches(self, states: Array, legal: Array, logits: Array) -> Array:
        """Bool [N, A]: some of the legal moves, among which a best one provably is.

        The network's `logits` [N, A] may guide the choice. With few, the search proves more.
        """


class Solver(Power):
    """An exact search for wins. It backs play, and never training."""

    @abstractmethod
    def winning_lines(self, states: Array, effort: int) -> Array:
        """[N, L]: moves by which the player to move provably wins, padded with NO_MOVE.

        `effort` bounds the positions tried for each state.
        """


class Transpositions(Power):
    """A state holds things that do not matter for play, such as the last move.

    The search for play merges equal states. With this it also merges those that differ only so.
    """

    @abstractmethod
    def position_of(self, states: Array) -> Array:
        """[N, P]: rows that are equal only for states from which play goes on in the same way."""


class Baselines(Power):
    """Simple players of the game's own, to measure a network against."""

    baseline_names: tuple[str, ...]

    @abstractmethod
    def baseline_moves(
        self, name: str, states: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """The states to step from [N, S], and the moves [N] of one of `baseline_names`."""


class AuxiliaryTargets(Power):
    """The network also learns to predict planes that are drawn from an episode's last state."""

    auxiliary_planes: int

    @abstractmethod
    def auxiliary(self, states: Array, finals: Array) -> Array:
        """Float32 [N, auxiliary_planes * rows * columns] in 0..1, NaN where there is no label."""


class BoardSizes(Power):
    """The lower levels play on smaller boards, in the middle of the full one."""

    @abstractmethod
    def board_margins(self, observations: Array) -> Array:
        """[N]: the width of the unused border around each board."""


class CompactStorage(Power):
    """The replay keeps shorter rows, as a state holds things that can be worked out again."""

    @abstractmethod
    def to_stored(self, states: Array) -> Array:
        """The shorter rows."""

    @abstractmethod
    def from_stored(self, rows: Array) -> Array:
        """States with the same observations and legal moves as those that were stored."""


class OlderStorage(CompactStorage):
    """An earlier version of the game stored rows of another type, which a replay may still hold."""

    restores_states = True
    """False if a stored row gives only what training asks, and cannot be drawn or played on."""

    @abstractmethod
    def upgrade_stored(self, rows: Array) -> Array:
        """Rows of either form, in today's."""


class StoredShortcuts(Symmetries, AuxiliaryTargets, CompactStorage):
    """Restoring a state is slow, and the learner can do with the stored rows for these two."""

    @abstractmethod
    def transform_stored(self, rows: Array, symmetries: Array) -> Array:
        """Each stored row under its one of `symmetries` [N]."""

    @abstractmethod
    def auxiliary_from_stored(self, rows: Array, final_rows: Array) -> Array:
        """What `auxiliary` gives for the states of these rows."""


class FastPlayouts(Power):
    """Random games are played faster than `legal` and `step` would play them."""

    @abstractmethod
    def playout(self, states: Array, rng: np.random.Generator) -> Array:
        """The returns [N, players] of one random game from each state."""


class ListedMoves(Power):
    """The legal moves are listed at a cost that does not grow with `actions`."""

    @abstractmethod
    def legal_lists(self, states: Array) -> MoveLists: ...


class Openings(Power):
    """Random openings are made of sensible moves, such as those near the centre."""

    @abstractmethod
    def opening_moves(self, states: Array, rng: np.random.Generator) -> Array:
        """A random legal move [N]."""


def policy_size(game: Game) -> int:
    """How many logits or scores the network gives."""
    return game.policy_size


def auxiliary_planes(game: Game) -> int:
    return game.auxiliary_planes if isinstance(game, AuxiliaryTargets) else 0


def to_stored(game: Game, states: Array) -> Array:
    return game.to_stored(states) if isinstance(game, CompactStorage) else states


def from_stored(game: Game, rows: Array) -> Array:
    return game.from_stored(rows) if isinstance(game, CompactStorage) else rows


def with_bases(game: Game, *bases: type) -> Any:
    """A view of the game, which shares its attributes and also has these base classes."""
    view = object.__new__(type(game))
    view.__class__, view.__dict__ = _subclass(type(game), *bases), vars(game)
    return view


@cache
def _subclass(kind: type, *bases: type) -> Any:
    names = {"__module__": kind.__module__, "__qualname__": kind.__qualname__}
    return type(kind.__name__, (kind, *bases), names)


def missing_attributes(game: Game) -> list[str]:
    """Those that `Game` and the game's powers declare with no default, and that it has not set."""
    kinds = [Game, *(kind for kind in type(game).__mro__ if Power in kind.__bases__)]
    needed = (key for kind in kinds for key in get_annotations(kind) if not hasattr(kind, key))
    return [key for key in needed if getattr(game, key, None) is None]
