"""The puzzles as Gymnasium environments."""

from collections.abc import Sequence

import gymnasium

from zerodojo.run.config.loading import load_config
from zerodojo.run.curriculum import Curriculum, CurriculumState

_ENVIRONMENTS = {"zerodojo/Sudoku-v0": "sudoku", "zerodojo/FigureSudoku-v0": "figure_sudoku"}


def register_envs() -> None:
    """Let `gymnasium.make` find `zerodojo/Sudoku-v0` and `zerodojo/FigureSudoku-v0`."""
    for name, game in _ENVIRONMENTS.items():
        if name not in gymnasium.registry:
            gymnasium.register(
                name, "zerodojo.interop.envs.puzzle:PuzzleEnv", kwargs={"game": game}
            )


def make_curriculum(game: str, overrides: Sequence[str] = ()) -> Curriculum:
    """The controller that `train` uses for this game, for environments to share.

    Its `level` is the one that it has reached.
    """
    config = load_config([f"game={game}", *overrides, "cluster=inline"])
    return Curriculum(config.curriculum, config.game.make().levels, CurriculumState())
