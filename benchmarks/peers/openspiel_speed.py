"""The speed of OpenSpiel's MCTS: python -m benchmarks.peers.openspiel_speed rollout|net

`rollout` is its C++ bot, which offers no constant evaluator, with one random playout a leaf.
`net` is its Python bot and its caching AlphaZero evaluator, which takes one position a call.
"""

import sys
from typing import Any

import numpy as np
import pyspiel
import torch
from open_spiel.python.algorithms import mcts
from open_spiel.python.algorithms.alpha_zero.evaluator import AlphaZeroEvaluator
from torch import Tensor, nn

from benchmarks.peers.timing import BLOCKS, SIMULATIONS, WIDTH, report_rates
from zerodojo.games.game import Array

_VARIED_MOVES = 10


class _Net(nn.Module):
    """The same shape as `mctx_player.net`."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, WIDTH, 3, padding=1)
        self.blocks = nn.ModuleList(
            nn.Sequential(self._conv(), nn.ReLU(), self._conv()) for _ in range(BLOCKS)
        )
        self.policy = nn.Conv2d(WIDTH, 1, 1)
        planes = nn.Conv2d(WIDTH, 4, 1), nn.ReLU(), nn.Flatten()
        self.value = nn.Sequential(*planes, nn.Linear(168, 32), nn.ReLU(), nn.Linear(32, 1))

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        x = self.stem(x).relu()
        for block in self.blocks:
            x = (x + block(x)).relu()
        return self.policy(x).sum(dim=(1, 2)), self.value(x).tanh()

    @torch.inference_mode()
    def inference(self, observation: Array, mask: Array) -> tuple[float, Array]:
        logits, value = self(torch.from_numpy(observation).float().view(1, -1, 6, 7))
        prior = np.exp(logits.numpy()[0]) * mask
        return value.item(), prior / prior.sum()

    @staticmethod
    def _conv() -> nn.Module:
        return nn.Conv2d(WIDTH, WIDTH, 3, padding=1)


def _make_bot(kind: str, game: Any, rng: np.random.RandomState) -> Any:
    if kind == "rollout":
        evaluator, puct = pyspiel.RandomRolloutEvaluator(1, 0), pyspiel.ChildSelectionPolicy.PUCT
        return pyspiel.MCTSBot(game, evaluator, 2, SIMULATIONS, 1000, False, 0, False, puct)
    options = {"dirichlet_noise": (0.25, 1.0), "child_selection_fn": mcts.SearchNode.puct_value}
    evaluator = AlphaZeroEvaluator(game, _Net().eval())
    return mcts.MCTSBot(game, 2, SIMULATIONS, evaluator, solve=False, random_state=rng, **options)


def main(kind: str) -> None:
    torch.manual_seed(0)
    game, rng = pyspiel.load_game("connect_four"), np.random.RandomState(0)
    bot = _make_bot(kind, game, rng)

    def play() -> tuple[int, int]:
        state, simulations = game.new_initial_state(), 0
        while not state.is_terminal():
            root = bot.mcts_search(state)
            chosen = root.best_child()
            if state.move_number() < _VARIED_MOVES:
                children = root.children
                visits = np.array([child.explore_count for child in children])
                chosen = children[rng.choice(len(children), p=visits / visits.sum())]
            state.apply_action(chosen.action)
            simulations += root.explore_count
        return state.move_number(), simulations

    report_rates(play)


if __name__ == "__main__":
    main(sys.argv[1])
