"""The named techniques, and the chains of them that hints teach."""

import numpy as np
import pytest

import zerodojo
from benchmarks.techniques import measure
from zerodojo.api.teaching import may_be_solvable, next_lesson, undecided_cells
from zerodojo.games.exact_cover.lessons import find_chain, find_lesson
from zerodojo.games.exact_cover.techniques import FINDERS, as_options, constraints_of
from zerodojo.games.registry import make_game

POINTING = "..29761539315.46..6751.3.9..648.9....974....6.182679....63987.2.297..36.7.36.2..9"
CLAIMING = "4..9...1.9.....748.2.8.4...8.9.17.......59.8.....489.3..6.8.....95.3.8..7...965.."
NAKED_PAIR = "..15..4.953.1.............585....97..1..7.58...7..5.4.9.53.4..73..65..981....2354"
HIDDEN_PAIR = "7..51389....8..3..389..6.51...2.85.....1..7388...4..2..9.......53.6......7..8.6.."
NAKED_TRIPLE = "7...42..3..2.6..4.14........37.218.4624.....1.1...4.3.48..7.31.2.148359.....1.4.."
HIDDEN_TRIPLE = ".9...153.4....36.2.6.....8.9....6....76239.4...4158976.4938..6.6..........8..27.."
X_WING = "..5....3......7......1.26..783..5291246719.5.5913284....8....1.....815....49...8."
BEYOND = "2..9.638.698..341.37.4.82..42368.....6..9.8.3589...6....2.6.5.4..........5..49.3."
FIGURES = ".. .. .. .. Sy Tr .. .. .. H. .. Sr .. .. .g .."
GAMES = [("sudoku", 6, 80), ("sudoku", 9, 25), ("sudoku", 16, 1), ("figure_sudoku", None, 400)]


@pytest.mark.parametrize(
    ("puzzle", "technique", "words", "removed"),
    [
        (POINTING, "locked candidates (pointing)", "box 4, 5 fits only in column 1", "r7c1=5"),
        (CLAIMING, "locked candidates (claiming)", "column 5, 2 fits only in box 2", "r1c6=2"),
        (NAKED_PAIR, "naked pair", "r2c8 and r2c9 can hold only 2 and 6", "r1c8=6"),
        (HIDDEN_PAIR, "hidden pair", "row 4, 3 and 7 fit only r4c3 and r4c5", "r4c5=6"),
        (NAKED_TRIPLE, "naked triple", "r6c1, r6c3 and r6c5 can hold only 5, 8 and 9", "r6c7=9"),
        (HIDDEN_TRIPLE, "hidden triple", "3, 4 and 8 fit only r8c7, r8c9 and r9c9", "r8c9=9"),
        (X_WING, "X-wing", "column 3 and column 8, 2 fits only in row 2 and row 8", "r8c4=2"),
        (FIGURES, "locked candidates", "in column 3, red fits only r1c3", "r1c3=Sg"),
    ],
)
def test_each_technique_is_found_where_it_is_needed(puzzle, technique, words, removed):
    (found,) = next_lesson("figure_sudoku" if " " in puzzle else "sudoku", puzzle).eliminations
    assert found.technique == technique
    assert words in found.reason
    assert removed in found.excluded
    assert set(found.pattern + found.excluded) <= set(found.candidates)


def test_singles_are_named_and_come_before_any_elimination():
    naked = next_lesson("sudoku", ".234341221434321")
    assert (naked.eliminations, naked.single.technique) == ((), "naked single")
    assert (naked.move, naked.single.area) == ("r1c1=1", {0, 1, 2, 3})
    hidden = next_lesson("sudoku", "......1..1......")
    assert (hidden.move, hidden.single.technique) == ("r1c1=1", "hidden single")
    assert hidden.single.reason == "1 fits only one cell of box 1"
    assert next_lesson("sudoku", BEYOND) is None


def stuck_states(name, size, count):
    """Seeded puzzles as far as singles take them, each with its solution's options."""
    game = make_game(name, size)
    states = game.play_forced(game.reset(game.levels, count, np.random.default_rng(0)))[0]
    states = states[~game.solved(states)]
    assert len(states)
    return game, zip(states, game.chosen(game.solve_exactly(states)[1]), strict=True)


@pytest.mark.parametrize(("name", "size", "count"), GAMES)
def test_no_pattern_removes_a_candidate_of_the_solution(name, size, count):
    game, cases = stuck_states(name, size, count)
    rng, patterns = np.random.default_rng(1), 0
    for state, right in cases:
        # Thinner candidates hold many more patterns.
        kept = game.legal(state[None])[0] & (right | (rng.random(game.actions) < 0.8))
        live, solution = (as_options(np.flatnonzero(one)) for one in (kept, right))
        for finder in FINDERS:
            for pattern in finder(constraints_of(game), live):
                assert pattern.removes(live)
                assert not pattern.removes(live) & solution
                patterns += 1
    assert patterns > 50


@pytest.mark.parametrize(("name", "size", "count"), GAMES)
def test_a_chain_needs_each_of_its_steps_and_none_is_taught_twice(name, size, count):
    game, cases = stuck_states(name, size, count)
    chains = 0
    for state, right in cases:
        constraints, legal = (
            constraints_of(game),
            as_options(np.flatnonzero(game.legal(state[None]))),
        )
        if (chain := find_chain(constraints, legal)) is None:
            continue
        chains += 1
        for left_out in (None, *chain.patterns):
            live = legal
            for pattern in chain.patterns:
                live &= ~(0 if pattern is left_out else pattern.removes(live))
            assert ((live & chain.single.options).bit_count() == 1) == (left_out is None)

        crossed_out, lesson = set(), find_lesson(game, state)
        while lesson.eliminations:
            first = lesson.eliminations[0]
            assert first.excluded
            assert crossed_out.isdisjoint(first.excluded)
            crossed_out.update(first.excluded)
            lesson = find_lesson(game, state, crossed_out)
        assert lesson.move in map(game.move_name, np.flatnonzero(right))
    assert chains


@pytest.mark.parametrize(("name", "size", "count"), GAMES)
def test_wrong_crossings_out_never_lead_to_a_wrong_move(name, size, count):
    game, cases = stuck_states(name, size, count)
    rng = np.random.default_rng(2)
    for state, right in cases:
        solution = set(map(game.move_name, np.flatnonzero(right)))
        careless = set(map(game.move_name, np.flatnonzero(rng.random(game.actions) < 0.5)))
        lesson = find_lesson(game, state, careless)
        assert (lesson is None) == (find_lesson(game, state) is None)
        if lesson:
            assert lesson.move in solution
            assert all(solution.isdisjoint(one.excluded) for one in lesson.eliminations)


def test_a_lucky_crossing_out_is_not_taken_for_a_deduction():
    solution = zerodojo.solve("sudoku", BEYOND, method="exact").solution
    assert (
        next_lesson("sudoku", BEYOND, {f"r1c2={n}" for n in "123456789" if n != solution[1]})
        is None
    )


def test_the_cells_that_differ_between_solutions_are_found():
    assert undecided_cells("sudoku", "..343412..434321") == {0, 1, 8, 9}
    assert undecided_cells("sudoku", X_WING) == set()
    assert may_be_solvable("sudoku", X_WING)
    assert not may_be_solvable("sudoku", "5" + X_WING[1:])


@pytest.mark.parametrize(("grade", "finished"), [("medium", 20), ("hard", 10), ("diabolical", 0)])
def test_hints_agree_with_published_solutions(data, grade, finished):
    lines = (data / "sudoku" / f"{grade}.txt").read_text().splitlines()[:20]
    assert measure([line.split()[:2] for line in lines])["finished"] == finished
