"""Holds the games of compiled rules on a device, and runs the waves of `loop.py` over them."""

from typing import Any, TypeGuard

import numpy as np

from zerodojo.actors.search import tree
from zerodojo.actors.search.expansion import first_edges
from zerodojo.actors.search.interface import Evaluate, SearchSettings
from zerodojo.actors.search.selection import selecting_by, selection_of
from zerodojo.actors.selfplay import loop
from zerodojo.actors.selfplay.steps import Played, new_steps, take_steps
from zerodojo.actors.settings import ActorSettings
from zerodojo.base.device import Device, Work
from zerodojo.base.jit import specialised
from zerodojo.base.timing import WorkCounters
from zerodojo.games.game import Array, Game, MoveLists
from zerodojo.games.play.chance import endless_chance
from zerodojo.games.play.points import typical_points
from zerodojo.games.powers import ImperfectInformation
from zerodojo.games.rules.game import Rules
from zerodojo.store.store import ControlState

_OF_POWERS = "forced", "play_forced", "chances", "branches"
BATCH_METHODS = "to_move", "legal", "step", "observe", *_OF_POWERS
_FEW_ACTIONS, _FIRST_WIDTH = 512, 32
"""With more actions than these, lists of moves start this wide, and grow as positions need."""
_TURNS, _MOST_NODES_A_SIMULATION = 8, 256


def is_compiled(game: Game) -> TypeGuard[Rules]:
    """Whether all that self-play asks of the game can run in a kernel."""
    is_open = not isinstance(game, ImperfectInformation)
    return is_open and isinstance(game, Rules) and game.compiles(*BATCH_METHODS)


def compile_for_cuda(game: Rules) -> str:
    """The PTX of its self-play kernels. It needs no GPU."""
    from zerodojo.base.cuda import compile_to_ptx  # noqa: PLC0415 - torch is slow to load

    games = CompiledGames(game, None, SearchSettings(), ActorSettings(games=1), 1, WorkCounters())
    planes = np.zeros((1, *game.observation_shape), np.uint8)
    return compile_to_ptx(*games.advancing) + compile_to_ptx(*games.encoding(planes))


class CompiledGames:
    """`Games` whose leaves `evaluate` answers on the host."""

    _waves: Work | None

    def __init__(
        self,
        game: Rules,
        evaluate: Evaluate | None,
        settings: SearchSettings,
        actors: ActorSettings,
        room: int,
        counters: WorkCounters,
        seed: int = 0,
        device: Device | None = None,
    ) -> None:
        self._game, self._evaluate, self._settings = game, evaluate, settings
        self._device = device = device or Device()
        self._count, self._room, self._rule = actors.games, room, selection_of(game, settings)
        self._advance = specialised(selecting_by(self._rule, loop.advance), RULES=game.compiled)
        self._everyone, self._playing = np.arange(self._count), np.zeros(self._count, bool)
        self._counters, self._counted, self.at_random = counters, np.zeros(3, np.int64), False
        self._plan = plan = np.zeros(1, loop.PLAN)
        for name in {*(loop.PLAN.names or ())} & {*vars(settings)}:
            plan[name] = getattr(settings, name)
        plan["cheap_simulations"] = cheap = min(settings.cheap_simulations, settings.simulations)
        plan["room"], plan["turns"], plan["bounded"] = room, _TURNS, not typical_points(game)
        plan["cut_off_after"] = min(actors.cut_off_after, game.max_steps)
        self._waves_a_move = 1 + int(cheap + settings.full_share * (settings.simulations - cheap))

        like, zeros = np.zeros((1, game.row_size), game.state_type), device.zeros
        self._threads = threads = self._count if device.is_parallel else 1
        self._steps = new_steps(zeros, game, like, self._count * room, settings.children)
        self.table = loop.Tracks(
            zeros((1,), loop.PLAN),
            zeros((self._count,), np.int8),
            zeros((self._count,), loop.TRACK),
            zeros((self._count, 1), np.int64),
            zeros((self._count, 3), np.int64),
            zeros((self._count, game.row_size), like.dtype),
            like,
            zeros((self._count, game.row_size), like.dtype),
            like,
            like,
            zeros((threads, game.actions), np.int32),
            zeros((threads, game.scratch_size), like.dtype),
            zeros((threads, game.compiled.outcomes), np.float32),
            zeros((threads, 2, game.players), np.float32),
        )
        seeds = np.random.default_rng(seed).integers(2**63, size=(self._count, 1))
        device.put(self.table.seeds, self._everyone, seeds)
        self._allocate(game.actions if game.actions <= _FEW_ACTIONS else _FIRST_WIDTH, 1)

    @property
    def advancing(self) -> tuple[Any, ...]:
        """The kernel of a wave, and its arguments."""
        return self._advance, self.table, self._forest, self._steps, self._rule, *self._answers

    def encoding(self, planes: Any) -> tuple[Any, ...]:
        kernel = specialised(loop.encode_leaf, RULES=self._game.compiled)
        return kernel, self.table.leaves, planes, self.table.scratch

    def start(self, tracks: Array, states: Array, ages: Array, force_full: Array | bool) -> None:
        fresh, table = np.zeros(len(tracks), loop.TRACK), self.table
        fresh["age"], self._playing[tracks] = ages, True
        self._device.put(table.positions, tracks, states)
        self._device.put(table.leaves, tracks, states)
        self._device.put(table.tracks, tracks, fresh)
        self._device.put(table.phases, tracks, loop.MOVING)

    def positions(self, tracks: Array) -> Array:
        return self._device.take(self.table.leaves, tracks)

    def play(self, control: ControlState) -> tuple[int, Played | None]:
        device, table = self._device, self.table
        self._plan["exploration"], self._plan["at_random"] = control.exploration, self.at_random
        device.put(table.plan, self._everyone[:1], self._plan)
        phases, waves = self._run_waves()
        # A game that has stopped is left alone by the waves that may still be running.
        with device.aside():
            counted = device.read(table.counters).sum(axis=0)
            played = self._take(np.flatnonzero(self._playing & (phases == loop.STOPPED)))
        (moves, leaves, simulations), self._counted = (counted - self._counted).tolist(), counted
        self._counters.add(leaves=leaves, leaf_room=waves * self._count, simulations=simulations)
        if phases.max() > loop.SEARCHING:
            self._make_room(phases)
        return moves, played

    def _run_waves(self) -> tuple[Array, int]:
        """About a move in each game. Gives the phases, and the number of waves."""
        assert self._evaluate is not None
        advance = self._waves = self._waves or self._launcher(*self.advancing)
        table, (logits, values) = self.table, self._answers
        lists = MoveLists(table.moves, table.counts)
        for _ in range(self._waves_a_move):
            advance()
            if not self.at_random:
                logits[:], values[:] = self._evaluate(table.leaves, lists)
        return table.phases.copy(), self._waves_a_move

    def _launcher(self, kernel: Any, *arguments: Any) -> Work:
        return self._device.launcher(kernel, self._count, *arguments)

    def _take(self, tracks: Array) -> Played | None:
        if not len(tracks):
            return None
        device, self._playing[tracks] = self._device, False
        facts = device.take(self.table.tracks, tracks)
        finals, lengths = device.take(self.table.positions, tracks), facts["length"].astype(int)
        steps = take_steps(device, self._steps, tracks, lengths, self._room)
        return Played(tracks, lengths, facts["ended"].copy(), finals, steps)

    def _make_room(self, phases: Array) -> None:
        """The trees are fixed arrays. Larger ones take their place, and the searches start anew."""
        game, device, width = self._game, self._device, self.table.moves.shape[1]
        is_narrow = loop.TOO_MANY_MOVES in phases
        if loop.NO_LEGAL_MOVE in phases or (is_narrow and width >= game.actions):
            raise ValueError("the game has an unfinished state with no legal move, or too many")
        if loop.ENDLESS_CHANCE in phases or self._depth > _MOST_NODES_A_SIMULATION:
            raise endless_chance(game)
        waiting = np.flatnonzero(device.read(self.table.phases) >= loop.SEARCHING)
        device.put(self.table.phases, waiting, loop.MOVING)
        width = min(2 * width, game.actions) if is_narrow else width
        self._allocate(width, self._depth * (1 + (loop.TOO_MANY_NODES in phases)))

    def _allocate(self, width: int, depth: int) -> None:
        """For `width` legal moves, and `depth` nodes a simulation, or twice that with chance."""
        game, count, zeros, self._depth = self._game, self._count, self._device.zeros, depth
        outcomes = game.compiled.outcomes
        nodes = (self._settings.simulations + 1) * depth << (outcomes > 0)
        widest, each = max(width, outcomes), first_edges(self._settings.children, width, outcomes)
        edges = tree.edges_for(nodes, each, widest)
        self._forest = tree.new_forest(zeros, count, nodes, edges, widest, self._threads)
        self.table = self.table._replace(
            states=zeros((count, nodes, game.row_size), game.state_type),
            moves=zeros((count, width), np.int32),
            counts=zeros((count,), np.int32),
        )
        self._answers = [zeros((count, size), np.float32) for size in (width, game.players)]
        self._waves = None
