"""The game of a tab: its tree, the node on show, and its opening. It knows nothing of the page."""

from collections.abc import Collection, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from zerodojo.api.game_trees import GameTree, Node
from zerodojo.api.opening_rules import RuledOpening, opening_rules, start_opening
from zerodojo.api.positions import new_game
from zerodojo.api.scoring import AreaScore
from zerodojo.api.studying import copy_of, written_move
from zerodojo.base.errors import InputError
from zerodojo.web.catalog import KINDS

ORDINALS = ("first", "second")
_MOST_UNFOLDED = 600


class MoveRun(NamedTuple):
    """Moves that follow one another, up to the next that has alternatives."""

    depth: int
    nodes: list[Node]
    is_folded: bool


class Ending(NamedTuple):
    """One that the rules alone do not give: a count without the dead stones, or a resignation."""

    winner: int | None
    result: str
    """As in SGF."""
    score: AreaScore | None = None


class Study:
    """Seat 0 is the first player's, who has the first colour unless an opening rule swaps them."""

    def __init__(self, tree: GameTree, rule: str | None) -> None:
        self.tree, self.rule = tree, rule
        self.node = tree.main_line[-1]
        self._live: Node | None = None
        self._steps: list[RuledOpening] = []
        self._new: set[Node] = set()
        """The moves that were played here, which alone Undo may remove."""
        self._endings: dict[Node, Ending] = {}
        self._has_result = "result" in tree.facts
        """If the record came with one, no ending here replaces it."""

    @classmethod
    def new(cls, game: str, size: int | None, rule: str | None, opening: str | None) -> "Study":
        study = cls(GameTree(new_game(game, size=size, rule=rule)), rule)
        if opening:
            study._set_steps([start_opening(game, opening, size=size, rule=rule)])
        study.go_on()
        return study

    def copy(self) -> "Study":
        clone = Study(tree := copy_of(self.tree), self.rule)
        clone._endings = {tree.node_at(node.path): one for node, one in self._endings.items()}
        clone._has_result = self._has_result
        clone.node, clone._steps = tree.node_at(self.node.path), self._steps
        clone._live = self._live and tree.node_at(self._live.path)
        clone._new = {tree.node_at(node.path) for node in self._new}
        return clone

    def survey(self) -> None:
        """Works out what is too slow for the event loop, such as a first call that compiles."""
        self.line = self.node.line
        """From the start, through the node on show, to the end of its variation."""
        self.at = self.line.index(self.node)
        self.runs = outline(self.tree, self.line)
        self.names = {node: written_move(node.position) for run in self.runs for node in run.nodes}
        """The listed moves, as their players write them."""
        self.facts, self._first = self.node.position.facts, self.tree.root.position.facts
        self.is_over = self.node.position.over or bool(self.ending)
        self.winner = self.ending.winner if self.ending else self.node.position.winner
        self.points = self.opening.points if self.opening else []
        if not self._has_result:
            ending = self._endings.get(self.tree.main_line[-1])
            self.tree.set_fact("result", ending.result if ending else "")

    def number_of(self, node: Node) -> int:
        """Of its move. Where a position is a FEN, each pair of moves has one number."""
        if not (fen := self._first.get("fen")):
            return node.move_number
        _, turn, *_, first = fen.split()
        return int(first) + (node.move_number - (turn == "w")) // 2

    def score_at(self, node: Node) -> AreaScore | None:
        return self._endings[node].score if node in self._endings else None

    @property
    def score(self) -> AreaScore | None:
        return self.score_at(self.node)

    @property
    def ending(self) -> Ending | None:
        return self._endings.get(self.node)

    @property
    def is_resigned(self) -> bool:
        return bool(self.ending and not self.score)

    @property
    def opening(self) -> RuledOpening | None:
        """While it lasts."""
        return self._steps[-1] if self._steps and not self._steps[-1].done else None

    @property
    def opening_length(self) -> int:
        return len(self._steps[-1].position.history) - 1 if self._steps else 0

    @property
    def black(self) -> int:
        """The seat that has the first colour."""
        return self._steps[-1].black if self._steps else 0

    @property
    def seat(self) -> int | None:
        """The one that acts here. None at the end, and back in an opening that is not over."""
        if self.opening:
            return None if self.node.children else self.opening.actor
        position = self.node.position
        return None if position.over or self.ending else position.to_move ^ self.black

    @property
    def is_live(self) -> bool:
        """Whether the game goes on from here, so that an agent whose turn it is moves."""
        return self.node is self._live

    @property
    def has_content(self) -> bool:
        root, usual = self.tree.root, new_game(self.tree.game)
        boards = {"".join(one.facts["board"]).strip(".") for one in (root.position, usual)}
        return bool(root.children or root.comment or len(boards) > 1)

    def act(self, action: str) -> None:
        """A move, or a step of the opening."""
        if opening := self.opening:
            self._set_steps([*self._steps, opening.act(action)])
        else:
            self.follow([action])
        self.go_on()

    def follow(self, moves: Sequence[str]) -> None:
        self._refuse_in_opening()
        for move in moves:
            known = self.node.children
            self.node = self.node.play(move)
            if self.node not in known:
                self._new.add(self.node)

    def resign(self) -> None:
        """For the side to move."""
        winner = 1 - self.node.position.to_move
        colour = KINDS[self.tree.game].colours[winner]
        self._endings[self.node] = Ending(winner, f"{colour[0].upper()}+R")

    def settle(self, score: AreaScore) -> None:
        black, white = score.points
        winner = None if black == white else int(white > black)
        self._endings[self.node] = Ending(winner, score.result, score)
        self.survey()

    def go_on(self) -> None:
        self._live = self.node

    def pause(self) -> None:
        self._live = None

    def go_to(self, node: Node) -> None:
        """A click may name a node that has been removed since."""
        history = node.history
        if history[0] is self.tree.root and all(b in a.children for a, b in pairwise(history)):
            self.node = node

    def go_along(self, at: int) -> None:
        self.node = self.line[min(max(at, 0), len(self.line) - 1)]

    def step(self, way: str) -> None:
        """`previous` and `next` change the variation, at the nearest move that has several."""
        places = {"start": 0, "back": self.at - 1, "forward": self.at + 1, "end": len(self.line)}
        if way in places:
            self.go_along(places[way])
            return
        for parent, node in reversed([*pairwise(self.node.history)]):
            if len(rivals := parent.children) > 1:
                self.node = rivals[
                    (rivals.index(node) + (1 if way == "next" else -1)) % len(rivals)
                ]
                return

    def add_rival(self, moves: Sequence[str]) -> None:
        """A variation in place of the move on show, shown at its first move."""
        self.go_along(self.at - 1)
        self.follow(moves)
        self.node = self.node.history[self.at]

    def earlier_turn(self, persons: Collection[int]) -> int | None:
        """The last turn of one of these seats: its place in the opening, or else in the line."""
        if self.opening:
            turns = [at for at, step in enumerate(self._steps[:-1]) if step.actor in persons]
        else:
            turns = [
                at
                for at in range(self.opening_length, self.at)
                if self.line[at].position.to_move ^ self.black in persons and self.line[at + 1].move
            ]
        return max(turns, default=None)

    def undo(self, persons: Collection[int]) -> None:
        if self.is_resigned:
            del self._endings[self.node]
        elif (at := self.earlier_turn(persons)) is None:
            return
        elif self.opening:
            self._set_steps(self._steps[: at + 1])
        else:
            self.node, *undone = self.node.history[at:]
            for node in reversed(undone):
                if node in self._new and not node.children and not node.comment:
                    self._remove(node)
        self.go_on()

    def delete(self) -> None:
        self._refuse_in_opening()
        self.node = self._remove(self.node)

    def annotate(self, node: Node, comment: str, facts: dict[str, str]) -> None:
        self._refuse_in_opening()
        node.comment = comment
        for key, text in facts.items():
            self.tree.set_fact(key, text)

    def _remove(self, node: Node) -> Node:
        parent = node.delete()
        self._new = {one for one in self._new if node not in one.history}
        self._endings = {at: one for at, one in self._endings.items() if node not in at.history}
        if self._live and node in self._live.history:
            self._live = None
        return parent

    def _refuse_in_opening(self) -> None:
        if self.opening:
            raise InputError("finish the opening first")

    def _set_steps(self, steps: list[RuledOpening]) -> None:
        """The tree of an opening has its stones, with the choices as their comments."""
        self._steps, self.tree = steps, GameTree(steps[-1].position)
        line = self.tree.main_line
        self.node = line[-1]
        self.tree.set_fact("opening", opening_rules(self.tree.game)[steps[0].rule])
        for before, after in pairwise(steps):
            if before.kind not in ("stone", "offer"):
                (seat, deed), node = after.log[-1], line[len(after.position.history) - 1]
                among = f" from {', '.join(before.offers)}" if before.offers else ""
                node.comment = f"{node.comment} The {ORDINALS[seat]} player {deed}{among}.".strip()


def outline(tree: GameTree, line: Sequence[Node]) -> list[MoveRun]:
    """The tree in the order in which a book prints it.

    In a large tree, a variation shows only its first move, unless `line` goes through it.
    """
    is_large = any(islice(tree.nodes(), _MOST_UNFOLDED, None))
    runs, entered = list[MoveRun](), set(line)
    pending = [(child, 0) for child in tree.root.children[:1]]
    while pending:
        first, depth = pending.pop()
        nodes = [first]
        while True:
            node = nodes[-1]
            is_folded = bool(node.children and depth and is_large and node not in entered)
            following = [] if is_folded else node.children[:1]
            main, *rivals = node.parent.children if node.parent else [node]
            rivals = rivals if node is main else []
            if rivals or not following:
                break
            nodes += following
        runs.append(MoveRun(depth, nodes, is_folded))
        pending += [(one, depth) for one in following]
        pending += [(one, depth + 1) for one in reversed(rivals)]
    return runs
