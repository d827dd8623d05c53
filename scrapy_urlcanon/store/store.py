"""Everything that the workers of one crawl share."""

from collections.abc import Mapping
from typing import Any, Generic, Protocol

from .disk import DiskMarks
from .flags import FlagTable, Marks
from .recent import Recent
from .shelf import Codec, LocalShelf, Shelf, T

#: How many pages are kept, at least, to compare with other spellings.
RECENT_PAGES = 8192
#: Seconds between updates of the stats, and between words with other workers.
TICK = 0.5


class Pages(Protocol):
    """Values are what JSON can hold. Old entries are forgotten."""

    def get(self, key: bytes) -> Any: ...

    def put(self, key: bytes, value: Any) -> None: ...


class Store(Generic[T]):
    """The methods suit a crawl with one worker. A shared store overrides them."""

    marks: Marks
    shelf: Shelf[T]
    pages: Pages
    #: Whether workers with different rules have used this store.
    mixed_rules = False
    shared = False

    def publish(self, event: object) -> None:
        """Tell the other workers."""

    def sync(self, busy: bool) -> list[Any]:
        """Say whether this worker has work in hand, and get what the others published."""
        return []

    def others_busy(self) -> bool:
        return False

    def totals(self, counts: Mapping[str, int]) -> Mapping[str, int]:
        """Take this worker's counts, and give those of all workers."""
        return counts

    def clear(self) -> None:
        """Forget what would outlive this process."""


class LocalStore(Store[T]):
    marks: FlagTable | DiskMarks
    shelf: LocalShelf[T]
    pages: Recent[bytes, Any]

    def __init__(self, codec: Codec[T], on_disk: bool = False) -> None:
        self.marks = DiskMarks() if on_disk else FlagTable()
        self.shelf = LocalShelf(codec)
        self.pages = Recent(RECENT_PAGES)
