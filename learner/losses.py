"""The terms of AlphaZero's loss in torch. `gradients.py` has their gradients as kernels."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from zerodojo.base.jit import kernel
from zerodojo.games.game import Array
from zerodojo.games.play.points import STEEPNESS
from zerodojo.learner.nets.network import Arrays


def value_errors(values: Tensor, targets: Tensor, typical: float) -> Tensor:
    """For points, as a share of the prediction, through which no gradient flows.

    The mean is then still the best prediction. On the network's own scale a safe game would win.
    """
    if not typical:
        return values - targets
    predicted = (STEEPNESS * values).sinh()
    return (predicted - targets / typical) / (1 + predicted.detach().square()).sqrt()


def policy_loss(
    logits: Tensor, legal: Tensor, moves: Tensor, weights: Tensor, weight: Tensor
) -> Tensor:
    """The KL divergence over the listed moves and, as one more outcome, all other legal moves.

    Unlike the cross-entropy it is zero where the network is right, so it makes a fair priority.
    """
    # Empty slots strike out a spare column.
    struck = moves.where(moves >= 0, legal.shape[1])
    unlisted = functional.pad(legal, (0, 1)).scatter(1, struck, False)[:, :-1]
    rest = (1 - weights.sum(dim=1)).clamp(min=0) * unlisted.any(dim=1)
    log_policy = logits.masked_fill(~legal, -1e9).log_softmax(dim=1)
    others = log_policy.masked_fill(~unlisted, -1e9).logsumexp(dim=1, keepdim=True)
    predicted = torch.cat([log_policy.gather(1, moves.clamp(min=0)), others], dim=1)
    target = torch.column_stack([weights, rest])
    return (target.xlogy(target) - target * predicted).sum(dim=1) * weight


def listed_labels(labels: Array) -> Arrays:
    places, rows, known, weight = _known_labels(np.ascontiguousarray(labels, np.float32))
    return {"places": places, "rows": rows, "labels": known, "weight": weight}


@kernel
def _known_labels(labels: Array) -> tuple[Array, Array, Array, Array]:
    """Of each that is not NaN: its flat index, its row, itself, and its share of its row."""
    places, rows = np.empty(labels.size + 1, np.int64), np.empty(labels.size + 1, np.int64)
    known, shares = np.empty(labels.size + 1, np.float32), np.empty(labels.size, np.float32)
    count = 0
    for row in range(len(labels)):
        first = count
        for column in range(labels.shape[1]):
            places[count], rows[count] = row * labels.shape[1] + column, row
            known[count] = labels[row, column]
            count += not np.isnan(labels[row, column])
        shares[first:count] = 1 / max(1, count - first)
    return places[:count], rows[:count], known[:count], shares[:count]


def auxiliary_loss(
    logits: Tensor, places: Tensor, rows: Tensor, labels: Tensor, weight: Tensor
) -> Tensor:
    """The mean cross-entropy over each position's labels."""
    errors = functional.binary_cross_entropy_with_logits(
        logits.flatten().index_select(0, places), labels, weight=weight, reduction="none"
    )
    return errors.new_zeros(len(logits)).index_add(0, rows, errors)
