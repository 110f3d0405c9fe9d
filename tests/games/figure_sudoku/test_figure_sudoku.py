from functools import cache, partial
from itertools import pairwise, permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zerodojo import InputError, make_game
from zerodojo.games.exact_cover.puzzle import Unsolvable
from zerodojo.games.exact_cover.solver import make_workspace
from zerodojo.games.figure_sudoku import generator

GAME = make_game("figure_sudoku")
EMPTY = " ".join([".."] * 16)


@cache
def all_grids():
    """[6912, 2, 16], by the rules and nothing of the game's code."""
    squares = [()]
    for _ in range(4):
        squares = [
            (*square, row)
            for square, row in product(squares, permutations(range(4)))
            if all(a != b for above in square for a, b in zip(above, row, strict=True))
        ]
    flat = np.array(squares).reshape(-1, 16)
    pairs = np.stack(np.broadcast_arrays(flat[:, None], flat[None]), axis=2).reshape(-1, 2, 16)
    return pairs[(np.sort(4 * pairs[:, 0] + pairs[:, 1]) == np.arange(16)).all(axis=1)]


def generate(level, count=30):
    return GAME.reset(level, count, np.random.default_rng(level))


def test_there_are_6912_full_grids_and_256_moves():
    state = GAME.parse(EMPTY)[None]
    assert GAME.legal(state).sum() == GAME.actions == 256
    assert GAME.solve_exactly(state, 10**6)[0][0] == len(all_grids()) == 6912


@pytest.mark.parametrize("level", range(1, 13))
def test_exactly_one_of_all_grids_fits_a_puzzle_and_its_text_reads_back(level):
    puzzles = generate(level, 12)
    solutions = GAME.attributes(GAME.solve_exactly(puzzles)[1])
    for state, givens, solution in zip(puzzles, GAME.attributes(puzzles), solutions, strict=True):
        (fit,) = all_grids()[((all_grids() == givens) | (givens < 0)).all(axis=(1, 2))]
        assert (fit == solution).all()
        assert (GAME.parse(GAME.format(state)) == state).all()


def test_the_levels_rise_and_the_top_two_have_their_partial_givens():
    givens = [GAME.attributes(generate(level)) for level in range(1, 13)]
    score = partial(generator.score_of, GAME.table, make_workspace(GAME.table))
    scores = [np.array([score(one, np.zeros(1, np.int64)) for one in level]) for level in givens]
    assert all(low.max() < high.min() for low, high in pairwise(scores))
    unknown = [(level < 0).sum(axis=1) for level in givens]
    assert [set((cells == 1).sum(axis=1)) for cells in unknown] == [{0}] * 10 + [{1}, {2}]
    assert set((unknown[0] > 0).sum(axis=1)) == {2}
    assert set((unknown[11] > 0).sum(axis=1)) <= {11, 12, 13}


def test_a_partial_given_allows_only_its_own_figures_until_it_is_filled():
    state = GAME.parse("T. .b" + EMPTY[5:])
    names = {GAME.move_name(move) for move in np.flatnonzero(GAME.legal(state[None]))}
    assert {name for name in names if name < "r1c3"} == {
        *(f"r1c1=T{colour}" for colour in "rgby"),
        *(f"r1c2={shape}b" for shape in "CSTH"),
    }
    after = GAME.step(state[None], np.array([GAME.parse_move(state, "r1c1=Tr")]))[0]
    assert GAME.format(after[0]).startswith("Tr .b ..")
    assert GAME.format(GAME.transform(state[None], 2)[0]).startswith(".. .. .b T.")


@pytest.mark.parametrize(
    ("start", "reason"),
    [
        ("Cr Cg .. .. .. ..", "a circle is given twice in row 1"),
        ("Cr .. .. .. Sr ..", "red is given twice in column 1"),
        ("Cr .. .. .. .. Cr", "the red circle is given twice in the grid"),
        ("Cr C. .. .. .. ..", "nothing fits r1c2"),
    ],
)
def test_clashing_givens_are_named(start, reason):
    with pytest.raises(Unsolvable, match=reason):
        GAME.parse(start + EMPTY[17:])


@given(
    st.text()
    | st.lists(
        st.sampled_from(["Cr", "t.", ".B", "X"] + [".."] * 30), min_size=15, max_size=17
    ).map(" ".join)
)
def test_any_text_gives_an_input_error_or_reads_back(text):
    try:
        state = GAME.parse(text)
    except InputError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert GAME.format(state).lower() == text.lower()
