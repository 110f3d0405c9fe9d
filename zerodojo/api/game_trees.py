"""A game to study: a tree of variations with comments and facts, and the files that keep one.

A tree is changed in place, so one thread at a time may use it. Its positions never change.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from zerodojo.api.match_games import is_saved_game
from zerodojo.api.models import game_for
from zerodojo.api.positions import GameName, Position, new_game, position_of
from zerodojo.api.reading import OnError, Text, in_batches, read_entries
from zerodojo.base.errors import InputError, shown
from zerodojo.games.powers.notation import Records
from zerodojo.games.powers.trees import FACTS, GameTrees, RecordNode

_PLAIN_TEXT = ".txt"
_STUDY_FORMAT, _MOST_STUDY_NODES = 1, 20_000
_IS_STUDY = re.compile(rb'"study"\s*:\s*\[')


class Node:
    """A position in a tree. The first of its children goes on with its line."""

    def __init__(self, position: Position, move: Any, parent: "Node | None", record: RecordNode):
        self.position = position
        """Its `history` goes back to the root, or to the last node that set stones up."""
        self.move = move
        """Such as `"h8"`. None at the root, and where stones are only set up or commented on."""
        self.move_number: int = (parent.move_number if parent else 0) + (move is not None)
        self.parent, self._record = parent, record
        # A library of openings has far more nodes than anyone looks at, so they are played late.
        self._children: list[Node] | None = None
        self._unplayable: list[tuple[RecordNode, str]] = []

    @property
    def children(self) -> list["Node"]:
        return list(self._entered())

    @property
    def faults(self) -> list[str]:
        """Why variations from here cannot be played. They are no children, but they are saved."""
        self._entered()
        return [cause for _, cause in self._unplayable]

    @property
    def comment(self) -> str:
        """Plain text, empty if there is none. It can be set."""
        return self._record.text("C")

    @comment.setter
    def comment(self, text: str) -> None:
        self._record.set_text("C", text)

    @property
    def marks(self) -> dict[str, str]:
        """The record's labels and signs on the board, by point: `{"h8": "A"}`."""
        game = self.position._game
        return game.node_marks(self._record) if isinstance(game, GameTrees) else {}

    @property
    def history(self) -> list["Node"]:
        """From the root up to this node."""
        line = [self]
        while parent := line[-1].parent:
            line.append(parent)
        return line[::-1]

    @property
    def line(self) -> list["Node"]:
        """From the root through this node, and on by first children to the end."""
        line = self.history
        while children := line[-1]._entered():
            line.append(children[0])
        return line

    @property
    def path(self) -> list[int]:
        """Which child to take at each step from the root, for `GameTree.node_at`."""
        return [node._siblings().index(node) for node in self.history[1:]]

    def play(self, move: Any, *, allow_foul: bool = False) -> "Node":
        """The child that has this move; if there is none, a new last one.

        The move, `allow_foul` and the errors are those of `Position.play`.
        """
        after = self.position.play(move, allow_foul=True)
        for child in self._entered():
            if child.position._before is self.position and child.move == after.last_move:
                return child
        return self._add(self.position.play(move, allow_foul=allow_foul))

    def promote(self) -> None:
        """Make the line through this node the main line. The other variations keep their order."""
        for node in self.history[1:]:
            siblings = node._siblings()
            siblings.insert(0, siblings.pop(siblings.index(node)))
            assert node.parent
            node.parent._store_children()

    def delete(self) -> "Node":
        """Remove this node and all that follows it. Gives its parent."""
        if self.parent is None:
            raise InputError("the start of a game cannot be deleted")
        self._siblings().remove(self)
        self.parent._store_children()
        return self.parent

    def _add(self, after: Position) -> "Node":
        game, record = after._game, RecordNode()
        if isinstance(game, GameTrees):
            record = game.move_node(self.position._state, after._number)
        child = Node(after, after.last_move, self, record)
        self._entered().append(child)
        self._store_children()
        return child

    def _siblings(self) -> list["Node"]:
        assert self.parent
        if self not in (siblings := self.parent._entered()):
            raise InputError("this variation has been deleted")
        return siblings

    def _store_children(self) -> None:
        playable = [child._record for child in self._entered()]
        self._record.children = playable + [record for record, _ in self._unplayable]

    def _entered(self) -> list["Node"]:
        if self._children is None:
            self._children = []
            for record in self._record.children:
                try:
                    self._children.append(self._enter(record))
                except InputError as error:
                    self._unplayable.append((record, f"move {self.move_number + 1}: {error}"))
        return self._children

    def _enter(self, record: RecordNode) -> "Node":
        game = self.position._game
        assert isinstance(game, GameTrees)
        start, move = game.enter_node(self.position._state, record)
        position = self.position if start is None else Position(game, start)
        if move is not None:
            position = position.play(move, allow_foul=True)
        return Node(position, move, self, record)

    def __repr__(self) -> str:
        return f"<Node {self.move_number}: {self.move}>"


class GameTree:
    """A game with its variations. A new one has the `history` of a position as its main line.

    The position may be a start, a game so far, or one that was set up.
    """

    def __init__(self, position: Position) -> None:
        start, *rest = position.history
        self.game = start.game
        self._game = game = start._game
        record = game.root_node(start._state) if isinstance(game, GameTrees) else RecordNode()
        self.root = node = Node(start, None, None, record)
        for after in rest:
            node = node._add(after)

    @property
    def main_line(self) -> list[Node]:
        """From the root to the end, by first children."""
        return self.root.line

    def nodes(self) -> Iterator[Node]:
        """All of them: each before its children, and a line before its variations."""
        pending = [self.root]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node._entered())

    def node_at(self, path: Iterable[int]) -> Node:
        """The node with this `Node.path`."""
        node = self.root
        for index in path:
            if not 0 <= index < len(node._entered()):
                raise InputError(f"there is no such variation after move {node.move_number}")
            node = node._entered()[index]
        return node

    @property
    def facts(self) -> dict[str, str]:
        """What the record says of the game, as text. `set_fact` changes it.

        The keys are some of `name`, `black`, `black_rank`, `white`, `white_rank`, `result`, `date`,
        `event`, `round`, `place`, `rule`, `opening`, `time`, `source` and `about`. A result is
        written as in SGF: `B+`, `W+R`, or `0` for a draw.
        """
        texts = {key: self._holder_of(name).text(name) for key, name in FACTS.items()}
        return {key: text for key, text in texts.items() if text}

    def set_fact(self, key: str, text: str) -> None:
        """An empty text removes the fact."""
        if key not in FACTS:
            raise InputError(f"{shown(key)} is not a fact; they are {', '.join(FACTS)}")
        self._holder_of(FACTS[key]).set_text(FACTS[key], text)

    @property
    def record_suffixes(self) -> tuple[str, ...]:
        """What `record` takes. The first is the one that keeps the most."""
        return (*(self._game.record_suffixes if isinstance(self._game, Records) else ()), ".txt")

    @property
    def keeps_variations(self) -> bool:
        """Whether the first of `record_suffixes` keeps everything, or the main line alone."""
        return isinstance(self._game, GameTrees)

    def record(self, suffix: str | None = None) -> str:
        """The text of a file, by default of the first of `record_suffixes`.

        An `.sgf` has the whole tree, with all that was in the record that it was read from. Other
        kinds have the main line's last position, with the moves that led to it.
        """
        suffix, last = suffix or self.record_suffixes[0], self.main_line[-1]
        if suffix == _PLAIN_TEXT:
            return f"{last.position}\n"
        if not isinstance(self._game, GameTrees) or suffix != self._game.tree_suffix:
            return last.position.record(suffix)
        if last.faults:
            # A file whose main line cannot be played would not open again.
            last._record.children.insert(0, RecordNode())
        text = self._game.format_tree(self.root._record)
        last._store_children()
        return text

    def _holder_of(self, name: str) -> RecordNode:
        root = self.root._record
        return next((node for node in root.main_line() if name in node.properties), root)


def read_trees(
    game: GameName,
    source: Text,
    *,
    size: int | None = None,
    rule: str | None = None,
    on_error: OnError = None,
) -> Iterator[GameTree]:
    """The games in a text, in a file's bytes, or in the file at a `Path`.

    It takes what `read_positions` takes. A game whose main line is faulty raises InputError with
    its line, or goes to `on_error` and is skipped. For a faulty variation, see `Node.faults`.
    """
    entries = read_entries(game_for(game, size=size, rule=rule), source)
    for (entry,) in in_batches(entries, 1, on_error):
        if isinstance(rules := entry.game, GameTrees) and not is_saved_game(entry.text):
            start, _ = rules.enter_node(None, record := rules.read_tree(entry.text))
            assert start is not None
            tree = GameTree(Position(rules, start))
            tree.root._record = record
            yield tree
        else:
            yield GameTree(position_of(entry))


def whole_record(tree: GameTree) -> str:
    """The game's own record if that keeps variations, and else a study.

    That is JSON, with a list of nodes. Each but the first names its parent's place in the list.
    """
    if tree.keeps_variations:
        return tree.record()
    places = {node: place for place, node in enumerate(tree.nodes())}
    nodes = [
        ({"parent": places[node.parent], "move": node.move} if node.parent else {})
        | ({"comment": node.comment} if node.comment else {})
        for node in places
    ]
    return json.dumps(
        {"format": _STUDY_FORMAT, "game": tree.game, "study": nodes, "facts": tree.facts}
    )


def read_studies(
    game: str, data: bytes, rule: str | None = None, on_error: OnError = None
) -> Iterator[GameTree]:
    """What `whole_record` writes, and all that `read_trees` takes."""
    if not (data.lstrip().startswith(b"{") and _IS_STUDY.search(data)):
        return read_trees(game, data, rule=rule, on_error=on_error)
    try:
        return iter([_study_tree(game, data, rule)])
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError("the study's JSON is damaged") from None


def _study_tree(game: str, data: bytes, rule: str | None) -> GameTree:
    study = json.loads(data)
    if study["format"] != _STUDY_FORMAT:
        raise InputError(f"the study has format {shown(str(study['format']))}; update zerodojo")
    if study["game"] != game:
        raise InputError(f"the study is of {shown(str(study['game']))}, not {game}")
    if len(study["study"]) > _MOST_STUDY_NODES:
        raise InputError(f"a study has at most {_MOST_STUDY_NODES:,} moves")
    tree = GameTree(new_game(game, rule=rule))
    nodes = {0: tree.root}
    for place, saved in enumerate(study["study"]):
        if place:
            nodes[place] = nodes[saved["parent"]].play(saved["move"])
        nodes[place].comment = saved.get("comment", "")
    for key, text in study.get("facts", {}).items():
        tree.set_fact(key, text)
    return tree
