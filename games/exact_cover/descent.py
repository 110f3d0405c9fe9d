"""What the optimising solvers share: a time limit, the best energy so far, and a final check."""

import math
import time
from abc import abstractmethod

from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.exact_cover.solver import coverage
from zerodojo.games.game import Array
from zerodojo.games.powers import Power


class Descent:
    """One solver's work on one puzzle."""

    def __init__(self, seconds: float, most_starts: int | None = None) -> None:
        self._began, self._seconds, self._most_starts = time.perf_counter(), seconds, most_starts
        self.starts = 0
        self.energy = math.inf
        self.trace: list[tuple[float, float]] = []
        """Seconds, and the energy that was then the lowest."""
        self.solution: Array | None = None

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self._began

    @property
    def remaining(self) -> float:
        return self._seconds - self.elapsed

    def start_again(self) -> bool:
        """Whether another start is wanted and allowed. The first always is."""
        if self.starts and (
            self.solution is not None or self.remaining <= 0 or self.starts == self._most_starts
        ):
            self.trace.append((self.elapsed, self.energy))
            return False
        self.starts += 1
        return True

    def note(self, energy: float) -> None:
        if energy < self.energy:
            self.energy = energy
            self.trace.append((self.elapsed, energy))

    def offer(self, game: ExactCoverPuzzle, state: Array, options: Array) -> None:
        """Keep the state [S] with these options added, if that covers each constraint once."""
        chosen = game.chosen(state[None])[0].copy()
        chosen[options] = True
        covered = coverage(game.table, chosen)
        if (covered == 1).all():
            self.solution = game.with_chosen(state[None], chosen[None])[0]


class PolynomialForm(Power):
    """The puzzle can be solved as equations over real numbers, for `--method polynomial`."""

    polynomial_forms: tuple[str, ...]

    @abstractmethod
    def minimise(self, state: Array, form: str, seed: int, descent: Descent) -> None:
        """Lower the residual of one of `polynomial_forms` until `descent` is over."""
