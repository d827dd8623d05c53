"""FlagTable: an exact map from digests to sixteen flags.

One table serves the dupefilter and the stats. A URL that is its own canonical
and normalized form, as most are, thus takes a single entry.
"""

from collections.abc import Iterable, Iterator
from typing import Protocol

from xxhash import xxh3_128_digest

#: 96 bits: the odds of any collision among a billion entries are 1 in 10**11.
DIGEST_SIZE = 12

# Adding a counted flag a second time sets the flag above it.
SOURCE, SOURCE_AGAIN, CANONICAL, CANONICAL_AGAIN, NORMALIZED = 1, 2, 4, 8, 16
COUNTED = SOURCE | CANONICAL
#: A request with this exact key has been let into the queue.
SEEN = 1 << 5
#: The entry of a note holds a number in these bits, and no other flag.
NOTE_SHIFT = 6
NOTE_BITS = 0xFFFF >> NOTE_SHIFT << NOTE_SHIFT


def digest(text: str) -> bytes:
    try:
        return xxh3_128_digest(text.encode())[:DIGEST_SIZE]
    except UnicodeEncodeError:
        return xxh3_128_digest(text.encode("utf-8", "surrogatepass"))[:DIGEST_SIZE]


def updated(old: int, flags: int, clear: int) -> int:
    old &= ~clear
    return old | flags | (old & flags & COUNTED) << 1


class Flags(Protocol):
    """A table of flags, wherever it is kept. A key that was never added has none."""

    def get(self, key: bytes) -> int: ...

    def add(self, key: bytes, flags: int, clear: int = 0) -> int:
        """Clear and set flags in one step, and return those that the entry had."""

    def add_all(self, entries: Iterable[tuple[bytes, int]]) -> list[int]:
        """``add`` for each key with its flags."""


_STORED = DIGEST_SIZE - 1
_RECORD = _STORED + 2
# Smaller buckets are quicker to search, but leave holes in the heap as they grow.
_FULL_BUCKET = 192 * _RECORD
_MAX_BUCKETS = 1 << 16


class FlagTable:
    """Records of 13 bytes, packed into ``bytes`` buckets.

    A digest's last byte picks one of 256 shards and isn't stored. Its first two
    pick the bucket. Shards grow one at a time, so growing never stalls a crawl.
    """

    def __init__(self) -> None:
        self._shards = [[b""] for _ in range(256)]

    def get(self, key: bytes) -> int:
        shard = self._shards[key[_STORED]]
        bucket = shard[(key[0] | key[1] << 8) % len(shard)]
        at = bucket.find(key[:_STORED])
        return 0 if at < 0 else bucket[at + _STORED] << 8 | bucket[at + _STORED + 1]

    def add(self, key: bytes, flags: int, clear: int = 0) -> int:
        shard = self._shards[key[_STORED]]
        index = (key[0] | key[1] << 8) % len(shard)
        bucket = shard[index]
        stored = key[:_STORED]
        at = bucket.find(stored)
        if at < 0:
            shard[index] = b"".join((bucket, stored, flags.to_bytes(2)))
            if len(bucket) > _FULL_BUCKET and len(shard) < _MAX_BUCKETS:
                _spread(shard, len(shard) * 4)
            return 0
        at += _STORED
        old = bucket[at] << 8 | bucket[at + 1]
        new = updated(old, flags, clear)
        if new != old:
            shard[index] = b"".join((bucket[:at], new.to_bytes(2), bucket[at + 2 :]))
        return old

    def add_all(self, entries: Iterable[tuple[bytes, int]]) -> list[int]:
        add = self.add
        return [add(key, flags) for key, flags in entries]

    def dump(self) -> Iterator[tuple[int, bytes]]:
        """Each shard's number with its records."""
        return ((number, b"".join(shard)) for number, shard in enumerate(self._shards))

    def load(self, number: int, records: bytes) -> None:
        """Take back what ``dump`` gave."""
        shard = self._shards[number]
        shard.append(records)
        size, total = 1, sum(map(len, shard))
        while total > size * _FULL_BUCKET * 0.8 and size < _MAX_BUCKETS:
            size *= 4
        _spread(shard, size)


def unpack(number: int, records: bytes) -> Iterator[tuple[bytes, int]]:
    """The digests and flags in a dumped shard."""
    for at in range(0, len(records), _RECORD):
        record = records[at : at + _RECORD]
        yield record[:_STORED] + bytes([number]), int.from_bytes(record[_STORED:])


def pack(key: bytes, flags: int) -> tuple[int, bytes]:
    return key[_STORED], key[:_STORED] + flags.to_bytes(2)


def masked(records: bytes, flags: int) -> bytes:
    """A dumped shard with only these flags, less the entries that have none of them."""
    kept = ((key, old & flags) for key, old in unpack(0, records))
    return b"".join(pack(key, new)[1] for key, new in kept if new)


def _spread(shard: list[bytes], size: int) -> None:
    records = b"".join(shard)
    buckets: list[list[bytes]] = [[] for _ in range(size)]
    for at in range(0, len(records), _RECORD):
        buckets[(records[at] | records[at + 1] << 8) % size].append(records[at : at + _RECORD])
    shard[:] = map(b"".join, buckets)
