"""Finding the texts that occur more than once, in little memory."""

import heapq
import marshal
import tempfile
from collections import Counter
from operator import itemgetter

from xxhash import xxh3_128_digest

_BUFFERED = 100_000
_LARGEST = 20


def digests(texts: list[str]) -> list[bytes]:
    try:
        return list(map(xxh3_128_digest, map(str.encode, texts)))
    except UnicodeEncodeError:
        return [xxh3_128_digest(text.encode("utf-8", "surrogatepass")) for text in texts]


class Repeats:
    """Deals digests into 256 piles in a temporary file, then counts one pile at a time.

    Unlike Marks it answers only at the end, and in return leaves the counting to C.
    """

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._piles: list[list[bytes]] = [[] for _ in range(256)]
        self._pieces: list[list[int]] = [[] for _ in range(256)]
        self.distinct = 0
        self.repeated: set[bytes] = set()
        #: The most frequent of the repeated digests, with their counts.
        self.largest: list[tuple[bytes, int]] = []

    def add_all(self, texts: list[str]) -> None:
        piles = self._piles
        for key in digests(texts):
            piles[key[0]].append(key)
        if sum(map(len, piles)) > _BUFFERED:
            for pile, pieces in zip(piles, self._pieces, strict=True):
                pieces += self._file.tell(), self._file.write(marshal.dumps(pile, 2))
                pile.clear()

    def finish(self) -> None:
        with self._file as file:
            for pile, pieces in zip(self._piles, self._pieces, strict=True):
                counts = Counter(pile)
                for start, size in zip(pieces[::2], pieces[1::2], strict=True):
                    file.seek(start)
                    counts.update(marshal.loads(file.read(size)))
                pile.clear()
                self.distinct += len(counts)
                again = [item for item in counts.items() if item[1] > 1]
                self.repeated.update(map(itemgetter(0), again))
                self.largest = heapq.nlargest(_LARGEST, self.largest + again, key=itemgetter(1))

    def once(self, texts: list[str]) -> list[bool]:
        repeated = self.repeated
        return [key not in repeated for key in digests(texts)]

    def close(self) -> None:
        self._file.close()
