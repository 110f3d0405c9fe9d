import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zerodojo import InputError, make_game
from zerodojo.api.reading import read_entries
from zerodojo.games.reading.formats import read_records
from zerodojo.games.reading.rows import Row
from zerodojo.games.sudoku.files import SudokuMapper

BOXES = {4: (2, 2), 6: (2, 3), 9: (3, 3), 16: (4, 4)}


def read_puzzles(lines):
    return read_records((Row(*line) for line in lines), SudokuMapper(make_game("sudoku")))[1]


def read(text):
    return [record for _, record in read_puzzles(enumerate(text.split("\n"), 1))]


def faults(text):
    records = read_puzzles(enumerate(text.split("\n"), 1))
    return [(line, str(one)) for line, one in records if isinstance(one, InputError)]


def generate(size, count, seed=0):
    game = make_game("sudoku", size)
    return [game.format(state) for state in game.reset(2, count, np.random.default_rng(seed))]


def rows_of(puzzle):
    size = int(len(puzzle) ** 0.5)
    return [puzzle[start : start + size] for start in range(0, size * size, size)]


def grid(puzzle, blank=".", between_cells="", between_boxes=None, rule=None):
    rows = rows_of(puzzle)
    height, width = BOXES[len(rows)]
    lines = []
    for number, row in enumerate(rows):
        cells = [blank if cell == "." else cell for cell in row]
        boxes = [between_cells.join(cells[at : at + width]) for at in range(0, len(row), width)]
        lines += [rule] * (rule is not None and number > 0 and number % height == 0)
        lines.append((between_boxes or between_cells).join(boxes))
    return "\n".join(lines)


@given(
    st.sampled_from(list(BOXES)),
    st.integers(0, 1000),
    st.sampled_from("0._*-"),
    st.sampled_from(
        [
            ("", None),
            (" ", None),
            ("", "|"),
            (" ", " | "),
            (",", None),
            (";", None),
            ("\t", None),
            ("", " "),
        ]
    ),
    st.sampled_from([None, "", "-----+-----+-----", "=" * 11, "─────┼─────"]),
    st.sampled_from(["\n", "\n\n", "\nGrid 02\n", "\n\n# next\n", "\nAnother one\n\n"]),
)
def test_grids_in_any_style_read_back(size, seed, blank, spacing, rule, between_grids):
    puzzles = generate(size, 3, seed)
    text = between_grids.join(grid(puzzle, blank, *spacing, rule) for puzzle in puzzles)
    assert read(f"My puzzles\n{text}\n") == puzzles


@given(st.lists(st.sampled_from(list(BOXES)), min_size=1, max_size=20), st.sampled_from("0._*-"))
def test_one_puzzle_a_line_reads_back_in_any_mix_of_sizes(sizes, blank):
    puzzles = [generate(size, 1, seed)[0] for seed, size in enumerate(sizes)]
    assert read("\n".join(puzzle.replace(".", blank) for puzzle in puzzles)) == puzzles


def test_sixteen_small_puzzles_are_not_one_large_one():
    puzzles = generate(4, 16)
    assert read("\n".join(puzzles)) == puzzles
    slipped = [*puzzles[:7], "9" + puzzles[7][1:], *puzzles[8:]]
    assert faults("\n".join(slipped)) == [(8, "cell 1 is '9', not a digit 1-4 or a blank")]


@pytest.mark.parametrize("blank_row", [0, 4, 8])
@pytest.mark.parametrize(
    ("blank", "between"), [("", ","), ("", ";"), ("", "\t"), ("-", ""), (".", "")]
)
def test_a_blank_row_is_a_row(blank_row, blank, between):
    rows = rows_of(generate(9, 1)[0])
    rows[blank_row] = "." * 9
    text = grid(puzzle := "".join(rows), blank, between)
    assert read(f"{text}\n\n{text}") == [puzzle] * 2


def test_a_spreadsheets_empty_rows_around_and_within_grids_are_not_rows():
    puzzles, empty = generate(9, 3), "," * 8
    for rule in (None, empty):
        grids = [grid(puzzle, "", ",", rule=rule) for puzzle in puzzles]
        assert read("\n".join([empty, empty, f"\n{empty}\n".join(grids), empty])) == puzzles


def test_other_ways_to_write_a_puzzle():
    (puzzle,), (large,) = generate(9, 1), generate(16, 1)
    zeros = puzzle.replace(".", "0")
    numbers = [[str(int(cell, 17)) for cell in row] for row in rows_of(large.replace(".", "0"))]
    assert read("\n".join(" ".join(row) for row in numbers)) == read(large.lower()) == [large]
    for text in (
        ",".join(zeros),
        f"```\n{puzzle.replace('.', '5')},{zeros}\n```",
        "\n".join(",".join(f"{cell}.0" for cell in row) for row in rows_of(zeros)),
        " ".join(rows_of(puzzle)),
        "/".join(rows_of(puzzle)),
        f'{{"puzzle": "{puzzle}", "level": 2}}',
        f"2024-05-01T10:00:00,{zeros}",
        str([list(map(int, row)) for row in rows_of(zeros)]),
        ",\n".join(str(list(map(int, row))) for row in rows_of(zeros)),
        "\n".join(line.rstrip() for line in grid(puzzle, " ", "", "|", "---+---+---").split("\n")),
        f'<?xml version="1.0"?><opensudoku><game id="1" data="{zeros}"/></opensudoku>',
        f"#A Author\n[Puzzle]\n{grid(puzzle)}\n[State]\n{grid(zeros)}\n[PencilMarks]\n,12,,",
    ):
        assert read(text) == [puzzle], text


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda rows: rows[:4] + rows[5:], (11, "this grid is 9 cells wide, but has 8 rows")),
        (
            lambda rows: [rows[0][1:], *rows[1:]],
            (11, "this row has 8 cells, but its grid is 9 wide"),
        ),
        (
            lambda rows: [*rows[:8], rows[8] + "1"],
            (19, "this row has 10 cells, but its grid is 9 wide"),
        ),
        (
            lambda rows: ["x" + rows[0][1:], *rows[1:]],
            (11, "cell 1 is 'x', not a digit 1-9 or a blank"),
        ),
    ],
)
def test_a_faulty_grid_is_reported_with_its_line_and_spoils_no_other(spoil, fault):
    first, second, third = generate(9, 3)
    text = "\n\n".join([grid(first), "\n".join(spoil(rows_of(second))), grid(third)])
    assert faults(text) == [fault]
    assert read(text)[::2] == [first, third]


@pytest.mark.parametrize("size", [4, 9])
@pytest.mark.parametrize("junk", ["not a puzzle", "123", "12345678901243", "1" * 80, "4.30021E+77"])
def test_a_faulty_line_in_a_list_is_reported(size, junk):
    first, second = generate(size, 2)
    text = f"{first}\n{junk}\n{second}"
    assert [line for line, _ in faults(text)] == [2]
    assert read(text)[::2] == [first, second]


@pytest.mark.parametrize("text", [generate(9, 1)[0], generate(4, 1)[0], grid(generate(9, 1)[0])])
def test_it_streams(text):
    endless = enumerate(itertools.cycle(text.split("\n")), 1)
    assert len(list(itertools.islice(read_puzzles(endless), 50))) == 50


@given(st.lists(st.text("12349.0-|+, \tA[", max_size=20), max_size=40))
def test_any_lines_give_whole_puzzles_or_errors(lines):
    for record in read("\n".join(lines)):
        assert isinstance(record, InputError) or len(record) in (16, 36, 81, 256)


COUNTS = {
    "snow2005.sdm": 100,
    "gs6-medium.opensudoku": 100,
    "p096_sudoku.txt": 50,
    "oneline_dots.txt": 11,
    **dict.fromkeys(["exchange_bank.txt", "hodoku.txt"], 10),
    **dict.fromkeys(["oneline_with_comments.txt", "oneline_zeros.txt"], 10),
    "size4_tab_header.csv": 5,
    **dict.fromkeys(["kaggle_header_added.csv", "kaggle_noheader.csv"], 4),
}


def test_every_published_format_reads_whole(data):
    files = sorted((data / "sudoku" / "formats").iterdir())
    assert len(files) == 20
    for path in files:
        entries = list(read_entries(make_game("sudoku"), path))
        if path.name == "easy.ss":
            assert [str(entry.error) for entry in entries] == ["4 is given twice in column 6"]
            continue
        assert [entry.error for entry in entries] == [None] * COUNTS.get(path.name, 1), path.name
        game = entries[0].game
        counts, solutions = game.solve_exactly(np.stack([entry.state for entry in entries]))
        assert (counts == 1 + (path.name == "size6_spaced.txt")).all(), path.name
        if path.name == "p096_sudoku.txt":
            assert sum(int(game.format(state)[:3]) for state in solutions) == 24702
