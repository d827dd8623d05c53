"""SchedulerWrapper: asks the engine about each request as it leaves the project's scheduler."""

import logging
import random
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler

from ..engine.engine import Engine
from ..engine.visit import Drop, Postpone, Visit, Wait
from ..rules.evidence import Source, Status
from ..store.store import Store
from ..url.parts import InvalidURL
from .compat import EngineSlot
from .held import HeldRequests
from .keys import Keyer
from .queue import RequestQueue
from .revisits import Revisits
from .settings import Config
from .stats import CrawlStats
from .token import TOKEN, Token, set_token, token_of

#: For this many seconds, a request under way holds back those postponed further than itself,
#: since its links may be better.
HOLD_BACK = 5.0
#: After this many decisions that send nothing, the reactor gets a turn.
_DECISIONS_AT_ONCE = 500

logger = logging.getLogger("scrapy_urlcanon")


@dataclass(slots=True)
class Flight:
    """A request from the moment it goes out until all its callback's output is handled."""

    request: Request
    token: Token
    visit: Visit | None
    started: float
    #: Under URLCANON_REWRITE: the spider's own request, which is sent if this one fails.
    original: Request | None = None
    #: Whether it has led to a response or another request, and whether that had status 200.
    is_answered: bool = False
    has_page: bool = False


class SchedulerWrapper:
    """Has the scheduler's four methods, which Scrapy's engine calls in their place.

    The dupefilter drops exact duplicates on the way in. All else is decided here, on the way out,
    so each decision has the latest evidence and the scheduler's order stays in force.
    """

    def __init__(
        self,
        crawler: Crawler,
        slot: EngineSlot,
        queue: RequestQueue,
        store: Store[Request],
        engine: Engine,
        keyer: Keyer,
        config: Config,
        stats: CrawlStats,
        on_enqueue: Callable[[Request], None],
    ) -> None:
        self._crawler = crawler
        self._slot = slot
        self._queue = queue
        self._store = store
        self._engine = engine
        self._keyer = keyer
        self._config = config
        self._stats = stats
        self._on_enqueue = on_enqueue
        self._held = HeldRequests(store)
        self._revisits = Revisits(crawler, store)
        self._flights: dict[int, Flight] = {}
        self._flight_numbers: dict[Request, int] = {}
        self._numbers = count(random.getrandbits(48) + 1)
        self._last_checks: list[str] = []
        #: True where the project doesn't filter, or has a filter that tells equal URLs apart.
        self.drops_nothing = False

    @property
    def is_busy(self) -> bool:
        return bool(self._flights)

    def flight_of(self, request: Request) -> Flight | None:
        """The flight whose token a request carries, be it that very request or a copy."""
        return self._flights.get(token_of(request).flight)

    # On the way in.

    def enqueue_request(self, request: Request) -> bool:
        meta = request.meta
        if TOKEN in meta:
            if flight := self.flight_of(request):
                return self._reissue(flight, request)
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
        if not self._queue.push(request):
            return False
        if not self._store.is_shared and not request.dont_filter:
            with suppress(InvalidURL):
                self._held.note_queued(self._keyer.page_url(request.url), request)
        return True

    def _filters_start(self, meta: dict[str, Any]) -> bool:
        is_start = meta.get("is_start_request") and not meta.get("depth")
        return bool(self._config.dedupe_start and is_start and not self.drops_nothing)

    def _reissue(self, flight: Flight, request: Request) -> bool:
        """Take a redirect, or a request that a middleware has made from one under way.

        It faces the exact key alone, so that ``/a`` may redirect to ``/a/``.
        """
        source, visit, flight.is_answered = flight.request, flight.visit, True
        hops = request.meta.get("redirect_times", 0) - source.meta.get("redirect_times", 0)
        chain = flight.token.chain + (self._keyer.exact_key(source) if hops > 0 else b"")
        token = Token(may_drop=False, settles=flight.token.settles, chain=chain, may_rewrite=False)
        set_token(request, token)
        if hops <= 0 or visit is None:
            return self._queue.push(request)
        target = self._keyer.visit(request, token)
        # That /a leads to /b/ says nothing of where /b leads, so /b keeps its turn.
        if target and target.normalized_url != visit.normalized_url:
            set_token(request, token._replace(settles=False))
        if target and not request.dont_filter and self._is_revisit(source, request, chain, target):
            self._revisits.prepare(request)
            is_followed = self._queue.push_unfiltered(request)
        else:
            is_followed = self._queue.push(request)
        if not visit.has_ended and not flight.has_page:
            self._engine.on_redirect(visit, target.page_url if target else "", is_followed)
            self._stats.answered(visit.url, 302)
            self.after_answer(visit)
        return is_followed

    def _is_revisit(self, source: Request, request: Request, chain: bytes, target: Visit) -> bool:
        key = self._keyer.exact_key(request)
        is_back = self._revisits.is_own_chain(chain.count(key)) or self._revisits.is_back_to_form(
            source, request, target.key
        )
        if is_back:
            self._store.see(key)
        return is_back

    # On the way out.

    def next_request(self) -> Request | None:
        for _ in range(_DECISIONS_AT_ONCE):
            request, options = self._take()
            if request is None:
                return None
            if sent := self._decide(request, **options):
                return sent
        self._slot.wake()
        return None

    def _take(self) -> tuple[Request | None, dict[str, bool]]:
        """The next request to decide on, with the options for ``_decide``."""
        held = self._held
        if request := held.take_woken():
            return request, {}
        if request := held.take_share():
            return request, {"has_its_turn": True}
        if request := self._queue.pop():
            return request, {}
        if level := held.best_level():
            return None if self._is_held_back(level) else held.take_postponed(level), {}
        if not self._flights and not held:
            self._last_checks = self._last_checks or self._engine.last_checks()
            while self._last_checks:
                if request := self._store.take(self._last_checks.pop(), newest=True):
                    return request, {"is_last_check": True}
        return None, {}

    def _is_held_back(self, level: int) -> bool:
        since = time.monotonic() - HOLD_BACK
        return any(f.token.level < level and f.started > since for f in self._flights.values())

    def _decide(
        self, request: Request, has_its_turn: bool = False, is_last_check: bool = False
    ) -> Request | None:
        token = token_of(request)
        if token.saved_by:
            self._stats.not_saved(request, token.saved_by)
        if token.flight or token.saved_by:
            token = token._replace(flight=0, saved_by="")
        try:
            visit = self._keyer.visit(request, token)
        except Exception:  # The project's fingerprinter has failed on another spelling.
            logger.exception("Can't describe a request, so it is fetched as it is.")
            visit = None
        if visit is None:
            return self._send(request, token, None)
        visit.may_drop &= not self.drops_nothing and not self._store.has_mixed_rules
        if (
            visit.may_drop
            and not token.level
            and self._held.waits_for_first(visit.page_url, request)
        ):
            return None
        visit.may_postpone &= not has_its_turn
        visit.is_last_check = is_last_check
        self._stats.note_rules(visit.url)
        decision = self._engine.decide(visit)
        if isinstance(decision, Drop):
            self._drop(request, token, decision)
        elif isinstance(decision, Postpone):
            self._stats.postponed(request, is_first_time=not token.level)
            set_token(request, token._replace(level=decision.level))
            self._held.postpone(decision.level, request)
        elif isinstance(decision, Wait):
            set_token(request, token)
            self._held.wait(decision.key, request)
        else:
            return self._send(request, token, visit)
        return None

    def _drop(self, request: Request, token: Token, decision: Drop) -> None:
        self._stats.saved(request, decision)
        self._crawler.signals.send_catch_log(
            signals.request_dropped, request=request, spider=self._crawler.spider
        )
        if decision.topic:
            set_token(request, token._replace(saved_by=decision.name))
            self._store.set_aside(decision.topic, request)
        else:
            self._queue.dropped(token)

    def _send(self, request: Request, token: Token, visit: Visit | None) -> Request:
        original = None
        if visit and self._config.rewrite and token.may_rewrite and self._may_rewrite(visit):
            original, request = request, request.replace(url=visit.page_url)
            set_token(original, token._replace(may_rewrite=False))
            visit.url = visit.exact_url = visit.page_url
        number = next(self._numbers)
        request.meta[TOKEN] = (token[0], number, *token[2:])
        self._flights[number] = Flight(request, token, visit, time.monotonic(), original)
        self._flight_numbers[request] = number
        self._held.count_fetch(was_postponed=bool(token.level))
        self._stats.fetched(original or request)
        return request

    def _may_rewrite(self, visit: Visit) -> bool:
        """Only a page's first request is rewritten, and never one with a name such as ``sid``."""
        if visit.page_url == visit.url or self._engine.pages.noted(visit.key, visit.depth):
            return False
        try:
            return not any(one.generic for one in self._config.normalizer.listed(visit.exact_url))
        except InvalidURL:
            return False

    def has_pending_requests(self) -> bool:
        return bool(self._held) or self._queue.has_requests()

    # After a request.

    def after_answer(self, visit: Visit) -> None:
        """Release what waited for a visit that the engine has just been told the end of."""
        for key in visit.claims:
            self._held.wake(key)
        self.review_rules()

    def review_rules(self) -> None:
        for evidence, before in self._engine.take_changes():
            self._held.free(self._engine.topics_freed_by(evidence, before))
            is_refuted = evidence.status is Status.REFUTED and evidence.refuting
            if is_refuted and evidence.source is Source.FILE:
                self._stats.warn_of_refuted(evidence)

    def request_done(self, request: Request) -> None:
        flight = self._flights.pop(self._flight_numbers.pop(request, 0), None)
        if flight is None:
            return
        if flight.visit and not flight.visit.has_ended:
            self._engine.on_failure(flight.visit)
            self._stats.answered(request.url, 0)
            self.after_answer(flight.visit)
        if flight.original and flight.visit and not flight.has_page:
            self._held.wait(flight.visit.key, flight.original)
            self._held.wake(flight.visit.key)
        elif flight.is_answered or not self._slot.is_cancelling_downloads():
            self._queue.done(flight.token)
        else:  # A second Ctrl-C has cut its download short, so it is still pending.
            set_token(request, flight.token)
            self._held.wait(b"", request)

    def tick(self) -> None:
        self._queue.tick()
        if self._store.is_shared or not (self._flights or self._queue.has_requests()):
            self._held.wake_all()
        if self.has_pending_requests():
            self._slot.wake()

    def close(self, reason: str) -> Any:
        return self._queue.close(reason, self._held.all_waiting(), self._held.take_all_postponed())
