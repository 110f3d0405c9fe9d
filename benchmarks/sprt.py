"""The error rates and the lengths of `match --sprt`, over simulated matches."""

import argparse
import json

import numpy as np

from zerodojo.actors.arena.sprt import BOUND, Sprt, batch_after
from zerodojo.games.game import Array

KINDS = {"no draws": (0, 0), "60% draws": (0.6, 0), "95% draws": (0.95, 0), "biased": (0.3, 0.3)}
"""The share of draws, and how far an opening moves the score towards the player that it favours."""


def pair_chances(score: float, draws: float, bias: float) -> Array:
    """Of A's five results in a pair. Draws give way where the score needs more wins or losses."""
    games = []
    for mean in (score + bias, score - bias):
        drawn = min(draws, 2 * mean, 2 * (1 - mean))
        games.append(np.clip([1 - mean - drawn / 2, drawn, mean - drawn / 2], 0, 1))
    return np.convolve(games[0], games[1])


def simulate(
    test: Sprt, chances: Array, matches: int, seed: int, in_turn: bool = False
) -> tuple[Array, Array]:
    """Whether each match accepts H1, and its games. With a clock, pairs are played `in_turn`."""
    rng, counts = np.random.default_rng(seed), np.zeros((matches, 5), np.int64)
    ratios, pairs = np.zeros(matches), 0
    while len(going := np.flatnonzero(np.abs(ratios) < BOUND)):
        batch = 1 if in_turn else batch_after(pairs)
        counts[going] += rng.multinomial(batch, chances, len(going))
        ratios[going], pairs = test.ratio(counts[going]), pairs + batch
    return ratios > 0, 2 * counts.sum(axis=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--elo", type=float, nargs=2, default=(0, 20))
    parser.add_argument("--matches", type=int, default=4_000)
    parser.add_argument("--in-turn", action="store_true")
    options = parser.parse_args()
    test = Sprt(*options.elo)
    for kind, shape in KINDS.items():
        (first, games), (second, more) = (
            simulate(test, pair_chances(mean, *shape), options.matches, seed, options.in_turn)
            for seed, mean in enumerate(test.means)
        )
        rates = {"false_h1": first.mean().round(4), "false_h0": (~second).mean().round(4)}
        print(json.dumps({"games": kind, **rates, "mean_length": round(np.mean([games, more]))}))


if __name__ == "__main__":
    main()
