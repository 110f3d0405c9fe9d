"""A puzzle as one line of sixteen cells such as `Cr`, `T.`, `.b` and `..`."""

import re

from zerodojo.base.errors import InputError, shown
from zerodojo.games.comments import without_comment
from zerodojo.games.figure_sudoku.generator import CELLS

CELL = re.compile(r"[CSTH.][rgby.]|\.", re.IGNORECASE | re.ASCII)


def puzzle_cells(text: str) -> list[str]:
    """An id before the cells, and a level, a status or a solution after them, are left out."""
    fields = re.findall(r"""[^\s,;|/"'\[\]]+""", without_comment(text))
    for end in (0, -1, CELLS):
        while len(fields) not in (CELLS, 2 * CELLS) and fields[end:] and _is_remark(fields[end]):
            del fields[end]
    if len(fields) not in (CELLS, 2 * CELLS):
        raise InputError(f"a puzzle is {CELLS} cells split by spaces, but this has {len(fields)}")
    cells, second = fields[:CELLS], fields[CELLS:]
    if "." in "".join(second):
        if "." in "".join(cells):
            raise InputError("this line has two puzzles; give each a line of its own")
        cells = second
    for index, field in enumerate(cells, 1):
        if not CELL.fullmatch(field):
            wanted = "a shape (C S T H .) and a colour (r g b y .)"
            raise InputError(f"cell {index} is {shown(field)}, not {wanted}")
    return [field.ljust(2, ".").capitalize() for field in cells]


def _is_remark(field: str) -> bool:
    return (field.isdigit() or len(field) > 2) and bool(CELL.sub("", field))
