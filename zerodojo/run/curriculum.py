"""The curriculum controller: which levels the actors play, and when they move up."""

import sys
from dataclasses import dataclass, field
from typing import Annotated

from zerodojo.base.checks import OneOf, Range, Share, check_range
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import Game
from zerodojo.learner.settings import AlgoSettings
from zerodojo.store.store import ControlState


@dataclass
class CurriculumSettings:
    mode: Annotated[str, OneOf("window", "streak", "uniform")] = "window"
    start_level: int = 1
    top_level: int | None = None
    threshold: Share = 0.9
    window: Annotated[int, Range(1, 100_000)] = 200
    streak: Annotated[int, Range(1)] = 5
    easier_share: Annotated[float, Range(0, 0.99)] = 0.1
    exploration_boost: Annotated[float, Range(1)] = 1.5
    boost_episodes: Annotated[int, Range(1)] = 500
    baseline: str = "rollouts"
    breed: bool = False
    bred_threshold: Share = 0.7

    def check(self, game: Game) -> None:
        check_range("curriculum.top_level", self.top_level, 1, game.levels)
        highest = self.top_level or game.levels + self.breeds(game)
        check_range("curriculum.start_level", self.start_level, 1, highest)

    def breeds(self, game: Game) -> bool:
        """Whether the levels go on above the game's own."""
        is_open = self.breed and self.top_level is None and self.mode != "uniform"
        return is_open and isinstance(game, ExactCoverPuzzle) and bool(game.breeding_parts())


@dataclass
class CurriculumState:
    level: int = 1
    recent: list[float] = field(default_factory=list)
    streak: int = 0
    boosted_episodes: int = 0
    """How many more episodes the boost of the last promotion lasts."""
    epsilon: float = 1.0


class Curriculum:
    def __init__(
        self,
        settings: CurriculumSettings,
        levels: int,
        state: CurriculumState,
        algo: AlgoSettings | None = None,
        breeds: bool = False,
    ) -> None:
        self._settings, self.state, self._algo = settings, state, algo or AlgoSettings()
        self._levels, self._top = levels, sys.maxsize if breeds else settings.top_level or levels
        lowest = self._top if settings.mode == "uniform" else settings.start_level
        state.level = min(max(state.level, lowest), self._top)

    @property
    def level(self) -> int:
        return self.state.level

    @property
    def success_rate(self) -> float | None:
        recent = self.state.recent
        return sum(recent) / len(recent) if recent else None

    def record(self, level: int, success: float) -> bool:
        """Count a result from 0 to 1, if it is of the current level. True when that promotes."""
        settings, state = self._settings, self.state
        if level != state.level:
            return False
        state.recent.append(float(success))
        del state.recent[: -settings.window]
        state.streak = state.streak + 1 if success >= 1 else 0
        if state.level == self._top or not self._has_mastered():
            return False
        epsilon = max(state.epsilon, self._algo.epsilon_boost)
        self.state = CurriculumState(level + 1, [], 0, settings.boost_episodes, epsilon)
        return True

    def count_episodes(self, episodes: int) -> None:
        state, algo = self.state, self._algo
        state.boosted_episodes = max(0, state.boosted_episodes - episodes)
        state.epsilon = max(algo.epsilon_floor, state.epsilon * algo.epsilon_decay**episodes)

    def control_state(self, stop: bool = False) -> ControlState:
        settings, state = self._settings, self.state
        left = min(1.0, state.boosted_episodes / settings.boost_episodes)
        exploration = 1 + (settings.exploration_boost - 1) * left
        return ControlState(state.level, self._level_shares(), exploration, stop, state.epsilon)

    def _has_mastered(self) -> bool:
        settings, state = self._settings, self.state
        if settings.mode == "streak":
            return state.streak >= settings.streak
        full = len(state.recent) == settings.window
        needed = settings.bred_threshold if state.level > self._levels else settings.threshold
        return full and sum(state.recent) >= needed * settings.window - 1e-9

    def _level_shares(self) -> list[float]:
        settings, level = self._settings, self.state.level
        skipped, easier = [0.0] * (settings.start_level - 1), level - settings.start_level
        if settings.mode == "uniform" or not easier:
            return skipped + [1 / (easier + 1)] * (easier + 1)
        return skipped + [settings.easier_share / easier] * easier + [1 - settings.easier_share]
