"""What a run keeps in its store. The store is the only way in which its processes talk."""

import json
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from games.errors import InputError
from games.game import Array
from learner.nets.model import Model
from learner.replay.backend import Backend, StoreAddress
from learner.replay.episodes import Episodes
from learner.replay.sqlite_backend import SqliteBackend

FORMAT = 1


@dataclass(frozen=True)
class Orders:
    """From the driver to everyone."""

    level: int = 1
    level_shares: list[float] = field(default_factory=lambda: [1.0])
    """The share of new episodes at each level, from level 1."""
    exploration: float = 1.0
    stop: bool = False


@dataclass(frozen=True)
class Progress:
    """From the learner to everyone."""

    cursor: int = 0
    """The last batch of episodes that it has read."""
    hold_actors: bool = False
    steps: int = 0
    seconds: float = 0.0


@dataclass(frozen=True)
class Signals:
    orders: Orders
    progress: Progress
    weights_version: int
    """0 until the first weights are out."""


class Store:
    def __init__(self, address: StoreAddress) -> None:
        self._backend = _open(address)
        self.identity = self._claim()
        """Tells this store from an earlier one of the same run, whose cursors mean nothing here."""

    def _claim(self) -> str:
        stamp = self._get("stamp")
        if stamp is None:
            stamp = json.dumps({"version": FORMAT, "identity": secrets.token_hex(8)}).encode()
            self._backend.put("run", {"stamp": stamp})
        facts = json.loads(stamp)
        if facts["version"] > FORMAT:
            raise InputError(f"replay format {facts['version']} needs a newer zerodojo")
        return str(facts["identity"])

    def close(self) -> None:
        self._backend.close()

    def add_episodes(self, episodes: Episodes) -> int:
        return self._backend.append("episodes", episodes.to_bytes())

    def read_episodes(self, after: int, limit: int = 64) -> list[tuple[int, Episodes, int]]:
        """Batches past a cursor, each with its own cursor and its size in bytes."""
        entries = self._backend.read("episodes", after, limit)
        return [(cursor, Episodes.from_bytes(data), len(data)) for cursor, data in entries]

    def drop_episodes(self, cursors: Sequence[int]) -> None:
        """Drop the oldest batches, with their priorities."""
        if cursors:
            self._backend.trim("episodes", max(cursors))
            self._backend.delete("priorities", [str(cursor) for cursor in cursors])

    def put_priorities(self, by_cursor: Mapping[int, Array]) -> None:
        values = {str(cursor): row.astype("<f4").tobytes() for cursor, row in by_cursor.items()}
        self._backend.put("priorities", values)

    def get_priorities(self, cursors: Sequence[int]) -> list[Array | None]:
        rows = self._backend.get("priorities", [str(cursor) for cursor in cursors])
        return [None if row is None else np.frombuffer(row, "<f4") for row in rows]

    def put_weights(self, version: int, model: Model) -> None:
        self._backend.put("run", {"weights": model.to_bytes(), "weights_version": b"%d" % version})

    def get_weights(self) -> tuple[int, Model]:
        version, data = self._backend.get("run", ["weights_version", "weights"])
        assert version and data, "asked for weights before any were out"
        return int(version), Model.from_bytes(data)

    def put_untrained(self, model: Model) -> None:
        self._backend.put("run", {"untrained": model.to_bytes()})

    def get_untrained(self) -> Model:
        data = self._get("untrained")
        assert data, "asked for weights before any were out"
        return Model.from_bytes(data)

    def put_checkpoint(self, data: bytes) -> None:
        self._backend.put("run", {"checkpoint": data})

    def get_checkpoint(self) -> bytes | None:
        return self._get("checkpoint")

    def put_orders(self, orders: Orders) -> None:
        self._backend.put("run", {"orders": json.dumps(asdict(orders)).encode()})

    def put_progress(self, progress: Progress) -> None:
        self._backend.put("run", {"progress": json.dumps(asdict(progress)).encode()})

    def signals(self) -> Signals:
        orders, progress, version = self._backend.get(
            "run", ["orders", "progress", "weights_version"]
        )
        return Signals(
            Orders(**json.loads(orders or "{}")),
            Progress(**json.loads(progress or "{}")),
            int(version or 0),
        )

    def forget_last_start(self) -> None:
        """Clear what the processes of an earlier start told each other. The replay stays."""
        self._backend.delete("run", ["progress", "weights_version", "weights", "checkpoint"])
        while self.take_events():
            pass

    def add_event(self, kind: str, **facts: Any) -> None:
        """Tell the driver something."""
        self._backend.append("events", json.dumps({"kind": kind, **facts}).encode())

    def take_events(self) -> list[dict[str, Any]]:
        entries = self._backend.read("events", 0, 10_000)
        if entries:
            self._backend.trim("events", entries[-1][0])
        return [json.loads(data) for _, data in entries]

    def _get(self, key: str) -> bytes | None:
        return self._backend.get("run", [key])[0]


def _open(address: StoreAddress) -> Backend:
    if address.backend == "sqlite":
        return SqliteBackend(address.location, address.run_id)
    from learner.replay.redis_backend import RedisBackend  # noqa: PLC0415 - not always installed

    return RedisBackend(address.location, address.run_id)
