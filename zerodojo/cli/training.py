"""`train` and `resume`."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from zerodojo.cli.output import emit
from zerodojo.run import launch
from zerodojo.tracking.metrics import Row
from zerodojo.tracking.report import strength_table


def train(overrides: Sequence[str], sweep: bool, as_json: bool) -> None:
    for config in launch.plan_runs(overrides, sweep):
        summary = launch.train(config)
        emit(summary, _describe(summary), as_json)
        if summary["status"] == "interrupted":
            break


def resume(folder: Path, overrides: Sequence[str], as_json: bool) -> None:
    summary = launch.resume(folder, overrides)
    emit(summary, _describe(summary), as_json)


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
