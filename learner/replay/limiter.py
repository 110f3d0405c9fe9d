"""Keeps the samples drawn per position near their target, by moving cores or holding one side."""

from dataclasses import dataclass

from zerodojo.learner.settings import ReplaySettings

_STEPS_A_CORE = 32
"""The learner takes a core for so many steps that it owes. With fewer, cores move too often."""


@dataclass
class RateLimiter:
    """Within a band around the target both sides run freely, so that neither core idles.

    Where the learner may take `most_cores` from the actors, it takes as many as the target itself
    needs. Each count is a bucket with a bounded depth: a side that was slow for an hour does not
    earn an hour at the wrong ratio.
    """

    settings: ReplaySettings
    batch_size: int
    allowance: float = 0.0
    """Samples that the learner may still draw, at the top of the band."""
    backlog: float = 0.0
    """Samples that it must still draw, at the bottom of the band."""
    owed: float = 0.0
    """Samples that it lacks of the target."""
    most_cores: int = 0

    def added(self, positions: int) -> None:
        target, tolerance = self.settings.samples_per_position, self.settings.tolerance
        depth = max((self.most_cores + 1) * _STEPS_A_CORE * self.batch_size, self._slack * target)
        self.owed = min(self.owed + positions * target, depth)
        most = target * tolerance
        self.allowance = min(self.allowance, self._slack * most) + positions * most
        self.backlog += positions * target / tolerance

    def sampled(self, count: int) -> None:
        self.allowance -= count
        self.owed -= count if self.owed > 0 else 0
        self.backlog = max(0.0, self.backlog - count)

    @property
    def cores(self) -> int:
        """With 0 it may still train, beside an actor."""
        return min(self.most_cores, max(0, int(self.owed / (_STEPS_A_CORE * self.batch_size))))

    def holds_learner(self, needs_cores: bool = True) -> bool:
        """A GPU would only idle at the target, so it goes on to the top of the band."""
        if not self.most_cores:
            return self.allowance <= 0
        return self.owed <= 0 and (needs_cores or self.allowance <= 0)

    @property
    def holds_actors(self) -> bool:
        least = self.settings.samples_per_position / self.settings.tolerance
        is_flat_out = self.cores == self.most_cores and not self.holds_learner()
        return is_flat_out and self.backlog > self._slack * least

    @property
    def _slack(self) -> int:
        """Positions by which either side may lead, as episodes arrive in bursts."""
        return self.settings.min_window // 2
