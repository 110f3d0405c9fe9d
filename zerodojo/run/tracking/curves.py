"""Each metric as a curve of a bounded number of points, so that a chart's cost does not grow.

`curves.json` keeps the curves of the rows so far. It is a cache, which any reader may rebuild.
"""

import json
import math
import zlib
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from zerodojo.run.files import write_expendable
from zerodojo.run.folder import RunFolder
from zerodojo.run.tracking.metrics import Row, is_rollback, parse_row

FORMAT = 1
Pairs = dict[str, list[tuple[float, float]]]
"""By metric: seconds and value."""
_MOST_POINTS = 400
_UNCACHED_BYTES, _CHECKED_BYTES = 2**18, 256


class _Point(NamedTuple):
    """The mean of some rows."""

    seconds: float
    value: float
    rows: float
    last_step: float

    def joined(self, other: "_Point") -> "_Point":
        share = other.rows / (rows := self.rows + other.rows)
        seconds = self.seconds + share * (other.seconds - self.seconds)
        value = (1 - share) * self.value + share * other.value
        return _Point(seconds, value, rows, max(self.last_step, other.last_step))


class Curves:
    def __init__(self) -> None:
        self._points: dict[str, list[_Point]] = {}
        self._offset = 0

    @classmethod
    def of(cls, folder: RunFolder) -> "Curves":
        """Reads only the rows that the cache lacks."""
        curves = cls()
        with suppress(FileNotFoundError), folder.metrics.open("rb") as log:
            curves._load(folder.curves, log)
            cached = log.seek(curves._offset)
            # A last line with no end may still be being written.
            while (line := log.readline()).endswith(b"\n"):
                curves._offset += len(line)
                curves._add(parse_row(line))
            if curves._offset - cached > _UNCACHED_BYTES:
                curves._save(folder.curves, log)
            curves._add(parse_row(line))
        return curves

    @property
    def last_step(self) -> int:
        return int(max((points[-1].last_step for points in self._points.values()), default=0))

    def pairs(self) -> Pairs:
        return {name: [point[:2] for point in points] for name, points in self._points.items()}

    def _add(self, row: Row | None) -> None:
        numbers = {
            name: value
            for name, value in (row or {}).items()
            if isinstance(value, int | float) and math.isfinite(value) and name != "format"
        }
        if row is None or (seconds := numbers.pop("seconds", None)) is None:
            return
        steps = numbers.get("steps", 0)
        if is_rollback(row):
            self._drop_past(steps)
            return
        for name, value in numbers.items():
            extend = _extend_steps if name == "level" else _extend_means
            extend(self._points.setdefault(name, []), _Point(seconds, value, 1, steps))

    def _drop_past(self, steps: float) -> None:
        self._points = {
            name: valid
            for name, points in self._points.items()
            if (valid := [point for point in points if point.last_step <= steps])
        }

    def _load(self, path: Path, log: IO[bytes]) -> None:
        """A cache that is damaged, or is of another log, is ignored."""
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
            cache = json.loads(path.read_bytes())
            if (cache["format"], cache["crc32"]) == (FORMAT, _checksum(log, cache["offset"])):
                self._points = {
                    name: [_Point(*map(float, point)) for point in points]
                    for name, points in cache["curves"].items()
                    if points
                }
                self._offset = cache["offset"]

    def _save(self, path: Path, log: IO[bytes]) -> None:
        cache = {"format": FORMAT, "offset": self._offset, "crc32": _checksum(log, self._offset)}
        write_expendable(path, cache | {"curves": self._points})


def _extend_means(points: list[_Point], new: _Point) -> None:
    """Every point but the last stands for as many rows as the first."""
    if points and points[-1].rows < points[0].rows:
        points[-1] = points[-1].joined(new)
        return
    if len(points) >= _MOST_POINTS:
        points[:] = map(_Point.joined, points[::2], points[1::2])
    points.append(new)


def _extend_steps(points: list[_Point], new: _Point) -> None:
    """Keeps the first point, each change and the last."""
    if len(points) > 1 and points[-1].value == points[-2].value:
        points.pop()
    points.append(new)


def _checksum(log: IO[bytes], end: int) -> int:
    start = log.seek(max(0, end - _CHECKED_BYTES))
    return zlib.crc32(log.read(end - start))
