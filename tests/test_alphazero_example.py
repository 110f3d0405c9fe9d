import re
import runpy

import pytest

from tests.support import ROOT


def scores(capsys, options):
    runpy.run_path(str(ROOT / "examples/alphazero.py"))["main"](options.split())
    out = capsys.readouterr().out
    return out, {name: int(score) for name, score in re.findall(r"(.+): (\d+)%", out)}


def test_the_script_trains_and_reports(capsys):
    out, found = scores(capsys, "--rounds 2 --games 8 --test-games 2")
    first, second = map(float, re.findall(r"loss (\S+)", out))
    assert second < first
    assert len(found) == 3


@pytest.mark.slow
def test_the_script_learns_connect_four(capsys):
    found = scores(capsys, "--rounds 12 --test-games 60")[1]
    assert found["trained against untrained"] > 65
    assert found["trained against rollouts"] > found["untrained against rollouts"] + 5
