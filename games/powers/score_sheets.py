"""The power of a game whose players write a move otherwise than programs name it."""

from abc import abstractmethod

from zerodojo.games.game import Array
from zerodojo.games.powers import Power


class ScoreSheets(Power):
    @abstractmethod
    def written_move(self, state: Array, move: int) -> str:
        """A legal move in a state [S], such as `Nf3` for `g1f3`. It is only for showing."""
