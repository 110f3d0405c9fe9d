"""Which curves to show of one run, or of several side by side. Strength comes first."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import fmean

import numpy as np

from zerodojo.charts.lines import Curve

Metrics = Mapping[str, Sequence[tuple[float, float]]]
"""As `Run.curves` gives them."""
Charts = dict[str, list[Curve]]
"""By title."""
STRENGTH = {
    "rating/": "Elo over the first weights",
    "strength/vs_": "Score against each opponent",
    "strength/level_": "Solve rate by level",
    "points/": "Points a game",
}
_TRAINING = {
    "loss/": "Losses",
    "validation/": "Losses on the held-out games",
    "level": "Level and promotions",
    "difficulty/": "Rating of the bred puzzles",
    "curriculum/": "Exploration and success",
    "play/moves_per_episode": "Moves per episode",
    "speed/positions": "Throughput: positions a second",
    "speed/steps": "Learner steps a second",
    "waiting/": "Seconds of waiting a second",
    "replay/samples": "Samples per position",
    "learning_rate": "Learning rate",
}
_COMPARED = {
    "level": _TRAINING["level"],
    "difficulty/rating": _TRAINING["difficulty/"],
    "curriculum/exploration": "Exploration",
    "play/moves_per_episode": _TRAINING["play/moves_per_episode"],
    "speed/positions_per_second": _TRAINING["speed/positions"],
}
_LOSSES = "loss/", "validation/"
_GRID_POINTS, _LEAST_CHANGE = 100, 0.04


def curves_of_one(metrics: Metrics) -> Charts:
    found = {
        title: [
            _curve(label(key), key, metrics)
            for key in metrics
            if key.startswith(prefix) and _is_worth_showing(metrics, key)
        ]
        for prefix, title in (STRENGTH | _TRAINING).items()
    }
    return {title: curves for title, curves in found.items() if curves}


def curves_side_by_side(groups: Mapping[str, Sequence[Metrics]]) -> Charts:
    """A line for each group of runs. With several runs, it is their mean within their range."""
    groups = {name: [*map(_with_solve_rate, runs)] for name, runs in groups.items()}
    every = [metrics for runs in groups.values() for metrics in runs]
    keys = dict.fromkeys(key for metrics in every for key in metrics)
    titles = {
        key: "Elo over each run's own first weights" for key in keys if key.startswith("rating/")
    }
    titles |= {key: f"Score {label(key)}" for key in keys if key.startswith("strength/vs_")}
    titles.pop("strength/vs_previous", None)
    titles |= {"solve_rate": "Solve rate, over all levels"}
    titles |= {key: f"Points, {label(key)}" for key in keys if key.startswith("points/")}
    titles |= {
        key: f"{label(key).capitalize()} loss" + ", held out" * key.startswith("validation/")
        for key in keys
        if key.startswith(_LOSSES) and _changes(every, key)
    }
    titles |= {key: title for key, title in _COMPARED.items() if _changes(every, key)}
    found = {
        title: [
            _joined(name, key, having)
            for name, runs in groups.items()
            if (having := [metrics for metrics in runs if key in metrics])
        ]
        for key, title in titles.items()
    }
    return {title: curves for title, curves in found.items() if curves}


def label(key: str) -> str:
    return key.rpartition("/")[2].replace("_", " ")


def ends_of(key: str) -> tuple[str, str]:
    """The metrics that hold the low and the high end of this one's interval."""
    kind, _, name = key.partition("/")
    return f"{kind}_low/{name}", f"{kind}_high/{name}"


def _is_worth_showing(metrics: Metrics, key: str) -> bool:
    """A flat strength or loss says that the run does not learn. Other flat figures say nothing."""
    if key.startswith(_LOSSES):
        return any(value for _, value in metrics[key])
    return key.startswith(tuple(STRENGTH)) or _changes([metrics], key)


def _changes(runs: Sequence[Metrics], key: str) -> bool:
    values = [value for metrics in runs for _, value in metrics.get(key, ())]
    return bool(values) and max(values) - min(values) > _LEAST_CHANGE * max(map(abs, values))


def _with_solve_rate(metrics: Metrics) -> Metrics:
    levels = [pairs for key, pairs in metrics.items() if key.startswith("strength/level_")]
    means = [(at[0][0], fmean(rate for _, rate in at)) for at in zip(*levels, strict=False)]
    return {**metrics, "solve_rate": means} if means else metrics


def _curve(name: str, key: str, metrics: Metrics) -> Curve:
    points = [(_minutes(seconds), _rounded(value)) for seconds, value in metrics[key]]
    if key == "level":
        changes = [after for before, after in pairwise(points) if after[1] != before[1]]
        return Curve(name, [points[0], *changes, points[-1]], is_level=True)
    ends = zip(*(metrics.get(end, ()) for end in ends_of(key)), strict=False)
    band = [(_minutes(at), _rounded(low), _rounded(high)) for (at, low), (_, high) in ends]
    return Curve(name, points, band)


def _joined(name: str, key: str, runs: Sequence[Metrics]) -> Curve:
    if len(runs) == 1:
        return _curve(name, key, runs[0])
    curves = [np.array(metrics[key]).T for metrics in runs]
    first, last = max(times[0] for times, _ in curves), min(times[-1] for times, _ in curves)
    count = min(_GRID_POINTS, max(len(times) for times, _ in curves))
    grid = np.linspace(first, max(first, last), count)
    columns = np.array([np.interp(grid, *curve) for curve in curves]).T
    at = [(_minutes(seconds), values) for seconds, values in zip(grid, columns, strict=True)]
    band = [(x, _rounded(values.min()), _rounded(values.max())) for x, values in at]
    return Curve(name, [(x, _rounded(values.mean())) for x, values in at], band)


def _minutes(seconds: float) -> float:
    return round(float(seconds) / 60, 3)


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")
