"""`check-game`: random games by a game's rules, and if asked, their compilation for CUDA."""

import os
from importlib import import_module

from zerodojo.base.checks import require_extra
from zerodojo.base.errors import RunFailed
from zerodojo.base.faults import defined_at
from zerodojo.games.checks.conformance import faults_of_rules, peeking_in
from zerodojo.games.game import Game
from zerodojo.games.powers import ImperfectInformation
from zerodojo.games.registry import make_game
from zerodojo.games.rules.faults import explain
from zerodojo.games.rules.game import Rules
from zerodojo.run.hangs.guards import guarding_calls
from zerodojo.run.hangs.stuck import IN_A_CHECK


def check_game(
    game: str | os.PathLike[str] | Game, games: int = 32, seed: int = 0, *, gpu: bool = False
) -> list[str]:
    """Play `games` random games at each level. Gives the faults found, each with an example.

    With `gpu`, it also compiles the game's self-play for CUDA, which needs no GPU.
    """
    if gpu:
        require_extra("gpu", "check-game --gpu", "numba_cuda")
    try:
        with guarding_calls(IN_A_CHECK):
            game = make_game(game)
            faults = faults_of_rules(game, games, seed) or peeking_in(game, seed)
    except RunFailed as hang:
        return [str(hang)]
    return [fault] if gpu and not faults and (fault := _fault_on_a_gpu(game)) else faults


def _fault_on_a_gpu(game: Game) -> str | None:
    where = defined_at(type(game)) or game.name
    if not isinstance(game, Rules):
        return f"{where}: only a game that is written as zerodojo.Rules can play itself on a GPU"
    if isinstance(game, ImperfectInformation):
        return f"{where}: a game with imperfect information cannot play itself on a GPU"
    # The search is slow to load, and no other check needs it.
    self_play = import_module("zerodojo.actors.selfplay.compiled")
    for name in self_play.BATCH_METHODS:
        if not game.compiles(name):
            where = defined_at(getattr(game, name)) or where
            return f"{where}: {name} is a method over batches, which a GPU cannot run"
    try:
        self_play.compile_for_cuda(game)
    except Exception as error:  # noqa: BLE001 - numba-cuda raises errors of any kind
        return explain(error, where)
    return None
