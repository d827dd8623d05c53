"""ListedNames: dropping by the built-in lists, after a check that the name doesn't pick the page.

``utm_campaign`` means nothing on a shop, and picks the data on a statistics API.
"""

from collections import Counter
from typing import Any

from ..content.compare import Comparer, Result
from ..content.page import Page
from ..content.words import is_token
from ..learn.shapes import path_shape
from ..rules.book import RuleBook
from ..rules.evidence import Evidence, Source, Status
from ..store.flags import digest
from ..store.store import MAX_NOTE, Store
from ..url.normalizer import Normalizer
from ..url.parts import path_of, split_key
from ..url.profile import Listed
from ..url.rewrites import DropParam
from ..url.rule import Rule
from ..url.sites import address_of
from .pages import PageState, PageTable
from .visit import FETCH, Decision, Drop, Visit, Wait, kept_topic

#: Once a name has passed this many checks on a site, it takes more values on a path to check again.
FREE_CHECKS = 12
_UNCLEAR_CHECKS = 3
# The first two ids of /view?mkt_tok=... may both have expired, and give the same "Not found". So
# until a name has passed _ENOUGH_CHECKS on a path shape, these later ids of a page are checked too.
_LATER_IDS, _ENOUGH_CHECKS = (5, 15, 45), 4


class ListedNames:
    """Decides on a request whose page has been fetched under another spelling."""

    def __init__(
        self,
        normalizer: Normalizer,
        store: Store[Any],
        pages: PageTable,
        book: RuleBook,
        comparer: Comparer,
    ) -> None:
        self._normalizer = normalizer
        self._store = store
        self._pages = pages
        self._book = book
        self._comparer = comparer
        self._unclear: Counter[Rule] = Counter()

    def decide(self, visit: Visit, state: PageState) -> Decision | None:
        """None where a name in the URL has picked the content, so that the lists don't apply."""
        twin = self._pages.page(visit.key)
        ours, theirs = self._listed(visit.url), self._listed(twin.url if twin else "")
        differing = sorted(ours ^ theirs)
        names = dict.fromkeys(one.name for one in differing)
        found = [self._book.get(_rule(visit, name)) for name in names]
        if any(evidence and evidence.status is Status.REFUTED for evidence in found):
            return None
        in_doubt = state is PageState.FETCHED_IN_DOUBT or (twin and twin.kind != "html")
        if not differing and not twin and (in_doubt or self._has_failed(visit, "")):
            return None  # Another worker or an earlier run fetched it, under unknown names.
        open_names = [
            name
            for name, evidence in zip(names, found, strict=True)
            if not evidence or evidence.status is Status.OPEN
        ]
        unsure = [one.name for one in sorted(ours - theirs) if twin and self._is_unsure(visit, one)]
        values = self._count_values(visit, ours) if open_names or unsure else {}
        always = in_doubt or any(one.generic for one in differing)
        if any(always or self._is_due(visit, name, values.get(name, 1)) for name in open_names):
            return self._check(visit, open_names, twin)
        if due := [name for name in unsure if values[name] in _LATER_IDS]:
            return self._check(visit, due, twin)
        for evidence in filter(None, found[:1]):
            evidence.saved += 1
        may_fail = open_names or unsure or any(e and e.is_carried for e in found)
        name, rule = self._reason(visit, differing, twin)
        return Drop(name, rule, kept_topic(visit.domain) if may_fail or not (twin or names) else "")

    def _listed(self, url: str) -> set[Listed]:
        return set(self._normalizer.listed(url)) if url else set()

    def _reason(self, visit: Visit, differing: list[Listed], twin: Page | None) -> tuple[str, str]:
        """The rule's name in the stats, and in words."""
        urls = [visit.exact_url, *([twin.exact_url] if twin else [])]
        if own := [rule for url in urls for rule in self._normalizer.matched_rules(url)]:
            return own[0].kind, str(own[0])
        names = [one.rule for one in sorted(differing, key=lambda one: one.value not in urls[0])]
        trusted = visit.page_url == visit.normalized_url
        names = names or [name for url in urls for name in self._normalizer.explain(url, trusted)]
        return (names[0], names[0]) if names else ("duplicate", "duplicate")

    def _count_values(self, visit: Visit, listed: set[Listed]) -> dict[str, int]:
        """Note the URL's values, and give each its number among the name's values on this page."""
        numbers = {}
        for one in listed:
            name_key = digest(f"{visit.key.hex()} {one.name}")
            value_key = digest(f"{name_key.hex()} {one.value}")
            if not (number := self._store.noted(value_key)):
                number = min(self._store.noted(name_key) + 1, MAX_NOTE)
                self._store.note(name_key, number)
                self._store.note(value_key, number)
            numbers[one.name] = number
        return numbers

    def _is_unsure(self, visit: Visit, listed: Listed) -> bool:
        """Whether the value may be an id, and its name has passed only a few checks."""
        evidence = self._book.get(_rule(visit, listed.name))
        has_few = evidence is not None and 0 < evidence.confirmations < _ENOUGH_CHECKS
        return has_few and (listed.generic or is_token(listed.value))

    def _verdicts(self, visit: Visit, name: str) -> list[Evidence]:
        """The checks of a name on the visit's domain, or of every name where it is empty."""
        return [
            evidence
            for evidence in self._book.on_domain(visit.domain)
            if evidence.source is Source.LISTED
            and (not name or evidence.rule.rewrite == DropParam(name))
        ]

    def _has_failed(self, visit: Visit, name: str) -> bool:
        return any(evidence.status is Status.REFUTED for evidence in self._verdicts(visit, name))

    def _is_due(self, visit: Visit, name: str, values: int) -> bool:
        passed = sum(found.status is Status.CONFIRMED for found in self._verdicts(visit, name))
        needed = 2 if passed < FREE_CHECKS else passed - FREE_CHECKS + 5
        return values >= needed or self._has_failed(visit, name)

    def _check(self, visit: Visit, names: list[str], twin: Page | None) -> Decision | None:
        rules = [self._book.evidence(_rule(visit, name), Source.LISTED) for name in names]
        if any(evidence.status is Status.REFUTED for evidence in rules):
            return None
        if not self._store.claim(rules[0].key):
            return Wait(rules[0].key)
        visit.claims.append(rules[0].key)
        visit.rules, visit.twin, visit.is_check = rules, twin, True
        return FETCH

    def picks_content(self, visit: Visit) -> bool:
        """Whether a listed name in the URL has failed its check on such paths."""
        found = (self._book.get(_rule(visit, one.name)) for one in self._listed(visit.url))
        return any(evidence and evidence.status is Status.REFUTED for evidence in found)

    def on_fetched(self, visit: Visit, page: Page | None) -> PageState:
        """Note the values of a URL that answered 200. Returns its page's state."""
        if visit.exact_url == visit.page_url or not (listed := self._listed(visit.url)):
            return PageState.FETCHED
        found = (self._book.get(_rule(visit, one.name)) for one in listed)
        if all(evidence and evidence.status is Status.CONFIRMED for evidence in found):
            return PageState.FETCHED
        self._count_values(visit, listed)
        in_doubt = not page or page.kind != "html" or any(one.generic for one in listed)
        return PageState.FETCHED_IN_DOUBT if in_doubt else PageState.FETCHED

    def on_check(self, visit: Visit, page: Page | None) -> bool:
        """Take a check's page, or None if there was none. Returns whether it can be left out."""
        twin = visit.twin
        if twin is None:
            return False
        pair = twin.url, visit.exact_url
        is_same = page is not None and twin.first is page.first
        # An error page or an empty result is the same for every value that has nothing to show.
        if page and is_same and page.first.page_url == twin.page_url:
            if not self._comparer.is_blank(page):
                return self._pass(visit, twin, page)
        elif page and not is_same and not (page.is_unclear or twin.is_unclear):
            comparison = self._comparer.compare(twin, page)
            if comparison.result is Result.DIFFERENT:
                self._fail(visit, pair, comparison.where)
                return False
        self._unclear[visit.rules[0].rule] += 1
        if self._unclear[visit.rules[0].rule] >= _UNCLEAR_CHECKS:
            del self._unclear[visit.rules[0].rule]
            self._fail(visit, pair, f"{_UNCLEAR_CHECKS} checks that gave no clear answer")
        return False

    def _pass(self, visit: Visit, twin: Page, page: Page) -> bool:
        is_carried = bool(self._comparer.carried(twin, page))
        for evidence in visit.rules:
            evidence.confirmations += 1
            evidence.add_confirming(twin.url, page.url)
            evidence.is_carried = is_carried
            if is_carried and self._has_failed(visit, _name(evidence)):
                self._book.refute(evidence, (twin.url, page.url), _PASSED_ON)
            self._book.confirm(evidence)
        # Its links may lead to where the value does pick the content, so they must be followed.
        return not is_carried

    def _fail(self, visit: Visit, pair: tuple[str, str], where: str) -> None:
        for evidence in visit.rules:
            self._book.refute(evidence, pair, where)
            for other in self._verdicts(visit, _name(evidence)):
                if other.is_carried:
                    self._book.refute(other, pair, _PASSED_ON)


_PASSED_ON = "links that pass the value on to where it picks the content"


def _name(evidence: Evidence) -> str:
    assert isinstance(evidence.rule.rewrite, DropParam)
    return evidence.rule.rewrite.name


def _rule(visit: Visit, name: str) -> Rule:
    head = split_key(visit.page_url)[0]
    return Rule(address_of(head), DropParam(name), path_shape(path_of(head)[:500]))
