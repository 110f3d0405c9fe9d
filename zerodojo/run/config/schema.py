"""The whole configuration of a run. Each part owns its own section."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from zerodojo.actors.inference.chooser import InferenceSettings
from zerodojo.actors.search.interface import SearchSettings
from zerodojo.actors.selfplay.compiled import is_compiled
from zerodojo.actors.settings import ActorSettings, EvaluationSettings
from zerodojo.base.checks import OneOf, Range, check_choice, check_declared, require_extra
from zerodojo.base.errors import InputError, shown
from zerodojo.base.plugins import Plugin, names_code
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.exact_cover.shaping import RewardSettings
from zerodojo.games.game import Game
from zerodojo.games.play.points import typical_points
from zerodojo.games.powers import ImperfectInformation
from zerodojo.games.powers.estimates import AuxiliaryValues
from zerodojo.games.registry import OPENSPIEL, make_game, split_params, takes_params
from zerodojo.games.versions import RulesRecord
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.settings import AlgoSettings, LearnerSettings, ReplaySettings
from zerodojo.run.curriculum import CurriculumSettings
from zerodojo.run.folder import short_name

FORMAT = 2
DEFAULT_MINUTES = 10.0
OWN_CODE = {"net": "network", "algo": "algorithm", "search": "selection"}
"""The sections whose `source` may name a user's code, with the kind of that code."""
_MOST_TREE_BYTES = 8 * 2**30


@dataclass
class GameSettings:
    name: str = "???"
    size: int | None = None
    start_size: int | None = None
    rule: str | None = None
    players: int | None = None
    komi: float | None = None
    komi_spread: Annotated[float | None, Range(0, 100)] = None
    source: str | None = None
    params: dict[str, Any] = field(default_factory=dict)
    version: int | str | None = None
    behaviour: str | None = field(default=None, compare=False)

    @property
    def file(self) -> str | None:
        """The file or the folder of an own game."""
        return None if self.source == OPENSPIEL else self.source

    def code(self) -> Plugin | None:
        """That of an own game, which may be an entry point."""
        name = split_params(self._place)[0]
        return Plugin.find("game", name) if takes_params(self._place) else None

    @property
    def _place(self) -> str:
        if self.file and not names_code(self.file):
            raise InputError(
                f"game.source is {OPENSPIEL}, a .py file or a folder with an __init__.py,"
                f" not {shown(self.file, 200)}"
            )
        return self.file or (f"{self.source}:{self.name}" if self.source else self.name)

    def make(self) -> Game:
        return make_game(
            self._place,
            self.size,
            self.start_size,
            rule=self.rule,
            players=self.players,
            komi=self.komi,
            komi_spread=self.komi_spread,
            params=self.params,
        )


@dataclass
class RunSettings:
    dir: str | None = None
    from_model: str | None = None
    from_replay: str | None = None
    from_records: str | None = None
    self_play: bool = True
    record_passes: Annotated[int, Range(1)] = 4
    validation_share: Annotated[float, Range(0, 0.5)] = 0.05
    objective: str | None = None
    keep_checkpoints: Annotated[int, Range(2)] = 3
    keep_every_minutes: Annotated[float | None, Range(0.01)] = None
    log_seconds: Annotated[float, Range(0.1)] = 5.0
    stall_seconds: Annotated[float, Range(1)] = 60.0
    give_up_minutes: Annotated[float, Range(0.01)] = 30.0
    tensorboard: bool = False
    callbacks: list[str] = field(default_factory=list)
    code: dict[str, str] | None = None


@dataclass
class StopSettings:
    minutes: Annotated[float | None, Range(0.001, math.inf)] = None
    steps: Annotated[int | None, Range(1)] = None


@dataclass
class ClusterSettings:
    kind: Annotated[str, OneOf("local", "attach", "inline")] = "local"
    address: str = "auto"
    cores: Annotated[int, Range(0, 10_000)] = 0
    gpus: Annotated[int, Range(0, 1_000)] = 0


@dataclass
class WandbSettings:
    mode: Annotated[str, OneOf("auto", "online", "offline", "disabled")] = "auto"
    project: str = "zerodojo"
    entity: str | None = None
    group: str | None = None
    name: str | None = None
    tags: list[str] = field(default_factory=list)
    id: str | None = None


@dataclass
class Config:
    format: Annotated[int, Range(1, FORMAT)] = FORMAT
    seed: Annotated[int, Range(0, 2**32 - 1)] = 0
    game: GameSettings = field(default_factory=GameSettings)
    run: RunSettings = field(default_factory=RunSettings)
    stop: StopSettings = field(default_factory=StopSettings)
    cluster: ClusterSettings = field(default_factory=ClusterSettings)
    net: NetSettings = field(default_factory=NetSettings)
    search: SearchSettings = field(default_factory=SearchSettings)
    actors: ActorSettings = field(default_factory=ActorSettings)
    inference: InferenceSettings = field(default_factory=InferenceSettings)
    algo: AlgoSettings = field(default_factory=AlgoSettings)
    reward: RewardSettings = field(default_factory=RewardSettings)
    learner: LearnerSettings = field(default_factory=LearnerSettings)
    replay: ReplaySettings = field(default_factory=ReplaySettings)
    curriculum: CurriculumSettings = field(default_factory=CurriculumSettings)
    evaluation: EvaluationSettings = field(default_factory=EvaluationSettings)
    wandb: WandbSettings = field(default_factory=WandbSettings)

    @property
    def reproducible(self) -> bool:
        """Whether nothing that shapes the weights may depend on the time."""
        return self.cluster.kind == "inline" and self.stop.steps is not None

    @property
    def backend(self) -> str:
        """`inference.backend`, as `actors.device` leaves it."""
        if self.actors.device == "cuda":
            return "torch-cuda"
        return "torch" if self.resident_device(False) == "cpu" else self.inference.backend

    @property
    def shares_inference(self) -> bool:
        """Whether actors that do not keep their games on a GPU send positions to servers."""
        if self.inference.servers is not None:
            return self.inference.servers > 0
        return self.backend == "torch-cuda" and self.cluster.kind != "inline"

    def resident_device(self, has_gpu: bool) -> str | None:
        """Where the actors keep their games, trees and network together, if they do."""
        device, backend = self.actors.device, self.inference.backend
        if device == "cpu":
            wanted = "cpu" * backend.startswith("torch")
        else:
            wanted = "cuda" * ("cuda" in device + backend or (has_gpu and backend == "auto"))
        return wanted if wanted and not self._why_not_resident() else None

    def _why_not_resident(self) -> str | None:
        if not is_compiled(self.game.make()):
            return (
                "a game that is written as Rules; for any other, set inference.backend=torch-cuda"
            )
        if not self.net.reads_planes:
            return "net=conv, net=mlp or a network of your own; net=conv_gpu is sized for a GPU"
        if self.algo.kind == "dqn" or self.inference.servers:
            return "algo=alphazero, and no inference.servers"
        return None

    def net_code(self) -> Plugin | None:
        return self.code_in("net")

    def code_in(self, section: str) -> Plugin | None:
        source = getattr(getattr(self, section), "source", None)
        return Plugin.find(OWN_CODE[section], source) if source else None

    def check(self) -> None:
        """Refuse values that have the right type but cannot work."""
        game = self.game.make()
        recorded = RulesRecord(self.game.version, behaviour=self.game.behaviour)
        recorded.require_version_of(game, "the run")
        recorded.require_behaviour_of(game, "the run")
        check_declared(self)
        self.net.check(game)
        self.reward.check(game)
        self.curriculum.check(game)
        self.actors.check(game)
        for part in (self.learner, self.replay):
            part.check()
        self.evaluation.check(game)
        _require_distinct("run.callbacks", self.run.callbacks)
        _require_distinct("evaluation.opponents", self.evaluation.opponents)
        self._check_cluster()
        self._check_combinations(game)

    def _check_cluster(self) -> None:
        if self.cluster.kind == "attach" and self.replay.url is None:
            raise InputError("cluster=attach needs replay.url, a Redis that every node can reach")
        if self.cluster.kind == "inline" and self.actors.count > 1:
            raise InputError(f"actors.count is {self.actors.count}, but cluster=inline has one")
        if self.cluster.kind == "inline" and self.inference.servers:
            raise InputError("inference.servers needs Ray, and cluster=inline has none")
        if self.cluster.kind != "attach" and (self.cluster.cores or self.cluster.gpus):
            raise InputError("cluster.cores and cluster.gpus ask an autoscaler; set cluster=attach")
        if self.cluster.address.startswith("ray://"):
            raise InputError("cluster.address cannot be a Ray Client address; start on a node")
        if self.learner.workers > 1:
            if self.cluster.kind == "inline":
                raise InputError("learner.workers needs Ray, and cluster=inline has none")
            require_extra("parallel", "learner.workers", "pandas", "pyarrow")
        if self.run.tensorboard:
            require_extra("tensorboard", "run.tensorboard", "tensorboardX")

    def _check_combinations(self, game: Game) -> None:
        if self.net.is_baseline and self.algo.kind != "dqn":
            raise InputError(f"net={self.net.kind} has no policy, and needs algo=dqn")
        if self.algo.kind == "dqn" and game.players > 2:
            raise InputError(f"algo=dqn is for one or two players, not {game.players}")
        if self.algo.kind == "dqn" and isinstance(game, ImperfectInformation):
            raise InputError(f"algo=dqn is for games that hide nothing, unlike {game.name}")
        if self.algo.kind == "dqn" and typical_points(game):
            raise InputError(f"algo=dqn is for returns from -1 to 1, and {game.name} pays points")
        if self.algo.auxiliary_value_share and not isinstance(game, AuxiliaryValues):
            raise InputError(f"algo.auxiliary_value_share is not for {game.name}")
        if self.net.kind == "own" and self.net_code() is None:
            raise InputError("name a network of your own as net=FILE.py")
        if self.inference.backend not in (backends := ["auto", *self.net.backends]):
            has_conv = self.net.kind == "sparse" and self.inference.backend.startswith("onnx")
            raise InputError(
                f"this network does not run in inference.backend={self.inference.backend};"
                f" choose one of {', '.join(backends)}" + ", or add net=conv" * has_conv
            )
        if self.actors.device == "cuda" and (needs := self._why_not_resident()):
            raise InputError(f"actors.device=cuda needs {needs}")
        if self.actors.device == "cuda" and self.inference.backend not in ("auto", "torch-cuda"):
            raise InputError(
                "actors.device=cuda runs the network in torch; set inference.backend=auto"
            )
        if self.search.kind == "best_first" and not isinstance(game, ExactCoverPuzzle):
            raise InputError(f"search.kind=best_first needs an exact-cover puzzle, not {game.name}")
        self.reward.require_behaviour(game, self.reward.behaviour, "in the run")
        if game.players > 1 and game.levels > 1:
            opponents = [*map(short_name, self.evaluation.opponents)]
            check_choice("curriculum.baseline", short_name(self.curriculum.baseline), opponents)
        node_bytes = 80 + 24 * min(self.search.children, game.actions)
        tree_bytes = self.actors.games * (self.search.simulations + 1) * node_bytes
        if tree_bytes > _MOST_TREE_BYTES:
            raise InputError(
                f"actors.games x search.simulations needs {tree_bytes / 2**30:.0f} GB of trees"
                f" an actor; the limit is {_MOST_TREE_BYTES // 2**30} GB"
            )


def _require_distinct(key: str, names: list[str]) -> None:
    """Two files of one name would have one copy in the run's folder."""
    paths: dict[str, Path] = {}
    for name in names:
        stem = re.split("[:@]", short_name(name))[0]
        if paths.setdefault(stem, Path(name).parent) != Path(name).parent:
            raise InputError(f"{key} has two named {shown(stem)}; rename one")
