"""Training: in this process for the command, or in one of its own, which a `Run` follows."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from zerodojo.api import composing
from zerodojo.api.episodes import Episode, read_episodes, write_episodes
from zerodojo.api.saving import require_free
from zerodojo.base.arguments import takes_consent
from zerodojo.base.errors import InputError, RunFailed
from zerodojo.run import control, folder, launch
from zerodojo.run.config.experiment import Experiment
from zerodojo.run.config.overrides import as_override
from zerodojo.run.config.schema import Config, RunSettings
from zerodojo.run.hangs.guards import guarding_calls, patience_of
from zerodojo.run.precompiler import Precompiler
from zerodojo.run.records import RunRecords
from zerodojo.run.sweeps import Sweep
from zerodojo.run.tracking.metrics import Row
from zerodojo.run.tracking.report import write_report
from zerodojo.run.trust import require_no_links

_POLL_SECONDS = 0.2


class Request(NamedTuple):
    """What `train` is asked for."""

    overrides: Sequence[str]
    is_sweep: bool = False
    config_dir: str | os.PathLike[str] | None = None
    config_name: str | None = None

    def experiment(self) -> Experiment:
        return Experiment(self.overrides, self.config_dir, self.config_name)


class Run(RunRecords):
    """A run's folder, whichever process trains it. Every property reads the files afresh."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        super().__init__(path)
        self._folder.require_run()
        self._log = self.path / folder.LOG_FILE

    def stop(self) -> None:
        """Make it save and stop, and wait until it has."""
        control.stop(self.path)

    @takes_consent
    def resume(self, *overrides: str, wait: bool = True, trust: bool = False) -> "Run":
        """Go on, as `zerodojo resume` does."""
        seen = self._log_size()
        restart(self.path, overrides)
        return self._follow(seen) if wait else self

    @takes_consent
    def report(self, *, trust: bool = False, force: bool = False) -> Path:
        """Write `report.html` again, from the metrics."""
        require_no_links(self.path)
        require_free(self._folder.report, "report")
        write_report(self._folder)
        return self._folder.report

    @takes_consent
    def clean(self, *, trust: bool = False) -> None:
        """Drop its replay, from its folder or a shared Redis. It can still be resumed."""
        control.clean(self.path)

    @takes_consent
    def episodes(self, last: int | None = None, *, trust: bool = False) -> Iterator[Episode]:
        """The games in its replay buffer, or the `last` of them, oldest first."""
        return read_episodes(self._folder, last)

    @takes_consent
    def save_episodes(
        self,
        out: str | os.PathLike[str],
        last: int | None = None,
        *,
        trust: bool = False,
        force: bool = False,
    ) -> int:
        """Write them as `.jsonl`, `.npz` or the game's own records. Gives their number."""
        return write_episodes(self._folder, out, last)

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


def train(
    game: str | None,
    *overrides: str,
    wait: bool = True,
    config_dir: str | os.PathLike[str] | None = None,
    config_name: str | None = None,
    trust: bool = False,
) -> Run:
    """Train as `zerodojo train` does, with the same `key=value` overrides.

    The run has a process of its own, so the caller loads neither Ray nor torch.
    Without `wait`, this returns once the run is under way. `game` may be None if a config names it.
    """
    request = Request([f"game={game}"] * bool(game) + [*overrides], False, config_dir, config_name)
    with composing:
        if request.experiment().is_sweep:
            raise InputError("hydra.mode asks for several runs; use sweep")
    run = Run(start(request)[1])
    return run._follow(0) if wait else run


def sweep(
    game: str | None,
    *overrides: str,
    config_dir: str | os.PathLike[str] | None = None,
    config_name: str | None = None,
    trust: bool = False,
) -> list[Run]:
    """`train` for each combination of values such as `net.width=32,64`, or as a sweeper chooses.

    It waits for them all. An interrupt makes the current run save, and ends the sweep.
    """
    request = Request([f"game={game}"] * bool(game) + [*overrides], True, config_dir, config_name)
    pid, path = start(request)
    process, seen = psutil.Process(pid), 0
    try:
        while psutil.wait_procs([process], _POLL_SECONDS)[1]:
            seen = _echo(path / folder.LOG_FILE, seen)
    except KeyboardInterrupt:
        process.terminate()
        process.wait()
    _echo(path / folder.LOG_FILE, seen)
    runs, status = [*map(Run, folder.runs_of_sweep(path))], getattr(process, "returncode", None)
    # A search ends well even if some of its runs fail.
    for run in runs if status != 0 else ():
        run._require_no_failure()
    if status:
        raise RunFailed(f"the sweep ended early; see {path / folder.LOG_FILE}")
    return runs


def train_here(request: Request, show: Callable[[Row], None]) -> None:
    """Train in this process. `show` gets each run's summary."""
    with _as_a_command():
        with Precompiler() as precompiler:
            planned = _plan(request, precompiler)
            outcome = planned if isinstance(planned, Sweep) else launch.train(planned, precompiler)
        if isinstance(outcome, Sweep):
            outcome.run(show)
        else:
            show(outcome)


def resume_here(path: Path, overrides: Sequence[str]) -> Row:
    with _as_a_command():
        return launch.resume(path, overrides)


def _as_a_command() -> AbstractContextManager[None]:
    """A user's code may hang in its check, before there is a driver or anything to save."""
    control.hide_passwords()
    return guarding_calls(patience_of(RunSettings()), is_our_process=True)


def start(request: Request) -> tuple[int, Path]:
    """`train_here` in a process that outlives this one. Gives its id, and the run's folder."""
    with guarding_calls(patience_of(RunSettings())):
        planned = _plan(request)
    path = planned.folder if isinstance(planned, Sweep) else Path(str(planned.run.dir))
    with composing:
        options = [*["-m"] * request.is_sweep, *request.experiment().flags]
    arguments = ["train", *options, "--", *request.overrides, as_override("run.dir", str(path))]
    return control.detach(arguments, path), path


def restart(path: Path, overrides: Sequence[str]) -> tuple[int, Path]:
    """`resume_here` in a process that outlives this one."""
    if Run(path).status == "running":
        raise InputError(f"the run in {path} is still running")
    return control.detach(["resume", "--", str(path), *overrides], path), path


def _plan(request: Request, precompiler: Precompiler | None = None) -> Config | Sweep:
    with composing:
        experiment = request.experiment()
        if request.is_sweep or experiment.is_sweep:
            return Sweep(experiment)
        return launch.plan_run(experiment.plain(), precompiler)


def _echo(path: Path, seen: int) -> int:
    with suppress(FileNotFoundError), path.open("rb") as log:
        log.seek(seen)
        print(log.read().decode(errors="replace"), end="", file=sys.stderr, flush=True)
        return log.tell()
    return seen
