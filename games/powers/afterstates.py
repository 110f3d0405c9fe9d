"""The power behind `net=afterstates`, which values moves without looking at what is hidden."""

from abc import abstractmethod

import numpy as np

from zerodojo.games.game import Array
from zerodojo.games.powers import AuxiliaryTargets, CandidateMoves, ImperfectInformation


class Afterstates(ImperfectInformation, CandidateMoves, AuxiliaryTargets):
    """An afterstate is what a player knows between choosing a move and seeing what comes of it.

    Its value includes the luck to come, so moves compare with no noise from sampled deals.
    The auxiliary targets are what the other players hold.
    """

    feature_shape: tuple[int, int]
    """A row for each cell of `observe`, and then some rows of plain numbers."""

    @staticmethod
    @abstractmethod
    def features(states: Array) -> Array:
        """Float32 [N, *feature_shape]: what the player to move knows, also of an afterstate."""

    @abstractmethod
    def afterstates(self, states: Array, moves: Array) -> Array:
        """The states, marked with these moves [N]. Only `features` is asked of them."""

    @abstractmethod
    def resample_by(self, states: Array, logits: Array, rng: np.random.Generator) -> Array:
        """As `resample`, but fitted to a network's `logits` for the auxiliary targets."""

    @abstractmethod
    def replies(self, states: Array) -> Array:
        """[N]: how many further moves a long search plays. The same player is then to move."""
