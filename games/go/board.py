"""The rules for one position. The size is in the state, so these kernels serve every board.

A state is int16: a header, the points within a wall, and then every move since the stones
were set up. A point has its colour in two bits. Above those is BANNED for a move that would repeat
a position, or the point's owner once the game is over. `work` is planes of ROOM numbers.
"""

from typing import cast

import numpy as np

from zerodojo.base.jit import Function, compiled_with, random_below, tree_kernel, wide
from zerodojo.base.lowering import TREE_PIPELINE
from zerodojo.games.game import Array

SIZE, SIDE, TURN, KOMI, PASSES, MOVES, LAST, EARLIER, HEADER = range(9)
"""SIDE is less than SIZE at a lower level. KOMI is in half points. LAST and EARLIER are like the
history's entries: a move plus 1, or 0 for a pass. An entry also has the sides where it captured."""
EMPTY, BLACK, WHITE, WALL, BANNED = range(5)
MOVE_BITS, MOVE_MASK = 9, 511
ROOM, FAR = 424, 399
_STRIDE, _END, STAMP = range(3)
BOARD, TRIAL, PAST, MARKS, STONES, LIBERTIES, DISTANCE = range(ROOM, 8 * ROOM, ROOM)
"""DISTANCE is two planes, for Black and for White."""
WORK = 9 * ROOM
SURE_REWARD = 0.75
"""The rest grows with the margin, so that a player who is far ahead or behind still has an aim."""


def board_kernel(function: Function) -> Function:
    """A `tree_kernel` that is too long to inline."""
    return cast(Function, compiled_with(function, _nrt=False, pipeline_class=TREE_PIPELINE))


@tree_kernel
def point_of(move: int, size: int) -> int:
    """The wall to the right of a row also serves as that to the left of the next."""
    return move + move // size + size + 2


@tree_kernel
def extent_of(size: int) -> int:
    return (size + 2) * (size + 1) + 1


@tree_kernel
def end_of(work: Array) -> int:
    return wide(work[_END])


@tree_kernel
def beside(work: Array, point: int, side: int) -> int:
    return point + (1 - 2 * (side & 1)) * (wide(work[_STRIDE]) if side > 1 else 1)


@tree_kernel
def sides_with(work: Array, plane: int, point: int, value: int) -> int:
    """A bit for each neighbour that has this value."""
    sides = 0
    for side in range(4):
        sides |= wide(work[plane + beside(work, point, side)] == value) << side
    return sides


@board_kernel
def load(state: Array, work: Array) -> None:
    end = extent_of(wide(state[SIZE]))
    work[_STRIDE], work[_END], work[STAMP] = state[SIZE] + 1, end, 0
    for point in range(end):
        work[BOARD + point], work[MARKS + point] = state[HEADER + point] & WALL, 0


@board_kernel
def copy_board(work: Array, plane: int) -> None:
    for point in range(end_of(work)):
        work[plane + point] = work[BOARD + point]


@board_kernel
def flood(work: Array, plane: int, first: int, enough: int) -> tuple[int, int]:
    """Lists a chain in STONES and LIBERTIES, until it has `enough` of those. Gives both counts."""
    work[STAMP] += 1
    stamp, colour, size, done, liberties = work[STAMP], work[plane + first], 1, 0, 0
    work[STONES], work[MARKS + first] = first, stamp
    while done < size and liberties < enough:
        point, done = wide(work[STONES + done]), done + 1
        for side in range(4):
            # With no branch, which could not be predicted.
            other = beside(work, point, side)
            is_new, found = work[MARKS + other] != stamp, work[plane + other]
            work[MARKS + other] = stamp
            work[STONES + size] = work[LIBERTIES + liberties] = other
            size += is_new & (found == colour)
            liberties += is_new & (found == EMPTY)
    return size, liberties


@tree_kernel
def fill(work: Array, plane: int, size: int, value: int) -> None:
    """At the points that `flood` has listed."""
    for index in range(size):
        work[plane + work[STONES + index]] = value


@board_kernel
def _place(work: Array, plane: int, point: int, colour: int) -> tuple[int, int]:
    """Gives the sides where it captures, and the number of stones."""
    rivals, captured, work[plane + point] = sides_with(work, plane, point, 3 - colour), 0, colour
    for side in range(4):
        if work[plane + beside(work, point, side)] == 3 - colour:
            size, liberties = flood(work, plane, beside(work, point, side), 1)
            if not liberties:
                fill(work, plane, size, EMPTY)
                captured += size
    return rivals & sides_with(work, plane, point, EMPTY), captured


@board_kernel
def _breathes(work: Array, point: int, colour: int) -> bool:
    if sides_with(work, BOARD, point, EMPTY):
        return True
    for side in range(4):
        other = beside(work, point, side)
        found = work[BOARD + other]
        if found != WALL and (found == colour) == (flood(work, BOARD, other, 2)[1] > 1):
            return True
    return False


@board_kernel
def is_eye(work: Array, point: int, colour: int) -> bool:
    """A true eye, whose stones cannot be cut apart."""
    walls, rivals = sides_with(work, BOARD, point, WALL), 0
    if walls | sides_with(work, BOARD, point, colour) != 15:
        return False
    for corner in range(4):
        diagonal = beside(work, beside(work, point, corner & 1), 2 + (corner >> 1))
        rivals += work[BOARD + diagonal] == 3 - colour
    return rivals + (walls != 0) < 2


@board_kernel
def measure_distances(work: Array) -> None:
    """From each colour's stones, through empty points. FAR where there is no way."""
    for colour in range(BLACK, WALL):
        plane, count, done = DISTANCE + (colour - BLACK) * ROOM, 0, 0
        for point in range(end_of(work)):
            is_own = work[BOARD + point] == colour
            work[plane + point], work[STONES + count] = 0 if is_own else FAR, point
            count += is_own
        while done < count:
            near, done = wide(work[STONES + done]), done + 1
            for side in range(4):
                other = beside(work, near, side)
                is_new = (work[BOARD + other] == EMPTY) & (work[plane + other] == FAR)
                work[plane + other] += is_new * (work[plane + near] + 1 - FAR)
                work[STONES + count], count = other, count + is_new


@tree_kernel
def owner_of(work: Array, point: int) -> int:
    """The colour that alone reaches it, or EMPTY."""
    both = BLACK * (work[DISTANCE + point] < FAR) + WHITE * (work[DISTANCE + ROOM + point] < FAR)
    return both % 3


@board_kernel
def _ban_repetitions(state: Array, work: Array) -> None:
    """Takes back each move. An earlier position can recur only if the stones of the player to move
    differ from it in one point, so that move is tried, and the boards are compared.
    """
    own, end, differences, place = state[TURN] + BLACK, end_of(work), 0, 0
    for point in range(end):
        state[HEADER + point] = work[PAST + point] = work[BOARD + point]
    for step in range(state[MOVES] - 1, -1, -1):
        entry = wide(state[HEADER + end + step])
        if not entry:
            continue
        point = point_of((entry & MOVE_MASK) - 1, wide(state[SIZE]))
        colour = wide(work[PAST + point])
        for side in range(4 * (entry > MOVE_MASK)):
            if entry >> MOVE_BITS + side & 1 and work[PAST + beside(work, point, side)] == EMPTY:
                for index in range(flood(work, PAST, beside(work, point, side), ROOM)[0]):
                    stone = wide(work[STONES + index])
                    work[PAST + stone] = 3 - colour
                    if colour != own:
                        differences += -1 if work[BOARD + stone] == own else 1
                        place ^= stone
        work[PAST + point] = EMPTY
        if colour == own:
            differences += 1 if work[BOARD + point] == own else -1
            place ^= point
        if differences == 1 and state[HEADER + place] == EMPTY:
            copy_board(work, TRIAL)
            _place(work, TRIAL, place, own)
            is_same = True
            for point in range(end):
                is_same &= work[TRIAL + point] == work[PAST + point]
            state[HEADER + place] = BANNED * is_same


@board_kernel
def resume(state: Array, work: Array) -> None:
    """Once the turn has been changed, or the game is to go on after its end."""
    state[PASSES] = 0
    load(state, work)
    _ban_repetitions(state, work)


@board_kernel
def _finish(state: Array, rewards: Array, work: Array) -> None:
    measure_distances(work)
    lead, state[PASSES] = -wide(state[KOMI]), 2
    for point in range(end_of(work)):
        owner = owner_of(work, point)
        state[HEADER + point] = work[BOARD + point] | owner << 2
        lead += 2 * wide(owner == BLACK) - 2 * wide(owner == WHITE)
    reward = SURE_REWARD + (1 - SURE_REWARD) * abs(lead) / (abs(lead) + 4 * state[SIDE])
    rewards[0] = reward * (wide(lead > 0) - wide(lead < 0))
    rewards[1] = 0 - rewards[0]


@tree_kernel
def player(state: Array) -> int:
    return state[TURN]


@tree_kernel
def is_over(state: Array) -> bool:
    return state[PASSES] > 1


@board_kernel
def list_moves(state: Array, moves: Array, work: Array) -> int:
    load(state, work)
    size, count = wide(state[SIZE]), 0
    for row in range(size):
        point = point_of(row * size, size)
        for column in range(size):
            if state[HEADER + point + column] == EMPTY:
                moves[count] = row * size + column
                count += _breathes(work, point + column, state[TURN] + BLACK)
    moves[count] = size * size
    return count + 1


@board_kernel
def play(state: Array, move: int, rewards: Array, work: Array) -> bool:
    """The game ends with two passes, or when its history is full."""
    load(state, work)
    size, entry, at = wide(state[SIZE]), 0, HEADER + end_of(work) + state[MOVES]
    if move < size * size:
        sides = _place(work, BOARD, point_of(move, size), state[TURN] + BLACK)[0]
        entry = move + 1 | sides << MOVE_BITS
    state[at], state[EARLIER], state[LAST] = entry, state[LAST], entry & MOVE_MASK
    state[PASSES] = 0 if entry else state[PASSES] + 1
    state[MOVES], state[TURN] = state[MOVES] + 1, 1 - state[TURN]
    if is_over(state) or at + 1 == len(state):
        _finish(state, rewards, work)
    else:
        _ban_repetitions(state, work)
    return is_over(state)


@board_kernel
def replay(state: Array, moves: Array, rewards: Array, work: Array) -> int:
    """Plays the moves up to the first that is illegal. Gives their number."""
    size = wide(state[SIZE])
    for index in range(len(moves)):
        point, is_legal = point_of(moves[index], size), moves[index] == size * size
        if not is_legal and state[HEADER + point] == EMPTY:
            load(state, work)
            is_legal = _breathes(work, point, state[TURN] + BLACK)
        if is_over(state) or not is_legal:
            return index
        play(state, moves[index], rewards, work)
    return len(moves)


@board_kernel
def playout(state: Array, returns: Array, seed: Array, work: Array) -> None:
    """Random moves that fill no eye. Of repetitions it knows only the simple ko."""
    load(state, work)
    colour, passes, ko, end = state[TURN] + BLACK, wide(state[PASSES]), 0, end_of(work)
    for _ in range(3 * end):
        if passes > 1:
            break
        point, banned, ko, passes = random_below(seed, end), ko, 0, passes + 1
        for _ in range(end):
            point = point + 1 if point + 1 < end else 0
            is_free = work[BOARD + point] == EMPTY and point != banned
            if is_free and not is_eye(work, point, colour) and _breathes(work, point, colour):
                (sides, captured), passes = _place(work, BOARD, point, colour), 0
                ko = beside(work, point, (sides >> 1) - (sides >> 3)) if captured == 1 else 0
                break
        colour = 3 - colour
    _finish(state, returns, work)


@board_kernel
def turn_state(state: Array, images: Array, turned: Array) -> None:
    size = wide(state[SIZE])
    for index in range(len(state)):
        turned[index] = state[index]
    for move in range(size * size):
        turned[HEADER + point_of(images[move], size)] = state[HEADER + point_of(move, size)]
    for step in range(-2, state[MOVES]):
        at = HEADER + step + (step >= 0) * extent_of(size)
        move = (state[at] & MOVE_MASK) - 1
        turned[at] = images[move] + 1 if move >= 0 else 0
        for side in range(4):
            if state[at] >> MOVE_BITS + side & 1:
                way = images[move + (1 - 2 * (side & 1)) * (size if side > 1 else 1)] - images[move]
                turned[at] |= 1 << MOVE_BITS + 2 * (abs(way) > 1) + (way < 0)


@board_kernel
def store(state: Array, stored: Array) -> None:
    """Four points to a number. The banned moves are kept, and so the history need not be."""
    size = wide(state[SIZE])
    for index in range(len(stored)):
        stored[index] = state[index] if index < HEADER and index != MOVES else 0
    for move in range(size * size):
        stored[HEADER + (move >> 2)] |= state[HEADER + point_of(move, size)] << 4 * (move & 3)


@board_kernel
def restore(stored: Array, state: Array, work: Array) -> None:
    size = wide(stored[SIZE])
    for index in range(HEADER + extent_of(size)):
        state[index] = stored[index] if index < HEADER else WALL
    for move in range(size * size):
        state[HEADER + point_of(move, size)] = stored[HEADER + (move >> 2)] >> 4 * (move & 3) & 15


@board_kernel
def encode_owners(state: Array, final: Array, planes: Array, work: Array) -> None:
    """1 where the player to move owns a point in the end, and a half where no one does."""
    size = wide(state[SIZE])
    for row in range(size):
        for column in range(size):
            cell = final[HEADER + point_of(row * size, size) + column]
            label = 1.0 * (cell >> 2 == state[TURN] + BLACK) if cell >> 2 else 0.5
            planes[0, row, column] = label if is_over(final) and cell != WALL else np.nan
