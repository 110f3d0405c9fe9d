"""A game that the app was started with. Its code is read and checked once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from zerodojo.api.models import Model
from zerodojo.api.positions import level_to_play
from zerodojo.api.tabletop.style import style_of
from zerodojo.base.errors import InputError, RunFailed, cause_of, place_of
from zerodojo.base.faults import own_fault
from zerodojo.base.plugins import Plugin
from zerodojo.games.checks.conformance import faults_of_rules
from zerodojo.games.checks.peeking import refuse_peeking
from zerodojo.games.game import Game
from zerodojo.games.registry import game_names, make_game, own_game, split_params, takes_params
from zerodojo.run.config.overrides import as_override

MOST_GAMES = 20
_CHECKED_GAMES = 4


class GameFault(InputError):
    """A game's code raised an error."""


@contextmanager
def faults_named() -> Iterator[None]:
    """Whatever a game's code raises, even SystemExit, becomes one line that says where."""
    try:
        yield
    except (Exception, SystemExit) as error:
        fault = own_fault(error)
        if fault is None and isinstance(error, InputError | RunFailed):
            raise
        raise GameFault(fault or f"{cause_of(error)} ({place_of(error)})") from error


class OwnGame:
    def __init__(self, given: str) -> None:
        is_code = takes_params(given)
        self.source, self.params = split_params(given) if is_code else (given, {})
        """What a command takes as the game, and the parameters that were named with it."""
        self.rules = rules = make_game(given)
        self.name = rules.name
        self._code = Plugin.find("game", self.source) if is_code else None
        with faults_named():
            if is_code and (faults := faults_of_rules(rules, _CHECKED_GAMES)):
                raise InputError(f"{self.source} fails check-game: {faults[0]}")
            refuse_peeking(rules)
            self.usual_level = level_to_play(rules, None)
            style_of(rules, self.usual_level)

    @property
    def overrides(self) -> list[str]:
        """What `train` needs beside the source."""
        return [as_override(f"game.params.{key}", value) for key, value in self.params.items()]

    def rules_for(self, model: Model, preferred: Game) -> Game:
        """`preferred` if the model is for it, and else the game with the model's parameters."""
        stored = model._model
        with suppress(InputError):
            stored.require_for(preferred)
            return preferred
        rules = own_game(self._code, stored.rules.params) if self._code else preferred
        stored.require_for(rules)
        return rules


def own_games(names: Sequence[str]) -> dict[str, OwnGame]:
    """By the names that their models record. A built-in game has its page already."""
    if len(names) > MOST_GAMES:
        raise InputError(f"the app takes at most {MOST_GAMES} games, not {len(names)}")
    games: dict[str, OwnGame] = {}
    for given in dict.fromkeys(name for name in names if name not in game_names()):
        game = OwnGame(given)
        if games.setdefault(game.name, game) is not game:
            first = games[game.name].source
            raise InputError(f"{first} and {given} are both named {game.name}; give only one")
    return games
