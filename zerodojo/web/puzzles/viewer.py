"""Steps through a solution, showing each step's tier and what the network believed."""

import json
from dataclasses import asdict, replace
from typing import Any

from nicegui import html, ui

import zerodojo
from zerodojo.web import shell
from zerodojo.web.puzzles.grid import PuzzleBoard, PuzzleGrid, cells_of, in_words
from zerodojo.web.work import sentence

_FORMAT = 1
_SPEEDS = {1: "1 step a second", 3: "3 a second", 10: "10 a second", 30: "30 a second"}
_TIERS = {
    "forced": "Forced by the rules",
    "search": "Proven by the search",
    "value": "Best by the network's value",
    "network": "The network's top move",
}


class SolutionViewer:
    """Frame 0 is the puzzle. A method that makes no moves has one more frame: its solution."""

    def __init__(self, board: PuzzleBoard) -> None:
        self._board = board
        self._timer = ui.timer(1 / 3, lambda: self._jump(self._frame + 1, True), active=False)
        self._verdict = ui.label().classes("verdict")
        self._slider = ui.slider(min=0, max=1, value=0, on_change=self._draw)
        self._slider.props("aria-label=Step")
        with shell.row().classes("transport"):
            shell.icon_button("first_page", "Start", lambda: self._jump(0))
            shell.icon_button("chevron_left", "Back", lambda: self._jump(self._frame - 1))
            self._autoplay = shell.icon_button("play_arrow", "Autoplay", self._toggle)
            self._autoplay.classes("main")
            shell.icon_button("chevron_right", "Forward", lambda: self._jump(self._frame + 1))
            shell.icon_button("last_page", "End", lambda: self._jump(self._last))
        self._story = shell.status_line().classes("story")
        self._legend = html.div().classes("legend")
        with shell.row():
            speed = ui.select(_SPEEDS, label="Speed", value=3)
            speed.bind_value_to(self._timer, "interval", lambda steps: 1 / steps)
            shell.button("Export JSON", "download", self._export)

    def open(self, game: str, method: str, solution: zerodojo.Solution) -> None:
        self._facts = {"format": _FORMAT, "game": game, "method": method}
        self._solution, self._grid = solution, PuzzleGrid.of(solution.puzzle)
        self._last = len(solution.steps) or int(solution.solution is not None)
        self._verdict.set_text(_verdict(solution))
        self._slider.props["max"] = max(1, self._last)
        with self._legend.clear():
            for tier, meaning in _TIERS.items():
                if count := sum(step.tier == tier for step in solution.steps):
                    with html.div():
                        html.b(tier[0]).classes("tier").props(f"data-tier={tier}")
                        html.span(f"{meaning}: {count}")
            if solution.steps:
                ui.label(
                    "A faint symbol is the network's favourite for an open cell."
                    " A percentage is its confidence."
                ).classes("note")
        self._jump(0 if solution.steps else self._last)
        self._draw()

    def set_playing(self, playing: bool) -> None:
        self._timer.active, self._autoplay.icon = playing, "pause" if playing else "play_arrow"
        self._autoplay.props["aria-pressed"] = str(playing).lower()

    @property
    def _frame(self) -> int:
        return min(max(int(self._slider.value or 0), 0), self._last)

    def _jump(self, frame: int, playing: bool = False) -> None:
        self._slider.value = min(max(frame, 0), self._last)
        self.set_playing(playing and frame < self._last)

    def _toggle(self) -> None:
        self._jump(0 if self._frame == self._last else self._frame, not self._timer.active)

    def _draw(self) -> None:
        grid, frame, steps = self._grid, self._frame, self._solution.steps
        notes: list[dict[str, Any]] = [{} for _ in grid.cells]
        for number, step in enumerate(steps[:frame], 1):
            marks = {"tier": step.tier, "share": step.confidence, "current": number == frame}
            notes[grid.read_move(step.move)[0]] = marks
        for move, share in steps[frame].favourites.items() if frame < len(steps) else ():
            cell, symbol = grid.read_move(move)
            notes[cell] = {"favourite": symbol, "share": share}
        lines = [grid.puzzle, *([step.grid for step in steps] or [self._solution.solution or ""])]
        self._board.show(replace(grid, cells=cells_of(lines[frame])), notes, editable=False)
        self._story.set_text(self._tell(frame))

    def _tell(self, frame: int) -> str:
        steps = self._solution.steps
        if not frame:
            return "The puzzle as it was given."
        if not steps:
            return "The solution. This method makes no moves, so it has no steps."
        step = steps[frame - 1]
        cell, symbol = self._grid.read_move(step.move)
        return (
            f"Step {frame} of {len(steps)}, {step.tier}: {in_words(symbol)} in"
            f" {self._grid.cell_name(cell)}. {sentence(step.reason)}"
            f" The network gave it {step.confidence:.0%}."
        )

    def _export(self) -> None:
        content = json.dumps(self._facts | asdict(self._solution)) + "\n"
        ui.download.content(content, f"{self._facts['game']}-solution.json", "application/json")


def _verdict(solution: zerodojo.Solution) -> str:
    steps = f" in {len(solution.steps)} steps" if solution.steps else ""
    opening = {
        "solved": f"Solved{steps}",
        "failed": f"Not solved: the method {'got stuck' + steps if steps else 'found no solution'}",
        "unsolvable": "This puzzle has no solution",
    }[solution.status]
    effort = f", with {solution.evaluations:,} network calls" if solution.evaluations else ""
    return " ".join(map(sentence, filter(None, [opening + effort, solution.reason])))
