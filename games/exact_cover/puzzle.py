"""A one-player Game made from an option-constraint table and its levels."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from games.errors import InputError
from games.exact_cover import generator
from games.exact_cover import states as rules
from games.exact_cover.table import make_table
from games.game import NO_MOVE, Array, Game, Transition


class Unsolvable(InputError):
    """A well-formed puzzle whose givens clash."""

    def __init__(self, puzzle: str, reason: str) -> None:
        super().__init__(reason)
        self.puzzle = puzzle


@dataclass(frozen=True)
class Level:
    technique: int
    """The least of the generator's techniques that solves the puzzle."""
    blank_share: float = 1.0
    """At most this share of the solution is left for the player."""


class ExactCoverPuzzle(Game):
    """A move chooses a live option. Covering everything gives 1; a dead end gives -1."""

    players = 1
    move_layout = "cells"

    def __init__(self, covers: Array, shape: tuple[int, int, int], grades: Sequence[Level]) -> None:
        """`covers` is [options, k]; `shape` lays the options out as planes, rows and columns."""
        self.table = make_table(covers)
        self.grades = grades
        self.levels = len(grades)
        self.actions = len(covers)
        self.max_steps = len(self.table.members) // covers.shape[1]
        self.observation_shape = shape
        self.auxiliary_planes = shape[0]

    @abstractmethod
    def format(self, state: Array) -> str:
        """One line that `parse` reads back."""

    def reset(self, level: int, count: int, rng: np.random.Generator) -> Array:
        grade = self.grades[level - 1]
        blanks = round(grade.blank_share * self.max_steps)
        seed = rng.integers(2**63, size=1)
        return self.from_givens(
            generator.generate(self.table, grade.technique, blanks, int(count), seed)
        )

    def from_givens(self, givens: Array) -> Array:
        """States from bool [N, options] givens that do not clash."""
        return rules.start(self.table, rules.pack(~givens, givens))

    def clash(self, givens: Array) -> int | None:
        """A constraint that bool [options] givens cover twice."""
        doubled = np.flatnonzero(np.bincount(self.table.covers[givens].ravel()) > 1)
        return int(doubled[0]) if len(doubled) else None

    def chosen(self, states: Array) -> Array:
        """Bool [N, options]: the givens and the moves so far."""
        return rules.chosen_options(states, self.actions)

    def solved(self, states: Array) -> Array:
        return self.chosen(states).sum(axis=1) == self.max_steps

    def solve_exactly(self, states: Array, limit: int = 2) -> tuple[Array, Array]:
        """The number of solutions [N], up to `limit`, and the first of each as a state."""
        return rules.solve(self.table, states, limit)

    def to_move(self, states: Array) -> Array:
        return np.zeros(len(states), np.int64)

    def legal(self, states: Array) -> Array:
        return rules.live_options(states, self.actions)

    def step(self, states: Array, moves: Array) -> Transition:
        return rules.step(self.table, states, np.ascontiguousarray(moves, np.int64))

    def observe(self, states: Array) -> Array:
        """The live options, which are all that the rest of the puzzle depends on."""
        return self.legal(states).view(np.uint8).reshape(-1, *self.observation_shape)

    def forced(self, states: Array) -> Array:
        """A naked or a hidden single."""
        return rules.singles(self.table, states)

    def play_forced(self, states: Array) -> Transition:
        return rules.step(self.table, states, np.full(len(states), NO_MOVE))

    def transform(self, states: Array, symmetry: int) -> Array:
        assert self.move_symmetries is not None
        sources = np.argsort(self.move_symmetries[symmetry])
        return rules.pack(self.legal(states)[:, sources], self.chosen(states)[:, sources])

    def auxiliary(self, states: Array, finals: Array) -> Array:
        """Whether each live option is in the final grid, if the player itself solved it."""
        labelled = self.legal(states) & self.solved(finals)[:, None]
        return np.where(labelled, self.chosen(finals), np.float32("nan"))
