"""A game of your own against a model or a baseline, with undo and hints."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from nicegui import events, html, ui

import zerodojo
from zerodojo.api.tabletop.agents import MoveHint, SceneAgent
from zerodojo.api.tabletop.games import GameFault
from zerodojo.api.tabletop.scenes import PlayedMove, Scene, first_scene
from zerodojo.web import shell
from zerodojo.web.catalog import title_of
from zerodojo.web.controller import STRENGTHS, USUAL_STRENGTH, Controller, Edit
from zerodojo.web.inputs import PlayerSelect
from zerodojo.web.library import Library
from zerodojo.web.own import status
from zerodojo.web.work import think

_BASELINE_STRENGTH = 32
_EVERY_SIDE = -1


class _Table(ui.element, component="own_table.js", dependencies=["../static/gestures.js"]):
    pass


class OwnPage(Controller[list[Scene], MoveHint]):
    """Its state is the game so far, of which the last scene is on show."""

    def __init__(self, library: Library, game: str) -> None:
        super().__init__(library, game)
        self._own = library.own_games[game]
        self._agent, self._adviser = SceneAgent(), SceneAgent()
        with html.div().classes("table"):
            self._table = _Table().on("move", self._move).on("undo", self._undo, args=[])
            with html.div().classes("side"):
                with shell.panel():
                    self._build_controls()
                with shell.panel():
                    self._build_settings()
                with shell.panel("Moves"):
                    self._log = ui.label().classes("own-log").props("tabindex=0")

    def _build_controls(self) -> None:
        shell.text("h1", title_of(self.game))
        self._seats = html.div().classes("seats")
        self.status = shell.status_line().classes("two-lines own-status")
        self.status.set_text("Getting ready.")
        self._fault = ui.label().classes("fault").props("role=alert")
        with shell.row():
            self.hint_button = shell.button("Hint", "lightbulb", self.give_hint)
            self._undo_button = shell.button("Undo", "undo", self._undo)

    def _build_settings(self) -> None:
        rules = self._own.rules
        seats = {n: f"Player {n + 1}" for n in range(rules.players)} | {_EVERY_SIDE: "Every side"}
        names = dict(enumerate(rules.level_names, 1))
        levels = {n: names.get(n, f"Level {n}") for n in range(1, rules.levels + 1)}
        with shell.row():
            self._seat = ui.select(seats, label="You play", value=0)
            self._strength = self.setting(ui.select(STRENGTHS, label="Strength"), self._resettle)
            role = "Hints from" if rules.players == 1 else "Opponent"
            self._opponent = PlayerSelect(self.library, self.game, role).classes("wide")
        with shell.row():
            self._level = ui.select(levels, label="Level", value=self._own.usual_level)
            shell.button("New game", "refresh", self.start, main=True)
        # Changing seats in the middle of a game would show the other hand.
        hides = isinstance(rules, zerodojo.ImperfectInformation)
        self.setting(self._seat, self.start if hides else self._resettle).visible = (
            rules.players > 1
        )
        self.setting(self._level, self.start).visible = rules.levels > 1
        self.setting(self._opponent, self._resettle)
        self._params = ui.label().classes("note own-status")

    @property
    def _own_seat(self) -> int | None:
        return None if self._seat.value == _EVERY_SIDE else int(self._seat.value)

    def _is_persons(self, scene: Scene) -> bool:
        return scene.to_move is not None and self._own_seat in (None, scene.to_move)

    async def begin(self, kept: list[Scene] | None) -> None:
        if self._strength.value is None:
            is_baseline = self._opponent.value == "rollouts"
            self._strength.value = _BASELINE_STRENGTH if is_baseline else USUAL_STRENGTH
        await self.apply(partial(self._fitted, kept or []))

    def new_game(self) -> list[Scene]:
        return self._fitted([])

    async def _resettle(self) -> None:
        async with self.turn():
            await self.apply(partial(self._fitted, self.state if self.has_state else []))

    def _fitted(self, line: list[Scene]) -> list[Scene]:
        """The line, or a new game if it is empty or the opponent's model has other parameters."""
        rules = line[0].setup.game if line else self._own.rules
        # A model that does not fit is reported by a job, once the board is on show.
        with suppress(zerodojo.InputError):
            rules = self._rules_for_opponent(rules)
        if line and rules is line[0].setup.game:
            return line
        return [first_scene(rules, min(self._level.value, rules.levels), self._own_seat)]

    def _rules_for_opponent(self, rules: zerodojo.Game) -> zerodojo.Game:
        try:
            player = self._opponent.player()
            return rules if isinstance(player, str) else self._own.rules_for(player, rules)
        except zerodojo.InputError as error:
            raise zerodojo.InputError(f"{error}. Choose another player") from None

    def start_jobs(self) -> None:
        self.spawn(partial(think, self._rules_for_opponent, self.state[0].setup.game))

    async def _move(self, event: events.GenericEventArguments) -> None:
        async with self.turn():
            scene, move = self.state[-1], event.args.get("move")
            # The second half of a double click is for a scene that has gone.
            is_current = event.args.get("serial") == id(scene) and self._is_persons(scene)
            if is_current and isinstance(move, int) and move in scene.moves:
                await self.apply(lambda: [*self.state, scene.after(move)])

    async def _undo(self) -> None:
        await self.change(self._undone)

    def _undone(self, line: list[Scene]) -> list[Scene] | None:
        turns = [at for at, scene in enumerate(line[:-1]) if self._is_persons(scene)]
        return line[: turns[-1] + 1] if turns else None

    def is_agents_turn(self) -> bool:
        return self.state[-1].to_move is not None and not self._is_persons(self.state[-1])

    def agents_strength(self) -> int:
        return self._strength.value

    def agents_move(self) -> Edit[list[Scene]]:
        reply = self._agent.reply(self.state[-1], self._opponent.player(), self._strength.value)
        return lambda line: [*line, reply]

    def find_hint(self) -> MoveHint:
        return self._adviser.hint(self.state[-1], self._opponent.adviser(), self._strength.value)

    @contextmanager
    def refusals(self) -> Iterator[None]:
        """The game stays as it was, so that another move, Undo and New game all still work."""
        with super().refusals():
            try:
                yield
            except GameFault as fault:
                self.refuse(f"The game's code failed. {fault}")

    def draw_refusal(self) -> None:
        self._fault.set_text(self.refusal)
        if not self.has_state or self.is_agents_turn():
            self.status.set_text("The game cannot go on from here.")

    def draw(self) -> None:
        line, scene, seat, hint = self.state, self.state[-1], self._own_seat, self.hint
        self._draw_table(scene)
        self.status.set_text(status.advice(scene, hint) if hint else status.situation(line, seat))
        self._fault.set_text("")
        self._log.set_text(status.log(line, seat))
        self._params.set_text(scene.setup.params and f"Played with {scene.setup.params}.")
        self.hint_button.enabled = self._is_persons(scene)
        self._undo_button.enabled = self._undone(line) is not None
        with self._seats.clear():
            _draw_seats(scene, seat)

    def _draw_table(self, scene: Scene) -> None:
        """Moves are sent only if the person may make one now, and come back with `serial`."""
        style, is_open = scene.setup.style, self._is_persons(scene)
        allowed = scene.moves if is_open else {}
        cell_of = style.board.index_of if style.board else lambda _: None
        self._table.props.update(
            serial=id(scene),
            drawing=scene.drawing,
            caption=scene.caption,
            board=_board(scene, status.recent_moves(self.state, self._own_seat)),
            moves=[
                {"move": move, "name": name, "cell": cell_of(move), "allowed": move in allowed}
                for move, name in sorted((style.buttons | allowed).items())
            ],
            turn=scene.to_move if is_open else None,
            hint=self.hint.move if self.hint else None,
        )


def _board(scene: Scene, recent: list[PlayedMove]) -> dict[str, Any] | None:
    if (board := scene.setup.style.board) is None:
        return None
    return {
        "rows": len(board.rows),
        "columns": len(board.columns),
        "ranks": list(board.ranks),
        "files": list(board.files),
        "falls": board.falls,
        "slant": board.reader.slant if board.reader else 0,
        "isBare": board.reader is None,
        "pieces": [piece._asdict() for piece in scene.pieces],
        "recent": [board.index_of(one.move) for one in recent if one.move is not None],
    }


def _draw_seats(scene: Scene, seat: int | None) -> None:
    setup, players = scene.setup, scene.setup.game.players
    for player in range(players if players > 1 or setup.is_for_points else 0):
        with html.div().props("aria-current=true" * (player == scene.to_move)):
            if setup.style.board and setup.style.board.reader:
                html.i().classes("own-stone").props(f"data-owner={player}")
            points = f": {scene.position.points[player]:,.10g} points" * setup.is_for_points
            name = f"Player {player + 1}{' (you)' * (player == seat)}"
            ui.label((name if players > 1 else "You") + points)
