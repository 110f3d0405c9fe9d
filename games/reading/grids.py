"""Finds grids in drawings, sheets and lists, less their margins; and the headings beside them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby, pairwise, product
from math import gcd
from typing import Any, NamedTuple

from zerodojo.base.errors import InputError
from zerodojo.games.powers.notation import without_comment
from zerodojo.games.reading.rows import LONGEST_RUN, Row, Value
from zerodojo.games.reading.values import content_of

_BARS = str.maketrans("\u2502\u2503\u2506\u250a\u2551", "|||||", "\ufe0f")
_AROUND = re.compile(
    r"(?i)^\s*(r(ow)? ?\w\d?\b[:,;\t]?|\w\w?[):]\s|\d\. (?=\S{9}$)|>+\s|[\w :]+= *(?=\[))"
    r"|[a-z.]{5,9}\((?=\[)|(?<=[\]}])[ ,;)]*$"
)
"""Such as `Row 1:`, `board =`, `array(`, and the comma after a row in a program."""
_NUMBER = re.compile(r"-?\d\d?(\.0*)?|\d(\.\d+)?[eE]\+0[01]")
_NOTHING = re.compile(r"(?i)^(null|none|false|nan|na|<na>|empty)$")
_RULE = re.compile(r"""[-+=|*:~!_,;"\[\]{}()\s\u2500-\u257f]*|\W{0,3}(-----|===)\W*""")
_MOST_HELD = 200
Cells = list[list[str]]
Headings = dict[str, str]
"""What headings such as `White to move` say of a position."""


def cell_of(value: object) -> str:
    """A table with gaps in a column saves its numbers as `5.0`, and its gaps as `nan`."""
    text = str(value).strip(" \"'[]{}()")
    return f"{float(text):g}" if _NUMBER.fullmatch(text) else _NOTHING.sub(".", text)


def cells_of(row: Row) -> list[str]:
    """Its fields if they are short, or else its words if they are, or else its characters."""
    text = _AROUND.sub("", without_comment(row.text).translate(_BARS))
    barred = text.split("|")
    if not barred[-1]:
        barred = barred[not barred[0].strip() : -1]
    words = re.findall(r"""[^\s,;|"'\[\]{}()]+""", text)
    for fields in (row._replace(text=text).fields(), barred, words):
        cells = [*map(cell_of, fields)] if len(fields) > 3 else []
        if cells and 4 * sum(len(cell) > 2 for cell in cells) <= sum(map(bool, cells)):
            return cells
    return re.findall(r"^\d\d(?= \S{9})|\S", " ".join(words))


class GridStyle(NamedTuple):
    """What a game's grids are like."""

    heights: Mapping[int, int]
    """By their widths."""
    are_cells: Callable[[list[str]], bool]
    """As opposed to words or moves. A slip or two is allowed, so that it will be reported."""
    is_sparse: bool = False
    """Whole columns are often blank, so the filled ones do not show where a grid ends."""
    split: Callable[[Row], list[str]] = cells_of


class CellGrid(NamedTuple):
    cells: Cells
    """An empty cell is ''."""
    rows: Sequence[Row] = ()
    labels: Sequence[str] = ()
    """The rows' numbers or letters, if they have any."""


class _Line(NamedTuple):
    row: Row
    cells: list[str]
    is_trim: bool


def is_trim(row: Row) -> bool:
    """A rule, an empty row or the columns' names. Yet a grid may have such a row of its own."""
    names = [cell for cell in cells_of(row) if cell]
    is_axis = len(names) > 3 and names[0] in "01aA" and _counts(names)
    return is_axis or not names or _RULE.fullmatch(row.text) is not None


def grid_in(value: Any, style: GridStyle) -> CellGrid | None:
    """A value that is a grid's rows, as lists or as texts, or all of its cells in one."""
    if isinstance(value, str):
        value = re.split("[\n/]", value[:10_000].strip("\n"))
    rows = [content_of(row) for row in value[:1_000]] if isinstance(value, list) else []
    if all(not isinstance(row, list) and len(str(row or "")) < 4 for row in rows):
        rows = [rows]
    table = [
        [cell_of(content_of(cell)) for cell in row]
        if isinstance(row, list)
        else style.split(Row(0, str(row)[:1_000]))
        for row in rows
    ]
    cells = [cell for row in table for cell in row]
    for width, height in style.heights.items() if len(table) == 1 else ():
        if len(cells) == width * height:
            table = [cells[at : at + width] for at in range(0, len(cells), width)]
    if len(table) < 4 or not 3 < len(table[0]) < 26 or not style.are_cells(cells):
        return None
    if len(set(map(len, table))) > 1 or style.heights.get(len(table[0])) != len(table):
        raise _fault(table, style)[1]
    return CellGrid(table)


def find_grids(rows: Iterable[tuple[Row, bool]], style: GridStyle) -> Iterator[Row | Value]:
    """Each grid or its fault, among the rows that are marked as drawn; and the other rows."""
    for is_drawn, marked in groupby(rows, lambda one: one[1] or one[0].is_empty):
        run = (row for row, _ in marked)
        yield from _in_drawing(run, style) if is_drawn else run


def _in_drawing(rows: Iterable[Row], style: GridStyle) -> Iterator[Value]:
    """Holds lines until they make whole grids, as gaps and rules may stand within a grid."""
    held: list[_Line] = []
    for row in rows:
        cells, is_amid = style.split(row), bool(held) and not (held[-1].is_trim or row.is_apart)
        line = _Line(row, cells, is_trim(row) and not (is_amid and _counts_up(cells, style)))
        if held and (row.after_blank or line.is_trim or len(held) == LONGEST_RUN):
            found, held = _taken(held, style, row.after_blank, len(held) > _MOST_HELD)
            yield from found
        held.append(line)
    yield from _taken(held, style, is_whole=True, is_last=True)[0]


def _taken(
    held: list[_Line], style: GridStyle, is_whole: bool, is_last: bool
) -> tuple[list[Value], list[_Line]]:
    """What the lines give so far, and those that are still held. A blank line ends a fault."""
    for start in (0, *[at for at, line in enumerate(held) if at and line.row.after_blank][-1:]):
        if grids := _fitted(held[start:], style, is_whole):
            before = _taken(held[:start], style, True, True)[0] if start else []
            return before + [Value(grid.rows[0].line, grid) for grid in grids], []
    solid = [line for line in held if not line.is_trim]
    if solid and is_last:
        at, fault = _fault([line.cells for line in solid], style)
        return [Value(solid[at].row.line, fault)], []
    return [], held if solid or not (is_whole or is_last) else []


def _fitted(lines: list[_Line], style: GridStyle, is_whole: bool) -> list[CellGrid]:
    """Tries the lines with less and less of their trim taken away, and last with all of it."""
    if not (solid := [line for line in lines if not line.is_trim]):
        return []
    marks = {cell for line in solid for cell in line.cells}
    alike = [line for line in lines if not line.is_trim or len(line.cells) == len(solid[0].cells)]
    rows = [one for one in alike if marks >= set(one.cells) or _counts_up(one.cells, style)]
    drawn = [one for one in rows if not one.is_trim or len(set(one.cells) - {""}) == 1]
    inner = [one for one in rows if solid[0].row.line <= one.row.line <= solid[-1].row.line]
    # An empty row may stand between the bands of a 9x9, and also be a row of it.
    banded = [one for at, one in enumerate(inner) if at % 4 < 3 or not one.is_trim]
    choices = [
        drawn,
        inner if 3 * len(solid) >= 2 * len(inner) else [],
        banded * (len(inner) == 11),
    ]
    for chosen in [*choices, rows, solid] if is_whole else choices:
        if grids := _cut([one.row for one in chosen], [one.cells for one in chosen], style):
            return grids
    return _aligned(lines, style) if is_whole else []


def _aligned(lines: list[_Line], style: GridStyle) -> list[CellGrid]:
    """Where a space is a blank, a mark's place in its line gives its column."""
    lengths = {len(line.row.text) for line in lines if not line.is_trim}
    blank_row = re.compile(rf"[ |\u2502]*[|\u2502] *| {{{max(lengths)}}}")
    rows = [one.row for one in lines if not one.is_trim or blank_row.fullmatch(one.row.text)]
    # Lines that have lost their leading spaces have lost their columns.
    if len(lengths) > 1 and not any(row.text.startswith(" ") for row in rows):
        return []
    for bar, (start, step) in product(("|", "| "), ((0, 1), (0, 2), (1, 2))):
        texts = [row.text.translate(_BARS).replace(bar, "").rstrip("|") for row in rows]
        table = [[*map(str.strip, text.ljust(max(map(len, texts)))[start::step])] for text in texts]
        is_all = "".join(map("".join, table)) == "".join(texts).replace(" ", "")
        grids = _cut(rows, table, style) if is_all else []
        # A grid with a cell or two left out is a slip, and has no spaces for blanks.
        if grids and sum(row.count("") for row in grids[0].cells) > len(grids[0].cells) + 1:
            return grids
    return []


def _cut(rows: list[Row], table: Cells, style: GridStyle) -> list[CellGrid]:
    """Grids that touch are told apart by counting, if every gap and rule falls between bands."""
    band = gcd(*(at for at in range(1, len(rows)) if rows[at].line > rows[at - 1].line + 1))
    for width, height in reversed([*style.heights.items()]):
        fits = len(rows) == height or (len(rows) % height == 0 and gcd(band, height) > 1)
        if fits and len(set(map(len, table))) == 1:
            parts = [slice(at, at + height) for at in range(0, len(rows), height)]
            grids = [_cropped(rows[part], table[part], width, style) for part in parts]
            if all(grids):
                return [*filter(None, grids)]
    return []


def _cropped(rows: list[Row], table: Cells, width: int, style: GridStyle) -> CellGrid | None:
    """Less the rows' labels, and empty columns at the sides and between the boxes."""
    columns = [*zip(*table, strict=True)]
    filled = [at for at, column in enumerate(columns) if any(column)]
    for labels in (columns[filled[0]], ()) if filled and _counts(columns[filled[0]]) else ((),):
        used = [at for at in filled if columns[at] != labels]
        choices: list[Sequence[int]] = [used]
        if not all(all(columns[at]) for at in used):
            # Empty cells are blanks, so an empty column may be the grid's own.
            start = filled[0] + 1 if labels else 0
            from_start = range(len(columns))[start : start + width]
            choices = [from_start] if labels or len(columns) == width else []
            if not style.is_sparse:
                choices += [range(used[0], used[-1] + 1), from_start if used[0] == start else []]
                choices += [used] if len(columns) not in style.heights else []
        for chosen in choices:
            if len(chosen) == width and set(used) <= set(chosen):
                return CellGrid([[row[at] for at in chosen] for row in table], rows, labels)
    return None


def _counts(labels: Sequence[str]) -> bool:
    """Up or down, as numbers or their last digits, or as letters, which may leave out I."""
    if not all(re.fullmatch(r"[0-9]{1,6}|[A-Za-z]", label) for label in labels):
        return False
    numbers = [int(label) if label.isdigit() else int(label, 36) for label in labels]
    steps = {b - a for a, b in pairwise(numbers) if (a, b) not in ((17, 19), (9, 0))}
    return steps in ({1}, {-1})


def _counts_up(cells: list[str], style: GridStyle) -> bool:
    """A puzzle's row may do so, just as the columns' names do."""
    return cells[:1] in (["1"], ["A"], ["a"]) and not style.is_sparse


def _fault(table: Cells, style: GridStyle) -> tuple[int, InputError]:
    """With the index of its row."""
    width = Counter(map(len, table)).most_common(1)[0][0]
    for at, row in enumerate(table):
        if len(row) != width:
            return at, InputError(f"this row has {len(row)} cells, but its grid is {width} wide")
    if width in style.heights:
        return 0, InputError(f"this grid is {width} cells wide, but has {len(table)} rows")
    sizes = [f"{height}x{columns}" for columns, height in style.heights.items()]
    wanted = f"{sizes[0]} to {sizes[-1]}" if sizes[4:] else " or ".join(sizes)
    return 0, InputError(f"this grid is {len(table)}x{width}, but it must be {wanted}")


def with_headings(
    items: Iterable[Row | Value],
    said_in: Callable[[str], Headings],
    games_in: Callable[[Any], Iterator[Value]],
) -> Iterator[tuple[Value, Headings]]:
    """The grids among the items, and the games in the rows that are no headings.

    A heading belongs to the next position, unless it is directly under one that had none.
    A `result` may always follow its game, and a `name` never does. A `size` holds from there on.
    """
    position: Value | None = None
    said: Headings = {}
    is_open = False
    runs = groupby(items, lambda item: isinstance(item, Row) and not said_in(item.text))
    for item in (one for are_moves, run in runs for one in (games_in(run) if are_moves else run)):
        more = said_in(item.text) if isinstance(item, Row) else {}
        is_under = isinstance(item, Row) and not item.is_apart and "name" not in more
        if position and not (is_under and (is_open or more.keys() == {"result"})):
            yield position, said
            position, said = None, {key: said[key] for key in said.keys() & {"size"}}
        said |= more
        if isinstance(item, Value):
            position, is_open = item, said.keys() <= {"name", "size", "first"}
    if position:
        yield position, said
    elif "to_move" in said:
        yield Value(item.line, InputError("no position follows this; put it before its own")), {}
