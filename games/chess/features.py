"""What the networks are told of a chess position: facts that the rules imply, and no values.

Each side's patterns are taken from its own view, with its king on the right half of the board.
An attacker's level is 5 for a pawn, 4 for a knight or bishop, 3 for a rook, 2 for a queen and 1 for
a king. A piece hangs if it is attacked and undefended, or attacked from a higher level.
"""
# Numba joins tuples with `+`.
# ruff: noqa: RUF005

from math import prod

import numpy as np

from zerodojo.base.jit import bit_count, inlined_kernel, inner_kernel, lowest_bit, tree_kernel, wide
from zerodojo.games.chess.bitboards import (
    FILE_A,
    KING_ATTACKS,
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
    ROOK,
    Board,
    attackers,
    attacks,
    filled_of,
    kind_at,
    king_of,
    pieces,
    shields,
    turned,
)
from zerodojo.games.chess.rules import CLOCK, board_of, parts_of, player
from zerodojo.games.game import Array

Levels = tuple[int, int, int, int, int]
"""Squares, for each of the levels 5, 4 or more, and so on down to any."""
Control = tuple[Levels, int]
"""The squares that a side attacks, and those that it attacks twice."""
_LEVEL_OF = np.array([0, 5, 4, 4, 3, 2, 1], np.int8)
_CASTLING, _PASSED_PAWN, _QUEENING, _UNDERPROMOTION = 0, 7, 8, 9
"""Beside the kinds of piece, the roles in which one moves."""
_FILES_ABEF = 0x33 * FILE_A
"""Of two pawns that attack one square, just one is on these."""
PLANES = 18


class _Numbering:
    """Hands out the rows of a table."""

    rows = 0

    def group(self, *sizes: int) -> tuple[int, ...]:
        """Its first row, and the size of each of its digits."""
        first, self.rows = self.rows, self.rows + prod(sizes)
        return first, *sizes


_position, _move = _Numbering(), _Numbering()
_PLACE = _position.group(2, 6, 2, 64)
_SAFETY = _position.group(2, 6, 6, 2, 3, 2, 2)
_TO_ENEMY_KING = _position.group(2, 7, 15, 8)
_TO_OWN_KING = _position.group(2, 2, 15, 8)
_STRUCTURE = _position.group(2, 6, 3, 2, 2, 2, 2, 2)
_RACE = _position.group(2, 6, 8, 2)
_MOBILITY = _position.group(2, 5, 16, 4, 3)
_THREATS = _position.group(2, 6, 32, 2)
_MATERIAL = _position.group(2, 4, 3, 3, 3, 3)
_HANGING = _position.group(2, 32, 2, 6)
_KING_ATTACK = _position.group(2, 16, 4, 4, 2)
_RIGHTS = _position.group(2, 2, 2, 2)
_BALANCE = _position.group(5, 9)
_FORCES = _position.group(4, 2, 4, 2)
_CLOCK = _position.group(11)
PATTERN_ROWS, PATTERN_COUNT = _position.rows, 2 * (8 * 7 + 8 * 5 + 4) + 7
_FROM = _move.group(6, 64)
_TO = _move.group(10, 64)
_EXCHANGE = _move.group(10, 6, 6, 2, 3)
_ESCAPE = _move.group(6, 6, 2, 2, 2, 2)
_ATTACK = _move.group(6, 16, 2, 2, 2)
_APPROACH = _move.group(6, 8, 8, 2)
MOVE_PATTERN_ROWS, MOVE_PATTERN_COUNT = _move.rows, 6


@inlined_kernel
def _row(group: tuple[int, ...], digits: tuple[int, ...]) -> int:
    row = 0
    for at in range(len(digits)):
        row = row * group[at + 1] + digits[at]
    return group[0] + row


@tree_kernel
def _any(squares: int) -> int:
    return wide(squares != 0)


@tree_kernel
def _count(board: Board, kind: int, most: int) -> int:
    return min(most, bit_count(pieces(board, kind) & board[OWN]))


@tree_kernel
def _level(levels: Levels, squares: int) -> int:
    """The highest that is found on these squares, or 0."""
    high = _any(levels[0] & squares) + _any(levels[1] & squares) + _any(levels[2] & squares)
    return high + _any(levels[3] & squares) + _any(levels[4] & squares)


@tree_kernel
def _piece_levels(board: Board) -> Levels:
    pawns, filled = pieces(board, PAWN), filled_of(board)
    light = filled & ~board[3]
    return pawns, light, light | pieces(board, ROOK), filled ^ pieces(board, KING), filled


@tree_kernel
def _kinds(board: Board, squares: int) -> int:
    """A bit for each level of the pieces on these squares, with the pawns' lowest."""
    found = _any(pieces(board, PAWN) & squares) | _any(board[2] & ~board[3] & squares) << 1
    found |= _any(pieces(board, ROOK) & squares) << 2 | _any(pieces(board, QUEEN) & squares) << 3
    return found | _any(pieces(board, KING) & squares) << 4


@inner_kernel
def _control(board: Board) -> Control:
    """The mover's."""
    own, filled, pawns = board[OWN], filled_of(board), pieces(board, PAWN) & board[OWN]
    by_pawns = by_light = by_rooks = by_queens = once = beside(pawns) << 8
    twice = (beside(pawns & _FILES_ABEF) & beside(pawns & ~_FILES_ABEF)) << 8
    for kind in range(KNIGHT, KING + 1):
        by_light, by_rooks, by_queens, left = by_rooks, by_queens, once, pieces(board, kind) & own
        while left:
            found, left = attacks(kind, lowest_bit(left), filled), without_lowest(left)
            twice, once = twice | once & found, once | found
    return (by_pawns, by_light, by_rooks, by_queens, once), twice


@tree_kernel
def _opposite(control: Control) -> Control:
    """As the other side sees it."""
    (five, four, three, two, one), twice = control
    return (flipped(five), flipped(four), flipped(three), flipped(two), flipped(one)), flipped(
        twice
    )


@tree_kernel
def _hanging(board: Board, attacked: Levels, defended: int) -> int:
    """Of either side's pieces, if `attacked` is the other's control. A king in check counts."""
    levels = _piece_levels(board)
    found = attacked[0] & ~levels[0] | attacked[1] & ~levels[1] | attacked[2] & ~levels[2]
    return found | attacked[4] & (~defended | ~levels[3])


@tree_kernel
def _behind(squares: int) -> int:
    """All the squares below them on their files."""
    squares = below(squares)
    squares |= squares >> 8
    squares |= squares >> 16
    return squares | squares >> 32


@tree_kernel
def _passed(board: Board) -> int:
    pawns = pieces(board, PAWN)
    stopped = _behind(pawns & ~board[OWN])
    return pawns & board[OWN] & ~(stopped | beside(stopped))


@tree_kernel
def _offset(square: int, king: int) -> tuple[int, int]:
    return (king >> 3) - (square >> 3) + 7, abs((king & 7) - (square & 7))


@tree_kernel
def _structure(board: Board, square: int, is_passed: int) -> tuple[int, int, int, int, int]:
    """Whether a pawn is passed or opposed; blocked; not isolated; in a phalanx; and doubled."""
    file, pawns, own = FILE_A << (square & 7), pieces(board, PAWN), board[OWN]
    ahead, friends = pawns & file & -256 << square, pawns & own
    way = 2 * is_passed + _any(ahead & ~own), _any(filled_of(board) & 256 << square)
    return way + (
        _any(friends & beside(file)),
        _any(friends & beside(1 << square)),
        _any(ahead & own),
    )


@inner_kernel
def _list_side(board: Board, side: int, ours: Control, theirs: Control, rows: Array) -> int:
    """The patterns of the side whose view `board` is. Gives their number."""
    own, filled, pawns = board[OWN], filled_of(board), pieces(board, PAWN)
    other, passed, (defended, attacked) = filled ^ own, _passed(board), (ours[0], theirs[0])
    king, enemy = king_of(board, own), king_of(board, other)
    mirror, are_apart, zone = 7 * (king & 4 == 0), (king ^ enemy) >> 2 & 1, KING_ATTACKS[enemy]
    pinned, prey = shields(board, king, other), _hanging(board, defended, attacked[4]) & other
    count, checks = 0, 0
    for kind in range(PAWN, KING + 1):
        left, reached = pieces(board, kind) & own, 0
        while left:
            square, left = lowest_bit(left), without_lowest(left)
            at, found = 1 << square, attacks(kind, square, filled)
            danger = _level(attacked, at), _any(theirs[1] & at)
            guard = _any(defended[0] & at) + _any(defended[4] & at), _any(ours[1] & at)
            safety = (side, kind - 1) + danger + guard + (_any(pinned & at),)
            to_enemy, is_passed = _offset(square, enemy), _any(passed & at)
            rows[count] = _row(_PLACE, (side, kind - 1, are_apart, square ^ mirror))
            rows[count + 1] = _row(_SAFETY, safety)
            rows[count + 2] = _row(_TO_ENEMY_KING, (side, kind - is_passed) + to_enemy)
            if kind == PAWN:
                rank, far = square >> 3, max(7 - (enemy >> 3), to_enemy[1])
                structure = _structure(board, square, is_passed) + (_any(attacked[4] & at << 8),)
                has_pieces = _any(without_lowest(other & ~pawns))
                rows[count + 3] = _row(_TO_OWN_KING, (side, is_passed) + _offset(square, king))
                rows[count + 4] = _row(_STRUCTURE, (side, rank - 1) + structure)
                rows[count + 5] = _row(_RACE, (side, rank - 1, far, has_pieces))
                count += 5 + is_passed
            else:
                safe = found & ~own & ~(attacked[4] if kind == KING else attacked[0])
                reach = min(15, bit_count(safe)), min(3, bit_count(found & zone))
                on_file = pawns & FILE_A << (square & 7)
                closure = _any(on_file & own) + _any(on_file)
                rows[count + 3] = _row(_MOBILITY, (side, kind - KNIGHT) + reach + (closure,))
                count, reached = count + 4, reached | found
            hits = _kinds(board, found & other), _any(found & prey)
            rows[count] = _row(_THREATS, (side, kind - 1) + hits)
            count += _any(found & other)
        if PAWN < kind < KING:
            safe_checks = reached & attacks(kind, enemy, filled) & ~own & ~attacked[4]
            checks |= _any(safe_checks) << kind - KNIGHT

    light = _count(board, PAWN, 3), _count(board, KNIGHT, 2), _count(board, BISHOP, 2)
    rows[count] = _row(
        _MATERIAL, (side,) + light + (_count(board, ROOK, 2), _count(board, QUEEN, 2))
    )
    loose, biggest = _hanging(board, attacked, defended[4]) & own, 0
    for level in range(5):
        biggest += _any(_kinds(board, prey) >> level)
    several = _any(without_lowest(loose))
    rows[count + 1] = _row(_HANGING, (side, _kinds(board, loose), several, biggest))
    flights, weak = zone & ~other & ~defended[4], zone & defended[4] & ~theirs[1]
    pressure = checks, min(3, bit_count(flights)), min(3, bit_count(weak))
    rows[count + 2] = _row(_KING_ATTACK, (side,) + pressure + (_count(board, QUEEN, 1),))
    rights = board[RIGHTS]
    rows[count + 3] = _row(
        _RIGHTS, (side, rights & 1, rights >> 7 & 1, _any(rights & PASSANT_RANK))
    )
    return count + 4


@inner_kernel
def list_patterns(state: Array, rows: Array, scratch: Array) -> None:
    """For each piece its place, its safety, its reach and its threats; and then the whole."""
    board, own = board_of(state), state[OWN]
    ours, theirs = _control(board), _control(turned(board))
    count = _list_side(board, 0, ours, _opposite(theirs), rows)
    count += _list_side(turned(board), 1, theirs, _opposite(ours), rows[count:])
    for kind in range(PAWN, KING):
        lead = bit_count(pieces(board, kind) & own) - bit_count(pieces(board, kind) & ~own)
        rows[count + kind - 1] = _row(_BALANCE, (kind - 1, min(4, max(-4, lead)) + 4))
    pawns = pieces(board, PAWN)
    men = filled_of(board) ^ pawns ^ pieces(board, KING)
    forces = min(3, bit_count(men & own)), _any(pawns & own)
    rows[count + 5] = _row(_FORCES, forces + (min(3, bit_count(men & ~own)), _any(pawns & ~own)))
    rows[count + 6] = _CLOCK[0] + min(10, state[CLOCK] // 10)
    rows[count + 7 :] = -1


@inner_kernel
def list_move_patterns(state: Array, moves: Array, rows: Array, scratch: Array) -> None:
    """Where a move starts and ends, what it takes and risks, what it flees and what it attacks."""
    board = board_of(state)
    own, filled, levels, passed = board[OWN], filled_of(board), _piece_levels(board), _passed(board)
    defended, attacked = _control(board)[0], _opposite(_control(turned(board)))[0]
    other = filled ^ own
    king, enemy = king_of(board, own), king_of(board, other)
    mirror, discovering = 7 * (king & 4 == 0), shields(board, enemy, own)
    loose, is_checked = _hanging(board, attacked, defended[4]) & own, attacked[4] >> king & 1
    for n in range(len(moves)):
        origin, to, promotion = parts_of(state, moves[n])
        kind, at = kind_at(board, origin), 1 << origin
        role, lands = _PASSED_PAWN if passed & at else kind, promotion if promotion else kind
        if promotion:
            role = _QUEENING if promotion == QUEEN else _UNDERPROMOTION
        elif kind == KING and abs(to - origin) == 2:
            role = _CASTLING
        around, found = attackers(board, to, filled ^ at), attacks(lands, to, filled ^ at) & ~at
        threat, guards = _level(levels, around & other), min(2, bit_count(around & own))
        is_unsafe = wide(threat > _LEVEL_OF[lands] * _any(guards))
        victim = max(kind_at(board, to), wide((kind == PAWN) & ((origin ^ to) & 1 != 0)))
        exchange = role, victim, threat, _any(without_lowest(around & other)), guards
        danger = _level(attacked, at), _any(defended[4] & at), is_unsafe
        hits = _kinds(board, found & other) >> 1, _any(found & other & ~attacked[4] & levels[3])
        distance = abs((enemy >> 3) - (to >> 3)), abs((enemy & 7) - (to & 7))
        rows[n, 0] = _row(_FROM, (kind - 1, origin ^ mirror))
        rows[n, 1] = _row(_TO, (role, to ^ mirror))
        rows[n, 2] = _row(_EXCHANGE, exchange)
        rows[n, 3] = _row(_ESCAPE, (kind - 1,) + danger + (_any(found & loose), is_checked))
        rows[n, 4] = _row(_ATTACK, (lands - 1,) + hits + (is_unsafe, _any(discovering & at)))
        rows[n, 5] = _row(_APPROACH, (kind - 1,) + distance + (_any(found & KING_ATTACKS[enemy]),))


@tree_kernel
def _paint(plane: Array, squares: int, flip: int, value: int) -> None:
    while squares:
        square, squares = lowest_bit(squares) ^ flip, without_lowest(squares)
        plane[square >> 3, square & 7] = value


@inner_kernel
def encode(state: Array, planes: Array, scratch: Array) -> None:
    """The mover's pieces and the other's, their attacks, the rights, the turn and the clock.

    As moves are numbered from White's view, the first row is rank 1 for both sides.
    """
    board, flip = board_of(state), 56 * player(state)
    for side in range(2):
        for kind in range(PAWN, KING + 1):
            _paint(planes[6 * side + kind - 1], pieces(board, kind) & board[OWN], flip, 1)
        _paint(planes[12 + side], _control(board)[0][4], flip, 1)
        board, flip = turned(board), flip ^ 56
    _paint(planes[14], board[RIGHTS], flip, 1)
    _paint(planes[15 + player(state)], -1, 0, 1)
    _paint(planes[17], -1, 0, min(4, state[CLOCK] // 20))
