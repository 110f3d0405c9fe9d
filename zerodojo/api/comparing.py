"""`compare`: which of some runs' settings is better, and whether that is more than noise."""

import hashlib
import json
import math
import os
from collections.abc import Hashable, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from zerodojo.actors.arena.intervals import Z_95, student_95
from zerodojo.actors.arena.ratings import Ratings
from zerodojo.actors.arena.strength import needs_search, solve_rates
from zerodojo.actors.play.players import Budget
from zerodojo.api import check_option, option
from zerodojo.api.matches import MOST_GAMES
from zerodojo.api.models import playable, stored_model
from zerodojo.api.players import DEFAULT_SIMULATIONS, budget_of, side_of
from zerodojo.api.saving import output_path
from zerodojo.api.tournaments import round_robin
from zerodojo.base.errors import InputError
from zerodojo.base.plugins import names_code
from zerodojo.base.timing import Every
from zerodojo.charts.page import Page
from zerodojo.charts.runs import curves_side_by_side
from zerodojo.games.game import Game
from zerodojo.games.play.points import typical_points
from zerodojo.games.registry import OPENSPIEL
from zerodojo.games.versions import RulesMismatch, agree
from zerodojo.run.config.overrides import flatten
from zerodojo.run.config.schema import Config, GameSettings
from zerodojo.run.config.stored import read_stored, stored_game
from zerodojo.run.files import write_atomically
from zerodojo.run.folder import RunFolder, runs_of_sweep
from zerodojo.run.models import read_model
from zerodojo.run.records import RunRecords
from zerodojo.run.tracking.terminal import in_figures, say
from zerodojo.run.trust import is_trusted

MOST_RUNS = 200
_REPORT_SECONDS = 10.0
_UNITS = {"elo": " Elo", "points": " points", "solve_rate": ""}
_NO_SETTINGS = (
    *("format", "seed", "run.dir", "replay.url", "cluster.address", "wandb.", "game.behaviour"),
    *("reward.behaviour", "run.code.game", "run.code.callback", "run.code.player"),
)


@dataclass(frozen=True)
class Comparison:
    groups: list[dict[str, Any]]
    """The runs that differ only in their seeds, the best group first."""
    verdict: list[str]
    """In sentences."""
    page: Path

    def table(self) -> list[list[str]]:
        measure = self.groups[0].get("measure")
        headings = (
            [f"{_UNITS[measure].strip() or 'solve rate'} (95%)", "each run"] if measure else []
        )
        rows = [["settings", "runs", "minutes", "steps", *headings]]
        for group in self.groups:
            length = f"{group['seconds'] / 60:,.1f}", f"{group['steps']:,}"
            rows.append([group["name"], str(len(group["runs"])), *length])
            if measure:
                figures = group["value"], *group["interval"], *group["values"]
                mean, low, high, *each = (_shown(measure, figure) for figure in figures)
                rows[-1] += f"{mean} ({low} to {high})", ", ".join(each)
        return rows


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
    check_option("games", games, 0, MOST_GAMES)
    check_option("seed", seed, 0)
    budget_of(simulations, seconds)
    records, notes = _runs_in(runs)
    out = out or Path(runs[0] if len(runs) == 1 else ".", "compare.html")
    path = output_path(out, ".html", purpose="comparison")
    groups = _grouped(records)
    settings = [read_stored(RunFolder(run.path).config).game for run in records]
    is_one_game = all(_is_same_game(*pair) for pair in combinations(settings, 2))
    chosen = _rules_for_all(records, settings, game) if games and is_one_game else None
    if chosen:
        rules, paths = chosen.make(), [str(run.path) for run in records]
        budget = budget_of(simulations, seconds, default=DEFAULT_SIMULATIONS * needs_search(rules))
        measure, found = _measure(rules, chosen, records, games, budget, seed)
        members = [[*map(paths.index, group["runs"])] for group in groups]
        groups, verdict = _judge(groups, members, measure, found, [*map(_weights_of, records)])
        notes = verdict + notes
    elif games or not is_one_game:
        notes.append("The runs are of different games or rules, so their models are not compared.")
    result = Comparison(groups, notes, path)
    write_atomically(path, _page(result).to_bytes())
    return result


def _runs_in(paths: Sequence[str | os.PathLike[str]]) -> tuple[list[RunRecords], list[str]]:
    """A sweep's folder stands for its runs. Also gives a sentence on each one that is left out."""
    folders: dict[Path, RunFolder] = {}
    for path in (Path(one).expanduser() for one in paths):
        for folder in map(RunFolder, runs_of_sweep(path) or [path]):
            folder.require_run()
            folders.setdefault(folder.path.resolve(), folder)
    runs = [RunRecords(one.path) for one in folders.values() if one.model.exists()]
    if not 2 <= len(runs) <= MOST_RUNS:
        raise InputError(f"compare needs 2 to {MOST_RUNS} runs that have a model, not {len(runs)}")
    lacking = (one.path for one in folders.values() if not one.model.exists())
    notes = [f"{path} has no model, and is left out." for path in lacking]
    unfinished = (run for run in runs if run.status != "finished")
    return runs, notes + [f"{run.path} has not finished: it is {run.status}." for run in unfinished]


def _grouped(runs: Sequence[RunRecords]) -> list[dict[str, Any]]:
    """Those that differ only in their seeds, with the settings in which any groups differ."""
    # A run of an earlier version lacks the newer keys, and behaved as their defaults do.
    defaults = flatten(asdict(Config()))
    configs = [defaults | flatten(run.config) for run in runs]
    known = dict.fromkeys(key for config in configs for key in config)
    keys = [key for key in known if not key.startswith(_NO_SETTINGS) and _kinds(configs, [key]) > 1]
    # A preset changes many keys at once, and the first of them is name enough.
    telling: list[str] = []
    for key in keys:
        if _kinds(configs, [*telling, key]) > _kinds(configs, telling):
            telling.append(key)
    names = [" ".join(f"{key}={_text(one.get(key))}" for key in telling) for one in configs]
    groups = []
    for name, config in dict(zip(names, configs, strict=True)).items():
        members = [run for run, its in zip(runs, names, strict=True) if its == name]
        groups.append(
            {
                "name": name or "all runs",
                "settings": {key: config.get(key) for key in keys},
                "runs": [str(run.path) for run in members],
                "seconds": round(fmean(run.summary.get("seconds", 0) for run in members), 1),
                "steps": round(fmean(run.summary.get("steps", 0) for run in members)),
            }
        )
    return groups


def settings_table(groups: Sequence[dict[str, Any]]) -> list[list[str]]:
    """A row for each key, or none if the groups' names say it all."""
    keys = groups[0]["settings"]
    if all(f"{key}=" in groups[0]["name"] for key in keys):
        return []
    rows = [[key, *(_text(group["settings"][key]) for group in groups)] for key in keys]
    return [["key", *(group["name"] for group in groups)], *rows]


def _kinds(configs: Sequence[dict[str, Any]], keys: Sequence[str]) -> int:
    return len({tuple(_text(config.get(key)) for key in keys) for config in configs})


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str)


def _is_same_game(one: GameSettings, other: GameSettings) -> bool:
    of_training = dict[str, Any](source=None, start_size=None, komi_spread=None)
    first, second = (replace(each, **of_training) for each in (one, other))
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
    except RulesMismatch:
        return None
    return chosen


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


def _page(result: Comparison) -> Page:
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
    curves = {one["name"]: [RunRecords(run).curves for run in one["runs"]] for one in result.groups}
    page.charts(curves_side_by_side(curves), list(curves))
    return page
