"""Othello on 8x8, as bitboards in Numba. Its moves have GTP's names, so it can play engines.

zerodojo check-game examples/othello.py
zerodojo train game=examples/othello.py stop.minutes=30 run.dir=runs/othello
zerodojo match examples/othello.py runs/othello "gtp:gtp-rhino --level=3"
"""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

import zerodojo

Array = NDArray[Any]

# A state is three bitboards and the player to move, Black first. Bit 0 is a1, and bit 63 is h8.
OWN, OTHER, LEGAL, PLAYER = range(4)
START = np.array([0x0000_0008_1000_0000, 0x0000_0010_0800_0000, 0x0000_1020_0408_0000, 0], "u8")
GRID = np.arange(64).reshape(8, 8)
# A line of discs that is not vertical cannot pass through the a-file or the h-file.
INNER, ALL = np.uint64(0x7E7E_7E7E_7E7E_7E7E), ~np.uint64(0)
DIRECTIONS = tuple((np.uint64(step), ALL if step == 8 else INNER) for step in (1, 7, 8, 9))
NONE, ONE = np.uint64(0), np.uint64(1)


@numba.njit  # type: ignore[untyped-decorator]
def runs(origins: int, discs: int, step: int) -> tuple[int, int]:
    """The unbroken runs of `discs` that start next to `origins`, in both senses of a direction."""
    up, down = discs & (origins << step), discs & (origins >> step)
    for _ in range(5):
        up |= discs & (up << step)
        down |= discs & (down >> step)
    return up, down


@numba.njit  # type: ignore[untyped-decorator]
def legal_moves(own: int, other: int) -> int:
    moves: Any = NONE
    for step, mask in DIRECTIONS:
        up, down = runs(own, other & mask, step)
        moves |= up << step | down >> step
    return moves & ~(own | other)


@numba.njit  # type: ignore[untyped-decorator]
def count(discs: Any) -> int:
    total = 0
    while discs:
        discs &= discs - ONE
        total += 1
    return total


@numba.njit(nogil=True)  # type: ignore[untyped-decorator]
def play(states: Array, moves: Array) -> tuple[Array, Array, Array]:
    after, rewards = np.empty_like(states), np.zeros((len(states), 2), np.float32)
    for row in range(len(states)):
        own, other, player = states[row, OWN], states[row, OTHER], states[row, PLAYER]
        placed = taken = ONE << np.uint64(moves[row])
        for step, mask in DIRECTIONS:
            up, down = runs(placed, other & mask, step)
            if up << step & own:
                taken |= up
            if down >> step & own:
                taken |= down
        own, other = own | taken, other & ~taken
        legal = legal_moves(other, own)
        if legal:
            own, other, player = other, own, player ^ ONE
        else:
            legal = legal_moves(own, other)
        if not legal:
            result = min(1, max(-1, count(own) - count(other)))
            rewards[row, player], rewards[row, player ^ ONE] = result, -result
        after[row, OWN], after[row, OTHER] = own, other
        after[row, LEGAL], after[row, PLAYER] = legal, player
    return after, rewards, after[:, LEGAL] == 0


def cells_of(bitboards: Array) -> Array:
    """[..., boards] as uint8 [..., boards * 64]."""
    return np.unpackbits(np.ascontiguousarray(bitboards).view("u1"), axis=-1, bitorder="little")


class Othello(zerodojo.Symmetries, zerodojo.Notation, zerodojo.Game):
    """A player with no move passes within `step`, so the other one simply moves again."""

    name = "othello"
    players = 2
    actions = 64
    move_layout = "cells"
    max_steps = 60
    observation_shape = (3, 8, 8)
    move_symmetries = np.array(
        [np.rot90(grid, turns).ravel() for grid in (GRID, GRID.T) for turns in range(4)]
    )

    def reset(self, level: int, count: int, rng: np.random.Generator) -> Array:
        return np.tile(START, (count, 1))

    def to_move(self, states: Array) -> Array:
        return states[:, PLAYER].astype(int)

    def legal(self, states: Array) -> Array:
        return cells_of(states[:, LEGAL, None]).view(bool)

    def step(self, states: Array, moves: Array) -> tuple[Array, Array, Array]:
        # One type for each argument, or Numba would compile again in the middle of a game.
        return play(np.ascontiguousarray(states), moves.astype(np.int64))

    def observe(self, states: Array) -> Array:
        """The mover's discs, the other player's discs, and the legal moves."""
        return cells_of(states[:, :PLAYER]).reshape(-1, *self.observation_shape)

    def transform(self, states: Array, symmetry: int) -> Array:
        sources = np.argsort(self.move_symmetries[symmetry])
        cells = self.observe(states).reshape(-1, 3, 64).take(sources, axis=2)
        turned = states.copy()
        turned[:, :PLAYER] = np.packbits(cells, axis=2, bitorder="little").view("u8")[..., 0]
        return turned

    def move_name(self, move: int) -> str:
        return f"{'abcdefgh'[move % 8]}{move // 8 + 1}"

    def parse(self, text: str) -> Array:
        """Moves from the start, such as `f5 d6 c3`. A `pass` among them may be left out."""
        return super().parse(text.lower().replace("pass", " "))

    def draw(self, state: Array) -> str:
        own, other, _ = self.observe(state[None])[0]
        marks = np.array(list(".OX" if state[PLAYER] else ".XO"))[own + 2 * other]
        rows = [f"{number} {' '.join(row)}" for number, row in enumerate(marks, 1)]
        return "\n".join(["  a b c d e f g h", *rows])
