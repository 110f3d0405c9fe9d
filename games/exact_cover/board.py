"""The working form of a position, and the deductions on it.

A board is one int64 per constraint: OPEN while it is uncovered, plus a bit per live member. The
board of two sets of chosen options together is the AND of their boards.
"""

from zerodojo.base.jit import inner_kernel, lowest_bit
from zerodojo.games.exact_cover.table import MAX_MEMBERS, Table
from zerodojo.games.game import NO_MOVE, Array

OPEN = 1 << MAX_MEMBERS
DEAD, STUCK, SOLVED = -1, 0, 1


@inner_kernel
def clear(table: Table, board: Array) -> None:
    """Make `board` the puzzle with nothing chosen."""
    board[:] = OPEN
    for option in range(len(table.covers)):
        for slot in range(table.covers.shape[1]):
            board[table.covers[option, slot]] |= table.bits[option, slot]


@inner_kernel
def is_live(table: Table, board: Array, option: int) -> bool:
    return board[table.covers[option, 0]] & table.bits[option, 0] != 0


@inner_kernel
def ban(table: Table, board: Array, option: int) -> None:
    for slot in range(table.covers.shape[1]):
        board[table.covers[option, slot]] &= ~table.bits[option, slot]


@inner_kernel
def choose(table: Table, board: Array, option: int) -> None:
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
def first_single(table: Table, board: Array) -> int:
    """An option that is the last one of some constraint: a naked or a hidden single."""
    for constraint in range(len(board)):
        live = board[constraint] & ~OPEN
        if live and not live & (live - 1):
            return table.members[constraint, lowest_bit(live)]
    return NO_MOVE


@inner_kernel
def choose_singles(table: Table, board: Array, trail: Array, length: int) -> tuple[int, int]:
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
def ban_locked(table: Table, board: Array) -> bool:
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
def _members_outside(table: Table, board: Array, constraint: int, second: int) -> int:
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
