from copy import copy
from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.scatter import Scatter
from tests.support import joined, play_episodes, random_states
from tests.torch_support import JOB, cuda, take_step
from tests.toy_games import DoubleNim
from zerodojo import make_game
from zerodojo.actors.inference import chooser
from zerodojo.actors.inference.chooser import (
    BackendChooser,
    disagreement,
    make_backend,
    used_outputs,
)
from zerodojo.learner.checkpoint import Counters
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.build import build_net, untrained_model
from zerodojo.learner.nets.network import predict, to_tensors
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.trainer import Trainer

CASES = {
    "columns": (make_game("connect4"), NetSettings("conv", 2, 16, 16)),
    "cells": (make_game("sudoku"), NetSettings("conv", 1, 16, 8)),
    "flat": (DoubleNim(), NetSettings("conv", 1, 8, 8)),
    "constraint": (make_game("sudoku"), NetSettings("constraint", 3, 8, 8)),
    "sizes": (make_game("renju", 13, 9), NetSettings("conv", 1, 16, 8, max_pooling=True)),
    "extra": (Scatter(planes=2, extra=3), NetSettings("conv", 1, 16, 8)),
    "basic": (make_game("gomoku", 9), NetSettings("conv", 1, 8, 8, 0, 4, dense_activation="elu")),
    "looped": (make_game("sudoku"), NetSettings("constraint", 2, 8, 8, loops=3)),
    "tiles": (make_game("rummikub"), NetSettings("tiles", 2, 8, 8)),
    "policy mlp": (make_game("connect4"), NetSettings("mlp", 2, 16)),
}


TORCH_CASES = CASES | {
    "attention": (make_game("figure_sudoku"), NetSettings("constraint", 2, 8, 8, 2)),
    "mlp": (make_game("sudoku"), NetSettings("value_mlp", 2, 16)),
}


def random_model(game, settings, seed=0):
    """With no layer at zero, so that every layer counts."""
    model, rng = untrained_model(game, settings), np.random.default_rng(seed)
    for weight in model.weights.values():
        weight[:] += rng.normal(0, 0.05, weight.shape)
    return model


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(
    ("backend", "tolerance"),
    [("onnx", 1e-5), ("onnx-int8", 0.02), pytest.param("torch-cuda", 0.02, marks=cuda)],
)
def test_each_back_end_agrees_with_the_torch_network(case, backend, tolerance):
    game, settings = CASES[case]
    model, states = random_model(game, settings), random_states(game, 40)
    calibration, observations = game.observe(random_states(game, 64, 1)), game.observe(states)
    expected = make_backend("torch", game, model, calibration)(observations)
    found = make_backend(backend, game, model, calibration)(observations)
    assert (found[0].shape, found[1].shape) == ((40, game.policy_size), (40, game.players))
    assert disagreement(found, expected, used_outputs(game, states)) < tolerance


@pytest.mark.slow
def test_int8_calibrated_on_some_positions_keeps_a_trained_network_close_to_fp32():
    game, settings = CASES["columns"]
    trainer = Trainer(game, replace(JOB, net=settings))
    positions = trainer.algo.to_positions(joined(play_episodes(game)))[:64]
    for step in range(60):
        take_step(trainer, positions, step)
    model, states = trainer.checkpoint(Counters()).model(), random_states(game, 64, 1)
    calibration, seen = game.observe(random_states(game, 48)), game.observe(states)
    narrow, exact = (make_backend(x, game, model, calibration)(seen) for x in ("onnx-int8", "onnx"))
    assert np.ptp(exact[1]) > 0.3
    assert 0 < disagreement(narrow, exact, game.legal(states)) < 0.02


def test_an_extra_move_keeps_its_logit_on_a_smaller_board_and_under_the_devices_mask():
    plain, settings = CASES["sizes"]
    game, rng = copy(plain), np.random.default_rng(0)
    game.actions += 1
    model = random_model(game, settings)
    mixed = plain.observe(np.concatenate([plain.reset(level, 1, rng) for level in (3, 1, 2, 1)]))
    expected = make_backend("torch", game, model, mixed)(mixed)[0]
    assert expected.shape == (4, 13 * 13 + 1)
    assert len(np.unique(expected[:, -1].round(4))) == 3
    np.testing.assert_allclose(
        make_backend("onnx", game, model, mixed)(mixed)[0], expected, atol=1e-4
    )
    in_int8 = make_backend("onnx-int8", game, model, mixed)(mixed)[0]
    np.testing.assert_allclose(in_int8[:, -1], expected[:, -1], atol=0.05)
    net = build_net(game, settings)
    net.adopt_weights(model.weights)
    inputs = net.inputs_of(torch.from_numpy(mixed), torch.from_numpy(plain.board_margins(mixed)))
    np.testing.assert_allclose(net(inputs).logits.detach(), expected, atol=1e-4)


def test_a_small_board_gets_the_same_answer_within_a_border_and_in_a_mixed_batch():
    ladder, settings = CASES["sizes"]
    small, model = make_game("renju", 9), random_model(ladder, settings)
    rng = np.random.default_rng(0)
    starts = np.concatenate([ladder.reset(level, 1, rng) for level in (3, 1, 2)])
    mixed = ladder.observe(ladder.step(starts, np.array([0, 2 * 13 + 3, 14]))[0])
    alone = small.observe(small.parse("b1")[None])
    for name in ("onnx", "torch"):
        logits, values = make_backend(name, ladder, model, mixed)(mixed)
        expected = make_backend(name, small, model, alone)(alone)
        inside = logits[1].reshape(13, 13)[2:-2, 2:-2].ravel()
        np.testing.assert_allclose(inside, expected[0][0], atol=1e-4)
        np.testing.assert_allclose(values[1], expected[1][0], atol=1e-4)


def test_the_tile_network_treats_all_colours_alike():
    game, settings = CASES["tiles"]
    network = make_backend("onnx", game, random_model(game, settings), None)
    seen, order = game.observe(random_states(game, 5)), [2, 0, 3, 1]
    swapped = seen.copy()
    swapped[:, :-1] = seen[:, :-1, order]
    (scores, values), (other_scores, other_values) = network(seen), network(swapped)
    expected = scores[:, :52].reshape(5, 4, 13)[:, order].reshape(5, 52)
    np.testing.assert_allclose(other_scores[:, :52], expected, atol=1e-4)
    np.testing.assert_allclose(other_values, values, atol=1e-4)


@pytest.mark.parametrize(
    ("int8_error", "chosen"), [(0.0, "onnx-int8"), (0.5, "torch"), (np.nan, "torch")]
)
def test_auto_takes_the_fastest_that_agrees(monkeypatch, int8_error, chosen):
    def make(name, *arguments):
        real = make_backend(name, *arguments)

        class Shifted(Backend):
            observe, seconds = staticmethod(real.observe), {"onnx-int8": 1, "torch": 2}.get(name, 3)

            def __call__(self, observations):
                logits, values = real(observations)
                return logits, values + (int8_error if name == "onnx-int8" else 0)

        return Shifted()

    monkeypatch.setattr(chooser, "make_backend", make)
    monkeypatch.setattr(chooser, "_best_time", lambda backend, _: backend.seconds)
    game, settings = CASES["columns"]
    auto = BackendChooser(game, "auto")
    auto.load(random_model(game, settings), random_states(game, 32))
    assert auto.name == chosen


@pytest.mark.parametrize("case", TORCH_CASES)
@pytest.mark.parametrize("count", [1, 8, 21])
def test_padding_for_cuda_graphs_changes_no_output(case, count):
    game, settings = TORCH_CASES[case]
    net = build_net(game, settings).eval()
    net.adopt_weights(random_model(game, settings).weights)
    observations = game.observe(random_states(game, count))
    padded = net(to_tensors(net.encode_padded(observations), torch.device("cpu")))
    for found, expected in zip(padded[:3], predict(net, observations)[:3], strict=True):
        torch.testing.assert_close(found[:count], expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("case", ["columns", "constraint"])
def test_padding_leaves_few_shapes(case):
    game, settings = CASES[case]
    net, observations = build_net(game, settings), game.observe(random_states(game, 64))
    batches = (net.encode_padded(observations[:count]) for count in range(1, 65))
    assert len({tuple(array.shape for array in batch.values()) for batch in batches}) <= 12


def test_padding_makes_no_constraint_larger_than_a_real_one():
    game, settings = CASES["constraint"]
    net, observations = build_net(game, settings), game.observe(random_states(game, 9))
    real, padded = net.encode_observations(observations), net.encode_padded(observations)
    assert len(padded["places"]) > len(real["places"]) + 10
    slots = game.table.covers.shape[1]
    assert np.diff(padded["starts"]).max() <= max(slots, np.diff(real["starts"]).max())


@pytest.mark.parametrize("case", [pytest.param("columns", marks=cuda)])
def test_a_card_leaves_half_precision_when_that_overflows(case):
    game, settings = CASES[case]
    model, states = random_model(game, settings, 0), random_states(game, 30)
    gpu = BackendChooser(game, "torch-cuda")
    gpu.load(model, states)
    assert gpu.notices == []
    huge = replace(model, weights={name: 300 * array for name, array in model.weights.items()})
    logits, _ = gpu.load(huge, states)(game.observe(states))
    assert np.isfinite(logits).all()
    assert "fp32" in gpu.notices[0]


@pytest.mark.parametrize("case", [pytest.param(case, marks=cuda) for case in TORCH_CASES])
def test_cuda_graphs_follow_new_inputs_and_new_weights(case):
    game, settings = TORCH_CASES[case]
    gpu = BackendChooser(game, "torch-cuda")
    for seed, count in enumerate([30, 31, 30, 5, 29]):
        model, states = random_model(game, settings, seed), random_states(game, count, seed)
        backend, observations = gpu.load(model, states), game.observe(states)
        expected = make_backend("torch", game, model, observations)(observations)
        assert disagreement(backend(observations), expected, used_outputs(game, states)) < 0.02
    assert bool(backend.recordings) != settings.is_baseline
