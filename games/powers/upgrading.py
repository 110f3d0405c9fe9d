"""Refuses a game that asks for a power as the first release did: by a flag, or by a method alone.

Left alone, it would silently run without that power.
"""

import numpy as np

from zerodojo.base.errors import InputError, listed
from zerodojo.games import powers
from zerodojo.games.game import Game
from zerodojo.games.notation import Notation, Records

_SIGNS: dict[type, tuple[str, ...]] = {
    powers.Symmetries: ("move_symmetries",),
    powers.ImperfectInformation: ("hides_things",),
    powers.CandidateMoves: ("move_features",),
    powers.ForcedMoves: ("forced", "play_forced"),
    powers.AuxiliaryTargets: ("auxiliary_planes",),
    powers.Pruning: ("branches", "prunes_to_replies"),
    powers.Solver: ("has_solver",),
    powers.BoardSizes: ("has_margins",),
    powers.Baselines: ("baseline_names",),
    powers.Openings: ("opening_moves",),
    powers.CompactStorage: ("to_stored", "from_stored"),
    powers.FastPlayouts: ("playout",),
    Records: ("record_suffixes",),
    Notation: tuple(name for name in vars(Notation) if not name.startswith("_")),
}


def lacking_powers(game: Game) -> dict[type, str]:
    """Each with the flag or the method that asks for it."""
    return {
        power: name
        for power, names in _SIGNS.items()
        if not isinstance(game, power)
        for name in reversed(names)
        if _asks(getattr(game, name, None), is_method=hasattr(power, name))
    }


def require_powers(game: Game) -> None:
    if lacking := lacking_powers(game):
        bases = listed(f"zerodojo.{power.__name__}" for power in lacking)
        raise InputError(
            f"it is no longer enough for a game to have {listed(lacking.values())};"
            f" add {bases} to the base classes of {type(game).__name__}"
        )


def _asks(value: object, is_method: bool) -> bool:
    return callable(value) if is_method else isinstance(value, np.ndarray) or bool(value)
