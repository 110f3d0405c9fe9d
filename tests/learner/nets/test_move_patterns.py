"""Moves whose logits are sums of rows. `test_sparse.py` holds the kernels to torch."""

from dataclasses import replace

import numpy as np
import onnx
import pytest

from tests.learner.nets.test_sparse import CASES, assert_close, positions, stirred
from tests.scatter_by_move import ScatterByMove
from zerodojo.actors.inference.chooser import exact_backend
from zerodojo.actors.inference.standalone import graph_inputs, standalone_onnx
from zerodojo.games.game import MoveLists
from zerodojo.games.play.moves import legal_lists
from zerodojo.learner.nets.build import untrained_model
from zerodojo.learner.nets.model import quantised
from zerodojo.learner.nets.onnx.backend import open_session

GAME, SETTINGS = CASES["move patterns"]
MODEL = untrained_model(GAME, SETTINGS)


def test_a_logit_is_the_sum_over_the_moves_patterns_whatever_else_is_listed():
    bias = np.arange(GAME.move_pattern_rows, dtype=np.float32) ** 2
    policy = {"policy.weight": 0 * MODEL.weights["policy.weight"], "policy.bias": bias}
    network = exact_backend(GAME, replace(MODEL, weights=MODEL.weights | policy))
    states = positions(GAME)
    last = np.array(
        [moves[count - 1] for moves, count in zip(*legal_lists(GAME, states), strict=True)]
    )
    lists = MoveLists(last[:, None], np.ones(len(last), np.int32))
    assert_close(network.listed(states, lists)[0], bias[GAME.move_patterns(states, lists)].sum(2))


def test_the_exported_graph_takes_the_patterns_of_the_moves():
    model = replace(MODEL, weights=quantised(stirred(GAME, SETTINGS).export_weights()))
    session, states = (
        open_session(onnx.load_from_string(standalone_onnx(GAME, model))),
        positions(GAME),
    )
    assert [one.name for one in session.get_inputs()] == ["patterns", "move_patterns"]
    logits, values = session.run(None, graph_inputs(GAME, model, states))
    expected, legal = exact_backend(GAME, model)(states), GAME.legal(states)
    assert_close(logits[legal], expected[0][legal])
    assert_close(values, expected[1])


@pytest.mark.parametrize(
    ("method", "spoil", "cause"),
    [
        ("move_patterns", lambda rows: rows + GAME.move_pattern_rows, "move_pattern_rows"),
        ("move_patterns", lambda rows: rows - 1, "move_pattern_rows"),
        ("move_patterns", lambda rows: rows[:, :2], "no room"),
        ("move_patterns", lambda rows: rows[1:], "one part for each position"),
        ("patterns", lambda rows: rows[:, ::-1], "pattern_rows"),
    ],
)
def test_patterns_that_do_not_fit_are_refused(method, spoil, cause):
    game = ScatterByMove(planes=5)
    setattr(game, method, lambda *given: spoil(getattr(GAME, method)(*given)))
    with pytest.raises(ValueError, match=cause):
        exact_backend(game, MODEL)(positions(GAME))
