"""A model: a network's settings and weights, and where they came from. Needs no torch."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from zerodojo.base import container
from zerodojo.base.errors import InputError
from zerodojo.base.plugins import Plugin
from zerodojo.games.game import Array, Game
from zerodojo.games.points import STEEPNESS, typical_points
from zerodojo.games.rules_record import RulesRecord
from zerodojo.learner.nets.migration import upgraded
from zerodojo.learner.nets.settings import NetSettings

FORMAT = 2
MODEL_FILE = "model.safetensors"
"""Its name in a run folder."""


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
            rules = RulesRecord(**facts.get("rules", {}))
            net = NetSettings(**facts["net"])
            model = cls(
                facts["game"], net, upgraded(facts["game"], weights), facts["info"], rules, code
            )
        except (AttributeError, KeyError, TypeError):
            raise InputError(
                "the model's description is damaged or needs a newer zerodojo"
            ) from None
        if not model.is_finite():
            raise InputError("the model has weights that are not finite")
        return model
