"""Finds and loads what a user names as a model or a player."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from zerodojo.actors.inference.chooser import exact_backend
from zerodojo.actors.model_player import Budget, model_player
from zerodojo.actors.players import Player, baseline_player
from zerodojo.actors.search.cache import Predict
from zerodojo.actors.settings import baselines_of
from zerodojo.base.errors import InputError
from zerodojo.games.game import Game
from zerodojo.games.registry import game_names
from zerodojo.learner.nets.model import MODEL_FILE, Model

MAX_MODEL_BYTES = 2**30


def load_model(game: Game, name: str | None, must_fit: bool = False) -> Model:
    """`name` is a model file, a run folder, `untrained`, or `shipped`, which None also means."""
    if name == "untrained":
        return _untrained(game)
    if name in (None, "shipped"):
        if game.name not in game_names():
            raise InputError(f"no model is shipped for {game.name}; name a run or a model file")
        path = Path(__file__).parent.parent / "shipped" / f"{game.name}.safetensors"
    else:
        path = Path(str(name))
    with reading_model(path) as data:
        model = Model.from_bytes(data)
        if model.game not in (game.name, *game.relatives):
            raise InputError(f"the model is for {model.game}, not {game.name}")
        model.net.check(game)
    if must_fit:
        _network(game, model, name)
    return model


@contextmanager
def reading_model(path: Path) -> Iterator[bytes]:
    """The content of a model file, or of a run's. Faults within are told with the file's name."""
    path = path.expanduser()
    try:
        path = path / MODEL_FILE if path.is_dir() else path
        if path.stat().st_size > MAX_MODEL_BYTES or not path.is_file():
            raise InputError(f"a model is a file of at most {MAX_MODEL_BYTES // 2**30} GB")
        yield path.read_bytes()
    except OSError as error:
        raise InputError(f"model {path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def load_network(game: Game, name: str | None) -> Predict:
    return _network(game, load_model(game, name), name)


def _network(game: Game, model: Model, name: str | None) -> Predict:
    try:
        network = exact_backend(game, model)
        logits = network(game.observe(game.reset(1, 1, np.random.default_rng(0))))[0]
        fits = logits.shape == (1, game.policy_size)
    except Exception:  # noqa: BLE001 - ONNX Runtime's errors have no common base
        fits = False
    if not fits:
        raise InputError(f"{name}: the model's weights do not fit its description or this size")
    return network


def load_player(
    game: Game,
    name: str | None,
    budget: Budget,
    rng: np.random.Generator,
    one_game: bool = False,
    explain: bool = False,
) -> Player:
    """`P@N` is `P` with N simulations a move, and no clock."""
    if (own := re.fullmatch(r"(.+)@([0-9]{1,9})", name or "")) and not Path(own[0]).exists():
        name, budget = own[1], Budget.of(int(own[2]), None, 0)
        if name in baselines_of(game):
            raise InputError(f"{name} has no number of simulations to set")
    if name in baselines_of(game):
        return baseline_player(name, game, rng)
    model = load_model(game, name)
    return model_player(game, model, _network(game, model, name), budget, rng, one_game, explain)


def _untrained(game: Game) -> Model:
    """The network that `train` gives the game by default, with random weights."""
    from zerodojo.learner.nets.build import untrained_model  # noqa: PLC0415 - torch is slow to load
    from zerodojo.run.config.loading import default_net  # noqa: PLC0415

    return untrained_model(game, default_net(game))
