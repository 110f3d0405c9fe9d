"""`export`: a model as an ONNX file."""

import os
from pathlib import Path

from zerodojo.actors.inference.standalone import standalone_onnx
from zerodojo.api.models import GameName, Source, game_for, playable
from zerodojo.api.saving import output_path
from zerodojo.base.consent import takes_consent
from zerodojo.base.errors import InputError
from zerodojo.learner.nets.backend import NotExported
from zerodojo.run.files import write_atomically


@takes_consent
def export(
    game: GameName,
    out: str | os.PathLike[str],
    *,
    model: Source = "shipped",
    size: int | None = None,
    rule: str | None = None,
    players: int | None = None,
    trust: bool = False,
    force: bool = False,
) -> Path:
    """Write an ONNX file whose outputs are `logits` and `values`. It runs without zerodojo."""
    path = output_path(out, ".onnx")
    rules = game_for(game, model, size=size, rule=rule, players=players)
    try:
        write_atomically(path, standalone_onnx(rules, playable(rules, model)[0]))
    except NotExported as error:
        raise InputError(str(error)) from None
    return path
