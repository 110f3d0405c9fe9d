"""The settings under `actors` and `evaluation`."""

from dataclasses import dataclass, field
from typing import Annotated

from zerodojo.base.checks import Range, Share, check_choice, check_range
from zerodojo.games.game import Game

BASELINES = ("random", "rollouts")


def baselines_of(game: Game) -> tuple[str, ...]:
    return (*BASELINES, *game.baseline_names)


@dataclass
class ActorSettings:
    count: Annotated[int, Range(0)] = 0
    per_gpu: Annotated[int, Range(1, 100)] = 4
    lanes: int = 1
    games: Annotated[int, Range(1, 65_536)] = 256
    opening_share: Share = 0.0
    opening_moves: Annotated[int, Range(0, 10_000)] = 0
    forced_share: Share = 0.25
    retries: Annotated[int, Range(0, 1_000)] = 0
    random_steps: Annotated[int, Range(0)] = 0

    def check(self) -> None:
        check_range("actors.lanes", self.lanes, 1, min(8, self.games))


@dataclass
class EvaluationSettings:
    every_seconds: Annotated[float, Range(0.1)] = 60.0
    games: Annotated[int, Range(0, 100_000)] = 40
    final_games: Annotated[int, Range(0, 100_000)] = 100
    simulations: Annotated[int, Range(0, 100_000)] = 16
    opponents: list[str] = field(default_factory=lambda: [*BASELINES, "untrained", "previous"])

    def check(self, game: Game) -> None:
        known = (*baselines_of(game), "untrained", "previous")
        for opponent in self.opponents:
            check_choice("evaluation.opponents", opponent, known)
