"""A user's own exact-cover puzzle, from a table of named options and its levels."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence

import numpy as np

from zerodojo.base.errors import InputError, shown
from zerodojo.games.exact_cover.puzzle import ConstraintName, ExactCoverPuzzle, Level
from zerodojo.games.exact_cover.solver import MAX_MEMBERS
from zerodojo.games.game import Array
from zerodojo.games.powers.notation import without_comment

MAX_OPTIONS = 20_000
_NAME = re.compile(r"[^\s,;#!]+")


class TablePuzzle(ExactCoverPuzzle):
    """Choose options so that each constraint is covered once, or if it is `optional` at most once.

    A puzzle is written as the names of its given options. Everything else follows from the table.
    """

    def __init__(
        self,
        options: Mapping[str, Iterable[Hashable]],
        levels: Sequence[Level],
        optional: Iterable[Hashable] = (),
    ) -> None:
        rows = {name: list(dict.fromkeys(row)) for name, row in options.items()}
        spare = list(dict.fromkeys(optional))
        _check(rows, levels, spare)
        self._numbers = {name: number for number, name in enumerate(rows)}
        # Leaving an optional constraint alone is one more option, which covers only that.
        rows |= {"!" + "-".join(_words(constraint).split()): [constraint] for constraint in spare}
        self._names = list(rows)
        self._constraints = list(dict.fromkeys(one for row in rows.values() for one in row))
        numbers = {constraint: number for number, constraint in enumerate(self._constraints)}
        width = max(map(len, rows.values()))
        covers = [np.resize([numbers[one] for one in row], width) for row in rows.values()]
        super().__init__(np.stack(covers), (len(rows), 1, 1), levels)
        self.givable = len(options)

    def constraint_name(self, constraint: int) -> ConstraintName:
        return ConstraintName(None, _words(self._constraints[constraint]))

    def names(self, state: Array) -> list[str]:
        """The options that are chosen in one state [S]."""
        chosen = self.chosen(state[None])[0, : self.givable]
        return [self._names[option] for option in np.flatnonzero(chosen)]

    def format(self, state: Array) -> str:
        return ",".join(self.names(state)) or "-"

    def parse(self, text: str) -> Array:
        """A solution after the givens, as `generate` prints it, is ignored."""
        first, *rest = [_NAME.findall(field) for field in without_comment(text).split()] or [[]]
        if len(rest) == 1 and set(first) - {"-"} < set(rest[0]) and len(rest[0]) > 1:
            rest = []
        names = [name.strip('"') for field in (first, *rest) for name in field if name != "-"]
        if unknown := [name for name in names if name not in self._numbers]:
            raise InputError(f"{shown(unknown[0])} is not an option of {self.name}")
        givens = np.isin(np.arange(self.actions), [self._numbers[name] for name in names])
        return self.checked_start(",".join(names), givens)

    def move_name(self, move: int) -> str:
        return self._names[move]

    def draw(self, state: Array) -> str:
        return " ".join(self.names(state)) or "-"


def _words(constraint: Hashable) -> str:
    return " ".join(map(str, constraint)) if isinstance(constraint, tuple) else str(constraint)


def _check(
    rows: Mapping[str, Sequence[Hashable]], levels: Sequence[Level], optional: Sequence[Hashable]
) -> None:
    if not 1 <= len(rows) <= MAX_OPTIONS:
        raise InputError(f"a table has 1 to {MAX_OPTIONS:,} options, not {len(rows):,}")
    if not levels or not all(isinstance(level, Level) for level in levels):
        raise InputError("levels must be a list of one Level or more")
    for name, row in rows.items():
        if not isinstance(name, str) or not _NAME.fullmatch(name) or name == "-":
            raise InputError(f"option {shown(str(name))} needs a name with no space or , ; # !")
        if not set(row) - set(optional):
            raise InputError(f"option {shown(name)} covers no constraint that must be covered")
    sizes = Counter(optional) + Counter(one for row in rows.values() for one in row)
    constraint, size = sizes.most_common(1)[0]
    if size > MAX_MEMBERS:
        raise InputError(f"{_words(constraint)} has {size} options; the limit is {MAX_MEMBERS}")
