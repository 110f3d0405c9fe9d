"""Sweeps: one of Hydra's sweepers chooses the runs, and a launcher of ours carries them out."""

import logging
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, cast

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.hydra import Hydra
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, ValueType
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, JobStatus
from hydra.plugins import launcher
from omegaconf import DictConfig, OmegaConf, open_dict

from zerodojo.base.checks import check_range
from zerodojo.base.errors import InputError, RunFailed, one_line
from zerodojo.run import launch
from zerodojo.run.config.composing import Loader, explained
from zerodojo.run.config.experiment import LAUNCHER, Experiment
from zerodojo.run.config.overrides import as_override, parse_override
from zerodojo.run.config.schema import Config
from zerodojo.run.control import detach, report_start
from zerodojo.run.folder import LOG_FILE, RunFolder
from zerodojo.run.records import RunRecords
from zerodojo.run.signals import StopRequest
from zerodojo.run.tracking.metrics import Row
from zerodojo.run.tracking.terminal import say
from zerodojo.store.backend import without_password

MAX_SWEEP = 1_000
_POLL_SECONDS = 0.25
_STORAGE = "optuna.storages._rdb.storage"
Batch = Sequence[Sequence[str]]
"""The swept overrides of some runs."""
Runs = dict[Path, list[str]]
"""The overrides for each folder."""
Outcomes = Iterator[tuple[Path, Row | RunFailed]]
"""For each run as it ends: its summary, or why it has none."""


class Sweep:
    """Making one checks every run of a grid, or one run of any other sweeper. It writes nothing."""

    def __init__(self, experiment: Experiment) -> None:
        _let_trials_fail()
        self._experiment, self._master = experiment, experiment.compose()
        hydra = self._master.hydra
        if hydra.launcher._target_ != LAUNCHER:
            raise InputError("zerodojo has its own launcher; set hydra.launcher.n_jobs instead")
        self._at_once: int = hydra.launcher.n_jobs
        if not isinstance(self._at_once, int):
            raise InputError("hydra.launcher.n_jobs must be a whole number")
        check_range("hydra.launcher.n_jobs", self._at_once, 1, MAX_SWEEP)
        self._is_grid = hydra.sweeper._target_.endswith(f".{BasicSweeper.__name__}")
        with explained():
            self.runs = [experiment.plain(job) for job in self._first_jobs()]
        configs = [self._check(launch.plan(lines)) for lines in self.runs]
        self.folder = launch.folder_for(configs[0], "sweep")
        if "direction" in hydra.sweeper and configs[0].run.objective is None:
            hydra.sweeper.direction = "maximize"

    def run(self, show: Callable[[Row], None]) -> None:
        """`show` gets each run's summary. A run that is interrupted ends the sweep."""
        self._show, self._master.hydra.sweep.dir = show, str(self.folder)
        with open_dict(self._master):
            # The sweeper saves this config, and the replay's URL may hold a password.
            self._master.pop("replay", None)
        # Hydra starts a plugin only by a name in its own package.
        Plugins.instance().class_name_to_class[LAUNCHER] = Launcher
        messages = logging.getLogger("hydra_plugins")
        messages.setLevel(logging.INFO)
        messages.handlers, messages.propagate = [_Messages()], False
        hydra = Hydra("zerodojo", _Composed(self._master, self._experiment))
        try:
            with suppress(_Interrupted), explained():
                hydra.multirun(None, cast(Any, self._launch), [], with_log_configuration=False)
        except Exception as error:
            frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
            if any(frame.f_code.co_name == "best_trial" for frame in frames):
                raise RunFailed("every run of the search has failed") from None
            if any(frame.f_globals.get("__name__") == _STORAGE for frame in frames):
                cause = without_password(one_line(error.__cause__ or error, 1_000))[:200]
                raise InputError(f"hydra.sweeper.storage cannot be used: {cause}") from None
            raise

    def _first_jobs(self) -> Batch:
        """It leaves the sweeper only what is swept, as sweepers garble the values of the rest."""
        hydra, given = self._master.hydra, self._experiment.overrides
        in_files = cast(Any, OmegaConf.to_container(hydra.sweeper)).get("params") or {}
        lines = {key.lstrip("+"): f"{key}={value}" for key, value in in_files.items()}
        for one in given:
            lines.pop(one.key_or_group, None)
            if one.is_sweep_override():
                lines[one.key_or_group] = str(one.input_line)
        parser = OverridesParser.create(self._experiment)
        swept = parser.parse_overrides([str(parse_override(x).input_line) for x in lines.values()])
        if any(one.is_hydra_override() for one in swept):
            raise InputError("Hydra's own settings cannot be swept")
        if any(one.key_or_group == "replay.url" for one in swept):
            # The sweeper would save the values, with their passwords.
            raise InputError("replay.url cannot be swept")
        if in_files:
            hydra.sweeper.params = {}
        hydra.overrides.task = [_spelt_out(one) for one in swept]
        if not self._is_grid:
            return [[_as_typed(_a_value_of(one)) for one in swept]]
        runs = 1
        for one in swept:
            if one.is_interval_sweep():
                raise InputError(f"{one.input_line} needs a sweeper, as in hydra/sweeper=optuna")
            runs *= len(_values_of(one))
        if not 1 <= runs <= MAX_SWEEP:
            raise InputError(f"a sweep must have 1 to {MAX_SWEEP:,} runs")
        return [[*map(_as_typed, job)] for job in BasicSweeper.split_arguments(swept, None)[0]]

    def _check(self, config: Config) -> Config:
        if self._at_once > 1 and config.cluster.kind == "local":
            raise InputError("runs side by side need cluster=attach or cluster=inline")
        if not (self._is_grid or config.run.objective or config.evaluation.final_games):
            raise InputError("the sweeper needs a result, but evaluation.final_games is 0")
        return config

    def _launch(self, batch: Batch, first: int) -> list[JobReturn]:
        jobs = {
            self.folder / str(at): [*map(_as_typed, job)] for at, job in enumerate(batch, first)
        }
        returns, is_interrupted = {}, False
        for folder, outcome in self._carry_out(jobs):
            result = returns[folder] = JobReturn(jobs[folder], working_dir=str(folder))
            if isinstance(outcome, RunFailed):
                say(f"The run in {folder} has failed, and the sweep goes on: {outcome}")
                result.status, result.return_value = JobStatus.FAILED, outcome
                continue
            self._show(outcome)
            is_interrupted |= outcome["status"] == "interrupted"
            if not (self._is_grid or is_interrupted or "objective" in outcome):
                raise InputError(f"the run in {folder} never logged its run.objective")
            result.status, result.return_value = JobStatus.COMPLETED, outcome.get("objective")
        if is_interrupted or len(returns) < len(jobs):
            raise _Interrupted
        return [returns[folder] for folder in jobs]

    def _carry_out(self, jobs: Runs) -> Outcomes:
        runs = {}
        for folder, job in jobs.items():
            try:
                runs[folder] = self._lines(job, folder)
            except InputError as error:
                # A sweeper may choose values that do not go together.
                yield folder, RunFailed(str(error))
        if self._at_once == 1:
            yield from _train_in_turn(runs)
        else:
            with StopRequest(RunFolder(self.folder).stop_file) as stop:
                yield from _train_side_by_side(runs, self._at_once, stop)

    def _lines(self, job: Sequence[str], folder: Path) -> list[str]:
        lines = self._experiment.plain(job)
        wandb = self._check(launch.plan(lines)).wandb
        name = " ".join(filter(None, [wandb.name, *map(_label, job)])) or None
        own = {"run.dir": str(folder), "wandb.name": name, "wandb.id": None}
        own["wandb.group"] = wandb.group or self.folder.name
        return [*lines, *(as_override(key, value) for key, value in own.items())]


class Launcher(launcher.Launcher):
    """Hands each batch to the `Sweep`."""

    def __init__(self, n_jobs: int) -> None:
        pass

    def setup(self, *, task_function: Any, **_: Any) -> None:
        self._launch: Callable[[Batch, int], list[JobReturn]] = task_function

    def launch(self, job_overrides: Batch, initial_job_idx: int) -> Sequence[JobReturn]:
        return self._launch(job_overrides, initial_job_idx)


class _Composed(Loader):
    """Gives Hydra a config that is ready. The `Sweep` checks each run's own."""

    def __init__(self, master: DictConfig, source: Loader) -> None:
        self._master, self.repository = master, source.repository

    def load_configuration(self, *_: Any, **__: Any) -> DictConfig:
        return self._master

    def load_sweep_config(self, *_: Any, **__: Any) -> DictConfig:
        return self._master


class _Messages(logging.Handler):
    """A sweeper names its storage, whose URL may hold a password."""

    def emit(self, record: logging.LogRecord) -> None:
        say(without_password(self.format(record)))


class _Interrupted(BaseException):
    """A sweeper would take any Exception for the failure of one run."""


def _let_trials_fail() -> None:
    """By its own default, Optuna's sweeper ends the search at the first failed run."""
    Plugins.instance()  # It finds the sweepers.
    with suppress(KeyError):
        ConfigStore.instance().repo["hydra"]["sweeper"]["optuna.yaml"].node.max_failure_rate = 1.0


def _train_in_turn(runs: Runs) -> Outcomes:
    for folder, lines in runs.items():
        try:
            summary = launch.train(launch.plan_run(lines))
        except RunFailed as error:
            yield folder, error
        else:
            yield folder, summary
            if summary["status"] == "interrupted":
                return


def _train_side_by_side(runs: Runs, at_once: int, stop: StopRequest) -> Outcomes:
    """Each has a process of its own. If one is stopped, so are the others."""
    waiting, running = [*runs], dict[Path, int]()
    is_stopping = False

    def ask_to_stop() -> None:
        for folder in running:
            RunFolder(folder).stop_file.touch()

    try:
        while running or (waiting and not is_stopping):
            if is_stopping := is_stopping or stop.made:
                ask_to_stop()
            elif waiting and len(running) < at_once:
                folder = waiting.pop(0)
                try:
                    detach(["train", "--", *runs[folder]], folder)
                    running[folder] = 0
                except RunFailed as error:
                    yield folder, error
                report_start()
            time.sleep(_POLL_SECONDS)
            for folder, seen in [*running.items()]:
                status = RunRecords(folder).status
                running[folder] = _echo(folder, seen)
                if status != "running":
                    del running[folder]
                    is_stopping |= status == "interrupted"
                    yield folder, _outcome(folder, status)
    finally:
        ask_to_stop()


def _echo(folder: Path, seen: int) -> int:
    """Shows the whole lines past `seen` bytes of a run's log, and gives their end."""
    with (folder / LOG_FILE).open("rb") as log:
        log.seek(seen)
        while (line := log.readline()).endswith(b"\n"):
            say(f"[{folder.name}] {line.decode(errors='replace').rstrip()}")
            seen += len(line)
    return seen


def _outcome(folder: Path, status: str) -> Row | RunFailed:
    summary = RunFolder(folder).read_summary()
    if status in ("failed", "killed"):
        return RunFailed(summary.get("error") or f"the run in {folder} was killed")
    return {"run_dir": str(folder), **summary}


def _values_of(override: Override) -> list[str]:
    if not override.is_sweep_override():
        return [override.get_value_element_as_str()]
    return list(islice(override.sweep_string_iterator(), MAX_SWEEP + 1))


def _a_value_of(override: Override) -> str:
    if override.is_interval_sweep():
        start = cast(Any, override.value()).start
        return f"{override.key_or_group}={int(start) if start == int(start) else start}"
    return f"{override.key_or_group}={next(iter(_values_of(override)), 'null')}"


def _spelt_out(override: Override) -> str:
    """Not every sweeper can look for the files that a glob means."""
    if override.value_type == ValueType.GLOB_CHOICE_SWEEP:
        return f"{override.key_or_group}=choice({','.join(_values_of(override))})"
    return str(override.input_line)


def _as_typed(line: str) -> str:
    """A sweeper escapes such characters as colons, which a path would otherwise keep."""
    (override,) = OverridesParser.create().parse_overrides([line])
    value = override.value()
    return as_override(override.get_key_element(), value) if isinstance(value, str) else line


def _label(line: str) -> str:
    override = parse_override(line)
    value = override.value()
    text = f"{value:.3g}" if isinstance(value, float) else str(value)
    return f"{override.key_or_group}={text}"
