"""Connect Four's files: the columns played, on a line or numbered over several, and boards."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import pairwise
from typing import Any

from zerodojo.base.errors import InputError, shown
from zerodojo.games.connect4.bitboard import COLUMNS, ROWS, has_four
from zerodojo.games.connect4.game import MOVE_NUMBER, are_columns, columns_in, has_scores, tokens_in
from zerodojo.games.game import Array
from zerodojo.games.powers.notation import Record, without_comment
from zerodojo.games.reading import grids, keys
from zerodojo.games.reading.grids import CellGrid, Headings, cells_of, find_grids, grid_in
from zerodojo.games.reading.mapper import Mapper, attempt
from zerodojo.games.reading.pgn import read_pgn
from zerodojo.games.reading.rows import Row, UnreadFile, Value, is_words, paragraphs, tokens_of

_BLANKS = frozenset(["", *".0_-*\xb7\u26aa\u26ab\u2b1c\u2b1b"])
_SPELLINGS = {"red": "r", "yellow": "y", "black": "b", "\U0001f534": "r", "\U0001f7e1": "y"}
_PAIRS = ("x", "o"), ("1", "2"), ("1", "-1"), ("r", "y"), ("r", "b")
_DISCS = frozenset(disc for pair in _PAIRS for disc in pair)
_USUAL_STARTERS = "x", "1"
"""Red and yellow each start in some sets, so neither is taken for granted."""
_ADVICE = "give the columns played, such as 4453"
_MOVER_KEYS = ("tomove", "toplay", "turn", "nextplayer", "player", "mark", "next")
_MOVER = re.compile(
    r"(?i)\W*(?:player )?(\S+?)(?:'s turn| to move| to play)\W*|\W*(?:to.move|turn|next)\W+(\w+)\W*"
)
_LABEL = re.compile(r"(?i)\W*(game|position|board|puzzle) ?#?\d\d?\W*")
_FROM_ZERO = re.compile(
    r"""(?i)(?<![a-z\d])(0|zero)[-_ ]?(based|indexed)(?!["']?\s*[:=]\s*["']?(false|no|0)| to 1)"""
    r"""|index[_ ]?base["']?\s*[:=]\s*0|\bcol(umn)?s (are )?\(?0(-|\.\.| to )6\b"""
)
_SIDES = re.compile(r"(?i)\W*(\w+[,;\t])?((red|yellow|black|white|p(layer)? ?[12])\W*){2}")
_SCORES = [str(score) for score in range(1, 22)]
_AS_ONE_FIELD = "write each game without separators, as in 4453"


class ConnectFourMapper(Mapper):
    keys = ("moves", "sequence", "history", "position", "pos", "actions", "board", "grid", "games")
    example = 'the columns played, such as 4453 or {"moves": "4453"}'
    parsers = Mapper.parsers | {"PGN": read_pgn}

    def screened(self, rows: Iterator[Row]) -> Iterator[Row]:
        for row in rows:
            # A game that never used the first column would be read one column to the left.
            if _FROM_ZERO.search(row.text):
                raise UnreadFile(f"counts from 0, says line {row.line}; write the columns 1-7")
            if _SIDES.fullmatch(row.text[:100]):
                raise UnreadFile(f"has a column for each side in line {row.line}; {_AS_ONE_FIELD}")
            yield row

    def is_title(self, text: str) -> bool:
        has_moves = re.search(r"(?<!\d)[1-7]{3,}(?!\d)", " ".join(tokens_of(text)))
        is_game = has_moves or are_columns(tokens_in(text)[0]) or _is_drawn(Row(0, text))
        return is_words(text) and not is_game and not _said_in(text)

    def read_text(self, rows: Iterator[Row]) -> Iterator[Record]:
        marked = (one for paragraph in paragraphs(rows) for one in _marked(paragraph))
        items = find_grids(marked, _STYLE)
        for (line, found), said in grids.with_headings(items, _said_in, _games):
            read = partial(_moves_to, mover=said.get("to_move"))
            yield line, attempt(read, found.cells) if isinstance(found, CellGrid) else found

    def read_game(self, text: str) -> tuple[Array, list[int], None]:
        return self.game.parse("-"), [int(one) - 1 for one in columns_in(text).strip("-")], None

    def read_value(self, value: Any) -> str | None:
        if board := grid_in(value, _STYLE):
            return _moves_to(board.cells)
        if isinstance(value, list):
            lengths = {len(move) for move in keys.moves_in(value)}
            if value and 1 not in lengths:
                return None
            if len(lengths) > 1:
                raise InputError(f"{shown(str(value))} is neither columns 1-7 nor a list of games")
            value = " ".join(keys.moves_in(value))
        # This is one game, however its columns are spaced. But a score may follow a long one.
        tokens = tokens_in(str(value) or "-")
        is_spaced = all(map(are_columns, tokens)) and (len(tokens[0]) < 3 or len(tokens) != 2)
        return "".join(tokens) if is_spaced else columns_in(str(value) or "-")

    def read_object(self, facts: dict[str, Any]) -> str | None:
        said = {keys.name_of(key): str(value) for key, value in facts.items()}
        # Either side alone may count something else, such as a table's rows.
        for wide, high in (("width", "height"), ("columns", "rows"), ("cols", "rows")):
            size = f"{said.get(high)}x{said.get(wide)}"
            if re.fullmatch(r"\d\d?x\d\d?", size) and size != f"{ROWS}x{COLUMNS}":
                raise InputError(f"its board is {size}, but it must be {ROWS}x{COLUMNS}")
        if (length := said.get("inarow", said.get("connect", "4"))) != "4":
            raise InputError(f"its game needs {shown(length)} in a row, not 4")
        # A board says where the game stands, which an empty list of moves beside it does not.
        values = (facts[key] for key in keys.find(facts, self.keys))
        if not (board := grid_in(next(filter(None, values), None), _STYLE)):
            return super().read_object(facts)
        movers = (_disc_of(said.get(key, "")) for key in _MOVER_KEYS)
        return _moves_to(board.cells, next((one for one in movers if one in _DISCS), None))


def _said_in(text: str) -> Headings:
    if mover := _MOVER.fullmatch(text[:100]):
        return {"to_move": _disc_of(mover[1] or mover[2])}
    return {"name": text} if _LABEL.fullmatch(text[:100]) else {}


def _is_drawn(row: Row) -> bool:
    cells = cells_of(row) if len(row.text) < 200 and not row.is_empty else []
    is_row = len(cells) >= COLUMNS - 1 or (len(cells) > 0 and "|" in row.text)
    is_game = re.match(r"\s*([1-7]{2,}(?![^\s,;])|([1-7]-){3})", row.text)
    return is_row and not is_game and _are_discs(cells[1:])


def _marked(paragraph: list[Row]) -> Iterator[tuple[Row, bool]]:
    """Beside a board's rows, such as `1212121` and `1234567` belong to the board."""
    has_board = any(map(_is_drawn, paragraph[: 2 * ROWS]))
    for row in paragraph:
        is_rule = re.fullmatch(r"[-+=_|\s\u2500-\u257f]{3,}", row.text) is not None
        yield row, is_rule or (has_board and len(row.text) > 5 and not _said_in(row.text))


def _games(rows: Iterable[Row]) -> Iterator[Value]:
    """The lines of a list share their layout, which shows what one of them alone may not."""
    scored: set[int] = set()  # The numbers of fields of the lines that plainly have a score.
    for paragraph in paragraphs(_with_their_other_lines(rows)):
        lines = [tokens_in(row.text) for row in paragraph]
        plain = (one for one in lines if has_scores(one) and not are_columns(one[1]))
        scored.update(map(len, plain))
        has_ids = _has_ids(lines)
        for row, (first, *rest) in zip(paragraph, lines, strict=True):
            is_scored = len(rest) + 1 in scored and (first[1:] or not rest[1:])
            text = rest[0] if has_ids else first if is_scored and rest[0] in _SCORES else row.text
            yield Value(row.line, attempt(columns_in, text))


def _has_ids(lines: list[list[str]]) -> bool:
    """Whether the first field counts the lines. Refuses lines that may be parts of a game."""
    singles = [one[0] for one in lines if len("".join(one)) == 1]
    spaced = "".join(one[0] if len(one) == len("".join(one)) > 2 else " " for one in lines)
    if "123" in spaced or len(lines) == len(singles) > len(set(singles)) > 1:
        raise UnreadFile(f"has lines of digits that may be ids, turns or moves; {_AS_ONE_FIELD}")
    ids = [int(one[0]) for one in lines if re.fullmatch("[0-9]{1,9}", one[0]) and one[1:]]
    is_counted = len(ids) == len(lines) > 1 and all(b == a + 1 for a, b in pairwise(ids))
    return is_counted and len(set(map(len, lines))) == 1 and any(one[1][2:] for one in lines)


def _with_their_other_lines(rows: Iterable[Row]) -> Iterator[Row]:
    """A game with numbered moves goes on for as long as its numbers do."""
    game, last = None, 0
    for row in rows:
        numbers, tokens = [*map(int, MOVE_NUMBER.findall(row.text))], tokens_in(row.text)
        is_turns = numbers and len(tokens) <= 2 * len(numbers) + 1 and len(tokens[0]) == 1
        if is_turns and numbers[0] > 1:
            if not game or not numbers[0] == last + 1 <= ROWS * COLUMNS:
                raise UnreadFile(f"has moves in line {row.line} whose numbers follow no others")
            game = game._replace(text=f"{without_comment(game.text)} {row.text}")
        else:
            yield from [game] if game else ()
            game = row
        last = numbers[-1] if is_turns else 0
    yield from [game] if game else ()


def _disc_of(cell: str) -> str:
    """Empty for a blank."""
    return "" if cell in _BLANKS else _SPELLINGS.get(cell.lower(), cell.lower())


def _are_discs(cells: list[str]) -> bool:
    """With a cell that no list of columns could have, and at most one slip."""
    slips = sum(_disc_of(cell) not in ("", *_DISCS) for cell in cells)
    is_numbers = all(re.fullmatch("-?[1-7]|", cell) for cell in cells) and len("".join(cells)) > 0
    return slips < 2 and not is_numbers


_STYLE = grids.GridStyle({COLUMNS: ROWS}, _are_discs, is_sparse=True)


def _moves_to(rows: Sequence[Sequence[str]], mover: str | None = None) -> str:
    """Columns played that give the board, whose top row is first. `mover` is who is to move."""
    cells = {7 * x + y: cell for y, row in enumerate(rows[::-1]) for x, cell in enumerate(row)}
    discs = {bit: _disc_of(cell) for bit, cell in sorted(cells.items()) if _disc_of(cell)}
    if floating := [bit // 7 + 1 for bit in discs if bit % 7 and bit - 1 not in discs]:
        raise InputError(f"a disc floats in column {floating[0]}; put the board's top row first")
    if not discs:
        return "-"
    sides = _last_and_next([*discs.values()], mover)
    last, other = (sum(1 << bit for bit in discs if discs[bit] == side) for side in sides)
    if (moves := _order(last, other)) is None:
        raise InputError(f"no game leads to this board with {sides[1]} to move; {_ADVICE}")
    return moves


def _last_and_next(discs: list[str], mover: str | None) -> tuple[str, str]:
    used = {*discs, *filter(None, [mover])}
    if not (pair := next((pair for pair in _PAIRS if used <= set(pair)), None)):
        names = shown(" ".join(sorted(used)))
        raise InputError(f"a board's sides are x and o, r and y, or 1 and 2, not {names}")
    fewer, more = sorted(pair, key=discs.count)
    lead = discs.count(more) - discs.count(fewer)
    if lead > 1 or (lead and mover == more):
        counts = f"{discs.count(more)} {more} and {discs.count(fewer)} {fewer}"
        raise InputError(f"this board has {counts}, so {more} has moved out of turn")
    if lead:
        return more, fewer
    if not mover and pair[0] not in _USUAL_STARTERS:
        raise InputError(f"say who is to move, as in '{pair[0]} to move', or {_ADVICE}")
    return pair if mover == pair[1] else pair[::-1]


def _order(last: int, other: int) -> str | None:
    """Takes the discs off the two sides' bitboards in turn. Only the last may have made a four."""

    @cache
    def before(side: int, waiting: int) -> str | None:
        for column in range(COLUMNS):
            top = side & ~((side | waiting) >> 1) & (2**ROWS - 1) << 7 * column
            may_be_last = top and not (has_four(side ^ top) or has_four(waiting))
            if may_be_last and (moves := before(waiting, side ^ top)) is not None:
                return f"{moves}{column + 1}"
        return None if side | waiting else ""

    return before(last, other)


MAPPER = ConnectFourMapper
