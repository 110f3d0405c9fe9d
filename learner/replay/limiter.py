"""Keeps the samples drawn per position near their target, by holding whichever side runs ahead."""

from dataclasses import dataclass

from zerodojo.learner.replay.settings import ReplaySettings


@dataclass
class RateLimiter:
    """Within a band around the target both sides run freely, so that neither core idles.

    Each allowance is a bucket with a bounded depth: a side that was slow for an hour does not earn
    an hour at the wrong ratio. A checkpoint keeps both.
    """

    settings: ReplaySettings
    allowance: float = 0.0
    """Samples that the learner may still draw."""
    backlog: float = 0.0
    """Samples that the learner owes to the positions that it already has."""

    def added(self, positions: int) -> None:
        settings = self.settings
        most = settings.samples_per_position * settings.tolerance
        self.allowance = min(
            self.allowance + positions * most, self._slack * most + positions * most
        )
        self.backlog += positions * settings.samples_per_position / settings.tolerance

    def sampled(self, count: int) -> None:
        self.allowance -= count
        self.backlog = max(0.0, self.backlog - count)

    @property
    def holds_learner(self) -> bool:
        return self.allowance <= 0

    @property
    def holds_actors(self) -> bool:
        least = self.settings.samples_per_position / self.settings.tolerance
        return not self.holds_learner and self.backlog > self._slack * least

    @property
    def _slack(self) -> int:
        """Positions by which either side may lead, as episodes arrive in bursts."""
        return self.settings.min_window // 2
