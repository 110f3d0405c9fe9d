"""Runs a model in torch: on a CPU in fp32, and on a GPU in half precision, by CUDA graphs.

A small network is hundreds of tiny kernels, and launching them takes longer than running them. A
graph launches them all at once, but only for the shapes that it was recorded with.
"""

import threading
from typing import NamedTuple

import torch
from torch import Tensor

from zerodojo.base.cuda import Cuda, pick_device
from zerodojo.base.device import Device, Work
from zerodojo.games.game import Array, Game
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.build import build_net
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.nets.network import Arrays, Network, Outputs, Tensors, predict, to_tensors
from zerodojo.learner.nets.settings import observer

_MOST_GRAPHS = 64


class _Recording(NamedTuple):
    replay: Work
    inputs: Tensors
    outputs: list[Outputs]


class TorchBackend(Backend):
    """Threads may share it: one waits here for the device while another works on its trees."""

    def __init__(self, game: Game, model: StoredModel, device: str = "cpu") -> None:
        self.observe, self.net, self._place = (
            observer(game, model.net),
            model.net,
            pick_device(device),
        )
        self._game, self._code = game, model.code
        self._net = self._build()
        self._spare: Network | None = None
        self._net.adopt_weights(model.weights)
        self.is_half = on_gpu = device == "cuda"
        self._device, self._turn = Cuda() if on_gpu else Device(), threading.Lock()
        # With a row for each legal move or each site, no shape comes twice. A user's code may
        # branch on its data, which a graph cannot.
        is_eager = model.net.is_baseline or model.net.kind in ("sparse", "own")
        self._most_graphs = _MOST_GRAPHS if on_gpu and not is_eager else 0
        self.recordings: dict[tuple[tuple[int, ...], ...], _Recording] = {}

    def adopt(self, model: StoredModel) -> None:
        """Take new weights in place, which keeps the graphs valid."""
        # The slow copy from the host goes to a spare network, so that no thread waits for it.
        self._spare = self._spare or self._build()
        self._spare.adopt_weights(model.weights)
        with self._turn:
            self._net.load_state_dict(self._spare.stored_tensors(), strict=False)

    def leave_half_precision(self) -> None:
        with self._turn:
            self.is_half = False
            self.recordings.clear()

    def in_fp32(self, observations: Array) -> tuple[Array, Array]:
        """Without padding or graphs, so it checks those too."""
        with self._turn, torch.no_grad():
            outputs = predict(self._net, observations)
            return outputs.logits.cpu().numpy(), outputs.values.cpu().numpy()

    def on_planes(self, planes: Tensor, margins: Tensor | None) -> tuple[Tensor, Tensor]:
        """For observations that are on the device already."""
        return self._forward(self._net.inputs_of(planes, margins))[:2]

    def __call__(self, observations: Array) -> tuple[Array, Array]:
        if not self._device.is_parallel:
            return self.in_fp32(observations)
        arrays, count = self._net.encode_padded(observations), len(observations)
        with self._turn, torch.no_grad():
            outputs = self._run(arrays)
            return outputs.logits[:count].cpu().numpy(), outputs.values[:count].cpu().numpy()

    def _build(self) -> Network:
        return build_net(self._game, self.net, code=self._code).to(self._place).eval()

    def _run(self, arrays: Arrays) -> Outputs:
        shapes = tuple(array.shape for array in arrays.values())
        if shapes not in self.recordings:
            inputs, outputs = to_tensors(arrays, self._place), list[Outputs]()
            if len(self.recordings) >= self._most_graphs:
                return self._forward(inputs)
            # They share their memory, as each one's outputs are copied out before another runs.
            first = next((one.replay for one in self.recordings.values()), None)
            replay = self._device.replayed(lambda: outputs.append(self._forward(inputs)), first)
            self.recordings[shapes] = _Recording(replay, inputs, outputs[-1:])
        replay, inputs, outputs = self.recordings[shapes]
        for name, array in arrays.items():
            inputs[name].copy_(self._device.pinned(array), non_blocking=True)
        replay()
        return outputs[0]

    def _forward(self, inputs: Tensors) -> Outputs:
        # A cached cast of the weights would be recorded as a constant, and miss their updates.
        with torch.autocast(self._place.type, torch.float16, self.is_half, cache_enabled=False):
            outputs: Outputs = self._net(inputs)
        return outputs
