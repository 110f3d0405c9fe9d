"""Finds the engine's move: as in a tournament, or as an analysis that reports as it goes."""

import math
import time
from collections.abc import Sequence

import numpy as np

from zerodojo.actors.players import SearchPlayer
from zerodojo.actors.search.analysis import Analyser, Option
from zerodojo.base.errors import InputError
from zerodojo.games.game import Array
from zerodojo.games.moves import forced_moves
from zerodojo.games.stones import StoneBoard
from zerodojo.interop.gomocup.board import ToldBoard
from zerodojo.interop.gomocup.brain import NotReady, check_going
from zerodojo.interop.gomocup.coordinates import coordinates, numbers_of
from zerodojo.interop.gomocup.session import Session
from zerodojo.interop.gomocup.stopgap import stopgap_move

VALUE_SCALE, _PROVEN = 1_000, 10_000
_USUAL_BYTES, _MOST_SIMULATIONS = 2**28, 2**30
_SLICE_SECONDS, _FIRST_REPORT_SECONDS, _SLOWEST_REPORT_SECONDS = 0.05, 0.1, 5.0
_LONGEST_LINE = 20


def reply(session: Session, board: ToldBoard, best: int | None = None) -> str:
    """Our move, which goes on the session's board. `best` asks for a report on so many moves."""
    try:
        limits, ready = session.brain.limits, session.brain.think(board.size)
    except NotReady:
        return stopgap_reply(session, board)
    game, player = ready.game, ready.player
    check_going(game, state := board.state(game))
    is_bounded = limits.max_node > 0 or 0 < limits.max_depth < game.actions
    if isinstance(player, SearchPlayer) and (
        best or session.blocked or limits.show_detail or is_bounded
    ):
        move = _analyse(session, Analyser(player.search), game, state, best)
    elif best or session.blocked:
        raise InputError("only a model can rank moves or leave some out")
    else:
        move = player.choose(state[None]).moves[0]
    session.board = board.with_stone(point := game.point_of(move), True)
    return board.name(point)


def stopgap_reply(session: Session, board: ToldBoard) -> str:
    point = stopgap_move(board, session.brain.limits.rule, session.blocked)
    session.say("MESSAGE zerodojo is compiling for its first start, so this move had no search")
    session.board = board.with_stone(point, True)
    return board.name(point)


def _analyse(
    session: Session, search: Analyser, game: StoneBoard, state: Array, best: int | None
) -> int:
    brain, limits = session.brain, session.brain.limits
    names = [coordinates(game.point_of(move), game.size) for move in range(game.actions)]
    legal = game.legal(state[None])[0]
    barred = legal & np.isin(names, [*session.blocked])
    if not (legal & ~barred).any():
        raise InputError("every move is blocked")
    memory = min(1024 * limits.hash_size or _USUAL_BYTES, brain.free_bytes)
    search.start(state, int(memory), barred if barred.any() else None)
    count, forced = best or 1, forced_moves(game, state[None])[0]
    is_obvious = not best and forced >= 0 and not barred[forced]
    most = min(limits.max_node if limits.max_node > 0 else math.inf, _MOST_SIMULATIONS)
    longest = limits.max_depth if limits.max_depth > 0 else math.inf
    started, report_at = time.monotonic(), _FIRST_REPORT_SECONDS
    search.deepen(1, count)
    while not (is_obvious or search.is_solved or brain.must_answer()):
        seconds, simulations = brain.seconds_left, int(most) - search.simulations
        if seconds <= 0 or simulations <= 0 or len(search.options(1)[0].line) >= longest:
            break
        search.deepen(simulations, count, time.monotonic() + min(seconds, _SLICE_SECONDS))
        if limits.show_detail and (spent := time.monotonic() - started) >= report_at:
            report_at = spent + min(spent, _SLOWEST_REPORT_SECONDS)
            _report(session, game, search.options(count), search.simulations)
    options = search.options(count)
    if best or limits.show_detail:
        _report(session, game, options, search.simulations)
    return options[0].line[0]


def _report(session: Session, game: StoneBoard, options: Sequence[Option], nodes: int) -> None:
    """REALTIME lines mark Yixin-Board's board, and the others go to its log."""
    if session.brain.limits.show_detail:
        places = [coordinates(game.point_of(one.line[0]), game.size) for one in options]
        marks = ["REFRESH"]
        for one, place in zip(options, places, strict=True):
            is_lost = one.proven and one.value < 0
            marks += [f"LOSE {place}"] if is_lost else [f"POS {place}", f"DONE {place}"]
        first = options[0]
        marks += [f"BEST {places[0]}", f"VAL {_value(first)}", f"PV {_line(game, first)}"]
        for mark in marks:
            session.say(f"MESSAGE REALTIME {mark}")
    for rank, one in enumerate(options, 1):
        session.say(
            f"MESSAGE ({rank}) value {_value(one)} | win {(1 + one.value) / 2:.1%}"
            f" | nodes {one.visits} of {nodes} | {_line(game, one)}"
        )


def _value(option: Option) -> int:
    return round(option.value * (_PROVEN if option.proven else VALUE_SCALE))


def _line(game: StoneBoard, option: Option) -> str:
    """By the labels of Yixin-Board, whose first coordinate is the row from the top."""
    numbers = (numbers_of(game.point_of(move), game.size) for move in option.line[:_LONGEST_LINE])
    return " ".join(f"{chr(ord('A') + column)}{game.size - row}" for row, column in numbers)
