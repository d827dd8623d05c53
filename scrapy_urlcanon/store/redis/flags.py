"""RedisFlags: the table of flags in Redis, behind a cache."""

import struct
from collections.abc import Iterable

from ..flags import NOTE_BITS, SEEN, FlagTable, updated
from .session import Session

#: The cache starts afresh when it has this many keys.
CACHED = 2_000_000

_pack = struct.Struct(">12sHH").pack


class RedisFlags:
    """Has the methods of Flags. The cache holds all but notes, since nothing else is taken back.

    While Redis is away, the cache alone answers.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self.forget()

    def forget(self) -> None:
        self._cache = FlagTable()
        self._size = 0

    def cached(self, key: bytes) -> int:
        return self._cache.get(key)

    def remember(self, key: bytes, flags: int) -> None:
        if self._size >= CACHED:
            self.forget()
        # To add a counted flag that is already there would count it twice.
        if fresh := flags & ~NOTE_BITS & ~self._cache.get(key):
            self._size += not self._cache.add(key, fresh)

    def get(self, key: bytes) -> int:
        answer = self._session.ask("look", key)
        return int(answer[0]) if answer else self._cache.get(key)

    def add(self, key: bytes, flags: int, clear: int = 0) -> int:
        return self._add([(key, flags, clear)])[0]

    def add_all(self, entries: Iterable[tuple[bytes, int]]) -> list[int]:
        entries = list(entries)
        olds = [self._cache.get(key) for key, _ in entries]
        news = [
            at for at, (_, flags) in enumerate(entries) if updated(olds[at], flags, 0) != olds[at]
        ]
        if news:
            for at, old in zip(news, self._add([(*entries[at], 0) for at in news]), strict=True):
                olds[at] = old
        return olds

    def mark_seen(self, key: bytes) -> None:
        self._session.write("add_flags", _pack(key, SEEN, 0))

    def _add(self, entries: list[tuple[bytes, int, int]]) -> list[int]:
        answer = self._session.ask("add_flags", b"".join([_pack(*entry) for entry in entries]))
        olds = []
        for at, (key, flags, clear) in enumerate(entries):
            olds.append(answer[at] if answer else self._cache.get(key))
            self.remember(key, updated(olds[-1], flags, clear))
        return olds
