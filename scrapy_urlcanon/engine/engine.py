"""Engine: the one place that decides what becomes of a request."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

from ..content.aliases import declared_aliases
from ..content.compare import Comparer, Result
from ..content.differences import Place
from ..content.duplicates import DuplicateFinder
from ..content.page import BodyFile, Page
from ..content.signature import PagePart
from ..learn.learner import Learner
from ..learn.sample import Sample
from ..learn.site import Forecast, SiteLearner
from ..rules.book import RuleBook, domain_of_rule
from ..rules.evidence import CANONICAL, SHORTLINK, Evidence, Source, Status
from ..store.memoryfile import MemoryFile
from ..store.store import Store
from ..url.normalizer import Normalizer
from ..url.parts import InvalidURL
from ..url.rewrites import Builtin, DropParam
from ..url.rule import Rule
from ..url.sites import address_of, domain_of
from .endless import EndlessCopies
from .listed import ListedNames, kept_topic
from .memory import CrawlMemory
from .pages import PageState, PageTable
from .repeats import Doubt, Repeats
from .verifier import RuleVerifier
from .visit import FETCH, LAST_LEVEL, Body, Decision, Drop, Outcome, Postpone, Visit, Wait

Learn = Literal["off", "reorder", "suggest", "apply"]

#: A request is postponed by one more level for each of these that its chance of being new is below.
_THRESHOLDS = (0.1, 0.25, 0.45, 0.7)
#: Longer URLs are never compared with others.
_LONGEST_LEARNED = 2083
# With no limit, checks that lead to more skips could keep a crawl alive.
_LAST_CHECKS = 2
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
        self._normalizer = normalizer
        self._store = store
        self._learn = learn
        self._memory_file = memory
        self._bodies = BodyFile()
        self.pages = PageTable(store)
        self.book = book = RuleBook(normalizer.keeps, store.publish)
        self.comparer = comparer = Comparer(part_of)
        self._finder = DuplicateFinder(comparer)
        self._repeats = Repeats(comparer, self._finder)
        self._learner = Learner(lambda: SiteLearner(comparer, self._allows, learn != "off"))
        self._listed = ListedNames(normalizer, store, self.pages, book, comparer)
        self._verifier = RuleVerifier(self.pages, book, comparer, _SKIPPING[learn], seed)
        self._endless = EndlessCopies(comparer)
        self._memory = memory and CrawlMemory(memory, self.pages, book, comparer)
        #: The stats "checks", "duplicates" and "endless".
        self.counts: Counter[str] = Counter()
        self.take_facts(memory.facts() if memory else [])

    # Before a request goes out.

    def decide(self, visit: Visit) -> Decision:
        visit.domain = domain_of(address_of(visit.page_url))
        decision = self._decide(visit) if visit.may_drop else FETCH
        if decision is FETCH:
            self._start(visit)
        return decision

    def _decide(self, visit: Visit) -> Decision:
        state = self.pages.state(visit.key, visit.depth)
        if state is PageState.IN_FLIGHT:
            return Wait(visit.key)
        if state is PageState.NEW:
            return self._decide_on_new_page(visit)
        if state is PageState.FAILED:
            return self._postpone(visit, 2) or self._claim(visit, visit.key)
        return self._listed.decide(visit, state) or self._postpone(visit, 1) or FETCH

    def _decide_on_new_page(self, visit: Visit) -> Decision:
        shared = self._memory.find_twin(visit) if self._memory else None
        if not visit.rules and self.book.has_rules(visit.domain):
            by_rules = self._verifier.find_twin(visit)
            shared = shared or by_rules
            is_early = not visit.rules and self._verifier.find_original(visit)
            if is_early and (decision := self._postpone(visit, 2)):
                return decision
        if visit.rules:
            return self._decide_on_twin(visit)
        if shared and self._store.is_claimed(shared):
            return Wait(shared)
        if decision := self._postpone(visit, self._level(visit)):
            return decision
        return self._claim(visit, visit.key, *[shared] if shared else [])

    def _decide_on_twin(self, visit: Visit) -> Decision:
        """Rules that are in force say that the visit's page has been fetched."""
        may_skip, evidence = self._verifier.may_skip(visit), visit.rules[0]
        if not may_skip and (decision := self._postpone(visit, LAST_LEVEL)):
            return decision
        visit.is_guessed = all(found.source is Source.GUESS for found in visit.rules)
        is_due = self._verifier.check_is_due(visit)
        if self._memory and evidence.source is Source.MEMORY:
            is_due = (
                visit.is_last_check
                or not evidence.confirmations
                or self._memory.is_in_rotation(visit)
            )
        if is_due:
            # Other checks wait for this one, which may test their circumstances too.
            visit.is_check = True
            return self._claim(visit, visit.key, *[evidence.key] * may_skip)
        self._verifier.count_skip(visit)
        if may_skip:
            evidence.saved += 1
            topic = kept_topic(visit.domain, evidence.key.hex())
            return Drop(evidence.name, str(evidence.rule), topic, is_inferred=True)
        visit.is_skippable = True
        return self._claim(visit, visit.key)

    def _level(self, visit: Visit) -> int:
        site = self._learner.get(visit.domain)
        if site is None or len(visit.page_url) > _LONGEST_LEARNED:
            return 0
        visit.sample = self._sample(visit)
        forecast: Forecast = site.forecast(visit.sample)
        visit.is_guessed = forecast.by_guess
        level = len(_THRESHOLDS) - bisect_left(_THRESHOLDS, forecast.chance)
        # A page's first duplicate can confirm a rule, and its later ones add nothing to that.
        return LAST_LEVEL if level == len(_THRESHOLDS) and forecast.twins > 1 else level

    @staticmethod
    def _postpone(visit: Visit, level: int) -> Postpone | None:
        return Postpone(level) if visit.may_postpone and level > visit.level else None

    def _claim(self, visit: Visit, *keys: bytes) -> Decision:
        for key in keys:
            if not self._store.claim(key):
                self._unclaim(visit)
                visit.claims.clear()
                return Wait(key)
            visit.claims.append(key)
        return FETCH

    def _unclaim(self, visit: Visit) -> None:
        for key in visit.claims:
            self._store.unclaim(key)

    def _start(self, visit: Visit) -> None:
        if not visit.may_drop and visit.settles and self._store.claim(visit.key):
            visit.claims.append(visit.key)
        self.counts["checks"] += (
            visit.is_check
            and self._verifier.may_skip(visit)
            or (visit.is_check and visit.rules[0].source is Source.LISTED)
        )
        if len(visit.page_url) <= _LONGEST_LEARNED:
            if visit.sample is None and visit.rules:
                self._level(visit)
            visit.sample = visit.sample or self._sample(visit)
            visit.learner = self._learner.sent(visit.domain, visit.sample)

    def _sample(self, visit: Visit) -> Sample:
        url, loose = visit.page_url, visit.normalized_url
        if visit.exact_url != url and self._listed.picks_content(visit):
            url = loose = visit.exact_url
        # Without its scheme and "www.", so that those two guesses find their pairs too.
        return Sample(
            url, "://" + loose.partition("://")[2].removeprefix("www."), visit.scope, visit.referer
        )

    def _allows(self, rule: Rule, url: str) -> bool:
        """Whether the settings permit the learner to use a rule on a URL."""
        profile, rewrite = self._normalizer.profile(url), rule.rewrite
        if not isinstance(rewrite, Builtin):
            is_kept = isinstance(rewrite, DropParam) and profile.keeps(rewrite.name)
            return self._learn != "off" and not is_kept
        file = rewrite.name.partition(":")[2]
        is_on = profile.options.guesses != "off" and rewrite.kind in profile.enabled
        return is_on and bool(not file or profile.is_index(file))

    # After it has been answered.

    def read(self, visit: Visit, body: Body) -> Page:
        """The page for ``doubt`` and ``on_response``."""
        page = Page(visit.url, *body, self._bodies)
        page.exact_url = visit.exact_url
        if visit.sample:
            page.page_url = visit.sample.url
            if body.kind == "html" and self._learn != "off":
                visit.sample.aliases = self._aliases(visit, body)
        return page

    def _aliases(self, visit: Visit, body: Body) -> tuple[tuple[str, str], ...]:
        aliases = {}
        for relation, url in declared_aliases(visit.url, body.data):
            with suppress(InvalidURL):
                if (alias := self._normalizer.keys(url)[1]) != visit.page_url:
                    aliases[relation] = alias
        if CANONICAL.name in aliases:  # Its short link is that other page's, too.
            aliases.pop(SHORTLINK.name, None)
        return tuple(aliases.items())

    def doubt(self, visit: Visit, page: Page) -> Doubt | None:
        """An earlier page that this one may be, but for noise. Fetching it again settles that."""
        if visit.twin:
            evidence = visit.rules[0]
            is_decisive = evidence.source is not Source.LISTED and not evidence.refuting
            doubt = Doubt(visit.domain, visit.scope, visit.twin, page, "rule", is_decisive)
        elif found := self._likeliest_twin(visit, page):
            doubt = found
        else:
            return None
        if address_of(doubt.twin.url) == address_of(page.url):
            self._repeats.plan(doubt)
        return doubt if doubt.to_repeat else None

    def on_repeat(self, visit: Visit, doubt: Doubt, body: Body | None) -> None:
        """Take what the doubt's ``to_repeat`` gave when fetched again. It may then have another."""
        assert doubt.to_repeat
        url = doubt.to_repeat.url
        noise = self._repeats.on_repeat(doubt, body and Page(url, *body, self._bodies))
        if new := self._add_noise(address_of(url), noise):
            self._publish_noise(["noise", address_of(url), new])
        visit.twin = visit.twin and doubt.twin
        self._repeats.plan(doubt)

    def _add_noise(self, site: str, places: list[Place]) -> list[Place]:
        """Pairs that were counted as different may now be the same, so they are counted anew."""
        new = self.comparer.add_noise(site, sorted(places)) if places else []
        if new:
            self.book.reopen(domain_of(site))
            for _, learner in self._learner.sites(domain_of(site)):
                learner.count_anew()
        return new

    def _likeliest_twin(self, visit: Visit, page: Page) -> Doubt | None:
        earlier = self._finder.with_same_heading(visit.domain, page)
        if not earlier or (self._learn == "off" and not visit.is_guessed):
            return None
        site, sample = visit.learner, visit.sample
        if not (site and sample and page.has_body):
            return None
        if not self._repeats.has_budget(page) and sample.twin_chance < 0.5:
            return None
        look_alikes = self._finder.look_alikes(visit.domain, page)
        if any(self.comparer.compare(p, page).result is Result.SAME for p in look_alikes):
            return None
        found = site.likeliest_twin(sample, look_alikes or earlier, self.comparer.heading(page))
        if found is None:
            return None
        twin, kind, is_decisive = found
        kind += " with the same text" * bool(look_alikes)
        return Doubt(visit.domain, visit.scope, twin, page, kind, is_decisive)

    def on_response(self, visit: Visit, page: Page | None) -> Outcome:
        """The request was answered with status 200. ``page`` is None where it has no body."""
        if visit.settles:
            first = self.pages.page(visit.key) is None
            state = self._listed.on_fetched(visit, page)
            if first:
                self.pages.note(visit.key, visit.depth, state, page)
        outcome = self._weigh(visit, page) if page else Outcome()
        self._end(visit, page, was_new=not page or not page.look_alike)
        return outcome

    def _weigh(self, visit: Visit, page: Page) -> Outcome:
        near = visit.learner.neighbours(visit.sample) if visit.learner and visit.sample else []
        likely = [other for other in (visit.twin, *(sample.page for sample in near)) if other]
        self._finder.add(visit.domain, page, likely)
        first = page.original or page
        is_repeat = visit.receiver in first.receivers
        if self._memory:
            self._memory.on_fetched(visit, page, is_repeat)
        deliver = not self._is_redundant(visit, page, likely) or not visit.may_drop
        if deliver and not is_repeat:
            first.receivers += (visit.receiver,)
        self.counts["duplicates"] += page.original is not None
        return Outcome(deliver, page.original.url if page.original else None, is_repeat)

    def _is_redundant(self, visit: Visit, page: Page, likely: list[Page]) -> bool:
        """Weigh the rules that the request rested on. Returns whether its callback can do without."""
        is_repeat = visit.receiver in (page.original or page).receivers
        if visit.rules and visit.rules[0].source is Source.LISTED:
            return self._listed.on_check(visit, page) and is_repeat
        if visit.rules:
            self._verifier.on_answer(visit, page)
            if visit.is_skippable:
                visit.rules[0].skippable += 1
                visit.rules[0].missed += not is_repeat
            if is_repeat and visit.is_check and self._verifier.may_skip(visit):
                return True
        if is_repeat and visit.is_guessed and self._has_same_links(page, likely):
            return True
        had_text = page.look_alike and visit.receiver in page.look_alike.receivers
        if self._learn != "off" and (is_repeat or had_text):
            is_endless = self._endless.is_copy(visit.domain, page)
            self.counts["endless"] += is_endless
            return is_endless
        return False

    def _has_same_links(self, page: Page, likely: list[Page]) -> bool:
        twins = [other for other in likely if (other.original or other) is page.original]
        if not twins or page.kind == "html" and not (page.has_body and twins[0].has_body):
            return False
        return self.comparer.links(page) == self.comparer.links(twins[0])

    def on_redirect(self, visit: Visit, page_url: str, is_followed: bool) -> None:
        """``is_followed`` is False where the crawl has already asked for the redirect's target."""
        if visit.rules and visit.rules[0].source is not Source.LISTED:
            is_twin = self.book.reduce(page_url)[0] == self.book.reduce(visit.page_url)[0]
            if is_followed and not is_twin:
                self._verifier.overturn(visit, "a redirect to another page")
            else:
                self._verifier.uphold(visit)
            visit.rules[0].skippable += visit.is_skippable
            visit.rules[0].missed += visit.is_skippable and is_followed and not is_twin
        self._fail(visit)
        if visit.learner and visit.sample:
            visit.learner.redirected(visit.sample, page_url, is_followed)
        self._finish(visit)

    def on_failure(self, visit: Visit) -> None:
        """The request ended with no page and no redirect. That refutes no rule."""
        if visit.rules and visit.rules[0].source is not Source.LISTED:
            visit.rules[0].skippable += visit.is_skippable
        self._fail(visit)
        self._end(visit, None, was_new=False)

    def _fail(self, visit: Visit) -> None:
        if visit.rules and visit.rules[0].source is Source.LISTED:
            self._listed.on_check(visit, None)
        elif visit.settles:
            self.pages.fail(visit.key, visit.depth)

    def _end(self, visit: Visit, page: Page | None, was_new: bool) -> None:
        if visit.learner and visit.sample:
            visit.sample.depth = visit.depth
            visit.learner.answered(visit.sample, page, was_new, visit.url.partition("#")[0])
            if page and self.book.has_rules(visit.domain):
                self._verifier.note_fetched(visit.domain, visit.sample)
        self._finish(visit)

    def _finish(self, visit: Visit) -> None:
        visit.has_ended = True
        self._unclaim(visit)
        if visit.learner:
            self._verifier.take_findings(visit.learner.take_findings(), not visit.is_skippable)

    # Between requests.

    def take_changes(self) -> list[tuple[Evidence, Status]]:
        """Call this after each request and after ``take_facts``. See ``topics_freed_by``."""
        changes = self.book.take_changes()
        inferred = [
            evidence
            for evidence, before in changes
            if evidence.source not in (Source.LISTED, Source.MEMORY)
            and Status.CONFIRMED in (before, evidence.status)
        ]
        for domain in {domain_of_rule(evidence.rule) for evidence in inferred}:
            for name, site in self._learner.sites(domain):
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
                other.saved = 0  # What is skipped again is counted again.
        evidence.skippable = evidence.missed = 0
        return self._store.topics("kept " if domain == "*" else kept_topic(domain))

    def last_checks(self) -> list[str]:
        """The topics of the rules whose latest skips are unchecked. Call it when nothing is left."""
        topics = []
        for evidence in self.book:
            is_due = evidence.unchecked and evidence.last_checks < _LAST_CHECKS
            is_due = is_due and evidence.rule.rewrite != SHORTLINK  # Each page names its own.
            if is_due and evidence.saved and not evidence.is_pinned:
                evidence.unchecked = 0
                evidence.last_checks += 1
                ending = evidence.key.hex()
                topics += [t for t in self._store.topics("kept ") if t.endswith(ending)][:1]
                evidence.saved -= 1
        return topics

    def take_facts(self, facts: list[list[Any]]) -> None:
        """Take what other workers or earlier runs have learned."""
        for kind, *details in facts:
            if kind == "rule":
                self.book.take_fact(*details)
            elif kind == "noise":
                self._add_noise(details[0], [Place(*place) for place in details[1]])

    def _publish_noise(self, fact: list[Any]) -> None:
        self._store.publish(fact)
        if self._memory_file:
            self._memory_file.add_fact(fact)

    def close(self) -> None:
        self._bodies.close()
