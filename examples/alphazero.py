"""The whole of AlphaZero in one plain script, which learns Connect Four in about a minute.

python examples/alphazero.py
python examples/alphazero.py --game examples/othello.py --rounds 200

zerodojo gives it the rules, the search and the matches. The network, the self-play, the replay
buffer and the loss are all here, to be changed. It is for games of two players with no dice.
"""

import argparse
import copy
import math
import time
from collections import deque
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

import zerodojo

WIDTH, BLOCKS = 192, 2
SIMULATIONS = 16
BATCH, LEARNING_RATE = 256, 2e-3
ROUNDS_KEPT = 8
"""The replay buffer holds the games of so many rounds."""
REUSE = 6
"""How often a position is trained on, on average."""


class Net(nn.Module):
    """From observations to a logit for each move and a value for each player, the mover first."""

    def __init__(self, game: zerodojo.Game) -> None:
        super().__init__()
        self.stem = nn.Linear(math.prod(game.observation_shape), WIDTH)
        self.blocks = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(BLOCKS))
        self.policy = nn.Linear(WIDTH, game.actions)
        self.value = nn.Linear(WIDTH, game.players)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        x = self.stem(observations.flatten(1)).relu()
        for block in self.blocks:
            x = x + block(x).relu()
        return self.policy(x), self.value(x).tanh()


class Examples(NamedTuple):
    """Positions, and what the network should say of them."""

    observations: NDArray[Any]
    legal: NDArray[Any]
    policies: NDArray[Any]
    """What the search made of the network's own policy."""
    outcomes: NDArray[Any]
    """How the game ended for each player, the mover first."""


def joined(parts: list[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def self_play(game: zerodojo.Game, net: Net, count: int, rng: np.random.Generator) -> Examples:
    """Play `count` games side by side, so that the network always gets a batch."""
    player = zerodojo.Evaluator(net)
    states = game.reset(game.levels, count, rng)
    playing = np.arange(count)
    results = np.zeros((count, game.players), np.float32)
    history: list[tuple[NDArray[Any], ...]] = []
    while len(playing) and len(history) < game.max_steps:
        found = player.search(game, states, SIMULATIONS, rng)
        history.append((playing, states, found.policy))
        states, rewards, done = game.step(states, found.moves)
        results[playing] += rewards
        states, playing = states[~done], playing[~done]

    # Only now is it known how each position's game ended.
    games, states, policies = map(np.concatenate, zip(*history, strict=True))
    seats = (game.to_move(states)[:, None] + np.arange(game.players)) % game.players
    outcomes = results[games[:, None], seats]
    return Examples(game.observe(states), game.legal(states), policies, outcomes)


def loss_of(net: Net, batch: Examples) -> Tensor:
    """The policy learns from the search, and the value from the games' outcomes."""
    observations, legal, policies, outcomes = map(torch.from_numpy, batch)
    logits, values = net(observations.float())
    policy_loss = nn.functional.cross_entropy(logits.masked_fill(~legal, -1e9), policies)
    value_loss = nn.functional.mse_loss(values, outcomes)
    return policy_loss + value_loss


def train(game: zerodojo.Game, net: Net, rounds: int, games: int, seed: int) -> None:
    """Each round plays with the newest network, and then trains it on the latest rounds' games."""
    rng = np.random.default_rng(seed)
    optimizer = torch.optim.AdamW(net.parameters(), LEARNING_RATE, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, rounds)
    replay: deque[Examples] = deque(maxlen=ROUNDS_KEPT)
    for number in range(1, rounds + 1):
        replay.append(self_play(game, net, games, rng))
        window, fresh = joined(list(replay)), len(replay[-1].outcomes)
        for _ in range(math.ceil(REUSE * fresh / BATCH)):
            rows = rng.integers(len(window.outcomes), size=BATCH)
            loss = loss_of(net, Examples(*(column[rows] for column in window)))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        schedule.step()
        print(f"round {number}: {fresh:,} positions, loss {loss.item():.3f}", flush=True)


def report(game: zerodojo.Game, net: Net, untrained: Net, games: int) -> None:
    """A search is strong by itself, so the untrained network plays on the same budget."""
    after, before = zerodojo.Evaluator(net), zerodojo.Evaluator(untrained)
    pairs: dict[str, Any] = {
        "trained against untrained": (after, before),
        "trained against rollouts": (after, "rollouts"),
        "untrained against rollouts": (before, "rollouts"),
    }
    for title, (a, b) in pairs.items():
        result = zerodojo.match(game, a, b, games=games, simulations=SIMULATIONS)
        low, high = result.interval
        print(f"{title}: {result.score:.0%} ({low:.0%} to {high:.0%})")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Train a network by self-play, and test it.")
    parser.add_argument("--game", default="connect4")
    parser.add_argument("--rounds", type=int, default=40)
    parser.add_argument("--games", type=int, default=256, help="of self-play, in each round")
    parser.add_argument("--test-games", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)

    torch.manual_seed(options.seed)
    game = zerodojo.make_game(options.game)
    net = Net(game)
    untrained = copy.deepcopy(net)
    started = time.monotonic()
    train(game, net, options.rounds, options.games, options.seed)
    print(f"Trained for {time.monotonic() - started:.0f} seconds.")
    report(game, net, untrained, options.test_games)


if __name__ == "__main__":
    main()
