"""Exported graphs give the answers of the networks that play."""

from dataclasses import replace

import numpy as np
import onnx
import pytest

from tests.scatter import Scatter, ScatterByCell
from tests.support import ROOT
from zerodojo import CellPatterns, Game, Lookups, make_game
from zerodojo.actors.inference.chooser import exact_backend, used_outputs
from zerodojo.actors.inference.standalone import graph_inputs, standalone_onnx
from zerodojo.base.onnx_graph import OnnxGraph
from zerodojo.games.play.chance import first_turns
from zerodojo.games.play.moves import random_opening
from zerodojo.learner.nets.build import untrained_model
from zerodojo.learner.nets.onnx.backend import open_session
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.nets.sparse.windows import window_patterns, windows_of, write_window_patterns
from zerodojo.run.models import load_model

EXAMPLES = ROOT / "examples"


def states_of(game, count=24, most_moves=30):
    rng = np.random.default_rng(1)
    lengths = np.append(0, rng.integers(most_moves, size=count - 1))
    return random_opening(game, first_turns(game, game.levels, count, rng), lengths, rng)


def run_graph(write, observations):
    graph = OnnxGraph()
    rows = write(graph.input("observations", np.float32, *observations.shape[1:]))
    graph.output("rows", rows.cast(np.float32))
    session = open_session(graph.model)
    return session.run(None, {"observations": observations.astype("f4")})[0]


def check(game, model, input_name="observations"):
    data, states = standalone_onnx(game, model), states_of(game)
    onnx.checker.check_model(data)
    session = open_session(onnx.load_from_string(data))
    assert [one.name for one in session.get_inputs()] == [input_name]
    logits, values = session.run(["logits", "values"], graph_inputs(game, model, states))
    network, used = exact_backend(game, model), used_outputs(game, states)
    expected = network(network.observe(states))
    assert np.ptp(expected[0][used]) > 0.01
    np.testing.assert_allclose(logits[used], expected[0][used], atol=5e-3, rtol=1e-3)
    np.testing.assert_allclose(values, expected[1], atol=2e-3)


def noisy(game, settings):
    model, rng = untrained_model(game, settings), np.random.default_rng(0)
    weights = {
        name: one + rng.normal(0, 0.1, one.shape).astype("f4") * (name != "pattern_scales")
        if one.dtype == np.float32
        else one
        for name, one in model.weights.items()
    }
    return replace(model, weights=weights)


@pytest.mark.parametrize(
    "name",
    [
        "connect4",
        "renju",
        pytest.param("sudoku", marks=pytest.mark.slow),
        pytest.param("figure_sudoku", marks=pytest.mark.slow),
        "rummikub",
    ],
)
def test_the_shipped_models(name):
    check(game := make_game(name), load_model(game, "shipped"))


def test_the_shipped_model_for_rummikubs_points():
    check(game := make_game("rummikub", rule="points"), load_model(game, "shipped"), "features")


@pytest.mark.parametrize(("name", "planes"), [("connect4", None), ("renju", 4)])
def test_the_convolutions(name, planes):
    settings = NetSettings("conv", 1, 8, 8, planes=planes, max_pooling=True)
    check(game := make_game(name), noisy(game, settings))


@pytest.mark.parametrize(
    ("name", "settings", "input_name"),
    [
        (EXAMPLES / "dots_and_boxes.py", NetSettings("sparse", 2, 16), "observations"),
        (EXAMPLES / "game2048.py", NetSettings("sparse", 1, 16), "patterns"),
        ("figure_sudoku", NetSettings("constraint", 2, 8, loops=3), "observations"),
        (EXAMPLES / "pig.py", NetSettings("mlp", 1, 8), "observations"),
        (
            EXAMPLES / "queens.py",
            NetSettings("constraint", 2, 8, attention_heads=2),
            "observations",
        ),
    ],
)
@pytest.mark.slow
def test_the_networks_of_own_games(name, settings, input_name):
    check(game := make_game(name), noisy(game, settings), input_name)


def test_a_game_with_cell_patterns_of_its_own_gives_them():
    renju = make_game("gomoku", 9)
    shared = "name players actions max_steps observation_shape move_layout pattern_rows line_kinds"
    shared += " reset to_move legal step observe cell_patterns typical_points"
    game = type(
        "Own", (CellPatterns, Game), {name: getattr(renju, name) for name in shared.split()}
    )()
    assert isinstance(game.cell_patterns(states_of(game)), Lookups)
    check(game, noisy(game, NetSettings("sparse", 2, 16)), "patterns")


@pytest.mark.parametrize(
    ("game", "kind", "input_name"),
    [
        (Scatter(planes=1, extra=1), "conv", "observations"),
        (Scatter(planes=1, extra=1), "sparse", "observations"),
        (Scatter(planes=9, extra=2), "sparse", "observations"),
        (ScatterByCell(planes=1, extra=1), "sparse", "patterns"),
        (ScatterByCell(planes=9, extra=35), "sparse", "patterns"),
    ],
)
def test_extra_moves_after_the_planes_of_cells(game, kind, input_name):
    check(game, noisy(game, NetSettings(kind, 1, 16, 16)), input_name)


def test_connect_fours_patterns_are_exact():
    states = states_of(game := make_game("connect4"), 500, 42)
    assert np.array_equal(
        run_graph(game.write_patterns, game.observe(states)), game.patterns(states)
    )


@pytest.mark.parametrize(
    "game",
    [make_game("renju", 9), make_game("renju", 15, 9), make_game("gomoku", 10, rule="standard")],
)
def test_five_in_a_rows_patterns_are_exact(game):
    rng = np.random.default_rng(0)
    states = random_opening(game, game.reset(1, 150, rng), np.arange(150) // 3, rng)
    rows, cells, starts = game.cell_patterns(states)
    expected = np.full((len(states), game.actions, rows.shape[1]), -1)
    expected[np.arange(len(states)).repeat(np.diff(starts)), cells] = rows
    assert np.array_equal(run_graph(game.write_patterns, game.observe(states)), expected)


@pytest.mark.parametrize("planes", [2, 4, 7, 12])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_the_windows_are_exact(planes, dtype):
    values = [0] * 12 + [1, 1, 1, 2, 200] + [-0.3, 1 / 16, 0.53] * (dtype == np.float32)
    seen = np.random.default_rng(0).choice(values, (40, planes, 5, 6)).astype(dtype)
    found = run_graph(lambda x: write_window_patterns(x, seen[0]), seen)
    assert np.array_equal(found, window_patterns(seen, windows_of(planes, 5, 6)))
