"""`cluster=inline`: the same learner, actor and evaluator, taking turns in this process."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext

import psutil
import torch

from zerodojo.actors.arena.arena import Arena
from zerodojo.actors.selfplay.worker import SelfPlayWorker
from zerodojo.base.cuda import cuda_fault
from zerodojo.base.errors import NotForGpu
from zerodojo.base.faults import blamed
from zerodojo.base.timing import COMPILING, usable_cores
from zerodojo.games.game import Game
from zerodojo.learner.loop import Learner
from zerodojo.run.cluster.jobs import Jobs, check_resources, gpu_advice
from zerodojo.run.config.schema import Config
from zerodojo.run.tracking.terminal import say
from zerodojo.store.store import ControlState, Store

_STEPS_A_TURN = 8


class InlineGroup:
    actor_count = 1

    def __init__(self, config: Config, is_stopped: Callable[[], bool] = lambda: False) -> None:
        gpus = torch.cuda.device_count()
        if (gpus or torch.backends.mps.is_available()) and (fault := cuda_fault()):
            gpus = 0
            say(f"A GPU is left unused, as {fault}")
        check_resources(config, usable_cores(), gpus, psutil.virtual_memory().total)
        if advice := gpu_advice(config, gpus):
            say(advice)
        self._resident = config.resident_device(gpus > 0)
        self.learner_threads = config.learner.threads or 1
        self._learner_works, self._is_stopped = False, is_stopped

    def start(self, jobs: Jobs, store: Store) -> None:
        game, self._store = jobs.make_game(), store
        with blamed("the start"):
            self._learner = Learner(game, jobs.learner, store)
            self._worker = self.new_worker(game, jobs, store)
            self._evaluator = Arena(
                game, jobs.evaluator, store, lambda text, _: say(text), self._is_stopped
            )

    def new_worker(self, game: Game, jobs: Jobs, store: Store) -> SelfPlayWorker:
        try:
            with COMPILING.counted() if self._resident == "cuda" else nullcontext():
                return SelfPlayWorker(game, jobs.resident_on(self._resident).worker, store)
        except NotForGpu as error:
            say(f"The actor searches on the CPU, as {error}")
            return SelfPlayWorker(game, jobs.resident_on(None).worker, store)

    def advance(self) -> bool:
        learner, signals = self._learner, self._store.signals()
        with blamed("the evaluator"):
            # Like compiling, it is a cost of starting, which must not use up a short run.
            with learner.clock_stopped():
                self._evaluator.measure_start(signals)
            self._evaluator.poll(signals)
        if not learner.can_train:
            with blamed("actor 0"):
                self._worker.play_round(signals)
        self._learner_works = False
        with blamed("the learner"):
            for _ in range(_STEPS_A_TURN):
                if learner.can_train and not learner.finished:
                    learner.train_step()
            learner.sync()
            if learner.finished:
                learner.check_weights()
            if finished := learner.finished:
                self._worker.report()
                learner.finish()
        self._learner_works = True
        return not finished

    def direct(self, control: ControlState, totals: Mapping[str, float]) -> ControlState:
        return control

    def evaluate_final(self) -> bool:
        with blamed("the evaluator"):
            self._evaluator.finish()
        return False

    def salvage(self) -> None:
        if self._learner_works:
            self._learner.finish()

    def close(self) -> None:
        pass
