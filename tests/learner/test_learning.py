import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.support import joined, play_episodes, random_states
from tests.torch_support import JOB, cuda, losses_of, take_step
from tests.toy_games import DoubleNim
from zerodojo import make_game
from zerodojo.learner.alphazero import AlphaZero
from zerodojo.learner.checkpoint import Checkpoint
from zerodojo.learner.loop import Learner
from zerodojo.learner.nets import constraint
from zerodojo.learner.nets.build import build_net
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.nets.network import Network, predict
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.nets.wiring import Wiring
from zerodojo.learner.optimizer import Optimizer
from zerodojo.learner.replay.sampler import PrioritizedSampler
from zerodojo.learner.settings import AlgoSettings, Duration, LearnerSettings
from zerodojo.learner.stepper import Stepper
from zerodojo.learner.targets import value_targets
from zerodojo.learner.trainer import Diverged, Trainer
from zerodojo.store.episodes import FORCED
from zerodojo.store.store import ControlState

CONNECT4, SUDOKU = make_game("connect4"), make_game("sudoku")


def test_value_targets_blend_searches_skip_forced_moves_and_bootstrap_a_cut():
    targets = value_targets(
        np.int32([3, 2]),
        np.array([True, False]),
        np.array([[True], [False], [True], [True], [True]]),
        np.float32([[0], [0], [1], [0.1], [0]]),
        np.ones(5, np.float32),
        np.float32([[0], [9], [0.5], [0.2], [-0.4]]),
        np.full(5, 0.6),
    )
    np.testing.assert_allclose(targets[:, 0], [0.28, 0.7, 0.7, 0.0, -0.4], atol=1e-6)


@pytest.mark.parametrize("weight", [0.0, 0.2, 0.8])
def test_a_cut_trace_counts_the_outcome_as_far_as_the_search_liked_the_move(weight):
    episodes = joined(play_episodes(CONNECT4, forced_share=1.0))
    step, count = np.flatnonzero(episodes.kinds != FORCED)[0], len(episodes.moves)
    weights = np.tile(np.float32([0.8, 0.2]), (count, 1))
    weights[step] = weight, 1 - weight
    episodes = replace(
        episodes,
        values=0 * episodes.values + np.float32([0.5, -0.5]),
        policy_lengths=np.full(count, 2, np.int32),
        policy_moves=np.column_stack([episodes.moves, (episodes.moves + 1) % 7]).ravel(),
        policy_weights=weights.ravel(),
    )
    whole, cut = (
        AlphaZero(CONNECT4, AlgoSettings("alphazero", 0.0, cuts)).to_positions(episodes)["value"]
        for cuts in (False, True)
    )
    searched, kept = 0.5 - CONNECT4.to_move(episodes.states)[step], min(1, weight / (1 - weight))
    assert cut[step, 0] == pytest.approx(kept * whole[step, 0] + (1 - kept) * searched, abs=1e-6)
    assert np.array_equal(cut[step + 1 :], whole[step + 1 :])


def test_the_value_target_is_for_whoever_moves_even_twice_in_a_row():
    game = DoubleNim()
    episodes = joined(play_episodes(game, forced_share=1.0))
    positions = AlphaZero(game, AlgoSettings(search_value_share=0.0), 2).to_positions(episodes)
    winners = game.to_move(episodes.states[np.cumsum(episodes.lengths) - 1])
    wins = game.to_move(episodes.states) == np.repeat(winners, episodes.lengths)
    assert (positions["value"] == np.where(wins[:, None], [1, -1], [-1, 1])).all()


def positions_of(game, width):
    control = ControlState(4, [0, 0, 0, 1]) if game is SUDOKU else None
    algo = AlphaZero(game, AlgoSettings(), width)
    return algo, algo.to_positions(joined(play_episodes(game, 24, control, forced_share=0.1)))


@pytest.mark.parametrize("game", [CONNECT4, SUDOKU], ids=lambda game: game.name)
def test_augmentation_turns_the_targets_with_the_board(game):
    algo, positions = positions_of(game, 7)
    turned = positions.copy()
    algo.augment(turned, algo.draw_symmetries(len(turned), np.random.default_rng(0)))
    assert (turned["state"] != positions["state"]).any(axis=1).mean() > 0.3

    def outcome(rows):
        states, moves = rows["state"].copy(), rows["policy_moves"][:, 0]
        labels = game.auxiliary(states, rows["final"].copy())
        after = game.step(states, moves)[0]
        return np.column_stack([np.nansum(labels, axis=1), game.observe(after).sum(axis=(2, 3))])

    assert (outcome(turned) == outcome(positions)).all()


class FixedNet(Network):
    def __init__(self, logits):
        super().__init__()
        self.logits = torch.nn.Parameter(torch.tensor([logits]))
        self.attach_to_game(CONNECT4, NetSettings(), None)

    def forward(self, observations):
        return self.logits, torch.zeros(1, 2)


def test_the_policy_loss_ignores_illegal_moves_and_lumps_the_unlisted():
    algo = AlphaZero(CONNECT4, AlgoSettings(), 3)
    position = np.zeros(1, algo.dtype)
    position["state"] = CONNECT4.parse("111111")
    position["policy_moves"], position["policy_weights"] = [3, 2, -1], [0.5, 0.1, 0]
    right = FixedNet([1000.0, *np.log([0.3, 0.1, 0.5, 0.05, 0.03, 0.02]).tolist()])
    assert losses_of(algo, right, position)["policy"].item() == pytest.approx(0, abs=1e-5)
    expected = 0.5 * np.log(0.5 * 6) + 0.1 * np.log(0.1 * 6) + 0.4 * np.log(0.4 * 6 / 4)
    assert losses_of(algo, FixedNet([0.0] * 7), position)["policy"].item() == pytest.approx(
        expected
    )


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=cuda)])
@pytest.mark.parametrize(
    ("optimizer", "precision"), [("muon", "auto"), ("adamw", "auto"), ("muon", "bf16")]
)
@pytest.mark.parametrize(("game", "kind"), [(CONNECT4, "conv"), (SUDOKU, "constraint")])
def test_training_lowers_every_loss(game, kind, optimizer, precision, device):
    _, positions = positions_of(game, 7)
    settings = LearnerSettings(device=device, optimizer=optimizer, precision=precision)
    trainer = Trainer(game, replace(JOB, net=NetSettings(kind, 2, 16, 16), learner=settings))
    losses = [take_step(trainer, positions[:32], step).mean(axis=1) for step in range(60)]
    assert (losses[-1] < losses[0]).all()


def test_the_constraint_sums_have_the_right_gradient():
    graph = Wiring(SUDOKU.table)(SUDOKU.observe(SUDOKU.reset(1, 2, np.random.default_rng(0))))
    members = torch.tensor(graph.members), torch.tensor(graph.starts)
    covers = torch.tensor(graph.covers.ravel()), torch.arange(0, graph.covers.size + 1, 4)
    x = torch.rand(len(graph.places), 1, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(lambda x: constraint._SumRows.apply(x, members, covers), x)


@pytest.mark.parametrize("attention_heads", [0, 2])
def test_the_constraint_net_ignores_symmetries_and_its_batch(attention_heads):
    net = build_net(SUDOKU, NetSettings("constraint", 2, 8, 8, attention_heads))
    for weight in net.parameters():
        weight.data.normal_(0, 0.3)
    states = random_states(SUDOKU, 3)
    plain = predict(net, SUDOKU.observe(states))
    turned = predict(net, SUDOKU.observe(SUDOKU.transform(states[1:2], 5)))
    images = SUDOKU.move_symmetries[5]
    torch.testing.assert_close(turned.logits[0, images], plain.logits[1], atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(turned.values[0], plain.values[1], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("builders", [0, 1, 3])
def test_a_batch_built_ahead_is_that_of_its_own_positions(builders):
    job = replace(JOB, replay=replace(JOB.replay, augment=False))
    trainer = Trainer(CONNECT4, job)
    positions = trainer.algo.to_positions(joined(play_episodes(CONNECT4)))
    sampler = PrioritizedSampler(positions.dtype, len(positions), 0.6)
    sampler.add(positions, np.linspace(0.1, 3, len(positions)))
    batches = Stepper(job, trainer, sampler, [0])
    for batches.builders in [builders] * 5 + [0] * 5:
        numbers, importance = batches.stage(0.5)
        expected = trainer.build(positions[numbers], importance / len(numbers))
        torch.testing.assert_close(trainer._staged, expected)


def test_the_shortcuts_on_stored_rows_agree_with_the_board():
    game = make_game("renju", 9)
    states, finals = random_states(game, 24), random_states(game, 24, 1)
    symmetries, stones = np.arange(24) % 8, game.stones(states)
    turned = game.from_stored(game.transform_stored(game.to_stored(states), symmetries))
    images = game.move_symmetries[symmetries]
    assert (np.take_along_axis(game.stones(turned), images, 1) == stones).all()
    labels = game.auxiliary(states, finals).reshape(24, 2, 81)
    own = game.stones(finals) == 1 << game.to_move(states)[:, None]
    np.testing.assert_equal(labels[:, 0], np.where(stones, np.nan, own))


def test_a_new_learner_carries_on_from_the_checkpoint(store):
    store.add_episodes(joined(play_episodes(CONNECT4)))
    Learner(CONNECT4, JOB, store).run()
    before = Checkpoint.from_bytes(store.get_checkpoint())
    assert (before.counters.steps, before.optimizer["steps"][0]) == (20, 20)

    learner = Learner(CONNECT4, replace(JOB, seed=5), store)
    after = Checkpoint.from_bytes(store.get_checkpoint())
    for group in ("weights", "average", "optimizer"):
        np.testing.assert_equal(getattr(after, group), getattr(before, group))
    assert after.counters.intake == before.counters.intake
    assert after.counters.weights_version > before.counters.weights_version
    assert learner.can_train


def test_the_duration_ends_with_whichever_comes_first():
    duration = Duration(steps=100, seconds=60, start_steps=1000, start_seconds=600)
    assert duration.spent(1050, 615) == 0.5
    assert duration.spent(1010, 660) == 1
    assert duration.scheduled(1010, 660, reproducible=True) == 0.1


def spoil_steps(monkeypatch, faulty):
    """Make a weight NaN in those updates, counted from 1, for which `faulty` holds."""
    step, calls = Optimizer.step, itertools.count(1)

    def spoilt(optimizer, learning_rate):
        step(optimizer, learning_rate)
        if faulty(next(calls)):
            optimizer._others[0].data.fill_(np.nan)

    monkeypatch.setattr(Optimizer, "step", spoilt)


@pytest.mark.parametrize("faulty_step", [7, 20])
def test_weights_that_are_not_finite_are_rolled_back_and_never_sent(
    store, monkeypatch, faulty_step
):
    spoil_steps(monkeypatch, lambda call: call == faulty_step)
    sent = []
    monkeypatch.setattr(
        store, "put_weights", lambda _, model: sent.append(StoredModel.from_bytes(model))
    )
    store.add_episodes(joined(play_episodes(CONNECT4)))
    every_step = replace(JOB.learner, publish_seconds=0)
    Learner(CONNECT4, replace(JOB, learner=every_step, reproducible=True), store).run()
    assert len(sent) > 20
    assert all(model.is_finite() for model in sent)
    (notice,) = [event["text"] for event in store.take_events() if event["kind"] == "notice"]
    assert "not finite; going back to the checkpoint of step 0" in notice
    assert Checkpoint.from_bytes(store.get_checkpoint()).counters.steps == 20


def test_a_fault_that_recurs_stops_the_learner_and_spares_the_checkpoint(store, monkeypatch):
    spoil_steps(monkeypatch, lambda call: call % 5 == 0)
    store.add_episodes(joined(play_episodes(CONNECT4)))
    with pytest.raises(Diverged, match="policy loss is not finite at step 4, even after 2"):
        Learner(CONNECT4, JOB, store).run()
    assert Checkpoint.from_bytes(store.get_checkpoint()).is_finite()


@pytest.mark.parametrize(
    "device", [pytest.param("cpu", marks=pytest.mark.slow), pytest.param("cuda", marks=cuda)]
)
@pytest.mark.parametrize(("game", "kind"), [(CONNECT4, "conv"), (SUDOKU, "constraint")])
def test_a_compiled_network_trains_like_the_plain_one(game, kind, device):
    positions, runs = positions_of(game, 7)[1], []
    for compiled in (False, True):
        settings = LearnerSettings(device=device, precision="fp32", compile=compiled)
        trainer = Trainer(game, replace(JOB, net=NetSettings(kind, 1, 8, 8), learner=settings))
        runs.append([take_step(trainer, positions[step : step + 8], step) for step in range(4)])
    np.testing.assert_allclose(*runs, atol=2e-3, rtol=2e-2)
