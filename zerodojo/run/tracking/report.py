"""`report.html`: how strong a run is, what holds it back, and its curves."""

import json
from contextlib import suppress
from typing import Any

from zerodojo.charts.page import Page
from zerodojo.charts.runs import curves_of_one, is_of_strength
from zerodojo.run.files import write_atomically
from zerodojo.run.folder import RunFolder
from zerodojo.run.tracking.curves import Curves
from zerodojo.run.tracking.diagnosis import diagnose
from zerodojo.run.tracking.terminal import describe_rating, describe_strength

_FACTS = ("status", "seconds", "steps", "episodes", "positions", "cluster", "replay_backend")


def write_report(folder: RunFolder) -> None:
    """Build the page from the folder's metrics, summary and config."""
    metrics, summary = Curves.of(folder).pairs(), dict[str, Any]()
    with suppress(OSError, ValueError, RecursionError):
        summary = json.loads(folder.summary.read_bytes())
    page = Page(f"{summary.get('game', 'zerodojo')}: {folder.path.resolve().name}")
    page.text(" · ".join(_fact(key, summary[key]) for key in _FACTS if key in summary))
    charts = curves_of_one(metrics)
    strength = {title: curves for title, curves in charts.items() if is_of_strength(title)}
    page.heading("Strength")
    page.table(strength_table(summary))
    page.charts(strength)
    page.text("The bands are 95% intervals." if strength else "It has not been measured.")
    page.heading("What holds it back")
    findings = diagnose(metrics, summary)
    for finding in findings:
        page.text(" ".join(finding))
    if not findings:
        page.text("Its curves show none of the usual faults.")
    page.heading("Training")
    page.charts({title: curves for title, curves in charts.items() if title not in strength})
    if folder.config.exists():
        page.folded("Config", folder.config.read_text(errors="replace"))
    write_atomically(folder.report, page.to_bytes())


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
