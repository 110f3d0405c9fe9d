"""The arena of a run: it measures the newest weights from time to time, and tells the driver."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from zerodojo.actors.arena.deadline import Cancelled, Deadline, Report
from zerodojo.actors.arena.intervals import Sample
from zerodojo.actors.arena.match import PlayedGame, outcomes_of
from zerodojo.actors.arena.ratings import Pool
from zerodojo.actors.arena.strength import (
    Strength,
    needs_search,
    play_against,
    solve_rates,
    strength_of,
)
from zerodojo.actors.inference.chooser import CALIBRATION_STATES, BackendChooser, exact_backend
from zerodojo.actors.play.names import named_player
from zerodojo.actors.play.players import Budget, Player, model_player
from zerodojo.actors.search.interface import SearchSettings
from zerodojo.actors.settings import EvaluationSettings
from zerodojo.base.plugins import Plugin
from zerodojo.base.timing import WorkCounters
from zerodojo.games.game import Game
from zerodojo.games.play.moves import typical_states
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.model import StoredModel
from zerodojo.store.store import Signals, Store

_IDLE_SECONDS = 0.25
_LEAST_SECONDS = 30.0
_POOL_BYTES = 2**28
_Rating = dict[str, Any]
_Measured = tuple[Strength, _Rating]


class FixedModel(NamedTuple):
    model: StoredModel
    simulations: int | None


@dataclass(frozen=True)
class ArenaJob:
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


class Arena:
    """`previous` is the weights of the evaluation before; `untrained`, the seed's own."""

    def __init__(
        self,
        game: Game,
        job: ArenaJob,
        store: Store,
        report: Report | None = None,
        is_stopped: Callable[[], bool] = bool,
    ) -> None:
        """`report` is told of a long evaluation's progress, from another thread."""
        self._game, self._job, self._settings, self._store = game, job, job.evaluation, store
        self._report, self._is_stopped = report, is_stopped
        self._previous: StoredModel | None = None
        self._last_seconds: float | None = None
        self._last_cost, self._seconds_a_game = 0.0, dict[str, float]()

    def run(self) -> None:
        """Evaluate until the driver says stop."""
        while not (signals := self._store.signals()).control.stop:
            self.measure_start(signals)
            self.poll(signals)
            time.sleep(_IDLE_SECONDS)

    def measure_start(self, signals: Signals) -> None:
        """Measure the first weights, once."""
        # Waiting for the first episode leaves the cores to the start of the run.
        if signals.progress.cursor and self._last_seconds is None:
            self._evaluate("before", signals)

    def poll(self, signals: Signals) -> None:
        """Evaluate if it is time to."""
        pause = max(self._settings.every_seconds, self._last_cost / self._settings.share)
        if (
            self._last_seconds is not None
            and signals.progress.seconds - self._last_seconds >= pause
        ):
            self._evaluate("during", signals)

    def finish(self) -> None:
        """Measure the final weights."""
        signals = self._store.signals()
        if self._last_seconds is None:
            self._evaluate("before", signals)
        self._evaluate("after", signals)

    def _evaluate(self, stage: str, signals: Signals) -> None:
        store, settings, self._last_seconds = self._store, self._settings, signals.progress.seconds
        games = settings.games if stage == "during" else settings.final_games
        if not games or (stage == "before" and not self._job.measure_untrained):
            return
        model = self._read(
            store.get_model("first") if stage == "before" else store.get_weights()[1]
        )
        counters = WorkCounters()
        with suppress(Cancelled):
            with counters.cpu("evaluation_cpu"):
                measure = self._solve if self._game.players == 1 else self._play
                strength, rating = measure(model, games, stage, signals)
            self._previous = model if stage == "during" else self._previous
            store.add_event(
                "evaluation",
                stage=stage,
                level=signals.control.level,
                steps=model.info["steps"],
                seconds=model.info["training_seconds"],
                strength=strength,
                rating=rating,
                totals=counters.take(),
            )

    def _solve(self, model: StoredModel, games: int, stage: str, signals: Signals) -> _Measured:
        game, network = self._game, self._backend(model)
        simulations = self._settings.simulations * needs_search(game)
        with self._deadline(stage, signals) as deadline:
            return solve_rates(game, network, games, simulations, self._job.seed, deadline), {}

    def _play(self, model: StoredModel, games: int, stage: str, signals: Signals) -> _Measured:
        game, listed, steps = self._game, self._settings.opponents, model.info["steps"]
        seed, pool = self._job.seed + steps, Pool.from_bytes(self._store.get_pool()).before(steps)
        members, rng = self._members_to_meet(pool, steps), np.random.default_rng(seed)
        # Exporting a network is slow, and is kept off the evaluation's clock.
        player = self._player(model)
        opponents = {name: one for name in listed if (one := self._opponent(name, rng))}
        for name in (name for name in members if name not in opponents):
            opponents[name] = self._player(self._read(self._member(members[name])))
        with self._deadline(stage, signals) as deadline:
            level = signals.control.level
            results = play_against(game, player, opponents, games, seed, level, deadline)
        if shortfalls := [
            f"{len(played):,} of {games:,} games against {name}"
            for name, played in results.items()
            if len(played) < games
        ]:
            text = f"The evaluation had time for only {' and '.join(shortfalls)}"
            self._store.add_event("notice", text=f"{text}; evaluation.share=1 lifts the limit.")
        met = {members[name]: results[name] for name in members if results[name]}
        strength = strength_of(game, {name: results[name] for name in results if name in listed})
        return strength, self._rate(pool, model, met) if met else {}

    @contextmanager
    def _deadline(self, stage: str, signals: Signals) -> Iterator[Deadline]:
        share, is_during, limit = self._settings.share, stage == "during", math.inf
        # Matches steer the curriculum, which in a reproducible run must not follow the clock.
        if share < 1 and not (is_during and self._job.reproducible):
            length = self._job.planned_seconds or signals.progress.seconds
            # Doubling lets a slow opponent be measured in the end, and the pauses grow with it.
            limit = max(_LEAST_SECONDS, share * length / 2, 2 * self._last_cost)

        def is_pointless() -> bool:
            return self._is_stopped() or (is_during and self._store.signals().control.stop)

        deadline = Deadline(limit, is_pointless, self._seconds_a_game)
        with deadline.reporting(self._report):
            yield deadline
        if is_during and limit < math.inf:
            self._last_cost = deadline.seconds

    def _members_to_meet(self, pool: Pool, steps: int) -> dict[str, int]:
        """By name, their steps. Where a usual opponent is a member, its games count twice over."""
        if not self._settings.pool or not steps:
            return {}
        names = {}
        if self._store.get_model("first") == self._store.get_model("untrained"):
            names[0] = "untrained"
        if self._previous:
            names[self._previous.info["steps"]] = "previous"
        names = {one: name for one, name in names.items() if name in self._settings.opponents}
        wanted = pool.opponents(np.random.default_rng([self._job.seed, steps]))
        return {names.get(one, f"the weights of step {one:,}"): one for one in wanted}

    def _member(self, steps: int) -> bytes:
        return self._store.get_member(steps) or self._store.get_model("first")

    def _rate(self, pool: Pool, model: StoredModel, met: dict[int, list[PlayedGame]]) -> _Rating:
        """The model joins the pool, by its games against some members."""
        steps, seconds, data = model.info["steps"], model.info["training_seconds"], model.to_bytes()
        scores = {member: Sample.of(outcomes_of(played)) for member, played in met.items()}
        pool, rating = pool.joined_by(steps, seconds, scores, self._game.players)
        pool = pool.thinned(min(self._settings.pool, _POOL_BYTES // len(data)))
        record = self._store.get_pool()
        joined = {steps: data} | ({} if record else {0: self._member(0)})
        left = {*Pool.from_bytes(record).steps} - {*pool.steps}
        self._store.put_pool(pool.to_bytes(), joined, [*left])
        return rating

    def _opponent(self, name: str, rng: np.random.Generator) -> Player | None:
        if name in self._job.fixed_models:
            return self._player(*self._job.fixed_models[name], is_fixed=True)
        if name == "untrained":
            return self._player(self._read(self._store.get_model("untrained")))
        if name == "previous":
            return self._player(self._previous) if self._previous else None
        return named_player(self._game, self._job.own_players.get(name, name), rng)

    def _read(self, data: bytes) -> StoredModel:
        return StoredModel.from_bytes(data, self._job.net_code)

    def _backend(self, model: StoredModel) -> Backend:
        if not self._job.on_gpu:
            return exact_backend(self._game, model)
        states = typical_states(self._game, CALIBRATION_STATES, np.random.default_rng(0))
        return BackendChooser(self._game, "torch-cuda").load(model, states)

    def _player(
        self, model: StoredModel, simulations: int | None = None, is_fixed: bool = False
    ) -> Player:
        budget = Budget(self._settings.simulations if simulations is None else simulations)
        options = {} if is_fixed else {"children": self._job.children}
        # A solver would hide how much of the strength is the network's.
        return model_player(
            self._game, model, self._backend(model), budget, solver=False, **options
        )
