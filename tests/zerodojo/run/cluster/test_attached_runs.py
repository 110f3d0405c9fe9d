"""`cluster=attach`, on a Ray cluster of several nodes on this machine."""

import shutil

import pytest
import redis

from tests.cluster_nodes import wait_for_pool
from tests.runs import COUNTING_CALLBACK, SMALL, injected
from tests.support import ROOT, wait_for
from zerodojo.run.folder import RunFolder
from zerodojo.store.backend import StoreAddress
from zerodojo.store.store import Store


@pytest.mark.slow
def test_the_pool_follows_the_nodes_and_a_late_actor_starts_from_current_weights(
    attach, nodes, redis_server, tmp_path
):
    """With a game from a folder, which is gone when the late node comes, a callback and a
    player.
    """
    shutil.copytree(ROOT / "examples" / "in_a_row", tmp_path / "own")
    stopper = COUNTING_CALLBACK.replace("self.rows > 1", '(run.path / "enough").exists()')
    (tmp_path / "stopper.py").write_text(stopper)
    keep_all = "replay.window_share=1", "replay.min_window=100000000"
    rival = f"evaluation.opponents=[{ROOT / 'examples' / 'lookahead.py'}]"
    own = "game=own", "game.params.rows=4", "run.callbacks=[stopper.py]", rival
    run = attach("run", *own, "evaluation.final_games=2", *keep_all)
    run.wait_for_more("weights_version", 4)
    for folder in (tmp_path / "own", run.run_dir / "game", run.run_dir / "players"):
        shutil.rmtree(folder)
    wait_for_pool(run, nodes, 2)
    store = Store(
        StoreAddress("redis", redis_server.url, RunFolder(run.run_dir).read_state().run_id)
    )
    version = store.signals().weights_version

    second = nodes.add(cpus=1)
    wait_for_pool(run, nodes, 3)
    assert any(second in actor.parents() for actor in nodes.actors())

    def first_versions():
        """An actor numbers its episodes from a random start of its own."""
        batches = [batch for _, batch, _ in store.read_episodes(0, 10**6)]
        return sorted(
            {batch.ids[0] >> 40: batch.versions[0] for batch in reversed(batches)}.values()
        )

    run.wait_until(lambda: len(first_versions()) == 3, "the late actor's episodes")
    assert first_versions()[-1] >= version
    assert {batch.finals.shape[1] for _, batch, _ in store.read_episodes(0, 10**6)} == {4 * 6}
    store.close()

    nodes.lose(second)
    wait_for_pool(run, nodes, 2)
    run.wait_for_more("steps", 20)
    (run.run_dir / "enough").touch()
    summary = run.finish().summary()
    assert (summary["cluster"], summary["stopped_by"]) == ("attach", "Counting")
    assert list(summary["strength"]["after"]) == ["vs_lookahead.py"]
    assert run.latest("own/saved") == summary["steps"]
    wait_for(lambda: not nodes.actors(), "the actors to end")


@pytest.mark.slow
def test_a_lost_node_is_made_good_once_there_is_room(attach, nodes):
    worker = nodes.add(cpus=1)
    run = attach("run", "actors.count=2")
    wait_for_pool(run, nodes, 2, seconds=120)
    nodes.lose(worker)
    nodes.add(cpus=1)
    wait_for(lambda: len(nodes.actors()) == 1, "the loss")
    wait_for_pool(run, nodes, 2)
    run.wait_for_more("episodes", 200)
    run.stop()


@pytest.mark.slow
def test_two_experiments_share_the_cluster_and_keep_their_data_apart(
    attach, nodes, redis_server, cli
):
    nodes.add(cpus=2)
    first = attach("first")
    wait_for_pool(first, nodes, 4, seconds=120)
    second = attach("second", "game=figure_sudoku", "stop.steps=100")
    first.wait_until(lambda: first.latest("actors/wanted") == 2, "the first to make room")
    assert second.finish().summary()["game"] == "figure_sudoku"
    wait_for_pool(first, nodes, 4)
    first.stop()

    def owners():
        with redis.Redis.from_url(redis_server.url) as client:
            return {key.decode().split(":")[1] for key in client.scan_iter()}

    ids = [RunFolder(run.run_dir).read_state().run_id for run in (first, second)]
    assert owners() == set(ids)
    assert cli("clean", "second").status == 0
    assert owners() == {ids[0]}


@pytest.mark.slow
def test_a_wrong_token_is_refused(start, nodes, redis_server):
    cluster = "cluster=attach", f"cluster.address={nodes.address}", f"replay.url={redis_server.url}"
    run = start("train", *SMALL, *cluster, env=nodes.env | {"RAY_AUTH_TOKEN": "wrong"}).finish(2)
    assert "cannot be joined" in run.err.splitlines()[-1]


@pytest.fixture
def noting_nodes(request, tmp_path):
    """Each learner notes the interface that gloo is to use."""
    code = f"""
        import os, sys
        def note(event, arguments):
            if event == "os.putenv" and arguments[0] == b"GLOO_SOCKET_IFNAME":
                open(f"{tmp_path}/gloo-{{os.getpid()}}", "wb").write(arguments[1])
        sys.addaudithook(note)
    """
    request.node.node_env = injected(tmp_path, code) | {"RAY_worker_niceness": "0"}


@pytest.mark.slow
def test_learners_on_a_cluster_use_the_interface_of_their_nodes(noting_nodes, attach, tmp_path):
    run = attach("run", "learner.workers=2", "stop.steps=20")
    run.wait_for_more("steps", 1, seconds=300)
    assert run.finish().summary()["steps"] == 20
    assert [file.read_text()[:2] for file in tmp_path.glob("gloo-*")] == ["lo", "lo"]
