"""HeldRequests: those that have left the scheduler and have not yet gone out."""

from collections import deque
from collections.abc import Hashable, Iterator
from itertools import cycle

from scrapy import Request

from ..engine.visit import LAST_LEVEL
from ..store.recent import Recent
from ..store.store import Store

#: One in this many fetches is a postponed request, so that those run in a crawl that never idles.
POSTPONED_SHARE = 20
_QUEUED_PAGES = 10_000
LEVELS = range(1, LAST_LEVEL + 1)


def postponed_topic(level: int) -> str:
    return f"postponed {level}"


class HeldRequests:
    """Requests that wait for a twin's answer stay in this process. The others are in the store."""

    def __init__(self, store: Store[Request]) -> None:
        self._store = store
        self._waiting: dict[Hashable, deque[Request]] = {}
        self._woken: dict[Hashable, None] = {}
        # For each page in the scheduler: the spelling that was queued first, and its priority.
        self._firsts: Recent[int, tuple[int, int]] = Recent(_QUEUED_PAGES)
        self._topics = {level: postponed_topic(level) for level in LEVELS}
        self._turns = cycle(LEVELS)
        self._fetches = 0

    def note_queued(self, page_url: str, request: Request) -> None:
        first = self._firsts.get(hash(page_url))
        if first is None or request.priority > first[1]:
            self._firsts.put(hash(page_url), (hash(request.url), request.priority))

    def waits_for_first(self, page_url: str, request: Request) -> bool:
        """Hold a request whose page is still queued under a spelling that was linked earlier.

        So the first link to a page is the one that is fetched, depth first as well as breadth
        first. A request never waits for one of lower priority.
        """
        key = hash(page_url)
        if (first := self._firsts.get(key)) is None:
            return False
        if first[0] != hash(request.url) and first[1] >= request.priority:
            self.wait(key, request)
            return True
        self._firsts.pop(key)
        self.wake(key)
        return False

    def wait(self, key: Hashable, request: Request) -> None:
        self._waiting.setdefault(key, deque()).append(request)
        self._woken.pop(key, None)

    def wake(self, key: Hashable) -> None:
        if key in self._waiting:
            self._woken[key] = None

    def wake_all(self) -> None:
        """For when what the requests wait for may have ended without our being told."""
        self._firsts = Recent(_QUEUED_PAGES)
        self._woken = dict.fromkeys(self._waiting)

    def free(self, topics: list[str]) -> None:
        """Have the requests that were kept under these topics decided on again."""
        for topic in topics:
            self._store.move(topic, self._topics[1])

    def take_woken(self) -> Request | None:
        """A request that has waited for another, which may now have ended."""
        for key in self._woken:
            requests = self._waiting[key]
            if len(requests) == 1:
                del self._waiting[key], self._woken[key]
            return requests.popleft()
        return None

    def postpone(self, level: int, request: Request) -> None:
        self._store.set_aside(self._topics[level], request)

    def count_fetch(self, was_postponed: bool) -> None:
        self._fetches = 0 if was_postponed else self._fetches + 1

    def take_share(self) -> Request | None:
        """A postponed request if it is their turn. The levels take turns too."""
        if self._fetches >= POSTPONED_SHARE - 1:
            self._fetches = 0
            for _ in LEVELS:
                if request := self.take_postponed(next(self._turns)):
                    return request
        return None

    def levels(self) -> Iterator[int]:
        """The levels that have postponed requests, the best first."""
        return (level for level, topic in self._topics.items() if self._store.has(topic))

    def take_postponed(self, level: int) -> Request | None:
        topic = self._topics[level]
        return self._store.take(topic) if self._store.has(topic) else None

    @property
    def has_waiting(self) -> bool:
        return bool(self._waiting)

    def __bool__(self) -> bool:
        return self.has_waiting or any(self.levels())

    def all_waiting(self) -> list[Request]:
        return [request for requests in self._waiting.values() for request in requests]

    def take_all_postponed(self) -> Iterator[Request]:
        for topic in self._topics.values():
            while request := self._store.take(topic):
                yield request
