"""Sets a model up to play within a budget."""

from typing import NamedTuple

import numpy as np

from zerodojo.actors.inference.chooser import BackendChooser
from zerodojo.actors.players import Player, network_player
from zerodojo.actors.search.settings import SearchSettings
from zerodojo.base.errors import InputError
from zerodojo.base.machine import usable_cores
from zerodojo.games.chance import first_turns, settle, step_and_throw
from zerodojo.games.game import Array, Game
from zerodojo.games.moves import play_forced, random_opening
from zerodojo.games.powers import ImperfectInformation
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.model import StoredModel

_CALIBRATION_GAMES, _CALIBRATION_MOVES, _CALIBRATION_STATES = 8, 32, 64


class Budget(NamedTuple):
    """Of one move. With both simulations and seconds, whichever ends first."""

    simulations: int
    seconds: float | None = None
    threads: int | None = None
    """By default, all the cores against the clock, and one otherwise."""


def model_player(
    game: Game,
    model: StoredModel,
    network: Backend,
    budget: Budget,
    rng: np.random.Generator,
    one_game: bool = False,
    explain: bool = False,
) -> Player:
    """`network` is the model in fp32. Against the clock it runs in int8, where that agrees."""
    game = model.rules.as_recorded(game)
    if budget.seconds is not None:
        if isinstance(game, ImperfectInformation) or game.players == 1:
            raise InputError(f"--seconds is not for {game.name}; use --simulations")
        states = typical_states(game, network)
        network = BackendChooser(game, "auto", timed=False).load(model, states)
    return network_player(
        game,
        network,
        budget.simulations,
        one_game=one_game,
        explain=explain,
        seconds=budget.seconds,
        threads=budget.threads or (1 if budget.seconds is None else usable_cores()),
        rng=rng,
        children=children_of(model),
    )


def children_of(model: StoredModel) -> int:
    """The `search.children` of the run that trained it."""
    children = model.info.get("config", {}).get("search", {}).get("children")
    return children if isinstance(children, int) and children > 0 else SearchSettings.children


def typical_states(game: Game, network: Backend) -> Array:
    """The same positions every time, from the network's own play, to set int8's ranges by.

    Random positions hold threats that no real game has, and would make the ranges far too wide.
    """
    rng, seen = np.random.default_rng(0), list[Array]()
    starts = first_turns(game, game.levels, _CALIBRATION_GAMES, rng)
    states = random_opening(game, starts, rng.integers(7, size=len(starts)), rng)
    while len(states) and len(seen) < _CALIBRATION_MOVES:
        seen.append(states)
        logits = network(network.observe(states))[0] + rng.gumbel(size=(len(states), game.actions))
        moves = np.where(game.legal(states), logits, -np.inf).argmax(axis=1)
        states, _, done = step_and_throw(game, states, moves, rng)
        if len(states := states[~done]):
            states, _, done = settle(game, play_forced(game, states), rng)
            states = states[~done]
    return rng.permutation(np.concatenate(seen))[:_CALIBRATION_STATES]
