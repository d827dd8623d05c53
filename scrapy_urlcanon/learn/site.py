"""SiteLearner: learns from the pages of one registered domain."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from ..content.aliases import CANONICAL
from ..content.compare import Comparer, Result
from ..content.items import Items
from ..content.page import Page
from ..store.recent import Recent
from ..url.rule import Rule
from .chains import Chains
from .credits import Credits
from .forecast import THIN, Forecaster
from .gains import Gains, with_items
from .judge import Judge
from .kinds import Kinds
from .languages import Languages
from .pairs import TRUSTED, Finding, PairCounter
from .requests import Requests
from .sample import Gain, Sample

#: How many of a site's latest requests are kept to compare new ones with.
MAX_SAMPLES = 10_000
_FIRST_TRAINING = 500
_MAX_SELF_LINKS = 100
#: An item is credited to at most this many of the pages on the way to it.
_LONGEST_WAY = 4


class Lesson(NamedTuple):
    """What follows from one response."""

    findings: list[Finding]
    #: The thin page that has led to it, where it is new.
    credited: Sample | None = None
    #: The earlier sample of which it is a duplicate or a near-duplicate.
    twin: Sample | None = None
    #: An earlier sample with the same page and an unrelated URL, as with a maintenance page.
    unrelated: Sample | None = None
    #: The pages on the way to its new items that had led to none before.
    steps: Sequence[Sample] = ()


class SiteLearner:
    """Keeps a site's samples, pairs each answer with those of similar URLs, and forecasts.

    ``allows(rule, url)`` says whether the settings permit a rule. With ``is_on`` false, it weighs
    the built-in guesses and nothing else.
    """

    def __init__(
        self, comparer: Comparer, judge: Judge, allows: Callable[[Rule, str], bool], is_on: bool
    ) -> None:
        self._judge = judge
        self._is_on = is_on
        self._languages = Languages()
        self._pairs = PairCounter(comparer, judge, self._languages, allows)
        self._gains = Gains()
        self._credits = Credits()
        self._chains = Chains()
        self.kinds = Kinds()
        self._forecaster = Forecaster(self._gains, self._credits)
        self.samples: deque[Sample] = deque()
        self._by_url: dict[tuple[str, str], Sample] = {}
        #: By the URL as it was requested, less its fragment. That is how a link names its page.
        self._by_referer: dict[str, Sample] = {}
        #: For each URL under way, the samples that redirected to it.
        self._redirects: dict[tuple[str, str], list[Sample]] = {}
        self._postponed_groups: Recent[str, bool] = Recent(2000)
        self._count = self._indexed_at = 0
        #: The patterns of the links that have given the very page that has them.
        self._self_links: set[str] = set()

    def find(self, scope: str, url: str) -> Sample | None:
        return self._by_url.get((scope, url))

    def parent(self, sample: Sample) -> Sample | None:
        """The sample whose page led to this one."""
        return self._by_referer.get(sample.referer)

    def likely_twins(self, sample: Sample, canonical: str | None) -> list[Page]:
        others = [self.find(sample.scope, canonical or ""), *self._pairs.neighbours.of(sample)]
        return [other.page for other in others if other and other.page]

    # Before a request goes out.

    def note_postponed(self, sample: Sample) -> None:
        self._postponed_groups.put(sample.group, True)

    def has_postponed(self, like: Sample) -> bool:
        return bool(self._postponed_groups.get(like.group))

    def knows_scope(self, scope: str) -> bool:
        return self._gains.knows_scope(scope)

    def is_in_chain(self, sample: Sample) -> bool:
        return self._chains.includes(sample)

    def level(self, sample: Sample) -> int:
        """How far to postpone a request. It notes in the sample what its neighbours suggest."""
        if not self._gains.knows_scope(sample.scope):
            return 0
        twins = 0
        for other in self._pairs.neighbours.of(sample):
            changes = self._pairs.changes(other, sample)
            chance = self._pairs.chance_alike(changes) if other.url != sample.url else TRUSTED
            twins += chance > 0.5
            if chance > sample.twin_chance:
                sample.twin_chance = chance
                sample.twin_label = " ".join([str(change.labels[0]) for change in changes])
        if (
            self._self_links
            and sample.pattern in self._self_links
            and (parent := self.parent(sample))
        ):
            # Only the first such link of each page can confirm a rule, whatever its neighbours gave.
            twins = 1 + parent.links_to_itself
        if sample.streak and (parent := self.parent(sample)):
            sample.siblings = parent.requests
        # An original goes before its translations, since it tells which of them are copies.
        original = self._is_on and self._languages.original_of(sample.url)
        is_early = bool(original) and not self.find(sample.scope, original or "")
        return max(self._forecaster.level(sample, twins), THIN[1] * is_early)

    def level_of_its_like(self, sample: Sample) -> int:
        """The level that a request like one that has ended would get now."""
        return self._forecaster.level(sample, twins=0)

    def sent(self, sample: Sample) -> None:
        self._count += 1
        sample.number = self._count
        self.samples.append(sample)
        self._by_url[sample.scope, sample.url] = sample
        self._pairs.neighbours.add(sample)
        self._forecaster.sent(sample)
        if len(self.samples) > MAX_SAMPLES:
            self._forget(MAX_SAMPLES // 2)

    def _forget(self, count: int) -> None:
        oldest = [self.samples.popleft() for _ in range(count)][-1].number
        self._by_url = {key: one for key, one in self._by_url.items() if one.number > oldest}
        self._by_referer = {k: one for k, one in self._by_referer.items() if one.number > oldest}
        self._redirects.clear()
        self._index()

    # When it has been answered.

    def left(self, sample: Sample) -> None:
        """Take a request that is no longer under way, however it has ended."""
        self._forecaster.left(sample)

    def read(self, sample: Sample, page: Page, aliases: Mapping[str, str]) -> Gain:
        """Take a sample's page, and give what that seems to add. Its callback has yet to run."""
        sample.page, sample.aliases, sample.content = page, aliases, page.first.digest
        self._by_referer[page.url.partition("#")[0]] = sample
        return self._gains.of_page(sample, page)

    def canonical_page(self, sample: Sample) -> Page | None:
        """The page that a sample names as its canonical, if the sample is a near-duplicate of it."""
        other = sample.aliases and self.find(sample.scope, sample.aliases.get(CANONICAL, ""))
        if other and other.page and self._judge.is_variant(other, sample):
            return other.page
        return None

    def take_items(self, sample: Sample, items: Items) -> None:
        """Take what the callback has given so far. Its requests may go out before it has ended."""
        sample.items, sample.items_have_text = items.digest, items.have_text

    def take_request(self, sample: Sample) -> None:
        sample.requests += 1

    def ended(
        self, sample: Sample, of_page: Gain, items: Items, giver: Sample | None, requests: Requests
    ) -> Lesson:
        """Take what the callback gave. ``items`` and ``giver`` are the fields of its Output."""
        parent = self.parent(sample)
        gain = with_items(of_page, items, sample, parent)
        twin = self._twin(sample, giver) if sample.page else None
        if items.new or requests.receivers:
            self._gains.note_output(sample)
        if twin and sample.page:
            sample.content = twin.content
            is_news = items.new or self._gains.may_be_stored(sample, sample.page)
            gain = gain if is_news else Gain.NOTHING
        if items.new and gain is Gain.NEW:
            sample.new_items = items.new
            self._gains.note_item(sample)
        findings = self._settle(sample, gain, twin)
        self._chains.take(sample, requests)
        self._credits.take_links(sample, requests.receivers if of_page is not Gain.NEW else ())
        if parent and parent.gain and sample.page and parent.scope == sample.scope:
            findings += self._count_link(parent, sample)
        credited = self._credit(parent, sample) if parent and gain is Gain.NEW else None
        steps = self._credit_steps(parent) if sample.new_items else []
        return Lesson(findings, credited, twin, self._unrelated_original(sample), steps)

    def redirected(self, sample: Sample, url: str, is_followed: bool) -> list[Finding]:
        """``is_followed`` is False where the crawl has already asked for ``url``."""
        sample.is_redirect = True
        target = self.find(sample.scope, url)
        if target and target is not sample and target.gain:
            return self._settle_redirect(sample, target, Gain.NOTHING)
        if url != sample.url:
            self._redirects.setdefault((sample.scope, url), []).append(sample)
            if not is_followed:
                return self._settle(sample, Gain.NOTHING, None)
        return []

    def _twin(self, sample: Sample, giver: Sample | None) -> Sample | None:
        """The earlier sample of which this one is a duplicate or a near-duplicate."""
        assert sample.page
        first = sample.page.original or sample.page.look_alike
        if not (first or giver or sample.aliases):
            return None
        urls = (first and first.page_url), sample.aliases.get(CANONICAL)
        for other in dict.fromkeys([*(self.find(sample.scope, url or "") for url in urls), giver]):
            is_ready = other and other.page and other.gain and other.scope == sample.scope
            if other and is_ready and self._judge.judge(other, sample).result is Result.SAME:
                return other
        return None

    def _unrelated_original(self, sample: Sample) -> Sample | None:
        original = sample.page and sample.page.original
        first = original and self._by_referer.get(original.url.partition("#")[0])
        if not first or first.url == sample.url or first is self.parent(sample):
            return None
        declared = {*first.aliases.values(), first.url} & {*sample.aliases.values(), sample.url}
        return first if not declared and self._pairs.are_unrelated(first, sample) else None

    def _settle(self, sample: Sample, gain: Gain, twin: Sample | None) -> list[Finding]:
        sample.gain = gain
        if sample.aliases:
            self._pairs.neighbours.add_aliases(sample)
        self._languages.note(sample)
        findings = self._pair_up(sample, twin) if sample.page else []
        if self._is_on:
            self._forecaster.take(sample, self._latest())
        for source in self._redirects.pop((sample.scope, sample.url), ()):
            findings += self._settle_redirect(source, sample, source.gain or gain)
        # Indexing anew takes time in proportion to the samples, so it waits for enough new ones.
        is_time = 8 * (self._count - self._indexed_at) >= len(self.samples)
        if self._pairs.neighbours.is_stale and is_time:
            self._index()
            for one in self.samples:
                findings += self._pair_up(one, None) if one.page and one.gain else []
        return findings

    def _latest(self) -> Iterator[Sample]:
        yield from islice(self.samples, max(len(self.samples) - _FIRST_TRAINING, 0), None)

    def _settle_redirect(self, source: Sample, target: Sample, gain: Gain) -> list[Finding]:
        source.page, source.items, source.content = target.page, target.items, target.content
        findings = self._settle(source, gain, target if target.page else None)
        if (parent := self.parent(source)) and parent.gain and source.page:
            findings += self._count_link(parent, source)
        return findings

    def _pair_up(self, sample: Sample, twin: Sample | None) -> list[Finding]:
        assert sample.page
        others, findings = self._pairs.neighbours.of(sample), []
        alike = sample.page.look_alike and self.find(sample.scope, sample.page.look_alike.page_url)
        for other in (*others, twin, alike):
            if other and other.page and other.gain and other.url != sample.url:
                early, late = (other, sample) if other.number < sample.number else (sample, other)
                if early.number not in late.paired:
                    late.paired += (early.number,)
                    findings += self._pairs.count(early, late)
        return findings

    def _count_link(self, parent: Sample, sample: Sample) -> list[Finding]:
        """Links are counted from the site's first one that gave its own page, earlier ones too."""
        is_own_page = parent.content == sample.content and parent.url != sample.url
        parent.links_to_itself += is_own_page
        if not self._self_links and not is_own_page:
            return []
        samples, findings = [sample] if self._self_links else list(self.samples), []
        if is_own_page and len(self._self_links) < _MAX_SELF_LINKS:
            self._self_links.add(sample.pattern)
        for child in samples:
            source = self.parent(child)
            if source and source.gain and child.gain and child.page and source.url != child.url:
                findings += self._pairs.count_link(source, child)
        return findings

    def _credit(self, parent: Sample, child: Sample) -> Sample | None:
        """A list that leads to new content is not thin. Returns it, if that is news."""
        if not parent.page or parent.page.original or parent.content != parent.page.digest:
            return None  # A duplicate has only been the first to show links that its twin has too.
        before = self._forecaster.worth(parent), parent.gain
        parent.led_to_items += bool(child.new_items)
        parent.gain = parent.gain and Gain.NEW
        if not parent.gain or before == (self._forecaster.worth(parent), parent.gain):
            return None
        self._forecaster.correct(parent, before[0], was_nothing=before[1] is Gain.NOTHING)
        return parent

    def _credit_steps(self, step: Sample | None) -> list[Sample]:
        """The pages on the way to a new item that are steps from now on.

        In a callback that gives items itself, a page that leads to a second one is a list.
        """
        steps: list[Sample] = []
        while step and not step.new_items and len(steps) < _LONGEST_WAY:
            if step.is_step:
                if self._gains.gives_items(step):
                    self._credits.take_list(step)
                break
            step.is_step = True
            self._credits.take_step(step)
            steps.append(step)
            step = self.parent(step)
        return steps

    def _index(self) -> None:
        self._indexed_at = self._count
        neighbours = self._pairs.neighbours
        neighbours.clear()
        for sample in self.samples:
            neighbours.add(sample)
            neighbours.add_aliases(sample)
