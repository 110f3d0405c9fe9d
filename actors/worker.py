"""A self-play actor: takes weights and orders from the store, and sends episodes to it."""

import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from zerodojo.actors.inference.chooser import BackendChooser
from zerodojo.actors.inference.networks import (
    CALIBRATION_STATES,
    FetchWeights,
    Network,
    OwnNetwork,
    SharedNetwork,
)
from zerodojo.actors.inference.remote_backend import RemoteBackend
from zerodojo.actors.inference.settings import InferenceSettings
from zerodojo.actors.search.cache import EvaluationCache
from zerodojo.actors.search.search import SearchOptions
from zerodojo.actors.search.settings import SearchSettings
from zerodojo.actors.searches import choose_search
from zerodojo.actors.selfplay.batched import BatchedGames
from zerodojo.actors.selfplay.compiled import CompiledGames, is_compiled
from zerodojo.actors.selfplay.self_play import Round, SelfPlay, room_for
from zerodojo.actors.settings import ActorSettings
from zerodojo.base.device import Device
from zerodojo.base.errors import RunFailed
from zerodojo.base.plugins import Plugin
from zerodojo.base.timing import Every, Tally
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.exact_cover.shaping import RewardSettings, Shaping
from zerodojo.games.game import Game
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.store.store import Orders, Signals, Store

IDLE_SECONDS = 0.05
_RESTING_SECONDS = 0.5
"""An actor that has lent its core to the learner looks up this often."""
_UNREAD_BATCHES, _UNREAD_SECONDS = 64, 4.0
"""An actor this far ahead of the learner's reading waits, so a stalled learner grows no queue."""
_RESIDENT_BACKENDS: dict[str | None, str] = {"cpu": "torch", "cuda": "torch-cuda"}
_GAMES_AN_ACTOR = 256
"""Where `actors.games` is 0 and no GPU holds them. An inference server wants eight times that."""


@dataclass(frozen=True)
class WorkerJob:
    actors: ActorSettings
    search: SearchSettings
    inference: InferenceSettings
    seed: int
    reproducible: bool = False
    reward: RewardSettings = field(default_factory=RewardSettings)
    reward_source: Plugin | None = None
    net_code: Plugin | None = None
    served_net: NetSettings | None = None
    """The network that inference servers run, if the actors leave it to them."""
    resident: str | None = None
    """The device on which compiled games stay with their network. No server is then asked."""

    def own_network(self, game: Game, fetch: FetchWeights) -> OwnNetwork:
        backend = _RESIDENT_BACKENDS.get(self.resident, self.inference.backend)
        chooser = BackendChooser(game, backend, timed=not self.reproducible)
        return OwnNetwork(chooser, fetch, self.net_code)


class Lane:
    """A share of an actor's games, with all that a thread needs to play them on its own."""

    def __init__(self, game: Game, job: WorkerJob, rng: np.random.Generator) -> None:
        self.cache = EvaluationCache(game, None, job.search.cache_mb * (not job.resident))
        self.tally, self._job, self._network = Tally(time.thread_time), job, (None, False)
        shaping, search, tally = None, job.search, self.tally
        if job.reward.active:
            assert isinstance(game, ExactCoverPuzzle)
            shaping = Shaping(game, job.reward, job.reward_source)
        count = job.actors.games or _GAMES_AN_ACTOR * (1 + 7 * bool(job.served_net))
        actors = replace(job.actors, games=count // job.actors.lanes)
        room, seed = room_for(game, bool(shaping)), int(rng.integers(2**63))
        self.games: Any
        if not (is_compiled(game) and search.kind in ("gumbel", "puct")):
            options = SearchOptions(rolling=actors.games, tally=tally)
            chosen = choose_search(game, self.cache, search, rng, options)
            self.games = BatchedGames(game, chosen, search, actors, room, rng)
        elif job.resident:
            from zerodojo.actors.selfplay import resident  # noqa: PLC0415 - torch is slow to load

            device = (
                resident.checked_gpu(game, search, room) if job.resident == "cuda" else Device()
            )
            actors.games = job.actors.games or resident.games_for(game, search, room, device)
            self.games = resident.ResidentGames(game, search, actors, room, tally, seed, device)
        else:
            self.games = CompiledGames(game, self.cache, search, actors, room, tally, seed)
        self.games.at_random, self.count = True, actors.games
        self.self_play = SelfPlay(game, self.games, actors, rng, tally, shaping, self.cache)

    def use(self, backend: Any) -> None:
        self.cache.use(backend)
        if self._job.resident and self._network != (network := (backend, backend.is_half)):
            self._network = network
            self.games.use(backend.on_planes)

    def play_until(self, deadline: float, orders: Orders, version: int) -> Round:
        """At least one round."""
        rounds = [self.self_play.play_round(orders, version)]
        while time.monotonic() < deadline:
            rounds.append(self.self_play.play_round(orders, version))
        return Round.joined(rounds)

    def take_totals(self) -> dict[str, float]:
        cache, totals = self.cache, self.tally.take()
        uncached = totals.get("leaves", 0.0) * bool(self._job.resident)
        totals |= {
            "requests": cache.requests + uncached,
            "predictions": cache.predictions + uncached,
        }
        cache.requests = cache.predictions = 0
        return totals


class SelfPlayWorker:
    """With several lanes, one works on its trees while another waits for the GPU."""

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
        self._network: Network = (
            SharedNetwork(RemoteBackend(game, job.served_net, store, index))
            if job.served_net and not job.resident
            else job.own_network(game, fetch or (lambda _: store.get_weights()))
        )
        # A restarted or resumed actor must not play the same games again.
        rng = np.random.default_rng([job.seed, index, store.signals().weights_version])
        lanes = 1 if job.resident else job.actors.lanes
        self._lanes = [Lane(game, job, own) for own in rng.spawn(lanes)]
        self._each = ThreadPoolExecutor(len(self._lanes)).map if len(self._lanes) > 1 else map
        self._tally = Tally()
        self._sample = ""
        self._sent: deque[int] = deque(maxlen=_UNREAD_BATCHES)
        self._report, self._reported_at = Every(1.0), time.monotonic()

    @property
    def games_at_once(self) -> int:
        return sum(lane.count for lane in self._lanes)

    def run(self) -> None:
        """Play until the driver says stop."""
        while not (signals := self._store.signals()).orders.stop:
            if 0 < self._index < signals.orders.learner_cores:
                time.sleep(_RESTING_SECONDS)
            elif self.must_wait(signals):
                self._take_weights(signals)
                time.sleep(pause := max(IDLE_SECONDS, signals.orders.exchange_seconds / 2))
                self._tally.add(actor_waiting=pause * bool(signals.weights_version))
            else:
                self.play_round(signals)
            if self._report.due():
                self.report()

    def play_round(self, signals: Signals) -> None:
        """About one move in every game, or more in a large fleet, with the newest weights."""
        self._take_weights(signals)
        for lane in self._lanes:
            lane.games.at_random &= signals.progress.steps < self._random_steps
            if lane.self_play.breeder:
                lane.self_play.breeder.share(self._store)
        orders, version = signals.orders, self._network.version
        until = time.monotonic() + orders.exchange_seconds
        parts = self._each(lambda lane: lane.play_until(until, orders, version), self._lanes)
        self._send(Round.joined(list(parts)))
        if self._report.due():
            self.report()

    def must_wait(self, signals: Signals) -> bool:
        lead = int(_UNREAD_SECONDS / max(signals.orders.exchange_seconds, 1e-9))
        lead = min(lead, _UNREAD_BATCHES)
        unread = len(self._sent) >= lead and signals.progress.cursor < self._sent[-lead]
        return not signals.weights_version or signals.progress.hold_actors or unread

    def report(self) -> None:
        """Send the driver its figures, which are also the sign that the actor is alive."""
        for lane in self._lanes:
            self._tally.add(**lane.take_totals())
        before, self._reported_at = self._reported_at, time.monotonic()
        self._tally.add(actor_seconds=self._reported_at - before)
        facts = {"index": self._index, "sample": self._sample, **self._network.take_news()}
        for lane in self._lanes:
            facts["notices"], lane.self_play.notices = facts["notices"] + lane.self_play.notices, []
        self._store.add_event("actor", totals=self._tally.take(), **facts)

    def _take_weights(self, signals: Signals) -> None:
        states = partial(self._lanes[0].self_play.typical_states, CALIBRATION_STATES)
        if backend := self._network.refresh(signals.weights_version, states):
            for lane in self._lanes:
                lane.use(backend)

    def _send(self, finished: Round) -> None:
        if finished.episodes is None:
            return
        # Once stored, such an episode would spoil every resume too.
        if not finished.episodes.is_finite():
            raise RunFailed("a reward of the game or a value of the network is not finite")
        self._sent.append(self._store.add_episodes(finished.episodes))
        count, self._sample = len(finished.episodes.ids), finished.sample
        self._store.add_event("episodes", count=count, results=finished.results)
