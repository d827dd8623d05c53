"""The dupefilter, for Scrapy's scheduler and for scrapy-redis's."""

import logging
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter

from . import compat

logger = logging.getLogger(__name__)


class UrlCanonDupeFilter(BaseDupeFilter):
    """Drops what stock Scrapy would drop, in less time and memory.

    Building it also starts the rest of the add-on, which decides on a page's other spellings as
    they leave the scheduler.
    """

    def __init__(self, crawler: Crawler, previous: BaseDupeFilter | None = None) -> None:
        """``previous`` is the open filter whose place in the scheduler this one takes."""
        from .extension import UrlCanonExtension  # It puts this filter into the scheduler.

        self._extension = extension = UrlCanonExtension.from_crawler(crawler)
        self._key, self._see = extension.keyer.exact_key, extension.store.see
        self._previous = previous
        #: The project's own filter, which sees all that it would see without us.
        self.own = previous if previous and not compat.is_replaced(previous) else None
        if fingerprint := compat.fingerprint_of_filter(self.own):
            extension.keyer.fingerprint = fingerprint

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def from_spider(cls, spider: Spider) -> Self:
        """How scrapy-redis builds its filter."""
        return cls(spider.crawler)

    def request_seen(self, request: Request) -> bool:
        if self.own is None:
            return self._see(self._key(request))
        if self.own.request_seen(request):
            return True
        scheduler = self._extension.scheduler
        if self._see(self._key(request)) and scheduler and not scheduler.drops_nothing:
            scheduler.drops_nothing = True
            logger.info(
                "The project's dupefilter tells equal URLs apart, so it alone decides from now on."
            )
        return False

    def log(self, request: Request, spider: Spider) -> None:
        self._extension.stats.filtered(request)

    def close(self, reason: str) -> Any:
        return self._previous.close(reason) if self._previous else None

    def clear(self) -> None:
        """scrapy-redis calls this to flush, and at close unless SCHEDULER_PERSIST is set."""
        self._extension.end()
        self._extension.store.clear()
        if clear := getattr(self._previous, "clear", None):
            clear()
