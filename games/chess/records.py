"""The part of the game that reads positions and records, and writes PGN."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from zerodojo.base.errors import InputError, shown
from zerodojo.games.chess import rules
from zerodojo.games.chess.notation import (
    START_FEN,
    fen_of,
    move_name,
    play_words,
    python_chess,
    read_fen,
)
from zerodojo.games.game import Array
from zerodojo.games.powers.notation import Notation
from zerodojo.games.powers.trees import FACTS, GameTrees, RecordNode
from zerodojo.games.reading import pgn

HEAD = re.compile(
    r"(?i)(?:position\s+)?(?:(?:startpos|-)(?!\S)|(?:fen:?\s+)?(?P<fen>(?!1/2-)[^\s\[{/]*/\S*))"
)
"""How a position starts, unless it is moves alone or PGN."""
_TAGS = {
    "Event": "event",
    "Site": "place",
    "Date": "date",
    "Round": "round",
    "White": "white",
    "Black": "black",
    "Result": "result",
    "WhiteElo": "white_rank",
    "BlackElo": "black_rank",
    "Opening": "opening",
    "TimeControl": "time",
    "Source": "source",
    "Title": "name",
    "Rules": "rule",
    "About": "about",
}
"""The tags that are facts. PGN demands the first seven."""
_UNKNOWN = dict.fromkeys([*_TAGS][:7], "?") | {"Date": "????.??.??", "Result": "*"}
_RESULTS = {"1-0": "W+", "0-1": "B+", "1/2-1/2": "0"}
_STANDARD = re.compile(r"(?i)|standard|chess|classical|normal|from ?position")
_OTHER_TAG, _FEN = "tag ", "tag FEN"


class PlayedRecord(NamedTuple):
    start: Array
    moves: list[int]
    end: Array
    length: int
    """The moves before a draw that the players did not claim, or else all."""
    result: str | None
    """As PGN writes it."""


@lru_cache(maxsize=1)
def play_record(text: str) -> PlayedRecord:
    """A record is asked in turn for its position and its history. Do not edit the result."""
    start = _start_of(root := _tree_of(text, keeps_comments=False))
    words = [node.properties[pgn.MOVE][0] for node in [*root.main_line()][1:]]
    end, moves, length = play_words(start, words)
    return PlayedRecord(start, moves, end, length, _result_in(root))


def require_standard(variant: str) -> None:
    if not _STANDARD.fullmatch(variant.strip()):
        raise InputError(
            f"the game is of the variant {shown(variant)}; only standard chess is read"
        )


def _tree_of(text: str, keeps_comments: bool = True) -> RecordNode:
    text, tags = text.strip(), {}
    if head := HEAD.match(text):
        rest = text[head.end() :]
        if head["fen"]:
            start, rest = read_fen(text[head.start("fen") :])
            tags["FEN"] = fen_of(start)
            if re.match(r"[-+\d](?!\d*\.(?!\d)|-[01]|/2)", rest):
                raise InputError(f"the FEN ends in {shown(rest)}, and not in its two counts")
        text = rest.strip().removeprefix("moves")
    game = pgn.PgnGame.of(text)
    tags |= game.tags
    require_standard(tags.get("Variant", ""))
    # Where both players forfeit, the result looks like castling.
    movetext = game.movetext.removesuffix("0-0") if tags.get("Result") == "0-0" else game.movetext
    movetext = movetext if keeps_comments else pgn.COMMENTS.sub(" ", movetext)
    root, result = game._replace(movetext=movetext).tree()
    if (stated := tags.get("Result", "*").replace("\xbd", "1/2")) in _RESULTS:
        if result in _RESULTS and result != stated:
            raise InputError(f"the game's result is {stated} in its tags, but {result} at its end")
        result = stated
    for name, value in (tags | {"Result": _RESULTS.get(result, "*")}).items():
        if value != _UNKNOWN.get(name):
            root.set_text(FACTS[_TAGS[name]] if name in _TAGS else _OTHER_TAG + name, value)
    return root


def _start_of(root: RecordNode) -> Array:
    return _state_of(root.text(_FEN).strip() or START_FEN).copy()


@lru_cache(maxsize=2)
def _state_of(fen: str) -> Array:
    return read_fen(fen)[0]


def _result_in(root: RecordNode) -> str | None:
    text = root.text(FACTS["result"])
    return next((one for one, sgf in _RESULTS.items() if text == one or text[:2] == sgf), None)


def resumed(state: Array) -> Array:
    """The state with a draw set aside that nobody has claimed, so that play can go on."""
    state = state.copy()
    state[rules.ENDING] *= state[rules.ENDING] in (rules.CHECKMATE, rules.STALEMATE)
    return state


class ChessRecords(Notation, GameTrees):
    record_suffixes = (".pgn",)
    tree_suffix = ".pgn"
    colours = "white", "black"

    def parse(self, text: str) -> Array:
        """A FEN or `startpos`, either with `moves` after it; moves alone; or a game in PGN."""
        return play_record(text).end.copy()

    def position_history(self, text: str, state: Array) -> tuple[Array, list[int]]:
        record = play_record(text)
        return record.start.copy(), [*record.moves]

    def position_text(self, state: Array, start: Array, moves: Sequence[Any]) -> str:
        return fen_of(state)

    def position_winner(self, state: Array) -> int | None:
        return 1 - int(rules.player(state)) if state[rules.ENDING] == rules.CHECKMATE else None

    def format_record(self, start: Array, moves: Sequence[int], suffix: str) -> str:
        root = node = self.root_node(start)
        for move in moves:
            node.children.append(node := self.move_node(start, move))
        return self.format_tree(root)

    def read_tree(self, text: str) -> RecordNode:
        return _tree_of(text)

    def root_node(self, state: Array) -> RecordNode:
        fen = fen_of(state)
        return RecordNode({} if fen == START_FEN else {_FEN: [fen]})

    def move_node(self, state: Array, move: int) -> RecordNode:
        return RecordNode({pgn.MOVE: [move_name(move)]})

    def enter_node(self, state: Array | None, node: RecordNode) -> tuple[Array | None, str | None]:
        if state is None:
            return _start_of(node), None
        (move,) = play_words(state, node.properties[pgn.MOVE])[1]
        return resumed(state) if rules.is_over(state) else None, move_name(move)

    def node_marks(self, node: RecordNode) -> dict[str, str]:
        """The squares that a comment colours, as in `[%csl Ge4,Rd5]`."""
        listed = " ".join(re.findall(r"\[%csl ([^\]]*)", node.text("C")))
        return dict.fromkeys(re.findall("[a-h][1-8]", listed), "\u25cb")

    def format_tree(self, root: RecordNode) -> str:
        """Without a recorded result, it has that of the main line's last position."""
        end = _spell_in_san(root, start := _start_of(root))
        result = "*"
        if rules.is_over(end):
            result = {0: "1-0", 1: "0-1", None: "1/2-1/2"}[self.position_winner(end)]
        facts = {name: root.text(FACTS[key]) for name, key in _TAGS.items()}
        tags = _UNKNOWN | {name: text for name, text in facts.items() if text}
        tags |= {"Result": _result_in(root) or result}
        tags |= {"SetUp": "1"} if _FEN in root.properties else {}
        for name in (name for name in root.properties if name.startswith(_OTHER_TAG)):
            tags[name.removeprefix(_OTHER_TAG)] = root.text(name)
        return pgn.write(tags, root, int(start[rules.PLY]))


def _spell_in_san(root: RecordNode, start: Array) -> Array:
    """A faulty move stays as it came. Gives the state at the end of the main line."""
    pending, end = [(root, start, True)], start
    while pending:
        node, state, is_main = pending.pop()
        end = state if is_main else end
        for child in node.children:
            try:
                after, (move,), _ = play_words(state, child.properties.get(pgn.MOVE, ["-"]))
            except InputError:
                python_chess()  # Its absence is no fault of the move.
                continue
            child.properties[pgn.MOVE] = [san_of(state, move)]
            pending.append((child, after, is_main and child is node.children[0]))
    return end


def san_of(state: Array, move: int) -> str:
    library = python_chess()
    return library.Board(fen_of(state)).san(library.Move.from_uci(move_name(move)))
