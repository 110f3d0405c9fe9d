"""An output replaces only an earlier one of its own kind, unless it is forced."""

import shutil
from pathlib import Path

import pytest

import zerodojo
from tests.support import ROOT

PUZZLE = "12.4.4122143432."
ONE_GAME = "--games", 2, "--simulations", 0
OUTPUTS = {
    "a.onnx": ("export", "connect4", "--model", "a", "--out", "a.onnx"),
    "a.jsonl": ("episodes", "a", "--out", "a.jsonl"),
    "a.npz": ("episodes", "a", "--out", "a.npz"),
    "a.html": ("tournament", "connect4", "a", "random", *ONE_GAME, "--out", "a.html"),
    "compare.html": ("compare", "a", "b", "--games", 0),
    "a/report.html": ("report", "a"),
    "a.png": ("solve", "sudoku", "puzzle.txt", "--method", "qubo", "--plot", "a.png"),
}
NEVER_REPLACED = {
    "a.sgf": ("match", "gomoku", "random", "random", "--games", 2, "--save", "a.sgf"),
    "a.txt": ("qubo", "sudoku", "puzzle.txt", "--out", "a"),
}


@pytest.fixture(autouse=True)
def inputs(cli, monkeypatch):
    monkeypatch.setattr("zerodojo.api.tournaments.usable_cores", lambda: 1)
    for name in "ab":
        shutil.copytree(ROOT / "tests" / "released" / "format1", name)
    Path("puzzle.txt").write_text(PUZZLE)


@pytest.mark.parametrize(("name", "command"), (OUTPUTS | NEVER_REPLACED).items())
def test_another_file_is_replaced_only_by_force(cli, refused, name, command):
    (file := Path(name)).write_text("my only copy")
    assert "--force" in refused(*command)
    assert file.read_text() == "my only copy"
    assert cli(*command, "--force").status == 0
    assert file.read_bytes() != b"my only copy"
    assert cli(*command).status == (0 if name in OUTPUTS else 2)


def test_a_file_of_ours_for_another_purpose_is_kept(cli, refused):
    assert cli("report", "a").status == cli(*OUTPUTS["compare.html"]).status == 0
    assert "--force" in refused("episodes", "a", "--out", "a/metrics.jsonl")
    assert "--force" in refused("compare", "a", "b", "--games", 0, "--out", "a/report.html")
    assert "--force" in refused(*OUTPUTS["a.html"][:-1], "compare.html")


def test_a_model_is_saved_over_no_file_but_a_saved_model():
    model = zerodojo.load("a")
    for _ in range(2):
        model.save("saved.safetensors")
        model.save("a/best.safetensors")
    for path in ("puzzle.txt", "b/model.safetensors", zerodojo.Run("b").checkpoints[0]):
        with pytest.raises(zerodojo.InputError, match="replace it with force"):
            model.save(path)
    model.save("puzzle.txt", force=True)
    assert Path("puzzle.txt").read_bytes() == model.to_bytes()
