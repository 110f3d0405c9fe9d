"""Othello on 8x8, as bitboards. Its moves have GTP's names, so it can play engines.

zerodojo check-game examples/othello.py
zerodojo train game=examples/othello.py stop.minutes=30 run.dir=runs/othello
zerodojo match examples/othello.py runs/othello "gtp:gtp-rhino --level=3"
"""

from typing import Any

import numpy as np

import zerodojo

# A state is three bitboards and the player to move, Black first. Bit 0 is a1, and bit 63 is h8.
OWN, OTHER, LEGAL, PLAYER = range(4)
GRID = np.arange(64).reshape(8, 8)
IMAGES = np.array([np.rot90(grid, turns).ravel() for grid in (GRID, GRID.T) for turns in range(4)])
# Numba makes a float of a uint64 and a signed number, so all that meets a bitboard is a uint64.
NONE, ONE, ALL = np.uint64(0), np.uint64(1), ~np.uint64(0)
# A line of discs that is not vertical cannot pass through the a-file or the h-file.
INNER = np.uint64(0x7E7E_7E7E_7E7E_7E7E)
DIRECTIONS = tuple((np.uint64(step), ALL if step == 8 else INNER) for step in (1, 7, 8, 9))


@zerodojo.rule
def runs(origins: Any, discs: Any, step: Any) -> tuple[Any, Any]:
    """The unbroken runs of `discs` that start next to `origins`, in both senses of a direction."""
    up, down = discs & (origins << step), discs & (origins >> step)
    for _ in range(5):
        up |= discs & (up << step)
        down |= discs & (down >> step)
    return up, down


@zerodojo.rule
def legal_moves(own: Any, other: Any) -> Any:
    moves = NONE
    for step, mask in DIRECTIONS:
        up, down = runs(own, other & mask, step)
        moves |= up << step | down >> step
    return moves & ~(own | other)


@zerodojo.rule
def count(discs: Any) -> int:
    total = 0
    while discs:
        discs, total = discs & (discs - ONE), total + 1
    return total


@zerodojo.rule
def first_cell(discs: Any) -> int:
    return count(~discs & (discs - ONE))


class Othello(zerodojo.Rules, zerodojo.Notation):
    """A player with no move passes within `play`, so the other one simply moves again."""

    name, players, actions, max_steps = "othello", 2, 64, 60
    observation_shape, move_layout, move_symmetries = (3, 8, 8), "cells", IMAGES
    state_size, state_type = 4, np.uint64

    @staticmethod
    def start(state: Any) -> None:
        state[OWN], state[OTHER] = 0x08_1000_0000, 0x10_0800_0000
        state[LEGAL] = legal_moves(state[OWN], state[OTHER])

    @staticmethod
    def player(state: Any) -> int:
        return state[PLAYER]

    @staticmethod
    def is_over(state: Any) -> bool:
        return not state[LEGAL]

    @staticmethod
    def list_moves(state: Any, moves: Any, scratch: Any) -> int:
        legal, found = state[LEGAL], 0
        while legal:
            moves[found], found, legal = first_cell(legal), found + 1, legal & (legal - ONE)
        return found

    @staticmethod
    def play(state: Any, move: int, rewards: Any, scratch: Any) -> bool:
        own, other, player = state[OWN], state[OTHER], state[PLAYER]
        placed = taken = ONE << np.uint64(move)
        for step, mask in DIRECTIONS:
            up, down = runs(placed, other & mask, step)
            taken |= (up if up << step & own else NONE) | (down if down >> step & own else NONE)
        own, other = own | taken, other & ~taken
        legal = legal_moves(other, own)
        if legal:
            own, other, player = other, own, player ^ ONE
        else:
            legal = legal_moves(own, other)
        if not legal:
            result = min(1, max(-1, count(own) - count(other)))
            rewards[player], rewards[player ^ ONE] = result, -result
        state[OWN], state[OTHER], state[LEGAL], state[PLAYER] = own, other, legal, player
        return not legal

    @staticmethod
    def encode(state: Any, planes: Any, scratch: Any) -> None:
        """The mover's discs, the other player's discs, and the legal moves."""
        for board in range(PLAYER):
            discs = state[board]
            for cell in range(64):
                planes[board].flat[cell] = discs >> np.uint64(cell) & ONE

    @staticmethod
    def apply_symmetry(state: Any, symmetry: int, turned: Any, scratch: Any) -> None:
        for board in range(PLAYER):
            discs, moved = state[board], NONE
            for cell in range(64):
                moved |= (discs >> np.uint64(cell) & ONE) << np.uint64(IMAGES[symmetry, cell])
            turned[board] = moved
        turned[PLAYER] = state[PLAYER]

    def move_name(self, move: int) -> str:
        return f"{'abcdefgh'[move % 8]}{move // 8 + 1}"

    def parse(self, text: str) -> Any:
        """Moves from the start, such as `f5 d6 c3`. A `pass` among them may be left out."""
        return super().parse(text.lower().replace("pass", " "))

    def draw(self, state: Any) -> str:
        own, other, _ = self.observe(state[None])[0]
        marks = np.array(list(".OX" if state[PLAYER] else ".XO"))[own + 2 * other]
        rows = [f"{number} {' '.join(row)}" for number, row in enumerate(marks, 1)]
        return "\n".join(["  a b c d e f g h", *rows])
