"""Small games that are written as Rules. The tests share them, as each must be compiled."""

import numpy as np

import zerodojo

LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]
MIRROR = np.array([2, 1, 0, 5, 4, 3, 8, 7, 6, 9])
PASS = 9


@zerodojo.rule
def completes(state, cell, mark):
    for line in LINES:
        owned = 0
        for at in line:
            owned += at == cell or state[at] == mark
        if owned == 3 and cell in line:
            return True
    return False


class Noughts(zerodojo.Symmetries, zerodojo.Notation, zerodojo.Rules, zerodojo.Pruning):
    """Noughts and crosses with every power but chance. The first move may be a pass."""

    name, players, actions, max_steps = "noughts", 2, 10, 10
    observation_shape, move_layout = (2, 3, 3), "cells"
    state_size, scratch_size, stored_size = 10, 9, 4
    move_symmetries = np.array([range(10), MIRROR])
    auxiliary_planes, pattern_rows, pattern_count = 1, 27, 9

    @staticmethod
    def start(state):
        pass

    @staticmethod
    def player(state):
        return state[-1]

    @staticmethod
    def list_moves(state, moves, scratch):
        count = 0
        for cell in range(9):
            if not state[cell]:
                moves[count], count = cell, count + 1
        moves[count] = PASS
        return count + (count == 9 and state[-1] == 0)

    @staticmethod
    def play(state, move, rewards, scratch):
        mover = Noughts.player(state)
        state[-1] = 1 - mover
        if move == PASS:
            return False
        state[move] = mover + 1
        if completes(state, move, mover + 1):
            rewards[mover], rewards[1 - mover] = 1, -1
            return True
        return state[:9].all()

    @staticmethod
    def encode(state, planes, scratch):
        for cell in range(9):
            if state[cell]:
                planes[(state[cell] - 1) ^ state[-1], cell // 3, cell % 3] = 1

    @staticmethod
    def forced_move(state, scratch):
        for cell in range(9):
            if not state[cell] and completes(state, cell, state[-1] + 1):
                return cell
        return -1

    @staticmethod
    def prune(state, moves, count, scratch):
        for slot in range(count):
            if moves[slot] != PASS and completes(state, moves[slot], 2 - state[-1]):
                moves[0] = moves[slot]
                return 1
        return count

    def apply_symmetry(self, state, symmetry, turned, scratch):
        for cell in range(10):
            turned[self.move_symmetries[symmetry, cell]] = state[cell]

    @staticmethod
    def encode_targets(state, final, planes, scratch):
        for cell in range(9):
            planes[0, cell // 3, cell % 3] = np.nan if state[cell] else final[cell] == state[-1] + 1

    @staticmethod
    def list_patterns(state, patterns, scratch):
        for cell in range(9):
            patterns[cell] = 3 * cell + state[cell]

    @staticmethod
    def store(state, stored):
        for cell in range(10):
            stored[cell // 3] |= state[cell] << 2 * (cell % 3)

    @staticmethod
    def restore(stored, state, scratch):
        for cell in range(10):
            state[cell] = stored[cell // 3] >> 2 * (cell % 3) & 3

    def move_name(self, move):
        return "pass" if move == PASS else f"{'abc'[move % 3]}{move // 3 + 1}"

    def draw(self, state):
        rows = state[:-1].reshape(3, 3)
        return "\n".join(" ".join(".XO"[mark] for mark in row) for row in rows)


class Race(zerodojo.Rules):
    """Step one square, or throw a die that gives none or, once in four, three."""

    name, players, actions, max_steps, outcomes = "race", 1, 2, 5, 2
    observation_shape, state_size, typical_points = (3, 1, 1), 3, 0

    def __init__(self, goal=6):
        self.goal = goal

    def reset(self, level, count, rng):
        return np.column_stack([rng.integers(2, size=count), np.zeros((count, 2))])

    @staticmethod
    def player(state):
        return zerodojo.CHANCE if state[2] else 0

    @staticmethod
    def list_moves(state, moves, scratch):
        moves[0], moves[1] = 0, 1
        return 2

    @staticmethod
    def list_chances(state, chances, scratch):
        chances[0], chances[1] = 0.75, 0.25

    def play(self, state, move, rewards, scratch):
        if move and not state[2]:
            state[2] = 1
            return False
        state[0] += 3 * move if state[2] else 1
        state[1], state[2] = state[1] + 1, 0
        rewards[0] = state[0] >= self.goal
        return state[0] >= self.goal or state[1] == self.max_steps

    @staticmethod
    def encode(state, planes, scratch):
        planes[0], planes[1] = state[0], state[1]
