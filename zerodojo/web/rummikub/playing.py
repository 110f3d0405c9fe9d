"""A game of Rummikub against the agent."""

import random
from collections import Counter
from dataclasses import replace

from nicegui import events, html, ui

import zerodojo
from zerodojo.web import shell
from zerodojo.web.inputs import PlayerSelect
from zerodojo.web.memory import Memory
from zerodojo.web.moments import Moment
from zerodojo.web.rummikub.board import TileBoard
from zerodojo.web.rummikub.layout import Layout, in_words
from zerodojo.web.work import explained, refusals_to, sentence, think

SIMULATIONS = 200


class Playing:
    """The person has seat 0. `_layout` is their turn so far, and `_moment` the game before it."""

    def __init__(self, game: str, agent: PlayerSelect, memory: Memory) -> None:
        self._game, self._agent, self._memory = game, agent, memory
        self._moment: Moment | None = None
        self._layout, self._by_colour = Layout(), True
        self._board = TileBoard().on("move", self._move)
        with html.div().classes("side"):
            with shell.panel():
                self._status = shell.status_line().classes("two-lines")
                self._status.set_text("Dealing. The very first deal also compiles the rules.")
                with shell.row():
                    end = shell.button("End turn", "check", self._end_turn, main=True)
                    draw = shell.button("Draw", "add", self._draw_a_tile)
                    back = shell.button("Take back", "undo", self._take_back)
                    self._hint_button = shell.button("Hint", "lightbulb", self._give_hint)
                    shell.button("Sort", "sort", self._sort)
                self._turn_buttons = end, draw, back, self._hint_button
                self._counts = ui.label().classes("counts")
            with shell.panel():
                with shell.row():
                    self._players = ui.select([2, 3, 4], label="Players", value=2)
                    self._seed = ui.number("Deal", placeholder="At random").props("stack-label")
                    shell.button("New game", "refresh", self._start)
                ui.label(
                    "Drag a tile onto a set, or onto the bare table. Or choose tiles, and then"
                    " the + where they go. Keys: Tab, arrows, Enter."
                ).classes("note")

    async def open(self) -> None:
        self._agent.on_value_change(self._retry)
        if kept := self._memory.get("game"):
            await self._go_on(*kept)
        else:
            await self._start()
        if moment := self._moment:
            # Loads the network and the search, for which the first reply would wait.
            await self._choose(moment)

    @explained
    async def _start(self) -> None:
        seed = None if self._seed.value is None else int(abs(self._seed.value))
        deal = await think(zerodojo.new_game, self._game, players=self._players.value, seed=seed)
        moment = await think(Moment.of, deal)
        shell.scroll_to_top()
        await self._go_on(moment, Layout.of(moment.facts["rack"], []))

    @explained
    async def _retry(self) -> None:
        """The last agent may have failed to move."""
        if self._moment and not self._own_turn:
            await self._go_on(self._moment, self._layout)

    @property
    def _own_turn(self) -> Moment | None:
        moment = self._moment
        return moment if moment and moment.to_move == 0 and not moment.over else None

    @explained
    async def _move(self, event: events.GenericEventArguments) -> None:
        if moment := self._own_turn:
            with refusals_to(self._status.set_text):
                await self._try_out(moment, self._board.moved(self._layout, event))

    async def _try_out(self, moment: Moment, layout: Layout) -> None:
        self._show(moment, layout)
        try:
            await think(moment.position.play, layout.turn)
            count = len(layout.turn["play"])
            verdict = f"A legal play of {_tiles(count)}." if count else "Play a tile, or draw."
        except zerodojo.InputError as error:
            verdict = f"Not yet: {error}."
        if layout is self._layout:
            self._status.set_text(verdict)

    @explained
    async def _end_turn(self) -> None:
        if self._layout.turn["play"]:
            await self._finish(self._layout)
        elif self._own_turn:
            self._status.set_text("The turn cannot end: play a tile from your rack, or draw.")

    @explained
    async def _draw_a_tile(self) -> None:
        if moment := self._own_turn:
            await self._finish(self._untouched(moment))

    async def _finish(self, layout: Layout) -> None:
        if (moment := self._own_turn) is None:
            return
        try:
            after = await think(moment.after, layout.turn)
        except zerodojo.InputError as error:
            self._status.set_text(sentence(f"the turn cannot end: {error}"))
            return
        if moment is self._moment:
            await self._go_on(after, Layout.of(layout.rack_names, after.facts["table"]))

    def _take_back(self) -> None:
        if moment := self._own_turn:
            self._show(moment, self._untouched(moment))
            self._status.set_text(_situation(moment))

    @explained
    async def _give_hint(self) -> None:
        if moment := self._own_turn:
            with shell.busy(self._hint_button):
                best = (await self._choose(moment)).best
            if moment is self._moment:
                layout = Layout.after(moment.facts["rack"], best)
                self._show(moment, layout.sorted_rack(self._by_colour))
                play = f"play {in_words(best['play'])}, as laid out" if best["play"] else "draw"
                self._status.set_text(f"The agent would {play}.")

    def _sort(self) -> None:
        self._by_colour = not self._by_colour
        if self._moment:
            self._show(self._moment, self._layout.sorted_rack(self._by_colour))

    def _untouched(self, moment: Moment) -> Layout:
        return Layout.of(moment.facts["rack"], moment.facts["table"]).sorted_rack(self._by_colour)

    async def _choose(self, moment: Moment) -> "zerodojo.Analysis":
        return await think(
            zerodojo.analyze,
            self._game,
            moment.position,
            player=await self._agent.player(),
            simulations=SIMULATIONS,
            seed=random.getrandbits(32),
        )

    async def _go_on(self, moment: Moment, layout: Layout) -> None:
        """Show the moment, and let the agents play until it is the person's turn again."""
        self._show(moment, layout.sorted_rack(self._by_colour))
        self._status.set_text(_situation(moment))
        played, news = list[str](), ""
        while moment.to_move and not moment.over:
            best = (await self._choose(moment)).best
            after = await think(moment.after, best)
            if moment is not self._moment:
                return
            played += best["play"]
            passed = "drew" if moment.facts["pool"] else "passed"
            did = f"played {in_words(best['play'])}" if best["play"] else passed
            news += f"{_name(moment, moment.to_move)} {did}. "
            moment, rack = after, layout.rack_names
            if moment.to_move == 0:
                drawn = Counter(moment.facts["rack"]) - Counter(rack)
                news = f"You drew {in_words(drawn)}. {news}" if drawn else news
                rack = moment.facts["rack"]
            shown = Layout.of(rack, moment.facts["table"]).sorted_rack(self._by_colour)
            self._show(moment, replace(shown, recent=tuple(played)))
            self._status.set_text(news + _situation(moment))

    def _show(self, moment: Moment, layout: Layout) -> None:
        self._moment, self._layout = moment, layout
        self._memory["game"] = moment, layout
        self._board.show(layout, editable=self._own_turn is not None)
        for button in self._turn_buttons:
            # Not while the agent thinks: a button that is disabled loses the keyboard's focus.
            button.enabled = not moment.over
        facts = moment.facts
        sizes = [len(facts["rack"]), *facts["opponents"]]
        others = (
            f"{_name(moment, seat)} has {_tiles(sizes[(seat - moment.to_move) % len(sizes)])}."
            for seat in range(1, len(sizes))
        )
        self._counts.set_text(f"{' '.join(others)} The pool has {facts['pool']}.")


def _situation(moment: Moment) -> str:
    if moment.over:
        if moment.winner is None:
            return "A draw."
        return f"{_name(moment, moment.winner)} wins." if moment.winner else "You win!"
    if moment.to_move:
        return f"{_name(moment, moment.to_move)} is thinking…"
    return "Your turn." if moment.facts["opened"] else "Your turn: open with 30 points, or draw."


def _name(moment: Moment, seat: int) -> str:
    return "The agent" if len(moment.facts["opponents"]) == 1 else f"Agent {seat}"


def _tiles(count: int) -> str:
    return f"{count} tile{'s' * (count != 1)}"
