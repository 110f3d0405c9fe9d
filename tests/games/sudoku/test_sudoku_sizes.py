import numpy as np
import pytest

from zerodojo import InputError, check_game, make_game
from zerodojo.games.exact_cover import puzzle
from zerodojo.games.exact_cover.solver import UNKNOWN
from zerodojo.games.game import level_number

BOXES = {4: (2, 2), 6: (2, 3), 9: (3, 3), 16: (4, 4)}


def is_solution(text, size):
    (height, width), grid = BOXES[size], np.array(list(text)).reshape(size, size)
    corners = [(top, left) for top in range(0, size, height) for left in range(0, size, width)]
    boxes = [grid[top : top + height, left : left + width].ravel() for top, left in corners]
    return all(set(unit) == set("123456789ABCDEFG"[:size]) for unit in (*grid, *grid.T, *boxes))


@pytest.mark.parametrize("size", BOXES)
@pytest.mark.parametrize("level", ["easy", "medium", "hard", "expert"])
def test_every_size_and_level_gives_puzzles_with_one_true_solution(size, level):
    game = make_game("sudoku", size)
    puzzles = game.reset(level_number(game, level, "level"), 4, np.random.default_rng(0))
    counts, solutions = game.solve_exactly(puzzles)
    assert (counts == 1).all()
    for state, solution in zip(puzzles, solutions, strict=True):
        text, answer = game.format(state), game.format(solution)
        assert is_solution(answer, size)
        assert all(given in (".", digit) for given, digit in zip(text, answer, strict=True))
        assert (game.parse(text) == state).all()
        blank_share = text.count(".") / size**2
        assert abs(blank_share - 0.4) < 0.03 if level == "easy" else blank_share > 0.5


@pytest.mark.parametrize(
    ("size", "start_size"),
    [(4, None), (6, None), pytest.param(16, None, marks=pytest.mark.slow), (9, 4)],
)
def test_every_size_and_a_ladder_of_them_conform(size, start_size):
    assert check_game(make_game("sudoku", size, start_size), games=3) == []


def test_a_ladder_climbs_through_each_sizes_own_levels():
    ladder = make_game("sudoku", 9, 4)
    assert ladder.levels == 12
    for name, size, level in (("easy-4", 4, 1), ("expert-6", 6, 4), ("medium-9", 9, 2)):
        number, rung = level_number(ladder, name, "level"), make_game("sudoku", size)
        state = ladder.reset(number, 1, np.random.default_rng(1))
        own = rung.reset(level, 1, np.random.default_rng(1))
        assert ladder.format(state[0]) == rung.format(own[0])
        moves = [
            [g.move_name(m) for m in np.flatnonzero(g.legal(s))]
            for g, s in ((ladder, state), (rung, own))
        ]
        assert moves[0] == moves[1]
        assert is_solution(ladder.format(ladder.solve_exactly(state)[1][0]), size)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("sudoku", 5), "4 or 6 or 9 or 16"),
        (("sudoku", 6, 9), "above"),
        (("connect4", 9), "cannot"),
    ],
)
def test_an_impossible_size_is_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        make_game(*arguments)


def test_the_exact_solver_gives_up_rather_than_hang(monkeypatch):
    monkeypatch.setattr(puzzle, "MOST_GUESSES", 3)
    game = make_game("sudoku")
    counts, states = game.solve_exactly(game.parse("." * 81)[None])
    assert (counts[0], game.solved(states)[0]) == (UNKNOWN, False)


@pytest.mark.parametrize("size", [4, 6, 16])
def test_the_exact_solver_agrees_with_published_solutions(data, size):
    game, lines = (
        make_game("sudoku", size),
        (data / f"sudoku/size{size}.txt").read_text().splitlines(),
    )
    solutions = game.solve_exactly(np.stack([game.parse(line) for line in lines]))[1]
    assert [game.format(state) for state in solutions] == [line.split()[1] for line in lines]
