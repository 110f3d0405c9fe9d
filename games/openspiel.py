"""OpenSpiel's deterministic games of perfect information. Needs the `openspiel` extra.

OpenSpiel's states have no fixed-size form, so a state here is the moves so far, each plus one and
padded with zeros. The real states are remembered by that row, or else played out again.
"""

import difflib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from typing import Any

import numpy as np
import pyspiel

from zerodojo.base.errors import InputError, one_line, shown
from zerodojo.games.game import MAX_PLAYERS, Array, Game, Transition
from zerodojo.games.notation import Notation

MOST_MOVES, MOST_ACTIONS = 512, 65_534
_REMEMBERED = 30_000
_SPARE_MOVES = 2
"""A pass or a swap, beside one move for each cell."""


class OpenSpielGame(Notation, Game):
    """A game that lasts for MOST_MOVES ends there in a draw."""

    def __init__(self, description: str) -> None:
        self._rules = rules = _load(description)
        self.name = f"openspiel:{description}"
        self.players, self.actions = rules.num_players(), rules.num_distinct_actions()
        self.max_steps = min(rules.max_game_length(), MOST_MOVES)
        self._shape = shape = tuple(rules.observation_tensor_shape())
        self._planes_last = len(shape) == 3 and (
            rules.observation_tensor_layout() == pyspiel.TensorLayout.HWC
        )
        rows, columns = shape[:2] if self._planes_last else (1, 1) if len(shape) < 2 else shape[-2:]
        cells = rows * columns
        self.observation_shape = (prod(shape) // cells + self.players, rows, columns)
        if cells > 1 and 0 <= self.actions - cells <= _SPARE_MOVES:
            self.move_layout, self.actions = "cells", -(-self.actions // cells) * cells
        elif rows > 1 and self.actions == columns:
            self.move_layout = "columns"
        self._recent: dict[bytes, Any] = {}
        self._older: dict[bytes, Any] = {}

    def reset(self, level: int, count: int, rng: np.random.Generator) -> Array:
        return np.zeros((count, self.max_steps), np.uint16)

    def to_move(self, states: Array) -> Array:
        return np.array([real.current_player() for real in self._reals(states)], np.int64).clip(0)

    def legal(self, states: Array) -> Array:
        mask = np.zeros((len(states), self.actions), bool)
        for row, real in zip(mask, self._reals(states), strict=True):
            row[real.legal_actions()] = True
        return mask & (states[:, -1:] == 0)

    def step(self, states: Array, moves: Array) -> Transition:
        after, rewards = states.copy(), np.zeros((len(states), self.players), np.float32)
        after[np.arange(len(states)), np.count_nonzero(states, axis=1)] = moves + 1
        done = after[:, -1] != 0
        low, high = self._rules.min_utility(), self._rules.max_utility()
        for row, real in enumerate(self._reals(after)):
            if real.is_terminal():
                done[row] = True
                rewards[row] = (2 * np.array(real.returns()) - low - high) / (high - low or 1)
        return after, rewards.clip(-1, 1), done

    def observe(self, states: Array) -> Array:
        """With a plane for each player to say whose turn it is, which many tensors leave out."""
        players, (planes, *board) = self.to_move(states), self.observation_shape
        pairs = zip(self._reals(states), players.tolist(), strict=True)
        tensors = np.array([real.observation_tensor(player) for real, player in pairs], np.float32)
        if self._planes_last:
            tensors = tensors.reshape(-1, *self._shape).transpose(0, 3, 1, 2)
        seen = np.empty((len(states), planes, *board), np.float32)
        seen[:, : -self.players] = tensors.reshape(-1, planes - self.players, *board)
        seen[:, -self.players :] = (players[:, None] == np.arange(self.players))[:, :, None, None]
        return seen

    def move_record(self, state: Array, move: int) -> Any:
        return self.move_text(state, move)

    def move_text(self, state: Array, move: int) -> str:
        return "".join(self._reals(state[None])[0].action_to_string(move).split())

    def move_example(self, state: Array) -> str:
        return f"a move such as {self.move_text(state, int(self.legal(state[None]).argmax()))}"

    def parse_move(self, state: Array, name: str) -> int:
        """By OpenSpiel's name for it, less any spaces, or else by its number."""
        for move in np.flatnonzero(self.legal(state[None])[0]).tolist():
            if not name.isdigit() and self.move_text(state, move) == name:
                return move
        return super().parse_move(state, name)

    def draw(self, state: Array) -> str:
        return str(self._reals(state[None])[0]).rstrip()

    def _reals(self, states: Array) -> list[Any]:
        rows, lengths = np.ascontiguousarray(states), np.count_nonzero(states, axis=1).tolist()
        if len(self._recent) > _REMEMBERED:
            self._recent, self._older = {}, self._recent
        return [self._real(row[:length]) for row, length in zip(rows, lengths, strict=True)]

    def _real(self, moves: Array) -> Any:
        key = moves.tobytes()
        real = self._known(key)
        if real is None:
            if key and (parent := self._known(key[: -moves.itemsize])) is not None:
                real = parent.child(int(moves[-1]) - 1)
            else:
                real = self._rules.new_initial_state()
                for move in moves.tolist():
                    real.apply_action(move - 1)
        self._recent[key] = real
        return real

    def _known(self, key: bytes) -> Any:
        real = self._recent.get(key)
        return self._older.get(key) if real is None else real


def _load(description: str) -> Any:
    name, known = description.partition("(")[0], pyspiel.registered_names()
    if name not in known:
        close = "".join(
            f"; did you mean {one}?" for one in difflib.get_close_matches(name, known, 1)
        )
        raise InputError(f"OpenSpiel has no game {shown(name)}{close}")
    try:
        with _quietly():
            rules = pyspiel.load_game(description)
    except (RuntimeError, ValueError, LookupError) as error:
        raise InputError(f"OpenSpiel cannot load {shown(description)}: {one_line(error)}") from None
    kind, kinds = rules.get_type(), pyspiel.GameType
    lacks = {
        "has chance": kind.chance_mode != kinds.ChanceMode.DETERMINISTIC,
        "hides information": kind.information != kinds.Information.PERFECT_INFORMATION,
        "does not go by turns": kind.dynamics != kinds.Dynamics.SEQUENTIAL,
        "has no observation tensor": not kind.provides_observation_tensor,
        f"has more than {MAX_PLAYERS} players": rules.num_players() > MAX_PLAYERS,
        f"has more than {MOST_ACTIONS:,} moves": rules.num_distinct_actions() > MOST_ACTIONS,
    }
    for fault in (fault for fault, holds in lacks.items() if holds):
        raise InputError(f"OpenSpiel's {name} cannot be used: it {fault}")
    return rules


@contextmanager
def _quietly() -> Iterator[None]:
    """OpenSpiel prints each error from C++ before it raises it."""
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
