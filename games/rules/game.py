"""`Rules`: a game that is written for one position, and the powers that come in that form."""

from collections.abc import Callable
from functools import cached_property, wraps
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from zerodojo.base.jit import inlined_kernel, specialised
from zerodojo.games import powers
from zerodojo.games.game import NO_MOVE, Array, MoveLists, Transition
from zerodojo.games.play.chance import as_transition
from zerodojo.games.play.moves import lists_of, mask_of, random_playout
from zerodojo.games.powers.move_patterns import MovePatterns
from zerodojo.games.powers.notation import Notation
from zerodojo.games.powers.patterns import CellPatterns, Lookups, Patterns
from zerodojo.games.rules import rows
from zerodojo.games.rules.compiling import compile_rules
from zerodojo.games.rules.signatures import SIGNATURES, require_declared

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


class _RulesType(powers.PowerType):
    def __new__(cls, name: str, bases: tuple[type, ...], members: dict[str, Any]) -> Any:
        gained = (
            power
            for function, power in _POWERS.items()
            if function in members or any(hasattr(base, function) for base in bases)
        )
        return super().__new__(cls, name, tuple(dict.fromkeys([*bases, *gained])), members)


class Rules(powers.FastPlayouts, powers.ListedMoves, Notation, metaclass=_RulesType):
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
    _width = 32
    """Of lists of moves. They are made wider once a position has more."""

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
        return all(getattr(method, "__module__", None) == __name__ for method in found)

    def reset(self, level: int, count: int, rng: np.random.Generator) -> Array:
        """Override it for starts that are random or have levels."""
        self._run(rows.reset, states := np.zeros((count, self.row_size), self.state_type))
        return states

    def to_move(self, states: Array) -> Array:
        self._run(rows.to_move, self._rows(states), players := np.zeros(len(states), np.int64))
        return players

    def legal_lists(self, states: Array) -> MoveLists:
        return self._listed(states) if self.compiles("legal") else lists_of(self.legal(states))

    def _listed(self, states: Array) -> MoveLists:
        states, counts = self._rows(states), np.zeros(len(states), np.int32)
        while True:
            moves = np.zeros((len(states), min(self._width, self.actions)), np.int32)
            self._run(rows.legal_lists, states, moves, counts, np.empty(self.actions, np.int32))
            if (most := int(counts.max(initial=0))) <= moves.shape[1]:
                return MoveLists(moves, counts)
            if most > self.actions:
                raise ValueError(f"list_moves gave {most} moves, but actions is {self.actions}")
            self._width = most + most // 8

    def legal(self, states: Array) -> Array:
        return mask_of(self._listed(states), self.actions)

    def step(self, states: Array, moves: Array) -> Transition:
        after, rewards, done = transition = as_transition(self, self._rows(states).copy())
        moves = np.ascontiguousarray(moves, np.int64)
        self._run(rows.step, after, moves, rewards, done, np.empty(self.players, np.float32))
        return transition

    def observe(self, states: Array) -> Array:
        planes = np.zeros((len(states), *self.observation_shape), np.uint8)
        self._run(rows.observe, self._rows(states), planes)
        return planes

    def playout(self, states: Array, rng: np.random.Generator) -> Array:
        if not self._steps_compiled:
            return random_playout(self, states, rng)
        after, returns, _ = as_transition(self, self._rows(states).copy())
        chances, paid = (np.empty(n, np.float32) for n in (self.compiled.outcomes, self.players))
        seed, moves = rng.integers(2**63, size=1), np.empty(self.actions, np.int32)
        self._run(rows.playout, after, returns, seed, moves, chances, paid)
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


class _ForcedMoves(Rules, powers.ForcedMoves):
    def forced(self, states: Array) -> Array:
        self._run(rows.forced, self._rows(states), moves := np.zeros(len(states), np.int64))
        return moves

    def play_forced(self, states: Array) -> Transition:
        if not self._steps_compiled:
            return super().play_forced(states)
        transition = as_transition(self, self._rows(states).copy())
        self._run(rows.follow_forced, *transition, np.empty(self.players, np.float32))
        return transition


class _Chance(Rules, powers.Chance):
    def chances(self, states: Array) -> Array:
        chances = np.zeros((len(states), self.outcomes), np.float32)
        self._run(rows.chances, self._rows(states), chances)
        return chances


class _Pruning(Rules, powers.Pruning):
    def pruned_lists(self, states: Array, lists: MoveLists) -> MoveLists:
        pruned = MoveLists(lists.moves.copy(), lists.counts.copy())
        self._run(rows.pruned_lists, self._rows(states), *pruned)
        return pruned

    def branches(self, states: Array, legal: Array, logits: Array) -> Array:
        return mask_of(self.pruned_lists(states, lists_of(legal)), self.actions)


class _Transpositions(Rules, powers.Transpositions):
    def position_of(self, states: Array) -> Array:
        keys = np.zeros((len(states), 1), np.int64)
        self._run(rows.position_keys, self._rows(states), keys)
        return keys


class _Symmetries(Rules, powers.Symmetries):
    def transform(self, states: Array, symmetry: int) -> Array:
        turned = np.zeros(states.shape, self.state_type)
        self._run(rows.transform, self._rows(states), int(symmetry), turned)
        return turned


class _AuxiliaryTargets(Rules, powers.AuxiliaryTargets):
    def auxiliary(self, states: Array, finals: Array) -> Array:
        return self._labels(rows.auxiliary, self._rows(states), self._rows(finals))

    def _labels(self, loop: Callable[..., None], given: Array, finals: Array) -> Array:
        planes, (_, height, width) = self.auxiliary_planes, self.observation_shape
        self._run(
            loop, given, finals, labels := np.zeros((len(given), planes, height, width), "f4")
        )
        return labels.reshape(len(given), planes * height * width)


class _Patterns(Rules, Patterns):
    pattern_count: int

    def patterns(self, states: Array) -> Array:
        found = np.zeros((len(states), self.pattern_count), np.int32)
        self._run(rows.patterns, self._rows(states), found)
        return found


class _MovePatterns(_Patterns, MovePatterns):
    move_pattern_count: int

    def move_patterns(self, states: Array, lists: MoveLists) -> Array:
        shape = len(states), lists.counts.max(initial=1), self.move_pattern_count
        self._run(rows.move_patterns, self._rows(states), *lists, found := np.zeros(shape, "i4"))
        return found


class _CellPatterns(Rules, CellPatterns):
    pattern_count: int

    def cell_patterns(self, states: Array) -> Lookups:
        room = len(states) * self.observation_shape[1] * self.observation_shape[2]
        found, cells = np.empty((room, self.pattern_count), np.int32), np.empty(room, np.int32)
        starts = np.zeros(len(states) + 1, np.int64)
        self._run(rows.cell_patterns, self._rows(states), found, cells, starts)
        return Lookups(found[: starts[-1]], cells[: starts[-1]], starts)


class _CompactStorage(Rules, powers.CompactStorage):
    def to_stored(self, states: Array) -> Array:
        size = self.stored_size + self.row_size - self.state_size
        found = np.zeros((len(states), size), self.state_type)
        self._run(rows.to_stored, self._rows(states), found)
        return found

    def from_stored(self, stored: Array) -> Array:
        states = np.zeros((len(stored), self.row_size), self.state_type)
        self._run(rows.from_stored, np.ascontiguousarray(stored, self.state_type), states)
        return states


class _StoredShortcuts(_Symmetries, _AuxiliaryTargets, _CompactStorage, powers.StoredShortcuts):
    """For rules with `is_over`, whose stored rows have no mark."""

    def transform_stored(self, stored: Array, symmetries: Array) -> Array:
        turned, symmetries = np.zeros_like(stored), np.ascontiguousarray(symmetries, np.int64)
        self._run(rows.transform_stored, np.ascontiguousarray(stored), symmetries, turned)
        return turned

    def auxiliary_from_stored(self, stored: Array, finals: Array) -> Array:
        both = map(np.ascontiguousarray, (stored, finals))
        return self._labels(rows.auxiliary_from_stored, *both)


_POWERS.update(
    forced_move=_ForcedMoves,
    list_chances=_Chance,
    prune=_Pruning,
    position_key=_Transpositions,
    apply_symmetry=_Symmetries,
    encode_targets=_AuxiliaryTargets,
    list_patterns=_Patterns,
    list_move_patterns=_MovePatterns,
    list_sites=_CellPatterns,
    store=_CompactStorage,
    apply_stored_symmetry=_StoredShortcuts,
)
