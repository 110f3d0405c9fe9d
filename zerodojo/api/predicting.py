"""`Model.predict`: what the network alone makes of a batch of positions."""

from os import PathLike
from typing import NamedTuple

import numpy as np

from zerodojo.api.models import GameName, Model, game_for, playable
from zerodojo.api.positions import Position, Positions, entries_of
from zerodojo.api.reading import BATCH, in_batches
from zerodojo.base.arguments import type_checked
from zerodojo.base.errors import InputError
from zerodojo.games.chance import awaits_chance, is_over
from zerodojo.games.game import Array
from zerodojo.games.points import in_points
from zerodojo.games.powers import CandidateMoves, policy_size
from zerodojo.games.registry import OPENSPIEL, game_names


class Prediction(NamedTuple):
    policy: Array
    """[N, actions]: each move's probability, and 0 for an illegal one."""
    value: Array
    """[N], for the player to move: -1 to 1, or the points to come."""


@type_checked
def predict(model: Model, positions: Positions | Position, game: GameName | None) -> Prediction:
    if not isinstance(positions, str | bytes | PathLike):
        positions = [positions] if isinstance(positions, Position) else list(positions)
        known = (one._game for one in positions if isinstance(one, Position))
        game = game or next(known, None)
    # A model file must never get to name code to run.
    if (
        game is None
        and model.game not in game_names()
        and not model.game.startswith(OPENSPIEL + ":")
    ):
        raise InputError(f"name the file of {model.game}, as in predict(positions, game='FILE.py')")
    rules = game_for(game or model.game, model)
    policies, values = list[Array](), list[Array]()
    for batch in in_batches(entries_of(rules, positions), BATCH, None):
        rules, states = batch[0].game, np.stack([entry.state for entry in batch])  # type: ignore[misc]
        if policies and rules.actions != policies[0].shape[1]:
            raise InputError(f"line {batch[0].line}: the positions must be of one size")
        if (idle := awaits_chance(rules, states) | is_over(rules, states)).any():
            raise InputError(f"line {batch[int(idle.argmax())].line}: no player is to move")
        stored, network = playable(rules, model)
        policy, value = network(network.observe(states))
        if not isinstance(rules, CandidateMoves):
            policy = np.where(rules.legal(states), policy, -np.inf)
            policy = np.exp(policy - policy.max(axis=1, keepdims=True))
            policy /= policy.sum(axis=1, keepdims=True)
        policies.append(policy)
        values.append(in_points(stored.rules.as_recorded(rules), value[:, 0]))
    if not policies:
        return Prediction(np.empty((0, policy_size(rules)), "f4"), np.empty(0, "f4"))
    return Prediction(np.concatenate(policies), np.concatenate(values))
