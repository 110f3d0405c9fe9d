"""The bodies of the Ray actors. Each takes its state from the store, so a restart needs no care."""

from actors.evaluator import Evaluator
from actors.worker import SelfPlayWorker
from games.registry import make_game
from learner.replay.store import Store
from zerodojo.cluster.team import Jobs


class LearnerRole:
    def run(self, jobs: Jobs) -> None:
        from learner.loop import Learner  # noqa: PLC0415 - only this process needs to load torch

        Learner(make_game(jobs.game), jobs.learner, Store(jobs.store)).run()


class SelfPlayRole:
    def run(self, jobs: Jobs, index: int) -> None:
        SelfPlayWorker(make_game(jobs.game), jobs.worker, Store(jobs.store), index).run()


class EvaluatorRole:
    def __init__(self, jobs: Jobs) -> None:
        self._evaluator = Evaluator(make_game(jobs.game), jobs.evaluator, Store(jobs.store))

    def run(self) -> None:
        self._evaluator.run()

    def finish(self) -> None:
        self._evaluator.finish()
