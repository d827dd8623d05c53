"""Letting a redirect come back to a URL of its own chain, as after setting a cookie."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware

from .ticket import UNCACHED


class Revisits:
    def __init__(self, crawler: Crawler, shared: bool) -> None:
        settings = crawler.settings
        self._crawler = crawler
        self._shared = shared
        offline = settings.getbool("HTTPCACHE_IGNORE_MISSING")
        self._avoid_cache = settings.getbool("HTTPCACHE_ENABLED") and not offline

    def allow(self, request: Request, visits: int) -> bool:
        """Whether a redirect may go where its chain has been ``visits`` times; if so, prepare it."""
        # Among workers, the first revisit may lack a cookie that an earlier hop got elsewhere.
        if not 1 <= visits <= 1 + self._shared:
            return False
        if self._avoid_cache and not request.meta.get("dont_cache"):
            request.meta["dont_cache"] = request.meta[UNCACHED] = True
        if self._shared:
            self._pack_cookies(request)
        return True

    def _pack_cookies(self, request: Request) -> None:
        """The next worker has a jar of its own."""
        middleware = self._crawler.get_downloader_middleware(CookiesMiddleware)
        if middleware:
            probe = Request(request.url)
            middleware.jars[request.meta.get("cookiejar")].add_cookie_header(probe)
            pairs = (
                pair.partition(b"=") for pair in (probe.headers.get("Cookie") or b"").split(b"; ")
            )
            request.cookies = {name: value for name, _, value in pairs if name}
