"""A model: a network's settings and weights, and where they came from. Needs no torch."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from zerodojo.base import container, migrations
from zerodojo.base.errors import InputError
from zerodojo.base.jit import kernel
from zerodojo.base.plugins import Plugin
from zerodojo.base.simd import LANES, load, maximum, splat, store
from zerodojo.games.game import Array, Game
from zerodojo.games.play.points import STEEPNESS, typical_points
from zerodojo.games.versions import RulesRecord
from zerodojo.learner.nets.settings import NetSettings

FORMAT = 2
MODEL_FILE = "model.safetensors"
"""Its name in a run folder."""
TABLE, SCALES = "patterns", "pattern_scales"
"""A model keeps its table in eight bits, with a scale for each row, for a quarter of the size."""


@dataclass(frozen=True)
class StoredModel:
    """A network for one game. `info` records how it was trained."""

    game: str
    net: NetSettings
    weights: dict[str, Array] = field(repr=False)
    info: dict[str, Any] = field(default_factory=dict, repr=False)
    rules: RulesRecord = field(default_factory=RulesRecord, repr=False)
    code: Plugin | None = field(default=None, repr=False)
    """That of an own network. It is never in the file, and comes from whoever reads that."""
    run: Path | None = field(default=None, repr=False, compare=False)
    """The run folder that it was read from."""

    def require_for(self, game: Game) -> None:
        """Refuse a game that is not the one that it was trained on, or a relative of that."""
        if self.game not in (game.name, *game.relatives):
            raise InputError(f"the model is for {self.game}, not {game.name}")
        self.rules.require_version_of(game, "the model")
        if self.game == game.name:
            self.rules.require_params_of(game, "the model")
            self.rules.require_behaviour_of(game, "the model")

    def rescored(self, game: Game) -> "StoredModel":
        """To be trained on for this game's rewards. A sure win becomes about the typical points."""
        steps = bool(typical_points(self.rules.as_recorded(game))) - bool(typical_points(game))
        factor = np.float32(STEEPNESS**steps)
        head = {
            name: factor * one for name, one in self.weights.items() if name.startswith("value.")
        }
        rules = replace(self.rules, scoring=RulesRecord.of(game).scoring)
        return replace(self, weights=self.weights | head, rules=rules)

    def is_finite(self) -> bool:
        return all(np.isfinite(weight).all() for weight in self.weights.values())

    def to_bytes(self) -> bytes:
        facts = {"game": self.game, "net": asdict(self.net), "info": self.info}
        facts["rules"] = asdict(self.rules)
        return container.pack("model", FORMAT, self.weights, facts)

    @classmethod
    def from_bytes(cls, data: bytes, code: Plugin | None = None) -> "StoredModel":
        weights, facts = container.unpack("model", FORMAT, data)
        try:
            weights, facts = migrations.model(weights, facts)
            net, rules = NetSettings(**facts["net"]), RulesRecord(**facts["rules"])
            model = cls(facts["game"], net, weights, facts["info"], rules, code)
        except (AttributeError, KeyError, TypeError):
            raise InputError(
                "the model's description is damaged or needs a newer zerodojo"
            ) from None
        if not model.is_finite():
            raise InputError("the model has weights that are not finite")
        return model


def quantised(weights: dict[str, Array]) -> dict[str, Array]:
    """Weights with no such table, or one that is in eight bits already, stay as they are."""
    if TABLE not in weights or SCALES in weights:
        return weights
    return weights | dict(zip((TABLE, SCALES), _quantise(weights[TABLE]), strict=True))


def dequantised(weights: dict[str, Array]) -> dict[str, Array]:
    if SCALES not in weights:
        return weights
    rest = {name: weight for name, weight in weights.items() if name != SCALES}
    return rest | {TABLE: weights[TABLE] * weights[SCALES][:, None]}


@kernel
def _quantise(table: Array) -> tuple[Array, Array]:
    small, scales = np.empty(table.shape, np.int8), np.empty(len(table), np.float32)
    peaks, width = np.empty(LANES, np.float32), table.shape[1]
    for row in range(len(table)):
        highest = faults = splat(0)
        for at in range(row * width, (row + 1) * width, LANES):
            vector = load(table, at)
            highest = maximum(highest, maximum(vector, splat(0) - vector))
            faults = faults + vector * splat(0)
        # A weight that is not finite must show in its row's scale.
        store(peaks, 0, highest + faults)
        scales[row] = peaks.max() / 127
        factor = np.float32(1 / scales[row] if scales[row] > 1e-30 else 0)
        for column in range(width):
            small[row, column] = np.int32(np.rint(table[row, column] * factor))
    return small, scales
