"""Rummikub as a Game."""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from zerodojo.base.errors import InputError
from zerodojo.games import powers
from zerodojo.games.game import NO_MOVE, Array, Game, Transition
from zerodojo.games.powers.afterstates import Afterstates
from zerodojo.games.powers.notation import Notation
from zerodojo.games.registry import make_game
from zerodojo.games.rummikub import optimiser, position, rules
from zerodojo.games.rummikub.features import RIVALS, SHAPE, features, holdings, odds_of
from zerodojo.games.rummikub.optimiser import workspace
from zerodojo.games.rummikub.rules import DRAW, OFFERS, PLAYS, POOL, RACKS, SETS, SLOTS, TABLE, TURN
from zerodojo.games.rummikub.tiles import (
    COLOURS,
    COPIES,
    FACE_VALUES,
    JOKER,
    KINDS,
    VALUES,
    Sets,
    count_sets,
    count_tiles,
    list_tiles,
    names_of,
    read_tile,
)

_LEVELS = (7, 8, 16), (10, 11, 23), (VALUES, 14, 30)
"""The highest number, the tiles that are dealt, and the points of an initial meld."""
_TYPICAL_POINTS = 128
_SHIFTS = np.arange(0, 8, 2, dtype=np.uint8)
_UNPACKED = (np.arange(256, dtype=np.uint8)[:, None] >> _SHIFTS & 3).view(np.uint32)[:, 0]
MAX_TILES_SCORES = 1_000.0 + FACE_VALUES - 0.25 * (np.arange(KINDS) == JOKER)
"""A tile outweighs any points, and a point outweighs the two jokers."""
_FEWEST_TILES_SCORES = -100.0 + FACE_VALUES - 300.0 * (np.arange(KINDS) == JOKER)
_SHORT_RACK, _SHORT_POOL = 2, 4
_LAST_ROUNDS = 3
_EVEN_ODDS = np.empty((0, RIVALS, KINDS))


class Rummikub(
    Afterstates,
    powers.Alternatives,
    powers.Scorings,
    powers.FewerPlayers,
    powers.ForcedMoves,
    powers.Baselines,
    powers.CompactStorage,
    powers.FastPlayouts,
    Notation,
):
    """The scores are one for each kind of tile, and a last one for drawing."""

    name = "rummikub"
    official_scoring = "points"
    actions = SLOTS
    observation_shape = (rules.PLANES, COLOURS, VALUES)
    levels = len(_LEVELS)
    level_names = tuple(f"1-{top}" for top, *_ in _LEVELS)
    baseline_names = ("max-tiles", "patient")
    move_features = KINDS + 1
    feature_shape = SHAPE
    features = staticmethod(features)
    auxiliary_planes = RIVALS + 1

    def __init__(self, players: int = 2, rule: str = "win") -> None:
        self.players, self.scoring, self._for_points = players, rule, rule == "points"
        self.typical_points = _TYPICAL_POINTS * self._for_points
        # Every tile is drawn, and then played on its own while all the others pass.
        self.max_steps = (players + 1) * COPIES * KINDS

    def scored_by(self, scoring: str | None) -> Game:
        scoring = scoring or "win"
        is_same = scoring == self.scoring
        return self if is_same else make_game(self.name, rule=scoring, players=self.players)

    def reset(self, level: int, count: int, rng: np.random.Generator) -> Array:
        return self.reset_for(np.full(count, self.players), level, rng)

    def reset_for(self, seated: Array, level: int, rng: np.random.Generator) -> Array:
        (top, hand, meld), count = _LEVELS[level - 1], len(seated)
        states = np.zeros((count, rules.LENGTH), np.uint8)
        states[:, : TURN + 1] = 0, top, meld, 0
        states[:, rules.PLAYERS] = seated
        kinds = np.flatnonzero(top >= FACE_VALUES).repeat(COPIES)
        hands = rng.permuted(np.tile(kinds, (count, 1)), axis=1)[:, :hand]
        np.add.at(states, (np.arange(count)[:, None], RACKS + hands), 1)
        return self._deal(states, hand * (np.arange(self.players) < seated[:, None]), rng)

    def seated(self, states: Array) -> Array:
        return states[:, rules.PLAYERS].astype(np.int64)

    def to_move(self, states: Array) -> Array:
        return states[:, TURN].astype(np.int64)

    def legal(self, states: Array) -> Array:
        return (np.arange(SLOTS) <= states[:, OFFERS, None]) & (states[:, rules.OVER, None] == 0)

    def step(self, states: Array, moves: Array) -> Transition:
        moves = np.ascontiguousarray(moves, np.int64)
        return rules.step(workspace(), states, moves, self.players, self._for_points)

    def observe(self, states: Array) -> Array:
        return rules.observe(states)

    def forced(self, states: Array) -> Array:
        """The whole rack, where it can be played."""
        return np.where(states[:, rules.CAN_FINISH], 1, NO_MOVE)

    def candidates(self, states: Array, scores: Array, threshold: float) -> Array:
        states, scores = states.copy(), np.ascontiguousarray(scores[:, :KINDS], np.float64)
        # When the end is near, the most tiles save the most points, whatever the scores say.
        also = MAX_TILES_SCORES[None] if threshold and self._for_points else scores[:0]
        rules.offer(workspace(), states, scores, float(threshold), also)
        return states

    def offered(self, states: Array) -> Array:
        features = np.zeros((len(states), SLOTS, self.move_features), np.float32)
        features[:, 1:, :KINDS] = states[:, PLAYS:POOL].reshape(-1, SLOTS - 1, KINDS)
        features[:, DRAW, KINDS] = 1
        return features

    def resample(self, states: Array, rng: np.random.Generator) -> Array:
        return self.resample_by(states, _EVEN_ODDS, rng)

    def resample_by(self, states: Array, logits: Array, rng: np.random.Generator) -> Array:
        states, sizes = states.copy(), self.racks(states).sum(axis=2, dtype=np.int64)
        rules.deal(states, sizes, odds_of(logits), _seed(rng))
        return states

    def auxiliary(self, states: Array, finals: Array) -> Array:
        return holdings(states)

    def afterstates(self, states: Array, moves: Array) -> Array:
        return self.seen_by(states, states[:, TURN] + rules.MOST_PLAYERS * (1 + moves))

    def replies(self, states: Array) -> Array:
        """A round, or several near the end."""
        seated = self.seated(states)
        is_late = states[:, rules.POOL_SIZE] < rules.LAST_TILES
        return np.where(is_late, _LAST_ROUNDS, 1) * seated - 1

    def seen_by(self, states: Array, players: Array) -> Array:
        states = states.copy()
        states[:, rules.VIEWER] = players
        return states

    def viewer(self, states: Array) -> Array:
        return states[:, rules.VIEWER].astype(np.int64)

    def playout(self, states: Array, rng: np.random.Generator) -> Array:
        return rules.playout(states, _seed(rng), self.players, self._for_points)

    def baseline_moves(
        self, name: str, states: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """`patient` opens with as little as it can, and then draws until it can go out. Once a
        rival is nearly out or the pool nearly empty, it lays all that it can, as `max-tiles` does.
        """
        sizes, turns = self.racks(states).sum(axis=2), states[:, TURN, None]
        is_rival = (np.arange(self.players) != turns) & (sizes > 0)
        lays_all = (is_rival & (sizes <= _SHORT_RACK)).any(axis=1) | (name == "max-tiles")
        lays_all |= (states[:, rules.POOL_SIZE] <= _SHORT_POOL) | (states[:, rules.CAN_FINISH] > 0)
        has_opened = np.take_along_axis(states, rules.OPENED + turns, axis=1)[:, 0] > 0
        scores = np.where(lays_all[:, None], MAX_TILES_SCORES, _FEWEST_TILES_SCORES)
        states = self.candidates(states, scores, 0.0)
        return states, ((lays_all | ~has_opened) & (states[:, OFFERS] > 0)).astype(np.int64)

    def alternatives(self, states: Array) -> dict[str, tuple[Array, Array]]:
        offered, moves = self.baseline_moves("max-tiles", states, np.random.default_rng(0))
        return {"most": (offered, moves), "draw": (offered, np.full_like(moves, DRAW))}

    def move_steps(self, state: Array, move: int) -> list[str]:
        if move == DRAW:
            return ["Draw a tile." if state[rules.POOL_SIZE] else "Pass, as the pool is empty."]
        play = self._offer(state, move)
        return position.steps_between(self.table(state), play, self._table_after(state, play))

    def to_stored(self, states: Array) -> Array:
        """The header, and two bits a count. Learning needs no order of the pool, and no sets."""
        counts = states[:, TABLE:POOL].reshape(len(states), (POOL - TABLE) // 4, 4)
        return np.column_stack([states[:, :TABLE], (counts << _SHIFTS).sum(axis=2, dtype=np.uint8)])

    def from_stored(self, rows: Array) -> Array:
        states = np.zeros((len(rows), rules.LENGTH), np.uint8)
        states[:, :TABLE] = rows[:, :TABLE]
        states[:, TABLE:POOL] = _UNPACKED.take(rows[:, TABLE:]).view(np.uint8)
        return states

    def racks(self, states: Array) -> Array:
        """[N, players, KINDS]: how many of each tile."""
        return states[:, RACKS : RACKS + self.players * KINDS].reshape(-1, self.players, KINDS)

    def meld_needed(self, state: Array) -> int:
        """The points that the player to move must open with; 0 once they have."""
        return 0 if state[rules.OPENED + state[TURN]] else int(state[rules.MELD])

    def table(self, state: Array) -> Sets:
        """The sets on the table: as they were last laid out, with later plays worked in."""
        runs = groupby(state[SETS:].tolist(), bool)
        sets = [[tile - 1 for tile in run] for is_set, run in runs if is_set]
        return optimiser.lay_out(sets, state[TABLE:RACKS], int(state[rules.TOP])) or []

    def lay_table(self, state: Array, sets: Sets) -> tuple[Array, int]:
        """A person's turn, as the table that they leave: the state to step from, and the move."""
        sets, rack = [one for one in sets if one], self.racks(state[None])[0, state[TURN]]
        meld, top = self.meld_needed(state), int(state[rules.TOP])
        play = position.check_turn(self.table(state), sets, rack, meld, top)
        if not play.any():
            return state, DRAW
        state, move = _with_sets(state, sets), 1 + int(state[rules.CAN_FINISH])
        state[PLAYS + KINDS * (move - 1) : POOL], state[OFFERS] = 0, move
        self._offer(state, move)[:] = play
        return state, move

    def enter_move(self, state: Array, text: str) -> tuple[Array, int]:
        """`draw`, or tiles from the rack, for which the table is laid out anew."""
        if text.strip().lower() in ("draw", "d", "pass"):
            return _with_sets(state, self.table(state)), DRAW
        play = count_tiles(map(read_tile, re.findall(r"[^\s,;|]+", text) or [text]))
        position.require_on_rack(play, self.racks(state[None])[0, state[TURN]])
        return self.lay_table(state, self._table_after(state, play))

    def enter_record(self, state: Array, given: Any) -> tuple[Array, int, Any]:
        """Its record keeps the table as the person laid it out."""
        if isinstance(given, str):
            state, move = self.enter_move(state, given)
        elif isinstance(given, Mapping) and isinstance(given.get("table"), list):
            sets = [position.tiles_in(names, "a set") for names in given["table"]]
            state, move = self.lay_table(state, sets)
        else:
            raise InputError("a turn is the tiles to play, draw, or a dict with the table after it")
        after = self.step(state[None], np.array([move]))[0][0]
        return state, move, _record(self._offer(state, move), self.table(after))

    def move_name(self, move: int) -> str:
        return "draw" if move == DRAW else f"play{move}"

    def move_text(self, state: Array, move: int) -> str:
        return " ".join(names_of(list_tiles(self._offer(state, move)))) or "draw"

    def move_example(self, state: Array) -> str:
        return "the tiles to play, such as r7 r8 r9, or draw"

    def move_record(self, state: Array, move: int) -> Any:
        play = self._offer(state, move)
        return _record(play, self._table_after(state, play))

    def variant_for(self, text: str) -> Game:
        try:
            players = 1 + len(position.read_position(text).opponents)
        except InputError:
            return self
        is_same = players == self.players
        return self if is_same else make_game(self.name, rule=self.scoring, players=players)

    def parse(self, text: str) -> Array:
        """JSON with `rack`, `table`, `opened` and, if known, the sizes of `opponents`' racks."""
        view, (top, _, meld) = position.read_position(text), _LEVELS[-1]
        if len(view.opponents) != self.players - 1:
            raise InputError(f"a game of {self.players} needs {self.players - 1} in opponents")
        state = np.zeros(rules.LENGTH, np.uint8)
        state[: TURN + 1], state[rules.OVER] = (self.players, top, meld, 0), not view.rack.any()
        state[rules.OPENED : TABLE] = bool(view.table)
        state[rules.OPENED], state[RACKS : RACKS + KINDS] = view.opened, view.rack
        state[TABLE:RACKS], sizes = count_sets(view.table), np.array([[0, *view.opponents]])
        states = _with_sets(state, view.table)[None]
        return self._deal(states, sizes, np.random.default_rng(0))[0]

    def position_text(self, state: Array, start: Array, moves: Sequence[Any]) -> str:
        facts = self.position_facts(state)
        return json.dumps({key: facts[key] for key in ("rack", "table", "opened", "opponents")})

    def position_facts(self, state: Array) -> dict[str, Any]:
        own, *others = np.roll(self.racks(state[None])[0], -int(state[TURN]), axis=0)
        return {
            "rack": names_of(list_tiles(own)),
            "table": [names_of(tiles) for tiles in self.table(state)],
            "opened": not self.meld_needed(state),
            "opponents": [int(rack.sum()) for rack in others],
            "pool": int(state[rules.POOL_SIZE]),
        }

    def draw(self, state: Array) -> str:
        viewer, racks = int(state[rules.VIEWER]), self.racks(state[None])[0, : state[rules.PLAYERS]]
        sets = [f"  {' '.join(names_of(tiles))}" for tiles in self.table(state)]
        others = [str(racks[(viewer + seat) % len(racks)].sum()) for seat in range(1, len(racks))]
        lines = [
            "Table:" if sets else "The table is empty.",
            *sets,
            f"Pool: {state[rules.POOL_SIZE]}. Other racks: {', '.join(others)}.",
            f"Your rack: {' '.join(names_of(list_tiles(racks[viewer])))}",
        ]
        if not (state[rules.OPENED + viewer] or state[rules.OVER]):
            lines.append(f"Your initial meld needs {state[rules.MELD]} points.")
        return "\n".join(lines)

    def _deal(self, states: Array, sizes: Array, rng: np.random.Generator) -> Array:
        rules.deal(states, sizes, _EVEN_ODDS, _seed(rng))
        rules.begin_turns(workspace(), states)
        return states

    def _offer(self, state: Array, move: int) -> Array:
        if move == DRAW:
            return np.zeros(KINDS, np.uint8)
        return state[PLAYS + KINDS * (move - 1) :][:KINDS]

    def _table_after(self, state: Array, play: Array) -> Sets:
        meld, sets = self.meld_needed(state), self.table(state)
        if not play.any():
            return sets
        if (after := optimiser.table_after(sets, play, int(state[rules.TOP]), meld)) is None:
            fault = f"sets of {meld} points on their own" if meld else "sets with the table's"
            raise InputError(f"those tiles do not make {fault}")
        return after


def _record(play: Array, table: Sets) -> dict[str, Any]:
    return {"play": names_of(list_tiles(play)), "table": [names_of(tiles) for tiles in table]}


def _with_sets(state: Array, sets: Sets) -> Array:
    state, codes = state.copy(), [tile + 1 for tiles in sets for tile in (*tiles, -1)]
    state[SETS:] = 0
    state[SETS : SETS + len(codes)] = codes
    return state


def _seed(rng: np.random.Generator) -> Array:
    return rng.integers(2**63, size=1)
