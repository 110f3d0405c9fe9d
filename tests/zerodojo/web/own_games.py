"""Small games that are hard on the app, as the source of their files."""

MARKUP = "<img src=x onerror=alert(1)>"

FRAGILE = f"""
import numpy as np
import zerodojo

class Fragile(zerodojo.Notation, zerodojo.Game):
    name, players, actions, max_steps, observation_shape = "fragile", 2, 2, 9, (1, 1, 1)

    def reset(self, level, count, rng):
        return np.zeros((count, 2), int)

    def to_move(self, states):
        return states[:, 0] % 2

    def legal(self, states):
        return (states[:, :1] < 9).repeat(2, axis=1)

    def step(self, states, moves):
        after = states + np.stack([np.ones_like(moves), moves * (1 << states[:, 0])], axis=1)
        return after, np.zeros((len(states), 2), np.float32), after[:, 0] == 9

    def observe(self, states):
        return states[:, :1, None, None].astype(np.uint8)

    def move_name(self, move):
        return ("safe", "{MARKUP}")[move]

    def draw(self, state):
        if open("mood").read() == "bad":
            raise SystemExit("{MARKUP}")
        return f"{MARKUP} {{state[0]}}"
"""

DROPS = """
from dataclasses import dataclass

import numpy as np
import zerodojo

@dataclass
class Drops(zerodojo.Game):
    '''Discs fall into 4 columns of 3. The state is the mover's view, and there is no drawing.'''

    name, players, actions, max_steps, observation_shape = "drops", 2, 4, 12, (2, 3, 4)
    move_layout = "columns"
    top_first: bool = True

    def reset(self, level, count, rng):
        return np.zeros((count, 12), np.int8)

    def to_move(self, states):
        return (states != 0).sum(axis=1) % 2

    def legal(self, states):
        return states[:, 8:] == 0

    def step(self, states, moves):
        after, rows = -states, np.arange(len(states))
        heights = (states.reshape(-1, 3, 4) != 0).sum(axis=1)[rows, moves]
        after[rows, 4 * heights + moves] = -1
        return after, np.zeros((len(states), 2), np.float32), after.all(axis=1)

    def observe(self, states):
        grids = states.reshape(-1, 1, 3, 4)[:, :, :: -1 if self.top_first else 1]
        return np.concatenate([grids == 1, grids == -1], axis=1).astype(np.uint8)
"""

SEALED = """
import numpy as np
import zerodojo

class Sealed(zerodojo.ImperfectInformation):
    '''The first player seals a number, which the second guesses. There is no drawing.'''

    name, players, actions, max_steps, observation_shape = "sealed", 2, 3, 2, (2, 1, 1)

    def reset(self, level, count, rng):
        return np.zeros((count, 3), int)

    def to_move(self, states):
        return states[:, 0] % 2

    def legal(self, states):
        return (states[:, :1] < 2).repeat(3, axis=1)

    def step(self, states, moves):
        turns, done = states[:, 0] + 1, states[:, 0] == 1
        after = np.stack([turns, np.where(done, states[:, 1], 71 + moves), turns % 2], axis=1)
        lead = np.where(states[:, 1] == 71 + moves, -1.0, 1.0) * done
        return after, np.stack([lead, -lead], axis=1), done

    def observe(self, states):
        known = states[:, 1] * (states[:, 2] == 0)
        return np.stack([states[:, 0], known], axis=1).astype(np.uint8)[:, :, None, None]

    def seen_by(self, states, players):
        return np.column_stack([states[:, :2], players])

    def viewer(self, states):
        return states[:, 2]

    def resample(self, states, rng):
        guess = np.where(states[:, 0] == 1, rng.integers(71, 74, len(states)), states[:, 1])
        return np.column_stack([states[:, 0], guess, states[:, 2]])
"""

LETTERS = """
import numpy as np
import zerodojo

class Letters(zerodojo.Notation):
    '''Three players write S or O on 2x3 cells, so that each cell has two moves.'''

    name, players, actions, max_steps, observation_shape = "letters", 3, 12, 6, (1, 2, 3)
    move_layout = "cells"

    def reset(self, level, count, rng):
        return np.zeros((count, 6), np.uint8)

    def to_move(self, states):
        return (states > 0).sum(axis=1) % 3

    def legal(self, states):
        return np.tile(states == 0, 2)

    def step(self, states, moves):
        after = states.copy()
        after[np.arange(len(states)), moves % 6] = 1 + moves // 6
        return after, np.zeros((len(states), 3), np.float32), after.all(axis=1)

    def observe(self, states):
        return states.reshape(-1, 1, 2, 3)

    def move_name(self, move):
        return f"{'SO'[move // 6]}{move % 6}"

    def draw(self, state):
        rows = (" | ".join(" SO"[cell] for cell in row) for row in state.reshape(2, 3))
        return "\\n---------\\n".join(rows) + f"\\n{(state > 0).sum()} written"
"""
