"""What the learner needs from an algorithm: episodes become positions, and positions a loss."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from zerodojo.games.game import Array, Game
from zerodojo.games.powers import OlderStorage, StoredShortcuts, Symmetries, from_stored, to_stored
from zerodojo.learner.nets.network import Arrays, Network, Outputs, Tensors
from zerodojo.store.episodes import Episodes


class Algorithm(ABC):
    """A position is one record of `dtype`. A batch is named groups of arrays or tensors."""

    game: Game
    dtype: np.dtype
    state_fields: tuple[str, ...]
    move_field: str
    loss_names: tuple[str, ...] = ()
    """Of the rows of losses, once it has given any."""

    @abstractmethod
    def to_positions(self, episodes: Episodes) -> Array:
        """One position for each step."""

    @abstractmethod
    def prepare(self, net: Network, positions: Array) -> dict[str, Arrays]:
        """All the work on a batch that is not the device's."""

    @abstractmethod
    def losses(self, outputs: Outputs, batch: dict[str, Tensors]) -> Tensors:
        """By name, each [N]. Training lowers their sum.

        The batch's `next` inputs have been replaced by the `logits` of the averaged weights.
        """

    def arranged(self, outputs: Outputs, batch: dict[str, Tensors]) -> Outputs:
        """The network's outputs for the batch's `inputs`, as `losses` takes them."""
        return outputs

    def weighted(self, outputs: Outputs, batch: dict[str, Tensors]) -> tuple[Tensor, Tensor]:
        """A row for each of the losses, and their weighted sum."""
        named = self.losses(self.arranged(outputs, batch), batch)
        self.loss_names, losses = tuple(named), torch.stack([*named.values()])
        return losses.detach(), (losses.sum(dim=0) * batch["sample"]["weight"]).sum()

    def gradients(
        self, outputs: list[Array], batch: dict[str, Arrays]
    ) -> tuple[Array, list[Array]]:
        """For a network that trains without torch: the losses, and their outputs' gradients."""
        logits, values, auxiliary = leaves = [torch.tensor(x, requires_grad=True) for x in outputs]
        tensors = {
            name: {k: torch.from_numpy(x) for k, x in one.items()} for name, one in batch.items()
        }
        losses, total = self.weighted(Outputs(logits, values, auxiliary, None, {}), tensors)
        found = torch.autograd.grad(total, leaves, materialize_grads=True)
        return losses.numpy(), [one.contiguous().numpy() for one in found]

    def priorities(self, losses: Array) -> Array:
        """[N], from the rows of losses. A network's own term says nothing of a position."""
        return np.abs(losses[[name != "network" for name in self.loss_names]]).sum(axis=0)

    def draw_symmetries(self, count: int, rng: np.random.Generator) -> Array | None:
        if not isinstance(self.game, Symmetries):
            return None
        return rng.integers(len(self.game.move_symmetries), size=count)

    def augment(self, positions: Array, symmetries: Array) -> None:
        """Put each position, in place, under its one of the game's symmetries."""
        game = self.game
        assert isinstance(game, Symmetries)
        moves = positions[self.move_field]
        moves[:] = np.where(moves < 0, moves, game.move_symmetries[symmetries[:, None], moves])
        if isinstance(game, StoredShortcuts):
            for name in self.state_fields:
                positions[name] = game.transform_stored(positions[name].copy(), symmetries)
            return
        for symmetry in range(1, len(game.move_symmetries)):
            if len(rows := np.flatnonzero(symmetries == symmetry)):
                for name in self.state_fields:
                    states = from_stored(game, positions[name][rows])
                    positions[name][rows] = to_stored(game, game.transform(states, symmetry))

    def _upgraded(self, episodes: Episodes) -> Episodes:
        if not isinstance(game := self.game, OlderStorage):
            return episodes
        states, finals = game.upgrade_stored(episodes.states), game.upgrade_stored(episodes.finals)
        return replace(episodes, states=states, finals=finals)
