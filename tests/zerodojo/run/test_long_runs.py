"""What a run of a week needs: no end, kept checkpoints, and a save on every kind of signal."""

import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

import zerodojo
from tests.runs import SMALL
from tests.support import wait_for
from zerodojo.base.errors import RunFailed
from zerodojo.learner.settings import Duration
from zerodojo.run.config.schema import RunSettings
from zerodojo.run.watchdog import Watchdog

RUN = ("train", *SMALL, "run.dir=run")
INLINE = (*RUN, "cluster=inline", "replay.backend=sqlite")
SAVES_ONLY_AT_THE_END = "stop.minutes=inf", "learner.checkpoint_seconds=1000"


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_the_schedule_of_a_run_with_no_end_falls_with_the_root_of_the_steps():
    endless = Duration(None, None, start_steps=30_000)
    left = [1 - endless.scheduled(steps, 1e9, False) for steps in (0, 10**4, 4 * 10**4, 10**6)]
    assert left == pytest.approx([1, 1, 0.5, 0.1])
    assert endless.spent(10**9, 1e9) == 0


@pytest.mark.slow
def test_a_run_with_no_end_keeps_checkpoints_for_good_and_resumes_with_none(cli, tmp_path):
    (tmp_path / "enough.py").write_text(
        "import zerodojo\n"
        "class Enough(zerodojo.Callback):\n"
        " first = None\n"
        " def on_metrics(self, run, row):\n"
        "  self.first = self.first or row['seconds']\n"
        "  if row['seconds'] > self.first + 2 and row['steps']: run.stop()\n"
    )
    kept = "run.keep_every_minutes=0.01", "learner.checkpoint_seconds=0.1"
    status, _, err = cli(*INLINE, "stop.minutes=inf", "run.callbacks=enough.py", *kept)
    assert status == 0, err
    assert "%" not in err
    run = zerodojo.Run("run")
    assert run.live.get("progress") is None
    assert strict_json((run.path / "state.json").read_text())["budget"]["seconds"] is None
    strict_json(json.dumps(zerodojo.load(run).info))
    files = {path: path.read_bytes() for path in run.path.glob("checkpoints/minute-*")}
    assert files
    for path in files:
        minute = float(path.stem.removeprefix("minute-"))
        assert zerodojo.load(path).info["training_seconds"] >= 60 * minute - 0.1

    seconds = run.summary["seconds"]
    assert cli("resume", "run").status == 0
    assert (run.summary["stopped_by"], run.summary["seconds"] > seconds + 2) == ("Enough", True)
    assert all(path.read_bytes() == data for path, data in files.items())
    assert len(run.checkpoints) == 3


def test_a_resumed_run_warms_up_again_and_voids_the_rows_that_it_undoes(cli):
    steady = "learner.learning_rate=0.01", "learner.warmup_steps=19", "learner.decay_share=0"
    assert cli(*INLINE, *steady, "stop.steps=40").status == 0
    assert cli("resume", "run", "stop.steps=1").status == 0
    run = zerodojo.Run("run")
    assert run.metrics[-1]["learning_rate"] == pytest.approx(0.01 / 20)
    assert not any("void" in row for row in run.metrics)

    run.checkpoints[0].unlink()
    assert cli("resume", "run", "stop.steps=2").status == 0
    assert {row["steps"] for row in run.metrics if row.get("void")} == {41}
    assert (run.metrics[-1]["steps"], "void" in run.metrics[-1]) == (42, False)


def test_a_run_that_takes_no_step_has_failed_and_can_be_resumed(cli):
    status, _, err = cli(*INLINE, "stop.minutes=0.002", "replay.min_positions=10000000")
    assert (status, zerodojo.Run("run").status) == (1, "failed")
    assert "before its first training step" in err.splitlines()[-1]
    assert (
        cli("resume", "run", "stop.steps=1", "stop.minutes=1", "replay.min_positions=9").status == 0
    )


@pytest.mark.usefixtures("redis_program")
@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_to_every_process_at_once_loses_no_step(start, number):
    """On a machine with a GPU that Ray counts and torch cannot use."""
    env = {"RAY_OVERRIDE_RESOURCES": '{"GPU": 1}', "CUDA_VISIBLE_DEVICES": "99"}
    run = start(*RUN, *SAVES_ONLY_AT_THE_END, env=env)
    run.wait_for_more("steps", 20)
    assert "A GPU is left unused, as" in run.err
    roles = run.named("LearnerRole") + run.named("SelfPlayRole")
    assert {process.nice() for process in roles} == {psutil.Process().nice()}
    assert "RAY_ROTATION_MAX_BYTES" in run.the("raylet/raylet").environ()
    seen = run.latest("steps")
    for process in run.family():
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)
    summary = run.finish().summary()
    assert (summary["status"], summary["steps"] >= seen) == ("interrupted", True)
    assert "Redis had died" not in run.err
    assert run.family() == []


def test_a_run_saves_when_its_terminal_is_closed(tmp_path):
    window, terminal = pty.openpty()
    os.set_blocking(window, False)
    command = [
        "setsid",
        "--ctty",
        sys.executable,
        "-m",
        "zerodojo",
        *INLINE,
        *SAVES_ONLY_AT_THE_END,
    ]
    process = subprocess.Popen(
        command, cwd=tmp_path, stdin=terminal, stdout=terminal, stderr=terminal
    )
    os.close(terminal)

    def steps():
        with suppress(OSError, zerodojo.InputError):
            os.read(window, 2**16)
            return zerodojo.Run(tmp_path / "run").live.get("steps")

    try:
        seen = wait_for(steps, "a step", 120)
        os.close(window)
        process.wait(60)
    finally:
        process.kill()
    summary = zerodojo.Run(tmp_path / "run").summary
    assert (summary["status"], summary["steps"] >= seen) == ("interrupted", True)


@pytest.mark.slow
def test_under_nohup_a_hang_up_does_not_stop_the_run(start):
    run = start(*INLINE, prefix=["nohup"])
    run.wait_for_more("steps", 1)
    run.process.send_signal(signal.SIGHUP)
    run.wait_for_more("seconds", 1.5)
    assert "stopping" not in run.err


def test_learners_that_fail_again_and_again_end_the_run_with_the_cause():
    said = []
    watchdog = Watchdog(RunSettings(), said.append)

    def fail(times):
        for rank in (0, 1) * times:
            watchdog.hear_peer_lost(rank, "NCCL error")

    fail(3)
    watchdog.hear_steps()
    fail(3)
    assert len(said) == 6
    with pytest.raises(RunFailed, match="4 times in a row: NCCL error"):
        fail(1)
