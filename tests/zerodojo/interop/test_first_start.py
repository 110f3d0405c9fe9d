"""The engine while its kernels are being compiled. Nothing here compiles them all."""

import re
import threading

import numpy as np
import pytest

from tests.zerodojo.interop.test_gomocup import board
from zerodojo import make_game
from zerodojo.actors.play.names import named_player
from zerodojo.base.timing import COMPILING
from zerodojo.games.powers.stones import Point
from zerodojo.interop.gomocup.board import ManagerBoard
from zerodojo.interop.gomocup.fallback import outlook
from zerodojo.interop.gomocup.loader import PlayerLoader
from zerodojo.interop.gomocup.yixin import YixinEngine

TIMED = "START 15\nINFO timeout_turn 0\n"


def answers_to(typed, done_after=None):
    """The kernels take until the engine has said `done_after`."""
    done, answers = threading.Event(), []

    def player(game, budget):
        with COMPILING.counted():
            done.wait()
        return named_player(game, "random", np.random.default_rng(0))

    def hear(line):
        answers.append(line)
        if line == done_after:
            threading.Timer(0.1, done.set).start()

    loader = PlayerLoader(player, None)
    YixinEngine(loader, None, 0).serve(iter(typed.splitlines()), hear)
    done.set()
    loader._thread.shutdown(cancel_futures=True)
    return answers


def test_an_engine_answers_while_it_compiles():
    about, started, message, move = answers_to(f"ABOUT\n{TIMED}BEGIN")
    assert (about[:5], started, move) == ("name=", "OK", "7,7")
    assert message.startswith("MESSAGE zerodojo is compiling")


@pytest.mark.slow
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
@pytest.mark.slow
def test_a_move_with_no_search_wins_or_defends(rule, own, other, moves):
    assert answers_to(f"{TIMED}INFO rule {rule}\n{board(own, other)}")[-1] in moves.split()


@pytest.mark.slow
def test_swap2_is_played_with_no_search():
    _, three, _, fourth = answers_to(f"{TIMED}SWAP2BOARD\nDONE\nSWAP2BOARD\n7,7\n8,8\n7,8\nDONE")
    assert len(set(three.split())) == 3
    assert re.fullmatch(r"\d+,\d+", fourth)


def test_a_move_with_no_search_knows_every_foul():
    game, rng, fouls = make_game("renju"), np.random.default_rng(0), 0
    points = [Point(column, row) for column in range(9) for row in range(9)]
    for _ in range(300):
        stones = {points[at]: n % 4 > 0 for n, at in enumerate(rng.permutation(81)[:28])}
        told = ManagerBoard(15, stones, has_black=True)
        for move in game.forbidden(told.state(game)):
            assert outlook(told, game.point_of(move), True, "renju")[1]
            fouls += 1
    assert fouls > 300
