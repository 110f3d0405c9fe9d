"""The commands, environments and training of Renju, Gomoku and Rummikub."""

import json
import re

import pytest
from pettingzoo.test import api_test

from tests.support import json_lines
from zerodojo import make_game
from zerodojo.api.reading import read_entries
from zerodojo.interop.envs.aec import make_aec_env

TINY = (
    *("cluster=inline", "replay.backend=sqlite", "wandb.mode=disabled", "stop.steps=6"),
    *("actors.games=8", "search.simulations=8", "replay.min_positions=30", "learner.batch_size=8"),
    *("evaluation.final_games=2", "evaluation.simulations=0", "run.dir=run"),
)


def analyze(cli, tmp_path, game, text, *options):
    (tmp_path / "positions").write_text(text)
    status, out, err = cli("analyze", game, "positions", "--json", *options)
    assert (status, err) == (0, "")
    return json_lines(out)


@pytest.mark.parametrize("options", [(), ("--simulations", 0), ("--player", "patterns")])
def test_analyze_renju_blocks_and_lists_the_forbidden_points(cli, tmp_path, options):
    text = "f8 a1 g8 a2 h6 a3 h7 a4\na1 b1 a2 b2 a3 b3 a4 b4 a5\n"
    block, over = analyze(cli, tmp_path, "renju", text, *options)
    assert (block["best"], block["line"][0]) == ("a5", "a5")
    assert (block["forbidden"], block["fouls"]) == (["h8"], {"h8": "double-three"})
    assert (over["best"], over["fouls"]) == (None, {"a6": "overline"})


def test_analyze_gomoku_follows_the_rule_and_the_size(cli, tmp_path):
    text = '{"black": "a17 b17 c17 e17 f17", "white": "a1 a2 a3 a4", "to_move": "black"}'
    for rule, best in (("freestyle", "d17"), ("standard", "a5")):
        (found,) = analyze(cli, tmp_path, "gomoku", text, "--rule", rule, "--size", 20)
        assert (found["best"], "forbidden" in found) == (best, False)


def test_play_renju_says_why_a_point_is_forbidden_and_saves_the_game(cli, tmp_path):
    typed = "f8\ng8\nh6\nh7\nh8\nh7\nz1\nquit\n"
    out = cli(
        "play", "renju", "--player", "random", "--seed", 1, "--save", "g.psq", typed=typed
    ).out
    for phrase in ("it makes a double three", "* is forbidden", "h7 is taken", "off the 15x15"):
        assert phrase in out
    game = make_game("renju")
    (entry,) = read_entries(game, tmp_path / "g.psq")
    assert (game.stones(entry.state[None]) > 0).sum() == 8


@pytest.mark.parametrize(("name", "files"), [("games.sgf", 1), ("games.psq", 6)])
def test_a_match_plays_the_openings_and_their_symmetries_and_saves_them(cli, tmp_path, name, files):
    (tmp_path / "book").write_text("2,0, 1,-1, 4,0\n")
    options = "--games", 6, "--openings", "book", "--save", name, "--json"
    (result,) = json_lines(cli("match", "renju", "patterns", "random", *options).out)
    assert result["wins"] == 6
    game, paths = make_game("renju"), sorted(tmp_path.glob("games*"))
    finals = [entry.state for path in paths for entry in read_entries(game, path)]
    assert (len(paths), len(finals)) == (files, 6)
    assert not any(game.legal(state[None]).any() for state in finals)
    for state, stone in zip(finals[::2], ("l8", "h4", "d8"), strict=True):
        assert game.stones(state[None])[0, game.parse_move(game.parse("-"), stone)] == 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("match renju random random --size 21", "must be 9 to 20"),
        ("match renju random random --rule standard", "cannot be set"),
        ("match gomoku random random --rule caro", "freestyle or standard"),
        ("match renju random random --save games.doc", ".sgf, .psq, .jsonl or .txt"),
        ("match renju random random --openings missing", "No such file"),
        ("match renju shipped random --seconds 0", "--seconds must be"),
        ("match rummikub random random --players 5", "must be 2 to 4"),
        ("match connect4 patterns random", "patterns"),
        ("train game=rummikub algo=dqn", "dqn"),
        ("train game=rummikub net=conv", "must be tiles"),
    ],
)
def test_what_cannot_work_is_refused(refused, words, cause):
    assert cause in refused(*words.split())


@pytest.mark.parametrize(
    ("game", "rival", "simulations"),
    [("renju", "patterns", 8), ("gomoku", "patterns", 8), ("rummikub", "untrained", 8)],
)
def test_the_shipped_model_beats_its_baseline(cli, game, rival, simulations):
    options = "--games", 30, "--simulations", simulations, "--json"
    (result,) = json_lines(cli("match", game, "shipped", rival, *options).out)
    assert result["score"] > 0.55


@pytest.mark.parametrize("player", ["shipped", "max-tiles"])
def test_analyze_rummikub_says_what_to_play_and_how_to_lay_it_out(cli, tmp_path, player):
    table = [["k1", "k2", "k3"], ["r5", "r6", "r7"]]
    rows = [{"rack": ["k4"]}, {"rack": ["b9"], "opponents": [5, 7]}]
    text = "".join(json.dumps(row | {"table": table, "opened": True}) + "\n" for row in rows)
    out, stuck = analyze(cli, tmp_path, "rummikub", text, "--player", player)
    assert out["best"] == {"play": ["k4"], "table": [table[1], [*table[0], "k4"]]}
    assert stuck["best"] == {"play": [], "table": table}
    assert "best play k4" in cli("analyze", "rummikub", "positions", "--player", player).out


def test_play_rummikub_checks_each_turn_and_never_shows_the_other_rack(cli):
    typed = "x1\nj j j\nhint\n" + "draw\n" * 100
    out = cli("play", "rummikub", "--player", "max-tiles", "--seed", 1, typed=typed).out
    for phrase in ("unknown tile 'x1'", "your rack has", "Try ", "initial meld needs 30"):
        assert phrase in out
    sizes = [len(line.split()) - 2 for line in out.splitlines() if line.startswith("Your rack")]
    assert sizes == sorted(sizes)
    assert (sizes[0], out.splitlines()[-1]) == (14, "You lose.")


def test_every_player_can_play_rummikub_with_four(cli, tmp_path):
    options = "--players", 4, "--games", 4, "--simulations", 8, "--json"
    assert json_lines(cli("match", "rummikub", "shipped", "random", *options).out)[0]["wins"] > 0
    text = '{"rack": "k11 k12 k13"}'
    (found,) = analyze(cli, tmp_path, "rummikub", text, "--player", "rollouts")
    assert found["best"]["play"] == ["k11", "k12", "k13"]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["connect4", "renju", "gomoku", "rummikub"])
def test_pettingzoo_accepts_the_environment(name):
    env = make_aec_env(name, render_mode="ansi")
    api_test(env, num_cycles=150)
    env.reset(seed=0)
    assert env.render()


def test_an_illegal_move_loses_in_pettingzoo():
    env = make_aec_env("renju")
    env.reset()
    env.step(0)
    env.step(0)
    assert (env.rewards, env.terminations["player_0"]) == ({"player_0": 0, "player_1": -1}, True)


@pytest.mark.parametrize(
    "overrides",
    [
        pytest.param(
            "game=renju game.size=11 net=conv net.planes=4 net.width=8 curriculum=uniform",
            marks=pytest.mark.slow,
        ),
        pytest.param(
            "game=gomoku game.rule=standard game.size=9 run.from_model=shipped",
            marks=pytest.mark.slow,
        ),
        "game=renju game.size=9 net=conv net.width=8 inference.backend=onnx-int8",
        "game=renju game.size=9 algo=dqn net.width=8",
        "game=rummikub game.players=3 actors.player_counts=[2,3] net.width=8 actors.random_steps=3",
    ],
)
def test_a_short_run_trains_a_model_that_plays(cli, overrides):
    status, out, err = cli("train", *overrides.split(), *TINY, "--json")
    assert status == 0, err
    (summary,) = json_lines(out)
    assert summary["steps"] == 6
    options = "--games", 2, "--simulations", 2, "--json"
    (result,) = json_lines(cli("match", summary["game"], "run", "random", *options).out)
    assert result["distinct_games"] == 2


def test_play_keeps_the_score_over_rounds(cli):
    options = "--player", "max-tiles", "--seed", 1, "--rounds", 2
    out = cli("play", "rummikub", *options, typed="hint\n" + "draw\n" * 200).out
    first, second = map(int, re.findall(r"You scored (-\d+)", out))
    assert f"After round 1 of 2: you {first}, zerodojo +{-first}." in out
    assert f"After round 2 of 2: you {first + second}, zerodojo +{-first - second}." in out
