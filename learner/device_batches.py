"""Builds AlphaZero's batches on the device, from the replay's records and the game's own rules."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from zerodojo.base.device import Device
from zerodojo.base.errors import one_line
from zerodojo.base.jit import inner_kernel, specialised
from zerodojo.games import powers
from zerodojo.games.game import Array, Game
from zerodojo.games.play.chance import first_turns
from zerodojo.games.rules.game import Rules
from zerodojo.games.rules.rows import apply_symmetry, encode, encode_targets, list_moves, restore
from zerodojo.learner.algorithm import Algorithm
from zerodojo.learner.alphazero import AlphaZero
from zerodojo.learner.nets.network import Network, Tensors
from zerodojo.learner.settings import LearnerJob
from zerodojo.store.episodes import Episodes

_METHODS = "observe", "legal", "legal_lists", "transform", "auxiliary", "from_stored"
TARGET = "target:"
"""It starts the name of a field that has a user's target under each symmetry."""


class HostNeeded(Exception):
    """Says why batches cannot be built on the device."""


class AlphaZeroRecords(AlphaZero):
    """A position also has its board's margin, which a game works out only on the host."""

    def __init__(self, game: Game, job: LearnerJob) -> None:
        super().__init__(game, job.algo, job.policy_width)
        if isinstance(game, powers.BoardSizes):
            self.dtype = np.dtype([*self.dtype.descr, ("margin", "u1")])

    def to_positions(self, episodes: Episodes) -> Array:
        positions, game, lengths = super().to_positions(episodes), self.game, episodes.lengths
        if isinstance(game, powers.BoardSizes):
            lengths = lengths[lengths > 0]
            firsts = powers.from_stored(game, positions["state"][lengths.cumsum() - lengths])
            positions["margin"] = game.board_margins(game.observe(firsts)).repeat(lengths)
        return positions


@inner_kernel
def restore_turned(
    n: int, stored: Array, symmetries: Array, plain: Array, states: Array, scratch: Array
) -> None:
    """The final states come after the others, and so get threads of their own."""
    restore(stored[n], plain[n], scratch[n])
    apply_symmetry(plain[n], symmetries[n % len(symmetries)], states[n], scratch[n])


@inner_kernel
def describe(
    n: int, states: Array, planes: Array, legal: Array, labels: Array, moves: Array, scratch: Array
) -> None:
    """`planes`, `legal` and `labels` come zeroed."""
    encode(states[n], planes[n], scratch[n])
    for slot in range(list_moves(states[n], moves[n], scratch[n])):
        legal[n, moves[n, slot]] = True
    if len(states) > len(planes):
        encode_targets(states[n], states[len(planes) + n], labels[n], scratch[n])


def pack(positions: Array, weights: Array, symmetries: Array | None) -> Array:
    """Bytes [N, ...], for one copy: each position, its weight in the loss, and its symmetry."""
    count = len(positions)
    turns = np.zeros(count, np.int32) if symmetries is None else symmetries.astype(np.int32)
    parts = np.ascontiguousarray(positions), weights.astype(np.float32), turns
    return np.concatenate([part.view(np.uint8).reshape(count, -1) for part in parts], axis=1)


class DeviceBatches:
    """Gives what `AlphaZero.prepare` would, but in shapes that depend only on the batch's size."""

    def __init__(self, algo: Algorithm, job: LearnerJob, device: Device, has_labels: bool) -> None:
        """Raises HostNeeded. It builds one batch, so that any fault of compiling shows now."""
        game = algo.game
        if job.algo.auxiliary_value_share:
            raise HostNeeded("algo.auxiliary_value_share needs the host")
        if job.algo.kind != "alphazero":
            raise HostNeeded("only AlphaZero's are built on the device")
        if not isinstance(game, Rules) or not game.compiles(*_METHODS):
            raise HostNeeded(f"{game.name} is not wholly written as zerodojo.Rules")
        if isinstance(game, powers.CandidateMoves | powers.ImperfectInformation):
            raise HostNeeded(f"{game.name} has imperfect information")
        self._game, self._settings, self._device = game, job.algo, device
        self._state_fields = algo.state_fields
        self._has_labels = has_labels and isinstance(game, powers.AuxiliaryTargets)
        extras = [("weight", "f4"), ("symmetry", "i4")]
        self._dtype = np.dtype([*algo.dtype.descr, *extras])
        images = game.move_symmetries if isinstance(game, powers.Symmetries) else None
        images = np.arange(game.actions)[None] if images is None else images
        self._images = torch.tensor(np.array(images, np.int64), device=device.name)
        self._rooms: dict[int, _Room] = {}
        first = powers.to_stored(game, first_turns(game, 1, 1, np.random.default_rng(0)))
        try:
            room = self._room(job.learner.batch_size)
            room.stored.copy_(torch.tensor(first))
            room.fill()
        except Exception as error:  # Each stage of the compiler has errors of its own.
            raise HostNeeded(
                f"the rules do not run on the device: {one_line(error, 200)}"
            ) from error

    def build(self, net: Network, records: Tensor) -> dict[str, Tensors]:
        """From what `pack` gave. The batch is valid until the next call."""
        settings, room = self._settings, self._room(count := len(records))
        for part, name in zip(room.stored.split(count), self._state_fields, strict=False):
            part.copy_(self._field(records, name))
        room.symmetries.copy_(self._field(records, "symmetry"))
        room.fill()

        moves = self._field(records, "policy_moves").long()
        turned = self._images[room.symmetries[:, None], moves.clamp(min=0)]
        cheapness = torch.where(self._field(records, "cheap"), settings.cheap_policy_weight, 1.0)
        is_sized = isinstance(self._game, powers.BoardSizes)
        margins = self._field(records, "margin") if is_sized else None
        batch = {
            "inputs": net.inputs_of(room.planes, margins),
            "policy": {
                "legal": room.legal,
                "moves": turned.where(moves >= 0, moves),
                "weights": self._field(records, "policy_weights"),
                "weight": cheapness * settings.policy_weight,
            },
            "value": {
                "target": self._field(records, "value"),
                "weight": 1 - self._field(records, "lacks_value")[:, None].float(),
            },
            "sample": {"weight": self._field(records, "weight")},
        }
        for name in (name for name in self._dtype.names or () if name.startswith(TARGET)):
            own = self._field(records, name)[room.rows, room.symmetries]
            batch.setdefault("targets", {})[name.removeprefix(TARGET)] = own
        if self._has_labels:
            is_known = ~room.labels.flatten(1).isnan()
            shares = is_known / is_known.sum(dim=1, keepdim=True).clamp(min=1)
            labels = room.labels.nan_to_num(0).flatten()
            batch["auxiliary"] = room.indices | {"labels": labels, "weight": shares.flatten()}
        return batch

    def _field(self, records: Tensor, name: str) -> Tensor:
        """A copy, since a record's fields are not aligned."""
        field, start = self._dtype.fields[name][:2]  # type: ignore[index]
        kind = torch.from_numpy(np.empty(0, field.base)).dtype
        octets = records.new_empty(len(records), field.itemsize)
        octets.copy_(records[:, start : start + field.itemsize])
        return octets.view(kind).view(len(records), *field.shape)

    def _room(self, count: int) -> "_Room":
        if count not in self._rooms:
            stored_size = self._dtype["state"].shape[0]
            self._rooms[count] = _Room(
                self._game, self._device, count, stored_size, self._has_labels
            )
        return self._rooms[count]


class _Room:
    """The kernels' arrays for one size of batch. They never move, as a graph needs."""

    def __init__(
        self, game: Rules, device: Device, count: int, stored_size: int, has_labels: bool
    ) -> None:
        rows, zeros = count * (1 + has_labels), device.zeros
        sizes = stored_size, game.row_size, game.row_size, max(1, game.scratch_size)
        stored, plain, states, scratch = (zeros((rows, size), game.state_type) for size in sizes)
        symmetries, moves = zeros((count,), np.int64), zeros((count, game.actions), np.int32)
        planes = zeros((count, *game.observation_shape), np.uint8)
        legal = zeros((count, game.actions), np.bool_)
        shape = max(1, powers.auxiliary_planes(game)), *game.observation_shape[1:]
        labels = zeros((count, *shape), np.float32)
        self.kernels: list[tuple[Any, ...]] = [
            (restore_turned, rows, stored, symmetries, plain, states, scratch),
            (describe, count, states, planes, legal, labels, moves, scratch),
        ]
        self._launches = [
            device.launcher(specialised(template, RULES=game.compiled), *arguments)
            for template, *arguments in self.kernels
        ]
        self.stored, self.symmetries, self.planes, self.legal, self.labels = map(
            device.tensor, (stored, symmetries, planes, legal, labels)
        )
        self.rows = torch.arange(count, device=device.name)
        places = torch.arange(self.labels.numel(), device=device.name)
        self.indices = {"places": places, "rows": places // self.labels[0].numel()}

    def fill(self) -> None:
        for output in (self.planes, self.legal, self.labels):
            output.zero_()
        for launch in self._launches:
            launch()
