"""The process of one job. Its arguments are the kind of job and the file to make.

It reads the options as a line of JSON, and writes what the page shows beside that file. It ends
when its input closes, so that it never outlives the server.
"""

import json
import os
import signal
import sys
import threading
from pathlib import Path
from typing import Any

import zerodojo
from zerodojo.api.comparing import settings_table
from zerodojo.api.tabletop.games import faults_named
from zerodojo.api.tournaments import standings_table

_NICENESS = 5


def _compare(out: Path, runs: list[str], **options: Any) -> dict[str, Any]:
    found = zerodojo.compare(*map(Path, runs), out=out, **options)
    members = [f"{group['name']}: {', '.join(group['runs'])}" for group in found.groups]
    # The result comes second, where a phone shows it without scrolling.
    rows = [[row[0], *row[4:], *row[1:4]] for row in found.table()]
    tables = [rows, settings_table(found.groups)]
    return {"sentences": found.verdict, "tables": tables, "notes": members}


def _tournament(out: Path, game: str, entrants: list[str], **options: Any) -> dict[str, Any]:
    rows = zerodojo.tournament(game, *entrants, out=out, **options)
    timed = [row for row in rows if "seconds" in row]
    for row in timed:
        row["player"] = f"step {row['steps']:,}"
    ratings = [(round(row["seconds"] / 60, 3), row["elo"], *row["elo_interval"]) for row in timed]
    notes = ["The mean rating of these players is 0."]
    return {"tables": [standings_table(rows)], "notes": notes, "ratings": ratings}


def _export(out: Path, game: str, model: str, **options: Any) -> dict[str, Any]:
    size = zerodojo.export(game, out, model=Path(model), **options).stat().st_size
    said = f"The file has {size / 2**10:,.0f} KB, and gives the network's own answers."
    return {"sentences": [said], "notes": ["Its outputs are logits and values."]}


def _end_with_the_server() -> None:
    # Below Python's buffer, whose lock this thread would still hold at a normal exit.
    os.read(sys.stdin.fileno(), 1)
    os.killpg(0, signal.SIGTERM)


def main() -> None:
    kind, out, options = sys.argv[1], Path(sys.argv[2]), json.loads(sys.stdin.readline())
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    os.nice(_NICENESS)
    work: Any = {"compare": _compare, "tournament": _tournament, "export": _export}[kind]
    try:
        with faults_named():
            answer = work(out, **options)
    except (zerodojo.InputError, zerodojo.RunFailed) as error:
        answer = {"error": str(error)}
    out.with_suffix(".json").write_text(json.dumps(answer))


if __name__ == "__main__":
    main()
