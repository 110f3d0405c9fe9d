"""Shows what `analyze`, `match`, `eval`, `tournament` and `compare` find."""

import json
import sys
from typing import Any

from zerodojo.actors.match import MatchResult
from zerodojo.api.analysis import Analysis
from zerodojo.api.comparing import Comparison
from zerodojo.api.groups import settings_table
from zerodojo.api.tournaments import standings_table
from zerodojo.cli.output import aligned, emit
from zerodojo.run.tracking.terminal import describe_strength


def show_analysis(found: Analysis, as_json: bool) -> None:
    best, below = found.best, []
    if "steps" in found.details:
        best, below = _play(best), _choices(found)
    no_move = "chance is to move" if "chances" in found.details else "the game is over"
    parts = [no_move if best is None else f"best {best}"]
    if found.value is not None:
        parts.append(f"value {found.value:+.2f}")
    if len(found.line) > 1:
        parts.append(f"line {' '.join(found.line)}")
    if fouls := found.details.get("fouls"):
        parts.append("forbidden " + ", ".join(f"{point} ({kind})" for point, kind in fouls.items()))
    record = {key: getattr(found, key) for key in ("best", "value", "line", "policy")}
    lines = [f"line {found.line_number}: {'  '.join(parts)}", *below]
    emit(record | found.details, "\n".join(lines), as_json)


def _play(record: dict[str, Any]) -> str:
    return f"play {' '.join(record['play'])}" if record["play"] else "draw"


def _choices(found: Analysis) -> list[str]:
    """Each with its points and its steps. One that is the same as the best is left out."""
    lines = []
    for name, steps in found.details["steps"].items():
        record, points = found.details.get(name, found.best), found.details["points"][name]
        if name == "best" or record["play"] != found.best["play"]:
            worth = "" if points is None else f", for {points:+.0f} points on average"
            lines += [f"  {name}: {_play(record)}{worth}", *(f"    {step}" for step in steps)]
            if record["play"]:
                lines.append(f"    Table: {' | '.join(map(' '.join, record['table']))}")
    return lines


def show_match(a: str, b: str, result: MatchResult, as_json: bool) -> None:
    figures = vars(result).copy()
    figures |= figures.pop("details")
    for forfeit in figures.get("forfeits", ()):
        print("{side} forfeits game {game}: {reason}".format(**forfeit), file=sys.stderr)
    if sides := " and ".join(figures.get("stand_ins", ())):
        print(f"In the openings, the shipped model acted for {sides}.", file=sys.stderr)
    cpu = " and ".join(f"{1000 * one:,.1f}" for one in figures["cpu_seconds_per_move"].values())
    text = (
        f"{a} against {b}: {result.wins} wins, {result.draws} draws,"
        f" {result.losses} losses; score {describe_strength(figures)};"
        f" {result.distinct_games} distinct games; {cpu} ms of CPU a move"
    )
    emit(figures, text, as_json)


def show_evaluation(row: dict[str, Any], as_json: bool) -> None:
    text = f"{describe_strength(row)}; untrained {describe_strength(row['untrained'])}"
    emit(row, f"{row['test'].replace('_', ' ')}: {text}", as_json)


def show_standings(rows: list[dict[str, Any]], as_json: bool) -> None:
    lines = map(json.dumps, rows) if as_json else [aligned(standings_table(rows))]
    print(*lines, sep="\n")


def show_comparison(found: Comparison, as_json: bool) -> None:
    tables = map(aligned, filter(None, [settings_table(found.groups), found.table()]))
    text = "\n\n".join([*tables, "\n".join([*found.verdict, f"The curves are in {found.page}"])])
    emit(vars(found) | {"page": str(found.page)}, text, as_json)
