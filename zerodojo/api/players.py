"""Where a name becomes a player: a model, a baseline, a user's own, or another program."""

import os
import shlex
from pathlib import Path
from typing import NamedTuple

from numpy.random import Generator, default_rng

from zerodojo.actors.arena.negotiators import Negotiator, RandomNegotiator, ValueNegotiator
from zerodojo.actors.play.evaluator import Evaluator
from zerodojo.actors.play.names import ROLLOUTS, is_named_player, named_player, split_simulations
from zerodojo.actors.play.players import DEFAULT_SIMULATIONS as DEFAULT_SIMULATIONS
from zerodojo.actors.play.players import Budget, Player, TreePlayer, model_player
from zerodojo.actors.search.interface import MAX_SIMULATIONS, most_simulations
from zerodojo.api import check_option
from zerodojo.api.models import Model, Source, evaluator_of, playable, selection_in
from zerodojo.base.checks import check_range
from zerodojo.base.errors import InputError
from zerodojo.base.plugins import names_code
from zerodojo.base.timing import usable_cores
from zerodojo.games.game import Game
from zerodojo.interop.gomocup.opponent import GomocupPlayer, Swap2Negotiator
from zerodojo.interop.gtp.opponent import GtpPlayer
from zerodojo.interop.process import EnginePlayer, split_command
from zerodojo.interop.uci.opponent import UciPlayer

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
    check_option("simulations", simulations, 0, MAX_SIMULATIONS)
    check_option("seconds", seconds, 0.001, 3_600)
    check_option("threads", threads, 1, 256)
    most = default if seconds is None else most_simulations(threads or usable_cores(), seconds)
    return Budget(most if simulations is None else simulations, seconds, threads)


def seeded(seed: int | None) -> Generator:
    check_option("seed", seed, 0)
    return default_rng(seed)


def model_of(who: Who) -> Source:
    """What to look for a model under: `P` of `P@N`."""
    source = _split(who)[0]
    return (
        source if isinstance(source, Evaluator) or not isinstance(source, Player) else "untrained"
    )


def side_of(game: Game, who: Who, budget: Budget) -> Side:
    """`P@N` is `P` with N simulations a move, and no clock. A model is read now, and stays so."""
    if isinstance(who, os.PathLike) and names_code(os.fspath(who)):
        who = os.fspath(who)
    name, simulations = _split(who)
    if isinstance(name, str) and is_named_player(game, name):
        if simulations is not None and name != ROLLOUTS:
            raise InputError(f"{name} has no number of simulations to set")
        check_range(f"the playouts of {who}", simulations, 1, MAX_SIMULATIONS)
    elif not isinstance(name, Player | Model) and not engine_of(who):
        who = evaluator_of(name) or Model(playable(game, name)[0], selection_in(name))
        budget = budget if simulations is None else budget_of(simulations)
    return Side(who, budget)


def load_player(game: Game, who: Who, budget: Budget, rng: Generator, **options: bool) -> Player:
    """The `options` are for a model, and are those of `network_player`."""
    who, budget = side_of(game, who, budget)
    if isinstance(who, os.PathLike) or engine_of(who):
        raise InputError("an outside engine plays only in a match or a tournament")
    player = who if isinstance(who, Model) else named_player(game, who, rng)
    if not isinstance(player, Model | Evaluator):
        return player
    (model, network), selection = playable(game, player), selection_in(player)
    return model_player(game, model, network, budget, rng=rng, selection=selection, **options)


def load_negotiator(
    game: Game, who: Who, budget: Budget, rng: Generator, loaded: Player | None = None
) -> Negotiator:
    """Who acts for a player under an opening rule. `loaded` is the player, if it is at hand.

    A player with no values would place its best stones, and lose them to a swap. So the shipped
    model acts for it, and for an engine that does not speak the rule.
    """
    who, budget = side_of(game, who, budget)
    if who == "random":
        return RandomNegotiator(rng)
    if isinstance(who, Model | Evaluator):
        player = loaded or load_player(game, who, budget, rng)
    else:
        player = load_player(game, "shipped", Budget(DEFAULT_SIMULATIONS), rng)
    assert isinstance(player, TreePlayer)
    negotiator = ValueNegotiator(player, rng)
    return Swap2Negotiator(loaded, negotiator) if isinstance(loaded, GomocupPlayer) else negotiator


def start_engine(game: Game, who: Who, budget: Budget) -> EnginePlayer | None:
    match engine_of(who):
        case "gtp", command:
            return GtpPlayer(game, split_command(command), budget.seconds)
        case "uci", command:
            return UciPlayer(game, command, budget.seconds, budget.threads)
        case _, command:
            words = split_command(command)
            return GomocupPlayer(game, words, budget.seconds, threads=budget.threads)
    return None


def engine_of(who: Who) -> tuple[str, str] | None:
    """The protocol and the command of `engine:`, `gtp:` or `uci:COMMAND`, or of `pbrain-*`."""
    if isinstance(who, Player | Model):
        return None
    protocol, colon, command = os.fspath(who).partition(":")
    if colon and protocol in ("engine", "gtp", "uci"):
        return protocol, command
    path = Path(who).expanduser()
    is_model = path.is_dir() or Path(split_simulations(str(path))[0]).suffix == ".safetensors"
    command = shlex.quote(str(path))
    return ("engine", command) if path.name.startswith("pbrain-") and not is_model else None


def _split(who: Who) -> tuple[Who, int | None]:
    return split_simulations(who) if isinstance(who, str) else (who, None)
