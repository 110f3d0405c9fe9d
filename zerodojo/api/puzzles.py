"""`solve`."""

import os
from collections.abc import Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from zerodojo.api import check_option, option
from zerodojo.api.models import Source, game_for, stored_model
from zerodojo.api.players import budget_of
from zerodojo.api.positions import GameName, Position, Positions, entries_of, one_entry
from zerodojo.api.reading import BATCH, OnError, in_batches
from zerodojo.api.solvers import (
    MOST_LOOPS,
    OPTIMISING,
    PLAYING,
    MoveByMove,
    Optimiser,
    Solution,
    check_plot_path,
    solve_exactly,
)
from zerodojo.base.arguments import type_checked
from zerodojo.base.checks import check_choice
from zerodojo.base.errors import InputError
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle, Unsolvable


def solve(
    game: GameName,
    puzzle: str | Position,
    *,
    method: str = "hybrid",
    model: Source = "shipped",
    steps: bool = False,
    trust: bool = False,
    **options: Any,
) -> Solution:
    """Solve one puzzle, with the options of `solve_all`. Only methods that move have `steps`."""
    rules = puzzle_game(game, "solve", model)
    entry = one_entry(rules, puzzle)
    if entry.error and not isinstance(entry.error, Unsolvable):
        raise entry.error
    steps = steps and method in PLAYING
    (found,) = solve_all(rules, [puzzle], method=method, model=model, steps=steps, **options)
    return found


@type_checked
def solve_all(
    game: GameName,
    puzzles: Positions,
    *,
    method: str = "hybrid",
    model: Source = "shipped",
    simulations: int = 100,
    steps: bool = False,
    favourites: bool = True,
    loops: int | None = None,
    time_limit: float = 1.0,
    starts: int | None = None,
    form: str = "power-sums",
    sampler: str | None = None,
    sampler_options: Mapping[str, Any] | None = None,
    plot: str | os.PathLike[str] | None = None,
    seed: int = 0,
    on_error: OnError = None,
    trust: bool = False,
    force: bool = False,
) -> Iterator[Solution]:
    """Solve many puzzles in batches, and give the solutions in order.

    Without `favourites` the steps lack the network's view, and `logic` then needs no model.
    """
    rules = puzzle_game(game, "solve", model)
    check_choice(option("method"), method, (*PLAYING, "exact", *OPTIMISING))
    check_option("seed", seed, 0)
    if steps and method not in PLAYING:
        raise InputError(
            f"{option('method')} {method} makes no moves, so it has no {option('steps')}"
        )
    check_option("loops", loops, 1, MOST_LOOPS)
    if loops is not None and method != "net":
        raise InputError(f"{option('loops')} is for {option('method')} net")
    if plot is not None:
        check_plot_path(method, Path(plot))
    if model != "shipped":
        stored_model(rules, model)
    effort = budget_of(simulations).simulations * (method != "net")
    playing = cache(
        lambda sized: MoveByMove(sized, method, model, effort, steps, favourites, loops, seed)
    )
    optimiser = None
    if method in OPTIMISING:
        settings = time_limit, starts, form, sampler, sampler_options, seed
        optimiser = Optimiser(rules, method, *settings)
    entries = entries_of(rules, puzzles)
    for batch in in_batches(entries, 1 if optimiser else BATCH, on_error, Unsolvable):
        sized = cast(ExactCoverPuzzle, batch[0].game)
        solver = playing(sized) if method in PLAYING else partial(optimiser or solve_exactly, sized)
        states = [entry.state for entry in batch if entry.state is not None]
        found = solver(np.stack(states)) if states else iter(())
        for entry in batch:
            if isinstance(entry.error, Unsolvable):
                yield Solution(entry.error.puzzle, "unsolvable", reason=str(entry.error))
            else:
                yield next(found)
    if plot and optimiser:
        optimiser.plot(Path(plot))


def puzzle_game(
    game: GameName, operation: str, *models: Source, size: int | None = None
) -> ExactCoverPuzzle:
    rules = game_for(game, *models, size=size)
    if not isinstance(rules, ExactCoverPuzzle):
        raise InputError(f"{operation} is for puzzles, and {rules.name} is not one")
    return rules
