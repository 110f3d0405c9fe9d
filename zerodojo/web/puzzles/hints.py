"""The next thing to do in a grid, and why."""

from typing import NamedTuple

import zerodojo
from zerodojo.web.puzzles.grid import Grid, cells_of

_SHAPES = {"C": "circle", "S": "square", "T": "triangle", "H": "hexagon"}
_COLOURS = {"r": "red", "g": "green", "b": "blue", "y": "yellow"}


class Hint(NamedTuple):
    cell: int
    symbol: str | None
    """None: erase the cell."""
    text: str


def in_words(symbol: str) -> str:
    if len(symbol) == 1:
        return symbol
    return f"the {_COLOURS[symbol[1]]} {_SHAPES[symbol[0]]}"


def find_hint(game: str, grid: Grid, model: "zerodojo.Model") -> Hint:
    """A mistake comes first: whatever follows from one is no help."""
    exact = zerodojo.solve(game, grid.line, method="exact")
    if exact.status == "unsolvable":
        return _mistake(game, grid)
    steps = zerodojo.solve(game, grid.line, method="logic", model=model, steps=True).steps
    steps = steps or zerodojo.solve(game, grid.line, model=model, steps=True).steps
    if not steps:
        raise zerodojo.InputError("the grid is full")
    step = steps[0]
    cell, symbol = grid.read_move(step.move)
    reason = step.reason if step.tier == "forced" else f"nothing is forced, and {step.reason}"
    if exact.solution and zerodojo.solve(game, step.grid, method="exact").status == "unsolvable":
        symbol = cells_of(exact.solution)[cell]
        reason = "the model's choice leads to a dead end, so this is the exact solver's"
    return Hint(cell, symbol, f"Put {in_words(symbol)} in {grid.cell_name(cell)}: {reason}.")


def _mistake(game: str, grid: Grid) -> Hint:
    """The first entry after which no solution was left, of those that are still there."""
    if zerodojo.solve(game, grid.puzzle, method="exact").status == "unsolvable":
        raise zerodojo.InputError("no solution fits the givens of this puzzle")
    trial = Grid.of(grid.puzzle)
    for cell in _oldest_first(grid):
        trial = trial.enter(cell, grid.cells[cell])
        if (found := zerodojo.solve(game, trial.line, method="exact")).status == "unsolvable":
            break
    what = f"{in_words(grid.cells[cell])} in {grid.cell_name(cell)}"
    # To the solver, the player's entries are givens too.
    reason = str(found.reason).replace("is given", "stands").replace("fits the givens", "is left")
    return Hint(cell, None, f"Erase {what}: with it, {reason}.")


def _oldest_first(grid: Grid) -> list[int]:
    ages, earlier = dict.fromkeys(grid.entered, 0), grid.before
    while earlier:
        for cell in ages:
            ages[cell] += earlier.cells[cell] == grid.cells[cell]
        earlier = earlier.before
    return sorted(ages, key=lambda cell: -ages[cell])
