"""Training and using a game that is not built in, and living beside a user's own files."""

import json
import re
import shutil
import subprocess
import sys

import pytest

import zerodojo
from tests.runs import SMALL, swept_runs
from tests.support import ROOT
from zerodojo import make_game
from zerodojo.api.models import game_for
from zerodojo.run.config.loading import load_config
from zerodojo.run.launch import plan_run
from zerodojo.run.models import load_model

DOTS, QUEENS = ROOT / "examples" / "dots_and_boxes.py", ROOT / "examples" / "queens.py"
ROW = ROOT / "examples" / "in_a_row"
QUICK = (*SMALL[1:], "cluster=inline", "replay.backend=sqlite", "stop.steps=3", "run.dir=run")


def test_a_run_keeps_its_games_file_and_needs_the_original_no_more(cli, refused, tmp_path):
    shutil.copy(DOTS, tmp_path / "my game.py")
    assert cli("train", "game=my game.py", *QUICK).status == 0
    (tmp_path / "my game.py").unlink()
    (tmp_path / "run").rename(tmp_path / "moved")
    status, out, err = cli("resume", "moved", "stop.steps=2", "--json")
    assert (status, json.loads(out)["steps"]) == (0, 5), err

    game, model = "moved/game.py", zerodojo.load("moved")
    assert (model.game, model.info["config"]["game"]["source"]) == ("dots_and_boxes", "game.py")
    result = zerodojo.match(game, model, "untrained", games=2, simulations=4)
    assert result.wins + result.losses == 2
    position = zerodojo.new_game(game).play("b1")
    assert position.play(zerodojo.analyze(game, position, player=model, simulations=4).best)
    assert "zerodojo plays" in cli("play", game, "--model", "moved", typed="b1\n").out
    assert "no model is shipped for dots_and_boxes" in refused("play", game)
    assert "is for dots_and_boxes, not connect4" in refused("play", "connect4", "--model", "moved")


def test_a_run_keeps_its_games_folder_and_parameters(cli, refused, tmp_path):
    shutil.copytree(ROW, tmp_path / "my row")
    # Equal code is loaded once, and other tests need the lines of the original.
    (tmp_path / "my row" / "notes.txt").write_text("mine")
    status, _, err = cli("train", "game=my row(rows=5, line=3)", "game.params.rows=4", *QUICK)
    assert status == 0, err
    shutil.rmtree(tmp_path / "my row")
    (tmp_path / "run").rename(tmp_path / "moved")
    assert "game.params.columns cannot change" in refused(
        "resume", "moved", "game.params.columns=5"
    )
    status, out, err = cli("resume", "moved", "stop.steps=2", "--json")
    assert (status, json.loads(out)["steps"]) == (0, 5), err

    checkpoint = next((tmp_path / "moved" / "checkpoints").iterdir())
    for model in ("moved", checkpoint, zerodojo.load(checkpoint.read_bytes())):
        game = game_for("moved/game", "random", model)
        assert (game.observation_shape, game.lines.shape[1]) == ((3, 4, 6), 3)
    assert zerodojo.load("moved", "moved/game").game == "in_a_row"
    assert zerodojo.match("moved/game", "random", "moved@2", games=2).distinct_games > 0
    assert len(zerodojo.analyze("moved/game", "-", player="moved", simulations=0).policy) <= 24
    assert zerodojo.evaluate("moved/game", model="moved", games=1, simulations=0)
    assert cli("play", "moved/game", "--model", "moved", typed="quit\n").status == 0
    assert load_model(make_game(f"{ROW}(rows=4, columns=6, line=3)"), "moved").game == "in_a_row"
    with pytest.raises(zerodojo.InputError, match="in_a_row with line=3, not line=4"):
        load_model(game_for(f"{ROW}(line=4)", "moved"), "moved")

    tuned = plan_run([f"game={ROW}", "run.from_model=moved", "game.params.line=4"])
    assert tuned.game.params == {"rows": 4, "line": 4}


def test_a_model_or_a_run_of_another_version_is_refused(cli, refused, tmp_path):
    assert cli("train", f"game={ROW}", *QUICK).status == 0
    rules = tmp_path / "run" / "game" / "game.py"
    rules.write_text(rules.read_text().replace("version = 1", "version = 2"))
    message = "is for version 1 of the rules of in_a_row, but they are now at version 2"
    assert f"the model {message}" in refused("match", "run/game", "run", "random")
    assert f"the run {message}" in refused("resume", "run", "--trust")
    assert load_config(["game=run/game"]).game.version == 2


def test_what_was_stored_with_no_version_is_of_version_one(refused, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests" / "released" / "format1", tmp_path / "run")
    game = make_game(zerodojo.load("run").game)
    monkeypatch.setattr(game, "version", 2)
    assert "the run is for version 1" in refused("resume", "run")
    assert "the model is for version 1" in refused("match", game.name, "run", "random")


def test_a_game_of_cards_is_trained_and_played_with_the_other_hand_unseen(cli):
    tricks = ROOT / "examples" / "tricks.py"
    assert cli("train", f"game={tricks}", *QUICK).status == 0
    result = zerodojo.match(str(tricks), zerodojo.load("run"), "random", games=4, simulations=8)
    assert result.wins + result.losses == 4
    out = cli("play", tricks, "--model", "run", "--second", "--simulations", 8).out
    assert re.search(r"zerodojo plays (\w\d)\s+Tricks: 0 to 0. Led: \1. Your hand:( \w\d){7}", out)


def test_a_game_of_chance_for_one_player_is_learned(cli):
    name = f"{ROOT / 'tests' / 'toy_games.py'}:HigherOrLower"
    assert cli("train", f"game={name}", *QUICK, "stop.steps=150").status == 0
    (result,) = map(json.loads, cli("eval", name, "--model", "run", "--json").out.splitlines())
    assert result["score"] > 0.8 > 0.65 > result["untrained"]["score"]


def test_a_puzzle_from_a_table_is_trained_generated_and_solved(cli, tmp_path):
    assert (
        cli("train", f"game={QUEENS}", *QUICK, "net=constraint", "replay.min_positions=20").status
        == 0
    )
    puzzles = cli("generate", QUEENS, "--level", 3, "--count", 3).out
    (tmp_path / "puzzles.txt").write_text(puzzles)
    found = cli("solve", QUEENS, "puzzles.txt", "--model", "run", "--json").out.splitlines()
    assert [json.loads(line)["solution"] for line in found] == puzzles.split()[1::2]


def test_an_openspiel_game_is_trained_and_played(cli, refused):
    assert cli("train", "game=openspiel", "game.name=tic_tac_toe", *QUICK).status == 0
    out = cli("match", "openspiel:tic_tac_toe", "run", "random", "--games", 20, "--json").out
    assert (json.loads(out)["losses"], json.loads(out)["wins"] > 5) == (0, True)
    assert "needs a game.name" in refused("train", "game=openspiel")
    for spelling in (
        ["game=openspiel:go(board_size=5)"],
        ["game=openspiel", "game.name=go(board_size=5)"],
    ):
        assert load_config(spelling).game.make().observation_shape[1:] == (5, 5)


@pytest.mark.slow
def test_a_sweep_may_go_over_files():
    runs = swept_runs([f"game={DOTS},{QUEENS}"])
    assert [load_config(run).net.kind for run in runs] == ["sparse", "constraint"]
    runs = swept_runs([f"game={ROW}", "game.params.rows=4,5"])
    assert [load_config(run).game.make().actions for run in runs] == [24, 30]


def test_faulty_rules_are_refused_before_anything_is_written(cli, refused, tmp_path):
    (tmp_path / "bad.py").write_text(DOTS.read_text().replace("states.copy(), st", "states, st"))
    assert "step changes its input" in refused("train", "game=bad.py", *QUICK)
    assert not (tmp_path / "run").exists()
    status, out, _ = cli("check-game", "bad.py")
    assert (status, "moves so far" in out) == (1, True)


@pytest.mark.parametrize("name", ["games.py", "learner/__init__.py", "conf/__init__.py"])
def test_a_users_own_module_of_the_name_of_a_folder_of_ours_stays_theirs(tmp_path, name):
    (file := tmp_path / name).parent.mkdir(exist_ok=True)
    file.write_text("OWNER = 'user'")
    module = file.relative_to(tmp_path).parts[0].removesuffix(".py")
    code = f"""import {module}, zerodojo.run.config.loading as loading
print({module}.OWNER, loading.load_config(["game=connect4"]).game.name)"""
    said = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert said == "user connect4\n"
