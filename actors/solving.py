"""Plays puzzles to their end, with no undo."""

import numpy as np

from zerodojo.actors.journal import Journal
from zerodojo.actors.players import Player
from zerodojo.games.game import Array, Game
from zerodojo.games.moves import play_forced


def play_puzzles(
    game: Game,
    states: Array,
    player: Player | None,
    follow_forced: bool,
    journal: Journal | None = None,
) -> tuple[Array, Array, Array]:
    """The last states [N, S], whether each is solved, and the network evaluations that each took.

    `follow_forced` plays forced moves without asking the player; with no player, only those.
    """
    states = states.copy()
    returns = np.zeros(len(states))
    evaluations = np.zeros(len(states), np.int64)
    rows = np.arange(len(states))

    def advance(after: Array, rewards: Array, done: Array) -> Array:
        states[rows] = after
        returns[rows] += rewards[:, 0]
        return rows[~done]

    for _ in range(game.max_steps):
        if follow_forced and len(rows):
            if journal:
                journal.note_forced(rows, states[rows])
            rows = advance(*play_forced(game, states[rows]))
        if player is None or not len(rows):
            break
        choices = player.choose(states[rows])
        if journal:
            journal.note_choices(rows, choices)
        evaluations[rows] += choices.evaluations
        rows = advance(*game.step(states[rows], choices.moves))
    return states, returns > 0, evaluations
