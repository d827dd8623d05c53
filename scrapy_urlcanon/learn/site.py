"""SiteLearner: learns from the pages of one registered domain."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from ..content.compare import Comparer, Result
from ..content.page import Page
from ..url.rule import Rule
from .model import NewPageModel, features_of
from .pairs import TRUSTED, PairCounter
from .sample import Sample

#: How many of a site's latest requests are kept to compare new ones with.
MAX_SAMPLES = 10_000
# Noise that is found after this many requests holds for later pairs alone.
_MAX_RECOUNTED = 1000
_MAX_REGROUPED = 32
_FIRST_TRAINING = 500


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


_SURELY_NEW = Forecast(1.0)


class SiteLearner:
    """Keeps a site's samples, pairs each answer with those of similar URLs, and forecasts.

    The model is trained only once the site has had a duplicate, so that other sites cost next to
    nothing. ``allows(rule, url)`` says whether the settings permit a rule.
    """

    def __init__(
        self, comparer: Comparer, allows: Callable[[Rule, str], bool], trains_model: bool
    ) -> None:
        self._comparer = comparer
        self._trains_model = trains_model
        self.pairs = PairCounter(comparer, allows)
        self.samples: deque[Sample] = deque()
        self._by_url: dict[tuple[str, str], Sample] = {}
        self._model: NewPageModel | None = None
        self._duplicate_urls: set[int] = set()
        #: For each URL under way, the samples that redirected to it.
        self._redirects: dict[tuple[str, str], list[Sample]] = {}
        self._count = self._indexed_at = 0

    def neighbours(self, sample: Sample) -> list[Sample]:
        return self.pairs.neighbours.of(sample)

    def forecast(self, sample: Sample) -> Forecast:
        """Also notes in the sample what its neighbours suggest, for the model to train on."""
        neighbours = self.neighbours(sample)
        if not neighbours and self._model is None:
            return _SURELY_NEW
        twins, by_guess = 0, False
        for other in neighbours:
            changes = self.pairs.changes(other, sample)
            chance = self.pairs.chance_alike(changes) if other.url != sample.url else TRUSTED
            twins += chance > 0.5
            by_guess |= chance > 0.5 and all(change.is_guess for change in changes)
            if chance > sample.twin_chance:
                sample.twin_chance = chance
                sample.twin_label = " ".join([str(change.labels[0]) for change in changes])
        if self._model is None:
            return Forecast(1 - sample.twin_chance, by_guess, twins)
        chance = self._model.chance(self._features(sample), sample.twin_chance)
        return Forecast(chance, by_guess, twins)

    def _features(self, sample: Sample) -> list[str]:
        return features_of(sample, hash(sample.referer) not in self._duplicate_urls)

    def likeliest_twin(self, sample: Sample, pages: list[Page], heading: int) -> Twin | None:
        """Of its neighbours and ``pages``, the one most likely to be the sample's own page."""
        others = [self._by_url.get((sample.scope, page.page_url)) for page in pages]
        found = [
            (other.page, changes)
            for other in [*self.neighbours(sample)[::-1], *others[::-1]]
            if other and other.page and other.page.heading == heading
            if self.pairs.may_be_noise(changes := self.pairs.changes(other, sample))
        ]
        if not found:
            return None
        page, changes = max(found, key=lambda one: self.pairs.chance_alike(one[1]))
        kind = str([change.labels[0] for change in changes])
        return Twin(page, kind, self.pairs.is_at_stake(changes))

    def sent(self, sample: Sample) -> None:
        self._count += 1
        sample.number = self._count
        self.samples.append(sample)
        self._by_url[sample.scope, sample.url] = sample
        self.pairs.neighbours.add(sample)
        if len(self.samples) > MAX_SAMPLES:
            self._forget(MAX_SAMPLES // 2)

    def _forget(self, count: int) -> None:
        for _ in range(count):
            self.samples.popleft()
        self._by_url = {(sample.scope, sample.url): sample for sample in self.samples}
        self._duplicate_urls.clear()
        self._redirects.clear()
        self._index()

    def answered(self, sample: Sample, page: Page | None, was_new: bool) -> None:
        """``page`` is None for a failure."""
        sample.page, sample.was_new = page, was_new
        if sample.aliases:
            self.pairs.neighbours.add_aliases(sample)
        if page:
            if not was_new and not sample.is_redirect:
                self._duplicate_urls.add(hash(page.url.partition("#")[0]))
            self._pair_up(sample)
        if self._model or not was_new:
            self._train(sample)
        for source in self._redirects.pop((sample.scope, sample.url), ()):
            self.answered(source, page, was_new and source.was_new is None)
        # Indexing anew takes time in proportion to the samples, so it waits for enough new ones.
        is_time = 8 * (self._count - self._indexed_at) >= len(self.samples)
        if self.pairs.neighbours.is_stale and is_time:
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

    def _train(self, sample: Sample) -> None:
        untrained = [sample]
        if self._model is None:
            if not sample.page or not self._trains_model:
                return
            self._model, untrained = NewPageModel(), list(self.samples)[-_FIRST_TRAINING:]
        for one in untrained:
            if one.was_new is not None:
                self._model.train(self._features(one), one.twin_chance, one.was_new)

    def _pair_up(self, sample: Sample) -> None:
        assert sample.page
        others = self.neighbours(sample)
        own = sample.page if sample.is_redirect else None
        for first in (own, sample.page.original, sample.page.look_alike):
            if first and (other := self._by_url.get((sample.scope, first.page_url))):
                others.append(other)
        for other in others:
            early, late = (other, sample) if other.number < sample.number else (sample, other)
            if other.page and other.url != sample.url and early.number not in late.paired:
                late.paired += (early.number,)
                self.pairs.count(early, late)

    def _pair_up_all(self) -> None:
        self._index()
        for sample in self.samples:
            if sample.page:
                self._pair_up(sample)

    def _index(self) -> None:
        self._indexed_at = self._count
        neighbours = self.pairs.neighbours
        neighbours.clear()
        for sample in self.samples:
            neighbours.add(sample)
            neighbours.add_aliases(sample)

    def count_anew(self) -> None:
        """Compare and count all pairs again, since more of the site has turned out to be noise."""
        if self._count > _MAX_RECOUNTED:
            return
        self.pairs.forget_counts()
        self._model = None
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
        page.original = page.original and page.original.first
        page.look_alike = page.look_alike and page.look_alike.first_alike
