"""Games of several players as PettingZoo environments, in which the agents take turns."""

from os import PathLike
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv
from pettingzoo.utils import OrderEnforcingWrapper

from zerodojo.base.errors import InputError
from zerodojo.games.game import Array, Game
from zerodojo.games.play.chance import paid_first_turns, step_and_throw
from zerodojo.games.play.moves import offer_at_random
from zerodojo.games.powers import CandidateMoves, ImperfectInformation
from zerodojo.games.registry import make_game
from zerodojo.interop.envs import GameEnv

Observation = dict[str, Array]


def make_aec_env(
    game: str | PathLike[str] | Game, render_mode: str | None = None
) -> AECEnv[str, Observation, int | None]:
    """A game, or its name or path, as a PettingZoo AEC environment."""
    return OrderEnforcingWrapper(_TurnsEnv(make_game(game), render_mode))


def _bounds(name: str, array: Array) -> tuple[float, float]:
    if name == "observation" and array.dtype.kind == "f":
        return -np.inf, np.inf
    return 0, 1 if name == "action_mask" else 255


class _TurnsEnv(GameEnv, AECEnv):  # type: ignore[misc]  # PettingZoo has no types
    """An illegal move ends the game, with -1 for its player, as in PettingZoo's own board games."""

    def __init__(self, game: Game, render_mode: str | None) -> None:
        if game.players == 1:
            raise InputError(f"{game.name} has one player; see make_gym_env for Gymnasium")
        super().__init__(game, render_mode)
        self._rng = np.random.default_rng()
        self.metadata = self.metadata | {"name": f"{game.name}_v0"}
        self.possible_agents = [f"player_{seat}" for seat in range(game.players)]
        self.reset()
        parts = {
            name: spaces.Box(*_bounds(name, array), array.shape, array.dtype.type)
            for name, array in self.observe(self.agent_selection).items()
        }
        agents = self.possible_agents
        self.observation_spaces = {agent: spaces.Dict(dict(parts)) for agent in agents}
        self.action_spaces = {agent: spaces.Discrete(game.actions) for agent in agents}

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._rng = self._rng if seed is None else np.random.default_rng(seed)
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._steps = 0
        # `reset` has no rewards, so what the first throws pay comes with the first step.
        state, self._owed = paid_first_turns(self._game, self._game.levels, 1, self._rng)
        self._enter(state)

    def observe(self, agent: str) -> Observation:
        """Planes last. A game with nothing hidden shows all agents what the one to move sees."""
        game, state = self._game, self._state
        is_turn = agent == self.agent_selection and not any(self.terminations.values())
        if isinstance(game, ImperfectInformation):
            state = game.seen_by(state, np.array([self.possible_agents.index(agent)]))
        observation = {
            "observation": game.observe(state)[0].transpose(1, 2, 0).copy(),
            "action_mask": (game.legal(self._state)[0] & is_turn).astype(np.int8),
        }
        if isinstance(game, CandidateMoves):
            observation["moves"] = game.offered(self._state)[0] * is_turn
        return observation

    def step(self, action: int | None) -> None:
        agent, game = self.agent_selection, self._game
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        if self._is_legal(action):
            state, rewards, done = step_and_throw(game, self._state, np.array([action]), self._rng)
            rewards, self._owed = rewards + self._owed, 0 * self._owed
            self.rewards, ended = dict(zip(self.agents, rewards[0].tolist(), strict=True)), done[0]
            self._enter(state)
        else:
            self.rewards, ended = {name: -float(name == agent) for name in self.agents}, True
        self._steps += 1
        self._cumulative_rewards[agent] = 0
        self._accumulate_rewards()
        self.terminations = dict.fromkeys(self.agents, bool(ended))
        self.truncations = dict.fromkeys(self.agents, not ended and self._steps >= game.max_steps)
        if self.render_mode == "human":
            self.render()

    def close(self) -> None:
        """It holds nothing that needs releasing."""

    def _enter(self, state: Array) -> None:
        self._state = offer_at_random(self._game, state, self._rng)
        self.agent_selection = self.possible_agents[self._game.to_move(state)[0]]
