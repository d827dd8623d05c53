"""Finding the texts that occur more than once, in little memory."""

import re
import tempfile
from array import array
from collections import Counter

from xxhash import xxh3_128_digest

_BUFFERED = 2**21
_DIGEST = re.compile(b".{16}", re.DOTALL)


def digests(texts: list[str]) -> list[bytes]:
    try:
        return list(map(xxh3_128_digest, map(str.encode, texts)))
    except UnicodeEncodeError:
        return [xxh3_128_digest(text.encode("utf-8", "surrogatepass")) for text in texts]


class Repeats:
    """Deals digests into 256 piles in a temporary file, then counts one pile at a time.

    Unlike a FlagTable it answers only at the end, and in return leaves the counting to C.
    """

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._piles = [bytearray() for _ in range(256)]
        #: For each pile, the start and the size of each of its pieces in the file.
        self._pieces = [array("q") for _ in range(256)]
        self.distinct = 0
        self.repeated: set[bytes] = set()

    def add_all(self, texts: list[str]) -> None:
        piles = self._piles
        for key in digests(texts):
            piles[key[0]] += key
        if sum(map(len, piles)) > _BUFFERED:
            for pile, pieces in zip(piles, self._pieces, strict=True):
                pieces.extend((self._file.tell(), self._file.write(pile)))
                pile.clear()

    def finish(self) -> None:
        with self._file as file:
            for pile, pieces in zip(self._piles, self._pieces, strict=True):
                for start, size in zip(pieces[::2], pieces[1::2], strict=True):
                    file.seek(start)
                    pile += file.read(size)
                counts = Counter(_DIGEST.findall(bytes(pile)))
                pile.clear()
                self.distinct += len(counts)
                self.repeated.update([key for key, times in counts.items() if times > 1])

    def once(self, texts: list[str]) -> list[bool]:
        repeated = self.repeated
        return [key not in repeated for key in digests(texts)]

    def close(self) -> None:
        self._file.close()
