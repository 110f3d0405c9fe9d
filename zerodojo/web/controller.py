"""The loop that every game page shares: turns, the agent's replies, hints, undo and reloads.

A page builds its elements, and says what its state is and how to draw it. The state changes only
through `apply`, in a thread, one change at a time and in the order in which they were asked for.
Searches run beside that as jobs. A change cancels the jobs, so no answer meets a newer state.
"""

import asyncio
import random
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractContextManager, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from nicegui import app, background_tasks, ui

import zerodojo
from zerodojo.web import shell
from zerodojo.web.inputs import PlayerSelect
from zerodojo.web.library import Library
from zerodojo.web.work import WorkQueue, caught_up, refusals_to, think

State = TypeVar("State")
Hint = TypeVar("Hint")
Setting = TypeVar("Setting", bound=ui.select | ui.switch | ui.number)
Edit = Callable[[State], State | None]
"""It gives the next state, or changes the state in place."""

STRENGTHS = {0: "Instinct (0)", 32: "Casual (32)", 300: "Strong (300)", 3_000: "Expert (3,000)"}
"""By the simulations of a move."""
USUAL_STRENGTH = 300
_CONNECT_SECONDS = 60
_PAUSE_SECONDS = 0.3
"""Between two moves of agents, so that a person can follow them."""


@dataclass
class _Saved:
    """What a reloaded or duplicated tab takes over from its earlier page."""

    turns: asyncio.Lock = field(default_factory=asyncio.Lock)
    state: Any = None
    settings: list[Any] = field(default_factory=list)


class Controller(ABC, Generic[State, Hint]):
    state: State
    status: ui.label
    hint_button: ui.button

    def __init__(self, library: Library, game: str) -> None:
        self.library, self.game, self.client = library, game, ui.context.client
        self.has_state = False
        self.hint: Hint | None = None
        self.refusal = ""
        """It stays on show until the next change or hint, as the hint does."""
        self.quick_searches, self._long_searches = WorkQueue(), WorkQueue()
        self._saved = _Saved()
        self._settings: dict[ui.select | ui.switch | ui.number, Callable[[], Any]] = {}
        self._jobs: list[asyncio.Task[None]] = []

    # What a page defines. Those that call the rules or a search are run in a thread.

    @abstractmethod
    def new_game(self) -> State: ...

    @abstractmethod
    def find_hint(self) -> Hint: ...

    @abstractmethod
    def draw(self) -> None:
        """Shows all of the state, and the hint."""

    def restored(self, earlier: State) -> State:
        """The earlier page may still be playing, so a state that changes in place is copied."""
        return earlier

    def prepare(self, state: State) -> None:
        """Whatever slow work `draw` needs after a change."""

    def is_agents_turn(self) -> bool:
        return False

    def agents_strength(self) -> int:
        return USUAL_STRENGTH

    def agents_move(self) -> Edit[State]:
        raise NotImplementedError

    def start_jobs(self) -> None:
        """Calls `spawn` for any further work on a new state."""

    def refusals(self) -> AbstractContextManager[None]:
        return refusals_to(self.refuse)

    def refuse(self, message: str) -> None:
        self.refusal = message

    def draw_refusal(self) -> None:
        self.status.set_text(self.refusal)

    # What a page calls.

    def setting(self, control: Setting, changed: Callable[[], Any] | None = None) -> Setting:
        """A control whose value survives a reload."""
        self._settings[control] = changed or self.redraw
        return control

    async def open(self, model: str | None) -> None:
        """`model` is for the first `PlayerSelect`. What a person asks for meanwhile waits."""
        async with self.turn():
            await self.client.connected(_CONNECT_SECONDS)
            if not self.client.has_socket_connection:
                return
            tab, key = app.storage.tab, f"{type(self).__name__} {self.game}"
            earlier = tab.get(key) or _Saved(settings=[None] * len(self._settings))
            for control, value in zip(self._settings, earlier.settings, strict=True):
                if isinstance(control, PlayerSelect):
                    await control.fill(model or value)
                    model = None
                elif value is not None:
                    control.value = value
            for control, changed in self._settings.items():
                control.on_value_change(changed)
            self.client.on_connect(self._reconnect)
            async with earlier.turns:
                kept = earlier.state and await think(self.restored, earlier.state)
            await self.begin(kept)
            tab[key] = self._saved

    async def begin(self, kept: State | None) -> None:
        await self.apply(lambda: kept or self.new_game())

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Sole use of the state. A refusal ends the block, and is shown."""
        async with self._saved.turns:
            with self.refusals():
                yield
            self._draw()

    async def apply(self, make: Callable[[], State | None], by_agent: bool = False) -> None:
        """Call it within a `turn`. If `make` refuses, the state and its jobs stay as they are."""

        def make_and_prepare() -> State:
            self.prepare(state := make() or self.state)
            return state

        self.state = await think(make_and_prepare)
        self.has_state, self.hint, self.refusal = True, None, ""
        self._wake(by_agent)

    async def change(self, edit: Edit[State]) -> None:
        async with self.turn():
            if self.has_state:
                await self.apply(lambda: edit(self.state))

    async def start(self) -> None:
        async with self.turn():
            await self.apply(self.new_game)
            shell.scroll_to_top()

    async def give_hint(self) -> None:
        async with self.turn():
            if self.has_state and self.hint_button.enabled and not self.is_agents_turn():
                self.spawn(self.look_for_hint)

    async def look_for_hint(self) -> None:
        with shell.busy(self.hint_button):
            self.hint, self.refusal = await self.quick_searches.think(self.find_hint), ""

    def analyze(
        self, position: zerodojo.Position | str, player: str | zerodojo.Model, simulations: int
    ) -> zerodojo.Analysis:
        """With a new seed each time, so that an agent does not repeat its games."""
        seed = random.getrandbits(32)
        return zerodojo.analyze(
            self.game, position, player=player, simulations=simulations, seed=seed
        )

    def spawn(self, work: Callable[[], Awaitable[object]]) -> None:
        """A job, which the next change cancels."""

        async def job() -> None:
            with self.refusals():
                await work()
            self.redraw()

        self._jobs.append(background_tasks.create(job(), context=self.client))

    def redraw(self) -> None:
        """During a turn the state may be changing, and its end draws anyway."""
        if not self._saved.turns.locked():
            self._draw()

    def _draw(self) -> None:
        if self.client.is_deleted:
            return
        self._saved.settings = [control.value for control in self._settings]
        if self.has_state:
            self._saved.state = self.state
            self.draw()
        if self.refusal:
            self.draw_refusal()

    async def _reconnect(self) -> None:
        async with self.turn():
            self._wake()

    def _wake(self, pauses: bool = False) -> None:
        while self._jobs:
            self._jobs.pop().cancel()
        if self.has_state and self.client.has_socket_connection:
            if self.is_agents_turn():
                self.spawn(lambda: self._reply(pauses))
            self.start_jobs()

    async def _reply(self, pauses: bool) -> None:
        if pauses:
            await caught_up(self.client)
            await asyncio.sleep(_PAUSE_SECONDS)
        is_long = self.agents_strength() > USUAL_STRENGTH
        queue = self._long_searches if is_long else self.quick_searches
        move = await queue.think(self.agents_move)
        async with self.turn():
            await self.apply(lambda: move(self.state), by_agent=True)
