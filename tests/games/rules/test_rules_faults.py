"""A fault in a game's rules gets one short line, with the file and the line that it lies in."""

import re

import pytest

import zerodojo
from tests.support import ROOT

GAME = """
import numpy as np
import zerodojo

TABLE, WORTH = np.arange(3), {1: 2}

def plain(number):
    return number

@zerodojo.rule
def cell(state, index):
    return state[index]  # helper

@zerodojo.rule
def deeper(state, depth):
    return 0 if state[0] > 9 else max(deeper(state, depth + 1), depth)  # recursion

class Nim(zerodojo.Rules):  # class
    name, players, actions, max_steps = "nim", 2, 3, 9
    observation_shape = (2, 3, 3)
    state_size, scratch_size = 2, 4

    @staticmethod
    def start(state):
        state[0] = 9  # start

    @staticmethod
    def player(state):  # player
        return state[1]

    @staticmethod
    def list_moves(state, moves, scratch):  # list_moves
        count = min(3, state[0])
        for move in range(count):
            moves[move] = move  # moves
        return count

    @staticmethod
    def play(state, move, rewards, scratch):  # play
        state[0], state[1] = state[0] - move - 1, 1 - state[1]
        rewards[1 - state[1]] = state[0] == 0  # rewards
        return state[0] == 0

    @staticmethod
    def encode(state, planes, scratch):  # encode
        planes[0] = state[0]  # planes
"""
START, PLANES = "state[0] = 9", "planes[0] = state[0]"


def edited(folder, old, new, mark):
    """The file, and how a message names the line with this mark."""
    assert old in GAME
    (path := folder / "nim.py").write_text(text := GAME.replace(old, new))
    line = text[: text.index(f"# {mark}\n")].count("\n") + 1
    return path, f"{path}, line {line}: "


@pytest.mark.parametrize(
    ("old", "new", "mark", "cause"),
    [
        (
            START,
            "state[0] = plain(9)",
            "start",
            "plain is a helper, so mark it with @zerodojo.rule",
        ),
        (START, "state[0] = WORTH[1]", "start", "WORTH is a dict"),
        (START, "state[0] = nine", "start", "name 'nine' is not defined"),
        (START, "state[0] = cell(state)", "start", "the helper takes (state, index)"),
        (START, "state[0] = cell(state, 0.5)", "helper", "Numba cannot compile getitem"),
        (START, "import os", "start", "unsupported opcode"),
        (START, "TABLE[0] = 9", "start", "a table is a constant"),
        (START, "state[2] = 9", "start", "index is out of bounds, in start"),
        (START, "state.flat[2] = 9", "start", "index is out of bounds"),
        (START, "state[0] = cell(TABLE, 3)", "helper", "index is out of bounds"),
        (START, "state[0] = deeper(state, 0)", "recursion", "the recursion does not end"),
        (START, "while not state[0]: pass", "start", "the loop does not end"),
        ("return state[1]", "return state[1] + 2", "player", "returns 2, which is not from 0 to 1"),
        ("min(3, ", "min(4, ", "moves", "index is out of bounds, in list_moves"),
        ("return count", "return 4", "list_moves", "returns 4, which is not from 1 to 3"),
        ("range(count)", "range(2)", "list_moves", "returns 3, but wrote fewer moves"),
        ("] = move", "] = move + 1", "list_moves", "the move 3, which is not from 0 to 2"),
        ("] = move", "] = 1", "list_moves", "gives the move 1 twice"),
        ("rewards[1 -", "rewards[3 -", "rewards", "index is out of bounds, in play of move"),
        ("return state[0] == 0", "if not state[0]: return True", "play", "on every path"),
        (PLANES, "planes[2, 0, 0] = 1", "planes", "index is out of bounds, in encode"),
        (PLANES, "scratch[4] = 1", "planes", "index is out of bounds, in encode"),
        (PLANES, "planes[0] = scratch[3]", "encode", "depends on what scratch held before"),
        (PLANES, "state[1] = 1", "encode", "encode changes its state"),
    ],
)
def test_check_game_names_the_line(tmp_path, old, new, mark, cause):
    path, place = edited(tmp_path, old, new, mark)
    (fault,) = zerodojo.check_game(path, games=2)
    assert place in fault
    assert cause in fault
    assert len(fault.splitlines()) == 1
    assert len(fault) < len(place) + 160


@pytest.mark.parametrize(
    ("old", "new", "mark", "cause"),
    [
        ("def encode", "def observation", "class", r"needs encode\(state, planes, scratch\)"),
        ("state_size, scratch_size", "size, scratch_size", "class", "needs state_size"),
        ("= 2, 4", "= 2.5, 4", "class", "state_size must be a whole number"),
        ("= 2, 4", "= 2, 4; state_type = str", "class", "state_type must be a type of number"),
        ("= 2, 4", "= 2, 4; list_chances = encode = len", "class", "list_chances needs outcomes"),
        ("@staticmethod\n    def play(", "def play(", "play", "play needs @staticmethod"),
        ("rewards, scratch)", "rewards)", "play", r"play must take \(state, move, rewards, scr"),
    ],
)
def test_a_wrong_declaration_is_refused_at_once(tmp_path, old, new, mark, cause):
    path, place = edited(tmp_path, old, new, mark)
    with pytest.raises(zerodojo.InputError, match=cause) as refusal:
        zerodojo.make_game(path)
    assert str(refusal.value).startswith(place)


def test_any_use_explains_what_cannot_be_compiled(tmp_path):
    path, place = edited(tmp_path, START, "state[0] = plain(9)", "start")
    with pytest.raises(zerodojo.InputError) as refusal:
        zerodojo.match(path, "random", "random", games=2)
    assert str(refusal.value) == f"{place}plain is a helper, so mark it with @zerodojo.rule"


def test_train_refuses_an_index_out_of_bounds(tmp_path):
    path, place = edited(tmp_path, START, "state[2] = 9", "start")
    with pytest.raises(zerodojo.InputError, match="fails check-game") as refusal:
        zerodojo.train(str(path), f"run.dir={tmp_path / 'run'}", "cluster=inline")
    assert place in str(refusal.value)


@pytest.mark.slow
def test_plain_numpy_works_on_a_cpu(tmp_path):
    plain = "planes[1] = (np.arange(12) < state[0])[:9].reshape(3, 3)"
    game = zerodojo.make_game(edited(tmp_path, PLANES, plain, "planes")[0])
    assert game.observe(game.parse("2 1")[None])[0, 1].tolist() == [[1, 1, 1], [1, 0, 0], [0] * 3]


@pytest.mark.slow
def test_the_check_for_a_gpu_names_a_line_that_makes_an_array(tmp_path):
    pytest.importorskip("numba_cuda")
    path, place = edited(tmp_path, "rewards[1 -", "rewards[np.ones(2, np.int8)[0] -", "rewards")
    (fault,) = zerodojo.check_game(path, games=2, gpu=True)
    assert fault.startswith(f"{place}on a GPU, rules cannot make an array")


def test_the_check_for_a_gpu_refuses_methods_over_batches(tmp_path):
    pytest.importorskip("numba_cuda")
    own = "\n    def legal(self, states):  # legal\n        return super().legal(states)\n"
    path, place = edited(tmp_path, "# planes\n", own, "legal")
    (fault,) = zerodojo.check_game(path, games=2, gpu=True)
    assert fault.startswith(f"{place}legal is a method over batches")
    (fault,) = zerodojo.check_game(ROOT / "examples" / "pig.py", games=2, gpu=True)
    assert re.search(r"pig.py, line \d+: only a game that is written as zerodojo.Rules", fault)
