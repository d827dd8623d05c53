"""SchedulerWrapper: asks the engine about each request as it leaves the project's scheduler."""

import logging
from collections.abc import Callable
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler

from ..engine.engine import Engine
from ..engine.visit import Decision, Drop, Postpone, Visit, Wait
from ..rules.evidence import Source, Status
from ..store.store import Store
from ..url.parts import InvalidURL
from .compat import EngineSlot
from .flights import Flight, Flights
from .held import HeldRequests
from .intake import Intake
from .keys import Keyer
from .queue import RequestQueue
from .revisits import Revisits
from .settings import Config
from .stats import CrawlStats
from .token import Token, set_token, token_of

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
        self._held = HeldRequests(store)
        self._flights = Flights()
        self._intake = Intake(
            queue,
            store,
            self._flights,
            self._held,
            keyer,
            Revisits(crawler, store),
            stats,
            lambda: config.dedupe_start and not self.drops_nothing,
            on_enqueue,
            self._on_redirect,
        )
        self._had_work = False
        self._last_checks: list[str] = []
        #: True where the project doesn't filter, or has a filter that tells equal URLs apart.
        self.drops_nothing = False

    @property
    def is_busy(self) -> bool:
        """Whether this worker holds a request that may yet lead to others."""
        return bool(self._flights) or self._held.has_waiting

    def flight_of(self, request: Request) -> Flight | None:
        """The flight whose token a request carries, be it that very request or a copy."""
        return self._flights.find(request)

    def enqueue_request(self, request: Request) -> bool:
        return self._intake.enqueue(request)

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
        for level in held.levels():
            if self._flights.hold_back(level):
                return None, {}
            if request := held.take_postponed(level):  # Another worker may have been quicker.
                return request, {}
        if not self._flights and not held:
            self._last_checks = self._last_checks or self._engine.last_checks()
            while self._last_checks:
                if request := self._store.take(self._last_checks.pop(), newest=True):
                    return request, {"is_last_check": True}
        return None, {}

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
        decision = self._ask_engine(visit)
        if isinstance(decision, Drop):
            self._drop(request, token, decision)
        elif isinstance(decision, Postpone):
            self._stats.postponed(request, decision.reason, is_first_time=not token.level)
            set_token(request, token._replace(level=decision.level))
            self._held.postpone(decision.level, request)
        elif isinstance(decision, Wait):
            set_token(request, token)
            self._held.wait(decision.key, request)
        else:
            return self._send(request, token, visit if decision else None)
        return None

    def _ask_engine(self, visit: Visit) -> Decision | None:
        """None after an error, which must not cost a request that has already left the queue."""
        try:
            self._stats.note_rules(visit.url)
            return self._engine.decide(visit)
        except Exception:
            logger.exception("Can't decide on a request, so it is fetched as it is.")
            for key in visit.claims:
                self._store.unclaim(key)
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
        self._flights.start(request, token, visit, original)
        self._held.count_fetch(was_postponed=bool(token.level))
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
        is_pending = bool(self._held or self._last_checks) or self._queue.has_requests()
        self._had_work |= is_pending
        return is_pending

    # After a request.

    def after_answer(self, visit: Visit) -> None:
        """Release what waited for a visit that the engine has just been told the end of."""
        for key in visit.claims:
            self._held.wake(key)
        self.review_rules()

    def keep(self, flight: Flight, topic: str) -> None:
        """Set aside a request whose page was kept from its callback. If freed, it is fetched again."""
        flight.is_kept, copy = True, flight.request.copy()
        set_token(copy, flight.token._replace(may_drop=False))
        self._store.set_aside(topic, copy)

    def _on_redirect(self, visit: Visit, page_url: str, is_followed: bool) -> None:
        self._engine.on_redirect(visit, page_url, is_followed)
        self.after_answer(visit)

    def _on_failure(self, visit: Visit) -> None:
        try:
            self._engine.on_failure(visit)
        except Exception:  # Its claims must still end, or its other spellings would wait for ever.
            logger.exception("Can't record that a request has failed.")
            for key in visit.claims:
                self._store.unclaim(key)
        self.after_answer(visit)

    def review_rules(self) -> None:
        for evidence, before in self._engine.take_changes():
            self._held.free(self._engine.topics_freed_by(evidence, before))
            is_refuted = evidence.status is Status.REFUTED and evidence.refuting
            if is_refuted and evidence.source is Source.FILE:
                self._stats.warn_of_refuted(evidence)

    def request_done(self, request: Request) -> None:
        if self._stats.report:
            self._stats.report.ended(request)
        flight = self._flights.end(request)
        if flight is None or flight.is_kept:
            return
        if flight.visit and not flight.visit.has_ended:
            self._on_failure(flight.visit)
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
        # An idle worker would otherwise take five seconds to see that the crawl has ended.
        had_work, is_pending = self._had_work, self.has_pending_requests()
        self._had_work = is_pending or self._store.others_are_busy()
        if is_pending or (had_work and not self._had_work):
            self._slot.wake()

    def close(self, reason: str) -> Any:
        return self._queue.close(reason, self._held.all_waiting(), self._held.take_all_postponed())
