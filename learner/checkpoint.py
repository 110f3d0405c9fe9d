"""Everything that the learner needs to carry on, as one block of bytes. Needs no torch."""

from dataclasses import asdict, dataclass, field

import numpy as np

from zerodojo.base import container, migrations
from zerodojo.base.errors import InputError
from zerodojo.games.game import Array
from zerodojo.games.versions import RulesRecord
from zerodojo.learner.nets.model import StoredModel, quantised
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.replay.replay import Intake

FORMAT = 2
_GROUPS = ("weights", "average", "optimizer")


@dataclass
class Counters:
    steps: int = 0
    samples: int = 0
    seconds: float = 0.0
    """Of training, from the first episode on."""
    weights_version: int = 0
    allowance: float = 0.0
    backlog: float = 0.0
    intake: Intake = field(default_factory=Intake)
    recorded: int = 0
    """The positions of recorded games that it has trained on, over all passes."""

    def info(self) -> dict[str, float]:
        """What a model records of its training so far."""
        return {"steps": self.steps, "training_seconds": round(self.seconds, 1)}


@dataclass(frozen=True)
class Checkpoint:
    game: str
    net: NetSettings
    counters: Counters
    weights: dict[str, Array]
    average: dict[str, Array]
    """The running average of the weights, which is what plays."""
    optimizer: dict[str, Array]
    rules: RulesRecord = field(default_factory=RulesRecord)

    @classmethod
    def starting_from(cls, model: StoredModel) -> "Checkpoint":
        return cls(model.game, model.net, Counters(), model.weights, model.weights, {}, model.rules)

    def is_finite(self) -> bool:
        groups = (getattr(self, group).values() for group in _GROUPS)
        return all(np.isfinite(array).all() for group in groups for array in group)

    def model(self) -> StoredModel:
        return StoredModel(
            self.game, self.net, quantised(self.average), self.counters.info(), self.rules
        )

    def to_bytes(self) -> bytes:
        arrays = {
            f"{group}/{name}": array
            for group in _GROUPS
            for name, array in getattr(self, group).items()
        }
        facts = {"game": self.game, "net": asdict(self.net), "counters": asdict(self.counters)}
        facts["rules"] = asdict(self.rules)
        return container.pack("checkpoint", FORMAT, arrays, facts)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Checkpoint":
        arrays, facts = container.unpack("checkpoint", FORMAT, data)
        groups: dict[str, dict[str, Array]] = {group: {} for group in _GROUPS}
        try:
            for path, array in arrays.items():
                group, _, name = path.partition("/")
                groups[group][name] = array
            groups, facts = migrations.checkpoint(groups, facts)
            counters = facts["counters"] | {"intake": Intake(**facts["counters"]["intake"])}
            net, rules = NetSettings(**facts["net"]), RulesRecord(**facts["rules"])
            return cls(facts["game"], net, Counters(**counters), rules=rules, **groups)
        except (KeyError, TypeError):
            raise InputError("the checkpoint's header is damaged") from None
