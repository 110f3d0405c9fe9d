"""Positions as FEN and EPD, and moves as UCI or SAN, with the reason why one is not legal."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

import numpy as np

from zerodojo.base.checks import require_extra
from zerodojo.base.errors import InputError, shown
from zerodojo.games.chess import board, rules
from zerodojo.games.chess.board import KING, PAWN
from zerodojo.games.chess.rules import CLOCK, MOVES, NUMBERS, PLY
from zerodojo.games.game import Array
from zerodojo.games.reading.rows import plain

START_FEN = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
SIDES = "White", "Black"
_SQUARES = [file + rank for rank in "12345678" for file in "abcdefgh"]
_LETTERS, _PIECES = ".pnbrqk", ("", "pawn", "knight", "bishop", "rook", "queen", "king")
_ROOKS = {"K": 7, "Q": 0, "k": 63, "q": 56}
_MOST_CLOCK, _MOST_MOVES = 9_999, 99_999
_FIELDS = re.compile(
    r'(\S+)\s+(\S+)\s+(\S+)\s+([^\s;,|"]+)(?:\s+(\d{1,9})(?:\s+(\d{1,9}))?(?![^\s;,|"]))?\s*'
)
_REMARKS = re.compile(r'[;,|"#\[]|[a-zA-Z]\w*[^;]*;|(?:bm|am|id|hmvc|fmvn|c[09]|ce|dm|pv|acd)\s')
"""EPD's operations, or further columns."""
_UCI = re.compile(r"([a-h][1-8])[-x]?([a-h][1-8])=?([nbrqNBRQ])?[+#]?")
_SAN = re.compile(r"([NBRQK]?[a-h]?[1-8]?[-x]?[a-h][1-8](=?[nbrqNBRQ])?|O-O(-O)?)[+#]?")
_SPELLINGS = str.maketrans("♔♕♖♗♘♚♛♜♝♞0o:\u2013", "KQRBNKQRBNOOx-", "♙♟")


def python_chess() -> Any:
    require_extra("chess", "SAN or PGN", "chess")
    return import_module("chess")


def squares_of(state: Array) -> str:
    """A letter or a dot for each square, from a1 to h8."""
    turn = int(rules.player(state))
    bits = np.unpackbits(state[:4].astype("<i8").view(np.uint8), bitorder="little")
    own, low, middle, high = bits.reshape(4, 64)[:, np.arange(64) ^ 56 * turn]
    codes = low + 2 * middle + 4 * high + len(_LETTERS) * (own != turn)
    return "".join(map((_LETTERS + _LETTERS.upper()).__getitem__, codes.tolist()))


def ranks_of(state: Array) -> list[str]:
    """As in a FEN, the eighth is first."""
    return re.findall(".{8}", squares_of(state))[::-1]


def is_in_check(state: Array) -> bool:
    return bool(board.is_in_check(rules.board_of(state)))


def fen_of(state: Array) -> str:
    number, turn = divmod(int(state[PLY]), 2)
    rights = [at for at in range(64) if int(state[board.RIGHTS]) >> (at ^ 56 * turn) & 1]
    castling = "".join(letter for letter, at in _ROOKS.items() if at in rights) or "-"
    passant = next((_SQUARES[at] for at in rights if 8 <= at < 56), "-")
    placed = re.sub(r"\.+", lambda gap: str(len(gap[0])), "/".join(ranks_of(state)))
    return f"{placed} {'wb'[turn]} {castling} {passant} {state[CLOCK]} {number + 1}"


def read_fen(text: str) -> tuple[Array, str]:
    """The state, and the text that follows the FEN, unless that is only remarks."""
    if not (fields := _FIELDS.match(text.replace("\u2013", "-"))):
        raise InputError(
            "a FEN needs the board, the side to move, the castling rights and the en passant square"
        )
    squares, rest = _read_board(fields[1]), text[fields.end() :]
    counts = {"hmvc": fields[5] or "0", "fmvn": fields[6] or "1"}
    if not rest.startswith("moves") and _REMARKS.match(rest):
        counts, rest = counts | dict(re.findall(r"(?:^|;)\s*(hmvc|fmvn)\s+(\d{1,9})", rest)), ""
    clock, number = map(int, counts.values())
    if clock > _MOST_CLOCK or number > _MOST_MOVES:
        raise InputError(f"a FEN's two counts are at most {_MOST_CLOCK} and {_MOST_MOVES}")
    if fields[2].lower() not in ("w", "b"):
        raise InputError(f"the FEN's side to move is {shown(fields[2])}, not w or b")
    turn = int(fields[2].lower() == "b")
    kinds = np.array([_LETTERS.index(letter) for letter in squares.lower()])
    own = [letter.islower() if turn else letter.isupper() for letter in squares]
    rights = np.isin(range(64), _read_rights(squares, turn, fields[3], fields[4].lower()))
    bits = np.array([own, kinds & 1, kinds & 2, kinds & 4, rights], bool)
    words = np.packbits(bits[:, np.arange(64) ^ 56 * turn], bitorder="little").view("<i8")
    found = board.with_legal_rights(tuple(words.tolist()))
    if board.is_in_check(board.turned(found)):
        raise InputError(f"in the FEN, {SIDES[1 - turn]} is in check, but {SIDES[turn]} is to move")
    stored = np.array([*found, 2 * max(0, number - 1) + turn | clock << 32])
    rules.restore(stored, state := np.zeros(rules.STATE_SIZE, np.int64), stored)
    return state, rest


def _read_board(text: str) -> str:
    if wrong := re.search("[^pnbrqkPNBRQK1-8/]", text):
        raise InputError(f"the FEN has {shown(wrong[0])}, which is no piece")
    ranks = re.sub(r"\d", lambda gap: "." * int(gap[0]), text).split("/")[::-1]
    if len(ranks) != 8:
        raise InputError(f"the FEN has {len(ranks)} ranks, not 8")
    for number, rank in enumerate(ranks, 1):
        if len(rank) != 8:
            raise InputError(f"rank {number} of the FEN has {len(rank)} squares, not 8")
    if "p" in (ranks[0] + ranks[7]).lower():
        raise InputError("the FEN has a pawn on the first or the last rank")
    for side, king, pawn in zip(SIDES, "Kk", "Pp", strict=True):
        if text.count(king) != 1:
            raise InputError(f"in the FEN, {side} has {text.count(king)} kings")
        if text.count(pawn) > 8 or len(re.findall("[A-Z]" if king == "K" else "[a-z]", text)) > 16:
            raise InputError(f"in the FEN, {side} has over 8 pawns or over 16 pieces")
    return "".join(ranks)


def _read_rights(squares: str, turn: int, castling: str, passant: str) -> list[int]:
    if not re.fullmatch("-|[KQkq]{1,4}", castling):
        raise InputError(f"the FEN's castling rights are {shown(castling)}, not - or some of KQkq")
    rights = [_ROOKS[letter] for letter in castling.strip("-")]
    for letter, rook in zip(castling, rights, strict=False):
        if squares[king := rook & 56 | 4] + squares[rook] != ("KR" if rook < 8 else "kr"):
            places = f"its king on {_SQUARES[king]} and its rook on {_SQUARES[rook]}"
            raise InputError(f"the FEN's castling right {letter} needs {places}")
    if passant == "-":
        return rights
    file = squares["abcdefgh".find(passant[0]) :: 8][:: -1 if turn else 1]
    if not re.fullmatch(f"[a-h]{'63'[turn]}", passant) or file[4:7] != f"{'pP'[turn]}..":
        raise InputError(f"no pawn has just passed the FEN's en passant square, {shown(passant)}")
    return [*rights, _SQUARES.index(passant)]


@cache
def move_name(move: int) -> str:
    """A number that no piece can play is UCI's null move."""
    origin, to, promotion = MOVES[move].tolist()
    name = _SQUARES[origin] + _SQUARES[to] + _LETTERS[promotion].strip(".")
    return "0000" if origin == to else name


def play_words(start: Array, words: Sequence[str]) -> tuple[Array, list[int], int]:
    """The state after these moves, their numbers, and how many come before any unclaimed draw."""
    moves, referee = list[int](), None
    for word in map(_tidied, words):
        if (move := _numbered(word)) is None and not referee and _SAN.fullmatch(word):
            state, count, _ = _follow(start, moves)
            referee = count == len(moves) and python_chess().Board(fen_of(state))
        if referee:
            try:
                played = referee.push_san(word)
            except ValueError:
                break
            move = NUMBERS[played.promotion or 0, played.from_square, played.to_square]
        if move is None or move < 0:
            break
        moves.append(int(move))
    state, count, length = _follow(start, moves)
    if count < len(words):
        number = f"move {state[PLY] // 2 + 1}: " * (len(words) > 1)
        raise InputError(f"{number}{shown(words[count])} {_fault_of(state, _tidied(words[count]))}")
    return state, moves, length


def _follow(start: Array, moves: Sequence[int]) -> tuple[Array, int, int]:
    state, rewards = start.copy(), np.zeros(2, np.float32)
    return state, *rules.follow(state, np.array(moves, np.int64), rewards)


@lru_cache(8_192)
def _tidied(word: str) -> str:
    """As people type moves: `0-0`, `nf3`, `E2E4`, with figurines or with a mark of praise."""
    word = plain(word).translate(_SPELLINGS).removesuffix("e.p.").rstrip("!?+#")
    if word.isupper() and _UCI.fullmatch(word.lower()):
        return word.lower()
    return word[0].upper() + word[1:] if word[:1] in ("n", "r", "q", "k") else word


def _parts(word: str) -> tuple[int, int, int] | None:
    if not (found := _UCI.fullmatch(word)):
        return None
    origin, to = map(_SQUARES.index, found.group(1, 2))
    return _LETTERS.index((found[3] or ".").lower()), origin, to


@lru_cache(8_192)
def _numbered(word: str) -> int | None:
    parts = _parts(word)
    return None if parts is None else int(NUMBERS[parts])


def _fault_of(state: Array, word: str) -> str:
    """Completes a sentence that starts with the move."""
    turn = int(rules.player(state))
    if state[rules.ENDING] in (rules.CHECKMATE, rules.STALEMATE):
        return "comes after the end of the game"
    if parts := _parts(word):
        return f"is not legal: {_obstacle(state, turn, *parts)}"
    if not _SAN.fullmatch(word):
        return "is not a move, such as e2e4 or Nf3"
    try:
        python_chess().Board(fen_of(state)).parse_san(word)
    except python_chess().AmbiguousMoveError:
        return "could be played by two pieces; name its square too"
    except ValueError:
        pass
    return f"is not a legal move for {SIDES[turn]}{', who is in check' * is_in_check(state)}"


def _obstacle(state: Array, turn: int, promotion: int, origin: int, to: int) -> str:
    letter, (here, there) = squares_of(state)[origin], (_SQUARES[origin], _SQUARES[to])
    if letter == ".":
        return f"there is no piece on {here}"
    kind = _LETTERS.index(letter.lower())
    if letter.islower() != turn:
        return f"the {_PIECES[kind]} on {here} is {SIDES[1 - turn]}'s, and {SIDES[turn]} is to move"
    found, origin, to = rules.board_of(state), origin ^ 56 * turn, to ^ 56 * turn
    if kind == KING and (origin, to) in ((4, 6), (4, 2)):
        has_right = found[board.RIGHTS] >> (7 if to == 6 else 0) & 1
        if not has_right:
            return f"{SIDES[turn]} has lost the right to castle there"
        return "castling needs empty squares, and no check on the king's way"
    if kind == KING:
        reach = board.attacks(KING, origin, 0) & ~found[board.OWN]
    else:
        reach = board.targets(found, origin, (origin, -1, 0))
    if not reach >> to & 1:
        return f"the {_PIECES[kind]} on {here} cannot move to {there}"
    if kind == PAWN and to >= 56 and not promotion:
        return f"name the piece that the pawn becomes, as in {here}{there}q"
    if promotion and not (kind == PAWN and to >= 56):
        return "only a pawn that reaches the last rank is promoted"
    return f"{SIDES[turn]}'s king would be in check"
