"""The tables and the plot of `benchmarks.versus`."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.commands import Figures

_PLOT = Path(__file__).parent.parent / "docs" / "images" / "versus.png"
_SIDES = {"zerodojo": ("zerodojo", "#0b6bcb", "o"), "mctx": ("pgx + mctx", "#c2500a", "s")}


def report(results: Figures) -> str:
    """Markdown, for whichever tests have been run."""
    return "\n\n".join(_parts(results))


def _parts(results: Figures) -> Iterator[str]:
    rows: list[tuple[str, ...]]
    for test, unit in (("search", "simulations"), ("self_play", "moves")):
        if sides := results.get("speed", {}).get(test):
            peer = sides["pgx + mctx"][unit]
            rows = [(name, f"{r[unit]:,.0f}", f"{r[unit] / peer:.2f}") for name, r in sides.items()]
            yield _table(("", f"{unit.capitalize()} a second", "Against mctx"), rows)
    if _SIDES.keys() <= results.keys():
        _plot(results)
        yield _table(("", "CPU-minutes", "Median error", "Range"), _errors(results))
        yield _time_to_match(results)


def _errors(results: Figures) -> Iterator[Sequence[str]]:
    for key, (name, *_) in _SIDES.items():
        for minutes, errors in np.transpose(results[key], (1, 2, 0)):
            yield name, f"{np.median(minutes):.1f}", f"{np.median(errors):.1f}%", _span(errors)


def _time_to_match(results: Figures) -> str:
    """By the shortest run that was made, with nothing interpolated."""
    budget, goal = np.median(results["mctx"], axis=0)[-1]
    firsts = [
        min((minutes for minutes, error in curve if error <= goal), default=np.inf)
        for curve in results["zerodojo"]
    ]
    needed = np.median(firsts)
    return f"At most {goal:.1f}% after {needed:.1f} CPU-minutes: {needed / budget:.2f} of mctx's."


def _plot(results: Figures) -> None:
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    for key, (name, colour, marker) in _SIDES.items():
        minutes, errors = np.transpose(results[key], (2, 0, 1))
        x, y = np.median(minutes, axis=0), np.median(errors, axis=0)
        axes.fill_between(x, errors.min(axis=0), errors.max(axis=0), color=colour, alpha=0.2, lw=0)
        axes.plot(x, y, color=colour, marker=marker, label=name)
    axes.set(xscale="log", xlabel="CPU-minutes", ylabel="Error of the network alone, %")
    axes.set_title("Connect Four: the median and the range of three seeds", loc="left")
    ticks = [0.5, 1, 2, 5, 10, 20]
    axes.set_xticks(ticks, [str(tick) for tick in ticks])
    axes.set_ylim(bottom=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False, loc="lower left")
    figure.savefig(_PLOT, dpi=110)


def _span(errors: Sequence[float]) -> str:
    return f"{min(errors):.1f} to {max(errors):.1f}"


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(row) + " |" for row in (head, *rows)]
    return "\n".join([lines[0], "|---" * len(head) + "|", *lines[1:]])
