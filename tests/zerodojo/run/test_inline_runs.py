"""Whole runs in one process."""

import json
import shutil

import numpy as np
import pytest

import zerodojo
from tests.runs import SMALL, SMALL_BUT_THE_NET, tensorboard_scalars
from tests.support import ROOT, json_lines
from zerodojo import make_game
from zerodojo.learner.checkpoint import Checkpoint
from zerodojo.run import store_host
from zerodojo.run.models import load_model
from zerodojo.run.tracking.metrics import read_rows

INLINE = (*SMALL, "cluster=inline")
SQLITE = (*INLINE, "replay.backend=sqlite", "run.dir=run")


def run(cli, *arguments):
    status, out, err = cli(*arguments, "--json")
    assert status == 0, err
    return json_lines(out)[-1]


def checkpoints(folder):
    return sorted((folder / "checkpoints").iterdir())


def newest(folder):
    return Checkpoint.from_bytes(checkpoints(folder)[-1].read_bytes())


@pytest.mark.parametrize(
    "options",
    [
        ("net=conv", "inference.backend=auto"),
        ("search=puct", "search.simulations=8", "net=sparse", "inference.backend=auto"),
        (
            "game=sudoku_constraint",
            "net=constraint",
            "curriculum.window=20",
            "replay.samples_per_position=1",
        ),
    ],
    ids=["conv-gumbel", "sparse-puct", "sudoku"],
)
def test_one_seed_and_a_step_limit_give_the_same_weights(cli, tmp_path, options):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        limits = f"run.dir={name}", f"seed={seed}", "stop.steps=30", "replay.backend=sqlite"
        assert run(cli, "train", *INLINE, *options, *limits)["steps"] == 30
    weights = (sorted(newest(tmp_path / name).average.items()) for name in "abc")
    first, same, other = (np.concatenate([one.ravel() for _, one in named]) for named in weights)
    assert np.array_equal(first, same)
    assert not np.array_equal(first, other)


def test_a_short_connect_four_run_beats_the_untrained_network(cli):
    measures = "evaluation.final_games=200", "evaluation.opponents=[untrained]"
    summary = run(cli, "train", *SQLITE, "stop.steps=400", *measures, "evaluation.simulations=0")
    assert summary["strength"]["before"]["vs_untrained"]["score"] == 0.5
    assert summary["strength"]["after"]["vs_untrained"]["interval"][0] > 0.75


@pytest.mark.slow
def test_a_short_sudoku_run_of_the_constraint_network_beats_the_untrained_one(cli):
    sudoku = (
        "game=sudoku_constraint",
        "net=constraint",
        "net.blocks=4",
        "curriculum.window=20",
        "evaluation.final_games=30",
    )
    summary = run(cli, "train", *SQLITE, *sudoku, "stop.steps=200")
    before, after = (
        summary["strength"][stage]["level_2"]["score"] for stage in ("before", "after")
    )
    assert before < 0.2
    assert after > 0.8


def test_the_default_sudoku_network_beats_its_untrained_self_and_keeps_its_level(cli):
    quiet = "evaluation.games=0", "evaluation.final_games=30", "wandb.mode=disabled"
    sudoku = "game=sudoku", "curriculum.window=20", "stop.steps=300"
    summary = run(cli, "train", *sudoku, *SQLITE[len(SMALL) :], *quiet)
    before, after = (summary["strength"][stage]["level_3"] for stage in ("before", "after"))
    assert zerodojo.load("run").net["loops"] > 0
    assert before["score"] < 0.2
    assert after["score"] > 0.7
    assert summary["level"] >= 3
    again = run(cli, "resume", "run", "stop.steps=1", "evaluation.final_games=0")
    assert again["level"] >= summary["level"]


@pytest.mark.parametrize("backend", ["redis", "sqlite"])
def test_resume_restores_the_optimizer_the_counters_and_the_replay(
    cli, tmp_path, redis_program, backend
):
    first = run(cli, "train", *INLINE, f"replay.backend={backend}", "run.dir=run", "stop.steps=40")
    shutil.move(tmp_path / "run", moved := tmp_path / "moved here")
    before = newest(moved)
    second = run(cli, "resume", moved, "stop.steps=1", "replay.backend=auto")
    after = newest(moved)
    assert (second["steps"], second["replay_backend"]) == (41, backend)
    assert after.optimizer["steps"][0] == 41
    assert second["episodes"] >= first["episodes"] > 0
    assert second["weights_version"] > first["weights_version"]
    assert read_rows(moved / "metrics.jsonl")[-1]["replay/positions"] == second["positions"]
    assert 0 < np.abs(after.weights["stem.weight"] - before.weights["stem.weight"]).max() < 0.02


def test_resume_refuses_what_would_spoil_the_run(cli, refused, tmp_path):
    run(cli, "train", *SQLITE, "stop.steps=5")

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = contents()
    assert "net.width cannot change" in refused("resume", "run", "net.width=8")
    assert "cannot change" in refused("resume", "run", "game=sudoku")
    assert "unknown key" in refused("resume", "run", "typo=1")
    assert "already exists" in refused("train", *SQLITE)
    assert contents() == before


def test_a_truncated_checkpoint_falls_back_to_the_one_before(cli, refused, tmp_path):
    run(cli, "train", *SQLITE, "stop.steps=10")
    run(cli, "resume", "run", "learner.checkpoint_seconds=1000")
    last = checkpoints(tmp_path / "run")[-1]
    last.write_bytes(last.read_bytes()[:-100])
    status, out, err = cli("resume", "run", "stop.steps=3", "--json")
    assert f"{last.name}: the checkpoint is cut short" in err
    assert (status, json_lines(out)[0]["steps"]) == (0, 13)

    for path in checkpoints(tmp_path / "run"):
        path.write_bytes(b"")
    assert "no checkpoint is usable" in refused("resume", "run")


def test_with_no_server_auto_says_that_it_uses_sqlite_and_redis_is_refused(
    cli, refused, monkeypatch
):
    monkeypatch.setattr(store_host, "find_server", lambda: None)
    assert "redis-server" in refused("train", *INLINE, "replay.backend=redis")
    _, out, err = cli("train", *INLINE, "stop.steps=1", "--json")
    assert json_lines(out)[0]["replay_backend"] == "sqlite"
    assert err.count("SQLite") == 1


def test_a_named_redis_is_used_and_its_password_is_kept_private(
    cli, refused, redis_server, tmp_path
):
    wrong = f"replay.url=redis://:wrong@127.0.0.1:{redis_server.port}"
    assert "cannot be used" in refused("train", *INLINE, wrong)
    url = f"replay.url={redis_server.url}"
    run(cli, "train", *INLINE, url, "run.dir=run", "stop.steps=5")
    status, _, err = cli("resume", "run")
    assert (status, "starts empty" in err) == (0, False)
    password = redis_server.url.split(":")[2].split("@")[0].encode()
    files = [path for path in (tmp_path / "run").rglob("*") if path.is_file()]
    (holder,) = [path for path in files if password in path.read_bytes()]
    assert holder.stat().st_mode & 0o077 == 0


def test_a_sweep_gives_each_run_a_folder(cli, refused, tmp_path):
    assert "seed must be" in refused("train", "-m", *SQLITE, "seed=1,-1")
    assert not (tmp_path / "run").exists()
    assert cli("train", "-m", *SQLITE, "stop.steps=2,3").status == 0
    summaries = [json.loads((tmp_path / f"run/{n}/summary.json").read_text()) for n in (0, 1)]
    assert [summary["steps"] for summary in summaries] == [2, 3]


def test_the_evaluator_reports_during_the_run_against_earlier_weights(cli, tmp_path):
    often = "evaluation.every_seconds=0.5", "evaluation.games=6", "evaluation.simulations=0"
    run(cli, "train", *SQLITE, "stop.steps=80", *often, "evaluation.opponents=[random,previous]")
    rows = [row for row in read_rows(tmp_path / "run/metrics.jsonl") if "elo/vs_previous" in row]
    assert len(rows) >= 2
    for row in rows:
        low, score, high = (row[f"strength{part}/vs_random"] for part in ("_low", "", "_high"))
        assert low <= score <= high


PUZZLE = (
    *SQLITE,
    "game=sudoku_constraint",
    "net=constraint",
    "game.size=4",
    "net.blocks=2",
    "curriculum.window=20",
)


@pytest.mark.parametrize(
    "options",
    [
        ("mode=pure", "reward=shaped"),
        ("net.attention_heads=2", "inference.backend=auto"),
        ("algo=dqn", "mode=pure", "reward=shaped", "algo.epsilon_decay=0.98"),
        ("actors.lanes=2",),
    ],
    ids=["pure-shaped", "attention", "dqn", "lanes"],
)
def test_each_way_to_train_beats_the_untrained_network(cli, options):
    summary = run(cli, "train", *PUZZLE, *options, "stop.steps=300", "evaluation.final_games=100")
    before, after = (summary["strength"][stage]["level_4"] for stage in ("before", "after"))
    assert after["interval"][0] > before["interval"][1]


@pytest.mark.parametrize("net", ["mlp", "table"])
def test_a_baseline_trains_resumes_and_solves(cli, tmp_path, net):
    puzzle = *SMALL_BUT_THE_NET, "game=sudoku_constraint", "game.size=4", *SQLITE[len(SMALL) :]
    run(cli, "train", *puzzle, "algo=dqn", f"net={net}", "stop.steps=20")
    assert run(cli, "resume", "run", f"net={net}")["steps"] == 40
    epsilons = [row["curriculum/exploration"] for row in read_rows(tmp_path / "run/metrics.jsonl")]
    assert 1 > epsilons[0] >= epsilons[-1] > 0
    (tmp_path / "puzzle").write_text("123434122143432.")
    assert (
        run(cli, "solve", "sudoku", "puzzle", "--method", "net", "--model", "run")["evaluations"]
        == 1
    )


def test_a_curriculum_climbs_from_one_size_to_the_next(cli):
    ladder = "game.start_size=4", "game.size=6", "curriculum.start_level=hard-4"
    assert run(cli, "train", *PUZZLE, *ladder, "mode=pure", "stop.steps=200")["level"] >= 5
    assert run(cli, "eval", "sudoku", "--model", "run", "--games", 1)["test"] == "level_4"


def test_a_run_from_a_model_starts_with_its_network_and_records_where_it_came_from(
    cli, refused, tmp_path
):
    tuning = "game=sudoku", "game.size=6", "run.from_model=shipped", "cluster=inline", "run.dir=run"
    assert "fixes the network" in refused("train", *tuning, "net.width=8")
    assert "not sudoku" in refused(
        "train", *tuning, f"run.from_model={ROOT}/zerodojo/shipped/connect4.safetensors"
    )
    quick = (
        "stop.steps=2",
        "replay.min_positions=10",
        "evaluation.final_games=10",
        "wandb.mode=disabled",
    )
    summary = run(cli, "train", *tuning, *quick, "replay.backend=sqlite")
    assert summary["strength"]["before"]["level_2"]["score"] == 1
    parent, child = (load_model(make_game("sudoku"), name) for name in ("shipped", "run"))
    assert (child.net, child.info["started_from"], child.info["steps"]) == (
        parent.net,
        parent.info,
        2,
    )
    np.testing.assert_allclose(
        child.weights["stem.weight"], parent.weights["stem.weight"], atol=0.01
    )


def test_tensorboard_gets_the_metrics(cli, tmp_path):
    run(cli, "train", *SQLITE, "run.tensorboard=true", "stop.steps=20")
    scalars = tensorboard_scalars(tmp_path / "run")
    row = [row for row in read_rows(tmp_path / "run/metrics.jsonl") if "loss/value" in row][-1]
    assert scalars["loss/value", row["steps"]] == pytest.approx(row["loss/value"])


def test_a_run_that_was_killed_just_after_writing_its_config_resumes(cli, tmp_path):
    run(cli, "train", *SQLITE, "stop.steps=3")
    (early := tmp_path / "early").mkdir()
    shutil.copy(tmp_path / "run/config.yaml", early)
    assert run(cli, "resume", early)["steps"] == 3
