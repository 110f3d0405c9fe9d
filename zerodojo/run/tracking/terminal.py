"""A run's progress on standard error: a live view on a terminal, plain lines when piped."""

import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from zerodojo.run.tracking.metrics import Row

_SPEED = "speed/positions_per_second"
_PARTS: dict[str, RenderableType | None] = {"run": None, "status": None}
"""The lines that are drawn again in place. Two threads write them into the one view."""
_CONSOLE = Console(stderr=True)
_LIVE = Live(console=_CONSOLE, auto_refresh=False, transient=True, redirect_stdout=False)
_DRAWING = threading.Lock()


def say(message: str) -> None:
    # A closed pipe, as after `| head`, is no reason to lose a run.
    with suppress(OSError):
        print(message, file=sys.stderr, flush=True)


def is_terminal() -> bool:
    return sys.stderr.isatty()


def _redraw(part: str, lines: RenderableType | None) -> None:
    # After a hang-up there is no terminal, and the run has yet to save.
    with _DRAWING, suppress(OSError):
        _PARTS[part] = lines
        _LIVE.update(Group(*filter(None, _PARTS.values())))
        if any(_PARTS.values()):
            _LIVE.start()
            _LIVE.refresh()
        else:
            _LIVE.stop()


def show_status(text: str) -> None:
    """One line under a run's live view, until it is given no text."""
    _redraw("status", Text(text, "dim", no_wrap=True) if text else None)


def describe_strength(figures: Mapping[str, Any]) -> str:
    parts = []
    if "score" in figures:
        parts.append("{:.0%} ({:.0%}-{:.0%})".format(figures["score"], *figures["interval"]))
    # A clean sweep says only that the gap is large.
    if "elo" in figures and 0 < figures["score"] < 1:
        parts.append(f"Elo {figures['elo']:+.0f}")
    if "points" in figures:
        mean, low, high = map(in_figures, (figures["points"], *figures["points_interval"]))
        parts.append(f"{mean} points ({low} to {high})")
    return ", ".join(parts)


def describe_rating(figures: Mapping[str, Any]) -> str:
    return "{:+.0f} ({:+.0f} to {:+.0f})".format(figures["elo"], *figures["elo_interval"])


def in_figures(points: float) -> str:
    return f"{points:,.0f}" if abs(points) >= 100 else f"{points:.3g}"


class TerminalView:
    def __init__(self, has_levels: bool, first_positions: int) -> None:
        """The learner waits for `first_positions`."""
        self._has_levels, self._first_positions = has_levels, first_positions
        self._row: Row = {}
        self._strength: dict[str, str] = {}
        self._live = is_terminal()

    def show_progress(self, spent: float | None, state: Row) -> None:
        """Called often. `spent` is the share of the run that is over, if it has an end."""
        if self._live:
            table = Table.grid(padding=(0, 2))
            for name, text in (self._facts(self._row | state) | self._strength).items():
                table.add_row(Text(name, "dim"), Text(text))
            bar = Table.grid(padding=(0, 2))
            if spent is not None:
                bar.add_row(ProgressBar(1, spent, width=50), f"{spent:.0%}")
            _redraw("run", Group(bar, table))

    def show_row(self, spent: float | None, row: Row) -> None:
        # Episodes come in bursts, so a short interval may have none; the last speed then stands.
        self._row |= {name: value for name, value in row.items() if value or name != _SPEED}
        if not self._live:
            facts = "  ".join(f"{name} {text}" for name, text in self._facts(self._row).items())
            say(facts if spent is None else f"{spent:4.0%}  {facts}")

    def show_strength(
        self, steps: int, strength: Mapping[str, Mapping[str, Any]], rating: Mapping[str, Any]
    ) -> None:
        self._strength = {
            name.replace("_", " "): describe_strength(figures) for name, figures in strength.items()
        } | ({"rating": describe_rating(rating)} if rating else {})
        if not self._live:
            parts = "; ".join(f"{name} {text}" for name, text in self._strength.items())
            say(f"strength {f'at step {steps:,}' if steps else 'before training'}: {parts}")

    def close(self) -> None:
        """Its last lines stay on the terminal."""
        if last := _PARTS["run"]:
            _redraw("run", None)
            with suppress(OSError):
                _CONSOLE.print(last)

    def _facts(self, row: Row) -> dict[str, str]:
        minutes, seconds = divmod(int(row.get("seconds", 0)), 60)
        facts = {"time": f"{minutes}:{seconds:02d}"}
        if not row.get("steps"):
            return facts | {"now": self._before_the_first_step(row.get("positions", 0))}
        counted = ["steps", "episodes", *["level"] * self._has_levels]
        facts |= {name: f"{row.get(name, 0):,}" for name in counted}
        if "records/passes" in row:
            facts["records"] = f"{row['records/passes']:,.2f} passes"
        for group in ("loss", "validation"):
            losses = {key.partition("/")[2]: row[key] for key in row if key.startswith(f"{group}/")}
            if parts := [f"{loss:.3f} {part}" for part, loss in losses.items() if loss]:
                facts[group] = " + ".join(parts)
        if _SPEED in row:
            facts["speed"] = f"{row[_SPEED]:,.0f} positions/s"
        return facts

    def _before_the_first_step(self, positions: int) -> str:
        if not positions:
            return "starting, and playing the first games"
        if positions < self._first_positions:
            return f"filling the replay: {positions:,} of {self._first_positions:,} positions"
        return "taking the first training steps"
