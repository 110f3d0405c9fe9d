"""What the model makes of the game: the chart of chances, open-ended analysis, and the review."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, ClassVar
from weakref import WeakKeyDictionary, WeakSet

from nicegui import background_tasks, events, html, ui

from zerodojo.api.game_trees import Node
from zerodojo.api.pondering import Findings, MoveFault, Ponderer, review
from zerodojo.api.positions import Position
from zerodojo.api.scoring import played_on
from zerodojo.api.studying import written_line, written_move
from zerodojo.charts import lines
from zerodojo.web import shell
from zerodojo.web.boards.status import GLYPHS, verdict_on
from zerodojo.web.boards.study import Study
from zerodojo.web.catalog import KINDS
from zerodojo.web.controller import Controller
from zerodojo.web.inputs import PlayerSelect
from zerodojo.web.work import WorkQueue, caught_up, complain, refusals_to, think

StudyController = Controller[Study, Any]

_MOVES, _LONGEST_LINE = 4, 24
_FIRST_SECONDS, _SECONDS = 0.1, 0.4
_MOST_AT_ONCE = 4
_PLURALS = {"blunder": "blunders", "mistake": "mistakes", "inaccuracy": "inaccuracies"}
_GRADE_COLOURS = {"blunder": "#d6352b", "mistake": "#e07b12", "inaccuracy": "#a08a00"}
_MOVE_AT_POINTER = """(event) => {
    const x = event.clientX - event.currentTarget.getBoundingClientRect().left;
    emit(Math.round(getElement(%d).chart.convertFromPixel({ xAxisIndex: 0 }, x)));
}"""


class ChanceChart:
    """The first player's chance to win, move by move."""

    def __init__(self, page: StudyController) -> None:
        self._side, self._chance_of = KINDS[page.game].sides[0], KINDS[page.game].chance_of
        self._title = f"{self._side}'s win chance"
        self._now = ui.label().classes("chance")
        with html.div().classes("chances") as frame:
            self._chart = shell.chart(lines.axes(self._title, "", min=0, max=100, interval=50))
        frame.on(
            "click",
            lambda event: page.change(lambda study: study.go_along(int(event.args or 0))),
            js_handler=_MOVE_AT_POINTER % self._chart.id,
        )
        self._chart.classes("low")
        if KINDS[page.game].has_pieces:
            # The axis counts plies, and the list of moves counts pairs.
            self._chart.options["xAxis"]["axisLabel"] = {"show": False}

    def show(self, values: Sequence[float | None], shown: int, grades: Mapping[int, str]) -> None:
        """A value for each position, from -1 to 1 for the first player, and its move's grade."""
        chances = {at: self._chance_of(one) for at, one in enumerate(values) if one is not None}
        dots = [
            {"coord": [move, chances[move]], "itemStyle": {"color": _GRADE_COLOURS[grade]}}
            for move, grade in grades.items()
            if move in chances
        ]
        unlabelled, options = {"label": {"show": False}}, self._chart.options
        series = lines.line(self._side, list(chances.items())) | {
            "symbolSize": 4,
            "areaStyle": {"opacity": 0.15},
            "markLine": unlabelled | {"symbol": "none", "data": [{"xAxis": shown}]},
            "markPoint": unlabelled | {"symbol": "circle", "symbolSize": 9, "data": dots},
        }
        lines.draw(options, [series])
        options["xAxis"].update(max=max(len(values) - 1, 10), minInterval=1)
        options["grid"].update(top=8, bottom=4)
        self._now.set_text(self._title + (f": {chances[shown]}%" if shown in chances else ""))


class _BestLines(ui.element, component="best_lines.js"):
    pass


class AnalysisPanel:
    """It searches only while its switch is on and its tab is open, and holds memory only then."""

    _searching: ClassVar[WeakSet["AnalysisPanel"]] = WeakSet()

    def __init__(self, page: StudyController) -> None:
        self._page, self._queue = page, WorkQueue()
        self._subject: tuple[Position, str] | None = None
        self._task: asyncio.Task[None] | None = None
        self.findings: Findings | None = None
        self._found: list[dict[str, Any]] = []
        self.peeked: list[str] = []
        """The start of a line that the pointer is on."""
        with shell.row().classes("apart"):
            self._switch = ui.switch("Analysis", on_change=page.redraw).props("dense")
            self._effort = ui.label().classes("note effort")
        self._lines = _BestLines().on("peek", self._peek).on("follow", self._follow)
        self._lines.props.update(rows=_MOVES, subject=0)
        self._lines.visible = False
        page.client.on_disconnect(page.redraw)

    def show(self, position: Position | None, models: PlayerSelect) -> None:
        """Goes on with the search if the position and the model are the same."""
        is_on = self._switch.value and self._page.client.has_socket_connection
        subject = (position, models.value) if is_on and position else None
        if subject != self._subject:
            self._subject, self.findings, self.peeked = subject, None, []
            self._lines.props["subject"] += 1
            self._searching.discard(self)
            if self._task:
                self._task.cancel()
            if subject:
                search = self._search(subject[0], models)
                self._task = background_tasks.create(search, context=self._page.client)
        effort = "Starting…" if subject else ""
        if (findings := self.findings) and position:
            effort = "Solved" if findings.is_final else f"{findings.simulations:,} simulations"
            self._lines.props["side"] = position.to_move
        self._lines.props["lines"] = self._found if findings else []
        self._lines.visible = bool(self._switch.value)
        self._effort.set_text(effort)

    async def _search(self, position: Position, models: PlayerSelect) -> None:
        if len(self._searching) >= _MOST_AT_ONCE:
            self._give_up(f"{_MOST_AT_ONCE} other tabs are analysing, which is the most at once.")
            return
        self._searching.add(self)
        with refusals_to(self._give_up):
            ponderer = await self._queue.think(
                lambda: Ponderer(played_on(position), models.adviser())
            )
            while not (self.findings and self.findings.is_final):
                seconds = _SECONDS if self.findings else _FIRST_SECONDS
                findings = await self._queue.think(ponderer.ponder, _MOVES, seconds=seconds)
                self._found = await self._queue.think(self._describe, position, findings)
                self.findings = findings
                self._page.redraw()
                await caught_up(self._page.client)
        self._searching.discard(self)

    def _describe(self, position: Position, findings: Findings) -> list[dict[str, Any]]:
        """A proven win is certain, whatever its margin."""
        return [
            {
                "moves": line[:_LONGEST_LINE],
                "names": written_line(position, line[:_LONGEST_LINE]),
                "chance": KINDS[position.game].chance_of(round(value) if proven else value),
                "proven": proven,
            }
            for line, value, proven in findings.candidates
        ]

    def _give_up(self, message: str) -> None:
        complain(message)
        self._switch.value = False

    def _moves_in(self, event: events.GenericEventArguments) -> list[str]:
        """Empty if the event has crossed a change of position."""
        is_current = event.args["subject"] == self._lines.props["subject"]
        return [*map(str, event.args["moves"][:_LONGEST_LINE])] if is_current else []

    def _peek(self, event: events.GenericEventArguments) -> None:
        if (peeked := self._moves_in(event)) != self.peeked:
            self.peeked = peeked
            self._page.redraw()

    async def _follow(self, event: events.GenericEventArguments) -> None:
        await self._page.change(lambda study: study.follow(self._moves_in(event)))


class ReviewPanel:
    """Its results are kept by position: a fault under the one that the faulty move led to."""

    def __init__(self, page: StudyController, models: PlayerSelect) -> None:
        self._page, self._kind, self._models = page, KINDS[page.game], models
        self.values = WeakKeyDictionary[Position, float]()
        self._faults = WeakKeyDictionary[Position, MoveFault | None]()
        self._task: asyncio.Task[None] | None = None
        self._listed: object = None
        with shell.row().classes("apart"):
            shell.text("h2", "Review")
            self._button = shell.button("Review the game", "insights", self._toggle)
        self._progress = ui.linear_progress(show_value=False).props("aria-label=Review")
        self._progress.visible = False
        self._summary = ui.label().classes("note summary")
        self._list = html.div().classes("faults")

    def fault_of(self, node: Node) -> MoveFault | None:
        return self._faults.get(node.position) if node.move else None

    def stop(self) -> None:
        if self._task:
            self._task.cancel()
        self._task, self._progress.visible, self._button.text = None, False, "Review the game"

    def _toggle(self) -> None:
        if self._task or not self._page.has_state:
            self.stop()
            return
        self._progress.value, self._progress.visible, self._button.text = 0, True, "Stop the review"
        work = self._review(self._page.state.line)
        self._task = background_tasks.create(work, context=self._page.client)

    async def _review(self, line: list[Node]) -> None:
        # A node that sets stones up starts another history.
        ends = {node.position.history[0]: node.position for node in line}
        games = [end.history for end in ends.values()]
        with refusals_to(complain):
            for game in reversed(games):
                verdicts = review([*map(played_on, game)], await think(self._models.adviser))
                while self._page.client.has_socket_connection and (
                    verdict := await think(next, verdicts, None)
                ):
                    self.values[game[verdict.ply]] = verdict.value
                    for after in game[verdict.ply + 1 : verdict.ply + 2]:
                        self._faults[after] = verdict.fault
                    self._progress.value += 1 / sum(map(len, games))
                    self._page.redraw()
        self.stop()

    def show(self, study: Study) -> None:
        self._button.enabled = len(study.line) > 1 and not study.opening
        found = [(node, fault) for node in study.line if (fault := self.fault_of(node))]
        is_whole = all(node.position in self.values for node in study.line)
        if self._listed == (found, is_whole):
            return
        self._listed, counts = (found, is_whole), (Counter[str](), Counter[str]())
        with self._list.clear():
            for node, fault in found:
                side = 1 - node.position.to_move
                counts[side][fault.grade] += 1
                go_there = partial(self._page.change, partial(Study.go_to, node=node))
                with (
                    html.button().on("click", go_there, args=[]).props(f"data-grade={fault.grade}")
                ):
                    number = ui.label(str(study.number_of(node))).classes("ply")
                    number.props["data-side"] = "XO"[side]
                    shell.text("b", written_move(node.position) + GLYPHS[fault.grade])
                    ui.label(verdict_on(node, fault, self._kind))
        self._summary.set_text(" ".join(map(_tally, self._kind.sides, counts)) if is_whole else "")


def _tally(side: str, counts: Counter[str]) -> str:
    parts = [
        f"{counts[grade]} {grade if counts[grade] == 1 else plural}"
        for grade, plural in _PLURALS.items()
        if counts[grade]
    ]
    return f"{side}: {', '.join(parts) or 'no faults found'}."
