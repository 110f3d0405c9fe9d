"""The learner's further threads. They only take steps, each with a `Stepper` of its own."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait

import torch

from zerodojo.learner.settings import MOST_THREADS
from zerodojo.learner.stepper import Stepper


class StepThreads:
    """`step` takes one step, or gives false if none may be taken now. The caller is thread 0."""

    def __init__(
        self, new_stepper: Callable[[int], Stepper], step: Callable[[Stepper], bool]
    ) -> None:
        self._new_stepper, self._step = new_stepper, step
        # Each thread has its own setting for denormals.
        self._pool = ThreadPoolExecutor(MOST_THREADS, "learner", torch.set_flush_denormal, (True,))
        self._running: dict[int, Future[None]] = {}
        self.steppers: dict[int, Stepper] = {}
        self.count = 1
        """The threads that may run, the caller's included. Others end after their step."""

    def start(self) -> None:
        """Those that are not running. Raises the faults of those that have ended."""
        for index in [index for index, work in self._running.items() if work.done()]:
            self._running.pop(index).result()
        for index in range(1, self.count):
            if index not in self._running:
                self._running[index] = self._pool.submit(self._keep_stepping, index)

    def stop(self) -> list[Future[None]]:
        """Until the next `start`. Gives their work, whose faults nobody has seen yet."""
        count, self.count = self.count, 1
        stopped, self._running = [*self._running.values()], {}
        wait(stopped)
        self.count = count
        return stopped

    def _keep_stepping(self, index: int) -> None:
        if index not in self.steppers:
            self.steppers[index] = self._new_stepper(index)
        while index < self.count and self._step(self.steppers[index]):
            pass
