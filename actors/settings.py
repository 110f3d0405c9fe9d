"""The settings under `actors` and `evaluation`."""

from dataclasses import dataclass, field

from zerodojo.base.checks import check_choice, check_range
from zerodojo.games.game import Game

BASELINES = ("random", "rollouts")


def baselines_of(game: Game) -> tuple[str, ...]:
    return (*BASELINES, *game.baseline_names)


@dataclass
class ActorSettings:
    count: int = 0
    per_gpu: int = 4
    lanes: int = 1
    games: int = 256
    opening_share: float = 0.0
    opening_moves: int = 0
    forced_share: float = 0.25
    retries: int = 0
    random_steps: int = 0

    def check(self) -> None:
        check_range("actors.count", self.count, 0)
        check_range("actors.games", self.games, 1, 65_536)
        check_range("actors.per_gpu", self.per_gpu, 1, 100)
        check_range("actors.lanes", self.lanes, 1, min(8, self.games))
        check_range("actors.opening_share", self.opening_share, 0, 1)
        check_range("actors.opening_moves", self.opening_moves, 0, 10_000)
        check_range("actors.forced_share", self.forced_share, 0, 1)
        check_range("actors.retries", self.retries, 0, 1_000)
        check_range("actors.random_steps", self.random_steps, 0)


@dataclass
class EvaluationSettings:
    every_seconds: float = 60.0
    games: int = 40
    final_games: int = 100
    simulations: int = 16
    opponents: list[str] = field(default_factory=lambda: [*BASELINES, "untrained", "previous"])

    def check(self, game: Game) -> None:
        check_range("evaluation.every_seconds", self.every_seconds, 0.1)
        check_range("evaluation.games", self.games, 0, 100_000)
        check_range("evaluation.final_games", self.final_games, 0, 100_000)
        check_range("evaluation.simulations", self.simulations, 0, 100_000)
        known = (*baselines_of(game), "untrained", "previous")
        for opponent in self.opponents:
            check_choice("evaluation.opponents", opponent, known)
