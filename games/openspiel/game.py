"""OpenSpiel's turn-based games of perfect information.

A state in play is a history, as in `histories.py`. A stored one is bytes: the observation,
the legal moves and the player to move, which is all that training asks of it.
"""

import difflib
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import prod
from typing import Any

import numpy as np
import pyspiel

from zerodojo.base import migrations
from zerodojo.base.errors import InputError, one_line, shown
from zerodojo.games.game import CHANCE, MAX_PLAYERS, Array, Transition
from zerodojo.games.openspiel.histories import Histories
from zerodojo.games.powers import Chance, Goal, OlderStorage
from zerodojo.games.powers.notation import Notation

MOST_ACTIONS = 65_534
_LONGEST_DESCRIPTION, _MOST_OBSERVED = 500, 2**20
_SPARE_MOVES = 2
"""A pass or a swap, beside one move for each cell."""
_MOVED_BY_DIRECTIONS = ("2048",)
"""The board has as many columns as there are moves, but only by coincidence."""


class OpenSpielGame(Notation, OlderStorage, Chance, Goal):
    """With one player, the game counts as solved when it pays the most that it can."""

    restores_states = False

    def __init__(self, description: str) -> None:
        self._rules = rules = _load(description)
        self.name, name = f"openspiel:{description}", rules.get_type().short_name
        self.players, self.actions = rules.num_players(), rules.num_distinct_actions()
        self.outcomes = rules.max_chance_outcomes() * _has_chance(rules)
        # Some games go on for longer than they say, as Hex does with a swap.
        self.max_steps = 2 * rules.max_game_length() + _SPARE_MOVES
        self._histories = Histories(rules, self.max_steps)
        self._bounds = low, high = rules.min_utility(), rules.max_utility()
        pays_points = (low, high) != (-1, 1) and (self.players == 1 or self.outcomes)
        self.typical_points = max(1, max(abs(low), abs(high)) / 16) if pays_points else 0
        self._shape = shape = tuple(rules.observation_tensor_shape())
        self._planes_last = len(shape) == 3 and (
            rules.observation_tensor_layout() == pyspiel.TensorLayout.HWC
        )
        rows, columns = shape[:2] if self._planes_last else (1, 1) if len(shape) < 2 else shape[-2:]
        cells = rows * columns
        self.observation_shape = (prod(shape) // cells + self.players, rows, columns)
        if cells > 1 and 0 <= self.actions - cells <= _SPARE_MOVES:
            self.move_layout, self.actions = "cells", -(-self.actions // cells) * cells
        elif rows > 1 and self.actions == columns and name not in _MOVED_BY_DIRECTIONS:
            self.move_layout = "columns"
        self._seen_bytes = 4 * prod(self.observation_shape)

    def reset(self, level: int, count: int, rng: np.random.Generator) -> Array:
        return self._histories.starts(count)

    def to_move(self, states: Array) -> Array:
        if _are_stored(states):
            return states[:, -1].astype(np.int64)
        players = np.array([real.current_player() for real in self._reals(states)], np.int64)
        return np.where(players == int(pyspiel.PlayerId.CHANCE), CHANCE, players.clip(0))

    def legal(self, states: Array) -> Array:
        if _are_stored(states):
            bits = states[:, self._seen_bytes : -1]
            return np.unpackbits(bits, axis=1, count=self.actions).view(bool)
        return self._legal(self._reals(states))

    def chances(self, states: Array) -> Array:
        chances = np.zeros((len(states), self.outcomes), np.float32)
        for row, real in zip(chances, self._reals(states), strict=True):
            outcomes, shares = zip(*real.chance_outcomes(), strict=True)
            row[list(outcomes)] = shares
        return chances

    def step(self, states: Array, moves: Array) -> Transition:
        before = self._reals(states)
        after, reals = self._histories.after(states, moves, before)
        done = np.array([real.is_terminal() for real in reals], bool)
        rewards, (low, high) = np.zeros((len(states), self.players), np.float32), self._bounds
        if self.typical_points and len(states):
            now, earlier = (np.array([one.returns() for one in side]) for side in (reals, before))
            rewards[:] = now - earlier
        for row in np.flatnonzero(done) if not self.typical_points else ():
            scaled = (2 * np.array(reals[row].returns()) - low - high) / (high - low or 1)
            rewards[row] = scaled.clip(-1, 1)
        return after, rewards, done

    def solved(self, states: Array) -> Array:
        return np.array(
            [real.returns()[0] >= self._bounds[1] for real in self._reals(states)], bool
        )

    def observe(self, states: Array) -> Array:
        if _are_stored(states):
            seen = np.ascontiguousarray(states[:, : self._seen_bytes]).view(np.float32)
            return seen.reshape(-1, *self.observation_shape)
        return self._observe(self._reals(states))

    def to_stored(self, states: Array) -> Array:
        return states if _are_stored(states) else self._stored(self._reals(states))

    def from_stored(self, rows: Array) -> Array:
        return rows

    def upgrade_stored(self, rows: Array) -> Array:
        if _are_stored(rows):
            return rows
        return self._stored(migrations.openspiel_states(rows, self._histories.replayed))

    def outcome_text(self, state: Array, outcome: int) -> str:
        return self.move_text(state, outcome)

    def move_record(self, state: Array, move: int) -> Any:
        return self.move_text(state, move)

    def move_text(self, state: Array, move: int) -> str:
        return _name_in(self._reals(state[None])[0], move)

    def line_names(self, state: Array, moves: Sequence[int]) -> list[str]:
        real, names = self._reals(state[None])[0].clone(), []
        for move in moves:
            names.append(_name_in(real, move))
            real.apply_action(move)
        return names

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
        return self._histories.reals(states)

    def _legal(self, reals: list[Any]) -> Array:
        mask = np.zeros((len(reals), self.actions), bool)
        for row, real in zip(mask, reals, strict=True):
            if not real.is_chance_node():
                row[real.legal_actions()] = True
        return mask

    def _observe(self, reals: list[Any]) -> Array:
        """With a plane for each player to say whose turn it is, which many tensors leave out."""
        players, (planes, *board) = _movers(reals), self.observation_shape
        pairs = zip(reals, players.tolist(), strict=True)
        tensors = np.array([real.observation_tensor(player) for real, player in pairs], np.float32)
        if self._planes_last:
            tensors = tensors.reshape(-1, *self._shape).transpose(0, 3, 1, 2)
        seen = np.empty((len(reals), planes, *board), np.float32)
        seen[:, : -self.players] = tensors.reshape(-1, planes - self.players, *board)
        seen[:, -self.players :] = (players[:, None] == np.arange(self.players))[:, :, None, None]
        return seen

    def _stored(self, reals: list[Any]) -> Array:
        seen = self._observe(reals).reshape(len(reals), -1).view(np.uint8)
        legal = np.packbits(self._legal(reals), axis=1)
        return np.column_stack([seen, legal, _movers(reals).astype(np.uint8)])


def _name_in(real: Any, move: int) -> str:
    return "".join(real.action_to_string(move).split())


def _are_stored(states: Array) -> bool:
    return states.dtype == np.uint8


def _movers(reals: list[Any]) -> Array:
    return np.array([real.current_player() for real in reals], np.int64).clip(0)


def _has_chance(rules: Any) -> bool:
    return rules.get_type().chance_mode != pyspiel.GameType.ChanceMode.DETERMINISTIC


def _load(description: str) -> Any:
    if len(description) > _LONGEST_DESCRIPTION:  # Deep brackets would overflow OpenSpiel's stack.
        raise InputError(f"an OpenSpiel game is named in at most {_LONGEST_DESCRIPTION} characters")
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
        "hides information": kind.information != kinds.Information.PERFECT_INFORMATION,
        "does not go by turns": kind.dynamics != kinds.Dynamics.SEQUENTIAL,
        "throws its dice in secret": kind.chance_mode == kinds.ChanceMode.SAMPLED_STOCHASTIC,
        "has no observation tensor": not kind.provides_observation_tensor,
        f"has more than {MAX_PLAYERS} players": rules.num_players() > MAX_PLAYERS,
        f"has more than {MOST_ACTIONS:,} moves": max(
            rules.num_distinct_actions(), rules.max_chance_outcomes()
        )
        > MOST_ACTIONS,
    }
    for fault in (fault for fault, holds in lacks.items() if holds):
        raise InputError(f"OpenSpiel's {name} cannot be used: it {fault}")
    sides = rules.observation_tensor_shape()
    if min(rules.num_distinct_actions(), rules.max_game_length(), *sides) < 1:
        raise InputError(f"OpenSpiel's {shown(description)} has no moves or no board")
    if prod(sides) > _MOST_OBSERVED:
        raise InputError(
            f"OpenSpiel's {name} has an observation of over {_MOST_OBSERVED:,} numbers"
        )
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
