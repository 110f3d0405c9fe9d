"""Any game of one player as a Gymnasium environment."""

from os import PathLike
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from zerodojo.base.checks import check_choice
from zerodojo.base.errors import InputError
from zerodojo.games.chance import paid_first_turns, step_and_throw
from zerodojo.games.game import Array, Game
from zerodojo.games.notation import notation_of
from zerodojo.games.points import are_solved, can_be_solved
from zerodojo.games.powers import CandidateMoves
from zerodojo.games.registry import make_game

_MODES = ("ansi", "human")


def make_gym_env(
    game: str | PathLike[str] | Game, render_mode: str | None = None
) -> gymnasium.Env[Array, Any]:
    """A one-player game, or its name or path, with its own rewards. The dice throw themselves."""
    return _SoloEnv(make_game(game), render_mode)


class _SoloEnv(gymnasium.Env[Array, Any]):
    """An illegal move only uses up a step."""

    metadata = {"render_modes": list(_MODES), "render_fps": 4}  # noqa: RUF012 - Gymnasium's own

    def __init__(self, game: Game, render_mode: str | None) -> None:
        if game.players > 1:
            raise InputError(f"{game.name} has several players; see make_aec_env for PettingZoo")
        if isinstance(game, CandidateMoves):
            raise InputError(f"the moves of {game.name} have no numbers, as Gymnasium needs")
        if render_mode is not None:
            check_choice("render_mode", render_mode, _MODES)
        self._game, self.render_mode = game, render_mode
        seen = self.reset()[0]
        low, high = (0, 255) if seen.dtype == np.uint8 else (-np.inf, np.inf)
        self.observation_space = spaces.Box(low, high, seen.shape, seen.dtype.type)
        self.action_space = spaces.Discrete(game.actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._state, paid = paid_first_turns(self._game, self._game.levels, 1, self.np_random)
        # `reset` has no reward, so what the first throws pay comes with the first step.
        self._owed = float(paid[0, 0])
        self._steps, self._return, self._ended = 0, 0.0, False
        return self._look()

    def step(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        game, reward = self._game, 0.0
        if not 0 <= action < game.actions:
            raise InputError(f"an action is 0 to {game.actions - 1}, not {action}")
        if self.action_masks()[action]:
            moved = step_and_throw(game, self._state, np.array([action]), self.np_random)
            self._state, reward, self._ended = moved[0], float(moved[1][0, 0]), bool(moved[2][0])
        reward, self._owed = reward + self._owed, 0.0
        self._steps, self._return = self._steps + 1, self._return + reward
        if self.render_mode == "human":
            self.render()
        seen, info = self._look()
        return seen, reward, self._ended, not self._ended and self._steps >= game.max_steps, info

    def action_masks(self) -> Array:
        """Bool [actions], true for the legal moves."""
        return self._game.legal(self._state)[0]

    def render(self) -> Any:
        text = notation_of(self._game).draw(self._state[0])
        if self.render_mode == "human":
            print(text, end="\n\n")
        return text if self.render_mode == "ansi" else None

    def _look(self) -> tuple[Array, dict[str, Any]]:
        game = self._game
        info: dict[str, Any] = {"action_mask": self.action_masks().astype(np.int8)}
        if self._ended and can_be_solved(game):
            info["is_success"] = bool(are_solved(game, self._state, np.array([self._return]))[0])
        return game.observe(self._state)[0].copy(), info
