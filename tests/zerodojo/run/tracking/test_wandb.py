"""W&B, offline or against a stand-in on loopback. test_faults.py has an outage in mid-run."""

import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from wandb.proto.wandb_internal_pb2 import Record

import zerodojo
from tests.runs import SMALL
from tests.support import ROOT
from tests.wandb_stand_in import WandbStandIn
from zerodojo.run.config.loading import load_config

QUICK = (*SMALL, "cluster=inline", "replay.backend=sqlite", "stop.steps=5", "wandb.mode=auto")


def offline_records(folder):
    """Of each start. A LevelDB log has blocks of 32 KB, and seven bytes before each piece."""
    for file in sorted(folder.glob("wandb/offline-run-*/*.wandb")):
        data, at, pieces, records = file.read_bytes(), 7, b"", []
        while at + 7 <= len(data):
            length, kind = int.from_bytes(data[at + 4 : at + 6], "little"), data[at + 6]
            pieces, at = pieces + data[at + 7 : at + 7 + length], at + 7 + length
            if kind in (1, 4):
                records.append(Record.FromString(pieces))
                pieces = b""
            at += -at % 2**15 if -at % 2**15 < 7 else 0
        yield records


def test_the_variables_are_followed_and_a_key_wins(monkeypatch):
    for name, value in {"PROJECT": "p 1", "ENTITY": "e", "NAME": "a, b", "TAGS": "x,y z"}.items():
        monkeypatch.setenv(f"WANDB_{name}", value)
    found = load_config(["game=connect4", "wandb.entity=mine"]).wandb
    assert (found.project, found.entity, found.name) == ("p 1", "mine", "a, b")
    assert found.tags == ["x", "y z"]


def test_the_agents_arguments_are_overrides(cli):
    given = "--net.width=48", "--replay.augment=False", "--stop.steps=None", "--game=connect4"
    given += "--evaluation.opponents=['random']", "--learner={'learning_rate': 1e-05}"
    config = yaml.safe_load(cli("train", "--cfg=job", *given).out)
    assert (config["net"]["width"], config["replay"]["augment"]) == (48, False)
    assert (config["stop"]["steps"], config["learner"]["learning_rate"]) == (None, 1e-5)
    assert config["evaluation"]["opponents"] == ["random"]


def test_a_resumed_offline_run_is_the_same_run_with_its_model_and_games(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_PROJECT", "first")
    monkeypatch.setenv("WANDB_DATA_DIR", str(tmp_path / "home"))
    assert cli("train", *QUICK, "run.dir=run", "wandb.tags=[a]").status == 0
    monkeypatch.setenv("WANDB_PROJECT", "other")
    assert cli("resume", "run").status == 0
    starts = list(offline_records(tmp_path / "run"))
    runs = [next(one.run for one in records if one.HasField("run")) for records in starts]
    assert [(run.project, run.display_name, *run.tags) for run in runs] == [
        ("first", "run", "a")
    ] * 2
    assert (runs[0].run_id, runs[1].resume) == (runs[1].run_id, True)
    assert not [file for file in (tmp_path / "home").rglob("*") if file.is_file()]

    # As on another machine: nothing is where it was.
    moved, server = (tmp_path / "run").rename(tmp_path / "moved"), WandbStandIn()
    env = os.environ | server.env | {"WANDB_ERROR_REPORTING": "false", "WANDB_MODE": "online"}
    command = Path(sys.executable).with_name("wandb"), "sync", max(moved.glob("wandb/offline-*"))
    subprocess.run(command, env=env, capture_output=True, timeout=100, check=True)
    server.go_away()
    assert server.files["/model.safetensors"] == (moved / "model.safetensors").read_bytes()
    game = [row for row in server.history if "sample_game" in row][-1]
    assert (game["steps"], server.files[f"/{game['sample_game']['path']}"][:5]) == (10, b"<pre>")


@pytest.mark.slow
@pytest.mark.parametrize("listens", [False, True], ids=["refusing", "silent"])
def test_a_run_that_cannot_reach_wandb_goes_on_offline(start, listens):
    with socket.socket() as away:
        away.bind(("127.0.0.1", 0))
        if listens:
            away.listen()
        url = f"http://127.0.0.1:{away.getsockname()[1]}"
        env = {"WANDB_BASE_URL": url, "WANDB_API_KEY": "0" * 40}
        run = start("train", *QUICK, "run.dir=run", env=env).finish()
    assert "W&B cannot be reached, so the run logs offline" in run.err
    (records,) = offline_records(run.run_dir)
    assert list(run.run_dir.glob("wandb/offline-*/files/model.safetensors"))
    assert b"loss/policy" in b"".join(one.history.SerializeToString() for one in records)
    assert run.family() == []


@pytest.mark.slow
def test_wandb_agent_drives_the_sweep_of_the_docs(tmp_path):
    server, programs = WandbStandIn(), Path(sys.executable).parent
    page = (ROOT / "docs/experiments.md").read_text()
    server.sweep = yaml.safe_load(re.search("# sweep.yaml\n(.*?)```", page, re.DOTALL)[1])
    server.sweep["command"][-1:-1] = [*QUICK, "evaluation.final_games=2", "run.dir=run"]
    values = {"learner.learning_rate": {"value": 0.00123456789}, "net.width": {"value": 32}}
    server.commands = [{"type": "run", "run_id": "given1", "program": "", "args": values}]
    env = os.environ | server.env | {"WANDB_ERROR_REPORTING": "false", "HOME": str(tmp_path)}
    env["PATH"] = f"{programs}{os.pathsep}{env['PATH']}"
    agent = [programs / "wandb", "agent", "tester/mine/s", "--count", "1"]
    done = subprocess.run(
        agent, cwd=tmp_path, env=env, capture_output=True, timeout=200, check=False
    )
    server.go_away()
    assert (tmp_path / "run").exists(), done.stderr.decode()
    run, filed = zerodojo.Run(tmp_path / "run"), server.runs[0]
    assert (run.status, run.config["net"]["width"]) == ("finished", 32)
    assert (filed["name"], filed["project"], filed["sweep"]) == ("given1", "mine", "s")
    assert filed["displayName"] == "learner.learning_rate=0.00123 net.width=32"
    assert [row["objective"] for row in server.history if "objective" in row][-1] == run.summary[
        "objective"
    ]
