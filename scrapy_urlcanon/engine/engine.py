"""Engine: the one place that decides what becomes of a request."""

from collections import Counter
from collections.abc import Callable
from typing import Any, Literal

from ..content.compare import Comparer
from ..content.differences import Place
from ..content.duplicates import DuplicateFinder
from ..content.page import Body, BodyFile, Page
from ..content.signature import PagePart
from ..rules.book import RuleBook, domain_of_rule
from ..rules.evidence import Evidence, Source, Status
from ..store.memoryfile import MemoryFile
from ..store.store import Store
from ..url.normalizer import Normalizer
from ..url.sites import address_of, domain_of
from .endless import FRESH_LINKS, EndlessCopies
from .learning import Learning
from .listed import ListedNames
from .memory import CrawlMemory
from .pages import PageState, PageTable
from .repeats import Doubt, Repeats
from .verifier import RuleVerifier
from .visit import (
    FETCH,
    LAST_LEVEL,
    Decision,
    Outcome,
    Postpone,
    Visit,
    Wait,
    kept_topic,
)

Learn = Literal["off", "reorder", "suggest", "apply"]

#: For each URLCANON_LEARN, the sources whose confirmed rules skip requests. The others postpone.
_SKIPPING = {
    "off": {Source.FILE, Source.MEMORY},
    "reorder": {Source.FILE, Source.MEMORY},
    "suggest": {Source.MEMORY},
    "apply": set(Source),
}


class Engine:
    """Is asked about each request as it leaves the queue, and told how each one ends.

    ``decide`` gives Fetch, Drop, Postpone or Wait. After Fetch, the caller must call
    ``on_response``, ``on_redirect`` or ``on_failure``, and then ask again about the requests that
    wait for the visit's ``claims``. Before ``on_response`` it may settle a ``doubt``.
    """

    def __init__(
        self,
        normalizer: Normalizer,
        store: Store[Any],
        learn: Learn = "reorder",
        part_of: Callable[[str], PagePart] | None = None,
        memory: MemoryFile | None = None,
        seed: int = 0,
    ) -> None:
        """``part_of`` gives the user's CSS selectors for a URL. ``seed`` picks the checks."""
        self._store = store
        self._memory_file = memory
        self._bodies = BodyFile()
        self.pages = pages = PageTable(store)
        self.book = book = RuleBook(normalizer.keeps, store.publish)
        self.comparer = comparer = Comparer(part_of)
        self._finder = DuplicateFinder(comparer)
        self._repeats = Repeats(comparer, self._finder)
        self._listed = ListedNames(normalizer, store, pages, book, comparer)
        self._learning = Learning(
            normalizer, comparer, self._listed, is_on=learn != "off", skips=learn == "apply"
        )
        self._verifier = RuleVerifier(pages, book, comparer, _SKIPPING[learn], seed)
        self._endless = EndlessCopies(comparer)
        self._memory = memory and CrawlMemory(memory, pages, book, comparer)
        #: The stats "checks", "duplicates" and "endless".
        self.counts: Counter[str] = Counter()
        self.take_facts(memory.facts() if memory else [])

    # Before a request goes out.

    def decide(self, visit: Visit) -> Decision:
        visit.domain = domain_of(address_of(visit.page_url))
        decision = self._decide(visit) if visit.may_drop else FETCH
        if decision is FETCH:
            if not visit.may_drop and visit.settles:
                self._claim(visit, visit.key)
            self._learning.sent(visit)
        return decision

    def _decide(self, visit: Visit) -> Decision:
        """This is the table in pages.py."""
        state = self.pages.state(visit.key, visit.depth)
        if state is PageState.NEW:
            return self._decide_on_new_page(visit)
        if state is PageState.IN_FLIGHT:
            return Wait(visit.key)
        if state is PageState.FAILED:
            return _postpone(visit, 2, "another spelling failed") or self._claim(visit, visit.key)
        decision = self._listed.decide(visit, state)
        self.counts["checks"] += visit.is_check
        return decision or _postpone(visit, 1, "a listed name that failed its check") or FETCH

    def _decide_on_new_page(self, visit: Visit) -> Decision:
        """No sure or listed rule relates it to a fetched page, but an inferred one may."""
        shared = self._memory.find_twin(visit) if self._memory else None
        if not visit.rules and self.book.has_rules(visit.domain):
            by_rules = self._verifier.find_twin(visit)
            shared = shared or by_rules
            is_early = not visit.rules and self._verifier.find_original(visit)
            if is_early and (decision := _postpone(visit, 2, "its original isn't fetched yet")):
                return decision
        if visit.rules:
            return self._decide_on_twin(visit)
        if shared and self._store.is_claimed(shared):
            return Wait(shared)
        decision = _postpone(visit, self._learning.level(visit), "it looks like a duplicate")
        return decision or self._claim(visit, visit.key, shared, self._learning.turn_key(visit))

    def _decide_on_twin(self, visit: Visit) -> Decision:
        """Inferred rules that are in force say that its page has been fetched."""
        may_skip, evidence = self._verifier.may_skip(visit), visit.rules[0]
        if not may_skip and (decision := _postpone(visit, LAST_LEVEL, str(evidence.rule))):
            return decision
        visit.is_guessed = all(found.source is Source.GUESS for found in visit.rules)
        checker = self._memory if self._memory and evidence.source is Source.MEMORY else None
        visit.is_check = visit.is_last_check or (checker or self._verifier).check_is_due(visit)
        if visit.is_check and may_skip:
            # The rule's other checks wait for this one, which may test their circumstances too.
            sent = self._claim(visit, visit.key, evidence.key)
            self.counts["checks"] += sent is FETCH
            return sent
        if may_skip:
            return self._verifier.skip(visit)
        # It is fetched either way. The rules learn from it only what "apply" would have seen.
        visit.is_skippable = not visit.is_check
        return self._claim(visit, visit.key)

    def _claim(self, visit: Visit, *keys: bytes | None) -> Decision:
        """Claim all of the keys, or none."""
        for key in filter(None, keys):
            if not self._store.claim(key):
                self._unclaim(visit)
                visit.claims.clear()
                return Wait(key)
            visit.claims.append(key)
        return FETCH

    def _unclaim(self, visit: Visit) -> None:
        for key in visit.claims:
            self._store.unclaim(key)

    # When it has been answered with status 200.

    def read(self, visit: Visit, body: Body) -> Page:
        """The page for ``doubt`` and ``on_response``."""
        page = Page(visit.url, body, self._bodies)
        page.exact_url = visit.exact_url
        if visit.sample:
            page.page_url = visit.sample.url
            visit.sample.aliases = self._learning.aliases(visit, body)
        return page

    def doubt(self, visit: Visit, page: Page) -> Doubt | None:
        """An earlier page that this one may be, but for noise. Fetching it again settles that."""
        if visit.twin or visit.is_guessed or self._learning.is_on:
            return self._repeats.doubt(visit, page) or self._endless.doubt(visit)
        return None

    def on_repeat(self, visit: Visit, doubt: Doubt, body: Body | None) -> None:
        """Take what the doubt's ``to_repeat`` gave when fetched again. It may then have another."""
        assert doubt.to_repeat
        url = doubt.to_repeat.url
        again = body and Page(url, body, self._bodies)
        if doubt.kind == FRESH_LINKS:
            self._endless.on_repeat(doubt, again)
            return
        noise = self._repeats.on_repeat(doubt, again)
        if new := self._add_noise(address_of(url), noise):
            fact = ["noise", address_of(url), new]
            self._store.publish(fact)
            if self._memory_file:
                self._memory_file.add_fact(fact)
        visit.twin = visit.twin and doubt.twin
        self._repeats.plan(doubt)

    def on_response(self, visit: Visit, page: Page | None) -> Outcome:
        """``page`` is None for a response that has no body."""
        if visit.settles:
            state = self._listed.on_fetched(visit, page)
            if self.pages.page(visit.key) is None:
                self.pages.note(visit.key, visit.depth, state, page)
        outcome = self._weigh(visit, page) if page else Outcome()
        if visit.learner and visit.sample:
            visit.learner.answered(visit.sample, page, was_new=not (page and page.look_alike))
            if self.book.has_rules(visit.domain):
                self._verifier.note_fetched(visit.domain, visit.sample)
        self._end(visit)
        return outcome

    def _weigh(self, visit: Visit, page: Page) -> Outcome:
        near = visit.learner.neighbours(visit.sample) if visit.learner and visit.sample else []
        likely = [other for other in (visit.twin, *[sample.page for sample in near]) if other]
        self._finder.add(visit.domain, page, likely)
        if page.look_alike is None:
            self._endless.on_new_page(page)
        first = page.first
        is_repeat = visit.receiver in first.given_to
        if self._memory:
            self._memory.on_fetched(visit, page, is_repeat)
        deliver = not self._is_redundant(visit, page, likely) or not visit.may_drop
        if deliver:
            first.give_to(visit.receiver, visit.scope)
        if page.original is None:
            return Outcome(deliver)
        self.counts["duplicates"] += 1
        # Its links may pass a value on to pages that will refute the rule, and are needed then.
        has_links = not deliver and visit.twin and self.comparer.carried(visit.twin, page)
        topic = kept_topic(visit.domain) if has_links else ""
        return Outcome(deliver, page.original.url, is_repeat, topic)

    def _is_redundant(self, visit: Visit, page: Page, likely: list[Page]) -> bool:
        """Weigh the rules that the request rested on. Returns whether its callback can do without."""
        is_repeat = visit.receiver in page.first.given_to
        if visit.is_listed_check:
            return self._listed.on_check(visit, page) and is_repeat
        if visit.rules:
            self._verifier.on_answer(visit, page, is_new=not is_repeat)
            if is_repeat and visit.is_check and self._verifier.may_skip(visit):
                return True
        if not page.look_alike or visit.depth:  # Its links may reach deeper than its twin's did.
            return False
        if is_repeat and visit.is_guessed and self.comparer.has_links_of_a_twin(page, likely):
            return True
        is_endless = self._learning.is_on and self._endless.is_copy(visit, page)
        self.counts["endless"] += is_endless
        return is_endless

    # When it has ended in any other way.

    def on_redirect(self, visit: Visit, page_url: str, is_followed: bool) -> None:
        """``is_followed`` is False where the crawl has already asked for the redirect's target."""
        if visit.rules and not visit.is_listed_check:
            self._verifier.on_redirect(visit, page_url, is_followed)
        self._fail(visit)
        if visit.learner and visit.sample:
            visit.learner.redirected(visit.sample, page_url, is_followed)
        self._end(visit)

    def on_failure(self, visit: Visit) -> None:
        """The request gave no page and no redirect. That refutes no rule."""
        if visit.is_skippable:
            self._verifier.count_skippable(visit, is_new=False)
        self._fail(visit)
        if visit.learner and visit.sample:
            visit.learner.answered(visit.sample, None, was_new=False)
        self._end(visit)

    def _fail(self, visit: Visit) -> None:
        if visit.is_listed_check:
            self._listed.on_check(visit, None)
        elif visit.settles:
            self.pages.fail(visit.key, visit.depth)

    def _end(self, visit: Visit) -> None:
        visit.has_ended = True
        self._unclaim(visit)
        if visit.learner and visit.learner.pairs.findings:
            findings = visit.learner.pairs.take_findings()
            self._verifier.take_findings(findings, is_noticed=not visit.is_skippable)

    # Between requests.

    def take_changes(self) -> list[tuple[Evidence, Status]]:
        """The rules whose status has changed, each with the status that it had.

        Call it after each request and after ``take_facts``, and then ``topics_freed_by`` for each.
        """
        changes = self.book.take_changes()
        domains = {
            domain_of_rule(evidence.rule)
            for evidence, before in changes
            if evidence.source not in (Source.LISTED, Source.MEMORY)
            and Status.CONFIRMED in (before, evidence.status)
        }
        for domain in domains:  # Their pages' URLs now reduce to something else.
            for name, site in self._learning.learner.sites(domain):
                for sample in site.samples:
                    self._verifier.note_fetched(name, sample)
        return changes

    def topics_freed_by(self, evidence: Evidence, before: Status) -> list[str]:
        """The topics whose requests must be decided on again, since a rule has been refuted."""
        was_used = before is Status.CONFIRMED or evidence.source is Source.LISTED
        if evidence.status is not Status.REFUTED or not was_used:
            return []
        domain = domain_of_rule(evidence.rule)
        for other in self.book if domain == "*" else self.book.on_domain(domain):
            if other.source is not Source.LISTED or other is evidence:
                other.saved = other.newest_twin = 0  # What is skipped again is counted again.
        evidence.skippable = evidence.missed = 0
        return self._store.topics(kept_topic(None if domain == "*" else domain))

    def last_checks(self) -> list[str]:
        """Call this when nothing is left. From each topic, the newest request is then a check."""
        return self._verifier.last_checks()

    def take_facts(self, facts: list[list[Any]]) -> None:
        """Take what other workers or earlier runs have learned."""
        for kind, *details in facts:
            if kind == "rule":
                self.book.take_fact(*details)
            elif kind == "noise":
                self._add_noise(details[0], [Place(*place) for place in details[1]])

    def _add_noise(self, site: str, places: list[Place]) -> list[Place]:
        """Pairs that were counted as different may now be the same, so they are counted anew."""
        new = self.comparer.add_noise(site, sorted(places)) if places else []
        if new:
            self.book.reopen(domain_of(site))
            for _, learner in self._learning.learner.sites(domain_of(site)):
                learner.count_anew()
        return new

    def close(self) -> None:
        self._bodies.close()


def _postpone(visit: Visit, level: int, reason: str) -> Postpone | None:
    """None where the request is spared, or has already waited at that level or a later one."""
    return Postpone(level, reason) if visit.may_postpone and level > visit.level else None
