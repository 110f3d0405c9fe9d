"""The powers of a game whose records hold more than self-play needs: variations, passes, fouls."""

import re
from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

from zerodojo.games.game import Array, Transition
from zerodojo.games.powers import Power
from zerodojo.games.powers.notation import Records

PASS = -2
"""A pass among the moves that `format_record` is given."""

FACTS = {
    "name": "GN",
    "black": "PB",
    "black_rank": "BR",
    "white": "PW",
    "white_rank": "WR",
    "result": "RE",
    "date": "DT",
    "event": "EV",
    "round": "RO",
    "place": "PC",
    "rule": "RU",
    "opening": "ON",
    "time": "TM",
    "source": "SO",
    "about": "GC",
}
"""What a record may say of its game, and the SGF property that holds it."""


class RecordNode:
    """A node as SGF has it. The values keep their escapes, so unknown ones go back as they came."""

    __slots__ = ("children", "properties")

    def __init__(self, properties: dict[str, list[str]] | None = None) -> None:
        self.properties = properties or {}
        self.children: list[RecordNode] = []

    def text(self, name: str) -> str:
        """Empty if there is no such property."""
        return "\n".join(map(unescaped, self.properties.get(name, ())))

    def set_text(self, name: str, text: str) -> None:
        """An empty text removes the property."""
        if text:
            self.properties[name] = [re.sub(r"[\\\]]", r"\\\g<0>", text)]
        else:
            self.properties.pop(name, None)

    def main_line(self) -> Iterator["RecordNode"]:
        """From this node on."""
        node = self
        yield node
        while node.children:
            node = node.children[0]
            yield node


def unescaped(value: str) -> str:
    """An escaped line break is no part of the text."""
    return re.sub(r"\\(?:\n|(.))", r"\1", value)


class RecordedMove(NamedTuple):
    transition: Transition
    """As `step` gives it for one state."""
    number: int
    record: Any


class RecordedMoves(Power):
    """People make moves that are none of the game's actions: passes, and fouls that lose."""

    @abstractmethod
    def recorded_move(self, state: Array, text: str, allow_foul: bool) -> RecordedMove | None:
        """None if the text names no such move in this unfinished state."""


class GameTrees(Records):
    """Records are trees of variations, which are written as `tree_suffix`. A state is [S]."""

    tree_suffix: str
    colours: tuple[str, str] = ("black", "white")
    """The keys of FACTS for players 0 and 1."""

    @abstractmethod
    def read_tree(self, text: str) -> RecordNode:
        """The root of a record that `parse` reads. A root has no move."""

    @abstractmethod
    def root_node(self, state: Array) -> RecordNode:
        """The root of a new record that starts from a state."""

    @abstractmethod
    def move_node(self, state: Array, move: int) -> RecordNode:
        """The node for a move, or PASS, in a state."""

    @abstractmethod
    def enter_node(self, state: Array | None, node: RecordNode) -> tuple[Array | None, str | None]:
        """The state that a node sets up, if it does; and the move that it then makes, if any.

        `state` is that of its parent, or None for a root, which always sets one up.
        """

    @abstractmethod
    def node_marks(self, node: RecordNode) -> dict[str, str]:
        """The label or the sign on each marked point, by the name of the move there."""

    @abstractmethod
    def format_tree(self, root: RecordNode) -> str:
        """The text of a file."""
