"""The methods `qubo` and `polynomial` of `solve`, and their plot of energy against time."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from zerodojo.api.options import option
from zerodojo.api.saving import PLOT_MARK, require_free
from zerodojo.api.solutions import Solution, descended
from zerodojo.base.checks import check_choice, check_range, require_extra
from zerodojo.base.errors import InputError
from zerodojo.games.exact_cover.descent import Descent, PolynomialForm
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import Array

OPTIMISING = ("qubo", "polynomial")
_MOST_PLOTTED = 10
_PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def require_classical(feature: str) -> None:
    require_extra("classical", feature, "dimod", "dwave", "scipy", "matplotlib")


def check_plot_path(method: str, path: Path | None) -> None:
    if path and method not in OPTIMISING:
        raise InputError(f"{option('plot')} is for the methods {' and '.join(OPTIMISING)}")
    if path and (path.suffix.lower() not in _PLOT_SUFFIXES or not path.parent.is_dir()):
        kinds = " or ".join(_PLOT_SUFFIXES)
        raise InputError(f"{option('plot')} must be a {kinds} in a folder that exists")
    if path:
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
        check_range(option("time_limit"), time_limit, 0.001, 86_400)
        check_range(option("starts"), starts, 1)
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
