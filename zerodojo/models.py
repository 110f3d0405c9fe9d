"""Finds and loads what a user names as a model or a player."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zerodojo.actors.inference.chooser import BackendChooser, exact_backend
from zerodojo.actors.players import Player, baseline_player, network_player
from zerodojo.actors.search.cache import Predict
from zerodojo.actors.search.settings import MAX_SIMULATIONS
from zerodojo.actors.settings import baselines_of
from zerodojo.base.checks import check_range
from zerodojo.base.errors import InputError
from zerodojo.base.machine import usable_cores
from zerodojo.games.game import Array, Game, random_opening
from zerodojo.games.registry import game_names
from zerodojo.learner.nets.model import MODEL_FILE, Model

MAX_MODEL_BYTES = 2**30
_CALIBRATION_GAMES, _CALIBRATION_MOVES, _CALIBRATION_STATES = 8, 32, 64


class Budget(NamedTuple):
    """Of one move. With both, whichever ends first."""

    simulations: int
    seconds: float | None = None

    @classmethod
    def of(cls, simulations: int | None, seconds: float | None, default: int) -> "Budget":
        check_range("--seconds", seconds, 0.001, 3_600)
        most = default if seconds is None else MAX_SIMULATIONS
        return cls(most if simulations is None else simulations, seconds)


def load_model(game: Game, name: str | None, must_fit: bool = False) -> Model:
    """`name` is a model file, a run folder, `untrained`, or `shipped`, which None also means."""
    if name == "untrained":
        return _untrained(game)
    if name in (None, "shipped"):
        if game.name not in game_names():
            raise InputError(f"no model is shipped for {game.name}; name a run or a model file")
        path = Path(__file__).parent / "shipped" / f"{game.name}.safetensors"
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
    simulations: int,
    seed: list[int],
    one_game: bool = False,
    explain: bool = False,
    seconds: float | None = None,
    threads: int | None = None,
) -> Player:
    """Against the clock it runs in int8 where that agrees, and by default on all cores."""
    rng = np.random.default_rng(seed)
    if name in baselines_of(game):
        return baseline_player(name, game, rng)
    model = load_model(game, name)
    network = _network(game, model, name)
    if seconds is not None:
        if game.hides_things or game.players == 1:
            raise InputError(f"--seconds is not for {game.name}; use --simulations")
        states = typical_states(game, network)
        network = BackendChooser(game, "auto", timed=False).load(model, states)
    threads = threads or (1 if seconds is None else usable_cores())
    return network_player(
        game,
        network,
        simulations,
        one_game=one_game,
        explain=explain,
        seconds=seconds,
        threads=threads,
        rng=rng,
    )


def typical_states(game: Game, network: Predict) -> Array:
    """The same positions every time, from the network's own play, to set int8's ranges by.

    Random positions hold threats that no real game has, and would make the ranges far too wide.
    """
    rng, seen = np.random.default_rng(0), list[Array]()
    starts = game.reset(game.levels, _CALIBRATION_GAMES, rng)
    states = random_opening(game, starts, rng.integers(7, size=len(starts)), rng)
    while len(states) and len(seen) < _CALIBRATION_MOVES:
        seen.append(states)
        logits = network(game.observe(states))[0] + rng.gumbel(size=(len(states), game.actions))
        moves = np.where(game.legal(states), logits, -np.inf).argmax(axis=1)
        states, _, done = game.step(states, moves)
        if len(states := states[~done]):
            states, _, done = game.play_forced(states)
            states = states[~done]
    return rng.permutation(np.concatenate(seen))[:_CALIBRATION_STATES]


def _untrained(game: Game) -> Model:
    """The network that `train` gives the game by default, with random weights."""
    from zerodojo.learner.nets.build import untrained_model  # noqa: PLC0415 - torch is slow to load
    from zerodojo.run.config.loading import default_net  # noqa: PLC0415

    return untrained_model(game, default_net(game))
