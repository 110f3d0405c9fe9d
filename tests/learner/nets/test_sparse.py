from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.scatter import Scatter, ScatterByCell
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
from zerodojo.learner.settings import AlgoSettings
from zerodojo.learner.table_optimizer import RowOptimizer, TableOptimizer
from zerodojo.learner.trainer import Trainer

CONNECT4, RENJU = make_game("connect4"), make_game("renju", 13, 9)
CASES = {
    "own patterns": (CONNECT4, NetSettings("sparse", 2, 48, 24)),
    "by cell": (RENJU, NetSettings("sparse", 2, 64, 16)),
    "by cell, padded": (RENJU, NetSettings("sparse", 1, 20, 8)),
    "windows": (DoubleNim(), NetSettings("sparse", 1, 16, 16)),
    "many moves": (Scatter(planes=40), NetSettings("sparse", 1, 16, 24)),
    "many planes": (ScatterByCell(planes=9), NetSettings("sparse", 1, 32, 16)),
    "many planes and extra": (ScatterByCell(planes=5, extra=35), NetSettings("sparse", 1, 16, 32)),
    "by cell, and a pass": (ScatterByCell(planes=2, extra=1), NetSettings("sparse", 1, 16, 16)),
}
every_case = pytest.mark.parametrize("case", CASES)


def positions(game, count=21):
    """With an empty board, whose sites tie for the maximum, and one of the smallest size."""
    rng = np.random.default_rng(0)
    return np.concatenate([random_states(game, count - 1), game.reset(1, 1, rng)])


def twins(game, settings):
    """The torch form and the compiled one, with the same weights and no layer near zero."""
    reference, compiled = (build_net(game, settings, in_numba=flag) for flag in (False, True))
    rng = np.random.default_rng(0)
    weights = {
        name: weight + rng.normal(0, 0.03, weight.shape).astype(np.float32)
        for name, weight in reference.export_weights().items()
    }
    for net in (reference, compiled):
        net.adopt_weights(weights)
    return reference, compiled


def back_propagate(net, seen):
    outputs, generator = predict(net, seen)[:3], torch.Generator().manual_seed(0)
    sum((part * torch.randn(part.shape, generator=generator)).sum() for part in outputs).backward()
    return outputs


def assert_close(found, expected):
    found, expected = torch.as_tensor(found), torch.as_tensor(expected)
    scale = float(expected.detach().abs().max()) if expected.numel() else 0
    torch.testing.assert_close(found, expected, rtol=0, atol=1e-4 * scale + 1e-6)


@every_case
def test_the_training_kernels_give_torchs_outputs_and_gradients(case):
    game, settings = CASES[case]
    reference, compiled = twins(game, settings)
    seen = observer(game, settings)(positions(game))
    expected, found = (back_propagate(net, seen) for net in (reference, compiled))
    for one, other in zip(found, expected, strict=True):
        assert_close(one, other)
    for name, table in reference.tables().items():
        assert_close(compiled.gradients[name].rows, table.grad)
        assert compiled.gradients[name].touched[table.grad.any(dim=1)].all()
    for name, weight in reference.dense_weights().items():
        if weight.numel():
            assert weight.grad.any(), name
            assert_close(compiled.get_parameter(name).grad, weight.grad)


@every_case
@pytest.mark.parametrize("in_eight_bits", [False, True])
@pytest.mark.parametrize("count", [1, 77])
def test_the_inference_kernels_give_torchs_outputs(case, in_eight_bits, count):
    game, settings = CASES[case]
    reference = twins(game, settings)[0]
    weights = quantised(reference.export_weights()) if in_eight_bits else reference.export_weights()
    reference.adopt_weights(weights)
    observations = observer(game, settings)(positions(game, 77)[-count:])
    logits, values = NumbaBackend(game, StoredModel(game.name, settings, weights, {}))(observations)
    expected = predict(reference, observations)
    assert_close(logits, expected.logits)
    assert_close(values, expected.values)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=cuda)])
@pytest.mark.parametrize("is_sparse", [False, True])
def test_the_table_takes_the_same_steps_in_both_forms_and_only_in_the_rows_of_a_batch(
    is_sparse, device
):
    plain, compiled = twins(*CASES["own patterns"])
    plain.to(device).has_sparse_gradients = is_sparse
    before, used = plain.export_weights()[TABLE], set()
    average, expected = torch.tensor(before, device=device), torch.tensor(before)
    in_torch = RowOptimizer(plain, TABLE, average, weight_decay=0.5)
    in_numba = TableOptimizer(compiled, TABLE, torch.tensor(before), weight_decay=0.5)
    for seed, share in enumerate([1, 0.5, 0.2, 0.3]):
        states = random_states(CONNECT4, 8, seed)
        used |= set(CONNECT4.patterns(states).ravel())
        for net, optimizer in ((plain, in_torch), (compiled, in_numba)):
            sum(output.square().sum() for output in predict(net, states)[:2]).backward()
            optimizer.step(*net.patterns.new_tensor([0.01, share]))
        expected.lerp_(plain.patterns.detach().cpu(), share)
    assert_close(compiled.patterns, plain.patterns.cpu())
    for net in (plain, compiled):
        assert set(np.flatnonzero((net.export_weights()[TABLE] != before).any(axis=1))) == used
    assert (average.cpu().numpy() == before).all()
    in_torch.refresh()
    torch.testing.assert_close(average.cpu(), expected)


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
    net, states = twins(*CASES["by cell"])[1], positions(RENJU)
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
    net = build_net(game, NetSettings("sparse", 1, 16, 16), in_numba=True)
    with pytest.raises(ValueError, match="pattern_rows"):
        predict(net, game.reset(1, 2, np.random.default_rng(0)))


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
    first, second = Trainer(game, job), Trainer(game, job)
    batch = first.algo.to_positions(joined(play_episodes(game, 30, cut_off_after=10)))[:32]
    losses = [take_step(first, batch, step).sum(axis=0).mean() for step in range(40)]
    assert losses[-1] < 0.7 * losses[0]
    second.restore(Checkpoint.from_bytes(first.checkpoint(Counters()).to_bytes()))
    for step in range(40, 43):
        assert_close(take_step(second, batch, step), take_step(first, batch, step))
