"""The text of a game's file, for tests that edit it."""

NIM = """import numpy as np
import zerodojo

class Nim(zerodojo.Game):
    name, players, actions, max_steps = "nim", 2, 3, 21
    observation_shape = (22, 1, 1)

    def reset(self, level, count, rng):
        return np.tile([21, 0], (count, 1))

    def to_move(self, states):
        return states[:, 1]

    def legal(self, states):
        return states[:, :1] >= [1, 2, 3]

    def step(self, states, moves):
        after = np.stack([states[:, 0] - moves - 1, 1 - states[:, 1]], axis=1)
        done = after[:, 0] == 0
        signs = np.where(states[:, 1:] == [0, 1], 1.0, -1.0)
        return after, signs * done[:, None], done

    def observe(self, states):
        return np.eye(22, dtype=np.uint8)[states[:, 0], :, None, None]
"""
