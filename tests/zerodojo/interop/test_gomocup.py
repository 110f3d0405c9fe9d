import io
import re
import shlex
import sys
from pathlib import Path

import pytest

from tests.support import json_lines
from zerodojo import make_game
from zerodojo.cli.play import gomocup_engine
from zerodojo.interop.gomocup.limits import Limits
from zerodojo.interop.serving import read_lines
from zerodojo.learner.nets.build import untrained_model
from zerodojo.learner.nets.settings import NetSettings

pytestmark = pytest.mark.usefixtures("patient_engine")
QUICK = "START 15\nINFO timeout_turn 0\n"


@pytest.fixture(scope="module")
def loader():
    return gomocup_engine("shipped", 1, None).loader


@pytest.fixture
def talk(loader):
    """A new engine each time, but with the player that is already loaded."""

    def run(typed):
        engine, answers = gomocup_engine("shipped", 1, None), []
        engine.loader = loader
        engine.serve(read_lines(io.StringIO(typed)), answers.append)
        return answers

    return run


def board(own, other):
    lines = [
        f"{point},{owner}"
        for owner, points in enumerate((own, other), 1)
        for point in points.split()
    ]
    return "\n".join(["BOARD", *lines, "DONE", ""])


@pytest.mark.slow
def test_a_memory_limit_that_cannot_be_kept_is_refused_until_it_is_raised(talk):
    typed = f"{QUICK}INFO max_memory 1000000\nBEGIN\nBEGIN\nINFO max_memory {2**36}\nBEGIN\n"
    _, *refusals, move = talk(typed)
    assert [one.partition(";")[0] for one in refusals] == [
        "ERROR max_memory 1000000 is too little"
    ] * 2
    assert re.fullmatch(r"\d+,\d+", move)


def test_a_game_with_every_command(cli):
    typed = "about\r\nSTART 20\r\nINFO timeout_turn 0\r\nINFO rule 0\r\nINFO folder C:\\x y\r\n\r\n"
    typed += "PLAY 19,19\nTAKEBACK 19,19\nBEGIN\nTURN 19,19\nRESTART\nRECTSTART 9,9\nEND\nABOUT\n"
    status, out, err = cli("engine", typed=typed)
    assert (status, err) == (0, "")
    about, *answers = out.splitlines()
    assert about.startswith('name="zerodojo", version=')
    assert re.fullmatch(r"OK 19,19 OK \d+,\d+ \d+,\d+ OK OK", " ".join(answers))


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        ("TURN 7,7", "ERROR START must come first"),
        ("START 8", "ERROR the board must be square, and 9 to 20"),
        ("START many", "ERROR the board must be"),
        ("RECTSTART 15,20", "ERROR the board must be"),
        ("DANCE \u00e9", "UNKNOWN command 'DANCE'"),
        ("x" * 50_000, "UNKNOWN command"),
        ("START 15 20", "ERROR the board must be square"),
        ("SWAP2BOARD\n7,7\nDONE", "ERROR START must come first"),
        (QUICK + "SWAP2BOARD\n7,7\nDONE", "ERROR this step needs 0 or 3 or 5 stones, not 1"),
        (QUICK + "SWAP2BOARD\n7,7\n7,7\n1,1\nDONE", "ERROR 7,7 is taken"),
        (QUICK + "yxnbest 0", "ERROR the number of moves must be a whole number from 1"),
        (QUICK + "yxsoosorvstep2\n0,0\n1,1\n2,2\ndone", "ERROR the first stone goes in the"),
        (QUICK + "yxhashdump\nmy file", "ERROR zerodojo has no hash table"),
        (QUICK + "yxblockpath\n1,1\ndone", "ERROR zerodojo has no blocked paths"),
        (QUICK + "TURN 15,0", "ERROR '15,0' is not x,y with each from 0 to 14"),
        (QUICK + "TURN", "ERROR '' is not x,y"),
        (QUICK + "PLAY 1,1\nTURN 1,1", "ERROR 1,1 is taken"),
        (QUICK + "TAKEBACK 1,1", "ERROR 1,1 is empty"),
        (QUICK + "BOARD\n1,1,3\nDONE", "ERROR '1,1,3' is not x,y,1 or x,y,2"),
        (QUICK + board("1,1", "1,1"), "ERROR 1,1 is taken"),
        (QUICK + board("", "0,0 1,0 2,0 3,0 4,0"), "ERROR the game is over"),
        (QUICK + "INFO rule 8\nBEGIN", "ERROR rule 8 is not supported"),
        (QUICK + "INFO time_left soon\nBEGIN", "ERROR INFO time_left must be a whole number"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_bad_command_gets_one_line_and_the_engine_goes_on(talk, typed, answer):
    *_, refusal, about = talk(f"{typed}\nABOUT\n")
    assert refusal.startswith(answer)
    assert about.startswith("name=")


@pytest.mark.parametrize(("rule", "plays_six"), [("", False), (4, False), (1, False), (0, True)])
def test_the_rule_decides_whether_black_may_win_with_six(talk, rule, plays_six):
    position = board("1,7 2,7 3,7 5,7 6,7", "0,0 1,0 2,0 3,0 14,14")
    setting = f"INFO rule {rule}\n" * (rule != "")
    assert talk(QUICK + setting + position)[-1] == ("4,7" if plays_six else "4,0")


def test_the_engine_for_gomoku_starts_with_its_rule(cli):
    position = board("1,7 2,7 3,7 5,7 6,7", "0,0 1,0 2,0 3,0 14,14")
    assert cli("engine", "gomoku", typed=QUICK + position).out == "OK\n4,7\n"


def test_white_may_win_with_six_in_renju(talk):
    assert talk(QUICK + board("1,7 2,7 3,7 5,7 6,7", "0,0 1,0 2,0 3,0 14,14 9,9"))[-1] == "4,7"


@pytest.mark.parametrize("kind", ["sparse", "conv"])
@pytest.mark.slow
def test_one_model_of_either_network_plays_every_size_and_rule_against_the_clock(cli, kind):
    model = untrained_model(make_game("renju"), NetSettings(kind, blocks=1, width=16))
    Path("model").write_bytes(model.to_bytes())
    games = [f"START {size}\nINFO rule {rule}\n" for size, rule in ((15, 4), (20, 0), (9, 1))]
    moves = "INFO timeout_turn 150\nTURN 4,4\n" + board("0,0 1,0 2,0 8,8", "3,0 5,1 5,2 5,3 5,0")
    status, out, err = cli("engine", "--model", "model", typed=moves.join([*games, ""]))
    assert (status, err) == (0, "")
    assert re.fullmatch(r"(OK \d+,\d+ 5,4 ){3}", " ".join([*out.splitlines(), ""]))


def test_the_clock_keeps_within_the_turn_and_never_spends_the_match():
    limits = Limits(1)
    assert 0.8 < limits.seconds_for_move() < 0.95
    limits.set("timeout_match", "3000")
    spent = 0
    for _ in range(200):
        spent += limits.seconds_for_move()
        limits.spend(limits.seconds_for_move())
    assert 1 < spent < 3
    limits.set("time_left", "-5")
    assert limits.seconds_for_move() == 0


def test_the_installed_engine_plays_a_match_as_any_other_would(cli):
    engine = Path(sys.executable).with_name("pbrain-zerodojo")
    status, out, err = cli(
        "match", "renju", engine, "random", "--games", 2, "--seconds", 0.1, "--json"
    )
    (result,) = json_lines(out)
    assert (status, result["wins"], result["forfeits"]) == (0, 2, []), err


def test_an_engine_that_is_a_link_is_started_by_its_own_name(cli, tmp_path):
    (real := tmp_path / "real").write_text('#!/bin/sh\necho "ERROR ${0##*/}"\n')
    real.chmod(0o755)
    (tmp_path / "pbrain-link").symlink_to(real)
    assert "ERROR pbrain-link" in cli("match", "renju", "./pbrain-link", "random").err


STUB = """
import sys, time
for line in sys.stdin:
    if line.startswith("START"):
        print("MESSAGE hello\\nOK", flush=True)
    elif line.startswith("RESTART"):
        print("UNKNOWN", flush=True)
    elif line.startswith(("DONE", "TURN")):
        {}
"""


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        ("print('0,0', flush=True)", "foul"),
        ("print('pardon', flush=True)", "error"),
        ("sys.exit(1)", "error"),
        ("time.sleep(60)", "time"),
    ],
)
def test_an_engine_that_fails_forfeits_that_game(cli, tmp_path, reply, kind):
    (tmp_path / "stub.py").write_text(STUB.format(reply))
    stub, games = f"engine:{shlex.quote(sys.executable)} stub.py", 1 if kind == "time" else 2
    _, out, err = cli(
        "match", "gomoku", "random", stub, "--games", games, "--seconds", 0.1, "--json"
    )
    (result,) = json_lines(out)
    assert result["wins"] == games
    assert [(one["side"], one["kind"]) for one in result["forfeits"]] == [("B", kind)] * games
    assert "B forfeits game 1" in err


def test_an_engine_that_cannot_play_is_refused(refused):
    assert "does not start" in refused("match", "renju", "./pbrain-missing", "random")
    assert "plays renju and gomoku" in refused("match", "connect4", "pbrain-zerodojo", "random")
