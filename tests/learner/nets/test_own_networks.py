"""A user's network, and the MLP, in the learner and in the actors' back ends."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support import joined, play_episodes, random_states
from tests.torch_support import JOB, cuda, own_job, take_step
from tests.toy_games import DoubleNim
from zerodojo import InputError, make_game
from zerodojo.actors.inference.chooser import BackendChooser, exact_backend, make_backend
from zerodojo.base import container
from zerodojo.base.plugins import Plugin
from zerodojo.learner.checkpoint import Checkpoint, Counters
from zerodojo.learner.loop import Learner
from zerodojo.learner.nets.build import try_network, untrained_model
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.settings import AlgoSettings
from zerodojo.learner.trainer import Trainer

GAME, AWKWARD = make_game("connect4"), own_job("Awkward")


@pytest.fixture(scope="module")
def episodes():
    return joined(play_episodes(GAME))


def train(job, episodes, steps):
    trainer = Trainer(GAME, job)
    positions = trainer.algo.to_positions(episodes)[:32]
    losses = [take_step(trainer, positions, step).mean(axis=1) for step in range(steps)]
    return trainer, np.array(losses)


def model_of(trainer):
    data = trainer.checkpoint(Counters()).model().to_bytes()
    return StoredModel.from_bytes(data, AWKWARD.net_code)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=cuda)])
@pytest.mark.parametrize("algo", ["alphazero", "dqn"])
def test_training_lowers_its_own_loss_term_and_spares_frozen_weights(episodes, algo, device):
    job = replace(AWKWARD, algo=AlgoSettings(algo), learner=replace(JOB.learner, device=device))
    trainer, losses = train(job, episodes, 40)
    assert (losses[-1] < losses[0]).tolist() == [True, True, False, True]
    weights = trainer.checkpoint(Counters()).weights
    assert (weights["network.frozen"] == 1).all()
    np.testing.assert_allclose(weights["network.pulled"], 0.1, atol=0.04)


def test_it_learns_the_games_auxiliary_targets_if_it_gives_them(episodes):
    auxiliary = train(own_job("Predicting"), episodes, 60)[1][:, 2]
    assert 0 < auxiliary[-1] < 0.5 * auxiliary[0]
    assert not train(own_job("Plain"), episodes, 1)[1][:, 2].any()


@pytest.mark.parametrize(
    ("results", "message"),
    [
        ("self.plain(x) | {'auxiliary': x}", r"line 5: forward must give auxiliary in the shape"),
        ("self.plain(x) | {'auxilary': x}", "'auxilary', which is none of logits, values"),
        ("{'logits': x}", "forward must give tensors"),
        ("super().forward(x) if self.training else self.plain(x)", "both in training and in"),
    ],
)
def test_named_results_that_do_not_fit_are_refused(tmp_path, results, message):
    (tmp_path / "bad.py").write_text(
        "from tests.toy_networks import Predicting\n"
        "class Bad(Predicting):\n"
        "    def plain(self, x):\n"
        "        return dict(list(super().forward(x).items())[:2])\n"
        f"    def forward(self, x): return {results}\n"
    )
    with pytest.raises(InputError, match=message):
        try_network(GAME, NetSettings("own"), Plugin.find("network", f"{tmp_path}/bad.py:Bad"))


@pytest.mark.parametrize(
    ("kind", "stored"),
    [
        ("mlp", {"params": {}, "policy_head": True}),
        ("value_mlp", {"params": {}, "policy_head": False}),
        ("value_mlp", {}),
        ("mlp", {"params": {}}),
    ],
)
def test_a_stored_mlp_opens_with_the_head_that_it_was_trained_with(kind, stored):
    game = make_game("figure_sudoku")
    model, seen = (
        untrained_model(game, NetSettings(kind, 1, 8)),
        game.observe(random_states(game, 3)),
    )
    facts = {
        "game": game.name,
        "net": {"kind": "mlp", "blocks": 1, "width": 8} | stored,
        "info": {},
    }
    opened = StoredModel.from_bytes(container.pack("model", 1, model.weights, facts))
    assert opened.net == model.net
    np.testing.assert_equal(exact_backend(game, opened)(seen), exact_backend(game, model)(seen))


def test_buffers_are_averaged_as_the_weights_are(episodes):
    trainer, _ = train(AWKWARD, episodes, 10)
    before = trainer.checkpoint(Counters())
    take_step(trainer, trainer.algo.to_positions(episodes)[32:64], steps=30)
    after = trainer.checkpoint(Counters())
    for name in ("network.norm.running_mean", "network.norm.running_var", "network.stem.bias"):
        expected = 0.75 * before.average[name] + 0.25 * after.weights[name]
        np.testing.assert_allclose(after.average[name], expected, atol=1e-6)
        assert (after.average[name] != after.weights[name]).any()
    assert after.average["network.norm.num_batches_tracked"] == 11


def test_a_new_learner_has_every_buffer_and_the_term_is_reported(episodes, store):
    store.add_episodes(episodes)
    job = replace(AWKWARD, replay=replace(JOB.replay, alpha=0.6))
    Learner(GAME, job, store).run()
    before = Checkpoint.from_bytes(store.get_checkpoint())
    totals = [event["totals"] for event in store.take_events() if event["kind"] == "learner"]
    assert sum(one.get("loss/network", 0) for one in totals) < -100
    assert before.counters.steps == before.weights["network.norm.num_batches_tracked"] == 20

    Learner(GAME, replace(job, seed=5), store)
    after = Checkpoint.from_bytes(store.get_checkpoint())
    for group in ("weights", "average", "optimizer"):
        np.testing.assert_equal(getattr(after, group), getattr(before, group))


def test_dropout_follows_the_seed(episodes):
    np.testing.assert_array_equal(train(AWKWARD, episodes, 3)[1], train(AWKWARD, episodes, 3)[1])


@pytest.mark.parametrize(
    ("backend", "tolerance"), [("onnx", 1e-4), pytest.param("torch-cuda", 0.05, marks=cuda)]
)
def test_a_back_end_follows_new_weights_at_any_batch_size(episodes, backend, tolerance):
    for steps, count in ((0, 1), (20, 40)):
        model = model_of(train(replace(AWKWARD, seed=steps), episodes, steps)[0])
        model.weights["network.head.bias"][-1] = 9
        seen = GAME.observe(random_states(GAME, count)).astype(np.float32)
        found = np.hstack(make_backend(backend, GAME, model, seen)(seen))
        expected = np.hstack(exact_backend(GAME, model)(seen))
        np.testing.assert_allclose(found, expected, atol=tolerance)
        assert (found[:, -1] == 1).all()


@pytest.mark.parametrize(("name", "chosen"), [("Awkward", "onnx"), ("Branching", "torch")])
def test_it_runs_in_onnx_where_that_works_and_else_in_torch(name, chosen, capfd):
    job, chooser = own_job(name), BackendChooser(GAME, "auto", timed=False)
    chooser.load(untrained_model(GAME, job.net, code=job.net_code), random_states(GAME, 16))
    assert chooser.name == chosen
    assert ("toy_networks.py, line" in "".join(chooser.notices)) == (chosen == "torch")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["nim", "sudoku", "rummikub"])
def test_the_mlp_learns_any_game(name):
    game = DoubleNim() if name == "nim" else make_game(name)
    trainer = Trainer(game, replace(JOB, net=NetSettings("mlp", 1, 16)))
    rounds = 150 if name == "rummikub" else 24
    positions = trainer.algo.to_positions(joined(play_episodes(game, rounds, games=2)))[:32]
    losses = [take_step(trainer, positions, step)[:2].mean(axis=1) for step in range(30)]
    assert (losses[-1] < losses[0]).all()
