"""For a game with `Alternatives`: the choices in a position, side by side."""

from typing import Any, NamedTuple

from zerodojo.actors.players import FixedPlayer, Player
from zerodojo.actors.search.result import SearchResult
from zerodojo.actors.search.sampled import SampledSearch
from zerodojo.games.game import Array
from zerodojo.games.notation import notation_of
from zerodojo.games.points import typical_points
from zerodojo.games.powers import Alternatives

BEST = "best"
_WORLDS = 64


class _Way(NamedTuple):
    state: Array
    move: int
    points: float | None
    """On average, where the player can tell."""


def advice_on(
    game: Alternatives, player: Player, states: Array, choices: SearchResult
) -> list[dict[str, Any]]:
    """For each state, the alternatives by name, and each choice's `steps` and expected `points`."""
    record, found = notation_of(game).move_record, []
    for ways in _ways(game, player, states, choices):
        others = {name: record(way.state, way.move) for name, way in ways.items() if name != BEST}
        steps = {name: game.move_steps(way.state, way.move) for name, way in ways.items()}
        points = {name: way.points for name, way in ways.items()}
        found.append(others | {"points": points, "steps": steps})
    return found


def advice_in_words(game: Alternatives, player: Player, state: Array, choices: SearchResult) -> str:
    """The player's move, and then each alternative that differs from it."""
    (ways,) = _ways(game, player, state[None], choices)
    texts = {name: notation_of(game).move_text(way.state, way.move) for name, way in ways.items()}
    return "; ".join(
        f"{name}: " * (name != BEST)
        + texts[name]
        + ("" if way.points is None else f" ({way.points:+.0f} points on average)")
        for name, way in ways.items()
        if name == BEST or texts[name] != texts[BEST]
    )


def _ways(
    game: Alternatives, player: Player, states: Array, choices: SearchResult
) -> list[dict[str, _Way]]:
    moves = {BEST: (choices.states, choices.moves)} | game.alternatives(states)
    points = {}
    search = player.search if isinstance(player, FixedPlayer) else None
    if isinstance(search, SampledSearch) and typical_points(search.game):
        points = dict(zip(moves, search.expected(moves.values(), _WORLDS), strict=True))
    return [
        {
            name: _Way(
                starts[row],
                int(numbers[row]),
                round(float(points[name][row]), 1) if points else None,
            )
            for name, (starts, numbers) in moves.items()
        }
        for row in range(len(states))
    ]
