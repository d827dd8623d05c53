"""Groups of URLs that stand for one page."""

import heapq
from dataclasses import dataclass

from ...url.display import redact

_KEPT = 100_000
_LISTED = 10_000
_SPELLINGS = 6


@dataclass(slots=True)
class _Group:
    number: int
    spellings: dict[str, int]
    size: int = 1


class Groups:
    """Keeps the first 100,000 groups, each with its size and its first few spellings."""

    def __init__(self) -> None:
        self._groups: dict[str, _Group] = {}
        self.is_whole = True

    def __len__(self) -> int:
        return len(self._groups)

    def add(self, url: str, first: str, first_number: int) -> None:
        """Add ``url`` to the group of ``first``, whose row has that number, or 0 for no row."""
        group = self._groups.get(first)
        if group is None:
            if len(self._groups) >= _KEPT:
                self.is_whole = False
                return
            group = self._groups[first] = _Group(first_number, {first: 1})
        group.size += 1
        if url in group.spellings or len(group.spellings) < _SPELLINGS:
            group.spellings[url] = group.spellings.get(url, 0) + 1

    def largest(self) -> list[tuple[int, int, list[tuple[str, int]]]]:
        """For the page's script: each group's row number, size, and masked URLs with counts."""
        return [
            (group.number, group.size, [(redact(url), n) for url, n in group.spellings.items()])
            for group in heapq.nlargest(_LISTED, self._groups.values(), key=lambda g: g.size)
        ]
