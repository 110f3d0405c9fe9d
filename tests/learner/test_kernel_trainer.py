"""Training without torch takes torch's steps, and any number of threads may take them."""

import itertools
import threading
from dataclasses import replace

import numpy as np
import pytest

from tests.learner.nets.test_sparse import CASES, CONNECT4
from tests.support import ROOT, joined, play_episodes
from tests.torch_support import JOB, take_step
from zerodojo import make_game
from zerodojo.learner.checkpoint import Checkpoint, Counters
from zerodojo.learner.kernel_optimizer import KernelOptimizer
from zerodojo.learner.kernel_trainer import KernelTrainer
from zerodojo.learner.loop import Learner
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.placement import random_episodes
from zerodojo.learner.settings import AlgoSettings, Duration
from zerodojo.learner.trainer import Trainer
from zerodojo.store.store import ControlState

SUDOKU, TABLE_NET = make_game("sudoku"), NetSettings("sparse", 1, 16, 16)
ALL_CASES = CASES | {
    "looped": (SUDOKU, NetSettings("constraint", 2, 32, 16, loops=4)),
    "looped, padded": (SUDOKU, NetSettings("constraint", 1, 12, 8, loops=2)),
    "hidden cards, for points": (make_game(ROOT / "examples" / "tricks.py"), TABLE_NET),
}


def assert_same_steps(game, job, episodes):
    trainers, rng = (Trainer(game, job), KernelTrainer(game, job)), np.random.default_rng(0)
    start = trainers[0].checkpoint(Counters())
    start = replace(start, average=start.weights)
    for weight in start.weights.values():
        weight[:] += rng.normal(0, 0.03, weight.shape)
    positions = trainers[0].algo.to_positions(episodes)
    for trainer in trainers:
        trainer.restore(start)
    for step, count in enumerate([21, 8, 33]):
        batch, importance, losses = rng.choice(positions, count), rng.random(count, np.float32), []
        for trainer in trainers:
            trainer.stage(batch, importance)
            trainer.launch(1e-4, step)
            losses.append(trainer.collect())
        np.testing.assert_allclose(*losses, atol=1e-3, rtol=1e-3)
    expected, found = (trainer.checkpoint(Counters()) for trainer in trainers)
    for name, state in expected.optimizer.items():
        assert np.linalg.norm(found.optimizer[name] - state) <= 0.01 * np.linalg.norm(state), name
    for group in ("weights", "average"):
        steps, own = (
            np.concatenate([(x[name] - start.weights[name]).ravel() for name in start.weights])
            for x in (getattr(expected, group), getattr(found, group))
        )
        assert np.linalg.norm(own - steps) < 0.05 * np.linalg.norm(steps), group


@pytest.mark.parametrize("case", ALL_CASES)
def test_the_kernels_take_torchs_steps(case):
    game, net = ALL_CASES[case]
    control = ControlState(4, [0, 0, 0, 1]) if game is SUDOKU else None
    # A small norm clips the gradient, and three slots leave out some of a policy's moves.
    learner = replace(JOB.learner, max_gradient_norm=0.5)
    job = replace(JOB, net=net, learner=learner, policy_width=3)
    assert_same_steps(game, job, joined(play_episodes(game, 24, control, cut_off_after=10)))


@pytest.mark.parametrize("case", ["windows", "many moves", "move patterns", "looped"])
def test_they_take_those_of_dqn_and_adam_too(case):
    game, net = ALL_CASES[case]
    learner = replace(JOB.learner, optimizer="adamw")
    job = replace(JOB, net=net, algo=AlgoSettings("dqn"), learner=learner)
    assert_same_steps(game, job, random_episodes(game, 40, np.random.default_rng(0)))


def test_the_value_loss_for_points_is_torchs(monkeypatch):
    game = make_game("connect4")
    monkeypatch.setattr(game, "typical_points", 5, raising=False)
    episodes = random_episodes(game, 40, np.random.default_rng(0))
    assert_same_steps(
        game, replace(JOB, net=TABLE_NET), replace(episodes, values=episodes.values * 9)
    )


def on_threads(store, steps):
    store.add_episodes(joined(play_episodes(CONNECT4)))
    replay = replace(JOB.replay, samples_per_position=1000)
    job = replace(JOB, net=TABLE_NET, replay=replay, duration=Duration(steps, None), threads=3)
    Learner(CONNECT4, job, store).run()
    return store.take_events(), Checkpoint.from_bytes(store.get_checkpoint())


def test_threads_share_the_steps_of_a_run_and_learn_together(store, monkeypatch):
    launch, taken = KernelTrainer.launch, []

    def noted(trainer, rate, steps):
        launch(trainer, rate, steps)
        taken.append(threading.get_ident())

    monkeypatch.setattr(KernelTrainer, "launch", noted)
    events, checkpoint = on_threads(store, 600)
    reported = sum(event.get("totals", {}).get("steps", 0) for event in events)
    assert len(taken) == checkpoint.counters.steps == reported == 600
    assert len(set(taken)) == 3

    trainer = Trainer(CONNECT4, replace(JOB, net=TABLE_NET))
    positions = trainer.algo.to_positions(joined(play_episodes(CONNECT4)))
    untrained = take_step(trainer, positions, 0, 0.0).mean()
    trainer.restore(checkpoint)
    assert take_step(trainer, positions, 0, 0.0).mean() < 0.7 * untrained


def test_a_fault_on_any_thread_is_rolled_back(store, monkeypatch):
    step, calls = KernelOptimizer.step, itertools.count()

    def spoilt(optimizer, gradient, *settings):
        if threading.current_thread() is not threading.main_thread() and next(calls) == 5:
            gradient[:] = np.nan
        return step(optimizer, gradient, *settings)

    monkeypatch.setattr(KernelOptimizer, "step", spoilt)
    events, checkpoint = on_threads(store, 300)
    (notice,) = [event["text"] for event in events if event["kind"] == "notice"]
    assert "going back to the checkpoint of step 0" in notice
    assert (checkpoint.counters.steps, checkpoint.is_finite()) == (300, True)


ONE_BOARD = """
import threading
from tests.toy_games import DoubleNim

class OneBoard(DoubleNim):
    def observe(self, states):
        assert vars(self).setdefault("user", threading.get_ident()) == threading.get_ident()
        return super().observe(states)
"""


def test_no_two_threads_share_a_users_game(tmp_path, store):
    (tmp_path / "one_board.py").write_text(ONE_BOARD)
    game = make_game(f"{tmp_path / 'one_board.py'}:OneBoard")
    store.add_episodes(random_episodes(game, 40, np.random.default_rng(0)))
    replay = replace(JOB.replay, samples_per_position=1000)
    job = replace(JOB, net=TABLE_NET, replay=replay, duration=Duration(300, None), threads=2)
    (learner := Learner(game, job, store)).run()
    assert (learner.counters.steps, len(learner.threads.steppers)) == (300, 1)
