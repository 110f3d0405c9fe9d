import io
import math
import re
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import zerodojo
from tests.support import json_lines, need
from zerodojo.actors.arena.match import PlayedGame
from zerodojo.actors.arena.openings import Opening
from zerodojo.cli.play import _engine_for
from zerodojo.interop.gtp.clock import GtpClock
from zerodojo.interop.gtp.opponent import GtpPlayer
from zerodojo.interop.serving import read_lines

# Black has five columns and White four. Both live whatever is played, and each holds a dead stone.
ENDING = [
    "O.X.XOO.X",
    "..X.XOO..",
    "XXXXXOOOO",
    "..X.XOO..",
    "..X.XOO..",
    "XXXXXOOOO",
    "..X.XOO..",
    "..X.XOO..",
    "XXXXXOOOO",
]
STONES = [
    ("bw"[mark == "O"], f"{'abcdefghj'[column]}{9 - row}")
    for row, marks in enumerate(ENDING)
    for column, mark in enumerate(marks)
    if mark != "."
]
SET_UP = "".join(f"play {colour} {vertex}\n" for colour, vertex in STONES)
KO = "play b a2\nplay b b1\nplay w b2\nplay w c1\nplay w a1\n"
REQUIRED = "protocol_version name version known_command list_commands quit boardsize clear_board"


@pytest.fixture(scope="module")
def engine():
    return _engine_for("go", "untrained@300", 600, 1)


@pytest.fixture(scope="module")
def trained():
    """For decisions that follow the value, which an untrained network leaves to chance."""
    return _engine_for("go", "shipped@300", 600, 1)


@pytest.fixture
def talk(engine):
    """Gives the answers, on an empty 9x9 board with no clock."""

    def run(typed, engine=engine):
        said, start = [], "kgs-time_settings none\nboardsize 9\nkomi 7.5\n"
        engine.serve(read_lines(io.StringIO(start + typed)), said.append)
        *answers, rest = "".join(f"{line}\n" for line in said).split("\n\n")
        assert rest == ""
        return [answer.rstrip() for answer in answers[3:]]

    return run


def test_ids_comments_and_quit(cli):
    typed = "# hello\r\n\r\n7 protocol_version # ours\r\n\tNA\x07ME\n8 known_command undo\n"
    typed += "known_command dance\n9 dance\n10\n11 quit\nname\n"
    status, out, err = cli("engine", "go", "--model", "untrained", typed=typed)
    assert (status, err) == (0, "")
    answers = "=7 2", "= zerodojo", "=8 true", "= false", "?9 unknown command"
    assert out.split("\n\n") == [*answers, "?10 unknown command", "=11 ", ""]


def test_the_required_commands_are_listed(talk):
    wanted = {*REQUIRED.split(), "komi", "play", "genmove", "kgs-time_settings", "lz-analyze"}
    assert wanted <= set(talk("list_commands")[0].split())


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        ("boardsize 4", "unacceptable size"),
        ("boardsize 20", "unacceptable size"),
        ("boardsize 9.5", "unacceptable size"),
        ("boardsize", "syntax error: boardsize takes SIZE"),
        ("komi nan", "syntax error: the komi must be a number, not 'nan'"),
        ("komi 6.3", "komi must be a multiple of 0.5"),
        ("play red a1", "syntax error: 'red' is not black or white"),
        ("play b k1", "illegal move: k1 is off the 9x9 board"),
        ("play b e5\nplay w E5", "illegal move: e5 is occupied"),
        ("play b a2\nplay b b1\nplay w a1", "illegal move: a1 is suicide"),
        (f"{KO}play b b1", "illegal move: b1 would repeat a position"),
        ("fixed_handicap 2\nundo", "cannot undo"),
        ("fixed_handicap 10", "invalid number of stones"),
        ("place_free_handicap 1", "invalid number of stones"),
        ("play b e5\nfixed_handicap 2", "board not empty"),
        ("set_free_handicap a1 a1", "bad vertex list: a1 has two stones"),
        ("set_free_handicap a1 pass", "bad vertex list: a pass is no stone"),
        ("kgs-time_settings byoyomi 1", "syntax error: the time is none"),
        ("final_status_list asleep", "syntax error: 'asleep' is not alive"),
        ("loadsgf missing.sgf", "cannot load file"),
        (f"loadsgf {__file__}", "cannot load file"),
    ],
)
def test_a_bad_command_is_named_and_changes_nothing(talk, typed, answer):
    *earlier, last = typed.splitlines()
    *_, before, refusal, after = talk("\n".join([*earlier, "showboard", last, "showboard"]))
    assert refusal.startswith(f"? {answer}")
    assert before == after


def test_either_colour_moves_at_any_time_and_undo_restores_a_capture(talk):
    typed = f"{KO}undo\nplay w pass\nplay b pass\ngenmove w\ngenmove w\nundo\nundo\n"
    *answers, alive = talk(f"{typed}final_status_list alive")
    assert all(answer[0] == "=" for answer in answers)
    assert all(re.fullmatch("= [A-HJ][1-9]", answer) for answer in answers[-4:-2])
    assert {*alive.split(), *talk(f"{typed}final_status_list dead")[-1].split()} == {
        *["=", "A2", "B1", "B2", "C1"]
    }


def test_a_handicap_is_placed_and_white_moves_next(talk):
    fixed, board = talk("fixed_handicap 3\nshowboard")
    assert (fixed, board.count("X"), "White (O) to move" in board) == ("= C3 G7 C7", 3, True)
    free, board = talk("place_free_handicap 11\nshowboard")
    assert len(set(free.split()[1:])) == board.count("X") == 11


def test_dead_stones_are_counted_as_captured(talk):
    typed = "final_status_list dead\nfinal_score\nkomi 9\nfinal_score\nkomi 12.5\nfinal_score"
    assert talk(SET_UP + typed)[-6:] == ["= A9 J9", "= B+1.5", "=", "= 0", "=", "= W+3.5"]


@pytest.mark.parametrize(("passer", "mover"), ["wb", "bw"])
def test_a_pass_in_a_settled_game_is_answered_by_a_pass(talk, trained, passer, mover):
    assert talk(f"{SET_UP}play {passer} pass\ngenmove {mover}", trained)[-1] == "= pass"


def test_a_cleanup_captures_the_dead_stones(talk):
    typed = "play w pass\nkgs-genmove_cleanup b\n" * 4 + "final_status_list dead"
    assert talk(SET_UP + typed)[-2:] == ["= pass", "= J9"]


def test_a_hopeless_game_is_resigned(talk, trained):
    cleaned = "".join(f"play {move}\n" for move in ("b a8", "b b9", "w j8", "w h9"))
    assert talk(f"{SET_UP}{cleaned}komi -40\ngenmove w", trained)[-1] == "= resign"
    assert talk(f"{SET_UP}{cleaned}komi 7.5\ngenmove w", trained)[-1] == "= pass"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_record_is_loaded_up_to_a_move(talk, tmp_path, encoding):
    record = (
        "(;GM[1]SZ[9]HA[2]KM[0.5]PB[Jos\xe9]AB[cg][gc]\r\n;W[ee](;B[aa];B[ba])(;B[ii]))(;B[bb])"
    )
    (path := tmp_path / "my game.sgf").write_bytes(record.encode(encoding))
    played = "komi 0.5\nfixed_handicap 2\nplay w e5\n"
    assert talk(f"loadsgf {path} 2\nshowboard")[-1] == talk(f"{played}showboard")[-1]
    whole = talk(f"{played}play b a9\nplay b b9\nshowboard")[-1]
    assert talk(f"loadsgf {path}\nshowboard") == ["=", whole]


def test_an_analysis_ends_with_the_next_command(talk):
    analysis, name = talk("3 lz-analyze W interval 10\nname")
    move = r"info move (\w+) visits \d+ winrate \d+ order \d pv \2( \w+)*?"
    assert re.fullmatch(rf"=3(\s{move})+", analysis)
    assert name == "= zerodojo"


@pytest.mark.parametrize("size", [5, 19])
@pytest.mark.slow
def test_other_sizes_are_played_against_the_clock(cli, size):
    typed = f"boardsize {size}\ntime_settings 0 1 5\ntime_left b 1 5\ngenmove b\ngenmove w\n"
    out = cli("engine", "go", "--model", "untrained", typed=typed).out
    assert re.fullmatch(r"(= \n\n){3}(= [A-T]\d+\n\n){2}", out)


def test_main_time_never_runs_out():
    clock, spent = GtpClock("absolute", 60), 0
    for _ in range(400):
        spent += (seconds := clock.seconds(0, 15))
        clock.spend(0, seconds)
    assert 50 < spent < 60
    assert clock.seconds(1, 15) > 3
    assert GtpClock("canadian", 0, 1, 0).seconds(0, 15) == math.inf


def test_overtime_is_shared_among_its_stones():
    clock, times = GtpClock("canadian", 0, 100, 10), []
    for _ in range(20):
        times.append(clock.seconds(0, 15))
        clock.spend(0, times[-1])
    assert 95 < sum(times[:10]) < 100 and 95 < sum(times[10:]) < 100
    clock.tell(0, 8, 4)
    assert 1.7 < clock.seconds(0, 15) < 2
    (japanese := GtpClock("byoyomi", 600, 30, 5)).tell(1, 30, 5)
    assert 27 < japanese.seconds(1, 15) < 29


@pytest.fixture
def gnugo():
    return need(shutil.which("gnugo"), "gnugo")


def test_gnu_go_captures_dead_stones_before_it_passes(gnugo):
    game = zerodojo.make_game("go")
    black, white = ([at for colour, at in STONES if colour == own] for own in "bw")
    # Black has more stones, so White passes meanwhile.
    names = [name for pair in zip(black, [*white, *["pass"] * 9], strict=False) for name in pair]
    state = game.parse(" ".join(names))
    played = PlayedGame(Opening(state, game.position_history(" ".join(names), state)[1]))
    with closing(GtpPlayer(game, [gnugo, "--level=1"], None)) as player:
        player.follow(played)
        while game.legal(state[None]).any():
            is_ours = game.to_move(state[None])[0]
            played.moves += [game.pass_move] if is_ours else [*player.choose(game, [state], None)]
            state = game.step(state[None], np.array(played.moves[-1:]))[0][0]
    assert game.position_facts(state)["board"][0][0] != "O"


@pytest.mark.slow
def test_gnu_go_wins_whole_games_as_either_colour(cli, gnugo):
    rival = f"gtp:{gnugo} --mode gtp --level 1"
    status, out, err = cli(
        "match", "go", "random", rival, "--games", 2, "--save", "a.sgf", "--json"
    )
    assert status == 0, err
    assert [json_lines(out)[0][key] for key in ("losses", "forfeits")] == [2, []]
    assert len(re.findall(r"RE\[[BW]\+", Path("a.sgf").read_text())) == 2
