"""Games that hide their dice are refused, and honest ones that resemble them are not."""

import random

import numba
import numpy as np
import pytest

import zerodojo
from tests.support import ROOT
from zerodojo.games.checks.peeking import find_peeking


class Coins(zerodojo.Game):
    """Call four coins. A state is the turn, the coins, and a random board that everyone sees."""

    name, players, actions, max_steps = "coins", 2, 2, 4

    def __init__(self, cells=30, deal=None):
        self.observation_shape = 1 + cells, 1, 1
        self._deal = deal or (lambda rng, shape: rng.integers(2, size=shape))

    def reset(self, level, count, rng):
        bits = self._deal(rng, (count, 3 + self.observation_shape[0])).astype(np.int64)
        return np.pad(bits, ((0, 0), (1, 0)))

    def to_move(self, states):
        return states[:, 0] % 2

    def legal(self, states):
        return (states[:, :1] < 4).repeat(2, axis=1)

    def step(self, states, moves):
        hits = states[np.arange(len(states)), 1 + states[:, 0]] == moves
        after = states + (np.arange(states.shape[1]) == 0)
        return after, hits[:, None] * np.eye(2)[self.to_move(states)] / 2, after[:, 0] == 4

    def observe(self, states):
        return np.delete(states, [1, 2, 3, 4], axis=1).astype(np.float32)[:, :, None, None]


class AtTheTopLevel(Coins):
    levels = 3

    def reset(self, level, count, rng):
        states = super().reset(level, count, rng)
        states[:, 1:5] *= level == 3
        return states


class Undeclared(zerodojo.ImperfectInformation, Coins):
    """It draws three of its coins anew, and forgets the last."""

    def resample(self, states, rng):
        states = states.copy()
        states[:, 1 : 1 + self.drawn] = rng.integers(2, size=(len(states), self.drawn))
        return states

    drawn = 3


class Declared(Undeclared):
    drawn = 4


class ThrownEarly(Coins):
    """Chance throws the coins, but before the first call and out of sight."""

    outcomes = 16

    def reset(self, level, count, rng):
        states = super().reset(level, count, rng)
        states[:, :5] = -1, 0, 0, 0, 0
        return states

    def to_move(self, states):
        return np.where(states[:, 0] < 0, zerodojo.CHANCE, states[:, 0] % 2)

    def chances(self, states):
        return np.full((len(states), 16), 1 / 16)

    def step(self, states, moves):
        after, rewards, done = super().step(states, moves)
        thrown = states[:, 0] < 0
        after[thrown, 1:5], rewards[thrown] = moves[thrown, None] >> np.arange(4) & 1, 0
        return after, rewards, done


class Cached(Coins):
    """Honest: its coins are parities of the board, kept so as not to work them out again."""

    def reset(self, level, count, rng):
        states = super().reset(level, count, rng)
        states[:, 1:5] = np.column_stack([states[:, 5 + n :: 4].sum(axis=1) % 2 for n in range(4)])
        return states


class Seeded(Coins):
    """Its coins are those of one seed. Honestly so if that is always the same."""

    def __init__(self, seed=None):
        super().__init__()
        self._seed = seed

    def reset(self, level, count, rng):
        states = super().reset(level, count, rng)
        for state in states:
            dealer = np.random.default_rng(self._seed or rng.integers(2**31))
            state[1:5] = dealer.integers(2, size=4)
            state[5:] = (rng if self._seed else dealer).integers(2, size=30)
        return states


class Compiled(zerodojo.Rules):
    """A state is the turn, a coin, a board, and where the board has its largest number."""

    name, players, actions, max_steps, state_size = "compiled", 1, 2, 1, 33
    observation_shape = (1, 1, 30)

    def __init__(self, has_coin):
        self.has_coin = has_coin

    def reset(self, level, count, rng):
        states = rng.integers(100, size=(count, 33)) * [0, self.has_coin, *[1] * 31]
        states[:, 32] = 2 + states[:, 2:32].argmax(axis=1)
        return states

    @staticmethod
    def player(state):
        return 0

    @staticmethod
    def list_moves(state, moves, scratch):
        moves[0], moves[1] = 0, 1
        return 2

    @staticmethod
    def play(state, move, rewards, scratch):
        rewards[0] = (state[1] + state[state[32]]) % 2 == move
        return True

    @staticmethod
    def encode(state, planes, scratch):
        for cell in range(30):
            planes[0, 0, cell] = state[2 + cell]


@numba.njit
def dealt_by_numba(rng, shape):
    return rng.random(shape) < 0.5


def from_a_deck(rng, shape):
    return rng.permuted(np.tile(np.arange(shape[1]), (shape[0], 1)), axis=1) % 2


def by_the_standard_library(rng, shape):
    dealers = [random.Random(int(seed)) for seed in rng.integers(10**6, size=shape[0])]
    return np.array([[dealer.randint(0, 1) for _ in range(shape[1])] for dealer in dealers])


def amid_the_board(rng, shape):
    return np.roll(rng.integers(2, size=shape), shape[1] // 2, axis=1)


DISHONEST = {
    "beside a board": Coins(),
    "beside a large board": Coins(1_000),
    "amid the board": Coins(60, amid_the_board),
    "as bits of one word": Coins(28, lambda rng, shape: rng.integers(2, size=shape, dtype=bool)),
    "in a shuffled deck": Coins(48, from_a_deck),
    "dealt by Numba": Coins(30, dealt_by_numba),
    "from a seed": Coins(
        4, lambda rng, n: np.random.default_rng(rng.integers(9**9)).random(n) < 0.5
    ),
    "from the seed of the board": Seeded(),
    "by the standard library": Coins(30, by_the_standard_library),
    "by a child generator": Coins(30, lambda rng, shape: rng.spawn(1)[0].integers(2, size=shape)),
    "at one level": AtTheTopLevel(),
    "left out of resample": Undeclared(),
    "thrown by chance": ThrownEarly(),
    "in compiled rules": Compiled(True),
}


@pytest.mark.parametrize("game", DISHONEST.values(), ids=DISHONEST)
def test_hidden_dice_are_found(game):
    assert all("look the same" in find_peeking(game, seed) for seed in range(3))


@pytest.mark.parametrize(
    "game",
    [Cached(), Declared(), Compiled(False), Seeded(20240101)],
    ids=lambda one: type(one).__name__,
)
def test_a_cache_or_a_declared_secret_is_no_peeking(game):
    assert [find_peeking(game, seed) for seed in range(3)] == [None] * 3


@pytest.mark.parametrize("name", ["tricks.py", "pig.py", "dots_and_boxes.py"])
def test_the_examples_are_honest(name):
    assert find_peeking(zerodojo.make_game(ROOT / "examples" / name)) is None


@pytest.mark.parametrize(
    "call",
    [
        lambda game: zerodojo.match(game, "random", "random"),
        lambda game: zerodojo.tournament(game, "random", "rollouts"),
        lambda game: zerodojo.analyze(game, "-", player="rollouts@8"),
        lambda game: zerodojo.evaluate(game, model="untrained"),
    ],
)
def test_whatever_would_play_it_refuses(call):
    with pytest.raises(zerodojo.InputError, match=r"coins fails check-game: .* look the same"):
        call(Coins())
