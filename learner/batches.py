"""Draws the learner's batches, and has them built ahead of their steps."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from zerodojo.games.game import Array
from zerodojo.learner.replay.sampler import PrioritizedSampler
from zerodojo.learner.settings import MOST_BUILDERS, LearnerJob
from zerodojo.learner.step_graph import Batch
from zerodojo.learner.trainer import Trainer


class Batches:
    """`builders` threads each work on one batch, and their number may change at any time.

    With none, the caller builds each batch when it asks for it.
    """

    def __init__(
        self, job: LearnerJob, trainer: Trainer, sampler: PrioritizedSampler, steps: int
    ) -> None:
        self._job, self._trainer, self._sampler = job, trainer, sampler
        self._rng = np.random.default_rng([job.seed, steps])
        self._pool = ThreadPoolExecutor(MOST_BUILDERS)
        self._ahead: deque[tuple[Array, Array, Future[Batch]]] = deque()
        self.builders = 0

    def stage(self, share: float) -> tuple[Array, Array]:
        """Hand the trainer its next batch. Gives the positions' numbers and importance.

        `share` is how much of the run has passed.
        """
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
