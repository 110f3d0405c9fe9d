"""AlphaZero's losses with their gradients, for the networks that train without torch.

`alphazero.py` has the torch form that they must match. Each kernel fills `losses` [N] and the
gradient of the outputs, which comes zeroed. `shares` [N] is each position's weight in the batch.
"""

import math

import numpy as np

from zerodojo.base.jit import inner_kernel, kernel
from zerodojo.games.game import Array
from zerodojo.games.play.points import STEEPNESS

_TINY = 1e-300


@kernel
def policy_gradient(
    logits: Array,
    shares: Array,
    losses: Array,
    d_logits: Array,
    legal: Array,
    moves: Array,
    weights: Array,
    weight: Array,
) -> None:
    unlisted = np.empty(logits.shape[1])
    for n in range(len(logits)):
        top, total, logit, odds = -np.inf, 0.0, np.nan, 0.0
        for move in range(len(unlisted)):
            top = max(top, logits[n, move] if legal[n, move] else top)
        for move in range(len(unlisted)):
            # The cells that are no site all have one logit.
            if legal[n, move] and logits[n, move] != logit:
                logit, odds = logits[n, move], math.exp(logits[n, move] - top) + _TINY
            unlisted[move] = odds * legal[n, move]
            total += unlisted[move]
        scale, listed, loss = weight[n] * shares[n], 0.0, 0.0
        for slot in range(moves.shape[1]):
            move, target = moves[n, slot], weights[n, slot]
            if move >= len(unlisted):
                raise ValueError("a policy target has an illegal move; try check-game")
            if move >= 0:
                d_logits[n, move] -= target * scale
                # A sign marks the listed moves.
                unlisted[move], listed = -abs(unlisted[move]), listed + target
                if target > 0:
                    loss += target * (math.log(target * total) + top - logits[n, move])
        others = 0.0
        for move in range(len(unlisted)):
            others += max(unlisted[move], 0.0)
        rest = max(1 - listed, 0.0) if others else 0.0
        of_all, of_others = scale * (listed + rest) / total, scale * rest / max(others, _TINY)
        for move in range(len(unlisted)):
            d_logits[n, move] += abs(unlisted[move]) * of_all - max(unlisted[move], 0.0) * of_others
        losses[n] = weight[n] * (loss + (rest * math.log(rest * total / others) if rest else 0.0))


@inner_kernel
def value_gradient(
    values: Array,
    shares: Array,
    losses: Array,
    d_values: Array,
    targets: Array,
    typical: float,
    weight: float,
) -> None:
    weight /= values.shape[1]
    for n in range(len(values)):
        for player in range(values.shape[1]):
            error, slope = values[n, player] - targets[n, player], 1.0
            if typical:
                predicted, slope = math.sinh(STEEPNESS * values[n, player]), STEEPNESS
                error = (predicted - targets[n, player] / typical) / math.sqrt(1 + predicted**2)
            losses[n] += weight * error**2
            d_values[n, player] = 2 * weight * error * slope * shares[n]


@inner_kernel
def auxiliary_gradient(
    logits: Array,
    shares: Array,
    losses: Array,
    d_logits: Array,
    scale: float,
    places: Array,
    rows: Array,
    labels: Array,
    weight: Array,
) -> None:
    """`logits` is [N, tries, size], as a looped network gives those of several loops."""
    _, tries, size = logits.shape
    for index in range(len(places)):
        n, label, own = rows[index], labels[index], scale * weight[index] / tries
        for loop in range(tries):
            logit = logits[n, loop, places[index] - n * size]
            small = math.exp(-abs(logit))
            chance = (1 if logit > 0 else small) / (1 + small)
            losses[n] += own * (max(logit, 0) - logit * label + math.log1p(small))
            d_logits[n, loop, places[index] - n * size] = own * shares[n] * (chance - label)
