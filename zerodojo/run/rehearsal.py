"""Does a little of each part of a run and throws it away, so that its kernels get compiled.

As a program it takes the names of parts, and one line of config on its standard input.
"""

import json
import os
import sys
import threading
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np

from zerodojo.actors.arena.deadline import Deadline
from zerodojo.actors.arena.strength import needs_search, play_against, solve_rates
from zerodojo.actors.inference.chooser import BackendChooser
from zerodojo.actors.play.names import baselines_of, named_player
from zerodojo.actors.play.players import network_player
from zerodojo.actors.selfplay.self_play import SelfPlay
from zerodojo.actors.selfplay.worker import SelfPlayWorker
from zerodojo.actors.settings import WorkerJob
from zerodojo.base.timing import COMPILING
from zerodojo.games.game import Array, Game
from zerodojo.games.play.moves import typical_states
from zerodojo.games.powers import policy_size
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.settings import NetSettings, observer
from zerodojo.learner.settings import Duration
from zerodojo.run.cluster.jobs import Jobs, make_jobs
from zerodojo.run.config.stored import config_from
from zerodojo.store.backend import StoreAddress
from zerodojo.store.store import ControlState, Store

_GAMES, _SIMULATIONS = 8, 4
_LATER_NICENESS = 5
"""For what the first episode does not need. With more, it could starve while it holds a lock."""


class _NoNetwork(Backend):
    """It needs no weights, and so no torch."""

    def __init__(self, game: Game, net: NetSettings) -> None:
        self.observe, self._sizes = observer(game, net), (policy_size(game), game.players)

    def __call__(self, observations: Array) -> tuple[Array, Array]:
        logits, values = (np.zeros((len(observations), size), np.float32) for size in self._sizes)
        return logits, values


def self_play(game: Game, jobs: Jobs) -> None:
    lane = SelfPlay(game, _small(jobs.worker), np.random.default_rng(0))
    lane.use(_NoNetwork(game, jobs.learner.net))
    lane.games.at_random = False
    lane.play_round(ControlState(), 1)


def _network(game: Game, jobs: Jobs) -> None:
    from zerodojo.learner.nets.build import untrained_model  # noqa: PLC0415 - torch is slow to load

    states = typical_states(game, _GAMES, np.random.default_rng(0))
    backend = BackendChooser(game, "auto", False).load(
        untrained_model(game, jobs.learner.net), states
    )
    backend(backend.observe(states))


def _learner(game: Game, jobs: Jobs) -> None:
    from zerodojo.learner.loop import Learner  # noqa: PLC0415 - torch is slow to load

    os.nice(_LATER_NICENESS)
    job = jobs.learner
    settings = replace(job.learner, batch_size=_GAMES, device="cpu", workers=1, compile=False)
    job = replace(job, learner=settings, replay=replace(job.replay, min_positions=_GAMES))
    with closing(Store(jobs.store)) as store:
        learner = Learner(game, job, store)
        worker = SelfPlayWorker(game, _small(jobs.worker), store)
        while not learner.can_train:
            worker.play_round(store.signals())
            learner.sync()
        learner.train_step()
        learner.finish()


def _evaluator(game: Game, jobs: Jobs) -> None:
    os.nice(_LATER_NICENESS)
    settings, network = jobs.evaluator.evaluation, _NoNetwork(game, jobs.learner.net)
    simulations, rng = min(settings.simulations, _SIMULATIONS), np.random.default_rng(0)
    if game.players == 1:
        solve_rates(game, network, 1, simulations * needs_search(game), 0)
        return
    names = [name for name in settings.opponents if name in baselines_of(game)]
    opponents = {name: named_player(game, name, rng) for name in names}
    player = network_player(game, network, simulations, solver=False)
    play_against(game, player, {"itself": player} | opponents, game.players, 0, 1, Deadline())


def _small(job: WorkerJob) -> WorkerJob:
    return replace(
        job,
        actors=replace(job.actors, games=_GAMES, lanes=1),
        search=replace(job.search, simulations=_SIMULATIONS, cache_mb=min(job.search.cache_mb, 1)),
        inference=replace(job.inference, backend="auto"),
        served_net=None,
        resident=None,
    )


PARTS: dict[str, Callable[[Game, Jobs], None]] = {
    "self-play": self_play,
    "the network": _network,
    "the learner": _learner,
    "the evaluator": _evaluator,
}


def _end_with_the_run() -> None:
    os.read(0, 1)
    os._exit(1)


def main(parts: list[str]) -> None:
    """While it compiles, it prints the part's name and the count of new kernels."""
    data = json.loads(sys.stdin.readline())
    threading.Thread(target=_end_with_the_run, daemon=True).start()
    config = config_from(data)
    # A user's game may print.
    out, sys.stdout = sys.stdout, sys.stderr
    address = StoreAddress("sqlite", ":memory:", "rehearsal")
    game, jobs = config.game.make(), make_jobs(config, address, Duration(None, None), 1, False)
    for part in parts:
        with COMPILING.reported(partial(print, part, file=out, flush=True)):
            PARTS[part](game, jobs)


if __name__ == "__main__":
    main(sys.argv[1:])
