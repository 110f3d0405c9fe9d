"""Games from files, entry points, tables and OpenSpiel."""

import itertools
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import ROOT
from zerodojo import InputError, Level, TablePuzzle, check_game, make_game
from zerodojo.base.plugins import Plugin
from zerodojo.games.exact_cover.qubo import Qubo
from zerodojo.games.registry import own_game, split_params

DOTS, QUEENS = ROOT / "examples" / "dots_and_boxes.py", ROOT / "examples" / "queens.py"
TRICKS, TOYS = ROOT / "examples" / "tricks.py", ROOT / "tests" / "toy_games.py"
ROW = ROOT / "examples" / "in_a_row"


@pytest.mark.parametrize(
    "name",
    [
        DOTS,
        QUEENS,
        TRICKS,
        ROW,
        f"{ROW}(rows=3, line=3)",
        f"{TOYS}:DoubleNim",
        f"{TOYS}:HigherOrLower",
    ],
)
def test_the_examples_conform(name):
    assert check_game(name, games=8) == []


def test_whoever_closes_a_box_moves_again():
    game = make_game(DOTS)
    before, after = game.parse("b1 a2 c2"), game.parse("b1 a2 c2 b3")
    assert game.to_move(np.stack([before, after])).tolist() == [1, 1]
    assert "|B|" in game.draw(after).replace(" ", "")
    assert len(DOTS.read_text().splitlines()) < 120


@pytest.mark.parametrize(("led", "answer", "taker"), [(2, 3, 1), (3, 2, 0), (2, 23, 0)])
def test_a_trick_goes_to_the_higher_card_of_the_suit_that_was_led(led, answer, taker):
    game = make_game(TRICKS)
    states = np.array([[2] * 24 + [0] * 4], np.int8)
    states[0, [led, 10, answer, 11]] = 0, 0, 1, 1
    states = game.step(states, np.array([led]))[0]
    assert np.flatnonzero(game.legal(states)).tolist() == ([11, 23] if answer == 23 else [answer])
    states = game.step(states, np.array([answer]))[0]
    assert (game.to_move(states)[0], states[0, -2 + taker]) == (taker, 1)


def test_a_file_is_read_again_once_it_has_changed(tmp_path):
    path = tmp_path / "my game.py"
    path.write_text(DOTS.read_text())
    assert make_game(path) is make_game(str(path))
    path.write_text(DOTS.read_text().replace('"dots_and_boxes"', '"boxes"'), encoding="utf-8-sig")
    assert make_game(path).name == "boxes"


def test_a_file_that_was_read_runs_where_it_does_not_exist(tmp_path):
    path = tmp_path / "gone.py"
    path.write_text(f"{DOTS.read_text()}\nimport inspect\ninspect.getsource(DotsAndBoxes.step)\n")
    file = Plugin.find("game", str(path))
    path.unlink()
    assert own_game(file, {}).name == "dots_and_boxes"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("SIDE = 7", "SIDE = = 7", r"line \d+: invalid syntax"),
        ("SIDE = 7", "SIDE = 7 // 0", r"line \d+: ZeroDivisionError"),
        ("SIDE = 7", "raise SystemExit(3)", "SystemExit"),
        ("import zerodojo", "import no_such_module", "No module named 'no_such_module'"),
        (
            "(zerodojo.Symmetries, zerodojo.Notation, zerodojo.Game)",
            "",
            "no subclass of zerodojo.Game",
        ),
        ("def to_move", "def mover", "needs the methods to_move"),
        ("def transform", "def turn", r"line \d+: the game needs the methods transform"),
        ("def legal(self, states: Array)", "def legal(self)", r"line \d+: legal must take"),
        ("players = 2", "", r"line \d+: the game needs the attributes players"),
        ('"dots_and_boxes"', '"../up"', "name must be"),
        ('"dots_and_boxes"', '"sudoku"', "belongs to a built-in game"),
        ("SIDE = 7", "SIDE = 7\nclass Other(zerodojo.Game): ...", "DotsAndBoxes, Other"),
        ("SIDE = 7", "#" * 2**20, "at most 1 MB"),
    ],
    ids=lambda text: text[:20],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, old, new, cause):
    (path := tmp_path / "faulty.py").write_text(DOTS.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"faulty.py.*{cause}"):
        make_game(path)


def test_three_in_a_row_has_the_known_endings_of_tic_tac_toe():
    game = make_game(ROW, params={"rows": 3, "columns": 3, "line": 3})
    states, ends = game.reset(1, 1, None), []
    while len(states):
        rows, moves = np.nonzero(game.legal(states))
        states, rewards, done = game.step(states[rows], moves)
        ends.append(rewards[done, 0])
        states = states[~done]
    assert np.unique(np.concatenate(ends), return_counts=True)[1].tolist() == [77904, 46080, 131184]


def test_parameters_come_as_an_argument_or_in_the_name():
    game = make_game(f"{ROW}:InARow(rows=4)", params={"rows": 5, "columns": 7})
    assert game.observation_shape == (3, 4, 7)
    assert make_game(f"{ROW}(columns=7, rows=4)") is make_game(
        ROW, params={"rows": 4, "columns": 7}
    )
    assert make_game(game) is game
    name, params = split_params("a (1).py(b=c, d='e,)', f=[1, -2.5], g=true, h=None)")
    assert (name, params) == (
        "a (1).py",
        {"b": "c", "d": "e,)", "f": [1, -2.5], "g": True, "h": None},
    )


@pytest.mark.parametrize(
    ("name", "params", "cause"),
    [
        (ROW, {"row": 4}, r"game.py, line \d+: .*unexpected keyword argument 'row'"),
        (ROW, {"rows": "many"}, r"game.py, line \d+: TypeError"),
        (ROW, {"rows": 2}, r"game.py, line \d+: line must be"),
        (ROW, {"rows": {4}}, "must be plain data"),
        (f"{ROW}(rows=)", {}, "not a list of parameters"),
        (f"{ROW}(rows=len('abcd'))", {}, "not a list of parameters"),
        ("connect4", {"rows": 4}, "for a game of your own"),
    ],
)
def test_wrong_parameters_are_refused(name, params, cause):
    with pytest.raises(InputError, match=cause):
        make_game(name, params=params)


@pytest.fixture
def edited(tmp_path):
    """A copy of the example that is a folder, with one change to its rules."""

    def edit(old, new):
        shutil.copytree(ROW, folder := tmp_path / "row")
        text = (ROW / "game.py").read_text()
        (folder / "game.py").write_text(text.replace(old, new))
        return folder, text[: text.index(old)].count("\n") + 1

    return edit


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("== -1, own == 0], axis=1)", "== -1, 0], axis=1)", "observe raised ValueError"),
        ("transform(self, states: Array, symmetry: int)", "transform(self)", "transform raised"),
        ("divmod(move, self.grid.shape[1])", "move", "move_name raised TypeError"),
    ],
)
def test_a_method_that_fails_the_check_is_told_by_file_and_line(edited, old, new, cause):
    folder, line = edited(old, new)
    (fault,) = check_game(folder, games=2)
    assert cause in fault
    assert f"{folder}/game.py, line {line} " in fault


def test_a_folder_is_told_how_to_import_its_own_modules(edited):
    folder, line = edited("from .board", "from board")
    with pytest.raises(InputError, match=rf"game.py, line {line}: .* from \. import"):
        make_game(folder)


def test_runs_within_a_games_folder_are_no_part_of_it(tmp_path):
    shutil.copytree(ROW, folder := tmp_path / "row")
    before = make_game(folder)
    (run := folder / "runs" / "first").mkdir(parents=True)
    for name in ("config.yaml", ".lock", "model.safetensors"):
        (run / name).touch()
    assert make_game(folder) is before


def test_a_package_registers_a_game_through_an_entry_point(tmp_path, monkeypatch):
    (info := tmp_path / "toys-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: toys\nVersion: 1\n")
    points = "double_nim = tests.toy_games:DoubleNim\nmisnamed = tests.toy_games:DoubleNim\n"
    (info / "entry_points.txt").write_text(f"[zerodojo.games]\n{points}")
    monkeypatch.syspath_prepend(tmp_path)
    assert make_game("double_nim").actions == 2
    with pytest.raises(InputError, match="another name"):
        make_game("misnamed")
    with pytest.raises(InputError, match="sudoku, double_nim"):
        make_game("shogi")


class Table(TablePuzzle):
    name = "table"


@given(st.lists(st.sets(st.integers(0, 5), min_size=1, max_size=3), min_size=1, max_size=8))
def test_a_ragged_table_has_the_solutions_that_brute_force_finds(rows):
    rows = [row for row in rows if row != {5}] or [{0}]
    game = Table({f"o{n}": row for n, row in enumerate(rows)}, [Level()], optional=[5])
    needed = set().union(*rows) - {5}
    expected = 0
    for taken in itertools.product([False, True], repeat=len(rows)):
        covered = [one for row in itertools.compress(rows, taken) for one in row]
        expected += len(covered) == len(set(covered)) and needed <= set(covered)
    counts, finals = game.solve_exactly(game.from_givens(np.zeros((1, game.actions), bool)), 999)
    assert (counts[0], game.solved(finals)[0]) == (expected, expected > 0)


@pytest.mark.parametrize("level", [1, 2, 3])
def test_generated_queens_have_one_solution_in_which_none_attacks_another(level):
    game = make_game(QUEENS)
    puzzles = game.reset(level, 4, np.random.default_rng(0))
    counts, finals = game.solve_exactly(puzzles)
    assert counts.tolist() == [1] * 4
    for puzzle, final in zip(puzzles, finals, strict=True):
        files, ranks = np.array([(ord(one[0]), int(one[1:])) for one in game.names(final)]).T
        assert {len(set(line)) for line in (files, ranks, files + ranks, files - ranks)} == {12}
        for text in (game.format(puzzle), f"{game.format(puzzle)} {game.format(final)}"):
            assert np.array_equal(game.parse(text), puzzle)
        qubo = Qubo(game, puzzle)
        bits = game.chosen(final[None])[:, qubo.options].astype(np.int8)
        assert qubo.model.energies((bits, qubo.names)) == [0]


@pytest.mark.parametrize(
    ("options", "levels", "cause"),
    [
        ({}, [Level()], "1 to 20,000 options"),
        ({"a": [1]}, [], "one Level or more"),
        ({"a b": [1]}, [Level()], "no space"),
        ({"a": []}, [Level()], "covers no constraint"),
        ({f"o{n}": [("row", 1)] for n in range(63)}, [Level()], "row 1 has 63 options"),
    ],
)
def test_a_faulty_table_is_refused(options, levels, cause):
    with pytest.raises(InputError, match=cause):
        Table(options, levels)


def test_a_level_that_the_table_cannot_give_is_named():
    game = Table({"a": [1], "b": [2]}, [Level("backtracking")])
    with pytest.raises(InputError, match=r"level 1 of table: .* no puzzles"):
        game.reset(1, 1, np.random.default_rng(0))
    with pytest.raises(InputError, match="given twice in rank 1"):
        make_game(QUEENS).parse("a1 c1")


@pytest.mark.parametrize(
    "name", ["othello", "tic_tac_toe", "connect_four", "mancala", "hex(board_size=4)", "nim"]
)
def test_an_openspiel_game_conforms(name):
    assert check_game(make_game(f"openspiel:{name}"), games=3) == []


def test_an_openspiel_move_is_read_by_its_name():
    game = make_game("openspiel:othello")
    assert game.move_text(game.parse("d3"), game.parse_move(game.parse("d3"), "c3")) == "c3"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("otello", "did you mean othello"),
        ("stones_and_gems", "dice in secret"),
        ("phantom_ttt", "hides information"),
        ("hex(colour=red)", "cannot load"),
    ],
)
def test_other_openspiel_games_are_refused_in_one_line(name, cause, capfd):
    with pytest.raises(InputError, match=cause):
        make_game(f"openspiel:{name}")
    assert capfd.readouterr().err == ""
