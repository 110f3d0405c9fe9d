"""What lets a run use a large cluster, on real Ray and a real Redis."""

import json
import os
import subprocess
import sys
from dataclasses import asdict

import pytest
import redis

from benchmarks.presets import preset
from tests.cluster_nodes import wait_for_pool
from tests.runs import SMALL, injected
from tests.support import ROOT, wait_for
from zerodojo import InputError
from zerodojo.games.registry import game_names
from zerodojo.run.config.loading import load_config
from zerodojo.run.folder import RunFolder

pytestmark = pytest.mark.usefixtures("redis_program")
slow = pytest.mark.slow


@slow
def test_a_run_trains_through_a_server_and_survives_the_loss_of_either_side(start):
    run = start("train", *SMALL, "run.dir=run", "inference.servers=1", "actors.count=1")
    for title in ("ServerRole", "SelfPlayRole"):
        run.wait_for_more("episodes", 200)
        (victim := run.the(title)).kill()
        run.wait_until(lambda t=title, v=victim: set(run.named(t)) - {v}, f"a new {title}", 60)
    run.wait_for_more("episodes", 500)
    assert run.latest("inference/batch_size") > 1
    assert run.stop().summary()["inference_backend"] == "onnx"
    assert run.family() == []


def weight_reads(server, versions):
    """How often the weights were read, and how often written."""
    reads = writes = 0
    with (
        redis.Redis.from_url(server.url, encoding_errors="replace") as client,
        client.monitor() as monitor,
    ):
        while writes < versions:
            words = monitor.next_command()["command"].split(" ")
            reads += words[0] == "HMGET" and "weights" in words
            writes += words[0] == "HSET" and words[2] == "weights"
    return reads, writes


@slow
def test_redis_gives_out_the_weights_twice_however_many_actors_there_are(
    attach, nodes, redis_server
):
    nodes.add(cpus=4)
    run = attach("run", "actors.count=5", "learner.publish_seconds=2")
    wait_for_pool(run, nodes, 5, seconds=180)
    run.wait_for_more("weights_version", 2)
    reads, writes = weight_reads(redis_server, 5)
    assert writes <= reads <= 2 * (writes + 1)

    (relay,) = nodes.actors("WeightsRelay")
    relay.kill()
    version = run.latest("weights_version")

    def oldest_weights():
        actors = json.loads((run.run_dir / "live.json").read_text())["actors"]
        return min(actor["weights_version"] for actor in actors)

    run.wait_until(lambda: oldest_weights() > version + 3, "new weights in every actor")
    run.stop()


@slow
def test_a_slow_learner_takes_the_actors_cores(attach, nodes):
    run = attach("run", "replay.samples_per_position=500")
    run.wait_until(lambda: run.latest("learner/cores") == 2, "the learner to take both cores")
    run.wait_for_more("episodes", 20)
    run.stop()


DEMAND = """
import sys
from ray.autoscaler.v2.sdk import get_cluster_status
demands = get_cluster_status(sys.argv[1]).resource_demands.ray_task_actor_demand
bundles = [one for kind in demands for one in kind.bundles_by_count]
print(sum(one.count * one.bundle.get("CPU", 0) for one in bundles))
"""


@slow
def test_an_autoscaler_sees_what_a_run_lacks_until_it_has_it_or_dies(attach, nodes):
    def demand():
        command = sys.executable, "-c", DEMAND, nodes.address
        env = os.environ | nodes.env | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
        return float(subprocess.check_output(command, env=env))

    run = attach("run", "cluster.cores=20")
    run.wait_for_more("steps", 1)
    run.wait_until(lambda: demand() == 18, "the demand")
    nodes.add(cpus=1)
    wait_for_pool(run, nodes, 3)
    run.wait_until(lambda: demand() == 17, "a smaller demand")
    run.process.kill()
    wait_for(lambda: demand() == 0, "the demand to end")


CARDS_IN_NAME_ONLY = """
    import os, sys
    if "default_worker" in sys.argv[0]:
        from zerodojo.actors.inference import chooser
        from zerodojo.base import cuda
        cuda.cuda_fault = lambda: None
        def on_the_cpu(self, model, states, observations):
            with open({notes!r}, "a") as notes:
                role = open("/proc/self/cmdline").read().split(".")[0]
                print(role, os.environ["CUDA_VISIBLE_DEVICES"], file=notes)
            return chooser.exact_backend(self._game, model)
        chooser.BackendChooser._checked_on_gpu = on_the_cpu
"""


@slow
def test_each_card_gets_a_server_and_the_evaluator_shares_the_first(tmp_path, request):
    notes = tmp_path / "cards"
    request.node.node_env = injected(tmp_path, CARDS_IN_NAME_ONLY.format(notes=str(notes)))
    request.getfixturevalue("nodes").add(cpus=2, gpus=2)
    options = (
        "inference.backend=torch-cuda",
        "inference.servers=2",
        "learner.device=cpu",
        "stop.steps=200",
    )
    measured = "evaluation.final_games=2", "evaluation.opponents=[untrained]"
    summary = request.getfixturevalue("attach")("run", *options, *measured).finish().summary()
    assert (summary["actors"], summary["inference_backend"]) == (2, "torch-cuda")
    users = set(notes.read_text().splitlines())
    assert {"ray::ServerRole 0", "ray::ServerRole 1"} < users
    assert users & {"ray::EvaluatorRole 0", "ray::EvaluatorRole 1"}
    assert len(users) == 3


def test_the_lock_holds_in_a_folder_where_locks_do_not(tmp_path, monkeypatch):
    monkeypatch.setenv("ZERODOJO_LOCKS", str(tmp_path))
    folder = RunFolder(tmp_path / "run")
    with folder.locked():
        # As on Docker Desktop, where a second opening may not see the first one's lock.
        (folder.path / ".lock").unlink()
        assert folder.is_running()
        with pytest.raises(InputError, match="still running"), folder.locked():
            pass
        assert not RunFolder(tmp_path / "other").is_running()
    assert not folder.is_running()


@pytest.mark.parametrize("name", ["connect4", *(f"{name}_gpu" for name in game_names())])
def test_the_presets_are_the_same_without_hydra(name):
    assert asdict(preset(name)) == asdict(load_config([f"game={name}"]))


def benchmark(*arguments, env=None):
    command = sys.executable, "-m", *map(str, arguments)
    return subprocess.check_output(command, cwd=ROOT, env=os.environ | (env or {}))


WITHOUT_THEM = """
import sys

class Absent:
    def find_spec(name, *_):
        if name in ("ray", "redis", "hydra", "omegaconf"):
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, Absent)
"""


@slow
def test_the_gpu_command_needs_no_ray_redis_or_hydra(tmp_path):
    env = injected(tmp_path, WITHOUT_THEM)
    benchmark("benchmarks.gpu", "--seconds", 0.5, "--out", tmp_path / "out", env=env)
    figures = json.loads((tmp_path / "out").read_text())
    assert figures["cuda_tests"][0]["passed"]
    assert all(row["samples_per_second"] for row in figures["training"])
    assert figures["search_alone"][0]["simulations_per_second"] > 0
    for row in (*figures["self_play"][:3], *figures["inference_server"]):
        assert row["evaluations_per_second"] > 0
    assert "ray" in figures["real_run"][0]["skipped"]


@slow
def test_the_benchmarks_of_scale_run():
    fleet = json.loads(benchmark("benchmarks.fleet"))
    assert fleet["positions_per_second_taken"] > 0
    soak = json.loads(benchmark("benchmarks.soak", "--minutes", 0.5, "--faults", 3))
    assert (soak["faults"], soak["episodes_lost"]) == (3, 0)
    assert soak["episodes_acknowledged"] > 0
