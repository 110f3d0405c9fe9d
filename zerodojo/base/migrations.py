"""Brings what earlier releases stored into today's form. No other module knows the older forms.

Each function takes plain data of any release, and gives today's. A key that was added later needs
no migration, as its default is what the earlier release did.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Facts = dict[str, Any]
Weights = dict[str, NDArray[Any]]

OLD_RUN_FIELDS = ("checkpoint",)
"""Of the store's hash `run`. They are deleted at a start."""
_LOOPBACK = re.compile(r"(rediss?://([^/?#]*@)?)?(localhost|127\.0\.0\.1)(:\d+)?(/\d*)?")
_LEAST_RUN_SECONDS = 0.1


def config(stored: Facts) -> Facts:
    """A run's `config.yaml`."""
    net = stored.get("net")
    return stored | {"net": _net(net)} if isinstance(net, dict) else stored


def model(weights: Weights, facts: Facts) -> tuple[Weights, Facts]:
    """A model file's arrays and facts."""
    return _flat_policy(facts["game"], weights), {"rules": {}} | facts | {"net": _net(facts["net"])}


def checkpoint(groups: dict[str, Weights], facts: Facts) -> tuple[dict[str, Weights], Facts]:
    """`groups` has the `weights`, their `average` and the `optimizer`."""
    weights, facts = model(groups["weights"], facts)
    if weights is not groups["weights"]:
        average = _flat_policy(facts["game"], groups["average"])
        groups = {"weights": weights, "average": average, "optimizer": {}}
    return groups, facts


def optimizer(state: Weights, weights: Weights, shapes: dict[str, tuple[int, ...]]) -> Weights:
    """A checkpoint's state, for an optimizer that has these `shapes`.

    With many moves, the table network's policy was a dense layer that Adam trained. Its rows now
    take RMSProp's longer steps, and a large mean square gives them a warm-up.
    """
    if not state or "moves" in state or "moves" not in shapes:
        return state

    def size(*layers: str) -> int:
        return sum(weight.size for name, weight in weights.items() if name.startswith(layers))

    end = len(state["mean"]) - size("value.", "auxiliary.")
    policy = slice(end - size("policy."), end)
    squares = np.full(shapes["moves"], 400 * state["square"][policy].mean(), np.float32)
    rest = {name: np.delete(state[name], policy) for name in ("mean", "square")}
    return state | rest | {"moves": squares}


def _net(settings: Facts) -> Facts:
    """An `mlp` was DQN's baseline unless it had a `policy_head`, which came with `params`."""
    settings = dict(settings)
    if not settings.pop("policy_head", "params" in settings) and settings.get("kind") == "mlp":
        settings["kind"] = "value_mlp"
    return settings


def _flat_policy(game: str, weights: Weights) -> Weights:
    """A convolutional network for OpenSpiel's 2048 took each move's logit from a column's sum.

    The last layer of a flat policy can hold that sum, so the outputs stay as they were.
    """
    is_2048 = str(game).partition("(")[0] == "openspiel:2048"
    if not is_2048 or "moves.weight" in weights or "cells.weight" not in weights:
        return weights
    planes, side = 8, 4
    cells = {key: weights[key].repeat(planes, axis=0) for key in ("cells.weight", "cells.bias")}
    sums = np.zeros((side, planes, side, side), np.float32)
    sums[:, 0] = np.eye(side)[:, None]
    moves = {"moves.weight": sums.reshape(side, -1), "moves.bias": np.zeros(side, np.float32)}
    return weights | cells | moves


def openspiel_states(rows: NDArray[Any], replay: Callable[[NDArray[Any]], Any]) -> list[Any]:
    """Format 1 stored the moves so far, each plus one. `replay` turns moves into a state."""
    return [replay(row[row > 0] - 1) for row in rows]


def needs_no_trust(config_format: int, key: str, place: str) -> bool:
    """Nothing was remembered for a run of format 1, and a server on this machine is the user's."""
    is_server = key in ("replay.url", "cluster.address")
    return config_format == 1 and is_server and bool(_LOOPBACK.fullmatch(place))


def is_unmarked_copy(lock: Path, state: Path, trained_seconds: float) -> bool:
    """Format 1 did not record its folder's identity.

    A run makes its lock before all its training, and a copy gets it after.
    """
    return state.stat().st_mtime < lock.stat().st_ctime + max(_LEAST_RUN_SECONDS, trained_seconds)


def game_with_flags(game: Any, lacking: list[type], with_bases: Callable[..., Any]) -> Any:
    """A run's copy of a game, with the powers that it asks for by flags or by methods alone."""
    if vars(game).get("move_symmetries", ()) is None and hasattr(game, "transform"):
        # One game of a class with `Symmetries` could turn them off so. The identity does the same.
        game.move_symmetries = np.arange(game.actions)[None]
        game.transform = lambda states, symmetry: states.copy()
    return with_bases(game, _FlagDefaults, *lacking) if lacking else game


class _FlagDefaults:
    """What `Game` gave a game with flags, whose code may still read it or call it by `super()`."""

    auxiliary_planes = move_features = 0
    move_symmetries = None
    prunes_to_replies = False

    @property
    def prunes_in_matches(self) -> bool:
        return self.prunes_to_replies

    def forced(self, states: NDArray[Any]) -> NDArray[Any]:
        return np.full(len(states), -1)

    def branches(self, states: NDArray[Any], legal: NDArray[Any], logits: Any) -> NDArray[Any]:
        return legal

    def to_stored(self, states: NDArray[Any]) -> NDArray[Any]:
        return states

    from_stored = to_stored

    def opening_moves(self: Any, states: NDArray[Any], rng: np.random.Generator) -> NDArray[Any]:
        legal = self.legal(states)
        return np.where(legal, rng.random(legal.shape), -1).argmax(axis=1)
