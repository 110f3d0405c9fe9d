"""Small games in plain NumPy, whose right answers can be worked out."""

import numpy as np

from zerodojo import CHANCE, Chance, Game, ImperfectInformation


class DoubleNim(Game):
    """Take one or two stones; the last stone wins. Each player moves twice in a row."""

    name, players, actions, max_steps = "double_nim", 2, 2, 12
    observation_shape = (2, 1, 13)

    def reset(self, level, count, rng):
        return np.stack([rng.integers(3, 13, count), np.zeros(count, int)], axis=1)

    def to_move(self, states):
        return states[:, 1] // 2 % 2

    def legal(self, states):
        return states[:, :1] >= [1, 2]

    def step(self, states, moves):
        after = np.stack([states[:, 0] - moves - 1, states[:, 1] + 1], axis=1)
        done = after[:, 0] == 0
        signs = np.where(self.to_move(states)[:, None] == [0, 1], 1, -1)
        return after, (signs * done[:, None]).astype(np.float32), done

    def observe(self, states):
        rows = np.stack([states[:, 0], states[:, 1] % 2], axis=1)
        return (rows[:, :, None, None] == np.arange(13)).astype(np.uint8)


class Corridor(Game):
    """A puzzle: move 1 goes on and solves it after `length` moves; move 0 is a dead end."""

    name, players, actions = "corridor", 1, 2
    observation_shape = (1, 1, 1)

    def __init__(self, length):
        self.max_steps = length

    def reset(self, level, count, rng):
        return np.full((count, 1), self.max_steps)

    def to_move(self, states):
        return np.zeros(len(states), int)

    def legal(self, states):
        return (states > 0).repeat(2, axis=1)

    def step(self, states, moves):
        after = (states - 1) * moves[:, None]
        rewards = np.where(moves[:, None] == 0, -1, after == 0).astype(np.float32)
        return after, rewards, after[:, 0] == 0

    def observe(self, states):
        return states.astype(np.float32).reshape(-1, 1, 1, 1)


class HigherOrLower(ImperfectInformation):
    """Is the next of five shuffled cards higher? A state is the deck, then the turn."""

    name, players, actions, max_steps = "higher_or_lower", 1, 2, 4
    observation_shape = (2, 1, 5)

    def reset(self, level, count, rng):
        return np.pad(rng.permuted(np.tile(np.arange(5), (count, 1)), axis=1), ((0, 0), (0, 1)))

    def to_move(self, states):
        return np.zeros(len(states), int)

    def legal(self, states):
        return (states[:, -1:] < 4).repeat(2, axis=1)

    def step(self, states, moves):
        shown, hidden = np.take_along_axis(states, states[:, -1:] + [0, 1], axis=1).T
        after = states + (np.arange(6) == 5)
        return after, np.where((hidden > shown) == moves, 0.25, -0.25)[:, None], after[:, -1] == 4

    def observe(self, states):
        places, turns = states[:, :5].argsort(axis=1), states[:, -1:]
        return np.stack([places == turns, places > turns], axis=1)[:, :, None].astype(np.uint8)

    def resample(self, states, rng):
        places = states[:, :5].argsort(axis=1)
        keys = np.where(places > states[:, -1:], 5 + rng.random(places.shape), places)
        return np.column_stack([keys.argsort(axis=1), states[:, -1]])


class RandomTree(Game):
    """A state is a node of a random tree: any player may move next, and every move pays."""

    name, actions, max_steps = "random_tree", 3, 4
    observation_shape = (1, 1, 1)

    def __init__(self, players, seed):
        self.players = players
        rng = np.random.default_rng(seed)
        nodes, inner = (3**5 - 1) // 2, (3**4 - 1) // 2
        self._movers = rng.integers(players, size=nodes)
        self._rewards = rng.uniform(-0.24, 0.24, (nodes, players)).astype(np.float32)
        self._legal = rng.random((nodes, 3)) < 0.7
        self._legal[0, 0], self._legal[inner:] = True, False

    def reset(self, level, count, rng):
        return np.zeros((count, 1), np.int32)

    def to_move(self, states):
        return self._movers[states[:, 0]]

    def legal(self, states):
        return self._legal[states[:, 0]]

    def step(self, states, moves):
        after = (3 * states + 1 + moves[:, None]).astype(np.int32)
        return after, self._rewards[after[:, 0]], ~self.legal(after).any(axis=1)

    def observe(self, states):
        return states.astype(np.float32).reshape(-1, 1, 1, 1)


def perfect_returns(game, state):
    """{move: returns of each player} under perfect play, by trying everything."""
    returns = {}
    for move in np.flatnonzero(game.legal(state[None])[0]):
        after, rewards, done = game.step(state[None], np.array([move]))
        returns[move] = rewards[0]
        if not done[0]:
            mover = game.to_move(after)[0]
            later = perfect_returns(game, after[0]).values()
            returns[move] = rewards[0] + max(later, key=lambda values: values[mover])
    return returns


class DiceTree(Chance):
    """A random tree in which any node but the root may be chance's, and every step pays."""

    name, actions, outcomes, max_steps = "dice_tree", 3, 3, 5
    observation_shape = (1, 1, 1)

    def __init__(self, players, seed, stakes=0.19):
        self.players, self.typical_points = players, stakes * (stakes > 0.2)
        rng = np.random.default_rng(seed)
        nodes, inner = (3**6 - 1) // 2, (3**5 - 1) // 2
        self._movers = np.where(rng.random(nodes) < 0.5, CHANCE, rng.integers(players, size=nodes))
        self._rewards = rng.uniform(-stakes, stakes, (nodes, players)).astype(np.float32)
        self._weights = rng.random((nodes, 3)) * (rng.random((nodes, 3)) < 0.7)
        self._movers[0], self._weights[0, 0], self._weights[inner:] = 0, 1, 0

    def reset(self, level, count, rng):
        return np.zeros((count, 1), np.int32)

    def to_move(self, states):
        return self._movers[states[:, 0]]

    def legal(self, states):
        legal = self._weights[states[:, 0]] > 0
        assert not legal[self.to_move(states) == CHANCE].any(), "legal was asked of chance"
        return legal

    def chances(self, states):
        assert (self.to_move(states) == CHANCE).all(), "chances was asked of a player"
        weights = self._weights[states[:, 0]]
        return weights / weights.sum(axis=1, keepdims=True)

    def step(self, states, moves):
        assert self._weights[states[:, 0], moves].all(), "an impossible move was played"
        after = (3 * states + 1 + moves[:, None]).astype(np.int32)
        return after, self._rewards[after[:, 0]], ~self._weights[after[:, 0]].any(axis=1)

    def observe(self, states):
        assert (self.to_move(states) != CHANCE).all(), "the network was shown a chance state"
        return states.astype(np.float32).reshape(-1, 1, 1, 1)


def expectimax(game, state):
    """Each player's exact return from an unfinished state [1, S], and that of each move there."""
    mover = game.to_move(state)[0]
    weights = (game.chances if mover == CHANCE else game.legal)(state)[0]
    returns = {}
    for move in np.flatnonzero(weights):
        after, rewards, done = game.step(state, np.array([move]))
        returns[move] = rewards[0] + (0 if done[0] else expectimax(game, after)[0])
    if mover == CHANCE:
        return sum(weights[move] * one for move, one in returns.items()), returns
    return max(returns.values(), key=lambda one: one[mover]), returns


class Needle(Game):
    """Of 200 moves, one wins, on the turn that the state names. A state is that move, the turn on
    which it wins, and the turn.
    """

    name, actions, max_steps = "needle", 200, 6
    observation_shape = (3, 1, 1)

    def __init__(self, players=2):
        self.players = players

    def reset(self, level, count, rng):
        return np.column_stack([rng.integers(200, size=count), np.zeros((count, 2), int)])

    def to_move(self, states):
        return states[:, 2] % self.players

    def legal(self, states):
        return (states[:, 2:] < 6).repeat(200, axis=1)

    def step(self, states, moves):
        wins = (moves == states[:, 0]) & (states[:, 1] == states[:, 2])
        after = np.column_stack([states[:, :2], np.where(wins, 6, states[:, 2] + 1)])
        signs = np.where(self.to_move(states)[:, None] == np.arange(self.players), 1, -1)
        return after, (signs * wins[:, None]).astype(np.float32), after[:, 2] == 6

    def observe(self, states):
        return states.astype(np.float32)[:, :, None, None] / 200
