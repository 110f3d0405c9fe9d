"""Our speed: python -m benchmarks.peers.zerodojo_speed constant|onnx|onnx-int8 CACHE_MB FORCED"""

import sys
import time

import numpy as np

from benchmarks.peers.timing import BLOCKS, SIMULATIONS, WIDTH, report_rates
from zerodojo.actors.inference.chooser import exact_backend, make_backend
from zerodojo.actors.model_player import typical_states
from zerodojo.actors.search.cache import EvaluationCache
from zerodojo.actors.search.search import Evaluate, Search, moves_needing_no_search
from zerodojo.actors.search.settings import SearchSettings
from zerodojo.games.game import NO_MOVE, Array
from zerodojo.games.registry import make_game
from zerodojo.learner.nets.build import untrained_model
from zerodojo.learner.nets.settings import NetSettings, observer
from zerodojo.learner.settings import LearnerSettings

_GAMES = 256


def main(evaluator: str, cache_mb: float, follow_forced: bool) -> None:
    """Without `follow_forced` even a win on the spot is searched, as the peers search it."""
    game, rng = make_game("connect4"), np.random.default_rng(0)
    logits, values = np.zeros((_GAMES, 7), np.float32), np.zeros((_GAMES, 2), np.float32)

    def constant(states: Array) -> tuple[Array, Array]:
        return logits[: len(states)], values[: len(states)]

    model = untrained_model(game, NetSettings(blocks=BLOCKS, width=WIDTH))
    backend = "onnx" if evaluator == "constant" else evaluator
    typical = typical_states(game, exact_backend(game, model))
    network = make_backend(backend, game, model, observer(game, model.net)(typical))
    cache = EvaluationCache(game, network, cache_mb)
    evaluate: Evaluate = constant if evaluator == "constant" else cache
    search = Search(game, evaluate, SearchSettings(follow_forced=follow_forced))
    states, new_weights = game.reset(1, _GAMES, rng), time.process_time()

    def play() -> tuple[int, int]:
        nonlocal states, new_weights
        # In a run, new weights empty the cache this often.
        if time.process_time() - new_weights > LearnerSettings.publish_seconds:
            new_weights = time.process_time()
            cache.use(network)
        moves = moves_needing_no_search(game, states, follow_forced)
        rows = np.flatnonzero((moves == NO_MOVE) | (not follow_forced))
        moves[rows] = search.run(states[rows], SIMULATIONS, rng).moves
        states, _, done = game.step(states, moves)
        states[done] = game.reset(1, done.sum(), rng)
        return _GAMES, len(rows) * SIMULATIONS - search.unspent

    report_rates(play, least_rounds=42)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]), sys.argv[3] == "1")
