"""The downloader middleware: a second look at queued requests, and word of failures."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler

from .session import Session
from .ticket import DISCARD, TICKET


class UrlCanonGate:
    def __init__(self, crawler: Crawler) -> None:
        self._session = Session.of(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> Request | None:
        session = self._session
        if (
            not session.witness.ledger.confirmed
            or TICKET not in request.meta
            or request.dont_filter
        ):
            return None
        if not session.judge.drops_queued(request):
            return None
        # IgnoreRequest would reach the errback. This goes back to the dupefilter instead.
        return request.replace(meta={**request.meta, DISCARD: session.judge.reason})

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._session.answers.failed(request)
