"""SiteLearner: learns from the pages of one registered domain."""

import re
from collections import deque
from collections.abc import Callable
from math import prod
from typing import NamedTuple
from urllib.parse import urljoin

from ..content.aliases import links_to_variant
from ..content.compare import Comparer, Result
from ..content.echo import decoded
from ..content.page import Page
from ..content.words import is_token
from ..rules.evidence import KnownAlias
from ..url.parts import path_of, split_key
from ..url.query import parameters
from ..url.rewrites import Builtin, DropParam
from ..url.rule import Rule
from ..url.sites import address_of
from .changes import UNRELATED, Candidate, Change, changes_between, unless_linked
from .model import NewPageModel, features_of
from .neighbours import Neighbours
from .sample import Sample
from .shapes import scopes_of
from .tallies import (
    GUESS_CONFIRMATIONS,
    RULE_CONFIRMATIONS,
    SPREAD,
    SamplePair,
    Tallies,
    Tally,
    is_as_wide_as_evidence,
)

#: How many of a site's latest requests are kept to compare new ones with.
MAX_SAMPLES = 10_000
_MAX_RECOUNTED = 1000
_MAX_REGROUPED = 32
_TRUSTED = 0.8
_PASSWORD_FIELD = re.compile(rb"""type=["']?password""")
# Under these guesses, equal bodies can link to different pages.
_MOVE_THE_BASE = (("guess", "trailing-slash"), ("guess", "duplicate-slashes"))


class Finding(NamedTuple):
    """A rule that the pages bear out, or one that a pair of them speaks against."""

    rule: Rule
    tally: Tally
    objection: SamplePair | None = None


class Forecast(NamedTuple):
    #: How likely the request is to give a new page.
    chance: float
    #: Whether built-in guesses alone relate it to a fetched URL.
    by_guess: bool = False
    #: How many fetched URLs probably gave its page.
    twins: int = 0


class Twin(NamedTuple):
    """An earlier page that a new one may be."""

    page: Page
    #: Names the changes between the two URLs.
    kind: str
    #: Whether a promising rule ends if the two differ.
    is_decisive: bool


class SiteLearner:
    """Pairs each answer with those of similar URLs, and counts which changes mattered.

    ``allows(rule, url)`` says whether the settings permit a rule. The URL model is trained only
    once the site has had a duplicate, so that other sites cost next to nothing.
    """

    def __init__(
        self, comparer: Comparer, allows: Callable[[Rule, str], bool], trains_model: bool
    ) -> None:
        self._comparer = comparer
        self._allows = allows
        self._trains_model = trains_model
        self.samples: deque[Sample] = deque()
        self._by_url: dict[tuple[str, str], Sample] = {}
        self._neighbours = Neighbours()
        self._tallies = Tallies()
        self._model: NewPageModel | None = None
        self._duplicate_urls: set[int] = set()
        #: For each URL under way, the samples that redirected to it.
        self._redirects: dict[tuple[str, str], list[Sample]] = {}
        self._proposed: dict[tuple[str | int, ...], set[Rule]] = {}
        #: Of the rules about one parameter or segment, only the first to fail is reported.
        self._rejected: set[tuple[str | int, ...]] = set()
        self._findings: list[Finding] = []
        self._count = self._indexed_at = 0

    def take_findings(self) -> list[Finding]:
        findings, self._findings = self._findings, []
        return findings

    def neighbours(self, sample: Sample) -> list[Sample]:
        return self._neighbours.of(sample)

    def changes(self, a: Sample, b: Sample) -> list[Change]:
        for page, other in ((a, b), (b, a)):
            for relation, url in page.aliases:
                if url == other.url and (relation == "shortlink" or not self._related(a, b)):
                    rule = Rule(address_of(url), KnownAlias(relation))
                    return [Change((("declared", relation),), (Candidate(rule),))]
        return self._related(a, b) or [UNRELATED]

    def _related(self, a: Sample, b: Sample) -> list[Change]:
        changes = changes_between(a.url, b.url)
        if (
            len(changes) == 1
            and len(changes[0].labels[-1]) > 2
            and changes[0].labels[0][0] == "segment"
        ):
            changes = [_with_links(changes[0], a, b)]
        allowed = all(c.candidates and self._allows(c.candidates[0].rule, b.url) for c in changes)
        return changes if allowed else []

    def chance_alike(self, changes: list[Change]) -> float:
        return prod(map(self._tallies.chance_alike, changes))

    def forecast(self, sample: Sample) -> Forecast:
        """Also notes in the sample what its neighbours suggest, for the model to train on."""
        sample.twin_chance, sample.twin_label, twins, by_guess = 0.0, "", 0, False
        for other in self._neighbours.of(sample):
            changes = self.changes(other, sample)
            chance = self.chance_alike(changes) if other.url != sample.url else _TRUSTED
            twins += chance > 0.5
            by_guess |= chance > 0.5 and all(c.labels[0][0] == "guess" for c in changes)
            if chance > sample.twin_chance:
                sample.twin_chance = chance
                sample.twin_label = " ".join(str(change.labels[0]) for change in changes)
        if self._model is None:
            return Forecast(1 - sample.twin_chance, by_guess, twins)
        chance = self._model.chance(self._features(sample), sample.twin_chance)
        return Forecast(chance, by_guess, twins)

    def likeliest_twin(self, sample: Sample, pages: list[Page], heading: int) -> Twin | None:
        """Of its neighbours and ``pages``, the one most likely to be the sample's own page."""
        others = [self._by_url.get((sample.scope, page.page_url)) for page in pages]
        found = [
            (other.page, changes)
            for other in [*self._neighbours.of(sample)[::-1], *others[::-1]]
            if other and other.page and self._comparer.heading(other.page) == heading
            if self._may_be_noise(changes := self.changes(other, sample))
        ]
        if not found:
            return None
        page, changes = max(found, key=lambda one: self.chance_alike(one[1]))
        is_likely = self.chance_alike(changes) >= _TRUSTED
        is_decisive = is_likely and min(map(self._tallies.support, changes)) > 1
        return Twin(page, str([change.labels[0] for change in changes]), is_decisive)

    def _may_be_noise(self, changes: list[Change]) -> bool:
        """Whether at most one of the changes is in doubt. One token for another is not."""
        doubted = [
            change
            for change in changes
            if self._tallies.chance_alike(change) < _TRUSTED
            and not (change.values and all(map(is_token, change.values)))
        ]
        return UNRELATED not in changes and len(doubted) <= 1

    def _features(self, sample: Sample) -> list[str]:
        return features_of(sample, hash(sample.referer) not in self._duplicate_urls)

    def sent(self, sample: Sample) -> None:
        self._count += 1
        sample.number = self._count
        self.samples.append(sample)
        self._by_url[sample.scope, sample.url] = sample
        self._neighbours.add(sample)
        if len(self.samples) > MAX_SAMPLES:
            self._forget(MAX_SAMPLES // 4)

    def _forget(self, count: int) -> None:
        for _ in range(count):
            self.samples.popleft()
        self._by_url = {(sample.scope, sample.url): sample for sample in self.samples}
        self._duplicate_urls.clear()
        self._redirects.clear()
        self._index()

    def answered(self, sample: Sample, page: Page | None, was_new: bool, url: str = "") -> None:
        """``page`` is None for a failure. ``url`` is the URL as later requests' Referer has it."""
        sample.page, sample.was_new = page, was_new
        for _, alias in sample.aliases:
            self._neighbours.add_alias(sample, alias)
        if page:
            if not was_new:
                self._duplicate_urls.add(hash(url))
            self._pair_up(sample)
        self._train(sample)
        for source in self._redirects.pop((sample.scope, sample.url), ()):
            self.answered(source, page, was_new and source.was_new is None)
        if self._neighbours.is_stale and 8 * (self._count - self._indexed_at) >= len(self.samples):
            self._pair_up_all()

    def redirected(self, sample: Sample, url: str, is_followed: bool) -> None:
        """``is_followed`` is False where the crawl has already asked for ``url``."""
        sample.is_redirect = True
        target = self._by_url.get((sample.scope, url))
        if target and target is not sample and target.was_new is not None:
            self.answered(sample, target.page, was_new=False)
        elif url != sample.url:
            if not is_followed:
                self.answered(sample, None, was_new=False)
            self._redirects.setdefault((sample.scope, url), []).append(sample)

    def count_anew(self) -> None:
        """Compare and count all pairs again, since more of the site has turned out to be noise."""
        if self._count > _MAX_RECOUNTED:
            return
        self._tallies, self._neighbours, self._model = Tallies(), Neighbours(), None
        self._rejected.clear()
        by_heading: dict[int, list[Page]] = {}
        for sample in self.samples:
            sample.paired = ()
            if sample.page and not sample.is_redirect:
                originals = by_heading.setdefault(self._comparer.heading(sample.page), [])
                self._regroup(sample.page, originals)
                sample.was_new = sample.page.look_alike is None
        for _ in range(2):  # The first round shows which parts of a URL to hide in the second.
            self._pair_up_all()

    def _regroup(self, page: Page, originals: list[Page]) -> None:
        if page.original is None:
            text = self._comparer.text_digest
            alike = [other for other in originals[-_MAX_REGROUPED:] if text(other) == text(page)]
            same = (p for p in alike if self._comparer.compare(p, page).result is Result.SAME)
            page.original = next(same, None)
            page.look_alike = page.look_alike or next(iter(alike), None)
            originals += [page] * (page.original is None)
        page.original = page.original and (page.original.original or page.original)
        page.look_alike = page.look_alike and (page.look_alike.look_alike or page.look_alike)

    def _pair_up_all(self) -> None:
        self._index()
        for sample in self.samples:
            if sample.page:
                self._pair_up(sample)

    def _index(self) -> None:
        self._indexed_at = self._count
        self._neighbours.clear()
        for sample in self.samples:
            self._neighbours.add(sample)
            for _, alias in sample.aliases:
                self._neighbours.add_alias(sample, alias)

    def _train(self, sample: Sample) -> None:
        untrained = [sample]
        if self._model is None:
            if sample.was_new or not sample.page or not self._trains_model:
                return
            self._model, untrained = NewPageModel(), list(self.samples)[-500:]
        for one in untrained:
            if one.was_new is not None:
                self._model.train(self._features(one), one.twin_chance, one.was_new)

    def _pair_up(self, sample: Sample) -> None:
        assert sample.page
        others = self._neighbours.of(sample)
        for first in (sample.page, sample.page.original, sample.page.look_alike):
            if first and (other := self._by_url.get((sample.scope, first.page_url))):
                others.append(other)
        for other in others:
            early, late = (other, sample) if other.number < sample.number else (sample, other)
            if other.page and other.url != sample.url and early.number not in late.paired:
                late.paired += (early.number,)
                self._count_pair(early, late)

    def _count_pair(self, a: Sample, b: Sample) -> None:
        assert a.page and b.page
        changes = self.changes(a, b)
        alike = (a.page.look_alike or a.page) is (b.page.look_alike or b.page)
        same = (a.page.original or a.page) is (b.page.original or b.page)
        if same and any(change.labels[0] in _MOVE_THE_BASE for change in changes):
            same = a.page is b.page or self._comparer.links(a.page) == self._comparer.links(b.page)
        is_unclear = not same and not self._is_clear(a.page, b.page)
        if UNRELATED in changes or (is_unclear and not alike):
            return
        # Equal pages clear every change. Of different ones, only the least trusted is to blame.
        suspect, *others = sorted(changes, key=self._trust) if len(changes) > 1 else changes
        is_alone = all(self._tallies.chance_alike(other) >= _TRUSTED for other in others)
        for change in changes if alike else [suspect] * is_alone:
            self._neighbours.count(change, alike)
            for _, tally in self._tallies.of(change):
                tally.alike += alike
                tally.unlike += not alike
        if same:
            for change in changes:
                self._confirm(change, a, b)
        elif not is_unclear and all(map(self._tallies.support, others)):
            self._contradict(suspect, a, b)

    def _trust(self, change: Change) -> tuple[int, float]:
        return self._tallies.support(change), self._tallies.chance_alike(change)

    @staticmethod
    def _is_clear(a: Page, b: Page) -> bool:
        comparable = a.heading != b.heading or all(p.has_body or not p.is_parsable for p in (a, b))
        return comparable and not (a.is_unclear or b.is_unclear)

    def _confirm(self, change: Change, a: Sample, b: Sample) -> None:
        assert a.page and b.page
        content = (a.page.original or a.page).digest
        is_proposed = False
        for candidate, tally in self._tallies.of(change):
            tally.same += 1
            if tally.counter_example:
                continue
            if len(tally.pages) < RULE_CONFIRMATIONS and candidate.can_confirm:
                page = (content, b.url) if _leads_back_from_login(change, b) else content
                if tally.pages.setdefault(page, (a, b))[1] is b:
                    tally.carried_to.update(self._carried_to(candidate.rule, a.page, b.page))
            if len(tally.instances) < SPREAD and candidate.instance is not None:
                tally.instances.add(candidate.instance)
            if len(tally.values) < SPREAD:
                tally.values.update(change.values)
            if not is_proposed and self._tallies.is_proven(candidate, tally):
                is_proposed = self._propose(change, candidate.rule, tally)
        self._review_proposed(change)

    def _propose(self, change: Change, rule: Rule, tally: Tally) -> bool:
        proposed = self._proposed.setdefault(change.labels[0], set())
        if rule not in proposed and not self._tallies.objection(rule):
            proposed.add(rule)
            self._findings.append(Finding(rule, tally))
        return rule in proposed

    def _contradict(self, change: Change, a: Sample, b: Sample) -> None:
        self._tallies.note_mattered(change)
        promising = None
        for candidate, tally in self._tallies.of(change):
            tally.different += 1
            if tally.counter_example is None:
                tally.counter_example = a, b
                is_guess = type(candidate.rule.rewrite) is Builtin
                is_spread = is_as_wide_as_evidence(candidate, tally)
                is_spread &= candidate is change.candidates[0] or change.labels[0][0] == "param"
                if is_guess or (len(tally.pages) >= GUESS_CONFIRMATIONS and is_spread):
                    promising = promising or Finding(candidate.rule, tally, (a, b))
        if promising and change.labels[0] not in self._rejected:
            self._findings.append(promising)
            self._rejected.update(change.labels[:1] if change.labels[0][0] != "guess" else ())
        self._review_proposed(change)

    def _review_proposed(self, change: Change) -> None:
        proposed = self._proposed.get(change.labels[0], set())
        for rule in list(proposed):
            if objection := self._tallies.objection(rule):
                proposed.remove(rule)
                self._findings.append(Finding(rule, self._tallies.get(rule), objection))

    def _carried_to(self, rule: Rule, a: Page, b: Page) -> list[str]:
        """The scopes of the other paths to which two equal pages pass a parameter on."""
        if not isinstance(rule.rewrite, DropParam) or a is b:
            return []
        page = b if rule.rewrite.name in parameters(split_key(b.url)[1]) else a
        links = self._comparer.compare(a if page is b else b, page).carried
        heads = {
            urljoin(page.url, head)
            for head, query, _ in map(split_key, links[:200])
            if rule.rewrite.name in parameters(query) and "[" not in head
        }
        return [scope for head in heads for scope, _ in scopes_of(path_of(head))[-2:][:1]]


def _with_links(change: Change, a: Sample, b: Sample) -> Change:
    """Add to a change between two mirrors what the links between their pages say.

    A site in several languages often serves its original where it has no translation, and has
    the original link to the translations that exist.
    """
    for original, copy in ((a, b), (b, a)):
        if original.page and original.page.has_body and links_to_variant(original.page, copy.url):
            if original is a and not copy.page:  # The question is whether to fetch it.
                return Change((("linked variant",),), ())
        elif original.page and copy.page and copy.page.has_body and original.page.has_body:
            is_copy = links_to_variant(copy.page, original.url)
            change = change._replace(
                candidates=change.candidates + unless_linked(copy.url, original.url, is_copy)
            )
    return change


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
