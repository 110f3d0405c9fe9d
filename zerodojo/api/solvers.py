"""The methods of `solve`, and what they give."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from zerodojo.actors.arena.strength import play_alone
from zerodojo.actors.play.looping import LoopingPlayer
from zerodojo.actors.play.players import Player, best_first_player, network_player
from zerodojo.actors.search.interface import SearchResult
from zerodojo.api import check_option, option
from zerodojo.api.models import Source, playable
from zerodojo.api.saving import PLOT_MARK, require_free
from zerodojo.base.checks import check_choice, require_extra
from zerodojo.base.errors import InputError
from zerodojo.games.exact_cover.descent import Descent, PolynomialForm
from zerodojo.games.exact_cover.puzzle import MOST_GUESSES, ExactCoverPuzzle
from zerodojo.games.exact_cover.solver import UNKNOWN
from zerodojo.games.game import NO_MOVE, Array
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.looped.backend import LoopedBackend
from zerodojo.learner.nets.model import StoredModel

PLAYING = ("net", "search", "logic", "hybrid")
OPTIMISING = ("qubo", "polynomial")
_MOST_PLOTTED = 10
_PLOT_SUFFIXES = (".png", ".svg", ".pdf")
MOST_LOOPS = 100_000
_DEFAULT_LOOPS = 256, 4_096
"""One for each training step, within these bounds. A raw network would only waste the time."""


@dataclass(frozen=True)
class Step:
    move: str
    tier: str
    """`forced`, `search`, `value` or `network`."""
    reason: str
    value: float | None
    """From -1 to 1, for a move that was not forced."""
    grid: str = ""
    """The puzzle after the move."""
    confidence: float | None = None
    """The move's share of the network's policy, among the options left for its cell."""
    favourites: dict[str, float] = field(default_factory=dict)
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
    details: dict[str, Any] = field(default_factory=dict, compare=False)
    """Of `qubo` and `polynomial`: the lowest `energy` or `residual`, `starts` and `seconds`."""


@dataclass
class MoveByMove:
    """The methods that play, for the puzzles of one size."""

    game: ExactCoverPuzzle
    method: str
    model: Source
    simulations: int
    steps: bool
    favourites: bool
    loops: int | None
    seed: int

    def __call__(self, states: Array) -> Iterator[Solution]:
        game, finals, evaluations = self.game, states.copy(), np.zeros(len(states), np.int64)
        rows, searched = np.flatnonzero(game.legal(states).any(axis=1)), defaultdict(list)

        def note(going: Array, decided: SearchResult) -> None:
            for at, row in enumerate(rows[going] if self.steps else ()):
                step = decided_step(game, decided, at, self.simulations > 0)
                searched[row].append((int(decided.moves[at]), step))

        ends = play_alone(game, states[rows], self._player, self._propagates, note)
        finals[rows], evaluations[rows] = ends.states, ends.evaluations
        if self.method in ("search", "hybrid"):
            # In a search, a looped network takes the loops that it was trained with.
            evaluations *= self._loaded[0].net.loops or 1
        # Only to tell the method's failure from the puzzle's: the solver's answer is thrown away.
        counts, failed = np.ones(len(states), np.int64), ~game.solved(finals)
        counts[failed] = game.solve_exactly(states[failed], limit=1)[0]
        for row, found in enumerate(_solutions(game, states, finals, counts)):
            steps = self._steps(states[row], searched[row]) if self.steps and row in rows else ()
            yield replace(found, evaluations=int(evaluations[row]), steps=tuple(steps))

    @property
    def _propagates(self) -> bool:
        return self.method in ("logic", "hybrid")

    @cached_property
    def _loaded(self) -> tuple[StoredModel, Backend]:
        return playable(self.game, self.model)

    @cached_property
    def _player(self) -> Player | None:
        if self.method == "logic":
            return None
        model, network = self._loaded
        if self.method == "hybrid" and self.simulations:
            return best_first_player(self.game, network, self.simulations)
        if self.method == "net" and isinstance(network, LoopedBackend):
            loops = self.loops or int(np.clip(model.info.get("steps", 0), *_DEFAULT_LOOPS))
            return LoopingPlayer(self.game, network, loops, self.seed)
        return network_player(self.game, network, self.simulations, self._propagates)

    def _steps(self, start: Array, searched: list[tuple[int, Step]]) -> list[Step]:
        """Plays the puzzle again, with the forced moves one at a time between the player's."""
        game, states, moves, steps, done = self.game, [start], [], [], False
        while not done:
            state = states[-1]
            if self._propagates and (move := int(game.forced(state[None])[0])) != NO_MOVE:
                step = Step(game.move_name(move), "forced", game.explain_forced(state, move), None)
            elif searched:
                move, step = searched.pop(0)
            else:
                break
            (after,), _, (done,) = game.step(state[None], np.array([move]))
            states.append(after)
            moves.append(move)
            steps.append(replace(step, grid=game.format(after)))
        if not (self.favourites and steps):
            return steps
        cells = game.table.members[np.unique(game.table.covers[:, 0])]
        name = cache(game.move_name)
        for at, share in enumerate(_shares(game, np.stack(states[:-1]), self._loaded[1])):
            best = cells[np.arange(len(cells)), share[cells].argmax(axis=1)].tolist()
            favourites = {name(one): round(float(share[one]), 3) for one in best if share[one]}
            confidence = round(float(share[moves[at]]), 3)
            steps[at] = replace(steps[at], confidence=confidence, favourites=favourites)
        return steps


def decided_step(
    game: ExactCoverPuzzle, decided: SearchResult, row: int, searches: bool = True
) -> Step:
    """A player's move, with the tier that decided it and the reason."""
    move, value = game.move_name(decided.moves[row]), round(float(decided.values[row]), 3)
    if not searches:
        return Step(move, "network", "the network's top move", value)
    if decided.proven[row]:
        ending = "a line to the solution" if value > 0 else "that every line is a dead end"
        return Step(move, "search", f"the search found {ending}", value)
    return Step(move, "value", f"the search settled nothing; best by value, {value:+.2f}", value)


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


def descended(
    game: ExactCoverPuzzle, state: Array, descent: Descent, measure: str, **effort: float
) -> Solution:
    puzzle, lowest = game.format(state), f"{descent.energy:.6g}"
    details = {measure: float(lowest), **effort}
    if descent.solution is None:
        return Solution(puzzle, "failed", reason=f"{measure} {lowest}", details=details)
    return Solution(puzzle, "solved", game.format(descent.solution), details=details)


def require_classical(feature: str) -> None:
    require_extra("classical", feature, "dimod", "dwave", "scipy", "matplotlib")


def check_plot_path(method: str, path: Path) -> None:
    if method not in OPTIMISING:
        raise InputError(f"{option('plot')} is for the methods {' and '.join(OPTIMISING)}")
    if path.suffix.lower() not in _PLOT_SUFFIXES or not path.parent.is_dir():
        kinds = " or ".join(_PLOT_SUFFIXES)
        raise InputError(f"{option('plot')} must be a {kinds} in a folder that exists")
    require_free(path, "plot")


class Optimiser:
    """With no exact solver to ask, it calls a puzzle that has no solution `failed`."""

    def __init__(
        self,
        game: ExactCoverPuzzle,
        method: str,
        time_limit: float,
        starts: int | None,
        form: str,
        sampler: str | None,
        sampler_options: Mapping[str, Any] | None,
        seed: int,
    ) -> None:
        asked = f"{option('method')} {method}"
        require_classical(asked)
        check_option("time_limit", time_limit, 0.001, 86_400)
        check_option("starts", starts, 1)
        self._limits, self._descents = (time_limit, starts), list[Descent]()
        self._measure = "energy" if method == "qubo" else "residual"
        self._solve: Callable[[Any, Array, Descent], None]
        if method == "qubo":
            from zerodojo.games.exact_cover.qubo import Annealer  # noqa: PLC0415 - an extra

            self._solve = Annealer(sampler, sampler_options or {}, seed).solve
        elif isinstance(game, PolynomialForm):
            check_choice(option("form"), form, game.polynomial_forms)
            self._solve = lambda sized, state, descent: sized.minimise(state, form, seed, descent)
        else:
            raise InputError(f"{asked} needs cells that are numbers, not {game.name}")

    def __call__(self, game: ExactCoverPuzzle, states: Array) -> Iterator[Solution]:
        for state in states:
            descent = Descent(*self._limits)
            self._solve(game, state, descent)
            if len(self._descents) < _MOST_PLOTTED:
                self._descents.append(descent)
            effort = {"starts": descent.starts, "seconds": round(descent.elapsed, 4)}
            yield descended(game, state, descent, self._measure, **effort)

    def plot(self, path: Path) -> None:
        from matplotlib.figure import Figure  # noqa: PLC0415 - an extra, and slow to load

        figure = Figure(figsize=(7, 4), layout="constrained")
        axes = figure.subplots(
            subplot_kw={"xlabel": "seconds", "ylabel": f"lowest {self._measure}"}
        )
        for number, descent in enumerate(self._descents, 1):
            solved = descent.solution is not None
            axes.step(
                *zip(*descent.trace, strict=True),
                "o-" if solved else "x--",
                where="post",
                markevery=[-1],
                label=f"puzzle {number}: {'solved' if solved else 'failed'}",
            )
        axes.set_yscale("symlog", linthresh=1.0 if self._measure == "energy" else 1e-4)
        axes.set_xlim(left=0)
        if self._descents:
            figure.legend(loc="outside right upper", frameon=False)
        figure.savefig(path, metadata={"Title": PLOT_MARK})
