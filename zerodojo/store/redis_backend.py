"""Logs as Redis Streams and tables as hashes, under one prefix per run."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.exceptions import AskError, ClusterCrossSlotError, ClusterDownError, MasterDownError
from redis.retry import Retry

from zerodojo.store.backend import OnOutage, StoreBackend, StoreError

_SEQUENCE_BITS = 20
_TIMEOUT_SECONDS, _TRIM_AT_ONCE = 5, 64
_AWAY = (redis.ConnectionError, redis.TimeoutError, redis.ReadOnlyError, MasterDownError)
"""After a failover, the old primary answers as a replica until the client connects again."""


class RedisBackend(StoreBackend):
    """While the server is away, a command is tried again for as long as `on_outage` allows."""

    def __init__(self, url: str, run_id: str, on_outage: OnOutage) -> None:
        self._prefix, self._on_outage = f"zerodojo:{run_id}:", on_outage
        self._denies_info, self._trims_by_id = False, True
        self._client: Any = redis.Redis.from_url(
            url,
            retry=Retry(NoBackoff(), 0),
            socket_connect_timeout=_TIMEOUT_SECONDS,
            socket_timeout=_TIMEOUT_SECONDS,
        )

    def unsafe_setting(self) -> str | None:
        policy = self._memory().get("maxmemory_policy", "noeviction")
        # The volatile policies evict only keys with an expiry, and ours have none.
        if policy == "noeviction" or policy.startswith("volatile-"):
            return None
        return f"its maxmemory-policy is {policy}, not noeviction or volatile-*"

    def memory_limit(self) -> int:
        """In bytes; 0 if it has none, or does not say."""
        return int(self._memory().get("maxmemory", 0))

    def append(self, log: str, payload: bytes) -> int:
        return _cursor(self._call("xadd", self._prefix + log, {"data": payload}))

    def insert(self, log: str, entries: Sequence[tuple[int, bytes]]) -> None:
        """Add another log's entries, under the cursors that they have there."""
        for cursor, payload in entries:
            self._call("xadd", self._prefix + log, {"data": payload}, _entry_id(cursor))

    def copy_table(self, table: str, target: "RedisBackend") -> None:
        scanned = None
        while scanned != 0:
            scanned, values = self._call("hscan", self._prefix + table, scanned or 0)
            target.put(table, values)

    def read(self, log: str, after: int, limit: int) -> list[tuple[int, bytes]]:
        entries = self._call("xrange", self._prefix + log, _entry_id(after + 1), count=limit)
        return [(_cursor(entry_id), fields[b"data"]) for entry_id, fields in entries]

    def trim(self, log: str, through: int) -> None:
        key = self._prefix + log
        if self._trims_by_id:
            try:
                self._call("xtrim", key, minid=_entry_id(through + 1), approximate=False)
                return
            except StoreError as error:
                if "syntax error" not in str(error):
                    raise
                self._trims_by_id = False
        # Redis 6.0 trims only to a length, which other processes change meanwhile.
        while entries := self._call("xrange", key, "-", _entry_id(through), count=_TRIM_AT_ONCE):
            self._call("xdel", key, *(entry_id for entry_id, _ in entries))

    def put(self, table: str, values: Mapping[str, bytes]) -> None:
        if values:
            self._call("hset", self._prefix + table, mapping=values)

    def get(self, table: str, keys: Sequence[str]) -> list[bytes | None]:
        return list(self._call("hmget", self._prefix + table, keys)) if keys else []

    def delete(self, table: str, keys: Sequence[str]) -> None:
        if keys:
            self._call("hdel", self._prefix + table, *keys)

    def erase(self, names: Sequence[str]) -> None:
        self._call("delete", *(self._prefix + name for name in names))

    def close(self) -> None:
        self._client.close()

    def _memory(self) -> dict[str, Any]:
        """Empty for a managed server that denies INFO, or has removed it."""
        try:
            return {} if self._denies_info else dict(self._call("info", "memory"))
        except StoreError as error:
            self._denies_info = isinstance(error.__cause__, redis.ResponseError)
            if not self._denies_info:
                raise
            return {}

    def _call(self, command: str, *arguments: Any, **options: Any) -> Any:
        started, pause = time.monotonic(), 0.05
        while True:
            try:
                return getattr(self._client, command)(*arguments, **options)
            except redis.RedisError as error:
                if not isinstance(error, _AWAY) or isinstance(error, redis.AuthenticationError):
                    raise StoreError(_explain(error)) from error
                self._client.connection_pool.disconnect()
                self._on_outage(time.monotonic() - started, error)
            time.sleep(pause)
            pause = min(1.0, 2 * pause)


def _explain(error: redis.RedisError) -> str:
    if isinstance(error, redis.OutOfMemoryError):
        return "Redis is out of memory; raise its maxmemory, or lower replay.max_mb"
    if isinstance(error, AskError | ClusterCrossSlotError | ClusterDownError):
        return "Redis Cluster is not supported; use a server with cluster mode off"
    if "No space left" in str(error):
        return "Redis cannot write its file: the disk is full"
    return f"Redis: {error}"


def _cursor(entry_id: bytes) -> int:
    milliseconds, sequence = entry_id.split(b"-")
    return int(milliseconds) << _SEQUENCE_BITS | int(sequence)


def _entry_id(cursor: int) -> str:
    return f"{cursor >> _SEQUENCE_BITS}-{cursor % (1 << _SEQUENCE_BITS)}"
