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


def say(message: str) -> None:
    # A closed pipe, as after `| head`, is no reason to lose a run.
    with suppress(OSError):
        print(message, file=sys.stderr, flush=True)


def is_terminal() -> bool:
    return sys.stderr.isatty()


class _Screen:
    """The lines that are drawn again in place. Two threads write them, and rich allows one view."""

    def __init__(self) -> None:
        self._parts: dict[str, RenderableType | None] = {"run": None, "status": None}
        self._live: Live | None = None
        self._lock = threading.Lock()

    def show(self, part: str, lines: RenderableType | None) -> None:
        # After a hang-up there is no terminal, and the run has yet to save.
        with self._lock, suppress(OSError):
            self._parts[part] = lines
            if shown := [one for one in self._parts.values() if one]:
                if not self._live:
                    console = Console(stderr=True)
                    self._live = Live(console=console, auto_refresh=False, redirect_stdout=False)
                    self._live.start()
                self._live.update(Group(*shown), refresh=True)
            else:
                self._stop(None)

    def leave(self, part: str) -> None:
        """Its last lines stay on the terminal."""
        with self._lock, suppress(OSError):
            last, self._parts[part] = self._parts[part], None
            self._stop(last)

    def _stop(self, last: RenderableType | None) -> None:
        if live := self._live:
            self._live, live.transient = None, last is None
            live.update(last or "")
            live.stop()


_SCREEN = _Screen()


def show_status(text: str) -> None:
    """One line under a run's live view, until it is given no text."""
    _SCREEN.show("status", Text(text, "dim", no_wrap=True) if text else None)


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
            _SCREEN.show("run", Group(bar, table))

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
        _SCREEN.leave("run")

    def _facts(self, row: Row) -> dict[str, str]:
        minutes, seconds = divmod(int(row.get("seconds", 0)), 60)
        facts = {"time": f"{minutes}:{seconds:02d}"}
        if not row.get("steps"):
            return facts | {"now": self._before_the_first_step(row.get("positions", 0))}
        counted = ["steps", "episodes", *["level"] * self._has_levels]
        facts |= {name: f"{row.get(name, 0):,}" for name in counted}
        losses = {part: row.get(f"loss/{part}") for part in ("policy", "value", "auxiliary")}
        if parts := [f"{loss:.3f} {part}" for part, loss in losses.items() if loss]:
            facts["loss"] = " + ".join(parts)
        if _SPEED in row:
            facts["speed"] = f"{row[_SPEED]:,.0f} positions/s"
        return facts

    def _before_the_first_step(self, positions: int) -> str:
        if not positions:
            return "starting, and playing the first games"
        if positions < self._first_positions:
            return f"filling the replay: {positions:,} of {self._first_positions:,} positions"
        return "taking the first training steps"
