"""What one player sees, for the network: tile matrices, and a last plane with the public counts."""

import numpy as np

from zerodojo.base.jit import inner_kernel, kernel, wide
from zerodojo.games.game import Array
from zerodojo.games.rummikub import rules
from zerodojo.games.rummikub.rules import TABLE, rack_at
from zerodojo.games.rummikub.tiles import COLOURS, JOKER, KINDS, PENALTIES, VALUES

PLANES = 9
_HAND = 14


@inner_kernel
def _is_at_hand(state: Array, rack: int, colour: int, value: int) -> bool:
    tile = colour * VALUES + value
    return 0 <= value < VALUES and state[rack + tile] + state[TABLE + tile] > 0


@inner_kernel
def _is_stray(state: Array, rack: int, colour: int, value: int) -> bool:
    """Whether no run or group could take this tile without a joker."""
    near, colours = 0, 0
    for offset in range(5):
        near |= _is_at_hand(state, rack, colour, value + offset - 2) << offset
    for other in range(COLOURS):
        colours += _is_at_hand(state, rack, other, value)
    return colours < 3 and not near & near >> 1 & near >> 2


@inner_kernel
def _paint_counts(state: Array, strays: int, counts: Array) -> None:
    viewer, players = wide(state[rules.VIEWER]), wide(state[rules.PLAYERS])
    rack, pool, is_turn = rack_at(viewer), state[rules.POOL_SIZE], viewer == state[rules.TURN]
    fewest = 2**30
    for offset in range(players):
        player, size = (viewer + offset) % players, 0
        for tile in range(KINDS):
            size += state[rack_at(player) + tile]
        if offset < 2:
            counts[3 * offset], counts[3 * offset + 1] = size / _HAND, 2 / (1 + size)
            counts[3 * offset + 2] = state[rules.OPENED + player]
        fewest = min(fewest, size) if offset else fewest
    counts[6], counts[7], counts[8] = 2 / (1 + fewest), players - 2, is_turn
    counts[9], counts[10], counts[11] = pool / 50, 2 / (2 + pool), state[rules.PASSES]
    counts[12], counts[13] = state[rack + JOKER], state[TABLE + JOKER]
    counts[14], counts[15] = strays / 5, is_turn and state[rules.CAN_FINISH]
    for tile in range(KINDS):
        counts[16] += PENALTIES[tile] * state[rack + tile] / 100
        counts[17] += state[TABLE + tile] / 50
    counts[18], counts[19] = state[rules.TOP] / VALUES, 1 / (1 + strays)


@inner_kernel
def _paint(state: Array, planes: Array) -> None:
    viewer, strays = state[rules.VIEWER], 0
    rack = rack_at(viewer)
    for colour in range(COLOURS):
        for value in range(state[rules.TOP]):
            tile = colour * VALUES + value
            own, shared = state[rack + tile], state[TABLE + tile]
            is_stray = own > 0 and _is_stray(state, rack, colour, value)
            strays += own * is_stray
            planes[0, tile], planes[1, tile] = own > 0, own > 1
            planes[2, tile], planes[3, tile] = shared > 0, shared > 1
            planes[4, tile], planes[5, tile] = own + shared > 0, is_stray
            planes[6, tile], planes[7, tile] = 1, (value + 1) / VALUES
    _paint_counts(state, strays, planes[PLANES - 1])


@kernel
def observe(states: Array) -> Array:
    """One and two copies on the rack, and on the table; a copy on either; the rack's strays; the
    tiles that are in the game; their values.
    """
    planes = np.zeros((len(states), PLANES, JOKER), np.float32)
    for n in range(len(states)):
        _paint(states[n], planes[n])
    return planes.reshape(len(states), PLANES, COLOURS, VALUES)
