"""Where a name becomes a player: a model, a baseline, a user's own, or another program."""

import os
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zerodojo.actors import players
from zerodojo.actors.model_player import Budget, model_player
from zerodojo.actors.named_players import Player, is_named_player, named_player
from zerodojo.actors.search.settings import MAX_SIMULATIONS
from zerodojo.api.models import Model, Source, playable
from zerodojo.api.options import option
from zerodojo.base.checks import check_range
from zerodojo.base.errors import InputError
from zerodojo.base.plugins import names_code
from zerodojo.games.game import Game
from zerodojo.interop.gomocup.opponent import GomocupPlayer
from zerodojo.interop.gtp import GtpPlayer
from zerodojo.interop.process import EnginePlayer, split_command

DEFAULT_SIMULATIONS = 200
_PROTOCOLS = {"engine": GomocupPlayer, "gtp": GtpPlayer}
Who = Source | Player


class Side(NamedTuple):
    player: Who
    budget: Budget


def budget_of(
    simulations: int | None,
    seconds: float | None = None,
    threads: int | None = None,
    default: int = DEFAULT_SIMULATIONS,
) -> Budget:
    """From what a user asked for. With no limit given, it is `default` simulations."""
    check_range(option("simulations"), simulations, 0, MAX_SIMULATIONS)
    check_range(option("seconds"), seconds, 0.001, 3_600)
    check_range(option("threads"), threads, 1, 256)
    most = default if seconds is None else MAX_SIMULATIONS
    return Budget(most if simulations is None else simulations, seconds, threads)


def model_of(who: Who) -> Source:
    """What to look for a model under: `P` of `P@N`."""
    if isinstance(who, Player):
        return "untrained"
    return found[1] if (found := _with_simulations(who)) else who


def load_player(
    game: Game,
    who: Who,
    budget: Budget,
    rng: np.random.Generator,
    one_game: bool = False,
    explain: bool = False,
) -> players.Player:
    """`P@N` is `P` with N simulations a move, and no clock."""
    if found := _with_simulations(who):
        who, budget = found[1], budget_of(int(found[2]))
        if is_named_player(game, who):
            raise InputError(f"{who} has no number of simulations to set")
    if isinstance(who, os.PathLike) and names_code(os.fspath(who)):
        who = os.fspath(who)
    if isinstance(who, Player) or (isinstance(who, str) and is_named_player(game, who)):
        return named_player(game, who, rng)
    return model_player(game, *playable(game, who), budget, rng, one_game, explain)


def start_engine(game: Game, side: Side) -> EnginePlayer | None:
    """For `engine:COMMAND`, `gtp:COMMAND`, or a program whose name starts with `pbrain-`."""
    if isinstance(side.player, Player | Model):
        return None
    protocol, colon, command = os.fspath(side.player).partition(":")
    if colon and protocol in _PROTOCOLS:
        return _PROTOCOLS[protocol](game, split_command(command), side.budget.seconds)
    path = Path(side.player).expanduser()
    if path.name.startswith("pbrain-") and not path.is_dir():
        return GomocupPlayer(game, [str(path)], side.budget.seconds)
    return None


def _with_simulations(who: Who) -> re.Match[str] | None:
    if not isinstance(who, str) or os.path.exists(who):
        return None
    return re.fullmatch(r"(.+)@([0-9]{1,9})", who)
