"""Self-play training that is fast, shows that it learns, and survives faults.

The names in `__all__` are the public Python API. Everything else is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from games.conformance import check_game
    from games.errors import InputError
    from games.game import Game
    from games.registry import make_game
    from zerodojo.envs import make_curriculum, register_envs

__all__ = ["Game", "InputError", "check_game", "make_curriculum", "make_game", "register_envs"]
__version__ = "0.1.0"

# Loaded on first use, so that `zerodojo --help` need not wait for NumPy and Numba.
_MODULES = {
    "Game": "games.game",
    "InputError": "games.errors",
    "check_game": "games.conformance",
    "make_game": "games.registry",
    "make_curriculum": "zerodojo.envs",
    "register_envs": "zerodojo.envs",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'zerodojo' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
