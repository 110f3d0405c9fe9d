"""What models and runs record of a game's rules, so that none is used with other rules.

Part of it is a fingerprint: digests of all that players see in seeded random games. That leaves out
the states, so neither their layout nor the form of the code counts.
"""

import hashlib
import inspect
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from zerodojo.base.errors import InputError, one_line
from zerodojo.base.plugins import Plugin
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import BEHAVIOUR, CODE, PARAMS, Array, Game
from zerodojo.games.play.chance import first_turns, step_and_throw
from zerodojo.games.play.moves import offer_at_random
from zerodojo.games.powers import Goal, Scorings
from zerodojo.games.registry import own_game

Rewards = Callable[[Array, Array, Array, Array], Array]
"""From states, moves, next states and outcomes."""
_BATCHES = (8, 24, 96, *[128] * 15)
_POSITIONS, _LONGEST_GAME, _SECONDS = 40_000, 2_000, 5.0
_SCALE = 1_000 * np.pi
"""No round number lies where the last bit of a float would change its rounding."""


class RulesMismatch(InputError):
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
            raise RulesMismatch(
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


@lru_cache(256)
def fingerprint(game: Game, code: Plugin | None, rewards: Rewards | None = None) -> str:
    """The digest of the code, and that of each batch of games that is played in a few seconds.

    A rare fault or hang only ends it early. The run will meet that too, and explain it.
    """
    digests = list[str]()

    def play(first: str, deadline: float) -> None:
        with suppress(Exception, SystemExit):
            for digest in _digests(game, rewards):
                # A game that is random by itself has no fingerprint.
                if not digests and digest != first:
                    return
                digests.append(digest)
                if time.monotonic() > deadline:
                    return

    with suppress(Exception, SystemExit):
        # The first batch has no deadline, as it may compile the game.
        arguments = _batch(game, 0, rewards)[0], time.monotonic() + _SECONDS
        (thread := threading.Thread(target=play, args=arguments, daemon=True)).start()
        thread.join(4 * _SECONDS)
    return " ".join([code.syntax if code else "-", *digests])


@lru_cache(256)
def matches(recorded: str, game: Game, code: Plugin | None, rewards: Rewards | None = None) -> bool:
    """Equal code needs only the first batch, which shows a change in the data that it reads."""
    syntax, *digests = recorded.split() or [""]
    played = _digests(game, rewards)
    if digests and code and code.files and code.syntax == syntax:
        return digests[0] == next(played) or _differs_by_process(game)
    return all(one == next(played, None) for one in digests)


def _differs_by_process(game: Game) -> bool:
    """As with a map that is drawn unseeded on import. A fingerprint then shows nothing."""
    from loky import ProcessPoolExecutor  # noqa: PLC0415 - only a likely refusal needs it

    if not hasattr(game, CODE):
        return False
    here = _batch(game, 0, None)
    with ProcessPoolExecutor(1, env={"PYTHONSAFEPATH": "1"}) as pool:
        return bool(
            pool.submit(_first_batch, vars(game)[CODE], vars(game)[PARAMS]).result() != here
        )


def _first_batch(code: Plugin, params: dict[str, Any]) -> tuple[str, int]:
    return _batch(own_game(code, params), 0, None)


def agree(one: str | None, other: str | None) -> bool:
    """Of two fingerprints, as far as both go. Those of equal code are left to `matches`."""
    pairs = zip((one or "").split(), (other or "").split(), strict=False)
    alike = [first == second for first, second in pairs]
    return all(alike[:1]) or all(alike[1:])


def _digests(game: Game, rewards: Rewards | None) -> Iterator[str]:
    positions = 0
    for number in range(len(_BATCHES)):
        digest, count = _batch(game, number, rewards)
        yield digest
        if (positions := positions + count) > _POSITIONS:
            return


def _batch(game: Game, number: int, rewards: Rewards | None) -> tuple[str, int]:
    """Its digest, and its number of positions."""
    digest, positions = hashlib.sha256(), 0

    def note(*arrays: object) -> None:
        for array in map(np.asarray, arrays):
            rounded = np.rint(array.astype(np.float64) * _SCALE) + 0.0
            digest.update(repr(array.shape).encode() + rounded.astype(np.float32).tobytes())

    deal, choice, dice = (np.random.default_rng([number, use]) for use in range(3))
    note(game.players, game.typical_points or 0)
    if isinstance(game, ExactCoverPuzzle) and game.breeding_parts() and not rewards:
        # The table is the rules. The generator is ours, and may change.
        states = game.from_givens(np.zeros((_BATCHES[number], game.actions), bool))
    else:
        states = first_turns(game, 1 + number % game.levels, _BATCHES[number], deal)
    for _ in range(min(game.max_steps, _LONGEST_GAME)):
        states = offer_at_random(game, states, choice)
        legal = game.legal(states)
        rows, listed = np.nonzero(legal)
        counts = legal.sum(axis=1)
        moves = listed[counts.cumsum() - counts + (choice.random(len(states)) * counts).astype(int)]
        note(rows, listed, game.to_move(states), game.observe(states))
        after, paid, done = step_and_throw(game, states, moves, dice)
        note(paid, done)
        if isinstance(game, Goal) and done.any():
            note(game.solved(after[done]))
        if rewards:
            # Random play seldom solves a puzzle, so every outcome is asked for.
            note(*(rewards(states, moves, after, np.full_like(paid[:, 0], x)) for x in (-1, 0, 1)))
        positions += len(states)
        if not len(states := after[~done]):
            break
    return digest.hexdigest()[:8], positions
