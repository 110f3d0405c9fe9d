"""The settings under `replay`."""

from dataclasses import dataclass

from zerodojo.base.checks import check_choice, check_range
from zerodojo.base.errors import InputError


@dataclass
class ReplaySettings:
    backend: str = "auto"
    url: str | None = None
    max_mb: float = 128.0
    window_share: float = 0.4
    min_window: int = 20_000
    min_positions: int = 1_000
    alpha: float = 0.6
    beta: float = 0.4
    augment: bool = True
    samples_per_position: float = 4.0
    tolerance: float = 3.0

    def check(self) -> None:
        check_choice("replay.backend", self.backend, ("auto", "redis", "sqlite"))
        if self.url is not None:
            if self.backend == "sqlite":
                raise InputError("replay.url names a Redis, but replay.backend is sqlite")
            if not self.url.startswith(("redis://", "rediss://", "unix://")):
                raise InputError("replay.url must start with redis://, rediss:// or unix://")
        check_range("replay.max_mb", self.max_mb, 1)
        check_range("replay.window_share", self.window_share, 0.01, 1)
        check_range("replay.min_positions", self.min_positions, 1)
        check_range("replay.min_window", self.min_window, 1)
        check_range("replay.alpha", self.alpha, 0, 2)
        check_range("replay.beta", self.beta, 0, 1)
        check_range("replay.samples_per_position", self.samples_per_position, 0.01)
        check_range("replay.tolerance", self.tolerance, 1)
