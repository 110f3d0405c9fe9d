"""What one player may see of a state, and a few random games that show how a game looks."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zerodojo.games.game import Array, Game
from zerodojo.games.play.chance import awaits_chance, first_turns, step_and_throw
from zerodojo.games.play.moves import offer_at_random, random_moves
from zerodojo.games.powers import ImperfectInformation
from zerodojo.games.powers.notation import Notation, notation_of

_GAMES, _MOST_TURNS, _MOST_RIVALS = 8, 150, 12
_MOST_DRAWN = 20_000
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def hides_things(game: Game) -> bool:
    return isinstance(game, ImperfectInformation)


def has_drawing(game: Game) -> bool:
    return getattr(notation_of(game).draw, "__func__", None) is not Notation.draw


def observation(game: Game, state: Array, viewer: int) -> tuple[int, Array]:
    """Whose view it is, and the planes. Where nothing is hidden, it is the view of the mover."""
    if hides_things(game):
        return viewer, game.observe(_seen(game, state, viewer))[0]
    return int(game.to_move(state[None])[0]), game.observe(state[None])[0]


def drawing(game: Game, state: Array, viewer: int) -> str:
    if hides_things(game) and not has_drawing(game):
        # The default drawing is the whole state, with the other hands in it.
        return np.array2string(observation(game, state, viewer)[1].squeeze(), precision=2)
    text = _COLOUR.sub("", str(notation_of(game).draw(_seen(game, state, viewer)[0])))
    if len(text) > _MOST_DRAWN:
        text = f"{text[:_MOST_DRAWN]}\n(cut after {_MOST_DRAWN:,} characters)"
    return text.expandtabs()


def _seen(game: Game, state: Array, viewer: int) -> Array:
    if isinstance(game, ImperfectInformation):
        return game.seen_by(state[None], np.array([viewer]))
    return state[None]


class TrialTurn(NamedTuple):
    before: Array
    mover: int
    legal: list[int]
    move: int
    after: Array


Trials = Sequence[Sequence[TrialTurn]]


def play_trials(game: Game, level: int) -> Trials:
    """The same games every time."""
    rng = np.random.default_rng(0)
    states, rows = first_turns(game, level, _GAMES, rng), np.arange(_GAMES)
    trials: list[list[TrialTurn]] = [[] for _ in rows]
    for _ in range(min(game.max_steps, _MOST_TURNS)):
        states = offer_at_random(game, states, rng)
        legal, movers = game.legal(states), game.to_move(states)
        moves = random_moves(legal, rng)
        after, _, done = step_and_throw(game, states, moves, rng)
        for n, row in enumerate(rows):
            offered = np.flatnonzero(legal[n]).tolist()
            trials[row].append(
                TrialTurn(states[n], int(movers[n]), offered, int(moves[n]), after[n])
            )
        states, rows = after[~done], rows[~done]
        if not len(rows):
            break
    return trials


def moves_are_public(game: Game, trials: Trials) -> bool:
    """Not where two moves can look alike to another player, as two cards laid face down do."""
    if not hides_things(game):
        return True
    for turn in (turn for trial in trials for turn in trial):
        moves = np.array(turn.legal[:_MOST_RIVALS])
        results = game.step(turn.before[None].repeat(len(moves), axis=0), moves)[0]
        for viewer in set(range(game.players)) - {turn.mover}:
            if len({_view(game, state, viewer) for state in results}) < len(moves):
                return False
    return True


def _view(game: Game, state: Array, viewer: int) -> tuple[str, bytes]:
    text = drawing(game, state, viewer) if has_drawing(game) else ""
    if awaits_chance(game, state[None])[0]:
        return text, b""
    return text, observation(game, state, viewer)[1].tobytes()
