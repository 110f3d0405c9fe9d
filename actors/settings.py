"""The settings under `actors` and `evaluation`, and all that a self-play actor is told."""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np

from zerodojo.actors.inference.chooser import (
    BackendChooser,
    FetchWeights,
    InferenceSettings,
    LocalNetwork,
)
from zerodojo.actors.play.names import baselines_of, named_player, names_a_model, own_players
from zerodojo.actors.search.interface import SearchSettings
from zerodojo.base.checks import OneOf, Range, Share, check_choice, check_range
from zerodojo.base.errors import InputError
from zerodojo.base.plugins import Plugin
from zerodojo.games.exact_cover.shaping import RewardSettings
from zerodojo.games.game import Game
from zerodojo.games.play.chance import first_turns
from zerodojo.games.powers import FewerPlayers, ImperfectInformation
from zerodojo.learner.nets.settings import NetSettings

_RESIDENT_BACKENDS: dict[str | None, str] = {"cpu": "torch", "cuda": "torch-cuda"}


@dataclass
class ActorSettings:
    count: Annotated[int, Range(0)] = 0
    device: Annotated[str, OneOf("auto", "cpu", "cuda")] = "auto"
    per_gpu: Annotated[int, Range(1, 100)] = 4
    lanes: int = 1
    games: Annotated[int, Range(0, 2**18)] = 256
    opening_share: Share = 0.0
    opening_moves: Annotated[int, Range(0, 10_000)] = 0
    opening_tries: Annotated[int, Range(1, 1_000)] = 1
    cut_off_after: Annotated[int, Range(0)] = 0
    forced_share: Share = 0.25
    retries: Annotated[int, Range(0, 1_000)] = 0
    random_steps: Annotated[int, Range(0)] = 0
    player_counts: list[int] = field(default_factory=list)
    reanalysis: Annotated[float, Range(0, 0.95)] = 0.0
    earlier_share: Share = 0.0
    taste: Annotated[float, Range(0, 100)] = 0.0

    @property
    def has_styles(self) -> bool:
        return bool(self.earlier_share or self.taste)

    def check(self, game: Game) -> None:
        if self.player_counts and not isinstance(game, FewerPlayers):
            raise InputError(f"actors.player_counts is not for {game.name}")
        if self.has_styles and not (isinstance(game, ImperfectInformation) and game.players > 1):
            raise InputError(f"actors.earlier_share and actors.taste are not for {game.name}")
        for count in self.player_counts:
            check_range("each of actors.player_counts, by game.players,", count, 2, game.players)
        check_range("actors.lanes", self.lanes, 1, min(8, self.games or 8))


@dataclass(frozen=True)
class WorkerJob:
    actors: ActorSettings
    search: SearchSettings
    inference: InferenceSettings
    seed: int
    reproducible: bool = False
    reward: RewardSettings = field(default_factory=RewardSettings)
    reward_source: Plugin | None = None
    net_code: Plugin | None = None
    served_net: NetSettings | None = None
    """The network that inference servers run, if the actors leave it to them."""
    resident: str | None = None
    """The device on which compiled games stay with their network. No server is then asked."""
    whole_episodes: bool = False
    """Whether a game is sent in one piece, and with all its forced moves."""

    def own_network(self, game: Game, fetch: FetchWeights) -> LocalNetwork:
        backend = _RESIDENT_BACKENDS.get(self.resident, self.inference.backend)
        chooser = BackendChooser(game, backend, timed=not self.reproducible)
        return LocalNetwork(chooser, fetch, self.net_code)


@dataclass
class EvaluationSettings:
    every_seconds: Annotated[float, Range(0.1)] = 60.0
    share: Annotated[float, Range(0.001, 1)] = 0.2
    games: Annotated[int, Range(0, 100_000)] = 40
    final_games: Annotated[int, Range(0, 100_000)] = 100
    simulations: Annotated[int, Range(0, 100_000)] = 16
    pool: Annotated[int, Range(0, 1_000)] = 10
    opponents: list[str] = field(
        default_factory=lambda: ["random", "rollouts", "untrained", "previous"]
    )

    def check(self, game: Game) -> None:
        known = (*baselines_of(game), "untrained", "previous")
        own = own_players(game, self.opponents)
        for opponent in self.opponents:
            if opponent not in own:
                if not names_a_model(game, opponent):
                    check_choice("evaluation.opponents", opponent, (*known, "FILE.py", "MODEL"))
            elif game.players > 1:
                # A fault in the player must not wait for the run's first evaluation.
                rng = np.random.default_rng(0)
                states = first_turns(game, 1, 2, rng)
                named_player(game, own[opponent], rng).decisions(game, states, rng)
