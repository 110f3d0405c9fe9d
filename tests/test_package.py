"""zerodojo as a user installs it: in a new environment, outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.runs import SMALL
from tests.support import ROOT, need
from zerodojo.games.registry import game_names

pytestmark = pytest.mark.package


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


@pytest.fixture(params=["wheel", pytest.param("git", marks=pytest.mark.slow)])
def installed(request, tmp_path):
    """The folder of its programs."""
    uv = need(shutil.which("uv", path=Path(sys.executable).parent) or shutil.which("uv"), "uv")
    source = f"git+{ROOT.as_uri()}"
    if request.param == "wheel":
        run(uv, "build", "--wheel", "--out-dir", tmp_path, ROOT)
        (source,) = tmp_path.glob("*.whl")
    run(uv, "venv", "--python", sys.executable, tmp_path / "env")
    python = tmp_path / "env" / "bin" / "python"
    # Outside the checkout, whose settings would have uv compile every file of every library.
    run(
        uv,
        "pip",
        "install",
        "--python",
        python,
        "-c",
        ROOT / "constraints.txt",
        source,
        cwd=tmp_path,
    )
    yield python.parent
    shutil.rmtree(tmp_path / "env")


def test_it_trains_and_solves_in_a_folder_with_its_own_conf_and_games(
    installed, redis_program, tmp_path
):
    (work := tmp_path / "work" / "conf").mkdir(parents=True)
    for file in (work / "__init__.py", work / "config.yaml", work.parent / "games.py"):
        file.write_text("raise SystemExit('the wrong file ran')")
    environment = {key: text for key, text in os.environ.items() if not key.startswith("PYTHON")}

    def zerodojo(*arguments, path=str(installed), typed=""):
        options = {"cwd": work.parent, "env": environment | {"PATH": path}, "input": typed}
        return json.loads(run(installed / "zerodojo", *arguments, "--json", **options))

    with_redis = os.pathsep.join([str(Path(redis_program).parent), os.defpath])
    summary = zerodojo("train", *SMALL, "stop.steps=5", "run.dir=one", path=with_redis)
    assert (summary["cluster"], summary["replay_backend"]) == ("local", "redis")
    summary = zerodojo("train", *SMALL, "stop.steps=5", "run.dir=two", "cluster=inline")
    assert (summary["steps"], summary["replay_backend"]) == (5, "sqlite")
    found = zerodojo("solve", "sudoku", "-", "--method", "net", typed="12343412214343..\n")
    assert found["solution"] == "1234341221434321"
    shipped = installed.parent.glob("lib/*/site-packages/zerodojo/shipped/*")
    assert sorted(path.stem for path in shipped) == game_names()
    assert list(installed.parent.glob("lib/*/site-packages/zerodojo/web/boards/*.js"))
