import numpy as np
import pytest

from tests.support import ROOT
from tests.toy_games import DoubleNim
from zerodojo import make_game
from zerodojo.actors.arena.openings import are_decided, random_openings

CONNECT4 = make_game("connect4")


def openings(game, count):
    return random_openings(game, count, np.random.default_rng(3), game.levels)


@pytest.mark.parametrize("name", ["connect4", "renju", "rummikub", ROOT / "examples/pig.py"])
def test_a_longer_match_begins_with_a_shorter_ones_openings(name):
    short, long = (openings(make_game(name), count) for count in (5, 70))
    for one, other in zip(short, long, strict=False):
        assert (one.key, one.moves, one.dice_seed) == (other.key, other.moves, other.dice_seed)


def test_ten_thousand_games_have_distinct_openings_of_one_length_and_no_quick_win():
    found = openings(CONNECT4, 5_000)
    states = np.stack([one.state for one in found])
    assert (len(np.unique(states, axis=0)), len({len(one.moves) for one in found})) == (5_000, 1)
    rows, moves = np.nonzero(CONNECT4.legal(states))
    assert not CONNECT4.step(states[rows], moves)[2].any()


@pytest.mark.parametrize(
    ("moves", "is_decided"),
    [("4", False), ("112233", True), ("44556", True), ("4455", True), ("11223", False)],
)
def test_a_win_within_three_moves_decides_an_opening(moves, is_decided):
    assert are_decided(CONNECT4, CONNECT4.parse(moves)[None]).tolist() == [is_decided]


def test_a_game_with_few_openings_repeats_them():
    found = openings(DoubleNim(), 300)
    assert len(found) == 300 > len({one.state.tobytes() for one in found})
