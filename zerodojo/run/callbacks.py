"""A user's callbacks: code that watches a run, logs figures of its own, and may stop it."""

import math
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from numbers import Real
from pathlib import Path
from typing import Any

from zerodojo.base.errors import InputError, RunFailed, shown
from zerodojo.base.faults import blamed
from zerodojo.base.plugins import Plugin
from zerodojo.run.records import RunRecords
from zerodojo.run.tracking.metrics import PROGRESS_KEYS, Row

_HOOKS = "on_metrics", "on_checkpoint"


class ActiveRun(RunRecords):
    """The run as a callback sees it. It has the properties of `zerodojo.Run`."""

    def __init__(self, path: Path, log: Callable[[Row], None], stop: Callable[[], None]) -> None:
        super().__init__(path)
        self._log, self._stop = log, stop

    def log(self, figures: Mapping[str, float]) -> None:
        """Add a row of named numbers to `metrics.jsonl`, W&B and TensorBoard."""
        if not isinstance(figures, Mapping):
            raise InputError("run.log takes a dict of names and numbers")
        self._log({name: _checked_figure(name, value) for name, value in figures.items()})

    def stop(self) -> None:
        """End the training as if its time were up. This returns at once."""
        self._stop()


class Callback:
    """Override either method. Both are called in the process that keeps the run folder."""

    def on_metrics(self, run: ActiveRun, row: dict[str, Any]) -> None:
        """Called with a copy of each row that zerodojo adds to `metrics.jsonl`."""

    def on_checkpoint(self, run: ActiveRun, path: Path) -> None:
        """Called once the checkpoint at `path`, the model and the summary are written."""


def find_callbacks(names: Sequence[str]) -> list[Plugin]:
    """One for each callback that these files, folders and entry points define."""
    with redirect_stdout(sys.stderr):
        return [one for name in names for one in Plugin.find("callback", name).split(Callback)]


class Callbacks:
    """All of a run's callbacks. A fault is held back, so that the run can save before it fails."""

    def __init__(self, names: Sequence[str]) -> None:
        self._callbacks = [(plugin, _make(plugin)) for plugin in find_callbacks(names)]
        self._fault: RunFailed | None = None
        self.stopped_by: str | None = None
        """The class of the first callback that asked to stop."""

    @property
    def want_stop(self) -> bool:
        return bool(self._fault or self.stopped_by)

    def attach(self, path: Path, log: Callable[[Row], None]) -> None:
        self._run = ActiveRun(path, lambda figures: log(self._progress | figures), self._stop)

    def on_metrics(self, row: Row) -> None:
        self._call("on_metrics", row, row.copy)

    def on_checkpoint(self, path: Path, counters: Row) -> None:
        self._call("on_checkpoint", counters, path.absolute)

    def raise_fault(self) -> None:
        if self._fault:
            raise self._fault

    def _call(self, hook: str, counters: Row, argument: Callable[[], object]) -> None:
        self._progress = {key: counters[key] for key in ("steps", "seconds")}
        for plugin, callback in [] if self._fault else self._callbacks:
            self._caller, method = type(callback).__name__, getattr(callback, hook)
            try:
                # Standard output is for the command's results alone.
                with blamed("a callback"), plugin.blaming(method), redirect_stdout(sys.stderr):
                    method(self._run, argument())
            except RunFailed as fault:
                self._fault = self._fault or fault

    def _stop(self) -> None:
        self.stopped_by = self.stopped_by or self._caller


def _make(plugin: Plugin) -> Callback:
    with redirect_stdout(sys.stderr):
        callback = plugin.make(Callback)
    for name in dir(callback):
        # A misspelt method would never be called, and nobody would notice.
        if name.startswith("on_") and name not in _HOOKS and callable(getattr(callback, name)):
            with plugin.blaming(getattr(callback, name)):
                raise InputError(f"{name} is never called; a callback has {' and '.join(_HOOKS)}")
    return callback


def _checked_figure(name: object, value: Any) -> float:
    if not isinstance(name, str) or name in ("", "format", *PROGRESS_KEYS):
        raise InputError(f"a figure cannot be named {shown(str(name))}")
    # NumPy's and torch's single numbers have `item`.
    number = value.item() if getattr(value, "ndim", None) == 0 else value
    if not isinstance(number, Real) or not math.isfinite(number):
        raise InputError(f"the figure {shown(name)} is {shown(str(value))}, not a finite number")
    return int(number) if isinstance(number, int) else float(number)
