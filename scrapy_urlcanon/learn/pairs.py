"""PairCounter: what each pair of pages says of the changes between their URLs."""

import re
from collections.abc import Callable
from math import prod
from typing import NamedTuple
from urllib.parse import urljoin

from ..content.aliases import links_to_variant
from ..content.compare import Comparer, Result
from ..content.echo import decoded
from ..content.page import Page
from ..content.words import is_token
from ..url.parts import path_of, split_key
from ..url.query import parameters
from ..url.rewrites import DropParam, KnownAlias
from ..url.rule import Rule
from ..url.sites import address_of
from .changes import UNRELATED, Candidate, Change, Label, changes_between, unless_linked
from .neighbours import Neighbours
from .sample import Sample
from .shapes import scopes_of
from .tallies import GUESS_CONFIRMATIONS, SamplePair, Tallies, Tally, is_as_wide_as_evidence

#: A change is trusted not to matter where that is at least this likely.
TRUSTED = 0.8
_PASSWORD_FIELD = re.compile(rb"""type=["']?password""")
# Under these guesses, equal bodies can link to different pages.
_MOVE_THE_BASE = (("guess", "trailing-slash"), ("guess", "duplicate-slashes"))
_LINKED_VARIANT = Change((("linked variant",),), ())


class Finding(NamedTuple):
    """A rule that the pages bear out, or one that a pair of them speaks against."""

    rule: Rule
    tally: Tally
    objection: SamplePair | None = None


class PairCounter:
    """Counts one site's pairs, and collects the ``findings`` that follow from the counts.

    ``allows(rule, url)`` says whether the settings permit a rule.
    """

    def __init__(self, comparer: Comparer, allows: Callable[[Rule, str], bool]) -> None:
        self._comparer = comparer
        self._allows = allows
        self._proposed: dict[Label, set[Rule]] = {}
        self.findings: list[Finding] = []
        self.forget_counts()

    def forget_counts(self) -> None:
        self.neighbours = Neighbours()
        self._tallies = Tallies()
        # Of the rules about one parameter or segment, only the first to fail is reported.
        self._rejected: set[Label] = set()

    def take_findings(self) -> list[Finding]:
        findings, self.findings = self.findings, []
        return findings

    def changes(self, a: Sample, b: Sample) -> list[Change]:
        """The changes between two samples' URLs, with what their pages say of each other."""
        changes = changes_between(a.url, b.url)
        if not all(c.candidates and self._allows(c.candidates[0].rule, b.url) for c in changes):
            changes = []
        for page, other in ((a, b), (b, a)):
            for relation, url in page.aliases:
                if url == other.url and (relation == "shortlink" or not changes):
                    rule = Rule(address_of(url), KnownAlias(relation))
                    return [Change((("declared", relation),), (Candidate(rule),))]
        if len(changes) == 1 and changes[0].is_between_mirrors:
            return [_with_links(changes[0], a, b)]
        return changes or [UNRELATED]

    def chance_alike(self, changes: list[Change]) -> float:
        return prod(map(self._tallies.chance_alike, changes))

    def may_be_noise(self, changes: list[Change]) -> bool:
        """Whether at most one of the changes is in doubt. One token for another is not."""
        doubted = [
            change
            for change in changes
            if self._tallies.chance_alike(change) < TRUSTED
            and not (change.values and all(map(is_token, change.values)))
        ]
        return UNRELATED not in changes and len(doubted) <= 1

    def is_at_stake(self, changes: list[Change]) -> bool:
        """Whether two different pages with these changes would end a promising rule."""
        is_likely = self.chance_alike(changes) >= TRUSTED
        return is_likely and min(map(self._tallies.support, changes)) > 1

    def count(self, a: Sample, b: Sample) -> None:
        """Equal pages clear every change. Of different ones, only the least trusted is to blame."""
        assert a.page and b.page
        changes = self.changes(a, b)
        alike = a.page.first_alike is b.page.first_alike
        same = a.page.first is b.page.first
        if not same and all(map(self._tallies.support, changes)):
            # A rule is at stake, and two equal pages may have been grouped with different others.
            same = self._comparer.compare(a.page, b.page).result is Result.SAME
        if same and any(change.labels[0] in _MOVE_THE_BASE for change in changes):
            same = a.page is b.page or self._comparer.links(a.page) == self._comparer.links(b.page)
        is_clear = same or _differ_clearly(a.page, b.page)
        if UNRELATED in changes or not (is_clear or alike):
            return
        suspect, *others = sorted(changes, key=self._trust) if len(changes) > 1 else changes
        if alike or all(self._tallies.chance_alike(other) >= TRUSTED for other in others):
            for change in changes if alike else [suspect]:
                self.neighbours.count(change, alike)
                self._tallies.count_look(change, alike)
        if same:
            for change in changes:
                self._confirm(change, a, b)
        elif is_clear and all(map(self._tallies.support, others)):
            self._contradict(suspect, a, b)

    def _trust(self, change: Change) -> tuple[int, float]:
        return self._tallies.support(change), self._tallies.chance_alike(change)

    def _confirm(self, change: Change, a: Sample, b: Sample) -> None:
        assert a.page and b.page
        content: object = a.page.first.digest
        if _leads_back_from_login(change, b):
            content = content, b.url
        is_proposed = False
        for candidate, tally in self._tallies.of(change):
            if tally.count_same(candidate, change, content, (a, b)):
                tally.carried_to.update(self._carried_to(candidate.rule, a.page, b.page))
            if not is_proposed and self._tallies.is_proven(candidate, tally):
                is_proposed = self._propose(change, candidate.rule, tally)
        self._review_proposed(change)

    def _propose(self, change: Change, rule: Rule, tally: Tally) -> bool:
        proposed = self._proposed.setdefault(change.labels[0], set())
        if rule not in proposed and not self._tallies.objection(rule):
            proposed.add(rule)
            self.findings.append(Finding(rule, tally))
        return rule in proposed

    def _contradict(self, change: Change, a: Sample, b: Sample) -> None:
        self._tallies.note_mattered(change)
        label = change.labels[0]
        for candidate, tally in self._tallies.of(change):
            tally.different += 1
            if tally.counter_example is None:
                tally.counter_example = a, b
                is_promising = len(tally.pages) >= GUESS_CONFIRMATIONS
                is_promising &= is_as_wide_as_evidence(candidate, tally)
                if change.is_guess or (is_promising and label not in self._rejected):
                    self._rejected.add(label)
                    self.findings.append(Finding(candidate.rule, tally, (a, b)))
        self._review_proposed(change)

    def _review_proposed(self, change: Change) -> None:
        proposed = self._proposed.get(change.labels[0], set())
        for rule in list(proposed):
            if objection := self._tallies.objection(rule):
                proposed.remove(rule)
                self.findings.append(Finding(rule, self._tallies.get(rule), objection))

    def _carried_to(self, rule: Rule, a: Page, b: Page) -> list[str]:
        """The scopes of the paths to which two equal pages pass a parameter on."""
        if not isinstance(rule.rewrite, DropParam) or a.digest == b.digest:
            return []
        page = b if rule.rewrite.name in parameters(split_key(b.url)[1]) else a
        links = self._comparer.carried(a if page is b else b, page)
        heads = {
            urljoin(page.url, head)
            for head, query, _ in map(split_key, links[:200])
            if rule.rewrite.name in parameters(query) and "[" not in head
        }
        return [scope for head in heads for scope, _ in scopes_of(path_of(head))[-2:][:1]]


def _differ_clearly(a: Page, b: Page) -> bool:
    """Whether two pages that weren't found to be the same could be compared at all."""
    has_bodies = all(page.has_body or not page.is_parsable for page in (a, b))
    return (a.heading != b.heading or has_bodies) and not (a.is_unclear or b.is_unclear)


def _with_links(change: Change, a: Sample, b: Sample) -> Change:
    """Add to a change between two mirrors what the links between their pages say.

    A site in several languages often serves its original where it has no translation, and has
    the original link to the translations that exist.
    """
    if not (a.page and a.page.has_body):
        return change
    if b.page is None:  # The question is whether to fetch it.
        return _LINKED_VARIANT if links_to_variant(a.page, b.url) else change
    if not b.page.has_body:
        return change
    a_links, b_links = links_to_variant(a.page, b.url), links_to_variant(b.page, a.url)
    more = () if a_links else unless_linked(b.url, a.url, can_confirm=b_links)
    more += () if b_links else unless_linked(a.url, b.url, can_confirm=a_links)
    return change._replace(candidates=change.candidates + more)


def _leads_back_from_login(change: Change, sample: Sample) -> bool:
    """Whether it is a login form with the way back in its URL, like ``/login?next=/cart``.

    That is one page for all values, so each value counts as a confirmation of its own. Any other
    page that many values share may be an error page, and the next value may be a real one.
    """
    if change.labels[0][0] != "param" or not sample.page or not sample.referer:
        return False
    value = parameters(split_key(sample.url)[1]).get(str(change.labels[0][1]), "")
    back = len(value) > 2 and not value.isdigit() and _words(value) in _words(sample.referer)
    return back and bool(_PASSWORD_FIELD.search(sample.page.body))


def _words(text: str) -> str:
    return re.sub(r"[\W_]+", "", decoded(text))
