"""How the pieces move, on a board that is seen from the side to move, whose pawns go up."""

from zerodojo.base.jit import inner_kernel, lowest_bit, tree_kernel
from zerodojo.games.chess.bitboards import (
    KING_ATTACKS,
    KNIGHT_ATTACKS,
    RANK_1,
    below,
    beside,
    between,
    bishop_attacks,
    flipped,
    line_through,
    rook_attacks,
    without_lowest,
)

Board = tuple[int, int, int, int, int]
"""The mover's pieces; the three bits of each piece's kind; and the rights, which are the rooks that
may castle and the square of an en passant capture."""
Limits = tuple[int, int, int]
"""The mover's king, the squares that answer a check (all, if there is none), and pinned pieces."""
PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING = range(1, 7)
OWN, RIGHTS = 0, 4
PASSANT_RANK = RANK_1 << 40


@tree_kernel
def filled_of(board: Board) -> int:
    return board[1] | board[2] | board[3]


@tree_kernel
def pieces(board: Board, kind: int) -> int:
    """Of both sides."""
    low, middle, high = (kind & 1) - 1, (kind >> 1 & 1) - 1, (kind >> 2) - 1
    return (board[1] ^ low) & (board[2] ^ middle) & (board[3] ^ high)


@tree_kernel
def kind_at(board: Board, square: int) -> int:
    """0 for an empty square."""
    return board[1] >> square & 1 | (board[2] >> square & 1) << 1 | (board[3] >> square & 1) << 2


@tree_kernel
def king_of(board: Board, side: int) -> int:
    """Its square. A side is the set of its pieces."""
    return lowest_bit(board[2] & board[3] & side)


@tree_kernel
def turned(board: Board) -> Board:
    """As the other side sees it."""
    other, rights = flipped(filled_of(board) & ~board[OWN]), flipped(board[RIGHTS])
    return other, flipped(board[1]), flipped(board[2]), flipped(board[3]), rights


@tree_kernel
def attacks(kind: int, square: int, filled: int) -> int:
    """Of one of the mover's pieces."""
    if kind == PAWN:
        return beside(1 << square) << 8
    if kind == KNIGHT:
        return KNIGHT_ATTACKS[square]
    if kind == KING:
        return KING_ATTACKS[square]
    diagonal, straight = bishop_attacks(square, filled), rook_attacks(square, filled)
    return diagonal & -(kind & 1) | straight & -(kind >> 2)


@tree_kernel
def _sliders_at(board: Board, square: int, filled: int) -> int:
    diagonal, straight = board[1] & (board[2] | board[3]), board[3] & ~board[2]
    return bishop_attacks(square, filled) & diagonal | rook_attacks(square, filled) & straight


@tree_kernel
def attackers(board: Board, square: int, filled: int) -> int:
    """Of both sides, if only the pieces in `filled` stood on the board."""
    sides = beside(1 << square)
    found = (below(sides) & board[OWN] | sides << 8 & ~board[OWN]) & pieces(board, PAWN)
    found |= KNIGHT_ATTACKS[square] & pieces(board, KNIGHT)
    found |= KING_ATTACKS[square] & pieces(board, KING)
    return (found | _sliders_at(board, square, filled)) & filled


@inner_kernel
def is_attacked(board: Board, square: int, filled: int) -> bool:
    """By the side that is not to move."""
    return attackers(board, square, filled) & ~board[OWN] != 0


@tree_kernel
def is_in_check(board: Board) -> bool:
    return is_attacked(board, king_of(board, board[OWN]), filled_of(board))


@tree_kernel
def shields(board: Board, king: int, side: int) -> int:
    """The pieces that stand alone between a king and a slider of `side`."""
    found, sliders = 0, _sliders_at(board, king, 0) & side
    while sliders:
        blockers = between(king, lowest_bit(sliders)) & filled_of(board)
        found |= 0 if without_lowest(blockers) else blockers
        sliders = without_lowest(sliders)
    return found


@inner_kernel
def limits_of(board: Board) -> Limits:
    own, king, answers = board[OWN], king_of(board, board[OWN]), -1
    checkers = attackers(board, king, filled_of(board)) & ~own
    if checkers:
        answers = 0 if without_lowest(checkers) else between(king, lowest_bit(checkers)) | checkers
    return king, answers, shields(board, king, ~own) & own


@tree_kernel
def passant_capture(board: Board, square: int) -> int:
    """The square on which the pawn may take en passant, as a set."""
    target = beside(1 << square) << 8 & board[RIGHTS] & PASSANT_RANK
    after = filled_of(board) ^ 1 << square ^ target ^ below(target)
    return 0 if not target or is_attacked(board, king_of(board, board[OWN]), after) else target


@inner_kernel
def _king_targets(board: Board, king: int, is_checked: bool) -> int:
    filled, found, steps = filled_of(board), 0, KING_ATTACKS[king] & ~board[OWN]
    while steps:
        if not is_attacked(board, lowest_bit(steps), filled ^ 1 << king):
            found |= 1 << lowest_bit(steps)
        steps = without_lowest(steps)
    # Castling passes the square beside the king, which is safe if the king may step there.
    rooks = 0 if is_checked else board[RIGHTS]
    if rooks & 0x80 and found & 0x20 and not (filled & 0x60 or is_attacked(board, 6, filled)):
        found |= 0x40
    if rooks & 0x01 and found & 0x08 and not (filled & 0x0E or is_attacked(board, 2, filled)):
        found |= 0x04
    return found


@tree_kernel
def targets(board: Board, square: int, limits: Limits) -> int:
    """Where one of the mover's pieces may go."""
    (king, allowed, pinned), filled, kind = limits, filled_of(board), kind_at(board, square)
    if kind == KING:
        return _king_targets(board, king, allowed != -1)
    if pinned >> square & 1:
        allowed &= line_through(king, square)
    found = attacks(kind, square, filled) & ~board[OWN]
    if kind != PAWN:
        return found & allowed
    push = 1 << square + 8 & ~filled
    push |= (push & RANK_1 << 16) << 8 & ~filled
    return (found & filled | push) & allowed | passant_capture(board, square)


@inner_kernel
def has_move(board: Board) -> bool:
    limits, left = limits_of(board), board[OWN]
    while left and not targets(board, lowest_bit(left), limits):
        left = without_lowest(left)
    return left != 0


@inner_kernel
def with_legal_rights(board: Board) -> Board:
    """An en passant square counts only if the capture is legal."""
    target, capture = board[RIGHTS] & PASSANT_RANK, 0
    pawns = below(beside(target)) & pieces(board, PAWN) & board[OWN]
    while pawns:
        capture |= passant_capture(board, lowest_bit(pawns))
        pawns = without_lowest(pawns)
    return board[0], board[1], board[2], board[3], board[RIGHTS] ^ target | capture


@inner_kernel
def moved(board: Board, origin: int, to: int, promotion: int) -> Board:
    """As the other side then sees it. `promotion` is a kind, or 0."""
    kind, start, end, rook = kind_at(board, origin), 1 << origin, 1 << to, 0
    kept = ~(start | end)
    rights = board[RIGHTS] & kept & ~PASSANT_RANK
    if kind == PAWN:
        kept &= ~below(end & board[RIGHTS] & PASSANT_RANK)
        rights |= start << 8 if to - origin == 16 else 0
    elif kind == KING:
        rights &= ~RANK_1
        rook = 0xA0 if to - origin == 2 else 0x09 if origin - to == 2 else 0
    kind = promotion if promotion else kind
    low, middle = board[1] & kept | end & -(kind & 1), board[2] & kept | end & -(kind >> 1 & 1)
    high = (board[3] & kept | end & -(kind >> 2)) ^ rook
    return with_legal_rights(turned(((board[OWN] & kept | end) ^ rook, low, middle, high, rights)))
