"""The rules and the observations, over batches of states.

A state is a row of bytes: a header, the table and each rack as counts of tiles, the plays on offer,
the pool in the order of drawing, last first, and the sets as they were last laid out. Move 0 draws
a tile, or passes if there is none; move k plays the tiles of offer k.
"""

import numpy as np

from zerodojo.base.jit import (
    copy_row,
    inner_kernel,
    is_same,
    kernel,
    random_below,
    random_uniform,
    wide,
)
from zerodojo.games.game import Array, Transition
from zerodojo.games.rummikub.melds import Workspace
from zerodojo.games.rummikub.optimiser import can_lay_out, find_plays
from zerodojo.games.rummikub.tiles import COLOURS, COPIES, JOKER, KINDS, PENALTIES, VALUES

MOST_PLAYERS, SLOTS, DRAW = 4, 8, 0
PLAYERS, TOP, MELD, TURN, VIEWER, OVER, PASSES, POOL_SIZE, OFFERS, CAN_FINISH, OPENED = range(11)
"""OPENED is a byte for each player. With CAN_FINISH, the first offer is the whole rack."""
TABLE = OPENED + MOST_PLAYERS
RACKS = TABLE + KINDS
PLAYS = RACKS + MOST_PLAYERS * KINDS
POOL = PLAYS + (SLOTS - 1) * KINDS
SETS = POOL + COPIES * KINDS
LENGTH = SETS + COPIES * KINDS * 4 // 3 + 1
"""Each set is its tiles plus one, and then a zero."""
_EFFORT = 3_000
"""For the plays after the best one. Thirty times as much finds under 1% more of them."""
_LARGE_RACK, _TIES = 18, 1e-6
LAST_TILES = 12
"""With fewer in the pool, the end is near."""


@inner_kernel
def rack_at(player: int) -> int:
    return RACKS + KINDS * wide(player)


@inner_kernel
def _total(state: Array, start: int) -> int:
    total = 0
    for tile in range(KINDS):
        total += state[start + tile]
    return total


@inner_kernel
def _meld_needed(state: Array) -> int:
    return 0 if state[OPENED + state[TURN]] else wide(state[MELD])


@inner_kernel
def _begin_turn(work: Workspace, state: Array) -> None:
    """Clear the offers, and offer the whole rack if that is a legal play."""
    rack, meld = rack_at(state[TURN]), _meld_needed(state)
    state[PLAYS:POOL], state[VIEWER], tiles = 0, state[TURN], state[PLAYS : PLAYS + KINDS]
    for tile in range(KINDS):
        tiles[tile] = state[rack + tile] + (0 if meld else state[TABLE + tile])
    state[CAN_FINISH] = not state[OVER] and can_lay_out(work, tiles, wide(state[TOP]), meld)
    state[OFFERS] = state[CAN_FINISH]
    for tile in range(KINDS):
        tiles[tile] = state[rack + tile] * state[CAN_FINISH]


@kernel
def begin_turns(work: Workspace, states: Array) -> None:
    for n in range(len(states)):
        _begin_turn(work, states[n])


@inner_kernel
def _penalty(state: Array, player: int) -> int:
    points = 0
    for tile in range(KINDS):
        points += PENALTIES[tile] * state[rack_at(player) + tile]
    return points


@inner_kernel
def _pay_out(state: Array, rewards: Array, for_points: bool) -> None:
    """The lowest rack wins, an empty one most of all.

    For points, each loser pays what their rack exceeds it by, and those who tie for it share that.
    Otherwise they get nothing.
    """
    lowest, winners, pot, players = 2**30, 0, 0, wide(state[PLAYERS])
    for player in range(players):
        lowest = min(lowest, _penalty(state, player))
    for player in range(players):
        winners += _penalty(state, player) == lowest
        pot += _penalty(state, player) - lowest
    for player in range(players):
        loss = _penalty(state, player) - lowest
        if for_points:
            rewards[player] = -loss if loss else pot / winners
        else:
            rewards[player] = -1 if loss else winners == 1


@inner_kernel
def _take_turn(state: Array, move: int, rewards: Array, for_points: bool) -> None:
    rack, play = rack_at(state[TURN]), PLAYS + KINDS * (move - 1)
    if move != DRAW:
        for tile in range(KINDS):
            state[rack + tile] -= state[play + tile]
            state[TABLE + tile] += state[play + tile]
        state[OPENED + state[TURN]], state[PASSES] = 1, 0
    elif state[POOL_SIZE]:
        state[POOL_SIZE] -= 1
        state[rack + state[POOL + state[POOL_SIZE]]] += 1
        state[POOL + state[POOL_SIZE]] = 0
    else:
        state[PASSES] += 1
    if state[PASSES] == state[PLAYERS] or not _total(state, rack):
        state[OVER] = 1
        _pay_out(state, rewards, for_points)
    state[TURN] = (state[TURN] + 1) % state[PLAYERS]


@kernel
def step(
    work: Workspace, states: Array, moves: Array, players: int, for_points: bool
) -> Transition:
    states = states.copy()
    rewards = np.zeros((len(states), players), np.float32)
    done = np.empty(len(states), np.bool_)
    for n in range(len(states)):
        _take_turn(states[n], moves[n], rewards[n], for_points)
        _begin_turn(work, states[n])
        done[n] = states[n, OVER]
    return states, rewards, done


@inner_kernel
def _add_offer(state: Array, play: Array) -> None:
    """Unless it is on offer already. Where no slot is left, it takes the last."""
    for slot in range(state[OFFERS]):
        if is_same(play, state[PLAYS + KINDS * slot :]):
            return
    state[OFFERS] = min(state[OFFERS] + 1, SLOTS - 1)
    copy_row(play, state[PLAYS + KINDS * (wide(state[OFFERS]) - 1) :])


@inner_kernel
def is_hoarding(state: Array) -> bool:
    """With a large rack and far from the end, the most tiles are slow to find and seldom laid."""
    return _total(state, rack_at(state[TURN])) > _LARGE_RACK and state[POOL_SIZE] >= LAST_TILES


@kernel
def offer(work: Workspace, states: Array, scores: Array, threshold: float, also: Array) -> None:
    """Offer the best plays by `scores` [N, KINDS], and the very best by each row of `also`.

    A threshold that lets in only ties asks for speed: one play, and for a hoarder no `also`.
    """
    for n in range(len(states)):
        state, cap = states[n], SLOTS - 1 if threshold >= _TIES else 1
        table, rack = state[TABLE:RACKS], state[rack_at(state[TURN]) :][:KINDS]
        top, meld, state[OFFERS] = wide(state[TOP]), _meld_needed(state), state[CAN_FINISH]
        state[PLAYS + KINDS * wide(state[OFFERS]) : POOL] = 0
        for play in find_plays(work, table, rack, scores[n], top, meld, threshold, cap, _EFFORT):
            if state[OFFERS] < SLOTS - 1:
                _add_offer(state, play)
        is_spared = not state[OFFERS] or (threshold < _TIES and is_hoarding(state))
        for other in also[: 0 if is_spared else len(also)]:
            for play in find_plays(work, table, rack, other, top, meld, 0.0, 1, _EFFORT):
                _add_offer(state, play)


@inner_kernel
def unseen(state: Array, player: int, tile: int) -> int:
    """The copies that are in the pool or on another's rack."""
    in_game = tile == JOKER or tile % VALUES < state[TOP]
    return COPIES * in_game - state[TABLE + tile] - state[rack_at(player) + tile]


@inner_kernel
def _bring_to_end(pool: Array, odds: Array, seed: Array) -> None:
    """One of these tiles, drawn by the odds of its kind."""
    total, place = 0.0, 0
    for tile in pool:
        total += odds[tile]
    total *= random_uniform(seed)
    while place < len(pool) - 1 and (total := total - odds[pool[place]]) > 0:
        place += 1
    pool[place], pool[-1] = pool[-1], pool[place]


@kernel
def deal(states: Array, sizes: Array, odds: Array, seed: Array) -> None:
    """Shuffle what the player to move cannot see into the pool, and racks of `sizes` [N, players].

    The tiles are listed by kind first, so that where they were has no part in the result.
    Unless it is empty, `odds` [N, rivals, KINDS] weights them for each rival, in the order of play.
    """
    for n in range(len(states)):
        state, count = states[n], 0
        pool = state[POOL:SETS]
        pool[:] = 0
        for tile in range(KINDS):
            for _ in range(unseen(state, state[TURN], tile)):
                place = random_below(seed, count + 1)
                pool[count], pool[place] = pool[place], tile
                count += 1
        for player in range(sizes.shape[1]):
            if player != state[TURN]:
                state[rack_at(player) : rack_at(player + 1)] = 0
                rival = (player - wide(state[TURN]) - 1) % wide(state[PLAYERS])
                for _ in range(sizes[n, player]):
                    if len(odds):
                        _bring_to_end(pool[:count], odds[n, rival], seed)
                    count -= 1
                    state[rack_at(player) + pool[count]] += 1
                    pool[count] = 0
        # Drawing by odds moves the tiles that it passes over, so their order is no longer random.
        for last in range(count * (len(odds) > 0)):
            place = random_below(seed, last + 1)
            pool[last], pool[place] = pool[place], pool[last]
        state[POOL_SIZE] = count


@inner_kernel
def _offer_one_set(state: Array, first: int) -> bool:
    """The first run or group of three on the rack from the tile `first` on, with no joker."""
    rack = state[rack_at(state[TURN]) :]
    for index in range(first, first + JOKER):
        tile = index % JOKER
        value = tile % VALUES
        for stride in (1, VALUES):
            second, third = (tile + stride) % JOKER, (tile + 2 * stride) % JOKER
            fits = stride == VALUES or value + 2 < VALUES
            points = 3 * (value + 1 + (stride == 1))
            is_held = rack[tile] > 0 and fits and rack[second] > 0 and rack[third] > 0
            if is_held and points >= _meld_needed(state):
                play = state[PLAYS : PLAYS + KINDS]
                play[:] = 0
                play[tile] = play[second] = play[third] = 1
                return True
    return False


@kernel
def playout(states: Array, seed: Array, players: int, for_points: bool) -> Array:
    """Each turn lays a random set of three from the rack, or draws: the optimiser is too slow."""
    states, rewards = states.copy(), np.zeros((len(states), players), np.float32)
    for n in range(len(states)):
        while not states[n, OVER]:
            plays = _offer_one_set(states[n], random_below(seed, COLOURS * VALUES))
            _take_turn(states[n], wide(plays), rewards[n], for_points)
    return rewards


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
    viewer, players = wide(state[VIEWER]), wide(state[PLAYERS])
    rack, pool, is_turn = rack_at(viewer), state[POOL_SIZE], viewer == state[TURN]
    fewest = 2**30
    for offset in range(players):
        player, size = (viewer + offset) % players, 0
        for tile in range(KINDS):
            size += state[rack_at(player) + tile]
        if offset < 2:
            counts[3 * offset], counts[3 * offset + 1] = size / _HAND, 2 / (1 + size)
            counts[3 * offset + 2] = state[OPENED + player]
        fewest = min(fewest, size) if offset else fewest
    counts[6], counts[7], counts[8] = 2 / (1 + fewest), players - 2, is_turn
    counts[9], counts[10], counts[11] = pool / 50, 2 / (2 + pool), state[PASSES]
    counts[12], counts[13] = state[rack + JOKER], state[TABLE + JOKER]
    counts[14], counts[15] = strays / 5, is_turn and state[CAN_FINISH]
    for tile in range(KINDS):
        counts[16] += PENALTIES[tile] * state[rack + tile] / 100
        counts[17] += state[TABLE + tile] / 50
    counts[18], counts[19] = state[TOP] / VALUES, 1 / (1 + strays)


@inner_kernel
def _paint(state: Array, planes: Array) -> None:
    viewer, strays = state[VIEWER], 0
    rack = rack_at(viewer)
    for colour in range(COLOURS):
        for value in range(state[TOP]):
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
    """What one player sees: one and two copies on the rack, and on the table; a copy on either;
    the rack's strays; the tiles that are in the game; their values; and the public counts.
    """
    planes = np.zeros((len(states), PLANES, JOKER), np.float32)
    for n in range(len(states)):
        _paint(states[n], planes[n])
    return planes.reshape(len(states), PLANES, COLOURS, VALUES)
