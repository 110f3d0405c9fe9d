"""The option-constraint table, the easy deductions on it, and an exact solver by backtracking.

They work on a board: one int64 per constraint, which is OPEN while it is uncovered, plus a bit per
live member. The board of two sets of chosen options together is the AND of their boards.
"""

from typing import NamedTuple

import numpy as np

from zerodojo.base.jit import bit_count, copy_row, inner_kernel, kernel, lowest_bit, random_below
from zerodojo.games.game import Array

MAX_MEMBERS = 62
"""The options of a constraint are the bits of one int64, beside a flag and the sign."""


class CoverTable(NamedTuple):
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


def make_table(covers: Array) -> CoverTable:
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
    return CoverTable(covers.astype("i4", "C"), 1 << places, members.astype("i4"), widths, longest)


def coverage(table: CoverTable, options: Array) -> Array:
    """[constraints]: how many of the bool `options` cover each."""
    return np.append(options, False)[table.members].sum(axis=1)


OPEN = 1 << MAX_MEMBERS
DEAD, STUCK, SOLVED = -1, 0, 1


@inner_kernel
def clear(table: CoverTable, board: Array) -> None:
    """Make `board` the puzzle with nothing chosen."""
    board[:] = OPEN
    for option in range(len(table.covers)):
        for slot in range(table.covers.shape[1]):
            board[table.covers[option, slot]] |= table.bits[option, slot]


@inner_kernel
def is_live(table: CoverTable, board: Array, option: int) -> bool:
    return board[table.covers[option, 0]] & table.bits[option, 0] != 0


@inner_kernel
def ban(table: CoverTable, board: Array, option: int) -> None:
    for slot in range(table.covers.shape[1]):
        board[table.covers[option, slot]] &= ~table.bits[option, slot]


@inner_kernel
def choose(table: CoverTable, board: Array, option: int) -> None:
    """Cover the option's constraints, which rules out every option that shares one."""
    for slot in range(table.covers.shape[1]):
        constraint = table.covers[option, slot]
        live = board[constraint] & ~OPEN
        while live:
            ban(table, board, table.members[constraint, lowest_bit(live)])
            live &= live - 1
        board[constraint] = 0


@inner_kernel
def status(board: Array) -> int:
    """DEAD if an uncovered constraint has no option left, SOLVED if none is uncovered."""
    dead, uncovered = False, 0
    for word in board:
        dead |= word == OPEN
        uncovered |= word
    if dead:
        return DEAD
    return STUCK if uncovered else SOLVED


@inner_kernel
def choose_singles(table: CoverTable, board: Array, trail: Array, length: int) -> tuple[int, int]:
    """Choose singles until none is left, adding them to `trail`. Gives status and length."""
    # Once a full turn of the constraints has changed nothing, no single is left.
    constraint, unchanged = 0, 0
    while unchanged < len(board):
        word = board[constraint]
        live = word & ~OPEN
        unchanged += 1
        if (word != 0) & (live & (live - 1) == 0):
            if not live:
                return DEAD, length
            trail[length] = table.members[constraint, lowest_bit(live)]
            choose(table, board, trail[length])
            length += 1
            unchanged = 0
        constraint = constraint + 1 if constraint + 1 < len(board) else 0
    return status(board), length


@inner_kernel
def ban_locked(table: CoverTable, board: Array) -> bool:
    """Locked candidates: if all of a constraint's options cover a second, ban its others."""
    banned = False
    for constraint in range(len(board)):
        if not board[constraint] & ~OPEN:
            continue
        first = table.members[constraint, lowest_bit(board[constraint])]
        for second in table.covers[first]:
            if second == constraint:
                continue
            others = _members_outside(table, board, constraint, second)
            banned |= others != 0
            while others:
                ban(table, board, table.members[second, lowest_bit(others)])
                others &= others - 1
    return banned


@inner_kernel
def _members_outside(table: CoverTable, board: Array, constraint: int, second: int) -> int:
    """The live members of `second` outside `constraint`, or 0 unless it lies within `second`."""
    others = board[second] & ~OPEN
    live = board[constraint] & ~OPEN
    while live:
        option = table.members[constraint, lowest_bit(live)]
        bit = 0
        for slot in range(table.covers.shape[1]):
            if table.covers[option, slot] == second:
                bit = table.bits[option, slot]
        if not bit:
            return 0
        others &= ~bit
        live &= live - 1
    return others


UNKNOWN = -1
"""The count of a search that ran out of guesses."""


class Workspace(NamedTuple):
    stack: Array
    """A board for each open guess. The caller puts the position into row 0."""
    lengths: Array
    trail: Array
    solution: Array
    """The options that the solver chose in the first solution."""
    empty: Array
    """The board with nothing chosen."""


@kernel
def make_workspace(table: CoverTable) -> Workspace:
    constraints, choices = len(table.members), table.longest
    empty = np.empty(constraints, np.int64)
    clear(table, empty)
    return Workspace(
        np.empty((choices + 1, constraints), np.int64),
        np.empty(choices + 1, np.int64),
        np.empty(choices, np.int64),
        np.empty(choices, np.int64),
        empty,
    )


@inner_kernel
def deduce(table: CoverTable, work: Workspace, board: Array, with_locked: bool) -> int:
    """Go on for as long as singles, and perhaps locked candidates, allow. Gives the status."""
    while True:
        outcome, _ = choose_singles(table, board, work.trail, 0)
        if outcome != STUCK or not (with_locked and ban_locked(table, board)):
            return outcome


@inner_kernel
def _guess(table: CoverTable, board: Array, seed: Array, first: int) -> int:
    tightest, fewest = 0, 64
    for index in range(first, first + len(board)):
        constraint = index - len(board) * (index >= len(board))
        size = bit_count(board[constraint] & ~OPEN)
        if 0 < size < fewest:
            tightest, fewest = constraint, size
            if size == 2:
                break
    live = board[tightest]
    for _ in range(random_below(seed, fewest)):
        live &= live - 1
    return table.members[tightest, lowest_bit(live)]


@inner_kernel
def count_solutions(
    table: CoverTable, work: Workspace, limit: int, guesses: int, seed: Array
) -> tuple[int, int]:
    """Count the solutions of `work.stack[0]` up to `limit`; also gives the first one's length."""
    return backtrack(table, work, limit, guesses, seed, False, work.trail[:0])[:2]


@inner_kernel
def backtrack(
    table: CoverTable,
    work: Workspace,
    limit: int,
    guesses: int,
    seed: Array,
    is_fair: bool,
    uses: Array,
) -> tuple[int, int, int]:
    """The same, with the guesses that are left. `is_fair` breaks ties of constraints at random.

    Unless it is empty, `uses` [options] counts the solutions that each option is in.
    """
    found, solution_length, depth = 0, 0, 0
    work.lengths[0] = 0
    while depth >= 0 and found < limit:
        board = work.stack[depth]
        outcome, length = choose_singles(table, board, work.trail, work.lengths[depth])
        if outcome == STUCK:
            if not guesses:
                return UNKNOWN, solution_length, 0
            guesses -= 1
            option = _guess(table, board, seed, random_below(seed, len(board)) if is_fair else 0)
            copy_row(board, work.stack[depth + 1])
            ban(table, board, option)
            choose(table, work.stack[depth + 1], option)
            work.trail[length] = option
            work.lengths[depth], work.lengths[depth + 1] = length, length + 1
            depth += 1
            continue
        if outcome == SOLVED:
            if not found:
                copy_row(work.trail, work.solution)
                solution_length = length
            for step in range(length if len(uses) else 0):
                uses[work.trail[step]] += 1
            found += 1
        depth -= 1
    return found, solution_length, guesses
