"""Random games, and random moves for an opening."""

from zerodojo.base.jit import inner_kernel, random_below, stack_space
from zerodojo.games.game import Array
from zerodojo.games.renju import lines
from zerodojo.games.renju.board import DRAWN, WON_BY, pay_out
from zerodojo.games.renju.fouls import NO_FOUL, foul_at
from zerodojo.games.renju.layout import (
    BLACK,
    MARGIN,
    RENJU,
    STONES,
    WHITE,
    fresh_shape,
    is_allowed,
    points_of,
    rule_of,
    size_of,
    turn_of,
)

_OPENING_TRIES = 100


@inner_kernel
def _random_game(state: Array, seed: Array) -> int:
    """Gives its OVER. Only the stones are kept up, as no point but the chosen one is looked at."""
    points, colour, empty, count = points_of(state), turn_of(state), stack_space(), 0
    for at in range(len(points)):
        if not points[at] & STONES:
            empty[count], count = at, count + 1
    while count:
        untried = count
        while True:
            if not untried:
                return WON_BY + WHITE
            pick, untried = random_below(seed, untried), untried - 1
            point = empty[pick]
            empty[pick], empty[untried] = empty[untried], point
            if colour != BLACK or rule_of(state) != RENJU or foul_at(state, point) == NO_FOUL:
                break
        for direction in range(4):
            if fresh_shape(state, point, direction, colour) == lines.FIVE:
                return WON_BY + colour
        points[point], colour, count = 1 << colour, 1 - colour, count - 1
        empty[untried] = empty[count]
    return DRAWN


@inner_kernel
def playout(state: Array, returns: Array, seed: Array) -> None:
    """It spoils the state."""
    pay_out(_random_game(state, seed), returns)


@inner_kernel
def opening_move(state: Array, move: Array, seed: Array) -> None:
    """The first stone goes anywhere off the edge, and each later one near an earlier one."""
    points, size = points_of(state), size_of(state)
    inset, turn = state[MARGIN] + 2, turn_of(state)
    centre, reach, stones = size // 2 * (size + 1), size // 2 - inset, 0
    for at in range(len(points)):
        if is_allowed(points[at], turn):
            move[0] = at
        elif 0 < points[at] & STONES < STONES:
            stones += 1
            if not random_below(seed, stones):
                centre, reach = at, 3 if random_below(seed, 4) == 0 else 2
    for _ in range(_OPENING_TRIES):
        row = centre // size + random_below(seed, 2 * reach + 1) - reach
        column = centre % size + random_below(seed, 2 * reach + 1) - reach
        on_board = 0 <= row < size and 0 <= column < size
        if on_board and is_allowed(points[row * size + column], turn):
            move[0] = row * size + column
            break
