"""UnbuiltRequests: counts a CrawlSpider's links to known pages without building their requests."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.link import Link
from w3lib.url import safe_url_string

from ...store.recent import Recent
from ...url.profile import WEB
from .. import compat
from ..stats import CrawlStats
from .parser import LinkFilter
from .resolver import CACHED, LONGEST_CACHED, is_plain_fragment

_FILTERED = "dupefilter/filtered"


class UnbuiltRequests:
    """Leaves out the requests that our middleware would drop before any other code had seen them.

    Scrapy's own middlewares may count a request or refuse it, as for its depth. None of that is
    imitated here. A response's requests are built until one for a known page has gone through them
    and changed no stat but ``dupefilter/filtered``. Its other known links would do the same.
    """

    def __init__(
        self,
        crawler: Crawler,
        stats: CrawlStats,
        filter_for: Callable[[Response], LinkFilter | None],
    ) -> None:
        """``filter_for`` gives None where a response's requests must all be built."""
        assert crawler.stats is not None
        self._scrapy_stats = crawler.stats
        self._stats = stats
        self._filter_for = filter_for
        limit = crawler.settings.getint("URLLENGTH_LIMIT")
        self._longest = min(limit or LONGEST_CACHED, LONGEST_CACHED)
        self._times_counted: Recent[str, int] = Recent(CACHED)
        self._may_skip: Callable[[], bool] = bool
        #: Set only while Scrapy looks for the next request of a response whose links may be skipped.
        self._is_known: Callable[[str], bool] | None = None
        self._skipped: list[str] = []

    @contextmanager
    def installed(self, spider: Spider) -> Iterator[None]:
        with compat.wrapped_following(spider, self._follow, self._build) as self._may_skip:
            yield

    def _follow(self, follow: compat.Follow, response: Response) -> Iterator[Request]:
        requests = filter(None, follow(response))
        link_filter = self._filter_for(response)
        if not (link_filter and self._may_skip()):
            yield from requests
            return
        is_known = self._test_of_links(link_filter)
        for request in requests:
            before = dict(self._scrapy_stats.get_stats()) if is_known(request.url) else None
            yield request
            if before is not None and self._has_only_filtered_one_since(before):
                break
        while following := self._next_unknown(requests, is_known):
            yield following

    def _has_only_filtered_one_since(self, before: dict[str, int]) -> bool:
        return self._scrapy_stats.get_stats() == before | {_FILTERED: before.get(_FILTERED, 0) + 1}

    def _test_of_links(self, link_filter: LinkFilter) -> Callable[[str], bool]:
        """A function that says whether a link's request would have the link's URL, and be dropped."""
        keeps_fragment, is_known_url = link_filter
        known_pages: set[str] = set()

        def is_known(url: str) -> bool:
            page, mark, fragment = url.partition("#")
            if len(url) > self._longest or (mark and not is_plain_fragment(fragment)):
                return False
            if mark and keeps_fragment and keeps_fragment(url):
                page = url
            if page not in known_pages:
                if not (is_known_url and is_known_url(page) and _is_safe(page)):
                    return False
                known_pages.add(page)
            return True

        return is_known

    def _next_unknown(
        self, requests: Iterator[Request], is_known: Callable[[str], bool]
    ) -> Request | None:
        self._is_known = is_known
        try:
            return next(requests, None)
        finally:
            self._is_known = None
            self._count_skipped()

    def _build(self, build: compat.Build, rule: int, link: Link) -> Request | None:
        if self._is_known and self._is_known(link.url):
            self._skipped.append(link.url)
            return None
        return build(rule, link)

    def _count_skipped(self) -> None:
        urls, self._skipped = self._skipped, []
        fresh: list[str] = []
        familiar: list[str] = []
        for url in urls:
            times = self._times_counted.get(url) or 0
            if times < 2:
                self._times_counted.put(url, times + 1)
            (fresh if times < 2 else familiar).append(url)
        if urls:
            self._stats.count_unbuilt(fresh, familiar)


@lru_cache(maxsize=CACHED)
def _is_safe(url: str) -> bool:
    """Whether a Request would keep a web URL as it is."""
    try:
        return url.startswith(WEB) and safe_url_string(url) == url
    except ValueError:
        return False
