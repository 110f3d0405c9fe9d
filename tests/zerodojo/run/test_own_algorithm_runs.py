"""`algo=FILE.py` and `search=FILE.py` in whole runs, and the versions that a run records."""

import json
import shutil
from pathlib import Path

import pytest

import zerodojo
from tests.runs import SMALL_BUT_THE_NET
from tests.support import ROOT, json_lines
from zerodojo.charts.runs import curves_side_by_side
from zerodojo.run import libraries, trust
from zerodojo.run.config.loading import load_config

SMALL = (*SMALL_BUT_THE_NET, "net.width=16")
INLINE = (*SMALL, "cluster=inline", "replay.backend=sqlite", "stop.steps=30")
EXAMPLE, TOYS = ROOT / "examples" / "opponent_reply.py", ROOT / "tests" / "toy_algorithms.py"


def logged(run, key):
    return [row[key] for row in zerodojo.Run(run).metrics if key in row]


def test_the_example_trains_is_compared_and_resumes_from_its_copy_if_trusted(
    cli, refused, monkeypatch, tmp_path
):
    assert len(EXAMPLE.read_text().splitlines()) < 60
    shutil.copy(EXAMPLE, "reply.py")
    own = "algo=reply.py", "algo.params.weight=0.5", "actors.reanalysis=0.3", "run.dir=own"
    for options in (own, ["run.dir=usual"]):
        status, _, err = cli("train", *INLINE, *options)
        assert status == 0, err
    assert logged("own", "loss/reply")[-1] > 0.3
    assert 0 < logged("own", "play/reanalysed_share")[-1] < 0.6
    assert "reply" in Path("own/report.html").read_text()
    algo = zerodojo.Run("own").config["algo"]
    assert (algo["source"], algo["params"]) == ("algorithms/reply.py", {"weight": 0.5})
    groups = zerodojo.compare("own", "usual", games=0).groups
    assert [one["settings"]["algo.source"] for one in groups] == [algo["source"], None]
    falling = {"loss/reply": [(1, 1.0), (2, 0.5)], "validation/value": [(1, 1.0), (2, 0.5)]}
    assert [*curves_side_by_side({"own": [falling]})] == ["Reply loss", "Value loss, held out"]

    Path("reply.py").unlink()
    assert "algo.source cannot change" in refused("resume", "own", "algo=alphazero")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "stranger"))
    monkeypatch.setattr(trust, "_notes", {})
    assert "algorithm code own/algorithms/reply.py" in refused("resume", "own")
    before = libraries.installed_versions()
    monkeypatch.setattr(libraries, "installed_versions", lambda: before | {"torch": "9.9"})
    status, out, err = cli(
        "resume", "own", "stop.steps=5", "algo.params.weight=0", "--trust", "--json"
    )
    assert (status, json_lines(out)[0]["steps"]) == (0, 35), err
    assert logged("own", "loss/reply")[-1] == 0

    assert f"other versions: torch 9.9 (was {before['torch']})" in err
    starts = [
        {"from_step": 0, "versions": before},
        {"from_step": 30, "versions": before | {"torch": "9.9"}},
    ]
    assert json.loads(Path("own/libraries.json").read_text())["starts"] == starts
    assert zerodojo.load("own").info["libraries"] == starts
    assert {"python", "zerodojo", "numpy", "numba", "ray"} < before.keys()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["algo=bad.py"], "bad.py, line 4: ZeroDivisionError"),
        (["algo=absent.py"], "absent.py: No such file"),
        ([f"algo={TOYS}"], "several algorithms"),
        ([f"algo={TOYS}:Same", "algo.params.x=1"], "unexpected keyword argument 'x'"),
        ([f"algo={EXAMPLE}", "algo.kind=dqn"], "cannot be dqn"),
        (["algo.params.x=1"], "algo.params is for code of your own"),
        (["algo=dqn", "actors.reanalysis=0.5"], "needs a search"),
        (["algo=dqn", f"search={ROOT / 'examples' / 'uct.py'}"], "is for a tree search"),
    ],
)
def test_what_cannot_work_is_refused_before_the_run(refused, options, message):
    Path("bad.py").write_text(
        "import zerodojo\nclass Bad(zerodojo.AlphaZero):\n"
        "    def losses(self, outputs, batch):\n        return 1 / 0\n"
    )
    assert message in refused("train", *INLINE, *options, "run.dir=run")
    assert not Path("run").exists()


def test_a_rule_gets_the_simulations_of_puct_unless_they_are_typed():
    rule = str(ROOT / "examples" / "uct.py")
    search = load_config(["game=connect4", f"search={rule}", "search.cheap_simulations=5"]).search
    assert (search.source, search.simulations, search.cheap_simulations) == (rule, 96, 5)


@pytest.mark.slow
def test_an_own_selection_rule_trains_and_resumes(cli):
    shutil.copy(ROOT / "examples" / "uct.py", "uct.py")
    status, _, err = cli("train", *INLINE, "search=uct.py", "run.dir=run")
    assert status == 0, err
    Path("uct.py").unlink()
    assert zerodojo.Run("run").config["search"]["source"] == "selections/uct.py"
    assert json_lines(cli("resume", "run", "stop.steps=5", "--json").out)[0]["steps"] == 35


@pytest.mark.slow
def test_an_algorithm_and_recorded_games_reach_rays_workers(start, tmp_path):
    (tmp_path / "games.txt").write_text("4455667\n1212121\n" * 200)
    own = f"algo={TOYS}:Hindsight", "run.from_records=games.txt", "run.record_passes=1"
    run = start("train", *SMALL, *own, "stop.steps=200", "run.dir=run").finish()
    assert run.latest("loss/copy") > 0
    assert (run.latest("records/passes"), run.summary()["episodes"] > 0) == (1, True)
    assert run.latest("validation/copy") > 0
