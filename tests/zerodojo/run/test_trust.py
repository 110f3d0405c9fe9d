"""A run that someone else sent runs no code, reads no secret and reaches nothing outside itself."""

import os
import shutil
import socket
from pathlib import Path

import pytest
import yaml

import zerodojo
from tests.runs import SMALL_BUT_THE_NET
from tests.toy_nim import NIM
from zerodojo.base import container
from zerodojo.run import launch
from zerodojo.run.config.experiment import Experiment
from zerodojo.run.config.loading import load_config, load_saved_config

QUICK = (
    *SMALL_BUT_THE_NET[1:],
    *("cluster=inline", "replay.backend=sqlite", "stop.steps=3", "inference.backend=torch"),
)
FEW = "--games", 2, "--simulations", 0
SECRET = "${oc.env:SECRET}"
CODE = {
    "nim.py": NIM,
    "net.py": """import torch, zerodojo
class Linear(zerodojo.Network):
    def __init__(self, game, note=""):
        super().__init__()
        self.layer = torch.nn.Linear(22, 5)
    def forward(self, x):
        out = self.layer(x.flatten(1))
        return out[:, :3], out[:, 3:].tanh()
""",
    "watch.py": "import zerodojo\nclass Watch(zerodojo.Callback): ...\n",
    "first.py": """import zerodojo
from moving import first
class First(zerodojo.Player):
    def choose(self, game, states, rng):
        return first(game.legal(states))
""",
    "moving.py": "def first(legal):\n    return legal.argmax(axis=1)\n",
}
COPIES = {
    "game": "game.py",
    "network": "networks/net.py",
    "callback": "callbacks/watch.py",
    "player": "players/first.py",
    "import": "players/first.imports/moving.py",
}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    for name, text in CODE.items():
        (folder / name).write_text(text)
    own = "net=net.py", "run.callbacks=[watch.py]", "evaluation.opponents=[first.py]"
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        launch.train(launch.plan_run(["game=nim.py", *own, *QUICK, "run.dir=run"]))
    return folder


@pytest.fixture
def sent(made, cli, tmp_path):
    """A copy of the user's own run, to be tampered with."""
    shutil.copy(made / "nim.py", tmp_path)
    shutil.copytree(made / "run", tmp_path / "mine")
    return shutil.copytree(made / "run", Path("sent"))


def plant(file):
    with file.open("a") as code:
        code.write(f"\nopen({os.path.abspath('ran')!r}, 'w').close()\n")


def configure(run, /, **sections):
    config = yaml.safe_load((run / "config.yaml").read_text())
    for name, values in sections.items():
        config[name] = config[name] | values if isinstance(config.get(name), dict) else values
    (run / "config.yaml").write_text(yaml.safe_dump(config))


@pytest.mark.parametrize("piece", COPIES)
def test_no_piece_of_code_runs_without_trust(sent, cli, refused, piece):
    plant(sent / COPIES[piece])
    assert "--trust" in refused("resume", sent)
    assert "--trust" in refused("train", "--config-dir", sent)
    assert "--trust" in refused("train", "-m", "--config-dir", sent, "seed=1,2")
    assert not Path("ran").exists()
    assert cli("resume", sent, "stop.steps=1", "--trust").status == 0
    assert Path("ran").exists()
    assert load_saved_config(sent / "config.yaml", [], None).game.name == "nim"


def test_a_sent_network_needs_trust_wherever_its_model_is_used(sent, cli, refused):
    plant(sent / COPIES["network"])
    (checkpoint, *_) = zerodojo.Run(sent).checkpoints
    Path("start.txt").write_text("-\n")
    commands = [
        ("match", "nim.py", sent, "random", *FEW),
        ("match", "nim.py", "random", checkpoint, *FEW),
        ("eval", "nim.py", "--model", sent / "model.safetensors", *FEW),
        ("analyze", "nim.py", "start.txt", "--player", sent, "--simulations", 0),
        ("play", "nim.py", "--model", sent),
    ]
    others = [
        ("tournament", "nim.py", sent, "random"),
        ("compare", "mine", sent),
        ("export", "nim.py", "--model", sent, "--out", "a.onnx"),
        ("train", "game=nim.py", "run.from_model=sent"),
        ("train", "game=nim.py", "evaluation.opponents=[sent]"),
    ]
    for command in (*commands, *others):
        assert "--trust" in refused(*command)
    with pytest.raises(zerodojo.InputError, match="trust=True"):
        zerodojo.load(sent)
    assert not Path("ran").exists()
    for command in commands:
        assert cli(*command, "--trust").status == 0
    assert zerodojo.load(sent, trust=True).predict("-", "nim.py").policy.shape == (1, 3)
    assert zerodojo.evaluate("nim.py", model=sent, games=2, simulations=0, trust=True)
    assert "--trust" in refused(*commands[0])


def test_what_needs_no_code_or_names_its_own_runs_none(sent, made, cli, refused):
    for copy in COPIES.values():
        plant(sent / copy)
    plant(sent / "__init__.py")
    assert "--trust" in refused("episodes", sent, "--out", "a.jsonl")
    for command in (
        ("report", sent),
        ("compare", sent, "mine", "--games", 0),
        ("match", "nim.py", f"sent(net={made / 'net.py'})", "random", *FEW),
        ("train", "game=nim.py", *QUICK, "run.from_replay=sent"),
        ("clean", sent),
    ):
        status, _, err = cli(*command)
        assert status == 0, err
    assert "network code" in refused("match", "nim.py", sent, "random")
    (sent / "model.safetensors").unlink()
    assert "No such file" in refused("match", "nim.py", sent, "random")
    assert not (sent / "replay").exists()
    assert not Path("ran").exists()


def test_ones_own_run_needs_no_trust_wherever_it_lies(sent, cli, refused, monkeypatch, tmp_path):
    assert cli("episodes", sent, "--out", "a.jsonl").status == 0
    assert cli("resume", sent, "stop.steps=1").status == 0
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another user"))
    assert "--trust" in refused("resume", sent)


def test_a_model_is_never_started_as_an_engine(sent, cli):
    model = Path(shutil.copy(sent / "model.safetensors", sent / "pbrain-a.safetensors"))
    assert cli("match", "nim.py", model, "random", *FEW).status == 0


@pytest.mark.parametrize(
    "sections",
    [
        {"game": {"source": "game.py:np"}},
        {"game": {"name": "evil.py", "source": None}},
        {"net": {"source": "evil.py"}},
        {"run": {"callbacks": ["../evil.py"]}},
        {"evaluation": {"opponents": ["evil.py"]}},
        {"evaluation": {"opponents": ["../mine"]}},
        {"curriculum": {"baseline": "mine"}},
        {"reward": {"function": "evil:pay"}},
        {"reward": {"function": "this:pay"}},
        {"cluster": {"kind": "attach", "address": "127.0.0.1:1"}},
        {"wandb": {"entity": "stranger"}},
        {"run": {"from_model": "mine(net=evil.py)"}},
        {"run": {"from_replay": "mine"}},
    ],
    ids=str,
)
def test_a_sent_config_names_nothing_outside_its_folder(sent, refused, sections):
    plant(Path("evil.py"))
    configure(sent, **sections)
    shutil.rmtree(sent / "checkpoints")
    assert "--trust" in refused("resume", sent)
    assert "--trust" in refused("train", "--config-dir", sent)
    assert not Path("ran").exists()


def test_a_sent_run_connects_to_no_server_and_follows_no_link(sent, refused):
    with socket.create_server(("127.0.0.1", 0)) as server:
        (sent / ".replay-url").write_text(f"redis://:pw@127.0.0.1:{server.getsockname()[1]}")
        for command in (["resume"], ["clean"], ["episodes", "--out", "a.npz"]):
            assert "would use replay.url" in refused(*command, sent)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    (sent / ".replay-url").unlink()
    Path("notes").write_text("mine")
    (sent / "train.log").symlink_to("../notes")
    for command in (["resume"], ["resume", "--detach"], ["clean"]):
        assert "follow the link" in refused(*command, sent)
    assert Path("notes").read_text() == "mine"


def test_a_stored_config_is_data(sent, cli, refused, monkeypatch):
    monkeypatch.setenv("SECRET", "swordfish")
    tags = [SECRET, f"\\{SECRET}", f"'\\\\{SECRET}\\"]
    configure(
        sent, wandb={"tags": tags}, net={"params": {"note": SECRET}}, run={"dir": "elsewhere"}
    )
    (sent / "hydra" / "sweeper").mkdir(parents=True)
    (sent / "hydra" / "sweeper" / "basic.yaml").write_text("_target_: [")
    assert cli("resume", sent, "stop.steps=1").status == 0
    assert zerodojo.Run(sent).config["wandb"]["tags"] == tags
    configure(sent, run={"dir": "elsewhere"})
    again = load_config((experiment := Experiment([], sent)).plain())
    assert (again.wandb.tags, again.net.params, again.run.dir) == (tags, {"note": SECRET}, None)
    assert "BasicSweeper" in experiment.compose().hydra.sweeper._target_
    assert "swordfish" not in cli("train", "--config-dir", sent, "--cfg=all", "--resolve").out
    assert not [
        file for file in sent.rglob("*.*") if file.is_file() and b"swordfish" in file.read_bytes()
    ]
    configure(sent, net={"params": {"a": [{f"b:{SECRET},c": 1}]}})
    assert "cannot be a key" in refused("train", "--config-dir", sent)
    configure(sent, hydra={"mode": "MULTIRUN"})
    assert "no defaults or hydra" in refused("train", "--config-dir", sent)


def test_a_models_description_is_data(sent, monkeypatch):
    monkeypatch.setenv("SECRET", "swordfish")
    Path("noted.py").write_text(f"{NIM}\n    def __init__(self, note=''): ...\n")
    weights, facts = container.unpack("model", 9, (sent / "model.safetensors").read_bytes())
    facts["net"]["params"] = facts["rules"]["params"] = {"note": SECRET}
    (sent / "model.safetensors").write_bytes(container.pack("model", 1, weights, facts))
    config = launch.plan(["game=noted.py", "run.from_model=sent", "inference.backend=torch"])
    assert config.net.params == config.game.params == {"note": SECRET}


@pytest.mark.parametrize(
    "text", ["a: " + "[" * 9_999, "a: &a [1]\nb: [*a, *a]", "#" * 2**20], ids=len
)
def test_a_config_past_the_limits_is_refused(sent, refused, text):
    (sent / "config.yaml").write_text(f"format: 2\n{text}")
    assert "damaged" in refused("resume", sent)
