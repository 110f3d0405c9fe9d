"""An exported network as a player, so that a copy that was quantised or converted can be tested."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx

from zerodojo.actors.inference.standalone import graph_inputs
from zerodojo.actors.play.evaluator import Evaluator, OwnRule, checked_outputs, own_rule
from zerodojo.base.errors import InputError, one_line, prefixed
from zerodojo.games.game import Array, Game
from zerodojo.games.powers.afterstates import Afterstates
from zerodojo.games.versions import RulesRecord
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.nets.onnx.backend import open_session
from zerodojo.learner.nets.settings import NetSettings

_MOST_GB = 1
_TYPES = {"tensor(float16)": np.float16, "tensor(double)": np.float64, "tensor(uint8)": np.uint8}


class OnnxEvaluator(Evaluator):
    """A file with no metadata of ours is taken to be for whichever game it fits."""

    def __init__(self, path: Path, search: OwnRule = None) -> None:
        self.path, self.selection = path, own_rule(search)
        try:
            if path.stat().st_size > _MOST_GB * 2**30 or not path.is_file():
                raise InputError(f"a model is a file of at most {_MOST_GB} GB")
            self.session = open_session(graph := onnx.load(path))
            if text := {one.key: one.value for one in graph.metadata_props}.get("zerodojo"):
                facts = json.loads(text)
                rules = RulesRecord(**facts.get("rules", {}))
                self.recorded = StoredModel(
                    facts["game"], NetSettings(), {}, {**facts["model"]}, rules
                )
        except Exception as error:  # noqa: BLE001 - ONNX and its runtime share no error class
            cause = error.strerror if isinstance(error, OSError) else one_line(error)
            raise InputError(f"{path} cannot be opened as ONNX: {cause}") from None

    def description(self, game: Game) -> StoredModel:
        if not self.recorded:
            return super().description(game)
        with prefixed(self.path):
            self.recorded.require_for(game)
        return self.recorded

    def backend(self, game: Game) -> Backend:
        return _SessionBackend(game, self)


class _SessionBackend(Backend):
    def __init__(self, game: Game, file: OnnxEvaluator) -> None:
        self._game, self._file, self._inputs = game, file, file.session.get_inputs()
        self._table = replace(file.description(game), net=NetSettings("sparse"))
        self._takes_patterns = any(one.name.endswith("patterns") for one in self._inputs)
        self.observe = np.ascontiguousarray if self._takes_patterns else game.observe
        if isinstance(game, Afterstates) and self._inputs[0].name == "features":
            self.observe = game.features
        outputs = [one.name for one in file.session.get_outputs()]
        self._outputs = ["logits", "values"] if {"logits", "values"} <= {*outputs} else outputs

    def __call__(self, observations: Array) -> tuple[Array, Array]:
        first = self._inputs[0]
        if self._takes_patterns:
            inputs = graph_inputs(self._game, self._table, observations)
        else:
            inputs = {first.name: observations.astype(_TYPES.get(first.type, np.float32))}
        try:
            results = self._file.session.run(self._outputs, inputs)
            return checked_outputs(self._game, results, len(observations))
        except Exception as error:  # noqa: BLE001 - ONNX Runtime's errors have no common base
            raise InputError(
                f"{self._file.path} cannot play {self._game.name}: {one_line(error)}"
            ) from None
