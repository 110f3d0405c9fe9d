"""Small games for one position, for the tests of the compiled self-play loop."""

import zerodojo


class Dice(zerodojo.Rules):
    """Pick one of 3 to 42 moves out of 600, throw four dice, and the higher total wins.

    It has more moves, outcomes and throws in a row than a tree first has room for.
    """

    name, players, actions, max_steps, outcomes = "dice", 2, 600, 14, 20
    observation_shape, state_size, state_type, typical_points = (3, 2, 2), 3, "int16", 0

    @staticmethod
    def start(state):
        pass

    @staticmethod
    def player(state):
        return zerodojo.CHANCE if state[1] else state[0] % 2

    @staticmethod
    def list_moves(state, moves, scratch):
        for slot in range(3 + 3 * state[0]):
            moves[slot] = 14 * slot + state[0]
        return 3 + 3 * state[0]

    @staticmethod
    def list_chances(state, chances, scratch):
        for outcome in range(20):
            chances[outcome] = (1 + outcome) / 210

    @staticmethod
    def play(state, move, rewards, scratch):
        state[2] += (move % 20) * (1 - 2 * (state[0] % 2))
        state[1] = (state[1] + 1) % 5
        state[0] += state[1] == 0
        if state[0] == 14:
            rewards[0] = min(1, max(-1, state[2]))
            rewards[1] = -rewards[0]
        return state[0] == 14

    @staticmethod
    def encode(state, planes, scratch):
        planes[0, 0, 0], planes[1, 0, 0], planes[2, 0, 0] = state[0], state[2] & 255, 1
