"""How long a stretch of training lasts."""

import math
from dataclasses import dataclass

_STEADY_STEPS = 10_000
"""In a run with no end, the learning rate falls with the square root of the steps past these."""


@dataclass(frozen=True)
class Duration:
    """`steps` or `seconds`, whichever comes first, counted from the two starting points."""

    steps: int | None
    seconds: float | None
    start_steps: int = 0
    start_seconds: float = 0.0

    @property
    def is_endless(self) -> bool:
        return not (self.steps or self.seconds)

    def spent(self, steps: int, seconds: float) -> float:
        """The share that is used up; 1 or more at the end."""
        by_steps = (steps - self.start_steps) / self.steps if self.steps else 0.0
        by_time = (seconds - self.start_seconds) / self.seconds if self.seconds else 0.0
        return max(by_steps, by_time)

    def scheduled(self, steps: int, seconds: float, reproducible: bool) -> float:
        """The share that schedules follow. A reproducible run must not look at the time."""
        if self.is_endless:
            return 1 - math.sqrt(_STEADY_STEPS / max(steps, _STEADY_STEPS))
        return min(1.0, self.spent(steps, self.start_seconds if reproducible else seconds))
