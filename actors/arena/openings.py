"""The positions that the games of a match start from."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from zerodojo.games.game import NO_MOVE, Array, Game
from zerodojo.games.play.moves import offer_at_random, random_moves
from zerodojo.games.play.points import typical_points
from zerodojo.games.powers import (
    CandidateMoves,
    Chance,
    ImperfectInformation,
    Openings,
    Solver,
    Symmetries,
)
from zerodojo.games.powers.notation import Notation, dealt, notation_of

START = "-"
_START_OR_DEAL = re.compile(r"-|deal-\d+-\d+")

_BATCH, _BARREN_BATCHES = 32, 8
_TRIALS, _DISTINCT_TRIALS = 256, 248
"""So few repeats mean that there are thousands of openings."""
_LOOKAHEAD_STATES, _SOLVER_EFFORT = 500, 200
_NOBODY = -1


class Opening(NamedTuple):
    state: Array
    moves: Sequence[int] = ()
    """What was played to reach it from its `start`."""
    dice_seed: int = 0
    returns: Array | float = 0.0
    """What each player was paid on the way."""
    original: tuple[Array, Array] | None = None
    """If it is a symmetry of another: that one's state, and the move there for each move here."""
    start: str = START
    """The usual one, `deal-LEVEL-SEED`, or a position in the game's notation."""
    symmetry: int = 0
    """That of the start."""

    @property
    def key(self) -> bytes:
        paid = np.asarray(self.returns, float)
        return self.state.tobytes() + paid.tobytes() * bool(paid.any())


def random_openings(game: Game, count: int, rng: np.random.Generator, level: int) -> list[Opening]:
    """Distinct and undecided openings. Without them two fixed players replay one game.

    They are drawn in batches of one size, so a longer match begins with a shorter one's openings.
    """
    if isinstance(game, ImperfectInformation | Chance):
        deals: list[Opening] = []
        while len(deals) < count:
            deals += with_dice(_starts(game, level, rng), rng)
        return deals[:count]
    for length in range(_opening_length(game, level), 0, -1):
        if found := list(islice(_undecided_openings(game, level, length, rng), count)):
            return repeated(found, count)
    return repeated(_starts(game, level, rng), count)


def is_named_start(text: str) -> bool:
    return bool(_START_OR_DEAL.fullmatch(text))


def start_of(game: Game, text: str) -> Array:
    """The state of an opening's `start`. A game's own `parse` need not know `-` or a deal."""
    notation = notation_of(game)
    return Notation.parse(notation, text) if is_named_start(text) else notation.parse(text)


def _starts(game: Game, level: int, rng: np.random.Generator) -> list[Opening]:
    """A batch of them. One that is drawn at random has a seed of its own, so that it has a name."""
    states = game.reset(level, _BATCH, rng)
    if (states == game.reset(level, 1, np.random.default_rng(0))).all():
        return [Opening(state) for state in states]
    seeds = rng.integers(2**48, size=_BATCH).tolist()
    return [Opening(dealt(game, level, seed)[0], start=f"deal-{level}-{seed}") for seed in seeds]


def _opening_length(game: Game, level: int) -> int:
    """The fewest moves that give openings enough for a long match."""
    # Kept on the game, as one of the user's need not be hashable.
    lengths = vars(game).setdefault("_zerodojo_opening_lengths", {})
    if level not in lengths:
        rng, longest = np.random.default_rng(0), max(2, game.max_steps // 4)
        starts = game.reset(level, _TRIALS, rng)
        trials = (distinct(play_at_random(game, starts, n, rng)) for n in range(2, longest))
        enough = (n for n, found in enumerate(trials, 2) if len(found) >= _DISTINCT_TRIALS)
        lengths[level] = next(enough, longest)
    return lengths[level]


def _undecided_openings(
    game: Game, level: int, length: int, rng: np.random.Generator
) -> Iterator[Opening]:
    """Until no new ones turn up."""
    seen, barren = set[bytes](), 0
    while (barren := barren + 1) <= _BARREN_BATCHES:
        starts = _starts(game, level, rng)
        lines = play_at_random(game, np.stack([one.state for one in starts]), length, rng)
        drawn = distinct(one._replace(start=starts[at].start) for at, one in enumerate(lines))
        if new := [one for one in drawn if one.key not in seen]:
            seen.update(one.key for one in new)
            for row in np.flatnonzero(~are_decided(game, np.stack([one.state for one in new]))):
                barren = 0
                yield new[row]


def are_decided(game: Game, states: Array) -> Array:
    """Bool [N]: whether a short look ahead, or the game's solver, finds a forced win."""
    if isinstance(game, CandidateMoves) or typical_points(game):
        return np.zeros(len(states), bool)
    moves = max(2, game.legal(states).sum(axis=1).mean())
    depth = max(1, int(math.log(_LOOKAHEAD_STATES, moves)))
    decided = _winners(game, states, depth) != _NOBODY
    if isinstance(game, Solver):
        decided |= game.winning_lines(states, _SOLVER_EFFORT)[:, 0] != NO_MOVE
    return decided


def _winners(game: Game, states: Array, depth: int) -> Array:
    """[N]: the player who can force a win within `depth` moves, if any."""
    parents, moves = np.nonzero(game.legal(states))
    after, rewards, done = game.step(states[parents], moves)
    has_one_best = (rewards == rewards.max(axis=1, keepdims=True)).sum(axis=1) == 1
    winners = np.where(done & has_one_best, rewards.argmax(axis=1), _NOBODY)
    if depth > 1 and not done.all():
        winners[~done] = _winners(game, after[~done], depth - 1)
    wins = np.zeros((len(states), game.players + 1), int)
    np.add.at(wins, (parents, winners), 1)
    movers, likeliest = game.to_move(states), wins[:, :-1].argmax(axis=1)
    is_certain = wins[:, :-1].max(axis=1) == wins.sum(axis=1)
    can_win = wins[np.arange(len(states)), movers] > 0
    return np.where(can_win, movers, np.where(is_certain, likeliest, _NOBODY))


def with_dice(openings: Sequence[Opening], rng: np.random.Generator) -> list[Opening]:
    seeds = rng.integers(2**63, size=len(openings)).tolist()
    return [one._replace(dice_seed=seed) for one, seed in zip(openings, seeds, strict=True)]


def play_at_random(
    game: Game, starts: Array, length: int, rng: np.random.Generator
) -> list[Opening]:
    """`length` random moves from each of `starts` [N, S], leaving out any that end the game."""
    states, lines = starts.copy(), [list[int]() for _ in starts]
    returns = np.zeros((len(starts), game.players))
    for _ in range(length):
        offered = offer_at_random(game, states, rng)
        if isinstance(game, Openings):
            moves = game.opening_moves(offered, rng)
        else:
            moves = random_moves(game.legal(offered), rng)
        after, rewards, done = game.step(offered, moves)
        for row in np.flatnonzero(~done):
            states[row] = after[row]
            returns[row] += rewards[row]
            lines[row].append(int(moves[row]))
    return [Opening(states[row], line, returns=returns[row]) for row, line in enumerate(lines)]


def with_symmetries(game: Game, openings: Sequence[Opening]) -> Iterator[Opening]:
    """The openings as they are, then under each symmetry."""
    yield from openings
    if isinstance(game, Symmetries):
        states = np.stack([opening.state for opening in openings])
        for symmetry, image in enumerate(game.move_symmetries[1:], 1):
            back = np.argsort(image)
            for opening, state in zip(openings, game.transform(states, symmetry), strict=True):
                moves, original = image[list(opening.moves)].tolist(), (opening.state, back)
                yield opening._replace(
                    state=state, moves=moves, original=original, symmetry=symmetry
                )


def distinct(openings: Iterable[Opening]) -> list[Opening]:
    return list({opening.key: opening for opening in openings}.values())


def repeated(openings: Sequence[Opening], count: int) -> list[Opening]:
    """The first `count`, starting over if there are too few."""
    return list(islice(cycle(openings), count))
