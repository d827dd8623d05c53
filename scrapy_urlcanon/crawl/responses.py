"""Responses: tells the engine of each answer, and keeps from a callback what it has had."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from inspect import iscoroutine
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, JsonResponse, Response
from scrapy.http.request import NO_CALLBACK
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.defer import maybe_deferred_to_future
from scrapy.utils.misc import arg_to_iter
from twisted.internet.defer import DeferredLock

from ..content.aliases import declared_aliases
from ..content.page import Body, Page
from ..engine.engine import Engine
from ..engine.visit import Outcome, Visit
from ..url.sites import address_of
from . import compat
from .flights import Flight
from .scheduler import SchedulerWrapper
from .stats import CrawlStats
from .token import TOKEN

DUPLICATE_OF = "urlcanon_duplicate_of"

logger = logging.getLogger("scrapy_urlcanon")


def body_of(response: Response) -> Body | None:
    """None where the body is empty or went to a file."""
    data = getattr(response, "body", b"")
    if not data:
        return None
    if isinstance(response, HtmlResponse | JsonResponse):
        is_html, date = isinstance(response, HtmlResponse), response.headers.get(b"Date") or b""
        return Body(data, "html" if is_html else "json", response.encoding, date)
    return Body(data, "other")


class Responses:
    """Most responses pass straight on. A few get a callback of ours in front of their own.

    That callback may first fetch an earlier page again, to see through the site's noise. It then
    calls the spider's callback, with or without its items, or leaves it out.
    """

    def __init__(
        self,
        crawler: Crawler,
        scheduler: SchedulerWrapper,
        engine: Engine,
        stats: CrawlStats,
        dedupe_items: bool,
    ) -> None:
        self._crawler = crawler
        self._scheduler = scheduler
        self._engine = engine
        self._stats = stats
        self._dedupe_items = dedupe_items
        self._locks: dict[str, DeferredLock] = {}

    def received(self, response: Response, request: Request) -> None:
        flight = self._scheduler.flight_of(request)
        request.meta.pop(DUPLICATE_OF, None)
        # A middleware's download of its own may carry a copy of the token.
        if flight is None or request.url != flight.request.url or request.callback is NO_CALLBACK:
            return
        del request.meta[TOKEN]
        flight.is_answered = True
        visit = flight.visit
        if visit is None or visit.has_ended:
            return
        if response.status == 200 and response.url.partition("#")[0] == visit.url.partition("#")[0]:
            self._take_page(flight, visit, response, request)
        else:
            self._engine.on_failure(visit)
            self._scheduler.after_answer(visit)

    def _take_page(
        self, flight: Flight, visit: Visit, response: Response, request: Request
    ) -> None:
        flight.has_page = True
        body = body_of(response)
        page = body and self._engine.read(visit, body)
        can_repeat = request.method == "GET" and "cached" not in response.flags
        if page and can_repeat and self._engine.doubt(visit, page):
            self._intercept(request, lambda: self._settle_after_repeats(flight, request, page))
            return
        outcome = self._settle(flight, request, page)
        if not outcome.deliver or (outcome.is_repeat and self._dedupe_items):

            async def known() -> Outcome:
                return outcome

            self._intercept(request, known)

    def _settle(self, flight: Flight, request: Request, page: Page | None) -> Outcome:
        visit = flight.visit
        assert visit
        outcome = self._engine.on_response(visit, page)
        if outcome.topic:
            self._scheduler.keep(flight, outcome.topic)
        if outcome.duplicate_of:
            request.meta[DUPLICATE_OF] = outcome.duplicate_of
        if self._stats.report:
            aliases = dict(declared_aliases(visit.url, page.body if page else b""))
            declared = aliases.get("canonical", "")
            self._stats.report.page(
                visit.url, declared, declared or visit.url, outcome.duplicate_of or ""
            )
        self._scheduler.after_answer(visit)
        return outcome

    async def _settle_after_repeats(self, flight: Flight, request: Request, page: Page) -> Outcome:
        """One page of a site at a time, since what it shows often settles the next one's doubt."""
        visit = flight.visit
        assert visit
        site = address_of(visit.page_url)
        lock = self._locks.setdefault(site, DeferredLock())
        await maybe_deferred_to_future(lock.acquire())
        try:
            doubt = self._engine.doubt(visit, page)
            while doubt and doubt.to_repeat:
                body = await self._fetch_again(request, doubt.to_repeat.url)
                self._engine.on_repeat(visit, doubt, body)
            return self._settle(flight, request, page)
        finally:
            lock.release()
            if not lock.locked:
                self._locks.pop(site, None)

    async def _fetch_again(self, like: Request, url: str) -> Body | None:
        """Fetch a URL that the crawl has fetched before, as ``like`` was sent."""
        meta = {
            key: value
            for key, value in like.meta.items()
            if not key.startswith(("redirect_", "retry_", "normalized_url"))
        }
        meta |= {"dont_cache": True, "dont_redirect": True, "dont_retry": True}
        request = like.replace(url=url, meta=meta, callback=NO_CALLBACK, errback=None)
        assert self._crawler.engine is not None
        self._stats.add("repeats")
        try:
            response = await self._crawler.engine.download_async(request)
        except Exception:
            return None
        return body_of(response) if response.status == 200 else None

    def _intercept(self, request: Request, settle: Callable[[], Awaitable[Outcome]]) -> None:
        own = request.callback

        async def callback(response: Response, /, **kwargs: Any) -> Any:
            outcome = Outcome()
            if response.request is request and request.callback is callback:
                request.callback = own
                try:
                    outcome = await settle()
                except Exception:  # No fault of ours may cost the spider a page.
                    logger.exception("Can't compare a page with the earlier ones.")
            if not outcome.deliver:
                return None
            assert self._crawler.spider is not None
            output = (own or compat.default_callback(self._crawler.spider))(response, **kwargs)
            output = await output if iscoroutine(output) else output
            return (
                self._without_items(output) if outcome.is_repeat and self._dedupe_items else output
            )

        request.callback = callback

    async def _without_items(self, output: Any) -> AsyncIterator[Request]:
        async for one in (
            output if hasattr(output, "__aiter__") else as_async_generator(arg_to_iter(output))
        ):
            if isinstance(one, Request):
                yield one
            elif one is not None:
                self._stats.add("duplicate_items")
