"""Trains sb3-contrib's MaskablePPO on Figure-Sudoku, with a small ResNet and zerodojo's curriculum.

pip install "zerodojo[examples]"
python examples/maskable_ppo.py --minutes 10
"""

import argparse
import json
import time
from typing import Any

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from torch import Tensor, nn

import zerodojo

ENV, TOP_LEVEL = "zerodojo/FigureSudoku-v0", 12
ENVS, ROLLOUT = 32, 32


class Block(nn.Module):
    """Its kernels span a whole row and a whole column, which is how far the rules reach."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.rows = nn.Conv2d(width, width, (1, 4))
        self.columns = nn.Conv2d(width, width, (4, 1))
        self.cells = nn.Conv2d(width, width, 1)
        self.update = nn.Conv2d(width, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        hidden = (self.cells(x) + self.rows(x) + self.columns(x)).relu()
        return torch.relu(x + self.update(hidden))


class ResNet(BaseFeaturesExtractor):
    def __init__(self, space: gymnasium.spaces.Box, width: int = 48, blocks: int = 3) -> None:
        super().__init__(space, features_dim=width * 16)
        stem = nn.Conv2d(space.shape[0], width, 3, padding=1)
        self.layers = nn.Sequential(stem, nn.ReLU(), *(Block(width) for _ in range(blocks)))

    def forward(self, planes: Tensor) -> Tensor:
        return torch.flatten(self.layers(planes), 1)


class CellPolicy(MaskableActorCriticPolicy):
    """One head for all cells, where the usual dense layer would have to learn each on its own."""

    def _build(self, lr_schedule: Any) -> None:
        super()._build(lr_schedule)
        figures = nn.Conv2d(self.features_dim // 16, 16, 1)
        self.action_net = nn.Sequential(nn.Unflatten(1, (-1, 4, 4)), figures, nn.Flatten())
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5)


def solve_rate(model: MaskablePPO, puzzles: int) -> float:
    """At the top level, with the network's top legal move every time."""
    envs = [gymnasium.make(ENV, level=TOP_LEVEL) for _ in range(puzzles)]
    games = [(env, *env.reset(seed=10**6 + seed)) for seed, env in enumerate(envs)]
    solved = 0
    while games:
        planes = np.stack([seen for _, seen, _ in games])
        masks = np.stack([info["action_mask"] for _, _, info in games]).astype(bool)
        moves = model.predict(planes, deterministic=True, action_masks=masks)[0]
        steps = [(env, *env.step(move)) for (env, _, _), move in zip(games, moves, strict=True)]
        solved += sum(info["is_success"] for *_, info in steps)
        games = [(env, seen, info) for env, seen, _, ended, _, info in steps if not ended]
    return solved / puzzles


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--steps", type=int, default=10**12)
    parser.add_argument("--target", type=float, default=0.9, help="stop at this solve rate")
    parser.add_argument("--puzzles", type=int, default=200, help="in each test")
    parser.add_argument("--learning-rate", type=float, default=1e-3)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)

    zerodojo.register_envs()
    curriculum = zerodojo.make_curriculum("figure_sudoku")
    envs = DummyVecEnv([lambda: gymnasium.make(ENV, curriculum=curriculum)] * ENVS)
    network: dict[str, Any] = {
        "features_extractor_class": ResNet,
        "net_arch": {"pi": [], "vf": [64]},
    }
    model = MaskablePPO(
        CellPolicy,
        VecNormalize(envs, norm_obs=False),
        learning_rate=options.learning_rate,
        n_steps=ROLLOUT,
        batch_size=256,
        n_epochs=3,
        ent_coef=0.01,
        policy_kwargs=network,
        seed=options.seed,
        device="cpu",
    )
    seconds, rate = 0.0, 0.0
    while (
        seconds < 60 * options.minutes
        and model.num_timesteps < options.steps
        and rate < options.target
    ):
        started = time.monotonic()
        steps = min(16 * ENVS * ROLLOUT, options.steps - model.num_timesteps)
        model.learn(steps, reset_num_timesteps=False)
        seconds += time.monotonic() - started
        rate = solve_rate(model, options.puzzles)
        progress = {"seconds": round(seconds, 1), "steps": model.num_timesteps}
        print(json.dumps(progress | {"level": curriculum.level, "solve_rate": rate}), flush=True)


if __name__ == "__main__":
    main()
