"""Rummikub against the agent, with the adviser for a real table in a second tab."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from nicegui import background_tasks, events, html, ui

import zerodojo
from zerodojo.web import shell
from zerodojo.web.controller import Controller, Edit
from zerodojo.web.inputs import PlayerSelect
from zerodojo.web.library import Library
from zerodojo.web.rummikub.adviser import SIMULATIONS, Adviser
from zerodojo.web.rummikub.layout import TileBoard, TileLayout, in_words

_PLAYING, _ADVISING = "Play the agent", "A real position"


@dataclass(frozen=True)
class Deal:
    """The person has seat 0. `layout` is their turn so far, and `position` the game before it."""

    position: zerodojo.Position
    layout: TileLayout
    earlier_points: tuple[list[float], ...] = ()
    news: str = ""
    """What the agents have done since the person's turn."""
    remark: str = ""
    """About the layout. It takes the place of the usual status."""

    @cached_property
    def facts(self) -> dict[str, Any]:
        """As the player to move sees them."""
        return self.position.facts

    @property
    def is_own_turn(self) -> bool:
        return self.position.to_move == 0 and not self.position.over

    @property
    def points(self) -> tuple[list[float], ...]:
        """Of each finished round."""
        return (*self.earlier_points, *[self.position.points] * self.position.over)

    def name(self, seat: int) -> str:
        return "The agent" if len(self.facts["opponents"]) == 1 else f"Agent {seat}"


class RummikubPage(Controller[Deal, Deal]):
    """A hint is the deal with the agent's play laid out, from which the person can go on."""

    def __init__(self, library: Library, game: str) -> None:
        super().__init__(library, game)
        self._by_colour = True
        with shell.row().classes("heading"):
            shell.text("h1", "Rummikub")
            self._agent = PlayerSelect(library, game, "Agent").classes("narrow")
            # The last agent may have failed to move.
            self.setting(self._agent, partial(self._edit, lambda deal: deal))
            with ui.tabs().props("no-caps dense") as tabs:
                ui.tab(_PLAYING)
                ui.tab(_ADVISING)
            tabs.value = _PLAYING
        with html.div().classes("table").bind_visibility_from(tabs, "value", value=_PLAYING):
            self._board = TileBoard().on("move", self._move)
            with html.div().classes("side"):
                self._build_side()
        with html.div().classes("table").bind_visibility_from(tabs, "value", value=_ADVISING):
            self._adviser = Adviser(library, game, self._agent)

    def _build_side(self) -> None:
        with shell.panel():
            self.status = shell.status_line().classes("two-lines")
            self.status.set_text("Dealing. The very first deal also compiles the rules.")
            with shell.row():
                end = shell.button("End turn", "check", partial(self._act, self._ended), main=True)
                draw = shell.button("Draw", "add", partial(self._act, self._drawn))
                back = shell.button("Take back", "undo", partial(self._act, self._untouched))
                self.hint_button = shell.button("Hint", "lightbulb", self.give_hint)
                shell.button("Sort", "sort", self._sort)
            self._turn_buttons = end, draw, back, self.hint_button
            self._counts = ui.label().classes("counts")
            self._score = ui.label().classes("score")
            next_round = partial(self.change, self._next_round)
            self._next = shell.button("Next round", "skip_next", next_round, main=True)
            self._next.visible = False
        with shell.panel():
            with shell.row():
                self._players = ui.select([2, 3, 4], label="Players", value=2)
                self._seed = ui.number("Deal", placeholder="At random").props("stack-label")
                shell.button("New game", "refresh", self.start)
            ui.label(
                "Drag a tile onto a set, or onto the bare table. Or choose tiles, and then"
                " the + where they go. Keys: Tab, arrows, Enter."
            ).classes("note")

    async def open(self, model: str | None) -> None:
        background_tasks.create(self._adviser.open(None), context=self.client)
        await super().open(model)
        # Loads the network and the search, for which the first reply would wait.
        if self.has_state:
            self.spawn(partial(self.quick_searches.think, self._analysis))

    def new_game(self) -> Deal:
        return self._dealt(self._players.value, ())

    def prepare(self, state: Deal) -> None:
        """The first call of the rules compiles them."""
        _situation(state)

    def _next_round(self, deal: Deal) -> Deal:
        return self._dealt(len(deal.position.points), deal.points) if deal.position.over else deal

    def _dealt(self, players: int, points: tuple[list[float], ...]) -> Deal:
        seed = None if self._seed.value is None else int(abs(self._seed.value)) + len(points)
        position = zerodojo.new_game(self.game, players=players, seed=seed)
        return self._untouched(Deal(position, TileLayout(), points))

    async def _edit(self, edit: Edit[Deal]) -> None:
        await self.change(lambda deal: edit(self.hint or deal))

    async def _act(self, edit: Edit[Deal]) -> None:
        async with self.turn():
            if self.has_state and self.state.is_own_turn:
                await self.apply(lambda: edit(self.hint or self.state))

    async def _move(self, event: events.GenericEventArguments) -> None:
        await self._act(lambda deal: _judged(deal, self._board.moved(deal.layout, event)))

    async def _sort(self) -> None:
        self._by_colour = not self._by_colour
        await self._edit(lambda deal: replace(deal, layout=deal.layout.sorted(self._by_colour)))

    def _untouched(self, deal: Deal) -> Deal:
        layout = TileLayout.of(deal.facts["rack"], deal.facts["table"]).sorted(self._by_colour)
        return Deal(deal.position, layout, deal.earlier_points)

    def _ended(self, deal: Deal) -> Deal:
        if not deal.layout.turn["play"]:
            raise zerodojo.InputError("the turn cannot end: play a tile from your rack, or draw")
        return self._played(deal)

    def _drawn(self, deal: Deal) -> Deal:
        return self._played(self._untouched(deal))

    def _played(self, deal: Deal) -> Deal:
        try:
            after = deal.position.play(deal.layout.turn)
        except zerodojo.InputError as error:
            raise zerodojo.InputError(f"the turn cannot end: {error}") from None
        layout = TileLayout.of(deal.layout.rack_names, after.facts["table"])
        return Deal(after, layout.sorted(self._by_colour), deal.earlier_points)

    def is_agents_turn(self) -> bool:
        return self.state.position.to_move != 0 and not self.state.position.over

    def agents_move(self) -> Edit[Deal]:
        return partial(self._answered, self._analysis().best)

    def _answered(self, turn: dict[str, Any], deal: Deal) -> Deal:
        after, rack = deal.position.play(turn), deal.layout.rack_names
        passed = "drew" if deal.facts["pool"] else "passed"
        did = f"played {in_words(turn['play'])}" if turn["play"] else passed
        news = f"{deal.news}{deal.name(deal.position.to_move)} {did}. "
        if after.to_move == 0:
            drawn = Counter(after.facts["rack"]) - Counter(rack)
            news = f"You drew {in_words(drawn)}. {news}" if drawn else news
            rack = after.facts["rack"]
        layout = TileLayout.of(rack, after.facts["table"]).sorted(self._by_colour)
        layout = replace(layout, recent=(*deal.layout.recent, *turn["play"]))
        return Deal(after, layout, deal.earlier_points, news)

    def _analysis(self) -> zerodojo.Analysis:
        return self.analyze(self.state.position, self._agent.player(), SIMULATIONS)

    def find_hint(self) -> Deal:
        deal, found = self.state, self._analysis()
        tiles, most, points = (
            found.best["play"],
            found.details["most"]["play"],
            found.details["points"],
        )
        worth = {
            name: "" if one is None else f" ({one:+.0f} points)" for name, one in points.items()
        }
        play = f"play {in_words(tiles)}, as laid out" if tiles else "draw"
        other = f" You could lay {_tiles(len(most))}{worth['most']}." * (len(most) > len(tiles))
        other += f" You could draw{worth['draw']}." * bool(tiles)
        layout = TileLayout.after(deal.facts["rack"], found.best).sorted(self._by_colour)
        return replace(deal, layout=layout, remark=f"The agent would {play}{worth['best']}.{other}")

    def draw(self) -> None:
        deal = self.hint or self.state
        position, facts = deal.position, deal.facts
        self._board.show(deal.layout, editable=deal.is_own_turn)
        self.status.set_text(deal.remark or deal.news + _situation(deal))
        for button in self._turn_buttons:
            # Not while the agent thinks: a button that is disabled loses the keyboard's focus.
            button.enabled = not position.over
        sizes = [len(facts["rack"]), *facts["opponents"]]
        others = (
            f"{deal.name(seat)} has {_tiles(sizes[(seat - position.to_move) % len(sizes)])}."
            for seat in range(1, len(sizes))
        )
        self._counts.set_text(f"{' '.join(others)} The pool has {facts['pool']}.")
        self._score.set_text(_score(deal) if deal.points else "")
        self._next.visible = position.over


def _judged(deal: Deal, layout: TileLayout) -> Deal:
    try:
        deal.position.play(layout.turn)
        count = len(layout.turn["play"])
        remark = f"A legal play of {_tiles(count)}." if count else "Play a tile, or draw."
    except zerodojo.InputError as error:
        remark = f"Not yet: {error}."
    return replace(deal, layout=layout, remark=remark)


def _score(deal: Deal) -> str:
    own, *others = map(sum, zip(*deal.points, strict=True))
    rest = (f"{deal.name(seat)} has {one:+g}." for seat, one in enumerate(others, 1))
    return f"After round {len(deal.points)} you have {own:+g} points. {' '.join(rest)}"


def _situation(deal: Deal) -> str:
    position = deal.position
    if position.over:
        if position.winner is None:
            return "A draw."
        return f"{deal.name(position.winner)} wins." if position.winner else "You win!"
    if position.to_move:
        return f"{deal.name(position.to_move)} is thinking…"
    return "Your turn." if deal.facts["opened"] else "Your turn: open with 30 points, or draw."


def _tiles(count: int) -> str:
    return f"{count} tile{'s' * (count != 1)}"
