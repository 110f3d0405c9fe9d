"""The power of being an exact-cover puzzle: the rules follow from an option-constraint table."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from zerodojo.base.checks import check_choice, check_range
from zerodojo.base.errors import InputError
from zerodojo.games.exact_cover import generator
from zerodojo.games.exact_cover import states as rules
from zerodojo.games.exact_cover.solver import coverage, make_table
from zerodojo.games.game import NO_MOVE, Array, Transition
from zerodojo.games.powers import AuxiliaryTargets, ForcedMoves, Pruning, Symmetries
from zerodojo.games.powers.notation import Notation

BRED = "bred"
"""The name of what lies above a puzzle's top level."""
MOST_GUESSES = 2_000_000
"""The exact solver gives up after this many: seconds on 16x16, and more than a 9x9 needs."""


class Unsolvable(InputError):
    """A well-formed puzzle whose givens clash, or leave some constraint no option."""

    def __init__(self, puzzle: str, reason: str) -> None:
        super().__init__(reason)
        self.puzzle = puzzle


@dataclass(frozen=True)
class Level:
    """A grade of puzzles, each of which has one solution."""

    technique: str = "singles"
    """The least that solves it: `singles`, `locked candidates` or `backtracking`."""
    blank_share: float = 1.0
    """At most this share of the solution is left for the player."""

    def __post_init__(self) -> None:
        check_choice("a level's technique", self.technique, generator.TECHNIQUES)
        check_range("a level's blank_share", self.blank_share, 0, 1)


class ConstraintName(NamedTuple):
    """A constraint in words: `item` must stand once in `unit`. With no item, the unit is a cell."""

    item: str | None
    unit: str


class ExactCoverPuzzle(ForcedMoves, Pruning, AuxiliaryTargets, Notation):
    """A move chooses a live option. Covering everything gives 1; a dead end gives -1."""

    players, typical_points = 1, 0
    move_layout = "cells"
    LIVE, CHOSEN = 1, 2
    """An option's mark in an observation; 0 is one that is ruled out."""
    prunes_in_matches = False

    def __init__(self, covers: Array, shape: tuple[int, int, int], grades: Sequence[Level]) -> None:
        """`covers` is [options, k]; `shape` lays the options out as planes, rows and columns."""
        self.table = make_table(covers)
        self.grades = grades
        self.levels = len(grades)
        self.actions = self.givable = len(covers)
        self._words = -(-self.actions // 64)
        self.max_steps = self.table.longest
        self.observation_shape = shape
        self.auxiliary_planes = shape[0]

    @abstractmethod
    def format(self, state: Array) -> str:
        """One line that `parse` reads back."""

    def position_text(self, state: Array, start: Array, moves: Sequence[Any]) -> str:
        return self.format(state)

    def position_history(self, text: str, state: Array) -> tuple[Array, list[str]]:
        return state, []

    def position_winner(self, state: Array) -> int | None:
        return 0 if self.solved(state[None])[0] else None

    def constraint_name(self, constraint: int) -> ConstraintName:
        return ConstraintName(None, f"constraint {constraint}")

    def reset(self, level: int, count: int, rng: np.random.Generator) -> Array:
        grade = self.grades[level - 1]
        demands = generator.TECHNIQUES.index(grade.technique), float(grade.blank_share)
        seed = rng.integers(2**63, size=1)
        try:
            givens = generator.generate(self.table, *demands, self.givable, int(count), seed)
        except ValueError as error:
            raise InputError(f"level {level} of {self.name}: {error}") from None
        return self.from_givens(givens)

    def breeding_parts(self) -> Sequence["ExactCoverPuzzle"]:
        """What can be bred for it. A puzzle with its own `reset` may need more than givens."""
        return [self] if type(self).reset is ExactCoverPuzzle.reset else []

    def from_part(self, index: int, givens: Array) -> Array:
        """States from the givens of one of `breeding_parts`."""
        return self.from_givens(givens)

    def from_givens(self, givens: Array, allowed: Array | bool = True) -> Array:
        """States from bool [N, options] givens that do not clash, and the options to consider."""
        return rules.start(self.table, rules.pack(~givens & allowed, givens))

    def with_chosen(self, states: Array, chosen: Array) -> Array:
        """The states with these [N, options] chosen in place of their own, and the same notes."""
        return np.hstack([self.from_givens(chosen), self.notes(states)])

    def checked_start(self, text: str, givens: Array, allowed: Array | bool = True) -> Array:
        """The state [S] of one puzzle as a user gave it, unless it plainly has no solution."""
        covered = coverage(self.table, givens)
        if covered.max() > 1:
            item, unit = self.constraint_name(int(covered.argmax()))
            raise Unsolvable(text, f"{item or 'a value'} is given twice in {unit}")
        states = self.from_givens(givens[None], allowed)
        if not covered.all() and not self.legal(states).any():
            live = (covered[self.table.covers] == 0).all(axis=1) & allowed
            reachable = covered + coverage(self.table, live)
            item, unit = self.constraint_name(int(reachable.argmin()))
            raise Unsolvable(
                text, f"no place for {item} in {unit}" if item else f"nothing fits {unit}"
            )
        return states[0]

    def explain_forced(self, state: Array, move: int) -> str:
        """Why `move`, a single in the state [S], has to be played."""
        live = np.append(self.legal(state[None])[0], False)
        constraints = self.table.covers[move]
        sizes = live[self.table.members[constraints]].sum(axis=1)
        item, unit = self.constraint_name(int(constraints[sizes.argmin()]))
        return f"only place for {item} in {unit}" if item else f"only option left for {unit}"

    def naked_singles(self, states: Array) -> Array:
        """Bool [N, cells]: one option is left. An option's first constraint is its cell."""
        cells = self.table.members[np.unique(self.table.covers[:, 0])]
        live = np.pad(self.legal(states), ((0, 0), (0, 1)))
        return live[:, cells].sum(axis=2) == 1

    def chosen(self, states: Array) -> Array:
        """Bool [N, options]: the givens and the moves so far."""
        return rules.unpack(states[:, self._words :], self.actions)

    def notes(self, states: Array) -> Array:
        """The words after the live and the chosen options, which are the puzzle's own."""
        return states[:, 2 * self._words :]

    def solved(self, states: Array) -> Array:
        return self.chosen(states) @ self.table.widths == len(self.table.members)

    def solve_exactly(self, states: Array, limit: int = 2) -> tuple[Array, Array]:
        """The number of solutions [N], up to `limit` or UNKNOWN, and the first as a state."""
        return rules.solve(self.table, states, limit, MOST_GUESSES)

    def to_move(self, states: Array) -> Array:
        return np.zeros(len(states), np.int64)

    def legal(self, states: Array) -> Array:
        return rules.unpack(states, self.actions)

    def step(self, states: Array, moves: Array) -> Transition:
        return rules.step(self.table, states, np.ascontiguousarray(moves, np.int64))

    def observe(self, states: Array) -> Array:
        marks = self.legal(states).view(np.uint8) + self.CHOSEN * self.chosen(states).view(np.uint8)
        return marks.reshape(-1, *self.observation_shape)

    def one_hot(self, states: Array) -> Array:
        """The grid as a person sees it, bool [N, planes, rows, columns]: blanks, then symbols."""
        chosen = self.chosen(states).reshape(-1, *self.observation_shape)
        return np.concatenate([~chosen.any(axis=1, keepdims=True), chosen], axis=1)

    def forced(self, states: Array) -> Array:
        """A naked or a hidden single."""
        return rules.singles(self.table, states)

    def branches(self, states: Array, legal: Array, logits: Array) -> Array:
        """Every solution has one option of each constraint: those of the clearest constraint."""
        return rules.clearest_constraint(
            self.table, legal, np.ascontiguousarray(logits, np.float32)
        )

    def play_forced(self, states: Array) -> Transition:
        return rules.step(self.table, states, np.full(len(states), NO_MOVE))

    def transform(self, states: Array, symmetry: int) -> Array:
        """Serves any `Symmetries` that a puzzle adds, as they only permute its options."""
        assert isinstance(self, Symmetries)
        sources = np.argsort(self.move_symmetries[symmetry])
        return rules.pack(self.legal(states)[:, sources], self.chosen(states)[:, sources])

    def auxiliary(self, states: Array, finals: Array) -> Array:
        """Whether each live option is in the final grid, if the player itself solved it."""
        labelled = self.legal(states) & self.solved(finals)[:, None]
        return np.where(labelled, self.chosen(finals), np.float32("nan"))
