"""Training and using a network that is not built in."""

import json
import shutil
from dataclasses import replace

import pytest

import zerodojo
from tests.runs import SMALL_BUT_THE_NET, swept_runs
from tests.support import ROOT
from zerodojo.run.config.loading import load_config
from zerodojo.run.config.presets import default_net
from zerodojo.run.launch import plan_run
from zerodojo.run.models import read_model

EXAMPLE, TOYS = ROOT / "examples" / "transformer.py", ROOT / "tests" / "toy_networks.py"
QUICK = (*SMALL_BUT_THE_NET, "inference.backend=torch", "cluster=inline", "replay.backend=sqlite")
QUICK += ("stop.steps=3", "run.dir=run")
MINE = """import pathlib, torch, zerodojo
pathlib.Path("ran").touch()

class Mine(zerodojo.Network):
    def __init__(self, game, width=4):
        super().__init__()
        self.layer = torch.nn.LazyLinear(9)

    def forward(self, observations):
        x = self.layer(observations.flatten(1))
        return x[:, :7], x[:, 7:].tanh()
"""


@pytest.mark.slow
def test_a_run_keeps_the_examples_file_and_parameters(cli, refused, tmp_path):
    assert len(EXAMPLE.read_text().splitlines()) < 50
    shutil.copy(EXAMPLE, tmp_path / "my net.py")
    status, _, err = cli("train", *QUICK, "net=my net.py", "net.params.width=8")
    assert status == 0, err
    (tmp_path / "my net.py").unlink()
    (tmp_path / "run").rename(tmp_path / "moved")
    assert "net.params.width cannot change" in refused("resume", "moved", "net.params.width=16")
    assert "net cannot change" in refused("resume", "moved", f"net={EXAMPLE}")
    status, out, err = cli(
        "resume",
        "moved",
        "stop.steps=2",
        "evaluation.final_games=2",
        "evaluation.opponents=[untrained]",
        "--json",
    )
    assert (status, json.loads(out)["steps"]) == (0, 5), err
    assert "vs_untrained" in json.loads(out)["strength"]["after"]
    assert "loss/network" in (tmp_path / "moved" / "metrics.jsonl").read_text()

    model = zerodojo.load("moved")
    assert (model.net["params"], model.net["source"]) == ({"width": 8}, None)
    assert model.info["config"]["net"]["source"] == "networks/my net.py"
    checkpoint = zerodojo.Run("moved").checkpoints[0]
    names = model, "moved", "moved/model.safetensors", checkpoint
    values = {zerodojo.analyze("connect4", "44", player=one, simulations=4).value for one in names}
    assert len(values) == 1

    tuned = "game=connect4", "run.from_model=moved"
    assert plan_run(tuned).net.params == {"width": 8}
    for other in ([f"net={EXAMPLE}", "net.params.width=16"], ["net=conv"]):
        assert "fixes the network" in refused("train", *tuned, *other)


def test_a_model_file_by_itself_runs_no_code(cli, refused, tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    assert cli("train", *QUICK, "net=mine.py").status == 0
    # Code that has run once is not run again, so this is other code.
    (tmp_path / "mine.py").write_text(MINE + "\n")
    (tmp_path / "ran").unlink()
    model = read_model(tmp_path / "run")
    naming = replace(model.net, source="mine.py"), {"config": {"net": {"source": "mine.py"}}}
    data = replace(model, net=naming[0], info=naming[1]).to_bytes()
    (tmp_path / "alone").write_bytes(data)

    assert "needs the code of its network" in refused("match", "connect4", "alone", "random")
    assert "needs the code" in refused("train", "game=connect4", "run.from_model=alone")
    with pytest.raises(zerodojo.InputError, match="needs the code"):
        zerodojo.load(data)
    assert not (tmp_path / "ran").exists()

    zerodojo.load("run").save("alone")
    assert cli("match", "connect4", "alone(net=mine.py)@2", "random", "--games", 2).status == 0
    assert (tmp_path / "ran").exists()
    assert zerodojo.load(data, net="mine.py").net["kind"] == "own"
    assert cli("train", *QUICK, "run.dir=next", "run.from_model=alone", "net=mine.py").status == 0
    assert "do not fit" in refused("match", "connect4", f"alone(net={EXAMPLE})", "random")
    with pytest.raises(zerodojo.InputError, match="has a built-in network"):
        zerodojo.load("connect4", net="mine.py")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(9)", "(9", "line 7: '(' was never closed"),
        ("(9)", "()", "line 7: TypeError"),
        ("        super().__init__()\n", "\n", "line 7: AttributeError"),
        (".flatten(1)", ".view(5, 5)", "line 10: RuntimeError"),
        ("(self, game, ", "(self, game, depth, ", "line 4: the network cannot be built"),
        ("(self, observations)", "(self)", "line 9: forward must take (self, observations)"),
        ("def forward", "def forwards", "line 4: the network needs the methods forward"),
        ("zerodojo.Network", "torch.nn.Module", "defines no subclass of zerodojo.Network"),
        ("7:].tanh()", "7].tanh()", "line 9: forward must give values in the shape (5, 2)"),
        (", x[:, 7:].tanh()", "", "line 9: forward must give tensors"),
        (".tanh()", ".tanh(), x", "line 9: a loss term must have the shape"),
        (".tanh()", ".tanh().mul_(2)", "line 9: RuntimeError"),
        (".tanh()", " / 0 * 0", "line 9: forward gives numbers that are not finite"),
        ("torch.nn.LazyLinear(9)", "lambda x: x[:, :9]", "line 9: the network has no parameters"),
        (".tanh()", " + self.__dict__.setdefault('bare', torch.rand(2))", "line 9: a copy of"),
    ],
)
def test_a_fault_names_its_line_before_anything_is_written(refused, tmp_path, old, new, message):
    (tmp_path / "bad.py").write_text(MINE.replace(old, new))
    said = refused("train", *QUICK, "net=bad.py")
    assert ("bad.py" in said, message in said) == (True, True), said
    assert not (tmp_path / "run").exists()


def test_a_fault_during_the_run_names_its_line(cli, tmp_path):
    late = MINE.replace("x = self", "assert len(observations) != 32; x = self")
    (tmp_path / "late.py").write_text(late)
    status, _, err = cli("train", *QUICK, "net=late.py")
    assert (status, "late.py, line 10: AssertionError" in err) == (1, True), err


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ([f"net={EXAMPLE}", "net.params.depth=2"], "unexpected keyword argument 'depth'"),
        ([f"net={EXAMPLE}", "net.width=64"], "net.width is for built-in networks"),
        ([f"net={EXAMPLE}", "inference.backend=onnx-int8"], "one of auto, onnx, torch, torch-cuda"),
        ([f"net={TOYS}"], "it has several networks"),
        (["net=absent.py"], "No such file"),
        (["net=absent"], "or a FILE.py"),
        (["net.kind=own"], "net=FILE.py"),
        (["net.params.width=8"], "are for net=FILE.py"),
    ],
)
def test_bad_settings_are_refused(refused, overrides, message):
    assert message in refused("train", "game=connect4", *overrides)


def test_a_sweep_may_go_over_networks_and_their_parameters():
    runs = swept_runs(["game=connect4", f"net=conv,mlp,{EXAMPLE}"])
    assert [load_config(run).net.kind for run in runs] == ["conv", "mlp", "own"]
    runs = swept_runs(["game=connect4", f"net={EXAMPLE}", "net.params.width=8,16"])
    assert [load_config(run).net.params for run in runs] == [{"width": 8}, {"width": 16}]


def test_an_entry_point_is_trained_and_played(cli, tmp_path, monkeypatch):
    (info := tmp_path / "site" / "mine-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[zerodojo.networks]\nmine = installed_net:Mine\n")
    (info.parent / "installed_net.py").write_text(MINE)
    monkeypatch.syspath_prepend(info.parent)
    assert cli("train", *QUICK, "net=mine").status == 0
    assert cli("match", "connect4", "run@2", "random", "--games", 2).status == 0


@pytest.mark.parametrize("game", ["connect4", "renju", "rummikub", "sudoku"])
def test_every_game_takes_an_mlp_and_a_network_of_ones_own(game):
    assert load_config([f"game={game}", "net=mlp"]).net.kind == "mlp"
    assert load_config([f"game={game}", f"net={TOYS}:Plain"]).net.kind == "own"


def test_the_mlp_is_the_default_with_no_board_and_dqn_keeps_its_own_for_puzzles():
    nim = f"game={ROOT / 'tests' / 'toy_games.py'}:DoubleNim"
    config = load_config([nim])
    assert (config.net.kind, config.net) == ("mlp", default_net(config.game.make()))
    assert load_config([nim, "net=sparse"]).net.kind == "sparse"
    assert load_config([nim, "net=conv"]).net.kind == "conv"
    assert load_config([nim, "algo=dqn"]).net.kind == "mlp"
    assert load_config(["game=sudoku", "algo=dqn", "net=mlp"]).net.is_baseline
