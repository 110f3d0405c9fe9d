"""Shows what `train`, `resume` and `bench` give."""

from pathlib import Path
from typing import Any

from zerodojo.api.runs import Started
from zerodojo.base.errors import command_line
from zerodojo.cli.output import emit
from zerodojo.run.folder import LOG_FILE
from zerodojo.run.tracking.metrics import Row
from zerodojo.run.tracking.report import strength_table


def show_speed(figures: dict[str, Any], as_json: bool) -> None:
    rates = [
        f"{value:,} {name.removesuffix('_per_second')}/s"
        for name, value in figures.items()
        if name.endswith("_per_second")
    ]
    where = " ".join(figures[key] for key in ("device", "backend") if key in figures)
    emit(figures, f"{figures['game']} {figures['test']} ({where}): {', '.join(rates)}", as_json)


def show_start(started: Started, as_json: bool) -> None:
    pid, folder = started
    text = f"Running; its output goes to {folder / LOG_FILE}\nStop it with: "
    emit(
        {"pid": pid, "run_dir": str(folder)},
        text + command_line("zerodojo", "stop", folder),
        as_json,
    )


def show_summary(summary: Row, as_json: bool) -> None:
    folder = Path(summary["run_dir"])
    lines = [
        f"{summary['status'].capitalize()} after {summary['seconds']:,.0f} s: {summary['steps']:,}"
        f" steps, {summary['episodes']:,} episodes, level {summary['level']}.",
        *(f"{name:<26} {before:<26} {after}" for name, before, after in strength_table(summary)),
        f"The model and report.html are in {command_line(folder)}",
    ]
    if summary["status"] == "interrupted":
        lines.append(f"Continue with: {command_line('zerodojo', 'resume', folder)}")
    emit(summary, "\n".join(lines), as_json)
