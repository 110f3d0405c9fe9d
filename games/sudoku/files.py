"""Sudoku's files: a puzzle is a field of a line, all the cells of a line, or a grid."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from string import ascii_uppercase
from typing import Any

import numpy as np

from zerodojo.base.errors import InputError, shown
from zerodojo.games.exact_cover.puzzle import Unsolvable
from zerodojo.games.powers.notation import Record, without_comment
from zerodojo.games.reading import keys
from zerodojo.games.reading.grids import CellGrid, GridStyle, cells_of, find_grids, grid_in, is_trim
from zerodojo.games.reading.mapper import Mapper, attempt
from zerodojo.games.reading.rows import LONGEST_RUN, Row, is_words, paragraphs, tokens_of
from zerodojo.games.sudoku.game import sudoku
from zerodojo.games.sudoku.notation import BLANKS, BOXES, DIGITS, FIELD, SIZE_OF_GRID, canonical

_LABEL = re.compile(r".*:\W*|\[.*\]|[^\W\d]\D*\d+\W*|\d\d?\.?")
"""Such as `Hard:`, `[Puzzle]` or `Grid 02`."""
_LIKE_A_PUZZLE = re.compile(
    r"(?i)\br\dc\d ?= ?\d|^\W*#|\{\"|\w\.\.+\w|(?<!\S)[^\s/]{81}|(\b\w\W+){9}"
)
_SKIPPED_SECTIONS = ("[state]", "[pencilmarks]", "[colours]", "[colors]")
"""In a SadMan file, these hold a game in progress."""
_LONGEST_ROW, _FEWEST_GIVENS = 32, 17
_ONLY_CLASSIC = "but only classic Sudoku is solved"
_VARIANT_KEYS = (
    *("cages", "killercage", "killercages", "jigsaw", "diagonal", "diagonals", "thermometer"),
    *("thermometers", "thermos", "arrow", "arrows", "kropki", "antiknight", "antiking"),
)
_REGION_WORDS = frozenset(("region", "regions", "areas", "groups", "zones", "shapes", "layout"))
_VARIANTS = re.compile(r"(sudoku.?)?x\b|killer|diagonal$|jigsaw|irregular|hyper|windoku|thermo")


class SudokuMapper(Mapper):
    keys = (
        *("puzzle", "quiz", "givens", "clues", "question", "mission", "problem", "initial"),
        *("original", "unsolved", "sudoku", "grid", "board", "cells", "matrix", "input", "data"),
    )
    example = 'rows of digits, or {"puzzle": "53..7...."} with every cell'

    def is_title(self, text: str) -> bool:
        return _is_words(Row(0, text)) and not _could_hold_a_puzzle(text)

    def read_text(self, rows: Iterator[Row]) -> Iterator[Record]:
        marked = (one for lines in paragraphs(_puzzle_sections(rows)) for one in _marked(lines))
        has_puzzle, is_answer, last_listed = False, False, -1
        for item in find_grids(marked, _STYLE):
            found = _puzzles_in(item) if isinstance(item, Row) else [attempt(_of_grid, item.value)]
            if isinstance(item, Row):
                if label := re.match(r"\s*[^\W\d]{3}[\w ]*+[:=]" if found else ".+", item.text):
                    is_answer = keys.is_answer(label[0])
                # Words directly under a one-line puzzle stand in another one's place.
                is_label = is_answer or _LABEL.fullmatch(item.text.strip(" ,;\t"))
                is_listed = last_listed == item.line - 1 and not is_label
                last_listed = item.line if found else -1
                if not found and (is_listed or _could_hold_a_puzzle(item.text)):
                    yield item.line, InputError(f"{shown(item.text.strip())} is not a puzzle")
            for puzzle in found:
                if not (has_puzzle and is_answer and isinstance(puzzle, str) and _is_full(puzzle)):
                    has_puzzle = True
                    yield item.line, puzzle

    def resembles(self, value: Any) -> bool:
        if isinstance(value, list):
            return self.read_value(value) is not None
        cells = re.sub(r"[\s,|]|^\d{4}-\d\d-\d\d\b.*", "", str(value)[:1_000])
        return len(cells) >= len(DIGITS) - 2 and _are_cells(cells)

    def read_value(self, value: Any) -> str | None:
        if isinstance(value, list):
            are_small_puzzles = all(re.fullmatch(r"[0-4\W_x]{16}", str(one)) for one in value)
            grid = None if are_small_puzzles else grid_in(value, _STYLE)
            return _of_grid(grid) if grid else None
        if started := re.fullmatch(r"version: ?\d+\s+((?:[^|]*\|){243,})\s*", str(value)):
            # OpenSudoku gives each cell as its value, its notes, and last whether it may be edited.
            fields, step = started[1].split("|"), started[1].count("|") // 81
            pairs = zip(fields[::step], fields[step - 1 :: step], strict=False)
            return canonical([digit if is_editable == "0" else "." for digit, is_editable in pairs])
        rows = (Row(number, line) for number, line in enumerate(str(value).split("\n")))
        if len(found := [*self.read_text(rows)]) != 1:
            raise InputError(f"{shown(str(value))} is not one puzzle")
        return attempt(str, found[0][1])

    def read_object(self, facts: dict[str, Any]) -> None:
        """Refuses a variant, whose givens alone would be solved as another puzzle."""
        for key, value in facts.items():
            words = keys.words_of(key)
            name, said = "".join(words), str(value).lower() if value else "no"
            is_jigsaw = _REGION_WORDS & {*words} and _is_jigsaw_map(re.findall(r"\w", said))
            if is_jigsaw or (name in _VARIANT_KEYS and said not in ("no", "false", "0", "none")):
                raise InputError(f"{shown(key)} belongs to a variant, {_ONLY_CLASSIC}")
            if name in ("variant", "type", "rules") and _VARIANTS.match(said):
                raise InputError(f"{shown(str(value))} is a variant, {_ONLY_CLASSIC}")

    def read_key(self, facts: dict[str, Any], key: str, line: int) -> list[Record]:
        """A different puzzle under another of the keys, or in a nested object, is read too."""
        records, named = super().read_key(facts, key, line), keys.find(facts, self.keys)
        for name, value in facts.items():
            is_nested = str(value)[:2].lstrip("[").startswith("{") and not keys.is_answer(name)
            if name != key and (name in named or is_nested):
                others = self.read_tree(value, line, is_named=False)
                records += [one for one in others if _is_another(one[1], records[0][1])]
        return records

    def read_tree(self, value: Any, line: int, is_named: bool = True) -> list[Record]:
        """Of a puzzle and its solution, under whatever keys, only the puzzle is read."""
        records = super().read_tree(value, line, is_named)
        if len(records) != 2:
            return records
        puzzle, other = sorted(records, key=lambda record: _is_full(str(record[1])))
        is_solved = _is_full(str(other[1])) > _is_full(str(puzzle[1]))
        return [puzzle] if is_solved and _completes(str(other[1]), str(puzzle[1])) else records


def _are_cells(cells: Sequence[str]) -> bool:
    """Mostly digits and blanks, or else letters of one case with blanks among them."""
    marks = "".join(cell for cell in cells if cell not in BLANKS)
    if marks.isalpha() and (marks.isupper() or marks.islower()):
        has_blanks = len(marks) < len(cells) and len(cells) in (*BOXES, *SIZE_OF_GRID)
        if has_blanks or (len(cells) in BOXES and "".join(sorted(marks)) in ascii_uppercase):
            return True
    letters = "A-P" if len(cells) == 25 else "A-Ga-g" if len(cells) > 13 else ""
    others = re.findall(rf"[^\d{letters}]", marks)
    slips = len(others) - max(map("".join(others).upper().count, "XO?"))
    return 4 * len(others) <= len(cells) or 12 * slips <= len(cells)


def _pencilled(row: Row) -> list[str]:
    """A row that gives each cell's candidates. A cell with only one is a given."""
    marks = re.findall(r"[^\s|,;\u2502]+", row.text[:200])
    if len(marks) not in (4, 6, 9) or len("".join(marks)) == len(marks) or row.fields()[9:]:
        return []
    candidates = re.compile("".join(f"{digit}?" for digit in DIGITS[: len(marks)]))
    cells = [mark if len(mark) == 1 else "." for mark in marks]
    return cells if all(map(candidates.fullmatch, marks)) else []


def _split(row: Row) -> list[str]:
    return _pencilled(row) or [cell for cell in cells_of(row) if cell not in ("/", "!", "+")]


_STYLE = GridStyle({size: size for size in BOXES}, _are_cells, split=_split)


def _puzzle_sections(rows: Iterable[Row]) -> Iterator[Row]:
    is_skipped = False
    for row in rows:
        if re.fullmatch(r"\[[A-Za-z ]{4,}\]", row.text.strip()):
            is_skipped = row.text.strip().lower() in _SKIPPED_SECTIONS
        yield from () if is_skipped or row.text.startswith("%") else [row]


def _marked(paragraph: list[Row]) -> Iterator[tuple[Row, bool]]:
    """A line of 16 cells is a whole 4x4, unless the lines around it have higher digits."""
    lines = [next(iter(_fields(row.text)), None) or _split(row) for row in paragraph]
    wide = [{*map(str.upper, cells)} - BLANKS for cells in lines if 13 < len(cells) < 19]
    large = sum(not (one <= set("1234XO?") or one <= set("ABCD")) for one in wide)
    are_small = 3 * large <= len(wide)
    for row, cells in zip(paragraph, lines, strict=True):
        is_small = are_small and (len(cells) == 16 or (isinstance(cells, str) and len(cells) < 19))
        is_label = row.is_apart and re.fullmatch(r"\d\d?\.?", row.text)
        is_other = len(cells) > _LONGEST_ROW or is_small or is_label or _is_words(row)
        yield row, not is_other or (not re.search(r"\w|\.\.", row.text) and is_trim(row))


def _is_words(row: Row) -> bool:
    if _fields(row.text) or not (cells := _split(row)):
        return False
    return not _are_cells(cells) or (is_words(row.text) and len(cells) not in (*BOXES, 81))


def _could_hold_a_puzzle(words: str) -> bool:
    tokens = [token for token in tokens_of(words) if not re.fullmatch(r"[^\W\d]+\d\w{0,4}", token)]
    digits = sum(map(str.isdigit, "".join(tokens)))
    return bool(_LIKE_A_PUZZLE.search(words)) or digits >= max(_FEWEST_GIVENS, len(words) // 5)


@lru_cache(LONGEST_RUN)
def _fields(text: str) -> list[str]:
    """The fields that are meant as puzzles, even faulty ones, less their solutions."""
    # Bars may stand between fields, as well as between rows or boxes.
    bare = re.sub(r"(?<=[^|]{33})\||\|(?=[^|]{33})|\{\".*", " ", without_comment(text))
    whole = (one for one in FIELD.findall(bare) if not re.search("[/+|]|^-+$", one))
    fields = [*filter(_are_cells, whole)]
    # A time stamp or a hash may come first, and be about as long as a 4x4.
    longest = max(map(len, fields), default=0)
    lengths = [len(one) for one in fields if len(one) in SIZE_OF_GRID and 2 * len(one) > longest]
    alike = [field for field in fields if abs(len(field) - max(lengths, default=longest)) <= 2]
    puzzles = [one for one in alike if not _is_full(one) or len(one) not in lengths] or alike[:1]
    return puzzles[:1] + [other for other in puzzles[1:] if not _completes(other, puzzles[0])]


def _puzzles_in(row: Row) -> list[str | InputError]:
    if fields := _fields(row.text):
        if any(map(_is_jigsaw_map, FIELD.findall(row.text)[1:])):
            return [InputError(f"this is a jigsaw, {_ONLY_CLASSIC}")]
        return [attempt(canonical, field) for field in fields]
    # A delimiter after the last cell is not one more blank.
    cells = _split(row)[:81] if _split(row)[81:] == [""] else _split(row)
    return [] if _is_words(row) or len(cells) < len(DIGITS) else [attempt(canonical, cells)]


def _of_grid(grid: CellGrid) -> str:
    puzzle = canonical([cell for row in grid.cells for cell in row])
    # Pencil marks can be left out only where the givens alone settle the solution.
    if any(map(_pencilled, grid.rows)):
        game = sudoku(len(grid.cells))
        with suppress(Unsolvable):
            if game.solve_exactly(game.parse(puzzle)[None])[0][0] > 1:
                raise InputError("this puzzle depends on its pencil marks, which are not read")
    return puzzle


def _is_full(cells: str) -> bool:
    return BLANKS.isdisjoint(cells) and set("xXoO?").isdisjoint(cells)


def _completes(later: str, puzzle: str) -> bool:
    """Whether it is the same puzzle, with at least as much filled in."""
    pairs = zip(later, puzzle, strict=True)
    return len(later) == len(puzzle) and all(a == b or not _is_full(b) for a, b in pairs)


def _is_another(other: str | InputError, puzzle: str | InputError) -> bool:
    """As opposed to its solution, a mask of its givens, or a player's entries."""
    if not isinstance(other, str) or _is_full(other) or len(set(other)) < 3:
        return False
    pairs = zip(other, str(puzzle), strict=True)
    return len(other) != len(str(puzzle)) or any(a != b and _is_full(a + b) for a, b in pairs)


def _is_jigsaw_map(cells: Sequence[str]) -> bool:
    """Whether it gives each cell's region, and those are not the usual boxes."""
    size = SIZE_OF_GRID.get(len(cells), 0)
    # A solution has no digit twice in a row, and a puzzle has more blanks than `size`.
    if not size or len(set(cells[:size])) == size:
        return False
    if any(cells.count(symbol) != size for symbol in cells):
        return False
    grid, (height, width) = np.array(list(cells)).reshape(size, size), BOXES[size]
    same_neighbours = (grid[1:] == grid[:-1]).sum() + (grid[:, 1:] == grid[:, :-1]).sum()
    boxes = grid.reshape(width, height, height, width)
    return bool(same_neighbours >= size * (size - 1) and (boxes != boxes[:, :1, :, :1]).any())


MAPPER = SudokuMapper
