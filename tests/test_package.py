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
ENVIRONMENT = {key: text for key, text in os.environ.items() if not key.startswith("PYTHON")}
SLOW_SOURCES = [pytest.param(source, marks=pytest.mark.slow) for source in ("git", "editable")]


def run(*command, env=ENVIRONMENT, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, env=env, **options)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


@pytest.fixture(scope="module", params=["wheel", *SLOW_SOURCES])
def installed(request, tmp_path_factory):
    """The folder of its programs."""
    uv = need(shutil.which("uv", path=Path(sys.executable).parent) or shutil.which("uv"), "uv")
    folder, source = tmp_path_factory.mktemp(request.param), [f"git+{ROOT.as_uri()}"]
    if request.param == "wheel":
        # By way of the source archive, which also leaves out whatever `build/` still holds.
        run(uv, "build", "--out-dir", folder, ROOT)
        source = list(folder.glob("*.whl"))
    elif request.param == "editable":
        run("git", "clone", ROOT, folder / "checkout")
        source = ["--editable", folder / "checkout"]
    run(uv, "venv", "--python", sys.executable, folder / "env")
    python, constraints = folder / "env" / "bin" / "python", ROOT / "constraints.txt"
    # Outside the checkout, whose settings would have uv compile every file of every library.
    run(uv, "pip", "install", "--python", python, "-c", constraints, *source, cwd=folder)
    yield python.parent
    shutil.rmtree(folder)


def folder_of(installed, package):
    code = f"import {package} as it; print(it.__path__[0])"
    return Path(run(installed / "python", "-P", "-c", code).strip())


def test_it_is_one_package_with_its_data(installed):
    code = f"""
from importlib.util import find_spec
print(*filter(find_spec, {[path.name for path in ROOT.glob("[a-z]*") if "." not in path.name]}))"""
    assert run(installed / "python", "-P", "-c", code).split() == ["zerodojo"]
    package = folder_of(installed, "zerodojo")
    assert sorted(path.stem for path in package.glob("shipped/*.*")) == game_names()
    assert list(package.glob("shipped/win/*"))
    assert list(package.glob("web/boards/*.js"))


@pytest.mark.slow
def test_it_runs_where_neither_it_nor_the_home_can_be_written(installed, tmp_path):
    roots = tmp_path, *(folder_of(installed, name) for name in ("zerodojo", "zerodojo.games"))
    folders = {Path(path) for root in roots for path, _, _ in os.walk(root)}
    # Permissions bind root only once it has given up the right to override them.
    bound = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    homes = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), "NUMBA_CACHE_DIR": ""}
    try:
        for folder in folders:
            folder.chmod(0o555)
        run(*bound, "sh", "-c", '! touch "$0/probe"', roots[-1])
        command = "match", "connect4", "random", "random", "--games", "2", "--json"
        result = json.loads(run(*bound, installed / "zerodojo", *command, env=ENVIRONMENT | homes))
    finally:
        for folder in folders:
            folder.chmod(0o755)
    assert result["wins"] + result["draws"] + result["losses"] == 2


@pytest.mark.slow
def test_it_trains_and_solves_in_a_folder_with_its_own_conf_and_games(
    installed, redis_program, tmp_path
):
    for name in ("conf/__init__.py", "conf/config.yaml", "learner.py", "games/__init__.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("" if "games" in name else "raise SystemExit('a wrong file')")
    shutil.copy(ROOT / "examples" / "dots_and_boxes.py", tmp_path / "games" / "dots.py")
    mine = "from games import dots\nclass Mine(dots.DotsAndBoxes): name = 'mine'\n"
    (tmp_path / "games" / "mine.py").write_text(mine)

    def zerodojo(*arguments, path=str(installed), typed=""):
        options = {"cwd": tmp_path, "env": ENVIRONMENT | {"PATH": path}, "input": typed}
        return json.loads(run(installed / "zerodojo", *arguments, "--json", **options))

    with_redis = os.pathsep.join([str(Path(redis_program).parent), os.defpath])
    # DQN needs no search, whose kernels this new environment would have to compile.
    training = "train", "game=games/mine.py", *SMALL[1:], "algo=dqn", "stop.steps=5"
    summary = zerodojo(*training, "run.dir=one", path=with_redis)
    assert [summary[key] for key in ("game", "cluster", "replay_backend")] == [
        "mine",
        "local",
        "redis",
    ]
    summary = zerodojo(*training, "run.dir=two", "cluster=inline")
    assert (summary["steps"], summary["replay_backend"]) == (5, "sqlite")
    found = zerodojo("solve", "sudoku", "-", "--method", "net", typed="12343412214343..\n")
    assert found["solution"] == "1234341221434321"
