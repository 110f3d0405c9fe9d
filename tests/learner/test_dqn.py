from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.support import (
    joined,
    make_self_play,
    play_episodes,
)
from tests.torch_support import JOB, losses_of, take_step
from tests.toy_games import DoubleNim
from zerodojo import make_game
from zerodojo.actors.arena.strength import play_alone
from zerodojo.actors.inference.chooser import exact_backend
from zerodojo.actors.play.players import network_player
from zerodojo.actors.search.interface import SearchSettings
from zerodojo.learner.checkpoint import Counters
from zerodojo.learner.dqn import Dqn
from zerodojo.learner.nets.build import build_net
from zerodojo.learner.nets.network import predict
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.settings import AlgoSettings, LearnerSettings
from zerodojo.learner.trainer import Trainer
from zerodojo.store.store import ControlState

SMALL, DQN = make_game("sudoku", 4), AlgoSettings("dqn")
GREEDY = SearchSettings("greedy", follow_forced=False)


def test_targets_bootstrap_from_the_target_network_and_priorities_are_td_errors():
    game = DoubleNim()
    algo, episodes = Dqn(game, DQN), joined(play_episodes(game, forced_share=1.0))
    net, target = (build_net(game, NetSettings(blocks=1, width=8), seed) for seed in (0, 1))
    losses = torch.stack([*losses_of(algo, net, algo.to_positions(episodes), target).values()])
    losses = losses.detach()

    states, rows = episodes.states, np.arange(len(episodes.states))
    after, rewards, done = game.step(states, episodes.moves)
    later = np.where(game.legal(after), predict(target, game.observe(after)).logits.detach(), -1)
    sign = np.where(game.to_move(after) == game.to_move(states), 1, -1)
    assert set(sign[~done]) == {1, -1}
    expected = (rewards[rows, game.to_move(states)] + ~done * sign * later.max(axis=1)).clip(-1, 1)
    taken = predict(net, game.observe(states)).logits.detach().numpy()[rows, episodes.moves]
    np.testing.assert_allclose(algo.priorities(losses.numpy()), abs(taken - expected), atol=1e-5)


@pytest.mark.parametrize("epsilon", [0, 0.3, 1])
def test_epsilon_is_the_share_of_random_moves_and_all_are_legal(monkeypatch, epsilon):
    states = SMALL.parse("1" + "." * 15)[None]
    monkeypatch.setattr(SMALL, "reset", lambda _level, count, _rng: states.repeat(count, axis=0))
    monkeypatch.setattr(SMALL, "max_steps", 1)
    self_play = make_self_play(SMALL, search=GREEDY, games=4000)
    moves, legal = (
        self_play.play_round(ControlState(epsilon=epsilon), 1).episodes.moves,
        SMALL.legal(states)[0],
    )
    assert legal[moves].all()
    assert (moves != legal.argmax()).mean() == pytest.approx(epsilon, abs=0.03)


def test_the_mlp_is_81_256_256_1_on_the_grid_after_each_move():
    game = make_game("sudoku")
    net = build_net(game, NetSettings("value_mlp", 2, 256))
    assert [tuple(w.shape) for w in net.parameters() if w.ndim > 1] == [
        (256, 81),
        (256, 256),
        (1, 256),
    ]
    state = game.reset(1, 1, np.random.default_rng(0))
    move = game.legal(state).argmax(axis=1)
    digits = [int(cell) for cell in game.format(game.step(state, move)[0][0]).replace(".", "0")]
    np.testing.assert_allclose(net.inputs_for(state, move)["grids"][0] * 9, digits, atol=1e-5)


@pytest.mark.parametrize(
    ("net", "rate"),
    [
        (NetSettings("table"), 0.1),
        (NetSettings("value_mlp", 2, 64), 5e-3),
        (NetSettings("constraint", 2, 16, 8), 5e-3),
    ],
    ids=["table", "mlp", "constraint"],
)
def test_each_network_learns_a_puzzle_from_random_play(monkeypatch, net, rate):
    puzzle, rng = SMALL.parse("4.2..3.1..3232.4")[None], np.random.default_rng(0)
    monkeypatch.setattr(SMALL, "reset", lambda _level, count, _rng: puzzle.repeat(count, axis=0))
    self_play = make_self_play(SMALL, search=GREEDY, games=256, forced_share=1.0)
    rounds = [self_play.play_round(ControlState(epsilon=1.0), 1).episodes for _ in range(40)]
    settings = LearnerSettings(device="cpu", average_steps=5)
    trainer = Trainer(SMALL, replace(JOB, net=net, algo=DQN, learner=settings))
    positions = trainer.algo.to_positions(joined([batch for batch in rounds if batch]))
    for step in range(400):
        take_step(trainer, rng.choice(positions, 128), step, rate)

    predict = exact_backend(SMALL, trainer.checkpoint(Counters()).model())
    right, legal = SMALL.chosen(SMALL.solve_exactly(puzzle)[1]), SMALL.legal(puzzle)
    values = predict(SMALL.observe(puzzle))[0]
    assert values[legal & right].min() > 0.5 > -0.2 > values[legal & ~right].max()
    assert play_alone(SMALL, puzzle, network_player(SMALL, predict, 0), False)[1].all()
