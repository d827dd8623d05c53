"""Intake: what happens to a request on its way into the project's scheduler."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from scrapy import Request

from ..engine.observation import Redirect
from ..engine.visit import Visit
from ..store.store import Store
from .flights import Flight, Flights
from .keys import Keyer
from .queue import RequestQueue
from .revisits import Revisits
from .stats import CrawlStats
from .token import TOKEN, Token, set_token, token_of
from .waiting import WaitingRequests


@dataclass
class Intake:
    """Tells the spider's requests from redirects and retries, and gives each its token."""

    _queue: RequestQueue
    _store: Store[Request]
    _flights: Flights
    _waiting: WaitingRequests
    _keyer: Keyer
    _revisits: Revisits
    _stats: CrawlStats
    #: Whether start requests face the dupefilter, as under URLCANON_DEDUPE_START.
    _dedupes_start: Callable[[], bool]
    #: Gets each request that is neither a redirect nor a retry.
    _on_enqueue: Callable[[Request], None]

    def enqueue(self, request: Request) -> bool:
        """False where the request is an exact duplicate."""
        meta, parent = request.meta, ""
        if TOKEN in meta:
            if flight := self._flights.find(request):
                return self._reissue(flight, request)
            parent = token_of(request).parent
            del meta[TOKEN]
        self._on_enqueue(request)
        if meta.get("skip_dupefilter_once"):
            set_token(request, Token(may_drop=False))
        elif request.dont_filter and self._filters_start(meta):
            # dont_filter stays, since it also exempts a start URL from the offsite check.
            if self._store.see(self._keyer.exact_key(request)):
                self._stats.filtered(request)
                return False
            set_token(request, Token())
        if parent:
            set_token(request, token_of(request)._replace(parent=parent))
        if not self._queue.push(request):
            return False
        if (
            "retry_times" not in meta
        ):  # A retry has a lower priority that is no wish of the spider's.
            self._keyer.note_priority(request)
        if not self._store.is_shared and token_of(request).may_drop:
            self._waiting.note_queued(self._keyer.exact_url(request), request)
        return True

    def _filters_start(self, meta: dict[str, Any]) -> bool:
        is_start = meta.get("is_start_request") and not meta.get("depth")
        return bool(is_start and self._dedupes_start())

    def _reissue(self, flight: Flight, request: Request) -> bool:
        """Take a redirect, or a request that a middleware has made from one under way.

        It faces the exact key alone, so that ``/a`` may redirect to ``/a/``.
        """
        source, flight.is_reissued = flight.request, True
        visit = flight.fetch and flight.fetch.visit
        hops = request.meta.get("redirect_times", 0) - source.meta.get("redirect_times", 0)
        chain = flight.token.chain + (self._keyer.exact_key(source) if hops > 0 else b"")
        token = Token(
            may_drop=False,
            settles=flight.token.settles,
            chain=chain,
            may_rewrite=False,
            parent=visit.referer if visit else "",
            data=flight.token.data,
        )
        set_token(request, token)
        if hops <= 0 or visit is None:
            return self._queue.push(request)
        target = self._keyer.visit(request, token)
        # That /a leads to /b/ says nothing of where /b leads, so /b keeps its turn.
        if target and target.normalized_url != visit.normalized_url:
            set_token(request, token._replace(settles=False))
        if target and not request.dont_filter and self._is_revisit(flight, request, chain, target):
            self._revisits.prepare(request)
            is_followed = self._queue.push_unfiltered(request)
        else:
            is_followed = self._queue.push(request)
        if not flight.answered_as:
            flight.redirect = Redirect(target.page_url if target else "", is_followed)
        return is_followed

    def _is_revisit(self, flight: Flight, request: Request, chain: bytes, target: Visit) -> bool:
        assert flight.fetch
        key = self._keyer.exact_key(request)
        is_back = self._revisits.is_own_chain(chain.count(key)) or self._revisits.is_back_to_form(
            flight.request, flight.fetch, request, target.key
        )
        if is_back:
            self._store.see(key)
        return is_back
