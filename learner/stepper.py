"""One thread's training steps: it draws the batches, has them built ahead, and takes the losses."""

from collections import Counter, deque
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from zerodojo.games.game import Array
from zerodojo.learner.replay.recorded import RecordFeed
from zerodojo.learner.replay.sampler import PrioritizedSampler
from zerodojo.learner.settings import MOST_BUILDERS, LearnerJob
from zerodojo.learner.step_graph import Batch
from zerodojo.learner.trainer import Trainer


class Stepper:
    """`builders` further threads each work on one batch. Their number may change at any time."""

    def __init__(
        self,
        job: LearnerJob,
        trainer: Trainer,
        sampler: PrioritizedSampler | RecordFeed,
        seed: list[int],
    ) -> None:
        self._job, self._trainer, self._sampler = job, trainer, sampler
        self._rng = np.random.default_rng(seed)
        self._pool, self.builders = ThreadPoolExecutor(MOST_BUILDERS), 0
        self._ahead: deque[tuple[Array, Array, Future[Batch]]] = deque()
        self._staged: tuple[Array, Array] | None = None
        self.in_flight: deque[tuple[Array, Array, float]] = deque()

    def step(self, rate: float, steps: int, share: float) -> Counter[str]:
        """`share` is how much of the run has passed. Gives what `collect` does."""
        numbers, importance = self._staged or self.stage(share)
        self._trainer.launch(rate, steps)
        self.in_flight.append((numbers, importance, rate))
        # A GPU is at work meanwhile.
        self._staged = self.stage(share)
        return self.collect(self._trainer.lag)

    def collect(self, leaving: int = 0) -> Counter[str]:
        """The totals of all steps but the latest few, which a GPU may still be at."""
        totals = Counter[str]()
        while len(self.in_flight) > leaving:
            numbers, importance, rate = self.in_flight.popleft()
            losses, algo = self._trainer.collect(), self._trainer.algo
            self._sampler.update(numbers, algo.priorities(losses))
            means = (losses * importance).mean(axis=1).tolist()
            totals.update(
                {f"loss/{name}": x for name, x in zip(algo.loss_names, means, strict=True)}
            )
            totals.update({"loss/": 1, "steps": 1, "samples": len(numbers), "rate": rate})
        return totals

    def stage(self, share: float) -> tuple[Array, Array]:
        """Hand the trainer its next batch. Gives the positions' numbers and importance."""
        if self._ahead:
            numbers, importance, built = self._ahead.popleft()
            self._trainer.stage_built(built.result())
        else:
            positions, numbers, importance, symmetries = self._draw(share)
            self._trainer.stage(positions, importance, symmetries)
        while len(self._ahead) < self.builders:
            positions, later, weights, symmetries = self._draw(share)
            built = self._pool.submit(
                self._trainer.build, positions, weights / len(later), symmetries
            )
            self._ahead.append((later, weights, built))
        return numbers, importance

    def _draw(self, share: float) -> tuple[Array, Array, Array, Array | None]:
        replay, count, rng = self._job.replay, self._job.learner.batch_size, self._rng
        drawn = self._sampler.sample(count, replay.beta + (1 - replay.beta) * share, rng)
        return *drawn, self._trainer.algo.draw_symmetries(count, rng) if replay.augment else None
