"""`Rules`: a game that is written for one position, and the powers that come in that form."""

from collections.abc import Callable
from functools import cached_property, wraps
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from zerodojo.base.jit import inlined_kernel
from zerodojo.base.templates import specialised
from zerodojo.games import flags, powers
from zerodojo.games.game import NO_MOVE, Array, MoveLists, Transition
from zerodojo.games.move_lists import lists_of, mask_of
from zerodojo.games.notation import Notation
from zerodojo.games.patterns import CellPatterns, Lookups, Patterns
from zerodojo.games.random_play import random_playout
from zerodojo.games.rules import batches
from zerodojo.games.rules.compiling import compile_rules
from zerodojo.games.rules.signatures import SIGNATURES, require_declared

_FIRST_WIDTH = 32
"""Of lists of moves. They are made wider once a position has more."""
_OURS = __name__, powers.__name__, flags.__name__
"""The other two give each game the methods of the powers that it lacks."""
_POWERS: dict[str, type] = {}
"""The optional functions, each with the class that a game gains by having it."""


@inlined_kernel
def _nothing(*arguments: Any) -> int:
    return NO_MOVE


def _marking(reset: Callable[..., Array]) -> Any:
    @wraps(reset)
    def marking(game: "Rules", level: int, count: int, rng: np.random.Generator) -> Array:
        return game._rows(reset(game, level, count, rng))

    return marking


def _unmarked(draw: Callable[..., Any]) -> Any:
    return wraps(draw)(lambda game, state: draw(game, state[: game.state_size]))


class _RulesType(powers._PowerType):
    def __new__(cls, name: str, bases: tuple[type, ...], members: dict[str, Any]) -> Any:
        had = {one for base in bases for one in base.__mro__}
        named = {*members, *(key for one in had for key in vars(one))}
        gained = [power for key, power in _POWERS.items() if key in named and power not in had]
        # Python refuses a base that stands before its own subclass, as `Symmetries` might.
        every = [*dict.fromkeys([*bases, *gained])]
        implied = {one for base in every for one in base.__mro__[1:]}
        return super().__new__(cls, name, tuple(b for b in every if b not in implied), members)


class Rules(powers.FastPlayouts, metaclass=_RulesType):
    """A game as five plain functions for one position, which zerodojo compiles.

    A state is `state_size` numbers of `state_type`, and `scratch` is working room of the same type.
    A function is static, or takes `self` to read the game's attributes, which are then constants.
    A helper outside the class is marked with `@zerodojo.rule`.

    start(state): the state comes zeroed.
    player(state): who is to move.
    list_moves(state, moves, scratch): writes the legal moves, and gives their count.
    play(state, move, rewards, scratch): in place. Rewards come zeroed; gives true at the end.
    encode(state, planes, scratch): the network's input, uint8 [planes, rows, columns], zeroed.
    """

    state_size: int
    state_type: DTypeLike = np.int8
    scratch_size: int = 0
    stored_size: int = 0
    _width = _FIRST_WIDTH

    def __init_subclass__(cls, **options: Any) -> None:
        """A game's own `reset` and `draw` need not know of the end's mark."""
        super().__init_subclass__(**options)
        if hasattr(cls, "is_over"):
            return
        if "reset" in vars(cls):
            cls.reset = _marking(cls.reset)  # type: ignore[method-assign]
        for name in ("draw", "picture"):
            method = getattr(cls, name, None)
            if method and method is not Notation.draw and not hasattr(method, "__wrapped__"):
                setattr(cls, name, _unmarked(method))

    @cached_property
    def compiled(self) -> ModuleType:
        """What the templates call `RULES`."""
        return self.compile(is_checked=False)

    def require_declared(self) -> None:
        """RulesError for a function or an attribute that is missing, or of the wrong form."""
        starts = ["start"] if self.compiles("reset") else []
        require_declared(self, [*starts, "player", "list_moves", "play", "encode"])

    def compile(self, is_checked: bool) -> ModuleType:
        """Checked functions raise an error at an index out of bounds."""
        self.require_declared()
        keys = "players", "actions", "max_steps", "state_size", "stored_size"
        constants = {key: int(getattr(self, key)) for key in keys}
        constants["row_size"] = int(self.state_size) + (not hasattr(self, "is_over"))
        constants["outcomes"] = int(self.outcomes) if isinstance(self, powers.Chance) else 0
        lacking = {name: _nothing for name in SIGNATURES if not hasattr(self, name)}
        return compile_rules(self, is_checked, **constants, **lacking)

    @cached_property
    def row_size(self) -> int:
        """Of a state as a `Game` has it: unless `is_over` tells, with a mark of the game's end."""
        return self.compiled.row_size

    def compiles(self, *methods: str) -> bool:
        """Whether each of these methods over batches, if the game has it, comes from its rules."""
        found = [getattr(self, name) for name in methods if hasattr(self, name)]
        return all(getattr(method, "__module__", None) in _OURS for method in found)

    def reset(self, level: int, count: int, rng: np.random.Generator) -> Array:
        """Override it for starts that are random or have levels."""
        self._run(batches.reset, states := np.zeros((count, self.row_size), self.state_type))
        return states

    def to_move(self, states: Array) -> Array:
        self._run(batches.to_move, self._rows(states), players := np.zeros(len(states), np.int64))
        return players

    def legal_lists(self, states: Array) -> MoveLists:
        states, counts = self._rows(states), np.zeros(len(states), np.int32)
        while True:
            moves = np.zeros((len(states), min(self._width, self.actions)), np.int32)
            self._run(batches.legal_lists, states, moves, counts, np.empty(self.actions, np.int32))
            if (most := int(counts.max(initial=0))) <= moves.shape[1]:
                return MoveLists(moves, counts)
            if most > self.actions:
                raise ValueError(f"list_moves gave {most} moves, but actions is {self.actions}")
            self._width = most + most // 8

    def legal(self, states: Array) -> Array:
        return mask_of(self.legal_lists(states), self.actions)

    def step(self, states: Array, moves: Array) -> Transition:
        after, rewards, done = transition = self._standing(states)
        moves = np.ascontiguousarray(moves, np.int64)
        self._run(batches.step, after, moves, rewards, done, np.empty(self.players, np.float32))
        return transition

    def observe(self, states: Array) -> Array:
        planes = np.zeros((len(states), *self.observation_shape), np.uint8)
        self._run(batches.observe, self._rows(states), planes)
        return planes

    def playout(self, states: Array, rng: np.random.Generator) -> Array:
        if not self._steps_compiled:
            return random_playout(self, states, rng)
        after, returns, _ = self._standing(states)
        chances, paid = (np.empty(n, np.float32) for n in (self.compiled.outcomes, self.players))
        seed, moves = rng.integers(2**63, size=1), np.empty(self.actions, np.int32)
        self._run(batches.playout, after, returns, seed, moves, chances, paid)
        return returns

    @cached_property
    def _steps_compiled(self) -> bool:
        """If not, a compiled loop of several moves would pass over a method of the game's own."""
        return self.compiles("to_move", "legal", "step", "forced", "chances")

    def _run(self, loop: Callable[..., None], *arguments: Any) -> None:
        scratch = np.zeros(self.scratch_size, self.state_type)
        specialised(loop, RULES=self.compiled)(*arguments, scratch)

    def _rows(self, states: Array) -> Array:
        """Kernels check no bounds, and are compiled anew for each type and layout."""
        if states.shape[1:] != (self.row_size,):
            if states.shape[1:] != (self.state_size,):
                raise ValueError(
                    f"states must have the shape [N, {self.state_size}], not {states.shape}"
                )
            states = np.pad(states, [(0, 0), (0, 1)])
        return np.ascontiguousarray(states, self.state_type)

    def _standing(self, states: Array) -> Transition:
        rewards = np.zeros((len(states), self.players), np.float32)
        return self._rows(states).copy(), rewards, np.zeros(len(states), bool)


def _gained_by(*functions: str) -> Callable[[type], type]:
    def note(power: type) -> type:
        _POWERS.update(dict.fromkeys(functions, power))
        return power

    return note


@_gained_by("forced_move")
class _ForcedMoves(Rules, powers.ForcedMoves):
    def forced(self, states: Array) -> Array:
        self._run(batches.forced, self._rows(states), moves := np.zeros(len(states), np.int64))
        return moves

    def play_forced(self, states: Array) -> Transition:
        if not self._steps_compiled:
            return super().play_forced(states)
        transition = self._standing(states)
        self._run(batches.follow_forced, *transition, np.empty(self.players, np.float32))
        return transition


@_gained_by("list_chances")
class _Chance(Rules, powers.Chance):
    def chances(self, states: Array) -> Array:
        chances = np.zeros((len(states), self.outcomes), np.float32)
        self._run(batches.chances, self._rows(states), chances)
        return chances


@_gained_by("prune")
class _Pruning(Rules, powers.Pruning):
    def pruned_lists(self, states: Array, lists: MoveLists) -> MoveLists:
        pruned = MoveLists(lists.moves.copy(), lists.counts.copy())
        self._run(batches.pruned_lists, self._rows(states), *pruned)
        return pruned

    def branches(self, states: Array, legal: Array, logits: Array) -> Array:
        return mask_of(self.pruned_lists(states, lists_of(legal)), self.actions)


@_gained_by("apply_symmetry")
class _Symmetries(Rules, powers.Symmetries):
    def transform(self, states: Array, symmetry: int) -> Array:
        turned = np.zeros(states.shape, self.state_type)
        self._run(batches.transform, self._rows(states), int(symmetry), turned)
        return turned


@_gained_by("encode_targets")
class _AuxiliaryTargets(Rules, powers.AuxiliaryTargets):
    def auxiliary(self, states: Array, finals: Array) -> Array:
        return self._labels(batches.auxiliary, self._rows(states), self._rows(finals))

    def _labels(self, loop: Callable[..., None], rows: Array, finals: Array) -> Array:
        planes, (_, height, width) = self.auxiliary_planes, self.observation_shape
        self._run(loop, rows, finals, labels := np.zeros((len(rows), planes, height, width), "f4"))
        return labels.reshape(len(rows), planes * height * width)


@_gained_by("list_patterns")
class _Patterns(Rules, Patterns):
    pattern_count: int

    def patterns(self, states: Array) -> Array:
        rows = np.zeros((len(states), self.pattern_count), np.int32)
        self._run(batches.patterns, self._rows(states), rows)
        return rows


@_gained_by("list_sites")
class _CellPatterns(Rules, CellPatterns):
    pattern_count: int

    def cell_patterns(self, states: Array) -> Lookups:
        room = len(states) * self.observation_shape[1] * self.observation_shape[2]
        rows, cells = np.empty((room, self.pattern_count), np.int32), np.empty(room, np.int32)
        starts = np.zeros(len(states) + 1, np.int64)
        self._run(batches.cell_patterns, self._rows(states), rows, cells, starts)
        return Lookups(rows[: starts[-1]], cells[: starts[-1]], starts)


@_gained_by("store", "restore")
class _CompactStorage(Rules, powers.CompactStorage):
    def to_stored(self, states: Array) -> Array:
        size = self.stored_size + self.row_size - self.state_size
        rows = np.zeros((len(states), size), self.state_type)
        self._run(batches.to_stored, self._rows(states), rows)
        return rows

    def from_stored(self, rows: Array) -> Array:
        states = np.zeros((len(rows), self.row_size), self.state_type)
        self._run(batches.from_stored, np.ascontiguousarray(rows, self.state_type), states)
        return states


@_gained_by("apply_stored_symmetry", "encode_stored_targets")
class _StoredShortcuts(_Symmetries, _AuxiliaryTargets, _CompactStorage, powers.StoredShortcuts):
    """For rules with `is_over`, whose stored rows have no mark."""

    def transform_stored(self, rows: Array, symmetries: Array) -> Array:
        turned, symmetries = np.zeros_like(rows), np.ascontiguousarray(symmetries, np.int64)
        self._run(batches.transform_stored, np.ascontiguousarray(rows), symmetries, turned)
        return turned

    def auxiliary_from_stored(self, rows: Array, final_rows: Array) -> Array:
        both = map(np.ascontiguousarray, (rows, final_rows))
        return self._labels(batches.auxiliary_from_stored, *both)
