"""Finds and loads what a user names as a model."""

from pathlib import Path

import numpy as np

from zerodojo.actors.inference.chooser import exact_backend
from zerodojo.base.errors import InputError
from zerodojo.base.plugins import PluginError
from zerodojo.games.chance import first_turns
from zerodojo.games.game import Game
from zerodojo.games.powers import Scorings, policy_size
from zerodojo.games.registry import game_names
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.model import StoredModel
from zerodojo.run.model_files import ModelName, naming, read_model, with_code


def load_model(
    game: Game,
    name: ModelName,
    must_fit: bool = False,
    any_params: bool = False,
    net: str | None = None,
) -> StoredModel:
    """`net` names the code of an own network."""
    if name == "untrained":
        return with_code(_untrained(game), net)
    if name in (None, "shipped"):
        if game.name not in game_names():
            raise InputError(f"no model is shipped for {game.name}; name a run or a model file")
        source: Path | StoredModel = shipped_file(game)
    else:
        source = name if isinstance(name, StoredModel) else Path(str(name))
    model = with_code(source, net) if isinstance(source, StoredModel) else read_model(source, net)
    with naming(name):
        model.require_for(game, any_params)
        model.net.check(game)
        if model.net.kind == "own" and model.code is None:
            raise InputError(
                "the model needs the code of its network;"
                " name its run folder, or name the code as in 'MODEL(net=FILE.py)'"
            )
    if must_fit:
        checked_network(game, model, name)
    return model


def shipped_file(game: Game, kind: str = "") -> Path:
    """The game's model for its scoring or of this `kind` if one is shipped, and else its best."""
    folder, name = Path(__file__).parent.parent / "shipped", f"{game.name}.safetensors"
    if isinstance(game, Scorings) and (folder / game.scoring / name).exists():
        return folder / game.scoring / name
    return folder / kind / name if (folder / kind / name).exists() else folder / name


def load_network(game: Game, name: ModelName) -> Backend:
    return checked_network(game, load_model(game, name), name)


def checked_network(game: Game, model: StoredModel, name: ModelName) -> Backend:
    try:
        network = exact_backend(game, model)
        logits = network(network.observe(first_turns(game, 1, 1, np.random.default_rng(0))))[0]
        fits = logits.shape == (1, policy_size(game))
    except PluginError:
        raise
    except Exception:  # noqa: BLE001 - ONNX Runtime's errors have no common base
        fits = False
    with naming(name):
        if not fits:
            raise InputError("the model's weights do not fit its description or this size")
    return network


def _untrained(game: Game) -> StoredModel:
    """The network that `train` gives the game by default, with random weights."""
    from zerodojo.learner.nets.build import untrained_model  # noqa: PLC0415 - torch is slow to load
    from zerodojo.run.config.loading import default_net  # noqa: PLC0415

    return untrained_model(game, default_net(game))
