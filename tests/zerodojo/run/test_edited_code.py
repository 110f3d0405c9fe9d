"""A run keeps all of a user's code, and rules that behave differently are never mixed."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

import zerodojo
from tests.support import ROOT
from tests.toy_nim import NIM
from tests.zerodojo.run.test_trust import FEW, QUICK, configure
from zerodojo.games import versions
from zerodojo.games.game import CODE, PARAMS
from zerodojo.run.config.experiment import Experiment
from zerodojo.run.config.loading import load_config
from zerodojo.run.models import read_model

GAME = "import signs as helper\n" + NIM.replace("signs * done", "helper.SIGN * signs * done")
PAY = "def pay(game, states, moves, after, outcomes):\n    return 0.5 + outcomes\n"


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


@pytest.fixture
def old(cli):
    Path("nim.py").write_text(GAME)
    Path("signs.py").write_text("SIGN = 1\n")
    status, _, err = cli("train", "game=nim.py", *QUICK, "run.dir=old")
    assert status == 0, err
    return Path("old")


def uses(model):
    return [
        ("match", "nim.py", model, "random", *FEW),
        ("eval", "nim.py", "--model", model, *FEW),
        ("train", "game=nim.py", *QUICK, f"run.from_model={model}"),
    ]


def test_edited_rules_are_not_mixed_with_the_old(old, cli, refused):
    edit("signs.py", "1", "-1")
    shutil.copy(zerodojo.Run(old).checkpoints[0], "lone.safetensors")
    for command in (
        *uses(old),
        *uses("lone.safetensors"),
        ("tournament", "nim.py", old, "random"),
        ("train", "game=nim.py", *QUICK, "run.from_replay=old"),
        ("train", "game=nim.py", "evaluation.opponents=[old]"),
    ):
        assert "is for other rules of nim" in refused(*command)
    with pytest.raises(zerodojo.InputError, match="other rules"):
        zerodojo.analyze(type(zerodojo.make_game("nim.py"))(), "-", player=zerodojo.load(old))

    assert cli("train", "game=nim.py", *QUICK, "run.dir=new").status == 0
    for order in (("old", "new"), ("new", "old")):
        found = zerodojo.compare(*order, games=2, simulations=0)
        assert "different games or rules" in found.verdict[0]
        assert "measure" not in found.groups[0]

    status, _, err = cli("resume", old, "stop.steps=1")
    assert (status, "nim.py has been edited" in err) == (0, True)
    assert cli("match", "old/game.py", old, "random", *FEW).status == 0
    edit(old / "game.imports" / "signs.py", "1", "-1")
    assert "the run is for other rules" in refused("resume", old, "--trust")


@pytest.mark.slow
def test_a_comment_or_a_refactoring_is_no_difference(old, cli):
    edit("nim.py", "class Nim(zerodojo.Game):", 'class Nim(zerodojo.Game):  # a\n    """B."""')
    assert "edited" not in cli("resume", old, "stop.steps=1").err
    edit("nim.py", "1 - states[:, 1]", "states[:, 1] ^ 1")
    edit("nim.py", "2, 3, 21", "2, 3, 30")
    for command in (*uses(old), ("train", "game=nim.py", *QUICK, "run.from_replay=old")):
        status, _, err = cli(*command)
        assert status == 0, err
    assert cli("train", "game=nim.py", *QUICK, "run.dir=new").status == 0
    group, _ = zerodojo.compare("old", "new", games=2, simulations=0).groups
    assert (group["measure"], [*group["settings"]]) == ("elo", ["stop.steps"])


def test_a_run_that_recorded_no_behaviour_is_judged_by_its_copy(old, cli, refused, monkeypatch):
    model = read_model(old)
    (old / "model.safetensors").write_bytes(
        replace(model, rules=replace(model.rules, behaviour=None)).to_bytes()
    )
    configure(old, game={"behaviour": None})
    monkeypatch.setenv("XDG_STATE_HOME", str(Path("another").absolute()))
    edit("nim.py", "import zerodojo", "import zerodojo  # a comment")
    assert cli(*uses(old)[0]).status == 0
    edit("nim.py", "helper.SIGN", "-helper.SIGN")
    for command in (uses(old)[0], ("train", "game=nim.py", "run.from_replay=old")):
        assert "--trust" in refused(*command)
        assert "other rules" in refused(*command, "--trust")


def test_repeating_a_run_takes_its_own_copy(old):
    Path("game.py").write_text("raise SystemExit('the wrong file')")
    for name in ("nim.py", "signs.py"):
        Path(name).unlink()
    config = load_config(Experiment(["seed=5"], old).plain())
    assert (config.game.source, config.seed) == (str(old.resolve() / "game.py"), 5)


@pytest.mark.slow
def test_a_run_keeps_its_reward_function_and_notices_an_edit(cli, refused):
    Path("paying.py").write_text(PAY)
    puzzle = f"game={ROOT / 'examples' / 'queens.py'}", *QUICK, "replay.min_positions=20"
    heir = "train", *puzzle, "reward.function=paying.py:pay", "run.from_replay=old"
    assert cli(*heir[:-1], "run.dir=old").status == 0
    assert yaml.safe_load(Path("old/config.yaml").read_text())["run"]["code"].keys() == {
        "game",
        "reward.function",
    }
    edit("paying.py", "0.5 + outcomes", "outcomes + 1 / 2")
    assert cli(*heir).status == 0
    edit("paying.py", "outcomes +", "2 * outcomes +")
    assert "pays other rewards" in refused(*heir)
    Path("paying.py").unlink()
    status, out, err = cli("resume", "old", "stop.steps=1", "--json")
    assert (status, json.loads(out)["steps"]) == (0, 4), err


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("1 - states[:, 1]", "(1 - states[:, 1]) * (states[:, 0] != 19)"),
        ("np.eye(22, dtype=np.uint8)", "np.eye(22, dtype=np.uint8)[::-1]"),
        ("np.tile([21, 0]", "np.tile([20, 0]"),
    ],
    ids=["turn", "view", "start"],
)
def test_the_fingerprint_tells_each_part_of_the_rules(tmp_path, old, new):
    (file := tmp_path / "nim.py").write_text(NIM)
    game = zerodojo.make_game(file)
    recorded = versions.fingerprint(game, vars(game)[CODE])
    edit(file, old, new)
    game = zerodojo.make_game(file)
    assert not versions.matches(recorded, game, vars(game)[CODE])


@pytest.mark.parametrize("name", ["pig.py", "tricks.py", "queens.py", "hex.py"])
def test_each_kind_of_game_has_a_fingerprint(name):
    game = zerodojo.make_game(ROOT / "examples" / name)
    recorded = versions.fingerprint(game, None)
    assert len(set(recorded.split())) > 2
    assert versions.matches(recorded, game, None)


def test_numbas_cache_follows_an_edit_of_any_file_of_a_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (folder := tmp_path / "nim").mkdir()
    (folder / "__init__.py").write_text(f"{NIM}\nfrom .kernels import size\nNim.size = size()\n")
    (folder / "kernels.py").write_text(
        "import numba\nfrom .sizes import SIZE\n@numba.njit(cache=True)\ndef size(): return SIZE\n"
    )
    code = f"import zerodojo; print(zerodojo.make_game({str(folder)!r}).size)"
    for size in (1, 2):
        (folder / "sizes.py").write_text(f"SIZE = {size}\n")
        assert int(subprocess.check_output([sys.executable, "-c", code])) == size
    assert not (folder / "__pycache__").exists()


@pytest.mark.parametrize("is_unseeded", [True, False])
def test_equal_code_that_plays_differently_is_refused_unless_it_does_so_by_luck(
    tmp_path, is_unseeded
):
    (data := tmp_path / "stake").write_text("0.5")
    stake = "np.random.rand()" if is_unseeded else f"float(np.loadtxt({str(data)!r}))"
    made = f"    def __init__(self): self.stake = {stake}\n    def reset"
    text = NIM.replace("    def reset", made).replace("signs * done", "self.stake * signs * done")
    (file := tmp_path / "nim.py").write_text(text)
    game = zerodojo.make_game(file)
    recorded = versions.fingerprint(game, code := getattr(game, CODE))
    data.write_text("0.25")
    vars(later := type(game)()).update({CODE: code, PARAMS: {}})
    assert versions.matches(recorded, later, code) == is_unseeded
