"""A fingerprint of how a game behaves: digests of all that players see in seeded random games.

It leaves out the states, so neither their layout nor the form of the code counts.
"""

import hashlib
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from zerodojo.base.plugins import Plugin
from zerodojo.games.chance import first_turns, step_and_throw
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import CODE, PARAMS, Array, Game
from zerodojo.games.moves import offer_at_random
from zerodojo.games.powers import Goal

Rewards = Callable[[Array, Array, Array, Array], Array]
"""From states, moves, next states and outcomes."""
_BATCHES = (8, 24, 96, *[128] * 15)
_POSITIONS, _LONGEST_GAME, _SECONDS = 40_000, 2_000, 5.0
_SCALE = 1_000 * np.pi
"""No round number lies where the last bit of a float would change its rounding."""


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
    return _batch(code.make(Game, params=params), 0, None)  # type: ignore[type-abstract]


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

    deal, choice, luck = (np.random.default_rng([number, use]) for use in range(3))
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
        after, paid, done = step_and_throw(game, states, moves, luck)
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
