"""Grows a table network's preset with the run's budget, which is its cores times its minutes."""

from typing import Any, NamedTuple

import psutil
from omegaconf import DictConfig, OmegaConf

from zerodojo.base.timing import usable_cores
from zerodojo.games.game import Game
from zerodojo.learner.nets.settings import table_fits
from zerodojo.run.config.schema import DEFAULT_MINUTES

_TUNED_CORE_MINUTES, _LEAST_SCALE, _MOST_SCALE = 100, 2, 500
_ENDLESS_MINUTES = 480
_MEMORY_SHARE = 1 / 8
"""For the replay buffer, which is once in the store and once in the learner."""


class _Growth(NamedTuple):
    power: float
    """Of the budget, as a multiple of the one that the preset was tuned for."""
    step: float
    """The result is a multiple of this."""


_GROWTH = {
    "net.width": _Growth(0.2, 16),
    "net.head_width": _Growth(0.2, 16),
    "search.simulations": _Growth(0.25, 4),
    "search.cheap_simulations": _Growth(0.25, 4),
    "learner.batch_size": _Growth(0.4, 128),
    "learner.learning_rate": _Growth(-0.15, 1e-4),
    "replay.max_mb": _Growth(0.6, 128),
}


def fit_to_budget(config: DictConfig, game: Game, given: dict[str, Any]) -> None:
    """Before the keys in `given` are applied, so that each of them still has the last word."""
    scale = min(_core_minutes(config, given) / _TUNED_CORE_MINUTES, _MOST_SCALE)
    networks = config.net.kind, given.get("net", "sparse"), given.get("net.kind", "sparse")
    if not scale >= _LEAST_SCALE or set(networks) != {"sparse"}:
        return
    width, megabytes = config.net.width, config.replay.max_mb
    for key, (power, step) in _GROWTH.items():
        steps = max(1, round(OmegaConf.select(config, key) * scale**power / step))
        OmegaConf.update(config, key, round(steps * step, 6))
    while config.net.width > width and not table_fits(game, config.net.width):
        config.net.width -= _GROWTH["net.width"].step
    room = int(psutil.virtual_memory().total * _MEMORY_SHARE / 2**20)
    config.replay.max_mb = max(megabytes, min(config.replay.max_mb, room))


def _core_minutes(config: DictConfig, given: dict[str, Any]) -> float:
    """A run that counts its steps has none, so that its settings are those of any machine."""
    asked = config.copy()
    for key in given.keys() & {"stop.minutes", "stop.steps", "cluster.cores", "learner.threads"}:
        OmegaConf.update(asked, key, given[key])
    if asked.stop.steps:
        return 0
    minutes = asked.stop.minutes or DEFAULT_MINUTES
    if given.get("cluster.kind", given.get("cluster")) == "inline":
        cores = max(1, asked.learner.threads)
    else:
        cores = max(usable_cores(), asked.cluster.cores)
    return float(cores * (_ENDLESS_MINUTES if minutes == float("inf") else minutes))
