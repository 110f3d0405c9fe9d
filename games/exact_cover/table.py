"""The option-constraint table, from which everything else about a puzzle is derived."""

from typing import NamedTuple

import numpy as np

from games.game import Array

MAX_MEMBERS = 62
"""The options of a constraint are the bits of one int64, beside a flag and the sign."""


class Table(NamedTuple):
    covers: Array
    """[options, k]: the constraints that each option covers."""
    bits: Array
    """[options, k]: the option's bit among the members of each of those constraints."""
    members: Array
    """[constraints, most members]: the options that cover each constraint, padded with -1."""


def make_table(covers: Array) -> Table:
    """Build the table from the constraints [options, k] that each option covers."""
    sizes = np.bincount(covers.ravel())
    if sizes.min() < 1 or sizes.max() > MAX_MEMBERS:
        raise ValueError(f"each constraint needs 1 to {MAX_MEMBERS} options")
    members = np.full((len(sizes), sizes.max()), -1, np.int32)
    bits = np.zeros(covers.shape, np.int64)
    filled = [0] * len(sizes)
    for (option, slot), constraint in np.ndenumerate(covers):
        members[constraint, filled[constraint]] = option
        bits[option, slot] = 1 << filled[constraint]
        filled[constraint] += 1
    return Table(np.ascontiguousarray(covers, np.int32), bits, members)
