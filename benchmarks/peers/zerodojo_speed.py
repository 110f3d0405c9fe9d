"""Our speed: python -m benchmarks.peers.zerodojo_speed constant|onnx|onnx-int8 CACHE_MB"""

import sys
import time

import numpy as np

from actors.inference.chooser import exact_backend, make_backend
from actors.search.cache import EvaluationCache
from actors.search.search import Evaluate, Search
from actors.search.settings import SearchSettings
from benchmarks.peers.timing import BLOCKS, SIMULATIONS, WIDTH, report_rates
from games.game import Array
from games.registry import make_game
from learner.nets.build import untrained_model
from learner.nets.settings import NetSettings
from learner.settings import LearnerSettings
from zerodojo.models import typical_states

_GAMES = 256


def main(evaluator: str, cache_mb: float) -> None:
    """Every move is searched, as the peers search it: forced moves get no short cut."""
    game, rng = make_game("connect4"), np.random.default_rng(0)
    logits, values = np.zeros((_GAMES, 7), np.float32), np.zeros((_GAMES, 2), np.float32)

    def constant(states: Array) -> tuple[Array, Array]:
        return logits[: len(states)], values[: len(states)]

    model = untrained_model(game, NetSettings(blocks=BLOCKS, width=WIDTH))
    backend = "onnx" if evaluator == "constant" else evaluator
    typical = typical_states(game, exact_backend(game, model))
    network = make_backend(backend, game, model, game.observe(typical))
    cache = EvaluationCache(game, network, cache_mb)
    evaluate: Evaluate = constant if evaluator == "constant" else cache
    search = Search(game, evaluate, SearchSettings(follow_forced=False))
    states, new_weights = game.reset(1, _GAMES, rng), time.process_time()

    def play() -> tuple[int, int]:
        nonlocal states, new_weights
        # In a run, new weights empty the cache this often.
        if time.process_time() - new_weights > LearnerSettings.publish_seconds:
            new_weights = time.process_time()
            cache.use(network)
        states, _, done = game.step(states, search.run(states, SIMULATIONS, rng).moves)
        states[done] = game.reset(1, done.sum(), rng)
        return _GAMES, _GAMES * SIMULATIONS - search.unspent

    report_rates(play, least_rounds=42)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
