"""Notices when a run stops advancing, says why, and in the end gives up."""

import math
import time
from collections import Counter
from collections.abc import Callable

from zerodojo.base.errors import RunFailed
from zerodojo.base.timing import Clock
from zerodojo.run.config.schema import RunSettings
from zerodojo.store.backend import StoreError

_SILENCE_SECONDS = 10.0
_OUTAGE_SECONDS = 3.0
_LONGEST_TICK = 1.0
_MOST_PEER_LOSSES, _USUAL_PAUSES = 4, 3


class Watchdog:
    def __init__(
        self,
        settings: RunSettings,
        say: Callable[[str], None],
        clock: Clock = time.monotonic,
        has_servers: bool = False,
    ) -> None:
        self._settings, self._say, self._clock = settings, say, clock
        self._silence = min(_SILENCE_SECONDS, settings.stall_seconds / 2)
        self._now, self._checked_at = 0.0, clock()
        self._position: object = None
        self._advanced_at, self._reports = 0.0, 0
        self._learner_at: float | None = None
        self._server_at = -math.inf if has_servers else math.inf
        self._actors_at: dict[int, float] = {}
        self._peer_losses: Counter[int] = Counter()
        self._outage_told_at = self._stuck_until = -math.inf
        self._longest_pause = 0.0

    @property
    def hears_of_stuck_call(self) -> bool:
        return self._clock() < self._stuck_until

    @property
    def live_actors(self) -> int:
        return sum(self.health(index) == "alive" for index in self._actors_at)

    def health(self, actor: int) -> str:
        if actor not in self._actors_at:
            return "starting"
        return "alive" if self._now - self._actors_at[actor] < self._silence else "silent"

    def hear_learner(self, position: object) -> None:
        """The run has advanced whenever `position` is new."""
        self._learner_at = self._now
        self.mark(position)

    def hear_steps(self) -> None:
        self._peer_losses.clear()

    def hear_peer_lost(self, rank: int, cause: str) -> None:
        """Every learner that outlives a fault of the group reports it."""
        known = max(self._peer_losses.values(), default=0)
        self._peer_losses[rank] += 1
        if self._peer_losses[rank] >= _MOST_PEER_LOSSES:
            raise RunFailed(f"the learners failed {_MOST_PEER_LOSSES} times in a row: {cause}")
        if self._peer_losses[rank] > known:
            self._say(f"The learners lost contact, and start again from the checkpoint: {cause}")

    def hear_compiling(self) -> None:
        self._advanced_at = self._now

    def hear_stuck_call(self, seconds: float) -> None:
        """Its process says so again within this time, unless the call returns."""
        self._stuck_until = max(self._stuck_until, self._clock() + seconds)

    def hear_server(self) -> None:
        self._server_at = self._now

    def hear_actor(self, index: int) -> None:
        self._actors_at[index] = self._now

    def mark(self, position: object) -> None:
        if position != self._position:
            if self._reports:
                self._say("The run is advancing again.")
            if self._actors_at:
                self._longest_pause = max(self._longest_pause, self._now - self._advanced_at)
            self._position, self._advanced_at, self._reports = position, self._now, 0

    def check(self, cause: str | None = None) -> None:
        """Call it often. Time in which the driver itself stood still does not count."""
        checked_at, self._checked_at = self._checked_at, self._clock()
        self._now += min(self._checked_at - checked_at, _LONGEST_TICK)
        stalled = self._now - self._advanced_at
        if stalled >= 60 * self._settings.give_up_minutes:
            raise RunFailed(f"no progress for {stalled:.0f} s: {cause or self._cause()}")
        if stalled >= self._settings.stall_seconds * 2**self._reports:
            self._reports += 1
            self._say(f"Stalled for {stalled:.0f} s: {cause or self._cause()}.")

    def require_no_stall(self) -> None:
        """At the end of the training. For a slow game, long pauses are usual."""
        stalled = self._now - self._advanced_at
        if stalled >= max(self._settings.stall_seconds, _USUAL_PAUSES * self._longest_pause):
            raise RunFailed(
                f"the time ran out after {stalled:.0f} s of no progress: {self._cause()}"
            )

    def on_outage(self, is_stopping: Callable[[], bool], seconds: float, cause: Exception) -> None:
        limit = _SILENCE_SECONDS if is_stopping() else 60 * self._settings.give_up_minutes
        if seconds >= limit:
            raise StoreError(f"Redis has not answered for {seconds:.0f} s: {cause}")
        since_told = self._clock() - self._outage_told_at
        if seconds >= _OUTAGE_SECONDS and since_told >= self._settings.stall_seconds:
            self._outage_told_at = self._clock()
            self._say(f"Redis is not answering, and the run waits for it: {cause}")

    def _cause(self) -> str:
        if self._learner_at is None:
            return "the learner has not started; it is loading, keeps dying, or has no room"
        if self._now - self._learner_at >= self._silence:
            return "the learner is silent; it is paused, keeps dying, or has no room"
        if self._now - self._server_at >= self._silence:
            return "every inference server is silent; they are paused, keep dying, or have no room"
        if not self.live_actors:
            return "every actor is silent; they are paused, keep dying, or have no room"
        return "the actors are playing, but no game has ended"
