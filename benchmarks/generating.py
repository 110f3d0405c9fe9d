"""The time to generate one puzzle, at each size and level.

python -m benchmarks.generating
"""

import json
import time

import numpy as np

from zerodojo.games.registry import make_game

_COUNT = 200


def main() -> None:
    rng = np.random.default_rng(0)
    for game in (
        *(make_game("sudoku", size) for size in (4, 6, 9, 16)),
        make_game("figure_sudoku"),
    ):
        size = game.observation_shape[1]
        game.reset(1, 1, rng)
        for level in range(1, game.levels + 1):
            times = []
            for _ in range(_COUNT // 10 if size == 16 else _COUNT):
                started = time.perf_counter()
                game.reset(level, 1, rng)
                times.append(1000 * (time.perf_counter() - started))
            figures = {
                "mean_ms": round(sum(times) / len(times), 2),
                "slowest_ms": round(max(times), 1),
            }
            print(json.dumps({"game": game.name, "size": size, "level": level} | figures))


if __name__ == "__main__":
    main()
