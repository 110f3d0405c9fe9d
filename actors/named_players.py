"""Players with no network, looked up by name: the built-in ones, a game's own and a user's."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from functools import partial

import numpy as np

from zerodojo.actors import players
from zerodojo.actors.players import rollouts_player
from zerodojo.actors.search.result import SearchResult
from zerodojo.base.errors import InputError
from zerodojo.base.plugins import Plugin, is_plugin
from zerodojo.games.game import Array, Game
from zerodojo.games.moves import offer_at_random, random_moves
from zerodojo.games.peeking import refuse_peeking
from zerodojo.games.powers import Baselines, ImperfectInformation

_MODEL_NAMES = ("shipped", "untrained", "previous")


class Player(ABC):
    """A player of your own. Its constructor takes no arguments."""

    @abstractmethod
    def choose(self, game: Game, states: Array, rng: np.random.Generator) -> Array:
        """A legal move [N] for each of the unfinished `states` [N, S].

        The states are of separate games, and of other games from one call to the next.
        Whatever the player to move cannot see has been drawn anew.
        """


class RandomPlayer(Player):
    def choose(self, game: Game, states: Array, rng: np.random.Generator) -> Array:
        return random_moves(game.legal(states), rng)


class _Seated:
    """Gives a `Player` its game, and checks its moves."""

    def __init__(self, source: Player | Plugin, game: Game, rng: np.random.Generator) -> None:
        self._plugin = source if isinstance(source, Plugin) else None
        self._player = source.make(Player) if isinstance(source, Plugin) else source  # type: ignore[type-abstract]
        self._game, self._rng = game, rng

    def choose(self, states: Array) -> SearchResult:
        game, rng, choose = self._game, self._rng, self._player.choose
        states = offer_at_random(game, states, rng)
        seen = game.resample(states, rng) if isinstance(game, ImperfectInformation) else states
        with self._plugin.blaming(choose) if self._plugin else nullcontext():
            moves = _checked(game.legal(states), np.asarray(choose(game, seen.copy(), rng)))
        return SearchResult.plain(states, moves)


def _checked(legal: Array, moves: Array) -> Array:
    count, actions = legal.shape
    if moves.shape != (count,) or moves.dtype.kind not in "iu":
        raise InputError(
            f"choose must give one whole number for each state, in the shape ({count},),"
            f" not {moves.dtype} in the shape {moves.shape}"
        )
    allowed = (moves >= 0) & (moves < actions) & legal[np.arange(count), moves % actions]
    if not allowed.all():
        row = allowed.argmin()
        raise InputError(f"choose gave the move {moves[row]}, which is not legal in states[{row}]")
    return moves.astype(np.int64)


class _GamesBaseline:
    def __init__(self, name: str, game: Baselines, rng: np.random.Generator) -> None:
        self._name, self._game, self._rng = name, game, rng

    def choose(self, states: Array) -> SearchResult:
        return SearchResult.plain(*self._game.baseline_moves(self._name, states, self._rng))


def _built_in(game: Game) -> dict[str, Callable[[np.random.Generator], players.Player]]:
    makers: dict[str, Callable[[np.random.Generator], players.Player]] = {
        "random": partial(_Seated, RandomPlayer(), game),
        "rollouts": partial(rollouts_player, game),
    }
    if isinstance(game, Baselines):
        makers |= {name: partial(_GamesBaseline, name, game) for name in game.baseline_names}
    return makers


def baselines_of(game: Game) -> tuple[str, ...]:
    return tuple(_built_in(game))


def is_named_player(game: Game, name: str) -> bool:
    """As opposed to a model."""
    return name in _built_in(game) or (name not in _MODEL_NAMES and is_plugin("player", name))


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
    own = (name for name in names if name not in _built_in(game) and is_named_player(game, name))
    return {name: Plugin.find("player", name) for name in own}


def named_player(
    game: Game, who: str | Plugin | Player, rng: np.random.Generator
) -> players.Player:
    """A name is a baseline's, `FILE.py`, `FILE.py:CLASS`, a folder's or an entry point's."""
    refuse_peeking(game)
    if not isinstance(who, str):
        return _Seated(who, game, rng)
    maker = _built_in(game).get(who)
    return maker(rng) if maker else _Seated(Plugin.find("player", who), game, rng)
