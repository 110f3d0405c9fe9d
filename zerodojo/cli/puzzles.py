"""`solve` and `generate`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from actors.players import Player, network_player
from actors.solving import play_puzzles
from games.checks import check_choice, check_range
from games.errors import InputError
from games.exact_cover.puzzle import ExactCoverPuzzle, Unsolvable
from games.game import Array
from games.registry import make_game
from zerodojo.cli.output import answer_in_batches, emit
from zerodojo.models import load_model, load_network
from zerodojo.reading import Entry, read_positions

METHODS = ("net", "search", "logic", "hybrid", "exact")
_GENERATED_AT_ONCE = 256


def solve(
    name: str, path: str, model: str | None, method: str, simulations: int, as_json: bool
) -> None:
    game = _puzzle(name, "solve")
    check_choice("--method", method, METHODS)
    player = None
    if method in ("net", "search", "hybrid"):
        budget = 0 if method == "net" else simulations
        player = network_player(game, load_network(game, model), budget, method == "hybrid")
    elif model is not None:
        load_model(game, model)

    def answer(entries: Sequence[Entry]) -> None:
        states = [entry.state for entry in entries if entry.state is not None]
        records = iter(_solve_states(game, np.stack(states), method, player) if states else [])
        for entry in entries:
            if isinstance(entry.error, Unsolvable):
                record = _record(entry.error.puzzle, "unsolvable", reason=str(entry.error))
            else:
                record = next(records)
            detail = record["solution"] or record.get("reason", "")
            emit(record, f"{record['puzzle']} {record['status']} {detail}".rstrip(), as_json)

    def is_fault(entry: Entry) -> bool:
        return entry.error is not None and not isinstance(entry.error, Unsolvable)

    answer_in_batches(read_positions(game, path), answer, is_fault)


def generate(name: str, level: int, count: int, seed: int, size: int | None, as_json: bool) -> None:
    game = _puzzle(name, "generate")
    check_range("--level", level, 1, game.levels)
    if size not in (None, rows := game.observation_shape[1]):
        raise InputError(f"--size must be {rows} for {game.name}, not {size}")
    rng = np.random.default_rng([seed, level])
    for start in range(0, count, _GENERATED_AT_ONCE):
        puzzles = game.reset(level, min(_GENERATED_AT_ONCE, count - start), rng)
        for puzzle, solution in zip(puzzles, game.solve_exactly(puzzles)[1], strict=True):
            lines = {"puzzle": game.format(puzzle), "solution": game.format(solution)}
            emit(lines | {"level": level}, " ".join(lines.values()), as_json)


def _puzzle(name: str, command: str) -> ExactCoverPuzzle:
    game = make_game(name)
    if not isinstance(game, ExactCoverPuzzle):
        raise InputError(f"{command} is for puzzles, and {name} is not one")
    return game


def _solve_states(
    game: ExactCoverPuzzle, states: Array, method: str, player: Player | None
) -> list[dict[str, Any]]:
    finals, evaluations = states.copy(), np.zeros(len(states), np.int64)
    if method == "exact":
        finals = game.solve_exactly(states, limit=1)[1]
    else:
        rows = np.flatnonzero(game.legal(states).any(axis=1))
        propagate = method in ("logic", "hybrid")
        finals[rows], _, evaluations[rows] = play_puzzles(game, states[rows], player, propagate)
    solved = game.solved(finals)
    # Only to tell the method's failure from the puzzle's: the solver's answer is thrown away.
    solvable = solved.copy()
    solvable[~solved] = game.solve_exactly(states[~solved], limit=1)[0] > 0
    records = []
    for row, state in enumerate(states):
        record = _record(game.format(state), "failed", evaluations=int(evaluations[row]))
        if solved[row]:
            record |= {"status": "solved", "solution": game.format(finals[row])}
        elif not solvable[row]:
            record |= {"status": "unsolvable", "reason": "no solution fits the givens"}
        records.append(record)
    return records


def _record(puzzle: str, status: str, **more: Any) -> dict[str, Any]:
    return {"puzzle": puzzle, "status": status, "solution": None, "evaluations": 0} | more
