"""Self-play that stays on one device: its games, its trees, and its network in torch."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from zerodojo.actors.search.interface import SearchSettings
from zerodojo.actors.selfplay.compiled import CompiledGames
from zerodojo.actors.settings import ActorSettings
from zerodojo.base.cuda import Cuda
from zerodojo.base.device import Device, Work
from zerodojo.base.errors import NotForGpu
from zerodojo.base.timing import WorkCounters
from zerodojo.games.game import Array
from zerodojo.games.play.moves import typical_states
from zerodojo.games.play.points import STEEPNESS, typical_points
from zerodojo.games.powers import BoardSizes
from zerodojo.games.rules.faults import explain
from zerodojo.games.rules.game import Rules
from zerodojo.store.store import ControlState

Forward = Callable[[Tensor, Tensor | None], tuple[Tensor, Tensor]]
"""From planes, and the margins of a game with `BoardSizes`, to logits [N, A] and values."""
_WAVES_A_GRAPH, _SECONDS_A_VISIT = 4, 0.025
"""The host looks in this often: sooner costs its time, and later leaves stopped games waiting."""
_MOST_CELLS, _MEMORY_SHARE, _GAMES_ON_A_CPU = 2**20, 0.25, 256
"""More boards in a wave would not make a GPU faster, but only each game slower."""
_BYTES_A_CELL = 4096
"""What a wide network needs for its activations."""
_TRIAL_GAMES, _TRIAL_SEARCH = 64, {"simulations": 12, "cheap_simulations": 6}
_LEAST_AGREEMENT = 0.8
"""A GPU rounds otherwise, which now and then decides between two moves."""


class ResidentGames(CompiledGames):
    """The host only hands out starts and takes stopped games, while the next waves already run."""

    def __init__(self, game: Rules, *arguments: Any, **options: Any) -> None:
        super().__init__(game, None, *arguments, **options)
        self.planes = self._device.zeros((self._count, *game.observation_shape), np.uint8)
        self._graphs_a_visit = 1
        self._margins = self._device.zeros((self._count,), np.int64)

    def use(self, forward: Forward) -> None:
        """A CUDA graph goes on with weights that change in place, and needs no new call."""
        self._forward, self._waves = forward, None

    def start(self, tracks: Array, states: Array, ages: Array, force_full: Array | bool) -> None:
        if isinstance(game := self._game, BoardSizes):
            self._device.put(self._margins, tracks, game.board_margins(game.observe(states)))
        super().start(tracks, states, ages, force_full)

    def _run_waves(self) -> tuple[Array, int]:
        waves = self._waves or self._record()
        phases = self._device.read(self.table.phases)
        for _ in range(self._graphs_a_visit):
            waves()
        return phases, _WAVES_A_GRAPH * self._graphs_a_visit

    def _evaluation(self) -> Work:
        """From the leaves to the network's answers."""
        device, points = self._device, typical_points(self._game)
        encode = self._launcher(*self.encoding(self.planes))
        planes, moves = device.tensor(self.planes), device.tensor(self.table.moves)
        logits, values = map(device.tensor, self._answers)
        margins = device.tensor(self._margins) if isinstance(self._game, BoardSizes) else None

        @torch.no_grad()
        def evaluate() -> None:
            planes.zero_()
            encode()
            scores, worth = self._forward(planes, margins)
            logits.copy_(scores.gather(1, moves.long()))
            values.copy_(points * (STEEPNESS * worth).sinh() if points else worth)

        return evaluate

    def _record(self) -> Work:
        device = self._device
        advance, evaluate = self._launcher(*self.advancing), self._evaluation()

        def waves() -> None:
            for _ in range(_WAVES_A_GRAPH):
                advance()
                evaluate()

        self._waves = waves
        if device.is_parallel:
            waves()
            # A user's network may branch on its data, which a graph cannot.
            if not device.waits_in(waves):
                self._waves = device.replayed(waves)
            self._graphs_a_visit = self._graphs_between_visits(self._waves)
        return self._waves

    def _graphs_between_visits(self, waves: Work) -> int:
        self._device.read(self.table.plan)
        started = time.perf_counter()
        waves()
        self._device.read(self.table.plan)
        wanted = _SECONDS_A_VISIT / (time.perf_counter() - started)
        return max(1, int(min(wanted, self._waves_a_move / _WAVES_A_GRAPH)))


def games_for(game: Rules, settings: SearchSettings, room: int, device: Device) -> int:
    """As many as fill a GPU, and fit a share of its free memory."""
    if not device.is_parallel:
        return _GAMES_ON_A_CPU
    one = CompiledGames(game, None, settings, ActorSettings(games=1), room, WorkCounters())
    arrays = [array for part in one.advancing[1:4] for array in part]
    cells = game.observation_shape[1] * game.observation_shape[2]
    each = sum(array.nbytes for array in arrays) + _BYTES_A_CELL * cells + 16 * game.actions
    most = min(_MOST_CELLS // max(cells, 32), _MEMORY_SHARE * device.free_bytes() // each)
    return 1 << max(0, int(most).bit_length() - 1)


def checked_device(name: str, game: Rules, settings: SearchSettings, room: int) -> Device:
    """A GPU must first show that it plays this game as the CPU does."""
    if name == "cpu":
        return Device()
    try:
        fault = difference_from_cpu(game, settings, room, device := Cuda())
    except Exception as error:  # noqa: BLE001 - numba-cuda, its linker and the driver each have theirs
        fault = explain(error)
    if fault:
        raise NotForGpu(f"{game.name} does not play on the GPU itself: {fault}")
    return device


def difference_from_cpu(game: Rules, settings: SearchSettings, room: int, device: Device) -> str:
    """Plays from one seed on both. Says what differs, if anything does."""
    settings = replace(settings, **_TRIAL_SEARCH)  # type: ignore[arg-type]
    for what, at_random, least in (("rules", True, 1.0), ("search", False, _LEAST_AGREEMENT)):
        here, there = (_trial(game, settings, room, one, at_random) for one in (Device(), device))
        if here is None or there is None:
            return "its planes differ from those on the CPU"
        if (same := sum(map(bytes.__eq__, here, there))) < least * _TRIAL_GAMES:
            return f"its {what} played {_TRIAL_GAMES - same} of {_TRIAL_GAMES} games unlike the CPU"
    return ""


def _trial(
    game: Rules, settings: SearchSettings, room: int, device: Device, at_random: bool
) -> list[bytes] | None:
    """The record of each game, or None if the planes are wrong. A searched game is kept short."""
    rng, actors = np.random.default_rng(0), ActorSettings(games=_TRIAL_GAMES)
    room = room if at_random else 8
    games = ResidentGames(game, settings, actors, room, WorkCounters(), device=device)
    # Whole numbers, so that this stand-in for a network gives the same on any device.
    weights, factors = (
        torch.tensor(rng.integers(1, 1000, size=size), device=device.name)
        for size in (np.prod(game.observation_shape), game.actions + game.players)
    )

    def forward(planes: Tensor, margins: Tensor | None) -> tuple[Tensor, Tensor]:
        mixed = (planes.flatten(1) * weights).sum(dim=1, keepdim=True) * factors % 1021
        numbers = (mixed - 510).float() / 1024
        return 4 * numbers[:, : game.actions], numbers[:, game.actions :] / 16

    games.use(forward)
    games.at_random, tracks = at_random, np.arange(_TRIAL_GAMES)
    games.start(tracks, typical_states(game, _TRIAL_GAMES, rng), 0 * tracks, False)
    records = [b""] * _TRIAL_GAMES
    while not all(records):
        if played := games.play(ControlState())[1]:
            parts = (np.split(array, played.lengths.cumsum()[:-1]) for array in played.steps[:4])
            for track, *arrays in zip(played.tracks, played.finals, *parts, strict=True):
                records[track] = b"".join(array.tobytes() for array in arrays)
        if not np.array_equal(device.read(games.planes), game.observe(games.positions(tracks))):
            return None
    return records
