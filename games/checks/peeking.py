"""Finds a game whose states hold what no player can see, and which the search would therefore read.

Games that look the same from their start are given the same moves and the same dice. If they then
come to look different, the difference lay hidden in their states.
"""

import time
from collections.abc import Iterator
from itertools import chain, cycle, islice
from typing import NamedTuple

import numpy as np

from zerodojo.base.errors import InputError
from zerodojo.games.checks.splicing import RandomTape, seeding
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import Array, Game, Transition
from zerodojo.games.play.chance import as_transition, resolve_chance
from zerodojo.games.play.moves import offer_at_random, random_moves
from zerodojo.games.powers import ImperfectInformation
from zerodojo.games.powers.notation import notation_of

_STARTS, _PAIRS, _SECONDS_TO_DEAL = (8, 64, 512, 4_096), 32, 0.04
_TAPES, _SPLICES_A_TAPE, _SECONDS_TO_SPLICE = 4, 128, 0.4
_MOST_MOVES, _MOVES_SHOWN = 1_000, 40
_FOUND = "_zerodojo_peeking"
_REMEDY = (
    "The search would read the future. If dice or draws decide it, let to_move give CHANCE when"
    " they are thrown, and add outcomes and chances. If it is a hidden hand or deck, add"
    " ImperfectInformation, and let resample draw it anew. Otherwise let observe show it"
)


class _Pair(NamedTuple):
    """Two starts that differ, but look the same."""

    one: Array
    other: Array
    differs_by_throws: bool = False
    """Those were open, so they may change the odds of later ones, as with cards from a deck."""


def refuse_peeking(game: Game) -> None:
    """For whatever measures or trains a player. A game of the user's is checked once."""
    if type(game).__module__.startswith("zerodojo.") or isinstance(game, ExactCoverPuzzle):
        return
    if _FOUND not in vars(game):
        vars(game)[_FOUND] = find_peeking(game)
    if fault := vars(game)[_FOUND]:
        raise InputError(f"{game.name} fails check-game: {fault}")


def find_peeking(game: Game, seed: int = 0) -> str | None:
    """The fault at the first level that has it, with an example and the remedy."""
    for level in range(1, game.levels + 1):
        rng = np.random.default_rng(seed)
        pairs = [*islice(_by_sampling(game, level, rng), _PAIRS), *_by_splicing(game, level, rng)]
        if pairs and (line := _diverging_line(game, pairs, rng)):
            names = [notation_of(game).move_name(move) for move in line[-_MOVES_SHOWN - 1 :]]
            return (
                f"level {level}: two games look the same to the player, but the move {names[-1]}"
                f" has different results in them (seed {seed}; moves so far:"
                f" {' '.join(names[:-1]) or 'none'}). {_REMEDY}"
            )
    return None


def _by_sampling(game: Game, level: int, rng: np.random.Generator) -> Iterator[_Pair]:
    """Where there is little to see, some of many starts look the same."""
    for count in _STARTS:
        began = time.process_time()
        states = np.stack([*{row.tobytes(): row for row in game.reset(level, count, rng)}.values()])
        if len(states) == 1 and count > _STARTS[0]:
            return
        states, rewards, done = resolve_chance(
            game, as_transition(game, states), lambda rows: np.full(len(rows), rng.random())
        )
        firsts: dict[bytes, int] = {}
        for row, view in enumerate(_views(game, states, rewards, done)):
            if (first := firsts.setdefault(view, row)) != row and not done[row]:
                yield _Pair(states[first], states[row])
        # The first few may have had to wait for the compiler.
        if count > _STARTS[0] and time.process_time() - began > _SECONDS_TO_DEAL:
            return


def _by_splicing(game: Game, level: int, rng: np.random.Generator) -> list[_Pair]:
    pairs = [*chain.from_iterable(_on_one_tape(game, level, rng) for _ in range(_TAPES))]
    return [pairs[index] for index in rng.permutation(len(pairs))[:_PAIRS]]


def _on_one_tape(game: Game, level: int, rng: np.random.Generator) -> list[_Pair]:
    """The splices that change no view add up, so later starts differ in more that is hidden."""
    tape, pairs = RandomTape(rng), list[_Pair]()
    names, seeds = getattr(game.reset, "__globals__", {}), set[int]()
    with seeding(names, seeds.add):
        game.reset(level, 1, rng)

    def deal() -> tuple[Array, Transition]:
        # A seed that comes again is a constant of the game, and not random.
        with seeding(names, lambda seed: None if seed in seeds else tape):
            start = game.reset(level, 1, dealer := tape.rewound())
        return start, resolve_chance(game, as_transition(game, start), dealer)

    def keeps() -> bool:
        other_start, other = deal()
        if np.array_equal(other[0], first[0]) or _views(game, *other) != view:
            return False
        pairs.append(_Pair(first[0][0], other[0][0], np.array_equal(start, other_start)))
        return True

    start, first = deal()
    if not tape.read or first[2][0]:
        return []
    view = _views(game, *first)
    deadline = time.process_time() + _SECONDS_TO_SPLICE / _TAPES / game.levels
    for _ in islice(tape.splice(rng, keeps), _SPLICES_A_TAPE):
        if time.process_time() > deadline:
            break
    return pairs


def _diverging_line(game: Game, pairs: list[_Pair], rng: np.random.Generator) -> list[int]:
    """Random moves, the last of which has different results in a pair; or none."""
    pairs = [*islice(cycle(pairs), max(_PAIRS, len(pairs)))]
    states = np.stack([state for pair in pairs for state in pair[:2]])
    if isinstance(game, ImperfectInformation):
        # The search sees only what is drawn anew, and the same numbers must draw the same.
        seeds = rng.integers(2**32, size=len(pairs)).repeat(2)
        dealers = map(np.random.default_rng, seeds)
        states = np.concatenate([*map(game.resample, states[:, None], dealers)])
    going, lines = np.arange(len(pairs)), [list[int]() for _ in pairs]
    for _ in range(min(game.max_steps, _MOST_MOVES)):
        if not (differ := (states[::2] != states[1::2]).any(axis=1)).any():
            break
        states, going = states[differ.repeat(2)], going[differ]
        seed = rng.integers(2**32)
        for side in (0, 1):
            states[side::2] = offer_at_random(
                game, states[side::2].copy(), np.random.default_rng(seed)
            )
        moves = random_moves(game.legal(states[::2].copy()) & game.legal(states[1::2].copy()), rng)
        (states, rewards, done), fell_alike = _same_outcomes(
            game, game.step(states, moves.repeat(2)), rng
        )
        views = _views(game, states, rewards, done)
        alike = np.array([one == other for one, other in zip(views[::2], views[1::2], strict=True)])
        for row, pair in enumerate(going):
            lines[pair].append(int(moves[row]))
            if not alike[row] and (fell_alike[row] or not pairs[pair].differs_by_throws):
                return lines[pair]
        goes_on = alike & fell_alike & ~done[::2]
        states, going = states[goes_on.repeat(2)], going[goes_on]
    return []


def _same_outcomes(
    game: Game, transition: Transition, rng: np.random.Generator
) -> tuple[Transition, Array]:
    """Also gives, for each pair, whether its dice fell alike."""
    thrown = [list[int]() for _ in transition[0]]

    def note(rows: Array, outcomes: Array) -> None:
        for row, outcome in zip(rows, outcomes.tolist(), strict=True):
            thrown[row].append(outcome)

    after = resolve_chance(game, transition, lambda rows: rng.random(len(thrown))[rows // 2], note)
    return after, np.array([thrown[row] == thrown[row + 1] for row in range(0, len(thrown), 2)])


def _views(game: Game, states: Array, rewards: Array, done: Array) -> list[bytes]:
    """All that a player learns of each state. A finished one may show its secrets."""
    views = [
        b"%d%s" % (ended, (paid + 0.0).tobytes()) for ended, paid in zip(done, rewards, strict=True)
    ]
    if len(going := np.flatnonzero(~done)):
        parts = (ask(states[going]) for ask in (game.to_move, game.legal, game.observe))
        for row, *seen in zip(going, *parts, strict=True):
            views[row] += b"".join(one.tobytes() for one in seen)
    return views
