"""Gives a network its ONNX graph through torch's exporter.

An export takes many seconds, so a process does it once, and then puts in each new set of weights.
"""

import io
import json
import logging
import warnings
from contextlib import redirect_stderr
from dataclasses import asdict
from functools import cache

import onnx
import torch
from torch import Tensor, nn

from zerodojo.base.errors import cause_of
from zerodojo.base.faults import own_place
from zerodojo.base.plugins import Plugin
from zerodojo.games.game import Array, Game
from zerodojo.learner.nets.backend import Backend, NotExported
from zerodojo.learner.nets.build import build_net
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.nets.network import Network, sample_observations
from zerodojo.learner.nets.onnx.backend import open_session
from zerodojo.learner.nets.settings import NetSettings


def exported_graph(game: Game, model: StoredModel) -> onnx.ModelProto:
    exported = _export(game, model.code, json.dumps(asdict(model.net)))
    if isinstance(exported, str):
        raise NotExported(f"the network does not run in ONNX: {exported}")
    graph = onnx.load_from_string(exported)
    for tensor in graph.graph.initializer:
        name = tensor.name if model.code else tensor.name.removeprefix("network.")
        if name in model.weights:
            weight = model.weights[name].reshape(tensor.dims)
            tensor.CopyFrom(onnx.numpy_helper.from_array(weight, tensor.name))
    return graph


class ExportedBackend(Backend):
    def __init__(self, game: Game, model: StoredModel) -> None:
        self.observe, self._session = game.observe, open_session(exported_graph(game, model))

    def __call__(self, observations: Array) -> tuple[Array, Array]:
        logits, values = self._session.run(None, {"observations": observations.astype("f4")})
        return logits, values


class _ForPlay(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        return self.network(self.network.inputs_of(observations))[:2]


@cache
def _export(game: Game, code: Plugin | None, settings: str) -> bytes | str:
    """The graph, or the reason that there is none."""
    net = build_net(game, NetSettings(**json.loads(settings)), code=code)
    sample, logged = sample_observations(game).astype("f4"), logging.root.manager.disable
    # The exporter warns of missing libraries, and prints the whole graph when it fails.
    logging.disable()
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            program = torch.onnx.export(
                _ForPlay(net).eval(),
                (torch.from_numpy(sample),),
                input_names=["observations"],
                output_names=["logits", "values"],
                dynamic_shapes=({0: torch.export.Dim("batch")},),
                dynamo=True,
                # Optimising would fold weights together, and they could no longer be replaced.
                optimize=False,
                verbose=False,
            )
        assert program is not None
        open_session(graph := program.model_proto).run(None, {"observations": sample[:1]})
    except Exception as error:  # noqa: BLE001 - the exporter and ONNX Runtime share no error class
        cause = error.__cause__ or error
        return ": ".join(filter(None, (own_place(cause), cause_of(cause))))
    finally:
        logging.disable(logged)
    # The exporter notes the file and the line of every operation.
    for node in graph.graph.node:
        node.ClearField("metadata_props")
    return graph.SerializeToString()
