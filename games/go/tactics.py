"""What follows from the rules: chains, ladders, pass-alive areas, and moves that need no search."""

from zerodojo.base.jit import tree_kernel, wide
from zerodojo.games.game import Array
from zerodojo.games.go import board
from zerodojo.games.go.board import (
    BLACK,
    BOARD,
    EMPTY,
    LIBERTIES,
    MARKS,
    ROOM,
    STAMP,
    STONES,
    TRIAL,
    WALL,
    beside,
    board_kernel,
    end_of,
    fill,
    flood,
    sides_with,
)

CHAIN, BREATH, WEIGHT, SETTLED, EYES, _REGION, _SAFE, _VITAL, FIRST_LIBERTIES = range(
    board.WORK, board.WORK + 9 * ROOM, ROOM
)
"""Of each stone's chain: its first point, liberties and size. SETTLED is the colour that keeps a
point even if it always passes. FIRST_LIBERTIES is four planes, by the chains' first points."""
_PAIRS = FIRST_LIBERTIES + 4 * ROOM
WORK = _PAIRS + 4 * ROOM


@board_kernel
def analyse(state: Array, work: Array) -> None:
    """Fills in the board, the distances and the planes above."""
    board.load(state, work)
    board.measure_distances(work)
    for point in range(end_of(work)):
        work[CHAIN + point] = work[BREATH + point] = work[SETTLED + point] = work[EYES + point] = 0
    for point in range(end_of(work)):
        if EMPTY < work[BOARD + point] < WALL and not work[CHAIN + point]:
            size, liberties = flood(work, BOARD, point, ROOM)
            for index in range(size):
                at = work[STONES + index]
                work[CHAIN + at], work[BREATH + at], work[WEIGHT + at] = point, liberties, size
            for index in range(4):
                work[FIRST_LIBERTIES + index * ROOM + point] = work[LIBERTIES + index]
    for colour in range(BLACK, WALL):
        _settle(work, colour, _find_vital_regions(work, colour))


@board_kernel
def _find_vital_regions(work: Array, colour: int) -> int:
    """Lists pairs of a chain and a region whose empty points are all its liberties."""
    pairs = 0
    for point in range(end_of(work)):
        is_border = (work[BOARD + point] == colour) | (work[BOARD + point] == WALL)
        work[TRIAL + point] = WALL if is_border else 3 - colour
        work[_REGION + point] = work[_SAFE + point] = work[_VITAL + point] = 0
    for first in range(end_of(work)):
        if work[BOARD + first] != EMPTY or work[_REGION + first]:
            continue
        size = flood(work, TRIAL, first, ROOM)[0]
        fill(work, _REGION, size, first)
        for side in range(4):
            chain, index = wide(work[CHAIN + beside(work, first, side)]), 0
            if work[BOARD + chain] != colour or work[_VITAL + chain] == first:
                continue
            while index < size:
                point = wide(work[STONES + index])
                if work[BOARD + point] == EMPTY and not sides_with(work, CHAIN, point, chain):
                    break
                index += 1
            if index == size:
                work[_PAIRS + 2 * pairs], work[_PAIRS + 2 * pairs + 1] = chain, first
                work[_VITAL + chain], work[_SAFE + first], pairs = first, 1, pairs + 1
    return pairs


@board_kernel
def _settle(work: Array, colour: int, pairs: int) -> None:
    """Benson's algorithm: a chain needs two vital regions that only such chains surround."""
    has_changed = pairs > 0
    while has_changed:
        has_changed = False
        for pair in range(pairs):
            work[_VITAL + work[_PAIRS + 2 * pair]] = 0
        for pair in range(pairs):
            work[_VITAL + work[_PAIRS + 2 * pair]] += work[_SAFE + work[_PAIRS + 2 * pair + 1]]
        for point in range(end_of(work)):
            if work[BOARD + point] == colour:
                vital = work[_VITAL + work[CHAIN + point]]
                work[EYES + point] = max(work[EYES + point], vital)
                for side in range(4 * (vital < 2)):
                    region = work[_REGION + beside(work, point, side)]
                    has_changed |= work[_SAFE + region] != 0
                    work[_SAFE + region] = 0
    for point in range(end_of(work) * (pairs > 1)):
        if work[_VITAL + work[CHAIN + point]] > 1 or work[_SAFE + work[_REGION + point]]:
            work[SETTLED + point] = colour


@board_kernel
def try_move(work: Array, point: int, colour: int) -> tuple[int, int, bool]:
    """The new chain's liberties, up to 4; the largest chain that it captures; and whether it joins
    two. Of the points that a capture frees, only those beside the move count.
    """
    work[STAMP] += 1
    stamp, liberties, captured, joined, joins = work[STAMP], 0, 0, 0, False
    work[MARKS + point] = stamp
    for side in range(4):
        other = beside(work, point, side)
        found, chain, breath = work[BOARD + other], work[CHAIN + other], work[BREATH + other]
        if found == colour:
            joins, joined = joins | ((joined != 0) & (joined != chain)), wide(chain)
            liberties += 4 * (breath > 4)
            for index in range(breath * (breath < 5)):
                liberty = work[FIRST_LIBERTIES + index * ROOM + chain]
                liberties += work[MARKS + liberty] != stamp
                work[MARKS + liberty] = stamp
        else:
            liberties += ((found == EMPTY) & (work[MARKS + other] != stamp)) | (breath == 1)
            captured = max(captured, work[WEIGHT + other] * (breath == 1))
            work[MARKS + other] = stamp
    return min(liberties, 4), captured, joins


@tree_kernel
def _openness(work: Array, point: int, prey: int) -> int:
    """The liberties that the prey would gain there. Another chain of its own counts as two."""
    gain = 0
    for side in range(4):
        other = beside(work, point, side)
        is_apart = (work[TRIAL + other] == prey) & (work[MARKS + other] != work[STAMP])
        gain += (work[TRIAL + other] == EMPTY) + 2 * is_apart
    return gain


@board_kernel
def is_laddered(work: Array, prey: int, atari: int, escape: int) -> bool:
    """The hunter plays `atari`, unless that is 0, and the prey `escape`. From then on the hunter
    blocks the more open side unless that is self-atari, and gives up if it gets into atari.
    """
    board.copy_board(work, TRIAL)
    has_choice = False
    while True:
        if atari:
            work[TRIAL + atari] = 3 - prey
            if flood(work, TRIAL, atari, 2)[1] < 2:
                if not has_choice:
                    return False
                work[TRIAL + atari], atari, escape, has_choice = EMPTY, escape, atari, False
                continue
        work[TRIAL + escape], weakest, has_choice = prey, 2, True
        for side in range(4):
            if work[TRIAL + beside(work, escape, side)] == 3 - prey:
                weakest = min(weakest, flood(work, TRIAL, beside(work, escape, side), 2)[1])
        liberties = flood(work, TRIAL, escape, 3)[1]
        if liberties != 2 or weakest < 2:
            return liberties < 2 and weakest > 0
        atari, escape = wide(work[LIBERTIES]), wide(work[LIBERTIES + 1])
        if _openness(work, atari, prey) < _openness(work, escape, prey):
            atari, escape = escape, atari


@board_kernel
def prune(state: Array, moves: Array, count: int, work: Array) -> int:
    """Leaves out one's own true eyes, and pass-alive areas unless there are stones to capture.

    The pass, which is the last move, waits until the opponent has passed or no neutral point can
    be taken safely. So games end with the dead stones captured, which teaches who owns each point.
    """
    colour, may_pass, kept = state[board.TURN] + BLACK, state[board.PASSES] > 0, 0
    if 3 * count > 2 * state[board.SIDE] * state[board.SIDE]:
        return count - 1 + may_pass
    analyse(state, work)
    is_finished = True
    for slot in range(count - 1):
        point = board.point_of(wide(moves[slot]), wide(state[board.SIZE]))
        settled, is_neutral = work[SETTLED + point], board.owner_of(work, point) == EMPTY
        is_open = not settled or (settled == colour and is_neutral)
        if is_open and not board.is_eye(work, point, colour):
            moves[kept], kept = moves[slot], kept + 1
            if is_finished and is_neutral:
                is_finished = try_move(work, point, colour)[0] < 2
    moves[kept] = moves[count - 1]
    return kept + (may_pass or is_finished)
