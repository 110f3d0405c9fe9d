import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zerodojo import InputError, make_game
from zerodojo.games.exact_cover.puzzle import Unsolvable

GAME = make_game("sudoku")
CELLS = np.arange(81).reshape(9, 9)
UNITS = [*CELLS, *CELLS.T, *CELLS.reshape(3, 3, 3, 3).transpose(0, 2, 1, 3).reshape(9, 9)]
PEERS = [{peer for unit in UNITS if cell in unit for peer in unit} for cell in range(81)]


def candidates(grid):
    return {
        cell: set("123456789") - {grid[peer] for peer in PEERS[cell]}
        for cell in range(81)
        if grid[cell] == "."
    }


def plain_solutions(grid):
    options = candidates(grid)
    if not options:
        return [grid]
    cell = min(options, key=lambda cell: len(options[cell]))
    grids = (grid[:cell] + digit + grid[cell + 1 :] for digit in options[cell])
    return [solution for after in grids for solution in plain_solutions(after)]


def generate(level, count, seed=0):
    return GAME.reset(level, count, np.random.default_rng(seed))


@pytest.mark.parametrize("level", [1, 2, 3, 4])
def test_a_plain_solver_finds_the_one_solution_of_generated_puzzles(level):
    puzzles = generate(level, 3)
    for puzzle, solution in zip(puzzles, GAME.solve_exactly(puzzles)[1], strict=True):
        assert plain_solutions(GAME.format(puzzle)) == [GAME.format(solution)]


@pytest.mark.parametrize("level", [1, 2, 3, 4])
def test_puzzles_are_unique_distinct_and_need_their_levels_technique(level):
    puzzles = generate(level, 200)
    assert (GAME.solve_exactly(puzzles)[0] == 1).all()
    assert len(np.unique(puzzles, axis=0)) == 200
    assert (GAME.solved(GAME.play_forced(puzzles)[0]) == (level <= 2)).all()
    blanks = 81 - GAME.chosen(puzzles).sum(axis=1)
    assert (blanks == 32).all() if level == 1 else (blanks > 48).all()


def without_locked_candidates(grid):
    """The candidates that singles and locked candidates leave, by the textbook."""
    options = {cell: {digit} for cell, digit in enumerate(grid)} | candidates(grid)
    size = None
    while size != (size := sum(map(len, options.values()))):
        for cell, digits in options.items():
            for peer in PEERS[cell] - {cell} if len(digits) == 1 else ():
                options[peer] -= digits
        for unit, digit in ((unit, digit) for unit in UNITS for digit in "123456789"):
            places = [cell for cell in unit if digit in options[cell]]
            if len(places) == 1:
                options[places[0]] = {digit}
            for cell in set.intersection(*(PEERS[place] for place in places)) - set(places):
                options[cell].discard(digit)
    return size


def test_locked_candidates_finish_level_three_but_not_level_four():
    assert {without_locked_candidates(GAME.format(puzzle)) for puzzle in generate(3, 8)} == {81}
    assert min(without_locked_candidates(GAME.format(puzzle)) for puzzle in generate(4, 8)) > 81


@given(st.integers(0, 10**6))
def test_legal_moves_and_singles_are_those_of_the_textbook(seed):
    state = generate(2, 1, seed)
    options = candidates(GAME.format(state[0]))
    moves = {(int(digit) - 1) * 81 + cell for cell in options for digit in options[cell]}
    assert set(np.flatnonzero(GAME.legal(state)[0])) == moves
    digit, cell = divmod(GAME.forced(state)[0], 81)
    places = ([c for c in unit if digit * 81 + c in moves] for unit in UNITS)
    assert len(options[cell]) == 1 or [cell] in places


def test_a_wrong_move_ends_in_a_dead_end_that_labels_nothing():
    start = generate(1, 1)
    solution = GAME.solve_exactly(start)[1]
    wrong = (GAME.legal(start) & ~GAME.chosen(solution)).argmax(axis=1)
    state, rewards, done = GAME.step(start, wrong)
    if not done[0]:
        state, rewards, done = GAME.play_forced(state)
    assert (done[0], rewards[0, 0]) == (True, -1)
    assert np.isnan(GAME.auxiliary(start, state)).all()
    labels = GAME.auxiliary(start, solution)
    assert (~np.isnan(labels) == GAME.legal(start)).all()
    assert np.nansum(labels) == 32


def test_clashing_givens_are_named():
    with pytest.raises(Unsolvable, match="5 is given twice in column 1"):
        GAME.parse("5" + "." * 71 + "5" + "." * 8)


def test_a_faulty_puzzle_is_not_replaced_by_the_solution_beside_it():
    puzzle = generate(1, 1)
    solution = GAME.format(GAME.solve_exactly(puzzle)[1][0])
    with pytest.raises(InputError, match="has 80"):
        GAME.parse(f"{GAME.format(puzzle[0])[1:]} {solution}")


@given(st.text() | st.text("123456789" + ".0" * 40, min_size=80, max_size=82))
def test_any_text_gives_an_input_error_or_reads_back(text):
    try:
        state = GAME.parse(text)
    except InputError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert GAME.format(state) == text.replace("0", ".")


@pytest.mark.parametrize("name", ["easy", "diabolical", "clue17", "hardest"])
def test_the_exact_solver_agrees_with_published_solutions(data, name):
    lines = (data / "sudoku" / f"{name}.txt").read_text().splitlines()
    counts, solutions = GAME.solve_exactly(np.stack([GAME.parse(line) for line in lines]))
    assert (counts == 1).all()
    assert [GAME.format(state) for state in solutions] == [line.split()[1] for line in lines]


def test_the_exact_solver_agrees_with_published_counts(data):
    for line in (data / "sudoku" / "solution_counts.txt").read_text().splitlines():
        try:
            count = GAME.solve_exactly(GAME.parse(line)[None], limit=10**6)[0][0]
        except Unsolvable:
            count = 0
        assert count == int(line.split(":")[1])


@given(st.integers(0, 10**6))
def test_whatever_the_logits_the_branches_hold_exactly_one_option_of_the_solution(seed):
    states = GAME.play_forced(generate(4, 3, seed))[0]
    logits = 10 * np.random.default_rng(seed).normal(size=(3, GAME.actions))
    branches = GAME.branches(states, GAME.legal(states), logits)
    assert ((branches & GAME.chosen(GAME.solve_exactly(states)[1])).sum(axis=1) == 1).all()
