"""Runs a model on a GPU, in half precision, by replaying CUDA graphs.

A small network is hundreds of tiny kernels, and launching them takes longer than running them. A
graph launches them all at once, but only for the shapes that it was recorded with.
"""

import threading
from typing import NamedTuple

import torch

from zerodojo.games.game import Array, Game
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.base import Arrays, Outputs, Tensors, to_tensors
from zerodojo.learner.nets.build import build_net
from zerodojo.learner.nets.devices import pick_device
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.nets.settings import observer

_MOST_GRAPHS = 64


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: Tensors
    outputs: Outputs


class CudaBackend(Backend):
    """Threads may share it: one waits here for the card while another works on its trees."""

    def __init__(self, game: Game, model: StoredModel) -> None:
        self.observe = observer(game, model.net)
        self.net, self._device = model.net, pick_device("cuda")
        self._net = build_net(game, model.net, code=model.code).to(self._device).eval()
        self._net.adopt(model.weights)
        self._spare = build_net(game, model.net, code=model.code).to(self._device)
        # With a row for each legal move or each site, no shape comes twice. A user's code may
        # branch on its data, which a graph cannot.
        is_eager = model.net.is_baseline or model.net.kind in ("sparse", "own")
        self._most_graphs = 0 if is_eager else _MOST_GRAPHS
        self._pool = torch.cuda.graph_pool_handle()
        self._card, self.is_half = threading.Lock(), True
        self.recordings: dict[tuple[tuple[int, ...], ...], _Recording] = {}

    def adopt(self, model: StoredModel) -> None:
        """Take new weights in place, which keeps the graphs valid."""
        # The slow copy from the CPU goes to a spare network, so that the card need not wait.
        self._spare.adopt(model.weights)
        with self._card:
            self._net.load_state_dict(self._spare.stored_tensors(), strict=False)

    def leave_half_precision(self) -> None:
        with self._card:
            self.is_half, self._pool = False, torch.cuda.graph_pool_handle()
            self.recordings.clear()

    def in_fp32(self, observations: Array) -> tuple[Array, Array]:
        """Without padding or graphs, so it checks those too."""
        with self._card, torch.no_grad():
            outputs = self._net.predict(observations)
            return outputs.logits.cpu().numpy(), outputs.values.cpu().numpy()

    def __call__(self, observations: Array) -> tuple[Array, Array]:
        arrays, count = self._net.encode_padded(observations), len(observations)
        with self._card, torch.no_grad():
            outputs = self._run(arrays)
            return outputs.logits[:count].cpu().numpy(), outputs.values[:count].cpu().numpy()

    def _run(self, arrays: Arrays) -> Outputs:
        shapes = tuple(array.shape for array in arrays.values())
        if shapes not in self.recordings:
            if len(self.recordings) >= self._most_graphs:
                return self._forward(to_tensors(arrays, self._device))
            self.recordings[shapes] = self._record(to_tensors(arrays, self._device))
        graph, inputs, outputs = self.recordings[shapes]
        for name, array in arrays.items():
            inputs[name].copy_(torch.from_numpy(array).pin_memory(), non_blocking=True)
        graph.replay()
        return outputs

    def _record(self, inputs: Tensors) -> _Recording:
        # Libraries set themselves up on first use, which cannot be recorded.
        warm_up = torch.cuda.Stream()
        warm_up.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(warm_up):
            for _ in range(3):
                self._forward(inputs)
        torch.cuda.current_stream().wait_stream(warm_up)
        graph = torch.cuda.CUDAGraph()
        # One pool serves all graphs, as each one's outputs are copied out before another runs.
        with torch.cuda.graph(graph, pool=self._pool, capture_error_mode="thread_local"):
            outputs = self._forward(inputs)
        return _Recording(graph, inputs, outputs)

    def _forward(self, inputs: Tensors) -> Outputs:
        # A cached cast of the weights would be recorded as a constant, and miss their updates.
        with torch.autocast("cuda", torch.float16, self.is_half, cache_enabled=False):
            outputs: Outputs = self._net(inputs)
        return outputs
