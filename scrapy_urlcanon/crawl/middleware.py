"""The spider middleware: counts, rewrites, and drops known requests early."""

from collections.abc import AsyncIterator
from typing import Any

from pydispatch.dispatcher import getAllReceivers, liveReceivers
from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter
from scrapy.http import Response
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware
from scrapy.spiders import CrawlSpider, Rule
from scrapy.utils.conf import build_component_list

from ..url.parts import DEFAULT_PORTS, InvalidURL, split
from .dupefilter import UrlCanonDupeFilter
from .keys import is_ours
from .links import OUTLOOKS, Outlook, cached
from .session import Session
from .stores import REDIS_SCHEDULER, lineage
from .ticket import ORIGINAL, TICKET

_KNOWN_SCHEDULERS = {"scrapy.core.scheduler.Scheduler", REDIS_SCHEDULER}


class UrlCanonMiddleware(BaseSpiderMiddleware):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._session = Session.of(crawler)
        self._session.has_middleware = True
        self._session.config.normalizer.cache_keys()
        self._drops_early = False
        self._outlook: Outlook | None = None
        crawler.signals.connect(self._opened, signals.spider_opened)

    def _opened(self, spider: Spider) -> None:
        for rule in _rules_of(spider):
            rule.link_extractor = cached(rule.link_extractor)
        engine: Any = self.crawler.engine
        scheduler = getattr(engine, "scheduler", None)
        if scheduler is None:  # Scrapy 2.14 has no public name for it.
            scheduler = engine._slot.scheduler
        dupefilter = getattr(scheduler, "df", None)
        if dupefilter is None or type(dupefilter) is BaseDupeFilter:
            return
        if not isinstance(dupefilter, UrlCanonDupeFilter):
            dupefilter = scheduler.df = UrlCanonDupeFilter(self.crawler, dupefilter)
        # Only where no code of the project's could tell, or might yet change a request.
        certain = (
            type(dupefilter) is UrlCanonDupeFilter
            and dupefilter.own is None
            and lineage(type(scheduler))[0] in _KNOWN_SCHEDULERS
            and not list(getAllReceivers(self.crawler, signals.request_dropped))
        )
        paths = build_component_list(self.crawler.settings.getwithbase("SPIDER_MIDDLEWARES"))
        names = [lineage(path)[0] for path in paths]
        foreign = [name for name in names if not name.startswith("scrapy.")]
        ours = lineage(type(self))[:1]
        self._drops_early = certain and foreign[:1] == ours
        if self._session.keyer.fingerprint:
            # Any later middleware, or a receiver, may change the headers or meta that it reads.
            receivers = liveReceivers(getAllReceivers(self.crawler, signals.request_scheduled))
            self._drops_early &= names[:1] == ours and all(
                getattr(receiver, "__module__", "").startswith("scrapy.") for receiver in receivers
            )
        elif certain:
            self._outlook = self._foresee(spider, alone=len(foreign) == 1)

    def _foresee(self, spider: Spider, alone: bool) -> Outlook:
        """``alone`` says that the project has no spider middleware of its own."""
        session, plain = self._session, Rule()
        normalizer = session.config.normalizer
        hooked = [
            rule.link_extractor
            for rule in _rules_of(spider)
            if (rule.process_links, rule.process_request)
            != (plain.process_links, plain.process_request)
        ]
        alone &= getattr(type(spider), "_build_request", None) is CrawlSpider._build_request
        alone &= not hooked and not self.crawler.settings.getlist("STICKY_META_KEYS")
        return Outlook(
            normalizer.keeps_fragment if normalizer.may_keep_fragments else None,
            session.judge.is_known_url if alone else None,
            hooked,
        )

    def process_spider_input(self, response: Response) -> None:
        if self._outlook:
            OUTLOOKS[response] = self._outlook

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        session = self._session
        async for output in super().process_start(start):
            unfiltered = isinstance(output, Request) and output.dont_filter
            # dont_filter stays, since it also exempts a start URL from the offsite check.
            if (
                unfiltered
                and session.config.dedupe_start
                and session.has_filter
                and session.judge.drops(output)
            ):
                session.dropped(output)
            else:
                yield output

    def get_processed_request(self, request: Request, response: Response | None) -> Request | None:
        session = self._session
        session.count(request)
        meta = request.meta
        if TICKET in meta and meta[TICKET][0] != request.url:
            del meta[TICKET]  # Copied from another request.
        url = request.url
        if session.config.rewrite or ":80/" in url or ":443/" in url:
            request = self._rewritten(request)
        filtered = not request.dont_filter and not meta.get("skip_dupefilter_once")
        if self._drops_early and filtered and self._is_known(request):
            session.dropped(request)
            return None
        return request

    def _is_known(self, request: Request) -> bool:
        session = self._session
        if session.keyer.fingerprint is None:
            return session.judge.is_known(request)
        try:
            return session.judge.is_repeat(request)
        except Exception:
            # Here it would cost the callback's other requests. The scheduler logs it.
            return False

    def _rewritten(self, request: Request) -> Request:
        session = self._session
        if not is_ours(request):
            return request
        try:
            url = split(request.url)
            rules = session.config.normalizer.profile(request.url).enabled
            page_url = session.keyer.page_url(request.url)
        except InvalidURL:
            return request
        if url.port == f":{DEFAULT_PORTS[url.protocol]}" and "default-port" in rules:
            url.port = ""
            request = request.replace(url=str(url))
        if not session.config.rewrite or page_url == request.url:
            return request
        rewritten = request.replace(url=page_url)
        if request.dont_filter or not session.has_filter:
            rewritten.meta[ORIGINAL] = request.url
            return rewritten
        return rewritten if session.judge.stand_by(request, rewritten) else request


def _rules_of(spider: Spider) -> list[Rule]:
    """A CrawlSpider's own copies of its rules."""
    return [rule for rule in getattr(spider, "_rules", ()) if isinstance(rule, Rule)]
