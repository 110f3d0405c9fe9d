"""How hard a puzzle feels: the deductions that it needs, and how well each of them is hidden."""

import math

from zerodojo.base.jit import bit_count, inner_kernel, lowest_bit
from zerodojo.games.exact_cover import board as boards
from zerodojo.games.exact_cover.board import OPEN, STUCK
from zerodojo.games.exact_cover.table import Table
from zerodojo.games.game import Array

NAKED_SINGLE, HIDDEN_SINGLE, LOCKED_CANDIDATES, TRIAL = 1.0, 2.0, 4.0, 8.0


@inner_kernel
def difficulty(table: Table, board: Array, cells: int, solution: Array) -> float:
    """Solve `board` in place as a person would, always by the easiest deduction that there is.

    A step costs its kind, plus the bits of choice in it: log2 of the live options for each one that
    can be deduced. The first `cells` constraints are cells; `solution` is the right options.
    """
    score = 0.0
    while boards.status(board) == STUCK:
        options, naked, hidden, move = 0, 0, 0, -1
        for constraint in range(len(board)):
            size = bit_count(board[constraint] & ~OPEN)
            options += size * (constraint < cells)
            if size == 1:
                naked += constraint < cells
                hidden += constraint >= cells
                if move < 0:
                    move = table.members[constraint, lowest_bit(board[constraint])]
        if naked:
            score += NAKED_SINGLE + math.log2(options / naked)
        elif hidden:
            score += HIDDEN_SINGLE + math.log2(max(1, options / hidden))
        elif boards.ban_locked(table, board):
            score += LOCKED_CANDIDATES
            continue
        else:
            score += TRIAL + math.log2(options)
            for option in solution:
                if boards.is_live(table, board, option):
                    move = option
        boards.choose(table, board, move)
    return score
