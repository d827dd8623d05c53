"""Finding the texts that occur more than once, in little memory."""

import tempfile
from array import array
from collections import Counter
from struct import Struct

from xxhash import xxh3_128_digest

_BUFFERED = 2**21
_SIZE = 16
_EMPTY = xxh3_128_digest(b"")


def _digests(texts: list[str]) -> list[bytes]:
    try:
        return list(map(xxh3_128_digest, map(str.encode, texts)))
    except UnicodeEncodeError:
        return [xxh3_128_digest(text.encode("utf-8", "surrogatepass")) for text in texts]


class Repeats:
    """Deals digests into 256 piles in a temporary file, then counts one pile at a time.

    Unlike a FlagTable it answers only at the end, and in return leaves the counting to C.
    It keeps one byte in memory for each text. An empty text is never counted, and never unique.
    """

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._piles = [bytearray() for _ in range(256)]
        #: For each pile, the start and the size of each of its pieces in the file.
        self._pieces = [array("q") for _ in range(256)]
        #: For each text, the number of its pile.
        self._order = bytearray()
        #: ``finish`` sets these: how many different texts there are, how many of them occur again,
        #: and for each text a 1 if it occurs only once.
        self.distinct = self.repeated = 0
        self.is_unique = b""

    def add_all(self, texts: list[str]) -> None:
        piles, keys = self._piles, _digests(texts)
        for key in keys:
            piles[key[0]] += key
        self._order += b"".join(keys)[::_SIZE]
        if sum(map(len, piles)) > _BUFFERED:
            for pile, pieces in zip(piles, self._pieces, strict=True):
                pieces.extend((self._file.tell(), self._file.write(pile)))
                pile.clear()

    def finish(self) -> None:
        with self._file:
            answers = [iter(self._count(number)) for number in range(256)]
        self.is_unique = bytes(map(next, map(answers.__getitem__, self._order)))
        self._order.clear()

    def _count(self, number: int) -> bytes:
        """For each digest in a pile, a 1 if it occurs only once."""
        pieces, parts = self._pieces[number], []
        for start, size in zip(pieces[::2], pieces[1::2], strict=True):
            self._file.seek(start)
            parts.append(self._file.read(size))
        pile = b"".join([*parts, self._piles[number]])
        self._piles[number].clear()
        keys = Struct(f"{_SIZE}s" * (len(pile) // _SIZE)).unpack(pile)
        counts = Counter(keys)
        counts.pop(_EMPTY, None)
        is_unique = bytes([counts.get(key) == 1 for key in keys])
        self.distinct += len(counts)
        self.repeated += len(counts) - is_unique.count(1)
        return is_unique

    def close(self) -> None:
        self._file.close()
