"""PageTable: the state of each page.

=========  ==========================================  =======================================
State      How a page gets there                       What becomes of another spelling
=========  ==========================================  =======================================
NEW        No request for it has gone out.             It is fetched.
IN_FLIGHT  A request for it has not yet ended.         It waits.
FETCHED    That request was answered with status 200.  It is dropped, after any check that is due.
FAILED     That request ended in any other way.        It is postponed, and then fetched.
=========  ==========================================  =======================================

A FAILED page goes back to IN_FLIGHT with each spelling that is tried. FETCHED is final, unless
unrelated URLs turn out to give that same answer, such as "Please try again later". It is then FAILED.
"""

from enum import IntEnum
from typing import Any

from ..content.duplicates import RECENT_PAGES
from ..learn.sample import Sample
from ..store.flags import digest
from ..store.recent import Recent
from ..store.store import Store

# Marks a key that has a note at some depth, so that a new key takes no search through them all.
_ANY_DEPTH = -1


class PageState(IntEnum):
    """The numbers are stored, but for IN_FLIGHT, which lasts only as long as a claim."""

    NEW = 0
    FAILED = 1
    FETCHED = 2
    #: Fetched by a URL whose listed parameters may well have picked the content.
    FETCHED_IN_DOUBT = 3
    IN_FLIGHT = 4


class PageTable:
    """Keeps each page's state in the store, and the latest fetched pages at hand.

    With a depth limit, each depth has a state of its own, and a page counts as fetched for a
    request only if it was fetched at that request's depth or higher up.
    """

    def __init__(self, store: Store[Any]) -> None:
        self._store = store
        self._at_hand: Recent[bytes, Sample] = Recent(RECENT_PAGES)
        # These two are by a sample's content: unrelated URLs give it, and it has dropped a request.
        self._common: Recent[int, bool] = Recent(RECENT_PAGES)
        self._has_dropped: Recent[int, bool] = Recent(RECENT_PAGES)

    def state(self, key: bytes, depth: int = 0) -> PageState:
        state = PageState(self.noted(key, depth))
        return PageState.IN_FLIGHT if self._store.is_claimed(key) else state

    def noted(self, key: bytes, depth: int) -> int:
        """The highest number under a key, at this depth or higher up."""
        if not depth or not self._store.noted(_at_depth(key, _ANY_DEPTH)):
            return self._store.noted(key)
        return max(self._store.noted(_at_depth(key, above)) for above in range(depth + 1))

    def note(self, key: bytes, depth: int, number: int, sample: Sample | None = None) -> None:
        self._store.note(_at_depth(key, depth), number)
        if depth:
            self._store.note(_at_depth(key, _ANY_DEPTH))
        if sample:
            self._at_hand.put(key, sample)

    def settle(self, sample: Sample, state: PageState) -> None:
        """Take a request that was answered with status 200. Its page's first one stays at hand."""
        if self.is_common(sample):
            self.fail(sample.key, sample.depth)
        elif self.sample(sample.key) is None:
            self.note(sample.key, sample.depth, state, sample)

    def fail(self, key: bytes, depth: int) -> None:
        if not self.noted(key, depth):
            self.note(key, depth, PageState.FAILED)

    def sample(self, key: bytes) -> Sample | None:
        """The request that was noted under a key, if this process has made it lately."""
        return self._at_hand.get(key)

    def is_common(self, sample: Sample) -> bool:
        return bool(self._common.get(sample.content))

    def note_dropped(self, twin: Sample | None) -> None:
        if twin:
            self._has_dropped.put(twin.content, True)

    def note_common(self, *samples: Sample) -> bool:
        """Take requests with unrelated URLs and one answer. True if that had dropped another."""
        content = samples[0].content
        self._common.put(content, True)
        for sample in samples:
            if self.sample(sample.key) is sample:
                self._at_hand.pop(sample.key)
                self._store.note(_at_depth(sample.key, sample.depth), PageState.FAILED)
        has_dropped = bool(self._has_dropped.get(content))
        self._has_dropped.pop(content)
        return has_dropped


def _at_depth(key: bytes, depth: int) -> bytes:
    return digest(f"{key.hex()} at {depth}") if depth else key
