"""The rules of chess for one state, and the numbers of its moves.

A state is a `Board`, four counts, and the moves since the last one that cannot be undone. So equal
states have equal futures, repetitions and the fifty-move rule included, and a search that merges
them, or remembers their values, is exact.
"""

from itertools import product

import numpy as np

from zerodojo.base.jit import bit_count, inner_kernel, lowest_bit, tree_kernel, wide
from zerodojo.games.chess.bitboards import (
    DIRECTIONS,
    JUMPS,
    RANK_1,
    below,
    beside,
    flipped,
    without_lowest,
)
from zerodojo.games.chess.board import (
    BISHOP,
    KING,
    KNIGHT,
    OWN,
    PASSANT_RANK,
    PAWN,
    QUEEN,
    RIGHTS,
    Board,
    attacks,
    filled_of,
    has_move,
    is_in_check,
    kind_at,
    king_of,
    limits_of,
    moved,
    pieces,
    shields,
    targets,
)
from zerodojo.games.game import NO_MOVE, Array

PLY, CLOCK, ENDING, REVERSIBLE, _HISTORY = range(5, 10)
"""CLOCK counts the plies for the fifty-move rule, and REVERSIBLE the moves of the history."""
CHECKMATE, STALEMATE, NO_MATERIAL, FIFTY_MOVES, REPETITION = range(1, 6)
_MOST_PLIES, _MOVES_A_WORD = 100, 5
STATE_SIZE, STORED_SIZE = _HISTORY + _MOST_PLIES // _MOVES_A_WORD, PLY + 1
_DARK = 0x55AA55AA55AA55AA
_START = np.array(
    [0xFFFF, 0x2CFF00000000FF2C, 0x7600000000000076, 0x9900000000000099, 0x8100000000000081],
    np.uint64,
).view(np.int64)


def _number_moves() -> tuple[Array, Array]:
    """As in AlphaZero, a move is a plane for its step, and in that its square of origin."""
    slides = [(far * up, far * right) for up, right in DIRECTIONS for far in range(1, 8)]
    planes = [(up, right, 0) for up, right in (*slides, *JUMPS)]
    planes += [(0, right, kind) for kind in range(KNIGHT, KING) for right in (-1, 0, 1)]
    moves, numbers = np.zeros((64 * len(planes), 3), np.int8), np.full((KING, 64, 64), -1, np.int16)
    for move, ((up, right, kind), origin) in enumerate(product(planes, range(64))):
        rank = {6: 7, 1: 0}.get(origin // 8, -1) if kind else origin // 8 + up
        if 0 <= rank < 8 and 0 <= (file := origin % 8 + right) < 8:
            moves[move], numbers[kind, origin, 8 * rank + file] = (
                (origin, 8 * rank + file, kind),
                move,
            )
    return moves, numbers


MOVES, NUMBERS = _number_moves()
"""Each move's origin, target and promotion from White's view; and the reverse, promotion first."""


@tree_kernel
def board_of(state: Array) -> Board:
    return state[0], state[1], state[2], state[3], state[4]


@tree_kernel
def player(state: Array) -> int:
    return state[PLY] & 1


@tree_kernel
def is_over(state: Array) -> bool:
    return state[ENDING] != 0


@tree_kernel
def parts_of(state: Array, move: int) -> tuple[int, int, int]:
    """The origin, the target and the promotion, as the mover sees them."""
    flip = 56 * player(state)
    return MOVES[move, 0] ^ flip, MOVES[move, 1] ^ flip, wide(MOVES[move, 2])


@tree_kernel
def _number(state: Array, origin: int, to: int, promotion: int) -> int:
    flip = 56 * player(state)
    return wide(NUMBERS[promotion, origin ^ flip, to ^ flip])


@tree_kernel
def _promotes(board: Board, origin: int) -> bool:
    return (origin >= 48) & (kind_at(board, origin) == PAWN)


@tree_kernel
def start(state: Array) -> None:
    for word in range(PLY):
        state[word] = _START[word]


@inner_kernel
def list_moves(state: Array, moves: Array, scratch: Array) -> int:
    """Here and elsewhere, pieces come by their kinds, so that the CPU can predict its branches."""
    board = board_of(state)
    limits, count = limits_of(board), 0
    for kind in range(PAWN, KING + 1):
        left = pieces(board, kind) & board[OWN]
        while left:
            origin, left = lowest_bit(left), without_lowest(left)
            found, promotion = targets(board, origin, limits), QUEEN * _promotes(board, origin)
            while found:
                to, found = lowest_bit(found), without_lowest(found)
                moves[count], count = _number(state, origin, to, promotion), count + 1
                for lesser in range(KNIGHT, promotion):
                    moves[count], count = _number(state, origin, to, lesser), count + 1
    return count


@inner_kernel
def _mating_move(state: Array, origin: int, tries: int) -> int:
    """Of one piece's moves to these squares."""
    board = board_of(state)
    while tries:
        to, tries = lowest_bit(tries), without_lowest(tries)
        # Where a rook or a bishop would mate, so does a queen.
        for promotion in range(QUEEN * _promotes(board, origin), -1, KNIGHT - QUEEN):
            after = moved(board, origin, to, promotion)
            if is_in_check(after) and not has_move(after):
                return _number(state, origin, to, promotion)
    return NO_MOVE


@inner_kernel
def forced_move(state: Array, scratch: Array) -> int:
    """A mate in one, or the only answer to a check. Only moves that may give check are tried."""
    board = board_of(state)
    own, filled, limits = board[OWN], filled_of(board), limits_of(board)
    enemy, is_checked, count, only = king_of(board, ~own), limits[1] != -1, 0, NO_MOVE
    wild = shields(board, enemy, own) | pieces(board, PAWN) & RANK_1 << 48
    for kind in range(PAWN, KING + 1):
        if kind == PAWN:
            checks = below(beside(1 << enemy)) | board[RIGHTS] & PASSANT_RANK
            near = below(checks | beside(checks) | below(checks))
        elif kind == KING:
            checks = near = -1 if board[RIGHTS] & RANK_1 else 0
            checks &= 0x44
        else:
            checks, near = attacks(kind, enemy, filled), -1
        left = pieces(board, kind) & own & (-1 if is_checked else near | wild)
        while left:
            origin, left = lowest_bit(left), without_lowest(left)
            found = targets(board, origin, limits)
            if is_checked and found:
                count += bit_count(found) + _promotes(board, origin)
                only = _number(state, origin, lowest_bit(found), 0)
            found &= checks | -(wild >> origin & 1)
            mate = _mating_move(state, origin, found) if found else NO_MOVE
            if mate != NO_MOVE:
                return mate
    return only if count == 1 else NO_MOVE


@tree_kernel
def _is_third_time(state: Array) -> bool:
    """Takes the history's moves back, and counts how often that restores the board."""
    own, low, middle, high, _ = board_of(state)
    times, flip = 1, (56 << 6 | 56) * player(state)
    for back in range(state[REVERSIBLE]):
        at = state[REVERSIBLE] - 1 - back
        move = state[_HISTORY + at // _MOVES_A_WORD] >> 12 * (at % _MOVES_A_WORD) ^ flip
        to = move >> 6 & 63
        both = 1 << (move & 63) | 1 << to
        own, low = own ^ both & -(own >> to & 1), low ^ both & -(low >> to & 1)
        middle, high = middle ^ both & -(middle >> to & 1), high ^ both & -(high >> to & 1)
        changed = own ^ state[0] | low ^ state[1] | middle ^ state[2] | high ^ state[3]
        times += back & (changed == 0)
    return times >= 3


@inner_kernel
def _ending_of(state: Array) -> int:
    board = board_of(state)
    if not has_move(board):
        return CHECKMATE if is_in_check(board) else STALEMATE
    bishops, men = pieces(board, BISHOP), filled_of(board) ^ pieces(board, KING)
    is_lone_knight = men == pieces(board, KNIGHT) and not without_lowest(men)
    if is_lone_knight or (men == bishops and not (bishops & _DARK and bishops & ~_DARK)):
        return NO_MATERIAL
    if state[CLOCK] >= _MOST_PLIES:
        return FIFTY_MOVES
    return REPETITION if state[REVERSIBLE] >= 8 and _is_third_time(state) else 0


@inner_kernel
def play(state: Array, move: int, rewards: Array, scratch: Array) -> bool:
    """It also goes on from a draw that the players of a recorded game did not claim."""
    board, mover, at = board_of(state), player(state), state[REVERSIBLE]
    origin, to, promotion = parts_of(state, move)
    after = moved(board, origin, to, promotion)
    for word in range(PLY):
        state[word] = after[word]
    is_progress = kind_at(board, origin) == PAWN or kind_at(board, to) != 0
    state[PLY], state[CLOCK] = state[PLY] + 1, 0 if is_progress else state[CLOCK] + 1
    if is_progress or after[RIGHTS] != flipped(board[RIGHTS]) or at == _MOST_PLIES:
        for word in range(REVERSIBLE, STATE_SIZE):
            state[word] = 0
    else:
        squares = wide(MOVES[move, 0]) | wide(MOVES[move, 1]) << 6
        state[_HISTORY + at // _MOVES_A_WORD] |= squares << 12 * (at % _MOVES_A_WORD)
        state[REVERSIBLE] = at + 1
    state[ENDING] = _ending_of(state)
    if state[ENDING] == CHECKMATE:
        rewards[mover], rewards[1 - mover] = 1, -1
    return is_over(state)


@inner_kernel
def follow(state: Array, moves: Array, rewards: Array) -> tuple[int, int]:
    """Plays a line in place, up to its first illegal move.

    Gives the number of moves played, and the number of those before the rules first ended the game.
    """
    length = 0
    for count in range(len(moves)):
        board, (origin, to, promotion) = board_of(state), parts_of(state, moves[count])
        is_own = board[OWN] >> origin & 1 and _promotes(board, origin) == (promotion != 0)
        if not (is_own and targets(board, origin, limits_of(board)) >> to & 1):
            return count, length
        length += length == count and not is_over(state)
        play(state, moves[count], rewards, state)
    return len(moves), length


@tree_kernel
def store(state: Array, stored: Array) -> None:
    """Without the history, which the network does not see."""
    for word in range(PLY):
        stored[word] = state[word]
    stored[PLY] = state[PLY] | state[CLOCK] << 32


@inner_kernel
def restore(stored: Array, state: Array, scratch: Array) -> None:
    for word in range(PLY):
        state[word] = stored[word]
    state[PLY], state[CLOCK] = stored[PLY] & 0xFFFFFFFF, stored[PLY] >> 32
    state[ENDING] = _ending_of(state)
