"""Training: in this process for the command, or in one of its own, which a `Run` follows."""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from zerodojo.api import composing
from zerodojo.base.errors import InputError, RunFailed
from zerodojo.run import control, folder, launch
from zerodojo.run.config.schema import Config
from zerodojo.run.records import RunRecords
from zerodojo.run.tracking.metrics import Row
from zerodojo.run.tracking.report import write_report

_POLL_SECONDS = 0.2
stop, clean, resume_here = control.stop, control.clean, launch.resume


class Started(NamedTuple):
    pid: int
    path: Path


class Run(RunRecords):
    """A run's folder, whichever process trains it. Every property reads the files afresh."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        super().__init__(path)
        self._folder.require_run()
        self._log = self.path / folder.LOG_FILE

    def stop(self) -> None:
        """Make it save and stop, and wait until it has."""
        stop(self.path)

    def resume(self, *overrides: str, wait: bool = True) -> "Run":
        """Go on, as `zerodojo resume` does."""
        seen = self._log_size()
        restart(self.path, overrides)
        return self._follow(seen) if wait else self

    def report(self) -> Path:
        """Write `report.html` again, from the metrics."""
        return report(self.path)

    def clean(self) -> None:
        """Drop its replay, from its folder or a shared Redis. It can still be resumed."""
        clean(self.path)

    def wait(self) -> "Run":
        """Show its progress until it ends. An interrupt makes it save and stop."""
        return self._follow(self._log_size())

    def _follow(self, seen: int) -> "Run":
        try:
            while self._folder.is_running():
                seen = _echo(self._log, seen)
                time.sleep(_POLL_SECONDS)
        except KeyboardInterrupt:
            if self._folder.is_running():
                self.stop()
        _echo(self._log, seen)
        return self._require_no_failure()

    def _require_no_failure(self) -> "Run":
        if self.status in ("failed", "killed"):
            raise RunFailed(self.summary.get("error") or f"the run in {self.path} was killed")
        return self

    def _log_size(self) -> int:
        return self._log.stat().st_size if self._log.exists() else 0


def train(game: str, *overrides: str, wait: bool = True) -> Run:
    """Train as `zerodojo train` does, with the same `key=value` overrides.

    The run has a process of its own, so the caller loads neither Ray nor torch.
    Without `wait`, this returns once the run is under way.
    """
    run = Run(start([f"game={game}", *overrides]).path)
    return run._follow(0) if wait else run


def sweep(game: str, *overrides: str) -> list[Run]:
    """`train` for each combination of values such as `net.width=32,64`, one after the other.

    It waits for them all. An interrupt makes the current run save, and ends the sweep.
    """
    pid, path = start([f"game={game}", *overrides], is_sweep=True)
    process, seen = psutil.Process(pid), 0
    try:
        while psutil.wait_procs([process], _POLL_SECONDS)[1]:
            seen = _echo(path / folder.LOG_FILE, seen)
    except KeyboardInterrupt:
        process.terminate()
        process.wait()
    _echo(path / folder.LOG_FILE, seen)
    configs = sorted(path.glob("[0-9]*/config.yaml"), key=lambda one: int(one.parent.name))
    runs = [Run(config.parent)._require_no_failure() for config in configs]
    if getattr(process, "returncode", None):
        raise RunFailed(f"the sweep ended early; see {path / folder.LOG_FILE}")
    return runs


def train_here(overrides: Sequence[str], is_sweep: bool = False) -> Iterator[Row]:
    """Train in this process, and give each run's summary."""
    for config in _plan(overrides, is_sweep):
        yield (summary := launch.train(config))
        if summary["status"] == "interrupted":
            break


def start(overrides: Sequence[str], is_sweep: bool = False) -> Started:
    """`train_here` in a process that outlives this one."""
    first = Path(str(_plan(overrides, is_sweep)[0].run.dir))
    path = first.parent if is_sweep else first
    arguments = ["train", *["-m"] * is_sweep, *overrides, f"run.dir={path}"]
    return Started(control.detach(arguments, path), path)


def restart(path: Path, overrides: Sequence[str]) -> Started:
    """`resume_here` in a process that outlives this one."""
    if Run(path).status == "running":
        raise InputError(f"the run in {path} is still running")
    return Started(control.detach(["resume", "--", str(path), *overrides], path), path)


def report(path: Path) -> Path:
    run = folder.RunFolder(path)
    run.require_run()
    write_report(run)
    return run.report


def _plan(overrides: Sequence[str], is_sweep: bool) -> list[Config]:
    with composing:
        return launch.plan_runs(overrides, is_sweep)


def _echo(path: Path, seen: int) -> int:
    with suppress(FileNotFoundError), path.open("rb") as log:
        log.seek(seen)
        print(log.read().decode(errors="replace"), end="", file=sys.stderr, flush=True)
        return log.tell()
    return seen
