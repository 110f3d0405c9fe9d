"""Play with no network: forced replies, wins by continuous fours, and the `patterns` baseline."""

import numpy as np

from zerodojo.base.jit import clear_row, copy_row, inner_kernel, random_below
from zerodojo.games.game import NO_MOVE, Array
from zerodojo.games.renju import board, lines
from zerodojo.games.renju.board import MAKES_FIVE, grade, is_allowed, points_of, size_of, turn_of


@inner_kernel
def find_grade(state: Array, colour: int, wanted: int) -> int:
    """The first point of this grade that the colour may play, or NO_MOVE."""
    if state[board.BEST_GRADE + colour] >= wanted:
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
    return find_grade(state, turn, board.WINS_SOON)


@inner_kernel
def _fours(shape: int) -> int:
    """How many points would make five."""
    return (shape == lines.FOUR) + 2 * (shape == lines.OPEN_FOUR)


@inner_kernel
def _count_defences(state: Array, threat: int, counts: Array) -> None:
    """Add one at each point whose stone leaves the threat less than two ways to make five."""
    points, shapes, attacker = points_of(state), board.shapes_of(state), 1 - turn_of(state)
    total = 0
    for direction in range(4):
        total += _fours(shapes[4 * threat + direction] >> 4 * attacker & 15)
    counts[threat] += 1
    for direction in range(4):
        own = _fours(shapes[4 * threat + direction] >> 4 * attacker & 15)
        stride, before, after = board.line_through(size_of(state), threat, direction)
        for offset in range(-min(before, 4), min(after, 4) + 1):
            at = threat + offset * stride
            if own and offset and not points[at] & board.STONES:
                points[at] ^= 1 << turn_of(state)
                left = _fours(board.fresh_shape(state, threat, direction, attacker))
                points[at] ^= 1 << turn_of(state)
                counts[at] += total - own + left < 2


@inner_kernel
def prune(state: Array, moves: Array, count: int, scratch: Array) -> int:
    """Against an open three: its blocks, and one's own fours. With none, the game is lost."""
    turn = turn_of(state)
    if state[board.BEST_GRADE + 1 - turn] != board.WINS_SOON:
        return count
    trial, counts = scratch[: len(state)], scratch[len(state) :]
    copy_row(state, trial)
    clear_row(counts)
    points, threats, first, kept = points_of(state), 0, NO_MOVE, 0
    for at in range(len(points)):
        # A stone anywhere may turn a suspect point into a forbidden one.
        is_sure = turn != board.WHITE or not points[at] & board.SUSPECT
        if grade(points[at], 1 - turn) == board.WINS_SOON and is_sure:
            _count_defences(trial, at, counts)
            threats, first = threats + 1, at if first == NO_MOVE else first
    for slot in range(count):
        at = moves[slot]
        if counts[at] == threats or grade(points[at], turn) >= board.MAKES_FOUR:
            moves[kept], kept = at, kept + 1
    if count and not kept:
        moves[0], kept = _nearest_allowed(state, first), 1
    return kept


MOST_FOURS = 100
"""Two hundred stones: half of the largest board."""
LONGEST_LINE = 2 * MOST_FOURS + 1
_KEYS = np.random.default_rng(0).integers(2**63, size=(2, 400))
_WON, _FAILED, _TOO_DEEP, _ON = range(4)
_CHAINS = 0
"""In place of a depth: any number of fours, each in line with the one before."""


@inner_kernel
def _are_in_line(size: int, one: int, other: int) -> bool:
    """Whether a five could hold both."""
    rows, columns = abs(one // size - other // size), abs(one % size - other % size)
    return max(rows, columns) < lines.REACH and (rows == columns or not rows * columns)


@inner_kernel
def _next_four(state: Array, start: int, last: int) -> int:
    """Unless it has to block, it is in line with the `last` one, if that is given."""
    points, turn = points_of(state), turn_of(state)
    if not state[board.BEST_GRADE + turn]:
        return NO_MOVE
    block = find_grade(state, 1 - turn, MAKES_FIVE)
    for at in range(max(start, block), len(points) if block == NO_MOVE else block + 1):
        is_four = grade(points[at], turn) >= board.MAKES_FOUR and is_allowed(points[at], turn)
        if is_four and (at == block or last == NO_MOVE or _are_in_line(size_of(state), last, at)):
            return at
    return NO_MOVE


@inner_kernel
def _winning_at_once(state: Array) -> int:
    turn = turn_of(state)
    five = find_grade(state, turn, MAKES_FIVE)
    if five != NO_MOVE or state[board.BEST_GRADE + 1 - turn] == MAKES_FIVE:
        return five
    return find_grade(state, turn, board.WINS_SOON)


@inner_kernel
def _exchange(state: Array, four: int) -> tuple[int, int]:
    """Play a four and its block. Gives the outcome and the block."""
    turn = turn_of(state)
    board.place_stone(state, four)
    if state[board.OVER] != board.GOING or state[board.BEST_GRADE + 1 - turn] == MAKES_FIVE:
        return _WON if state[board.OVER] == board.WON_BY + turn else _FAILED, NO_MOVE
    block = find_grade(state, turn, MAKES_FIVE)
    if not is_allowed(points_of(state)[block], 1 - turn):
        return _WON, NO_MOVE
    board.place_stone(state, block)
    return _ON if state[board.OVER] == board.GOING else _FAILED, block


@inner_kernel
def _search(stack: Array, line: Array, keys: Array, seen: Array, most: int, effort: Array) -> int:
    """Depth first from `stack[0]`, to `most` fours. A win leaves its moves in `line`.

    The same fours in another order give the same stones, and so the same depth: `seen` skips them.
    """
    depth, start, outcome = 0, 0, _FAILED
    while effort[0] > 0:
        last = line[2 * depth - 2] if depth and most == _CHAINS else NO_MOVE
        four = _next_four(stack[depth], start, last)
        if four == NO_MOVE:
            if not depth:
                return outcome
            depth -= 1
            start = line[2 * depth] + 1
            continue
        effort[0] -= 1
        start, after = four + 1, stack[depth + 1]
        copy_row(stack[depth], after)
        result, block = _exchange(after, four)
        finish = _winning_at_once(after) if result == _ON else NO_MOVE
        line[2 * depth], line[2 * depth + 1], line[2 * depth + 2] = four, block, finish
        if result == _WON or finish != NO_MOVE:
            line[2 * depth + 3 :] = NO_MOVE
            return _WON
        key = keys[depth] ^ _KEYS[0, four] ^ _KEYS[1, block]
        if result == _FAILED or seen[key % len(seen)] == key:
            continue
        seen[key % len(seen)] = key
        if depth + 1 == most:
            outcome = _TOO_DEEP
        else:
            depth, start = depth + 1, 0
            keys[depth] = key
    return _FAILED


def vcf_workspace(state_size: int, effort: int) -> tuple[Array, ...]:
    """For `winning_line`, which then tries at most `effort` fours a state."""
    sizes = MOST_FOURS + 1, 2 * effort + 1, LONGEST_LINE, 1
    return np.empty((MOST_FOURS + 1, state_size), np.uint8), *(np.empty(n, np.int64) for n in sizes)


@inner_kernel
def winning_line(state: Array, found: Array, work: tuple[Array, ...]) -> None:
    """A short victory by continuous fours (VCF), up to the move that cannot be answered.

    With little effort it tries only chains. They hold most wins, and there are far fewer of them.
    """
    stack, keys, seen, line, left = work
    found[0] = _winning_at_once(state)
    if found[0] != NO_MOVE or not state[board.BEST_GRADE + turn_of(state)]:
        return
    copy_row(state, stack[0])
    seen[:], left[0], most, outcome = 0, len(seen) // 2, 1, _TOO_DEEP
    if left[0] < MOST_FOURS:
        keys[0] = 0
        outcome = _search(stack, line, keys, seen, _CHAINS, left)
    while outcome == _TOO_DEEP and most < 2 * MOST_FOURS:
        keys[0] = _KEYS[0, most] * _KEYS[1, most] & (2**63 - 1)
        outcome = _search(stack, line, keys, seen, min(most, MOST_FOURS), left)
        most *= 2
    if outcome == _WON:
        copy_row(line, found)


_WORTH = np.zeros(16, np.int64)
_WORTH[[lines.TWO, lines.OPEN_TWO, lines.THREE]] = 4, 20, 24
_WORTH[[lines.OPEN_THREE, lines.FOUR, lines.OPEN_FOUR]] = 100, 90, 10_000
_DOUBLE_FOUR, _FOUR_THREE, _DOUBLE_THREE = 10_000, 4_000, 1_000
_ATTACK, _DEFENCE = 5, 4


@inner_kernel
def _worth(shapes: Array, point: int, colour: int) -> tuple[int, bool]:
    """What a stone there is worth to a colour, and whether it makes a four and a three."""
    worth, fours, threes = 0, 0, 0
    for direction in range(4):
        shape = shapes[4 * point + direction] >> 4 * colour & 15
        worth += _WORTH[shape]
        fours += shape == lines.FOUR
        threes += shape == lines.OPEN_THREE
    worth += _DOUBLE_FOUR * (fours > 1) + _DOUBLE_THREE * (threes > 1)
    return worth + _FOUR_THREE * (fours * threes > 0), fours * threes > 0


@inner_kernel
def patterns_move(state: Array, move: Array, seed: Array) -> None:
    """A forced move, or the best by both sides' shapes. Ties go to the centre, then to chance."""
    move[0] = forced_move(state, state[:0])
    if move[0] != NO_MOVE:
        return
    points, shapes = points_of(state), board.shapes_of(state)
    turn, size, best = turn_of(state), size_of(state), -(2**62)
    for at in range(len(points)):
        if is_allowed(points[at], turn):
            worth, is_four_three = _worth(shapes, at, turn)
            # A four keeps the move, so it comes before the block of an open three.
            score = _ATTACK * (worth + 2 * _DOUBLE_FOUR * is_four_three)
            if is_allowed(points[at], 1 - turn):
                score += _DEFENCE * _worth(shapes, at, 1 - turn)[0]
            off_centre = max(abs(at // size - size // 2), abs(at % size - size // 2))
            score = (16 * score - off_centre) * 1024 + random_below(seed, 1024)
            if score > best:
                move[0], best = at, score
