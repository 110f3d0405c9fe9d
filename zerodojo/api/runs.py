"""`train`, and the run that it gives."""

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from zerodojo.api import composing
from zerodojo.base.errors import InputError, RunFailed
from zerodojo.run import control, folder, launch
from zerodojo.run.tracking import live
from zerodojo.run.tracking.metrics import read_rows

_POLL_SECONDS = 0.2


class Run:
    """A run's folder, whichever process trains it. Every property reads the files afresh."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().absolute()
        self._folder = folder.RunFolder(self.path)
        self._folder.require_run()
        self._log = self.path / folder.LOG_FILE

    @property
    def config(self) -> dict[str, Any]:
        """`config.yaml`."""
        loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
        with suppress(OSError, UnicodeError, yaml.YAMLError):
            config = yaml.load(self._folder.config.read_text(encoding="utf-8-sig"), loader)
            if isinstance(config, dict):
                return config
        raise InputError(f"{self._folder.config} is missing or damaged")

    @property
    def summary(self) -> dict[str, Any]:
        """`summary.json`; empty before the first checkpoint."""
        return _read_json(self._folder.summary, folder.FORMAT)

    @property
    def live(self) -> dict[str, Any]:
        """`live.json`: the progress and the actors, as they last were."""
        return _read_json(self._folder.live, live.FORMAT)

    @property
    def metrics(self) -> list[dict[str, Any]]:
        """The rows of `metrics.jsonl`."""
        return read_rows(self._folder.metrics)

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

    def stop(self) -> None:
        """Make it save and stop, and wait until it has."""
        control.stop(self.path)

    def resume(self, *overrides: str, wait: bool = True) -> "Run":
        """Go on, as `zerodojo resume` does."""
        if self._folder.is_running():
            raise InputError(f"the run in {self.path} is still running")
        seen = self._log_size()
        control.detach(["resume", "--", str(self.path), *overrides], self.path)
        return self._follow(seen) if wait else self

    def wait(self) -> "Run":
        """Show its progress until it ends. An interrupt makes it save and stop."""
        return self._follow(self._log_size())

    def _follow(self, seen: int) -> "Run":
        try:
            while self._folder.is_running():
                seen = self._echo(seen)
                time.sleep(_POLL_SECONDS)
        except KeyboardInterrupt:
            if self._folder.is_running():
                self.stop()
        self._echo(seen)
        if self.status in ("failed", "killed"):
            raise RunFailed(self.summary.get("error") or f"the run in {self.path} was killed")
        return self

    def _echo(self, seen: int) -> int:
        with suppress(FileNotFoundError), self._log.open("rb") as log:
            log.seek(seen)
            print(log.read().decode(errors="replace"), end="", file=sys.stderr, flush=True)
            return log.tell()
        return seen

    def _log_size(self) -> int:
        return self._log.stat().st_size if self._log.exists() else 0

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"<Run {self.path}: {self.status}>"


def train(game: str, *overrides: str, wait: bool = True) -> Run:
    """Train as `zerodojo train` does, with the same `key=value` overrides.

    The run has a process of its own, so the caller loads neither Ray nor torch.
    Without `wait`, this returns once the run is under way.
    """
    arguments = [f"game={game}", *overrides]
    with composing:
        (config,) = launch.plan_runs(arguments, sweep=False)
    path = Path(str(config.run.dir))
    control.detach(["train", *arguments, f"run.dir={path}"], path)
    return Run(path)._follow(0) if wait else Run(path)


def _read_json(path: Path, version: int) -> dict[str, Any]:
    try:
        data = json.loads(path.read_bytes())
        found = int(data["format"])
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged") from None
    if found > version:
        raise InputError(f"{path}: format {found} needs a newer zerodojo")
    return dict(data)
