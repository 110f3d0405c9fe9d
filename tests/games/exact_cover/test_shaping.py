from functools import partial

import numpy as np
import pytest

from tests.support import joined, play_episodes
from zerodojo import InputError, make_game
from zerodojo.base.errors import RunFailed
from zerodojo.base.faults import blamed
from zerodojo.games.exact_cover.shaping import RewardSettings, Shaping
from zerodojo.learner.alphazero import AlphaZero
from zerodojo.learner.settings import AlgoSettings
from zerodojo.run.config.loading import load_config
from zerodojo.store.store import ControlState

SMALL, SUDOKU = make_game("sudoku", 4), make_game("sudoku")


def reward(game, settings, puzzle, move, source=None):
    state = game.parse(puzzle)
    moves = np.array([game.parse_move(state, move)])
    after, outcomes, _ = game.step(state[None], moves)
    return Shaping(game, settings, source)(state[None], moves, after, outcomes[:, 0])[0]


@pytest.mark.parametrize(
    ("puzzle", "move", "expected"),
    [
        # Three other digits of the cell go, and the 1 from its seven peers.
        ("." * 16, "r1c1=1", 0.5 + 0.05 * 10),
        # The cell's 4 goes, and the 3 of r1c4, r2c3, r2c4, r3c3 and r4c3; r1c4 is left a single.
        ("12" + "." * 14, "r1c3=3", 0.5 + 0.05 * 6 + 2),
        ("123434122143432.", "r4c4=1", 100.5),
        ("12" + "." * 13 + "4", "r1c3=3", 0.5 - 100),
    ],
)
def test_sudokus_weights(puzzle, move, expected):
    settings = load_config(["game=sudoku", "reward=shaped"]).reward
    assert reward(SMALL, settings, puzzle, move) == pytest.approx(expected)
    assert settings.discount == 0.95


def test_figure_sudokus_weights():
    game, settings = make_game("figure_sudoku"), load_config(["game=figure_sudoku"]).reward
    assert reward(game, settings, ".. " * 16, "r1c1=Cr") == pytest.approx(0.1 * (1 + 15 / 16))
    full = game.format(game.solve_exactly(game.parse(".. " * 16)[None])[1][0])
    assert reward(game, settings, ".." + full[2:], f"r1c1={full[:2]}") == pytest.approx(10.1)


@pytest.mark.parametrize("forced_share", [1.0, 0.3, 0.0])
def test_the_value_target_is_the_discounted_return_however_many_steps_are_left_out(forced_share):
    weights = {"step": 1, "candidate": 0, "naked_single": 0, "solved": 0, "failed": 0}
    shaping = Shaping(SUDOKU, RewardSettings(True, **weights, discount=0.9, scale=20))
    control = ControlState(4, [0.5, 0, 0, 0.5])
    episodes = joined(play_episodes(SUDOKU, 8, control, shaping=shaping, forced_share=forced_share))
    positions = AlphaZero(SUDOKU, AlgoSettings(search_value_share=0), 8).to_positions(episodes)
    left = SUDOKU.chosen(positions["final"].copy()).sum(axis=1) - SUDOKU.chosen(
        episodes.states
    ).sum(axis=1)
    np.testing.assert_allclose(positions["value"][:, 0], (1 - 0.9**left) / 0.1 / 20, atol=1e-5)


def test_a_users_function_runs_from_its_text_and_is_checked(tmp_path):
    (file := tmp_path / "mine.py").write_text(
        "def twice(game, states, moves, after, outcomes): return 2 * outcomes + 1\n"
        "def scalar(*_): return 1.0\n"
        "def faulty(*_): return 1 / 0\n"
    )

    def use(name):
        settings = RewardSettings(function=f"{file}:{name}")
        return partial(reward, SMALL, settings, "123434122143432.", "r4c4=1", settings.source())

    twice, scalar, faulty, absent = map(use, ("twice", "scalar", "faulty", "absent"))
    file.unlink()
    assert twice() == 3
    with pytest.raises(RunFailed, match="one finite number for each state"):
        scalar()
    with pytest.raises(RunFailed, match=r"mine.py, line 3: ZeroDivision"), blamed("an actor"):
        faulty()
    with pytest.raises(InputError, match="function 'absent'"):
        absent()
    with pytest.raises(InputError, match="No such file"):
        use("twice")
