"""`compare`: which of some runs' settings is better, and whether that is more than noise."""

import hashlib
import math
import os
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from zerodojo.actors.intervals import Z_95, student_95
from zerodojo.actors.model_player import Budget
from zerodojo.actors.ratings import Ratings
from zerodojo.actors.strength import needs_search, solve_rates
from zerodojo.api.groups import Group, group_runs, runs_in, settings_table
from zerodojo.api.matches import MOST_GAMES
from zerodojo.api.models import playable, stored_model
from zerodojo.api.options import option
from zerodojo.api.players import DEFAULT_SIMULATIONS, budget_of, side_of
from zerodojo.api.round_robin import round_robin
from zerodojo.api.saving import output_path
from zerodojo.base.checks import check_range
from zerodojo.base.consent import takes_consent
from zerodojo.base.errors import InputError
from zerodojo.base.plugins import names_code
from zerodojo.base.timing import Every
from zerodojo.charts.page import Page
from zerodojo.charts.runs import curves_side_by_side
from zerodojo.games.behaviour import agree
from zerodojo.games.game import Game
from zerodojo.games.points import typical_points
from zerodojo.games.registry import OPENSPIEL
from zerodojo.games.rules_record import OtherRules
from zerodojo.run.config.schema import GameSettings
from zerodojo.run.config.stored import read_stored, stored_game
from zerodojo.run.files import write_atomically
from zerodojo.run.folder import RunFolder
from zerodojo.run.model_files import read_model
from zerodojo.run.records import RunRecords
from zerodojo.run.tracking.terminal import in_figures, say
from zerodojo.run.trust import is_trusted

_REPORT_SECONDS = 10.0


@dataclass(frozen=True)
class Comparison:
    groups: list[dict[str, Any]]
    """The runs that differ only in their seeds, the best group first."""
    verdict: list[str]
    """In sentences."""
    page: Path

    def table(self) -> list[list[str]]:
        first = self.groups[0]
        heading = (
            f"{_UNITS[first['measure']].strip() or 'solve rate'} (95%)"
            if "measure" in first
            else ""
        )
        rows = [["settings", "runs", "minutes", "steps", heading, "each run" * bool(heading)]]
        for group in self.groups:
            length = f"{group['seconds'] / 60:,.1f}", f"{group['steps']:,}"
            rows.append([group["name"], str(len(group["runs"])), *length, *_cells(group)])
        return rows


_UNITS = {"elo": " Elo", "points": " points", "solve_rate": ""}


@takes_consent
def compare(
    *runs: str | os.PathLike[str],
    games: int = 100,
    simulations: int | None = None,
    seconds: float | None = None,
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
    game: str | os.PathLike[str] | None = None,
    trust: bool = False,
    force: bool = False,
) -> Comparison:
    """Of run folders, or of a sweep's folder. Each pair of final models plays `games`.

    The curves go into the page `out`: by default `compare.html`, in a sweep's folder or else here.
    With `game`, the models play by its code, and no run's own copy of a game is run.
    """
    check_range(option("games"), games, 0, MOST_GAMES)
    check_range(option("seed"), seed, 0)
    budget_of(simulations, seconds)
    records, notes = runs_in(runs)
    path = output_path(
        out or Path(runs[0] if len(runs) == 1 else ".", "compare.html"),
        ".html",
        purpose="comparison",
    )
    groups = group_runs(records)
    rows = [_facts(group) for group in groups]
    settings = [read_stored(RunFolder(run.path).config).game for run in records]
    is_one_game = all(_is_same_game(*pair) for pair in combinations(settings, 2))
    chosen = _rules_for_all(records, settings, game) if games and is_one_game else None
    if not is_one_game or (games and not chosen):
        notes.append("The runs are of different games or rules, so their models are not compared.")
    elif chosen:
        rules = chosen.make()
        budget = budget_of(simulations, seconds, default=DEFAULT_SIMULATIONS * needs_search(rules))
        measure, found = _measure(rules, chosen, records, games, budget, seed)
        members = [[records.index(run) for run in group.runs] for group in groups]
        rows, verdict = _judge(rows, members, measure, found, [*map(_weights_of, records)])
        notes = verdict + notes
    result = Comparison(rows, notes, path)
    write_atomically(path, _page(result, groups).to_bytes())
    return result


def _is_same_game(one: GameSettings, other: GameSettings) -> bool:
    first, second = (replace(each, source=None, start_size=None) for each in (one, other))
    return first == second and agree(one.behaviour, other.behaviour)


def _rules_for_all(
    runs: list[RunRecords], settings: list[GameSettings], game: str | os.PathLike[str] | None
) -> GameSettings | None:
    """The game that is named, or else a run's own, unless some model is for other rules."""
    if game is not None:
        name, source = os.fspath(game), None
        if names_code(name):
            name, source = settings[0].name, name
        elif name.startswith(f"{OPENSPIEL}:"):
            source, _, name = name.partition(":")
        return replace(settings[0], name=name, source=source)
    # One copy is enough, so a stranger's run can meet the user's own with none of its code.
    chosen = next((one for one in settings if is_trusted(one.code())), settings[0])
    rules = stored_game(RunFolder(runs[settings.index(chosen)].path).config).make()
    try:
        for run in runs:
            stored_model(rules, run.path)
    except OtherRules:
        return None
    return chosen


def _facts(group: Group) -> dict[str, Any]:
    summaries = [run.summary for run in group.runs]
    return {
        "name": group.name,
        "settings": group.settings,
        "runs": [str(run.path) for run in group.runs],
        "seconds": round(fmean(one.get("seconds", 0) for one in summaries), 1),
        "steps": round(fmean(one.get("steps", 0) for one in summaries)),
    }


def _weights_of(run: RunRecords) -> bytes:
    weights = read_model(run.path).weights
    return hashlib.sha256(b"".join(weights[name].tobytes() for name in sorted(weights))).digest()


def _measure(
    game: Game,
    settings: GameSettings,
    runs: list[RunRecords],
    games: int,
    budget: Budget,
    seed: int,
) -> tuple[str, Ratings]:
    """What is measured, and each final model's figure."""
    if game.players > 1:
        sides = {str(run.path): side_of(game, run.path, budget) for run in runs}
        results = round_robin(game, settings.make, sides, games, seed)
        found = Ratings.unknown(len(runs)).given(results, game.players)
        return "elo", replace(found, means=found.means - found.means.mean())
    if budget.seconds:
        raise InputError(f"{option('seconds')} is not for {game.name}; use {option('simulations')}")
    keys = ("points", "points_interval") if typical_points(game) else ("score", "interval")
    means, variances, report = [], [], Every(_REPORT_SECONDS)
    for run in runs:
        network = playable(game, run.path)[1]
        levels = solve_rates(game, network, games, budget.simulations, seed).values()
        means.append(fmean(level[keys[0]] for level in levels))
        errors = [np.ptp(level[keys[1]]) / (2 * Z_95) for level in levels]
        variances.append(np.square(errors).sum() / len(errors) ** 2)
        if report.due():
            say(f"Measured {len(means)} of {len(runs)} models.")
    measure = "points" if typical_points(game) else "solve_rate"
    return measure, Ratings(np.array(means), np.diag(variances))


def _judge(
    rows: list[dict[str, Any]],
    members: list[list[int]],
    measure: str,
    found: Ratings,
    weights: Sequence[Hashable],
) -> tuple[list[dict[str, Any]], list[str]]:
    """The best group against each other one. A gap must beat the noise of games and of seeds."""
    each = [found.means[runs].round(4).tolist() for runs in members]
    # A copy of a run, or a repeat with its seed, is no further seed.
    members = [[*{weights[run]: run for run in runs}.values()] for runs in members]
    values = [found.means[runs] for runs in members]
    freedom = sum(len(runs) - 1 for runs in members)
    spread = math.sqrt(sum(np.square(one - one.mean()).sum() for one in values) / max(1, freedom))
    of_a_seed = spread * student_95(freedom)
    order = sorted(range(len(rows)), key=lambda index: -values[index].mean())
    best, everyone, verdict = order[0], range(len(found.means)), []
    for index in order:
        row, runs, mean = rows[index], members[index], float(values[index].mean())
        of_games = found.lead(runs, everyone if measure == "elo" else ())[1]
        margin = max(of_games, of_a_seed / math.sqrt(len(runs)))
        row |= {"measure": measure, "value": round(mean, 4), "values": each[index]}
        row["interval"] = _ends(mean, margin)
        if index != best:
            gap, of_games = found.lead(members[best], runs)
            margin = max(of_games, of_a_seed * math.sqrt(1 / len(runs) + 1 / len(members[best])))
            row |= {"behind": round(gap, 4), "behind_interval": _ends(gap, margin)}
            row["within_noise"] = gap <= margin
            verdict.append(_sentence(rows[best]["name"], row, margin > of_games))
    if len(rows) == 1:
        verdict.append("These runs have the same settings, so their differences are all noise.")
    elif not freedom:
        verdict.append(
            "Each setting has one seed, so this holds only for these models. To compare the"
            " settings, train two or more seeds of each."
        )
    return [rows[index] for index in order], verdict


def _ends(value: float, margin: float) -> list[float]:
    return [round(value - margin, 4), round(value + margin, 4)]


def _sentence(best: str, row: dict[str, Any], seeds_matter_most: bool) -> str:
    gap, low, high = (_shown(row["measure"], x) for x in (row["behind"], *row["behind_interval"]))
    lead = f"{gap}{_UNITS[row['measure']]} (95% interval {low} to {high})"
    if not row["within_noise"]:
        return f"{best} is better than {row['name']}, by {lead}."
    remedy = "seeds" if seeds_matter_most else "games"
    return (
        f"The difference between {best} and {row['name']} is within the noise: {lead}."
        f" More {remedy} would narrow it."
    )


def _shown(measure: str, value: float) -> str:
    return {"elo": f"{value:+.0f}", "points": in_figures(value)}.get(measure, f"{value:.1%}")


def _cells(group: dict[str, Any]) -> list[str]:
    if "measure" not in group:
        return ["", ""]
    figures = group["value"], *group["interval"], *group["values"]
    mean, low, high, *each = (_shown(group["measure"], figure) for figure in figures)
    return [f"{mean} ({low} to {high})", ", ".join(each)]


def _page(result: Comparison, groups: Sequence[Group]) -> Page:
    page = Page("Comparison")
    for sentence in result.verdict:
        page.text(sentence)
    page.table(result.table())
    if table := settings_table(result.groups):
        page.heading("Settings that differ")
        page.table(table)
    page.heading("Curves")
    page.text(
        "For several seeds, a line is their mean and its band is their range. For one run, a band"
        " is the 95% interval. Each run's Elo has its own scale, so compare only its shape."
    )
    curves = {group.name: [run.curves for run in group.runs] for group in groups}
    page.charts(curves_side_by_side(curves), list(curves))
    return page
