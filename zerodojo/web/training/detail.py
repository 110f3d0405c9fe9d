"""One run: its curves, its actors and their games, its models, and stop and resume."""

import re
from typing import Any

import yaml
from nicegui import html, ui

import zerodojo
from zerodojo.charts.runs import curves_of_one
from zerodojo.web import shell
from zerodojo.web.boards.board import StoneBoardView
from zerodojo.web.catalog import GAMES, KINDS
from zerodojo.web.library import Library, game_of
from zerodojo.web.puzzles.grid import PuzzleBoard, PuzzleGrid
from zerodojo.web.training import widgets
from zerodojo.web.training.forms import resume_form
from zerodojo.web.training.jobs import JobRegistry
from zerodojo.web.training.tools import Tools
from zerodojo.web.work import explained, refusals_to, sentence, think

_MOST_ACTORS = 64
_STONES, _CELLS = re.compile(r"[.XO*+]"), re.compile(r"[\w.]+")


class RunPage:
    def __init__(self, library: Library, jobs: JobRegistry, name: str) -> None:
        self._library, self._name = library, name
        form = resume_form(self._resume)
        with shell.row().classes("heading"):
            shell.text("h1", name[:200])
            self._status = shell.status_line().classes("state")
            ui.link("Compare, tournament, export", "#tools")
            self._wandb = ui.link("Open in W&B", new_tab=True).props("rel=noreferrer")
            self._stop_button = shell.button("Stop", "stop", self._stop, main=True)
            self._resume_button = shell.button("Resume", "play_arrow", form.open, main=True)
        self._fault = widgets.fault_line()
        with html.div().classes("stack") as self._body:
            self._progress = widgets.Redrawn(_draw_progress).classes("panel")
            self._charts = widgets.ChartGrid()
            self._actors = widgets.Redrawn(_draw_actors).classes("panel")
            self._tools = Tools(library, jobs, name)
            with shell.panel("Models"):
                self._models = widgets.Redrawn(widgets.draw_models).classes("models")
            with shell.panel(), html.details():
                html.summary("Config")
                self._config = shell.text("pre")
        for unknown in (self._wandb, self._stop_button, self._resume_button, self._body):
            unknown.visible = False
        ui.timer(widgets.POLL_SECONDS, self._refresh)

    async def _refresh(self) -> None:
        with refusals_to(self._fault.set_text):
            run = await think(self._library.run, self._name)
            if (facts := await think(widgets.describe, run))["status"] == "damaged":
                raise zerodojo.InputError(facts["error"])
            live, config, game = await think(lambda: (run.live, run.config, game_of(run)))
            charts = await think(lambda: curves_of_one(run.curves))
            models = await think(self._library.models_of, self._name, run)
            self._show_heading(facts, str(live.get("wandb_url")))
            live = live if facts["status"] == "running" else {}
            self._progress.show(facts, live, self._wandb.visible)
            self._charts.show(charts)
            self._actors.show(game, actors := live.get("actors", []))
            self._actors.visible, self._body.visible = bool(actors), True
            self._models.show(self._library, models, "There is no checkpoint yet.")
            self._config.set_text(yaml.safe_dump(config, sort_keys=False))
            await self._tools.refresh()

    def _show_heading(self, facts: dict[str, Any], wandb_url: str) -> None:
        self._status.text = self._status.props["data-state"] = facts["status"]
        self._fault.set_text(facts["error"] and sentence(facts["error"]))
        self._stop_button.visible = facts["status"] == "running"
        self._resume_button.visible = not self._stop_button.visible
        # A run's folder may come from anyone, and a `javascript:` link would run in this page.
        self._wandb.visible = wandb_url.startswith(("https://", "http://"))
        self._wandb.props["href"] = wandb_url if self._wandb.visible else "#"

    @explained
    async def _stop(self) -> None:
        with shell.busy(self._stop_button):
            await think(lambda: self._library.run(self._name).stop())
            await self._refresh()

    async def _resume(self, given: list[str]) -> None:
        await think(lambda: self._library.run(self._name).resume(*given, wait=False))
        await self._refresh()


def _draw_progress(facts: dict[str, Any], live: dict[str, Any], has_wandb: bool) -> None:
    is_running = facts["status"] == "running"
    with html.dl().classes("facts"):
        for key in ("game", "time", "steps", "episodes", "level", "strength"):
            with html.div():
                shell.text("dt", key.capitalize())
                shell.text("dd", facts[key]).props(f"data-fact={key}")
    if is_running and (share := live.get("progress", 0)) is not None:
        ui.linear_progress(share, show_value=False, size="8px").props("rounded aria-label=Progress")
    wandb = "" if has_wandb else "It is not online at W&B, so there is no link."
    ui.label(f"{_stage(live)} {wandb}" if is_running else wandb).classes("note")


def _stage(live: dict[str, Any]) -> str:
    if not live.get("episodes"):
        return "Starting: no game has ended yet."
    if live.get("stage") == "evaluating":
        return "Measuring the final model."
    share = live.get("progress")
    return "It trains until you stop it." if share is None else f"{share:.0%} done."


def _draw_actors(game: str, actors: list[dict[str, Any]]) -> None:
    alive = sum(actor["health"] == "alive" for actor in actors)
    shell.text("h2", "Actors")
    ui.label(f"{alive} of {len(actors)} alive, each with the latest of its games.")
    with html.div().classes("actors"):
        for index, actor in enumerate(actors[:_MOST_ACTORS]):
            with html.div().classes("actor"):
                _draw_actor(game, index, actor)


def _draw_actor(game: str, index: int, actor: dict[str, Any]) -> None:
    with shell.row():
        shell.text("h3", f"Actor {index}")
        ui.label(actor["health"]).classes("state").props["data-state"] = actor["health"]
    if "backend" in actor:
        ui.label(f"{actor['backend']}, weights {actor['weights_version']}").classes("note")
    # A sample is the first position, the moves and the last position.
    if len(parts := str(actor.get("sample", "")).split("\n\n")) >= 3:
        with html.div().classes("sample"):
            _draw_sample(game, parts[0], parts[-1])
        ui.label(parts[len(parts) // 2]).classes("note moves")


def _draw_sample(game: str, start: str, end: str) -> None:
    """The game's own board, from its drawing for the terminal; else that drawing."""
    stones = [row for line in end.splitlines() if (row := "".join(_STONES.findall(line)))]
    givens, cells = (tuple(_CELLS.findall(drawing)) for drawing in (start, end))
    is_puzzle = game in GAMES and GAMES[game].is_puzzle
    if game in KINDS and stones and not KINDS[game].has_pieces:
        board = StoneBoardView(KINDS[game]).props("inert")
        board.show([re.sub("[*+]", ".", row) for row in stones if len(row) == len(stones[0])])
    elif is_puzzle and len(givens) == len(cells) and len(cells) in (16, 36, 81, 256):
        PuzzleBoard().props("inert").show(
            PuzzleGrid(givens, cells), [{} for _ in cells], editable=False
        )
    else:
        shell.text("pre", end)
