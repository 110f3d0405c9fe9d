"""Measures the newest weights from time to time, and tells the driver."""

import time
from dataclasses import dataclass, field

import numpy as np

from zerodojo.actors.inference.chooser import exact_backend
from zerodojo.actors.named_players import baselines_of, named_player
from zerodojo.actors.players import Player, network_player
from zerodojo.actors.settings import EvaluationSettings
from zerodojo.actors.strength import Strength, match_scores, solve_rates
from zerodojo.base.plugins import Plugin
from zerodojo.base.timing import Tally
from zerodojo.games.game import Game
from zerodojo.learner.nets.model import StoredModel
from zerodojo.store.store import Signals, Store

_IDLE_SECONDS = 0.25


@dataclass(frozen=True)
class EvaluatorJob:
    evaluation: EvaluationSettings
    seed: int
    measure_untrained: bool
    own_players: dict[str, Plugin] = field(default_factory=dict)
    """The code of those opponents that are the user's own, by their names."""
    net_code: Plugin | None = None


class Evaluator:
    """`previous` is the weights of the evaluation before; `untrained`, the seed's own."""

    def __init__(self, game: Game, job: EvaluatorJob, store: Store) -> None:
        self._game, self._job, self._store = game, job, store
        self._earlier: dict[str, StoredModel] = {}
        self._last_seconds: float | None = None

    def run(self) -> None:
        """Evaluate until the driver says stop."""
        while not (signals := self._store.signals()).orders.stop:
            self.poll(signals)
            time.sleep(_IDLE_SECONDS)

    def poll(self, signals: Signals) -> None:
        """Evaluate if it is time to."""
        settings, seconds = self._job.evaluation, signals.progress.seconds
        # Waiting for the first episode leaves the cores to the start of the run.
        if not signals.progress.cursor:
            return
        if self._last_seconds is None:
            self._last_seconds = seconds
            self._measure_untrained(signals)
        elif seconds - self._last_seconds >= settings.every_seconds:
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
        tally, level = Tally(), signals.orders.level
        with tally.cpu("evaluation_cpu"):
            if self._game.players == 1:
                predict = exact_backend(self._game, model)
                strength = solve_rates(self._game, predict, count, 0, self._job.seed)
            else:
                strength = self._play(model, count, level)
        if stage == "during":
            self._earlier["previous"] = model
        self._store.add_event(
            "evaluation",
            stage=stage,
            level=level,
            steps=model.info["steps"],
            seconds=model.info["training_seconds"],
            strength=strength,
            totals=tally.take(),
        )

    def _play(self, model: StoredModel, games: int, level: int) -> Strength:
        untrained = self._store.get_model("untrained")
        self._earlier["untrained"] = StoredModel.from_bytes(untrained, self._job.net_code)
        seed = self._job.seed + model.info["steps"]
        rng = np.random.default_rng(seed)
        named = {name: name for name in baselines_of(self._game)} | self._job.own_players
        opponents = {
            name: named_player(self._game, named[name], rng)
            if name in named
            else self._player(self._earlier[name])
            for name in self._job.evaluation.opponents
            if name in named or name in self._earlier
        }
        return match_scores(self._game, self._player(model), opponents, games, seed, level)

    def _player(self, model: StoredModel) -> Player:
        predict = exact_backend(self._game, model)
        # A solver would hide how much of the strength is the network's.
        return network_player(self._game, predict, self._job.evaluation.simulations, solver=False)
