"""A puzzle as one line of digits and dots, and the other alphabets and blanks that it may have."""

import re
from collections.abc import Sequence
from math import isqrt

from zerodojo.base.errors import InputError, shown
from zerodojo.games.powers.notation import without_comment

BOXES = {4: (2, 2), 6: (2, 3), 9: (3, 3), 16: (4, 4)}
"""For each size, the rows and columns of a box."""
SIZE_OF_GRID = {size * size: size for size in BOXES}
DIGITS = "123456789ABCDEFG"
BLANKS = frozenset(["", "-1", "..", "--", "__", *".0_*-\xb7\u2022\u25a1\u2013\u2014"])
_NUMBERS = {str(number): digit for number, digit in enumerate(DIGITS, 1)}
FIELD = re.compile(r"""[^\s,;:"'#=\[\]{}()<>]{13,}""")
"""Anything shorter is an id or a rating, and not a puzzle that has lost a few cells."""


def puzzle_in(text: str) -> str:
    """The line's first field that is about as long as its longest, or else all of it."""
    fields = FIELD.findall(text := without_comment(text))
    grids = [field for field in fields if 4 * len(field) > 3 * max(map(len, fields))]
    return canonical(grids[0] if grids else re.sub(r"[\s,;|/]", "", text))


def canonical(cells: Sequence[str]) -> str:
    """A whole grid as digits and dots."""
    size = isqrt(len(cells))
    if len(cells) not in SIZE_OF_GRID:
        raise InputError(f"a puzzle is 16, 36, 81 or 256 cells, but this has {len(cells)}")
    symbols = cells.upper() if isinstance(cells, str) else [cell.upper() for cell in cells]
    digits = _digits_of(symbols, size)
    if not digits.keys() >= set(symbols):
        at = next(at for at, symbol in enumerate(symbols) if symbol not in digits)
        wanted = f"a digit 1-{DIGITS[size - 1]} or a blank"
        raise InputError(f"cell {at + 1} is {shown(''.join(cells[at : at + 1]))}, not {wanted}")
    return "".join(map(digits.__getitem__, symbols))


def _digits_of(symbols: Sequence[str], size: int) -> dict[str, str]:
    """What each symbol means depends on the others that the puzzle has."""
    used, top = set(symbols), DIGITS[size - 1]
    digits = {one: digit for number, digit in [*_NUMBERS.items()][:size] for one in (number, digit)}
    blanks = used & BLANKS
    if "0" in used and used.isdisjoint((top, str(size))):
        # A puzzle has more blanks than any digit has cells.
        if symbols.count("0") <= size and (len(blanks) > 1 or size == len(DIGITS)):
            digits, blanks = digits | {"0": top}, blanks - {"0"}
        elif len(blanks) > 1 and size == len(DIGITS):
            raise InputError(f"is 0 a blank here, or a digit? Write 1-{top}, and one kind of blank")
    # These are blanks only in a puzzle that has no others. Among others they are slips.
    lone = {one for one in used & set("XO?") if symbols.count(one) > size or used & set("123")}
    blanks = blanks or (lone if len(lone) == 1 else set())
    letters = sorted(used - blanks)
    if len(letters) <= size and all(len(one) == 1 and one.isalpha() for one in letters):
        # Letters stand for the digits in alphabetical order, from A on if they fit there.
        from_a = [chr(ord("A") + number) for number in range(size)]
        digits = dict(zip(from_a if set(letters) <= set(from_a) else letters, DIGITS, strict=False))
    return digits | dict.fromkeys(blanks, ".")
