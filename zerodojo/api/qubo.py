"""`qubo`: exports a puzzle's QUBO, and decodes a sample of it. It needs the `classical` extra."""

import json
import re
from itertools import islice
from pathlib import Path
from typing import Any

import dimod
import numpy as np

from zerodojo.api.positions import GameName
from zerodojo.api.puzzles import puzzle_game
from zerodojo.api.reading import read_entries, read_lines
from zerodojo.api.saving import require_free
from zerodojo.api.solvers import Solution, descended
from zerodojo.base.checks import check_range
from zerodojo.base.errors import InputError, shown
from zerodojo.games.exact_cover.descent import Descent
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.exact_cover.qubo import Qubo
from zerodojo.games.game import Array
from zerodojo.run.files import write_atomically

MAX_SAMPLE_BYTES = 64 * 2**20
_BITS = {"0": 0, "1": 1, "-1": 0, "+1": 1, "0.0": 0, "1.0": 1, "-1.0": 0, "false": 0, "true": 1}


def decode(qubo: Qubo, sample: Path) -> Solution:
    descent = Descent(0)
    qubo.judge(_read_samples(qubo, sample), descent)
    return descended(qubo.game, qubo.state, descent, "energy")


def write(qubo: Qubo, out: Path) -> list[str]:
    """As dimod's file and as text. Gives the two names."""
    text = "\n".join(qubo.text_lines())
    stem = str(out.with_suffix("") if out.suffix in (".bqm", ".txt") else out)
    with qubo.model.to_file() as packed:
        files = {Path(f"{stem}.bqm"): packed.read(), Path(f"{stem}.txt"): f"{text}\n".encode()}
    for file in files:
        require_free(file)
    for file, data in files.items():
        write_atomically(file, data)
    return list(map(str, files))


def read_qubo(game: GameName, path: Path, index: int | None) -> Qubo:
    check_range("--index", index, 1, 10**9)
    found = read_entries(puzzle_game(game, "qubo"), path)
    entries = list(islice(found, (index or 1) - 1, index or 2))
    if len(entries) != 1:
        cause = "several puzzles; choose one with --index" if entries else f"no puzzle {index}"
        raise InputError(f"{path} has {cause}")
    entry = entries[0]
    if entry.state is None:
        raise InputError(f"{entry.source}, line {entry.line}: {entry.error}")
    assert isinstance(entry.game, ExactCoverPuzzle)
    return Qubo(entry.game, entry.state)


def _read_samples(qubo: Qubo, path: Path) -> Array:
    """[N, variables], from a dimod SampleSet, JSON, bits in order, or the names that are 1."""
    lines, size = [], 0
    for _, line in read_lines(path, MAX_SAMPLE_BYTES):
        if (size := size + len(line)) > MAX_SAMPLE_BYTES:
            raise InputError(f"{path} is over {MAX_SAMPLE_BYTES // 2**20} MB")
        if line.strip(' \t,;"') and not line.startswith("#"):
            lines.append(line.strip())
    try:
        samples = (
            _from_json("".join(lines)) if lines[0][0] in "[{" else _from_text(lines, qubo.names)
        )
        return np.stack([_in_order(sample, qubo.names) for sample in samples])
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{path} is not a sample: give a dimod SampleSet, or bits") from None


def _from_json(text: str) -> list[Any]:
    data = json.loads(text)
    if isinstance(data, dict) and data.get("type") == "SampleSet":
        return [dict(sample) for sample in dimod.SampleSet.from_serializable(data).samples()]
    return data if isinstance(data, list) and isinstance(data[0], list | dict) else [data]


def _from_text(lines: list[str], names: list[str]) -> list[Any]:
    rows = [re.findall(r"""[^\s,;"']+""", line) for line in lines]
    rows = [list(row[0]) if len(row) == 1 and row[0].isdigit() else row for row in rows]
    if all("=" in field for row in rows for field in row):
        return [dict.fromkeys(names, 0) | {field: 1 for row in rows for field in row}]
    if len(rows) > 1 and set(rows[0]) >= set(names):
        # A table with a heading, as from a SampleSet's data frame, has further columns.
        tables = (dict(zip(rows[0], row[-len(rows[0]) :], strict=True)) for row in rows[1:])
        return [{name: table[name] for name in names} for table in tables]
    whole = all(len(row) == len(names) for row in rows)
    return rows if whole else [[bit for row in rows for bit in row]]


def _in_order(sample: Any, names: list[str]) -> Array:
    if isinstance(sample, dict):
        known = {str(index): name for index, name in enumerate(names)} | {n: n for n in names}
        if strangers := [str(key) for key in sample if str(key) not in known]:
            raise InputError(f"{shown(strangers[0])} is not a variable of this puzzle")
        by_name = {known[str(key)]: value for key, value in sample.items()}
        sample = [by_name[name] for name in names if name in by_name]
    if len(sample) != len(names):
        raise InputError(f"the puzzle has {len(names)} variables, and the sample {len(sample)}")
    texts = [str(value).lower() for value in sample]
    if odd := [text for text in texts if text not in _BITS]:
        raise InputError(f"{shown(odd[0])} is not a bit or a spin")
    return np.array([_BITS[text] for text in texts], np.int8)
