"""A model as a plain torch module, from observations to logits and values."""

import numpy as np
from torch import Tensor, nn

from zerodojo.base.errors import InputError
from zerodojo.base.onnx_graph import OnnxGraph
from zerodojo.games.game import Array, Game
from zerodojo.games.powers import BoardSizes
from zerodojo.games.powers.move_patterns import MovePatterns
from zerodojo.games.powers.patterns import CellPatterns, Lookups, PatternGraph, Patterns
from zerodojo.learner.nets.build import build_net
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.nets.network import Network, sample_observations, to_tensors
from zerodojo.learner.nets.onnx.backend import open_session


def torch_module(game: Game, model: StoredModel) -> nn.Module:
    if model.net.kind == "afterstates":
        raise InputError("net=afterstates reads whole positions, and not observations")
    network = build_net(game, model.net, code=model.code)
    network.adopt_weights(model.weights)
    return (network if model.code else OnObservations(game, model, network)).eval()


class OnObservations(nn.Module):
    """A built-in `network` takes inputs of its own, such as patterns. This makes them."""

    def __init__(self, game: Game, model: StoredModel, network: Network) -> None:
        super().__init__()
        self.network, self._type = network, sample_observations(game).dtype
        self._reads_planes = model.net.reads_planes and not isinstance(game, BoardSizes)
        picks_patterns = model.net.kind == "sparse" and isinstance(game, Patterns | CellPatterns)
        self._patterns = _PatternFinder(game) if picks_patterns else None

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        if self._reads_planes:
            return self.network(self.network.inputs_of(observations))[:2]
        planes = observations.detach().cpu().float().numpy()
        if self._patterns:
            inputs = self._patterns(planes)._asdict()
        else:
            inputs = self.network.encode_observations(planes.astype(self._type))
        return self.network(to_tensors(inputs, observations.device))[:2]


class _PatternFinder:
    """A game picks its patterns from states, and only its ONNX graph can from observations."""

    def __init__(self, game: Game) -> None:
        self._name, self._session = game.name, None
        if isinstance(game, PatternGraph) and not isinstance(game, MovePatterns):
            graph = OnnxGraph()
            found = game.write_patterns(graph.input("planes", np.float32, *game.observation_shape))
            graph.output("patterns", found.cast(np.float32))
            self._session = open_session(graph.model)

    def __deepcopy__(self, _memo: object) -> "_PatternFinder":
        return self

    def __call__(self, planes: Array) -> Lookups:
        if self._session is None:
            raise InputError(
                f"the table network of {self._name} reads whole positions, and not observations"
            )
        rows = self._session.run(None, {"planes": planes})[0].astype(np.int32)
        if rows.ndim == 2:
            return Lookups(rows, np.empty(0, np.int32), np.arange(len(rows) + 1))
        is_site = rows[:, :, 0] >= 0
        starts = np.append(0, is_site.sum(axis=1).cumsum())
        return Lookups(rows[is_site], is_site.nonzero()[1].astype(np.int32), starts)
