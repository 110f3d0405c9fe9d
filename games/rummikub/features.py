"""What `net=afterstates` sees, and what it learns to guess of the other racks."""

import numpy as np

from zerodojo.base.jit import inner_kernel, kernel, random_below, tree_kernel, wide
from zerodojo.games.game import Array
from zerodojo.games.rummikub import rules
from zerodojo.games.rummikub.melds import Workspace
from zerodojo.games.rummikub.optimiser import can_lay_out, workspace
from zerodojo.games.rummikub.rules import DRAW, MOST_PLAYERS, OPENED, PLAYS, TABLE, rack_at, unseen
from zerodojo.games.rummikub.tiles import COLOURS, JOKER, KINDS, PENALTIES, VALUES

SHAPE = JOKER + 6, 12
RIVALS = MOST_PLAYERS - 1
_RACK, _TABLE, _BOTH, _REST, _LEFT = range(5)
"""Counts of tiles, with a row for each colour and one for the joker. _REST is all but the rack, and
_LEFT is what the largest play on offer would leave on it."""
_MARGIN, _DEALS, _LAST_DRAWS = 2, 6, 13


@tree_kernel
def _count(state: Array, move: int, counts: Array) -> None:
    """The offers have no part in it where they may lack the play with the most tiles."""
    has_most = move >= 0 and not rules.is_hoarding(state)
    rack, largest, most = rack_at(state[rules.TURN]), 0, 0
    for slot in range(wide(state[rules.OFFERS]) * has_most):
        size = 0
        for tile in range(KINDS):
            size += state[PLAYS + KINDS * slot + tile] * (1_000 + PENALTIES[tile])
        if size > most:
            largest, most = slot, size
    for tile in range(KINDS):
        laid = wide(state[PLAYS + KINDS * (move - 1) + tile]) if move > DRAW else 0
        held, colour, at = wide(state[rack + tile]), tile // VALUES, _MARGIN + tile % VALUES
        left = held - max(laid, wide(state[PLAYS + KINDS * largest + tile]))
        counts[_RACK, colour, at], counts[_LEFT, colour, at] = held - laid, left * has_most
        counts[_TABLE, colour, at] = state[TABLE + tile] + laid
        counts[_BOTH, colour, at] = state[TABLE + tile] + held
        counts[_REST, colour, at] = 2 - held + laid


@tree_kernel
def _partners(counts: Array, part: int, colour: int, at: int) -> tuple[int, int]:
    """The runs of three that a tile could complete, and the other colours of its number."""
    runs, colours = 0, 0
    for one, other in ((-2, -1), (-1, 1), (1, 2)):
        runs += min(counts[part, colour, at + one], counts[part, colour, at + other])
    for other in range(COLOURS):
        colours += other != colour and counts[part, other, at] > 0
    return runs, colours


@tree_kernel
def _paint_tiles(state: Array, counts: Array, rows: Array) -> tuple[int, int, int]:
    """Gives how many tiles of the rack have no partners, how many unseen ones fit the table, and
    how many unseen ones have all their partners on this rack.
    """
    strays, fitting, blocked = 0, 0, 0
    for colour in range(COLOURS):
        for value in range(state[rules.TOP]):
            tile, at = colour * VALUES + value, _MARGIN + value
            held, hidden = counts[_RACK, colour, at], 2 - counts[_BOTH, colour, at]
            runs, colours = _partners(counts, _BOTH, colour, at)
            laid_runs, laid_colours = _partners(counts, _TABLE, colour, at)
            near = counts[_BOTH, colour, at - 1] + counts[_BOTH, colour, at + 1]
            is_stray, fits = not runs and colours < 2, laid_runs > 0 or laid_colours > 1
            strays, fitting = strays + held * is_stray, fitting + hidden * fits
            free_runs, free_colours = _partners(counts, _REST, colour, at)
            blocked += hidden * (not free_runs and free_colours < 2)
            row = rows[tile]
            row[0], row[1], row[2] = held, counts[_TABLE, colour, at], counts[_LEFT, colour, at]
            row[3], row[4], row[5] = hidden, (value + 1) / VALUES, held * (value + 1) / VALUES
            row[6], row[7], row[8] = runs / 2, colours / 2, near / 2
            row[9], row[10], row[11] = held * is_stray, fits, value in (0, VALUES - 1)
    return strays, fitting, blocked


@tree_kernel
def _paint_numbers(state: Array, move: int, counts: Array, numbers: Array) -> None:
    size, points, left, left_points, table = 0, 0, 0, 0, 0
    for tile in range(KINDS):
        colour, at = tile // VALUES, _MARGIN + tile % VALUES
        size += counts[_RACK, colour, at]
        points += counts[_RACK, colour, at] * PENALTIES[tile]
        left += counts[_LEFT, colour, at]
        left_points += counts[_LEFT, colour, at] * PENALTIES[tile]
        table += counts[_TABLE, colour, at]
    turn, players, pool = (
        wide(state[rules.TURN]),
        wide(state[rules.PLAYERS]),
        state[rules.POOL_SIZE],
    )
    draws = move == DRAW and pool > 0
    passes = 0 if move > DRAW else state[rules.PASSES] + (move == DRAW and not draws)
    pool = wide(pool) - draws
    numbers[2], numbers[3], numbers[4] = move >= 0, draws, passes / players
    numbers[5], numbers[6] = state[OPENED + turn], state[OPENED + turn] or move > DRAW
    numbers[7] = not size if move >= 0 else state[rules.CAN_FINISH] > 0
    numbers[8], numbers[9], numbers[10] = size / 14, 2 / (2 + size), points / 100
    numbers[11], numbers[12], numbers[13] = left / 5, (left > 0) / (1 + left), left_points / 40
    numbers[14], numbers[15] = counts[_RACK, COLOURS, _MARGIN], counts[_TABLE, COLOURS, _MARGIN]
    numbers[16], numbers[17], numbers[18] = table / 30, 9 / (9 + table), state[rules.TOP] / VALUES
    numbers[19], numbers[20], numbers[21] = pool / 50, 8 / (8 + pool), passes == players
    # Who will draw the last tile decides many games, and is hard to tell from one number.
    numbers[22 + players - 2], numbers[25 + pool % players] = 1, 1
    for last in range(_LAST_DRAWS):
        numbers[29 + last] = pool <= last
    for offset in range(1, players):
        rival, size, at = (turn + offset) % players, 0, 29 + _LAST_DRAWS + 6 * (offset - 1)
        for tile in range(KINDS):
            size += state[rack_at(rival) + tile]
        numbers[at], numbers[at + 1], numbers[at + 2] = size / 14, 2 / (1 + size), 6 / (6 + size)
        numbers[at + 3], numbers[at + 4] = state[OPENED + rival], max(0, size - 14) / 10
        numbers[at + 5] = max(0, 10 - size) / 5


@inner_kernel
def _danger(work: Workspace, state: Array, counts: Array, tiles: Array, seed: Array) -> float:
    """The share of a few fixed deals in which a rival could go out on this table."""
    turn, players, outs = wide(state[rules.TURN]), wide(state[rules.PLAYERS]), 0
    seed[0] = 1
    for deal in range(_DEALS):
        rival, wanted, left = (turn + 1 + deal % (players - 1)) % players, 0, 0
        meld = 0 if state[OPENED + rival] else wide(state[rules.MELD])
        for tile in range(KINDS):
            wanted += state[rack_at(rival) + tile]
            left += unseen(state, turn, tile)
        for tile in range(KINDS):
            tiles[tile] = 0 if meld else counts[_TABLE, tile // VALUES, _MARGIN + tile % VALUES]
            for _ in range(unseen(state, turn, tile)):
                is_dealt = random_below(seed, left) < wanted
                tiles[tile], wanted, left = tiles[tile] + is_dealt, wanted - is_dealt, left - 1
        outs += can_lay_out(work, tiles, wide(state[rules.TOP]), meld)
    return outs / _DEALS


def features(states: Array) -> Array:
    """An afterstate has its move, plus one, above the player in VIEWER."""
    return _features(workspace(), states)


@kernel
def _features(work: Workspace, states: Array) -> Array:
    tiles, seed = np.zeros(KINDS, np.uint8), np.zeros(1, np.int64)
    found = np.zeros((len(states), *SHAPE), np.float32)
    counts = np.zeros((5, COLOURS + 1, VALUES + 2 * _MARGIN), np.int64)
    for n in range(len(states)):
        state, numbers = states[n], found[n, JOKER:].reshape(-1)
        move = wide(state[rules.VIEWER]) // MOST_PLAYERS - 1
        _count(state, move, counts)
        strays, fitting, blocked = _paint_tiles(state, counts, found[n])
        numbers[0], numbers[1], numbers[-1] = strays / 5, fitting / 20, np.sqrt(blocked)
        if move >= 0 and state[rules.POOL_SIZE] < rules.LAST_TILES:
            danger = _danger(work, state, counts, tiles, seed)
            numbers[-2], numbers[-3], numbers[-4] = 2 * danger, danger > 0, danger == 1
        _paint_numbers(state, move, counts, numbers)
    return found


@kernel
def holdings(states: Array) -> Array:
    """A plane for each rival, in the order of play: the share of each tile's unseen copies that
    they hold. A last plane starts with the same for the joker.
    """
    shares = np.full((len(states), (RIVALS + 1) * JOKER), np.nan, np.float32)
    for n in range(len(states)):
        state, turn = states[n], wide(states[n, rules.TURN])
        for rival in range(wide(state[rules.PLAYERS]) - 1):
            rack = rack_at((turn + 1 + rival) % state[rules.PLAYERS])
            for tile in range(KINDS):
                hidden = unseen(state, turn, tile)
                at = RIVALS * JOKER + rival if tile == JOKER else rival * JOKER + tile
                shares[n, at] = state[rack + tile] / hidden if hidden > 0 else np.nan
    return shares


def odds_of(logits: Array) -> Array:
    """[N, RIVALS, KINDS], from logits in the layout of `holdings`."""
    planes = np.exp(logits.clip(-20, 20), dtype=float).reshape(-1, RIVALS + 1, JOKER)
    return np.concatenate([planes[:, :RIVALS], planes[:, RIVALS, :RIVALS, None]], axis=2)
