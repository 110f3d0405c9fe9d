"""The table network for training on a CPU: the Numba kernels, as operations of torch's autograd."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from zerodojo.base.simd import TILE, aligned
from zerodojo.games.game import Array, Game, MoveLists
from zerodojo.games.patterns import Lookups
from zerodojo.learner.nets.base import Tensors
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.nets.sparse import backward, forward
from zerodojo.learner.nets.sparse.layout import Layout
from zerodojo.learner.nets.sparse.listed import RowGradient
from zerodojo.learner.nets.sparse.move_table import MOVES
from zerodojo.learner.nets.sparse.network import SparseResNet
from zerodojo.learner.nets.sparse.quantising import TABLE


class CompiledSparseResNet(SparseResNet):
    """A table's gradient bypasses autograd, which would clear and add the whole table each step.

    It is added to the table's entry in `gradients`.
    """

    def __init__(self, game: Game, settings: NetSettings) -> None:
        super().__init__(game, settings)
        self.gradients = {
            name: RowGradient(aligned(*table.shape), np.zeros(len(table), bool))
            for name, table in self.tables().items()
        }
        self.scales = np.ones(len(self.patterns), np.float32)

    def _trunk(self, inputs: Tensors) -> tuple[Tensor, Tensor]:
        names = "gates", "weight", "bias"
        stacks = [torch.stack([getattr(block, name) for block in self.blocks]) for name in names]
        sites, pooled = _Trunk.apply(self, _lookups(inputs), *stacks)
        return sites, pooled

    def _read(self, sites: Tensor, inputs: Tensors, queries: Tensor) -> Tensor:
        planes: Tensor = _Read.apply(_lookups(inputs), self.layout, sites, queries)
        return planes

    def _listed(self, sites: Tensor, inputs: Tensors, hidden: Tensor) -> Tensor:
        if "moves" in inputs:
            lists = MoveLists(*(inputs[name].numpy() for name in MoveLists._fields))
        else:
            lists = self.move_table.every_move(len(hidden))
        logits: Tensor = _Listed.apply(self, _lookups(inputs), lists, hidden, sites)
        return logits


def _lookups(inputs: Tensors) -> Lookups:
    return Lookups(*(inputs[name].numpy() for name in Lookups._fields))


def _array(tensor: Tensor) -> Array:
    return tensor.detach().contiguous().numpy()


def _blank(*shape: int) -> Array:
    return aligned(*shape, make=np.empty)


class _Trunk(torch.autograd.Function):
    """The sites that it gives keep their last C columns, which mean nothing."""

    @staticmethod
    def forward(
        context: Any, net: CompiledSparseResNet, found: Lookups, *stacks: Tensor
    ) -> tuple[Tensor, Tensor]:
        layout, sites = net.layout, len(found.rows)
        gates, matrices, biases = map(_array, stacks)
        weights = _array(net.patterns), net.scales, gates, matrices, biases
        trunk = forward.Trunk(*weights, layout.places, layout.steps)
        layers = _blank(len(matrices) + 1, sites + TILE, layout.width + layout.sent)
        pooled = _blank(len(found.starts) - 1, layout.pooled)
        forward.run_trunk(trunk, found, layers, layout.grids(1)[0], pooled)
        context.kept = net, trunk, found, layers, pooled
        return torch.from_numpy(layers[-1, :sites]), torch.from_numpy(pooled)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        net, trunk, found, layers, pooled = context.kept
        layout = net.layout
        stacks = [aligned(*stack.shape) for stack in (trunk.gates, trunk.matrices, trunk.biases)]
        transposed = _blank(*trunk.matrices.mT.shape)
        transposed[:] = trunk.matrices.mT + np.eye(*transposed.shape[1:], dtype=np.float32)
        into = backward.Gradients(*net.gradients[TABLE], *stacks)
        scratch = _blank(2, max(forward.CHUNK_SITES, layout.cells) + TILE, layers.shape[2])
        d_sites, d_pooled = map(_array, gradients)
        backward.back_through_trunk(
            trunk,
            transposed,
            found,
            layers,
            pooled,
            d_sites,
            d_pooled,
            into,
            scratch,
            layout.grids(2),
        )
        return None, None, *map(torch.from_numpy, stacks)


class _Read(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, found: Lookups, layout: Layout, sites: Tensor, queries: Tensor
    ) -> Tensor:
        x, width = _array(sites), layout.width
        shape = len(queries), queries.shape[1] // (width + 1), layout.cells
        numbers, kept = _blank(shape[0], shape[1] * shape[2]), _array(queries)
        forward.read_cells(x, found, kept, width, numbers)
        context.kept = x, found, kept, shape, width
        return torch.from_numpy(numbers)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        x, found, queries, shape, width = context.kept
        d_x, d_queries = _blank(*x.shape), _blank(*queries.shape)
        d_planes = _array(gradients[0]).reshape(shape)
        backward.back_through_cells(x, found, queries, width, d_planes, d_x, d_queries)
        return None, None, torch.from_numpy(d_x), torch.from_numpy(d_queries)


class _Listed(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, net: CompiledSparseResNet, found: Lookups, lists: MoveLists, *features: Tensor
    ) -> Tensor:
        table, hidden, sites = map(_array, (net.moves, *features))
        logits, kept = net.move_table.logits(table, hidden, sites, found, lists)
        context.kept = net, (table, hidden, sites, lists, kept)
        return torch.from_numpy(logits)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        net, kept = context.kept
        found = net.move_table.backward(*kept, _array(gradients[0]), net.gradients[MOVES])
        return None, None, None, *(None if d is None else torch.from_numpy(d) for d in found)
