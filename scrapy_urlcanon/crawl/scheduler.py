"""SchedulerWrapper: asks the engine about each request as it leaves the project's scheduler."""

import logging
from collections.abc import Callable
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler

from ..engine.engine import Engine
from ..engine.observation import Effects, Observation
from ..engine.visit import LAST_LEVEL, Drop, Fetch, Plan, Postpone, Visit, Wait
from ..store.store import Store
from ..url.parts import InvalidURL
from .carried import carried_data
from .compat import EngineSlot
from .exactfilter import ExactFilter
from .flights import Flight, Flights
from .intake import Intake
from .keys import Keyer, with_url
from .postponed import PostponedRequests
from .queue import RequestQueue
from .revisits import Revisits
from .settings import Config
from .stats import CrawlStats
from .token import Token, set_token, token_of
from .waiting import WaitingRequests

#: After this many decisions that send nothing, the reactor gets a turn.
_DECISIONS_AT_ONCE = 500

logger = logging.getLogger("scrapy_urlcanon")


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
        dupefilter: ExactFilter | None,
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
        self._dupefilter = dupefilter
        self._store = store
        self._engine = engine
        self._keyer = keyer
        self._config = config
        self._stats = stats
        self.flights = Flights()
        self._waiting = WaitingRequests()
        concurrency = crawler.settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        self._postponed = PostponedRequests(store, concurrency)
        self.enqueue_request = Intake(
            queue,
            store,
            self.flights,
            self._waiting,
            keyer,
            Revisits(crawler, store),
            stats,
            lambda: config.dedupe_start and self._may_drop,
            on_enqueue,
        ).enqueue
        #: One postponed request may go early after each of the scheduler's that has no priority.
        self._may_go_early = False
        self._had_work = False
        self._last_checks: list[str] = []

    @property
    def _may_drop(self) -> bool:
        """False where the project doesn't filter, or has a filter that tells equal URLs apart."""
        return self._dupefilter is not None and not self._dupefilter.is_overruled

    @property
    def is_busy(self) -> bool:
        """Whether this worker holds a request that may yet lead to others."""
        return bool(self.flights or self._waiting)

    # On the way out.

    def next_request(self) -> Request | None:
        for _ in range(_DECISIONS_AT_ONCE):
            is_last_check = False
            if (request := self._take()) is None:
                request, is_last_check = self._take_last_check(), True
            if request is None:
                return None
            if sent := self._decide(request, is_last_check):
                return sent
        self._slot.wake()
        return None

    def _take(self) -> Request | None:
        if request := self._waiting.take_woken():
            return request
        if self._may_go_early and self._postponed and (request := self._take_early()):
            return request
        if request := self._queue.pop():
            self._may_go_early = not self._keyer.is_raised(request)
            return request
        if not (self.is_busy or self._postponed):
            self.carry_out(self._engine.ran_out())
        return self._postponed.take_next(self.flights.levels()) if self._postponed else None

    def _take_early(self) -> Request | None:
        self._may_go_early = False
        if request := self._postponed.take_early():
            return request
        # Once the scheduler gives a second request of a busy domain, an idle domain gets a turn.
        busy = self.flights.domains()
        return (
            self._postponed.take_for_idle_domain(busy) if busy and busy[-1] in busy[:-1] else None
        )

    def _take_last_check(self) -> Request | None:
        if self.flights or self._waiting or self._postponed:
            return None
        self._last_checks = self._last_checks or self._engine.last_checks()
        while self._last_checks:
            if request := self._store.take(self._last_checks.pop(), newest=True):
                set_token(request, token_of(request)._replace(level=LAST_LEVEL))
                return request
        return None

    def _decide(self, request: Request, is_last_check: bool) -> Request | None:
        """Returns the request to send, if any."""
        token = token_of(request)
        if token.saved_by:
            self._stats.not_saved(request, token.saved_by)
        if token.flight or token.saved_by:
            set_token(request, token := token._replace(flight=0, saved_by=""))
        outgoing = token if token.data is not None else Token(*token[:-1], carried_data(request))
        try:
            visit = self._visit(request, outgoing, is_last_check)
            if visit and self._waits_for_best_spelling(request, visit):
                return None
            plan = visit and self._engine.decide(visit)
        except Exception:  # An error must not cost a request that has already left the queue.
            logger.exception("Can't decide on a request, so it is fetched as it is.")
            plan = None
        return self._carry_out(plan, request, token, outgoing)

    def _visit(self, request: Request, token: Token, is_last_check: bool) -> Visit | None:
        visit = self._keyer.visit(request, token)
        may_drop = self._may_drop and not self._store.has_mixed_rules
        if visit and (is_last_check or not may_drop):
            return visit._replace(may_drop=visit.may_drop and may_drop, is_last_check=is_last_check)
        return visit

    def _waits_for_best_spelling(self, request: Request, visit: Visit) -> bool:
        self._waiting.note_popped(visit.exact_url)
        self._stats.note_rules(visit.url)
        if not visit.may_drop or visit.topic or visit.depth:
            return False
        best = self._engine.best_spelling(visit)
        return best != visit.exact_url and self._waiting.waits_for_queued(best, request)

    def _carry_out(
        self, plan: Plan | None, request: Request, token: Token, outgoing: Token
    ) -> Request | None:
        if isinstance(plan, Drop):
            self._drop(request, token, plan)
        elif isinstance(plan, Postpone):
            self._stats.postponed(request, plan, is_first_time=not token.topic)
            self._postponed.postpone(plan.topic, request)
        elif isinstance(plan, Wait):
            self._waiting.wait(plan.key, request)
        else:
            return self._send(request, outgoing, plan)
        return None

    def _drop(self, request: Request, token: Token, plan: Drop) -> None:
        self._stats.saved(request, plan)
        self._crawler.signals.send_catch_log(
            signals.request_dropped, request=request, spider=self._crawler.spider
        )
        if plan.topic:
            set_token(request, token._replace(saved_by=plan.name, topic=plan.topic))
            self._store.set_aside(plan.topic, request)
        else:
            self._queue.dropped(token)

    def _send(self, request: Request, token: Token, fetch: Fetch | None) -> Request:
        original = None
        if fetch and self._config.rewrite and token.may_rewrite and self._may_rewrite(fetch.visit):
            url = fetch.visit.page_url
            original, request = request, with_url(request, url)
            set_token(original, token._replace(may_rewrite=False))
            fetch = fetch._replace(visit=fetch.visit._replace(url=url, exact_url=url))
        self.flights.start(request, token, fetch, original)
        self._postponed.count_fetch(was_postponed=bool(token.level))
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
        is_held = bool(self._waiting or self._postponed or self._last_checks)
        is_pending = is_held or self._queue.has_requests()
        self._had_work |= is_pending
        return is_pending

    # After a request.

    def request_done(self, request: Request) -> None:
        if (flight := self.flights.end(request)) is None:
            return
        if self._stats.report:
            self._stats.report.ended(request)
        if flight.fetch:
            self._observe(flight, flight.fetch)
        if flight.original and flight.fetch and not flight.reading:
            self._waiting.wait(flight.fetch.visit.key, flight.original)
            self._waiting.wake(flight.fetch.visit.key)
        elif flight.answered_as or flight.is_reissued or not self._slot.is_cancelling_downloads():
            self._queue.done(flight.token)
        else:  # A second Ctrl-C has cut its download short, so it is still pending.
            set_token(request, flight.token)
            self._waiting.wait(b"", request)

    def _observe(self, flight: Flight, fetch: Fetch) -> None:
        is_answered = bool(flight.answered_as or flight.redirect)
        seen = Observation(
            fetch, is_answered, flight.reading, flight.redirect, flight.output, flight.requests
        )
        try:
            effects = self._engine.observe(seen)
        except Exception:  # Its other spellings must not wait for ever.
            logger.exception("Can't learn from a response.")
            effects = Effects(wake=fetch.claims)
        if flight.reading:
            self._stats.page(fetch.visit, flight.reading, effects.same_as)
        for pattern in effects.traps:
            self._stats.log.found_trap(fetch.visit.domain, pattern)
        self.carry_out(effects)

    def carry_out(self, effects: Effects) -> None:
        for key in effects.wake:
            self._waiting.wake(key)
        for topic in effects.release:
            self._postponed.release(topic)
        for group, level in effects.advance:
            self._postponed.advance(group, level)
        for evidence in effects.changed_rules:
            self._stats.log.rule_changed(evidence)

    def tick(self) -> None:
        self._queue.tick()
        if self._store.is_shared:
            self._postponed.find_topics()
        if self._store.is_shared or not (self.flights or self._queue.has_requests()):
            self._waiting.wake_all()
        # An idle worker would otherwise take five seconds to see that the crawl has ended.
        had_work, is_pending = self._had_work, self.has_pending_requests()
        self._had_work = is_pending or self._store.others_are_busy()
        if is_pending or (had_work and not self._had_work):
            self._slot.wake()

    def close(self, reason: str) -> Any:
        return self._queue.close(reason, self._waiting.all(), self._postponed.take_all())
