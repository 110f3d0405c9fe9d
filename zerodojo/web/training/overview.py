"""The list of runs, their comparison, and the uploaded models."""

from typing import Any

from nicegui import html, ui

from zerodojo.charts.lines import PENS
from zerodojo.charts.runs import Charts, curves_side_by_side
from zerodojo.web import shell
from zerodojo.web.guard import MOST_MODEL_BYTES
from zerodojo.web.inputs import upload_button
from zerodojo.web.library import Library
from zerodojo.web.training import widgets
from zerodojo.web.training.forms import start_form
from zerodojo.web.work import complain, refusals_to, think

_NO_UPLOADS = "A model that you upload can be played like any other."
_COLUMNS = ("name", "game", "status", "time", "steps", "level", "strength")
_ON_A_PHONE = ("name", "status")
_NAME_CELL = '<q-td :props="props"><a :href="props.row.address">{{ props.value }}</a></q-td>'
_STATUS_CELL = """<q-td :props="props">
  <span class="state" :data-state="props.value" :title="props.row.error">{{ props.value }}</span>
</q-td>"""


class RunsPage:
    def __init__(self, library: Library) -> None:
        self._library, self._is_first_look = library, True
        form = start_form(library)
        with shell.row().classes("heading"):
            shell.text("h1", "Runs")
            shell.button("Start a run", "add", form.open, main=True)
        self._fault = widgets.fault_line()
        self._table = ui.table(
            columns=[_column(name) for name in _COLUMNS],
            rows=[],
            row_key="name",
            selection="multiple",
            on_select=self._refresh,
            pagination=10,
        ).classes("panel runs")
        self._table.props("flat wrap-cells loading no-data-label='No runs yet. Start one.'")
        self._table.add_slot("body-cell-name", _NAME_CELL)
        self._table.add_slot("body-cell-status", _STATUS_CELL)
        ui.label(f"Tick up to {PENS} runs to compare them.").classes("note")
        self._charts = widgets.ChartGrid()
        with shell.panel("Uploaded models"):
            self._uploads = widgets.Redrawn(widgets.draw_models).classes("models")
            with html.div():
                upload_button("Upload a model", MOST_MODEL_BYTES, self._keep, complain)
        ui.timer(widgets.POLL_SECONDS, self._refresh)

    def _ticked(self) -> list[str]:
        return [str(row.get("name")) for row in self._table.selected][:PENS]

    async def _refresh(self) -> None:
        with refusals_to(self._fault.set_text):
            rows = await think(self._rows)
            if rows != self._table.rows:
                self._table.rows = rows
            if self._is_first_look:
                self._is_first_look = False
                self._table.props(remove="loading")
                self._table.selected = [r for r in rows if r.get("game") == rows[0].get("game")][:2]
            self._uploads.show(self._library, await think(self._library.uploads), _NO_UPLOADS)
            ticked = self._ticked()
            curves = await think(self._compare, ticked)
            if ticked == self._ticked():
                self._charts.show(curves, ticked)
            self._fault.set_text("")

    def _rows(self) -> list[dict[str, Any]]:
        return [
            {"name": name, "address": widgets.run_address(name)} | widgets.describe(run)
            for name, run in self._library.runs().items()
        ]

    def _compare(self, names: list[str]) -> Charts:
        runs = self._library.runs()
        return curves_side_by_side({name: [runs[name].curves] for name in names if name in runs})

    async def _keep(self, name: str, data: bytes) -> None:
        await think(self._library.keep_upload, name, data)
        await self._refresh()


def _column(name: str) -> dict[str, Any]:
    classes = "" if name in _ON_A_PHONE else "gt-xs"
    column = {"name": name, "field": name, "label": name.capitalize(), "align": "left"}
    return column | {"classes": classes, "headerClasses": classes}
