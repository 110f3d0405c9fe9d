"""What a board on a screen needs of positions: moves as players write them, and copies."""

import copy
from collections.abc import Iterable
from contextlib import suppress
from weakref import WeakKeyDictionary

from zerodojo.api.game_trees import GameTree, Node, read_studies, whole_record
from zerodojo.api.positions import Position
from zerodojo.base.errors import InputError
from zerodojo.games.powers.score_sheets import ScoreSheets

_written = WeakKeyDictionary[Position, str]()


def positions_along(position: Position, moves: Iterable[str]) -> list[Position]:
    """The position after each move, up to the first that cannot be played."""
    line = [position]
    with suppress(InputError):
        for move in moves:
            line.append(line[-1].play(move, allow_foul=True))
    return line[1:]


def written_move(after: Position) -> str:
    """The move that led to a position, as its players write it."""
    game, before = after._game, after._before
    if not (before and isinstance(game, ScoreSheets)):
        return after.last_move
    if after not in _written:
        _written[after] = game.written_move(before._state, after._number)
    return _written[after]


def written_line(position: Position, moves: Iterable[str]) -> list[str]:
    return [*map(written_move, positions_along(position, moves))]


def copy_of(tree: GameTree) -> GameTree:
    """Where it can, it writes no record, as that may need a library that is not installed."""
    if not tree.keeps_variations:
        return next(read_studies(tree.game, whole_record(tree).encode()))
    clone, pending = copy.copy(tree), [copy.copy(tree.root._record)]
    clone.root = Node(tree.root.position, None, None, pending[0])
    while pending:
        record = pending.pop()
        record.properties = dict(record.properties)
        record.children = [*map(copy.copy, record.children)]
        pending += record.children
    return clone
