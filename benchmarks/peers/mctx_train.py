"""Gumbel AlphaZero in pgx + mctx: python -m benchmarks.peers.mctx_train DATA MINUTES SEED

Prints the error after an eighth, a quarter, half and all of the CPU time, which leaves out
compiling, dealing the openings and scoring. The settings are tuned for a small CPU budget, and
include those of zerodojo's methods that a few lines can give.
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
from benchmarks.peers.mctx_player import ENV, Tree, init_net, net, new_games, search

_BLOCKS, _WIDTH, _SIMULATIONS, _GAMES, _BATCH = 3, 32, 16, 64, 64
_LEARNING_RATE, _WEIGHT_DECAY, _WARMUP_STEPS, _DECAY_SHARE = 3e-3, 0.01, 50, 0.8
_WINDOW, _LEAST_WINDOW, _WINDOW_SHARE = 200_000, 5_000, 0.2
_SAMPLES_PER_POSITION, _MIN_POSITIONS = 4, 1_000
_SEARCH_VALUE_SHARE, _VALUE_SCALE, _OPENINGS, _OPENING_MOVES = 0.3, 0.2, 100_000, 16
_ADAM = optax.scale_by_adam()


def _where(chosen: Tree, states: Tree, others: Tree) -> Tree:
    return jax.tree.map(lambda one, other: jnp.where(chosen, one.T, other.T).T, states, others)


@jax.jit
def _deal_openings(key: Tree) -> Tree:
    def play(ply: Tree, state: Tree) -> Tree:
        moves = jax.random.categorical(
            jax.random.fold_in(key, ply), jnp.log(state.legal_action_mask)
        )
        after = jax.vmap(ENV.step)(state, moves)
        return _where((ply < lengths) & ~after.terminated, after, state)

    lengths = jnp.arange(_OPENINGS) % (_OPENING_MOVES + 1)
    return jax.lax.fori_loop(0, _OPENING_MOVES, play, new_games(_OPENINGS))


@jax.jit
def _play(weights: Tree, state: Tree, openings: Tree, key: Tree) -> Tree:
    key, search_key, opening_key = jax.random.split(key, 3)
    # Rescaling Q, which is mctx's default, costs it four points of error.
    scaled = partial(
        mctx.qtransform_completed_by_mix_value, value_scale=_VALUE_SCALE, rescale_values=False
    )
    found = search(net, weights, search_key, state, _SIMULATIONS, qtransform=scaled)
    after, games = jax.vmap(ENV.step)(state, found.action), jnp.arange(_GAMES)
    values = found.search_tree.summary().qvalues[games, found.action]
    rewards = after.rewards[games, state.current_player]
    record = state.observation, found.action_weights, values, rewards, after.terminated
    rows = jax.random.randint(opening_key, (_GAMES,), 0, _OPENINGS)
    fresh = jax.tree.map(lambda field: field[rows], openings)
    return _where(after.terminated, fresh, after), key, record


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
        self._state, self._openings = new_games(_GAMES), _deal_openings(self._key)
        self.weights = self.average = init_net(self._key, _BLOCKS, _WIDTH)
        self._moments = _ADAM.init(self.weights)
        self._seen = np.zeros((_WINDOW, 6, 7, 2), bool)
        self._policies, self._values = np.zeros((_WINDOW, 7), "f"), np.zeros(_WINDOW, "f")
        self._running: list[list[Tree]] = [[] for _ in range(_GAMES)]
        self._stored = self._steps = 0
        jax.block_until_ready(_play(self.weights, self._state, self._openings, self._key))
        jax.block_until_ready(self._update(1.0))

    def advance(self, spent: float) -> None:
        """One move in every game, and the steps that it earns. `spent` is the run's share."""
        self._state, self._key, record = _play(self.weights, self._state, self._openings, self._key)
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

    def _store(self, game: list[Tree], target: float) -> None:
        while game:
            row, self._stored = self._stored % _WINDOW, self._stored + 1
            self._seen[row], self._policies[row], value = game.pop()
            self._values[row] = _SEARCH_VALUE_SHARE * value + (1 - _SEARCH_VALUE_SHARE) * target
            target = -self._values[row]

    def _update(self, rate_share: float) -> Tree:
        newest = min(self._stored, _WINDOW, max(_LEAST_WINDOW, int(_WINDOW_SHARE * self._stored)))
        rows = (self._stored - 1 - self._rng.integers(max(1, newest), size=_BATCH)) % _WINDOW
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
    for action in moves.T:
        state = _where(action >= 0, step(state, action.clip(0)), state)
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
