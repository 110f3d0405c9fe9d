"""Any user of a machine can read every command line, and run folders get passed around."""

import time
from contextlib import suppress

import psutil
import pytest

import zerodojo
from tests.runs import SMALL
from tests.support import wait_for


def command_lines(processes):
    lines = []
    for process in processes:
        with suppress(psutil.Error):
            lines += process.cmdline()
    return " ".join(lines)


@pytest.fixture
def password(redis_server):
    return redis_server.url.split(":")[2].partition("@")[0]


def test_a_detached_run_shows_no_password_and_stores_it_once(redis_server, password, tmp_path):
    options = *SMALL[1:], "cluster=inline", "wandb.mode=offline", f"replay.url={redis_server.url}"
    run = zerodojo.train("connect4", *options, f"run.dir={tmp_path}/run", wait=False)
    try:
        wait_for(lambda: run.summary.get("steps") and (run.path / "wandb").exists(), "a step")
        seen = command_lines(psutil.Process().children(recursive=True))
    finally:
        run.stop()
    assert "replay.url=redis://***@127.0.0.1" in seen and password not in seen
    files = [file for file in run.path.rglob("*") if file.is_file()]
    assert [one.name for one in files if password.encode() in one.read_bytes()] == [".replay-url"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [(), ("-m", "seed=1,2", "cluster=inline", "hydra.launcher.n_jobs=2")]
)
def test_a_typed_password_leaves_the_command_line(start, redis_server, password, options):
    run = start("train", *SMALL, f"replay.url={redis_server.url}", "run.dir=run", *options)
    run.wait_until(lambda: list(run.run_dir.rglob("metrics.jsonl")), "the training")
    time.sleep(1)
    seen = command_lines(run.family())
    assert "replay.url=redis://***@127.0.0.1" in seen and password not in seen
    run.stop()
    assert password not in run.out + run.err
    files = [file for file in run.run_dir.rglob("*") if file.is_file()]
    assert {one.name for one in files if password.encode() in one.read_bytes()} == {".replay-url"}
