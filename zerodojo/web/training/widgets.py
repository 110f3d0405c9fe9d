"""What the list of runs and a run's own page both show: its facts, its charts and its models."""

from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import urlencode

from nicegui import html, ui

import zerodojo
from zerodojo.charts.lines import chart_of
from zerodojo.charts.runs import Charts
from zerodojo.web import shell
from zerodojo.web.catalog import address_of, title_of
from zerodojo.web.library import Library, Stored, game_of

POLL_SECONDS = 2.0


class Redrawn(ui.element):
    """An area that is drawn anew from the arguments of `show`, but only when they change."""

    def __init__(self, draw: Callable[..., None]) -> None:
        super().__init__()
        self._draw, self._shown = draw, tuple[Any, ...]()

    def show(self, *arguments: Any) -> None:
        if arguments != self._shown:
            self._shown = arguments
            with self.clear():
                self._draw(*arguments)


class ChartGrid:
    """Keeps each chart while its title stays, so that an update does not flicker."""

    def __init__(self) -> None:
        self._area, self._charts = html.div().classes("charts"), dict[str, ui.echart]()

    def show(self, found: Charts, pens: Sequence[str] = ()) -> None:
        wanted = {title: chart_of(title, curves, pens) for title, curves in found.items()}
        if list(wanted) != list(self._charts):
            self._charts = {}
            with self._area.clear():
                for title, options in wanted.items():
                    with shell.panel(title):
                        self._charts[title] = shell.chart(options)
        for title, chart in self._charts.items():
            if chart.options != wanted[title]:
                chart.options.update(wanted[title])
                chart.update()


def draw_models(library: Library, models: dict[str, Stored], when_empty: str) -> None:
    """Each to play against or to download."""
    if not models:
        ui.label(when_empty).classes("note")
    for name, model in models.items():
        query = urlencode({"model": name})
        with html.div():
            ui.label(model.label)
            if library.has_page(model.game):
                ui.link(f"Play {title_of(model.game)}", f"{address_of(model.game)}?{query}")
            ui.link("Download", f"/download?{query}").props("download")


def fault_line() -> ui.label:
    return ui.label().classes("fault").props("role=alert")


def run_address(name: str) -> str:
    return f"/run?{urlencode({'name': name})}"


def describe(run: "zerodojo.Run") -> dict[str, Any]:
    """Each value is ready to show. A damaged run has its cause as `error`."""
    try:
        status, summary = run.status, run.summary
        now = summary | run.live if status == "running" else summary
        return {
            "game": title_of(game_of(run)),
            "status": status,
            "time": "{}:{:02d}".format(*divmod(int(now.get("seconds", 0)), 60)),
            "strength": _strength(summary.get("strength", {})),
            "error": summary.get("error", "") if status == "failed" else "",
        } | {key: f"{now.get(key, 0):,}" for key in ("steps", "episodes", "level")}
    except zerodojo.InputError as error:
        return {"status": "damaged", "error": str(error)}
    except (AttributeError, KeyError, TypeError, ValueError):
        return {"status": "damaged", "error": "its summary or its config is damaged"}


def _strength(stages: dict[str, Any]) -> str:
    """The newest evaluation's hardest test: the top level, or the opponent that it beats least."""
    tests = stages.get("after") or stages.get("during") or stages.get("before") or {}
    if tests and "score" not in (hardest := [*tests.values()][-1]):
        return f"{round(hardest['points'], 1):,g} points"
    scores = {name: test["score"] for name, test in tests.items() if name != "vs_previous"}
    if not scores:
        return "-"
    name = min(reversed(scores), key=scores.__getitem__)
    return f"{scores[name]:.0%} {name.replace('level_', 'at level ').replace('_', ' ')}"
