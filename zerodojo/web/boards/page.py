"""A game against the agent, on a board of stones or discs."""

import asyncio
import random
from contextlib import nullcontext
from functools import partial
from weakref import WeakKeyDictionary

from nicegui import events, html, ui

import zerodojo
from zerodojo.web import shell
from zerodojo.web.boards.board import StoneBoard
from zerodojo.web.boards.chances import Chances
from zerodojo.web.boards.kinds import KINDS
from zerodojo.web.catalog import GAMES
from zerodojo.web.inputs import ListSelect, PlayerSelect, PositionsDialog
from zerodojo.web.library import Library
from zerodojo.web.memory import Memory
from zerodojo.web.snapshots import Snapshot, snapshots_of
from zerodojo.web.work import explained, refusals_to, think

_STRENGTHS = {
    0: "Instinct (0)",
    32: "Casual (32)",
    300: "Strong (300)",
    3_000: "Expert (3,000)",
    30_000: "Deep (30,000)",
}
"""By the simulations of a move."""
_DEFAULT_STRENGTH, _REVIEW_STRENGTH = 300, 32
_BOTH = -1


class BoardPage:
    """`_line` is the game, and `_at` the snapshot on show. The agent moves only at its end."""

    def __init__(self, library: Library, game: str, memory: Memory) -> None:
        self._game, self._kind, self._memory = game, KINDS[game], memory
        self._line: list[Snapshot] = []
        self._at, self._hinted = 0, False
        self._opinions = WeakKeyDictionary["zerodojo.Position", "zerodojo.Analysis"]()
        self._round = 0
        """Counts the changes, so that a search can tell that its answer is no longer wanted."""
        self._moving, self._long_search = asyncio.Lock(), asyncio.Lock()
        with html.div().classes("table"):
            self._board = StoneBoard(self._kind.falls, self._kind.sides)
            self._board.on("move", self._move).on("undo", self._undo, args=[])
            with html.div().classes("side"):
                with shell.panel():
                    self._build_playing()
                with shell.panel():
                    self._build_settings(library)
                with shell.panel("Record"):
                    self._build_records()

    def _build_playing(self) -> None:
        shell.text("h1", GAMES[self._game].title)
        self._status = shell.status_line().classes("two-lines")
        self._status.set_text("Getting ready. The very first start also compiles the rules.")
        with shell.row():
            self._hint_button = shell.button("Hint", "lightbulb", self._give_hint)
            self._undo_button = shell.button("Undo", "undo", self._undo)
            self._heat = ui.switch("Heat map", on_change=self._draw)
        self._chances = Chances(self._kind.sides)

    def _build_settings(self, library: Library) -> None:
        kind = self._kind
        seats = {0: f"{kind.sides[0]}, first", 1: f"{kind.sides[1]}, second", _BOTH: "Both sides"}
        with shell.row():
            self._seat = ui.select(seats, label="You play", value=0)
            self._strength = ui.select(_STRENGTHS, label="Strength", value=_DEFAULT_STRENGTH)
            self._opponent = PlayerSelect(library, self._game, "Opponent").classes("wide")
        with shell.row():
            sizes = {size: f"{size}x{size}" for size in kind.sizes}
            self._size = ui.select(sizes, label="Size", value=15) if sizes else None
            rules = kind.rules
            self._rule = ui.select(rules, label="Wins", value=next(iter(rules))) if rules else None
            shell.button("New game", "refresh", self._start, main=True)
        settings = self._seat, self._strength, self._size, self._rule
        self._settings = [setting for setting in settings if setting is not None]
        ui.label(kind.keys).classes("note")

    def _build_records(self) -> None:
        listed = ListSelect("Game", self._take_record)
        example = self._kind.example
        dialog = PositionsDialog(self._game, "Load a game", example, listed.fill, self._rule_name)
        with shell.row().classes("transport"):
            shell.icon_button("first_page", "Start", lambda: self._browse(0))
            shell.icon_button("chevron_left", "Back", lambda: self._browse(self._at - 1))
            self._counter = ui.label()
            shell.icon_button("chevron_right", "Forward", lambda: self._browse(self._at + 1))
            shell.icon_button("last_page", "End", lambda: self._browse(len(self._line)))
        with shell.row():
            shell.button("Load", "upload", dialog.open)
            with shell.button("Save", "download", None), ui.menu().props("role=menu"):
                for suffix, name in self._kind.records.items():
                    ui.menu_item(name, partial(self._save, suffix)).props("role=menuitem")

    def _rule_name(self) -> str | None:
        return self._rule.value if self._rule else None

    @explained
    async def open(self, model: str | None) -> None:
        line, settings, opponent = self._memory.get("game", ([], (), None))
        for setting, value in zip(self._settings, settings, strict=False):
            setting.value = value
        await self._opponent.fill(model or opponent)
        self._opponent.on_value_change(self._opinions.clear)
        for setting in (self._seat, self._strength, self._opponent):
            setting.on_value_change(self._resettle)
        await (self._go_on(line) if line else self._start())

    @explained
    async def _start(self) -> None:
        size = self._size.value if self._size else None
        start = await think(zerodojo.new_game, self._game, size=size, rule=self._rule_name())
        shell.scroll_to_top()
        await self._go_on(await think(snapshots_of, start))

    @explained
    async def _take_record(self, position: "zerodojo.Position") -> None:
        """The person takes the side to move, so that the agent adds nothing to the record."""
        self._line = line = await think(snapshots_of, position)
        if self._seat.value != _BOTH and not line[-1].over:
            self._seat.value = line[-1].to_move
        shell.scroll_to_top()
        await self._go_on(line)

    @explained
    async def _resettle(self) -> None:
        if self._line:
            await self._go_on(self._line)

    @explained
    async def _move(self, event: events.GenericEventArguments) -> None:
        line = None
        # A double click must not play for both sides.
        async with self._moving:
            if self._line and self._is_persons(self._line[self._at]):
                past = self._line[: self._at + 1]
                with refusals_to(self._status.set_text):
                    line = [*past, await think(past[-1].after, str(event.args))]
                    self._line, self._at = line, len(line) - 1
        if line:
            await self._go_on(line)

    @explained
    async def _undo(self) -> None:
        if (earlier := self._earlier_turn()) is not None:
            await self._go_on(self._line[: earlier + 1])

    @explained
    async def _browse(self, at: int) -> None:
        if self._line:
            await self._go_on(self._line, min(max(at, 0), len(self._line) - 1))

    def _give_hint(self) -> None:
        self._hinted = True
        self._draw()

    @explained
    async def _save(self, suffix: str) -> None:
        if self._line:
            last = self._line[-1].position
            text = await think(lambda: f"{last}\n" if suffix == ".txt" else last.record(suffix))
            ui.download.content(text, self._game + suffix, "text/plain")

    async def _go_on(self, line: list[Snapshot], at: int | None = None) -> None:
        """Show a snapshot. Then let the agent move, and fill in the advice and the chart."""
        self._line, self._at, self._hinted = line, len(line) - 1 if at is None else at, False
        self._round = own_round = self._round + 1
        self._memory["game"] = line, [one.value for one in self._settings], self._opponent.value
        self._draw()
        with refusals_to(self._status.set_text):
            await self._consult(line, own_round)

    async def _consult(self, line: list[Snapshot], own_round: int) -> None:
        shown = line[self._at]
        if shown is line[-1] and not shown.over and not self._is_persons(shown):
            player, strength = await self._opponent.player(), self._strength.value
            # A search cannot be called off, so a tab has only one long one at a time.
            async with self._long_search if strength > _DEFAULT_STRENGTH else nullcontext():
                if own_round != self._round:
                    return
                opinion = await self._ask(shown, player, strength)
            reply = await think(shown.after, opinion.best)
            if own_round == self._round:
                await self._go_on([*line, reply])
            return
        for snapshot in (shown, *reversed(line)):
            if (
                own_round == self._round
                and not snapshot.over
                and snapshot.position not in self._opinions
            ):
                strength = _DEFAULT_STRENGTH if snapshot is shown else _REVIEW_STRENGTH
                await self._ask(snapshot, await self._opponent.model(), strength)
                self._draw()

    async def _ask(
        self, snapshot: Snapshot, player: "str | zerodojo.Model", simulations: int
    ) -> "zerodojo.Analysis":
        position, seed = snapshot.position, random.getrandbits(32)
        opinion = await think(
            zerodojo.analyze,
            self._game,
            position,
            player=player,
            simulations=simulations,
            seed=seed,
        )
        if not isinstance(player, str):
            self._opinions[position] = opinion
        return opinion

    def _is_persons(self, snapshot: Snapshot) -> bool:
        return not snapshot.over and self._seat.value in (_BOTH, snapshot.to_move)

    def _earlier_turn(self) -> int | None:
        turns = (at for at in reversed(range(self._at)) if self._is_persons(self._line[at]))
        return next(turns, None)

    def _draw(self) -> None:
        if not self._line:
            return
        shown = self._line[self._at]
        opinion, is_persons = self._opinions.get(shown.position), self._is_persons(shown)
        hint = opinion.best if opinion and self._hinted else None
        self._board.show(
            shown.facts["board"],
            last=shown.position.last_move,
            won=shown.winner is not None,
            fouls=None if shown.over else shown.facts.get("fouls"),
            heat=opinion.policy if opinion and self._heat.value else None,
            hint=hint,
            turn=shown.to_move if is_persons else None,
        )
        self._status.set_text(self._advice(opinion) if self._hinted else self._situation(shown))
        self._hint_button.enabled = is_persons
        self._undo_button.enabled = self._earlier_turn() is not None
        self._counter.set_text(f"Move {self._at} of {len(self._line) - 1}")
        values = [one.first_players_value(self._opinions.get(one.position)) for one in self._line]
        self._chances.show(values, self._at)

    def _advice(self, opinion: "zerodojo.Analysis | None") -> str:
        if opinion is None:
            return "Looking for a hint…"
        line = f" The search expects {' '.join(opinion.line[:7])}." if len(opinion.line) > 1 else ""
        return f"Try {self._move_name(opinion.best)}.{line}"

    def _situation(self, shown: Snapshot) -> str:
        sides, move = self._kind.sides, shown.position.last_move
        played = ""
        if move:
            played = f"{sides[self._line[self._at - 1].to_move]} played {self._move_name(move)}. "
        if shown.over and shown.winner is None:
            return f"{played}A draw."
        if shown.winner is not None:
            is_own = shown.winner == self._seat.value
            return played + ("You win!" if is_own else f"{sides[shown.winner]} wins.")
        if self._is_persons(shown):
            return f"{played}Your move, as {sides[shown.to_move]}."
        doing = "is thinking…" if shown is self._line[-1] else "is to move."
        return f"{played}{sides[shown.to_move]} {doing}"

    def _move_name(self, move: str) -> str:
        return f"column {move}" if self._kind.falls else move
