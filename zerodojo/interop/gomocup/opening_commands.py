"""The engine under an opening rule: SWAP2BOARD, and Yixin-Board's steps of Swap2 and Soosõrv-8."""

from collections.abc import Sequence
from dataclasses import replace

from zerodojo.base.errors import InputError
from zerodojo.games.opening_rules import COLOURS, MOST_DECLARED, SWAP2, TWO, Negotiation
from zerodojo.games.stones import Point
from zerodojo.interop.gomocup.brain import NotReady
from zerodojo.interop.gomocup.coordinates import numbers_of
from zerodojo.interop.gomocup.session import Handler, Session, whole_number
from zerodojo.interop.gomocup.thinking import reply, stopgap_reply

_SOOSORV = "soosorv-8"
_BLACK = COLOURS[0]
_SWAP2_COUNTS = 0, 3, 5
_STOPGAP_OPENING = Point(1, 1), Point(2, 2), Point(1, 3)
"""In a corner, where Black's extra stone is worth little."""
_FIRST_OF_TWO = 0.4
"""The share of the time for a search that another may follow."""


def _swap2_board(session: Session, _text: str) -> str:
    points = _read_points(session)
    _check_count(points, _SWAP2_COUNTS)
    try:
        session.brain.think(session.board.size)
    except NotReady:
        if points:  # White is to move, and may always go on.
            return stopgap_reply(session, session.board.from_moves(points, has_black=False))
        session.board = session.board.from_moves(_STOPGAP_OPENING, has_black=True)
        return " ".join(map(session.board.name, _STOPGAP_OPENING))
    opening = _swap2(session, points, _SWAP2_COUNTS)
    told = len(opening.moves)
    if told:
        choice = _action(session, opening, _FIRST_OF_TWO)
        if choice != TWO:
            board = session.board.from_moves(_points(opening), has_black=choice == _BLACK)
            if choice != _BLACK:
                return reply(session, board)
            session.board = board
            return "SWAP"
        opening = opening.after(choice)
    points = _points(_place_stones(session, opening))
    session.board = session.board.from_moves(points, has_black=True)
    return " ".join(map(session.board.name, points[told:]))


def _swap2_first(session: Session, _text: str) -> None:
    _tell_stones(session, "SWAP2", _swap2(session, [], (0,)))


def _swap2_second(session: Session, _text: str) -> None:
    opening = _swap2(session, list(session.board.stones), (3,))
    if (choice := _action(session, opening, _FIRST_OF_TWO)) == TWO:
        _tell_stones(session, "SWAP2", opening.after(choice))
    else:
        session.say(f"MESSAGE SWAP2 SWAP1 {_yes_if(choice == _BLACK)}")


def _swap2_third(session: Session, _text: str) -> str:
    opening = _swap2(session, list(session.board.stones), (5,))
    return f"MESSAGE SWAP2 SWAP2 {_yes_if(_action(session, opening) == _BLACK)}"


def _soosorv_first(session: Session, _text: str) -> None:
    _tell_stones(session, "SOOSORV", _soosorv(session, [], 0))


def _soosorv_second(session: Session, _text: str) -> str:
    opening = _soosorv(session, _read_points(session), 3)
    return f"MESSAGE SOOSORV SWAP1 {_yes_if(_action(session, opening) == _BLACK)}"


def _soosorv_third(session: Session, _text: str) -> str:
    opening = _soosorv(session, _read_points(session), 3).after("stay")
    opening = opening.after(_action(session, opening, _FIRST_OF_TWO))
    return f"MESSAGE SOOSORV MOVE4 {_spaced(opening, opening.moves[3])} {_action(session, opening)}"


def _soosorv_fourth(session: Session, text: str) -> str:
    opening = _declared(session, _read_points(session), text)
    return f"MESSAGE SOOSORV SWAP2 {_yes_if(_action(session, opening) != _BLACK)}"


def _soosorv_fifth(session: Session, text: str) -> str:
    opening = _declared(session, _read_points(session), text).after("stay")
    while opening.kind == "offer":
        opening = opening.after(_action(session, opening))
    for told in ("REFRESH", *(_spaced(opening, offer) for offer in opening.offers)):
        session.say(f"MESSAGE SOOSORV MOVE5 {told}")
    return "MESSAGE SOOSORV MOVE5 DONE"


def _soosorv_sixth(session: Session, _text: str) -> str:
    points = _read_points(session)
    opening = _declared(session, points[:4], str(len(points[4:]))).after("stay")
    # The manager is the referee, and may let symmetrical offers pass.
    offers = tuple(opening.game.move_at(opening.state, point) for point in points[4:])
    opening = replace(opening, stages=opening.stages[1:], offers=offers)
    picked = opening.after(_action(session, opening)).moves[-1]
    return f"MESSAGE SOOSORV MOVE5C {_spaced(opening, picked)}"


def _read_points(session: Session) -> list[Point]:
    """Some managers add an owner to each, as in BOARD, although the order says it all."""
    lines = session.inbox.block()
    places = (line.rpartition(",")[0] if line.count(",") == 2 else line for line in lines)
    points = [*map(session.board.point, places)]
    return list(session.board.from_moves(points, has_black=True).stones)


def _swap2(session: Session, points: Sequence[Point], counts: Sequence[int]) -> Negotiation:
    return _replayed(session, SWAP2, points, counts, TWO)


def _soosorv(session: Session, points: Sequence[Point], count: int) -> Negotiation:
    return _replayed(session, _SOOSORV, points, (count,), "stay")


def _declared(session: Session, points: Sequence[Point], text: str) -> Negotiation:
    number = whole_number(text, "the number of fifth moves", 1, MOST_DECLARED)
    return _soosorv(session, points, 4).after(str(number))


def _replayed(
    session: Session, rule: str, points: Sequence[Point], counts: Sequence[int], choice: str
) -> Negotiation:
    """`choice` is the one that lets the next stone follow."""
    _check_count(points, counts)
    opening = Negotiation.start(session.brain.game(session.board.size), rule)
    for point in points:
        opening = opening.after(choice) if opening.kind == "choice" else opening
        opening = opening.after(opening.name_of(opening.game.move_of(point)))
    return opening


def _check_count(points: Sequence[Point], counts: Sequence[int]) -> None:
    if len(points) not in counts:
        wanted = " or ".join(map(str, counts))
        raise InputError(f"this step needs {wanted} stones, not {len(points)}")


def _action(session: Session, opening: Negotiation, share: float = 1.0) -> str:
    return session.brain.think(opening.game.size, share).negotiator.action(opening)


def _place_stones(session: Session, opening: Negotiation) -> Negotiation:
    while opening.kind == "stone":
        opening = opening.after(_action(session, opening))
    return opening


def _tell_stones(session: Session, title: str, before: Negotiation) -> None:
    after, told = _place_stones(session, before), len(before.moves)
    session.board = session.board.from_moves(_points(after), has_black=True)
    for number, move in enumerate(after.moves[told:], told + 1):
        session.say(f"MESSAGE {title} MOVE{number} {_spaced(after, move)}")


def _points(opening: Negotiation) -> list[Point]:
    return [*map(opening.game.point_of, opening.moves)]


def _spaced(opening: Negotiation, move: int) -> str:
    return "{} {}".format(*numbers_of(opening.game.point_of(move), opening.game.size))


def _yes_if(swaps: bool) -> str:
    return "YES" if swaps else "NO"


QUESTIONS: dict[str, Handler] = {
    "SWAP2BOARD": _swap2_board,
    "YXSWAP2STEP1": _swap2_first,
    "YXSWAP2STEP2": _swap2_second,
    "YXSWAP2STEP3": _swap2_third,
    "YXSOOSORVSTEP1": _soosorv_first,
    "YXSOOSORVSTEP2": _soosorv_second,
    "YXSOOSORVSTEP3": _soosorv_third,
    "YXSOOSORVSTEP4": _soosorv_fourth,
    "YXSOOSORVSTEP5": _soosorv_fifth,
    "YXSOOSORVSTEP6": _soosorv_sixth,
}
