"""The option-constraint table, from which everything else about a puzzle is derived."""

from typing import NamedTuple

import numpy as np

from zerodojo.games.game import Array

MAX_MEMBERS = 62
"""The options of a constraint are the bits of one int64, beside a flag and the sign."""


class Table(NamedTuple):
    covers: Array
    """[options, k]: the constraints that each option covers. One with fewer repeats some."""
    bits: Array
    """[options, k]: the option's bit among the members of each of those constraints."""
    members: Array
    """[constraints, most members]: the options that cover each constraint, padded with -1."""
    widths: Array
    """[options]: how many different constraints each covers."""
    longest: int
    """No solution has more options than this."""


def make_table(covers: Array) -> Table:
    """Build the table from the constraints [options, k] that each option covers."""
    listed: list[list[int]] = [[] for _ in range(covers.max() + 1)]
    places = np.zeros(covers.shape, np.int64)
    for option, constraints in enumerate(covers.tolist()):
        for slot, constraint in enumerate(constraints):
            if constraint not in constraints[:slot]:
                listed[constraint].append(option)
            places[option, slot] = len(listed[constraint]) - 1
    sizes = [len(options) for options in listed]
    if min(sizes) < 1 or max(sizes) > MAX_MEMBERS:
        raise ValueError(f"each constraint needs 1 to {MAX_MEMBERS} options")
    members = np.array([options + [-1] * (max(sizes) - len(options)) for options in listed])
    widths = np.bincount(members[members >= 0])
    longest = len(members) // int(widths.min())
    return Table(covers.astype(np.int32, "C"), 1 << places, members.astype("i4"), widths, longest)


def coverage(table: Table, options: Array) -> Array:
    """[constraints]: how many of the bool `options` cover each."""
    return np.append(options, False)[table.members].sum(axis=1)
