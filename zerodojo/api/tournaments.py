"""`tournament`: rates any players against each other, or one run's checkpoints."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from zerodojo.actors.named_players import split_simulations
from zerodojo.actors.pool import evenly_spread
from zerodojo.actors.ratings import Pairing, Ratings, rating_figures
from zerodojo.api.matches import MOST_GAMES
from zerodojo.api.models import GameName, game_for
from zerodojo.api.options import option
from zerodojo.api.players import Who, budget_of, model_of, side_of
from zerodojo.api.round_robin import round_robin
from zerodojo.api.saving import output_path
from zerodojo.base.checks import check_range
from zerodojo.base.consent import takes_consent
from zerodojo.base.errors import InputError
from zerodojo.charts.lines import Curve
from zerodojo.charts.page import Page
from zerodojo.games.game import Game
from zerodojo.run.files import write_atomically
from zerodojo.run.folder import RunFolder
from zerodojo.run.model_files import read_model
from zerodojo.run.tracking.terminal import describe_rating, say

MOST_PLAYERS = 200
_MOST_CHECKPOINTS = 12
Standing = dict[str, Any]


@takes_consent
def tournament(
    game: GameName,
    *entrants: Who,
    games: int = 100,
    simulations: int | None = None,
    seconds: float | None = None,
    openings: Sequence[str | os.PathLike[str]] = (),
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
    check_range(option("games"), games, 1, MOST_GAMES)
    check_range(option("seed"), seed, 0)
    budget, times = budget_of(simulations, seconds), None
    page = output_path(out, ".html") if out else None
    if len(entrants) == 1 and (run := _run_in(entrants[0])):
        entrants, times = _checkpoints(*run)
        page = page or output_path(run[0].path / "tournament.html", ".html")
    if not 2 <= len(entrants) <= MOST_PLAYERS:
        raise InputError(f"a tournament needs 2 to {MOST_PLAYERS} players, or one run folder")
    options = {"size": size, "rule": rule, "players": players}
    maker = partial(game_for, game, *map(model_of, entrants), **options)
    if (rules := maker()).players == 1:
        raise InputError(f"{rules.name} has one player, so it has no tournaments; compare runs")
    sides = {
        name: side_of(rules, who, budget)
        for name, who in zip(_names(entrants), entrants, strict=True)
    }
    files = [openings] if isinstance(openings, str | os.PathLike) else openings
    remake = None if isinstance(game, Game) else maker
    results = round_robin(rules, remake, sides, games, seed, [*map(Path, files)], opening_rule)
    rows = _standings(list(sides), results, rules.players)
    if times:
        rows = [row | facts for row, facts in zip(rows, times, strict=True)]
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


def _run_in(who: Who) -> tuple[RunFolder, int | None] | None:
    if not isinstance(who, str | os.PathLike):
        return None
    name, simulations = split_simulations(os.fspath(who))
    folder = RunFolder(Path(name).expanduser())
    return (folder, simulations) if folder.config.is_file() else None


def _checkpoints(run: RunFolder, simulations: int | None) -> tuple[tuple[str, ...], list[Standing]]:
    """Some of its models, spread evenly over its time, and each one's steps and seconds."""
    by_steps = {}
    for file in (*run.models_over_time(), *[run.model] * run.model.exists()):
        info = read_model(file).info
        by_steps[info["steps"]] = (
            file,
            {"steps": info["steps"], "seconds": info["training_seconds"]},
        )
    if len(by_steps) < 2:
        raise InputError(f"{run.path} has fewer than two checkpoints; set run.keep_every_minutes")
    found = [by_steps[steps] for steps in sorted(by_steps)]
    kept = evenly_spread([facts["seconds"] for _, facts in found], _MOST_CHECKPOINTS)
    found = [found[index] for index in kept]
    suffix = "" if simulations is None else f"@{simulations}"
    return tuple(f"{file}{suffix}" for file, _ in found), [facts for _, facts in found]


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
