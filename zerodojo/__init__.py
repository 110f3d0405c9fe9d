"""Self-play training that is fast, shows that it learns, and survives faults.

The names in `__all__` are the public Python API. Everything else is internal.
"""

from importlib import import_module
from types import FunctionType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from zerodojo.actors.match import MatchResult as MatchResult
    from zerodojo.actors.named_players import Player as Player
    from zerodojo.api.analysis import Analysis as Analysis
    from zerodojo.api.analysis import analyze as analyze
    from zerodojo.api.analysis import analyze_all as analyze_all
    from zerodojo.api.checking import check_game as check_game
    from zerodojo.api.comparing import Comparison as Comparison
    from zerodojo.api.comparing import compare as compare
    from zerodojo.api.episodes import Episode as Episode
    from zerodojo.api.evaluation import evaluate as evaluate
    from zerodojo.api.exporting import export as export
    from zerodojo.api.game_trees import GameTree as GameTree
    from zerodojo.api.game_trees import read_trees as read_trees
    from zerodojo.api.generating import generate as generate
    from zerodojo.api.matches import match as match
    from zerodojo.api.models import Model as Model
    from zerodojo.api.models import load as load
    from zerodojo.api.positions import Position as Position
    from zerodojo.api.positions import new_game as new_game
    from zerodojo.api.positions import read_positions as read_positions
    from zerodojo.api.puzzles import solve as solve
    from zerodojo.api.puzzles import solve_all as solve_all
    from zerodojo.api.runs import Run as Run
    from zerodojo.api.runs import sweep as sweep
    from zerodojo.api.runs import train as train
    from zerodojo.api.solutions import Solution as Solution
    from zerodojo.api.solutions import Step as Step
    from zerodojo.api.tournaments import tournament as tournament
    from zerodojo.base.errors import InputError as InputError
    from zerodojo.base.errors import RunFailed as RunFailed
    from zerodojo.games.exact_cover.named import TablePuzzle as TablePuzzle
    from zerodojo.games.exact_cover.puzzle import Level as Level
    from zerodojo.games.game import CHANCE as CHANCE
    from zerodojo.games.game import Game as Game
    from zerodojo.games.notation import Notation as Notation
    from zerodojo.games.notation import Records as Records
    from zerodojo.games.patterns import CellPatterns as CellPatterns
    from zerodojo.games.patterns import Lookups as Lookups
    from zerodojo.games.patterns import Patterns as Patterns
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
    from zerodojo.games.registry import make_game as make_game
    from zerodojo.games.rules.compiling import rule as rule
    from zerodojo.games.rules.game import Rules as Rules
    from zerodojo.interop.envs import make_curriculum as make_curriculum
    from zerodojo.interop.envs import register_envs as register_envs
    from zerodojo.interop.envs.aec import make_aec_env as make_aec_env
    from zerodojo.interop.envs.solo import make_gym_env as make_gym_env
    from zerodojo.learner.nets.network import Network as Network
    from zerodojo.run.callbacks import Callback as Callback

__version__ = "0.1.0"

# Loaded on first use, so that `zerodojo --help` need not wait for NumPy and Numba.
_NAMES = {
    "actors.match": ("MatchResult",),
    "actors.named_players": ("Player",),
    "api.analysis": ("Analysis", "analyze", "analyze_all"),
    "api.checking": ("check_game",),
    "api.comparing": ("Comparison", "compare"),
    "api.episodes": ("Episode",),
    "api.evaluation": ("evaluate",),
    "api.exporting": ("export",),
    "api.game_trees": ("GameTree", "read_trees"),
    "api.generating": ("generate",),
    "api.matches": ("match",),
    "api.models": ("Model", "load"),
    "api.positions": ("Position", "new_game", "read_positions"),
    "api.puzzles": ("solve", "solve_all"),
    "api.runs": ("Run", "sweep", "train"),
    "api.solutions": ("Solution", "Step"),
    "api.tournaments": ("tournament",),
    "base.errors": ("InputError", "RunFailed"),
    "games.exact_cover.named": ("TablePuzzle",),
    "games.exact_cover.puzzle": ("Level",),
    "games.game": ("CHANCE", "Game"),
    "games.notation": ("Notation", "Records"),
    "games.patterns": ("CellPatterns", "Lookups", "Patterns"),
    "games.powers": (
        "AuxiliaryTargets",
        "Baselines",
        "BoardSizes",
        "CandidateMoves",
        "Chance",
        "CompactStorage",
        "FastPlayouts",
        "ForcedMoves",
        "Goal",
        "ImperfectInformation",
        "Openings",
        "Pruning",
        "Solver",
        "Symmetries",
        "Transpositions",
    ),
    "games.registry": ("make_game",),
    "games.rules.compiling": ("rule",),
    "games.rules.game": ("Rules",),
    "interop.envs": ("make_curriculum", "register_envs"),
    "interop.envs.aec": ("make_aec_env",),
    "interop.envs.solo": ("make_gym_env",),
    "learner.nets.network": ("Network",),
    "run.callbacks": ("Callback",),
}
_MODULES = {name: f"zerodojo.{module}" for module, names in _NAMES.items() for name in names}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'zerodojo' has no attribute {name!r}")
    found = getattr(import_module(_MODULES[name]), name)
    if isinstance(found, FunctionType) and name != "rule":
        found = import_module("zerodojo.base.arguments").type_checked(found)
        found.__module__ = __name__
    return globals().setdefault(name, found)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
