import re
import runpy

import numpy as np
import pytest

from tests.support import ROOT
from zerodojo import make_game

SCRIPT = str(ROOT / "examples/alphazero.py")


def scores(capsys, options):
    runpy.run_path(SCRIPT)["main"](options.split())
    out = capsys.readouterr().out
    return out, {name: int(score) for name, score in re.findall(r"(.+): (\d+)%", out)}


def test_the_script_trains_and_reports(capsys):
    out, found = scores(capsys, "--rounds 2 --games 8 --test-games 2")
    assert (len(re.findall(r"loss \d\.\d", out)), len(found)) == (2, 3)


def test_its_targets_are_those_of_the_player_to_move():
    script, game = runpy.run_path(SCRIPT), make_game("connect4")
    examples = script["self_play"](game, script["Net"](game), 1, np.random.default_rng(0))
    is_draw = len(examples.outcomes) == 42 and not examples.outcomes.any()
    assert is_draw or examples.outcomes[-2:].tolist() == [[-1, 1], [1, -1]]
    assert examples.policies[examples.legal].sum() == pytest.approx(len(examples.policies))


@pytest.mark.slow
def test_the_script_learns_connect_four(capsys):
    found = scores(capsys, "--rounds 12 --test-games 60")[1]
    assert found["trained against untrained"] > 65
    assert found["trained against rollouts"] > found["untrained against rollouts"] + 5
