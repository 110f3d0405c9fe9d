"""The list of moves with their variations, the players, and the comment on the move on show."""

import re
from collections.abc import Callable
from typing import Any

from nicegui import events, ui

from zerodojo.api.game_trees import Node
from zerodojo.api.pondering import MoveFault
from zerodojo.web import shell
from zerodojo.web.boards.analysis import StudyController
from zerodojo.web.boards.status import GLYPHS
from zerodojo.web.boards.study import MoveRun, Study
from zerodojo.web.catalog import KINDS
from zerodojo.web.work import sentence

_LONGEST_COMMENT, _LONGEST_NAME, _LONGEST_REMARK = 100_000, 200, 80
_COMMAND = re.compile(r"\[%\w+ [^\[\]]*\]\s*")
"""What programs put into a PGN's comments, such as the clock."""
_DETAILS = ("name", "event", "round", "place", "date", "opening")
_ENDINGS = {"r": " by resignation", "t": " on time", "f": " by forfeit"}
_FaultOf = Callable[[Node], MoveFault | None]


class _MoveList(ui.element, component="move_list.js"):
    pass


class MovesPanel:
    def __init__(self, page: StudyController, delete: shell.Action, better: shell.Action) -> None:
        self._page, self._kind = page, KINDS[page.game]
        self._sides = dict(zip(self._kind.colours, self._kind.sides, strict=True))
        self._nodes: dict[int, Node] = {}
        with shell.row().classes("apart"):
            self._counter = shell.text("h2", "Moves")
            with shell.row().classes("tight"):
                self._better = shell.icon_button("alt_route", "Add the better line", better)
                self._annotate = shell.icon_button("edit_note", "Comment", self._open_notes)
                self._promote = shell.icon_button("vertical_align_top", "Make this the main line")
                self._delete = shell.icon_button("delete_outline", "Delete from here", delete)
        self._better.visible = self._annotate.enabled = False
        self._promote.on_click(lambda: page.change(lambda study: study.node.promote()))
        self._players = ui.label().classes("players")
        self._details = ui.label().classes("note details")
        self._list = _MoveList().on("pick", self._pick)
        self._list.on("step", lambda event: page.change(lambda study: study.step(str(event.args))))
        self._comment = ui.label().classes("comment")
        self._faults = ui.label().classes("fault")
        # A dialog stays with its move while the agent moves on.
        with ui.dialog() as self._dialog, shell.panel("Comment").classes("dialog"):
            self._text = ui.textarea("Your comment").props(
                f"autofocus maxlength={_LONGEST_COMMENT}"
            )
            with shell.row():
                self._names = {
                    key: ui.input(f"{side}'s name").props(f"maxlength={_LONGEST_NAME}")
                    for key, side in self._sides.items()
                }
            with shell.row():
                shell.button("Keep", "check", self._keep_notes, main=True)
                shell.button("Cancel", "close", self._dialog.close)

    def _open_notes(self) -> None:
        study = self._page.state
        self._noted, self._text.value = study.node, study.node.comment
        for key, field in self._names.items():
            field.value = study.tree.facts.get(key, "")
        self._dialog.open()

    async def _keep_notes(self) -> None:
        node, comment = self._noted, _plain(self._text.value)
        names = {key: _plain(field.value) for key, field in self._names.items()}
        self._dialog.close()
        await self._page.change(lambda study: study.annotate(node, comment, names))

    async def _pick(self, event: events.GenericEventArguments) -> None:
        if node := self._nodes.get(event.args):
            await self._page.change(lambda study: study.go_to(node))

    def show(self, study: Study, fault_of: _FaultOf) -> None:
        node, facts = study.node, study.tree.facts
        self._nodes = {id(one): one for run in study.runs for one in run.nodes}
        runs = [
            {"depth": run.depth, "moves": self._listed(study, run, fault_of)} for run in study.runs
        ]
        if (runs, id(node)) != (self._list.props.get("runs"), self._list.props.get("current")):
            self._list.props.update(runs=runs, current=id(node))
        self._counter.set_text(f"Move {study.number_of(node)} of {study.number_of(study.line[-1])}")
        players = (
            " ".join(filter(None, [facts.get(key, "?"), facts.get(f"{key}_rank"), f"({side})"]))
            for key, side in self._sides.items()
        )
        self._players.set_text(" against ".join(players) if facts.keys() & self._sides else "")
        details = [*map(facts.get, _DETAILS), self._result(facts.get("result", ""))]
        self._details.set_text(" · ".join(filter(None, details)))
        about = "" if study.at else facts.get("about")
        self._comment.set_text("\n".join(filter(None, [about, self._comment_on(node)])))
        unplayable = "A variation from here is saved, but cannot be played"
        self._faults.set_text(" ".join(sentence(f"{unplayable}: {one}") for one in node.faults))
        self._annotate.enabled, self._promote.enabled = not study.opening, any(node.path)
        self._better.visible = fault_of(node) is not None
        self._delete.enabled = study.at > 0 and not study.opening

    def _result(self, result: str) -> str:
        if won := re.fullmatch(r"([BW])\+(R|Resign|T|Time|F|Forfeit|1|)", result, re.IGNORECASE):
            side = self._sides["white" if won[1] in "Ww" else "black"]
            return f"{side} won{_ENDINGS.get(won[2][:1].lower(), '')}"
        return "A draw" if result.lower() in ("0", "draw") else result

    def _comment_on(self, node: Node) -> str:
        return _COMMAND.sub("", node.comment) if self._kind.has_pieces else node.comment

    def _listed(self, study: Study, run: MoveRun, fault_of: _FaultOf) -> list[dict[str, Any]]:
        moves = list[dict[str, Any]]()
        for node in run.nodes:
            comment, name = self._comment_on(node), study.names[node] if node.move else "·"
            remark = comment[:_LONGEST_REMARK] + "…" * (len(comment) > _LONGEST_REMARK)
            move: dict[str, Any] = {"id": id(node), "name": name, "comment": remark}
            if node.move:
                move |= {"number": study.number_of(node), "side": 1 - node.position.to_move}
            if self._kind.has_pieces:
                # As in a book, Black's move has a number only after a break.
                is_paired = move["side"] and moves and not moves[-1]["comment"]
                move["number"] = "" if is_paired else f"{move['number']}{'.…'[move['side']]}"
            if fault := fault_of(node):
                move |= {"name": name + GLYPHS[fault.grade], "grade": fault.grade}
            moves.append(move)
        moves[-1]["name"] += " …" * run.is_folded
        return moves


def _plain(text: object) -> str:
    """A browser can send half of a surrogate pair, which no file can hold."""
    return str(text or "").encode(errors="replace").decode()
