"""`tests/released` has a run folder as each released format wrote it. Never change those."""

import json
import shutil

import pytest

from tests.support import ROOT, json_lines


@pytest.mark.parametrize(
    "stored", sorted((ROOT / "tests" / "released").glob("format*")), ids=lambda p: p.name
)
def test_a_stored_run_plays_and_goes_on_with_its_replay(cli, tmp_path, stored):
    shutil.copytree(stored, tmp_path / "run")
    before = json.loads((stored / "summary.json").read_text())
    match = cli("match", before["game"], "run", "random", "--games", 2, "--json")
    assert json_lines(match.out)[0]["distinct_games"] == 2
    status, out, err = cli("resume", "run", "stop.steps=3", "--json")
    assert status == 0, err
    (after,) = json_lines(out)
    assert "replay starts empty" not in err
    assert (after["steps"], after["episodes"] >= before["episodes"]) == (before["steps"] + 3, True)
    assert after["strength"]["before"] == before["strength"]["before"]
