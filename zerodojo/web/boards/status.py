"""What the page says about the position on show: the status line, and the marks on the board."""

from collections.abc import Collection, Iterator
from itertools import takewhile
from string import ascii_lowercase, ascii_uppercase

from zerodojo.api.game_trees import Node
from zerodojo.api.pondering import MoveFault
from zerodojo.api.studying import written_line, written_move
from zerodojo.web.boards.board import PASS, Mark, Marked, named_points
from zerodojo.web.boards.study import ORDINALS, Study
from zerodojo.web.catalog import BoardKind

GLYPHS = {"blunder": "??", "mistake": "?", "inaccuracy": "?!"}
CHOICES = {
    "black": "Take Black",
    "white": "Take White",
    "two": "Place two more",
    "ten": "Offer ten moves",
}
_LONGEST_LINE, _LONGEST_LABEL, _MOST_DEEDS = 7, 3, 2


def situation(
    study: Study, kind: BoardKind, persons: Collection[int], fault: MoveFault | None
) -> str:
    if study.opening:
        return _in_opening(study, persons)
    position = study.node.position
    is_after_opening = study.at == study.opening_length > 0
    played = "The opening is over. " if is_after_opening else _last_move(study, kind)
    if study.is_over:
        return ("" if study.is_resigned else played) + _outcome(study, kind, persons)
    if fault and not study.is_live:
        return played + verdict_on(study.node, fault, kind)
    side = kind.sides[position.to_move]
    if study.seat in persons:
        return f"{played}Your move, as {side}."
    return f"{played}{side} {'is thinking…' if study.is_live else 'is to move.'}"


def _outcome(study: Study, kind: BoardKind, persons: Collection[int]) -> str:
    cause = f" by {ending}" if (ending := study.facts.get("ending")) else ""
    if study.is_resigned:
        cause = " by resignation"
    elif study.score:
        low, high = sorted(study.score.points)
        cause = f" by {high - low:g}" * (high > low) + f", with {high:g} points to {low:g}"
    if study.winner is None:
        return f"A draw{cause}{' could be claimed' * bool(ending and study.node.children)}."
    is_own = list(persons) == [study.winner ^ study.black]
    return f"You win{cause}!" if is_own else f"{kind.sides[study.winner]} wins{cause}."


def verdict_on(node: Node, fault: MoveFault, kind: BoardKind) -> str:
    before, after = kind.chance_of(fault.better.value), kind.chance_of(fault.played_value)
    better = written_move(node.position.history[-2].play(fault.better.move))
    return f"{fault.grade.title()}: {before}% → {after}%. Better was {kind.move_name(better)}."


def advice(study: Study, kind: BoardKind, line: list[str]) -> str:
    if study.opening:
        return f"Try this: {CHOICES.get(line[0], line[0])}."
    line = written_line(study.node.position, line[:_LONGEST_LINE])
    expected = f" The search expects {' '.join(line)}." if line[1:] else ""
    return f"Try {kind.move_name(line[0])}.{expected}"


def foul_in(study: Study) -> str | None:
    """The kind of foul that the move on show was."""
    node = study.node
    if not (node.parent and study.is_over and node.position.to_move == node.position.winner == 1):
        return None
    foul = node.parent.position.facts.get("fouls", {}).get(node.move)
    return foul and foul.replace("-", " ")


def _last_move(study: Study, kind: BoardKind) -> str:
    if not (move := study.node.move):
        return ""
    side = kind.sides[1 - study.node.position.to_move]
    if move == PASS:
        return f"{side} passed. "
    foul, name = foul_in(study), kind.move_name(written_move(study.node.position))
    return f"{side} played {name}{f', a forbidden {foul}' if foul else ''}. "


def _in_opening(study: Study, persons: Collection[int]) -> str:
    if (seat := study.seat) is None or (opening := study.opening) is None:
        return "The opening goes on from its last stone."
    names = ["The agent" if len(persons) == 1 else f"The {one} player" for one in ORDINALS]
    # The prompt to pick lists the offers itself.
    log = () if opening.kind == "pick" else opening.log[: -_MOST_DEEDS - 1 : -1]
    deeds = [deed for _, deed in takewhile(lambda entry: entry[0] != seat, log)]
    done = f"{names[1 - seat]} {' and '.join(deeds[::-1])}. " if deeds else ""
    if seat not in persons:
        done = "" if persons else done
        return f"{done}{names[seat]} {'is thinking…' if study.is_live else 'is to act.'}"
    who = "" if len(persons) == 1 else f"{ORDINALS[seat].title()} player: "
    return done + who + opening.prompt


def stone_marks(study: Study, is_numbered: bool, fault: MoveFault | None) -> Marked:
    """For the moves since stones were last set up."""
    history = study.node.position.history[1:]
    marks: list[tuple[str, Mark]] = [
        (one.last_move, {"number": number} if is_numbered else {})
        for number, one in enumerate(history, study.node.move_number - len(history) + 1)
    ]
    if marks:
        last = marks[-1][1]
        last |= {"last": True, "fouled": bool(foul_in(study))}
        last |= {"grade": fault.grade, "glyph": GLYPHS[fault.grade]} if fault else {}
    return marks


def point_marks(study: Study, kind: BoardKind) -> Iterator[tuple[str, Mark]]:
    """Forbidden points, variations, the record's labels, and what an opening offers and bars."""
    for move, foul in {} if study.is_over else study.facts.get("fouls", {}).items():
        yield move, {"foul": foul.replace("-", " ")}
    branches = [child.move for child in study.node.children if child.move]
    for move, letter in zip(branches, ascii_lowercase if branches[1:] else "", strict=False):
        yield move, {"branch": letter}
    points = named_points(study.facts["board"], kind.letters)
    for move, label in study.node.marks.items():
        if move in points:
            yield move, {"label": label[:_LONGEST_LABEL]}
    if study.opening and study.seat is not None:
        offers = dict(zip(study.opening.offers, ascii_uppercase, strict=False))
        for move, stone in points.items():
            if move in offers:
                yield move, {"offer": offers[move]}
            elif stone == "." and study.points and move not in study.points:
                yield move, {"barred": True}
