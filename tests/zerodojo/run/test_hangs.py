"""A call that never returns ends its run with its line, after a save."""

import signal
import time
from importlib.util import find_spec

import pytest

import zerodojo
from tests.runs import SMALL_BUT_THE_NET
from tests.support import ROOT, wait_for
from zerodojo.base.errors import RunFailed
from zerodojo.run.config.schema import RunSettings
from zerodojo.run.hangs import endless, stuck
from zerodojo.run.hangs.stuck import Patience
from zerodojo.run.watchdog import Watchdog

slow = pytest.mark.slow
RUN = "train", *SMALL_BUT_THE_NET[1:], "run.dir=run", "replay.backend=sqlite"
RUN += "run.stall_seconds=2", "learner.checkpoint_seconds=1000"
MLP = "net=mlp", "net.width=16", "inference.backend=torch"
CODE = """
import os, time
import numba, numpy as np, torch, zerodojo

@numba.njit
def spin(number):
    while number:
        number = 3 - number
    return number

def maybe_hang(part):
    if part != "{part}" or not os.path.exists("{folder}/hang"):
        return
    if "{how}" == "gil":
        spin(1)  # gil
    while True:
        try:
            time.sleep(100)  # python
        except {caught}:
            pass

class Nim(zerodojo.Game):
    name, players, actions, max_steps = "nim", 2, 3, 21
    observation_shape = (22, 1, 1)
    def reset(self, level, count, rng): return np.tile([21, 0], (count, 1))
    def to_move(self, states): return states[:, 1]
    def legal(self, states): return states[:, :1] >= [1, 2, 3]
    def observe(self, states): return np.eye(22, dtype=np.uint8)[states[:, 0], :, None, None]
    def step(self, states, moves):
        maybe_hang("game")
        after = np.stack([states[:, 0] - moves - 1, 1 - states[:, 1]], axis=1)
        done = after[:, 0] == 0
        return after, np.where(states[:, 1:] == [0, 1], 1.0, -1.0) * done[:, None], done

class Watching(zerodojo.Callback):
    def on_metrics(self, run, row): maybe_hang("callback")

class Slow(zerodojo.Player):
    def choose(self, game, states, rng):
        maybe_hang("player")
        return game.legal(states).argmax(axis=1)

class Net(zerodojo.Network):
    def __init__(self, game):
        super().__init__()
        self.layer = torch.nn.Linear(22, 5)
    def forward(self, observations):
        maybe_hang("network")
        out = self.layer(observations.flatten(1))
        return out[:, :3], out[:, 3:].tanh()
"""
RULES = """
import numpy as np, zerodojo

class Nim(zerodojo.Rules):
    name, players, actions, max_steps = "nim", 2, 3, 21
    observation_shape, state_size, state_type = (22, 1, 1), 3, np.int32
    def reset(self, level, count, rng):
        rare = rng.random(count) < (0.01 if __import__("os").path.exists("{folder}/hang") else 0)
        return np.stack([np.full(count, 21), np.zeros(count, int), rare], axis=1)
    @staticmethod
    def player(state): return state[1]
    @staticmethod
    def list_moves(state, moves, scratch):
        for move in range(min(3, state[0])):
            moves[move] = move
        return min(3, state[0])
    @staticmethod
    def play(state, move, rewards, scratch):
        while state[2] and state[0] == 9: state[2] = 3 - state[2]  # rules
        state[0] -= move + 1
        if state[0] == 0:
            rewards[state[1]], rewards[1 - state[1]] = 1, -1
        state[1] = 1 - state[1]
        return state[0] == 0
    @staticmethod
    def encode(state, planes, scratch): planes[state[0], 0, 0] = 1
"""


def written(folder, code, mark, **blanks):
    """Gives the number of the line with this mark."""
    (folder / "mine.py").write_text(text := code.format(folder=folder, **blanks))
    return [line.endswith(f"# {mark}") for line in text.splitlines()].index(True) + 1


def hang(run, line, is_saved=True, status=1):
    run.wait_for_more("steps", 5)
    steps = run.latest("steps")
    (run.run_dir.parent / "hang").touch()
    last = run.finish(status).err.splitlines()[-1]
    assert f".py, line {line}: " in last and "is taken to hang" in last, run.err
    summary = run.summary()
    assert (summary["status"], f"error: {summary['error']}") == ("failed", last)
    assert not is_saved or zerodojo.load(run.run_dir).info["steps"] >= steps
    assert "File" in (run.run_dir / "error.log").read_text()
    wait_for(lambda: not run.family(), "the end of every process", 20)


@pytest.mark.parametrize(
    ("cluster", "how", "caught"),
    [
        ("inline", "python", "Exception"),
        pytest.param("inline", "python", "BaseException", marks=slow),
        pytest.param("inline", "gil", "Exception", marks=slow),
        pytest.param("local", "python", "Exception", marks=slow),
        pytest.param("local", "gil", "Exception", marks=slow),
    ],
)
def test_a_game_that_hangs(start, tmp_path, cluster, how, caught):
    line = written(tmp_path, CODE, how, part="game", how=how, caught=caught)
    run = start(*RUN, *MLP, "game=mine.py", f"cluster={cluster}")
    is_frozen = (cluster, how) == ("inline", "gil")
    hang(run, line, not is_frozen, -signal.SIGALRM if is_frozen else 1)


@slow
@pytest.mark.parametrize("cluster", ["inline", "local"])
def test_compiled_rules_that_hang(start, tmp_path, cluster):
    line = written(tmp_path, RULES, "rules")
    hang(start(*RUN, *MLP, "game=mine.py", f"cluster={cluster}"), line)


@slow
@pytest.mark.parametrize("cluster", ["inline", "local"])
@pytest.mark.parametrize("part", ["callback", "player", "network"])
def test_other_code_that_hangs(start, tmp_path, cluster, part):
    line = written(tmp_path, CODE, "python", part=part, how="python", caught="Exception")
    options = {
        "callback": (*MLP, "run.callbacks=[mine.py]"),
        "player": (
            *MLP,
            "evaluation.opponents=[mine.py]",
            "evaluation.games=2",
            "evaluation.every_seconds=1",
        ),
        "network": ("net=mine.py", "inference.backend=torch"),
    }[part]
    hang(start(*RUN, "game=mine.py", f"cluster={cluster}", *options), line, part != "network")


@slow
def test_a_hang_shortly_before_the_time_is_up_still_fails_the_run(start, tmp_path):
    line = written(tmp_path, CODE, "python", part="game", how="python", caught="Exception")
    run = start(*RUN, *MLP, "game=mine.py", "stop.minutes=0.2", "run.stall_seconds=7")
    hang(run, line)
    assert run.summary()["seconds"] >= 12


@slow
def test_a_run_that_is_suspended_does_not_hang(start, tmp_path):
    written(tmp_path, CODE, "python", part="game", how="python", caught="Exception")
    run = start(*RUN, *MLP, "game=mine.py", "cluster=inline")
    run.wait_for_more("steps", 5)
    run.process.send_signal(signal.SIGSTOP)
    time.sleep(12)
    run.process.send_signal(signal.SIGCONT)
    run.wait_for_more("steps", 5)
    assert run.stop().summary()["status"] == "interrupted"


@pytest.mark.parametrize(("usual", "fails"), [(1, True), (40, False)])
def test_a_run_that_ends_in_an_unusual_stall_has_failed(usual, fails):
    now = [0]
    watchdog = Watchdog(RunSettings(), print, lambda: now[0])
    watchdog.hear_actor(0)
    for now[0] in range(200):
        watchdog.check()
        watchdog.hear_learner(min(now[0], 120) // usual)
    if fails:
        with pytest.raises(RunFailed, match="after 79 s of no progress: every actor is silent"):
            watchdog.require_no_stall()
    else:
        assert watchdog.require_no_stall() is None


def test_the_modules_that_are_known_by_name_exist():
    files = [path.as_posix() for path in ROOT.glob("[alz]*/**/*.py")]
    assert [part for part in stuck._SLOW_PARTS if not any(x.endswith(part) for x in files)] == []
    assert all(map(find_spec, endless.CALLERS))


def hanging_game(folder, how="python"):
    (folder / "hang").touch()
    return written(folder, CODE, how, part="game", how=how, caught="Exception")


@pytest.mark.slow
def test_the_check_before_a_run_has_the_runs_patience(start, tmp_path):
    line = hanging_game(tmp_path)
    run = start(*RUN, *MLP, "game=mine.py", "run.stall_seconds=1").finish(1)
    assert f"mine.py, line {line}: maybe_hang has not returned for 3 s" in run.err


def test_the_check_of_a_game_gives_a_hang_as_its_fault(tmp_path, monkeypatch):
    line = hanging_game(tmp_path)
    monkeypatch.setattr("zerodojo.api.checking.IN_A_CHECK", Patience(0.5, 60, False))
    place = f"{tmp_path / 'mine.py'}, line {line}"
    fault = f"{place}: maybe_hang has not returned for 2 s, and is taken to hang"
    assert zerodojo.check_game(tmp_path / "mine.py") == [fault]


def test_an_interrupt_names_the_line(start, tmp_path):
    code = CODE.replace("time.sleep(100)", "print('hung', file=os.sys.stderr); time.sleep(100)")
    line = written(tmp_path, code, "python", part="game", how="python", caught="Exception")
    (tmp_path / "hang").touch()
    run = start("match", "mine.py", "random", "random")
    run.wait_to_say("hung")
    run.process.send_signal(signal.SIGINT)
    assert run.finish(130).err.endswith(f"Interrupted at mine.py, line {line}.\n")


@slow
@pytest.mark.parametrize(("how", "status"), [("python", 1), ("gil", -signal.SIGALRM)])
def test_check_game_ends_by_itself(start, tmp_path, how, status):
    line = hanging_game(tmp_path, how)
    run = start("check-game", "mine.py").finish(status)
    assert f".py, line {line}: maybe_hang has not returned for 60 s" in run.out + run.err
