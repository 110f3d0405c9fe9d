"""Logs and tables in one SQLite file, for a machine with no Redis server."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from zerodojo.store.backend import StoreBackend, StoreError

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS logs (cursor INTEGER PRIMARY KEY AUTOINCREMENT, log TEXT, data BLOB);
CREATE INDEX IF NOT EXISTS logs_by_name ON logs (log, cursor);
CREATE TABLE IF NOT EXISTS tables (name TEXT, key TEXT, data BLOB, PRIMARY KEY (name, key));
"""


class SqliteBackend(StoreBackend):
    def __init__(self, path: str, run_id: str) -> None:
        self._path, self._prefix = path, f"{run_id}:"
        try:
            self._database = sqlite3.connect(path, timeout=60, check_same_thread=False)
            self._database.executescript(_SCHEMA)
        except sqlite3.Error as error:
            raise StoreError(f"{path}: {error}") from error

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._database:
                yield self._database
        except sqlite3.Error as error:
            raise StoreError(f"{self._path}: {error}") from error

    def append(self, log: str, payload: bytes) -> int:
        with self._transaction() as database:
            query = "INSERT INTO logs (log, data) VALUES (?, ?)"
            return database.execute(query, (self._prefix + log, payload)).lastrowid or 0

    def read(self, log: str, after: int, limit: int) -> list[tuple[int, bytes]]:
        with self._transaction() as database:
            query = "SELECT cursor, data FROM logs WHERE log = ? AND cursor > ? ORDER BY 1 LIMIT ?"
            return database.execute(query, (self._prefix + log, after, limit)).fetchall()

    def trim(self, log: str, through: int) -> None:
        with self._transaction() as database:
            query = "DELETE FROM logs WHERE log = ? AND cursor <= ?"
            database.execute(query, (self._prefix + log, through))

    def put(self, table: str, values: Mapping[str, bytes]) -> None:
        rows = [(self._prefix + table, key, value) for key, value in values.items()]
        with self._transaction() as database:
            database.executemany("INSERT OR REPLACE INTO tables VALUES (?, ?, ?)", rows)

    def get(self, table: str, keys: Sequence[str]) -> list[bytes | None]:
        with self._transaction() as database:
            marks = ", ".join("?" * len(keys))
            query = f"SELECT key, data FROM tables WHERE name = ? AND key IN ({marks})"
            found = dict(database.execute(query, (self._prefix + table, *keys)))
        return [found.get(key) for key in keys]

    def delete(self, table: str, keys: Sequence[str]) -> None:
        rows = [(self._prefix + table, key) for key in keys]
        with self._transaction() as database:
            database.executemany("DELETE FROM tables WHERE name = ? AND key = ?", rows)

    def erase(self, names: Sequence[str]) -> None:
        rows = [(self._prefix + name,) for name in names]
        with self._transaction() as database:
            database.executemany("DELETE FROM logs WHERE log = ?", rows)
            database.executemany("DELETE FROM tables WHERE name = ?", rows)

    def close(self) -> None:
        self._database.close()
