"""The methods of `solve` that make moves, and the exact one. Each takes puzzles of one size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from zerodojo.actors.journal import Journal, Note
from zerodojo.actors.looping import LoopingPlayer
from zerodojo.actors.players import Player, best_first_player, network_player
from zerodojo.actors.solving import play_alone
from zerodojo.api.models import Source, playable, stored_model
from zerodojo.api.solutions import Solution, Step
from zerodojo.games.exact_cover.puzzle import MOST_GUESSES, ExactCoverPuzzle
from zerodojo.games.exact_cover.solver import UNKNOWN
from zerodojo.games.game import Array
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.looped.backend import LoopedBackend

PLAYING = ("net", "search", "logic", "hybrid")
MOST_LOOPS = 100_000
_DEFAULT_LOOPS = 256, 4_096
"""One for each training step, within these bounds. A raw network would only waste the time."""


@dataclass
class MoveByMove:
    method: str
    model: Source
    simulations: int
    steps: bool
    favourites: bool
    loops: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        self.simulations = 0 if self.method == "net" else self.simulations
        self._propagates = self.method in ("logic", "hybrid")
        self._network = cache(self._load_network)
        self._player = cache(self._load_player)

    def __call__(self, game: ExactCoverPuzzle, states: Array) -> Iterator[Solution]:
        finals, evaluations = states.copy(), np.zeros(len(states), np.int64)
        rows = np.flatnonzero(game.legal(states).any(axis=1))
        journal = Journal(game, len(rows), self.simulations > 0) if self.steps else None
        finals[rows], _, evaluations[rows], _ = play_alone(
            game, states[rows], self._player(game), self._propagates, journal
        )
        evaluations *= self._loops_a_call(game)
        # Only to tell the method's failure from the puzzle's: the solver's answer is thrown away.
        counts, failed = np.ones(len(states), np.int64), ~game.solved(finals)
        counts[failed] = game.solve_exactly(states[failed], limit=1)[0]
        notes = dict(zip(rows.tolist(), journal.notes, strict=True)) if journal else {}
        for row, found in enumerate(_solutions(game, states, finals, counts)):
            steps = self._steps(game, states[row], notes[row]) if notes.get(row) else ()
            yield replace(found, evaluations=int(evaluations[row]), steps=tuple(steps))

    def _load_network(self, game: ExactCoverPuzzle) -> Backend:
        return playable(game, self.model)[1]

    def _loops_a_call(self, game: ExactCoverPuzzle) -> int:
        """In a search, a looped network takes the loops that it was trained with."""
        return (
            self.method in ("search", "hybrid") and stored_model(game, self.model).net.loops
        ) or 1

    def _load_player(self, game: ExactCoverPuzzle) -> Player | None:
        if self.method == "logic":
            return None
        if self.method == "hybrid" and self.simulations:
            return best_first_player(game, self._network(game), self.simulations)
        if self.method == "net" and isinstance(network := self._network(game), LoopedBackend):
            steps = stored_model(game, self.model).info.get("steps", 0)
            loops = self.loops or int(np.clip(steps, *_DEFAULT_LOOPS))
            return LoopingPlayer(game, network, loops, self.seed)
        return network_player(game, self._network(game), self.simulations, self._propagates)

    def _steps(self, game: ExactCoverPuzzle, start: Array, notes: Sequence[Note]) -> Iterator[Step]:
        legal = np.flatnonzero(game.legal(start[None])).tolist()
        names = {move: game.move_name(move) for move in legal}
        numbers, states = {name: move for move, name in names.items()}, [start]
        for note in notes:
            states.append(game.step(states[-1][None], np.array([numbers[note.move]]))[0][0])
        steps = (
            Step(**vars(note), grid=game.format(after))
            for note, after in zip(notes, states[1:], strict=True)
        )
        if not self.favourites:
            yield from steps
            return
        cells = game.table.members[np.unique(game.table.covers[:, 0])]
        shares = _shares(game, np.stack(states[:-1]), self._network(game))
        for step, share in zip(steps, shares, strict=True):
            best = cells[np.arange(len(cells)), share[cells].argmax(axis=1)]
            favourites = {names[one]: round(float(share[one]), 3) for one in best if share[one]}
            confidence = round(float(share[numbers[step.move]]), 3)
            yield replace(step, confidence=confidence, favourites=favourites)


def solve_exactly(game: ExactCoverPuzzle, states: Array) -> Iterator[Solution]:
    counts, finals = game.solve_exactly(states, limit=2)
    for found, count in zip(_solutions(game, states, finals, counts), counts.tolist(), strict=True):
        if count == UNKNOWN:
            yield replace(found, reason=f"gave up after {MOST_GUESSES:,} guesses")
        elif count > 1:
            reason = "there are several solutions; this is one of them"
            yield replace(found, unique=False, reason=reason)
        else:
            yield replace(found, unique=True) if count else found


def _solutions(
    game: ExactCoverPuzzle, states: Array, finals: Array, counts: Array
) -> Iterator[Solution]:
    for state, final, solved, count in zip(
        states, finals, game.solved(finals), counts, strict=True
    ):
        if solved:
            yield Solution(game.format(state), "solved", game.format(final))
        elif count:
            yield Solution(game.format(state), "failed")
        else:
            yield Solution(game.format(state), "unsolvable", reason="no solution fits the givens")


def _shares(game: ExactCoverPuzzle, states: Array, network: Backend) -> Array:
    """[N, options + 1]: a softmax over each cell's live options, then 0 for the padding."""
    logits = network(network.observe(states))[0]
    logits = np.pad(
        np.where(game.legal(states), logits, -np.inf), ((0, 0), (0, 1)), constant_values=-np.inf
    )
    totals = np.logaddexp.reduce(logits[:, game.table.members], axis=2)
    totals = np.pad(totals[:, game.table.covers[:, 0]], ((0, 0), (0, 1)))
    return np.exp(logits - np.where(np.isfinite(totals), totals, 0))
