"""Self-play training that is fast, shows that it learns, and survives faults.

The names in `__all__` are the public Python API. Everything else is internal.
"""

import re
from importlib import import_module
from pathlib import Path
from types import FunctionType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from zerodojo.actors.arena.match import MatchResult as MatchResult
    from zerodojo.actors.play.evaluator import Evaluator as Evaluator
    from zerodojo.actors.play.players import Player as Player
    from zerodojo.actors.search.own_rule import SelectionRule as SelectionRule
    from zerodojo.api.analysis import Analysis as Analysis
    from zerodojo.api.analysis import analyze as analyze
    from zerodojo.api.analysis import analyze_all as analyze_all
    from zerodojo.api.checking import check_game as check_game
    from zerodojo.api.comparing import Comparison as Comparison
    from zerodojo.api.comparing import compare as compare
    from zerodojo.api.episodes import Episode as Episode
    from zerodojo.api.game_trees import GameTree as GameTree
    from zerodojo.api.game_trees import read_trees as read_trees
    from zerodojo.api.generating import generate as generate
    from zerodojo.api.matches import evaluate as evaluate
    from zerodojo.api.matches import match as match
    from zerodojo.api.models import Model as Model
    from zerodojo.api.models import export as export
    from zerodojo.api.models import load as load
    from zerodojo.api.positions import Position as Position
    from zerodojo.api.positions import new_game as new_game
    from zerodojo.api.positions import read_positions as read_positions
    from zerodojo.api.puzzles import solve as solve
    from zerodojo.api.puzzles import solve_all as solve_all
    from zerodojo.api.runs import Run as Run
    from zerodojo.api.runs import sweep as sweep
    from zerodojo.api.runs import train as train
    from zerodojo.api.scoring import score as score
    from zerodojo.api.solvers import Solution as Solution
    from zerodojo.api.solvers import Step as Step
    from zerodojo.api.tournaments import tournament as tournament
    from zerodojo.base.errors import InputError as InputError
    from zerodojo.base.errors import RunFailed as RunFailed
    from zerodojo.games.exact_cover.named import TablePuzzle as TablePuzzle
    from zerodojo.games.exact_cover.puzzle import Level as Level
    from zerodojo.games.game import CHANCE as CHANCE
    from zerodojo.games.game import Game as Game
    from zerodojo.games.powers import AuxiliaryTargets as AuxiliaryTargets
    from zerodojo.games.powers import Baselines as Baselines
    from zerodojo.games.powers import BoardSizes as BoardSizes
    from zerodojo.games.powers import CandidateMoves as CandidateMoves
    from zerodojo.games.powers import Chance as Chance
    from zerodojo.games.powers import CompactStorage as CompactStorage
    from zerodojo.games.powers import FastPlayouts as FastPlayouts
    from zerodojo.games.powers import ForcedMoves as ForcedMoves
    from zerodojo.games.powers import Goal as Goal
    from zerodojo.games.powers import ImperfectInformation as ImperfectInformation
    from zerodojo.games.powers import Openings as Openings
    from zerodojo.games.powers import Pruning as Pruning
    from zerodojo.games.powers import Solver as Solver
    from zerodojo.games.powers import Symmetries as Symmetries
    from zerodojo.games.powers import Transpositions as Transpositions
    from zerodojo.games.powers.move_patterns import MovePatterns as MovePatterns
    from zerodojo.games.powers.notation import Notation as Notation
    from zerodojo.games.powers.notation import Records as Records
    from zerodojo.games.powers.patterns import CellPatterns as CellPatterns
    from zerodojo.games.powers.patterns import Lookups as Lookups
    from zerodojo.games.powers.patterns import Patterns as Patterns
    from zerodojo.games.registry import make_game as make_game
    from zerodojo.games.rules.compiling import rule as rule
    from zerodojo.games.rules.game import Rules as Rules
    from zerodojo.interop.envs import make_curriculum as make_curriculum
    from zerodojo.interop.envs import register_envs as register_envs
    from zerodojo.interop.envs.aec import make_aec_env as make_aec_env
    from zerodojo.interop.envs.solo import make_gym_env as make_gym_env
    from zerodojo.learner.alphazero import AlphaZero as AlphaZero
    from zerodojo.learner.nets.network import Network as Network
    from zerodojo.run.callbacks import Callback as Callback

__version__ = "0.1.0"

# The imports above are for type checkers. A name is loaded on first use, so that `zerodojo --help`
# need not wait for NumPy and Numba.
_IMPORTS = re.findall(r"from (\S+) import (\w+) as", Path(__file__).read_text("utf-8"))
_MODULES = {name: module for module, name in _IMPORTS}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'zerodojo' has no attribute {name!r}")
    found = getattr(import_module(_MODULES[name]), name)
    if isinstance(found, FunctionType) and name != "rule":
        # Every public function has its arguments checked, and its `trust` and `force` applied.
        found = import_module("zerodojo.base.arguments").takes_consent(found)
        found = import_module("zerodojo.base.arguments").type_checked(found)
        found.__module__ = __name__
    return globals().setdefault(name, found)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
