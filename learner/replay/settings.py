"""The settings under `replay`."""

from dataclasses import dataclass
from typing import Annotated

from zerodojo.base.checks import OneOf, Range, Share
from zerodojo.base.errors import InputError
from zerodojo.store.urls import check_url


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
