"""The presets under `conf`: which one a game or a network gets, and the keys of each network."""

from functools import cache
from pathlib import Path
from typing import Any, cast

from omegaconf import DictConfig, OmegaConf

from zerodojo import conf
from zerodojo.base.errors import InputError
from zerodojo.base.plugins import is_plugin
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import Game
from zerodojo.games.play.points import typical_points
from zerodojo.games.powers import Chance
from zerodojo.games.registry import OPENSPIEL, game_names, is_own
from zerodojo.learner.nets.settings import NetSettings, has_board, table_fits
from zerodojo.run.config.composing import Loader
from zerodojo.run.config.schema import OWN_CODE, Config

CONF = Path(conf.__file__).parent
GROUPS = ("game", "net", "search", "mode", "algo", "reward", "curriculum", "replay", "cluster")
"""In the order in which their presets are applied."""
_UNLISTED_NETWORKS = {
    "own": "own/network",
    "afterstates": "candidates/afterstates",
    "tiles": "candidates/tiles",
}
"""They suit few games, so their files are where `net=glob(*)` does not find them."""
_WITH_HEADS = "conv", "sparse", "constraint", "looped", "tiles", "afterstates"
_WITH_BLOCKS = *_WITH_HEADS, "mlp"
_NETWORKS_WITH = {
    "net.blocks": _WITH_BLOCKS,
    "net.width": _WITH_BLOCKS,
    "net.head_width": _WITH_HEADS,
    "net.planes": ("conv",),
    "net.max_pooling": ("conv",),
    "net.dense_activation": ("conv",),
    "learner.half_width_steps": ("conv",),
    "net.attention_heads": ("constraint",),
    "net.loops": ("looped", "constraint"),
    "learner.table_rate_factor": ("sparse",),
}


def preset_names(group: str) -> list[str]:
    return sorted(file.stem for file in (CONF / group).glob("*.yaml"))


def is_own_code(group: str, name: str) -> bool:
    """Whether `group=name` names a user's network, algorithm or selection rule."""
    is_open = group in OWN_CODE and name not in preset_names(group)
    return is_open and is_plugin(OWN_CODE[group], name)


def is_preset(group: str, name: str) -> bool:
    """A user's own code counts as one."""
    is_users = (group == "game" and is_own(name)) or is_own_code(group, name)
    return is_users or name in preset_names(group)


@cache
def preset(group: str, name: str) -> DictConfig:
    return Loader(str(CONF)).compose_file(f"{group}/{name}")


def game_config(name: str) -> DictConfig:
    """The general defaults, as this preset of a game tunes them."""
    return cast(DictConfig, OmegaConf.merge(OmegaConf.structured(Config), preset("game", name)))


def preset_of(game: Game) -> str:
    """A game that is not built in has no file under `conf`, and takes that of its kind."""
    if game.name in game_names():
        return game.name
    if game.name.startswith(f"{OPENSPIEL}:"):
        return f"own/{OPENSPIEL}_dice" if isinstance(game, Chance) else OPENSPIEL
    if isinstance(game, ExactCoverPuzzle):
        return "own/puzzle"
    return "own/points" if game.players == 1 and typical_points(game) else "own/game"


def default_net(game: Game) -> NetSettings:
    """The network that `train` gives this game."""
    choose_default_network(config := game_config(preset_of(game)), game)
    return cast(NetSettings, OmegaConf.to_object(config.net))


def choose_default_network(config: DictConfig, game: Game) -> None:
    """The table network needs a board, and one whose windows do not make the table too large."""
    if config.net.kind == "sparse" and not has_board(game):
        choose_network(config, "mlp")
    elif config.net.kind == "sparse" and not table_fits(game, config.net.width):
        choose_network(config, "conv")


def choose_network(config: DictConfig, name: str) -> None:
    """Naming the network that the config has already changes nothing."""
    if name == network_name(config.net):
        return
    config.net = NetSettings(name)
    is_for_gpu = config.learner.device == "cuda"
    sizes = config.actors.games, config.learner.batch_size
    if name in _UNLISTED_NETWORKS or name in preset_names("net"):
        config.merge_with(preset("net", _UNLISTED_NETWORKS.get(name, name)))
    if is_for_gpu:
        # The batches in a network's file are sized for a CPU.
        config.actors.games, config.learner.batch_size = sizes


def network_name(net: NetSettings | DictConfig) -> str:
    """As in `net=NAME`. DQN's `value_mlp` is asked for as `mlp`."""
    return "looped" if net.kind == "constraint" and net.loops else net.kind.removeprefix("value_")


def is_idle(net: NetSettings | DictConfig, key: str, value: Any) -> bool:
    """Whether it changes a key that this network does not have."""
    if key not in _NETWORKS_WITH or network_name(net) in _NETWORKS_WITH[key]:
        return False
    section, _, name = key.partition(".")
    return bool(value != getattr(getattr(Config(), section), name))


def refuse_idle(net: DictConfig, changes: dict[str, Any]) -> None:
    for key in (key for key, value in changes.items() if is_idle(net, key, value)):
        if net.kind == "own":
            raise InputError(f"{key} is for built-in networks; yours takes net.params.KEY")
        raise InputError(
            f"net={network_name(net)} has no {key};"
            f" leave it out, or choose net={_NETWORKS_WITH[key][0]}"
        )
