"""The settings under `algo`, `learner` and `replay`, and the job that they make."""

import math
from dataclasses import dataclass, field
from typing import Annotated, Any

from zerodojo.base.checks import NonNegative, OneOf, Range, Share, check_range
from zerodojo.base.errors import InputError
from zerodojo.base.plugins import Plugin
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.store.backend import check_url

MOST_BUILDERS, MOST_THREADS = 16, 256
_STEADY_STEPS = 10_000
"""In a run with no end, the learning rate falls with the square root of the steps past these."""


@dataclass
class AlgoSettings:
    kind: Annotated[str, OneOf("alphazero", "dqn")] = "alphazero"
    search_value_share: Share = 0.6
    cut_traces: bool = False
    auxiliary_value_share: Share = 0.0
    policy_weight: NonNegative = 1.0
    cheap_policy_weight: NonNegative = 0.5
    value_weight: NonNegative = 1.0
    auxiliary_weight: NonNegative = 0.3
    epsilon_decay: Share = 0.995
    epsilon_floor: Share = 0.01
    epsilon_boost: Share = 0.3
    source: str | None = None
    """The code of a user's own."""
    params: dict[str, Any] = field(default_factory=dict)


@dataclass
class LearnerSettings:
    device: Annotated[str, OneOf("auto", "cpu", "cuda")] = "auto"
    threads: Annotated[int, Range(0, MOST_THREADS)] = 0
    builders: Annotated[int | None, Range(0, MOST_BUILDERS)] = None
    workers: int = 1
    precision: Annotated[str, OneOf("auto", "fp32", "bf16")] = "auto"
    compile: bool = False
    batch_size: Annotated[int, Range(1, 65_536)] = 128
    optimizer: Annotated[str, OneOf("muon", "adamw")] = "muon"
    learning_rate: Annotated[float, Range(1e-9, 1)] = 4e-3
    table_rate_factor: NonNegative = 3.0
    warmup_steps: Annotated[int, Range(0)] = 50
    half_width_steps: Annotated[int, Range(0)] = 0
    decay_share: Share = 0.5
    weight_decay: Share = 0.05
    max_gradient_norm: Annotated[float, Range(1e-6)] = 2.0
    average_steps: Annotated[int, Range(1)] = 50
    publish_seconds: Annotated[float, Range(0.1)] = 3.0
    checkpoint_seconds: Annotated[float, Range(0.1)] = 30.0

    def check(self) -> None:
        check_range("learner.workers", self.workers, 1, self.batch_size)
        if self.builders and self.workers > 1:
            raise InputError("learner.builders is for one worker; several each build their share")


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


@dataclass
class ReplaySettings:
    backend: Annotated[str, OneOf("auto", "redis", "sqlite")] = "auto"
    url: str | None = None
    max_mb: Annotated[float, Range(1)] = 128.0
    window_share: Annotated[float, Range(0.01, 1)] = 0.4
    min_window: Annotated[int, Range(1)] = 20_000
    min_positions: Annotated[int, Range(1)] = 1_000
    alpha: Annotated[float, Range(0, 2)] = 0.6
    beta: Share = 0.4
    augment: bool = True
    samples_per_position: Annotated[float, Range(0.01)] = 4.0
    tolerance: Annotated[float, Range(1)] = 3.0

    def check(self) -> None:
        if self.url is not None:
            if self.backend == "sqlite":
                raise InputError("replay.url names a Redis, but replay.backend is sqlite")
            check_url("replay.url", self.url)


@dataclass(frozen=True)
class LearnerJob:
    net: NetSettings
    algo: AlgoSettings
    learner: LearnerSettings
    replay: ReplaySettings
    duration: Duration
    policy_width: int
    seed: int
    threads: int = 1
    reproducible: bool = False
    net_code: Plugin | None = None
    builds_on_device: bool = False
    """Train as on a GPU, even with the CPU as the device."""
    algo_code: Plugin | None = None
    forced_share: float = 1.0
    """Of the forced moves, those that it trains on if the actors send whole episodes."""
