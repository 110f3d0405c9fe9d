"""`match`."""

import sys

from zerodojo.api.matches import MatchResult
from zerodojo.cli.output import emit
from zerodojo.run.tracking.terminal import describe_strength


def show(a: str, b: str, result: MatchResult, as_json: bool) -> None:
    figures = vars(result).copy()
    figures |= figures.pop("details")
    for forfeit in figures.get("forfeits", ()):
        print("{side} forfeits game {game}: {reason}".format(**forfeit), file=sys.stderr)
    cpu = " and ".join(f"{1000 * one:,.1f}" for one in figures["cpu_seconds_per_move"].values())
    text = (
        f"{a} against {b}: {result.wins} wins, {result.draws} draws,"
        f" {result.losses} losses; score {describe_strength(figures)};"
        f" {result.distinct_games} distinct games; {cpu} ms of CPU a move"
    )
    emit(figures, text, as_json)
