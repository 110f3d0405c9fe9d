"""Measures the newest weights from time to time, and tells the driver."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from zerodojo.actors.inference.chooser import BackendChooser, exact_backend
from zerodojo.actors.inference.networks import CALIBRATION_STATES
from zerodojo.actors.intervals import Sample
from zerodojo.actors.model_player import children_of
from zerodojo.actors.named_players import baselines_of, named_player
from zerodojo.actors.pace import Cancelled, Pace, Report
from zerodojo.actors.players import Player, network_player
from zerodojo.actors.pool import Pool
from zerodojo.actors.search.settings import SearchSettings
from zerodojo.actors.settings import EvaluationSettings
from zerodojo.actors.strength import Strength, match_scores, needs_search, solve_rates
from zerodojo.base.plugins import Plugin
from zerodojo.base.timing import Tally
from zerodojo.games.game import Game
from zerodojo.games.moves import typical_states
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.model import StoredModel
from zerodojo.store.store import Signals, Store

_IDLE_SECONDS = 0.25
_LEAST_SECONDS = 30.0
_POOL_BYTES = 2**28


class FixedModel(NamedTuple):
    model: StoredModel
    simulations: int | None


@dataclass(frozen=True)
class EvaluatorJob:
    evaluation: EvaluationSettings
    seed: int
    measure_untrained: bool
    own_players: dict[str, Plugin] = field(default_factory=dict)
    """The code of those opponents that are the user's own, by their names."""
    net_code: Plugin | None = None
    planned_seconds: float | None = None
    reproducible: bool = False
    on_gpu: bool = False
    children: int = SearchSettings.children
    fixed_models: dict[str, FixedModel] = field(default_factory=dict)


class Evaluator:
    """`previous` is the weights of the evaluation before; `untrained`, the seed's own."""

    def __init__(
        self,
        game: Game,
        job: EvaluatorJob,
        store: Store,
        report: Report | None = None,
        is_stopped: Callable[[], bool] = lambda: False,
    ) -> None:
        """`report` is told of a long evaluation's progress, from another thread."""
        self._game, self._job, self._store = game, job, store
        self._pace, self._is_stopped = Pace(report), is_stopped
        self._earlier: dict[str, StoredModel] = {}
        self._last_seconds: float | None = None
        self._last_cost = 0.0

    def run(self) -> None:
        """Evaluate until the driver says stop."""
        while not (signals := self._store.signals()).orders.stop:
            self.measure_start(signals)
            self.poll(signals)
            time.sleep(_IDLE_SECONDS)

    def measure_start(self, signals: Signals) -> None:
        """Measure the first weights, once."""
        # Waiting for the first episode leaves the cores to the start of the run.
        if signals.progress.cursor and self._last_seconds is None:
            self._last_seconds = signals.progress.seconds
            self._measure_untrained(signals)

    def poll(self, signals: Signals) -> None:
        """Evaluate if it is time to."""
        settings, seconds = self._job.evaluation, signals.progress.seconds
        pause = max(settings.every_seconds, self._last_cost / settings.share)
        if self._last_seconds is not None and seconds - self._last_seconds >= pause:
            self._last_seconds = seconds
            self._evaluate("during", self._newest(), settings.games, signals)

    def finish(self) -> None:
        """Measure the final weights."""
        signals = self._store.signals()
        if self._last_seconds is None:
            self._measure_untrained(signals)
        model = self._newest()
        self._evaluate("after", model, self._job.evaluation.final_games, signals)

    def _newest(self) -> StoredModel:
        return StoredModel.from_bytes(self._store.get_weights()[1], self._job.net_code)

    def _measure_untrained(self, signals: Signals) -> None:
        if self._job.measure_untrained:
            model = StoredModel.from_bytes(self._store.get_model("first"), self._job.net_code)
            self._evaluate("before", model, self._job.evaluation.final_games, signals)

    def _evaluate(self, stage: str, model: StoredModel, count: int, signals: Signals) -> None:
        if not count:
            return
        tally, level, pace = Tally(), signals.orders.level, self._pace

        def is_pointless() -> bool:
            return self._is_stopped() or (stage == "during" and self._store.signals().orders.stop)

        with tally.cpu("evaluation_cpu"):
            pool = Pool.from_bytes(self._store.get_pool()).before(model.info["steps"])
            members = self._members_to_meet(pool, model)
            samples: dict[str, Sample] = {}
            measure = self._prepare(model, count, level, members, samples)
            try:
                with pace.running(self._limit(stage, signals), is_pointless):
                    strength = measure()
            except Cancelled:
                return
        rating = self._rate(pool, model, members, samples)
        for name in members.keys() - {*self._job.evaluation.opponents}:
            strength.pop(f"vs_{name}", None)
        if pace.shortfalls:
            text = f"The evaluation had time for only {' and '.join(pace.shortfalls)}"
            self._store.add_event("notice", text=f"{text}; evaluation.share=1 lifts the limit.")
        if stage == "during" and self._is_timed(stage):
            self._last_cost = pace.seconds
        if stage == "during":
            self._earlier["previous"] = model
        self._store.add_event(
            "evaluation",
            stage=stage,
            level=level,
            steps=model.info["steps"],
            seconds=model.info["training_seconds"],
            strength=strength,
            rating=rating,
            totals=tally.take(),
        )

    def _members_to_meet(self, pool: Pool, model: StoredModel) -> dict[str, int]:
        """By name, their steps. Where a usual opponent is a member, its games count twice over."""
        settings, steps = self._job.evaluation, model.info["steps"]
        if self._game.players == 1 or not settings.pool or not steps:
            return {}
        names = {}
        if self._store.get_model("first") == self._store.get_model("untrained"):
            names[0] = "untrained"
        if previous := self._earlier.get("previous"):
            names[previous.info["steps"]] = "previous"
        names = {one: name for one, name in names.items() if name in settings.opponents}
        wanted = pool.opponents(np.random.default_rng([self._job.seed, steps]))
        return {names.get(one, f"the weights of step {one:,}"): one for one in wanted}

    def _member(self, steps: int) -> bytes:
        return self._store.get_member(steps) or self._store.get_model("first")

    def _rate(
        self, pool: Pool, model: StoredModel, members: dict[str, int], samples: dict[str, Sample]
    ) -> dict[str, Any]:
        """The model joins the pool. Gives its rating, or nothing if it has met no member."""
        results = {steps: samples[name] for name, steps in members.items() if name in samples}
        if not results:
            return {}
        steps, data = model.info["steps"], model.to_bytes()
        seconds, seats = model.info["training_seconds"], self._game.players
        pool, rating = pool.joined_by(steps, seconds, results, seats)
        pool = pool.thinned(min(self._job.evaluation.pool, _POOL_BYTES // len(data)))
        record = self._store.get_pool()
        joined = {steps: data} | ({} if record else {0: self._member(0)})
        left = {*Pool.from_bytes(record).steps} - {*pool.steps}
        self._store.put_pool(pool.to_bytes(), joined, [*left])
        return rating

    def _is_timed(self, stage: str) -> bool:
        """Matches steer the curriculum, which in a reproducible run must not follow the clock."""
        return self._job.evaluation.share < 1 and not (stage == "during" and self._job.reproducible)

    def _limit(self, stage: str, signals: Signals) -> float:
        if not self._is_timed(stage):
            return math.inf
        length = self._job.planned_seconds or signals.progress.seconds
        # Doubling lets a slow opponent be measured in the end, and the pauses grow with it.
        return max(_LEAST_SECONDS, self._job.evaluation.share * length / 2, 2 * self._last_cost)

    def _prepare(
        self,
        model: StoredModel,
        games: int,
        level: int,
        members: dict[str, int],
        samples: dict[str, Sample],
    ) -> Callable[[], Strength]:
        """Exporting a network is slow, and is kept off the evaluation's clock."""
        if self._game.players == 1:
            predict = self._backend(model)
            simulations = self._job.evaluation.simulations * needs_search(self._game)
            cases = games, simulations, self._job.seed
            return partial(solve_rates, self._game, predict, *cases, self._pace)
        untrained = self._store.get_model("untrained")
        self._earlier["untrained"] = StoredModel.from_bytes(untrained, self._job.net_code)
        seed = self._job.seed + model.info["steps"]
        rng = np.random.default_rng(seed)
        named = {name: name for name in baselines_of(self._game)} | self._job.own_players
        opponents: dict[str, Player] = {}
        for name in self._job.evaluation.opponents:
            if fixed := self._job.fixed_models.get(name):
                opponents[name] = self._player(*fixed, children_of(fixed.model))
            elif name in named:
                opponents[name] = named_player(self._game, named[name], rng)
            elif name in self._earlier:
                opponents[name] = self._player(self._earlier[name])
        for name in (name for name in members if name not in opponents):
            member = StoredModel.from_bytes(self._member(members[name]), self._job.net_code)
            opponents[name] = self._player(member)
        player = self._player(model)
        matches = self._game, player, opponents, games, seed, level
        return partial(match_scores, *matches, self._pace, samples)

    def _backend(self, model: StoredModel) -> Backend:
        if not self._job.on_gpu:
            return exact_backend(self._game, model)
        states = typical_states(self._game, CALIBRATION_STATES, np.random.default_rng(0))
        return BackendChooser(self._game, "torch-cuda").load(model, states)

    def _player(
        self, model: StoredModel, simulations: int | None = None, children: int = 0
    ) -> Player:
        job, game, predict = self._job, model.rules.as_recorded(self._game), self._backend(model)
        simulations = job.evaluation.simulations if simulations is None else simulations
        # A solver would hide how much of the strength is the network's.
        return network_player(
            game, predict, simulations, solver=False, children=children or job.children
        )
