"""Loading a game, saving it, and links to a position with the moves that led to it."""

import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from functools import partial
from urllib.parse import urlencode

from nicegui import events, ui

from zerodojo.api.game_trees import read_studies, whole_record
from zerodojo.api.positions import Position, new_game, read_positions, set_up
from zerodojo.api.scoring import with_komi
from zerodojo.base.errors import InputError, prefixed
from zerodojo.web import shell
from zerodojo.web.boards.analysis import StudyController
from zerodojo.web.boards.board import named_points
from zerodojo.web.boards.study import Study
from zerodojo.web.catalog import KINDS
from zerodojo.web.inputs import LoadDialog, OnFault
from zerodojo.web.work import think

LINK_KEYS = {"v", "moves", "size", "rule", "black", "white", "turn", "komi", "fen"}
_LINK_FORMAT, _LONGEST_LINK = "1", 8_000
_STONES = {"black": "X", "white": "O"}
_SEPARATOR = "_"
"""Mail and chat programs take it as a part of the link, which they may not do with a comma."""
_MOST_BYTES, _LONGEST_NAME = 16 * 2**20, 30
_COPY = """() => {
    const field = getHtmlElement(%d);
    field.select();
    // The clipboard's own API is only for https and localhost.
    if (document.execCommand("copy")) emit();
}"""


class RecordsPanel:
    def __init__(
        self, page: StudyController, rule: ui.select, take: Callable[[Study], Awaitable[None]]
    ) -> None:
        self._page, self._kind, self._rule = page, KINDS[page.game], rule
        example = self._kind.example
        loader = LoadDialog("Load a game", "Game", example, self._read, take, _pairing, _MOST_BYTES)
        with ui.dialog() as self._dialog, shell.panel("A link to this position").classes("dialog"):
            self._address = ui.input("Address").props("readonly")
            note = "It holds the moves up to here, without variations or comments."
            ui.label(note).classes("note")
            with shell.row():
                copy = shell.button("Copy", "content_copy", None, main=True)
                copy.on("click", self._confirm, js_handler=_COPY % self._address.id)
                shell.button("Close", "close", self._dialog.close)
        with shell.row() as self.buttons:
            shell.button("Load", "upload", loader.dialog.open)
            with shell.button("Save", "download", None), ui.menu().props("role=menu"):
                for suffix, name in self._kind.records.items():
                    ui.menu_item(name, partial(self._save, suffix)).props("role=menuitem")
            # Behind a proxy, only the browser knows the address of the app.
            link = shell.button("Link", "link", None)
            link.on("click", self._link, js_handler="() => emit(location.origin)")

    def _read(self, data: bytes, note: OnFault) -> Iterator[Study]:
        rule = self._rule.value
        return (Study(tree, rule) for tree in read_studies(self._page.game, data, rule, note))

    async def _save(self, suffix: str) -> None:
        whole, name = next(iter(self._kind.records.items()))
        async with self._page.turn():
            tree = self._page.state.tree
            text = await (
                think(whole_record, tree) if suffix == whole else think(tree.record, suffix)
            )
            ui.download.content(text.encode(), self._page.game + suffix, "text/plain")
            has_more = any(node.comment or node.children[1:] for node in tree.main_line)
            if suffix != whole and (has_more or tree.facts.keys() - {"rule"}):
                message = f'This file has only the main line\'s moves. "{name}" keeps everything.'
                ui.notify(message, type="warning", multi_line=True)

    async def _link(self, event: events.GenericEventArguments) -> None:
        async with self._page.turn():
            study = self._page.state
            query = await think(query_of, study.node.position, study.rule)
            self._address.value = f"{event.args}/{self._page.game}?{query}"
            self._dialog.open()

    def _confirm(self) -> None:
        self._dialog.close()
        ui.notify("The link is copied.")


def _pairing(study: Study) -> str:
    facts, colours = study.tree.facts, KINDS[study.tree.game].colours
    return " and ".join(facts[key][:_LONGEST_NAME] for key in colours if key in facts)


def query_of(position: Position, rule: str | None) -> str:
    start, *rest = position.history
    fields, kind, facts = {"v": _LINK_FORMAT, "rule": rule}, KINDS[position.game], start.facts
    if kind.has_pieces and facts != new_game(position.game).facts:
        fields["fen"] = facts["fen"]
    if "komi" in facts:
        fields["komi"] = f"{facts['komi']:g}"
    if kind.has_stones:
        rows = facts["board"]
        fields |= {"size": str(len(rows)), "turn": "white" if start.to_move else None}
        for colour, mark in _STONES.items():
            points = named_points(rows, kind.letters).items()
            fields[colour] = _SEPARATOR.join(name for name, stone in points if stone == mark)
    fields["moves"] = _SEPARATOR.join(one.last_move for one in rest)
    return urlencode({key: value for key, value in fields.items() if value})


def position_in(game: str, query: Mapping[str, str]) -> Position:
    size, rule, turn = query.get("size"), query.get("rule"), query.get("turn", "black")
    if sum(map(len, query.values())) > _LONGEST_LINK:
        raise InputError(f"it is longer than {_LONGEST_LINK:,} characters")
    if query.get("v", _LINK_FORMAT) != _LINK_FORMAT:
        raise InputError("it is from a newer zerodojo")
    if size is not None and not (size.isdecimal() and len(size) < 3):
        raise InputError("its size is no size of a board")
    if rule is not None and rule not in (KINDS[game].rules or ()):
        raise InputError("its rule is not one of this game's")
    if turn not in _STONES:
        raise InputError("its turn is neither black nor white")
    position = new_game(game, size=None if size is None else int(size), rule=rule)
    if query.keys() & {*_STONES, "turn"}:
        position = set_up(position, _rows_in(position, query), list(_STONES).index(turn))
    if "fen" in query and KINDS[game].has_pieces:
        position = next(read_positions(game, query["fen"].replace(_SEPARATOR, " ")))
    if "komi" in query and "komi" in position.facts:
        if not re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", query["komi"]):
            raise InputError("its komi is not a number")
        position = with_komi(position, float(query["komi"]))
    for number, move in enumerate(_names(query, "moves"), 1):
        with prefixed(f"move {number}"):
            position = position.play(move, allow_foul=True)
    return position


def _rows_in(empty: Position, query: Mapping[str, str]) -> list[str]:
    if not (kind := KINDS[empty.game]).has_stones:
        raise InputError("this game's positions are given by their moves")
    points = named_points(rows := empty.facts["board"], kind.letters)
    for colour, mark in _STONES.items():
        for name in _names(query, colour):
            if points.get(name) != ".":
                raise InputError(f"{name[:20]!r} is no free point of the board")
            points[name] = mark
    stones, size = "".join(points.values()), len(rows)
    return [stones[at : at + size] for at in range(0, len(stones), size)]


def _names(query: Mapping[str, str], key: str) -> list[str]:
    return query.get(key, "").replace(_SEPARATOR, " ").replace(",", " ").split()
