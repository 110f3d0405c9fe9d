"""Writes known positions in the shapes that people and programs save them in.

Each writer takes a list of positions, and gives the text or the bytes of a file.
"""

import csv
import io
import json
import re
import zipfile
from math import isqrt

import numpy as np

BOXES = {4: (2, 2), 6: (2, 3), 9: (3, 3), 16: (4, 4)}


def table(rows, delimiter=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n", **options).writerows(rows)
    return text.getvalue()


def markdown(rows):
    head, *body = [f"| {' | '.join(map(str, row))} |" for row in rows]
    return "\n".join([head, "|---" * len(rows[0]) + "|", *body])


def workbook(**sheets):
    """An OpenDocument spreadsheet."""

    def cell(value):
        if isinstance(value, str):
            text = f'office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
            return f"<table:table-cell {text}" if value else "<table:table-cell/>"
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    content = "".join(
        f'<table:table table:name="{name}">'
        + "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
        + "</table:table>"
        for name, rows in sheets.items()
    )
    with zipfile.ZipFile(data := io.BytesIO(), "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest/>")
        file.writestr("content.xml", f"<office:spreadsheet>{content}</office:spreadsheet>")
    return data.getvalue()


def each(write, between="\n"):
    return lambda positions: between.join(map(write, positions))


def numbered(write, between="\n"):
    return lambda positions: between.join(write(n, one) for n, one in enumerate(positions, 1))


def in_any_container(key, write=str):
    """The shapes that do not depend on the game."""

    def rows(positions):
        return [["id", key, "rating"], *([n, write(one), 3] for n, one in enumerate(positions, 1))]

    def objects(positions, name=key):
        return [{"id": n, name: write(one), "rating": 2.5} for n, one in enumerate(positions, 1)]

    def elements(tag):
        return lambda ones: f"<all>\n{numbered(tag)(list(map(write, ones)))}\n</all>"

    return {
        "lines": each(write),
        "lines under a title": lambda ones: f"My collection, 2024-05-01\n\n{each(write)(ones)}",
        "csv": lambda ones: table(rows(ones)),
        "quoted csv": lambda ones: table(rows(ones), quoting=csv.QUOTE_ALL),
        "csv under a title": lambda ones: "sep=;\nMy own;;\n;;\n" + table(rows(ones), ";"),
        "tsv, reversed": lambda ones: table([row[::-1] for row in rows(ones)], "\t"),
        "csv from pandas": lambda ones: table([["", key], *enumerate(map(write, ones))]),
        "csv, joined": each(lambda one: table(rows([one])), ""),
        "markdown": lambda ones: markdown(rows(ones)),
        "sheet": lambda ones: workbook(Sheet1=rows(ones)),
        "sheets": lambda ones: workbook(A=rows(ones[:1]), Notes=[["Made by me"]], B=rows(ones[1:])),
        "json lines": lambda ones: each(json.dumps)(objects(ones)),
        "json list": lambda ones: json.dumps(objects(ones)),
        "json, indented": lambda ones: json.dumps(objects(ones), indent=2),
        "json, wrapped": lambda ones: json.dumps({"count": 3, "items": objects(ones)}, indent=0),
        "json, by name": lambda ones: json.dumps({f"x{one['id']}": one for one in objects(ones)}),
        "json from pandas": lambda ones: json.dumps({key: dict(enumerate(map(write, ones)))}),
        "json, capitals": lambda ones: json.dumps(objects(ones, key.upper())),
        "json, a compound": lambda ones: json.dumps(objects(ones, f"{key}_string")),
        "json in a fence": lambda ones: (
            f"Here they are:\n```json\n{json.dumps(objects(ones))}\n```"
        ),
        "python": lambda ones: repr(objects(ones)),
        "xml elements": elements(lambda n, text: f'<item id="{n}"><{key}>{text}</{key}></item>'),
        "xml attributes": elements(lambda n, text: f'<item id="{n}" {key}="{text}"/>'),
    }


def cells(puzzle, blank=0):
    numbers = [blank if cell == "." else int(cell, 17) for cell in puzzle]
    size = isqrt(len(puzzle))
    return [numbers[start : start + size] for start in range(0, len(puzzle), size)]


def rows_of(puzzle, blank="."):
    return re.findall("." * isqrt(len(puzzle)), puzzle.replace(".", blank))


def grids(write, blank=0):
    return each(lambda puzzle: write(cells(puzzle, blank)), "\n\n")


def with_axes(rows, first=0, corner=""):
    top = [corner, *range(first, first + len(rows))]
    return [top, *([number, *row] for number, row in enumerate(rows, first))]


def spaced(rows):
    return "\n".join(" ".join(map(str, row)) for row in rows)


def by_numpy(rows, **options):
    np.savetxt(text := io.StringIO(), rows, **options)
    return text.getvalue()


def framed(puzzle, blank, bar="|", labels=False):
    height, width = BOXES[size := isqrt(len(puzzle))]
    lines = []
    for number, row in enumerate(rows_of(puzzle, blank)):
        lines += [("+" + "-" * (2 * width + 1)) * height + "+"] * (number % height == 0)
        boxes = f" {bar} ".join(" ".join(row[at : at + width]) for at in range(0, size, width))
        lines.append(f"{chr(65 + number)} " * labels + f"{bar} {boxes} {bar}")
    top = ["    " + " ".join(map(str, range(1, size + 1)))] * labels
    return "\n".join([*top, *lines, lines[0]])


def sudoku_shapes(solve):
    """Those that must be read at every size, and those that must be read for a 9x9."""

    def rows(tag):
        return each(lambda one: f"<grid>{''.join(map(tag, cells(one)))}</grid>")

    def dumped(write, **options):
        return lambda ones: json.dumps(list(map(write, ones)), **options)

    any_size = in_any_container("puzzle") | {
        "x for blanks": each(lambda one: one.replace(".", "x")),
        "? for blanks": each(lambda one: "\n".join(rows_of(one, "?")), "\n\n"),
        "solution first": each(lambda one: f"{solve(one)},{one}"),
        "all on one line": " ".join,
        "labelled solutions": each(lambda one: f"Puzzle: {one}\nSolution: {solve(one)}"),
        "grids with solutions": each(
            lambda one: f"Puzzle\n{spaced(cells(one))}\n\nSolution:\n{spaced(cells(solve(one)))}\n"
        ),
        "numbers": grids(spaced),
        "csv grid": grids(table),
        "csv with axes": grids(lambda one: table(with_axes(one))),
        "csv with axes and gaps": grids(lambda one: table(with_axes(one, 1), ";"), ""),
        "csv with a header": grids(lambda one: table([range(len(one)), *one])),
        "csv with exponents": grids(lambda one: table([f"{c:.1E}" for c in row] for row in one)),
        "csv with nan": grids(table, "nan"),
        "csv with a margin": grids(lambda one: table([["", "", *row, ""] for row in one])),
        "grid in a field": lambda ones: table(
            [["id", "puzzle"], *enumerate(spaced(cells(one)) for one in ones)]
        ),
        "a column for each cell": lambda ones: table(
            [
                ["id", *(f"cell{at}" for at in range(len(ones[0])))],
                *([n, *np.ravel(cells(one))] for n, one in enumerate(ones)),
            ]
        ),
        "printed by pandas": grids(lambda one: spaced(with_axes(one))),
        "printed by numpy": grids(lambda one: np.array2string(np.array(one), 200)),
        "numpy's repr": grids(lambda one: np.array_repr(np.array(one, float), 200)),
        "numpy's floats": grids(lambda one: np.array2string(np.array(one, float), 200)),
        "saved by numpy": grids(by_numpy),
        "saved by numpy as csv": grids(lambda one: by_numpy(one, delimiter=",")),
        "-1 for blanks": grids(spaced, -1),
        "python source": grids(lambda one: "board = [\n" + each(repr, ",\n")(one) + "\n]", None),
        "c source": grids(lambda one: each(repr, ",\n")(one).translate({91: "{", 93: "}"})),
        "labelled rows": grids(numbered(lambda n, row: f"Row {n}: {spaced([row])}")),
        "framed": each(lambda one: framed(one, "."), "\n\n"),
        "sheets of grids": lambda ones: workbook(
            **{f"S{n}": [[], *(["", *row] for row in cells(one))] for n, one in enumerate(ones)},
            Solutions=cells(solve(ones[0])),
        ),
        "json grids": dumped(cells),
        "json grids, indented": dumped(lambda one: cells(one, None), indent=1),
        "json flat": dumped(lambda one: np.ravel(cells(one)).tolist()),
        "json strings": dumped(str),
        "json rows": dumped(lambda one: {"grid": rows_of(one, "0")}, indent=2),
        "json cells as text": dumped(lambda one: list(map(list, rows_of(one)))),
        "json pairs": dumped(lambda one: [one, solve(one)]),
        "json, solution first": dumped(lambda one: {"solution": solve(one), "quiz": cells(one)}),
        "json, foreign keys": dumped(lambda one: {"loesung": solve(one), "raetsel": one}),
        "json, puzzle as an id": dumped(lambda one: {"puzzle": 7, "board": cells(one, "")}),
        "json from a service": lambda ones: json.dumps(
            {"new": {"grids": [{"value": cells(o), "solution": cells(solve(o))} for o in ones]}}
        ),
        "xml rows": lambda ones: f"<a>{rows(lambda row: f'<row>{spaced([row])}</row>')(ones)}</a>",
        "xml cells": lambda ones: "<a>{}</a>".format(
            rows(lambda row: f"<row>{''.join(f'<c>{one}</c>' for one in row)}</row>")(ones)
        ),
    }
    nine = {
        "spaces": each(lambda one: "\n".join(rows_of(one, " ")), "\n\n"),
        "spaces, spread": each(lambda one: spaced(rows_of(one, " ")), "\n\n"),
        "framed, with spaces": each(lambda one: framed(one, " ", "\u2502"), "\n\n"),
        "framed, with labels": each(lambda one: framed(one, ".", labels=True), "\n\n"),
        "markdown grid": grids(lambda one: markdown([list("ABCDEFGHI"), *one]), " "),
        "spacer columns": grids(
            lambda one: table([[*r[:3], "", *r[3:6], "", *r[6:]] for r in one])
        ),
        "pencil marks": grids(spaced, 123456789),
    }
    return any_size, nine


SUDOKU_REFUSED = {
    "side by side": lambda ones: spaced(np.hstack([cells(one) for one in ones])),
    "triples": grids(lambda one: table([y, x, one[y][x]] for y, x in np.argwhere(one))),
    "cells as objects": each(
        lambda one: json.dumps(
            [{"row": n // 9, "col": n % 9, "value": v} for n, v in enumerate(one)]
        )
    ),
    "html": lambda ones: f"<!DOCTYPE html><pre>\n{spaced(cells(ones[0]))}\n</pre>",
    "yaml": each(lambda one: "puzzle:\n" + each(lambda row: f"  - {row}")(cells(one))),
    "left trimmed": each(lambda one: each(str.strip)(rows_of(one, " ")), "\n\n"),
}


def board(moves, marks=".xo"):
    rows = [[marks[0]] * 7 for _ in range(6)]
    for number, column in enumerate(moves):
        rows[5 - moves[:number].count(column)][int(column) - 1] = marks[1 + number % 2]
    return rows


def wrapped(moves):
    turns = [f"{n}. {' '.join(pair)}" for n, pair in enumerate(re.findall("..?", moves), 1)]
    return "\n".join(" ".join(turns[at : at + 2]) for at in range(0, len(turns), 2))


CONNECT4 = in_any_container("moves") | {
    **{f"split by {mark!r}": each(mark.join) for mark in (" ", ",", ", ", ";", "\t", "-", " - ")},
    "with a score": each(lambda one: f"{one} -1"),
    "with a column's scores": each(lambda one: f"{one} 1 2 x 4 0 -3 7"),
    "with a remark": each(lambda one: f"{one} a win in 3"),
    "spaced, with a result": each(lambda one: f"{' '.join(one)} 1-0"),
    "ids, and no header": numbered(lambda n, one: f"{n},{one}"),
    "ids from 0, and a score": numbered(lambda n, one: f"{n - 1}\t{one}\t2"),
    "a column for each move": lambda ones: table(
        [[f"move_{n}" for n in range(1, 43)], *([*one, *[""] * (42 - len(one))] for one in ones)]
    ),
    "floats from pandas": lambda ones: table([["", "moves"], *enumerate(map(float, ones))]),
    "a header in German": lambda ones: table([["Partie", "Zuege"], *enumerate(ones, 1)]),
    "game as the id": lambda ones: table([["game", "sequence"], *enumerate(ones, 1)]),
    "spaced in a field": lambda ones: table([["id", "moves"], *enumerate(map(",".join, ones))]),
    "aligned columns": lambda ones: spaced([["id", "moves"], *enumerate(ones, 1)]),
    "a numbered list": numbered(lambda n, one: f"{n}. {one}"),
    "labelled": numbered(lambda n, one: f"Game {n}: {one}"),
    "a record with tags": each(lambda one: f'[Event "?"]\n\n{wrapped(one)} *', "\n\n"),
    "addresses": each(lambda one: f"https://example.org/?pos={one}"),
    "numbered moves": each(wrapped),
    "a move on each line": each(numbered(lambda n, move: f"{n}. {move}"), "\n\n"),
    "json lists": lambda ones: json.dumps([list(map(int, one)) for one in ones]),
    "json lines of lists": each(lambda one: json.dumps(list(one))),
    "json strings": json.dumps,
    "json moves as objects": each(lambda one: json.dumps({"moves": [{"col": c} for c in one]})),
    "boards": each(lambda one: each("".join)(board(one)), "\n\n"),
    "boards, stacked": each(lambda one: each("".join)(board(one, "-XO"))),
    "boards as drawn": each(lambda one: spaced([*board(one, ".XO"), "1234567"]), "\n\n"),
    "boards, framed": each(
        lambda one: " 1 2 3 4 5 6 7\n" + each(lambda row: f"|{'|'.join(row)}|")(board(one, " XO")),
        "\n" + "-" * 15 + "\n\n",
    ),
    "boards of digits": numbered(lambda n, one: f"Board {n}\n{table(board(one, '012'))}"),
    "boards, with the mover": each(
        lambda one: f"{spaced(board(one, '.YR'))}\n{('Yellow', 'Red')[len(one) % 2]} to move",
        "\n\n",
    ),
    "json boards": each(lambda one: json.dumps({"board": board(one, [None, "X", "O"])}, indent=1)),
    "json boards, flat": each(
        lambda one: json.dumps(
            {"board": np.ravel(board(one, [0, 1, 2])).tolist(), "mark": 1 + len(one) % 2}
        )
    ),
}
CONNECT4_REFUSED = {
    "a near miss for a key": each(lambda one: json.dumps({"movies": one})),
    "saved by numpy": each(lambda one: by_numpy([list(map(int, one))]), ""),
    "boards by column": each(
        lambda one: ",".join(np.array(board(one, "bxo"))[::-1].T.flat) + ",win"
    ),
    "in pairs": each(lambda one: " ".join(re.findall("..?", one))),
    "a move a row": lambda ones: table([["ply", "column"], *enumerate(ones[0], 1)]),
    "a move an object": lambda ones: each(lambda move: json.dumps({"move": move}))(ones[0]),
    "counted from 0": each(
        lambda one: json.dumps({"moves": [int(move) - 1 for move in one], "index_base": 0})
    ),
    "ids in no order": each(lambda one: f"3,{one}"),
    "upside down": each(lambda one: spaced(board(one)[::-1]), "\n\n"),
    "ids in lists": lambda ones: json.dumps(list(enumerate(ones, 1))),
    "sgf": each(lambda one: "(" + "".join(f";B[{move}]" for move in one) + ")"),
}


def figure_rows(puzzle, blank=".."):
    return np.reshape([cell.replace("..", blank) for cell in puzzle.split()], (4, 4)).tolist()


FIGURES = in_any_container("puzzle") | {
    "grids": each(lambda one: spaced(figure_rows(one)), "\n\n"),
    "grids, stacked": each(lambda one: table(figure_rows(one))),
    "grids, double spaced": each(lambda one: each(" ".join, "\n\n")(figure_rows(one)), "\n\n"),
    "grids with gaps": each(lambda one: table(figure_rows(one, ""))),
    "grids with axes": each(lambda one: table(with_axes(figure_rows(one)))),
    "a field for each cell": each(lambda one: one.replace("..", "").replace(" ", ",")),
    "json grids": lambda ones: json.dumps(list(map(figure_rows, ones)), indent=1),
    "json cells": each(lambda one: json.dumps({"cells": one.split(), "level": 3})),
    "json strings": json.dumps,
}
FIGURES_REFUSED = {
    "all on one line": " ".join,
    "no spaces": each(lambda one: one.replace(" ", "")),
    "three rows": each(lambda one: spaced(figure_rows(one)[:3]), "\n\n"),
}

COLOURS = {"k": "black", "b": "blue", "o": "orange", "r": "red"}


def turns(rack="rack", sets="table", opened="opened", tile=str, **options):
    def write(one):
        facts = {
            rack: list(map(tile, one["rack"])),
            sets: [list(map(tile, tiles)) for tiles in one["table"]],
            opened: one["opened"],
        }
        return json.dumps(facts, **options)

    return each(write)


def tile_object(name):
    return {"joker": True} if name == "j" else {"color": COLOURS[name[0]], "number": int(name[1:])}


RUMMIKUB = {
    "json lines": turns(),
    "synonyms": turns("hand", "board", "has_opened"),
    "camel case": turns("myRack", "tableSets", "initialMeldDone"),
    "tiles in both keys": turns("my_tiles", "table_tiles", "melded"),
    "tiles as objects": turns(tile=tile_object, indent=2),
    "tiles as objects, flush left": turns(tile=tile_object, indent=0),
    "tiles spelled out": turns(tile=lambda one: f"{COLOURS.get(one[0], 'joker')} {one[1:]}"),
    "number first": turns(tile=lambda one: one[1:] + one[0].upper()),
    "other keys": each(lambda one: json.dumps(one | {"board": 3, "rank": 2, "can_open": False})),
    "wrapped": lambda ones: json.dumps({"version": 1, "positions": ones}, indent=1),
    "python": each(repr),
    "csv": lambda ones: table(
        [
            ["id", "rack", "table", "opened"],
            *(
                [1, " ".join(o["rack"]), each(" ".join, " | ")(o["table"]), o["opened"]]
                for o in ones
            ),
        ]
    ),
    "csv from pandas": lambda ones: table([["", *ones[0]], *([0, *one.values()] for one in ones)]),
}
RUMMIKUB_REFUSED = {
    "a misspelt rack": turns("rakc"),
    "a misspelt table": turns(sets="tabel"),
    "a misspelt opened": turns(opened="opend"),
    "a foreign table": turns(sets="tisch"),
    "two tables": each(lambda one: json.dumps(one | {"board": [["j", "r1", "r2"]]})),
    "the opposite of opened": turns(opened="needs_initial_meld"),
    "plain text": each(lambda one: f"Rack: {' '.join(one['rack'])}\nTable: {one['table']}"),
}
