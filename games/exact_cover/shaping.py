"""Shaped rewards: credit for progress within a puzzle, on top of its outcome."""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from zerodojo.base.checks import Range, Share, check_declared
from zerodojo.base.errors import InputError, RunFailed, cause_of, shown
from zerodojo.base.plugins import Plugin
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import Array, Game
from zerodojo.games.versions import fingerprint, matches

RewardFunction = Callable[[Any, Array, Array, Array, Array], Array]
"""The game, states [N, S], moves, next states and outcomes [N] (1, -1 or 0), to rewards [N]."""
_Reward = Annotated[float, Range(-1e6, 1e6)]


@dataclass
class RewardSettings:
    shaped: bool = False
    step: _Reward = 0.5
    empty_share: _Reward = 0.0
    candidate: _Reward = 0.05
    naked_single: _Reward = 2.0
    solved: _Reward = 100.0
    failed: _Reward = -100.0
    illegal: float = -0.5
    discount: Share = 0.95
    scale: Annotated[float, Range(1e-6)] = 200.0
    function: str | None = None
    behaviour: str | None = field(default=None, compare=False)

    @property
    def active(self) -> bool:
        return self.shaped or self.function is not None

    def check(self, game: Game) -> None:
        check_declared(self, "reward")
        if self.active and not isinstance(game, ExactCoverPuzzle):
            raise InputError(f"shaped rewards are for puzzles, and {game.name} is not one")

    def source(self) -> Plugin | None:
        """The function's file, so that workers with no copy of it can run it."""
        place, _, name = (self.function or "").rpartition(":")
        place += ".py" * (place.isidentifier() and Path(f"{place}.py").is_file())
        return Plugin.find("reward.function", f"{place}:{name}") if place.endswith(".py") else None

    def fingerprint(self, game: Game) -> str | None:
        """Of the function, if there is one."""
        if not (self.function and isinstance(game, ExactCoverPuzzle)):
            return None
        return fingerprint(game, code := self.source(), Shaping(game, self, code))

    def require_behaviour(self, game: Game, recorded: str | None, subject: str) -> None:
        if self.function and isinstance(game, ExactCoverPuzzle):
            rewards = Shaping(game, self, code := self.source())
            if recorded and not matches(recorded, game, code, rewards):
                raise InputError(
                    f"reward.function has changed: it pays other rewards than {subject}"
                )


class Shaping:
    """Gives the rewards of a step in the settings' own units."""

    def __init__(
        self, game: ExactCoverPuzzle, settings: RewardSettings, source: Plugin | None = None
    ) -> None:
        self._game, self.settings = game, settings
        name = settings.function
        self._function = source.load() if source else _imported(name) if name else None

    def __call__(self, states: Array, moves: Array, after: Array, outcomes: Array) -> Array:
        if self._function is None:
            return self._by_weights(states, after, outcomes).astype(np.float32)
        rewards = np.asarray(self._function(self._game, states, moves, after, outcomes), np.float32)
        if rewards.shape != outcomes.shape or not np.isfinite(rewards).all():
            raise RunFailed("reward.function must give one finite number for each state")
        return rewards

    def _by_weights(self, states: Array, after: Array, outcomes: Array) -> Array:
        game, settings = self._game, self.settings
        empty = 1 - game.chosen(after).sum(axis=1) / game.max_steps
        rewards = settings.step + settings.empty_share * empty
        # A dead end clears every candidate, which is no achievement.
        going = outcomes == 0
        if settings.candidate:
            removed = game.legal(states).sum(axis=1) - 1 - game.legal(after).sum(axis=1)
            rewards += settings.candidate * removed * going
        if settings.naked_single:
            revealed = game.naked_singles(after) & ~game.naked_singles(states)
            rewards += settings.naked_single * revealed.sum(axis=1) * going
        return rewards + settings.solved * (outcomes > 0) + settings.failed * (outcomes < 0)


def _imported(reference: str) -> RewardFunction:
    place, _, name = reference.rpartition(":")
    if not place:
        raise InputError(f"reward.function must be file.py:name or module:name, not {shown(name)}")
    try:
        function = getattr(import_module(place), name, None)
    except Exception as error:  # noqa: BLE001 - the user's own code may raise anything
        raise InputError(f"reward.function {place}: {cause_of(error)}") from None
    if not callable(function):
        raise InputError(f"reward.function: {place} has no function {shown(name)}")
    return function
