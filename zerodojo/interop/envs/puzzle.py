"""A puzzle as a Gymnasium environment, with the action masks that MaskablePPO asks for."""

from collections.abc import Mapping
from dataclasses import fields, replace
from functools import cache
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from zerodojo.base.checks import check_choice, check_range
from zerodojo.base.errors import InputError
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.exact_cover.shaping import RewardSettings, Shaping
from zerodojo.games.game import Array, level_number
from zerodojo.games.notation import Pictures
from zerodojo.games.registry import make_game
from zerodojo.run.config.loading import load_config
from zerodojo.run.curriculum import Curriculum

_MODES = ("ansi", "human", "rgb_array")


class PuzzleEnv(gymnasium.Env[Array, Any]):
    """A solved grid or a dead end ends an episode. An illegal move only uses up a step.

    `reward` overrides keys of the game's `reward` config; with `shaped` false it is 1, -1 or 0.
    With a `curriculum`, that chooses the levels and is told the results.
    """

    metadata = {"render_modes": list(_MODES), "render_fps": 4}  # noqa: RUF012 - Gymnasium's own

    def __init__(
        self,
        game: str,
        level: int | str = 1,
        size: int | None = None,
        step_limit: int | None = None,
        reward: Mapping[str, Any] | None = None,
        curriculum: Curriculum | None = None,
        render_mode: str | None = None,
    ) -> None:
        puzzle = make_game(game, size)
        assert isinstance(puzzle, ExactCoverPuzzle)
        self._game, self._curriculum = puzzle, curriculum
        self._level = level_number(puzzle, level, "level")
        check_range("step_limit", step_limit, 1)
        self._step_limit = step_limit or 2 * puzzle.max_steps
        for key in reward or {}:
            check_choice("a key of reward", key, [field.name for field in fields(RewardSettings)])
        settings = replace(_reward_settings(game), **{"shaped": True, **(reward or {})})
        settings.check(puzzle)
        self._shaping = Shaping(puzzle, settings, settings.source())
        if render_mode is not None:
            modes = _MODES if isinstance(puzzle, Pictures) else _MODES[:-1]
            check_choice("render_mode", render_mode, modes)
        self.render_mode = render_mode
        self._state = puzzle.reset(1, 1, np.random.default_rng(0))
        self._steps, self._played_level, self._over = 0, self._level, False
        self.action_space = spaces.Discrete(puzzle.actions)
        self.observation_space = spaces.Box(0, 1, self._observation().shape, np.float32)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """`options` may name a `level`, or give a `puzzle` in the game's notation."""
        super().reset(seed=seed)
        game, options = self._game, options or {}
        self._steps, self._over, self._played_level = 0, False, self._level
        if "level" in options:
            self._played_level = level_number(game, options["level"], "level")
        elif self._curriculum:
            shares = self._curriculum.orders().level_shares
            self._played_level = 1 + int(self.np_random.choice(len(shares), p=shares))
        if "puzzle" in options:
            self._state, self._played_level = game.parse(options["puzzle"])[None], 0
        else:
            self._state = game.reset(self._played_level, 1, self.np_random)
        return self._observation(), self._info()

    def step(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if not 0 <= action < self._game.actions:
            raise InputError(f"an action is 0 to {self._game.actions - 1}, not {action}")
        before, moves, settings = self._state, np.array([action]), self._shaping.settings
        if self.action_masks()[action]:
            self._state, outcomes, _ = self._game.step(before, moves)
            rewards = outcomes[:, 0]
            if settings.active:
                rewards = self._shaping(before, moves, self._state, rewards)
            reward = float(rewards[0])
        else:
            reward = settings.illegal * settings.active
        self._steps += 1
        info = self._info()
        ended = not info["action_mask"].any()
        cut_off = not ended and self._steps >= self._step_limit
        if (ended or cut_off) and not self._over and self._curriculum:
            self._curriculum.record(self._played_level, info["is_success"])
        self._over = ended or cut_off
        if self.render_mode == "human":
            self.render()
        return self._observation(), reward, ended, cut_off, info

    def action_masks(self) -> Array:
        """Bool [actions], true for the legal moves."""
        return self._game.legal(self._state)[0]

    def render(self) -> Any:
        if self.render_mode == "rgb_array" and isinstance(self._game, Pictures):
            return self._game.picture(self._state[0])
        text = self._game.draw(self._state[0])
        if self.render_mode == "human":
            print(text, end="\n\n")
        return text if self.render_mode == "ansi" else None

    def _observation(self) -> Array:
        return self._game.one_hot(self._state)[0].astype(np.float32)

    def _info(self) -> dict[str, Any]:
        return {
            "level": self._played_level,
            "is_success": bool(self._game.solved(self._state)[0]),
            "action_mask": self.action_masks().astype(np.int8),
        }


@cache
def _reward_settings(game: str) -> RewardSettings:
    return load_config([f"game={game}", "cluster=inline"]).reward
