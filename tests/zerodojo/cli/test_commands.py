import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import ANY

import numpy as np
import pytest
import safetensors.numpy

from tests.support import ROOT, json_lines
from zerodojo import make_game
from zerodojo.base import container
from zerodojo.games.registry import game_names
from zerodojo.learner.nets.build import untrained_model
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.run.models import load_model


@pytest.fixture
def puzzles(cli, tmp_path):
    made = json_lines(cli("generate", "sudoku", "--level", 4, "--count", 12, "--json").out)
    (tmp_path / "puzzles.txt").write_text("".join(one["puzzle"] + "\n" for one in made))
    return made


def solve(cli, *options):
    status, out, err = cli("solve", "sudoku", "puzzles.txt", "--json", *options)
    assert (status, err) == (0, "")
    return json_lines(out)


def test_generate_depends_on_the_seed_alone(cli):
    one, same, other = (cli("generate", "sudoku", "--count", 3, "--seed", s).out for s in (1, 1, 2))
    assert one == same != other
    assert len(one.splitlines()) == 3


@pytest.mark.parametrize("method", ["net", "search", "hybrid", "exact"])
def test_the_shipped_model_solves_expert_puzzles(cli, puzzles, method):
    found = solve(cli, "--method", method, "--simulations", 8)
    assert [one["puzzle"] for one in found] == [one["puzzle"] for one in puzzles]
    solved = [pair for pair in zip(found, puzzles, strict=True) if pair[0]["status"] == "solved"]
    assert len(solved) >= 9
    for one, made in solved:
        assert one["solution"] == made["solution"]
        assert (one["evaluations"] == 0) == (method == "exact")


def test_a_plain_network_is_called_once_a_move_and_a_looped_one_counts_its_loops(cli, puzzles):
    def counts(*options):
        found = solve(cli, "--method", "net", "--steps", *options)
        assert len(found) == len(puzzles)
        return np.array([(len(one["steps"]), one["evaluations"]) for one in found]).T

    plain = untrained_model(make_game("sudoku"), NetSettings("constraint", blocks=1, width=8))
    Path("plain").write_bytes(plain.to_bytes())
    moves, calls = counts("--model", "plain", "--loops", 9)
    assert (moves > 0).all() and calls.tolist() == moves.tolist()
    moves, loops = counts("--loops", 3)
    assert ((loops >= 3) & (loops <= 3 * moves) & (loops % 3 == 0)).all()
    _, loops = counts()
    assert ((loops >= 8) & (loops % 8 == 0)).all()


@pytest.mark.parametrize("options", [("net", "--model", "untrained"), ("logic",)])
def test_a_method_never_falls_back_to_another(cli, puzzles, options):
    found = solve(cli, "--method", *options)
    assert {(one["status"], one["solution"]) for one in found} == {("failed", None)}


@pytest.mark.parametrize("method", ["net", "search", "logic", "hybrid", "exact"])
def test_odd_puzzles_get_an_answer_and_a_faulty_line_costs_no_other(cli, puzzles, tmp_path, method):
    full, dead = puzzles[0]["solution"], "12345678." + "." * 8 + "9" + "." * 63
    (tmp_path / "odd.txt").write_text("\n".join([full, "123", "11" + "." * 79, dead]))
    status, out, err = cli("solve", "sudoku", "odd.txt", "--method", method, "--json")
    assert [one["status"] for one in json_lines(out)] == ["solved", "unsolvable", "unsolvable"]
    assert status == 2
    assert err.startswith("error: odd.txt, line 2: ")


def test_published_unsolvable_puzzles_are_called_so(cli, data):
    out = cli("solve", "sudoku", data / "sudoku" / "unsolvable.txt", "--json").out
    assert [one["status"] for one in json_lines(out)] == ["unsolvable"] * 7


@pytest.mark.parametrize("player", [(), ("--simulations", 0), ("--player", "rollouts")])
def test_analyze_wins_and_blocks(cli, tmp_path, player):
    (tmp_path / "positions.txt").write_text("112233 ignored\n1212121\n11223\n")
    win, over, block = json_lines(
        cli("analyze", "connect4", "positions.txt", "--json", *player).out
    )
    assert (win["best"], block["best"]) == ("4", "4")
    assert win["value"] > 0.5
    empty = {key: {} for key in ("policy", "visits", "q", "prior")}
    assert over == {"best": None, "value": None, "line": [], **empty}


def test_a_match_reports_the_first_players_side_and_repeats_with_its_seed(cli):
    command = (
        "match",
        "connect4",
        "shipped",
        "untrained",
        "--games",
        20,
        "--simulations",
        8,
        "--json",
    )
    (result,) = json_lines(cli(*command).out)
    assert result["wins"] + result["draws"] + result["losses"] == 20
    assert 0.5 < result["interval"][0] < result["score"] <= result["interval"][1]
    assert result["distinct_games"] >= 10
    assert json_lines(cli(*command).out) == [result | {"cpu_seconds_per_move": ANY}]


def test_eval_shows_the_model_beside_the_untrained_network(cli):
    rows = json_lines(cli("eval", "sudoku", "--games", 10, "--json").out)
    assert [row["test"] for row in rows] == ["level_1", "level_2", "level_3", "level_4"]
    assert all(row["score"] > row["untrained"]["score"] + 0.5 for row in rows)


def test_play_explains_bad_moves_and_ends_with_a_verdict(cli):
    typed = "9\nundo\nhint\n4\nundo\n" + "".join(f"{column}\n" * 6 for column in "1726354")
    status, out, _ = cli("play", "connect4", "--simulations", 64, typed=typed)
    assert status == 0
    for phrase in ("'9' is not a legal move", "nothing to undo", "Try ", "zerodojo plays"):
        assert phrase in out
    assert out.endswith("You lose.\n")
    assert cli("play", "sudoku", typed="hint\n").out.count("Try r") == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("solve shogi puzzles.txt", "unknown game 'shogi'"),
        ("solve connect4 puzzles.txt", "for puzzles"),
        ("solve sudoku absent.txt", "absent.txt: No such file"),
        ("solve sudoku .", "Is a directory"),
        ("solve sudoku puzzles.txt --method magic", "--method must be one of"),
        ("solve sudoku puzzles.txt --simulations -1", "--simulations"),
        ("solve sudoku puzzles.txt --model absent", "absent: No such file"),
        ("solve sudoku puzzles.txt --model puzzles.txt", "not a zerodojo model"),
        ("generate sudoku --level 5", "--level must be between 1 and 4"),
        ("match sudoku random random", "one player"),
        ("match connect4 random random --games 0", "--games"),
        ("report .", "not a run folder"),
        ("resume absent", "does not exist"),
        ("frobnicate", "frobnicate"),
    ],
)
def test_bad_input_gets_one_line_and_status_two(refused, puzzles, arguments, cause):
    assert cause in refused(*arguments.split())


def test_a_foreign_or_damaged_model_is_refused(refused, puzzles, tmp_path):
    model = load_model(make_game("sudoku"), None)
    whole = model.to_bytes()
    files = {
        "for connect4, not sudoku": load_model(make_game("connect4"), None).to_bytes(),
        "not a zerodojo model": safetensors.numpy.save({"weight": np.zeros(3)}),
        "cut short": whole[:-10],
        "checksum": whole[:-4] + b"\x01\x02\x03\x04",
        "needs a newer zerodojo": container.pack("model", 2, model.weights, {}),
        "do not fit": replace(model, net=replace(model.net, blocks=60)).to_bytes(),
        "not finite": replace(model, weights={"odds.bias": np.float32([np.nan])}).to_bytes(),
    }
    for cause, data in files.items():
        (tmp_path / "other.safetensors").write_bytes(data)
        assert cause in refused("solve", "sudoku", "puzzles.txt", "--model", "other.safetensors")


@pytest.mark.parametrize("name", game_names())
def test_a_shipped_model_is_small_and_says_where_it_came_from(name):
    assert (ROOT / "zerodojo" / "shipped" / f"{name}.safetensors").stat().st_size <= 5_000_000
    info = load_model(make_game(name), None).info
    assert info["config"]["game"]["name"] == name
    assert info["config"]["seed"] == info["seed"]
    assert len(info["commit"]) == 40
    assert info["training_seconds"] > 0


def test_solving_from_a_pipe_loads_neither_ray_nor_torch(puzzles):
    command = [sys.executable, "-X", "importtime", "-m", "zerodojo", "solve", "sudoku", "-"]
    done = subprocess.run(
        command, input=puzzles[0]["puzzle"], capture_output=True, text=True, check=True
    )
    assert puzzles[0]["solution"] in done.stdout
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numba" in loaded
    assert not loaded & {"ray", "torch", "redis", "wandb"}


def test_bench_times_the_network_that_train_would_use(cli):
    small = "net.width=16", "actors.games=8", "learner.batch_size=8", "search.simulations=4"
    playing, training = json_lines(cli("bench", *small, "--seconds", 0, "--json").out)
    assert (playing["backend"], training["test"]) == ("numba", "training")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["train", "game=connect4", "seed=" + "[" * 3_000 + "]" * 3_000], "nests more than 20"),
        (["train", "game=connect4", "seed=" + "9" * 5_000], "more than 300 digits"),
        (["resume", "x" * 100_000], "too long"),
        (["x" * 100_000], "No such command"),
        (["play", "connect4", "--player", "~no-such-user/x"], "no user has that name"),
    ],
)
def test_an_argument_past_a_limit_gets_a_short_refusal(refused, words, cause):
    assert cause in (message := refused(*words)) and len(message) < 300
