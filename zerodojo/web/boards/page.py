"""A board to play on and to study a game on. It has stones or discs, unless a subclass differs."""

import random
from functools import lru_cache, partial
from weakref import WeakKeyDictionary

from nicegui import events, html, ui

import zerodojo
from zerodojo.api.game_trees import GameTree
from zerodojo.api.opening_rules import OpeningAgent, RuledOpening
from zerodojo.api.pondering import first_players_value
from zerodojo.api.positions import Position
from zerodojo.web import shell
from zerodojo.web.boards import status
from zerodojo.web.boards.analysis import AnalysisPanel, ChanceChart, ReviewPanel
from zerodojo.web.boards.board import PASS, Marked, StoneBoardView
from zerodojo.web.boards.editor import PositionEditor
from zerodojo.web.boards.moves import MovesPanel
from zerodojo.web.boards.records import LINK_KEYS, RecordsPanel, position_in
from zerodojo.web.boards.settings import SettingsPanel
from zerodojo.web.boards.study import Study
from zerodojo.web.catalog import KINDS, title_of
from zerodojo.web.controller import USUAL_STRENGTH, Controller, Edit
from zerodojo.web.library import Library
from zerodojo.web.work import complain, sentence, think

_CHART_STRENGTH = 32
_VARIED_MOVES = 4
"""Two agents draw so many of their first moves, or they would play the same game every time."""
_LONGEST_BETTER_LINE, _LEAST_HEAT = 8, 0.005
_STEPS = {
    "start": "first_page",
    "back": "chevron_left",
    "forward": "chevron_right",
    "end": "last_page",
}


class BoardPage(Controller[Study, list[str]]):
    """A hint is a move, and the play that is expected after it."""

    def __init__(self, library: Library, game: str) -> None:
        super().__init__(library, game)
        self._kind = KINDS[game]
        self._set_aside: Study | None = None
        self._is_editing = False
        self._opinions = WeakKeyDictionary[Position, tuple[int, zerodojo.Analysis]]()
        """What the opponent's model makes of each position, after so many simulations."""
        self._offered: list[str] = []
        # An agent searches once for all its offers, so each seat keeps its own.
        self._negotiators = [lru_cache(1)(partial(OpeningAgent, game)) for _ in self._kind.sides]
        with html.div().classes("table study"):
            self._build_board().on("move", self._move).on("undo", self._undo, args=[])
            with html.div().classes("side studying") as self._studying:
                with shell.panel():
                    self._build_controls()
                    self._chart, self._analysis = ChanceChart(self), AnalysisPanel(self)
                with shell.panel():
                    self._moves = MovesPanel(self, self._delete, self._add_better)
            with html.div().classes("side arranging") as self._arranging:
                self._build_arranging()

    def _build_board(self) -> ui.element:
        self._board = StoneBoardView(self._kind)
        self._editor = PositionEditor(self.game, self._board, self._leave_editor)
        return self._board

    def _build_terms(self) -> None:
        """The game's own settings for a new game."""

    def _build_set_up(self) -> None:
        shell.button("Set up", "edit", self._edit)

    def _build_switches(self) -> None:
        self._numbers = self.setting(ui.switch("Numbers", value=self._kind.is_numbered))

    def _build_controls(self) -> None:
        with shell.row().classes("apart"):
            shell.text("h1", title_of(self.game))
            with shell.row().classes("tight"):
                for way, icon in _STEPS.items():
                    step = partial(self.change, partial(Study.step, way=way))
                    shell.icon_button(icon, way.title(), step)
        self.status = shell.status_line().classes("two-lines")
        self.status.set_text("Getting ready. The very first start also compiles the rules.")
        self._choices = shell.row().classes("choices")
        with shell.row():
            self.hint_button = shell.button("Hint", "lightbulb", self.give_hint)
            self._undo_button = shell.button("Undo", "undo", self._undo)
            self._pass = shell.button("Pass", "redo", partial(self._act, PASS))
            self._go_on = shell.button("Play on", "play_arrow", partial(self.change, Study.go_on))
            self._pause = shell.button("Pause", "pause", partial(self.change, Study.pause))
            self._resign_button = shell.icon_button("outlined_flag", "Resign", self._resign)
        self._pass.visible = self._go_on.visible = self._pause.visible = False

    def _build_arranging(self) -> None:
        with shell.panel("Game"):
            self._setup = SettingsPanel(self, self._build_terms)
            self._setup.opponent.on_value_change(self._forget_opinions)
        with shell.panel():
            self._review = ReviewPanel(self, self._setup.opponent)
        with shell.panel("Record"), RecordsPanel(self, self._setup.rule, self._take).buttons:
            self._build_set_up()
            self._restore = shell.button("Restore", "history", lambda: self._take(self._set_aside))
            self._restore.props["title"] = "Bring back the game that was replaced or cut"
            self._restore.visible = False
        with shell.panel("Board"):
            with shell.row():
                self._build_switches()
                self._heat = self.setting(ui.switch("Heat map"))
            ui.label(self._kind.keys).classes("note")

    async def begin(self, kept: Study | None) -> None:
        if not LINK_KEYS & (query := self.client.request.query_params).keys():
            await super().begin(kept)
            return
        # From here on, a reload brings back the tab's own game.
        ui.run_javascript("history.replaceState(null, '', location.pathname)")
        rule = query.get("rule") or next(iter(self._kind.rules or ()), None)
        try:
            linked = await think(lambda: Study(GameTree(position_in(self.game, query)), rule))
        except zerodojo.InputError as error:
            complain(sentence(f"the link holds no position: {error}"))
            await super().begin(kept)
        else:
            self._set_aside = kept if kept and kept.has_content else None
            await self._adopt(linked)

    def new_game(self) -> Study:
        setup = self._setup
        return Study.new(self.game, setup.size.value, setup.rule.value, setup.opening.value)

    def restored(self, earlier: Study) -> Study:
        return earlier.copy()

    def prepare(self, state: Study) -> None:
        state.survey()
        if self.has_state and state is not self.state and self.state.has_content:
            self._set_aside = self.state

    async def start(self) -> None:
        self._review.stop()
        await super().start()

    async def _take(self, study: Study | None) -> None:
        async with self.turn():
            await (self._adopt(study) if study else self.apply(lambda: None))

    async def _adopt(self, study: Study) -> None:
        study.pause()
        self._review.stop()
        await self.apply(lambda: study)
        self._setup.adopt(study)
        shell.scroll_to_top()

    async def _move(self, event: events.GenericEventArguments) -> None:
        if self._is_editing:
            self._editor.place(str(event.args))
        else:
            await self._act(str(event.args))

    async def _act(self, action: str) -> None:
        async with self.turn():
            # A double click must not play for both sides.
            if self.has_state and self._may_act():
                await self.apply(lambda: self.state.act(action))

    async def _resign(self) -> None:
        await self.change(lambda study: study.resign() if self._may_resign() else None)

    async def _undo(self) -> None:
        if not self._is_editing:
            await self.change(lambda study: study.undo(self._setup.persons))

    async def _delete(self) -> None:
        def delete(study: Study) -> None:
            self._set_aside = study.copy()
            study.delete()

        await self.change(delete)

    async def _add_better(self) -> None:
        def add(study: Study) -> None:
            if fault := self._review.fault_of(study.node):
                study.add_rival(fault.better.line[:_LONGEST_BETTER_LINE])

        await self.change(add)

    async def _edit(self) -> None:
        async with self.turn():
            self._editor.open(self.state)
            self._is_editing = True
            shell.scroll_to_top()
            await self.apply(lambda: None)

    async def _leave_editor(self, study: Study | None) -> None:
        self._editor.panel.visible = self._is_editing = False
        await self._take(study)

    def is_agents_turn(self) -> bool:
        is_live = self.state.is_live and not self._is_editing
        return is_live and self.state.seat not in (None, *self._setup.persons)

    def _may_act(self) -> bool:
        """Where the game is only being looked at, the person moves for either side."""
        is_free = self.state.seat in self._setup.persons or not self.state.opening
        return self.state.seat is not None and is_free and not self.is_agents_turn()

    def _may_resign(self) -> bool:
        study = self.state
        return study.seat in self._setup.persons and not (study.opening or study.node.children)

    def agents_strength(self) -> int:
        """A step of an opening takes a dozen searches, so they are kept short."""
        strength = self._setup.agent(self.state.seat)[1]
        return min(strength, USUAL_STRENGTH) if self.state.opening else strength

    def agents_move(self) -> Edit[Study]:
        study, strength = self.state, self.agents_strength()
        select, node, opinions = self._setup.agent(study.seat)[0], study.node, self._opinions
        player = select.player()
        if opening := study.opening:
            return partial(Study.act, action=self._negotiate(opening, player, strength))
        opinion = self.analyze(node.position, player, strength)
        if select is self._setup.opponent and not isinstance(player, str):
            opinions[node.position] = strength, opinion
        move, policy = opinion.best, opinion.policy
        if policy and not self._setup.persons and node.move_number < _VARIED_MOVES:
            (move,) = random.choices(list(policy), [share**2 for share in policy.values()])
        return partial(Study.act, action=str(move))

    def find_hint(self) -> list[str]:
        if opening := self.state.opening:
            return [self._negotiate(opening, self._setup.opponent.adviser(), USUAL_STRENGTH)]
        return self._opinion(self.state.node.position, USUAL_STRENGTH).line

    def start_jobs(self) -> None:
        """The chart leaves the cores to a person's opponent."""
        if not (self.is_agents_turn() and self._setup.persons):
            self.spawn(self._fill_chart)

    async def _fill_chart(self) -> None:
        """The position on show comes first, and gets a longer search for its heat map."""
        shown = self.state.node, _CHART_STRENGTH if self.is_agents_turn() else USUAL_STRENGTH
        for node, strength in (shown, *((one, _CHART_STRENGTH) for one in self.state.line[::-1])):
            is_missing = not node.position.over and not self._is_known(node.position, strength)
            if is_missing and self.client.has_socket_connection:
                await self.quick_searches.think(self._opinion, node.position, strength)
                self.redraw()

    def _is_known(self, position: Position, strength: int) -> bool:
        return position in self._opinions and self._opinions[position][0] >= strength

    def _opinion(self, position: Position, strength: int) -> zerodojo.Analysis:
        opinions = self._opinions
        if not self._is_known(position, strength):
            adviser = self._setup.opponent.adviser()
            opinions[position] = strength, self.analyze(position, adviser, strength)
        return opinions[position][1]

    def _forget_opinions(self) -> None:
        """A search that is still under way reports to the old ones."""
        self._opinions = WeakKeyDictionary()

    def _negotiate(self, opening: RuledOpening, player: str | zerodojo.Model, strength: int) -> str:
        size, agent_for = len(self.state.facts["board"]), self._negotiators[opening.actor]
        return agent_for(player, simulations=strength, size=size, rule=self.state.rule).action(
            opening
        )

    def draw(self) -> None:
        study, is_editing = self.state, self._is_editing
        self._studying.visible = self._arranging.visible = not is_editing
        subject = None if is_editing or study.is_over else study.node.position
        self._analysis.show(subject, self._setup.opponent)
        if not is_editing:
            self._draw_board(study)
            self._draw_controls(study)
            self._draw_chart(study)
            self._setup.show(study)
            self._moves.show(study, self._review.fault_of)
            self._review.show(study)

    def _advice_marks(self, study: Study) -> Marked:
        position, fault = study.node.position, self._review.fault_of(study.node)
        points, findings = [*status.point_marks(study, self._kind)], self._analysis.findings
        if self._heat.value and position in self._opinions:
            policy = self._opinions[position][1].policy
            points += [(move, {"heat": one}) for move, one in policy.items() if one >= _LEAST_HEAT]
        for rank, one in enumerate(findings.candidates if findings else (), 1):
            points.append((one.move, {"rank": rank, "chance": self._kind.chance_of(one.value)}))
        if self.hint and (not study.opening or study.points):
            points.append((self.hint[0], {"hint": True}))
        if fault:
            points.append((fault.better.move, {"better": True}))
        return points

    def _draw_board(self, study: Study) -> None:
        position, fault = study.node.position, self._review.fault_of(study.node)
        self._board.show(
            study.facts["board"],
            played=status.stone_marks(study, self._numbers.value, fault),
            points=self._advice_marks(study),
            ahead=[
                (move, {"ahead": at + 1, "side": (position.to_move + at) % 2})
                for at, move in enumerate(self._analysis.peeked)
            ],
            won=position.winner is not None and not (study.ending or status.foul_in(study)),
            turn=position.to_move if self._may_act() else None,
        )

    def _draw_controls(self, study: Study) -> None:
        persons, may_act, fault = self._setup.persons, self._may_act(), self._review.fault_of
        if self.hint:
            self.status.set_text(status.advice(study, self._kind, self.hint))
        else:
            self.status.set_text(status.situation(study, self._kind, persons, fault(study.node)))
        is_agents = study.seat not in (None, *persons)
        self.hint_button.enabled = self._pass.enabled = may_act
        self._undo_button.visible = bool(persons)
        self._undo_button.enabled = study.is_resigned or study.earlier_turn(persons) is not None
        self._resign_button.visible = bool(persons)
        self._resign_button.enabled = self._may_resign()
        self._go_on.visible = is_agents and not study.is_live
        self._pause.visible = is_agents and study.is_live and not persons
        can_pass = self._kind.has_stones and not study.opening and bool(persons)
        self._pass.visible = can_pass and not self._go_on.visible
        self._restore.visible = self._set_aside is not None
        if (choices := study.opening.choices if study.opening and may_act else []) != self._offered:
            self._offered = choices
            with self._choices.clear():
                for choice in choices:
                    name, act = status.CHOICES.get(choice, choice), partial(self._act, choice)
                    ui.button(name, on_click=act, color=None).classes("main")

    def _draw_chart(self, study: Study) -> None:
        """The analysis knows best, then the review, and then the quick opinions."""
        values, grades = [], {}
        for at, node in enumerate(study.line):
            position, value = node.position, None
            if (known := self._opinions.get(position)) or position.over:
                value = first_players_value(position, (known and known[1].value) or 0)
            values.append(self._review.values.get(position, value))
            if score := study.score_at(node):
                black, white = score.points
                values[-1] = (black > white) - (black < white)
            if fault := self._review.fault_of(node):
                grades[at] = fault.grade
        if findings := self._analysis.findings:
            values[study.at] = first_players_value(
                study.node.position, findings.candidates[0].value
            )
        self._chart.show(values, study.at, grades)
