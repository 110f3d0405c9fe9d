"""What the page says of a game that it knows nothing about."""

from collections.abc import Sequence
from itertools import groupby, islice

from zerodojo.api.tabletop.agents import MoveHint
from zerodojo.api.tabletop.scenes import PlayedMove, Scene

_MOST_LOGGED, _MOST_TOLD = 100, 8


def seat_name(scene: Scene, player: int, seat: int | None) -> str:
    return "You" if player == seat or scene.setup.game.players == 1 else f"Player {player + 1}"


def situation(line: Sequence[Scene], seat: int | None) -> str:
    """The run of moves that has just been made, and what comes next."""
    scene, told = line[-1], ""
    if last := scene.played:
        moves = recent_moves(line, seat)
        listed = "…, " * (len(moves) > _MOST_TOLD) + ", ".join(map(_text, moves[-_MOST_TOLD:]))
        told = f"{seat_name(scene, last.mover, seat)} played {listed}. "
    if scene.to_move is None:
        return told + _ending(scene, seat)
    name = seat_name(scene, scene.to_move, seat)
    again = " again" * bool(last and last.mover == scene.to_move and scene.setup.game.players > 1)
    if name == "You":
        return f"{told}Your move{again}."
    return told + (f"{name} is to move{again}." if seat is None else f"{name} is thinking…")


def recent_moves(line: Sequence[Scene], seat: int | None) -> list[PlayedMove]:
    """The person's last move, or all that an agent has just made in a row."""
    runs = groupby((one.played for one in reversed(line) if one.played), lambda one: one.mover)
    mover, moves = next(runs, (seat, iter(())))
    return [*islice(moves, 1 if seat in (None, mover) else None)][::-1]


def advice(scene: Scene, hint: MoveHint) -> str:
    if not hint.name:
        return f"{hint.reason.capitalize()}."
    said, setup = f"Try {hint.name}{f': {hint.reason}' * bool(hint.reason)}.", scene.setup
    if hint.value is None:
        return said
    if setup.is_for_points:
        return f"{said} The search expects {round(hint.value, 1):,g} more points."
    if setup.game.players == 2:
        return f"{said} The search puts the chance of winning at {(1 + hint.value) / 2:.0%}."
    return f"{said} The search values the position at {hint.value:+.2f}, from -1 to 1."


def log(line: Sequence[Scene], seat: int | None) -> str:
    """The newest move first."""
    numbers = range(len(line) - 1, 0, -1)[:_MOST_LOGGED]
    entries = [
        f"{number}. {seat_name(line[0], played.mover, seat)}: {_text(played)}"
        for number in numbers
        if (played := line[number].played)
    ]
    return "\n".join(entries + ["…"] * (len(line) - 1 > _MOST_LOGGED)) or "None yet."


def _text(played: PlayedMove) -> str:
    luck = f" ({' '.join(played.outcomes)})" * bool(played.outcomes)
    return ("a hidden move" if played.move is None else played.name) + luck


def _ending(scene: Scene, seat: int | None) -> str:
    setup = scene.setup
    if setup.game.players > 1:
        if scene.winner is None:
            return "A draw." if len(set(scene.position.points)) == 1 else "No single winner."
        return "You win!" if scene.winner == seat else f"Player {scene.winner + 1} wins."
    parts = [f"You scored {scene.position.points[0]:,.10g}."] * setup.is_for_points
    if setup.can_be_solved:
        parts.append("Solved!" if scene.winner == 0 else "Not solved." if parts else "A dead end.")
    return " ".join(parts)
