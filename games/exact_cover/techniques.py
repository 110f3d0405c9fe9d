"""A puzzle's constraints as a person sees them, and the named ways to rule candidates out.

The ways are one argument. Some constraints, the bases, share no option, so they take an option
each. If those all lie within equally many other constraints, the covers, they use the
covers up, and every other option of the covers is ruled out.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial, reduce
from itertools import combinations
from operator import or_
from typing import Literal, NamedTuple

import numpy as np

from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle

Options = int
"""A set of options, with a bit for each."""
Form = Literal["cell", "row", "column", "box", "grid"]
_LINES = ("row", "column")
_SUBSETS = {2: "pair", 3: "triple"}


def as_options(numbers: Iterable[int]) -> Options:
    return sum(1 << int(number) for number in numbers)


def numbers_in(options: Options) -> Iterator[int]:
    while options:
        lowest = options & -options
        yield lowest.bit_length() - 1
        options ^= lowest


@dataclass(frozen=True, eq=False)
class Constraint:
    item: str | None
    unit: str
    form: Form
    family: int
    """Each option is in one constraint of each family, such as "a row has a colour"."""
    cells: frozenset[int]
    options: Options


Group = tuple[Constraint, ...]


def options_of(constraints: Iterable[Constraint]) -> Options:
    return reduce(or_, (one.options for one in constraints), 0)


class Constraints:
    """Of a puzzle whose options are laid out as one plane of cells for each symbol."""

    def __init__(self, game: ExactCoverPuzzle) -> None:
        _, self._rows, self._columns = game.observation_shape
        self.all = [self._describe(game, number) for number in range(len(game.table.members))]
        self.of_option = [[self.all[number] for number in row] for row in game.table.covers]
        self.cells = {min(one.cells): one for one in self.all if one.form == "cell"}
        self.units: list[tuple[Group, Group]] = [
            (tuple(self.cells[cell] for cell in sorted(items[0].cells)), items)
            for items in self._grouped(lambda one: one.unit)
        ]
        """The cells of each unit, with the items that they share out."""
        lines = self._grouped(lambda one: one.item)
        self.crossings: list[tuple[Group, Group]] = [
            (ours, theirs)
            for ours in lines
            for theirs in lines
            if ours[0].item == theirs[0].item
            and {ours[0].form, theirs[0].form} == {"row", "column"}
        ]
        """An item's rows with its columns, and its columns with its rows."""

    def cell_of(self, option: int) -> int:
        return option % (self._rows * self._columns)

    def _describe(self, game: ExactCoverPuzzle, number: int) -> Constraint:
        item, unit = game.constraint_name(number)
        members = [option for option in game.table.members[number].tolist() if option >= 0]
        cells = frozenset(map(self.cell_of, members))
        family = int(np.argmax(game.table.covers[members[0]] == number))
        form = self._form(cells) if item else "cell"
        return Constraint(item, unit, form, family, cells, as_options(members))

    def _form(self, cells: frozenset[int]) -> Form:
        if len({cell // self._columns for cell in cells}) == 1:
            return "row"
        if len({cell % self._columns for cell in cells}) == 1:
            return "column"
        return "grid" if len(cells) == self._rows * self._columns else "box"

    def _grouped(self, key: Callable[[Constraint], object]) -> list[Group]:
        groups = defaultdict(list)
        for one in self.all:
            if one.item:
                groups[one.family, key(one)].append(one)
        return [tuple(group) for group in groups.values()]


@cache
def constraints_of(game: ExactCoverPuzzle) -> Constraints:
    return Constraints(game)


class Elimination(NamedTuple):
    technique: str
    bases: Group
    covers: Group

    def removes(self, live: Options) -> Options:
        """Nothing, unless the pattern holds among the `live` options."""
        inside, covered = options_of(self.bases), options_of(self.covers)
        return 0 if live & inside & ~covered else live & covered & ~inside


def _locked_candidates(constraints: Constraints, live: Options) -> Iterator[Elimination]:
    # Boxes come first, as pointing is easier to see than claiming.
    for base in sorted(constraints.all, key=lambda one: one.form != "box"):
        if left := base.options & live:
            for cover in constraints.of_option[next(numbers_in(left))]:
                if not left & ~cover.options and cover.options & live != left:
                    technique = "locked candidates"
                    if base.form == "box" and cover.form in _LINES:
                        technique += " (pointing)"
                    elif base.form in _LINES and cover.form == "box":
                        technique += " (claiming)"
                    yield Elimination(technique, (base,), (cover,))


def _naked_subsets(size: int, constraints: Constraints, live: Options) -> Iterator[Elimination]:
    for cells, items in constraints.units:
        yield from _confined(f"naked {_SUBSETS[size]}", cells, items, size, live)


def _hidden_subsets(size: int, constraints: Constraints, live: Options) -> Iterator[Elimination]:
    for cells, items in constraints.units:
        yield from _confined(f"hidden {_SUBSETS[size]}", items, cells, size, live)


def _x_wings(constraints: Constraints, live: Options) -> Iterator[Elimination]:
    for ours, theirs in constraints.crossings:
        yield from _confined("X-wing", ours, theirs, 2, live)


def _confined(
    technique: str, bases: Group, covers: Group, size: int, live: Options
) -> Iterator[Elimination]:
    reach = {}
    for base in bases:
        if left := base.options & live:
            touched = {cover for cover in covers if cover.options & left}
            if len(touched) <= size:
                reach[base] = touched
    for chosen in combinations(reach, size):
        touched = set().union(*(reach[base] for base in chosen))
        if len(touched) == size:
            pattern = Elimination(technique, chosen, tuple(one for one in covers if one in touched))
            if pattern.removes(live):
                yield pattern


FINDERS: tuple[Callable[[Constraints, Options], Iterator[Elimination]], ...] = (
    _locked_candidates,
    partial(_naked_subsets, 2),
    partial(_hidden_subsets, 2),
    partial(_naked_subsets, 3),
    partial(_hidden_subsets, 3),
    _x_wings,
)
"""The easiest first. Each gives only patterns that remove something."""
