"""The table network in torch: the reference for the CPU kernels, and what a GPU runs."""

from collections.abc import Iterable
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from zerodojo.base.simd import LANES, whole_vectors
from zerodojo.games.game import Array, Game
from zerodojo.games.powers import auxiliary_planes
from zerodojo.learner.nets.model import dequantised
from zerodojo.learner.nets.network import Arrays, Network, Tensors
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.nets.sparse.forward import LINES, POOL_FLOOR, POOL_SCALE, REACH
from zerodojo.learner.nets.sparse.layout import TableLayout
from zerodojo.learner.nets.sparse.move_table import MOVES, MoveTable

_FIRST_LOGIT_OF_NO_SITE = -6.0
_POLICY = "policy.weight", "policy.bias"


class _SiteBlock(nn.Module):
    def __init__(self, layout: TableLayout, width: int) -> None:
        super().__init__()
        spread = 0.5 / layout.width**0.5
        self.weight = _parameter(spread * torch.randn(layout.width + layout.sent, width))
        self.bias = _parameter(torch.zeros(width))
        gates = 0.1 * torch.randn(REACH, layout.sent)
        self.gates = nn.Parameter(gates.repeat(layout.line_kinds, 1, 1))


def _parameter(first: Tensor) -> nn.Parameter:
    """With zeros up to whole vectors. Behind a ReLU they never get a gradient."""
    return nn.Parameter(functional.pad(first, (0, -first.shape[-1] % LANES)))


def _constant(indices: Array) -> Tensor:
    return nn.Buffer(torch.tensor(indices).long(), persistent=False)


def _hidden_layer(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, whole_vectors(outputs))
    for weight in layer.parameters():
        weight.data[outputs:] = 0
    return layer


class SparseResNet(Network):
    """Each pattern picks a row of a table, and a site's rows are added.

    Where the sites are cells, each block also hears from the cells on the same lines, and a cell's
    logit is its product with a query that the whole board gives. With many moves, the policy layer
    is a second table.
    """

    has_sparse_gradients = False
    """Whether a table's gradient lists the batch's rows, with repeats, where it uses only some."""

    def __init__(self, game: Game, settings: NetSettings) -> None:
        super().__init__()
        self.layout = layout = TableLayout(game, settings.width)
        width, head = settings.width, settings.head_width
        first = 0.02 * torch.randn(layout.table_rows, width)
        first[: layout.line_kinds] *= 5
        self.patterns = _parameter(first)
        self.blocks = nn.ModuleList(_SiteBlock(layout, width) for _ in range(settings.blocks))
        self.neighbours = _constant(layout.neighbours())
        self.first = _hidden_layer(layout.pooled, head)
        self.second = _hidden_layer(whole_vectors(head), head)
        policy = nn.Linear(whole_vectors(head), layout.policy_outputs)
        # Scattered stones would draw nearly every early game, and teach nothing.
        no_site = policy.bias.data[layout.move_planes * layout.width :][: layout.move_planes]
        no_site.fill_(_FIRST_LOGIT_OF_NO_SITE)
        if layout.has_move_patterns:
            # A rare pattern would keep its first noise for long.
            policy.weight.data *= 0.1
            policy.bias.data.zero_()
        self.lists_moves = layout.has_many_moves
        if self.lists_moves:
            self.move_table = MoveTable(layout, whole_vectors(head))
            dense = (weight.detach().numpy() for weight in policy.parameters())
            self.moves = nn.Parameter(torch.tensor(self.move_table.from_dense(*dense)))
            self.places = _constant(self.move_table.places)
        else:
            self.policy = policy
        self.value = nn.Linear(whole_vectors(head), game.players)
        self.predicts_auxiliary = bool(planes := auxiliary_planes(game))
        if planes:
            outputs = planes * (layout.width + 1 if layout.by_cell else layout.cells)
            self.auxiliary = nn.Linear(whole_vectors(head), outputs)

    def encode_observations(self, observations: Array, moves: Array | None = None) -> Arrays:
        layout, inputs = self.layout, self.layout.lookups(observations)._asdict()
        if not layout.has_move_patterns:
            return inputs
        rows = layout.move_rows(observations, legal := layout.legal_lists(observations))
        return inputs | {
            "move_rows": rows,
            "legal_moves": legal.moves,
            "legal_counts": legal.counts,
        }

    def tables(self) -> Tensors:
        """The parameters of which a step updates only some rows."""
        return dict(self.named_parameters(recurse=False))

    def dense_weights(self) -> Tensors:
        tables = self.tables()
        return {name: weight for name, weight in self.named_parameters() if name not in tables}

    def export_weights(self) -> Arrays:
        weights = super().export_weights()
        if self.lists_moves:
            weights.update(zip(_POLICY, self.move_table.to_dense(weights.pop(MOVES)), strict=True))
        return weights

    def adopt_weights(self, weights: Arrays) -> None:
        weights = dict(dequantised(weights))
        if self.lists_moves:
            weights[MOVES] = self.move_table.from_dense(*map(weights.pop, _POLICY))
        super().adopt_weights(weights)

    def forward(self, inputs: Tensors) -> Tensors:
        sites, pooled = self._trunk(inputs)
        hidden = self.first(pooled).relu()
        hidden = (hidden + self.second(hidden)).relu()
        logits = (self._listed if self.lists_moves else self._dense)(sites, inputs, hidden)
        outputs = {"logits": logits, "values": self.value(hidden).float().tanh()}
        if self.predicts_auxiliary and self.wants_auxiliary:
            planes, by_cell = self.auxiliary(hidden), self.layout.by_cell
            outputs["auxiliary"] = self._read(sites, inputs, planes) if by_cell else planes
        return outputs

    def _dense(self, sites: Tensor, inputs: Tensors, hidden: Tensor) -> Tensor:
        outputs: Tensor = self.policy(hidden)
        if not self.layout.by_cell:
            return outputs
        if not (extra := self.layout.extra_moves):
            return self._read(sites, inputs, outputs)
        return torch.cat([self._read(sites, inputs, outputs[:, :-extra]), outputs[:, -extra:]], 1)

    def _listed(self, sites: Tensor, inputs: Tensors, hidden: Tensor) -> Tensor:
        """With no lists among the inputs, every move has a logit."""
        layout, moves, (count, head) = self.layout, inputs.get("moves"), hidden.shape
        if layout.has_move_patterns:
            return self._summed(inputs, hidden)
        if not layout.by_cell:
            if moves is None:
                return functional.linear(hidden, self.moves[:, :head], self.moves[:, head])
            rows = functional.embedding(moves, self.moves, sparse=self.has_sparse_gradients)
            return (rows[:, :, :head] * hidden[:, None]).sum(dim=2) + rows[:, :, head]
        # On a GPU, one product for the queries of all planes is quicker than choosing among them.
        table = self.moves.unflatten(0, (-1, head + 1))
        queries = torch.einsum("nh,phw->npw", hidden, table[:, :head]).float() + table[:, head]
        plane, cell, column = (self.places if moves is None else self.places[moves]).unbind(-1)
        each = torch.arange(count, device=hidden.device)[:, None]
        site = self._sites_by_cell(inputs, _owners(inputs))[each, cell]
        padded = functional.pad(sites, (0, 0, 0, 1))
        products = (queries[each, plane, : layout.width] * padded[site]).sum(dim=2)
        return torch.where(site < 0, queries[each, plane, column], products)

    def _summed(self, inputs: Tensors, hidden: Tensor) -> Tensor:
        """From the patterns of the legal moves, which any listed moves must be."""
        rows, legal, head = inputs["move_rows"].long(), inputs["legal_moves"], hidden.shape[1]
        each = functional.linear(hidden, self.moves[:, :head], self.moves[:, head]).float()
        logits = each.gather(1, rows.flatten(1)).view(rows.shape).sum(dim=2)
        logits = functional.pad(logits, (0, inputs.get("moves", legal).shape[1] - rows.shape[1]))
        if "moves" in inputs:
            return logits
        is_legal = (
            torch.arange(legal.shape[1], device=legal.device) < inputs["legal_counts"][:, None]
        )
        dense = logits.new_zeros(len(legal), self.layout.actions)
        return dense.scatter_add(1, legal.long(), logits * is_legal)

    def _trunk(self, inputs: Tensors) -> tuple[Tensor, Tensor]:
        """The sites [M, W] after the last block, and each position's pooled features."""
        rows, is_sparse = inputs["rows"], self.has_sparse_gradients
        used = None if self.layout.by_cell else (rows >= 0).to(self.patterns.dtype)
        x = functional.embedding_bag(
            rows.clamp(min=0), self.patterns, mode="sum", sparse=is_sparse, per_sample_weights=used
        ).relu()
        blocks = cast("Iterable[_SiteBlock]", self.blocks)
        if not self.layout.by_cell:
            for block in blocks:
                x = (x + x @ block.weight + block.bias).relu()
            return x, x
        owners, count = _owners(inputs), len(inputs["starts"]) - 1
        kinds, at_cell = inputs["rows"][:, :LINES], self._sites_by_cell(inputs, owners)
        neighbours = at_cell[owners[:, None, None, None], self.neighbours[inputs["cells"]]]
        for block in blocks:
            sent = functional.pad(x[:, : self.layout.sent], (0, 0, 0, 1))
            heard = (sent[neighbours].sum(dim=3) * block.gates[kinds]).sum(dim=(1, 2))
            x = (x + torch.cat([x, heard], dim=1) @ block.weight + block.bias).relu()
        blank = x.new_zeros(count, x.shape[1])
        summed = blank.index_add(0, owners, x)
        highest = blank.scatter_reduce(0, owners[:, None].expand_as(x), x, "amax")
        return x, torch.cat([(summed * POOL_SCALE + POOL_FLOOR).sqrt(), highest], dim=1)

    def _sites_by_cell(self, inputs: Tensors, owners: Tensor) -> Tensor:
        """[N, cells + 1], with -1 for no site. That picks a row of zeros after the last site."""
        sites = owners.new_full((len(inputs["starts"]) - 1, self.layout.cells + 1), -1)
        sites[owners, inputs["cells"]] = torch.arange(len(owners), device=owners.device)
        return sites

    def _read(self, sites: Tensor, inputs: Tensors, queries: Tensor) -> Tensor:
        """[N, planes * cells], from a query for each plane and then its number for other cells."""
        width, owners = self.layout.width, _owners(inputs)
        planes = queries.shape[1] // (width + 1)
        weights, rest = queries.float().split([planes * width, planes], dim=1)
        products = (weights.unflatten(1, (planes, width))[owners] * sites[:, None]).sum(dim=2)
        board = rest[:, None].repeat(1, self.layout.cells, 1)
        return board.index_put((owners, inputs["cells"].long()), products).mT.flatten(1)


def _owners(inputs: Tensors) -> Tensor:
    """[M]: the position of each site."""
    return torch.repeat_interleave(inputs["starts"].diff(), output_size=len(inputs["rows"]))
