"""`solve` and `generate`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from zerodojo.base.errors import InputError, shown
from zerodojo.cli.output import BATCH, answer_in_batches, emit, exit_for_faults
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle, Unsolvable
from zerodojo.games.game import level_number
from zerodojo.games.registry import make_game
from zerodojo.optimising import PLOT_SUFFIXES, Optimiser
from zerodojo.reading import Entry, read_positions
from zerodojo.solving import Answer, SolveOptions, answer, make_solver

_GENERATED_AT_ONCE = 256


def solve(name: str, path: str, options: SolveOptions, plot: Path | None, as_json: bool) -> None:
    game = puzzle_game(name, "solve")
    solver = make_solver(game, options)
    optimiser = solver if isinstance(solver, Optimiser) else None
    if plot and not optimiser:
        raise InputError("--plot is for --method qubo and --method polynomial")
    if plot and (plot.suffix.lower() not in PLOT_SUFFIXES or not plot.parent.is_dir()):
        raise InputError(f"--plot must be a {' or '.join(PLOT_SUFFIXES)} in a folder that exists")

    def respond(entries: Sequence[Entry]) -> None:
        sized, states = entries[0].game, [one.state for one in entries if one.state is not None]
        assert isinstance(sized, ExactCoverPuzzle)
        answers = iter(solver(sized, np.stack(states)) if states else [])
        for entry in entries:
            if isinstance(entry.error, Unsolvable):
                show(answer(entry.error.puzzle, "unsolvable", reason=str(entry.error)), as_json)
            else:
                show(next(answers), as_json)

    def is_fault(entry: Entry) -> bool:
        return entry.error is not None and not isinstance(entry.error, Unsolvable)

    at_once = 1 if optimiser else BATCH
    faults = answer_in_batches(read_positions(game, path), respond, is_fault, at_once)
    if optimiser and plot:
        optimiser.plot(plot)
    exit_for_faults(faults)


def show(one: Answer, as_json: bool) -> None:
    parts = one["puzzle"], one["status"], one["solution"], one.get("reason")
    steps = (
        f"{number:>5}  {step['move']:<9}{step['tier']:<9}{step['reason']}"
        for number, step in enumerate(one.get("steps", ()), 1)
    )
    emit(one, "\n".join([" ".join(filter(None, parts)), *steps]), as_json)


def key_values(texts: Sequence[str]) -> dict[str, Any]:
    """Each `key=value`, where a value is JSON or else plain text."""
    options = {}
    for text in texts:
        key, is_pair, value = text.partition("=")
        if not is_pair:
            raise InputError(f"--sampler-option takes key=value, not {shown(text)}")
        try:
            options[key] = json.loads(value)
        except ValueError:
            options[key] = value
    return options


def generate(
    name: str, level_name: str, count: int, seed: int, size: int | None, as_json: bool
) -> None:
    game = puzzle_game(name, "generate", size)
    level = level_number(game, level_name, "--level")
    rng = np.random.default_rng([seed, level])
    for start in range(0, count, _GENERATED_AT_ONCE):
        puzzles = game.reset(level, min(_GENERATED_AT_ONCE, count - start), rng)
        for puzzle, solution in zip(puzzles, game.solve_exactly(puzzles, 1)[1], strict=True):
            lines = {"puzzle": game.format(puzzle), "solution": game.format(solution)}
            emit(lines | {"level": level}, " ".join(lines.values()), as_json)


def puzzle_game(name: str, command: str, size: int | None = None) -> ExactCoverPuzzle:
    game = make_game(name, size)
    if not isinstance(game, ExactCoverPuzzle):
        raise InputError(f"{command} is for puzzles, and {name} is not one")
    return game
