"""A trick-taking game for two, as an example of hidden information.

Each player has seven of 24 cards, and must follow suit. The higher card of the suit that was led
takes the trick, and leads the next. Four tricks win.

zerodojo train game=examples/tricks.py stop.minutes=2 run.dir=runs/tricks
zerodojo play examples/tricks.py --model runs/tricks
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import zerodojo

Array = NDArray[Any]

# A state is the place of each card, then the player to move, the viewer, and each one's tricks.
# The places 0 and 1 are the players' hands.
CARDS, HAND = 24, 7
STOCK, LED, GONE = 2, 3, 4
TURN, VIEWER, TRICKS = range(CARDS, CARDS + 3)
SUITS, RANKS = np.indices((4, 6)).reshape(2, CARDS)


class Tricks(zerodojo.ImperfectInformation, zerodojo.Notation, zerodojo.Game):
    name = "tricks"
    players = 2
    actions = CARDS
    move_layout = "cells"
    max_steps = 2 * HAND
    observation_shape = (8, 4, 6)

    def reset(self, level: int, count: int, rng: np.random.Generator) -> Array:
        places = np.repeat([0, 1, STOCK], [HAND, HAND, CARDS - 2 * HAND]).astype(np.int8)
        return np.pad(rng.permuted(np.tile(places, (count, 1)), axis=1), ((0, 0), (0, 4)))

    def to_move(self, states: Array) -> Array:
        return states[:, TURN].astype(int)

    def legal(self, states: Array) -> Array:
        hand = states[:, :CARDS] == states[:, TURN, None]
        following = hand & suit_led(states)
        return np.where(following.any(axis=1, keepdims=True), following, hand)

    def step(self, states: Array, moves: Array) -> tuple[Array, Array, Array]:
        after, rows, movers = states.copy(), np.arange(len(states)), states[:, TURN]
        led = states[:, :CARDS] == LED
        answers = led.any(axis=1)
        takes = suit_led(states)[rows, moves] & (moves > led.argmax(axis=1))
        after[:, :CARDS][led] = GONE
        after[rows, moves] = np.where(answers, GONE, LED)
        after[:, TURN] = after[:, VIEWER] = np.where(takes, movers, 1 - movers)
        after[rows, TRICKS + after[:, TURN]] += answers
        done = after[:, TRICKS:].sum(axis=1) == HAND
        return after, np.where(after[:, TRICKS:] > HAND / 2, 1.0, -1.0) * done[:, None], done

    def observe(self, states: Array) -> Array:
        """What the viewer sees: the other hand and the stock look alike."""
        places, viewers = states[:, :CARDS], states[:, VIEWER, None]
        own = np.take_along_axis(states, TRICKS + viewers, axis=1)
        planes = (
            places == viewers,
            unseen(states, viewers),
            places == LED,
            suit_led(states),
            RANKS / 5,
            states[:, TURN, None] == viewers,
            own / 4,
            (states[:, TRICKS:].sum(axis=1, keepdims=True) - own) / 4,
        )
        stacked = np.stack(np.broadcast_arrays(*planes), axis=1, dtype=np.float32)
        return stacked.reshape(-1, *self.observation_shape)

    def seen_by(self, states: Array, players: Array) -> Array:
        states = states.copy()
        states[:, VIEWER] = players
        return states

    def viewer(self, states: Array) -> Array:
        return states[:, VIEWER].astype(int)

    def resample(self, states: Array, rng: np.random.Generator) -> Array:
        """Deals the other hand anew, from the cards that the player to move has not seen."""
        others, hidden = 1 - states[:, TURN, None], unseen(states, states[:, TURN, None])
        held = (states[:, :CARDS] == others).sum(axis=1, keepdims=True)
        order = np.where(hidden, rng.random(hidden.shape), 2).argsort(axis=1).argsort(axis=1)
        states = states.copy()
        states[:, :CARDS][hidden] = np.where(order < held, others, STOCK)[hidden]
        return states

    def move_name(self, move: int) -> str:
        return f"{'cdhs'[SUITS[move]]}{RANKS[move] + 1}"

    def draw(self, state: Array) -> str:
        led, hand = (
            " ".join(map(self.move_name, np.flatnonzero(state[:CARDS] == place).tolist())) or "-"
            for place in (LED, state[VIEWER])
        )
        own, other = np.roll(state[TRICKS:], state[VIEWER])
        return f"Tricks: {own} to {other}. Led: {led}. Your hand: {hand}"


def suit_led(states: Array) -> Array:
    """Bool [N, CARDS]; all false before the first card of a trick."""
    return (states[:, :CARDS] == LED) @ (SUITS[:, None] == SUITS)


def unseen(states: Array, players: Array) -> Array:
    return (states[:, :CARDS] == STOCK) | (states[:, :CARDS] == 1 - players)
