"""ExactFilter: drops what stock Scrapy would drop, in less time and memory."""

import logging
from typing import Any

from scrapy import Request, Spider
from scrapy.dupefilters import BaseDupeFilter

from ..store.store import Store
from . import compat
from .keys import Keyer
from .stats import CrawlStats

logger = logging.getLogger(__name__)


class ExactFilter(BaseDupeFilter):
    """``previous`` is the open filter whose place in the scheduler this one takes."""

    def __init__(
        self,
        keyer: Keyer,
        store: Store[Request],
        stats: CrawlStats,
        previous: BaseDupeFilter | None = None,
    ) -> None:
        self._key, self._see = keyer.exact_key, store.see
        self._store = store
        self._stats = stats
        self._previous = previous
        #: The project's own filter, which sees all that it would see without us.
        self.own = previous if previous and not compat.is_replaced(previous) else None
        #: Set once that filter has let equal URLs through. It alone decides from then on.
        self.is_overruled = False
        if fingerprint := compat.fingerprint_of_filter(self.own):
            keyer.fingerprint = fingerprint

    def request_seen(self, request: Request) -> bool:
        if self.own is None:
            return self._see(self._key(request))
        if self.own.request_seen(request):
            return True
        if self._see(self._key(request)) and not self.is_overruled:
            self.is_overruled = True
            logger.info(
                "The project's dupefilter tells equal URLs apart, so it alone decides from now on."
            )
        return False

    def log(self, request: Request, spider: Spider) -> None:
        self._stats.filtered(request)

    def close(self, reason: str) -> Any:
        return self._previous.close(reason) if self._previous else None

    def clear(self) -> None:
        """scrapy-redis calls this to flush, and at close unless SCHEDULER_PERSIST is set."""
        self._stats.finish()
        self._store.clear()
        if clear := getattr(self._previous, "clear", None):
            clear()
