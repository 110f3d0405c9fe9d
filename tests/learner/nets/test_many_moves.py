"""The table network in games with many actions, where only listed moves get a logit."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.lib.recfunctions import require_fields

from tests.learner.nets.test_sparse import CASES, assert_close, positions, stirred
from tests.scatter import ScatterByCell, ScatterPatterns
from tests.support import ROOT, joined, play_episodes
from tests.torch_support import JOB, losses_of, take_step
from zerodojo import make_game
from zerodojo.actors.inference.chooser import exact_backend
from zerodojo.games.game import MoveLists
from zerodojo.games.play.moves import legal_lists, listed
from zerodojo.learner.alphazero import AlphaZero
from zerodojo.learner.checkpoint import Checkpoint, Counters
from zerodojo.learner.nets.build import build_net, untrained_model
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.nets.network import predict, to_tensors
from zerodojo.learner.nets.settings import NetSettings, observer
from zerodojo.learner.nets.sparse import layout
from zerodojo.learner.placement import make_trainer

every_case = pytest.mark.parametrize("case", ["many moves", "many planes", "many planes and extra"])
SMALL = replace(JOB, net=NetSettings("sparse", 1, 16, 16))


def dense_twin(monkeypatch, game, settings, weights):
    """The same network with an ordinary policy layer."""
    with monkeypatch.context() as patch:
        patch.setattr(layout, "_FEW_MOVES", game.actions)
        patch.setattr(layout, "_MANY_MOVES", game.actions)
        net = build_net(game, settings)
    assert not net.lists_moves
    net.adopt_weights(weights)
    return net


def some_positions(game, algo):
    return algo.to_positions(joined(play_episodes(game, 30)))[:32]


@every_case
def test_listed_logits_are_those_of_the_dense_layer(case, monkeypatch):
    game, settings = CASES[case]
    net, states = stirred(game, settings), positions(game, 77)
    weights, seen, lists = (
        net.export_weights(),
        observer(game, settings)(states),
        legal_lists(game, states),
    )
    dense = predict(dense_twin(monkeypatch, game, settings, weights), seen)
    expected = listed(dense.logits.detach().numpy(), lists)
    logits, values = exact_backend(game, StoredModel("", settings, weights)).listed(seen, lists)
    assert_close(logits, expected)
    assert_close(values, dense.values)
    is_listed = torch.tensor(np.arange(lists.moves.shape[1]) < lists.counts[:, None])
    inputs = to_tensors(net.encode_observations(seen) | lists._asdict(), torch.device("cpu"))
    assert_close(net(inputs).logits * is_listed, expected)


@every_case
@pytest.mark.parametrize("form", ["torch", "sparse gradients"])
def test_the_loss_and_its_gradient_are_those_of_the_dense_layer(case, form, monkeypatch):
    game, settings = CASES[case]
    net, algo = stirred(game, settings), AlphaZero(game, JOB.algo, 3)
    net.has_sparse_gradients = form == "sparse gradients"
    dense, batch = (
        dense_twin(monkeypatch, game, settings, net.export_weights()),
        some_positions(game, algo),
    )
    found, expected = (losses_of(algo, one, batch)["policy"] for one in (net, dense))
    assert_close(found, expected)
    (found.sum() + expected.sum()).backward()
    assert net.patterns.grad.is_sparse == net.has_sparse_gradients
    of_patterns, of_moves = (table.grad.to_dense().numpy() for table in net.tables().values())
    assert_close(of_patterns, dense.patterns.grad)
    of_weight, of_bias = net.move_table.to_dense(of_moves)
    assert_close(of_weight, dense.policy.weight.grad)
    assert_close(of_bias, dense.policy.bias.grad)


def test_a_step_changes_only_the_rows_of_legal_moves():
    trainer = make_trainer(game := ScatterPatterns(planes=40), SMALL)
    batch = some_positions(game, trainer.algo)[:3]
    before = trainer.checkpoint(Counters()).weights["policy.weight"]
    take_step(trainer, batch, 0)
    changed = (trainer.checkpoint(Counters()).weights["policy.weight"] != before).any(axis=1)
    np.testing.assert_array_equal(changed, game.legal(batch["state"]).any(axis=0))


def test_a_game_that_hides_things_has_no_moves_in_the_waiting_players_views(monkeypatch):
    game = make_game(ROOT / "examples" / "tricks.py")
    dense, algo = stirred(game, SMALL.net), AlphaZero(game, JOB.algo, 3)
    monkeypatch.setattr(layout, "_MANY_MOVES", 1)
    net, batch = build_net(game, SMALL.net), some_positions(game, algo)
    net.adopt_weights(dense.export_weights())
    assert net.lists_moves
    found, expected = (
        torch.stack([*losses_of(algo, one, batch).values()][:2]) for one in (net, dense)
    )
    assert_close(found, expected)


@every_case
def test_it_trains_in_bf16_as_on_a_gpu(case):
    game, settings = CASES[case]
    trainer = make_trainer(
        game, replace(JOB, net=settings, learner=replace(JOB.learner, precision="bf16"))
    )
    batch = some_positions(game, trainer.algo)
    losses = [take_step(trainer, batch, step)[0].mean() for step in range(30)]
    assert losses[-1] < 0.7 * losses[0]


def test_neither_a_position_nor_a_batch_grows_with_the_actions():
    def sizes(actions):
        game = ScatterPatterns(planes=5)
        batch = some_positions(game, AlphaZero(game, JOB.algo, 7))
        legal, game.actions = game.legal(batch["state"]), actions
        game.legal = lambda states: legal
        algo = AlphaZero(game, JOB.algo, 7)
        groups = algo.prepare(build_net(game, SMALL.net), batch).values()
        return algo.dtype.itemsize, [x.nbytes for group in groups for x in group.values()]

    assert sizes(180) == sizes(5000)


@every_case
@pytest.mark.parametrize("move", [-1, 10**6])
def test_a_move_outside_the_table_is_refused(case, move):
    game, settings = CASES[case]
    network = exact_backend(game, untrained_model(game, settings))
    lists = MoveLists(np.full((2, 1), move, np.int32), np.ones(2, np.int32))
    with pytest.raises(ValueError, match="actions - 1"):
        network.listed(network.observe(positions(game, 2)), lists)


def test_a_target_with_an_illegal_move_is_refused():
    trainer = make_trainer(game := ScatterPatterns(planes=5), SMALL)
    batch = some_positions(game, trainer.algo)
    batch["policy_moves"][:, 0] = game.legal(batch["state"]).argmin(axis=1)
    with pytest.raises(ValueError, match="illegal move"):
        take_step(trainer, batch, 0)


@pytest.mark.parametrize(
    ("name", "game"), [("flat", ScatterPatterns(planes=5)), ("by_cell", ScatterByCell(planes=4))]
)
def test_a_released_checkpoint_with_a_dense_policy_layer_plays_alike_and_goes_on(name, game):
    """Each `.npz` has the release's batch, its last six answers, and its next losses."""
    path = ROOT / "tests" / "released" / "many_moves" / name
    released = Checkpoint.from_bytes(path.with_suffix(".safetensors").read_bytes())
    batch, logits, values, losses = dict(np.load(path.with_suffix(".npz"))).values()
    found = exact_backend(game, released.model())(batch["state"][-6:].copy())
    assert_close(found[0], logits)
    assert_close(found[1], values)

    trainer = make_trainer(game, SMALL)
    trainer.restore(released)
    again = trainer.checkpoint(Counters())
    np.testing.assert_equal((again.weights, again.average), (released.weights, released.average))
    policy = sum(released.weights[f"policy.{part}"].size for part in ("weight", "bias"))
    for key, state in released.optimizer.items():
        lost = len(state) - len(again.optimizer[key])
        assert lost == policy * (key in ("mean", "square"))
        assert np.isin(again.optimizer[key], state).all()
    assert (again.optimizer["moves"] > 0).all()

    steps, batch = range(120, 120 + len(losses)), require_fields(batch, trainer.algo.dtype)
    found = np.array([take_step(trainer, batch, step, 1e-3)[:2].mean(axis=1) for step in steps])
    assert_close(found[0], losses[0])
    assert found[-1, 0] < losses[0, 0]
    assert found[:, 0].mean() < 1.2 * losses[:, 0].mean()
