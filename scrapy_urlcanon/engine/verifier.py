"""RuleVerifier: finds a request's twin by the inferred rules, and keeps testing those rules."""

from collections.abc import Collection, Iterable

from ..content.aliases import links_to_variant
from ..content.compare import Comparer, Result
from ..content.page import Page
from ..learn.pairs import Finding
from ..learn.sample import Sample
from ..rules.book import NO_RULE, RuleBook
from ..rules.evidence import SHORTLINK, Evidence, Source, Status
from ..store.flags import digest
from ..url.rewrites import Builtin
from ..url.rule import Rule
from ..url.sites import address_of
from .checks import are_tested, circumstances, is_drawn, note_tested
from .pages import PageState, PageTable
from .visit import Drop, Visit, kept_topic

#: With no limit, checks that lead to more skips could keep a crawl alive.
LAST_CHECKS = 2


class RuleVerifier:
    """Every fetched page is noted under its URL as the rules in force reduce it.

    A request whose own reduced URL has such a note has a twin. It may then be skipped, unless it
    is due as a check. A check that gives another page than its twin refutes the rule.
    """

    def __init__(
        self,
        pages: PageTable,
        book: RuleBook,
        comparer: Comparer,
        skipping: Collection[Source],
        seed: int,
    ) -> None:
        """``skipping`` are the sources whose rules skip requests. The others only postpone."""
        self._pages = pages
        self._book = book
        self._comparer = comparer
        self._skipping = skipping
        self._seed = seed
        self._unchecked: dict[Evidence, None] = {}

    def _key(self, domain: str, scope: str, reduced: str) -> bytes:
        return digest(f"{self._book.withdrawals(domain)} {scope}{reduced}")

    def find_twin(self, visit: Visit) -> bytes:
        """Set the visit's ``rules`` and ``twin``, if it has one. Returns the key that twins share."""
        reduced, rules = self._book.reduce(visit.page_url)
        key = found = self._key(visit.domain, visit.scope, reduced)
        if number := self._pages.noted(key, visit.depth):
            theirs = self._book.numbered(visit.domain, number)
            if number != NO_RULE and not theirs:
                return key
            rules += [evidence for evidence in theirs if evidence not in rules]
        else:
            # The reduced URL itself may have been fetched long before the rule came into force.
            found = digest(visit.scope + reduced)
            if not rules or self._pages.noted(found, visit.depth) != PageState.FETCHED:
                return key
        visit.twin = twin = self._pages.page(found)
        visit.rules = self._needed(rules, visit.page_url, twin.page_url) if twin else rules
        return key

    def find_original(self, visit: Visit) -> bool:
        """Like ``find_twin``, by the "unless_linked" rules.

        Returns whether the request should wait until the page that would tell has been fetched.
        """
        url, rules = self._book.original_of(visit.page_url)
        original = self._pages.page(digest(visit.scope + url)) if rules else None
        is_known = original and self._pages.noted(digest(visit.scope + url), visit.depth)
        if (
            original
            and is_known
            and original.has_body
            and not links_to_variant(original, visit.page_url)
        ):
            visit.rules, visit.twin = rules, original
        return bool(rules) and not original

    def _needed(self, rules: list[Evidence], a: str, b: str) -> list[Evidence]:
        """Less the rules that change both URLs alike, and so have no part in merging them."""
        rules = list(dict.fromkeys(rules + self._book.reduce(b)[1]))
        for evidence in rules[::-1] if len(rules) > 1 else ():
            rest = [other for other in rules if other is not evidence]
            if rest and _applied(rest, a) == _applied(rest, b):
                rules = rest
        return rules

    def note_fetched(self, domain: str, sample: Sample) -> None:
        if sample.page is None or sample.is_redirect:
            return
        reduced, rules = self._book.reduce(sample.url)
        number = self._book.number(rules[0]) if rules else NO_RULE
        notes = [(reduced, number)]
        for relation, alias in sample.aliases:
            evidence = self._book.get(Rule(address_of(alias), SHORTLINK))
            if relation == SHORTLINK.name and evidence and evidence.status is Status.CONFIRMED:
                notes.append((self._book.reduce(alias)[0], self._book.number(evidence)))
        for url, number in notes:
            key = self._key(domain, sample.scope, url)
            if not self._pages.page(key):
                self._pages.note(key, sample.depth, number, sample.page)

    def may_skip(self, visit: Visit) -> bool:
        return all(
            e.source in self._skipping and e.status is not Status.REFUTED for e in visit.rules
        )

    def check_is_due(self, visit: Visit) -> bool:
        """By chance, or in circumstances in which a rule is untested."""
        return any(
            is_drawn(evidence, visit.page_url, self._seed)
            or not are_tested(evidence, circumstances(evidence.rule, visit.page_url, visit.twin))
            for evidence in visit.rules
            if not evidence.is_pinned
        )

    def skip(self, visit: Visit) -> Drop:
        """A site's newest pages are the likeliest to break a rule, so their twins are kept apart."""
        self._count_skip(visit)
        evidence, topic = visit.rules[0], kept_topic(visit.domain)
        evidence.saved += 1
        if visit.twin and visit.twin.number >= evidence.newest_twin and not evidence.is_pinned:
            evidence.newest_twin = visit.twin.number
            evidence.newest_topic = topic = kept_topic(visit.domain, evidence.key.hex())
            self._unchecked[evidence] = None
        return Drop(evidence.name, str(evidence.rule), topic, is_inferred=True)

    def last_checks(self) -> list[str]:
        """The topics of the rules whose newest skip is unchecked."""
        due = [
            evidence
            for evidence in self._unchecked
            if evidence.saved
            and evidence.last_checks < LAST_CHECKS
            and evidence.rule.rewrite != SHORTLINK  # Each page names its own.
        ]
        self._unchecked.clear()
        for evidence in due:
            evidence.last_checks += 1
            evidence.saved -= 1
        return [evidence.newest_topic for evidence in due]

    @staticmethod
    def _count_skip(visit: Visit) -> None:
        for evidence in visit.rules:
            evidence.skips += 1

    def count_skippable(self, visit: Visit, is_new: bool) -> None:
        """Count a request that was fetched, and that "apply" would have skipped."""
        self._count_skip(visit)
        visit.rules[0].skippable += 1
        visit.rules[0].missed += is_new

    def on_answer(self, visit: Visit, page: Page, is_new: bool) -> None:
        """Weigh the page of a request that had a twin."""
        if visit.is_skippable:
            self.count_skippable(visit, is_new)
        twin = visit.twin
        if twin is None:
            return
        if twin.first is page.first:
            self._uphold(visit)
        elif not (twin.is_unclear or page.is_unclear):
            comparison = self._comparer.compare(twin, page)
            if comparison.result is Result.DIFFERENT:
                self._overturn(visit, comparison.where)
            elif comparison.result is Result.SAME:
                self._uphold(visit)

    def on_redirect(self, visit: Visit, page_url: str, is_followed: bool) -> None:
        """Weigh the redirect of a request that had a twin."""
        is_twin = self._book.reduce(page_url)[0] == self._book.reduce(visit.page_url)[0]
        is_new = is_followed and not is_twin
        if visit.is_skippable:
            self.count_skippable(visit, is_new)
        if is_new:
            self._overturn(visit, "a redirect to another page")
        else:
            self._uphold(visit)

    def _uphold(self, visit: Visit) -> None:
        """Take that nothing would have been lost by skipping the request."""
        for evidence in visit.rules:
            if visit.twin:
                evidence.confirmations += 1
                evidence.add_confirming(visit.twin.url, visit.exact_url)
            if visit.is_check:
                note_tested(evidence, circumstances(evidence.rule, visit.page_url, visit.twin))

    def _overturn(self, visit: Visit, where: str) -> None:
        """Take that the request gave another page than its twin.

        Where it rested on several rules, those with far less evidence than the best are to blame,
        and the others must pass their checks anew.
        """
        pair = visit.twin.url if visit.twin else "", visit.exact_url
        best = max(evidence.confirmations for evidence in visit.rules)
        weak = [e for e in visit.rules if 2 * e.confirmations < best and not e.is_pinned]
        for evidence in visit.rules:
            if evidence in (weak or visit.rules):
                self._refute(evidence, pair, where, is_noticed=not visit.is_skippable)
            else:
                evidence.tested, evidence.skips = {}, 0

    def _refute(
        self, evidence: Evidence, pair: tuple[str, str], where: str, is_noticed: bool
    ) -> None:
        """``is_noticed`` is False for a page that "apply" would have skipped, and so not seen.

        The rule then stays in force, so that the closing account shows all that it would lose.
        """
        if is_noticed:
            self._book.refute(evidence, pair, where)
        elif not evidence.refuting and not evidence.is_pinned:
            evidence.refuting, evidence.differed = evidence.masked(*pair), where

    def take_findings(self, findings: Iterable[Finding], is_noticed: bool = True) -> None:
        for rule, tally, objection in findings:
            is_guess = type(rule.rewrite) is Builtin
            if not objection and self._book.is_ruled_out(rule):
                continue
            evidence = self._book.evidence(rule, Source.GUESS if is_guess else Source.LEARNED)
            if evidence.status is Status.OPEN:
                evidence.confirmations = tally.same
                for a, b in tally.pages.values():
                    evidence.add_confirming(a.url, b.url)
                    note_tested(evidence, circumstances(rule, b.url, a.page))
                    note_tested(evidence, circumstances(rule, a.url, b.page))
            if objection:
                a, b = objection
                where = self._comparer.compare(a.page, b.page).where if a.page and b.page else ""
                noticed = is_noticed or evidence.status is Status.OPEN
                self._refute(evidence, (a.url, b.url), where or "their links", noticed)
            else:
                self._book.confirm(evidence)


def _applied(rules: list[Evidence], url: str) -> str:
    for evidence in rules:
        url = evidence.rule.apply(url)
    return url
