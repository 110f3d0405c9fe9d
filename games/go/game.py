"""Go as a Game."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from zerodojo.base.errors import InputError
from zerodojo.games.game import Array
from zerodojo.games.go import board, features, tactics
from zerodojo.games.go.board import BLACK, HEADER, KOMI, PASSES, TURN, WALL, WHITE
from zerodojo.games.go.records import USUAL_KOMI, USUAL_SIZE, GoRecords
from zerodojo.games.powers import Baselines, BoardSizes, Openings
from zerodojo.games.powers.estimates import AuxiliaryValues
from zerodojo.games.powers.stones import Point
from zerodojo.games.powers.territory import Count
from zerodojo.games.rules.game import Rules
from zerodojo.games.rules.rows import for_each

_MOST_KOMI, _SPARE_MOVES = 361, 200
_SHARED_FATE = 5
"""About so many points go to the same player together."""
_SIGNS = np.array([0, 1, -1, 0])
_DEAD_BELOW, _SURE_ABOVE = -0.2, 0.2
"""Of a chain's ownership for its own colour, and of a point's for the colour that counts it."""


class Go(Rules, AuxiliaryValues, Baselines, Openings, GoRecords):
    """`sides` are the widths of the boards of its levels. The last is the full one.

    With a `komi_spread`, half of the starts get another komi, with that standard deviation.
    """

    name, rule, players = "go", "area", 2
    move_layout = "cells"
    typical_points = 0
    auxiliary_planes = 1
    pattern_rows, pattern_count, line_kinds = features.ROWS, features.PATTERNS, features.LINE_KINDS
    baseline_names = ("captures",)
    state_type, scratch_size = np.int16, features.WORK

    player, is_over = staticmethod(board.player), staticmethod(board.is_over)
    list_moves, play = staticmethod(board.list_moves), staticmethod(board.play)
    store, restore = staticmethod(board.store), staticmethod(board.restore)
    encode, list_sites = staticmethod(features.encode), staticmethod(features.list_sites)
    prune, encode_targets = staticmethod(tactics.prune), staticmethod(board.encode_owners)

    def __init__(self, sides: Sequence[int], komi: float, komi_spread: float) -> None:
        self._sides, self.levels, self._spread = sides, len(sides), komi_spread
        self.size, self.komi = (size := sides[-1]), _half_points(komi) / 2
        self.pass_move, self.actions = size**2, size**2 + 1
        self.max_steps, self._history = (
            2 * size**2 + _SPARE_MOVES,
            HEADER + (size + 2) * (size + 1) + 1,
        )
        self.state_size, self.stored_size = (
            self._history + self.max_steps,
            HEADER + size**2 // 4 + 1,
        )
        self.observation_shape = features.PLANES, size, size
        self.level_names = tuple(f"{side}x{side}" for side in sides)
        grid = np.arange(size**2).reshape(size, size)
        self._points = (grid + grid // size + size + 2).ravel()
        turned = [np.rot90(plane, turns) for plane in (grid, grid.T) for turns in range(4)]
        self.move_symmetries = np.c_[np.reshape(turned, (8, -1)).argsort(axis=1), [size**2] * 8]
        lines = np.minimum(np.arange(size), np.arange(size)[::-1])
        self._lines = np.minimum.outer(lines, lines).ravel()

    def reset(self, level: int, count: int, rng: np.random.Generator) -> Array:
        states = self._empty(self._sides[level - 1])[None].repeat(count, axis=0)
        if self._spread:
            shifts = np.rint(rng.normal(0, 2 * self._spread, count)) * rng.integers(2, size=count)
            states[:, KOMI] = (states[:, KOMI] + shifts).clip(-2 * _MOST_KOMI, 2 * _MOST_KOMI)
        return states

    def apply_symmetry(self, state: Array, symmetry: int, turned: Array, scratch: Array) -> None:
        board.turn_state(state, self.move_symmetries[symmetry], turned)

    def value_facts(self, states: Array) -> dict[str, Array]:
        komi, is_there = states[:, KOMI] * (states[:, TURN] - 0.5), self.stones(states) != WALL
        facts = {"komi": komi, "side": states[:, board.SIDE], "board": is_there}
        return {name: one.astype(np.float32) for name, one in facts.items()}

    def value_from(self, predicted: Any, facts: dict[str, Any]) -> Any:
        """About the mean reward, if the lead is uncertain by as much as the points are."""
        lead = (predicted * facts["board"]).sum(1) + facts["komi"]
        variance = _SHARED_FATE * ((1 - predicted**2) * facts["board"]).sum(1) + 0.1
        win, margin = lead / (lead**2 + variance) ** 0.5, lead / (abs(lead) + 2 * facts["side"])
        return board.SURE_REWARD * win + (1 - board.SURE_REWARD) * margin

    def playout(self, states: Array, rng: np.random.Generator) -> Array:
        returns, seed = np.zeros((len(states), 2), np.float32), rng.integers(2**63, size=1)
        return for_each(board.playout, states.copy(), returns, seed, self._work())

    def opening_moves(self, states: Array, rng: np.random.Generator) -> Array:
        """On the third line or above, or on the second of a small board."""
        sides = states[:, board.SIDE, None]
        is_high = self._lines - (self.size - sides) // 2 > (sides > 7)
        return _best(self.legal(states), is_high, rng)

    def baseline_moves(
        self, name: str, states: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """It captures and escapes if it can, and else plays at random, but not into atari."""
        planes = self.observe(states).reshape(len(states), features.PLANES, -1).astype(int)
        worth = (
            planes[:, features.CAPTURES :][:, :2].sum(axis=1) - 4 * planes[:, features.SELF_ATARI]
        )
        sensible = self.branches(states, legal := self.legal(states), legal)  # type: ignore[attr-defined]
        return states, _best(sensible, worth + 2 * planes[:, features.CAPTURES], rng)

    def stones(self, states: Array) -> Array:
        return states[:, HEADER + self._points] & WALL

    def last_point(self, state: Array) -> Point | None:
        return self.point_of(state[board.LAST] - 1) if state[board.LAST] else None

    def set_up(
        self, black: Sequence[Point], white: Sequence[Point], turn: int, last: Point | None = None
    ) -> Array:
        state = self._empty(self.size)
        state[TURN], state[board.LAST] = turn, self.move_of(last) + 1 if last else 0
        for colour, points in ((BLACK, black), (WHITE, white)):
            for move in map(self.move_of, points):
                if state[HEADER + self._points[move]]:
                    raise InputError(f"{self.move_name(move)} has two stones")
                state[HEADER + self._points[move]] = colour
        if black and white:
            breath = self._analysed(state)[tactics.BREATH + self._points]
            for move in np.flatnonzero((self.stones(state[None])[0] > 0) & (breath == 0)).tolist():
                raise InputError(f"the stone at {self.move_name(move)} has no liberty")
        return state

    def komi_of(self, state: Array) -> float:
        return int(state[KOMI]) / 2

    def with_komi(self, state: Array, komi: float) -> Array:
        (state := state.copy())[KOMI] = _half_points(komi)
        return state

    def with_turn(self, state: Array, player: int) -> Array:
        (state := state.copy())[TURN] = player
        if state[board.MOVES] == self.max_steps:
            state[board.MOVES] = state[self._history :] = 0
        board.resume(state, self._work())
        return state

    def handicap_points(self, stones: int) -> list[Point]:
        size, low = self.size, 2 + (self.size > 12)
        most = 0 if size < 7 else 9 if size % 2 and size > 7 else 4
        if not 2 <= stones <= most:
            allowed = f"2 to {most} stones, not {stones}" if most else "none"
            raise InputError(f"the fixed handicap on a {size}x{size} board is {allowed}")
        high, middle = size - 1 - low, size // 2
        points = [(low, low), (high, high), (low, high), (high, low)]
        points += [(low, middle), (high, middle), (middle, low), (middle, high)]
        has_centre = stones > 4 and stones % 2
        return [Point(*one) for one in points[: stones - has_centre] + [(middle,) * 2] * has_centre]

    def count(self, state: Array, ownership: Array | None = None) -> Count:
        stones, state = self.stones(state[None])[0], state.copy()
        is_dead = np.zeros(len(stones), bool)
        if ownership is not None:
            work = self._analysed(state)
            chains, settled = (work[at + self._points] for at in (tactics.CHAIN, tactics.SETTLED))
            ownership = np.where(settled, _SIGNS[settled], ownership)
            totals = np.bincount(chains, ownership * _SIGNS[stones] - _DEAD_BELOW)
            is_dead = totals[chains] < 0
            state[HEADER + self._points[is_dead]] = board.EMPTY
        work = self._analysed(state)
        black, white = (
            work[board.DISTANCE + at + self._points] < board.FAR for at in (0, board.ROOM)
        )
        owners = (BLACK * black + WHITE * white) % 3
        ownership = _SIGNS[owners].astype(float) if ownership is None else ownership
        lead = int(_SIGNS[owners].sum()) - self.komi_of(state)
        unsure = int(((ownership * _SIGNS[owners] < _SURE_ABOVE) & (stones != WALL)).sum())
        is_settled = not unsure or unsure < min(abs(lead), self.size)
        dead = [*map(self.move_name, np.flatnonzero(is_dead).tolist())]
        return Count(ownership, owners, dead, lead, is_settled)

    def position_winner(self, state: Array) -> int | None:
        return int(lead < 0) if (lead := self.count(state).lead) else None

    def annotations(self, state: Array) -> dict[str, Any]:
        return {"komi": self.komi_of(state)}

    def position_facts(self, state: Array) -> dict[str, Any]:
        rows = self.stones(state[None]).reshape(self.size, -1)[::-1]
        banned = np.flatnonzero(state[HEADER + self._points] == board.BANNED).tolist()
        ko = [] if state[PASSES] > 1 else [*map(self.move_name, banned)]
        drawn = ["".join(".XO "[stone] for stone in row) for row in rows]
        return {"board": drawn, "ko": ko} | self.annotations(state)

    def draw(self, state: Array) -> str:
        marks = np.array([*".XO "], object)[self.stones(state[None])[0]]
        if self.size > 8:
            stars = [*map(self.move_of, self.handicap_points(9 if self.size % 2 else 4))]
            stars = stars if self.size > 14 else stars[:4] + stars[8:]
            marks[stars] = [mark.replace(".", "+") for mark in marks[stars]]
        turn, picture = int(state[TURN]), self.drawn(marks, self.last_point(state))
        if state[PASSES] > 1:
            return picture
        passed = f"{('White', 'Black')[turn]} has passed. " * int(state[PASSES])
        mover = ("Black (X)", "White (O)")[turn]
        return f"{picture}\n{passed}{mover} to move; komi {self.komi_of(state):g}"

    def _empty(self, side: int) -> Array:
        state = np.zeros(self.state_size, np.int16)
        state[[board.SIZE, board.SIDE, KOMI]] = self.size, side, 2 * self.komi
        state[HEADER : self._history] = WALL
        state[HEADER + self._points[self._lines >= (self.size - side) // 2]] = board.EMPTY
        return state

    def _analysed(self, state: Array) -> Array:
        tactics.analyse(np.ascontiguousarray(state), work := self._work())
        return work


def _half_points(komi: float) -> int:
    if not abs(komi) <= _MOST_KOMI or 2 * komi % 1:
        raise InputError(
            f"komi must be a multiple of 0.5 from -{_MOST_KOMI} to {_MOST_KOMI}, not {komi:g}"
        )
    return int(2 * komi)


def _best(allowed: Array, worth: Array, rng: np.random.Generator) -> Array:
    """By the points' worth, and then at random. A pass is worth a little less than 0."""
    scores = np.c_[worth + rng.random(worth.shape), np.full(len(worth), -0.5)]
    return np.where(allowed, scores, -np.inf).argmax(axis=1)


class _GoOnSeveralBoards(Go, BoardSizes):
    def board_margins(self, observations: Array) -> Array:
        sides = np.count_nonzero(observations[:, features.ON_BOARD, self.size // 2], axis=1)
        return (self.size - sides) // 2


def go(
    size: int = USUAL_SIZE,
    start_size: int | None = None,
    komi: float = USUAL_KOMI,
    komi_spread: float = 0.0,
) -> Go:
    """With `start_size`, each level is two lines wider than the one before."""
    # Only a board in the very middle has the same symmetries as the whole.
    sides = range(size, min(start_size or size, size) - 1, -2)[::-1]
    return (_GoOnSeveralBoards if sides[1:] else Go)(sides, komi, komi_spread)  # type: ignore[abstract]
