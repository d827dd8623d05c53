"""WaitingRequests: those that have left the scheduler, and wait for one other request."""

from collections import deque
from collections.abc import Hashable

from scrapy import Request

from ..store.recent import Recent

_QUEUED_URLS = 20_000


class WaitingRequests:
    """A request waits for a twin's answer, or for the best spelling of its page to leave the queue."""

    def __init__(self) -> None:
        self._waiting: dict[Hashable, deque[Request]] = {}
        self._woken: dict[Hashable, None] = {}
        # For the latest URLs in the scheduler, their priorities.
        self._queued: Recent[int, float] = Recent(_QUEUED_URLS)

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def note_queued(self, exact_url: str, request: Request) -> None:
        self._queued.put(hash(exact_url), request.priority)

    def note_popped(self, exact_url: str) -> None:
        self._queued.pop(key := hash(exact_url))
        self.wake(key)

    def waits_for_queued(self, exact_url: str, request: Request) -> bool:
        """Hold a request while another URL is queued, unless that one has a lower priority."""
        priority = self._queued.get(key := hash(exact_url))
        if priority is None or priority < request.priority:
            return False
        self.wait(key, request)
        return True

    def wait(self, key: Hashable, request: Request) -> None:
        self._waiting.setdefault(key, deque()).append(request)
        self._woken.pop(key, None)

    def wake(self, key: Hashable) -> None:
        if key in self._waiting:
            self._woken[key] = None

    def wake_all(self) -> None:
        """For when what the requests wait for may have ended without our being told."""
        self._queued = Recent(_QUEUED_URLS)
        self._woken = dict.fromkeys(self._waiting)

    def take_woken(self) -> Request | None:
        """A request that has waited for another, which may now have ended."""
        for key in self._woken:
            requests = self._waiting[key]
            if len(requests) == 1:
                del self._waiting[key], self._woken[key]
            return requests.popleft()
        return None

    def all(self) -> list[Request]:
        return [request for requests in self._waiting.values() for request in requests]
