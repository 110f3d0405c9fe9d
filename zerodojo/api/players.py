"""Where a name becomes a player: a model, a baseline, a user's own, or another program."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zerodojo.actors import players
from zerodojo.actors.model_player import Budget, model_player
from zerodojo.actors.named_players import Player, is_named_player, named_player, split_simulations
from zerodojo.actors.negotiators import Negotiator, RandomNegotiator, ValueNegotiator
from zerodojo.actors.search.settings import MAX_SIMULATIONS
from zerodojo.api.models import Model, Source, playable
from zerodojo.api.options import option
from zerodojo.base.checks import check_range
from zerodojo.base.errors import InputError
from zerodojo.base.plugins import names_code
from zerodojo.games.game import Game
from zerodojo.interop.gomocup.opponent import GomocupPlayer
from zerodojo.interop.gomocup.swap2_asker import Swap2Asker
from zerodojo.interop.gtp import GtpPlayer
from zerodojo.interop.process import EnginePlayer, split_command

DEFAULT_SIMULATIONS = 200
_ROLLOUTS = "rollouts"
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
    source = _split(who)[0]
    return "untrained" if isinstance(source, Player) else source


def side_of(game: Game, who: Who, budget: Budget) -> Side:
    """`P@N` is `P` with N simulations a move, and no clock. A model is read now, and stays so."""
    player, simulations = _split(who)
    if isinstance(player, os.PathLike) and names_code(os.fspath(player)):
        player = os.fspath(player)
    if isinstance(player, str) and is_named_player(game, player):
        if simulations is not None and player != _ROLLOUTS:
            raise InputError(f"{player} has no number of simulations to set")
        check_range(f"the playouts of {who}", simulations, 1, MAX_SIMULATIONS)
        return Side(player if simulations is None else who, budget)
    if isinstance(player, Player) or _engine_of(who):
        return Side(who, budget)
    model = player if isinstance(player, Model) else Model(playable(game, player)[0])
    return Side(model, budget if simulations is None else budget_of(simulations))


def load_player(
    game: Game,
    who: Who,
    budget: Budget,
    rng: np.random.Generator,
    one_game: bool = False,
    explain: bool = False,
) -> players.Player:
    who, budget = side_of(game, who, budget)
    name, playouts = _split(who)
    if playouts is not None and name == _ROLLOUTS:
        return players.rollouts_player(game, rng, playouts)
    if isinstance(who, Player) or (isinstance(who, str) and is_named_player(game, who)):
        return named_player(game, who, rng)
    return model_player(game, *playable(game, who), budget, rng, one_game, explain)


def load_negotiator(
    game: Game,
    who: Who,
    budget: Budget,
    rng: np.random.Generator,
    loaded: players.Player | None = None,
) -> Negotiator:
    """Who acts for a player under an opening rule. `loaded` is the player, if it is at hand.

    A player with no values would place its best stones, and lose them to a swap. So the shipped
    model acts for it, and for an engine that does not speak the rule.
    """
    who, budget = side_of(game, who, budget)
    if who == "random":
        return RandomNegotiator(rng)
    is_model = isinstance(who, Model)
    if not is_model:
        who, budget = "shipped", Budget(DEFAULT_SIMULATIONS)
    player = loaded if is_model and loaded else load_player(game, who, budget, rng)
    assert isinstance(player, players.SearchPlayer)
    negotiator = ValueNegotiator(player, rng)
    return Swap2Asker(loaded, negotiator) if isinstance(loaded, GomocupPlayer) else negotiator


def opens_for_itself(game: Game, side: Side) -> bool:
    who = side_of(game, *side).player
    return isinstance(who, Model) or who == "random"


def start_engine(game: Game, side: Side) -> EnginePlayer | None:
    engine = _engine_of(side.player)
    options = {"threads": side.budget.threads} if engine and engine[0] is GomocupPlayer else {}
    return engine[0](game, engine[1], side.budget.seconds, **options) if engine else None


def speaks_gtp(who: Who) -> bool:
    return (engine := _engine_of(who)) is not None and engine[0] is GtpPlayer


def _engine_of(who: Who) -> tuple[Callable[..., EnginePlayer], list[str]] | None:
    """For `engine:COMMAND`, `gtp:COMMAND`, or a program whose name starts with `pbrain-`."""
    if isinstance(who, Player | Model):
        return None
    protocol, colon, command = os.fspath(who).partition(":")
    if colon and protocol in _PROTOCOLS:
        return _PROTOCOLS[protocol], split_command(command)
    path = Path(who).expanduser()
    is_model = path.is_dir() or Path(split_simulations(str(path))[0]).suffix == ".safetensors"
    return (
        (GomocupPlayer, [str(path)]) if path.name.startswith("pbrain-") and not is_model else None
    )


def _split(who: Who) -> tuple[Who, int | None]:
    return split_simulations(who) if isinstance(who, str) else (who, None)
