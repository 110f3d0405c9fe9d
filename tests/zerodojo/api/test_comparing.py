"""Tournaments, comparisons, a run's own rating, and what can be got out of a run."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

import zerodojo
from tests.runs import SMALL, SMALL_BUT_THE_NET
from tests.support import ROOT, json_lines
from zerodojo.actors.arena.ratings import Ratings
from zerodojo.api import comparing, tournaments
from zerodojo.api.runs import Request, train_here
from zerodojo.run.models import shipped_file

INLINE = ("cluster=inline", "replay.backend=sqlite")
QUICK = (*SMALL, *INLINE, "stop.steps=2")
RATED = (
    *("evaluation.every_seconds=0.5", "evaluation.games=6", "evaluation.final_games=8"),
    *("evaluation.simulations=0", "evaluation.opponents=[random,untrained,previous]"),
    "evaluation.pool=4",
)
FEW = "--games", "8", "--simulations", "0", "--json"


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    path = tmp_path_factory.mktemp("runs") / "<b>all"
    overrides = *SMALL, *INLINE, *RATED, "stop.steps=2,120", "seed=0,1", f"run.dir={path}"
    train_here(Request(overrides, True), lambda _: None)
    return path


@pytest.fixture
def one_core(monkeypatch):
    monkeypatch.setattr(tournaments, "usable_cores", lambda: 1)


@pytest.mark.slow
def test_a_tournament_ranks_models_budgets_and_baselines_alike_on_any_cores(cli, monkeypatch):
    players = "random", "shipped@0", "rollouts@20", "shipped@32", ROOT / "examples/lookahead.py"
    monkeypatch.setattr(tournaments, "usable_cores", lambda: 2)
    rows = json_lines(cli("tournament", "connect4", *players, "--games", 70, "--json").out)
    assert [rows[at]["player"] for at in (0, 1, 4)] == ["shipped@32", "shipped@0", "random"]
    assert np.mean([(row["elo"], row["score"]) for row in rows], 0) == pytest.approx(
        (0, 0.5), abs=0.1
    )
    assert all(row["games"] == 280 for row in rows)
    assert rows[4]["elo"] < rows[4]["elo_interval"][1] < rows[0]["elo_interval"][0] < rows[0]["elo"]
    monkeypatch.setattr(tournaments, "usable_cores", lambda: 1)
    assert zerodojo.tournament("connect4", *players, games=70) == rows


def test_three_seats_and_a_player_entered_twice(one_core):
    entrants = "random", "max-tiles", "random"
    best, *rest = zerodojo.tournament("rummikub", *entrants, games=12, players=3)
    assert (best["player"], {row["player"] for row in rest}) == (
        "max-tiles",
        {"random", "random #2"},
    )


def test_a_large_field_plays_its_neighbours(one_core):
    rows = zerodojo.tournament("connect4", *["random"] * 15, games=2)
    assert {row["games"] for row in rows} == {24}


def test_one_run_stands_for_its_checkpoints(cli, sweep, one_core):
    rows = json_lines(cli("tournament", "connect4", sweep / "2", *FEW).out)
    steps = [row["steps"] for row in rows]
    assert (steps[0], steps[-1], steps) == (0, 120, sorted(set(steps)))
    assert len(steps) >= 4
    assert "Elo against training time" in (sweep / "2/tournament.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("tournament", "connect4", "random"), "2 to 200 players"),
        (("tournament", "sudoku", "shipped", "untrained"), "one player"),
        (("tournament", "connect4", "random", "absent"), "absent"),
        (("tournament", "connect4", "random@3", "shipped"), "no number of simulations"),
        (("tournament", "connect4", "random", "random", "--out", "a.png"), "takes a .html"),
        (("compare", "absent", "other"), "absent does not exist"),
        (("export", "connect4", "--out", "no/a.onnx"), "has no folder"),
        (
            (
                "export",
                "renju",
                "--model",
                shipped_file(zerodojo.make_game("connect4")),
                "--out",
                "a.onnx",
            ),
            "not renju",
        ),
        (("episodes", ".", "--out", "a.npz"), "not a run folder"),
        (("train", "game=connect4", "run.from_replay=absent"), "absent does not exist"),
        (("train", "game=connect4", "evaluation.opponents=[.]"), "model.safetensors"),
    ],
)
def test_bad_input_is_refused(refused, arguments, cause):
    assert cause in refused(*arguments)


def test_compare_groups_seeds_and_names_what_differs(cli, sweep, one_core):
    (found,) = json_lines(cli("compare", sweep, *FEW).out)
    groups = {group["name"]: group for group in found["groups"]}
    assert groups["stop.steps=120"]["runs"] == [str(sweep / "2"), str(sweep / "3")]
    assert groups["stop.steps=2"]["settings"] == {"stop.steps": 2}
    best, other = found["groups"]
    assert other["behind"] == pytest.approx(best["value"] - other["value"], abs=0.01)
    assert "behind" not in best
    page = (sweep / "compare.html").read_text()
    assert ("Policy loss" in page, found["verdict"][0] in page, "<b>" in page) == (
        True,
        True,
        False,
    )
    out = cli("compare", sweep / "0", sweep / "2", *FEW[:-1]).out
    assert "Each setting has one seed" in out


def test_a_copy_of_a_run_is_no_further_seed(cli, sweep, one_core):
    shutil.copytree(sweep / "0", "copy")
    out = cli("compare", sweep / "0", "copy", sweep / "2", *FEW[:-1]).out
    assert "Each setting has one seed" in out


def test_a_damaged_pool_is_kept(cli, sweep):
    (shutil.copytree(sweep / "2", Path("run")) / "pool" / "ratings.json").write_text("{")
    members = {file.name: file.read_bytes() for file in Path("run").glob("pool/step-*")}
    assert "It is kept as run/pool.damaged-1" in cli("resume", "run", "stop.steps=1").err
    kept = {file.name: file.read_bytes() for file in Path("run").glob("pool.damaged-1/step-*")}
    assert (kept, len(kept)) == (members, 4)


@pytest.mark.parametrize(
    ("means", "error", "phrase"),
    [
        ([100, 110, -100, -110], 10, "a is better than b, by +210 Elo"),
        (
            [300, -100, 50, -250],
            10,
            "within the noise: +200 Elo (95% interval -875 to +1275). More seeds",
        ),
        ([20, 20, -20, -20], 30, "within the noise: +40 Elo (95% interval -19 to +99). More games"),
    ],
)
def test_a_lead_must_beat_the_noise_of_games_and_of_seeds(means, error, phrase):
    found = Ratings(np.array(means, float), error**2 * np.eye(4))
    _, (sentence,) = comparing._judge(
        [{"name": "a"}, {"name": "b"}], [[0, 1], [2, 3]], "elo", found, range(4)
    )
    assert phrase in sentence


@pytest.mark.slow
def test_puzzles_are_compared_by_their_solve_rates_and_other_games_not_at_all(cli, sweep, tmp_path):
    puzzle = *SMALL_BUT_THE_NET, *INLINE, "game=sudoku", "game.size=6", "stop.steps=1"
    puzzle += "replay.min_positions=10", "learner.learning_rate=1e-6"
    assert (
        cli("train", "-m", *puzzle, "run.from_model=choice(untrained,shipped)", "run.dir=s").status
        == 0
    )
    found = zerodojo.compare("s", games=20)
    assert found.verdict[0].startswith("run.from_model=shipped is better than")
    assert found.groups[0]["value"] > 0.9
    shutil.copytree("s/0", "s/2", ignore=shutil.ignore_patterns("model.*"))
    mixed = zerodojo.compare("s", sweep / "0")
    assert [one[-12:] for one in mixed.verdict] == ["is left out.", "ot compared."]
    assert (tmp_path / "compare.html").exists()


def test_a_run_is_rated_against_a_pool_that_survives_its_store(cli, sweep, tmp_path):
    run = zerodojo.Run(shutil.copytree(sweep / "2", tmp_path / "run"))
    rated = [row for row in run.metrics if "rating/pool" in row]
    assert (rated[0]["rating/pool"], len(rated) > 4) == (0, True)
    assert rated[-1]["rating/pool"] == run.summary["rating"]["elo"] < rated[-1]["rating_high/pool"]
    assert run.summary["strength"]["after"].keys() == {"vs_random", "vs_untrained", "vs_previous"}
    before = json.loads((run.path / "pool/ratings.json").read_text())["steps"]
    assert (len(before), len(list(run.path.glob("pool/step-*")))) == (4, 4)
    run.clean()
    assert cli("resume", "run", "stop.steps=1", "evaluation.pool=9").status == 0
    assert json.loads((run.path / "pool/ratings.json").read_text())["steps"] == [*before, 121]


def test_a_fixed_model_is_an_opponent_and_a_clean_sweep_always_rates_the_same(cli, sweep, tmp_path):
    shutil.copy(sweep / "2/model.safetensors", "old.safetensors")
    facing = "evaluation.opponents=[shipped@64]", "curriculum.baseline=old.safetensors"
    assert cli("train", *QUICK, *RATED, *facing, "run.dir=run").status == 0
    (tmp_path / "old.safetensors").unlink()
    shutil.move("run", "moved")
    assert cli("resume", "moved", "evaluation.final_games=20").status == 0
    strength = zerodojo.Run("moved").summary["strength"]
    assert strength["after"].keys() == {"vs_shipped@64", "vs_old"}
    lost = [strength[stage]["vs_shipped@64"] for stage in ("before", "after")]
    assert [(one["losses"], one["elo"]) for one in lost] == [(8, -921.3), (20, -921.3)]


def test_a_checkpoint_is_a_player_in_every_command(cli, sweep, tmp_path):
    (tmp_path / "positions").write_text("44")
    for file in (zerodojo.Run(sweep / "2").checkpoints[0], next(sweep.glob("2/pool/step-*"))):
        for command in (
            ("match", "connect4", f"{file}@2", "random", "--games", 2),
            ("analyze", "connect4", "positions", "--player", f"{file}@2"),
            ("eval", "connect4", "--model", f"{file}@2", "--games", 1),
            ("export", "connect4", "--model", file, "--out", "a.onnx"),
        ):
            assert cli(*command).status == 0
        assert cli("play", "connect4", "--player", f"{file}@2", typed="4\nquit\n").status == 0


ALONE = """
import os, sys
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import numpy, onnxruntime
session = onnxruntime.InferenceSession("a.onnx")
logits, values = session.run(["logits", "values"], {"observations": numpy.load("seen.npy")})
assert "zerodojo" not in sys.modules
numpy.savez("found.npz", logits=logits, values=values)
"""


@pytest.mark.parametrize("net", ["conv", pytest.param("own", marks=pytest.mark.slow)])
def test_an_exported_file_gives_what_predict_gives(cli, sweep, tmp_path, net):
    source = "own" if net == "own" else sweep / "2"
    if net == "own":
        own = f"net={ROOT / 'examples/transformer.py'}", "inference.backend=torch", "stop.steps=2"
        assert cli("train", *SMALL_BUT_THE_NET, *INLINE, *own, "run.dir=own").status == 0
    assert cli("export", "connect4", "--model", source, "--out", "a.onnx").status == 0
    assert str(tmp_path).encode() not in (tmp_path / "a.onnx").read_bytes()
    positions = list(zerodojo.read_positions("connect4", "-\n4453\n111111"))
    np.save("seen.npy", [one.observation for one in positions])
    subprocess.run([sys.executable, "-c", ALONE], check=True)
    found, model = np.load("found.npz"), zerodojo.load(source)
    policy, value = model.predict(positions)
    weights = np.exp(found["logits"]) * (policy > 0)
    assert (policy[2, 0], (policy > 0).sum()) == (0, 20)
    assert policy == pytest.approx(weights / weights.sum(axis=1, keepdims=True), abs=1e-4)
    assert value == pytest.approx(found["values"][:, 0], abs=1e-4)
    assert model.predict("4453").value == pytest.approx(value[1:2], abs=1e-5)


def test_predict_refuses_what_it_cannot_answer():
    model = zerodojo.load("connect4")
    assert model.predict([]).policy.shape == (0, 7)
    for positions, cause in ((["4", "1212121"], "line 2: no player"), (["48"], "line 1")):
        with pytest.raises(zerodojo.InputError, match=cause):
            model.predict(positions)
    with pytest.raises(zerodojo.InputError, match="renju"):
        model.predict([zerodojo.new_game("renju")])


def test_episodes_are_whole_games_in_every_form(cli, sweep):
    run, game = zerodojo.Run(sweep / "2"), zerodojo.make_game("connect4")
    episodes = list(run.episodes())
    assert (len(episodes), len({one.id for one in episodes})) == (run.summary["episodes"],) * 2
    for name in ("a.jsonl", "a.npz"):
        assert (
            json_lines(cli("episodes", run.path, "--out", name, "--last", 50, "--json").out)[0][
                "episodes"
            ]
            == 50
        )
    arrays, records = np.load("a.npz"), json_lines(Path("a.jsonl").read_text())
    assert (
        arrays["ids"].tolist()
        == [one["id"] for one in records]
        == [one.id for one in episodes[-50:]]
    )
    assert arrays["observations"].shape == (arrays["lengths"].sum(), *game.observation_shape)
    assert arrays["policies"].sum(axis=1) == pytest.approx(1, abs=1e-3)
    assert any(len(one["moves"]) > len(one["steps"]) for one in records)
    for episode, record in zip(episodes[-50:], records, strict=True):
        state = episode.states[:1]
        for move in record["moves"]:
            state, rewards, done = game.step(state, np.array([game.parse_move(state[0], move)]))
        assert (done[0], rewards[0].tolist()) == (True, record["returns"])


@pytest.mark.parametrize(
    "game",
    [
        pytest.param(("game=gomoku", "game.size=9"), marks=pytest.mark.slow),
        (f"game={ROOT / 'examples/pig.py'}",),
        ("game=openspiel:tic_tac_toe",),
        pytest.param(("game=rummikub",), marks=pytest.mark.slow),
        pytest.param(("game=sudoku", "game.size=4"), marks=pytest.mark.slow),
    ],
)
def test_any_games_episodes_can_be_written(cli, game):
    options = *SMALL_BUT_THE_NET, *INLINE, *game, "stop.steps=1", "actors.games=8"
    assert cli("train", *options, "replay.min_positions=20", "run.dir=run").status == 0
    run = zerodojo.Run("run")
    assert run.save_episodes("a.jsonl") == run.save_episodes("a.npz") >= run.summary["episodes"] > 0
    if game[0] == "game=gomoku":
        count = run.save_episodes("a.sgf")
        ends = list(zerodojo.read_positions("gomoku", run.path.with_name("a.sgf")))
        assert [one.over for one in ends] == [one.ended for one in run.episodes()]
        assert len(ends) == count


def test_a_new_run_learns_from_anothers_replay_without_counting_it(
    cli, refused, sweep, redis_program
):
    source = zerodojo.Run(sweep / "2")
    options = *QUICK, f"run.from_replay={source.path}", "replay.min_window=10", "stop.steps=20"
    assert "other settings under game" in refused("train", *options, "game=renju")
    assert cli("train", *options, "replay.backend=redis", "run.dir=run").status == 0
    run = zerodojo.Run("run")
    assert (run.summary["steps"], run.summary["episodes"]) == (20, 0)
    assert [one.id for one in run.episodes()] == [one.id for one in source.episodes()]
    assert yaml.safe_load((run.path / "config.yaml").read_text())["replay"]["min_window"] > 10
    run.clean()
    assert "no episodes" in refused("episodes", "run", "--out", "a.npz")


@pytest.mark.slow
def test_a_running_runs_episodes_can_be_read(start):
    run = start("train", *SMALL, "cluster=inline", "replay.backend=redis", "run.dir=run")
    run.wait_for_more("episodes", 10)
    assert len(list(zerodojo.Run(run.run_dir).episodes(last=10))) == 10
    run.stop()
