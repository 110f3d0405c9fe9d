"""Our speed.

python -m benchmarks.peers.zerodojo_speed constant|onnx|onnx-int8 CACHE_MB FORCED [GAMES]
"""

import sys
import time
from collections.abc import Callable

import numpy as np

from benchmarks.peers.timing import BLOCKS, SIMULATIONS, WIDTH, report_rates
from zerodojo.actors.inference.chooser import exact_backend, make_backend
from zerodojo.actors.play.players import calibration_states
from zerodojo.actors.search.cache import EvaluationCache
from zerodojo.actors.search.interface import Evaluate, SearchSettings
from zerodojo.actors.selfplay.compiled import CompiledGames
from zerodojo.actors.settings import ActorSettings
from zerodojo.base.timing import WorkCounters
from zerodojo.games.connect4.game import ConnectFour
from zerodojo.games.game import Array, MoveLists
from zerodojo.learner.nets.build import untrained_model
from zerodojo.learner.nets.settings import NetSettings, observer
from zerodojo.learner.settings import LearnerSettings
from zerodojo.store.store import ControlState

GAME = ConnectFour()


def full_searches(follow_forced: bool) -> SearchSettings:
    """Without `follow_forced` even a win on the spot is searched, as the peers search it."""
    return SearchSettings(simulations=SIMULATIONS, full_share=1.0, follow_forced=follow_forced)


def endless(
    games: CompiledGames, count: int, counters: WorkCounters
) -> Callable[[], tuple[int, int]]:
    """Gives a call that plays on, with a new game for each that ends, and counts as peers do."""
    starts, zeros = GAME.reset(1, count, np.random.default_rng(0)), np.zeros(count, np.int64)
    games.start(np.arange(count), starts, zeros, False)

    def play() -> tuple[int, int]:
        moves, played = games.play(ControlState())
        if played:
            ended = len(played.tracks)
            games.start(played.tracks, starts[:ended], zeros[:ended], False)
        return moves, int(counters.take()["simulations"])

    return play


def main(evaluator: str, cache_mb: float, follow_forced: bool, count: int = 256) -> None:
    logits, values = np.zeros((count, 7), np.float32), np.zeros((count, 2), np.float32)

    def constant(states: Array, lists: MoveLists | None = None) -> tuple[Array, Array]:
        return logits, values

    model = untrained_model(GAME, NetSettings(blocks=BLOCKS, width=WIDTH))
    backend = "onnx" if evaluator == "constant" else evaluator
    typical = calibration_states(GAME, exact_backend(GAME, model))
    network = make_backend(backend, GAME, model, observer(GAME, model.net)(typical))
    cache, counters = EvaluationCache(GAME, network, cache_mb), WorkCounters()
    evaluate: Evaluate = constant if evaluator == "constant" else cache
    settings, actors = full_searches(follow_forced), ActorSettings(games=count)
    games = CompiledGames(GAME, evaluate, settings, actors, GAME.max_steps, counters)
    play_on, new_weights = endless(games, count, counters), time.process_time()

    def play() -> tuple[int, int]:
        nonlocal new_weights
        # In a run, new weights empty the cache this often.
        if time.process_time() - new_weights > LearnerSettings.publish_seconds:
            new_weights = time.process_time()
            cache.use(network)
        return play_on()

    report_rates(play, least_rounds=42)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]), sys.argv[3] == "1", *map(int, sys.argv[4:]))
