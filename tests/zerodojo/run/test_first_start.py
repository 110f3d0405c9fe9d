"""What a user meets while kernels are being compiled. Nothing here compiles them all."""

import io
import json
import re
import sys
import threading
from dataclasses import asdict

import numpy as np
import pytest

from tests.support import wait_for
from zerodojo import make_game
from zerodojo.actors.named_players import named_player
from zerodojo.base import compiling
from zerodojo.base.compiling import COMPILING
from zerodojo.games.stones import Point
from zerodojo.interop.gomocup.board import ToldBoard
from zerodojo.interop.gomocup.engine import Engine
from zerodojo.interop.gomocup.stopgap import _outlook
from zerodojo.run import head_start, rehearsal
from zerodojo.run.config.loading import load_config
from zerodojo.run.config.schema import RunSettings
from zerodojo.run.watchdog import Watchdog

TIMED = "START 15\nINFO timeout_turn 0\n"


class StillCompiling:
    """An engine's players, whose kernels take until `done` is set."""

    def __init__(self):
        self.done = threading.Event()

    def player(self, game, budget):
        with COMPILING.counted():
            self.done.wait()
        return named_player(game, "random", np.random.default_rng(0))


def answers_to(typed, done_after=None):
    makers, answers = StillCompiling(), []

    def hear(line):
        answers.append(line)
        if line == done_after:
            threading.Timer(0.1, makers.done.set).start()

    engine = Engine(makers, 0)
    engine.serve(iter(typed.splitlines()), hear)
    makers.done.set()
    engine._brain._maker.shutdown(cancel_futures=True)
    return answers


def board(own, other):
    sides = enumerate((own, other), 1)
    lines = [f"{point},{owner}" for owner, points in sides for point in points.split()]
    return "\n".join(["BOARD", *lines, "DONE", ""])


def test_an_engine_answers_while_it_compiles():
    about, started, message, move = answers_to(f"ABOUT\n{TIMED}BEGIN")
    assert (about[:5], started, move) == ("name=", "OK", "7,7")
    assert message.startswith("MESSAGE zerodojo is compiling")


def test_an_engine_with_no_clock_waits_for_its_kernels():
    assert re.fullmatch(r"OK \d+,\d+", " ".join(answers_to("START 15\nBEGIN", done_after="OK")))


@pytest.mark.parametrize(
    ("rule", "own", "other", "moves"),
    [
        (4, "1,7 2,7 3,7 4,7", "0,7 1,0 2,0 3,0 4,0", "5,7"),
        (4, "1,7 2,7 3,7 0,0", "1,0 2,0 3,0 4,0", "5,0"),
        (4, "9,9 10,10 0,14", "4,3 5,3 6,3", "3,3 7,3"),
        (0, "1,7 2,7 3,7 5,7 6,7", "0,0 1,0 2,0 3,0 14,14", "4,7"),
        (1, "1,7 2,7 3,7 5,7 6,7", "0,0 1,0 2,0 3,0 14,14", "4,0"),
        (4, "1,7 2,7 3,7 5,7 6,7", "0,0 1,0 2,0 3,0 14,14", "4,0"),
    ],
)
def test_a_move_with_no_search_wins_or_defends(rule, own, other, moves):
    assert answers_to(f"{TIMED}INFO rule {rule}\n{board(own, other)}")[-1] in moves.split()


def test_swap2_is_played_with_no_search():
    _, three, _, fourth = answers_to(f"{TIMED}SWAP2BOARD\nDONE\nSWAP2BOARD\n7,7\n8,8\n7,8\nDONE")
    assert len(set(three.split())) == 3
    assert re.fullmatch(r"\d+,\d+", fourth)


def test_a_move_with_no_search_knows_every_foul():
    game, rng, fouls = make_game("renju"), np.random.default_rng(0), 0
    points = [Point(column, row) for column in range(9) for row in range(9)]
    for _ in range(300):
        stones = {points[at]: n % 4 > 0 for n, at in enumerate(rng.permutation(81)[:28])}
        told = ToldBoard(15, stones, has_black=True)
        for move in game.forbidden(told.state(game)):
            assert _outlook(told, game.point_of(move), True, "renju").is_foul
            fouls += 1
    assert fouls > 300


def test_the_clock_of_training_stands_still_while_the_process_compiles(monkeypatch):
    now, meter = [100.0], compiling._Meter()
    monkeypatch.setattr(compiling, "time", type("Time", (), {"monotonic": lambda: now[0]}))
    with meter.counted(), meter.counted():
        now[0] += 30
        assert meter.clock() == 100
    now[0] += 2
    assert (meter.clock(), meter.kernels) == (102, 2)


@pytest.mark.parametrize("is_compiling", [True, False])
def test_compiling_is_no_stall(is_compiling):
    said, seconds = [], iter(range(100))
    watchdog = Watchdog(RunSettings(), said.append, lambda: next(seconds))
    for _ in range(90):
        watchdog.check()
        if is_compiling:
            watchdog.hear_compiling()
    assert len(said) == (not is_compiling)


def test_the_user_is_told_who_is_compiling(monkeypatch):
    said, heard = [], threading.Event()
    monkeypatch.setattr(head_start, "say", lambda text: (said.append(text), heard.set()))
    with head_start.HeadStart() as start:
        start.hear("the GPU", 3)
        assert heard.wait(60)
    assert re.fullmatch(r"Compiling for a first start: \d+ s, 3 kernels \(the GPU\)", said[0])


def test_helpers_are_started_until_they_have_once_finished(monkeypatch, tmp_path):
    config, started = load_config(["game=connect4", "net=mlp", "evaluation.opponents=[]"]), []
    monkeypatch.delenv(head_start.SWITCH)
    monkeypatch.setattr(head_start, "usable_cores", lambda: 2)
    monkeypatch.setattr(head_start, "_mark_for", lambda _: tmp_path / "mark")
    monkeypatch.setattr(head_start, "_parts_for", lambda _: started.append(1) or [[]])
    for _ in range(2):
        with head_start.HeadStart() as start:
            start.begin(config)
            wait_for((tmp_path / "mark").exists, "the mark")
    assert started == [1]


def test_another_game_or_network_is_another_first_start():
    runs = (
        ["game=connect4"],
        ["game=connect4", "seed=1"],
        ["game=connect4", "net=mlp"],
        ["game=renju"],
    )
    first, *others = (head_start._mark_for(load_config(lines)) for lines in runs)
    assert [one == first for one in others] == [True, False, False]


@pytest.mark.parametrize("game", ["connect4", "sudoku"])
def test_every_part_of_a_run_can_be_rehearsed(monkeypatch, game):
    """A run does not see a helper's fault, and only starts more slowly."""
    done, config = [], load_config([f"game={game}", "evaluation.opponents=[random]"])
    monkeypatch.setattr(sys, "stdin", io.StringIO(json.dumps(asdict(config))))
    monkeypatch.setattr(sys, "stdout", sys.stdout)
    monkeypatch.setattr(rehearsal, "_end_with_the_run", lambda: None)
    monkeypatch.setattr(rehearsal.os, "nice", done.append)
    rehearsal.main([*rehearsal.PARTS])
    assert len(done) == 2
