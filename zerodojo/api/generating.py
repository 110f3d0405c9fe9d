"""`generate`."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zerodojo.actors.selfplay.breeder import read_pool
from zerodojo.api import check_option, option
from zerodojo.api.positions import GameName
from zerodojo.api.puzzles import puzzle_game
from zerodojo.api.reading import BATCH
from zerodojo.base.errors import InputError
from zerodojo.games.exact_cover.breeding import HIGHEST_RATING, breed, generated, usual_rating
from zerodojo.games.exact_cover.puzzle import BRED, ExactCoverPuzzle
from zerodojo.games.game import Array, level_number
from zerodojo.run.folder import RunFolder
from zerodojo.run.store_host import opened_store
from zerodojo.run.stored_replay import saved_game

_ABOVE_THE_TOP, _MOST_CLIMBS, _SETBACK = 2.0, 500, 0.5


class Puzzle(NamedTuple):
    puzzle: str
    solution: str
    level: int


class RatedPuzzle(NamedTuple):
    puzzle: str
    solution: str
    level: int
    rating: float


def generate(
    game: GameName,
    *,
    level: int | str = 1,
    count: int = 1,
    size: int | None = None,
    seed: int = 0,
    rating: float | None = None,
    run: str | os.PathLike[str] | None = None,
    trust: bool = False,
) -> Iterator[Puzzle | RatedPuzzle]:
    """New puzzles, each of which has one solution.

    The level `bred` is above the top one: puzzles of at least this `rating`, or a `run`'s hardest.
    """
    rules = puzzle_game(game, "generate", size=size)
    check_option("count", count, 0)
    check_option("seed", seed, 0)
    check_option("rating", rating, 0, HIGHEST_RATING)
    if str(level).lower() == BRED:
        if not rules.breeding_parts():
            raise InputError(f"{rules.name} has no bred puzzles at this size")
        found = _hardest_of(run, rules, count, rating) if run else _bred(rules, count, rating, seed)
        for givens, found_rating in found:
            (made,) = _with_solutions(rules, rules.from_givens(givens[None]), rules.levels + 1)
            yield RatedPuzzle(*made, round(found_rating, 1))
        return
    if rating is not None or run is not None:
        raise InputError(f"{option('rating')} and {option('run')} go with {option('level')} {BRED}")
    number = level_number(rules, level, option("level"))
    rng = np.random.default_rng([seed, number])
    for start in range(0, count, BATCH):
        states = rules.reset(number, min(BATCH, count - start), rng)
        yield from _with_solutions(rules, states, number)


def _with_solutions(game: ExactCoverPuzzle, states: Array, level: int) -> Iterator[Puzzle]:
    for puzzle, solution in zip(states, game.solve_exactly(states, 1)[1], strict=True):
        yield Puzzle(game.format(puzzle), game.format(solution), level)


def _bred(
    game: ExactCoverPuzzle, count: int, rating: float | None, seed: int
) -> Iterator[tuple[Array, float]]:
    """Each has an ancestor of its own, so that no two are alike."""
    rng = np.random.default_rng([seed, game.levels + 1])
    target = usual_rating(game) + _ABOVE_THE_TOP if rating is None else rating
    for _ in range(count):
        parent, best = generated(game, 1, rng), 0.0
        for _ in range(_MOST_CLIMBS):
            child, (found,) = breed(game, parent, np.array([target]), rng)
            if found >= target:
                yield child[0], float(found)
                break
            parent, best = child if found > best - _SETBACK else parent, max(best - 0.01, found)
        else:
            raise InputError(
                f"breeding got only to about {best:.1f}; set a lower {option('rating')}"
            )


def _hardest_of(
    run: str | os.PathLike[str], game: ExactCoverPuzzle, count: int, rating: float | None
) -> list[tuple[Array, float]]:
    folder = RunFolder(Path(run).expanduser())
    trained = saved_game(folder)
    if not isinstance(trained, ExactCoverPuzzle) or trained.name != game.name:
        raise InputError(f"the run in {folder.path} is of {trained.name}, not {game.name}")
    with opened_store(folder) as store:
        pool = [one for shelf in read_pool(trained, store) for one in shelf]
    fitting = (
        one for one in pool if len(one.givens) == game.actions and one.rating >= (rating or 0)
    )
    found = {one.givens.tobytes(): (one.givens, one.rating) for one in fitting}
    if len(found) < count:
        raise InputError(f"the run in {folder.path} has only {len(found)} such puzzles")
    return sorted(found.values(), key=lambda one: -one[1])[:count]
