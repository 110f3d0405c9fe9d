"""`analyze` and `match`, and what they give."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from zerodojo.actors.match import play_match
from zerodojo.actors.players import Player
from zerodojo.actors.search.settings import MAX_SIMULATIONS
from zerodojo.actors.settings import baselines_of
from zerodojo.actors.strength import match_figures
from zerodojo.analysis import analyze_states
from zerodojo.api.matches import MatchResult
from zerodojo.api.models import Source, blaming, load_for
from zerodojo.api.positions import Position, as_position
from zerodojo.base.checks import check_range
from zerodojo.base.errors import InputError
from zerodojo.games.game import Game
from zerodojo.games.registry import make_game
from zerodojo.models import load_player

_MOST_GAMES = 100_000


@dataclass(frozen=True)
class Analysis:
    best: Any
    """In the notation of `zerodojo analyze`; None when the game is over."""
    value: float | None
    """From -1 to 1, for the player to move. None where the player has no opinion."""
    line: list[str]
    """The play that the search expects."""
    policy: dict[str, float]
    """Each move's share of the search, the largest first."""


def analyze(
    game: str,
    position: str | Position,
    *,
    player: Source = "shipped",
    simulations: int = 200,
    seed: int = 0,
) -> Analysis:
    """What a player, which is a model or a baseline's name, makes of one position."""
    position = as_position(game, position)
    rules = position._game
    agent = _player(rules, player, simulations, [seed], one_game=True, explain=True)
    (found,) = analyze_states(rules, agent, position._state[None])
    return Analysis(found["best"], found["value"], found["line"], found["policy"])


def match(
    game: str, a: Source, b: Source, *, games: int = 100, simulations: int = 200, seed: int = 0
) -> MatchResult:
    """Play `a` against `b` from varied openings, as `zerodojo match` does."""
    rules = make_game(game)
    if rules.players == 1:
        raise InputError(f"{game} has one player, so there is no match to play")
    check_range("games", games, 1, _MOST_GAMES)
    players = (_player(rules, one, simulations, [seed, side]) for side, one in enumerate((a, b), 1))
    first, second = players
    result = play_match(rules, first, second, games, np.random.default_rng(seed), rules.levels)
    return MatchResult(**match_figures(result))


def _player(game: Game, who: Source, simulations: int, seed: list[int], **options: Any) -> Player:
    check_range("simulations", simulations, 0, MAX_SIMULATIONS)
    check_range("seed", seed[0], 0)
    chosen = who if who in baselines_of(game) else load_for(game, who)
    with blaming(chosen):
        return load_player(game, os.fspath(chosen), simulations, seed, **options)
