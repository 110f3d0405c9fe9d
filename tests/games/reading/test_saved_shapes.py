"""Known positions, written in many shapes, must come back the same or else be refused."""

import itertools
import json
import random

import numpy as np
import pytest

from tests.games.reading import saved_shapes as shapes
from zerodojo import InputError, make_game
from zerodojo.api.reading import read_entries

SEEDS = range(2)
COUNT = 3


def read(game, data):
    """The entries' states, and their faults."""
    try:
        entries = list(read_entries(game, data))
    except InputError as error:
        return [], [str(error)]
    states = [entry.state.tolist() for entry in entries if entry.error is None]
    return states, [str(entry.error) for entry in entries if entry.error]


def saved(text, rng):
    """With a line ending, an encoding and an end of the file chosen at random."""
    if isinstance(text, bytes):
        return text
    text = (text + rng.choice(["", "\n", "\n\n"])).replace("\n", rng.choice(["\n", "\r\n"]))
    return text.encode(rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16"]))


def puzzles(game, seed):
    return [game.format(state) for state in game.reset(2, COUNT, np.random.default_rng(seed))]


def sudoku_case(size, seed):
    game = make_game("sudoku", size)

    def solve(puzzle):
        return game.format(game.solve_exactly(game.parse(puzzle)[None])[1][0])

    any_size, nine = shapes.sudoku_shapes(solve)
    readable, unreadable = (
        (any_size | nine, shapes.SUDOKU_REFUSED) if size == 9 else (any_size, nine)
    )
    return game, puzzles(game, seed), readable, unreadable


def connect4_case(seed):
    game, rng, games = make_game("connect4"), random.Random(seed), []
    while len(games) < COUNT:
        moves = "".join(rng.choices("1234567", k=rng.randint(5, 14)))
        if not read(game, moves)[1]:
            games.append(moves)
    return game, games, shapes.CONNECT4, shapes.CONNECT4_REFUSED


def figure_case(seed):
    game = make_game("figure_sudoku")
    return game, puzzles(game, seed), shapes.FIGURES, shapes.FIGURES_REFUSED


def rummikub_case(seed):
    game, rng, turns = make_game("rummikub"), random.Random(seed), []
    for _ in range(COUNT):
        low, value = rng.randint(3, 10), rng.randint(3, 13)
        table = [[f"k{low + step}" for step in range(3)], [f"{one}{value}" for one in "bor"]]
        rack = ["j", *(f"{colour}{rng.randint(1, 13)}" for colour in "kbor")]
        turns.append({"rack": rack, "table": table, "opened": rng.random() < 0.7})
    return game, turns, shapes.RUMMIKUB, shapes.RUMMIKUB_REFUSED


def openspiel_case(seed):
    pytest.importorskip("pyspiel")
    game, rng = make_game("openspiel:hex(board_size=4)"), random.Random(seed)
    cells = [f"{column}{row}" for column in "abcd" for row in range(1, 5)]
    games = [" ".join(rng.sample(cells, rng.randint(3, 6))) for _ in range(COUNT)]
    lists = {"lists": shapes.each(lambda one: json.dumps({"history": one.split()}))}
    rows = {"a move a row": lambda ones: shapes.table([["n", "move"], *enumerate(ones[0].split())])}
    return game, games, shapes.in_any_container("moves") | lists, rows


CASES = {
    **{f"sudoku{size}": lambda seed, size=size: sudoku_case(size, seed) for size in shapes.BOXES},
    "connect4": connect4_case,
    "figure_sudoku": figure_case,
    "rummikub": rummikub_case,
    "openspiel": openspiel_case,
}


def states_of(game, positions):
    texts = (one if isinstance(one, str) else json.dumps(one) for one in positions)
    return [game.parse(text).tolist() for text in texts]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("case", CASES)
def test_every_shape_gives_the_same_positions_or_a_refusal(case, seed):
    (game, positions, readable, unreadable), rng = CASES[case](seed), random.Random(seed)
    right, wrong = states_of(game, positions), {}
    for name, write in (readable | unreadable).items():
        states, faults = read(game, saved(write(positions), rng))
        is_refused = faults and name in unreadable and all(state in right for state in states)
        if (states, faults) != (right, []) and not is_refused:
            wrong[name] = faults[:1] or "misread"
    assert wrong == {}


@pytest.mark.parametrize("case", CASES)
def test_a_stray_letter_in_any_position_is_never_passed_over(case):
    (game, positions, readable, _), rng = CASES[case](0), random.Random(0)
    right, wrong = states_of(game, positions), {}
    for name, write in readable.items():
        if isinstance(text := write(positions), bytes):
            continue
        # In the first few lines, where it could pass for a title, and then anywhere.
        for end in (min(len(text), 60), len(text)):
            at = rng.randrange(end)
            states, faults = read(game, slipped := f"{text[:at]}z{text[at:]}")
            # A solution whose label is misspelt is read too, which loses nothing.
            if not faults and [state for state in states if state in right] != right:
                wrong[name] = slipped
    assert wrong == {}


@pytest.mark.parametrize("error", ["#N/A", "#REF!", "#NAME?"])
@pytest.mark.parametrize("case", CASES)
def test_a_spreadsheets_error_in_place_of_a_position_is_no_comment(case, error):
    game, positions, *_ = CASES[case](0)
    first, last = (one if isinstance(one, str) else json.dumps(one) for one in positions[:2])
    for lines in ([error, first, last], [first, error, last], [first, last, error]):
        states, faults = read(game, "\n".join(lines))
        assert (states, len(faults)) == (states_of(game, [first, last]), 1), lines


@pytest.mark.parametrize(
    ("name", "line"), [("connect4", "4,4,#N/A,3"), ("renju", "h8,i9,#REF!,j10")]
)
def test_a_spreadsheets_error_does_not_cut_a_game_short(name, line):
    states, faults = read(make_game(name), line)
    assert (states, len(faults)) == ([], 1)


def test_a_grid_as_pandas_writes_it_gets_one_message():
    game, (puzzle, *_), *_ = sudoku_case(9, 0)
    columns = [dict(enumerate(one)) for one in np.transpose(shapes.cells(puzzle)).tolist()]
    states, (fault,) = read(game, json.dumps(dict(enumerate(columns))))
    assert states == []
    assert "looks like JSON" in fault


def sheets(rows, numbered):
    """The rows as CSV, with every mix of margins, a title, empty rows and blanks."""
    if numbered:
        top = ["", *range(1, len(rows[0]) + 1)]
        rows = [top, *([number, *row] for number, row in enumerate(rows, 1))]
    for left, right, titles, gaps, blank in itertools.product(*[range(3)] * 2, *[range(2)] * 3):
        body = [[""] * left + [*map(str, row)] + [""] * right for row in rows]
        empty = [""] * len(body[0])
        lines = [["Today's puzzle", *empty[1:]]] * titles + [empty] * gaps + body + [empty] * gaps
        yield "\n".join(map(",".join, lines)).replace(".", "." * blank)


@pytest.mark.parametrize("numbered", [False, True])
@pytest.mark.parametrize("size", shapes.BOXES)
def test_a_grid_may_stand_anywhere_in_a_sheet(size, numbered):
    game = make_game("sudoku", size)
    # Every row and column has a given, so that the sheet shows where the grid ends.
    full = game.format(game.solve_exactly(game.parse(puzzles(game, 0)[0])[None])[1][0])
    puzzle = "".join("." if at % 5 == 1 else cell for at, cell in enumerate(full))
    rows = [puzzle[start : start + size] for start in range(0, size * size, size)]
    for text in sheets(rows, numbered):
        states, faults = read(game, text)
        may_be_refused = numbered and size < 9
        assert states == states_of(game, [puzzle]) or (may_be_refused and faults and not states)


@pytest.mark.parametrize("labels", ["654321", "123456", "012345", "FEDCBA"])
@pytest.mark.parametrize("line", ["{0} {1}", "{0}: {1}", "{0} {1} {0}", "Row {0}: {1}"])
def test_a_boards_row_numbers_are_no_games(labels, line):
    game, rows = make_game("connect4"), ["......."] * 4 + ["...o...", "..oxx.."]
    lines = [line.format(label, " ".join(row)) for label, row in zip(labels, rows, strict=True)]
    right = states_of(game, ["4453"]), []
    assert read(game, "\n".join([*lines, "  1 2 3 4 5 6 7"])) == right
    assert read(game, "\n".join(lines[1:]))[0] == []


def test_a_numbered_board_may_stand_anywhere_in_a_sheet():
    game, rows = make_game("connect4"), ["......."] * 4 + ["...o...", "..oxx.."]
    for text in sheets(rows, numbered=True):
        assert read(game, text) == (states_of(game, ["4453"]), []), text
