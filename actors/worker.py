"""A self-play actor: takes weights and orders from the store, and sends episodes to it."""

import time
from collections import deque
from dataclasses import dataclass

import numpy as np

from actors.inference.chooser import BackendChooser
from actors.inference.settings import InferenceSettings
from actors.search.cache import EvaluationCache
from actors.search.search import Search
from actors.search.settings import SearchSettings
from actors.self_play import SelfPlay
from actors.settings import ActorSettings
from games.game import Array, Game
from learner.replay.store import Signals, Store
from learner.replay.timing import Every, Tally

IDLE_SECONDS = 0.05
_UNREAD_BATCHES = 64
"""An actor this far ahead of the learner's reading waits, so a stalled learner grows no queue."""
_CALIBRATION_STATES = 64


@dataclass(frozen=True)
class WorkerJob:
    actors: ActorSettings
    search: SearchSettings
    inference: InferenceSettings
    seed: int
    reproducible: bool = False


class SelfPlayWorker:
    def __init__(self, game: Game, job: WorkerJob, store: Store, index: int = 0) -> None:
        self._store, self._index = store, index
        self._chooser = BackendChooser(game, job.inference.backend, timed=not job.reproducible)
        self._cache = EvaluationCache(game, _no_weights, job.search.cache_mb)
        self._tally = Tally()
        # A restarted or resumed actor must not play the same games again.
        rng = np.random.default_rng([job.seed, index, store.signals().weights_version])
        search = Search(game, self._cache, job.search)
        self._self_play = SelfPlay(game, search, job.actors, rng, self._tally)
        self._version = 0
        self._sent: deque[int] = deque(maxlen=_UNREAD_BATCHES)
        self._report = Every(1.0)

    def run(self) -> None:
        """Play until the driver says stop."""
        while not (signals := self._store.signals()).orders.stop:
            if self.must_wait(signals):
                time.sleep(IDLE_SECONDS)
                self._tally.add(actor_waiting=IDLE_SECONDS * bool(self._version))
            else:
                self.play_round(signals)

    def play_round(self, signals: Signals) -> None:
        """One move in every game, with the newest weights."""
        if signals.weights_version != self._version:
            self._version, model = self._store.get_weights()
            states = self._self_play.typical_states(_CALIBRATION_STATES)
            self._cache.use(self._chooser.load(model, states))
        finished = self._self_play.play_round(signals.orders, self._version)
        if finished.episodes is None:
            return
        self._sent.append(self._store.add_episodes(finished.episodes))
        self._store.add_event(
            "episodes", count=len(finished.episodes.ids), results=finished.results
        )
        if self._report.due():
            self._tally.add(requests=self._cache.requests, predictions=self._cache.predictions)
            self._cache.requests = self._cache.predictions = 0
            self._store.add_event(
                "actor",
                index=self._index,
                backend=self._chooser.name,
                sample=finished.sample,
                totals=self._tally.take(),
            )

    def must_wait(self, signals: Signals) -> bool:
        unread = len(self._sent) == _UNREAD_BATCHES and signals.progress.cursor < self._sent[0]
        return not signals.weights_version or signals.progress.hold_actors or unread


def _no_weights(observations: Array) -> tuple[Array, Array]:
    raise RuntimeError("asked to play before any weights were out")
