"""The next thing to do in a grid, told in stages so that each gives away a little more.

The check of a puzzle that was typed in is told in the same way.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

import zerodojo
from zerodojo.api import teaching
from zerodojo.api.teaching import Deduction, Lesson
from zerodojo.base.errors import listed
from zerodojo.web.puzzles.grid import Mark, PuzzleGrid, cells_of, in_words
from zerodojo.web.work import sentence

_LOOK = "Where to look"
_LONGEST_LIST = 100


@dataclass(frozen=True)
class HintStage:
    title: str
    text: str
    onward: str
    """The words on the button that leads on."""
    change: Callable[[PuzzleGrid], PuzzleGrid] | None = None
    """What that button does to the grid."""
    area: frozenset[int] = frozenset()
    lit: frozenset[int] = frozenset()
    pattern: frozenset[Mark] = frozenset()
    struck: frozenset[Mark] = frozenset()
    candidates: frozenset[Mark] | None = None
    """Shown in place of the player's marks, which may be few or wrong."""
    target: int | None = None
    progress: str = ""
    tone: str = "hint"
    is_playable: bool = False
    """Of a draft that has been checked."""


def find_hint(game: str, grid: PuzzleGrid, model: str | zerodojo.Model) -> list[HintStage]:
    """A mistake comes first: whatever follows from one is no help."""
    exact = zerodojo.solve(game, grid.line, method="exact")
    if exact.status == "unsolvable":
        return _wrong_entry(game, grid)
    if "." not in grid.line:
        raise zerodojo.InputError("the grid is full")
    if grid.is_fully_marked and exact.unique and exact.solution:
        for cell, symbol in enumerate(cells_of(exact.solution)):
            if "." in grid.cells[cell] and (cell, symbol) not in grid.marks:
                return _wrong_marks(grid, cell)
    if lesson := teaching.next_lesson(game, grid.line, _taken_as_gone(grid)):
        return _taught(grid, lesson)
    found = teaching.searched_move(game, grid.line, model)
    return _searched(game, grid, found.move, found.reason, exact)


def proofread(game: str, draft: PuzzleGrid) -> HintStage:
    """Whether the draft has no, one or several solutions. The cells to look at are lit."""
    if not draft.entered:
        text = "Type the puzzle's givens into the grid, and then check it."
        return HintStage("Nothing yet", text, "Check")
    refused = partial(HintStage, "No solution", onward="Check", tone="bad")
    if draft.conflicts():
        return refused("The marked givens clash. Compare them with your source.")
    found = zerodojo.solve(game, draft.line, method="exact")
    if found.status == "unsolvable":
        without = {cell: draft.enter(cell, None).line for cell in draft.entered}
        lit = frozenset(cell for cell in without if teaching.may_be_solvable(game, without[cell]))
        if not lit:
            return refused("More than one given is wrong.")
        return refused("If just one given is wrong, it is in a lit cell.", lit=lit)
    playable = partial(HintStage, onward="Play anyway", is_playable=True)
    if found.unique is None:
        return playable("Undecided", f"The solver {found.reason}. Givens may be missing.")
    if found.unique:
        return playable("One solution", "This is a proper puzzle.", onward="Play it", tone="good")
    lit = frozenset(teaching.undecided_cells(game, draft.line))
    if 2 * len(lit) > len(draft.cells):
        return playable("Several solutions", "Look for a given that you have missed.")
    text = "They differ in the lit cells, so look there for a given that you have missed."
    return playable("Several solutions", text, lit=lit)


def _taken_as_gone(grid: PuzzleGrid) -> list[str]:
    """The moves that the player does not count among the candidates, rightly or not."""
    left = grid.marks if grid.is_fully_marked else grid.candidates - grid.crossed_out
    return [
        f"{grid.cell_name(cell)}={symbol}"
        for cell in range(len(grid.cells))
        for symbol in grid.symbols
        if (cell, symbol) not in left
    ]


def _taught(grid: PuzzleGrid, lesson: Lesson) -> list[HintStage]:
    steps = [_elimination(grid, one) for one in lesson.eliminations]
    steps.append(_single(grid, lesson.single))
    return [
        replace(stage, progress=f"Step {number} of {len(steps)}" if steps[1:] else "")
        for number, stages in enumerate(steps, 1)
        for stage in stages
    ]


def _look(deduction: Deduction, purpose: str) -> HintStage:
    text = f"Look at {deduction.where}: {purpose}."
    return HintStage(_LOOK, text, "Which technique?", area=deduction.area)


def _technique(deduction: Deduction, onward: str, more: str) -> HintStage:
    title = deduction.technique[0].upper() + deduction.technique[1:]
    text = f"{sentence(deduction.reason)} {more}".strip()
    return HintStage(title, text, onward, area=deduction.area)


def _elimination(grid: PuzzleGrid, deduction: Deduction) -> list[HintStage]:
    pattern, removed = _marks(grid, deduction.pattern), _marks(grid, deduction.excluded)
    technique = replace(
        _technique(deduction, "Cross out", f"That removes {_removals(grid, removed)}."),
        change=lambda now: now.cross_out(removed),
        lit=frozenset(cell for cell, _ in pattern),
        pattern=pattern,
        struck=removed,
        candidates=_marks(grid, deduction.candidates),
    )
    return [_look(deduction, "a pattern there rules out some candidates"), technique]


def _single(grid: PuzzleGrid, deduction: Deduction) -> list[HintStage]:
    ((cell, symbol),) = _marks(grid, deduction.pattern)
    rivals = [mark for mark in _marks(grid, deduction.excluded) if "." in grid.cells[mark[0]]]
    struck = frozenset(rivals) & grid.candidates
    causes = _fewest_blockers(grid, [mark for mark in rivals if grid.agrees(mark)])
    named = ["lit cells"] * bool(causes) + ["crossed-out candidates"] * bool(struck)
    more = f"The {' and the '.join(named)} rule out the rest." if named else ""
    technique = replace(_technique(deduction, "Show the move", more), lit=causes, struck=struck)
    if grid.cell_name(cell) in deduction.reason.split():
        technique = replace(technique, target=cell)
    move = replace(_move(grid, cell, symbol), area=deduction.area, lit=causes, struck=struck)
    return [_look(deduction, "a cell can be filled there"), technique, move]


def _fewest_blockers(grid: PuzzleGrid, marks: Iterable[Mark]) -> frozenset[int]:
    """A few cells that between them rule out all of the marks that any cell does."""
    left, chosen = [blockers for mark in marks if (blockers := grid.blockers(mark))], set()
    while left:
        counts = Counter(cell for blockers in left for cell in sorted(blockers))
        chosen.add(best := counts.most_common(1)[0][0])
        left = [blockers for blockers in left if best not in blockers]
    return frozenset(chosen)


def _move(grid: PuzzleGrid, cell: int, symbol: str, source: str = "") -> HintStage:
    return HintStage(
        "The move",
        f"Put {in_words(symbol)} in {grid.cell_name(cell)}{source}.",
        "Do it",
        lambda now: now.enter(cell, symbol),
        target=cell,
    )


def _searched(
    game: str, grid: PuzzleGrid, move: str, source: str, exact: zerodojo.Solution
) -> list[HintStage]:
    cell, symbol = grid.read_move(move)
    after = grid.enter(cell, symbol).line
    if exact.solution and zerodojo.solve(game, after, method="exact").status == "unsolvable":
        symbol = cells_of(exact.solution)[cell]
        source = "the model's choice leads to a dead end, so this is the exact solver's"
    text = "No named technique leads to a move here, so this hint comes from the search."
    if exact.unique is False:
        text += " The grid has several solutions, so logic alone cannot finish it."
    return [
        _look_at_row(grid, cell, "Look at {row}.", "Which technique?"),
        HintStage("From the search", text, "Show the move", target=cell),
        _move(grid, cell, symbol, f": {source}"),
    ]


def _wrong_entry(game: str, grid: PuzzleGrid) -> list[HintStage]:
    """The first entry after which no solution was left, of those that are still there."""
    if zerodojo.solve(game, grid.puzzle, method="exact").status == "unsolvable":
        raise zerodojo.InputError("no solution fits the givens of this puzzle")
    trial = PuzzleGrid.of(grid.puzzle)
    for cell in _oldest_first(grid):
        trial = trial.enter(cell, grid.cells[cell])
        if (found := zerodojo.solve(game, trial.line, method="exact")).status == "unsolvable":
            break
    what = f"{in_words(grid.cells[cell])} in {grid.cell_name(cell)}"
    # To the solver, the player's entries are givens too.
    reason = str(found.reason).replace("is given", "stands").replace("fits the givens", "is left")
    text = f"Erase {what}: with it, {reason}."
    return [
        _look_at_row(grid, cell, "One of your entries in {row} is wrong.", "Which one?"),
        HintStage("A mistake", text, "Do it", lambda now: now.enter(cell, None), target=cell),
    ]


def _wrong_marks(grid: PuzzleGrid, cell: int) -> list[HintStage]:
    """All of the cell's candidates return, as the missing one alone would be its answer."""
    every = [mark for mark in grid.candidates if mark[0] == cell]
    text = (
        f"The marks of {grid.cell_name(cell)} leave out what belongs there."
        " Put its candidates back."
    )
    return [
        _look_at_row(grid, cell, "A pencil mark is missing in {row}.", "Which cell?"),
        HintStage("A missing mark", text, "Do it", lambda now: now.restore(every), target=cell),
    ]


def _look_at_row(grid: PuzzleGrid, cell: int, text: str, onward: str) -> HintStage:
    row = cell // grid.side
    area = frozenset(range(row * grid.side, (row + 1) * grid.side))
    return HintStage(_LOOK, text.format(row=f"row {row + 1}"), onward, area=area)


def _marks(grid: PuzzleGrid, moves: Iterable[str]) -> frozenset[Mark]:
    return frozenset(map(grid.read_move, moves))


def _removals(grid: PuzzleGrid, marks: frozenset[Mark]) -> str:
    """Such as `3 from r1c1 and r1c2; 4 and 7 from r1c5`."""
    losses: dict[str, list[str]] = {}
    for cell, own in groupby(sorted(marks), key=lambda mark: mark[0]):
        lost = listed(in_words(symbol) for _, symbol in own)
        losses.setdefault(lost, []).append(grid.cell_name(cell))
    text = "; ".join(f"{lost} from {listed(names)}" for lost, names in losses.items())
    return text if len(text) <= _LONGEST_LIST else f"the {len(marks)} candidates that are struck"


def _oldest_first(grid: PuzzleGrid) -> list[int]:
    ages, earlier = dict.fromkeys(grid.entered, 0), grid.before
    while earlier:
        for cell in ages:
            ages[cell] += earlier.cells[cell] == grid.cells[cell]
        earlier = earlier.before
    return sorted(ages, key=lambda cell: -ages[cell])
