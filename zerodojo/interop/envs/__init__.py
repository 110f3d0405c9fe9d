"""The games as environments: what Gymnasium and PettingZoo share, and the registered puzzles."""

from collections.abc import Sequence
from typing import Any

import gymnasium

from zerodojo.base.checks import check_choice
from zerodojo.base.errors import InputError
from zerodojo.games.game import Array, Game
from zerodojo.games.powers.notation import Pictures, notation_of
from zerodojo.run.config.loading import load_config
from zerodojo.run.curriculum import Curriculum, CurriculumState

_ENVIRONMENTS = {"zerodojo/Sudoku-v0": "sudoku", "zerodojo/FigureSudoku-v0": "figure_sudoku"}


class GameEnv:
    metadata: dict[str, Any] = {"render_modes": ["ansi", "human"], "render_fps": 4}  # noqa: RUF012
    _state: Array
    """[1, S]"""

    def __init__(self, game: Game, render_mode: str | None) -> None:
        if render_mode is not None:
            modes = self.metadata["render_modes"][: 2 + isinstance(game, Pictures)]
            check_choice("render_mode", render_mode, modes)
        self._game, self.render_mode = game, render_mode

    def render(self) -> Any:
        if self.render_mode == "rgb_array" and isinstance(self._game, Pictures):
            return self._game.picture(self._state[0])
        text = notation_of(self._game).draw(self._state[0])
        if self.render_mode == "human":
            print(text, end="\n\n")
        return text if self.render_mode == "ansi" else None

    def _is_legal(self, action: int | None) -> bool:
        if action is None or not 0 <= action < self._game.actions:
            raise InputError(f"an action is 0 to {self._game.actions - 1}, not {action}")
        return bool(self._game.legal(self._state)[0, action])


def register_envs() -> None:
    """Let `gymnasium.make` find `zerodojo/Sudoku-v0` and `zerodojo/FigureSudoku-v0`."""
    for name, game in _ENVIRONMENTS.items():
        if name not in gymnasium.registry:
            gymnasium.register(name, "zerodojo.interop.envs.solo:PuzzleEnv", kwargs={"game": game})


def make_curriculum(game: str, overrides: Sequence[str] = ()) -> Curriculum:
    """The controller that `train` uses for this game, for environments to share.

    Its `level` is the one that it has reached.
    """
    config = load_config([f"game={game}", *overrides, "cluster=inline"])
    return Curriculum(config.curriculum, config.game.make().levels, CurriculumState())
