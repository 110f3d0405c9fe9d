"""What the driver needs from a cluster, and the jobs that it hands out."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Protocol

from zerodojo.actors.arena.arena import ArenaJob
from zerodojo.actors.play.names import own_players
from zerodojo.actors.search.interface import GREEDY
from zerodojo.actors.settings import WorkerJob
from zerodojo.base.errors import InputError
from zerodojo.base.plugins import Plugin
from zerodojo.games.game import BEHAVIOUR, Game
from zerodojo.games.registry import game_names, own_game
from zerodojo.learner.nets.settings import has_board
from zerodojo.learner.settings import Duration, LearnerJob
from zerodojo.run.cluster.capacity import learner_workers
from zerodojo.run.config.schema import Config, GameSettings
from zerodojo.run.folder import short_name
from zerodojo.run.hangs.guards import patience_of
from zerodojo.run.hangs.stuck import Patience
from zerodojo.run.models import fixed_models
from zerodojo.store.backend import StoreAddress
from zerodojo.store.store import ControlState, Store


@dataclass(frozen=True)
class Jobs:
    game: GameSettings
    store: StoreAddress
    learner: LearnerJob
    worker: WorkerJob
    evaluator: ArenaJob
    on_one_machine: bool
    game_file: Plugin | None
    """It travels with the jobs, as other machines do not have it."""
    patience: Patience

    def make_game(self) -> Game:
        game = own_game(self.game_file, self.game.params) if self.game_file else self.game.make()
        vars(game)[BEHAVIOUR] = self.game.behaviour
        return game

    def resident_on(self, device: str | None) -> "Jobs":
        return replace(self, worker=replace(self.worker, resident=device))


class WorkerGroup(Protocol):
    """The learner, the actors and the evaluator of one run."""

    learner_threads: int

    @property
    def actor_count(self) -> int: ...

    def start(self, jobs: Jobs, store: Store) -> None:
        """`store` is the driver's own connection."""

    def advance(self) -> bool:
        """Work or wait for a moment. False once the learner has saved its last checkpoint."""

    def direct(self, control: ControlState, totals: Mapping[str, float]) -> ControlState:
        """The control state with the group's own part, from the workers' totals since the start."""

    def evaluate_final(self) -> bool:
        """After the order to stop: work or wait for a moment. False once the result is out."""

    def salvage(self) -> None:
        """After a failure and the order to stop: let a learner that still works save."""

    def close(self) -> None: ...


def make_jobs(
    config: Config, store: StoreAddress, duration: Duration, threads: int, measure_untrained: bool
) -> Jobs:
    inline = config.cluster.kind == "inline"
    game, code = config.game.make(), config.net_code()
    learner = LearnerJob(
        replace(config.net, source=None),
        # The search backs up outcomes, which are not on the scale of shaped returns.
        replace(config.algo, search_value_share=0.0) if config.reward.active else config.algo,
        replace(config.learner, builders=_builders(config), workers=learner_workers(config)),
        # In one process neither side can idle, so the ratio can be exact.
        replace(config.replay, url=None, tolerance=1.0 if inline else config.replay.tolerance),
        duration,
        min(config.search.children, game.actions),
        config.seed,
        threads,
        config.reproducible,
        code,
        config.resident_device(False) == "cpu",
        algo_code=config.code_in("algo"),
        forced_share=config.actors.forced_share,
    )
    search = config.search.with_code(config.code_in("search"))
    worker = WorkerJob(
        config.actors,
        replace(search, kind=GREEDY) if config.algo.kind == "dqn" else search,
        replace(config.inference, backend=config.backend),
        config.seed,
        config.reproducible,
        config.reward,
        config.reward.source(),
        code,
        learner.net if config.shares_inference else None,
        config.resident_device(False),
        whole_episodes=_has_targets(game, learner),
    )
    opponents = config.evaluation.opponents
    evaluation = replace(config.evaluation, opponents=[*map(short_name, opponents)])
    players = {short_name(name): one for name, one in own_players(game, opponents).items()}
    evaluator = ArenaJob(
        evaluation,
        config.seed,
        measure_untrained,
        players,
        code,
        duration.seconds,
        config.reproducible,
        config.backend == "torch-cuda" and (inline or config.shares_inference),
        config.search.children,
        {short_name(name): one for name, one in fixed_models(game, opponents).items()},
    )
    is_local = config.cluster.kind != "attach"
    file = Plugin.find("game", config.game.file) if config.game.file else None
    return Jobs(
        config.game, store, learner, worker, evaluator, is_local, file, patience_of(config.run)
    )


def _has_targets(game: Game, job: LearnerJob) -> bool:
    if job.algo_code is None:
        return False
    from zerodojo.learner.own_algorithm import OwnAlgorithm  # noqa: PLC0415 - torch is slow to load

    return bool(OwnAlgorithm(game, job).target_fields)


def _builders(config: Config) -> int | None:
    """Unless asked, no threads share a user's game, which may have one board to work on."""
    is_shareable = config.game.source is None and config.learner.workers == 1
    automatic = None if is_shareable and not config.reproducible else 0
    return automatic if config.learner.builders is None else config.learner.builders


def check_resources(config: Config, cores: int, gpus: int, memory_bytes: float) -> None:
    """Ray would wait for ever, and in silence, for what it does not have."""
    for key, wanted in (
        ("actors.count", config.actors.count),
        ("learner.threads", config.learner.threads),
        ("learner.workers", config.learner.workers),
    ):
        if wanted > cores:
            raise InputError(f"{key} is {wanted}, but the cluster has {cores} CPUs")
    if gpus and config.learner.device != "cpu" and learner_workers(config) > gpus:
        raise InputError(f"learner.workers is {config.learner.workers}, but there are {gpus} GPUs")
    keys = {"learner.device": config.learner.device, "actors.device": config.actors.device}
    for key, value in (keys | {"inference.backend": config.backend}).items():
        if "cuda" in value and not gpus:
            fix = "; actors.device=cpu learner.device=cpu runs the same on the CPU"
            fix *= config.resident_device(False) is not None
            raise InputError(f"{key} is {value}, but the cluster has no GPU{fix}")
    if config.replay.max_mb * 2**20 > memory_bytes:
        raise InputError(
            f"replay.max_mb is {config.replay.max_mb:,.0f}, but no node has more than"
            f" {memory_bytes / 2**20:,.0f} MB of memory"
        )


def gpu_advice(config: Config, gpus: int) -> str | None:
    """For a run that leaves most of a GPU unused, the preset that would not."""
    if (
        not gpus
        or config.backend == "torch-cuda"
        or "cpu" in (config.actors.device, config.learner.device)
    ):
        return None
    if config.game.name in game_names():
        return f"To use the GPU fully, train game={config.game.name}_gpu."
    return "To use the GPU fully, add net=conv_gpu." if has_board(config.game.make()) else None
