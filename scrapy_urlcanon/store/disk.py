"""Flags in a temporary database, for crawls whose keys outgrow memory."""

import sqlite3
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from .database import connect
from .flags import pack, unpack, updated


def scratch_database(schema: str) -> sqlite3.Connection:
    """SQLite keeps this in a small cache, spills it to a temporary file and deletes that."""
    database = connect("", isolation_level=None)
    database.executescript(schema)
    return database


class DiskFlagTable:
    """Has the methods of FlagTable, and keeps its entries in a temporary database."""

    def __init__(self) -> None:
        self._db = scratch_database(
            "CREATE TABLE marks (key BLOB PRIMARY KEY, flags INTEGER) WITHOUT ROWID"
        )
        # The entries for which the disk had no room.
        self._unwritten: dict[bytes, int] = {}

    def get(self, key: bytes) -> int:
        if key in self._unwritten:
            return self._unwritten[key]
        row = self._db.execute("SELECT flags FROM marks WHERE key = ?", (key,)).fetchone()
        return int(row[0]) if row else 0

    def add(self, key: bytes, flags: int, clear: int = 0) -> int:
        old = self.get(key)
        if (new := updated(old, flags, clear)) != old:
            try:
                self._db.execute("REPLACE INTO marks VALUES (?, ?)", (key, new))
                self._unwritten.pop(key, None)
            except sqlite3.OperationalError:
                self._unwritten[key] = new
        return old

    def add_all(self, entries: Iterable[tuple[bytes, int]]) -> list[int]:
        return [self.add(key, flags) for key, flags in entries]

    def dump(self) -> Iterator[tuple[int, bytes]]:
        written = self._db.execute("SELECT key, flags FROM marks")
        current = (row for row in written if row[0] not in self._unwritten)
        rows = chain(current, self._unwritten.items())
        while batch := list(islice(rows, 100_000)):
            shards: dict[int, list[bytes]] = {}
            for row in batch:
                number, record = pack(*row)
                shards.setdefault(number, []).append(record)
            yield from ((number, b"".join(records)) for number, records in shards.items())

    def load(self, number: int, records: bytes) -> None:
        with self._db:
            self._db.execute("BEGIN")
            self._db.executemany("REPLACE INTO marks VALUES (?, ?)", unpack(number, records))
