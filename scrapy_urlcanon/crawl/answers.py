"""Turning responses and failures into evidence and verdicts."""

from collections.abc import Callable
from functools import partial

from scrapy import Request
from scrapy.http import HtmlResponse, Response
from scrapy.http.request import NO_CALLBACK
from xxhash import xxh3_64_hexdigest

from ..evidence.look import Look, look_at_file, look_at_html
from ..evidence.page import Page
from ..evidence.witness import Witness
from ..url.normalizer import Normalizer
from ..url.parts import InvalidURL
from .judge import Judge
from .keys import Keyer, is_ours
from .ticket import ORIGINAL, TICKET, UNCACHED, Ticket

_GONE = (404, 410)
_MAX_ROBOTS = 500_000


class Answers:
    def __init__(
        self,
        normalizer: Normalizer,
        keyer: Keyer,
        judge: Judge,
        witness: Witness,
        schedule: Callable[[Request], None],
        defer: bool,
    ) -> None:
        self._normalizer = normalizer
        self._keyer = keyer
        self._judge = judge
        self._witness = witness
        self._schedule = schedule
        # Other workers hear of a success only once its callback has had time to
        # run: if this worker dies first, their spellings must still get a turn.
        self._deferred: tuple[list[Callable[[], None]], ...] = ([], []) if defer else ()

    def received(self, response: Response, request: Request) -> None:
        meta = request.meta
        succeeded = 200 <= response.status < 300
        try:
            _, sure, full = self._normalizer.keys(response.url)
        except InvalidURL:
            meta["normalized_url"] = response.url
            self.failed(request)
            return
        meta["normalized_url"] = full
        if meta.pop(UNCACHED, False):
            del meta["dont_cache"]
        if succeeded:
            meta.pop(ORIGINAL, None)
            if self._witness.learn != "off" and sure.endswith("/robots.txt"):
                self._witness.learner.read_robots(
                    sure, response.body[:_MAX_ROBOTS].decode("latin-1")
                )
        if not _is_the_spiders(request):
            self.failed(request)
            return
        _, (own_scope, scope), _, claims, _ = meta[TICKET]
        url = full if self._keyer.trusts(sure) else sure
        if succeeded:
            del meta[TICKET]
            depth = self._judge.depth(request)
            settle = partial(self._judge.settle, own_scope, response.url, url, depth, claims)
            self._observe(
                scope, Page(url, xxh3_64_hexdigest(response.body), depth), full, response, request
            )
            if self._deferred:
                self._deferred[1].append(settle)
            else:
                settle()
        else:
            if response.status in _GONE:
                self._witness.observe(scope, Page(url), full)
            self.failed(request)
        self._judge.backlog.review_changes()

    def _observe(
        self, scope: str, page: Page, full: str, response: Response, request: Request
    ) -> None:
        referer = b""
        if self._witness.wants_look(page.url):
            page = page._replace(look=_look(page.url, response))
            referer = request.headers.get("Referer") or b""
        self._witness.observe(scope, page, full, response.body, referer.decode("latin-1"))

    def failed(self, request: Request) -> None:
        meta = request.meta
        if TICKET in meta:
            self._judge.backlog.free(Ticket(*meta.pop(TICKET)).claims)
        if original := meta.pop(ORIGINAL, None):
            fresh = {
                key: value
                for key, value in meta.items()
                if not key.startswith(("redirect_", "retry_"))
            }
            self._schedule(request.replace(url=original, meta=fresh))

    def catch_up(self, fully: bool) -> None:
        """Settle what was deferred before the last call, or all of it."""
        if self._deferred:
            older, newer = self._deferred
            self._deferred = ([], []) if fully else (newer, [])
            for settle in older + newer if fully else older:
                settle()


def _is_the_spiders(request: Request) -> bool:
    """Whether it is the request that got the ticket, and not a side trip with a copy of its meta."""
    meta = request.meta
    if TICKET not in meta or request.callback is NO_CALLBACK or not is_ours(request):
        return False
    return meta[TICKET][0] in (request.url, *meta.get("redirect_urls", ()))


def _look(url: str, response: Response) -> Look:
    if isinstance(response, HtmlResponse):
        return look_at_html(url, response.text)
    return look_at_file(response.body)
