"""Who plays, how strongly, and under which rules."""

from collections.abc import Callable

from nicegui import ui

from zerodojo.api.opening_rules import opening_rules
from zerodojo.web import shell
from zerodojo.web.boards.analysis import StudyController
from zerodojo.web.boards.study import Study
from zerodojo.web.catalog import KINDS
from zerodojo.web.controller import STRENGTHS, USUAL_STRENGTH
from zerodojo.web.inputs import PlayerSelect

_STRENGTHS = STRENGTHS | {30_000: "Deep (30,000)"}
_BOTH, _NEITHER = -1, -2
_OPENINGS = {game: opening_rules(game) for game in KINDS}


class SettingsPanel:
    def __init__(self, page: StudyController, build_terms: Callable[[], None]) -> None:
        self._page, self._kind = page, KINDS[page.game]
        sizes = {size: f"{size}x{size}" for size in self._kind.sizes}
        rules, openings = self._kind.rules or {}, _OPENINGS[page.game]
        with shell.row():
            self._seat = ui.select(self._seats(0), label="You play", value=0).classes("wide")
        self._first_row = shell.row()
        with shell.row():
            self.opponent, strength = self._agent("Opponent", "Strength")
            self.size = ui.select(sizes, label="Size", value=self._kind.usual_size)
            self.rule = ui.select(rules, label="Wins", value=next(iter(rules), None))
            self.opening = ui.select({"": "None"} | openings, label="Opening rule", value="")
            build_terms()
            shell.button("New game", "refresh", page.start, main=True)
        with self._first_row:
            self._agents = self._agent("First player", "Its strength"), (self.opponent, strength)
        self._first_row.visible = False
        page.setting(self._seat, self._resettle)
        for control in (self.size, self.rule, self.opening):
            page.setting(control).visible = len(control.options) > 1

    def _agent(self, label: str, strength_label: str) -> tuple[PlayerSelect, ui.select]:
        page = self._page
        player = PlayerSelect(page.library, page.game, label).classes("wide")
        strength = ui.select(_STRENGTHS, label=strength_label, value=USUAL_STRENGTH)
        return page.setting(player, self._resettle), page.setting(strength, self._resettle)

    def _seats(self, black: int) -> dict[int, str]:
        first, second = (self._kind.sides[seat ^ black] for seat in (0, 1))
        others = {_BOTH: "Both sides", _NEITHER: "Neither: two agents play"}
        return {0: f"{first}, first", 1: f"{second}, second"} | others

    async def _resettle(self) -> None:
        """An agent that gets the turn at the end of a line takes it."""
        await self._page.change(lambda study: None if study.node.children else study.go_on())

    @property
    def persons(self) -> tuple[int, ...]:
        """The seats that no agent has."""
        return {_BOTH: (0, 1), _NEITHER: ()}.get(self._seat.value, (self._seat.value,))

    def agent(self, seat: int | None) -> tuple[PlayerSelect, int]:
        """With its strength."""
        player, strength = self._agents[bool(seat or self.persons)]
        return player, strength.value

    def adopt(self, study: Study) -> None:
        """For a game from elsewhere: the person takes the seat, so that no agent adds a move."""
        if study.seat is not None and len(self.persons) == 1:
            self._seat.value = study.seat
        self.rule.value = study.rule

    def show(self, study: Study) -> None:
        if self._seat.options != (seats := self._seats(study.black)):
            self._seat.set_options(seats)
        self._first_row.visible = not self.persons
        self.opponent.label = "Opponent" if self.persons else "Second player"
