"""Whole runs on real Ray and a real Redis."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import redis

from tests.runs import COUNTING_CALLBACK, SMALL, SMALL_BUT_THE_NET, injected
from tests.support import ROOT, json_lines, need, wait_for

pytestmark = pytest.mark.usefixtures("redis_program")
LOOPBACK = {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


def traced(folder):
    strace = need(shutil.which("strace"), "strace"), "-f", "--seccomp-bpf", "-o", folder / "trace"
    return *strace, "-e", "trace=connect,bind,sendto,sendmsg,sendmmsg"


def traced_addresses(folder):
    return set(re.findall(r'inet_(?:addr|pton)\([^"]*"([^"]+)"', (folder / "trace").read_text()))


def test_a_default_run_stays_on_loopback_and_leaves_all_of_its_records(start, tmp_path):
    (home := tmp_path / "home").mkdir()
    env = {"HOME": str(home), "WANDB_API_KEY": ""}
    options = "wandb.mode=auto", "evaluation.final_games=2", "inference.backend=auto"
    (tmp_path / "mine.py").write_text(COUNTING_CALLBACK.replace("run.stop()", ""))
    options += ("run.callbacks=[mine.py]",)
    command = "train", *SMALL, *options, "run.dir=run", "stop.steps=100", "--json"
    run = start(*command, prefix=traced(tmp_path), env=env).finish()

    assert {"127.0.0.1"} <= traced_addresses(tmp_path) <= LOOPBACK
    assert not (home / "ray_bootstrap_config.yaml").exists()

    (summary,) = json_lines(run.out)
    assert summary.items() >= run.summary().items()
    assert (summary["cluster"], summary["replay_backend"], summary["steps"]) == (
        "local",
        "redis",
        100,
    )
    assert min(summary[key] for key in ("episodes", "positions", "weights_version", "level")) > 0
    assert set(summary["strength"]["after"]) == {"vs_random", "vs_rollouts", "vs_untrained"}
    for name in ("config.yaml", "metrics.jsonl", "checkpoints", "model.safetensors", "report.html"):
        assert (run.run_dir / name).exists()
    assert "\x1b" not in run.err
    assert run.latest("own/saved") == 100

    (offline,) = (run.run_dir / "wandb").glob("offline-run-*")
    keys = "loss/policy,level,weights/staleness,speed/positions_per_second,own/rows"
    wandb = Path(sys.executable).with_name("wandb"), "leet", "history", offline, "--keys", keys
    quiet = os.environ | env | {"WANDB_ERROR_REPORTING": "false"}
    history = subprocess.check_output(wandb, text=True, env=quiet)
    assert all(key in history for key in keys.split(","))
    record = next(offline.glob("*.wandb")).read_bytes()
    for logged in (b"strength/vs_random", b"sample_game", b"model.safetensors", b"batch_size"):
        assert logged in record


@pytest.mark.slow
def test_a_network_of_ones_own_trains_on_ray_and_stays_on_loopback(start, tmp_path):
    net = f"net={ROOT / 'examples' / 'transformer.py'}", "net.params.width=8", "net.params.layers=1"
    options = "evaluation.final_games=2", "evaluation.opponents=[untrained]", "stop.steps=20"
    command = "train", *SMALL_BUT_THE_NET, *net, *options, "run.dir=run"
    run = start(*command, prefix=traced(tmp_path)).finish()
    assert traced_addresses(tmp_path) <= LOOPBACK
    assert (run.summary()["cluster"], run.summary()["steps"]) == ("local", 20)
    assert "vs_untrained" in run.summary()["strength"]["after"]
    assert run.latest("loss/network") > 0
    assert "does not run in ONNX" not in run.err


@pytest.mark.slow
def test_ctrl_c_saves_and_leaves_nothing_behind_and_resume_goes_on(start, refused):
    run = start("train", *SMALL, "run.dir=run", "learner.checkpoint_seconds=1000")
    run.wait_for_more("steps", 50)
    assert "still running" in refused("resume", "run")
    (server,) = run.named("redis-server") or run.named("valkey-server")
    (listener,) = {one.laddr for one in server.net_connections() if one.status == "LISTEN"}
    assert listener.ip == "127.0.0.1"
    with pytest.raises(redis.AuthenticationError):
        redis.Redis(*listener, retry=None).ping()

    seen = run.latest("steps")
    os.killpg(run.process.pid, signal.SIGINT)
    stopped = run.finish().summary()
    assert run.family() == []
    assert stopped["status"] == "interrupted"
    assert stopped["steps"] >= seen

    resumed = start("resume", "run", "stop.steps=20").finish()
    assert resumed.summary()["steps"] == stopped["steps"] + 20
    assert "starts empty" not in resumed.err


@pytest.mark.slow
def test_more_actors_than_the_cluster_has_are_refused(start, tmp_path):
    run = start("train", *SMALL, "run.dir=run", "actors.count=4096").finish(2)
    assert re.fullmatch(r"error: actors.count is 4096, but the cluster has \d+ CPUs\n", run.err)
    assert not run.run_dir.exists()
    assert run.family() == []


@pytest.mark.slow
def test_a_second_start_compiles_nothing(start):
    for name in ("first", "second"):
        sudoku = "game=sudoku", "curriculum=uniform", "cluster=inline", "stop.steps=10"
        run = start("train", *SMALL, *sudoku, f"run.dir={name}", env={"NUMBA_DEBUG_CACHE": "1"})
        run.finish()
    assert "data loaded from" in run.out
    assert "data saved to" not in run.out


@pytest.mark.slow
@pytest.mark.parametrize("kill", [False, True])
def test_two_learner_workers_train_through_ray_train_on_loopback(start, tmp_path, kill):
    measures = "evaluation.final_games=200", "evaluation.opponents=[untrained]"
    options = "learner.workers=2", "evaluation.simulations=0", f"stop.steps={300 + 900 * kill}"
    run = start("train", *SMALL, *measures, *options, "run.dir=run", prefix=traced(tmp_path))
    # Ray Train starts at a low priority, which takes two minutes where one core is free.
    run.wait_for_more("steps", 1, seconds=300)
    ranks = run.named("RayTrainWorker")
    assert len(ranks) == 2
    if kill:
        ranks[0].kill()
    summary = run.finish().summary()
    assert summary["strength"]["after"]["vs_untrained"]["interval"][0] > 0.7
    assert traced_addresses(tmp_path) <= LOOPBACK
    assert run.family() == []


@pytest.mark.slow
def test_a_detached_run_outlives_its_command_and_stop_saves_it(start, cli, refused):
    inline = "cluster=inline", "run.dir=run", "learner.checkpoint_seconds=1000"
    launcher = start("train", "--detach", *SMALL, *inline, "--json").finish()
    pid = json_lines(launcher.out)[0]["pid"]
    assert os.getsid(pid) == pid
    wait_for(lambda: launcher.latest("steps"), "a step")
    assert "still running" in refused("resume", "run", "--detach")
    assert "still running" in refused("clean", "run")
    assert cli("stop", "run").status == 0
    assert (launcher.summary()["status"], launcher.summary()["steps"] > 0) == ("interrupted", True)
    assert "not running" in refused("stop", "run")
    assert "Training connect4" in (launcher.run_dir / "train.log").read_text()
    assert "unknown key" in refused("resume", "run", "--detach", "typo=1")

    assert cli("clean", "run").status == 0
    assert "starts empty" in cli("resume", "run", "stop.steps=1").err


@pytest.mark.slow
def test_bench_needs_neither_ray_nor_redis(start, tmp_path):
    env = injected(tmp_path, "import sys; sys.modules['ray'] = sys.modules['redis'] = None")
    bench = start("bench", *SMALL, "actors.lanes=2", "--seconds", 0.3, "--json", env=env).finish()
    playing, training = json_lines(bench.out)
    assert min(playing["evaluations_per_second"], training["samples_per_second"]) > 0
