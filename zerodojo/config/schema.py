"""The whole configuration of a run. Each part owns its own section."""

from dataclasses import dataclass, field

from actors.inference.settings import InferenceSettings
from actors.search.settings import SearchSettings
from actors.settings import ActorSettings, EvaluationSettings
from games.checks import check_choice, check_range
from games.errors import InputError
from games.game import Game
from games.registry import make_game
from learner.nets.settings import NetSettings
from learner.replay.settings import ReplaySettings
from learner.settings import AlgoSettings, LearnerSettings
from zerodojo.curriculum import CurriculumSettings

FORMAT = 1
DEFAULT_MINUTES = 10.0
_MOST_TREE_BYTES = 8 * 2**30


@dataclass
class GameSettings:
    name: str = "???"


@dataclass
class RunSettings:
    dir: str | None = None
    keep_checkpoints: int = 3
    log_seconds: float = 5.0


@dataclass
class StopSettings:
    minutes: float | None = None
    steps: int | None = None


@dataclass
class ClusterSettings:
    kind: str = "local"
    address: str = "auto"


@dataclass
class WandbSettings:
    mode: str = "auto"
    project: str = "zerodojo"
    entity: str | None = None
    group: str | None = None


@dataclass
class Config:
    format: int = FORMAT
    seed: int = 0
    game: GameSettings = field(default_factory=GameSettings)
    run: RunSettings = field(default_factory=RunSettings)
    stop: StopSettings = field(default_factory=StopSettings)
    cluster: ClusterSettings = field(default_factory=ClusterSettings)
    net: NetSettings = field(default_factory=NetSettings)
    search: SearchSettings = field(default_factory=SearchSettings)
    actors: ActorSettings = field(default_factory=ActorSettings)
    inference: InferenceSettings = field(default_factory=InferenceSettings)
    algo: AlgoSettings = field(default_factory=AlgoSettings)
    learner: LearnerSettings = field(default_factory=LearnerSettings)
    replay: ReplaySettings = field(default_factory=ReplaySettings)
    curriculum: CurriculumSettings = field(default_factory=CurriculumSettings)
    evaluation: EvaluationSettings = field(default_factory=EvaluationSettings)
    wandb: WandbSettings = field(default_factory=WandbSettings)

    @property
    def reproducible(self) -> bool:
        """Whether nothing that shapes the weights may depend on the time."""
        return self.cluster.kind == "inline" and self.stop.steps is not None

    def check(self) -> None:
        """Refuse values that have the right type but cannot work."""
        game = make_game(self.game.name)
        check_range("format", self.format, 1, FORMAT)
        check_range("seed", self.seed, 0, 2**32 - 1)
        check_range("run.keep_checkpoints", self.run.keep_checkpoints, 2)
        check_range("run.log_seconds", self.run.log_seconds, 0.1)
        check_range("stop.minutes", self.stop.minutes, 0.001)
        check_range("stop.steps", self.stop.steps, 1)
        check_choice("cluster.kind", self.cluster.kind, ("local", "attach", "inline"))
        check_choice("wandb.mode", self.wandb.mode, ("auto", "online", "offline", "disabled"))
        self.net.check(game)
        self.curriculum.check(game.levels)
        parts = self.search, self.actors, self.inference, self.algo, self.learner, self.replay
        for part in (*parts, self.evaluation):
            part.check()
        self._check_combinations(game)

    def _check_combinations(self, game: Game) -> None:
        if self.cluster.kind == "attach" and self.replay.url is None:
            raise InputError("cluster=attach needs replay.url, a Redis that every node can reach")
        if self.cluster.kind == "inline" and self.actors.count > 1:
            raise InputError(f"actors.count is {self.actors.count}, but cluster=inline has one")
        if game.players > 1 and game.levels > 1:
            check_choice("curriculum.baseline", self.curriculum.baseline, self.evaluation.opponents)
        node_bytes = 80 + 24 * min(self.search.children, game.actions)
        tree_bytes = self.actors.games * (self.search.simulations + 1) * node_bytes
        if tree_bytes > _MOST_TREE_BYTES:
            raise InputError(
                f"actors.games x search.simulations needs {tree_bytes / 2**30:.0f} GB of trees"
                f" an actor; the limit is {_MOST_TREE_BYTES // 2**30} GB"
            )
