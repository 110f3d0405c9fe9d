import io
import queue
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import chess
import chess.engine
import pytest
from hypothesis import given
from hypothesis import strategies as st

import zerodojo
from tests.support import json_lines, need
from zerodojo.base.timing import COMPILING
from zerodojo.cli.main import game_engine_main
from zerodojo.cli.play import uci_engine
from zerodojo.interop.serving import read_lines
from zerodojo.interop.uci.engine import UciEngine
from zerodojo.interop.uci.limits import GoCommand, UciOptions

MATE_IN_ONE = "6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1"
MATE_IN_TWO = "k7/8/2K5/8/8/8/8/7R w - - 0 1"
SHUFFLE = "g1f3 g8f6 f3g1 f6g8"
WITHOUT_PYTHON_CHESS = "import sys; sys.modules['chess'] = None; import zerodojo.__main__"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("uci") / "a model.safetensors"
    path.write_bytes(zerodojo.load("untrained", "chess")._model.to_bytes())
    return str(path)


@pytest.fixture(scope="module")
def loader(model):
    return uci_engine(UciOptions(model, 1), 0).loader


@pytest.fixture
def engine(model, loader, patient_engine):
    made = uci_engine(UciOptions(model, 1), 0)
    made.loader = loader
    return made


@pytest.fixture
def talk(engine):
    def run(typed):
        said = []
        engine.serve(read_lines(io.StringIO(typed)), said.append)
        return said

    return run


@pytest.fixture
def live(engine):
    """Sends lines, and gives what the engine says up to a line that starts with `until`."""
    commands, answers = queue.SimpleQueue(), queue.SimpleQueue()
    arguments = iter(commands.get, None), answers.put
    (serving := threading.Thread(target=engine.serve, args=arguments, daemon=True)).start()

    def ask(typed, until):
        for line in typed.splitlines():
            commands.put(line)
        said = [answers.get(timeout=300)]
        while not said[-1].startswith(until):
            said.append(answers.get(timeout=300))
        return said

    yield ask
    commands.put(None)
    serving.join(60)
    assert not serving.is_alive()


@pytest.fixture
def stockfish():
    return need(shutil.which("stockfish"), "stockfish")


def test_python_chess_plays_and_analyses_with_an_engine_that_lacks_it(model, talk):
    talk("go nodes 1")
    command = [sys.executable, "-c", WITHOUT_PYTHON_CHESS, "engine", "chess", "--model", model]
    with chess.engine.SimpleEngine.popen_uci(command, timeout=300) as client:
        client.configure({"Threads": 2, "Hash": 16, "Move Overhead": 50})
        board = chess.Board()
        clock = chess.engine.Limit(white_clock=0.9, black_clock=0.9, remaining_moves=10)
        for limit in [clock, chess.engine.Limit(time=0.02), chess.engine.Limit(depth=6)] * 4:
            if not board.is_game_over():
                board.push(client.play(board, limit, ponder=True).move)
        assert None not in board.move_stack
        lines = client.analyse(chess.Board(), chess.engine.Limit(nodes=30_000), multipv=3)
        assert len({one["pv"][0] for one in lines}) == 3
        assert all(one["score"].white().score() is not None for one in lines)
        with client.analysis(chess.Board()) as endless:
            assert endless.get()
        mate = client.analyse(board := chess.Board(MATE_IN_TWO), chess.engine.Limit(mate=2))
        assert mate["score"].white() == chess.engine.Mate(2)
        assert board.variation_san(mate["pv"]).endswith("#")
        client.quit()
        assert client.returncode.result() == 0


def test_uci_is_answered_before_any_slow_library_is_loaded():
    program = "import sys; sys.modules['numpy'] = None; import zerodojo.__main__"
    command = [sys.executable, "-c", program, "engine", "chess"]
    out = subprocess.run(command, input="uci\n", capture_output=True, text=True, check=False).stdout
    assert re.fullmatch(r"id name zerodojo .*\nid author .*\n(option .*\n)+uciok\n", out)


@pytest.mark.parametrize(
    ("position", "score", "move"),
    [
        (f"fen {MATE_IN_ONE}", "mate 1", "a1a8"),
        (f"fen {MATE_IN_TWO} moves c6b6", "mate -1", "a8b8 ponder h1h8"),
        (f"fen {MATE_IN_ONE} moves a1a8", "mate 0", "0000"),
        ("fen k7/2Q5/8/8/8/8/8/K7 b - - 0 1", "cp 0", "0000"),
    ],
)
def test_the_ends_of_a_game_are_scored(talk, position, score, move):
    *_, info, best = talk(f"position {position}\ngo nodes 100")
    assert f" score {score} " in f"{info} "
    assert best == f"bestmove {move}"


def test_repetitions_are_known_from_the_moves_and_an_unclaimed_draw_goes_on(talk):
    twice = f"position startpos moves {SHUFFLE} {SHUFFLE}"
    third_time = talk(f"{twice.removesuffix(' f6g8')}\ngo searchmoves f6g8 nodes 99")[0]
    assert re.search(r"score cp 0 nodes 1 .* pv f6g8$", third_time)
    second_time = talk("position startpos moves g1f3 g8f6 f3g1\ngo nodes 99 searchmoves f6g8")[-2]
    assert re.search(r"nodes 99 .* pv f6g8 \w", second_time)
    by_steps = "\n".join(twice[:end] for end in range(len(twice) - 25, len(twice), 10))
    assert "score cp 0 nodes 1 " in talk(f"{by_steps}\ngo searchmoves f6g8 nodes 99")[0]
    longest = f"position startpos moves {f'{SHUFFLE} ' * 600}e2e4\ngo nodes 9"
    assert re.match("bestmove [a-h][78]", talk(longest)[-1])


def test_the_graph_is_kept_within_its_memory_until_a_new_game(talk, loader):
    def visits():
        return loader.wait(bool).trees.forest.nodes["visits"][0, 0]

    small = "setoption name hash value 32\n"
    _, move, _, reply = talk(f"{small}go nodes 40000")[-1].split()
    assert (visits() > 30_000, loader.wait(bool).trees.bytes < 32 * 2**20) == (True, True)
    talk(f"position startpos moves {move} {reply}\ngo nodes 1")
    assert visits() > 10
    talk("ucinewgame\ngo nodes 1")
    assert visits() == 2


@pytest.mark.parametrize("position", ["startpos", f"fen {MATE_IN_ONE}"])
def test_an_endless_search_answers_isready_and_waits_for_stop(live, position):
    said = live(f"position {position}\ngo infinite", "info depth") + live("isready", "readyok")
    assert not any(line.startswith("bestmove") for line in said)
    assert live("stop\nisready", "readyok")[-2].startswith("bestmove")


def test_pondering_runs_no_clock_until_the_move_is_played(live):
    said = live("go ponder wtime 1 btime 1", "info depth") + live("isready", "readyok")
    assert not any(line.startswith("bestmove") for line in said)
    assert live("ponderhit", "bestmove")


@pytest.mark.parametrize("end", ["", "quit\ngo", "go infinite"])
def test_an_endless_search_ends_with_the_session(talk, end):
    said = talk(f"go infinite\n{end}")
    assert sum(line.startswith("bestmove") for line in said) == 1 + end.endswith("infinite")


@pytest.mark.parametrize(
    ("typed", "cause", "has_move"),
    [
        ("position fen 8/8/8/8/8/8/8/8 w - - 0 1", "White has 0 kings", False),
        ("position fen", "a FEN needs the board", False),
        ("position startpos moves e2e4 e7e4", "the pawn on e7 cannot move to e4", False),
        ("position startpos e2e4", "where the word moves belongs", False),
        ("position", "needs startpos", False),
        ("setoption name Model value missing", "missing", False),
        ("setoption name Threads value 0", "Threads must be between 1 and 256", True),
        ("setoption name Hash value nan", "Hash must be a number", True),
        ("setoption name Colour value red", "there is no option 'Colour'", True),
        ("setoption", "needs name", True),
        ("go movetime soon", "movetime must be a number", True),
        ("go searchmoves e2e5", "cannot move to e5", True),
        ("dance", "unknown command 'dance'", True),
    ],
)
def test_bad_input_is_named_and_the_engine_goes_on(talk, typed, cause, has_move):
    said = talk(f"{typed}\ngo nodes 1")
    assert re.match(f"info string error: .*{cause}", said[0])
    assert (said[-1] != "bestmove 0000") == has_move
    mended = f"setoption name Model value <empty>\nposition fen {MATE_IN_ONE}\ngo"
    assert talk(mended)[-1] == "bestmove a1a8"


def test_an_engine_moves_in_time_while_it_compiles(model):
    done, said = threading.Event(), []

    def compile_for_ever(*_):
        with COMPILING.counted():
            done.wait()

    engine = UciEngine(zerodojo.make_game("chess"), compile_for_ever, UciOptions(model, 1), 0)
    typed = f"go wtime 900 btime 900\nposition fen {MATE_IN_ONE}\ngo movetime 10"
    engine.serve(iter(typed.splitlines()), said.append)
    done.set()
    assert said[0] == said[2] and "is compiling" in said[0]
    assert chess.Board().parse_uci(said[1].split()[1])
    assert said[3] == "bestmove a1a8"


@given(st.integers(-50, 10**7), st.integers(0, 10**5), st.integers(0, 80), st.integers(0, 1))
def test_a_move_leaves_time_on_its_own_clock(left, increment, moves, turn):
    own, other = "wb"[turn], "bw"[turn]
    text = f"{own}time {left} {own}inc {increment} {other}time 9999999 movestogo {moves}"
    limits = GoCommand(text, turn, 20, 1)
    assert limits.seconds <= limits.patience <= max(0, 0.8 * left / 1000 - 0.02)
    assert limits.seconds >= left / 30_000 - 0.04


def test_the_program_for_a_gui_needs_no_arguments_under_any_name(tmp_path, monkeypatch):
    (link := tmp_path / "mine").symlink_to(tmp_path / "zerodojo-chess")
    monkeypatch.setattr(sys, "argv", [str(link), "--threads", "2"])
    monkeypatch.setattr("zerodojo.cli.main.main", lambda: None)
    game_engine_main()
    assert sys.argv[1:] == ["engine", "chess", "--threads", "2"]


def test_an_engine_that_cannot_play_is_refused(refused, stockfish):
    assert "missing" in refused("engine", "chess", "--model", "missing")
    assert "engine for chess, go, gomoku and renju" in refused("engine", "sudoku")
    assert "plays chess, not connect4" in refused("match", "connect4", "random", "uci:stockfish")
    for options, cause in {
        "Skill=3": "it has no option 'Skill', but Debug Log File, Threads",
        "Skill Level=21": "its Skill Level is from 0 to 20, not '21'",
        "Hash=1, Ponder=perhaps": "its Ponder is true or false",
    }.items():
        assert cause in refused("match", "chess", "random", f"uci:{stockfish}({options})")


def test_stockfish_gets_its_options_and_beats_random_moves(cli, stockfish):
    Path("book.epd").write_text("rnbqkbnr/pppp1ppp/8/4p3/4P3/8/PPPP1PPP/RNBQKBNR w KQkq -\n")
    rival = f"uci:{stockfish} (skill level=19, Debug Log File=log)"
    options = "--games", 2, "--seconds", 0.005, "--openings", "book.epd", "--json"
    status, out, err = cli("match", "chess", "random", rival, *options)
    assert status == 0, err
    assert [json_lines(out)[0][key] for key in ("losses", "forfeits")] == [2, []]
    log = Path("log").read_text()
    assert (log.count("ucinewgame"), "go movetime 5\n" in log) == (2, True)


@pytest.mark.parametrize("answer", ["bestmove e1e8", "bestmove (none)", "bestmove"])
def test_an_engine_with_no_legal_move_forfeits(cli, answer):
    cases = f"uci) echo uciok;; isready) echo readyok;; go) echo '{answer}';;"
    Path("stub").write_text(f"while read word rest; do case $word in {cases} esac; done")
    out = cli("match", "chess", "random", "uci:sh stub", "--games", 1, "--json").out
    assert [one["kind"] for one in json_lines(out)[0]["forfeits"]] == ["foul"]
