"""Shelves: requests that were set aside and may yet be needed, by topic."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Generic, NamedTuple, Protocol, TypeVar

from .disk import scratch_database

T = TypeVar("T")
IN_MEMORY = 2000
_BATCH = 500


class Codec(NamedTuple, Generic[T]):
    #: Gives None for an item that can't be stored.
    encode: Callable[[T], bytes | None]
    #: Gives None for an item that can no longer be built.
    decode: Callable[[bytes], T | None]


class Shelf(Protocol[T]):
    def put(self, topic: str, item: T) -> bool:
        """False where the item can't be kept, and so must not be dropped."""

    def take(self, topic: str) -> Iterator[T]:
        """Remove and yield the items that the topic has now, the oldest first."""

    def take_last(self, topic: str) -> T | None: ...

    def topics(self, prefix: str) -> Iterator[str]: ...


class LocalShelf(Generic[T]):
    """The first items stay in memory as they are. The rest go to a temporary database."""

    def __init__(self, codec: Codec[T]) -> None:
        self._codec = codec
        self._memory: dict[str, list[T]] = {}
        self._size = 0
        self._db: sqlite3.Connection | None = None

    def put(self, topic: str, item: T) -> bool:
        if self._size < IN_MEMORY and self._db is None:
            self._memory.setdefault(topic, []).append(item)
            self._size += 1
            return True
        if (data := self._codec.encode(item)) is not None:
            with suppress(sqlite3.OperationalError):  # A full disk.
                self.load(topic, data)
                return True
        return False

    def load(self, topic: str, data: bytes) -> None:
        if self._db is None:
            self._db = scratch_database(
                "CREATE TABLE shelf (id INTEGER PRIMARY KEY AUTOINCREMENT, topic TEXT, data BLOB);"
                "CREATE INDEX by_topic ON shelf (topic)"
            )
        self._db.execute("INSERT INTO shelf (topic, data) VALUES (?, ?)", (topic, data))

    def take(self, topic: str) -> Iterator[T]:
        last = self._db.execute("SELECT max(id) FROM shelf").fetchone()[0] if self._db else None
        items = self._memory.pop(topic, ())
        self._size -= len(items)
        yield from items
        while last and (rows := self._take(topic, f"AND id <= {last} ORDER BY id LIMIT {_BATCH}")):
            yield from (item for data in rows if (item := self._codec.decode(data)) is not None)

    def take_last(self, topic: str) -> T | None:
        if rows := self._take(topic, "ORDER BY id DESC LIMIT 1"):
            return self._codec.decode(rows[0])
        if topic not in self._memory:
            return None
        self._size -= 1
        items = self._memory[topic]
        if len(items) == 1:
            del self._memory[topic]
        return items.pop()

    def _take(self, topic: str, which: str) -> list[bytes]:
        if self._db is None:
            return []
        query = f"SELECT id, data FROM shelf WHERE topic = ? {which}"
        rows = self._db.execute(query, (topic,)).fetchall()
        self._db.executemany("DELETE FROM shelf WHERE id = ?", [row[:1] for row in rows])
        return [data for _, data in rows]

    def topics(self, prefix: str) -> Iterator[str]:
        yield from [topic for topic in self._memory if topic.startswith(prefix)]
        query = "SELECT min(topic) FROM shelf WHERE topic > ?"
        topic = prefix
        while self._db and (topic := self._db.execute(query, (topic,)).fetchone()[0]):
            if not topic.startswith(prefix):
                return
            if topic not in self._memory:
                yield topic

    def dump(self) -> Iterator[tuple[str, bytes | None]]:
        for topic, items in self._memory.items():
            yield from ((topic, self._codec.encode(item)) for item in items)
        if self._db:
            yield from self._db.execute("SELECT topic, data FROM shelf ORDER BY id")
