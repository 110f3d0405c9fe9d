"""Hex on 7x7. Player 0 joins the top to the bottom, and player 1 the left to the right."""

from typing import Any

import numpy as np

import zerodojo

SIDE = 7
CELLS = TURN = SIDE * SIDE  # A state is the cells, 0 or the owner's number plus 1, then the turn.
GRID = np.pad(np.arange(CELLS).reshape(SIDE, SIDE), 1, constant_values=-1)
STEPS = (0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)
NEIGHBOURS = np.stack([GRID[y : y + SIDE, x : x + SIDE].ravel() for y, x in STEPS], axis=1)


class Hex(zerodojo.Rules):
    name, players, actions, max_steps = "hex", 2, CELLS, CELLS
    observation_shape, move_layout = (3, SIDE, SIDE), "cells"
    state_size, scratch_size = CELLS + 1, CELLS

    @staticmethod
    def start(state: Any) -> None:
        """The board is empty."""

    @staticmethod
    def player(state: Any) -> int:
        return state[TURN]

    @staticmethod
    def list_moves(state: Any, moves: Any, scratch: Any) -> int:
        count = 0
        for cell in range(CELLS):
            moves[count] = cell
            count += state[cell] == 0
        return count

    @staticmethod
    def play(state: Any, move: int, rewards: Any, scratch: Any) -> bool:
        mover = state[TURN]
        state[move], state[TURN] = mover + 1, 1 - mover
        scratch[0], waiting, seen, lines = move, 1, 1 << move, 0
        while waiting:  # Walk the new stone's group, and note the rows or columns that it meets.
            cell, waiting = scratch[waiting - 1], waiting - 1
            lines |= 1 << (cell % SIDE if mover else cell // SIDE)
            for near in NEIGHBOURS[cell]:
                if near >= 0 and state[near] == mover + 1 and not seen >> near & 1:
                    scratch[waiting], waiting, seen = near, waiting + 1, seen | 1 << near
        if lines == 2**SIDE - 1:
            rewards[mover], rewards[1 - mover] = 1, -1
        return lines == 2**SIDE - 1

    @staticmethod
    def encode(state: Any, planes: Any, scratch: Any) -> None:
        """The mover's stones, the other player's, and who is to move."""
        turn, own, other = state[TURN], planes[0].flat, planes[1].flat
        for cell in range(CELLS):
            own[cell], other[cell] = state[cell] == 1 + turn, state[cell] == 2 - turn
        planes[2] = turn
