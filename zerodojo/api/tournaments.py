"""`tournament`: rates any players against each other, or one run's checkpoints."""

import os
import signal
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from itertools import combinations, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from loky import BrokenProcessPool, ProcessPoolExecutor

from zerodojo.actors.arena.intervals import Outcome, Sample
from zerodojo.actors.arena.match import outcomes_of
from zerodojo.actors.arena.ratings import Pairing, Ratings, evenly_spread, rating_figures
from zerodojo.actors.play.names import split_simulations
from zerodojo.actors.play.players import Player
from zerodojo.api.matches import MOST_GAMES, Files, Starts, play_sides, sides_of, starts_for
from zerodojo.api.models import game_for
from zerodojo.api.players import Side, Who, budget_of, model_of
from zerodojo.api.positions import GameName
from zerodojo.api.saving import output_path
from zerodojo.base.errors import InputError, RunFailed, listed
from zerodojo.base.faults import own_fault
from zerodojo.base.timing import Every, usable_cores
from zerodojo.charts.lines import Curve
from zerodojo.charts.page import Page
from zerodojo.games.checks.peeking import refuse_peeking
from zerodojo.games.game import CODE, Game
from zerodojo.run.files import write_atomically
from zerodojo.run.folder import RunFolder
from zerodojo.run.hangs.guards import guarding_calls
from zerodojo.run.hangs.stuck import IN_PLAY
from zerodojo.run.models import read_model
from zerodojo.run.tracking.terminal import describe_rating, say

MOST_PLAYERS = 200
_MOST_CHECKPOINTS = 12
_NEIGHBOURS = 6
"""In a large field, each player meets this many of those before it and of those after it."""
_ROUNDS_A_PART, _ROUNDS_A_TIMED_PART = 32, 4
_REPORT_SECONDS, _IDLE_SECONDS = 10.0, 10.0
_SAFE_PATH = "PYTHONSAFEPATH"
"""Without it, a worker would import Python files from the working folder, whoever sent them."""
Standing = dict[str, Any]
_Played = tuple[list[Outcome], dict[str, Any]]


def tournament(
    game: GameName,
    *entrants: Who,
    games: int = 100,
    simulations: int | None = None,
    seconds: float | None = None,
    openings: Files = (),
    opening_rule: str | None = None,
    out: str | os.PathLike[str] | None = None,
    size: int | None = None,
    rule: str | None = None,
    players: int | None = None,
    seed: int = 0,
    trust: bool = False,
    force: bool = False,
) -> list[Standing]:
    """Each pair plays `games`. Gives a row for each player, the strongest first.

    A lone run stands for its checkpoints, whose rows come in order of time and are plotted in the
    page `out`, by default `tournament.html` in its folder.
    """
    budget, times = budget_of(simulations, seconds), None
    page = output_path(out, ".html") if out else None
    if len(entrants) == 1 and isinstance(entrants[0], str | os.PathLike):
        name = split_simulations(given := os.fspath(entrants[0]))[0]
        if (run := RunFolder(Path(name).expanduser())).config.is_file():
            times = _checkpoints(run)
            entrants = tuple(f"{file}{given.removeprefix(name)}" for file in times)
            page = page or output_path(run.path / "tournament.html", ".html")
    if not 2 <= len(entrants) <= MOST_PLAYERS:
        raise InputError(f"a tournament needs 2 to {MOST_PLAYERS} players, or one run folder")
    options = {"size": size, "rule": rule, "players": players}
    maker = partial(game_for, game, *map(model_of, entrants), **options)
    rules, names = maker(), _names(entrants)
    sides = dict(zip(names, sides_of(rules, entrants, budget), strict=True))
    remake = None if isinstance(game, Game) else maker
    results = round_robin(rules, remake, sides, games, seed, openings, opening_rule)
    rows = _standings(names, results, rules.players)
    if times:
        rows = [row | facts for row, facts in zip(rows, times.values(), strict=True)]
    else:
        rows.sort(key=lambda row: -row["elo"])
    if page:
        write_atomically(page, _page(rules.name, rows).to_bytes())
        say(f"The results are in {page}")
    return rows


def standings_table(rows: Sequence[Standing]) -> list[list[str]]:
    table = [["player", "Elo (95% interval)", "score", "games"]]
    table += [
        [row["player"], describe_rating(row), f"{row['score']:.1%}", f"{row['games']:,}"]
        for row in rows
    ]
    if "seconds" in rows[0]:
        minutes = ["minutes", *(f"{row['seconds'] / 60:,.1f}" for row in rows)]
        table = [[*line, cell] for line, cell in zip(table, minutes, strict=True)]
    return table


def _names(entrants: Sequence[Who]) -> list[str]:
    """One that is entered twice gets a number."""
    names = [
        os.fspath(who) if isinstance(who, str | os.PathLike) else type(who).__name__
        for who in entrants
    ]
    return [
        f"{name} #{earlier + 1}" if (earlier := names[:index].count(name)) else name
        for index, name in enumerate(names)
    ]


def _checkpoints(run: RunFolder) -> dict[Path, Standing]:
    """Some of its models, spread evenly over its time, and each one's steps and seconds."""
    by_steps = {}
    for file in (*run.models_over_time(), *[run.model] * run.model.exists()):
        info = read_model(file).info
        by_steps[info["steps"]] = file, info["training_seconds"]
    if len(steps := sorted(by_steps)) < 2:
        raise InputError(f"{run.path} has fewer than two checkpoints; set run.keep_every_minutes")
    files, seconds = zip(*map(by_steps.__getitem__, steps), strict=True)
    kept = evenly_spread(seconds, _MOST_CHECKPOINTS)
    return {files[at]: {"steps": steps[at], "seconds": seconds[at]} for at in kept}


def _standings(names: Sequence[str], results: Sequence[Pairing], seats: int) -> list[Standing]:
    ratings, rows = Ratings.unknown(len(names)).given(results, seats), []
    for index, name in enumerate(names):
        scores = [(one.scores.mean, one.scores.games) for one in results if one.first == index]
        # Against a lone player, the others share what it does not win.
        scores += [
            ((1 - one.scores.mean) / (seats - 1), one.scores.games)
            for one in results
            if one.second == index
        ]
        games = sum(count for _, count in scores)
        score = round(sum(share * count for share, count in scores) / games, 6)
        figures = rating_figures(*ratings.lead([index], range(len(names))))
        rows.append({"player": name, "score": score, **figures, "games": games})
    return rows


def _page(game: str, rows: Sequence[Standing]) -> Page:
    page = Page(f"{game}: tournament")
    if "seconds" in rows[0]:
        at = [(round(row["seconds"] / 60, 3), row) for row in rows]
        band = [(minutes, *row["elo_interval"]) for minutes, row in at]
        points = [(minutes, row["elo"]) for minutes, row in at]
        page.charts({"Elo against training time": [Curve("Elo", points, band)]})
    page.table(standings_table(rows))
    page.text("The mean rating of these players is 0.")
    return page


class _Part(NamedTuple):
    """Some games of one pair. The parts do not depend on the number of cores."""

    pair: tuple[int, int]
    sides: Sequence[Side]
    games: range
    """Their numbers, which are the same for the same openings in every pair."""
    seed: int
    starts: Starts


def round_robin(
    game: Game,
    maker: Callable[[], Game] | None,
    sides: dict[str, Side],
    games: int,
    seed: int,
    openings: Files = (),
    opening_rule: str | None = None,
) -> list[Pairing]:
    """`games` for each pair. `maker` makes the game in another process, if that can be done."""
    names, field = (
        [*sides],
        [Side(who, budget._replace(threads=1)) for who, budget in sides.values()],
    )
    starts = starts_for(game, field, games, seed, openings, opening_rule)
    refuse_peeking(game)
    parts = [*_parts(game.players, field, games, seed, starts)]
    workers = min(usable_cores(), len(parts))
    results: Iterator[_Played] = map(partial(_play, game), parts)
    outcomes, stood_in_for = defaultdict[tuple[int, int], list[Outcome]](list), set[int]()
    report, total = Every(_REPORT_SECONDS), sum(len(part.games) for part in parts)
    with ExitStack() as stack:
        if maker and workers > 1 and not any(isinstance(who, Player) for who, _ in field):
            results = stack.enter_context(_pool(workers)).map(partial(_play_apart, maker), parts)
        for (pair, *_), (played, details) in zip(parts, results, strict=True):
            outcomes[pair] += played
            for forfeit in details.get("forfeits", ()):
                loser, winner = pair if forfeit["side"] == "A" else pair[::-1]
                say(f"{names[loser]} forfeits a game against {names[winner]}: {forfeit['reason']}")
            stood_in_for |= {pair[side == "B"] for side in details.get("stand_ins", ())}
            if report.due():
                say(f"Played {sum(map(len, outcomes.values())):,} of {total:,} games.")
    if stood_in_for:
        those = listed(names[index] for index in sorted(stood_in_for))
        say(f"In the openings, the shipped model acted for {those}.")
    return [Pairing(*pair, Sample.of(outcomes[pair])) for pair in sorted(outcomes)]


def _parts(
    seats: int, field: Sequence[Side], games: int, seed: int, starts: Starts
) -> Iterator[_Part]:
    size = _ROUNDS_A_TIMED_PART if any(budget.seconds for _, budget in field) else _ROUNDS_A_PART
    count = -(-(rounds := -(-games // seats)) // size)
    # With more seats than two, each of a pair is the lone player in half of the games.
    count += count % 2 if seats > 2 else 0
    for part, (start, end) in enumerate(pairwise(rounds * at // count for at in range(count + 1))):
        numbers = range(start * seats, min(games, end * seats))
        share = starts if isinstance(starts, str) else starts[start:end]
        for one, other in combinations(range(len(field)), 2):
            if numbers and min(other - one, len(field) + one - other) <= _NEIGHBOURS:
                a, b = (other, one) if seats > 2 and part % 2 else (one, other)
                yield _Part((a, b), (field[a], field[b]), numbers, seed * MOST_GAMES + part, share)


@contextmanager
def _pool(workers: int) -> Iterator[Executor]:
    """Unlike the standard library's, this pool does not run the user's script again."""
    start = partial(_start_worker, os.environ.get(_SAFE_PATH, ""))
    env = {"OMP_NUM_THREADS": "1", _SAFE_PATH: "1"}
    pool = ProcessPoolExecutor(workers, timeout=_IDLE_SECONDS, initializer=start, env=env)
    try:
        yield pool
    except BrokenProcessPool:
        raise RunFailed("a process that played the games has died") from None
    finally:
        pool.shutdown(kill_workers=True)


def _start_worker(safe_path: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ[_SAFE_PATH] = safe_path  # For the engines that it starts.


def _play_apart(maker: Callable[[], Game], part: _Part) -> _Played:
    game = maker()
    with guarding_calls(IN_PLAY, is_our_process=True) if hasattr(game, CODE) else nullcontext():
        return _play(game, part)


def _play(game: Game, part: _Part) -> _Played:
    try:
        played, details = play_sides(game, part.sides, len(part.games), part.seed, part.starts)
    except Exception as error:
        # The traceback, which shows whose code is at fault, does not leave this process.
        if not isinstance(error, InputError) and (fault := own_fault(error)):
            raise InputError(fault) from None
        raise
    return [one._replace(round=part.games[one.round]) for one in outcomes_of(played)], details
