"""`train` and `resume`."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from zerodojo.base.errors import InputError
from zerodojo.cli.output import emit
from zerodojo.run import control, launch
from zerodojo.run.folder import LOG_FILE, RunFolder
from zerodojo.run.tracking.metrics import Row
from zerodojo.run.tracking.report import strength_table


def train(overrides: Sequence[str], sweep: bool, detach: bool, as_json: bool) -> None:
    configs = launch.plan_runs(overrides, sweep)
    if detach:
        first = Path(str(configs[0].run.dir))
        folder = first.parent if sweep else first
        _detach(["train", *["-m"] * sweep, *overrides, f"run.dir={folder}"], folder, as_json)
        return
    for config in configs:
        summary = launch.train(config)
        emit(summary, _describe(summary), as_json)
        if summary["status"] == "interrupted":
            break


def resume(folder: Path, overrides: Sequence[str], detach: bool, as_json: bool) -> None:
    if detach:
        RunFolder(folder).require_run()
        if RunFolder(folder).is_running():
            raise InputError(f"the run in {folder} is still running")
        _detach(["resume", "--", str(folder), *overrides], folder, as_json)
        return
    summary = launch.resume(folder, overrides)
    emit(summary, _describe(summary), as_json)


def bench(overrides: Sequence[str], seconds: float, as_json: bool) -> None:
    from zerodojo.bench import bench as measure  # noqa: PLC0415 - loads torch

    for figures in measure(overrides, seconds):
        rates = [
            f"{value:,} {name.removesuffix('_per_second')}/s"
            for name, value in figures.items()
            if name.endswith("_per_second")
        ]
        where = " ".join(figures[key] for key in ("device", "backend") if key in figures)
        emit(figures, f"{figures['game']} {figures['test']} ({where}): {', '.join(rates)}", as_json)


def _detach(arguments: Sequence[str], folder: Path, as_json: bool) -> None:
    facts = {"pid": control.detach(arguments, folder), "run_dir": str(folder)}
    text = f"Running; its output goes to {folder / LOG_FILE}\nStop it with: zerodojo stop "
    emit(facts, text + shlex.quote(str(folder)), as_json)


def _describe(summary: Row) -> str:
    folder = shlex.quote(summary["run_dir"])
    lines = [
        f"{summary['status'].capitalize()} after {summary['seconds']:,.0f} s: {summary['steps']:,}"
        f" steps, {summary['episodes']:,} episodes, level {summary['level']}.",
        *(f"{name:<27}{before:<27}{after}" for name, before, after in strength_table(summary)),
        f"The model and report.html are in {folder}",
    ]
    if summary["status"] == "interrupted":
        lines.append(f"Continue with: zerodojo resume {folder}")
    return "\n".join(lines)
