"""Gumbel AlphaZero in pgx + mctx: python -m benchmarks.peers.mctx_train DATA MINUTES SEED

Prints the error after an eighth, a quarter, half and all of the CPU time, which leaves out
compiling and scoring. The settings are tuned for a small CPU budget.
"""

import json
import sys
import time
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import mctx
import numpy as np
import optax

from benchmarks.connect4 import read_solved
from benchmarks.peers.mctx_player import ENV, Tree, advance, init_net, net, new_games, search

_BLOCKS, _WIDTH, _SIMULATIONS, _GAMES, _BATCH = 3, 32, 16, 64, 64
_LEARNING_RATE, _WEIGHT_DECAY, _WARMUP_STEPS, _DECAY_SHARE = 3e-3, 0.01, 50, 0.5
_WINDOW, _SAMPLES_PER_POSITION, _MIN_POSITIONS = 50_000, 4, 1_000
_SEARCH_VALUE_SHARE, _RANDOM_MOVE_SHARE = 0.75, 0.08
_ADAM = optax.scale_by_adam()


@jax.jit
def _play(weights: Tree, state: Tree, key: Tree) -> Tree:
    key, search_key, reset_key, coin_key, move_key = jax.random.split(key, 5)
    # Rescaling Q, which is mctx's default, costs it four points of error.
    scaled = partial(mctx.qtransform_completed_by_mix_value, value_scale=0.1, rescale_values=False)
    found = search(net, weights, search_key, state, _SIMULATIONS, qtransform=scaled)
    explores = jax.random.bernoulli(coin_key, _RANDOM_MOVE_SHARE, (_GAMES,))
    random_moves = jax.random.categorical(move_key, jnp.log(state.legal_action_mask))
    after = advance(state, jnp.where(explores, random_moves, found.action), reset_key)
    games = jnp.arange(_GAMES)
    values = found.search_tree.summary().qvalues[games, found.action]
    rewards = after.rewards[games, state.current_player]
    return after, key, (state.observation, found.action_weights, values, rewards, after.terminated)


def _loss(weights: Tree, seen: Tree, policy: Tree, value: Tree) -> Tree:
    logits, predicted = net(weights, seen)
    return (optax.softmax_cross_entropy(logits, policy) + (predicted - value) ** 2).mean()


@jax.jit
def _learn(weights: Tree, moments: Tree, average: Tree, rates: Tree, batch: Tree) -> Tree:
    rate, blend = rates
    updates, moments = _ADAM.update(jax.grad(_loss)(weights, *batch), moments)
    weights = jax.tree.map(lambda w, u: w - rate * (u + _WEIGHT_DECAY * w), weights, updates)
    return weights, moments, optax.incremental_update(weights, average, blend)


class _Training:
    def __init__(self, seed: int) -> None:
        self._rng, self._key = np.random.default_rng(seed), jax.random.key(seed)
        self._state = new_games(_GAMES)
        self.weights = self.average = init_net(self._key, _BLOCKS, _WIDTH)
        self._moments = _ADAM.init(self.weights)
        self._seen = np.zeros((_WINDOW, 6, 7, 2), bool)
        self._policies, self._values = np.zeros((_WINDOW, 7), "f"), np.zeros(_WINDOW, "f")
        self._running: list[list[Tree]] = [[] for _ in range(_GAMES)]
        self._stored = self._steps = 0
        jax.block_until_ready(_play(self.weights, self._state, self._key))
        jax.block_until_ready(self._update(1.0))

    def advance(self, spent: float) -> None:
        """One move in every game, and the steps that it earns. `spent` is the run's share."""
        self._state, self._key, record = _play(self.weights, self._state, self._key)
        moves = zip(*jax.device_get(record), strict=True)
        for game, (*step, outcome, ended) in zip(self._running, moves, strict=True):
            game.append(step)
            if ended:
                self._store(game, outcome)
        while self._steps * _BATCH < _SAMPLES_PER_POSITION * (self._stored - _MIN_POSITIONS):
            self._steps += 1
            share = min(1, self._steps / _WARMUP_STEPS, (1 - spent) / _DECAY_SHARE)
            self.weights, self._moments, self.average = self._update(share)
        jax.block_until_ready(self.average)

    def _store(self, game: list[Tree], outcome: float) -> None:
        while game:
            row, self._stored = self._stored % _WINDOW, self._stored + 1
            self._seen[row], self._policies[row], value = game.pop()
            self._values[row] = _SEARCH_VALUE_SHARE * value + (1 - _SEARCH_VALUE_SHARE) * outcome
            outcome = -outcome

    def _update(self, rate_share: float) -> Tree:
        rows = self._rng.integers(max(1, min(self._stored, _WINDOW)), size=_BATCH)
        seen, policies = self._seen[rows], self._policies[rows]
        seen[::2], policies[::2] = seen[::2, :, ::-1], policies[::2, ::-1]
        rates = np.array([_LEARNING_RATE * rate_share, max(0.005, 10 / (self._steps + 9))], "f")
        batch = seen, policies, self._values[rows]
        return _learn(self.weights, self._moments, self.average, rates, batch)


def _solved_set(path: Path) -> tuple[Tree, Tree]:
    """Its states, and which moves keep the best outcome."""
    lines, good = read_solved(path)
    moves = np.array([[int(column) - 1 for column in line.ljust(42, "0")] for line in lines])
    state, step = new_games(len(lines)), jax.jit(jax.vmap(ENV.step))

    def played_where(going: Tree, new: Tree, old: Tree) -> Tree:
        return np.where(going, np.asarray(new).T, np.asarray(old).T).T

    for action in moves.T:
        state = jax.tree.map(partial(played_where, action >= 0), step(state, action.clip(0)), state)
    return state, good


def _error(sets: list[tuple[Tree, Tree]], weights: Tree) -> float:
    rates = []
    for state, good in sets:
        logits = np.where(state.legal_action_mask, net(weights, state.observation)[0], -np.inf)
        rates.append(1 - good[np.arange(len(good)), logits.argmax(axis=1)].mean())
    return round(100 * float(np.mean(rates)), 2)


def main(data: Path, minutes: float, seed: int) -> None:
    sets = [_solved_set(path) for path in sorted((data / "connect4").glob("*.moves"))]
    training, spent, curve = _Training(seed), 0.0, []
    for share in (0.125, 0.25, 0.5, 1):
        zero = time.process_time() - spent
        while spent < 60 * minutes * share:
            training.advance(spent / (60 * minutes))
            spent = time.process_time() - zero
        # Whichever is better, to the peer's advantage.
        error = min(_error(sets, weights) for weights in (training.weights, training.average))
        curve.append([round(spent / 60, 2), error])
    print(json.dumps(curve))


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3]))
