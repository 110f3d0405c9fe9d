import shlex
import shutil
import sys

import numpy as np
import pytest

from tests.support import ROOT, json_lines
from zerodojo import make_game

OTHELLO = ROOT / "examples" / "othello.py"
BLACK_MUST_PASS = "d3 c3 b3 b2 f5 a3 a1 c1"

# Othello by the book, on a board of its own. It insists on every pass, and logs each command.
REFEREE = """
import subprocess, sys
def flips(colour, x, y):
    found = []
    for dx, dy in [(a, b) for a in (-1, 0, 1) for b in (-1, 0, 1) if a or b]:
        line, at = [], (x + dx, y + dy)
        while board.get(at, colour) != colour:
            line, at = [*line, at], (at[0] + dx, at[1] + dy)
        found += line * (at in board)
    return [] if (x, y) in board else found
for line in sys.stdin:
    print(line, end="", file=open("log", "a"))
    word, *rest = line.split()
    answer = ""
    if word == "clear_board":
        board, due = {(3, 3): "white", (4, 4): "white", (3, 4): "black", (4, 3): "black"}, "black"
    elif word in ("play", "genmove"):
        cells = {f"{'abcdefgh'[x]}{y + 1}": (x, y) for x in range(8) for y in range(8)}
        legal = [name for name, at in cells.items() if flips(due, *at)] or ["pass"]
        move = rest[1] if word == "play" else legal[0]
        assert rest[0] == due and move in legal
        if move != "pass":
            board |= dict.fromkeys([cells[move], *flips(due, *cells[move])], due)
        due = "white" if due == "black" else "black"
        if word == "genmove":
            answer = move.upper()
            {on_move}
    print(f"chatter\\n= {answer}\\n", flush=True)
"""


@pytest.fixture
def against(cli, tmp_path):
    def play(*options, on_move="pass", engine=None):
        (tmp_path / "referee.py").write_text(REFEREE.replace("{on_move}", on_move))
        engine = engine or f"{shlex.quote(sys.executable)} referee.py"
        status, out, err = cli("match", OTHELLO, "random", f"gtp:{engine}", *options, "--json")
        assert status == 0, err
        return json_lines(out)[0]

    return play


def test_othello_has_the_known_numbers_of_positions():
    game = make_game(OTHELLO)
    states, counts = game.reset(1, 1, None), []
    for _ in range(7):
        rows, moves = np.nonzero(game.legal(states))
        counts.append(len(states := game.step(states[rows], moves)[0]))
    assert counts == [4, 12, 56, 244, 1396, 8200, 55092]


def test_othello_conforms_and_the_player_with_more_discs_wins(cli):
    assert cli("check-game", OTHELLO).status == 0
    game = make_game(OTHELLO)
    state = game.parse("e6 f4 e3 f6 g5 d6 e7 f5")
    _, rewards, done = game.step(state[None], np.array([game.parse_move(state, "c5")]))
    assert (rewards.tolist(), done.tolist()) == ([[1, -1]], [True])


def test_an_engine_with_its_own_rules_agrees_with_every_move_and_pass(against, tmp_path):
    assert against("--games", 20)["forfeits"] == []
    log = (tmp_path / "log").read_text().splitlines()
    assert {"play black pass", "play white pass"} <= set(log)
    assert (log[0], log.count("clear_board"), log[-1]) == ("boardsize 8", 20, "quit")


def test_an_engine_is_told_the_komi_and_its_time_in_every_game(against, cli, tmp_path):
    against("--games", 2, "--seconds", 2)
    log = (tmp_path / "log").read_text().splitlines()
    assert log.count("komi 0") == 2
    assert {"time_settings 0 2 1", "time_left black 2 1", "time_left white 2 1"} <= set(log)
    rules = OTHELLO.read_text().replace("    name, players", "    komi = 2.5\n    name, players")
    (tmp_path / "komi.py").write_text(rules)
    engine = f"gtp:{shlex.quote(sys.executable)} referee.py"
    assert cli("match", "komi.py", "random", engine, "--games", 1).status == 0
    assert "clear_board\nkomi 2.5\n" in (tmp_path / "log").read_text()


def test_openings_reach_the_engine_under_the_symmetries_that_keep_the_start(against, tmp_path):
    (tmp_path / "book").write_text(f"{BLACK_MUST_PASS} pass e3\n")
    assert against("--games", 16, "--openings", "book")["forfeits"] == []
    games = (tmp_path / "log").read_text().split("komi 0\n")[1:]
    assert {game.split()[2] for game in games} == {"d3", "c4", "f5", "e6"}
    assert all(game.splitlines()[8] == "play black pass" for game in games)


@pytest.mark.parametrize(
    ("on_move", "kind"),
    [
        ("answer = 'D4'", "foul"),
        ("answer = 'pass'", "foul"),
        ("answer = 'resign'", "resign"),
        ("print('? no', flush=True)", "error"),
        ("sys.exit(1)", "error"),
    ],
)
def test_an_engine_that_fails_loses_that_game(against, on_move, kind):
    result = against("--games", 2, on_move=on_move)
    assert (result["wins"], [one["kind"] for one in result["forfeits"]]) == (2, [kind] * 2)


def test_an_engines_children_count_towards_its_cpu_time_and_its_start_does_not(against):
    def burning(seconds):
        return f"import time\nwhile time.process_time() < {seconds}: pass"

    child = f"subprocess.run([sys.executable, '-Sc', {burning(0.2)!r}]); answer = 'resign'"
    slow_start = f"{burning(1)}\nexec(open('referee.py').read())"
    engine = shlex.join([sys.executable, "-c", slow_start])
    cpu = against("--games", 1, on_move=child, engine=engine)["cpu_seconds_per_move"]
    assert cpu["A"] < 0.15 < cpu["B"] < 0.6


def test_an_engine_that_passes_by_itself_plays_whole_games(against):
    if not (rhino := shutil.which("gtp-rhino") or shutil.which("/usr/games/gtp-rhino")):
        pytest.skip("gtp-rhino is not installed")
    result = against("--games", 10, engine=f"{rhino} --level=1")
    assert (result["forfeits"], result["losses"] > 5) == ([], True)


def test_what_gtp_cannot_express_is_refused(refused):
    assert "needs vertices" in refused("match", "connect4", "random", "gtp:engine")
    assert "no column i" in refused("match", "renju", "random", "gtp:engine")
    assert "does not start" in refused("match", OTHELLO, "random", "gtp:./missing")
