"""Plays many players against each other on all cores, and rates them."""

import os
import signal
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import as_completed
from contextlib import nullcontext
from itertools import combinations, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from loky import BrokenProcessPool, ProcessPoolExecutor

from zerodojo.actors.intervals import Outcome, Sample
from zerodojo.actors.match import outcomes_of
from zerodojo.actors.named_players import Player
from zerodojo.actors.openings import Opening
from zerodojo.actors.ratings import Pairing
from zerodojo.api.matches import MOST_GAMES, openings_for, play_sides
from zerodojo.api.players import Side, speaks_gtp
from zerodojo.api.ruled_matches import ruled_start
from zerodojo.base.errors import InputError, RunFailed
from zerodojo.base.machine import usable_cores
from zerodojo.base.plugins import own_fault
from zerodojo.base.timing import Every
from zerodojo.base.wording import listed
from zerodojo.games.game import CODE, Game
from zerodojo.games.peeking import refuse_peeking
from zerodojo.run.hangs.guards import guarding_calls
from zerodojo.run.hangs.stuck import IN_PLAY
from zerodojo.run.tracking.terminal import say

_NEIGHBOURS = 6
"""In a large field, each player meets this many of those before it and of those after it."""
_OPENINGS_A_PART, _OPENINGS_A_TIMED_PART = 32, 4
_REPORT_SECONDS, _IDLE_SECONDS = 10.0, 10.0
_SAFE_PATH = "PYTHONSAFEPATH"
"""Without it, a worker would import Python files from the working folder, whoever sent them."""


class _Part(NamedTuple):
    """Some games of one pair. The parts do not depend on the number of cores."""

    first: int
    second: int
    games_before: int
    games: int
    seed: int
    openings: Sequence[Opening]
    opening_rule: str | None = None


class _Played(NamedTuple):
    outcomes: list[Outcome]
    details: dict[str, Any]


def round_robin(
    game: Game,
    maker: Callable[[], Game] | None,
    sides: dict[str, Side],
    games: int,
    seed: int,
    opening_files: Sequence[Path] = (),
    opening_rule: str | None = None,
) -> list[Pairing]:
    """`games` for each pair. `maker` makes the game in another process, if that can be done."""
    refuse_peeking(game)
    names = list(sides)
    field = [Side(who, budget._replace(threads=1)) for who, budget in sides.values()]
    as_moves = any(speaks_gtp(side.player) for side in field)
    count = -(-games // game.players)
    if start := ruled_start(game, opening_rule, opening_files):
        openings = [Opening(start.state)] * count
    else:
        openings = openings_for(game, count, seed, opening_files, as_moves)
    is_timed = any(side.budget.seconds for side in field)
    size = _OPENINGS_A_TIMED_PART if is_timed else _OPENINGS_A_PART
    parts = [
        part._replace(opening_rule=opening_rule)
        for part in _parts(game, len(field), games, seed, openings, size)
    ]
    outcomes = defaultdict[tuple[int, int], list[Outcome]](list)
    if any(isinstance(side.player, Player) for side in field):
        maker = None
    report, total = Every(_REPORT_SECONDS), sum(part.games for part in parts)
    stood_in_for = set[int]()
    for part, played in _carry_out(game, maker, field, parts):
        outcomes[part[:2]] += played.outcomes
        for forfeit in played.details.get("forfeits", ()):
            loser, winner = part[:2] if forfeit["side"] == "A" else part[1::-1]
            say(f"{names[loser]} forfeits a game against {names[winner]}: {forfeit['reason']}")
        stood_in_for |= {part[:2][side == "B"] for side in played.details.get("stand_ins", ())}
        if report.due():
            say(f"Played {sum(map(len, outcomes.values())):,} of {total:,} games.")
    if stood_in_for:
        those = listed(names[index] for index in sorted(stood_in_for))
        say(f"In the openings, the shipped model acted for {those}.")
    return [Pairing(*pair, Sample.of(outcomes[pair])) for pair in sorted(outcomes)]


def _parts(
    game: Game, players: int, games: int, seed: int, openings: Sequence[Opening], size: int
) -> Iterator[_Part]:
    pairs = [
        (one, other)
        for one, other in combinations(range(players), 2)
        if min(other - one, players + one - other) <= _NEIGHBOURS
    ]
    # With more seats than two, each of a pair is the lone player in half of the games.
    count = -(-len(openings) // size) if game.players == 2 else 2 * -(-len(openings) // (2 * size))
    bounds = [len(openings) * part // count for part in range(count + 1)]
    for part, (start, end) in enumerate(pairwise(bounds)):
        before = start * game.players
        played = min(games, end * game.players) - before
        for pair in pairs if played else ():
            first, second = pair[::-1] if game.players > 2 and part % 2 else pair
            yield _Part(
                first, second, before, played, seed * MOST_GAMES + part, openings[start:end]
            )


def _carry_out(
    game: Game, maker: Callable[[], Game] | None, field: Sequence[Side], parts: Sequence[_Part]
) -> Iterator[tuple[_Part, _Played]]:
    workers = min(usable_cores(), len(parts))
    if maker is None or workers == 1:
        for part in parts:
            yield part, _play(lambda: game, (field[part.first], field[part.second]), part)
        return
    # Unlike the standard library's, this pool does not run the user's script again.
    pool = ProcessPoolExecutor(
        workers,
        timeout=_IDLE_SECONDS,
        initializer=_start_worker,
        initargs=(os.environ.get(_SAFE_PATH, ""),),
        env={"OMP_NUM_THREADS": "1", _SAFE_PATH: "1"},
    )
    try:
        futures = {
            pool.submit(_play_in_worker, maker, (field[part.first], field[part.second]), part): part
            for part in parts
        }
        for future in as_completed(futures):
            yield futures[future], future.result()
    except BrokenProcessPool:
        raise RunFailed("a process that played the games has died") from None
    finally:
        pool.shutdown(kill_workers=True)


def _start_worker(safe_path: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ[_SAFE_PATH] = safe_path  # For the engines that it starts.


def _play_in_worker(maker: Callable[[], Game], sides: Sequence[Side], part: _Part) -> _Played:
    is_own = hasattr(maker(), CODE)
    with guarding_calls(IN_PLAY, is_our_process=True) if is_own else nullcontext():
        return _play(maker, sides, part)


def _play(maker: Callable[[], Game], sides: Sequence[Side], part: _Part) -> _Played:
    try:
        played, details = play_sides(
            maker(),
            sides,
            part.games,
            part.seed,
            openings=part.openings,
            opening_rule=part.opening_rule,
        )
    except Exception as error:
        # The traceback, which shows whose code is at fault, does not leave this process.
        if not isinstance(error, InputError) and (fault := own_fault(error)):
            raise InputError(fault) from None
        raise
    outcomes = [one._replace(round=part.games_before + one.round) for one in outcomes_of(played)]
    return _Played(outcomes, details)
