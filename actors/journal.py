# FORWARD (delete once api/teaching.py uses api.solvers.decided_step)
"""The steps by which puzzles were played, each with the tier that decided it and the reason."""

from dataclasses import dataclass

import numpy as np

from zerodojo.actors.search.result import SearchResult
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import NO_MOVE, Array


@dataclass(frozen=True)
class Note:
    move: str
    tier: str
    """`forced`, `search` or `value`; `network` where there is no search at all."""
    reason: str
    value: float | None = None
    """From -1 to 1, for a move that was not forced."""


class Journal:
    def __init__(self, game: ExactCoverPuzzle, count: int, searches: bool) -> None:
        self._game, self._searches = game, searches
        self.notes: list[list[Note]] = [[] for _ in range(count)]

    def note_forced(self, rows: Array, states: Array) -> None:
        """Every forced move from these states on, one at a time."""
        game = self._game
        while (going := (moves := game.forced(states)) != NO_MOVE).any():
            rows, states, moves = rows[going], states[going], moves[going]
            for row, state, move in zip(rows, states, moves, strict=True):
                reason = game.explain_forced(state, move)
                self.notes[row].append(Note(game.move_name(move), "forced", reason))
            states, _, done = game.step(states, moves)
            rows, states = rows[~done], states[~done]

    def note_choices(self, rows: Array, choices: SearchResult) -> None:
        values = np.round(choices.values.astype(float), 3).tolist()
        for row, move, value, proven in zip(
            rows, choices.moves, values, choices.proven, strict=True
        ):
            if not self._searches:
                tier, reason = "network", "the network's top move"
            elif proven:
                ending = "a line to the solution" if value > 0 else "that every line is a dead end"
                tier, reason = "search", f"the search found {ending}"
            else:
                tier, reason = "value", f"the search settled nothing; best by value, {value:+.2f}"
            self.notes[row].append(Note(self._game.move_name(move), tier, reason, value))
