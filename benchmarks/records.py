"""Times how fast `run.from_records` reads a file of random games into a run's folder.

python -m benchmarks.records connect4 renju:.sgf examples/hex.py
"""

import argparse
import json
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from zerodojo.games.game import Game
from zerodojo.games.play.moves import random_moves
from zerodojo.games.powers.notation import Records, notation_of
from zerodojo.run.config.loading import load_config
from zerodojo.run.folder import RunFolder
from zerodojo.run.recorded_games import check_records, import_records

_DISTINCT_GAMES, _LONGEST = 200, 100


def random_games(game: Game, suffix: str) -> Iterator[tuple[str, int]]:
    """Each one's text and length. With no suffix, it is a line of moves."""
    rng = np.random.default_rng(0)
    states, rows = game.reset(game.levels, _DISTINCT_GAMES, rng), np.arange(_DISTINCT_GAMES)
    start, games = states[0], [list[int]() for _ in rows]
    while len(rows) and len(games[rows[0]]) < _LONGEST:
        states, _, done = game.step(states, moves := random_moves(game.legal(states), rng))
        for row, move in zip(rows, moves.tolist(), strict=True):
            games[row].append(move)
        states, rows = states[~done], rows[~done]
    for line in games:
        if suffix and isinstance(game, Records):
            yield game.format_record(start, line, suffix), len(line)
        else:
            yield " ".join(notation_of(game).line_names(start, line)), len(line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="+", metavar="GAME[:SUFFIX]")
    parser.add_argument("--positions", type=int, default=1_000_000)
    options = parser.parse_args()
    for name, _, suffix in (one.partition(":") for one in options.games):
        with tempfile.TemporaryDirectory() as folder:
            file, run = Path(folder, f"games{suffix}"), RunFolder(Path(folder))
            config = load_config([f"game={name}", f"run.from_records={file}"])
            texts, lengths = zip(*random_games(config.game.make(), suffix), strict=True)
            file.write_text("\n".join(texts * -(-options.positions // sum(lengths))))
            check_records(config)
            started = time.perf_counter()
            import_records(config, run, bool)
            seconds = time.perf_counter() - started
            index = json.loads((run.records / "index.json").read_text())
        figures = {key: index[key] for key in ("positions", "faulty")}
        figures["seconds_a_million"] = round(1e6 * seconds / index["positions"], 1)
        print(name + suffix, json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()
