"""The study page for Go: komi and handicap, passing, the count, and the map of ownership."""

from functools import partial

from nicegui import events, ui

import zerodojo
from zerodojo.api import scoring
from zerodojo.api.game_trees import GameTree
from zerodojo.api.positions import new_game
from zerodojo.web.boards.board import PASS, Marked
from zerodojo.web.boards.page import BoardPage
from zerodojo.web.boards.study import Study
from zerodojo.web.controller import Edit

_HANDICAPS = {0: "None"} | {stones: f"{stones} stones" for stones in range(2, 10)}
_USUAL_KOMI, _HANDICAP_KOMI = 7.5, 0.5


class TerritoryPage(BoardPage):
    def _build_controls(self) -> None:
        super()._build_controls()
        self._tally = ui.label().classes("note tally")

    def _build_terms(self) -> None:
        handicap = ui.select(_HANDICAPS, label="Handicap", value=0)
        self._handicap = self.setting(handicap, self._suggest_komi)
        self._komi = self.setting(ui.number("Komi", value=_USUAL_KOMI, step=0.5))

    def _build_switches(self) -> None:
        super()._build_switches()
        self._map = self.setting(ui.switch("Ownership"), partial(self.change, lambda _: None))

    def _suggest_komi(self) -> None:
        self._komi.value = _HANDICAP_KOMI if self._handicap.value else _USUAL_KOMI

    def new_game(self) -> Study:
        start = new_game(self.game, size=self._setup.size.value)
        if stones := self._handicap.value:
            start = scoring.with_handicap(start, stones)
        study = Study(GameTree(scoring.with_komi(start, self._komi.value or 0)), None)
        study.go_on()
        return study

    def prepare(self, state: Study) -> None:
        super().prepare(state)
        position, self._forecast = state.node.position, None
        if position.over and not state.ending:
            state.settle(scoring.score(position, self._setup.opponent.adviser()))
        elif self._map.value and not position.over:
            self._forecast = scoring.score(position, self._setup.opponent.adviser())

    async def _move(self, event: events.GenericEventArguments) -> None:
        """Once the game is counted, a click changes a group from dead to alive, or back."""

        def correct(study: Study) -> None:
            if score := study.score:
                study.settle(scoring.rescore(study.node.position, score.dead, str(event.args)))

        is_counted = self.has_state and self.state.score and not self._is_editing
        await (self.change(correct) if is_counted else super()._move(event))

    def analyze(
        self, position: zerodojo.Position | str, player: str | zerodojo.Model, simulations: int
    ) -> zerodojo.Analysis:
        assert isinstance(position, zerodojo.Position)
        return super().analyze(scoring.played_on(position), player, simulations)

    def agents_move(self) -> Edit[Study]:
        adviser = self._setup.agent(self.state.seat)[0].adviser()
        passes = scoring.should_pass(self.state.node.position, adviser)
        return partial(Study.act, action=PASS) if passes else super().agents_move()

    def find_hint(self) -> list[str]:
        passes = scoring.should_pass(self.state.node.position, self._setup.opponent.adviser())
        return [PASS] if passes else super().find_hint()

    def _advice_marks(self, study: Study) -> Marked:
        marks = [*super()._advice_marks(study), *((one, {"ko": True}) for one in study.facts["ko"])]
        if score := study.score or self._forecast:
            marks += [(point, {"owner": share}) for point, share in score.ownership.items()]
        if study.score:
            marks += [(point, {"dead": True}) for point in study.score.dead]
        return marks

    def _draw_controls(self, study: Study) -> None:
        super()._draw_controls(study)
        komi, (black, white) = study.facts["komi"], scoring.captures(study.node.position)
        text = f"Komi {komi:g}. Black has captured {black}, and White {white}."
        if study.score:
            text += " Click a group to mark it dead or alive."
        elif self._forecast:
            lead = round(sum(self._forecast.ownership.values()) - komi, 1)
            text += f" By the map, {self._kind.sides[lead < 0]} leads by {abs(lead):g}."
        self._tally.set_text(text)
