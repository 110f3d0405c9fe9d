"""Players with no network, looked up by name: the built-in ones, a game's own and a user's."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass

from numpy.random import Generator, default_rng

from zerodojo.actors.play.players import PLAYOUTS, Player, rollouts_player
from zerodojo.actors.search.interface import SearchResult
from zerodojo.base.plugins import Plugin, is_plugin
from zerodojo.games.checks.peeking import refuse_peeking
from zerodojo.games.game import CODE, Array, Game
from zerodojo.games.play.moves import random_moves
from zerodojo.games.powers import Baselines

ROLLOUTS = "rollouts"
_MODEL_NAMES = ("shipped", "untrained", "previous")


class RandomPlayer(Player):
    def choose(self, game: Game, states: Array, rng: Generator) -> Array:
        return random_moves(game.legal(states), rng)


@dataclass
class BaselinePlayer(Player):
    """One of a game's `Baselines`, which offers its own candidate moves."""

    name: str

    def choose(self, game: Game, states: Array, rng: Generator) -> Array:
        return self.decisions(game, states, rng).moves

    def decisions(self, game: Game, states: Array, rng: Generator | None = None) -> SearchResult:
        assert isinstance(game, Baselines)
        return SearchResult.plain(*game.baseline_moves(self.name, states, default_rng(rng)))


def baselines_of(game: Game) -> tuple[str, ...]:
    return "random", ROLLOUTS, *(game.baseline_names if isinstance(game, Baselines) else ())


def is_named_player(game: Game, name: str) -> bool:
    """As opposed to a model."""
    return name in baselines_of(game) or (name not in _MODEL_NAMES and is_plugin("player", name))


def split_simulations(name: str) -> tuple[str, int | None]:
    """`P` and `N` of `P@N`."""
    found = None if os.path.exists(name) else re.fullmatch(r"(.+)@([0-9]{1,9})", name)
    return (found[1], int(found[2])) if found else (name, None)


def names_a_model(game: Game, name: str) -> bool:
    """One that is shipped or is on the disk, perhaps as `P@N`."""
    source = split_simulations(name)[0]
    is_there = source not in _MODEL_NAMES and os.path.exists(os.path.expanduser(source))
    return source == "shipped" or (is_there and not is_named_player(game, source))


def own_players(game: Game, names: Iterable[str]) -> dict[str, Plugin]:
    """The code of those that are a user's, to send to where there is no copy of it."""
    own = (name for name in names if name not in baselines_of(game) and is_named_player(game, name))
    return {name: Plugin.find("player", name) for name in own}


def named_player(game: Game, who: str | Plugin | Player, rng: Generator) -> Player:
    """A name is a baseline's, `rollouts@N`, `FILE.py[:CLASS]`, a folder's or an entry point's."""
    refuse_peeking(game)
    if isinstance(who, str):
        name, playouts = split_simulations(who)
        if name == ROLLOUTS:
            return rollouts_player(game, rng, playouts or PLAYOUTS)
        if name in baselines_of(game):
            return RandomPlayer() if name == "random" else BaselinePlayer(name)
        who = Plugin.find("player", who)
    if isinstance(who, Player):
        return who
    player = who.make(Player)  # type: ignore[type-abstract]
    vars(player)[CODE] = who
    return player
