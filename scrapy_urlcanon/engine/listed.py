"""ListedNames: finds a request's twin by the sure rules and the built-in lists.

``utm_campaign`` means nothing on a shop, and picks the data on a statistics API. So this also says
when such a name is due for a check.
"""

from typing import Any

from xxhash import xxh3_64_intdigest

from ..content.words import is_token
from ..learn.sample import Sample, url_of
from ..learn.shapes import path_shape
from ..rules.book import RuleBook
from ..rules.evidence import Evidence, Source, Status
from ..store.flags import digest
from ..store.recent import Recent
from ..store.store import MAX_NOTE, Store
from ..url.normalizer import Normalizer
from ..url.parts import path_of, split_key
from ..url.profile import Listed
from ..url.rewrites import DropParam
from ..url.rule import Rule
from ..url.sites import address_of
from .pages import PageState, PageTable
from .visit import Twin, Visit

#: Once a name has passed this many checks on a site, it takes more values on a path to check again.
_FREE_CHECKS = 12
# The first two ids of /view?mkt_tok=... may both have expired, and give the same "Not found". So
# until a name has passed _ENOUGH_CHECKS on a path shape, these later ids of a page are checked too.
_LATER_IDS, _ENOUGH_CHECKS = (5, 15, 45), 4
#: A page passes on one session id. Where its links give a generic name several values, as a list of
#: talks does with /slides?session_id=..., they may be real ids. One in this many is then checked.
_SIBLING_CHECKS = 4


class ListedNames:
    """Is asked about a request whose page has been fetched under another spelling."""

    def __init__(
        self, normalizer: Normalizer, store: Store[Any], pages: PageTable, book: RuleBook
    ) -> None:
        self._normalizer = normalizer
        self._store = store
        self._pages = pages
        self._book = book
        #: For each page and each page that links to it, the first such link that had an id.
        self._first_links: Recent[int, str] = Recent(2000)

    def find_twin(self, visit: Visit, state: PageState) -> Twin | None:
        """None where a name in the URL has picked the content, so that the lists don't apply."""
        twin = self._pages.sample(visit.key)
        ours, theirs = self._listed(visit.url), self._listed(url_of(twin))
        differing = sorted(ours ^ theirs)
        in_doubt = state is PageState.FETCHED_IN_DOUBT or _is_data(twin)
        if not differing and not twin and (in_doubt or self._failed(visit.domain)):
            return None  # Another worker or an earlier run fetched it, under unknown names.
        # A site may have very many shapes of path, so the book gets only those that are checked.
        rules = {
            one.name: self._book.get(rule) or Evidence(rule, Source.LISTED)
            for one in differing
            for rule in [_rule(visit, one.name)]
        }
        if any(evidence.status is Status.REFUTED for evidence in rules.values()):
            return None
        # A link to the page's own URL with a session id may be the "I agree" of a disclaimer.
        is_own_link = twin and visit.referer == url_of(twin).partition("#")[0]
        in_doubt = in_doubt or bool(is_own_link) or any(one.generic for one in differing)
        numbers = self._count_values(visit, ours) if any(map(_is_unproven, rules.values())) else {}
        ids = {one.name for one in ours - theirs if twin and (one.generic or is_token(one.value))}
        has_generic = bool(twin) and any(one.generic for one in ours - theirs)
        is_due = (has_generic and self._is_sibling_check(visit)) or any(
            self._is_due(visit.domain, evidence, numbers.get(name, 1), in_doubt, name in ids)
            for name, evidence in rules.items()
        )
        if is_due:
            rules = {
                name: self._book.evidence(one.rule, Source.LISTED) for name, one in rules.items()
            }
        is_full = any(evidence.status is Status.REFUTED for evidence in rules.values())
        return None if is_full else Twin(tuple(rules.values()), twin, is_due)

    def _is_sibling_check(self, visit: Visit) -> bool:
        if (first := self._first_links.get(key := hash((visit.key, visit.referer)))) is None:
            self._first_links.put(key, first := visit.exact_url)
        is_drawn = xxh3_64_intdigest(visit.exact_url.encode()) % _SIBLING_CHECKS == 0
        return is_drawn and first != visit.exact_url

    def _is_due(
        self, domain: str, evidence: Evidence, number: int, in_doubt: bool, is_id: bool
    ) -> bool:
        """``number`` says that the request's value is the first on its page, the second and so on."""
        if evidence.status is Status.CONFIRMED:
            return is_id and _is_unproven(evidence) and number in _LATER_IDS
        statuses = [other.status for other in self._book.listed(domain, name_of(evidence))]
        passed = statuses.count(Status.CONFIRMED)
        needed = 2 if passed < _FREE_CHECKS else passed - _FREE_CHECKS + 5
        if in_doubt or number >= needed or Status.REFUTED in statuses:
            return True
        # Where one listed name has picked the content, another may do so too.
        return any(rule.path == evidence.rule.path for rule in self._failed(domain))

    def _failed(self, domain: str) -> list[Rule]:
        return [one.rule for one in self._book.listed(domain, "") if one.status is Status.REFUTED]

    def _listed(self, url: str) -> set[Listed]:
        return set(self._normalizer.listed(url)) if url else set()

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

    def reason(self, visit: Visit, twin: Sample | None) -> tuple[str, str]:
        """The name in the stats of the rule that makes two URLs one, and that rule in words."""
        urls = [visit.exact_url, *([twin.exact_url] if twin else [])]
        if own := [rule for url in urls for rule in self._normalizer.matched_rules(url)]:
            return own[0].kind, str(own[0])
        ours, theirs = self._listed(visit.url), self._listed(url_of(twin))
        names = [one.rule for one in (*sorted(ours - theirs), *sorted(theirs - ours))]
        trusted = visit.page_url == visit.normalized_url
        names = names or [name for url in urls for name in self._normalizer.explain(url, trusted)]
        return (names[0], names[0]) if names else ("duplicate", "duplicate")

    def picks_content(self, visit: Visit) -> bool:
        """Whether a listed name in the URL has failed its check on such paths."""
        found = (self._book.get(_rule(visit, one.name)) for one in self._listed(visit.url))
        return any(evidence and evidence.status is Status.REFUTED for evidence in found)

    def on_fetched(self, visit: Visit, sample: Sample) -> PageState:
        """Note the values of a URL that answered 200. Returns its page's state."""
        if visit.exact_url == visit.page_url or not (listed := self._listed(visit.url)):
            return PageState.FETCHED
        if all(self._book.in_force(_rule(visit, one.name)) for one in listed):
            return PageState.FETCHED
        self._count_values(visit, listed)
        in_doubt = not sample.page or _is_data(sample) or any(one.generic for one in listed)
        return PageState.FETCHED_IN_DOUBT if in_doubt else PageState.FETCHED


def name_of(evidence: Evidence) -> str:
    assert isinstance(evidence.rule.rewrite, DropParam)
    return evidence.rule.rewrite.name


def _is_unproven(evidence: Evidence) -> bool:
    return evidence.confirmations < _ENOUGH_CHECKS


def _is_data(sample: Sample | None) -> bool:
    return bool(sample and sample.page and sample.page.kind != "html")


def _rule(visit: Visit, name: str) -> Rule:
    head = split_key(visit.page_url)[0]
    return Rule(address_of(head), DropParam(name), path_shape(path_of(head)[:500]))
