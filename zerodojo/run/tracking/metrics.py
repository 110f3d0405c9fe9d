"""Turns the workers' reports into rows of metrics, and keeps `metrics.jsonl` and `live.json`."""

import json
import math
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from zerodojo.run.files import write_expendable

FORMAT = LIVE_FORMAT = 1
Row = dict[str, Any]
PROGRESS_KEYS = "steps", "seconds", "episodes", "positions", "weights_version", "level"
_ROLLBACK, _MOST_SAMPLES = "rollback", 8

_RATIOS = {
    "learning_rate": ("rate", "steps"),
    "weights/staleness": ("staleness", "episodes"),
    "play/moves_per_episode": ("moves", "games"),
    "points/self_play": ("points", "games_for_points"),
    "difficulty/rating": ("bred_rating", "bred_puzzles"),
    "play/cache_miss_share": ("predictions", "requests"),
    "play/reanalysed_share": ("reanalysed", "reanalysis_of"),
    "play/wave_fill": ("leaves", "leaf_room"),
    "inference/batch_size": ("served", "served_batches"),
    "inference/busy": ("server_busy", "server_seconds"),
    "replay/samples_per_position": ("samples", "positions"),
    "speed/steps_per_second": ("steps", "wall"),
    "speed/episodes_per_second": ("episodes", "wall"),
    "speed/positions_per_second": ("positions", "wall"),
    "speed/evaluations_per_second": ("predictions", "wall"),
    "waiting/learner": ("learner_waiting", "wall"),
    "waiting/actors": ("actor_waiting", "wall"),
}


class Meter:
    """Sums the workers' totals, for the whole start and since the last row."""

    def __init__(self) -> None:
        self.totals: Counter[str] = Counter()
        self._recent: Counter[str] = Counter()
        self._since = time.monotonic()

    def add(self, totals: dict[str, float]) -> None:
        self.totals.update(totals)
        self._recent.update(totals)

    def take_rates(self) -> Row:
        now = time.monotonic()
        sums: dict[str, float] = {**self._recent, "wall": now - self._since}
        self._recent, self._since = Counter(), now
        # A total such as `loss/policy` is a sum of as many figures as `loss/` counts.
        means = {name: (name, name[: name.find("/") + 1]) for name in sums if name[-1] != "/"}
        return {
            name: float(f"{sums.get(amount, 0) / sums[per]:.5g}")
            for name, (amount, per) in (means | _RATIOS).items()
            if sums.get(per)
        }


class LiveStatus:
    """What a run is doing at this moment, for whoever watches it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._actors: dict[int, Row] = {}

    def forget(self) -> None:
        """What an earlier start left is no longer true."""
        self._path.unlink(missing_ok=True)

    def hear_actor(self, event: dict[str, Any]) -> None:
        keys = ["backend", "weights_version", *["sample"] * (event["index"] < _MOST_SAMPLES)]
        self._actors[event["index"]] = {key: event[key] for key in keys}

    def write(self, facts: Row, health: Sequence[str]) -> None:
        actors = [{"health": one} | self._actors.get(index, {}) for index, one in enumerate(health)]
        write_expendable(self._path, {"format": LIVE_FORMAT, **facts, "actors": actors})


def strength_row(strength: dict[str, dict[str, Any]]) -> Row:
    row = {}
    for name, figures in strength.items():
        if "score" in figures:
            row[f"strength/{name}"] = figures["score"]
            row[f"strength_low/{name}"], row[f"strength_high/{name}"] = figures["interval"]
        if "points" in figures:
            row[f"points_low/{name}"], row[f"points_high/{name}"] = figures["points_interval"]
        row |= {f"{key}/{name}": figures[key] for key in ("elo", "points") if key in figures}
    return row


def rating_row(rating: dict[str, Any]) -> Row:
    names = "rating/pool", "rating_low/pool", "rating_high/pool"
    return dict(zip(names, (rating["elo"], *rating["elo_interval"]), strict=True)) if rating else {}


def append_row(path: Path, row: Row) -> None:
    with path.open("a+b") as file:
        # A crash may have left half a line, which must not swallow this one.
        torn = file.tell() > 0 and file.seek(-1, 2) >= 0 and file.read(1) != b"\n"
        file.write(b"\n" * torn + json.dumps({"format": FORMAT, **row}).encode() + b"\n")


def append_rollback(path: Path, steps: int, seconds: float) -> None:
    """Voids the rows so far that are past `steps`, whose training has been undone."""
    append_row(path, {"steps": steps, "seconds": round(seconds, 1), _ROLLBACK: True})


def is_rollback(row: Row) -> bool:
    """A callback's figure of the same name is a number."""
    return row.get(_ROLLBACK) is True


def parse_row(line: bytes) -> Row | None:
    """None for a line that is not whole."""
    with suppress(ValueError, RecursionError):
        if isinstance(row := json.loads(line), dict) and "seconds" in row:
            return row
    return None


def read_rows(path: Path) -> list[Row]:
    """The rows of figures. Those that a later rollback undid have `void`."""
    rows, last_valid_step = [], math.inf
    lines = path.read_bytes().splitlines() if path.exists() else []
    for row in filter(None, map(parse_row, reversed(lines))):
        if is_rollback(row):
            last_valid_step = min(last_valid_step, row["steps"])
        else:
            rows.append(row | {"void": True} if row.get("steps", 0) > last_valid_step else row)
    return rows[::-1]
