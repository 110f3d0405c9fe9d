from copy import deepcopy

import numpy as np
import pytest
import torch

import zerodojo
from zerodojo.actors.inference.ownership import Scorer
from zerodojo.api.playing import Table
from zerodojo.learner.alphazero import AlphaZero
from zerodojo.learner.nets.build import build_net, untrained_model
from zerodojo.learner.nets.network import Outputs, to_tensors
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.settings import AlgoSettings
from zerodojo.run.config.loading import load_config

GO = zerodojo.make_game("go")
DONE = "(;SZ[9]AB[da:di][ea:ee][be][ce][ae][ib]AW[fa:fi][ef:ei][ge][he][ie][ab]PL[B])"
"""Black has the left and White the right, each with a dead stone in it."""


def test_the_shipped_model_finds_the_dead_stones():
    (position,) = zerodojo.read_positions("go", DONE)
    found = zerodojo.score(position)
    assert (found.dead, found.points, found.result) == (["a8", "j8"], (41, 47.5), "W+6.5")
    assert found.ownership["b2"] > 0.5 > -0.5 > found.ownership["h2"]
    with pytest.raises(zerodojo.InputError, match="not counted by area"):
        zerodojo.score(zerodojo.new_game("connect4"))


@pytest.mark.parametrize("kind", ["sparse", pytest.param("conv", marks=pytest.mark.slow)])
def test_ownership_is_the_networks_auxiliary_output(kind):
    settings, state = NetSettings(kind, 1, 16, 16), GO.parse("e5 c3 g7")
    model, net = untrained_model(GO, settings), build_net(GO, settings)
    net.adopt_weights(model.weights)
    logits = net(to_tensors(net.inputs_for(state[None]), torch.device("cpu"))).auxiliary[0]
    for_white = 2 * logits.sigmoid().detach().numpy() - 1
    assert np.allclose(Scorer(GO, model).count(state).ownership, -for_white, atol=1e-4)


def test_a_person_need_not_capture_dead_stones(tmp_path):
    table = Table("go", player="random", komi=0, save=tmp_path / "game.sgf")
    (table.position,) = zerodojo.read_positions("go", DONE.replace("PL", "KM[0]PL"))
    table.enter("pass")
    assert table.reply() == "pass"
    assert table.verdict.splitlines() == [
        "Dead stones: a8 j8.",
        "Black has 41 points, and White 40 with komi.",
        "You win.",
    ]
    assert table.totals.tolist() == [1, -1]
    table.close()
    assert "RE[B+1]" in (tmp_path / "game.sgf").read_text()


def test_play_takes_a_handicap_and_tells_why_a_move_is_illegal(cli):
    options = "--handicap", 2, "--player", "captures", "--seed", 0
    status, out, _ = cli("play", "go", *options, typed="c3\ni4\nquit\n")
    assert status == 0
    assert "Black (X) to move; komi 0.5" in out and "zerodojo plays" in out
    assert "c3 is occupied." in out and "there is no column i." in out


def test_a_saved_match_keeps_its_komi(tmp_path):
    for name in ("games.sgf", "games.jsonl"):
        result = zerodojo.match("go", "captures", "random", games=2, komi=3, save=tmp_path / name)
        ends = [*zerodojo.read_positions("go", tmp_path / name)]
        assert [(one.facts["komi"], one.winner) for one in ends] == [(3, 0), (3, 1)]
        assert result.wins == 2
    assert f"RE[{GO.count(ends[0]._state).result}]" in (tmp_path / "games.sgf").read_text()


def test_a_lower_levels_game_is_saved_on_its_own_board():
    game = zerodojo.make_game("go", 9, 5)
    start = game.step(game.reset(1, 1, np.random.default_rng(0)), np.array([20]))[0][0]
    text = game.format_record(start, [60, game.pass_move], ".sgf")
    assert "SZ[5]" in text and text.endswith("AB[ae]PL[W]KM[7.5];W[ea];B[])\n")


def test_the_value_target_follows_ownership_in_torch_and_in_the_kernels():
    algo = AlphaZero(GO, AlgoSettings(auxiliary_value_share=0.5), 4)
    positions = np.zeros(3, algo.dtype)
    positions["state"] = GO.to_stored(np.stack([*map(GO.parse, ("-", "e5", "-"))]))
    # The third game was resigned, so it has no labels and keeps its own target.
    finals = "e5 pass pass", "e5 pass pass", "e5"
    positions["final"] = GO.to_stored(np.stack([*map(GO.parse, finals)]))
    positions["policy_moves"] = -1
    batch = algo.prepare(build_net(GO, NetSettings("sparse", 1, 16, 16)), positions)
    batch["sample"] = {"weight": np.ones(3, np.float32)}
    # The player to move surely has 44 points of 81, which wins only with komi.
    owned = np.where(np.arange(81) < 44, 30, -30).astype(np.float32)[None].repeat(3, axis=0)
    outputs = [np.zeros((3, 82), np.float32), np.zeros((3, 2), np.float32), owned]
    losses, (_, d_values, _) = algo.gradients(outputs, deepcopy(batch))
    expected = 0.5 * np.array([-0.75 * 0.5 / 0.35**0.5 - 0.25 / 37, 0.75 + 0.25 * 14.5 / 32.5, 0])
    assert np.allclose(-d_values, np.c_[expected, -expected], atol=1e-3)
    tensors = {name: to_tensors(one, torch.device("cpu")) for name, one in batch.items()}
    in_torch = algo.losses(Outputs(*map(torch.tensor, outputs), None, {}), tensors)
    assert np.allclose(in_torch["value"], losses[1], atol=1e-5)
    with pytest.raises(zerodojo.InputError, match="is not for renju"):
        load_config(["game=renju", "algo.auxiliary_value_share=0.5"])
