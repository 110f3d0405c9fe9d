"""`live.json`: what a run is doing at this moment, for whoever watches it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from zerodojo.run.files import write_expendable
from zerodojo.run.tracking.metrics import Row

FORMAT = 1
_MOST_SAMPLES = 8


class LiveStatus:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._actors: dict[int, Row] = {}

    def forget(self) -> None:
        """What an earlier start left is no longer true."""
        self._path.unlink(missing_ok=True)

    def hear_actor(self, event: dict[str, Any]) -> None:
        keys = ["backend", "weights_version", *["sample"] * (event["index"] < _MOST_SAMPLES)]
        self._actors[event["index"]] = {key: event[key] for key in keys}

    def write(self, facts: Row, health: Sequence[str]) -> None:
        actors = [{"health": one} | self._actors.get(index, {}) for index, one in enumerate(health)]
        write_expendable(self._path, {"format": FORMAT, **facts, "actors": actors})
