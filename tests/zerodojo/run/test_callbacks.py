"""A user's callbacks, in whole runs. Those on Ray are in test_ray_runs and test_attached_runs."""

import json
import shutil

import pytest

import zerodojo
from tests.runs import COUNTING_CALLBACK, SMALL, tensorboard_scalars
from tests.support import ROOT

QUICK = (*SMALL, "cluster=inline", "replay.backend=sqlite", "run.dir=run")
HEAD = "import zerodojo\nclass Mine(zerodojo.Callback):\n"


def logged(path, name):
    return [(row["steps"], row[name]) for row in zerodojo.Run(path).metrics if name in row]


def test_a_callback_logs_and_stops_and_comes_back_when_the_moved_run_is_resumed(cli, tmp_path):
    (file := tmp_path / "my größe.py").write_text(COUNTING_CALLBACK)
    options = f"run.callbacks=[{file}]", "run.tensorboard=true", "evaluation.final_games=2"
    status, out, err = cli("train", *QUICK, *options, "evaluation.opponents=[random]", "--json")
    assert status == 0, err
    summary = json.loads(out)
    assert (summary["status"], summary["stopped_by"]) == ("finished", "Counting")
    assert "vs_random" in summary["strength"]["after"]
    assert "a callback prints" in err
    ours = [row for row in zerodojo.Run("run").metrics if not any("own/" in key for key in row)]
    assert logged("run", "own/rows") == [(row["steps"], n) for n, row in enumerate(ours, 1)]
    steps = summary["steps"]
    assert logged("run", "own/saved")[-1] == (steps, steps)
    assert tensorboard_scalars(tmp_path / "run")["own/saved", steps] == steps
    recorded = zerodojo.load("run").info["config"]["run"]["callbacks"]
    assert recorded == ["callbacks/my größe.py"]

    file.unlink()
    (tmp_path / "run").rename("moved")
    status, out, err = cli("resume", "moved", "evaluation.final_games=0", "--json")
    assert (status, json.loads(out)["stopped_by"]) == (0, "Counting"), err
    assert logged("moved", "own/saved")[-1][1] == json.loads(out)["steps"] > steps


@pytest.mark.parametrize(
    ("hook", "line", "cause"),
    [
        ("on_metrics", "given['absent']", "KeyError: 'absent'"),
        ("on_metrics", "raise SystemExit(0)", "SystemExit: 0"),
        ("on_metrics", "run.log({'steps': 1})", "a figure cannot be named 'steps'"),
        ("on_checkpoint", "run.log({'x': 'y'})", "the figure 'x' is 'y', not a finite number"),
    ],
)
def test_a_fault_names_its_line_and_the_run_saves_before_it_fails(cli, tmp_path, hook, line, cause):
    body = f" def {hook}(self, run, given):\n  if run.metrics:\n   {line}\n"
    (tmp_path / "bad.py").write_text(HEAD + body)
    status, _, err = cli("train", *QUICK, "run.callbacks=[bad.py]")
    assert status == 1
    assert err.splitlines()[-1] == f"error: a callback failed: bad.py, line 5: {cause}"
    run = zerodojo.Run("run")
    assert run.status == "failed"
    steps = run.metrics[-1]["steps"]
    assert zerodojo.load(run.checkpoints[0]).info["steps"] == steps
    assert cli("resume", "run", "run.callbacks=[]", "stop.steps=2").status == 0
    assert run.summary["steps"] == steps + 2


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("x = 1", "bad.py: it defines no subclass of zerodojo.Callback"),
        (HEAD + " def on_metric(self, run, row): pass", "line 3: on_metric is never called"),
        (
            HEAD + " def on_metrics(self, row): pass",
            "3: on_metrics must take (self, run, row)",
        ),
        (HEAD + " def __init__(self): 1 / 0", "bad.py, line 3: ZeroDivisionError"),
    ],
)
def test_a_callback_that_cannot_work_is_refused_at_once(refused, tmp_path, code, message):
    (tmp_path / "bad.py").write_text(code)
    assert message in refused("train", *QUICK, "run.callbacks=[bad.py]")
    assert not (tmp_path / "run").exists()


def test_bad_names_are_refused(refused):
    assert "absent.py: No such file" in refused("train", *QUICK, "run.callbacks=absent.py")
    assert "two named 'x.py'" in refused("train", *QUICK, "run.callbacks=[a/x.py,b/x.py:X]")


def test_a_class_an_entry_point_and_a_module_in_the_working_folder(cli, tmp_path, monkeypatch):
    body = " def on_checkpoint(self, run, path): run.log({type(self).__name__: 1})\n"
    (site := tmp_path / "site" / "mine-1.dist-info").mkdir(parents=True)
    (site / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (site / "entry_points.txt").write_text("[zerodojo.callbacks]\nmine = installed_one:Mine\n")
    (site.parent / "installed_one.py").write_text(HEAD + body)
    monkeypatch.syspath_prepend(site.parent)
    (tmp_path / "beside_it.py").write_text(HEAD + body)
    classes = "".join(f"class {name}(beside_it.Mine): pass\n" for name in "ABC")
    (tmp_path / "three.py").write_text(f"import beside_it\n{classes}")
    named = "run.callbacks=[mine, three.py:A, three.py:C]"
    assert cli("train", *QUICK, named, "stop.steps=1").status == 0
    run = zerodojo.Run("run")
    assert {key for row in run.metrics for key in row} & {"Mine", *"ABC"} == {"Mine", "A", "C"}
    assert run.config["run"]["callbacks"] == ["mine", *(f"callbacks/three.py:{x}" for x in "AC")]


@pytest.mark.slow
def test_the_example_stops_a_run_that_python_started(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "examples" / "stop_when_strong.py", tmp_path)
    evaluation = "games=40", "every_seconds=1", "opponents=[untrained]", "simulations=0"
    options = (*QUICK[1:], *(f"evaluation.{one}" for one in evaluation))
    run = zerodojo.train("connect4", *options, "run.callbacks=[stop_when_strong.py]")
    assert run.summary["stopped_by"] == "StopWhenStrong"
    assert max(low for _, low in logged(run, "strength_low/vs_untrained")) >= 0.7
    value = zerodojo.analyze("connect4", zerodojo.new_game("connect4"), player=run, simulations=0)
    assert logged(run, "opening/value")[-1][1] == pytest.approx(value.value)
