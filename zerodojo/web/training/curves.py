"""The charts of one run, or of several side by side."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple

from nicegui import html, ui

from zerodojo.web import charts, shell

Rows = Sequence[Mapping[str, Any]]
_MOST_POINTS = 200
_TITLES = {
    "loss/": "Losses",
    "strength/level_": "Solve rate by level",
    "elo/": "Elo",
    "level": "Level and promotions",
    "curriculum/": "Exploration and success",
    "play/moves_per_episode": "Moves per episode",
    "speed/positions": "Throughput: positions a second",
}
_COMPARED = {
    "loss/policy": "Policy loss",
    "loss/value": "Value loss",
    "solve_rate": "Solve rate, over all levels",
    "level": _TITLES["level"],
    "curriculum/exploration": "Exploration",
    "play/moves_per_episode": _TITLES["play/moves_per_episode"],
    "speed/positions_per_second": _TITLES["speed/positions"],
}


class Curve(NamedTuple):
    name: str
    points: list[tuple[float, float]]
    """Minutes and value."""
    is_level: bool


def curves_of_one(rows: Rows) -> dict[str, list[Curve]]:
    metrics = _metrics(rows)
    found = {
        title: [_curve(_label(key), key, metrics) for key in metrics if key.startswith(prefix)]
        for prefix, title in _TITLES.items()
    }
    return {title: curves for title, curves in found.items() if curves}


def curves_side_by_side(runs: Mapping[str, Rows]) -> dict[str, list[Curve]]:
    found: dict[str, list[Curve]] = {}
    for name, rows in runs.items():
        metrics = _metrics(rows)
        elo = {key: f"Elo {_label(key)}" for key in metrics if key.startswith("elo/")}
        for key, title in (elo | _COMPARED).items():
            if key in metrics:
                found.setdefault(title, []).append(_curve(name, key, metrics))
    return found


def _label(key: str) -> str:
    return key.rpartition("/")[2].replace("_", " ")


def _metrics(rows: Rows) -> dict[str, list[tuple[float, float]]]:
    metrics: dict[str, list[tuple[float, float]]] = {}
    for row in rows:
        numbers = dict(_numbers(row))
        if rates := [rate for key, rate in numbers.items() if key.startswith("strength/level_")]:
            numbers["solve_rate"] = fmean(rates)
        for key, value in numbers.items() if "seconds" in numbers else ():
            metrics.setdefault(key, []).append((round(numbers["seconds"] / 60, 3), value))
    return metrics


def _numbers(row: Mapping[str, Any]) -> Iterator[tuple[str, float]]:
    for key, value in row.items():
        if isinstance(value, int | float) and math.isfinite(value):
            yield key, value


def _curve(name: str, key: str, metrics: Mapping[str, list[tuple[float, float]]]) -> Curve:
    points = metrics[key]
    if key == "level":
        changes = [after for before, after in pairwise(points) if after[1] != before[1]]
        return Curve(name, [points[0], *changes, points[-1]], True)
    size = math.ceil(len(points) / _MOST_POINTS)
    parts = (
        zip(*points[start : start + size], strict=True) for start in range(0, len(points), size)
    )
    return Curve(name, [(round(fmean(x), 3), float(f"{fmean(y):.4g}")) for x, y in parts], False)


class Curves:
    """Keeps each chart while its title stays, so that an update does not flicker."""

    def __init__(self) -> None:
        self._area = html.div().classes("charts")
        self._charts: dict[str, ui.echart] = {}
        self._shown: dict[str, list[Curve]] = {}

    def show(self, found: dict[str, list[Curve]], pens: Sequence[str] = ()) -> None:
        """With `pens`, the names of all runs, each run is drawn alike in every chart."""
        if list(found) != list(self._charts):
            self._charts, self._shown = {}, {}
            with self._area.clear():
                for title, curves in found.items():
                    with shell.panel(title):
                        least = int(curves[0].is_level)
                        self._charts[title] = charts.line_chart(title, "minutes", minInterval=least)
        for title, curves in found.items():
            if curves != self._shown.get(title):
                series = [
                    _series(curve, pens.index(curve.name) if pens else number)
                    for number, curve in enumerate(curves)
                ]
                charts.draw(self._charts[title], series, legend=bool(pens) or len(curves) > 1)
        self._shown = found


def _series(curve: Curve, pen: int) -> dict[str, Any]:
    series = charts.line(curve.name, curve.points, pen)
    if curve.is_level:
        promotions = [
            {"value": point, "symbol": "triangle", "symbolSize": 12, "label": charts.POINT_LABEL}
            for point in curve.points[1:-1]
        ]
        ends = [{"value": point, "symbol": "none"} for point in (curve.points[0], curve.points[-1])]
        series |= {"step": "end", "showSymbol": True, "data": [ends[0], *promotions, ends[1]]}
    return series
