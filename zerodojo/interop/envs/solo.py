"""Games of one player as Gymnasium environments, with the masks that MaskablePPO asks for."""

from collections.abc import Mapping
from dataclasses import fields, replace
from functools import cache
from os import PathLike
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from zerodojo.base.checks import check_choice, check_range
from zerodojo.base.errors import InputError
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.exact_cover.shaping import RewardSettings, Shaping
from zerodojo.games.game import Array, Game, level_number
from zerodojo.games.play.chance import paid_first_turns, step_and_throw
from zerodojo.games.play.points import are_solved, can_be_solved
from zerodojo.games.powers import CandidateMoves
from zerodojo.games.registry import make_game
from zerodojo.interop.envs import GameEnv
from zerodojo.run.config.loading import load_config
from zerodojo.run.curriculum import Curriculum

Info = dict[str, Any]


def make_gym_env(
    game: str | PathLike[str] | Game, render_mode: str | None = None
) -> gymnasium.Env[Array, Any]:
    """A one-player game, or its name or path, with its own rewards. The dice throw themselves."""
    return _SoloEnv(make_game(game), render_mode)


class _SoloEnv(GameEnv, gymnasium.Env[Array, Any]):
    """An illegal move only uses up a step."""

    def __init__(self, game: Game, render_mode: str | None) -> None:
        if game.players > 1:
            raise InputError(f"{game.name} has several players; see make_aec_env for PettingZoo")
        if isinstance(game, CandidateMoves):
            raise InputError(f"the moves of {game.name} have no numbers, as Gymnasium needs")
        super().__init__(game, render_mode)
        self._step_limit, self._illegal_reward = game.max_steps, 0.0
        seen = self.reset()[0]
        low, high = (0, 255) if seen.dtype == np.uint8 else (-np.inf, np.inf)
        self.observation_space = spaces.Box(low, high, seen.shape, seen.dtype.type)
        self.action_space = spaces.Discrete(game.actions)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        super().reset(seed=seed)
        self._steps, self._return, self._owed = 0, 0.0, 0.0
        self._start(options or {})
        return self._look()

    def step(self, action: int) -> tuple[Array, float, bool, bool, Info]:
        reward = self._play(np.array([action])) if self._is_legal(action) else self._illegal_reward
        reward, self._owed = reward + self._owed, 0.0
        self._steps, self._return = self._steps + 1, self._return + reward
        if self.render_mode == "human":
            self.render()
        seen, info = self._look()
        ended = not info["action_mask"].any()
        return seen, reward, ended, not ended and self._steps >= self._step_limit, info

    def action_masks(self) -> Array:
        """Bool [actions], true for the legal moves."""
        return self._game.legal(self._state)[0]

    def _start(self, options: Info) -> None:
        self._state, paid = paid_first_turns(self._game, self._game.levels, 1, self.np_random)
        # `reset` has no reward, so what the first throws pay comes with the first step.
        self._owed = float(paid[0, 0])

    def _play(self, moves: Array) -> float:
        self._state, rewards, _ = step_and_throw(self._game, self._state, moves, self.np_random)
        return float(rewards[0, 0])

    def _look(self) -> tuple[Array, Info]:
        game, info = self._game, Info(action_mask=self.action_masks().astype(np.int8))
        if can_be_solved(game) and not info["action_mask"].any():
            info["is_success"] = bool(are_solved(game, self._state, np.array([self._return]))[0])
        return game.observe(self._state)[0].copy(), info


class PuzzleEnv(_SoloEnv):
    """`reward` overrides keys of the game's `reward` config; with `shaped` false it is 1, -1 or 0.

    With a `curriculum`, that chooses the levels and is told the results.
    """

    _game: ExactCoverPuzzle
    metadata = {"render_modes": ["ansi", "human", "rgb_array"], "render_fps": 4}  # noqa: RUF012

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
        self._level, self._curriculum = level_number(puzzle, level, "level"), curriculum
        super().__init__(puzzle, render_mode)
        self.observation_space = spaces.Box(0, 1, self.observation_space.shape, np.float32)
        check_range("step_limit", step_limit, 1)
        for key in reward or {}:
            check_choice("a key of reward", key, [field.name for field in fields(RewardSettings)])
        settings = replace(_reward_settings(game), **{"shaped": True, **(reward or {})})
        settings.check(puzzle)
        self._shaping = Shaping(self._game, settings, settings.source())
        self._step_limit = step_limit or 2 * puzzle.max_steps
        self._illegal_reward = settings.illegal * settings.active

    def step(self, action: int) -> tuple[Array, float, bool, bool, Info]:
        was_going = self._steps < self._step_limit and self.action_masks().any()
        _, _, ended, cut_off, info = result = super().step(action)
        if self._curriculum and was_going and (ended or cut_off):
            self._curriculum.record(self._played_level, info["is_success"])
        return result

    def _start(self, options: Info) -> None:
        """`options` may name a `level`, or give a `puzzle` in the game's notation."""
        level = level_number(self._game, options.get("level", self._level), "level")
        if self._curriculum and "level" not in options:
            shares = self._curriculum.control_state().level_shares
            level = 1 + int(self.np_random.choice(len(shares), p=shares))
        if "puzzle" in options:
            self._state, self._played_level = self._game.parse(options["puzzle"])[None], 0
        else:
            self._state, self._played_level = self._game.reset(level, 1, self.np_random), level

    def _play(self, moves: Array) -> float:
        before = self._state
        self._state, outcomes, _ = self._game.step(before, moves)
        if self._shaping.settings.active:
            return float(self._shaping(before, moves, self._state, outcomes[:, 0])[0])
        return float(outcomes[0, 0])

    def _look(self) -> tuple[Array, Info]:
        return self._game.one_hot(self._state)[0].astype(np.float32), {
            "level": self._played_level,
            "is_success": bool(self._game.solved(self._state)[0]),
            "action_mask": self.action_masks().astype(np.int8),
        }


@cache
def _reward_settings(game: str) -> RewardSettings:
    return load_config([f"game={game}", "cluster=inline"]).reward
