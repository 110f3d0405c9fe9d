"""The learner's path on a GPU, which also runs with the CPU as its device."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.support import joined, play_episodes
from tests.torch_support import JOB, cuda, own_job, take_step
from tests.toy_games import DoubleNim
from zerodojo import make_game
from zerodojo.base.cuda import compile_to_ptx
from zerodojo.base.device import Device
from zerodojo.base.jit import specialised
from zerodojo.games.connect4.game import ConnectFour
from zerodojo.learner import placement
from zerodojo.learner.checkpoint import Checkpoint, Counters
from zerodojo.learner.device_batches import AlphaZeroRecords, DeviceBatches
from zerodojo.learner.loop import Learner
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.placement import random_episodes
from zerodojo.learner.settings import AlgoSettings
from zerodojo.learner.step_graph import RUNS_TO_RECORD
from zerodojo.learner.trainer import Trainer
from zerodojo.store.store import ControlState

CONNECT4 = make_game("connect4")
GAMES = {"connect4": CONNECT4, "renju": make_game("renju", 11, 9)}
NAMES = [pytest.param(name, marks=[pytest.mark.slow] * (name == "renju")) for name in GAMES]
CONV, MLP = NetSettings("conv", 2, 16, 16, max_pooling=True), NetSettings("mlp")
STEPS = RUNS_TO_RECORD + 4


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=cuda)])
def device(request, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    return request.param


def on(device, job=JOB, **settings):
    learner = replace(job.learner, **{"device": device, "precision": "fp32"} | settings)
    return replace(job, learner=learner, builds_on_device=True)


def positions_for(trainer, game=CONNECT4, count=16, seed=0):
    return trainer.algo.to_positions(random_episodes(game, count, np.random.default_rng(seed)))


def train(trainer, steps):
    """With a new batch and a new learning rate at each step."""
    rates = {step: 1e-3 * (1 + step % 3) for step in steps}
    return [take_step(trainer, positions_for(trainer, seed=n), n, rates[n]) for n in steps]


def assert_alike(one, other, tolerance=0.05):
    """The policy ignores a bias on all moves, whose gradient is noise that Adam scales up."""
    for group in ("weights", "average", "optimizer"):
        ours, theirs = (getattr(x.checkpoint(Counters()), group) for x in (one, other))
        assert ours.keys() == theirs.keys()
        for name in ours.keys() - {"cells.bias"}:
            error = np.linalg.norm(ours[name] - theirs[name])
            assert error <= tolerance * np.linalg.norm(theirs[name]) + 1e-6, (group, name)


@pytest.mark.parametrize("net", [CONV, MLP], ids=lambda net: net.kind)
@pytest.mark.parametrize("name", NAMES)
def test_a_batch_built_on_the_device_gives_the_hosts_losses_and_gradients(name, net, device):
    game, rng = GAMES[name], np.random.default_rng(0)
    control = ControlState(game.levels, [1 / game.levels] * game.levels)
    episodes = joined(play_episodes(game, 30, control, forced_share=0.1, cut_off_after=25))
    # Three slots leave out some of a policy's moves.
    job = replace(JOB, net=net, policy_width=3)
    trainers = Trainer(game, job), Trainer(game, on(device, job))
    assert not trainers[1].notices
    start = trainers[0].checkpoint(Counters())
    for weight in start.weights.values():
        weight[:] += rng.normal(0, 0.03, weight.shape)
    rows, importance = rng.integers(len(episodes.states), size=48), rng.random(48, np.float32)
    symmetries, results = trainers[0].algo.draw_symmetries(48, rng), []
    for trainer in trainers:
        trainer.restore(start)
        positions = trainer.algo.to_positions(episodes)[rows]
        trainer.stage(positions, importance, symmetries)
        trainer.launch(0, 0)
        results.append([trainer.collect(), *(x.grad.cpu().numpy() for x in trainer._weights)])
    assert name != "renju" or set(positions["margin"]) == {0, 1}
    assert results[0][0][: 2 + (net is CONV)].any(axis=1).all()
    for expected, found in zip(*results, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("name", NAMES)
def test_the_kernels_compile_for_a_gpu(name):
    pytest.importorskip("numba_cuda")
    game = GAMES[name]
    room = DeviceBatches(AlphaZeroRecords(game, JOB), JOB, Device(), has_labels=True)._room(16)
    for template, _, *arguments in room.kernels:
        assert ".entry" in compile_to_ptx(specialised(template, RULES=game.compiled), *arguments)


class SeenByNumPy(ConnectFour):
    def observe(self, states):
        return super().observe(states)[:, ::-1].copy()


@pytest.mark.parametrize(
    ("game", "algo", "reason"),
    [
        (DoubleNim(), "alphazero", "not wholly written as zerodojo.Rules"),
        (SeenByNumPy(), "alphazero", "not wholly written as zerodojo.Rules"),
        (CONNECT4, "dqn", "only AlphaZero's"),
    ],
)
def test_other_batches_are_built_on_the_host_and_still_graphed(game, algo, reason, device):
    job = replace(JOB, net=MLP, algo=AlgoSettings(algo))
    trainers = Trainer(game, job), Trainer(game, on(device, job))
    for step, count in enumerate([16] * STEPS + [9, 16]):
        expected, found = (
            take_step(one, positions_for(one, game, count, step), step, 1e-3) for one in trainers
        )
        np.testing.assert_allclose(found, expected, atol=5e-3, rtol=2e-2)
    (notice,) = trainers[1].notices
    assert reason in notice
    assert trainers[1].graph.is_recorded


def test_rules_that_the_device_cannot_run_leave_the_batches_to_the_host(monkeypatch):
    def refuse(*_):
        raise ImportError("no compiler")

    monkeypatch.setattr(Device, "launcher", refuse)
    trainer = Trainer(CONNECT4, on("cpu"))
    np.testing.assert_equal(train(trainer, [0]), train(Trainer(CONNECT4, JOB), [0]))
    assert "no compiler" in trainer.notices[0]


@pytest.mark.parametrize("optimizer", ["muon", "adamw"])
def test_a_graph_takes_the_steps_of_the_host_through_restoring_and_widening(optimizer, device):
    learner = replace(JOB.learner, optimizer=optimizer, half_width_steps=1)
    job = replace(JOB, net=replace(CONV, width=32), learner=learner)
    trainers = host, graphed = Trainer(CONNECT4, job), Trainer(CONNECT4, on(device, job))

    def compare(first):
        losses = [train(trainer, range(first, first + STEPS)) for trainer in trainers]
        np.testing.assert_allclose(*losses, atol=5e-3, rtol=2e-2)
        assert graphed.graph.is_recorded, graphed.notices
        assert_alike(graphed, host)

    compare(0)
    saved = host.checkpoint(Counters()).to_bytes()
    train(graphed, range(3))
    for trainer in trainers:
        trainer.restore(Checkpoint.from_bytes(saved))
    compare(STEPS)
    for trainer in trainers:
        trainer.restore(Checkpoint.from_bytes(saved))
        trainer.widen()
    compare(2 * STEPS)


@pytest.mark.parametrize("algo", [AlgoSettings(auxiliary_weight=0), AlgoSettings("dqn")])
def test_a_graph_of_the_table_network_takes_the_steps_of_its_kernels(algo, device):
    # With this average, the kernels too keep it at every step.
    learner = replace(JOB.learner, average_steps=2)
    job = replace(JOB, net=NetSettings("sparse", 1, 16, 16), algo=algo, learner=learner)
    trainers = host, graphed = Trainer(CONNECT4, job), Trainer(CONNECT4, on(device, job))
    losses = [train(trainer, range(10, 10 + STEPS)) for trainer in trainers]
    np.testing.assert_allclose(*losses, atol=5e-3, rtol=2e-2)
    assert graphed.graph.is_recorded, graphed.notices
    assert_alike(graphed, host)


@pytest.mark.parametrize(
    ("name", "fault"),
    [("Awkward", None), ("Branching", "values on the host"), ("Counting", "change from step")],
)
def test_a_users_network_is_graphed_if_it_can_be(name, fault, device):
    trainer = Trainer(CONNECT4, on(device, own_job(name), precision="auto"))
    positions = positions_for(trainer)
    losses = [take_step(trainer, positions, step)[:2].mean() for step in range(40)]
    assert losses[-1] < 0.9 * losses[0]
    assert trainer.checkpoint(Counters()).optimizer["steps"] == 40
    assert trainer.graph.is_recorded == (fault is None), trainer.notices
    assert [fault in notice for notice in trainer.notices] == [True] * (fault is not None)


@pytest.mark.parametrize("faulty_step", [9, 19])
def test_a_fault_that_is_heard_of_late_is_never_sent_or_saved(store, faulty_step, device):
    store.add_episodes(joined(play_episodes(CONNECT4)))
    job = replace(on(device, precision="auto", publish_seconds=0.2), reproducible=True)
    trainer, sent, calls = Trainer(CONNECT4, job), [], itertools.count()
    launch, put_weights = trainer.launch, store.put_weights
    trainer.launch = lambda rate, n: launch(np.nan if next(calls) == faulty_step else rate, n)
    store.put_weights = lambda *given: (sent.append(given[1]), put_weights(*given))
    Learner(CONNECT4, job, store, trainer).run()
    assert len(sent) > 2
    assert all(StoredModel.from_bytes(model).is_finite() for model in sent)
    (notice,) = [event["text"] for event in store.take_events() if event["kind"] == "notice"]
    assert "not finite; going back to the checkpoint of step 0" in notice
    last = Checkpoint.from_bytes(store.get_checkpoint())
    assert (last.counters.steps, last.optimizer["steps"], last.is_finite()) == (20, 20, True)


def test_late_losses_reach_their_own_positions_and_the_report(store, device):
    store.add_episodes(joined(play_episodes(CONNECT4)))
    job = on(device, learning_rate=1e-9)
    job = replace(job, replay=replace(job.replay, augment=False))
    learner, heard = Learner(CONNECT4, job, store), []
    sampler = learner._replay.sampler
    sampler.update = lambda *given: heard.append(given)
    learner.run()
    positions = sampler._rows.view(learner._algo.dtype)[:, 0]
    assert len(heard) == 20
    for numbers, priorities in heard:
        expected = take_step(learner._trainer, positions[numbers], 0, 0).sum(axis=0)
        np.testing.assert_allclose(priorities, expected, atol=1e-3)
    reports = [event for event in store.take_events() if event["kind"] == "learner"]
    assert sum(report["totals"].get("steps", 0) for report in reports) == 20
    assert reports[-1]["state"]["device"] == device


@pytest.mark.parametrize(
    ("seconds", "reproducible", "chosen"),
    [((1, 2), False, "cpu"), ((2, 1), False, "cuda"), ((2, 1), True, "cpu")],
)
def test_a_table_network_goes_to_the_faster_device(monkeypatch, seconds, reproducible, chosen):
    class Placed:
        def __init__(self, game, job):
            self.device, self.notices = job.learner.device, []

    timed = dict(zip(("cpu", "cuda"), seconds, strict=True))
    monkeypatch.setattr(placement, "cuda_fault", lambda: None)
    monkeypatch.setattr(placement, "make_trainer", Placed)
    monkeypatch.setattr(placement, "step_seconds", lambda _, job: timed[job.learner.device])
    job = replace(on("auto"), net=NetSettings("sparse"), reproducible=reproducible)
    trainer = placement.placed_trainer(CONNECT4, job)
    assert (trainer.device, len(trainer.notices)) == (chosen, not reproducible)


@pytest.mark.parametrize(
    ("game", "net"),
    [
        (CONNECT4, NetSettings("sparse", 1, 16, 16)),
        (make_game("sudoku"), NetSettings("constraint", 1, 16, 16, loops=2)),
    ],
)
def test_trying_the_devices_leaves_the_first_weights(game, net, device, monkeypatch):
    if device == "cpu":
        monkeypatch.setattr(placement, "cuda_fault", lambda: None)
        monkeypatch.setattr(placement, "_on", lambda _, job: replace(job, learner=JOB.learner))
    job = replace(JOB, net=net, learner=replace(JOB.learner, device="auto"))
    trainer = placement.placed_trainer(game, job)
    assert "The learner uses the" in trainer.notices[-1]
    assert_alike(trainer, Trainer(game, replace(JOB, net=net)), tolerance=0)


def test_training_goes_on_after_a_recording_has_failed(device, monkeypatch):
    trainer = Trainer(CONNECT4, on(device, own_job("Awkward")))
    if device == "cpu":
        monkeypatch.setattr(Device, "replayed", lambda *_: 1 / 0)
    train(trainer, range(RUNS_TO_RECORD - 1))
    trainer._net.register_forward_hook(lambda *given: given[2][1].sum().item() and None)
    assert np.isfinite(train(trainer, range(4))).all()
    assert trainer.checkpoint(Counters()).optimizer["steps"] == RUNS_TO_RECORD + 3
    (notice,) = trainer.notices
    assert "recording failed" in notice
