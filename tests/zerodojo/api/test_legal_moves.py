from pathlib import Path

import numpy as np
import pytest

import zerodojo

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.mark.parametrize(
    ("game", "count"),
    [("connect4", 7), ("renju", 225), ("chess", 20), ("go", 82), (EXAMPLES / "pig.py", None)],
)
def test_every_listed_move_can_be_played(game, count):
    position, rng = zerodojo.new_game(game, seed=1), np.random.default_rng(0)
    assert count in (None, len(position.legal_moves))
    for _ in range(12):
        if position.over:
            break
        following = [position.play(move) for move in position.legal_moves]
        assert [one.last_move for one in following] == position.legal_moves
        position = following[rng.integers(len(following))]


def test_a_finished_game_has_none():
    assert next(zerodojo.read_positions("connect4", "1212121")).legal_moves == []


def test_rummikub_has_too_many():
    with pytest.raises(zerodojo.InputError, match="too many moves to list"):
        zerodojo.new_game("rummikub", seed=1).legal_moves  # noqa: B018
