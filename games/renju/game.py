"""Renju and Gomoku as a Game."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from zerodojo.base.errors import InputError
from zerodojo.base.onnx_graph import Symbol
from zerodojo.games.game import NO_MOVE, Array
from zerodojo.games.powers import Baselines, BoardSizes, Openings, Solver
from zerodojo.games.powers.patterns import PatternGraph
from zerodojo.games.powers.stones import Point
from zerodojo.games.powers.trees import PASS, RecordedMove
from zerodojo.games.renju import board, features, pattern_graph, rules, tactics
from zerodojo.games.renju.board import BLACK, HEADER, STONES, WHITE, WON_BY, rebuild
from zerodojo.games.renju.notation import COLOURS, PASS_NAME, USUAL_SIZE, point_name, read_point
from zerodojo.games.renju.records import StoneRecords
from zerodojo.games.rules.game import Rules
from zerodojo.games.rules.rows import for_each

RULES = {"freestyle": board.FREESTYLE, "standard": board.STANDARD, "renju": board.RENJU}


class FiveInARow(Rules, Solver, Baselines, Openings, PatternGraph, StoneRecords):
    """`sides` are the widths of the boards of its levels. The last is the full one."""

    players = 2
    move_layout = "cells"
    typical_points = 0
    auxiliary_planes = 2
    pattern_rows, pattern_count, line_kinds = features.ROWS, features.PATTERNS, features.LINE_KINDS
    baseline_names = ("patterns",)
    relatives = ("renju", "gomoku")
    state_type = np.uint8

    player, is_over = staticmethod(board.turn_of), staticmethod(rules.is_over)
    list_moves, play = staticmethod(rules.list_moves), staticmethod(rules.play)
    encode, encode_targets = staticmethod(rules.encode), staticmethod(rules.encode_owners)
    forced_move, prune = staticmethod(tactics.forced_move), staticmethod(tactics.prune)
    store, restore = staticmethod(rules.store), staticmethod(rules.restore)
    encode_stored_targets = staticmethod(rules.encode_stored_owners)
    position_key = staticmethod(rules.position_key)

    def __init__(self, rule: str, sides: Sequence[int]) -> None:
        self.name = "renju" if rule == "renju" else "gomoku"
        self.rule, self._sides, self.levels = rule, sides, len(sides)
        self.size = size = sides[-1]
        self.actions = self.max_steps = size * size
        self.state_size, self.stored_size = HEADER + 5 * size**2, rules.stored_size(size**2)
        self.scratch_size, self._tables = self.state_size + self.actions, features.tables()
        self.observation_shape = rules.PLANES, size, size
        self.level_names = tuple(f"{side}x{side}" for side in self._sides)
        grid = np.arange(self.actions).reshape(size, size)
        turned = [np.rot90(plane, turns) for plane in (grid, grid.T) for turns in range(4)]
        self.move_symmetries = np.reshape(turned, (8, -1)).argsort(axis=1)

    def reset(self, level: int, count: int, rng: np.random.Generator) -> Array:
        margin = (self.size - self._sides[level - 1]) // 2
        stones = np.pad(np.zeros((self._sides[level - 1],) * 2), margin, constant_values=STONES)
        return self._state_of(stones, BLACK, margin=margin)[None].repeat(count, axis=0)

    def apply_symmetry(self, state: Array, symmetry: int, turned: Array, scratch: Array) -> None:
        rules.turn_board(state, self.move_symmetries[symmetry], turned)

    def apply_stored_symmetry(self, row: Array, symmetry: int, turned: Array) -> None:
        rules.turn_stored(row, self.move_symmetries[symmetry], turned)

    def list_sites(self, state: Array, rows: Array, cells: Array, scratch: Array) -> int:
        return features.list_sites(state, self._tables, rows, cells)

    def write_patterns(self, observations: Symbol) -> Symbol:
        return pattern_graph.write(observations, self.size, RULES[self.rule])

    def solver_kernel(self, effort: int) -> tuple[Callable[..., None], Array, tuple[Array, ...]]:
        work = tactics.vcf_workspace(self.state_size, effort)
        return tactics.winning_line, np.full(tactics.LONGEST_LINE, NO_MOVE), work

    def winning_lines(self, states: Array, effort: int) -> Array:
        kernel, line, work = self.solver_kernel(effort)
        return for_each(kernel, states, np.tile(line, (len(states), 1)), work)

    def playout(self, states: Array, rng: np.random.Generator) -> Array:
        returns = np.zeros((len(states), 2), np.float32)
        return for_each(rules.playout, states.copy(), returns, rng.integers(2**63, size=1))

    def opening_moves(self, states: Array, rng: np.random.Generator) -> Array:
        return _chosen_by(rules.opening_move, states, rng)

    def baseline_moves(
        self, name: str, states: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        return states, _chosen_by(tactics.patterns_move, states, rng)

    def stones(self, states: Array) -> Array:
        return states[:, HEADER : HEADER + self.actions] & STONES

    def forbidden(self, state: Array) -> dict[int, str]:
        """Black's forbidden points, whoever is to move, each with its kind of foul."""
        points = np.flatnonzero(state[HEADER : HEADER + self.actions] & board.FORBIDDEN)
        return {at: board.FOUL_NAMES[board.foul_at(state.copy(), at)] for at in points.tolist()}

    def annotations(self, state: Array) -> dict[str, Any]:
        if self.rule != "renju":
            return {}
        kinds = {self.move_name(point): kind for point, kind in self.forbidden(state).items()}
        return {"forbidden": list(kinds), "fouls": kinds}

    def move_name(self, move: int) -> str:
        return point_name(self.point_of(move))

    def move_of(self, point: Point) -> int:
        if not (0 <= point.column < self.size and 0 <= point.row < self.size):
            raise InputError(f"{point_name(point)} is off the {self.size}x{self.size} board")
        return point.row * self.size + point.column

    def parse_move(self, state: Array, name: str) -> int:
        return self.move_at(state, read_point(name))

    def move_at(self, state: Array, point: Point) -> int:
        move, name = self.move_of(point), point_name(point)
        if state[board.OVER]:
            raise InputError(f"{name} comes after the end of the game")
        if state[HEADER + move] & STONES:
            raise InputError(f"{name} is taken")
        if not board.is_allowed(state[HEADER + move], state[board.TURN]):
            kind = self.forbidden(state)[move].replace("-", " ")
            article = "an" if kind == "overline" else "a"
            raise InputError(f"{name} is forbidden to Black: it makes {article} {kind}")
        return move

    def recorded_move(self, state: Array, text: str, allow_foul: bool) -> RecordedMove | None:
        name, rewards = "".join(text.split()).lower(), np.zeros((1, 2), np.float32)
        if name == PASS_NAME:
            header = state[:HEADER].copy()
            header[board.TURN] ^= 1
            header[board.LAST_ROW], header[board.LAST_COLUMN] = board.NO_LAST, 0
            move, after = PASS, self._built(header, self.stones(state[None]))[None]
        elif allow_foul and self._is_foul(state, move := self.move_of(read_point(name))):
            name, after = self.move_name(move), self.step(state[None], np.array([move]))[0]
            after[0, board.OVER] = WON_BY + WHITE
        else:
            return None
        done = after[:, board.OVER] != 0
        if done[0]:
            rewards[0, WHITE], rewards[0, BLACK] = 1, -1
        return RecordedMove((after, rewards, done), move, name)

    def _is_foul(self, state: Array, move: int) -> bool:
        return bool(state[board.TURN] == BLACK and state[HEADER + move] & board.FORBIDDEN)

    def position_winner(self, state: Array) -> int | None:
        winner = int(state[board.OVER]) - WON_BY
        return winner if winner in (BLACK, WHITE) else None

    def position_facts(self, state: Array) -> dict[str, Any]:
        rows = self.stones(state[None]).reshape(self.size, -1)[::-1]
        drawn = ["".join(".XO"[stone] for stone in row) for row in rows]
        return {"board": drawn} | self.annotations(state)

    def last_point(self, state: Array) -> Point | None:
        last = Point(int(state[board.LAST_COLUMN]), int(state[board.LAST_ROW]))
        return None if last.row == board.NO_LAST else last

    def set_up(
        self, black: Sequence[Point], white: Sequence[Point], turn: int, last: Point | None = None
    ) -> Array:
        """A diagram with a five on it is over."""
        stones = np.zeros(self.actions, np.uint8)
        for colour, points in enumerate((black, white)):
            for point in points:
                if stones[self.move_of(point)]:
                    raise InputError(f"{point_name(point)} has two stones")
                stones[self.move_of(point)] = 1 << colour
        state = self._state_of(stones, turn)
        if last is not None:
            state[board.LAST_COLUMN], state[board.LAST_ROW] = last
        if (winner := board.owner_of_a_five(state)) in (BLACK, WHITE):
            state[board.OVER] = WON_BY + winner
        return state

    def draw(self, state: Array) -> str:
        marks = np.array([*".XO "], object)[self.stones(state[None])[0]]
        marks[list(self.forbidden(state))] = "*"
        turn = int(state[board.TURN])
        status = "" if state[board.OVER] else f"\n{COLOURS[turn].title()} ({'XO'[turn]}) to move"
        status += "; * is forbidden to Black" * bool(status and "*" in marks)
        return self.drawn(marks, self.last_point(state)) + status

    def _state_of(self, stones: Array, turn: int, margin: int = 0) -> Array:
        header = [RULES[self.rule], self.size, margin, turn, 0, board.NO_LAST, 0, 0, 0]
        return self._built(np.array(header), stones)

    def _built(self, header: Array, stones: Array) -> Array:
        state = np.zeros(self.state_size, np.uint8)
        state[:HEADER], state[HEADER : HEADER + self.actions] = header, stones.ravel()
        rebuild(state)
        return state


def _chosen_by(choose: Callable[..., None], states: Array, rng: np.random.Generator) -> Array:
    moves = np.zeros((len(states), 1), np.int64)
    return for_each(choose, states, moves, rng.integers(2**63, size=1))[:, 0]


class _OnSeveralBoards(FiveInARow, BoardSizes):
    def board_margins(self, observations: Array) -> Array:
        sides = np.count_nonzero(observations[:, rules.COLOUR_PLANE, self.size // 2], axis=1)
        return (self.size - sides) // 2


def renju(size: int = USUAL_SIZE, start_size: int | None = None) -> FiveInARow:
    return gomoku(size, start_size, "renju")


def gomoku(
    size: int = USUAL_SIZE, start_size: int | None = None, rule: str = "freestyle"
) -> FiveInARow:
    """With `start_size`, the levels are that board, the one two lines wider, and `size`."""
    # Only a board in the very middle has the same symmetries as the whole.
    first = (start_size or size) + (size - (start_size or size)) % 2
    smaller = [side for side in (first, first + 2) if side < size]
    return (_OnSeveralBoards if smaller else FiveInARow)(rule, [*smaller, size])
