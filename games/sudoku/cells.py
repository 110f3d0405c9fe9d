"""Finds the cells in one line of text, however they are spaced, quoted or delimited."""

import re
from collections.abc import Sequence

from zerodojo.base.errors import InputError, shown

BOXES = {4: (2, 2), 6: (2, 3), 9: (3, 3), 16: (4, 4)}
"""For each size, the rows and columns of a box."""
SIZE_OF_GRID = {size * size: size for size in BOXES}
DIGITS = "123456789ABCDEFG"
BLANKS = ".0_*-"
_SYMBOLS = frozenset(DIGITS + DIGITS.lower() + BLANKS)
_TO_CANONICAL = str.maketrans(BLANKS + "abcdefg", "." * len(BLANKS) + "ABCDEFG")
_NUMBERS = {str(number): DIGITS[number - 1] for number in range(10, 17)}
_FIELD = re.compile(r"""[^\s,;:"'#=\[\]{}()]+""")
_PIECE = re.compile(r"""[^\s,;"'|!+/\[\]{}()\u2500-\u257f]+""")
_SHORTEST_FIELD = 13
"""Anything shorter is an id or a rating, not a puzzle that has lost a few cells."""


def grid_field(text: str) -> str | None:
    """The first field that is meant as a grid, even a faulty one: the next may be its solution."""
    fields = [field for field in _FIELD.findall(text) if len(field) >= _SHORTEST_FIELD]
    fields = [field for field in fields if is_mostly_cells(field) and field.strip("-+|")]
    if not fields or set(fields[0]) & set("|/+"):
        return None
    # A time stamp or a hash may come first, and be about as long as a 4x4.
    first = next(field for field in fields if 2 * len(field) > len(max(fields, key=len)))
    # The column of solutions may come before that of the puzzles.
    twins = (field for field in fields if len(field) == len(first))
    return next((field for field in twins if not set(field).isdisjoint(BLANKS)), first)


def split_cells(text: str) -> list[str]:
    """The cells of a grid's row, or of a whole grid spread over one line. An empty one is ''."""
    text = text.partition("#")[0]
    if (boxed := _boxed_cells(text)) is not None:
        return boxed
    for delimiter in ",;\t":
        fields = [field.strip(" \"'[]") for field in text.split(delimiter)]
        # A table with gaps in a column saves its numbers as 5.0.
        fields = [re.sub(r"^(\d\d?)\.0$", r"\1", field) for field in fields]
        if (
            len(fields) >= min(BOXES)
            and sum(len(field) > 2 for field in fields) <= len(fields) // 6
        ):
            return _numbers_as_symbols(_without_padding(fields))
    pieces = _PIECE.findall(text)
    if len(pieces) in (16, 256):
        return _numbers_as_symbols(pieces)
    return list("".join(pieces))


def is_mostly_cells(cells: Sequence[str]) -> bool:
    """As opposed to words: a slip or two does not make a puzzle a title."""
    return 4 * sum(not cell or cell in _SYMBOLS for cell in cells) >= 3 * len(cells) > 0


def canonical(cells: Sequence[str]) -> str:
    """A whole grid as digits and dots."""
    if len(cells) not in SIZE_OF_GRID:
        raise InputError(f"a puzzle is 16, 36, 81 or 256 cells, but this has {len(cells)}")
    size = SIZE_OF_GRID[len(cells)]
    plain = cells if isinstance(cells, str) else "".join(cell or "." for cell in cells)
    puzzle, allowed = plain.translate(_TO_CANONICAL), set(DIGITS[:size] + ".")
    if len(puzzle) != len(cells) or not allowed.issuperset(puzzle):
        for index, cell in enumerate(cells, 1):
            if (cell or ".").translate(_TO_CANONICAL) not in allowed:
                digits = f"a digit 1-{DIGITS[size - 1]}"
                raise InputError(f"cell {index} is {shown(cell)}, not {digits} or a blank")
    if size == len(DIGITS) and {"0", "."} <= set(plain) and "G" not in puzzle:
        raise InputError("this 16x16 seems to count 0-F; write it with 1-9 and A-G")
    return puzzle


def one_line(text: str) -> str:
    """The puzzle that a single line holds, as digits and dots."""
    return canonical(grid_field(text) or split_cells(text))


def _boxed_cells(text: str) -> list[str] | None:
    """A 9x9 row such as `37 |2  |1`, where a space is a blank and those at the end may be lost."""
    boxes = text.rstrip().split("|")
    if len(boxes) == 5 and not boxes[0].strip() and not boxes[4]:
        boxes = boxes[1:4]
    if len(boxes) != 3 or len(boxes[1]) != 3 or max(map(len, boxes)) > 3:
        return None
    return [cell.strip() for cell in boxes[0].rjust(3) + boxes[1] + boxes[2].ljust(3)]


def _without_padding(fields: list[str]) -> list[str]:
    """A delimiter after the last cell is not one more blank."""
    sizes = (*BOXES, *SIZE_OF_GRID)
    return fields[:-1] if not fields[-1] and len(fields) - 1 in sizes else fields


def _numbers_as_symbols(fields: list[str]) -> list[str]:
    return [_NUMBERS.get(field, field) for field in fields]
