"""Times the table network on one game, with its 30 moves numbered up to 30 and up to 5,000.

python -m benchmarks.many_moves [--seconds 10] [KEY=VALUE ...]
"""

import argparse
import json
import time

import numpy as np

from zerodojo import Rules, rule
from zerodojo.games.game import Array
from zerodojo.run.bench import time_config
from zerodojo.run.config.loading import load_config

ROWS, COLUMNS, CELLS = 5, 6, 30
TURN, KEY = CELLS, CELLS + 1


@rule
def run_length(state: Array, cell: int, down: int, across: int) -> int:
    """How many stones like this cell's follow it in one direction."""
    row, column, length = cell // COLUMNS + down, cell % COLUMNS + across, 0
    while 0 <= row < ROWS and 0 <= column < COLUMNS:
        if state[row * COLUMNS + column] != state[cell]:
            break
        row, column, length = row + down, column + across, length + 1
    return length


class Few(Rules):
    """Four in a row. All 30 cells are always legal, but a move on a stone wastes the turn."""

    name, players, actions, max_steps = "few", 2, CELLS, CELLS
    observation_shape, move_layout = (2, ROWS, COLUMNS), "cells"
    state_size, state_type = CELLS + 2, np.int16

    @staticmethod
    def start(state: Array) -> None:
        state[KEY] = 1

    @staticmethod
    def player(state: Array) -> int:
        return state[TURN] % 2

    def list_moves(self, state: Array, moves: Array, scratch: Array) -> int:
        """The position picks each cell's plane, and no two cells share one if there are enough."""
        planes = self.actions // CELLS
        plane = state[KEY] % planes
        for cell in range(CELLS):
            moves[cell] = plane * CELLS + cell
            plane = plane + 1 if plane + 1 < planes else 0
        return CELLS

    @staticmethod
    def play(state: Array, move: int, rewards: Array, scratch: Array) -> bool:
        cell, mover = move % CELLS, state[TURN] % 2
        state[TURN] += 1
        if not state[cell]:
            state[cell] = 1 + mover
            state[KEY] += (cell + 1) * (cell + 7 + mover) % 997
            for down, across in ((0, 1), (1, 0), (1, 1), (1, -1)):
                ahead = run_length(state, cell, down, across)
                if ahead + run_length(state, cell, -down, -across) >= 3:
                    rewards[mover], rewards[1 - mover] = 1, -1
                    return True
        return state[TURN] == CELLS

    @staticmethod
    def encode(state: Array, planes: Array, scratch: Array) -> None:
        for cell in range(CELLS):
            if state[cell]:
                planes[(state[cell] - 1 + state[TURN]) % 2, cell // COLUMNS, cell % COLUMNS] = 1


class Many(Few):
    name, actions = "many", 5000


class FewByCell(Few):
    """Each cell is a site. Its patterns are the next stone on each line, and then its own."""

    name, pattern_rows, pattern_count, line_kinds = "few_by_cell", 12 + 3 * CELLS, 5, 12

    @staticmethod
    def list_sites(state: Array, rows: Array, cells: Array, scratch: Array) -> int:
        for cell in range(CELLS):
            cells[cell] = cell
            for line, step in enumerate((1, COLUMNS, COLUMNS + 1, COLUMNS - 1, 0)):
                stone = state[(cell + step) % CELLS]
                stone = 3 - stone if stone and state[TURN] % 2 else stone
                rows[cell, line] = 3 * line + stone + 3 * cell * (step == 0)
        return CELLS


class ManyByCell(FewByCell):
    name, actions = "many_by_cell", 5000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("overrides", nargs="*")
    options = parser.parse_args()
    for game in (Few, Many, FewByCell, ManyByCell):
        chosen = f"game={__file__}:{game.__name__}", "net=sparse", "learner.device=cpu"
        config = load_config([*chosen, "cluster=inline", *options.overrides])
        figures = {"game": game.name, "actions": game.actions}
        for row in time_config(config, options.seconds, time.process_time):
            unit = "moves" if row["test"] == "self_play" else "samples"
            figures[f"{unit}_per_cpu_second"] = row[f"{unit}_per_second"]
        print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()
