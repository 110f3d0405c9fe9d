"""A self-play actor: takes weights and the control state from the store, and sends it episodes."""

import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from zerodojo.actors.inference.chooser import CALIBRATION_STATES, FetchWeights, LocalNetwork
from zerodojo.actors.inference.remote import RemoteBackend
from zerodojo.actors.selfplay.self_play import Round, SelfPlay
from zerodojo.actors.settings import WorkerJob
from zerodojo.base.errors import RunFailed
from zerodojo.base.timing import Every, WorkCounters
from zerodojo.games.game import Game
from zerodojo.store.episodes import Episodes
from zerodojo.store.store import Signals, Store

IDLE_SECONDS = 0.05
_RESTING_SECONDS = 0.02
"""An actor that has lent its core to the learner looks up this often."""
_UNREAD_BATCHES, _UNREAD_SECONDS = 64, 4.0
"""An actor this far ahead of the learner's reading waits, so a stalled learner grows no queue."""


class SelfPlayWorker:
    """Its lanes are threads: one works on its trees while another waits for the GPU."""

    def __init__(
        self,
        game: Game,
        job: WorkerJob,
        store: Store,
        index: int = 0,
        fetch: FetchWeights | None = None,
    ) -> None:
        """Without `fetch`, the weights come from the store."""
        self._store, self._index, self._random_steps = store, index, job.actors.random_steps
        self._network: LocalNetwork | RemoteBackend = (
            RemoteBackend(game, job.served_net, store, index)
            if job.served_net and not job.resident
            else job.own_network(game, fetch or (lambda _: store.get_weights()))
        )
        # A restarted or resumed actor must not play the same games again.
        rng = np.random.default_rng([job.seed, index, store.signals().weights_version])
        lanes = 1 if job.resident else job.actors.lanes
        self._lanes = [SelfPlay(game, job, own) for own in rng.spawn(lanes)]
        self._reanalysis = self._lanes[0].reanalysis() if job.actors.reanalysis else None
        self._each = ThreadPoolExecutor(len(self._lanes)).map if len(self._lanes) > 1 else map
        self._work, self._sample = WorkCounters(), ""
        self._sent: deque[int] = deque(maxlen=_UNREAD_BATCHES)
        self._report, self._reported_at = Every(1.0), time.monotonic()

    @property
    def games_at_once(self) -> int:
        return sum(lane.count for lane in self._lanes)

    def run(self) -> None:
        """Play until the driver says stop."""
        while not (signals := self._store.signals()).control.stop:
            if self._index < signals.progress.cores or signals.progress.recorded is not None:
                time.sleep(_RESTING_SECONDS)
                self._work.add(actor_waiting=_RESTING_SECONDS)
            elif self.must_wait(signals):
                self._take_weights(signals)
                time.sleep(pause := max(IDLE_SECONDS, signals.control.exchange_seconds / 2))
                self._work.add(actor_waiting=pause * bool(signals.weights_version))
            else:
                self.play_round(signals)
            if self._report.due():
                self.report()

    def play_round(self, signals: Signals) -> None:
        """About one move in every game, or more in a large fleet, with the newest weights."""
        if signals.progress.recorded is not None:
            return
        self._take_weights(signals)
        for lane in self._lanes:
            lane.games.at_random &= signals.progress.steps < self._random_steps
            if lane.breeder:
                lane.breeder.share(self._store)
        control, version = signals.control, self._network.version
        until = time.monotonic() + control.exchange_seconds
        parts = self._each(lambda lane: lane.play_round(control, version, until), self._lanes)
        self._send(Round.joined(list(parts)))
        if self._reanalysis:
            with self._work.cpu("reanalysis_cpu"):
                for episodes in self._reanalysis.catch_up(
                    self._store, version, control.exploration
                ):
                    self._add(episodes)
                    self._work.add(reanalysed=len(episodes.moves))
        if self._report.due():
            self.report()

    def must_wait(self, signals: Signals) -> bool:
        lead = int(_UNREAD_SECONDS / max(signals.control.exchange_seconds, 1e-9))
        lead = min(lead, _UNREAD_BATCHES)
        unread = len(self._sent) >= lead and signals.progress.cursor < self._sent[-lead]
        return not signals.weights_version or signals.progress.hold_actors or unread

    def report(self) -> None:
        """Send the driver its figures, which are also the sign that the actor is alive."""
        before, self._reported_at = self._reported_at, time.monotonic()
        self._work.add(actor_seconds=self._reported_at - before)
        facts = {"index": self._index, "sample": self._sample, **self._network.take_news()}
        for lane in self._lanes:
            self._work.add(**lane.take_totals())
            facts["notices"], lane.notices = facts["notices"] + lane.notices, []
        self._store.add_event("actor", totals=self._work.take(), **facts)

    def _take_weights(self, signals: Signals) -> None:
        states = partial(self._lanes[0].typical_states, CALIBRATION_STATES)
        if backend := self._network.refresh(signals.weights_version, states):
            for lane in self._lanes:
                lane.use(backend)

    def _send(self, finished: Round) -> None:
        if finished.episodes is None:
            return
        self._add(finished.episodes)
        if self._reanalysis:
            self._reanalysis.note(self._sent[-1], finished.episodes)
        count, self._sample = len(finished.episodes.ids), finished.sample
        self._store.add_event("episodes", count=count, results=finished.results)

    def _add(self, episodes: Episodes) -> None:
        # Once stored, such an episode would spoil every resume too.
        if not episodes.is_finite():
            raise RunFailed("a reward of the game or a value of the network is not finite")
        self._sent.append(self._store.add_episodes(episodes))
        if self._reanalysis:
            self._work.add(reanalysis_of=len(episodes.moves))
