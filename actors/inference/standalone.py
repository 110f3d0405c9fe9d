"""Makes the ONNX file of any model, and checks it against the network that plays."""

import json

import numpy as np
import onnx

from zerodojo.actors.inference.chooser import disagreement, exact_backend, used_outputs
from zerodojo.base.errors import InputError, RunFailed
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import Array, Game
from zerodojo.games.moves import typical_states
from zerodojo.games.points import typical_points
from zerodojo.games.powers import policy_size
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.nets.onnx.builder import GraphBuilder
from zerodojo.learner.nets.onnx.constraint import write_constraint_net
from zerodojo.learner.nets.onnx.graphs import graph_for
from zerodojo.learner.nets.onnx.runtime import open_session
from zerodojo.learner.nets.onnx.table import table_input, write_table_net

_CHECKED_STATES, _TOLERANCE = 16, 0.005


def standalone_onnx(game: Game, model: StoredModel) -> bytes:
    if model.net.is_baseline:
        raise InputError("DQN's mlp or table has no policy, and cannot be exported")
    game = model.rules.as_recorded(game)
    made = _of_own_network(game, model) if model.code else _of_built_in(game, model)
    facts = {"game": game.name, "typical_points": typical_points(game), "model": model.info}
    onnx.helper.set_model_props(made, {"zerodojo": json.dumps(facts)})
    data: bytes = made.SerializeToString()
    states = typical_states(game, _CHECKED_STATES, np.random.default_rng(0))
    logits, values = open_session(data).run(None, inputs_of(game, model, states))
    network = exact_backend(game, model)
    expected = network(network.observe(states))
    if not disagreement((logits, values), expected, used_outputs(game, states)) < _TOLERANCE:
        raise RunFailed("the ONNX graph does not give the network's own answers")
    return data


def inputs_of(game: Game, model: StoredModel, states: Array) -> dict[str, Array]:
    own = table_input(game, states) if model.net.kind == "sparse" else None
    return {"observations": game.observe(states).astype("f4")} if own is None else {"patterns": own}


def _of_own_network(game: Game, model: StoredModel) -> onnx.ModelProto:
    from zerodojo.learner.nets.onnx.exported import exported_graph  # noqa: PLC0415 - loads torch

    made = exported_graph(game, model)
    # The exporter notes the file and the line of every operation.
    for node in made.graph.node:
        node.ClearField("metadata_props")
    return made


def _of_built_in(game: Game, model: StoredModel) -> onnx.ModelProto:
    graph = GraphBuilder(model.weights)
    if model.net.kind == "sparse":
        outputs = write_table_net(graph, game, model)
    elif model.net.kind == "constraint":
        assert isinstance(game, ExactCoverPuzzle)
        outputs = write_constraint_net(graph, game, model)
    else:
        graph = _FromObservations(game, model)
        outputs = graph_for(game, model.net).write(graph)
    values = graph.op("Expand", outputs[1], graph.constant([1, game.players]))
    made = onnx.load_from_string(graph.serialize([]))
    widths = {"logits": policy_size(game), "values": game.players}
    for (name, width), result in zip(widths.items(), (outputs[0], values), strict=True):
        made.graph.node.append(onnx.helper.make_node("Identity", [result], [name]))
        kind = onnx.TensorProto.FLOAT
        made.graph.output.append(onnx.helper.make_tensor_value_info(name, kind, [None, width]))
    return made


class _FromObservations(GraphBuilder):
    """Cuts the inputs that a network's twin asks for out of the observations."""

    def __init__(self, game: Game, model: StoredModel) -> None:
        super().__init__(model.weights)
        self._observations = super().input("observations", np.float32, *game.observation_shape)

    def input(self, name: str, dtype: object, *shape: int | None) -> str:
        if name == "counts":
            return self.op("Flatten", self.take(self._observations, -1, axis=1))
        return self.take(self._observations, np.arange(shape[0] or 0), axis=1)
