from dataclasses import replace

import numpy as np
import pytest
import torch

from learner.alphazero import AlphaZero, value_targets
from learner.budget import Budget
from learner.checkpoint import Checkpoint
from learner.loop import Learner
from learner.nets import constraint
from learner.nets.base import Net, Outputs
from learner.nets.build import build_net
from learner.nets.settings import NetSettings
from learner.nets.wiring import Wiring
from learner.replay.settings import ReplaySettings
from learner.replay.store import Orders
from learner.settings import AlgoSettings, LearnerJob, LearnerSettings
from learner.trainer import Trainer
from tests.support import joined, play_episodes, random_states
from tests.toy_games import DoubleNim
from zerodojo import make_game

CONNECT4, SUDOKU = make_game("connect4"), make_game("sudoku")
cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


def test_value_targets_blend_searches_skip_forced_moves_and_bootstrap_a_cut():
    targets = value_targets(
        np.int32([3, 2]),
        np.array([True, False]),
        np.array([True, False, True, True, True]),
        np.float32([[0], [0], [1], [0.1], [0]]),
        np.float32([[0], [9], [0.5], [0.2], [-0.4]]),
        0.6,
    )
    np.testing.assert_allclose(targets[:, 0], [0.28, 0.7, 0.7, 0.0, -0.4], atol=1e-6)


def test_the_value_target_is_for_whoever_moves_even_twice_in_a_row():
    game = DoubleNim()
    episodes = joined(play_episodes(game, forced_share=1.0))
    positions = AlphaZero(game, AlgoSettings(search_value_share=0.0), 2).to_positions(episodes)
    winners = game.to_move(episodes.states[np.cumsum(episodes.lengths) - 1])
    wins = game.to_move(episodes.states) == np.repeat(winners, episodes.lengths)
    assert (positions["value"] == np.where(wins[:, None], [1, -1], [-1, 1])).all()


def positions_of(game, width):
    orders = Orders(4, [0, 0, 0, 1]) if game is SUDOKU else None
    algo = AlphaZero(game, AlgoSettings(), width)
    return algo, algo.to_positions(joined(play_episodes(game, 24, orders, forced_share=0.1)))


@pytest.mark.parametrize("game", [CONNECT4, SUDOKU], ids=lambda game: game.name)
def test_augmentation_turns_the_targets_with_the_board(game):
    algo, positions = positions_of(game, 7)
    turned = positions.copy()
    algo.augment(turned, np.random.default_rng(0))
    assert (turned["state"] != positions["state"]).any(axis=1).mean() > 0.3

    def outcome(rows):
        states, moves = rows["state"].copy(), rows["policy_moves"][:, 0]
        labels = game.auxiliary(states, rows["final"].copy())
        after = game.step(states, moves)[0]
        return np.column_stack([np.nansum(labels, axis=1), game.observe(after).sum(axis=(2, 3))])

    assert (outcome(turned) == outcome(positions)).all()


class FixedNet(Net):
    def __init__(self, logits):
        super().__init__()
        self.logits = torch.nn.Parameter(torch.tensor([logits]))

    def forward(self, observations):
        return Outputs(self.logits, torch.zeros(1, 2), torch.zeros(1, 84))


def test_the_policy_loss_ignores_illegal_moves_and_lumps_the_unlisted():
    algo = AlphaZero(CONNECT4, AlgoSettings(), 3)
    position = np.zeros(1, algo.dtype)
    position["state"] = CONNECT4.parse("111111")
    position["policy_moves"], position["policy_weights"] = [3, 2, -1], [0.5, 0.1, 0]
    right = FixedNet([1000.0, *np.log([0.3, 0.1, 0.5, 0.05, 0.03, 0.02]).tolist()])
    assert algo.losses(right, position).policy.item() == pytest.approx(0, abs=1e-5)
    expected = 0.5 * np.log(0.5 * 6) + 0.1 * np.log(0.1 * 6) + 0.4 * np.log(0.4 * 6 / 4)
    assert algo.losses(FixedNet([0.0] * 7), position).policy.item() == pytest.approx(expected)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=cuda)])
@pytest.mark.parametrize("optimizer", ["muon", "adamw"])
@pytest.mark.parametrize(("game", "kind"), [(CONNECT4, "conv"), (SUDOKU, "constraint")])
def test_training_lowers_every_loss(game, kind, optimizer, device):
    algo, positions = positions_of(game, 7)
    settings = LearnerSettings(device=device, optimizer=optimizer)
    trainer = Trainer(game, NetSettings(kind, 2, 16, 16), settings, algo, 0)
    batch, weights = positions[:32], np.ones(32, np.float32)
    losses = [trainer.step(batch, weights, 5e-3, step).mean(axis=1) for step in range(60)]
    assert (losses[-1] < losses[0]).all()


def test_the_constraint_sums_have_the_right_gradient():
    graph = Wiring(SUDOKU.table)(SUDOKU.observe(SUDOKU.reset(1, 2, np.random.default_rng(0))))
    members = torch.tensor(graph.members), torch.tensor(graph.starts)
    covers = torch.tensor(graph.covers.ravel()), torch.arange(0, graph.covers.size + 1, 4)
    x = torch.rand(len(graph.places), 1, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(lambda x: constraint._SumRows.apply(x, members, covers), x)


def test_the_constraint_net_ignores_symmetries_and_its_batch():
    net = build_net(SUDOKU, NetSettings("constraint", 2, 8, 8))
    for weight in net.parameters():
        weight.data.normal_(0, 0.3)
    states = random_states(SUDOKU, 3)
    plain = net(SUDOKU.observe(states))
    turned = net(SUDOKU.observe(SUDOKU.transform(states[1:2], 5)))
    images = SUDOKU.move_symmetries[5]
    torch.testing.assert_close(turned.logits[0, images], plain.logits[1], atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(turned.values[0], plain.values[1], atol=1e-4, rtol=1e-4)


JOB = LearnerJob(
    NetSettings(blocks=1, width=8),
    AlgoSettings(),
    LearnerSettings(batch_size=16, device="cpu"),
    ReplaySettings(min_positions=10),
    Budget(steps=20, seconds=None),
    policy_width=7,
    seed=0,
)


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


def test_the_budget_ends_with_whichever_comes_first():
    budget = Budget(steps=100, seconds=60, start_steps=1000, start_seconds=600)
    assert budget.spent(1050, 615) == 0.5
    assert budget.spent(1010, 660) == 1
    assert budget.scheduled(1010, 660, reproducible=True) == 0.1
