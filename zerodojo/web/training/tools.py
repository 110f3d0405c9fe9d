"""Compare, tournament and export on a run's page: their forms, their progress and their results."""

import time
from collections.abc import Callable
from typing import Any

from nicegui import html, ui

from zerodojo.charts.lines import Curve, chart_of
from zerodojo.web import shell
from zerodojo.web.library import Library
from zerodojo.web.training.jobs import Job, JobRegistry, JobRequest
from zerodojo.web.training.requests import Choices, Requests
from zerodojo.web.training.widgets import Redrawn, fault_line
from zerodojo.web.work import refusals_to, sentence, think

_POLL_SECONDS = 0.5
_BUTTONS = {
    "compare": "Compare the runs",
    "tournament": "Play the tournament",
    "export": "Export to ONNX",
}


class _JobTab(ui.tab_panel):
    """The form of one kind of job, the buttons that start and cancel it, and its result."""

    def __init__(
        self, jobs: JobRegistry, run: str, kind: str, ask: Callable[[], JobRequest]
    ) -> None:
        super().__init__(kind)
        self._jobs, self._run, self._kind, self._ask = jobs, run, kind, ask
        with self:
            self.about, self.fields = ui.label(), shell.row()
            with shell.row():
                self.button = shell.button(_BUTTONS[kind], "play_arrow", self._start, main=True)
                self._cancel = shell.button("Cancel", "close", lambda _: jobs[run, kind].cancel())
                self._said = ui.label().classes("note job")
            self._bar = ui.linear_progress(show_value=False, size="8px")
            self._bar.props(f"rounded aria-label='Progress of {kind}'")
            self._fault = fault_line()
            self._result = Redrawn(_draw_result).classes("run-result").props("aria-live=polite")
        self._refresh()
        ui.timer(_POLL_SECONDS, self._refresh)

    async def _start(self) -> None:
        self._fault.set_text("")
        with shell.busy(self.button), refusals_to(self._fault.set_text):
            self._jobs.start(self._run, await think(self._ask))
        self._refresh()

    def _refresh(self) -> None:
        job = self._jobs.get((self._run, self._kind))
        is_running = job is not None and job.answer is None
        self._cancel.visible = self._bar.visible = self._said.visible = is_running
        self.button.visible = not is_running
        self._result.show(job, job and job.answer)
        if job and is_running:
            share, said = job.progress
            self._bar.value, self._bar.props["indeterminate"] = share or 0, share is None
            minutes, seconds = divmod(int(time.monotonic() - job.started), 60)
            self._said.set_text(f"Working for {minutes}:{seconds:02d}. {said}")


def _draw_result(job: Job, answer: dict[str, Any] | None) -> None:
    if not answer:
        return
    relabelled = job.request.relabelled
    if "error" in answer:
        fault_line().set_text(sentence(relabelled(answer["error"])))
        return
    for said in answer.get("sentences", ()):
        ui.label(relabelled(said)).classes("verdict")
    if ratings := answer.get("ratings"):
        points = [(minutes, elo) for minutes, elo, _, _ in ratings]
        band = [(minutes, low, high) for minutes, _, low, high in ratings]
        shell.text("h3", title := "Elo against training time")
        shell.chart(chart_of(title, [Curve("Elo", points, band)]))
    for rows in filter(None, answer.get("tables", ())):
        with html.div().classes("run-table").props("tabindex=0"), html.table():
            for index, row in enumerate(rows):
                with html.tr():
                    for cell in row:
                        shell.text("td" if index else "th", relabelled(cell))
    for note in answer["notes"]:
        ui.label(relabelled(note)).classes("note")
    what = "the ONNX file" if job.request.kind == "export" else "the report"
    ui.link(f"Download {what}", f"/result?job={job.id}").props("download")


class Tools:
    def __init__(self, library: Library, jobs: JobRegistry, name: str) -> None:
        self._requests, self._shown = Requests(library, name), Choices({}, {}, {})
        with shell.panel().classes("run-tools") as self._panel:
            ui.link_target("tools")
            with ui.tabs().props("no-caps dense align=left") as tabs:
                for kind in _BUTTONS:
                    ui.tab(kind, kind.title())
            self._refusal = ui.label().classes("note")
            with ui.tab_panels(tabs, value="compare", animated=False):
                self._compare = _JobTab(jobs, name, "compare", self._ask_to_compare)
                self._tournament = _JobTab(jobs, name, "tournament", self._ask_for_tournament)
                self._export = _JobTab(jobs, name, "export", self._ask_to_export)
        with self._compare.fields:
            self._rivals, self._compare_budget = _several("Other runs"), _budget()
        with self._tournament.fields:
            kinds = {False: "This run's checkpoints", True: "Players that I choose"}
            between = ui.select(kinds, label="Between", value=False).classes("several")
            self._tournament_budget, self._players = _budget(), _several("Players").classes("wide")
            self._players.bind_visibility_from(between, "value")
        with self._export.fields:
            self._model = ui.select({}, label="Model to export")
        self._export.about.text = "The file runs without zerodojo, in ONNX Runtime or a browser."
        # Until its texts are known, which would move the buttons from under the pointer.
        self._panel.visible = False

    def _ask_to_compare(self) -> JobRequest:
        return self._requests.compare(self._rivals.value, *self._compare_budget())

    def _ask_for_tournament(self) -> JobRequest:
        players = self._players.value if self._players.visible else None
        return self._requests.tournament(players, *self._tournament_budget())

    def _ask_to_export(self) -> JobRequest:
        return self._requests.export(self._model.value)

    async def refresh(self) -> None:
        choices = await think(self._requests.choices)
        if self._panel.visible and choices == self._shown:
            return
        self._shown, self._panel.visible = choices, True
        for select, options in ((self._rivals, choices.rivals), (self._players, choices.players)):
            select.set_options(options, value=[one for one in select.value if one in options])
        kept = self._model.value in choices.models
        model = self._model.value if kept else next(iter(choices.models), None)
        self._model.set_options(choices.models, value=model)
        self._refusal.set_text(choices.refusal)
        self._compare.about.set_text(
            "Shows how the runs differ, and whether the gap between them is more than noise."
            if choices.rivals
            else "There is no other run of this game to compare with."
        )
        self._tournament.about.set_text(
            "Each pair of players meets, and every player gets an Elo rating."
            if choices.players or choices.refusal
            else "A game for one player has no tournaments. Compare runs instead."
        )
        self._compare.button.enabled = bool(choices.rivals and choices.models)
        self._tournament.button.enabled = bool(choices.players)
        self._export.button.enabled = bool(choices.models) and not choices.refusal


def _several(label: str) -> ui.select:
    return ui.select({}, label=label, multiple=True, value=[]).props("use-chips").classes("several")


def _budget() -> Callable[[], tuple[Any, Any]]:
    """Adds the fields for games and simulations, and gives a reader of their values."""
    games = ui.number("Games a pair", value=40).classes("narrow")
    simulations = ui.number("Simulations", placeholder="Default").classes("narrow")
    simulations.props("stack-label")
    return lambda: (games.value, simulations.value)
