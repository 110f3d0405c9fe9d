"""Makes the ONNX file of any model, and checks it against the network that plays."""

import json
from dataclasses import asdict

import numpy as np

from zerodojo.actors.inference.chooser import disagreement, exact_backend, used_outputs
from zerodojo.base.errors import InputError, RunFailed
from zerodojo.games.game import Array, Game
from zerodojo.games.play.moves import typical_states
from zerodojo.games.play.points import typical_points
from zerodojo.games.powers import policy_size
from zerodojo.learner.nets.model import StoredModel, quantised
from zerodojo.learner.nets.onnx.backend import open_session
from zerodojo.learner.nets.onnx.graphs import TWINS
from zerodojo.learner.nets.onnx.layers import Layers
from zerodojo.learner.nets.onnx.table import move_input, pattern_input, table_twin
from zerodojo.learner.nets.settings import observer

_CHECKED_STATES, _TOLERANCE = 16, 0.005


def standalone_onnx(game: Game, model: StoredModel) -> bytes:
    if model.net.is_baseline:
        raise InputError("DQN's mlp or table has no policy, and cannot be exported")
    game = model.rules.as_recorded(game)
    states = typical_states(game, _CHECKED_STATES, np.random.default_rng(0))
    inputs = graph_inputs(game, model, states)
    if model.net.kind in ("own", "constraint"):
        from zerodojo.learner.nets.onnx.exported import exported_graph  # noqa: PLC0415 - torch

        made = exported_graph(game, model)
    else:
        graph, ((name, sample), *_) = Layers(quantised(model.weights)), inputs.items()
        given = graph.input(name, sample.dtype, *sample.shape[1:])
        if model.net.kind == "sparse":
            logits, values = table_twin(graph, game, model.net, given, states)
        else:
            logits, values = TWINS[model.net.kind](graph, game, model.net, given)
        graph.output("logits", logits, None, policy_size(game))
        graph.output("values", values, None, game.players)
        made = graph.model
    facts: dict[str, object] = {
        "game": game.name,
        "typical_points": typical_points(game),
        "model": model.info,
    }
    facts["rules"] = asdict(model.rules)
    made.metadata_props.add(key="zerodojo", value=json.dumps(facts))
    network, found = exact_backend(game, model), open_session(made).run(None, inputs)
    expected = network(network.observe(states))
    if not disagreement(found, expected, used_outputs(game, states)) < _TOLERANCE:
        raise RunFailed("the ONNX graph does not give the network's own answers")
    return made.SerializeToString()


def graph_inputs(game: Game, model: StoredModel, states: Array) -> dict[str, Array]:
    if model.net.kind == "afterstates":
        return {"features": observer(game, model.net)(states)}
    own = pattern_input(game, states) if model.net.kind == "sparse" else None
    moves = move_input(game, states) if model.net.kind == "sparse" else {}
    if own is None:
        return {"observations": game.observe(states).astype("f4")} | moves
    return {"patterns": own} | moves
