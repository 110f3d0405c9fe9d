"""`Evaluator`: a user's function or torch module in the place of a model's network."""

import inspect
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from zerodojo.actors.play.players import DEFAULT_SIMULATIONS, Player, network_player
from zerodojo.actors.search.cache import EvaluationCache
from zerodojo.actors.search.interface import MAX_SIMULATIONS, SearchResult, SearchSettings
from zerodojo.actors.search.own_rule import SelectionRule
from zerodojo.actors.search.search import choose_search
from zerodojo.actors.search.selection import selection_of
from zerodojo.base.arguments import check_type, type_checked
from zerodojo.base.checks import check_range
from zerodojo.base.errors import InputError, cause_of
from zerodojo.base.faults import PluginError, line_name, own_place
from zerodojo.base.plugins import Plugin
from zerodojo.games.game import NO_MOVE, Array, Game
from zerodojo.games.play.chance import awaits_chance, is_over
from zerodojo.games.powers import policy_size
from zerodojo.games.versions import RulesRecord
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.nets.settings import NetSettings

OwnRule = str | os.PathLike[str] | SelectionRule | None
_LOWEST_LOGIT, _MOST_NODES = -1e9, 10_000_000
_ONE_MODULE = threading.RLock()
"""Two threads must not switch the mode of one module."""


class Searched(NamedTuple):
    moves: Array
    policy: Array
    """[N, actions]: the target for a network's policy."""
    value: Array
    """[N], for the player to move."""
    states: Array
    """Those to step from. Where a game has `candidates`, they hold the moves."""


class Evaluator(Player):
    """A player that searches with `function(observations)`, which gives logits [N, actions] and
    values [N, players] from -1 to 1, with the player to move first, as arrays or tensors.

    A function gets a float32 NumPy array. A torch module gets a tensor of its own type on its own
    device, and is in evaluation mode meanwhile. `search` is a selection rule or its file.
    """

    recorded: StoredModel | None = None
    """What is known of the network's training, with no weights."""

    def __init__(self, function: Callable[..., Any], *, search: OwnRule = None) -> None:
        if isinstance(function, type) or not callable(function):
            raise InputError(f"an Evaluator takes a function or a torch module, not {function!r}")
        self.function, self.selection = function, own_rule(search)
        self._made_at = traceback.extract_stack(limit=2)[0]

    def description(self, game: Game) -> StoredModel:
        return StoredModel(game.name, NetSettings(), {}, rules=RulesRecord.of(game))

    def backend(self, game: Game) -> Backend:
        return _FunctionBackend(game, self.function, self._made_at)

    def choose(self, game: Game, states: Array, rng: Generator) -> Array:
        return self.decisions(game, states, rng).moves

    def decisions(self, game: Game, states: Array, rng: Generator | None = None) -> SearchResult:
        # No cache and no tree is kept, as the weights may change from call to call.
        options: Any = {"rng": rng, "selection": self.selection}
        player = network_player(game, self.backend(game), DEFAULT_SIMULATIONS, **options)
        return player.decisions(game, states, rng)

    @type_checked
    def search(
        self, game: Game, states: np.ndarray, simulations: int, rng: Generator | None = None
    ) -> Searched:
        """Search `states` [N, S] together, as self-play does. With `rng`, the moves explore."""
        check_range("simulations", simulations, 0, MAX_SIMULATIONS)
        check_range("the number of states", len(states), 1, _MOST_NODES // (simulations + 1))
        if (idle := awaits_chance(game, states) | is_over(game, states)).any():
            raise InputError(f"no player is to move in states[{idle.argmax()}]")
        settings = SearchSettings().with_code(self.selection)
        selection_of(game, settings)  # It refuses a rule where no tree would use it.
        cache = EvaluationCache(game, self.backend(game), settings.cache_mb)
        found = choose_search(game, cache, settings, rng).run(states, simulations, rng)
        rows, slots = np.nonzero(found.policy_moves != NO_MOVE)
        listed, unlisted = (rows, found.policy_moves[rows, slots]), game.legal(found.states)
        policy, unlisted[listed] = np.zeros(unlisted.shape, np.float32), False
        policy[listed] = found.policy_weights[rows, slots]
        policy += unlisted * ((1 - policy.sum(axis=1)).clip(0) / unlisted.sum(1).clip(1))[:, None]
        return Searched(found.moves, policy, found.values, found.states)


def own_rule(search: OwnRule) -> Plugin | SelectionRule | None:
    check_type("search", search, OwnRule)
    is_name = isinstance(search, str | os.PathLike)
    return Plugin.find("selection", os.fspath(search)) if is_name else search  # type: ignore[arg-type,return-value]


class _FunctionBackend(Backend):
    def __init__(self, game: Game, function: Any, made_at: traceback.FrameSummary) -> None:
        self.observe, self._game, self._function = game.observe, game, function
        self._torch: Any = (torch := sys.modules.get("torch"))
        self._is_module = torch is not None and isinstance(function, torch.nn.Module)
        self._turn: Any = _ONE_MODULE if self._is_module else threading.Lock()
        # The layers that come with torch have no line of the user's.
        own = inspect.unwrap(function.forward if self._is_module else function)
        own = own if inspect.isroutine(own) else type(own).__call__
        self._places = [(made_at.filename, made_at.lineno or 1)]
        if hasattr(own, "__code__") and not str(own.__module__).startswith(("torch.", "zerodojo.")):
            self._places.insert(0, (own.__code__.co_filename, own.__code__.co_firstlineno))

    def __call__(self, observations: Array) -> tuple[Array, Array]:
        try:
            with self._turn, self._torch.no_grad() if self._torch else nullcontext():
                results = self._answer(observations.astype(np.float32))
                return checked_outputs(self._game, results, len(observations))
        except Exception as error:
            files, frames = dict(self._places), traceback.extract_tb(error.__traceback__)
            lines = [(one.filename, one.lineno or 1) for one in frames if one.filename in files]
            place = own_place(error) or line_name(*(lines or self._places[:1])[-1])
            cause = error if isinstance(error, InputError) else cause_of(error)
            raise PluginError(f"{place}: {cause}") from error

    def _answer(self, observations: Array) -> Any:
        if not self._is_module:
            return self._function(observations)
        module, planes = self._function, self._torch.from_numpy(observations)
        floats = (
            one for one in chain(module.parameters(), module.buffers()) if one.is_floating_point()
        )
        with _evaluating(module):
            return module(planes.to(next(floats, planes)))


@contextmanager
def _evaluating(module: Any) -> Iterator[None]:
    """`train()` would also wake the layers that the user keeps frozen."""
    training = [one for one in module.modules() if getattr(one, "training", False)]
    try:
        for one in training:
            one.training = False
        yield
    finally:
        for one in training:
            one.training = True


def checked_outputs(game: Game, results: Any, count: int) -> tuple[Array, Array]:
    """A logit of -inf masks a move. Values are cut off at -1 and 1, which the search relies on."""
    if isinstance(results, Mapping) and {"logits", "values"} <= results.keys():
        results = results["logits"], results["values"]
    if not isinstance(results, tuple | list) or len(results) < 2:
        raise InputError(f"it must give logits and values, not one {type(results).__name__}")
    logits, values = (
        np.asarray(one.detach().cpu().float() if hasattr(one, "detach") else one, np.float32)
        for one in results[:2]
    )
    logits = np.maximum(logits, np.float32(_LOWEST_LOGIT))
    for name, one, size in (
        ("logits", logits, policy_size(game)),
        ("values", values, game.players),
    ):
        if one.shape != (count, size):
            raise InputError(
                f"it must give {name} in the shape {count, size} for {count} observations,"
                f" not {one.shape}"
            )
        if not np.isfinite(one).all():
            raise InputError(f"it gives {name} that are not finite")
    return logits, values.clip(-1, 1)
