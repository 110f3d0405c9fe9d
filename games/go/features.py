"""What the networks see: patterns at every point for the table network, and planes for the others.

All of it follows from the rules. A pattern is the same in its mirror image, so the table network
needs no training on symmetries. None is wider than 3x3, as rare rows would learn games by heart.
"""

from itertools import product

import numpy as np

from zerodojo.base.jit import tree_kernel, wide
from zerodojo.games.game import Array
from zerodojo.games.go import board, tactics
from zerodojo.games.go.board import (
    BLACK,
    BOARD,
    DISTANCE,
    EMPTY,
    FAR,
    ROOM,
    TRIAL,
    WALL,
    board_kernel,
    end_of,
)
from zerodojo.games.go.tactics import BREATH, CHAIN, FIRST_LIBERTIES, SETTLED

_SEEN, _RICH, _FLAGS, _ZONE, _AFTER = range(tactics.WORK, tactics.WORK + 5 * ROOM, ROOM)
"""Colours are as the player to move sees them: 1 is its own. _RICH adds up to three liberties.
_AFTER and _CAPTURES are what a move there would give, in two planes: its own and the other's."""
_CAPTURES = _AFTER + 2 * ROOM
WORK = _CAPTURES + 2 * ROOM
_CAN_CAPTURE, _CAUGHT = 1, 2
"""A chain's flags."""
_JOINS, _FUTILE, _CATCHES, _KO = 1, 4, 16, 64
"""An empty point's. The first three have the next bit for the other player's stones."""
PLANES, ON_BOARD, SELF_ATARI, CAPTURES = 26, 0, 11, 15


def _classes(*starts: int) -> Array:
    return np.searchsorted(starts, np.arange(FAR + 1), "right").astype(np.uint8)


def _shapes(offsets: Array, values: int) -> Array:
    """Numbers what these points can hold, where the last value is the wall. Mirrors are alike."""
    places, listed = np.arange(len(offsets)), offsets.tolist()
    digits = np.indices([values] * len(offsets), np.uint8).reshape(len(offsets), -1)[::-1].T
    boxes = product((-1, 0), (-1, 0), (0, 1), (0, 1))
    walls = [((offsets < box[:2]) | (offsets > box[2:])).any(axis=1) @ 2**places for box in boxes]
    is_possible = np.isin((digits == values - 1) @ 2**places, walls)
    images = ((offsets[:, ::way] * signs).tolist() for way, *signs in product((1, -1), repeat=3))
    orders = [[*map(listed.index, image)] for image in images]
    least = np.min([digits[is_possible][:, order] @ values**places for order in orders], axis=0)
    numbers = np.zeros(len(digits), np.int16)
    numbers[is_possible] = np.unique(least, return_inverse=True)[1]
    return numbers


_RING = np.array([one for one in product((-1, 0, 1), repeat=2) if any(one)])
_CROSS = _RING[abs(_RING).sum(axis=1) == 1]
_RINGS, _CROSSES = _shapes(_RING, 4), _shapes(_CROSS, 8)
_WEIGHTS, _ROOMS = _classes(2, 3, 5, 9), _classes(1, 2, 3, 4, 6, 9, 14)
_ENCLOSED, _DISTANCES = _classes(1, 2, 4, 7), _classes(1, 2, 3, 4, 5, FAR)
_LEADS = _classes(1, 2, 4, 6, 8, 12, 16, 22, 30, 40, 52, 70, 100)
_KINDS = 3 * (_RINGS.max() + 1), 3 * (_CROSSES.max() + 1), 640, 1080, 245, 300, 96, 1152, 24, 54
LINE_KINDS, PATTERNS = 138, 14
_FIRST = LINE_KINDS + np.cumsum([0, *_KINDS])
"""The first row of each kind of pattern after the lines, in the order of `list_sites`."""
ROWS = int(_FIRST[-1])


@tree_kernel
def _seen(colour: int, turn: int) -> int:
    return 3 - colour if turn and EMPTY < colour < WALL else colour


@board_kernel
def _find_tactics(state: Array, work: Array) -> None:
    turn = wide(state[board.TURN])
    for point in range(end_of(work)):
        seen, breath = _seen(wide(work[BOARD + point]), turn), min(work[BREATH + point], 3)
        work[_SEEN + point], work[_FLAGS + point] = seen, 0
        work[_RICH + point] = 7 if seen == WALL else breath + 3 * (seen >> 1)
    for point in range(end_of(work)):
        for other in range(2 * (work[BOARD + point] == EMPTY)):
            after, captured, joins = tactics.try_move(work, point, BLACK + (turn ^ other))
            work[_AFTER + other * ROOM + point] = after
            work[_CAPTURES + other * ROOM + point] = min(captured, 3)
            work[_FLAGS + point] |= _JOINS * joins << other
        if state[board.HEADER + point] == board.BANNED:
            work[_FLAGS + point] |= _KO
        for side in range(4 * (work[BREATH + point] == 1)):
            rival = board.beside(work, point, side)
            if work[BOARD + rival] == 3 - work[BOARD + point]:
                work[_FLAGS + work[CHAIN + rival]] = _CAN_CAPTURE
    for chain in range(1, end_of(work)):
        breath, other = work[BREATH + chain], work[_SEEN + chain] - 1
        if work[CHAIN + chain] != chain or breath > 2 or work[_FLAGS + chain]:
            continue
        for index in range(breath * (not work[SETTLED + chain])):
            escape = wide(work[FIRST_LIBERTIES + index * ROOM + chain])
            atari = work[FIRST_LIBERTIES + (1 - index) * ROOM + chain] * (breath - 1)
            is_short = work[_AFTER + other * ROOM + escape] < 2 + breath
            if is_short and tactics.is_laddered(work, wide(work[BOARD + chain]), atari, escape):
                work[_FLAGS + chain] = _CAUGHT
                work[_FLAGS + (atari or escape)] |= (_CATCHES if atari else _FUTILE) << other


@board_kernel
def _survey(state: Array, work: Array) -> tuple[int, int]:
    """TRIAL gets the colour that is nearer to each point, and _ZONE the empty and the enclosed
    points of each such area. Gives the stones, and the mover's half points by that count and komi.
    """
    tactics.analyse(state, work)
    _find_tactics(state, work)
    turn, stones = wide(state[board.TURN]), 0
    lead = state[board.KOMI] * (2 * turn - 1)
    for point in range(end_of(work)):
        own, other = (
            work[DISTANCE + turn * ROOM + point],
            work[DISTANCE + (1 - turn) * ROOM + point],
        )
        work[TRIAL + point], work[_ZONE + point] = (own < other) + 2 * (other < own), 0
        lead += 2 * (wide(own < other) - wide(other < own))
        stones += work[CHAIN + point] != 0
    for first in range(end_of(work)):
        if work[TRIAL + first] and not work[_ZONE + first]:
            size, room, enclosed = board.flood(work, TRIAL, first, ROOM)[0], 0, 0
            for index in range(size):
                point = wide(work[board.STONES + index])
                room += work[BOARD + point] == EMPTY
                enclosed += (work[BOARD + point] == EMPTY) & (board.owner_of(work, point) != EMPTY)
            board.fill(
                work, _ZONE, size, 40 * work[TRIAL + first] + 5 * _ROOMS[room] + _ENCLOSED[enclosed]
            )
    return stones, lead


@tree_kernel
def _code(work: Array, at: int, offsets: Array, stride: int) -> int:
    code = 0
    for index in range(len(offsets)):
        value = work[at + offsets[index, 0] * stride + offsets[index, 1]]
        code |= value << index * (2 if len(offsets) > 4 else 3)
    return code


@tree_kernel
def _pair(work: Array, at: int, step: int) -> int:
    high = max(work[at - step], work[at + step])
    return (high * (high + 1) >> 1) + min(work[at - step], work[at + step])


@tree_kernel
def _offset(down: int, across: int) -> int:
    far = max(abs(down), abs(across))
    return 15 if far > 3 else 4 * min(abs(down), abs(across)) + far


@board_kernel
def list_sites(state: Array, rows: Array, cells: Array, work: Array) -> int:
    stones, lead = _survey(state, work)
    size, side, turn = wide(state[board.SIZE]), wide(state[board.SIDE]), wide(state[board.TURN])
    margin, stride, phase = (size - side) // 2, size + 1, min(5 * stones // (side * side), 3)
    # With no such move, it is far from every point.
    last_row, last_column = divmod((state[board.LAST] or 9_999) - 1, size)
    earlier_row, earlier_column = divmod((state[board.EARLIER] or 9_999) - 1, size)
    # On an odd board, the komis of one class nearly always give the same winner.
    komi = 2 * min(max((state[board.KOMI] + 13) // 4, 0), 11) + turn
    ahead = 13 + _LEADS[min(abs(lead), FAR)] * (1 if lead > 0 else -1)
    for site in range(side * side):
        row, column = margin + site // side, margin + site % side
        point, own, cells[site] = (row + 1) * stride + column + 1, rows[site], row * size + column
        seen, flags = wide(work[_SEEN + point]), wide(work[_FLAGS + point])
        for line in range(2):
            own[line] = 36 * seen + _pair(work, _RICH + point, stride if line else 1)
            own[2 + line] = 108 + 10 * seen + _pair(work, _SEEN + point, stride + 1 - 2 * line)
        own[4] = _FIRST[0] + 3 * _RINGS[_code(work, _SEEN + point, _RING, stride)] + seen
        own[5] = _FIRST[1] + 3 * _CROSSES[_code(work, _RICH + point, _CROSS, stride)] + seen
        if seen:
            chain = 5 * (6 * seen + min(work[BREATH + point], 6) - 7)
            chain += _WEIGHTS[work[tactics.WEIGHT + point]]
            status, flags = 400 + 4 * chain + work[_FLAGS + work[CHAIN + point]], 0
        else:
            status = 16 * (5 * work[_AFTER + point] + work[_AFTER + ROOM + point])
            status += 4 * work[_CAPTURES + point] + work[_CAPTURES + ROOM + point]
        own[6] = _FIRST[2] + status
        own[7] = _FIRST[3] + 9 * work[_ZONE + point] + 3 * min(work[tactics.EYES + point], 2) + seen
        down = min(row - margin, margin + side - 1 - row, 4)
        across = min(column - margin, margin + side - 1 - column, 4)
        near = 7 * _DISTANCES[work[DISTANCE + turn * ROOM + point]]
        near += _DISTANCES[work[DISTANCE + (1 - turn) * ROOM + point]]
        own[8] = _FIRST[4] + 5 * near + min(down, across)
        own[9] = _FIRST[5] + 12 * (5 * min(down, across) + max(down, across)) + 3 * phase + seen
        recent = 2 * _offset(row - last_row, column - last_column)
        recent += max(abs(row - earlier_row), abs(column - earlier_column)) < 3
        own[10] = _FIRST[6] + 3 * recent + seen
        own[11] = _FIRST[7] + 9 * flags + 3 * _seen(wide(work[SETTLED + point]), turn) + seen
        own[12], own[13] = _FIRST[8] + komi, _FIRST[9] + 2 * ahead + (state[board.PASSES] > 0)
    return side * side


@board_kernel
def encode(state: Array, planes: Array, work: Array) -> None:
    lead, size, turn = _survey(state, work)[1], wide(state[board.SIZE]), wide(state[board.TURN])
    komi = state[board.KOMI] * (2 * turn - 1)
    for move in range(size * size):
        point, row, column = board.point_of(move, size), move // size, move % size
        seen, flags = work[_SEEN + point], work[_FLAGS + point]
        if seen == WALL:
            continue
        planes[ON_BOARD, row, column] = 1
        for other in range(2):
            planes[1 + other, row, column] = seen == 1 + other
            planes[7 + other, row, column] = work[SETTLED + point] == BLACK + (turn ^ other)
            planes[9 + other, row, column] = work[TRIAL + point] == 1 + other
            planes[19 + other, row, column] = state[board.LAST + other] == move + 1
            planes[22 + other, row, column] = min(max(komi * (1 - 2 * other) + 1, 0) // 4, 8)
            planes[24 + other, row, column] = min(max(lead * (1 - 2 * other) + 11, 0) // 12, 3)
            if not seen:
                after = work[_AFTER + other * ROOM + point]
                planes[SELF_ATARI + other, row, column] = after < 2
                planes[13 + other, row, column] = after == 2
                planes[CAPTURES + other, row, column] = work[_CAPTURES + other * ROOM + point]
        if seen:
            for breath in range(1, 4):
                planes[2 + breath, row, column] = work[BREATH + point] == breath
            planes[6, row, column] = work[_FLAGS + work[CHAIN + point]] == _CAUGHT
        planes[17, row, column], planes[18, row, column] = flags & 3 * _CATCHES > 0, flags >= _KO
        planes[21, row, column] = state[board.PASSES] > 0
