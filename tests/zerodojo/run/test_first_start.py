"""What a user meets while kernels are being compiled. Nothing here compiles them all."""

import io
import json
import re
import sys
import threading
from dataclasses import asdict

import pytest

from tests.support import wait_for
from zerodojo.base import timing
from zerodojo.run import precompiler, rehearsal
from zerodojo.run.config.loading import load_config
from zerodojo.run.config.schema import RunSettings
from zerodojo.run.watchdog import Watchdog


def test_the_clock_of_training_stands_still_while_the_process_compiles(monkeypatch):
    now, meter = [100.0], timing._Meter()
    monkeypatch.setattr(timing, "time", type("Time", (), {"monotonic": lambda: now[0]}))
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
    monkeypatch.setattr(precompiler, "say", lambda text: (said.append(text), heard.set()))
    with precompiler.Precompiler() as start:
        start.hear("the GPU", 3)
        assert heard.wait(60)
    assert re.fullmatch(r"Compiling for a first start: \d+ s, 3 kernels \(the GPU\)", said[0])


def test_helpers_are_started_until_they_have_once_finished(monkeypatch, tmp_path):
    config, started = load_config(["game=connect4", "net=mlp", "evaluation.opponents=[]"]), []
    monkeypatch.delenv(precompiler.SWITCH)
    monkeypatch.setattr(precompiler, "usable_cores", lambda: 2)
    monkeypatch.setattr(precompiler, "_mark_for", lambda _: tmp_path / "mark")
    monkeypatch.setattr(precompiler, "_parts_for", lambda _: started.append(1) or [[]])
    for _ in range(2):
        with precompiler.Precompiler() as start:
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
    first, *others = (precompiler._mark_for(load_config(lines)) for lines in runs)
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
