"""A copy of a run folder is a run of its own, and a moved folder is the same run."""

import json
import os
import shutil
from pathlib import Path

import pytest
import redis

import zerodojo
from tests.runs import SMALL
from zerodojo.run.folder import RunFolder

KEEP_ALL = "replay.window_share=1", "replay.min_window=100000000"
TRAIN = "train", *SMALL, *KEEP_ALL, "cluster=inline", "stop.steps=5", "run.dir=a"


def games(name):
    return [episode.id for episode in zerodojo.Run(name).episodes()]


def run_id(name):
    return RunFolder(Path(name)).read_state().run_id


def resume(cli, name, *options):
    status, _, err = cli("resume", name, "stop.steps=60", *options)
    assert (status, "starts empty" in err) == (0, False), err


@pytest.fixture
def stored_ids(redis_server):
    with redis.Redis.from_url(redis_server.url) as client:
        yield lambda: {key.decode().split(":")[1] for key in client.scan_iter()}


@pytest.mark.parametrize("is_old", [False, True], ids=["new", "format1"])
def test_copies_on_a_shared_redis_part_ways_each_with_its_replay(
    cli, redis_server, stored_ids, is_old
):
    assert cli(*TRAIN, f"replay.url={redis_server.url}", "wandb.id=named").status == 0
    if is_old:
        state = json.loads(Path("a/state.json").read_text()) | {"format": 1}
        del state["birthmarks"], state["first_id"]
        Path("a/state.json").write_text(json.dumps(state))
    first, first_id = games("a"), run_id("a")
    shutil.copytree("a", "b")
    shutil.copytree("a", "backup", copy_function=shutil.copy)
    os.rename("a", "moved")
    assert "the original's replay stays" in cli("clean", "backup").err
    resume(cli, "moved")
    assert (run_id("moved"), stored_ids()) == (first_id, {first_id})
    assert games("b") == first

    later = games("moved")
    resume(cli, "b")
    assert games("moved") == later
    assert games("b")[: len(first)] == later[: len(first)] == first
    assert set(games("b")) & set(later) == set(first) < set(games("b"))
    assert zerodojo.Run("b").summary["episodes"] == len(games("b"))
    assert [zerodojo.Run(name).config["wandb"]["id"] for name in ("moved", "b")] == ["named", None]

    assert cli("clean", "moved").status == 0
    assert stored_ids() == {run_id("b")}
    assert cli("clean", "b").status == 0
    assert stored_ids() == set()


@pytest.mark.parametrize("backend", ["sqlite", "redis"])
@pytest.mark.slow
def test_a_copy_with_a_store_of_its_own_keeps_it_under_a_new_id(cli, redis_program, backend):
    assert cli(*TRAIN, f"replay.backend={backend}").status == 0
    first = games("a")
    for source, copy in ("ab", "bc"):
        shutil.copytree(source, copy)
        resume(cli, copy, "stop.steps=1")
        assert games(copy)[: len(first)] == first
    ids = [*map(run_id, "abc")]
    Path("c/.lock").chmod(0o600)
    resume(cli, "c", "stop.steps=1")
    assert (len(set(ids)), run_id("c")) == (3, ids[2])


@pytest.mark.slow
def test_a_run_whose_lock_cannot_be_seen_is_left_alone(start, refused):
    run = start(*TRAIN, "stop.steps=100000", "replay.backend=sqlite", name="a")
    run.wait_until(lambda: run.summary() and (run.run_dir / "live.json").exists(), "the training")
    (run.run_dir / ".lock").unlink()
    assert "still running" in refused("clean", "a")
