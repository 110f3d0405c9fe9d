"""What a run keeps in its store. Its processes find and tell each other things there."""

import json
import secrets
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

import numpy as np

from zerodojo.base import migrations
from zerodojo.base.errors import InputError
from zerodojo.games.game import Array
from zerodojo.store.backend import OnOutage, StoreAddress, StoreBackend, StoreError, keep_waiting
from zerodojo.store.episodes import Episodes
from zerodojo.store.sqlite_backend import SqliteBackend

FORMAT = 2
_PIECE_BYTES = 16 * 2**20
"""Redis takes no value over 512 MB, and serves nobody else while it copies one."""
_SHELVES = ["checkpoint-0", "checkpoint-1"]
"""Checkpoints use them in turn, so the last one stays whole while the next is written."""
_NAMES = (
    *_SHELVES,
    "episodes",
    "events",
    "pool",
    "priorities",
    "puzzles",
    "records",
    "run",
    "servers",
)
Reference = Literal["untrained", "first"]
"""The models that progress is measured from. They differ only after `run.from_model`."""


@dataclass(frozen=True)
class ControlState:
    """From the driver to everyone."""

    level: int = 1
    level_shares: list[float] = field(default_factory=lambda: [1.0])
    """The share of new episodes at each level, from level 1."""
    exploration: float = 1.0
    stop: bool = False
    epsilon: float = 0.0
    """The chance of a random move, for an algorithm that explores so."""
    learner_cores: int = 0
    """The most that the learner may take from the actors. With 0, the split is fixed."""
    servers: int = 0
    """How many inference servers there should be."""
    exchange_seconds: float = 0.0
    """For how long an actor plays between two visits to the store."""


@dataclass(frozen=True)
class Progress:
    """From the learner to everyone."""

    cursor: int = 0
    """The last batch of episodes that it has read."""
    hold_actors: bool = False
    steps: int = 0
    seconds: float = 0.0
    cores: int = 0
    """Those that it has taken from the actors for now. So many of them rest."""
    recorded: int | None = None
    """While it trains on recorded games, the positions that it has drawn. No actor plays then."""


@dataclass(frozen=True)
class Signals:
    control: ControlState
    progress: Progress
    weights_version: int
    """0 until the first weights are out."""


@dataclass(frozen=True)
class ServerAddress:
    """Where an inference server listens, and the key that it wants to hear first."""

    host: str
    port: int
    key: str = field(repr=False)


class Store:
    READ_AT_ONCE = 64

    def __init__(self, address: StoreAddress, on_outage: OnOutage = keep_waiting) -> None:
        self._address, self._on_outage = address, on_outage
        self._backend = _open(address, on_outage)
        self._sender, self._sent = secrets.token_hex(4), 0
        self._heard: dict[str, int] = {}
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

    def twin(self) -> "Store":
        """Another connection, for another thread."""
        return Store(self._address)

    def check(self) -> None:
        """Raise if the store has lost the run's data, or is now set up so that it may."""
        if fault := self._backend.unsafe_setting():
            raise StoreError(f"Redis would drop episodes: {fault}")
        if json.loads(self._get("stamp") or "{}").get("identity") != self.identity:
            raise StoreError("the store has lost this run's data, as if it had been emptied")

    def erase(self) -> None:
        """Delete all that the run has stored."""
        self._backend.erase(_NAMES)

    def copy_to(self, run_id: str, through: int) -> None:
        """Give another run in the same Redis this one's replay, up to a cursor.

        The cursors and the identity stay, so that a checkpoint of this run fits the copy.
        """
        source: Any = self._backend
        target: Any = _open(replace(self._address, run_id=run_id), self._on_outage)
        with closing(target):
            try:
                # The episodes come first, as a run that goes on drops its oldest meanwhile.
                after = 0
                while entries := [
                    one
                    for one in source.read("episodes", after, self.READ_AT_ONCE)
                    if one[0] <= through
                ]:
                    target.insert("episodes", entries)
                    after = entries[-1][0]
                    target.put(
                        "priorities", _found(source, "priorities", [*map(str, dict(entries))])
                    )
                source.copy_table("puzzles", target)
                target.put("run", _found(source, "run", ["stamp", "first", "inherited"]))
            except BaseException:
                target.erase(_NAMES)
                raise

    def close(self) -> None:
        self._backend.close()

    def add_episodes(self, episodes: Episodes) -> int:
        return self._backend.append("episodes", episodes.to_bytes())

    def read_episodes(
        self, after: int, limit: int = READ_AT_ONCE
    ) -> list[tuple[int, Episodes, int]]:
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

    def put_weights(self, version: int, model: bytes) -> None:
        self._backend.put("run", {"weights": model, "weights_version": b"%d" % version})

    def get_weights(self) -> tuple[int, bytes]:
        version, data = self._backend.get("run", ["weights_version", "weights"])
        assert version and data, "asked for weights before any were out"
        return int(version), data

    def put_model(self, name: Reference, model: bytes) -> None:
        self._backend.put("run", {name: model})

    def get_model(self, name: Reference) -> bytes:
        """A run that was resumed into an empty store no longer has its first weights."""
        data = self._get(name) or self._get("untrained")
        assert data, "asked for weights before any were out"
        return data

    def put_pool(self, record: bytes, joined: Mapping[int, bytes], left: Sequence[int]) -> None:
        """The evaluator's record of its pool, and the models of new members, by their steps."""
        for steps, model in joined.items():
            self._backend.put("pool", {str(steps): model})
        self._backend.put("pool", {"record": record})
        if left:
            self._backend.delete("pool", [str(steps) for steps in left])

    def get_pool(self) -> bytes | None:
        return self._backend.get("pool", ["record"])[0]

    def get_member(self, steps: int) -> bytes | None:
        return self._backend.get("pool", [str(steps)])[0]

    def erase_pool(self) -> None:
        self._backend.erase(["pool"])

    def put_puzzles(self, shelf: int, data: bytes) -> None:
        self._backend.put("puzzles", {str(shelf): data})

    def get_puzzles(self, shelves: int) -> list[bytes | None]:
        """The bred puzzles on each shelf."""
        return self._backend.get("puzzles", [*map(str, range(shelves))])

    def put_records(self, shards: Mapping[str, bytes]) -> None:
        self._backend.put("records", shards)

    def get_records(self, names: Sequence[str]) -> list[bytes | None]:
        return self._backend.get("records", names)

    def drop_records(self, names: Sequence[str]) -> None:
        self._backend.delete("records", names)

    def put_inherited(self, cursor: int) -> None:
        """The episodes up to this cursor were played in another run."""
        self._backend.put("run", {"inherited": b"%d" % cursor})

    def get_inherited(self) -> int:
        return int(self._get("inherited") or 0)

    def put_checkpoint(self, data: bytes) -> None:
        in_use = json.loads(self._get("checkpoint_pieces") or "{}").get("shelf")
        shelf, other = _SHELVES[::-1] if in_use == _SHELVES[0] else _SHELVES
        # A writer that died may have left pieces here.
        self._backend.erase([shelf])
        keys = []
        for start in range(0, len(data), _PIECE_BYTES):
            keys.append(secrets.token_hex(8))
            self._backend.put(shelf, {keys[-1]: data[start : start + _PIECE_BYTES]})
        index = json.dumps({"shelf": shelf, "keys": keys}).encode()
        self._backend.put("run", {"checkpoint_pieces": index})
        self._backend.erase([other])

    def get_checkpoint(self) -> bytes | None:
        """If a newer one replaces it meanwhile, that one is read."""
        tried = None
        while (index := self._get("checkpoint_pieces")) != tried:
            facts, tried = json.loads(index or '{"keys": []}'), index
            pieces = [self._backend.get(facts["shelf"], [key])[0] for key in facts["keys"]]
            if pieces and all(pieces):
                return b"".join(filter(None, pieces))
        if tried:
            raise StoreError("the store has lost a part of the newest checkpoint")
        return None

    def put_server(self, index: int, address: ServerAddress) -> None:
        self._backend.put("servers", {str(index): json.dumps(asdict(address)).encode()})

    def get_servers(self) -> list[ServerAddress | None]:
        """None for one that has not started. One that has died keeps its address."""
        keys = [*map(str, range(self.signals().control.servers))]
        found = self._backend.get("servers", keys)
        return [ServerAddress(**json.loads(one)) if one else None for one in found]

    def put_control(self, control: ControlState) -> None:
        self._backend.put("run", {"orders": json.dumps(asdict(control)).encode()})

    def put_progress(self, progress: Progress) -> None:
        self._backend.put("run", {"progress": json.dumps(asdict(progress)).encode()})

    def signals(self) -> Signals:
        control, progress, version = self._backend.get(
            "run", ["orders", "progress", "weights_version"]
        )
        return Signals(
            ControlState(**json.loads(control or "{}")),
            Progress(**json.loads(progress or "{}")),
            int(version or 0),
        )

    def forget_last_start(self) -> None:
        """Clear what the processes of an earlier start told each other. The replay stays."""
        told = "progress", "weights_version", "weights", "checkpoint_pieces"
        self._backend.delete("run", (*told, *migrations.OLD_RUN_FIELDS))
        self._backend.erase(["servers"])
        self._backend.erase(["records"])
        while self.take_events():
            pass

    def add_event(self, kind: str, **facts: Any) -> None:
        """Tell the driver something."""
        self._sent += 1
        message = self._sender, self._sent, {"kind": kind, **facts}
        self._backend.append("events", json.dumps(message).encode())

    def take_events(self) -> list[dict[str, Any]]:
        entries = self._backend.read("events", 0, 10_000)
        if entries:
            self._backend.trim("events", entries[-1][0])
        events = []
        for sender, number, event in (json.loads(data) for _, data in entries):
            # A client that lost the reply to a write sends it again.
            if number > self._heard.get(sender, 0):
                self._heard[sender] = number
                events.append(event)
        return events

    def _get(self, key: str) -> bytes | None:
        return self._backend.get("run", [key])[0]


def _found(backend: StoreBackend, table: str, keys: Sequence[str]) -> dict[str, bytes]:
    return {key: one for key, one in zip(keys, backend.get(table, keys), strict=True) if one}


def _open(address: StoreAddress, on_outage: OnOutage) -> StoreBackend:
    if address.backend == "sqlite":
        return SqliteBackend(address.location, address.run_id)
    from zerodojo.store.redis_backend import RedisBackend  # noqa: PLC0415 - SQLite needs none of it

    return RedisBackend(address.location, address.run_id, on_outage)
