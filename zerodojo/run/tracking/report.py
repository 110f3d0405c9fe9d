"""`report.html`: how strong a run is, what holds it back, and its curves."""

import json
import math
from collections.abc import Iterator
from contextlib import suppress
from statistics import fmean
from typing import Any

from zerodojo.charts.page import Page
from zerodojo.charts.runs import STRENGTH, Metrics, curves_of_one, ends_of, label
from zerodojo.run.files import write_atomically
from zerodojo.run.folder import RunFolder
from zerodojo.run.tracking.curves import Curves
from zerodojo.run.tracking.terminal import describe_rating, describe_strength

_FACTS = ("status", "seconds", "steps", "episodes", "positions", "cluster", "replay_backend")
_FEW_STEPS, _MOSTLY, _NEAR_ZERO, _HARDLY_LOWER = 3_000, 0.7, 0.01, 0.97
ADVICE = {
    "no value": (
        "Every game ends in the same way: all are drawn, or no puzzle is solved.",
        "Add an easier first level, or random openings with `actors.opening_moves`. For a puzzle,"
        " try `actors.retries` or shaped rewards.",
    ),
    "no policy": (
        "The search only repeats what the network says.",
        "Use more simulations, or raise `search.value_scale`.",
    ),
    "losses stay": (
        "The network cannot see or express what matters.",
        "Add more informative planes, symmetries or patterns. Raise `net.blocks`, or try"
        " `net=conv` with the right `move_layout`.",
    ),
    "rises and falls": (
        "The network is overfitting a small replay buffer.",
        "Lower `replay.samples_per_position` or `learner.learning_rate`, or raise"
        " `replay.min_window`.",
    ),
    "weaker": (
        "The learning rate has started high again.",
        "Let the run finish, because much of the gain comes as the rate falls.",
    ),
    "no promotion": (
        "The promotion threshold is out of reach, perhaps because many games on a small board are"
        " drawn.",
        "Compare `curriculum/success` with `curriculum.threshold`, and lower the threshold.",
    ),
    "few steps": (
        "It has not trained enough yet.",
        "Train for longer, use a smaller network, or lower `search.simulations`. `zerodojo bench`"
        " shows whether self-play or training is the slow part.",
    ),
    "learner waits": (
        "Self-play is the bottleneck.",
        "Remove any Python loop over the batch from your rules, add actors, or raise"
        " `replay.samples_per_position`.",
    ),
    "actors wait": (
        "The learner is the bottleneck.",
        "Use a GPU, or a smaller network.",
    ),
}
"""The cause and the remedy of each symptom, as in docs/not-learning.md."""


def write_report(folder: RunFolder) -> None:
    """Build the page from the folder's metrics, summary and config."""
    metrics, summary = Curves.of(folder).pairs(), dict[str, Any]()
    with suppress(OSError, ValueError, RecursionError):
        summary = json.loads(folder.summary.read_bytes())
    page = Page(f"{summary.get('game', 'zerodojo')}: {folder.path.resolve().name}")
    page.text(" · ".join(_fact(key, summary[key]) for key in _FACTS if key in summary))
    charts = curves_of_one(metrics)
    strength = {title: curves for title, curves in charts.items() if title in STRENGTH.values()}
    page.heading("Strength")
    page.table(strength_table(summary))
    page.charts(strength)
    page.text("The bands are 95% intervals." if strength else "It has not been measured.")
    page.heading("What holds it back")
    findings = [" ".join([seen, *ADVICE[name]]) for name, seen in symptoms(metrics, summary)]
    for finding in findings or ["Its curves show none of the usual faults."]:
        page.text(finding)
    page.heading("Training")
    page.charts({title: curves for title, curves in charts.items() if title not in strength})
    if folder.config.exists():
        page.folded("Config", folder.config.read_text(errors="replace"))
    write_atomically(folder.report, page.to_bytes())


def symptoms(metrics: Metrics, summary: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The key of `ADVICE` and what was seen, for each that the curves show, the gravest first."""

    def values(key: str) -> list[float]:
        return [value for _, value in metrics.get(key, ())]

    def late(key: str) -> float:
        """The mean over the second half; NaN with no figures, so that no comparison holds."""
        return fmean(values(key)[len(values(key)) // 2 :] or [math.nan])

    # The low and the high ends of the fixed tests of strength that were measured twice.
    tests = {
        label(key).replace("vs ", "against ").replace("level ", "at level "): ends
        for key in metrics
        if key.startswith(("strength/", "points/")) and not key.endswith("/vs_previous")
        if min(map(len, ends := [*map(values, ends_of(key))])) > 1
    }
    steps = summary.get("steps", _FEW_STEPS)
    if tests and all(lows[-1] <= highs[0] for lows, highs in tests.values()):
        # Points are scaled down so far that their loss is always small.
        if max(values("loss/value"), default=1) < _NEAR_ZERO and "points/self_play" not in metrics:
            yield "no value", "The value loss has been near 0 from the start."
        if late("loss/policy") < _NEAR_ZERO:
            yield "no policy", "The policy loss is near 0, but the agent has gained no strength."
        losses = [key for key in ("loss/policy", "loss/value") if len(values(key)) > 3]
        stay = [late(key) > max(_NEAR_ZERO, _HARDLY_LOWER * values(key)[0]) for key in losses]
        if stay and all(stay) and steps >= _FEW_STEPS:
            yield "losses stay", "The losses have not fallen, and the agent has gained no strength."
    fell = [at for at, (lows, highs) in tests.items() if max(lows[1:]) > max(highs[-1], lows[0])]
    if fell:
        yield "rises and falls", f"Its result {fell[0]} rose and then fell, by more than the noise."
    if worse := [at for at, (lows, highs) in tests.items() if lows[0] > highs[-1]]:
        yield "weaker", f"Its result {worse[0]} is worse than that of its first weights."
    levels, success = set(values("level")), late("curriculum/success")
    if steps < _FEW_STEPS:
        yield "few steps", f"The run has taken only {steps:,} steps."
    elif len(levels) == 1 and max(levels) < summary.get("top_level", 0) and success >= 0:
        yield "no promotion", f"The level has never risen, at a success rate of {success:.0%}."
    if (share := late("waiting/learner")) > _MOSTLY:
        yield "learner waits", f"The learner waits {min(share, 1):.0%} of the time."
    if (share := late("waiting/actors") / max(1, summary.get("actors", 1))) > _MOSTLY:
        yield "actors wait", f"The actors wait {min(share, 1):.0%} of the time."


def strength_table(summary: dict[str, Any]) -> list[tuple[str, str, str]]:
    """Rows of name, before and after, under a heading; none if nothing was measured."""
    strength = summary.get("strength", {})
    before, after = strength.get("before", {}), strength.get("after") or strength.get("during", {})

    def cell(figures: dict[str, Any] | None) -> str:
        return describe_strength(figures) if figures else "-"

    rows = [
        (name.replace("_", " "), cell(before.get(name)), cell(after.get(name)))
        for name in before | after
    ]
    if "rating" in summary:
        rows.append(("Elo, by its checkpoints", "0", describe_rating(summary["rating"])))
    alone = (before | after).get("level_1")
    measure = "solve rate" if alone and "points" not in alone else "score"
    return [(f"{measure} (95% interval)", "before", "after"), *rows] if rows else []


def _fact(key: str, value: Any) -> str:
    text = f"{value:,.0f}" if isinstance(value, int | float) else value
    return f"{key.replace('_', ' ')} {text}"
