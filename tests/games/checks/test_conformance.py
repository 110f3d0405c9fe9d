import numpy as np
import pytest

from tests.toy_games import Corridor, DoubleNim, HigherOrLower, RandomTree
from zerodojo import InputError, check_game, make_game
from zerodojo.games import powers
from zerodojo.games.connect4.game import ConnectFour
from zerodojo.games.powers import notation
from zerodojo.games.registry import game_names
from zerodojo.games.rummikub.game import Rummikub
from zerodojo.games.rummikub.rules import POOL


@pytest.mark.parametrize("name", game_names())
def test_every_built_in_game_conforms_and_its_symmetries_commute(name):
    game = make_game(name)
    assert name in ("chess", "rummikub") or len(game.move_symmetries) > 1
    assert check_game(game, games=4 if game.max_steps > 100 else 32) == []


@pytest.mark.parametrize(
    "options",
    [
        {"name": "renju", "size": 12, "start_size": 9},
        {"name": "gomoku", "size": 20, "rule": "standard"},
        {"name": "rummikub", "players": 4},
    ],
)
@pytest.mark.slow
def test_their_variants_conform(options):
    assert check_game(make_game(**options), games=2) == []


@pytest.mark.parametrize("game", [DoubleNim(), Corridor(5), RandomTree(4, 0)])
def test_games_in_plain_numpy_conform(game):
    assert check_game(game) == []


class NeverEnds(DoubleNim):
    def step(self, states, moves):
        after = states + np.array([0, 1])
        return after, np.zeros((len(states), 2), np.float32), np.zeros(len(states), bool)


class AllowsFullColumns(ConnectFour):
    def legal(self, states):
        return super().legal(states).any(axis=1, keepdims=True).repeat(7, axis=1)

    def step(self, states, moves):
        is_real = super().legal(states)[np.arange(len(states)), moves]
        after, rewards, done = super().step(states, moves)
        return np.where(is_real[:, None], after, states), rewards, done & is_real


class WholeRewards(DoubleNim):
    def step(self, states, moves):
        after, rewards, done = super().step(states, moves)
        return after, rewards.astype(int), done


class ChangesItsInput(DoubleNim):
    def step(self, states, moves):
        result = super().step(states, moves)
        states[:] = result[0]
        return result


class OneReward(DoubleNim):
    def step(self, states, moves):
        after, rewards, done = super().step(states, moves)
        return after, rewards[:, :1], done


class LargeRewards(DoubleNim):
    typical_points = 0

    def step(self, states, moves):
        after, rewards, done = super().step(states, moves)
        return after, 100 * rewards, done


class InvertedMask(DoubleNim):
    def legal(self, states):
        return ~super().legal(states)


class IgnoresItsGenerator(DoubleNim):
    def reset(self, level, count, rng):
        return super().reset(level, count, np.random.default_rng())


class Raises(DoubleNim):
    def observe(self, states):
        raise KeyError("oops")


class MirrorsOnlyMoves(ConnectFour):
    def transform(self, states, symmetry):
        return states


class ForcesFullColumns(ConnectFour):
    def forced(self, states):
        return np.where(self.legal(states)[:, 0], super().forced(states), 0)

    def play_forced(self, states):
        return super(ConnectFour, self).play_forced(states)


class ShowsThePool(Rummikub):
    levels = 1

    def observe(self, states):
        return super().observe(states) + states[:, POOL, None, None, None]


class ResamplesNothing(HigherOrLower):
    def resample(self, states, rng):
        return states.copy()


class ShufflesByThePool(Rummikub):
    levels = 1

    def resample(self, states, rng):
        return super().resample(states, np.random.default_rng(states[0, POOL:]))


@pytest.mark.parametrize(
    ("game", "fault"),
    [
        (NeverEnds, "no end within max_steps"),
        (AllowsFullColumns, "legal allows a move that does nothing"),
        (WholeRewards, "rewards must be an array of float, not int64"),
        (ChangesItsInput, "step changes its input"),
        (OneReward, "rewards has shape (32, 1), not (32, 2)"),
        (LargeRewards, "return is outside -1..1"),
        (InvertedMask, "unfinished state has no legal move"),
        (IgnoresItsGenerator, "reset gives different states"),
        (Raises, "observe raised KeyError"),
        (MirrorsOnlyMoves, "symmetry 1 does not commute"),
        (ForcesFullColumns, "forced move is not legal"),
        (ShowsThePool, "what is hidden leaks into the observation"),
        (ShufflesByThePool, "what is hidden leaks into resample"),
        (ResamplesNothing, "what is hidden leaks into the search"),
    ],
)
def test_a_faulty_game_is_caught(game, fault):
    (found,) = check_game(game())
    assert fault in found
    assert ("moves so far" in found) == (game is not IgnoresItsGenerator)


def each(value):
    return lambda _, states, *rest: np.full((len(states), *np.shape(value)), value)


@pytest.mark.parametrize(
    ("power", "members", "fault"),
    [
        (powers.Solver, {"winning_lines": each([5])}, "first move of winning_lines is not legal"),
        (powers.Solver, {"winning_lines": each([-1.0])}, "must be an array of integer"),
        (powers.Openings, {"opening_moves": each(-1)}, "a move of opening_moves is not legal"),
        (powers.BoardSizes, {"board_margins": each(99)}, "leaves no board"),
        (powers.Baselines, {"baseline_moves": each(0)}, "needs the attribute baseline_names"),
        (
            powers.Baselines,
            {"baseline_names": ("bold",), "baseline_moves": lambda _, __, s, r: (s, s[:, 0] + 2)},
            "a move of the baseline bold is not legal",
        ),
        (
            notation.Records,
            {"record_suffixes": (".txt",), "format_record": lambda *_: None},
            "gives no text for .txt",
        ),
        (notation.Pictures, {"picture": each(0)}, "picture has shape"),
        (powers.Symmetries, {"move_symmetries": 8, "transform": each(0)}, "unusable: TypeError"),
    ],
)
def test_a_faulty_power_is_caught(power, members, fault):
    (found,) = check_game(type("Faulty", (DoubleNim, power), members)())
    assert fault in found


def test_an_unknown_game_is_refused_with_the_known_ones():
    with pytest.raises(InputError, match=r"'shogi'.*chess, connect4, figure_sudoku, .*renju, rum"):
        make_game("shogi")
