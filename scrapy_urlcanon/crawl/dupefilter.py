"""The dupefilter, for Scrapy's scheduler and for scrapy-redis's."""

import logging
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter

from .session import Session
from .stores import REPLACED_FILTERS, lineage
from .ticket import DISCARD, TICKET

logger = logging.getLogger(__name__)


class UrlCanonDupeFilter(BaseDupeFilter):
    def __init__(self, crawler: Crawler, previous: BaseDupeFilter | None = None) -> None:
        """``previous`` is the open filter whose place in the scheduler this one takes."""
        self._session = session = Session.of(crawler)
        session.has_filter = True
        self._judge = session.judge
        self._previous = previous
        #: The project's own filter, which sees all that it would see without us.
        self.own = (
            previous if previous and lineage(type(previous))[0] not in REPLACED_FILTERS else None
        )
        self._plain = not (self.own or session.pause or session.report)
        # Older filters state what keeps requests apart by overriding this method.
        method: Any = getattr(self.own, "request_fingerprint", None)
        if method and not method.__module__.startswith(("scrapy.", "scrapy_redis.")):
            session.keyer.fingerprint = lambda request: str(method(request)).encode()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def from_spider(cls, spider: Spider) -> Self:
        """How scrapy-redis builds its filter."""
        return cls(spider.crawler)

    def request_seen(self, request: Request) -> bool:
        judge = self._judge
        if DISCARD in request.meta:
            judge.reason = request.meta[DISCARD]
            return True
        if self._plain:
            return request is not judge.granted and judge.drops(request)
        seen = request is not judge.granted and self._drops(request)
        if not seen and self._session.pause:
            self._session.pause.expect_enqueue()
        return seen

    def _drops(self, request: Request) -> bool:
        session, judge = self._session, self._judge
        if session.report and not session.has_middleware and TICKET not in request.meta:
            session.count(request)
        if self.own is None:
            return judge.drops(request)
        if self.own.request_seen(request):
            return judge.drops_repeat(request)
        # A redirect may come back to a spelling that was held, but not to one that went out.
        if not judge.is_known(request, held=TICKET not in request.meta):
            return judge.drops(request)
        if session.witness.merging:
            session.witness.merging = False
            logger.info(
                "The project's dupefilter tells equal URLs apart, so it alone decides from now on."
            )
        return False

    def log(self, request: Request, spider: Spider) -> None:
        self._session.dropped(request)

    def close(self, reason: str) -> Any:
        result = self._previous.close(reason) if self._previous else None
        if self._session.pause:
            self._session.pause.save()
        return result

    def clear(self) -> None:
        """scrapy-redis calls this to flush, and at close unless SCHEDULER_PERSIST is set."""
        self._session.end()
        self._session.store.clear()
        if clear := getattr(self._previous, "clear", None):
            clear()
