"""The replies that threats force, which spare the search all other moves."""

from zerodojo.base.jit import clear_row, copy_row, inner_kernel
from zerodojo.games.game import NO_MOVE, Array
from zerodojo.games.renju import lines
from zerodojo.games.renju.layout import (
    BEST_GRADE,
    MAKES_FIVE,
    MAKES_FOUR,
    STONES,
    SUSPECT,
    WHITE,
    WINS_SOON,
    fresh_shape,
    grade,
    is_allowed,
    line_through,
    points_of,
    shapes_of,
    size_of,
    turn_of,
)


@inner_kernel
def find_grade(state: Array, colour: int, wanted: int) -> int:
    """The first point of this grade that the colour may play, or NO_MOVE."""
    if state[BEST_GRADE + colour] >= wanted:
        points = points_of(state)
        for at in range(len(points)):
            if grade(points[at], colour) == wanted and is_allowed(points[at], colour):
                return at
    return NO_MOVE


@inner_kernel
def _nearest_allowed(state: Array, point: int) -> int:
    points, size = points_of(state), size_of(state)
    best, least = NO_MOVE, 2 * size**2
    for at in range(len(points)):
        distance = (at // size - point // size) ** 2 + (at % size - point % size) ** 2
        if distance < least and is_allowed(points[at], turn_of(state)):
            best, least = at, distance
    return best


@inner_kernel
def forced_move(state: Array, scratch: Array) -> int:
    """A five; else the block of one; else an open or a double four."""
    turn = turn_of(state)
    five, block = find_grade(state, turn, MAKES_FIVE), find_grade(state, 1 - turn, MAKES_FIVE)
    if five != NO_MOVE:
        return five
    if block != NO_MOVE:
        # Where the block is forbidden, every move loses.
        may_block = is_allowed(points_of(state)[block], turn)
        return block if may_block else _nearest_allowed(state, block)
    return find_grade(state, turn, WINS_SOON)


@inner_kernel
def _fours(shape: int) -> int:
    """How many points would make five."""
    return (shape == lines.FOUR) + 2 * (shape == lines.OPEN_FOUR)


@inner_kernel
def _count_defences(state: Array, threat: int, counts: Array) -> None:
    """Add one at each point whose stone leaves the threat less than two ways to make five."""
    points, shapes, attacker = points_of(state), shapes_of(state), 1 - turn_of(state)
    total = 0
    for direction in range(4):
        total += _fours(shapes[4 * threat + direction] >> 4 * attacker & 15)
    counts[threat] += 1
    for direction in range(4):
        own = _fours(shapes[4 * threat + direction] >> 4 * attacker & 15)
        stride, before, after = line_through(size_of(state), threat, direction)
        for offset in range(-min(before, 4), min(after, 4) + 1):
            at = threat + offset * stride
            if own and offset and not points[at] & STONES:
                points[at] ^= 1 << turn_of(state)
                left = _fours(fresh_shape(state, threat, direction, attacker))
                points[at] ^= 1 << turn_of(state)
                counts[at] += total - own + left < 2


@inner_kernel
def prune(state: Array, moves: Array, count: int, scratch: Array) -> int:
    """Against an open three: its blocks, and one's own fours. With none, the game is lost."""
    turn = turn_of(state)
    if state[BEST_GRADE + 1 - turn] != WINS_SOON:
        return count
    trial, counts = scratch[: len(state)], scratch[len(state) :]
    copy_row(state, trial)
    clear_row(counts)
    points, threats, first, kept = points_of(state), 0, NO_MOVE, 0
    for at in range(len(points)):
        # A stone anywhere may turn a suspect point into a forbidden one.
        is_sure = turn != WHITE or not points[at] & SUSPECT
        if grade(points[at], 1 - turn) == WINS_SOON and is_sure:
            _count_defences(trial, at, counts)
            threats, first = threats + 1, at if first == NO_MOVE else first
    for slot in range(count):
        at = moves[slot]
        if counts[at] == threats or grade(points[at], turn) >= MAKES_FOUR:
            moves[kept], kept = at, kept + 1
    if count and not kept:
        moves[0], kept = _nearest_allowed(state, first), 1
    return kept
