"""Reads what a run has written to its folder."""

import os
from pathlib import Path
from typing import Any

from zerodojo.run import folder
from zerodojo.run.files import read_config, read_json
from zerodojo.run.tracking.curves import Curves
from zerodojo.run.tracking.metrics import LIVE_FORMAT, read_rows


class RunRecords:
    """A run's folder, whichever process trains it. Every property reads the files afresh."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().absolute()
        self._folder = folder.RunFolder(self.path)

    @property
    def config(self) -> dict[str, Any]:
        """`config.yaml`."""
        return read_config(self._folder.config)

    @property
    def summary(self) -> dict[str, Any]:
        """`summary.json`; empty before the first checkpoint."""
        return self._folder.read_summary()

    @property
    def live(self) -> dict[str, Any]:
        """`live.json`: the progress and the actors, as they last were."""
        return read_json(self._folder.live, LIVE_FORMAT)

    @property
    def metrics(self) -> list[dict[str, Any]]:
        """The rows of `metrics.jsonl`."""
        return read_rows(self._folder.metrics)

    @property
    def curves(self) -> dict[str, list[tuple[float, float]]]:
        """For each metric, up to 400 pairs of seconds and value. It is quick for any run's age."""
        return Curves.of(self._folder).pairs()

    @property
    def checkpoints(self) -> list[Path]:
        """The newest first. `load` takes each."""
        return self._folder.checkpoint_files()

    @property
    def status(self) -> str:
        """`running`, `finished`, `interrupted`, `failed`, or `killed` if it ended with no word."""
        if self._folder.is_running():
            return "running"
        status = self.summary.get("status")
        return status if status in ("finished", "interrupted", "failed") else "killed"

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"<Run {self.path}: {self.status}>"
