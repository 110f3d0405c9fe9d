"""Games that are written for one position: their powers, their uses and their cache."""

import subprocess
import sys
from functools import cache

import numpy as np
import pytest

import zerodojo
from tests.games.rules.rules_games import Noughts, Race
from tests.support import ROOT
from zerodojo.api.tabletop.scenes import first_scene
from zerodojo.games import powers
from zerodojo.games.play.moves import legal_lists, playout, random_moves

NOUGHTS, RACE = Noughts(), Race()
HEX, FILE = ROOT / "examples" / "hex.py", ROOT / "tests/games/rules/rules_games.py"


def rng():
    return np.random.default_rng(0)


def after(moves):
    return NOUGHTS.parse(moves)[None]


@pytest.mark.parametrize("game", [NOUGHTS, RACE, HEX])
def test_they_conform(game):
    assert zerodojo.check_game(game, games=4) == []


def test_hex_is_short_and_agrees_with_its_batch_kernels():
    assert len(HEX.read_text().splitlines()) < 60
    game, rival = map(zerodojo.make_game, (HEX, ROOT / "benchmarks" / "hex_batches.py"))
    states, random = game.reset(1, 50, rng()), rng()
    while len(states):
        assert np.array_equal(game.observe(states), rival.observe(states))
        legal = game.legal(states)
        assert np.array_equal(legal, rival.legal(states))
        found = game.step(states, moves := random_moves(legal, random))
        assert all(map(np.array_equal, found, rival.step(states, moves)))
        states = found[0][~found[2]]
    last = game.parse("6 0 12 1 18 2 24 3 30 4 36 5")[None]
    assert game.step(last.repeat(2, axis=0), np.array([42, 41]))[1].tolist() == [[1, -1], [0, 0]]


def test_a_function_brings_its_power_and_no_other():
    every = powers.ForcedMoves, powers.AuxiliaryTargets, powers.CompactStorage, zerodojo.Patterns
    assert [isinstance(NOUGHTS, power) for power in (*every, powers.Chance)] == [1, 1, 1, 1, 0]
    assert [isinstance(RACE, power) for power in (*every, powers.Chance)] == [0, 0, 0, 0, 1]


def test_the_end_is_remembered_and_stored_but_not_drawn():
    won = after("a1 a2 b1 b2 c1")
    assert not NOUGHTS.legal(won).any()
    assert NOUGHTS.forced(won).tolist() == [-1]
    assert NOUGHTS.to_stored(won).shape == (1, 5)
    assert np.array_equal(NOUGHTS.from_stored(NOUGHTS.to_stored(won)), won)
    assert NOUGHTS.draw(won[0]) == "X X X\nO O .\n. . ."
    assert RACE.draw(np.array([6, 5, 0, 1])) == "[6 5 0]"


def test_forced_moves_and_pruning():
    state, rewards, done = NOUGHTS.play_forced(after("a1 a2 b1 b2"))
    assert np.array_equal(state, after("a1 a2 b1 b2 c1"))
    assert (rewards.tolist(), done.tolist()) == ([[1, -1]], [True])
    states = np.concatenate([after("a1 a2 b1"), after("-")])
    branches = NOUGHTS.branches(states, NOUGHTS.legal(states), None)
    assert [np.flatnonzero(row).tolist() for row in branches] == [[2], [*range(10)]]


def test_symmetries_targets_and_patterns():
    assert np.array_equal(NOUGHTS.transform(after("a1 a2"), 1), after("c1 c2"))
    targets = NOUGHTS.auxiliary(after("a1 a2"), after("a1 a2 b1 b2 c1"))
    assert np.array_equal(targets[0, :5], [np.nan, 1, 1, np.nan, 0], equal_nan=True)
    assert NOUGHTS.patterns(after("a1 b1"))[0, :3].tolist() == [1, 5, 6]


def test_sites():
    class Sited(Race):
        pattern_rows, pattern_count, line_kinds = 9, 4, 9

        @staticmethod
        def list_sites(state, patterns, cells, scratch):
            patterns[0], cells[0] = state[0], 0
            return state[0] > 0

    found = Sited().cell_patterns(np.array([[2, 0, 0], [0, 0, 0], [5, 0, 0]]))
    assert [one.tolist() for one in found] == [[[2] * 4, [5] * 4], [0, 0], [0, 1, 1, 2]]


def test_playouts_throw_the_dice_by_their_chances():
    @cache
    def wins(square, turns):
        if square >= 6 or turns == 5:
            return square >= 6
        steps = (1, 1 / 2), (0, 3 / 8), (3, 1 / 8)
        return sum(share * wins(square + step, turns + 1) for step, share in steps)

    returns = playout(RACE, np.zeros((20_000, 4)), rng())
    assert returns.mean() == pytest.approx(wins(0, 0), abs=0.01)


def test_a_method_over_batches_takes_the_place_of_the_rules():
    class CentreFirst(Noughts):
        def legal(self, states):
            return super().legal(states) & ((states[:, 4:5] != 0) | (np.arange(10) == 4))

        def step(self, states, moves):
            states, rewards, done = super().step(states, moves)
            return states, rewards / 2, done

    game = CentreFirst()
    assert NOUGHTS.compiles("legal", "step")
    assert (game.compiles("observe"), game.compiles("observe", "legal")) == (True, False)
    assert legal_lists(game, after("-")).counts.tolist() == [1]
    assert game.play_forced(after("a1 a2 b1 b2"))[1].tolist() == [[0.5, -0.5]]
    assert np.abs(playout(game, game.reset(1, 20, rng()), rng())).max() == 0.5


def test_matches_analysis_and_environments_take_an_instance():
    assert zerodojo.make_game(NOUGHTS) is NOUGHTS
    assert zerodojo.match(NOUGHTS, "rollouts", "random", games=20, simulations=32).score > 0.7
    position = zerodojo.new_game(NOUGHTS).play("a1").play("a2").play("b1").play("b2")
    assert zerodojo.analyze(NOUGHTS, position, player="rollouts", simulations=16).best == "c1"
    table = zerodojo.make_aec_env(NOUGHTS)
    table.reset(seed=0)
    for move in (9, 0, 3, 1, 4, 2):
        table.step(move)
    assert [*table.rewards.values()] == [-1, 1]
    solo = zerodojo.make_gym_env(RACE)
    solo.reset(seed=0)
    assert [solo.step(0)[2] for _ in range(5)] == [False] * 4 + [True]


def test_the_app_shows_a_board_with_the_pass_beside_it():
    scene = first_scene(zerodojo.make_game(f"{FILE}:Noughts"), None, 0)
    board = scene.setup.style.board
    assert ([*board.cells], board.index_of(9), scene.moves[9]) == ([*range(9)], None, "pass")
    assert [piece.owner for piece in scene.after(9).after(4).pieces][4] == 1


FOLDER = {
    "__init__.py": """
import zerodojo
from . import helpers

START = 9

class Pile(zerodojo.Rules):
    name, players, actions, max_steps = "pile", 1, 1, 9
    observation_shape, state_size = (2, 1, 1), 1

    def __init__(self, bonus=0):
        self.bonus = bonus

    def start(self, state):
        state[0] = START + self.bonus + helpers.extra(state)

    player = staticmethod(lambda state: 0)
    list_moves = staticmethod(lambda state, moves, scratch: helpers.one_move(moves))
    encode = staticmethod(lambda state, planes, scratch: planes.fill(1))

    @staticmethod
    def play(state, move, rewards, scratch):
        state[0] = 0
        return True
""",
    "helpers.py": """
import numpy as np
import zerodojo

TABLE = np.arange(200_000)  # Too large for Numba to keep by itself.

@zerodojo.rule
def is_even(number):
    return True if number == 0 else is_odd(number - 1)

@zerodojo.rule
def is_odd(number):
    return False if number == 0 else is_even(np.int8(number - 1))

@zerodojo.rule
def extra(state):
    return TABLE[state[0] + 2] + 10 * is_even(4) + 20 * is_odd(4) + np.ones(3).sum()

@zerodojo.rule
def one_move(moves):
    moves[0] = 0
    return 1
""",
}
COUNTING = """
import sys, numpy, zerodojo
from numba.core import event
with event.install_recorder("numba:compile") as compiled:
    game = zerodojo.make_game(sys.argv[1])
    print(zerodojo.check_game(game, games=1), game.reset(1, 1, None)[0, 0], len(compiled.buffer))
"""


def pile(folder, old="", new=""):
    folder.mkdir()
    for name, text in FOLDER.items():
        (folder / name).write_text(text.replace(old, new))
    return folder


@pytest.mark.slow
def test_a_second_process_compiles_nothing_though_a_comment_was_added(tmp_path):
    game = zerodojo.make_game(pile(tmp_path / "first"))
    assert (zerodojo.check_game(game, games=1), game.reset(1, 1, None)[0, 0]) == ([], 24)
    moved = pile(tmp_path / "moved", "import zerodojo", "# A comment.\nimport zerodojo")
    command = [sys.executable, "-c", COUNTING, moved]
    ran = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (ran.stdout, ran.stderr) == ("[] 24 0\n", "")


@pytest.mark.parametrize(
    ("old", "new"),
    [("10 *", "11 *"), ("START = 9", "START = 10"), ("000)", "000) + 1"), ("bonus=0", "bonus=1")],
)
def test_an_edit_is_noticed(tmp_path, old, new):
    first, edited = pile(tmp_path / "first"), pile(tmp_path / "edited", old, new)
    games = map(zerodojo.make_game, (first, edited))
    assert [game.reset(1, 1, None)[0, 0] for game in games] == [24, 25]
