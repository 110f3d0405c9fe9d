"""The way to the next move by named techniques, and how it is taught: where, what and why."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from zerodojo.base.errors import listed
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.exact_cover.techniques import (
    FINDERS,
    Constraint,
    Constraints,
    Elimination,
    Options,
    as_options,
    constraints_of,
    numbers_in,
    options_of,
)
from zerodojo.games.game import Array

_EASE_OF_SINGLES = ("box", "row", "column", "cell", "grid")


class Chain(NamedTuple):
    """Some eliminations, and then a single."""

    start: Options
    """The candidates before the first pattern."""
    patterns: list[Elimination]
    single: Constraint
    """It has one option left after the patterns, and more if any of them is left out."""


def find_chain(constraints: Constraints, legal: Options, crossed_out: Options = 0) -> Chain | None:
    """None where the techniques lead to no move.

    Of what a person has `crossed_out`, only what the techniques prove is taken as done.
    """
    start = live = _without_proven(constraints, legal, crossed_out)
    found: list[tuple[int, Elimination]] = []
    while not (singles := _singles(constraints, live)):
        if not (easiest := _easiest_patterns(constraints, live)):
            return None
        found += easiest
        live = _after([pattern for _, pattern in easiest], live)

    def effort(needed: list[tuple[int, Elimination]], single: Constraint) -> tuple[int, bool, int]:
        unit = _fullest_unit(constraints, single, live)
        ends_a_unit = single.form == "cell" and _open_cells(constraints, unit, live) == 1
        cost = sum(rank + 1 for rank, _ in needed)
        return cost, not ends_a_unit, _EASE_OF_SINGLES.index(single.form)

    needed, single = min(
        ((_needed(found, start, single), single) for single in singles),
        key=lambda way: effort(*way),
    )
    return Chain(start, [pattern for _, pattern in needed], single)


def _fullest_unit(constraints: Constraints, one: Constraint, live: Options) -> Constraint:
    """Where a person would notice `one`: in its own unit, or in a cell's fullest."""
    if one.form != "cell":
        return one
    around = constraints.of_option[next(numbers_in(one.options))]
    units = [other for other in around if other.form != "cell"]
    return min(units, key=lambda unit: _open_cells(constraints, unit, live), default=one)


def _open_cells(constraints: Constraints, unit: Constraint, live: Options) -> int:
    return sum(bool(constraints.cells[cell].options & live) for cell in unit.cells)


def _singles(constraints: Constraints, live: Options) -> list[Constraint]:
    return [one for one in constraints.all if (one.options & live).bit_count() == 1]


def _without_proven(constraints: Constraints, live: Options, claimed: Options) -> Options:
    while claimed & live and not _singles(constraints, live):
        proven = 0
        for finder in FINDERS:
            for pattern in finder(constraints, live):
                proven |= pattern.removes(live) & claimed
        if not proven:
            break
        live &= ~proven
    return live


def _easiest_patterns(constraints: Constraints, live: Options) -> list[tuple[int, Elimination]]:
    for rank, finder in enumerate(FINDERS):
        if patterns := [(rank, pattern) for pattern in finder(constraints, live)]:
            return patterns
    return []


def _after(patterns: Sequence[Elimination], live: Options) -> Options:
    for pattern in patterns:
        live &= ~pattern.removes(live)
    return live


def _needed(
    found: list[tuple[int, Elimination]], start: Options, single: Constraint
) -> list[tuple[int, Elimination]]:
    """Drops each pattern that the single can do without, trying the hardest first."""
    kept = dict(enumerate(found))
    for index in sorted(kept, key=lambda index: (found[index][0], index), reverse=True):
        rest = [pattern for other, (_, pattern) in kept.items() if other != index]
        if (_after(rest, start) & single.options).bit_count() == 1:
            del kept[index]
    return list(kept.values())


@dataclass(frozen=True)
class Deduction:
    """Cells are numbered row by row, and candidates are named as moves."""

    technique: str
    where: str
    area: frozenset[int]
    """The cells of `where`."""
    reason: str
    """A single's reason does not give its move away."""
    pattern: tuple[str, ...]
    """The candidates that make up the pattern. A single has only its move."""
    excluded: tuple[str, ...]
    """What an elimination removes. For a single, the move's rivals, which are all gone."""
    candidates: tuple[str, ...]
    """All that were left before it."""


@dataclass(frozen=True)
class Lesson:
    eliminations: tuple[Deduction, ...]
    single: Deduction

    @property
    def move(self) -> str:
        return self.single.pattern[0]


def find_lesson(
    game: ExactCoverPuzzle, state: Array, crossed_out: Collection[str] = ()
) -> Lesson | None:
    """None where the techniques lead to no move. `crossed_out` is checked, never believed."""
    constraints = constraints_of(game)
    names = {
        move: game.move_name(move) for move in np.flatnonzero(game.legal(state[None])).tolist()
    }
    claimed = as_options(move for move, name in names.items() if name in crossed_out)
    if (chain := find_chain(constraints, as_options(names), claimed)) is None:
        return None
    live = chain.start

    def named(options: Options) -> tuple[str, ...]:
        return tuple(names.get(move) or game.move_name(move) for move in numbers_in(options))

    def taught(
        technique: str, units: Iterable[Constraint], reason: str, own: Options, excluded: Options
    ) -> Deduction:
        places = {_fullest_unit(constraints, one, live) for one in units}
        where = listed(one.unit for one in sorted(places, key=lambda one: min(one.cells)))
        area = frozenset().union(*(one.cells for one in places))
        return Deduction(
            technique, where, area, reason, named(own & live), named(excluded), named(live)
        )

    eliminations = []
    for pattern in chain.patterns:
        technique, bases, covers = pattern
        units = covers if bases[0].form in ("cell", "grid") else bases
        removed = pattern.removes(live)
        eliminations.append(taught(technique, units, _reason(pattern), options_of(bases), removed))
        live &= ~removed
    single = chain.single
    technique, reason = "naked single", f"{single.unit} has only one candidate left"
    if single.item:
        technique, reason = "hidden single", f"{single.item} fits only one cell of {single.unit}"
    last = taught(technique, [single], reason, single.options, single.options & ~live)
    return Lesson(tuple(eliminations), last)


def _reason(pattern: Elimination) -> str:
    _, bases, covers = pattern
    base, cover = bases[0], covers[0]
    ours, theirs = (listed(one.unit for one in group) for group in (bases, covers))
    if base.form == "cell":
        items = listed(str(one.item) for one in covers)
        if len(bases) == 1:
            return f"{ours} must be {items}, so no other cell of {theirs} can be"
        return f"{ours} can hold only {items}, so no other cell of {theirs} can hold those"
    items = listed(str(one.item) for one in bases)
    if cover.form == "cell":
        if len(bases) == 1:
            return f"in {ours}, {items} fits only {theirs}, so that cell must be {items}"
        return f"in {ours}, {items} fit only {theirs}, so those cells can hold nothing else"
    if base.item != cover.item:
        return (
            f"wherever {items} stands in {ours}, it also puts {cover.item} in {theirs},"
            " so no other candidate can do that"
        )
    if len(bases) == 1:
        return f"in {ours}, {items} fits only in {theirs}, so the rest of {theirs} cannot hold it"
    return (
        f"in {ours}, {items} fits only in {theirs}. Each {base.form} takes one of the two"
        f" {cover.form}s, so the rest of those {cover.form}s cannot hold it"
    )
