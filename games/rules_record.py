"""What models and runs record of a game's rules, so that none is used with other rules."""

import inspect
from dataclasses import dataclass, field
from typing import Any

from zerodojo.base.errors import InputError, one_line
from zerodojo.games.behaviour import matches
from zerodojo.games.game import BEHAVIOUR, CODE, PARAMS, Game
from zerodojo.games.powers import Scorings


class OtherRules(InputError):
    """A game has the name and the version that were recorded, and behaves differently."""


@dataclass(frozen=True)
class RulesRecord:
    version: int | str | None = None
    """None in a file from before rules had versions, which means version 1."""
    params: dict[str, Any] = field(default_factory=dict)
    scoring: str | None = None
    """Of a game with `Scorings`."""
    behaviour: str | None = None
    """The fingerprint of an own game."""

    def __post_init__(self) -> None:
        kinds = (self.version, int | str | None), (self.params, dict)
        texts = (self.scoring, str | None), (self.behaviour, str | None)
        if not all(isinstance(*pair) for pair in (*kinds, *texts)):
            raise InputError("the record of the game's rules is damaged")

    @classmethod
    def of(cls, game: Game) -> "RulesRecord":
        version = game.version if isinstance(game.version, int) else str(game.version)
        scoring = game.scoring if isinstance(game, Scorings) else None
        return cls(version, getattr(game, PARAMS, {}), scoring, getattr(game, BEHAVIOUR, None))

    def as_recorded(self, game: Game) -> Game:
        """The game with the rewards that are recorded here."""
        return game.scored_by(self.scoring) if isinstance(game, Scorings) else game

    def require_version_of(self, game: Game, subject: str) -> None:
        # A game from before rules had versions may have a `version` of its own, such as "0.3".
        current = RulesRecord.of(game).version
        if self.version is None and (current == 1 or isinstance(current, str)):
            return
        if self.version != current:
            stored = 1 if self.version is None else one_line(self.version, 40)
            raise InputError(
                f"{subject} is for version {stored} of the rules of {game.name},"
                f" but they are now at version {current}"
            )

    def require_behaviour_of(self, game: Game, subject: str) -> None:
        if self.behaviour and not matches(self.behaviour, game, getattr(game, CODE, None)):
            raise OtherRules(
                f"{subject} is for other rules of {game.name}: the code has changed, and random"
                " games now go differently. Its run folder keeps a copy of its own rules"
            )

    def require_params_of(self, game: Game, subject: str) -> None:
        """A parameter that is left out counts as its default."""
        current = RulesRecord.of(game).params
        for key in sorted(self.params.keys() | current.keys()):
            declared = inspect.signature(type(game)).parameters.get(key)
            default = declared.default if declared else inspect.Parameter.empty
            stored, wanted = (one.get(key, default) for one in (self.params, current))
            if stored != wanted:
                was, now = (
                    f"no {key}" if value is inspect.Parameter.empty else f"{key}={value!r}"
                    for value in (stored, wanted)
                )
                raise InputError(one_line(f"{subject} is for {game.name} with {was}, not {now}"))
