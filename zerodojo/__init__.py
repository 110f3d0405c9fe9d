"""Self-play training that is fast, shows that it learns, and survives faults.

The names in `__all__` are the public Python API. Everything else is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from zerodojo.api.judging import Analysis, analyze, match
    from zerodojo.api.matches import MatchResult
    from zerodojo.api.models import Model, load
    from zerodojo.api.positions import Position, new_game, read_positions
    from zerodojo.api.puzzles import Solution, Step, solve
    from zerodojo.api.runs import Run, train
    from zerodojo.base.errors import InputError, RunFailed
    from zerodojo.games.conformance import check_game
    from zerodojo.games.exact_cover.named import TablePuzzle
    from zerodojo.games.exact_cover.puzzle import Level
    from zerodojo.games.game import Game
    from zerodojo.games.registry import make_game
    from zerodojo.interop.envs import make_curriculum, register_envs
    from zerodojo.interop.envs.aec import make_aec_env
    from zerodojo.run.callbacks import Callback

__all__ = [
    "Analysis",
    "Callback",
    "Game",
    "InputError",
    "Level",
    "MatchResult",
    "Model",
    "Position",
    "Run",
    "RunFailed",
    "Solution",
    "Step",
    "TablePuzzle",
    "analyze",
    "check_game",
    "load",
    "make_aec_env",
    "make_curriculum",
    "make_game",
    "match",
    "new_game",
    "read_positions",
    "register_envs",
    "solve",
    "train",
]
__version__ = "0.1.0"

# Loaded on first use, so that `zerodojo --help` need not wait for NumPy and Numba.
_MODULES = {
    "Analysis": "zerodojo.api.judging",
    "Callback": "zerodojo.run.callbacks",
    "Game": "zerodojo.games.game",
    "InputError": "zerodojo.base.errors",
    "Level": "zerodojo.games.exact_cover.puzzle",
    "MatchResult": "zerodojo.api.matches",
    "Model": "zerodojo.api.models",
    "Position": "zerodojo.api.positions",
    "Run": "zerodojo.api.runs",
    "RunFailed": "zerodojo.base.errors",
    "Solution": "zerodojo.api.puzzles",
    "Step": "zerodojo.api.puzzles",
    "TablePuzzle": "zerodojo.games.exact_cover.named",
    "analyze": "zerodojo.api.judging",
    "check_game": "zerodojo.games.conformance",
    "load": "zerodojo.api.models",
    "make_aec_env": "zerodojo.interop.envs.aec",
    "make_curriculum": "zerodojo.interop.envs",
    "make_game": "zerodojo.games.registry",
    "match": "zerodojo.api.judging",
    "new_game": "zerodojo.api.positions",
    "read_positions": "zerodojo.api.positions",
    "register_envs": "zerodojo.interop.envs",
    "solve": "zerodojo.api.puzzles",
    "train": "zerodojo.api.runs",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'zerodojo' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
