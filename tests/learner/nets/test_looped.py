"""The looped constraint network: its kernels, its hunches, and playing by it alone."""

import numpy as np
import pytest
import torch

import zerodojo
from tests.support import ROOT
from zerodojo import make_game
from zerodojo.actors.inference.chooser import make_backend
from zerodojo.actors.play.looping import LoopingPlayer
from zerodojo.learner.nets.build import build_net, untrained_model
from zerodojo.learner.nets.looped.network import hunches_in
from zerodojo.learner.nets.network import predict, to_tensors
from zerodojo.learner.nets.settings import NetSettings

SUDOKU = make_game("sudoku")
CASES = [
    (SUDOKU, 32),
    (make_game("sudoku", 9, 4), 8),
    (make_game(ROOT / "examples/queens.py"), 20),
]


def random_model(game, width):
    """With no layer at zero, so that every layer counts."""
    model = untrained_model(game, NetSettings("constraint", 2, width, 8, loops=3))
    rng = np.random.default_rng(0)
    for weight in model.weights.values():
        weight[:] += rng.normal(0, 0.05, weight.shape)
    return model


def puzzles(game, count=3):
    rng = np.random.default_rng(0)
    return np.concatenate([game.reset(level, count, rng) for level in (1, game.levels)])


def labelled_inputs(net, game, states):
    labels = game.auxiliary(states, game.solve_exactly(states)[1])
    return to_tensors(
        net.encode_observations(game.observe(states)) | {"labels": labels}, torch.device("cpu")
    )


@pytest.mark.parametrize(("game", "width"), CASES)
def test_the_kernels_give_the_outputs_of_the_torch_network(game, width):
    model, states = random_model(game, width), puzzles(game)
    observations, live = game.observe(states), game.legal(states)
    expected, found = (
        make_backend(name, game, model, observations)(observations) for name in ("torch", "numba")
    )
    np.testing.assert_allclose(found[0][live], expected[0][live], atol=1e-4)
    np.testing.assert_allclose(found[1], expected[1], atol=1e-4)


def test_only_right_hunches_last_into_the_graded_loops():
    states, net = puzzles(SUDOKU, 20), build_net(SUDOKU, random_model(SUDOKU, 8).net)
    inputs = {name: x.numpy() for name, x in labelled_inputs(net, SUDOKU, states).items()}
    is_right = inputs["labels"].ravel()[inputs["places"]] == 1
    hunches = hunches_in(inputs, 6, np.random.default_rng(0))
    assert hunches[:6, ~is_right].any()
    assert hunches[6:, is_right].any()
    assert not hunches[6:, ~is_right].any()


def test_the_loops_halve_with_each_unsure_move_and_depend_on_no_other_puzzle():
    network = make_backend("numba", SUDOKU, random_model(SUDOKU, 8), None)
    states = SUDOKU.from_givens(np.arange(SUDOKU.actions) == np.arange(3)[:, None])
    player, counts, moves = LoopingPlayer(SUDOKU, network, 32, 0), [], []
    alone = LoopingPlayer(SUDOKU, network, 32, 0).decisions(SUDOKU, states[2:]).moves[0]
    for _ in range(4):
        choices = player.decisions(SUDOKU, states)
        counts.append(choices.evaluations[0])
        moves.append(choices.moves[2])
        states = SUDOKU.step(states, choices.moves)[0]
    assert (counts, moves[0]) == ([32, 16, 8, 8], alone)


def test_every_block_of_a_looped_network_gets_a_gradient_in_half_precision():
    net = build_net(SUDOKU, NetSettings("constraint", 2, 8, loops=8)).train()
    for seed in range(3):
        net.zero_grad()
        with torch.autocast("cpu", torch.bfloat16):
            outputs = predict(net, SUDOKU.observe(SUDOKU.reset(2, 2, np.random.default_rng(seed))))
        outputs.auxiliary.sum().backward()
        assert all(block.update.weight.grad.any() for block in net.blocks)


@pytest.mark.slow
def test_a_looped_network_learns_and_gains_from_more_loops(tmp_path):
    options = "net=looped", "cluster=inline", "stop.steps=400", f"run.dir={tmp_path}/run"
    quiet = "evaluation.games=0", "evaluation.final_games=0", "wandb.mode=disabled"
    run = zerodojo.train("sudoku", *options, *quiet, "curriculum.breed=false")
    puzzles = [one.puzzle for one in zerodojo.generate("sudoku", level="hard", count=60, seed=9)]

    def solved(loops):
        found = zerodojo.solve_all("sudoku", puzzles, model=run, method="net", loops=loops)
        return sum(one.status == "solved" for one in found)

    assert solved(64) > max(solved(1), 30)
