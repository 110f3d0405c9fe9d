"""`--method qubo` and `--method polynomial`, and their plot of energy against time."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from zerodojo.base.checks import check_choice, check_range, require_extra
from zerodojo.base.errors import InputError
from zerodojo.games.exact_cover.descent import Descent
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import Array
from zerodojo.games.sudoku.game import Sudoku
from zerodojo.solving import Answer, SolveOptions, answer

MOST_PLOTTED = 10
PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def require_classical(feature: str) -> None:
    require_extra("classical", feature, "dimod", "dwave", "scipy", "matplotlib")


class Optimiser:
    """With no exact solver to ask, it calls a puzzle that has no solution `failed`."""

    def __init__(self, game: ExactCoverPuzzle, options: SolveOptions) -> None:
        require_classical(f"--method {options.method}")
        check_range("--time-limit", options.time_limit, 0.001, 86_400)
        self._options, self._descents = options, list[Descent]()
        self._measure = "energy" if options.method == "qubo" else "residual"
        self._solve: Callable[[Any, Array, Descent], None]
        if options.method == "qubo":
            from zerodojo.games.exact_cover.qubo import Annealer  # noqa: PLC0415 - an extra

            self._solve = Annealer(options.sampler, options.sampler_options, options.seed).solve
        elif isinstance(game, Sudoku):
            from zerodojo.games.sudoku.polynomial import FORMS, minimise  # noqa: PLC0415 - an extra

            check_choice("--form", options.form, FORMS)
            self._solve = lambda sized, state, descent: minimise(
                sized, state, options.form, options.seed, descent
            )
        else:
            raise InputError(f"--method polynomial needs cells that are numbers, not {game.name}")

    def __call__(self, game: ExactCoverPuzzle, states: Array) -> list[Answer]:
        answers = []
        for state in states:
            descent = Descent(self._options.time_limit, self._options.starts)
            self._solve(game, state, descent)
            effort = {"starts": descent.starts, "seconds": round(descent.elapsed, 4)}
            answers.append(describe(game, state, descent, self._measure) | effort)
            if len(self._descents) < MOST_PLOTTED:
                self._descents.append(descent)
        return answers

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
        figure.savefig(path)


def describe(game: ExactCoverPuzzle, state: Array, descent: Descent, measure: str) -> Answer:
    figure = {measure: float(f"{descent.energy:.6g}")}
    if descent.solution is not None:
        return answer(
            game.format(state), "solved", solution=game.format(descent.solution), **figure
        )
    return answer(game.format(state), "failed", reason=f"{measure} {descent.energy:.6g}", **figure)
