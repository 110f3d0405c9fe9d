"""`solve`, and the solution that it gives."""

import os
from dataclasses import dataclass

import numpy as np

from zerodojo.actors.search.settings import MAX_SIMULATIONS
from zerodojo.api.models import Model, Source, blaming, load_for
from zerodojo.api.positions import Position, as_position
from zerodojo.base.checks import check_range
from zerodojo.base.errors import InputError
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle, Unsolvable
from zerodojo.games.game import Array
from zerodojo.games.registry import make_game
from zerodojo.models import load_network
from zerodojo.solving import PLAYING, Answer, SolveOptions, make_solver

_WITH_A_MODEL = ("net", "search", "hybrid")


@dataclass(frozen=True)
class Step:
    move: str
    tier: str
    """`forced`, `search`, `value` or `network`."""
    reason: str
    value: float | None
    """From -1 to 1, for a move that was not forced."""
    grid: str
    """The puzzle after the move."""
    confidence: float
    """The move's share of the network's policy, among the options left for its cell."""
    favourites: dict[str, float]
    """Before the move: the network's favourite move for each open cell, with its share."""


@dataclass(frozen=True)
class Solution:
    puzzle: str
    status: str
    """`solved`, `failed` or `unsolvable`."""
    solution: str | None = None
    evaluations: int = 0
    reason: str | None = None
    unique: bool | None = None
    """Only the method `exact` knows."""
    steps: tuple[Step, ...] = ()


def solve(
    game: str,
    puzzle: str | Position,
    *,
    method: str = "hybrid",
    model: Source = "shipped",
    simulations: int = 100,
    steps: bool = False,
    time_limit: float = 1.0,
    seed: int = 0,
) -> Solution:
    """Solve one puzzle as `zerodojo solve` does. Only a method that makes moves has `steps`."""
    if not isinstance(make_game(game), ExactCoverPuzzle):
        raise InputError(f"solve is for puzzles, and {game} is not one")
    check_range("simulations", simulations, 0, MAX_SIMULATIONS)
    check_range("seed", seed, 0)
    try:
        position = as_position(game, puzzle)
    except Unsolvable as error:
        return Solution(error.puzzle, "unsolvable", reason=str(error))
    sized, state = position._game, position._state
    assert isinstance(sized, ExactCoverPuzzle)
    steps = steps and method in PLAYING
    network = load_for(sized, model) if steps or method in _WITH_A_MODEL else None
    path = os.fspath(network) if network else None
    options = SolveOptions(method, path, simulations, steps, time_limit, seed=seed)
    with blaming(path or ""):
        (found,) = make_solver(sized, options)(sized, state[None])
        told = _steps(sized, state, found["steps"], network) if network and steps else ()
    keys = "puzzle", "status", "solution", "evaluations", "reason", "unique"
    return Solution(**{key: found.get(key) for key in keys}, steps=told)  # type: ignore[arg-type]


def _steps(
    game: ExactCoverPuzzle, start: Array, noted: list[Answer], model: Model
) -> tuple[Step, ...]:
    if not noted:
        return ()
    live = np.flatnonzero(game.legal(start[None])).tolist()
    numbers = {game.move_name(move): move for move in live}
    moves, states = [numbers[step["move"]] for step in noted], [start]
    for move in moves:
        states.append(game.step(states[-1][None], np.array([move]))[0][0])
    shares = _shares(game, np.stack(states[:-1]), model)
    names = {move: name for name, move in numbers.items()}
    cells = game.table.members[np.unique(game.table.covers[:, 0])]
    told = []
    for step, move, share, after in zip(noted, moves, shares, states[1:], strict=True):
        best = cells[np.arange(len(cells)), share[cells].argmax(axis=1)]
        favourites = {names[one]: round(float(share[one]), 3) for one in best if share[one]}
        confidence = round(float(share[move]), 3)
        told.append(
            Step(**step, grid=game.format(after), confidence=confidence, favourites=favourites)
        )
    return tuple(told)


def _shares(game: ExactCoverPuzzle, states: Array, model: Model) -> Array:
    """[N, options + 1]: a softmax over each cell's live options, then 0 for the padding."""
    logits = load_network(game, os.fspath(model))(game.observe(states))[0]
    logits = np.pad(
        np.where(game.legal(states), logits, -np.inf), ((0, 0), (0, 1)), constant_values=-np.inf
    )
    totals = np.logaddexp.reduce(logits[:, game.table.members], axis=2)
    totals = np.pad(totals[:, game.table.covers[:, 0]], ((0, 0), (0, 1)))
    return np.exp(logits - np.where(np.isfinite(totals), totals, 0))
