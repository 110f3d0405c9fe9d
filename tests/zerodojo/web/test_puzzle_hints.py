"""The grid, its hints and its check, without a browser."""

import pytest

import zerodojo
from tests.games.exact_cover.test_techniques import BEYOND, FIGURES, POINTING, X_WING
from zerodojo.web.puzzles.grid import PuzzleGrid, cells_of
from zerodojo.web.puzzles.hints import find_hint, proofread


def hint(grid):
    game = "figure_sudoku" if grid.has_figures else "sudoku"
    return find_hint(game, grid, "shipped")


def solution_of(puzzle):
    game = "figure_sudoku" if " " in puzzle else "sudoku"
    return cells_of(zerodojo.solve(game, puzzle, method="exact").solution)


def typed(puzzle):
    return PuzzleGrid(("." * len(cells_of(puzzle)[0]),) * len(cells_of(puzzle)), cells_of(puzzle))


@pytest.mark.parametrize("size", [4, 6, 9])
def test_the_pages_conflicts_are_those_of_the_rules(size):
    grid = PuzzleGrid.of("." * size**2).enter(size + 1, "1")
    for other in set(range(size**2)) - {size + 1}:
        trial = grid.enter(other, "1")
        try:
            clashes = not list(zerodojo.read_positions("sudoku", trial.line))
        except zerodojo.InputError:
            clashes = True
        assert trial.conflicts() == ({size + 1, other} if clashes else set())


@pytest.mark.parametrize("size", [4, 6, 9, 16])
def test_automatic_marks_are_the_moves_that_the_rules_allow(size):
    position, game = (
        zerodojo.new_game("sudoku", size=size, seed=0),
        zerodojo.make_game("sudoku", size),
    )
    grid, legal = PuzzleGrid.of(str(position)), game.legal(game.parse(str(position))[None])[0]
    moves = {grid.read_move(game.move_name(move)) for move in legal.nonzero()[0]}
    assert (grid.marks, grid.toggle_automatic().marks) == (set(), moves)


@pytest.mark.parametrize("automatic", [False, True])
@pytest.mark.parametrize("puzzle", [X_WING, FIGURES])
def test_following_the_hints_solves_the_puzzle_and_repeats_nothing(puzzle, automatic):
    grid, told = PuzzleGrid.of(puzzle), set()
    grid = grid.toggle_automatic() if automatic else grid
    while "." in grid.line:
        # Only the first change is taken, as if the hint were closed after it.
        stages = hint(grid)
        assert (stages[0].title, stages[0].change) == ("Where to look", None)
        stage = next(one for one in stages if one.change)
        assert stage.text not in told
        told.add(stage.text)
        grid = stage.change(grid)
    assert grid.cells == solution_of(puzzle)


def test_a_quiet_mistake_is_found_before_anything_is_taught():
    solution = solution_of(X_WING)
    wrong = PuzzleGrid.of(X_WING).enter(72, "1").enter(1, solution[1])
    assert not wrong.conflicts()
    assert hint(wrong)[-1].change(wrong).entered == [1]


def test_full_marks_that_lack_the_answer_are_mended_and_a_few_marks_are_ignored():
    grid, answer = PuzzleGrid.of(POINTING), solution_of(POINTING)[0]
    careless = grid.toggle_automatic().toggle_mark(0, answer)
    last = hint(careless)[-1]
    assert (last.title, last.target) == ("A missing mark", 0)
    assert last.change(careless).marks == grid.candidates

    few = grid.restore(mark for mark in grid.candidates if mark[0] == 0 and mark[1] != answer)
    assert [one.text for one in hint(few)] == [one.text for one in hint(grid)]


def test_an_elimination_that_the_players_own_marks_show_is_not_taught():
    grid = PuzzleGrid.of(X_WING)
    _, technique, *rest = hint(grid)
    marked = grid.restore(grid.candidates - technique.struck)
    assert [one.text for one in hint(marked)] == [one.text for one in rest]


@pytest.mark.parametrize("model", ["shipped", "untrained"])
def test_beyond_the_techniques_the_hint_says_that_it_comes_from_the_search(model):
    grid = PuzzleGrid.of(BEYOND)
    _, technique, move = find_hint("sudoku", grid, model)
    assert "comes from the search" in technique.text
    assert move.change(grid).cells[move.target] == solution_of(BEYOND)[move.target]


def test_a_hint_in_an_almost_empty_grid_says_that_there_are_several_solutions():
    assert "several solutions" in hint(PuzzleGrid.of("1" + "." * 35))[1].text


def test_the_check_lights_a_given_that_is_missing_or_mistyped():
    proper = proofread("sudoku", typed(X_WING))
    assert (proper.title, proper.lit) == ("One solution", set())
    lacking = proofread("sudoku", typed("..343412..434321"))
    assert (lacking.title, lacking.is_playable) == ("Several solutions", True)
    assert lacking.lit == {0, 1, 8, 9}
    mistyped = proofread("sudoku", typed(X_WING[:72] + "1" + X_WING[73:]))
    assert (mistyped.title, mistyped.is_playable) == ("No solution", False)
    assert 72 in mistyped.lit
    assert "clash" in proofread("sudoku", typed("5" + X_WING[1:])).text


def test_the_check_agrees_with_published_counts_of_solutions(data):
    for line in (data / "sudoku" / "solution_counts.txt").read_text().splitlines():
        puzzle, count, *_ = line.split(":")
        title = {"0": "No solution", "1": "One solution"}.get(count, "Several solutions")
        assert proofread("sudoku", typed(puzzle)).title == title
