import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import zerodojo
from tests.support import ROOT, json_lines

zerodojo.register_envs()
FIGURES, SUDOKU = "zerodojo/FigureSudoku-v0", "zerodojo/Sudoku-v0"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "options", "shape"),
    [
        (FIGURES, {"level": 12}, (10, 4, 4)),
        (SUDOKU, {}, (10, 9, 9)),
        (SUDOKU, {"size": 6}, (7, 6, 6)),
    ],
)
def test_they_pass_gymnasiums_checker(name, options, shape):
    env = gymnasium.make(name, **options)
    check_env(env.unwrapped)
    assert env.observation_space.shape == shape


def test_the_ten_planes_are_one_hot_shapes_and_colours():
    env = gymnasium.make(FIGURES, render_mode="ansi")
    planes, _ = env.reset(options={"puzzle": "Sb T. .y" + " .." * 13})
    assert [np.flatnonzero(planes[:, 0, cell]).tolist() for cell in range(4)] == [
        [2, 8],
        [3, 5],
        [0, 9],
        [0, 5],
    ]
    assert env.render().startswith("Sb T. .y ..\n")


def test_an_illegal_move_costs_half_a_point_and_the_step_limit_ends_the_episode():
    env = gymnasium.make(FIGURES, step_limit=3)
    start, _ = env.reset(seed=0)
    illegal = env.unwrapped.action_masks().argmin()
    steps = [env.step(illegal) for _ in range(3)]
    assert [step[1:4] for step in steps] == [(-0.5, False, False)] * 2 + [(-0.5, False, True)]
    assert (steps[-1][0] == start).all()


def test_solving_pays_and_a_shared_curriculum_promotes():
    curriculum = zerodojo.make_curriculum(
        "figure_sudoku", ["curriculum.window=6", "curriculum.easier_share=0"]
    )
    envs = [gymnasium.make(FIGURES, curriculum=curriculum) for _ in range(2)]
    for seed in range(6):
        env = envs[seed % 2]
        _, info = env.reset(seed=seed)
        rewards = []
        while info["action_mask"].any():
            _, reward, ended, _, info = env.step(info["action_mask"].argmax())
            rewards.append(reward)
        assert (ended, info["is_success"]) == (True, True)
        assert rewards == pytest.approx([0.1 * (1 + 1 / 16), 10.1])
    assert curriculum.level == envs[0].reset()[1]["level"] == 2


@pytest.mark.slow
def test_the_maskable_ppo_example_trains_and_climbs_the_curriculum():
    command = [
        sys.executable,
        ROOT / "examples/maskable_ppo.py",
        "--steps",
        "2048",
        "--puzzles",
        "20",
    ]
    rows = json_lines(subprocess.check_output(command, text=True))
    assert rows[-1]["steps"] >= 2048
    assert rows[-1]["level"] > 1
