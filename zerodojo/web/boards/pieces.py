"""The study page for chess. piece_board.js draws its board, and reports each move as in UCI."""

from collections.abc import Sequence

from nicegui import ui

from zerodojo.api.studying import positions_along
from zerodojo.web.boards.board import Marked
from zerodojo.web.boards.page import BoardPage
from zerodojo.web.boards.study import Study


class PieceBoardView(
    ui.element, component="piece_board.js", dependencies=["../static/gestures.js"]
):
    def show(
        self,
        rows: Sequence[str],
        *,
        last: str | None = None,
        checked: int | None = None,
        legal: Sequence[str] = (),
        marks: Marked = (),
        flipped: bool = False,
    ) -> None:
        """`rows` are as in a FEN, with a dot for an empty square.

        `checked` is the side that is in check, and `legal` are the moves that the person may make.
        A mark is an arrow for a move, and a ring for a square.
        """
        listed = [{"move": move} | mark for move, mark in marks]
        self.props.update(rows=list(rows), last=last, legal=list(legal), marks=listed)
        self.props.update(checked=checked, flipped=flipped)


class PiecesPage(BoardPage):
    def _build_board(self) -> ui.element:
        self._pieces = PieceBoardView()
        return self._pieces

    def _build_switches(self) -> None:
        self._flip = self.setting(ui.switch("Turn the board"))

    def _build_set_up(self) -> None:
        self._fen = ui.label().classes("note fen").props("title=FEN")

    def prepare(self, state: Study) -> None:
        super().prepare(state)
        self._legal = state.node.position.legal_moves

    def _draw_board(self, study: Study) -> None:
        """While the pointer is on a line of the analysis, the board shows where that leads."""
        ahead = positions_along(study.node.position, self._analysis.peeked)
        position = ahead[-1] if ahead else study.node.position
        facts = position.facts
        self._fen.set_text(study.facts["fen"])
        self._pieces.show(
            facts["board"],
            last=position.last_move,
            checked=position.to_move if facts["check"] else None,
            legal=self._legal if self._may_act() and not ahead else (),
            marks=() if ahead else self._advice_marks(study),
            flipped=(self._setup.persons == (1,)) != self._flip.value,
        )
