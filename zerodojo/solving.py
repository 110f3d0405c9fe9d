"""The methods of `solve`. Each turns a batch of puzzles of one size into one record a puzzle."""

from dataclasses import asdict, dataclass, field
from functools import cache
from typing import Any, Protocol

import numpy as np

from zerodojo.actors.journal import Journal
from zerodojo.actors.players import Player, network_player
from zerodojo.actors.solving import play_puzzles
from zerodojo.base.checks import check_choice
from zerodojo.base.errors import InputError
from zerodojo.games.exact_cover.puzzle import MOST_GUESSES, ExactCoverPuzzle
from zerodojo.games.exact_cover.solver import UNKNOWN
from zerodojo.games.game import Array
from zerodojo.models import load_model, load_network

PLAYING, OPTIMISING = ("net", "search", "logic", "hybrid"), ("qubo", "polynomial")
METHODS = (*PLAYING, "exact", *OPTIMISING)
Answer = dict[str, Any]


@dataclass(frozen=True)
class SolveOptions:
    method: str = "hybrid"
    model: str | None = None
    simulations: int = 100
    steps: bool = False
    time_limit: float = 1.0
    starts: int | None = None
    seed: int = 0
    form: str = "power-sums"
    sampler: str | None = None
    sampler_options: dict[str, Any] = field(default_factory=dict)


class Solver(Protocol):
    def __call__(self, game: ExactCoverPuzzle, states: Array) -> list[Answer]: ...


def make_solver(game: ExactCoverPuzzle, options: SolveOptions) -> Solver:
    """Refuses what cannot work before any puzzle is read."""
    check_choice("--method", options.method, METHODS)
    if options.steps and options.method not in PLAYING:
        raise InputError(f"--method {options.method} makes no moves, so it has no --steps")
    if options.model is not None:
        load_model(game, options.model)
    if options.method in OPTIMISING:
        from zerodojo.optimising import Optimiser  # noqa: PLC0415 - loads an extra's libraries

        return Optimiser(game, options)
    return _solve_exactly if options.method == "exact" else _Playing(options)


def answer(puzzle: str, status: str, **more: Any) -> Answer:
    return {"puzzle": puzzle, "status": status, "solution": None, "evaluations": 0} | more


class _Playing:
    def __init__(self, options: SolveOptions) -> None:
        self._options = options
        self._simulations = 0 if options.method == "net" else options.simulations
        self._propagates = options.method in ("logic", "hybrid")
        self._player = cache(self._load_player)

    def __call__(self, game: ExactCoverPuzzle, states: Array) -> list[Answer]:
        finals, evaluations = states.copy(), np.zeros(len(states), np.int64)
        rows = np.flatnonzero(game.legal(states).any(axis=1))
        journal = Journal(game, len(rows), self._simulations > 0) if self._options.steps else None
        finals[rows], _, evaluations[rows] = play_puzzles(
            game, states[rows], self._player(game), self._propagates, journal
        )
        # Only to tell the method's failure from the puzzle's: the solver's answer is thrown away.
        counts, failed = np.ones(len(states), np.int64), ~game.solved(finals)
        counts[failed] = game.solve_exactly(states[failed], limit=1)[0]
        answers = _answers(game, states, finals, counts)
        steps = dict(zip(rows.tolist(), journal.steps, strict=True)) if journal else {}
        for row, one in enumerate(answers):
            one["evaluations"] = int(evaluations[row])
            if journal:
                one["steps"] = [asdict(step) for step in steps.get(row, [])]
        return answers

    def _load_player(self, game: ExactCoverPuzzle) -> Player | None:
        if self._options.method == "logic":
            return None
        network = load_network(game, self._options.model)
        return network_player(game, network, self._simulations, self._propagates)


def _solve_exactly(game: ExactCoverPuzzle, states: Array) -> list[Answer]:
    counts, finals = game.solve_exactly(states, limit=2)
    answers = _answers(game, states, finals, counts)
    for one, count in zip(answers, counts.tolist(), strict=True):
        if count == UNKNOWN:
            one["reason"] = f"gave up after {MOST_GUESSES:,} guesses"
        elif count:
            one["unique"] = count == 1
        if count > 1:
            one["reason"] = "there are several solutions; this is one of them"
    return answers


def _answers(game: ExactCoverPuzzle, states: Array, finals: Array, counts: Array) -> list[Answer]:
    answers = []
    for state, final, solved, count in zip(
        states, finals, game.solved(finals), counts, strict=True
    ):
        if solved:
            answers.append(answer(game.format(state), "solved", solution=game.format(final)))
        elif count:
            answers.append(answer(game.format(state), "failed"))
        else:
            reason = "no solution fits the givens"
            answers.append(answer(game.format(state), "unsolvable", reason=reason))
    return answers
