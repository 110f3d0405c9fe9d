"""Between lists of moves, and arrays that have a column for every move."""

import numpy as np

from zerodojo.base.jit import inner_kernel
from zerodojo.games.game import Array, MoveLists


def lists_of(mask: Array) -> MoveLists:
    """The moves that are true in bool [N, A]."""
    mask = np.ascontiguousarray(mask, bool)
    counts = mask.view(np.uint8).sum(axis=1, dtype=np.int32)
    lists = MoveLists(np.zeros((len(mask), counts.max(initial=1)), np.int32), counts)
    _list_true(mask, lists.moves)
    return lists


def mask_of(lists: MoveLists, actions: int) -> Array:
    """Bool [N, A]."""
    mask = np.zeros((len(lists.counts), actions), bool)
    if _mark(*lists, mask):
        raise ValueError(f"a listed move is not between 0 and {actions - 1}")
    return mask


def listed(numbers: Array, lists: MoveLists) -> Array:
    """Float32 [N, W]: of numbers [N, A], those of the listed moves."""
    found = np.zeros(lists.moves.shape, np.float32)
    _gather(np.ascontiguousarray(numbers, np.float32), *lists, found)
    return found


@inner_kernel
def _list_true(mask: Array, moves: Array) -> None:
    for row in range(len(mask)):
        count = 0
        for move in range(mask.shape[1]):
            if mask[row, move]:
                moves[row, count], count = move, count + 1


@inner_kernel
def _mark(moves: Array, counts: Array, mask: Array) -> bool:
    """True if a move is out of range."""
    for row in range(len(mask)):
        for slot in range(counts[row]):
            if np.uint32(moves[row, slot]) >= mask.shape[1]:
                return True
            mask[row, np.uint32(moves[row, slot])] = True
    return False


@inner_kernel
def _gather(numbers: Array, moves: Array, counts: Array, found: Array) -> None:
    for row in range(len(found)):
        for slot in range(counts[row]):
            found[row, slot] = numbers[row, np.uint32(moves[row, slot])]
