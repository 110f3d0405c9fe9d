"""`engine`: answers a Gomocup manager or Yixin-Board. A command that is refused changes nothing."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress

import zerodojo
from zerodojo.base.errors import InputError, shown
from zerodojo.games.renju.notation import board_size
from zerodojo.interop.gomocup import opening_commands, yixin
from zerodojo.interop.gomocup.board import ToldBoard
from zerodojo.interop.gomocup.brain import Brain, Makers, NotReady
from zerodojo.interop.gomocup.inbox import Ended, Inbox, command_of
from zerodojo.interop.gomocup.limits import Limits
from zerodojo.interop.gomocup.session import Handler, Session
from zerodojo.interop.gomocup.thinking import reply


class Engine:
    def __init__(self, makers: Makers, seconds: float, threads: int | None = None) -> None:
        """`seconds` a move hold until the manager sets a limit."""
        self._brain = Brain(makers, Limits(1000 * seconds), threads)

    @property
    def is_preparing(self) -> bool:
        return self._brain.is_preparing

    def serve(self, commands: Iterator[str], say: Callable[[str], None]) -> None:
        """Until END, or the end of the input. Another thread reads `commands`."""
        brain, inbox = self._brain, Inbox(commands, _QUESTIONS)
        brain.must_answer = lambda: inbox.wants_an_answer(brain.asked_at)
        brain.is_halted = lambda: inbox.halts(brain.asked_at)
        session = Session(brain, inbox, say)
        with suppress(Ended):
            while True:
                if (answer := _answer(session, inbox.line())) is not None:
                    session.say(answer)


def _answer(session: Session, line: str) -> str | None:
    brain, (word, text) = session.brain, command_of(line)
    if (handler := _QUESTIONS.get(word) or _COMMANDS.get(word)) is None:
        return f"UNKNOWN command {shown(line.split()[0])}"
    brain.asked_at = time.monotonic()
    try:
        answer = handler(session, text)
    except InputError as error:
        return f"ERROR {error}"
    except NotReady:
        return "ERROR the engine is still compiling, as this is its first start"
    if word in _QUESTIONS:
        brain.limits.spend(time.monotonic() - brain.asked_at)
    return answer


def _start(session: Session, text: str) -> str:
    """Yixin-Board gives both sides, and does so before each position."""
    columns, *rows = text.replace(",", " ").split() or [""]
    size = board_size(columns, " ".join(rows) or columns)
    with suppress(NotReady):
        session.brain.ready(size, is_late=lambda: True)
    session.board = ToldBoard(size)
    session.brain.limits.new_game()
    return "OK"


def _inform(session: Session, text: str) -> None:
    key, value = command_of(text)
    session.brain.limits.set(key.lower(), value)
    if key == "RULE":
        with suppress(InputError):  # There is no board yet.
            session.brain.prepare(session.board.size)


def _begin(session: Session, _text: str) -> str:
    if session.board.stones:
        raise InputError("BEGIN needs an empty board")
    return reply(session, session.board.for_our_move())


def _turn(session: Session, text: str) -> str:
    board = session.board
    return reply(session, board.with_stone(board.point(text), False).for_our_move())


def _board(session: Session, _text: str) -> str:
    lines = session.inbox.block()
    return reply(session, session.board.from_lines(lines).for_our_move())


def _play(session: Session, text: str) -> str:
    session.board = session.board.with_stone(point := session.board.point(text), True)
    return session.board.name(point)


def _take_back(session: Session, text: str) -> str:
    session.board = session.board.without(session.board.point(text))
    return "OK"


def _about(_session: Session, _text: str) -> str:
    return f'name="zerodojo", version="{zerodojo.__version__}", author="the zerodojo project"'


_QUESTIONS: dict[str, Handler] = {
    "BEGIN": _begin,
    "TURN": _turn,
    "BOARD": _board,
    **opening_commands.QUESTIONS,
    **yixin.QUESTIONS,
}
"""The commands that make the engine think, and so run its clock."""
_COMMANDS: dict[str, Handler] = {
    "START": _start,
    "RECTSTART": _start,
    "RESTART": lambda session, _: _start(session, str(session.board.size)),
    "INFO": _inform,
    "PLAY": _play,
    "TAKEBACK": _take_back,
    "ABOUT": _about,
    **yixin.COMMANDS,
}
