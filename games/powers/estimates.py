"""The power of a game whose result follows from its auxiliary targets."""

from abc import abstractmethod
from typing import Any

from zerodojo.games.game import Array
from zerodojo.games.powers import AuxiliaryTargets


class AuxiliaryValues(AuxiliaryTargets):
    """For two players, of whom one gains what the other loses.

    A game has one result, but a label for each cell, so the network learns those far sooner.
    `algo.auxiliary_value_share` of the value's target is then worked out from its predictions.
    """

    @abstractmethod
    def value_facts(self, states: Array) -> dict[str, Array]:
        """What else `value_from` needs: float32 arrays with a row for each state."""

    @abstractmethod
    def value_from(self, predicted: Any, facts: dict[str, Any]) -> Any:
        """[N], for the player to move, from the auxiliary outputs on a scale of -1 to 1.

        It gets NumPy's arrays or torch's, so it may use only what they share.
        """
