"""Faults, on real processes. Those marked slow run under `make test-slow`."""

import os
import random
import signal
import socket
import subprocess
import time
from collections import Counter

import pytest
import redis

from tests.runs import SMALL, injected
from tests.support import json_lines, need, wait_for
from tests.wandb_stand_in import WandbStandIn
from zerodojo.learner.checkpoint import Checkpoint
from zerodojo.run.folder import RunFolder
from zerodojo.store.backend import StoreAddress
from zerodojo.store.store import Store

pytestmark = pytest.mark.usefixtures("redis_program")
RUN = ("train", *SMALL, "run.dir=run")
INLINE = (*RUN, "cluster=inline")
KEEP_ALL = "replay.window_share=1", "replay.min_window=100000000"
slow = pytest.mark.slow


def stored_batches(run, server):
    store = Store(StoreAddress("redis", server.url, RunFolder(run.run_dir).read_state().run_id))
    batches = [(cursor, batch) for cursor, batch, _ in store.read_episodes(0, 10**6)]
    store.close()
    return batches


def checkpoints(run):
    """Each must be whole."""
    files = sorted((run.run_dir / "checkpoints").glob("step-*"))
    return [Checkpoint.from_bytes(file.read_bytes()) for file in files]


def last_line(run):
    return run.err.splitlines()[-1]


def test_a_killed_actor_learner_and_private_redis_all_come_back(start):
    run = start(*RUN, *KEEP_ALL, "actors.count=1", "--json")
    run.wait_for_more("steps", 50)
    for title in ("SelfPlayRole", "LearnerRole", "-server"):
        saved, victim = run.summary(), run.the(title)
        victim.kill()
        run.wait_until(lambda t=title, v=victim: set(run.named(t)) - {v}, f"a new {title}", 60)
        seen = len(run.rows())
        run.wait_for_more("episodes", 500)
        run.wait_for_more("steps", 20)
        for row in run.rows()[seen:]:
            assert row["steps"] >= saved["steps"]
            assert row["replay/positions"] == row["positions"] >= saved["positions"]
    assert "Redis had died" in run.stop().err
    assert [summary["status"] for summary in json_lines(run.out)] == ["interrupted"]
    assert run.family() == []


@slow
def test_through_redis_outages_no_acknowledged_episode_is_lost_or_counted_twice(
    start, redis_server, tmp_path
):
    notes_receipts = f"""
        import sys
        if sys.argv[0] == "-m" or "default_worker" in sys.argv[0]:
            from zerodojo.store.store import Store
            send = Store.add_episodes
            def send_and_note(store, episodes):
                cursor = send(store, episodes)
                with open({str(tmp_path / "receipts")!r}, "a") as receipts:
                    print(*episodes.ids, file=receipts)
                return cursor
            Store.add_episodes = send_and_note
    """
    run = start(
        *RUN, *KEEP_ALL, f"replay.url={redis_server.url}", env=injected(tmp_path, notes_receipts)
    )
    rng = random.Random(30)
    for fault in (signal.SIGKILL, signal.SIGSTOP):
        run.wait_for_more("episodes", 300)
        time.sleep(rng.random())
        os.kill(redis_server.pid, fault)
        time.sleep(30 if fault == signal.SIGSTOP else 1)
        redis_server.revive()
        os.kill(redis_server.pid, signal.SIGCONT)
    run.wait_for_more("episodes", 300)
    summary = run.stop().summary()
    assert "Redis is not answering" in run.err

    batches = stored_batches(run, redis_server)
    acknowledged = set(map(int, (tmp_path / "receipts").read_text().split()))
    assert acknowledged and acknowledged <= {i for _, batch in batches for i in batch.ids}
    read_up_to = checkpoints(run)[-1].counters.intake.cursor
    read = {i for cursor, batch in batches if cursor <= read_up_to for i in batch.ids}
    assert summary["episodes"] == len(read)


DIES_IN_A_CHECKPOINT = """
    import os, signal
    sync, left = os.fsync, [int(os.environ.get("DIE_AT_CHECKPOINT", 0))]
    def sync_or_die(descriptor):
        if "/.step-" in os.readlink(f"/proc/self/fd/{descriptor}"):
            left[0] -= 1
            if left[0] == 0:
                os.ftruncate(descriptor, os.fstat(descriptor).st_size // 2)
                os.kill(os.getpid(), signal.SIGKILL)
        sync(descriptor)
    os.fsync = sync_or_die
"""


@slow
@pytest.mark.parametrize("kills", [2, 20])
def test_a_run_killed_at_any_moment_resumes_and_leaves_no_orphan(start, tmp_path, kills):
    rng, hook, saved, moments = (
        random.Random(kills),
        injected(tmp_path, DIES_IN_A_CHECKPOINT),
        None,
        Counter(),
    )
    for kill in range(kills):
        in_checkpoint = kill % 4 == 1
        env = hook | {"DIE_AT_CHECKPOINT": str(rng.randint(2, 4) * in_checkpoint)}
        run = start(*(("resume", "run") if kill else RUN), env=env)
        run.wait_to_say("replay redis")
        ports = [
            one.laddr for one in run.the("-server").net_connections() if one.status == "LISTEN"
        ]
        if kill % 5 != 3 and not in_checkpoint:
            run.wait_for_more("steps", 1)
        deadline = time.monotonic() + (120 if in_checkpoint else rng.uniform(0, 4))
        while time.monotonic() < deadline and run.process.poll() is None:
            run.family()
            time.sleep(0.1)
        # Everything at once, as in a power cut, or the driver alone, which could leave orphans.
        run.kill_all() if kill % 3 == 2 else run.process.kill()
        assert run.process.wait() == -signal.SIGKILL, run.err
        wait_for(lambda run=run: not run.family(), "the orphans to end", 20)
        for port in ports:
            socket.create_server(port).close()
        moments[bool(list(run.run_dir.glob("checkpoints/.*.partial")))] += 1

        if found := checkpoints(run):
            before, saved = saved, found[-1].counters
            assert before is None or saved.steps >= before.steps
            # One interval of 1 s, and the time that a checkpoint takes to reach the folder.
            assert run.latest("seconds") - saved.seconds < 2
    assert moments[True] >= kills // 4
    final = start("resume", "run", "stop.steps=10").finish()
    assert final.summary()["steps"] == saved.steps + 10
    assert "starts empty" not in final.err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (("CONFIG", "SET", "maxmemory", "1"), "Redis is out of memory"),
        (("CONFIG", "SET", "maxmemory-policy", "allkeys-lru"), "maxmemory-policy is allkeys-lru"),
        pytest.param(("FLUSHALL",), "lost this run's data", marks=slow),
    ],
    ids=["full", "evicts", "emptied"],
)
@pytest.mark.slow
def test_a_redis_that_cannot_keep_the_replay_ends_the_run_with_the_cause(
    start, refused, redis_server, command, message
):
    run = start(*INLINE, f"replay.url={redis_server.url}")
    run.wait_until(lambda: run.summary().get("steps"), "a checkpoint")
    with redis.Redis.from_url(redis_server.url) as client:
        client.execute_command(*command)
    assert message in last_line(run.finish(1))
    assert checkpoints(run)[-1].counters.steps == run.summary()["steps"] > 0
    assert run.summary()["status"] == "failed"
    if command[0] == "CONFIG":
        assert "maxmemory" in refused("resume", "run")


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "run").mkdir()
    mount = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk], check=False)
    need(mount.returncode == 0, "the right to mount a small disk")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@slow
@pytest.mark.parametrize(
    "options", [(), ("cluster=inline", "replay.backend=sqlite")], ids=["redis", "sqlite"]
)
def test_a_full_disk_is_named_and_spares_the_last_checkpoint(start, small_disk, options):
    run = start(*RUN, *options, "learner.checkpoint_seconds=5")
    run.wait_until(lambda: run.summary().get("steps"), "a checkpoint")
    files = {file: file.read_bytes() for file in small_disk.glob("checkpoints/step-*")}
    with pytest.raises(OSError), (small_disk / "filler").open("wb", buffering=0) as filler:
        while True:
            filler.write(bytes(2**16))
    assert "disk is full" in last_line(run.finish(1))
    assert all(file.read_bytes() == data for file, data in files.items())
    assert run.family() == []
    (small_disk / "filler").unlink()
    steps = checkpoints(run)[-1].counters.steps
    assert start("resume", "run", "stop.steps=5").finish().summary()["steps"] == steps + 5


@slow
def test_a_loss_that_is_not_finite_rolls_back_and_ends_the_run_if_it_recurs(start, tmp_path):
    poison = tmp_path / "poison"
    spoils_observations = f"""
        import os, sys
        if "default_worker" in sys.argv[0]:
            from zerodojo.games.connect4.game import ConnectFour
            label = ConnectFour.auxiliary
            def spoilt(*arguments):
                if os.path.exists({str(poison)!r}):
                    if os.path.getsize({str(poison)!r}) == 0:
                        os.remove({str(poison)!r})
                    return label(*arguments) + float("inf")
                return label(*arguments)
            ConnectFour.auxiliary = spoilt
    """
    run = start(*RUN, env=injected(tmp_path, spoils_observations))
    run.wait_for_more("steps", 100)
    poison.touch()
    run.wait_to_say("the auxiliary loss is not finite; going back to the checkpoint")
    run.wait_for_more("steps", 100)
    (tmp_path / "lasting").write_text("always")
    (tmp_path / "lasting").rename(poison)
    assert "the learner failed: the auxiliary loss is not finite" in last_line(run.finish(1))
    assert all(checkpoint.is_finite() for checkpoint in checkpoints(run))


@slow
def test_a_stall_is_reported_with_its_cause_and_memory_stays_flat(start, redis_server):
    run = start(*RUN, f"replay.url={redis_server.url}", "run.stall_seconds=4", "actors.count=1")
    run.wait_for_more("steps", 50)
    learner, actors = run.the("LearnerRole"), run.named("SelfPlayRole")

    def sizes():
        memory = sum(process.memory_info().rss for process in run.family())
        return len(stored_batches(run, redis_server)), memory

    learner.suspend()
    run.wait_to_say("the learner is silent")
    run.wait_until(lambda: run.latest("waiting/actors") > 0.5, "the actors to wait")
    batches, memory = sizes()
    time.sleep(60)
    assert sizes() == (batches, pytest.approx(memory, rel=0.03))
    learner.resume()
    run.wait_for_more("steps", 20)

    for actor in actors:
        actor.suspend()
    run.wait_to_say("every actor is silent")
    for actor in actors:
        actor.kill()
    run.wait_for_more("episodes", 200)
    assert run.stop().err.count("advancing again") >= 2


def breaks_the_game(tmp_path, how):
    """From the moment that the file `break` exists, each move does `how`."""
    code = f"""
        import os, sys
        if sys.argv[0] == "-m" or "default_worker" in sys.argv[0]:
            from zerodojo.games.connect4.game import ConnectFour
            step = ConnectFour.step
            def broken(*arguments):
                if os.path.exists({str(tmp_path / "break")!r}):
                    {how}
                return step(*arguments)
            ConnectFour.step = broken
    """
    return injected(tmp_path, code)


@pytest.mark.parametrize("cluster", ["inline", pytest.param("local", marks=slow)])
def test_game_code_that_raises_ends_the_run_with_its_place_after_a_save(start, tmp_path, cluster):
    env = breaks_the_game(tmp_path, "raise KeyError('no such piece')")
    run = start(*RUN, f"cluster={cluster}", "learner.checkpoint_seconds=1000", env=env)
    run.wait_for_more("steps", 30)
    seen = run.latest("steps")
    (tmp_path / "break").touch()
    assert "failed: KeyError: 'no such piece' (sitecustomize.py:" in last_line(run.finish(1))
    assert "in broken" in (run.run_dir / "error.log").read_text()
    assert checkpoints(run)[-1].counters.steps >= seen
    assert run.family() == []


@slow
def test_with_every_actor_dying_again_and_again_the_run_says_so_and_gives_up(start, tmp_path):
    patience = "run.stall_seconds=10", "run.give_up_minutes=0.7"
    run = start(*RUN, *patience, env=breaks_the_game(tmp_path, "os._exit(1)"))
    run.wait_for_more("steps", 30)
    (tmp_path / "break").touch()
    assert "no progress for 42 s: every actor is silent" in last_line(run.finish(1))
    assert "Stalled for 10 s: every actor is silent" in run.err
    assert run.family() == []


@slow
def test_wandb_gets_the_metrics_and_its_outage_holds_nothing_up(start):
    server = WandbStandIn()
    run = start(*RUN, "wandb.mode=auto", "stop.minutes=1", env=server.env)
    run.wait_until(lambda: any("loss/policy" in row for row in server.history), "metrics")
    run.wait_until(lambda: run.latest("seconds") > 25, "half of the run")
    assert f"W&B: http://127.0.0.1:{server.server_port}/tester/zerodojo" in run.err
    server.go_away()
    outage = run.latest("seconds")
    run.wait_until(lambda: run.summary()["status"] == "finished", "the end of training")
    assert run.process.wait(30) == 0
    assert "last upload has timed out" in run.err
    assert run.family() == []
    assert run.summary()["seconds"] == pytest.approx(60, abs=1)
    steps = {row["seconds"]: row["steps"] for row in run.rows()}
    at = [min(steps, key=lambda s, goal=goal: abs(s - goal)) for goal in (8, outage, 60)]
    rates = [(steps[b] - steps[a]) / (b - a) for a, b in (at[:2], at[1:])]
    print(f"steps a second with W&B, and after it has gone: {rates}")
    assert len({count for seconds, count in steps.items() if seconds > outage}) > 10
