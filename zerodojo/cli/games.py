"""The commands that analyse, measure, check and export."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import zerodojo
from zerodojo.cli.command import (
    PLAYER_HELP,
    File,
    GameName,
    aligned,
    command,
    emit,
    player_named,
    showing_faults,
)

_RIVAL = f"{PLAYER_HELP} Or an engine: uci:COMMAND, gtp:COMMAND, pbrain-* or engine:COMMAND."
_ANALYSIS = "best value line policy visits q prior"
_MATCH = "games simulations seconds openings opening_rule size rule players seed json trust force"


@command("player model simulations seconds size rule seed json trust", guarded=True)
def analyze(game: GameName, file: File, **options: Any) -> None:
    """Give the best move and the value of each position in a file; 200 simulations by default."""
    with showing_faults(file) as on_error:
        for found in zerodojo.analyze_all(game, Path(file), on_error=on_error, **options):
            record = {key: getattr(found, key) for key in _ANALYSIS.split()}
            emit(record | found.details, *_analysis_lines(found))


def _analysis_lines(found: "zerodojo.Analysis") -> list[str]:
    best, below = found.best, []
    if "steps" in found.details:
        best, below = _play_text(best), _alternatives(found)
    no_move = "chance is to move" if "chances" in found.details else "the game is over"
    parts = [no_move if best is None else f"best {best}"]
    if found.value is not None:
        parts.append(f"value {found.value:+.2f}")
    if len(found.line) > 1:
        parts.append(f"line {' '.join(found.line)}")
    if fouls := found.details.get("fouls"):
        parts.append("forbidden " + ", ".join(f"{point} ({kind})" for point, kind in fouls.items()))
    return [f"line {found.line_number}: {'  '.join(parts)}", *below]


def _play_text(record: dict[str, Any]) -> str:
    return f"play {' '.join(record['play'])}" if record["play"] else "draw"


def _alternatives(found: "zerodojo.Analysis") -> list[str]:
    """Each with its points and its steps. One that is the same as the best is left out."""
    lines = []
    for name, steps in found.details["steps"].items():
        record, points = found.details.get(name, found.best), found.details["points"][name]
        if name == "best" or record["play"] != found.best["play"]:
            worth = "" if points is None else f", for {points:+.0f} points on average"
            lines += [f"  {name}: {_play_text(record)}{worth}", *(f"    {step}" for step in steps)]
            if record["play"]:
                lines.append(f"    Table: {' | '.join(map(' '.join, record['table']))}")
    return lines


@command(f"threads sprt save komi {_MATCH}", guarded=True)
def match(
    game: GameName,
    a: Annotated[str, Argument(help=_RIVAL)],
    b: Annotated[str, Argument(help="Another.")],
    **options: Any,
) -> None:
    """Play A against B from varied openings, by default at 200 simulations; give A's result."""
    from zerodojo.run.tracking.terminal import describe_strength

    result = zerodojo.match(game, player_named(a), player_named(b), **options)
    figures = vars(result).copy()
    figures |= figures.pop("details")
    games = len(figures.pop("games"))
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
    emit(figures, text, *[_verdict(figures, options["sprt"], games)] if "sprt" in options else [])


def _verdict(figures: dict[str, Any], bounds: str, games: int) -> str:
    (low, high), counts = (f"{float(one):g}" for one in bounds.split(",")), figures["pentanomial"]
    repeats = games // (len(counts) // 2) > sum(counts)
    verdict = {
        "H0": f"accepts H0: A is {low} Elo stronger, or less, rather than {high}",
        "H1": f"accepts H1: A is {high} Elo stronger, or more, rather than {low}",
        None: f"is undecided; {'games repeat, so add --openings' if repeats else 'raise --games'}",
    }[figures["sprt"]]
    return f"After {games:,} games (log-likelihood ratio {figures['llr']}) the test {verdict}."


@command(f"out {_MATCH}", guarded=True)
def tournament(
    game: GameName,
    entrants: Annotated[list[str], Argument(metavar="PLAYERS...", help=_RIVAL)],
    **options: Any,
) -> None:
    """Rate players, or one run's checkpoints, by a round robin on all cores."""
    from zerodojo.api.tournaments import standings_table

    rows = zerodojo.tournament(game, *map(player_named, entrants), **options)
    emit(rows, *aligned(standings_table(rows)))


@command("model games simulations size rule seed json trust", guarded=True, name="eval")
def evaluate(game: GameName, **options: Any) -> None:
    """Measure a model beside the untrained network."""
    from zerodojo.run.tracking.terminal import describe_strength

    for row in zerodojo.evaluate(game, **options):
        text = f"{describe_strength(row)}; untrained {describe_strength(row['untrained'])}"
        emit(row, f"{row['test'].replace('_', ' ')}: {text}")


@command("model size rule players json trust force")
def export(
    game: GameName, out: Annotated[Path, Option(help="The .onnx file to write.")], **options: Any
) -> None:
    """Write a model as an ONNX file that runs without zerodojo."""
    path = str(zerodojo.export(game, out, **options))
    emit({"file": path}, path)


@command("seed gpu json", guarded=True)
def check_game(game: GameName, **options: Any) -> None:
    """Check that a game keeps the rules of the interface."""
    faults = zerodojo.check_game(game, **options)
    emit({"game": game, "faults": faults}, *faults or [f"{game} conforms."])
    raise Exit(1 if faults else 0)
