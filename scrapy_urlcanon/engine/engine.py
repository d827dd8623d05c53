"""Engine: the one place that decides what becomes of a request."""

from collections.abc import Callable, Mapping
from typing import Any

from ..content.aliases import CANONICAL
from ..content.compare import Comparer, Result
from ..content.differences import Place
from ..content.duplicates import DuplicateFinder
from ..content.noiselearner import NoiseLearner
from ..content.page import Body, BodyFile, Page
from ..content.signature import PagePart
from ..learn.judge import Judge
from ..learn.learner import Learner
from ..learn.sample import Gain, Sample, url_of
from ..learn.site import Lesson, SiteLearner
from ..rules.book import RuleBook, domain_of_rule
from ..rules.evidence import Evidence, Source, Status
from ..store.flags import digest
from ..store.memoryfile import MemoryFile
from ..store.store import Store
from ..url.normalizer import Normalizer
from ..url.parts import InvalidURL
from .account import Account
from .besturl import BestUrls
from .deadends import DeadEnds
from .given import GivenItems
from .inferred import InferredRules
from .listed import ListedNames
from .memory import CrawlMemory
from .observation import Effects, Observation, Output, Reading
from .pages import PageState, PageTable
from .planner import Planner
from .samples import Samples
from .topics import KEPT, group_of, kept_topic
from .verifier import Learn, Verifier
from .visit import Fetch, Plan, Postpone, Visit


class Engine:
    """Is asked about each request as it leaves the queue, and told how each one ends.

    ``decide`` gives a plan. After a Fetch, the caller gives any page to ``read`` and each of the
    callback's items to ``take_item``. It then calls ``observe`` once, and carries out the effects.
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
        self._memory_file = memory
        self._learns = learns = learn != "off"
        self._bodies = BodyFile()
        self.pages = pages = PageTable(store)
        self.book = book = RuleBook(normalizer.keeps, store.publish)
        self.comparer = comparer = Comparer(part_of)
        self.noise = NoiseLearner(comparer, self._publish_noise)
        self.account = Account()
        self._finder = DuplicateFinder(comparer, self.noise)
        self._judge = judge = Judge(comparer, self.noise, self._was_requested)
        self._given = GivenItems(comparer)
        self._best_urls = BestUrls(store, pages, book, comparer)
        self._listed = ListedNames(normalizer, store, pages, book)
        self._inferred = InferredRules(pages, book, seed)
        self._memory = CrawlMemory(memory, pages, book, comparer) if memory else None
        self._verifier = Verifier(book, comparer, judge, learn)
        self._dead_ends = DeadEnds(store, learn == "apply", seed)
        self._samples = samples = Samples(normalizer, self._listed, learns)
        self._learner = Learner(lambda: SiteLearner(comparer, judge, samples.allows, learns))
        self._planner = Planner(
            store, pages, book, self._listed, self._inferred, self._memory, self._verifier, learn
        )
        self.take_facts(memory.facts() if memory else [])

    # Before a request goes out.

    def decide(self, visit: Visit) -> Plan:
        streak = self._dead_ends.streak(visit)
        site = self._learner.site(visit.domain)
        sample = self._samples.of(visit, site, streak.pages)
        if site.is_in_chain(sample):
            visit = visit._replace(may_postpone=False)
        fetch = Fetch(visit, sample, site)
        may_end = visit.may_drop and visit.may_postpone and (streak.pages or visit.level)
        may_end = may_end and site.knows_scope(visit.scope)
        ending = self._dead_ends.ending(visit, sample, streak) if may_end else None
        plan = self._planner.plan(fetch, ending)
        if may_end and streak.pages:
            self._dead_ends.count_request(visit, plan, streak)
        if isinstance(plan, Fetch):
            self._learner.sent(visit.domain, plan.sample)
            self.noise.note_sent(plan.sample)
        elif isinstance(plan, Postpone):
            site.note_postponed(sample)
        return plan

    def best_spelling(self, visit: Visit) -> str:
        """The URL that the rules in force lead to. If that is queued too, it should go first."""
        has_rules = self.book.has_rules(visit.domain)
        return self.book.reduce(visit.page_url)[0] if has_rules else visit.page_url

    def ran_out(self) -> Effects:
        """Call this when nothing is left. It releases the dead ends that didn't prove endless."""
        return Effects(release=self._dead_ends.unproven())

    def last_checks(self) -> list[str]:
        """Call this when nothing is left. From each topic, the newest request is then a check."""
        return self._verifier.last_checks()

    # While its response is with the spider.

    def read(self, fetch: Fetch, body: Body | None) -> Reading:
        """Take a response with status 200. ``body`` is None where it has none."""
        visit, sample, site = fetch[:3]
        trusts = self._normalizer.may_trust
        sure_url = self._normalizer.keys(visit.url)[1] if trusts else visit.page_url
        if body is None:
            self._settle(visit, sample)
            return Reading(Gain.NEW, sure_url)
        page = Page(visit.url, body, self._bodies)
        page.page_url = sample.url
        has_listed = visit.exact_url != visit.page_url
        page.spelling = visit.scope, visit.exact_url if has_listed else visit.normalized_url
        aliases, canonical = self._samples.aliases(visit, page, body)
        likely = site.likely_twins(sample, aliases.get(CANONICAL))
        if fetch.twin and fetch.twin.sample and fetch.twin.sample.page:
            likely.insert(0, fetch.twin.sample.page)
        self._finder.add(visit.domain, page, body.data, likely)
        gain = site.read(sample, page, aliases)
        earlier = page.original or site.canonical_page(sample)
        if self._learns:
            self._dead_ends.note_page(visit, sample, gain)
        best_url = self._best_urls.choose(visit, sample, sure_url)
        self._settle(visit, sample)
        return Reading(gain, best_url, canonical, earlier.url if earlier else "")

    def _settle(self, visit: Visit, sample: Sample) -> None:
        """It is noted before its links are queued, so a store that loses those loses the note too."""
        if visit.settles:
            self.pages.settle(sample, self._listed.on_fetched(visit, sample))

    def take_item(
        self, fetch: Fetch, reading: Reading | None, output: Output, fields: Mapping[str, Any]
    ) -> tuple[Output, Callable[[], bool]]:
        """Also gives a test of whether the item only repeats one of a duplicate page."""
        output, item, giver = self._given.add(fetch, reading, output, fields)
        fetch.site.take_items(fetch.sample, output.items)
        return output, lambda: bool(giver and self._given.is_redundant(item, giver, fetch.sample))

    # When it has ended.

    def observe(self, seen: Observation) -> Effects:
        visit, sample, site, claims, twin = seen.fetch
        site.left(sample)
        try:
            lesson = self._learn_from(seen)
            release = self._note_state(seen, lesson)
            judgement = self._verifier.judged(seen, twin) if twin and twin.rules else None
            if twin and judgement and self._verifier.weigh(seen, twin, judgement):
                release += self._topics_kept_on(visit.domain)
            is_different = judgement is not None and judgement.result is Result.DIFFERENT
            self.account.add(seen, bool(twin and self._verifier.may_skip(twin)), is_different)
            if lesson.findings:
                self._verifier.take_findings(lesson.findings)
            ended, traps = self._watch_dead_ends(seen, lesson)
        finally:
            for key in claims:
                self._store.unclaim(key)
        freed, changed = self._follow_rule_changes()
        new = [one for one in (sample, lesson.credited) if one and one.gain is Gain.NEW]
        advance = [
            (group_of(visit.domain, one.group), site.level_of_its_like(one))
            for one in dict.fromkeys((*new, *lesson.steps))
            if site.has_postponed(one)
        ]
        return Effects(
            claims, release + ended + freed, advance, changed, traps, url_of(lesson.twin)
        )

    def _learn_from(self, seen: Observation) -> Lesson:
        sample, site = seen.fetch.sample, seen.fetch.site
        if seen.redirect:
            return Lesson(site.redirected(sample, *seen.redirect))
        if not seen.is_answered:
            return Lesson([])
        gain = seen.reading.gain if seen.reading else Gain.NOTHING
        return site.ended(sample, gain, *seen.output, seen.requests)

    def _note_state(self, seen: Observation, lesson: Lesson) -> list[str]:
        """Note whether the page counts as fetched. Returns the topics that this releases."""
        visit, sample = seen.fetch.visit, seen.fetch.sample
        if not seen.reading:
            if visit.settles:
                self.pages.fail(visit.key, visit.depth)
            return []
        if self._memory and sample.page:
            self._memory.on_fetched(visit, sample, lesson.twin)
        if self.book.has_rules(visit.domain):
            self._inferred.note_fetched(visit.domain, sample)
        has_dropped = lesson.unrelated and self.pages.note_common(lesson.unrelated, sample)
        return self._topics_kept_on(visit.domain) if has_dropped else []

    def _watch_dead_ends(self, seen: Observation, lesson: Lesson) -> tuple[list[str], list[str]]:
        visit, sample = seen.fetch.visit, seen.fetch.sample
        if not (self._learns and sample.gain) or seen.redirect:
            return [], []
        if lesson.credited and lesson.credited.page:
            self._dead_ends.clear_page(lesson.credited.page.url)
        if seen.reading and sample.gain is not seen.reading.gain:
            self._dead_ends.note_page(visit, sample, sample.gain)
            if sample.gain is Gain.NEW:
                self._dead_ends.clear_page(visit.url)
        made_up = seen.requests.made_up
        return self._dead_ends.count_response(visit.domain, sample, sample.gain, made_up)

    # Rules and facts.

    def take_facts(self, facts: list[list[Any]]) -> Effects:
        """Take what other workers or earlier runs have learned."""
        for kind, *details in facts:
            if kind == "rule":
                self.book.take_fact(*details)
            elif kind == "noise":
                self.comparer.add_noise(details[0], [Place(*place) for place in details[1]])
        release, changed = self._follow_rule_changes()
        return Effects(release=release, changed_rules=changed)

    def _follow_rule_changes(self) -> tuple[list[str], list[Evidence]]:
        """The topics that refuted rules release, and the rules whose status has changed."""
        changes = self.book.take_changes()
        if not changes:
            return [], []
        release: list[str] = []
        renamed = set()
        for evidence, before in changes:
            domain = domain_of_rule(evidence.rule)
            was_used = before is Status.CONFIRMED or evidence.source is Source.LISTED
            if evidence.status is Status.REFUTED and was_used:
                release += self._topics_kept_on(domain)
            is_inferred = evidence.source not in (Source.LISTED, Source.MEMORY)
            if is_inferred and Status.CONFIRMED in (before, evidence.status):
                renamed.add(domain)
        for domain in renamed:  # Its pages' URLs now reduce to something else.
            for name, site in self._learner.sites(domain):
                for sample in site.samples:
                    self._inferred.note_fetched(name, sample)
        return release, [evidence for evidence, _ in changes]

    def _topics_kept_on(self, domain: str) -> list[str]:
        """What is skipped again after its release is counted again."""
        for evidence in self.book if domain == "*" else self.book.on_domain(domain):
            evidence.saved = evidence.newest_twin = 0
        return self._store.topics(KEPT if domain == "*" else kept_topic(domain))

    def _publish_noise(self, site: str, places: list[Place]) -> None:
        fact = ["noise", site, places]
        self._store.publish(fact)
        if self._memory_file:
            self._memory_file.add_fact(fact)

    def _was_requested(self, url: str, like: Sample) -> bool:
        try:
            key = digest(like.scope + self._normalizer.crawl_keys(url)[1])
        except InvalidURL:
            return True  # No spider could follow such a link.
        return not url.startswith("http") or self.pages.state(key) is not PageState.NEW

    def close(self) -> None:
        self._bodies.close()
