"""Runs whose actors keep their games on one device, which here is the CPU."""

import pytest

from tests.runs import injected
from tests.support import ROOT, json_lines
from zerodojo import InputError
from zerodojo.run.cluster.jobs import gpu_advice
from zerodojo.run.config.loading import load_config

HEX = f"game={ROOT / 'examples' / 'hex.py'}"
ON_THE_CPU = "game=connect4_gpu", "actors.device=cpu", "learner.device=cpu"
SMALL = (
    *("net.blocks=1", "net.width=16", "search.simulations=8", "search.cheap_simulations=4"),
    *("learner.batch_size=128", "replay.min_positions=500", "wandb.mode=disabled"),
    *("evaluation.games=0", "evaluation.final_games=0", "run.log_seconds=0.5"),
)


@pytest.mark.parametrize(
    ("overrides", "without_a_gpu", "with_one"),
    [
        (["game=connect4_gpu"], "cuda", "cuda"),
        (["game=gomoku_gpu"], "cuda", "cuda"),
        ([HEX, "net=conv_gpu"], "cuda", "cuda"),
        ([HEX, "net=mlp", "actors.device=cuda"], "cuda", "cuda"),
        (ON_THE_CPU, "cpu", "cpu"),
        (["game=connect4", "net=conv"], None, "cuda"),
        (["game=connect4", "net=conv", "actors.device=cpu"], None, None),
        (["game=connect4"], None, None),
        (["game=connect4_gpu", "inference.servers=1"], None, None),
        (["game=connect4_gpu", "inference.backend=onnx"], None, None),
        (["game=sudoku_gpu"], None, None),
    ],
)
def test_where_the_actors_keep_their_games(overrides, without_a_gpu, with_one):
    config = load_config(overrides)
    assert (config.resident_device(False), config.resident_device(True)) == (
        without_a_gpu,
        with_one,
    )


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        (["game=sudoku_gpu"], "needs a game that is written as Rules"),
        ([HEX], "net=conv_gpu is sized for a GPU"),
        (["game=connect4_gpu", "inference.servers=1"], "no inference.servers"),
        (["game=connect4_gpu", "inference.backend=onnx"], "set inference.backend=auto"),
    ],
)
def test_a_run_that_cannot_play_on_a_gpu_is_told_what_it_needs(overrides, cause):
    with pytest.raises(InputError, match=cause):
        load_config([*overrides, "actors.device=cuda"])


def test_a_default_preset_names_the_one_that_would_use_the_gpu():
    assert "game=renju_gpu" in gpu_advice(load_config(["game=renju"]), 1)
    assert "net=conv_gpu" in gpu_advice(load_config([HEX]), 1)
    assert gpu_advice(load_config(["game=renju"]), 0) is None
    assert gpu_advice(load_config(["game=renju_gpu"]), 1) is None


def test_the_gpus_own_loop_learns_with_the_cpu_as_its_device(cli):
    run = "cluster=inline", "stop.steps=300", "run.dir=run"
    status, out, err = cli("train", *ON_THE_CPU, *SMALL, *run, "--json")
    assert status == 0, err
    assert json_lines(out)[0]["inference_backend"] == "torch"
    options = "random", "--simulations", 0, "--games", 400, "--json"
    trained, untrained = (
        json_lines(cli("match", "connect4", model, *options).out)[0]["score"]
        for model in ("run", "untrained")
    )
    assert trained > 0.9 > untrained


@pytest.mark.usefixtures("redis_program")
@pytest.mark.slow
def test_such_an_actor_on_ray_is_restarted_after_a_fault(start):
    run = start("train", *ON_THE_CPU, *SMALL, "run.dir=run", "actors.count=1")
    run.wait_for_more("steps", 1)
    (victim := run.the("SelfPlayRole")).kill()
    run.wait_until(lambda: set(run.named("SelfPlayRole")) - {victim}, "a new actor", 60)
    run.wait_for_more("episodes", 1_000)
    summary = run.stop().summary()
    assert (summary["replay_backend"], summary["inference_backend"]) == ("redis", "torch")


CARDS_THAT_PLAY_NOTHING = """
    import sys
    if "default_worker" in sys.argv[0]:
        from zerodojo.actors.inference import chooser
        from zerodojo.base import cuda
        cuda.cuda_fault = lambda: None
        chooser.BackendChooser._checked_on_gpu = (
            lambda self, model, *_: chooser.exact_backend(self._game, model)
        )
        from zerodojo.actors.selfplay import resident
        resident.Cuda = lambda: None
        resident.difference_from_cpu = lambda *_: "its rules differ"
"""


@pytest.mark.slow
@pytest.mark.usefixtures("redis_program")
def test_a_gpu_that_plays_unlike_the_cpu_becomes_an_inference_server(tmp_path, request):
    request.node.node_env = injected(tmp_path, CARDS_THAT_PLAY_NOTHING)
    request.getfixturevalue("nodes").add(cpus=1, gpus=1)
    options = "net=conv", "inference.backend=torch-cuda", "learner.device=cpu", "stop.steps=200"
    run = request.getfixturevalue("attach")("run", *options).finish()
    assert "through an inference server, as connect4 does not play on the GPU itself" in run.err
    assert "its rules differ" in run.err
    assert run.summary()["steps"] == 200
