"""Forecaster: in which tier a request belongs, from what a site's earlier requests gave."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass

from ..store.recent import Recent
from .credits import Credits
from .gains import Gains
from .model import UrlModel, features_of
from .sample import Gain, Sample

# A request's level says how late it is fetched. Level 0 isn't postponed at all. Each number below
# that a request's chance doesn't reach puts it one level later.

#: For the chance of new content, where the page is more likely than not a different one.
_NEW_CONTENT = (0.02, 0.06, 0.15, 0.3, 0.5)
#: For the chance of a different page.
_DIFFERENT_PAGE = (0.1, 0.25, 0.45, 0.7)
#: The levels of thin pages come first, and then those of duplicates.
THIN = range(1, 1 + len(_NEW_CONTENT))
DUPLICATES = range(THIN.stop, THIN.stop + len(_DIFFERENT_PAGE) + 1)

# Where a callback gives items, the pages that give one go first. These are the worths of the others.
#: A list is worth more for each new item that it has led to, and gets level 1 at best.
_EACH_ITEM, _LIST = 0.07, 0.49
#: A kind of URL that has no record yet waits behind those lists, unless many links have it.
_UNPROVEN, _WORTH_A_TRY, _LARGE_KIND = 0.28, 0.52, 4
_TEXT_ALONE = 0.15
#: Each answer makes the earlier ones of its kind count this much, since a kind can run dry.
_FADING = 0.9
_STEADY = 30


@dataclass(slots=True)
class _Record:
    """What the requests of one kind have given."""

    answers: float = 0.0
    worth: float = 0.0
    under_way: int = 0
    #: How many have been asked about.
    requests: int = 0
    #: How many in a row have been worth all that a page can be.
    in_a_row: int = 0

    def add(self, worth: float) -> None:
        self.answers = _FADING * self.answers + 1
        self.worth = _FADING * self.worth + worth

    @property
    def is_steady(self) -> bool:
        """Such a kind needs neither the models' forecast nor their training, which saves time."""
        return self.in_a_row >= _STEADY


def _level(different: float, new: float, twins: int, gives_items: bool = False) -> int:
    """From the chance of a different page, and the chance that such a page adds something."""
    thinness = len(_NEW_CONTENT) - bisect_left(_NEW_CONTENT, different * new)
    sameness = len(_DIFFERENT_PAGE) - bisect_left(_DIFFERENT_PAGE, different)
    # Thin pages may never run out, so a fair chance of new content must not wait for all of them.
    # A new item is worth more likely duplicates than new text is.
    is_worth_trying = thinness <= 3 if gives_items else sameness == 1 and thinness <= 2
    if not sameness or is_worth_trying:
        return max(thinness, min(sameness, 1))
    # A page's first duplicate can confirm a rule, and its later ones add nothing to that.
    return DUPLICATES[-1] if sameness > 1 and twins > 1 else DUPLICATES[sameness - 1]


class Forecaster:
    """Asks two questions: will the page be a different one, and if so, will it add anything?

    It trains only once a site has had a duplicate, a thin page, or a page with no new item from
    a callback that gives items. Other sites cost nothing.
    """

    def __init__(self, gains: Gains, credits: Credits) -> None:
        self._gains = gains
        self._different = UrlModel()
        self._new = UrlModel()
        self._records: Recent[str, _Record] = Recent(2000)
        self._credits = credits
        self._has_started = False

    def level(self, sample: Sample, twins: int) -> int:
        """``twins`` says how many fetched URLs have probably given the sample's page."""
        if not self._has_started:
            return _level(1 - sample.twin_chance, 1.0, twins)
        record = self._record(sample.group)
        record.requests += not sample.number
        may_have_twin = sample.twin_chance or twins
        if not may_have_twin and (record.is_steady or self._credits.covers(sample)):
            return 0
        if self._credits.covers_as_step(sample):
            return 0
        features = features_of(sample)
        different = self._different.chance(features, sample.twin_chance)
        new = self._chance_of_new(sample, record, features)
        return _level(different, new, twins, self._gains.gives_items(sample))

    def _chance_of_new(self, sample: Sample, record: _Record, features: list[str]) -> float:
        """The kind's own record counts most. The model's chance counts as one more answer.

        Requests under way count as half a miss each, so that a few try out a kind for the rest.
        """
        unknown = record.under_way / 2 / (1 + record.answers)
        chance = self._new.chance(features)
        if self._gains.gives_items(sample):
            is_large = record.requests >= _LARGE_KIND and not sample.streak
            family = self._record(sample.family)
            chance = _WORTH_A_TRY if is_large else min(chance, _UNPROVEN)
            chance = max(chance, family.worth / (family.answers + 1))
        return (record.worth + chance) / (record.answers + 1 + unknown)

    def _record(self, key: str) -> _Record:
        if (record := self._records.get(key)) is None:
            self._records.put(key, record := _Record())
        return record

    def sent(self, sample: Sample) -> None:
        self._record(sample.group).under_way += 1
        self._credits.sent(sample)

    def left(self, sample: Sample) -> None:
        """Take a request that is no longer under way, however it has ended."""
        record = self._record(sample.group)
        record.under_way = max(record.under_way - 1, 0)

    def take(self, sample: Sample, earlier: Iterable[Sample]) -> None:
        """Take a sample that has ended. ``earlier`` is read only when training starts."""
        if self._has_started:
            self._train(sample)
        elif sample.page and self.worth(sample) < 1:
            self._has_started = True
            for one in earlier:
                self._train(one)

    def _train(self, sample: Sample) -> None:
        if sample.gain is None:
            return
        worth, record = self.worth(sample), self._record(sample.group)
        if worth < 1 or not record.is_steady or sample.twin_chance:
            features = features_of(sample)
            self._different.train(features, sample.gain is not Gain.NOTHING, sample.twin_chance)
            if sample.gain is not Gain.NOTHING:
                self._new.train(features, worth)
        if not sample.twin_chance:
            record.in_a_row = record.in_a_row + 1 if worth == 1 else 0
        self._credits.take(sample)
        if sample.gain is not Gain.NOTHING:
            record.add(worth)
            self._record(sample.family).add(worth)

    def worth(self, sample: Sample) -> float:
        """From 0 for a thin page to 1."""
        if sample.gain is not Gain.NEW:
            return 0.0
        if sample.new_items or not self._gains.gives_items(sample):
            return 1.0
        return min(_TEXT_ALONE + _EACH_ITEM * sample.led_to_items, _LIST)

    def correct(self, sample: Sample, seemed: float, was_nothing: bool) -> None:
        """Take that a page has led to more than it seemed to be worth."""
        if self._has_started:
            features, worth = features_of(sample), self.worth(sample)
            self._new.train(features, worth)
            for record in map(self._record, (sample.group, sample.family)):
                record.answers += was_nothing
                record.worth = min(record.worth + worth - seemed, record.answers)
            if was_nothing:
                self._different.train(features, True, sample.twin_chance)
