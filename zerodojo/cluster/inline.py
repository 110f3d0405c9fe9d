"""`cluster=inline`: the same learner, actor and evaluator, taking turns in this process."""

import psutil
import torch

from actors.evaluator import Evaluator
from actors.worker import SelfPlayWorker
from games.registry import make_game
from learner.loop import Learner
from learner.replay.store import Store
from zerodojo.cluster.team import Jobs, check_resources, usable_cores
from zerodojo.config.schema import Config

_STEPS_A_TURN = 8


class InlineTeam:
    actor_count = 1

    def __init__(self, config: Config) -> None:
        gpus = torch.cuda.device_count()
        check_resources(config, usable_cores(), gpus, psutil.virtual_memory().total)
        self.learner_threads = config.learner.threads or 1
        self._store: Store | None = None

    def start(self, jobs: Jobs) -> None:
        game, store = make_game(jobs.game), Store(jobs.store)
        self._store = store
        self._learner = Learner(game, jobs.learner, store)
        self._worker = SelfPlayWorker(game, jobs.worker, store)
        self._evaluator = Evaluator(game, jobs.evaluator, store)

    def advance(self) -> bool:
        assert self._store is not None
        learner, signals = self._learner, self._store.signals()
        self._evaluator.poll(signals)
        if not learner.can_train:
            self._worker.play_round(signals)
        for _ in range(_STEPS_A_TURN):
            if learner.can_train and not learner.finished:
                learner.train_step()
        learner.sync()
        if learner.finished:
            learner.finish()
        return not learner.finished

    def evaluate_final(self) -> bool:
        self._evaluator.finish()
        return False

    def close(self) -> None:
        if self._store:
            self._store.close()
