"""Helpers that tests share."""

import json
import os
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from zerodojo.actors.inference.chooser import InferenceSettings
from zerodojo.actors.search.interface import SearchSettings
from zerodojo.actors.search.search import SearchOptions, TreeSearch
from zerodojo.actors.selfplay.self_play import SelfPlay
from zerodojo.actors.settings import ActorSettings, WorkerJob
from zerodojo.games.play.moves import listed, random_opening
from zerodojo.learner.nets.backend import Backend
from zerodojo.store.episodes import Episodes
from zerodojo.store.store import ControlState

ROOT = Path(__file__).parent.parent
SHARED_DATA = ROOT.parent / "shared" / "data"


def need(thing, name):
    """Skip where a program is missing, except in CI, where nothing may."""
    if not thing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return thing


def wait_for(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


class as_network(Backend):
    """Lets a function of observations stand in for a network."""

    def __init__(self, game, predict):
        self.observe, self._predict = game.observe, predict

    def __call__(self, observations):
        return self._predict(observations)


def as_evaluator(function):
    """Lets a function of states, which gives logits for all moves, answer for listed ones."""

    def evaluate(states, lists=None):
        logits, values = function(states)
        return listed(logits, lists) if lists else logits, values

    return evaluate


def tree_search(game, function, settings, **options):
    return TreeSearch(game, as_evaluator(function), settings, SearchOptions(**options))


def constant_evaluator(game, value=0.0):
    def evaluate(states):
        logits = np.zeros((len(states), game.policy_size), np.float32)
        return logits, np.full((len(states), game.players), value, np.float32)

    return as_network(game, evaluate)


def random_states(game, count, seed=0):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(game.max_steps // 3 + 1, size=count)
    return random_opening(game, game.reset(game.levels, count, rng), lengths, rng)


def make_self_play(game, seed=0, shaping=None, search=None, function=None, **settings):
    """`function` takes states in place of a network."""
    search = replace(search or SearchSettings(simulations=8, cheap_simulations=4), cache_mb=0)
    job = WorkerJob(ActorSettings(**{"games": 16} | settings), search, InferenceSettings(), seed)
    job = replace(job, reward=shaping.settings) if shaping else job
    self_play = SelfPlay(game, job, np.random.default_rng(seed))
    network = as_network(game, function or constant_evaluator(game))
    network.observe, self_play.games.at_random = np.copy, False
    self_play.use(network)
    return self_play


def play_episodes(game, rounds=40, control=None, **settings):
    self_play = make_self_play(game, **settings)
    finished = [self_play.play_round(control or ControlState(), 1).episodes for _ in range(rounds)]
    return [batch for batch in finished if batch is not None]


joined = Episodes.joined
