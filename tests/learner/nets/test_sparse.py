from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.scatter import Scatter, ScatterByCell
from tests.scatter_by_move import ScatterByMove
from tests.support import joined, play_episodes, random_states
from tests.torch_support import JOB, cuda, take_step
from tests.toy_games import DoubleNim
from zerodojo import Patterns, make_game
from zerodojo.learner.checkpoint import Checkpoint, Counters
from zerodojo.learner.nets.build import build_net
from zerodojo.learner.nets.model import SCALES, TABLE, StoredModel, dequantised, quantised
from zerodojo.learner.nets.network import predict
from zerodojo.learner.nets.settings import NetSettings, observer
from zerodojo.learner.nets.sparse.backend import NumbaBackend
from zerodojo.learner.nets.sparse.windows import ROWS_A_WINDOW, window_patterns, windows_of
from zerodojo.learner.placement import make_trainer
from zerodojo.learner.settings import AlgoSettings
from zerodojo.learner.table_optimizer import TableOptimizer

CONNECT4, RENJU = make_game("connect4"), make_game("renju", 13, 9)
CASES = {
    "own patterns": (CONNECT4, NetSettings("sparse", 2, 48, 24)),
    "by cell": (RENJU, NetSettings("sparse", 2, 64, 16)),
    "by cell, padded": (RENJU, NetSettings("sparse", 1, 20, 8)),
    "windows": (DoubleNim(), NetSettings("sparse", 1, 16, 16)),
    "many moves": (Scatter(planes=40), NetSettings("sparse", 1, 16, 24)),
    "move patterns": (ScatterByMove(planes=5), NetSettings("sparse", 1, 80, 24)),
    "many planes": (ScatterByCell(planes=9), NetSettings("sparse", 1, 32, 16)),
    "many planes and extra": (ScatterByCell(planes=5, extra=35), NetSettings("sparse", 1, 16, 32)),
    "by cell, and a pass": (ScatterByCell(planes=2, extra=1), NetSettings("sparse", 1, 16, 16)),
}
every_case = pytest.mark.parametrize("case", CASES)


def positions(game, count=21):
    """With an empty board, whose sites tie for the maximum, and one of the smallest size."""
    rng = np.random.default_rng(0)
    return np.concatenate([random_states(game, count - 1), game.reset(1, 1, rng)])


def stirred(game, settings):
    """A network with no layer near zero."""
    net, rng = build_net(game, settings), np.random.default_rng(0)
    weights = net.export_weights().items()
    net.adopt_weights({name: x + rng.normal(0, 0.03, x.shape).astype("f4") for name, x in weights})
    return net


def assert_close(found, expected):
    found, expected = torch.as_tensor(found), torch.as_tensor(expected)
    scale = float(expected.detach().abs().max()) if expected.numel() else 0
    torch.testing.assert_close(found, expected, rtol=0, atol=1e-4 * scale + 1e-6)


@every_case
@pytest.mark.parametrize("in_eight_bits", [False, True])
@pytest.mark.parametrize("count", [1, 77])
def test_the_inference_kernels_give_torchs_outputs(case, in_eight_bits, count):
    game, settings = CASES[case]
    reference = stirred(game, settings)
    weights = quantised(reference.export_weights()) if in_eight_bits else reference.export_weights()
    reference.adopt_weights(weights)
    observations = observer(game, settings)(positions(game, 77)[-count:])
    logits, values = NumbaBackend(game, StoredModel(game.name, settings, weights, {}))(observations)
    expected = predict(reference, observations)
    assert_close(logits, expected.logits)
    assert_close(values, expected.values)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=cuda)])
@pytest.mark.parametrize("is_sparse", [False, True])
def test_the_tables_lazy_average_is_the_true_one_and_only_a_batchs_rows_change(is_sparse, device):
    net, average = (stirred(*CASES["own patterns"]).to(device) for _ in range(2))
    net.has_sparse_gradients = is_sparse
    before, used = net.export_weights()[TABLE], set()
    optimizer, expected = TableOptimizer(TABLE, net, average, 0.5), torch.tensor(before)
    for seed, share in enumerate([1, 0.5, 0.2, 0.3]):
        states = random_states(CONNECT4, 8, seed)
        used |= set(CONNECT4.patterns(states).ravel())
        sum(output.square().sum() for output in predict(net, states)[:2]).backward()
        optimizer.step(*net.patterns.new_tensor([0.01, share]))
        expected.lerp_(net.patterns.detach().cpu(), share)
    assert set(np.flatnonzero((net.export_weights()[TABLE] != before).any(axis=1))) == used
    optimizer.refresh()
    torch.testing.assert_close(average.patterns.detach().cpu(), expected)


def test_eight_bits_keep_each_row_to_half_a_step_and_hide_no_fault():
    table = np.random.default_rng(0).normal(size=(5, 32)).astype(np.float32)
    table *= np.float32([[1], [1e-4], [0], [50], [1]])
    small = quantised({TABLE: table})
    assert small[TABLE].dtype == np.int8
    errors = np.abs(dequantised(small)[TABLE] - table).max(axis=1)
    assert (errors <= 0.501 * np.abs(table).max(axis=1) / 127).all()
    table[1, 20], table[4, 3] = np.nan, np.inf
    finite = np.isfinite(quantised({TABLE: table})[SCALES])
    assert finite.tolist() == [True, False, True, True, False]


@pytest.mark.parametrize("symmetry", range(1, 8))
def test_renjus_network_turns_with_the_board(symmetry):
    net, states = stirred(*CASES["by cell"]), positions(RENJU)
    plain, turned = predict(net, states), predict(net, RENJU.transform(states, symmetry))
    assert_close(turned.logits[:, RENJU.move_symmetries[symmetry]], plain.logits)
    assert_close(turned.values, plain.values)


@pytest.mark.parametrize("shape", [(2, 8, 8), (3, 1, 5), (6, 4, 7), (12, 3, 3), (1, 1, 1)])
@pytest.mark.parametrize("value", [np.uint8(1), np.uint8(7), np.float32(0.5)])
def test_the_windows_notice_a_change_in_any_cell_of_any_plane(shape, value):
    size, windows = np.prod(shape), windows_of(*shape)
    observations = (np.eye(size + 1, size, dtype=value.dtype) * value).reshape(-1, *shape)
    rows = window_patterns(observations, windows)
    assert (rows // ROWS_A_WINDOW == np.arange(len(windows))).all()
    assert len(np.unique(rows, axis=0)) == size + 1


@pytest.mark.parametrize("row", [-1, 10])
def test_a_pattern_outside_the_table_is_refused(row):
    class Reckless(DoubleNim, Patterns):
        pattern_rows = 10

        def patterns(self, states):
            return np.full((len(states), 2), row)

    game = Reckless()
    trainer = make_trainer(game, replace(JOB, net=NetSettings("sparse", 1, 16, 16)))
    with pytest.raises(ValueError, match="pattern_rows"):
        take_step(trainer, trainer.algo.to_positions(joined(play_episodes(game))), 0)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=cuda)])
@pytest.mark.parametrize(
    ("case", "algo"),
    [
        *((case, "alphazero") for case in CASES if case not in ("by cell, padded", "windows")),
        ("windows", "dqn"),
        ("many moves", "dqn"),
    ],
)
def test_training_lowers_the_loss_and_goes_on_alike_from_a_checkpoint(case, algo, device):
    game, settings = CASES[case]
    learner = replace(JOB.learner, device=device)
    job = replace(JOB, net=settings, algo=AlgoSettings(algo), learner=learner)
    first, second = make_trainer(game, job), make_trainer(game, job)
    batch = first.algo.to_positions(joined(play_episodes(game, 30, cut_off_after=10)))[:32]
    losses = [take_step(first, batch, step).sum(axis=0).mean() for step in range(40)]
    assert losses[-1] < 0.7 * losses[0]
    second.restore(Checkpoint.from_bytes(first.checkpoint(Counters()).to_bytes()))
    for step in range(40, 43):
        assert_close(take_step(second, batch, step), take_step(first, batch, step))
