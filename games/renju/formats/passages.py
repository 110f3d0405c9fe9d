"""Which lines of moves are one game. A line is a game, unless the lines show that they go on."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby

from zerodojo.base.errors import InputError
from zerodojo.games.reading.rows import LONGEST_PARAGRAPH, Row, Value, paragraphs
from zerodojo.games.renju.formats import move_lists
from zerodojo.games.renju.formats.move_lists import MOVES, OFFSETS, SIGNED

_DOUBT = (
    "these lines may be one game or several; put a game on one line or number its moves,"
    " or put a blank line between games"
)
_SHORTEST_COLUMN = 5


class _Passage:
    def __init__(self, row: Row) -> None:
        self.row, self.lines = row, [row.text]
        self.tokens = move_lists.tokens_of(row.text)
        self.moves = [token.text for token in self.tokens if token.kind in MOVES]
        self.numbers = [token.value for token in self.tokens if token.kind == "number"]
        self.colours = [token.value for token in self.tokens if token.kind == "colour"]

    def take(self, other: "_Passage") -> None:
        for name in ("lines", "tokens", "moves", "numbers", "colours"):
            getattr(self, name).extend(getattr(other, name))


def games_in(rows: Iterable[Row]) -> Iterator[Value]:
    """The text of each game."""
    for is_offsets, run in groupby(rows, lambda row: bool(OFFSETS.fullmatch(row.text))):
        if is_offsets:
            yield from chain.from_iterable(map(_openings, paragraphs(run)))
        else:
            yield from chain.from_iterable(map(_bare_games, _runs(_joined(map(_Passage, run)))))


def _openings(rows: list[Row]) -> Iterator[Value]:
    if rows[1:] and all(len(move_lists.numbers_in(row.text)) < 4 for row in rows):
        yield Value(rows[0].line, InputError(move_lists.UNKNOWN_ORIGIN))
        return
    # One signed opening shows that all of them are counted from the centre.
    sign = "+" * any(SIGNED.match(row.text) for row in rows)
    for row in rows:
        text = row.text if SIGNED.match(row.text) else sign + row.text.lstrip(" \t,;\"'[(")
        yield Value(row.line, text)


def _joined(lines: Iterable[_Passage]) -> Iterator[_Passage]:
    game = None
    for line in lines:
        if game and len(game.lines) < LONGEST_PARAGRAPH and _goes_on(game, line):
            game.take(line)
        else:
            yield from [game] if game else ()
            game = line
    yield from [game] if game else ()


def _goes_on(game: _Passage, line: _Passage) -> bool:
    """Whether the line has the game's result, or its next numbers or colours."""
    kinds = [token.kind for token in line.tokens]
    if not (game.tokens and kinds) or game.tokens[-1].kind == "result":
        return False
    if kinds == ["result"] or line.moves[:1] == game.moves[:1] != []:
        return kinds == ["result"]
    if game.numbers and line.numbers:
        # A single number at the start of each line may count the moves, or the games.
        step, count = line.numbers[0] - game.numbers[0], len(game.moves)
        counts_moves = count <= 2 or game.numbers[1:] or step in (count, count / 2)
        return bool(step > 0 and counts_moves) or (step == 0 and count == 1)
    if game.numbers:
        return not line.row.is_apart and (len(game.numbers) > 1 or len(line.moves) < 2)
    is_coloured = game.tokens[0].kind == kinds[0] == "colour"
    return is_coloured and (not line.row.is_apart or line.colours[0] not in game.colours)


def _runs(passages: Iterable[_Passage]) -> Iterator[list[_Passage]]:
    """Neighbouring lines of bare moves. A blank line parts them, unless each move has one."""
    run: list[_Passage] = []
    for passage in passages:
        pair = (*run[-1:], passage)
        is_spaced = all(len(one.moves) == 1 and one.row.is_apart for one in pair)
        are_bare = all(one.tokens and not (one.numbers or one.colours) for one in pair)
        is_over = any(token.kind == "result" for one in run[-1:] for token in one.tokens)
        is_over |= len(run) == LONGEST_PARAGRAPH
        if run and (is_over or not are_bare or (passage.row.is_apart and not is_spaced)):
            yield run
            run = []
        run.append(passage)
    yield run


def _bare_games(lines: list[_Passage]) -> Iterator[Value]:
    """A long column of single moves or of pairs is one game. Other lines are a game each, but are
    refused if they could as well be one: if no point comes twice before the first comes again."""
    games: list[list[_Passage]] = []
    for line in lines:
        games += [[]] * (line.moves[:1] == lines[0].moves[:1])
        games[-1].append(line)
    longer = [[line.moves for line in game] for game in games if game[1:]]
    points = [[move for moves in game for move in moves if move[-1].isdigit()] for game in longer]
    are_distinct = all(len(set(one)) == len(one) for one in points)
    widest = max((len(line.moves) for line in lines), default=0)
    is_long = longer and min(map(len, longer)) >= _SHORTEST_COLUMN
    if not (is_long and (widest == 1 or (widest == 2 and are_distinct))):
        have_no_words = all(token.kind != "other" for line in lines for token in line.tokens)
        if longer and are_distinct and have_no_words and not lines[1].row.is_apart:
            yield Value(lines[0].row.line, InputError(_DOUBT))
            return
        games = [[line] for line in lines]
    for game in games:
        yield Value(game[0].row.line, "\n".join(text for line in game for text in line.lines))
