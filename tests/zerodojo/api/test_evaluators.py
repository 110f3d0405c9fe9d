"""A function, a torch module and an ONNX file as players, and a model as a torch module."""

import inspect

import numpy as np
import onnx
import pytest
import torch
from torch import nn

import zerodojo
from tests.support import ROOT, json_lines, random_states
from zerodojo import Evaluator, InputError, analyze
from zerodojo.run.models import shipped_file

GAME, PRIOR = zerodojo.make_game("connect4"), np.array([1, 1, 2, 8, 4, 2, 2]) / 20


def fixed(observations):
    count = len(observations)
    return np.log(np.tile(PRIOR, (count, 1))), np.zeros((count, 2))


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.frozen = nn.BatchNorm1d(8 * 42), nn.Dropout().eval()
        self.heads = nn.Linear(8 * 42, 9)

    def forward(self, observations):
        assert not torch.is_grad_enabled()
        return self.heads(self.norm(observations.flatten(1))).split([7, 2], dim=1)


def test_an_analysis_has_each_moves_visits_q_and_prior():
    found = analyze("connect4", "44", player=Evaluator(fixed), simulations=50)
    assert found.prior == pytest.approx(dict(zip("1234567", PRIOR, strict=True)), abs=1e-5)
    assert sum(found.visits.values()) == 50
    assert next(iter(found.visits)) == found.best
    assert found.q.keys() == {move for move, visits in found.visits.items() if visits}
    won = analyze("connect4", "4455", player=Evaluator(fixed), simulations=500)
    assert won.q[won.best] == 1
    assert "4" not in analyze("connect4", "444444", player=Evaluator(fixed)).prior


def test_a_module_is_asked_in_its_own_type_and_is_left_as_it_was():
    net = Net().double()
    result = zerodojo.match("connect4", Evaluator(net), "random", games=4, simulations=30)
    assert result.score > 0.5
    assert (net.training, net.norm.training, net.frozen.training) == (True, True, False)
    assert net.norm.num_batches_tracked == 0


def test_new_weights_count_from_the_next_call_or_batch():
    net = Net()
    player, states = Evaluator(net), GAME.reset(1, 1, np.random.default_rng(0))
    many = zerodojo.analyze_all("connect4", ["-"] * 257, player=player, simulations=0)
    for move, skipped in ((1, 255), (5, 0)):
        net.heads.bias.data[:7] = 50 * (torch.arange(7) == move)
        assert analyze("connect4", "-", player=player, simulations=0).best == str(move + 1)
        assert player.search(GAME, states, 0).moves == [move]
        assert {next(many).best for _ in range(skipped + 1)} == {str(move + 1)}


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x: (fixed(x)[0], np.zeros(len(x))), r"values in the shape \(1, 2\) .* not \(1,\)"),
        (lambda x: (fixed(x)[0] * np.nan, fixed(x)[1]), "logits that are not finite"),
        (lambda x: fixed(x)[0], "logits and values, not one ndarray"),
        (lambda x: np.stack([]), "ValueError"),
    ],
)
def test_a_fault_is_told_by_the_users_file_and_line(function, cause):
    line = inspect.getsourcelines(function)[1]
    with pytest.raises(InputError, match=rf"test_evaluators\.py, line {line}: .*{cause}"):
        zerodojo.match("connect4", Evaluator(function), "random", games=2)


def test_a_module_of_torchs_own_is_told_by_where_it_was_wrapped():
    player, line = Evaluator(nn.Linear(3, 3)), inspect.currentframe().f_lineno
    with pytest.raises(InputError, match=rf"test_evaluators\.py, line {line}: RuntimeError"):
        analyze("connect4", "-", player=player)


def test_a_search_of_states_gives_a_policy_over_the_legal_moves():
    states = random_states(GAME, 20)
    found = Evaluator(fixed).search(GAME, states, 16, np.random.default_rng(0))
    assert found.policy.sum(axis=1) == pytest.approx(1)
    assert not found.policy[~GAME.legal(states)].any()
    assert GAME.legal(states)[np.arange(20), found.moves].all()
    with pytest.raises(InputError, match="no player is to move"):
        Evaluator(fixed).search(GAME, GAME.parse("1212121")[None], 4)


@pytest.mark.parametrize(
    "name", ["connect4", "rummikub", "sudoku", pytest.param("renju", marks=pytest.mark.slow)]
)
def test_a_models_module_and_its_observations_give_its_own_answers(name):
    # Rummikub's model for winning is the one that reads observations.
    model, position = (
        zerodojo.load(shipped_file(zerodojo.make_game(name))),
        zerodojo.new_game(name, seed=0),
    )
    position = position.play(analyze(name, position, simulations=0).best)
    expected, planes = model.predict(position), position.observation[None]
    policy, value = model.predict(planes)
    assert value == pytest.approx(expected.value, rel=0.01, abs=0.01)
    if name != "rummikub":
        policy = policy * (expected.policy > 0)
        policy /= policy.sum()
    assert policy == pytest.approx(expected.policy, abs=0.01)
    (module := model.module())(torch.tensor(planes))[0].sum().backward()
    assert any(one.grad is not None for one in module.parameters())
    with pytest.raises(InputError, match="have the shape"):
        model.predict(planes[0])


def test_a_model_its_module_and_its_onnx_file_search_alike(cli, refused, tmp_path):
    file = zerodojo.export("connect4", tmp_path / "m.onnx")
    own, *copies = (
        analyze("connect4", "4453", player=one, simulations=20)
        for one in ("shipped", file, Evaluator(zerodojo.load("connect4").module()))
    )
    for one in copies:
        assert (one.best, one.prior) == (own.best, pytest.approx(own.prior, abs=0.01))
    (result,) = json_lines(cli("match", "connect4", "m.onnx@4", "random", "--json").out)
    assert result["score"] > 0.9
    assert "is for connect4" in refused("match", "gomoku", "m.onnx", "random")
    assert "no model to load" in refused("export", "connect4", "--model", file, "--out", "b.onnx")
    (graph := onnx.load(file)).ClearField("metadata_props")
    onnx.save(graph, tmp_path / "bare.onnx")
    assert analyze("connect4", "4453", player=tmp_path / "bare.onnx", simulations=20) == copies[0]
    assert "cannot play gomoku" in refused("match", "gomoku", "bare.onnx", "random")
    (tmp_path / "bad.onnx").write_text("no graph")
    assert "cannot be opened as ONNX" in refused("match", "connect4", "bad.onnx", "random")


class Leftmost(zerodojo.SelectionRule):
    def score(self, node, edges, scores):
        for slot, edge in enumerate(edges):
            scores[slot] = -edge.move


@pytest.mark.slow
def test_a_player_selects_by_an_own_rule(cli, tmp_path):
    for player in (
        Evaluator(fixed, search=Leftmost()),
        zerodojo.load("connect4", search=Leftmost()),
    ):
        assert analyze("connect4", "-", player=player, simulations=5).visits["1"] == 5
    name = f"shipped(search={ROOT / 'examples/uct.py'})"
    assert analyze("connect4", "-", player=name).visits != analyze("connect4", "-").visits
    (result,) = json_lines(cli("match", "connect4", f"{name}@50", "random", "--json").out)
    assert result["score"] > 0.9
    timed = zerodojo.match("connect4", name, Evaluator(fixed), games=2, seconds=0.005, threads=2)
    assert len(timed.games) == 2


def test_an_evaluator_plays_wherever_a_model_does(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import numpy as np, zerodojo\nclass Mine(zerodojo.Evaluator):\n    def __init__(self):\n"
        "        super().__init__(lambda x: (np.zeros((len(x), 7)), np.zeros((len(x), 2))))\n"
    )
    (tmp_path / "start").write_text("44\n")
    words = "analyze", "connect4", "start", "--player", "mine.py", "--simulations", 9, "--json"
    assert sum(json_lines(cli(*words).out)[0]["visits"].values()) == 9
    player, options = Evaluator(fixed), {"games": 2, "simulations": 8}
    with pytest.raises(InputError, match="not one int"):
        zerodojo.evaluate("connect4", model=Evaluator(len), **options)
    assert zerodojo.evaluate("connect4", model=player, **options)[0]["test"] == "vs_random"
    assert len(zerodojo.tournament("connect4", player, "random", **options)) == 2
    assert player.choose(GAME, GAME.parse("121212")[None], np.random.default_rng(0)) == [0]
