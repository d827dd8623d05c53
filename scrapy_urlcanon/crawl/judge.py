"""Judge: decides which requests go out, which wait and which are dropped.

Nothing but an exact duplicate is dropped until another spelling has succeeded
or a few have had their turn. What is dropped on a guess stays in the backlog.
"""

from collections.abc import Callable

from scrapy import Request
from scrapy.crawler import Crawler

from ..evidence.ledger import kind_of
from ..evidence.witness import Match, Witness
from ..store.flags import (
    CLAIMED,
    DIGEST_SIZE,
    DONE,
    HELD,
    RULE_BITS,
    RULE_SHIFT,
    SAVED,
    SEEN,
    TRIED,
    digest,
)
from ..store.store import Store
from ..url.builtin import RULES
from ..url.normalizer import Normalizer
from ..url.parts import InvalidURL
from .backlog import Backlog
from .keys import Keyer, Keys
from .revisits import Revisits
from .score import Score
from .ticket import STANDBY, TICKET, Scopes, Ticket, each_key

#: How many more spellings of one kind get a turn after a page's first.
TURNS = 3
DUPLICATE = "duplicate"

_KNOWN = SEEN | HELD
_CLAIM = CLAIMED | TRIED
_REASONS = (DUPLICATE, *RULES, "learned")


class Judge:
    def __init__(
        self,
        crawler: Crawler,
        normalizer: Normalizer,
        keyer: Keyer,
        store: Store[Request],
        witness: Witness,
        score: Score,
        schedule: Callable[[Request], None],
    ) -> None:
        self._normalizer = normalizer
        self._keyer = keyer
        self._marks = store.marks
        self._witness = witness
        self._score = score
        self._schedule = schedule
        # Under a depth limit, a page fetched deeper down leads to fewer pages.
        self._depth_matters = crawler.settings.getint("DEPTH_LIMIT") > 0
        self._revisits = Revisits(crawler, store.shared)
        self.backlog = Backlog(store, witness, self._retry)
        #: The request that is on its way from the backlog to the scheduler.
        self.granted: Request | None = None
        #: The rule behind the last drop.
        self.reason = DUPLICATE

    def is_known(self, request: Request, held: bool = True) -> bool:
        """Whether this very spelling has gone out before, or been ``held``."""
        exact, page, _, _ = self._keyer.keys(request)
        self.reason = DUPLICATE
        return bool(
            self._marks.peek(exact) & (_KNOWN if held and page and self._witness.merging else SEEN)
        )

    def is_repeat(self, request: Request) -> bool:
        """Whether this very spelling has gone out. It asks a custom fingerprinter only once."""
        self.reason = DUPLICATE
        return bool(self._marks.peek(self._keyer.exact(request)) & SEEN)

    def is_known_url(self, url: str) -> bool:
        """``is_known`` for a plain GET request that nobody need build."""
        try:
            return bool(self._marks.peek(digest(self._normalizer.keys(url)[0])) & SEEN)
        except InvalidURL:
            return False

    def drops(self, request: Request) -> bool:
        if self._keyer.fingerprint and TICKET not in request.meta and self.is_repeat(request):
            return True
        keys = exact, page, scopes, _ = self._keyer.keys(request)
        self.reason = DUPLICATE
        meta = request.meta
        if page is None:
            return bool(self._see(exact) & SEEN)
        if TICKET in meta:
            return self._drops_hop(request, keys)
        if not self._witness.merging:
            claimed, old = False, self._see(exact) & SEEN
        elif page == exact:
            old = self._marks.add(exact, SEEN | _CLAIM, 0, _KNOWN | TRIED)
            claimed = not old & TRIED
            if not claimed and not old & _KNOWN:
                old = self._marks.add(exact, SEEN, 0, _KNOWN)
        else:
            claimed, old = False, self._marks.add(exact, SEEN, 0, _KNOWN)
        if old & _KNOWN:
            return True
        if claimed and not self._witness.ledger.confirmed:
            meta[TICKET] = request.url, scopes, exact, exact, False
            return False
        return self._sets_aside(request, keys, claimed, fresh=True)

    def drops_repeat(self, request: Request) -> bool:
        """Judge a request that the project's own filter has seen before."""
        keys = self._keyer.keys(request)
        self.reason = DUPLICATE
        if keys[1] is None or TICKET not in request.meta:
            return True
        return self._drops_hop(request, keys, repeat=True)

    def _drops_hop(self, request: Request, keys: Keys, repeat: bool = False) -> bool:
        """A redirect, or a request that a middleware reissued, faces the exact key alone."""
        exact, page, scopes, url = keys
        assert page
        meta = request.meta
        ticket = Ticket(*meta[TICKET])
        redirect = meta.get("redirect_urls", [None])[-1] == ticket.url
        if redirect:
            self._witness.redirected(scopes[1], self._keyer.page_url(ticket.url), url)
            self.backlog.review_changes()
        old = self._see(exact)
        if old & SEEN or (repeat and not old & HELD):
            if not (redirect and self._revisits.allow(request, ticket.chain.count(exact))):
                self.backlog.free(ticket.claims)
                self.reason = DUPLICATE
                return True
        elif redirect and self._drops_to_twin(request, keys, ticket):
            return True
        claims = ticket.claims
        if not self._marks.add(page, _CLAIM, 0, CLAIMED | DONE) & (CLAIMED | DONE):
            claims += page
        meta[TICKET] = request.url, scopes, ticket.chain + exact, claims, True
        return False

    def _drops_to_twin(self, request: Request, keys: Keys, ticket: Ticket) -> bool:
        """A redirect may end at a page that, by a learned rule, has already succeeded."""
        exact, _, scopes, url = keys
        match = self._match(request, scopes, url) if "?" in url else None
        if not match or "learned" not in [kind_of(trial.name) for trial in match.trials]:
            return False
        del request.meta[TICKET]
        if dropped := self._drops_on(match, request, exact, url):
            self.backlog.free(ticket.claims)
            self.reason = "learned"
        return dropped

    def _match(self, request: Request, scopes: Scopes, url: str) -> Match | None:
        return self._witness.match(scopes[1], url, self.depth(request))

    def _drops_on(self, match: Match, request: Request, exact: bytes, url: str) -> bool:
        """Drop a request whose twin has succeeded, unless it must go out as a check."""
        if self._witness.check_is_due(url, match):
            return False
        if not self.backlog.keep(request, url, match.trials):
            return False
        match.trials[0].saved += 1
        return self._save(request, exact, kind_of(match.trials[0].name))

    def _see(self, exact: bytes) -> int:
        """Mark a spelling as let through, though it may have been set aside before."""
        old = self._marks.add(exact, SEEN, HELD | SAVED, SEEN)
        if old & SAVED and not old & SEEN:
            self._score.saved(_REASONS[old >> RULE_SHIFT], -1)
        return old

    def _sets_aside(self, request: Request, keys: Keys, claimed: bool, fresh: bool) -> bool:
        """Judge a spelling that is new by the exact key. Gives a ticket to one that goes out."""
        exact, page, scopes, _ = keys
        claims = exact if claimed else b""
        if page and self._witness.merging and not claimed:
            old = self._marks.add(page, _CLAIM, 0, CLAIMED | DONE)
            claims = b"" if old & (CLAIMED | DONE) else page
            if old & DONE:
                if self._reaches_as_deep(page, request):
                    return self._save(
                        request, exact, self._rule(request.url, _REASONS[old >> RULE_SHIFT])
                    )
            elif old & TRIED and fresh and not self._take_turn(page, request):
                self.backlog.free(claims)
                return self._save(request, exact, self._rule(request.url))
            elif old & CLAIMED and self._hold(request, exact, page):
                return True
        return self._sets_aside_on_evidence(
            request, keys, Ticket(request.url, scopes, exact, claims, False)
        )

    def drops_queued(self, request: Request) -> bool:
        """A second look just before the download, under what the site has confirmed since."""
        ticket = Ticket(*request.meta[TICKET])
        if ticket.final or ticket.url != request.url or not self._witness.in_force(ticket.url):
            return False
        del request.meta[TICKET]
        keys = ticket.chain[:DIGEST_SIZE], None, ticket.scopes, self._keyer.page_url(ticket.url)
        return self._sets_aside_on_evidence(request, keys, ticket)

    def _sets_aside_on_evidence(self, request: Request, keys: Keys, ticket: Ticket) -> bool:
        exact, _, scopes, url = keys
        match = self._match(request, scopes, url)
        dropped = False
        if match and match.twin:
            dropped = self._drops_on(match, request, exact, url)
            ticket = ticket._replace(final=True)
        elif match and (key := digest(f"~{scopes[1]}{match.key}")) not in ticket.claims:
            old = self._marks.add(key, _CLAIM, 0, CLAIMED)
            if not old & CLAIMED:
                ticket = ticket._replace(claims=ticket.claims + key)
                if old & TRIED and not self._count_turn(f"~{key.hex()}"):
                    self._marks.add(key, DONE)  # It keeps failing: let the rest go at once.
            elif not old & DONE:
                dropped = self._hold(request, exact, key)
        if dropped:
            reason = self.reason
            self.backlog.free(ticket.claims)
            self.reason = reason
        else:
            request.meta[TICKET] = tuple(ticket)
        return dropped

    def _hold(self, request: Request, exact: bytes, key: bytes) -> bool:
        if not self.backlog.wait(request, key):
            return False
        self._marks.add(exact, HELD, SEEN)
        self.reason = self._rule(request.url)
        return True

    def stand_by(self, original: Request, rewritten: Request) -> bool:
        """Hold a request behind its rewritten self. False where it must be judged itself."""
        exact, page, _, _ = self._keyer.keys(original)
        other = self._keyer.keys(rewritten)[0]
        if other == exact:
            return True
        marks = self._marks
        if not page or marks.get(page) & TRIED or (marks.get(other) | marks.get(exact)) & _KNOWN:
            return False
        standby = original.replace(meta={**original.meta, STANDBY: True})
        return self._take_turn(page, original) and self._hold(standby, exact, page)

    def _save(self, request: Request, exact: bytes, rule: str) -> bool:
        if STANDBY in request.meta:
            self._marks.add(exact, HELD, SEEN)
        else:
            self._marks.add(
                exact, HELD | SAVED | _REASONS.index(rule) << RULE_SHIFT, SEEN | RULE_BITS
            )
            self._score.saved(rule)
        self.reason = rule
        return True

    def _rules(self, url: str) -> tuple[str, ...]:
        exact = self._normalizer.keys(url)[0]
        return self._normalizer.explain(exact, guesses=self._keyer.trusts(url))

    def _rule(self, url: str, otherwise: str = DUPLICATE) -> str:
        return next(iter(self._rules(url)), otherwise)

    def _take_turn(self, page: bytes, request: Request) -> bool:
        """Turns are counted by kind, so that a flood of trackers leaves the plain URL its own."""
        return self._count_turn(f"{page.hex()} {self._rules(request.url)} {self.depth(request)}")

    def _count_turn(self, name: str) -> bool:
        key = digest(name)
        return any(not self._marks.add(key, TRIED << turn) & TRIED << turn for turn in range(TURNS))

    def depth(self, request: Request) -> int:
        return int(request.meta.get("depth", 0)) if self._depth_matters else 0

    def _reaches_as_deep(self, page: bytes, request: Request) -> bool:
        depths = range(self.depth(request) + 1)
        return not self._depth_matters or any(
            self._marks.get(_at_depth(page, d)) & DONE for d in depths
        )

    def settle(self, scope: str, url: str, page_url: str, depth: int, claims: bytes) -> None:
        """A request for ``url`` has succeeded."""
        page = digest(scope + page_url)
        if self._depth_matters:
            self._marks.add(_at_depth(page, depth), DONE)
        rule = 0 if url == page_url else _REASONS.index(self._rule(url))
        if (
            self._marks.add(page, DONE | TRIED | rule << RULE_SHIFT, RULE_BITS, DONE | SAVED)
            & SAVED
        ):
            self._marks.add(page, DONE | TRIED)
        for key in each_key(claims if page in claims else claims + page):
            if key != page:
                self._marks.add(key, 0, CLAIMED)
            self.backlog.wake(key)

    def _retry(self, request: Request, as_check: bool) -> bool:
        keys = exact, _, scopes, _ = self._keyer.keys(request)
        if self._see(exact) & SEEN:
            return False
        if as_check:
            request.meta[TICKET] = request.url, scopes, exact, b"", True
        elif self._sets_aside(request, keys, claimed=False, fresh=False):
            return False
        standby = request.meta.pop(STANDBY, False)
        self.granted = request
        try:
            self._schedule(request)
        except RuntimeError:  # The engine is closing. The next run will find it waiting.
            del request.meta[TICKET]
            self._hold(request, exact, exact)
            return False
        finally:
            self.granted = None
        self._score.released(request.url, was_filtered=not standby)
        return True


def _at_depth(page: bytes, depth: int) -> bytes:
    return digest(f"{page.hex()} at {depth}")
