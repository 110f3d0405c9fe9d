"""The engine's SWAP2BOARD, and Yixin-Board's commands."""

import json
import queue
import re
import threading

import numpy as np
import pytest

import zerodojo
from zerodojo.cli.play import gomocup_engine
from zerodojo.interop.gomocup.limits import Limits

pytestmark = pytest.mark.usefixtures("patient_engine")
QUICK = "START 15 15\nINFO timeout_turn 0\n"
HOURS = "INFO timeout_match 100000000\nINFO timeout_turn 2000000\nINFO max_node -1\n"
POINT = r"\d+,\d+"
DOUBLE_THREE = "7,7 14,0 7,8 12,0 6,9 10,0 5,9 8,0"


@pytest.fixture(scope="module")
def engine():
    return gomocup_engine("shipped", 0, 1)


@pytest.fixture
def talk(engine):
    def run(typed):
        answers, engine.limits, engine.blocked = [], Limits(0), set()
        engine.serve(filter(None, typed.splitlines()), answers.append)
        return answers

    return run


def block(command, points):
    return "\n".join([command, *points.split(), "done", ""])


def yxboard(moves, command="yxboard"):
    """As Yixin-Board sends it: the side to move is 1."""
    points = moves.split()
    lines = (f"{point},{1 + (len(points) - number) % 2}" for number, point in enumerate(points))
    return block(command, " ".join(lines))


def test_the_saved_session(cli, data):
    saved = data / "saved"
    cases = map(json.loads, (saved / "answers.jsonl").read_text().splitlines())
    sessions = [case for case in cases if case["command"] == ["engine"]]
    assert sessions
    for case in sessions:
        out = cli("engine", typed=(saved / case["file"]).read_text()).out
        assert out.splitlines() == case["expect"]["lines"]


def test_what_yixin_board_sends_at_its_start_and_after_a_move_gets_no_complaint(talk):
    keys = "max_depth 225,time_increment 0,caution_factor 1,thread_num 1,hash_size 1024,pondering 0"
    typed = f"info show_detail 1\nyxshowinfo\nSTART 15 15\n{HOURS}INFO rule 2\n"
    typed += "".join(f"INFO {key}\n" for key in keys.split(","))
    typed += f"yxhashclear\nyxblockreset\nyxblockpathreset\nyxstop\n{yxboard(DOUBLE_THREE)}"
    _, *answers = talk(f"{typed}yxshowforbid\n{block('yxquerydatabaseall', DOUBLE_THREE)}")
    limits = ["MESSAGE INFO MAX_THREAD_NUM 1", "MESSAGE INFO MAX_HASH_SIZE 22"]
    assert answers == [*limits, "OK", "FORBID 0709."]


def test_forbidden_points_are_those_of_analyze_with_either_side_to_move(talk):
    rng, found = np.random.default_rng(0), 0
    for _ in range(30):
        position = zerodojo.new_game("renju")
        for move in rng.permutation(64)[: rng.integers(20, 40)].tolist():
            name = f"{'cdefghij'[move % 8]}{move // 8 + 6}"
            if name not in position.facts["forbidden"] and not position.play(name).over:
                position = position.play(name)
        rows_and_columns = [
            [(15 - int(name[1:]), ord(name[0]) - ord("a")) for name in names]
            for names in (str(position).split(), position.facts["forbidden"])
        ]
        moves = " ".join(f"{row},{column}" for row, column in rows_and_columns[0])
        fouls = "".join(f"{row:02}{column:02}" for row, column in sorted(rows_and_columns[1]))
        assert talk(f"{QUICK}{yxboard(moves)}yxshowforbid")[-1] == f"FORBID {fouls}."
        found += bool(fouls)
    assert found > 5


def test_forbidden_points_follow_the_engines_own_move_as_white_and_the_rule(talk):
    four = "0,14 1,14 2,14 3,14"
    lines = [f"{point},2" for point in f"7,7 7,8 6,9 5,9 {four}".split()]
    lines = [
        f"{point},1" for point in ["14,0", "12,0", "10,0", "8,0", "6,0", "4,0", "14,2"]
    ] + lines
    typed = f"{QUICK}{block('BOARD', ' '.join(lines))}yxshowforbid\nINFO rule 0\nyxshowforbid"
    assert talk(typed)[1:] == ["4,14", "FORBID 0709.", "FORBID ."]


def test_nbest_ranks_moves_by_the_boards_own_labels_and_plays_the_first(talk):
    typed = f"START 15 15\n{HOURS}INFO max_node 300\nINFO show_detail 1\n{yxboard('7,7 6,8 8,9')}"
    *messages, move, taken = talk(f"{typed}yxnbest 3\nyxbalanceone x")
    assert taken.startswith("ERROR the value must be")
    row, column = map(int, move.split(","))
    label = f"{chr(ord('A') + column)}{15 - row}"
    ranks = [
        re.fullmatch(r"MESSAGE \((\d)\) .* of (\d+) \| (\w+).*", line) for line in messages[-3:]
    ]
    assert [rank[1] for rank in ranks] == ["1", "2", "3"]
    assert (ranks[0][3], len({rank[3] for rank in ranks})) == (label, 3)
    assert 300 <= int(ranks[0][2]) < 400
    assert f"MESSAGE REALTIME BEST {move}" in messages
    assert messages[-4].startswith(f"MESSAGE REALTIME PV {label}")


def test_a_win_is_reported_as_proven_and_a_blocked_move_is_not_played(talk):
    position = yxboard("0,0 9,9 0,1 9,11 0,2 11,9 0,3 12,12")
    *_, report, move = talk(f"{QUICK}{position}yxnbest 2")
    assert (move, report[:37]) == ("0,4", "MESSAGE (1) value 10000 | win 100.0% ")
    blocked = f"{QUICK}{block('yxblock', '0,4')}{position}yxnbest 1\n"
    assert re.fullmatch(f"(?!0,4$){POINT}", talk(blocked)[-1])
    assert talk(f"{blocked}yxblockreset\n{position}yxnbest 1")[-1] == "0,4"


@pytest.mark.parametrize("stop", ["yxstop", "END"])
def test_a_thought_with_hours_to_go_ends_when_told(stop):
    commands, answers = queue.SimpleQueue(), queue.SimpleQueue()
    arguments = iter(commands.get, None), answers.put
    serving = threading.Thread(target=gomocup_engine("shipped", 0, 1).serve, args=arguments)
    serving.daemon = True
    serving.start()
    for line in f"START 15\n{HOURS}INFO show_detail 1\n{yxboard('7,7', 'board')}".splitlines():
        commands.put(line)
    reports = 0
    while reports < 2:
        reports += answers.get(timeout=300).startswith("MESSAGE REALTIME BEST")
    commands.put("yxshowforbid")
    commands.put(stop)
    while (answer := answers.get(timeout=60)).startswith("MESSAGE"):
        pass
    assert re.fullmatch(POINT, answer)
    assert answers.get(timeout=60) == "FORBID ."
    commands.put(None)
    serving.join(60)
    assert not serving.is_alive()


def test_a_stop_ends_a_plain_search_and_belongs_to_the_question_before_it(engine, talk):
    assert re.fullmatch(POINT, talk(f"START 15\n{HOURS}TURN 7,7\nyxstop")[-1])
    assert engine.loader.wait(bool).search.unspent > 90_000
    typed = f"START 15\n{HOURS}INFO max_node 100\nyxnbest 1\nyxnbest 1\nyxstop"
    nodes = [int(number) for number in re.findall(r" of (\d+)", " ".join(talk(typed)))]
    assert nodes == [100, 1]


def test_the_time_that_is_told_just_before_start_holds():
    limits = Limits(1_000)
    limits.set("timeout_match", "150000")
    limits.set("time_left", "15000")
    limits.new_game()
    assert limits["time_left"] == 15_000
    limits.spend(1)
    limits.new_game()
    assert limits["time_left"] == 150_000


@pytest.mark.parametrize(
    ("stones", "answer"),
    [
        ("", f"{POINT} {POINT} {POINT}"),
        ("7,7 0,0 8,8", "SWAP"),
        ("0,0 7,7 14,14", POINT),
        ("7,7 0,0 8,8 14,0 7,8", "SWAP"),
        ("0,0 7,7 14,14 8,8 0,14", POINT),
    ],
)
def test_swap2board(talk, stones, answer):
    assert re.fullmatch(answer, talk(QUICK + block("SWAP2BOARD", stones))[-1])


def test_swap2board_answers_even_stones_with_two_more_at_times(engine, talk):
    talk(QUICK + block("SWAP2BOARD", ""))
    engine._negotiator_of[1]._rng, sizes = np.random.default_rng(0), set()
    for _ in range(16):
        stones = talk(QUICK + block("SWAP2BOARD", ""))[-1]
        answer = talk(QUICK + block("SWAP2BOARD", stones))[-1]
        assert not set(answer.split()) & set(stones.split())
        sizes.add(answer.count(","))
    assert sizes == {0, 1, 2}


def test_the_game_goes_on_with_the_colour_that_was_taken(talk):
    typed = QUICK + block("SWAP2BOARD", "7,7 0,0 7,8 14,0 7,9")
    assert talk(f"{typed}TURN 0,14")[1:] in (["SWAP", "7,6"], ["SWAP", "7,10"])


def test_yixin_boards_steps_of_swap2(talk):
    typed = f"{QUICK}yxswap2step1\n{yxboard('7,7 0,0 8,8')}yxswap2step2\n"
    typed += f"{yxboard('0,0 7,7 14,14 8,8 0,14')}yxswap2step3"
    told = [r"MOVE1 \d+ \d+", r"MOVE2 \d+ \d+", r"MOVE3 \d+ \d+", "SWAP1 YES", "SWAP2 NO"]
    assert re.fullmatch("".join(f"MESSAGE SWAP2 {one};" for one in told), joined(talk(typed)))


def test_yixin_boards_steps_of_soosorv(talk):
    three = "7,7 6,7 6,8"
    typed = f"{QUICK}yxsoosorvstep1\n" + block("yxsoosorvstep2", three)
    typed += block("yxsoosorvstep3", three) + block("yxsoosorvstep4 1", f"{three} 0,0")
    typed += block("yxsoosorvstep5 2", f"{three} 7,8")
    typed += block("yxsoosorvstep6", f"{three} 7,8 8,6 0,14 5,9")
    told = ["MOVE1 7 7", "MOVE2 [678] [678]", "MOVE3 [5-9] [5-9]", "SWAP1 YES"]
    told += [r"MOVE4 \d+ \d+ [1-8]", "SWAP2 NO", "MOVE5 REFRESH", *[r"MOVE5 \d+ \d+"] * 2]
    told += ["MOVE5 DONE", "MOVE5C 0 14"]
    assert re.fullmatch("".join(f"MESSAGE SOOSORV {one};" for one in told), joined(talk(typed)))


def joined(answers):
    return "".join(f"{line};" for line in answers[1:])


def test_balancing_stones_leave_an_even_position(talk):
    _, *stones = talk(f"{QUICK}{yxboard('7,7 6,7 6,8')}yxbalancetwo 0")
    names = [f"{chr(ord('a') + x)}{15 - y}" for x, y in (map(int, at.split(",")) for at in stones)]
    assert len(names) == 2
    assert abs(zerodojo.analyze("renju", f"h8 g8 g7 {' '.join(names)}", simulations=0).value) < 0.1
