"""Revisits: the redirects that may lead to a URL which the crawl has already asked for."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware

from ..engine.visit import Fetch
from ..store.flags import digest
from ..store.store import Store

#: A value for ``dont_cache`` by which we know it for ours, to take it off again.
UNCACHED = "for a revisit"


class Revisits:
    """Stock Scrapy drops these two as duplicates, and so loses their pages.

    A page may set a cookie and redirect to itself. A login POST may redirect to the URL of its
    form, which then shows the account.
    """

    def __init__(self, crawler: Crawler, store: Store[Request]) -> None:
        settings = crawler.settings
        self._crawler = crawler
        self._store = store
        offline = settings.getbool("HTTPCACHE_IGNORE_MISSING")
        self._avoid_cache = settings.getbool("HTTPCACHE_ENABLED") and not offline

    def is_own_chain(self, visits: int) -> bool:
        """Whether a redirect may go where its chain has been ``visits`` times."""
        # Among workers, the first revisit may lack a cookie that an earlier hop got elsewhere.
        return 1 <= visits <= 1 + self._store.is_shared

    def is_back_to_form(self, post: Request, fetch: Fetch, redirect: Request, key: bytes) -> bool:
        """It happens once for each callback and cookie jar, since a spider may post for ever.

        It doesn't where that callback has had items from the page, since it would give them again.
        ``fetch`` is the plan of the POST, and ``key`` that of the redirect's page.
        """
        page = fetch.site.parent(fetch.sample)
        form = (post.headers.get(b"Referer") or b"").decode("latin-1")
        return (
            post.method == "POST"
            and redirect.method == "GET"
            and redirect.url.partition("#")[0] in (post.url, form)
            and not (page and page.items and page.receiver == fetch.sample.receiver)
            and not self._store.note(digest(f"after a form {key.hex()}"))
        )

    def prepare(self, request: Request) -> None:
        """Keep a revisit from being answered by the cache, or without the new cookies."""
        if self._avoid_cache and not request.meta.get("dont_cache"):
            request.meta["dont_cache"] = UNCACHED
        middleware = self._crawler.get_downloader_middleware(CookiesMiddleware)
        if self._store.is_shared and middleware:  # The next worker has a jar of its own.
            probe = Request(request.url)
            middleware.jars[request.meta.get("cookiejar")].add_cookie_header(probe)
            cookies = (probe.headers.get("Cookie") or b"").split(b"; ")
            pairs = (cookie.partition(b"=") for cookie in cookies)
            request.cookies = {name: value for name, _, value in pairs if name}
