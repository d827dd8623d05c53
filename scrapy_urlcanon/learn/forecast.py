"""Forecaster: in which tier a request belongs, from what a site's earlier requests gave."""

from bisect import bisect_left
from collections.abc import Iterable

from .gains import Gains
from .model import UrlModel, features_of
from .sample import Gain, Sample

# A request's level says how late it is fetched. Level 0 isn't postponed at all. Each number below
# that a request's chance doesn't reach puts it one level later.

#: For the chance of new content, where the page is more likely than not a different one.
_NEW_CONTENT = (0.03, 0.08, 0.18, 0.5)
#: For the chance of a different page.
_DIFFERENT_PAGE = (0.1, 0.25, 0.45, 0.7)
_TEXT_ALONE = 0.25
#: The levels of thin pages come first, and then those of duplicates.
THIN = range(1, 1 + len(_NEW_CONTENT))
DUPLICATES = range(THIN.stop, THIN.stop + len(_DIFFERENT_PAGE) + 1)


class Forecaster:
    """Asks two questions: will the page be a different one, and if so, will it add anything?

    It trains only once a site has had a duplicate or a thin page, so other sites cost nothing.
    """

    def __init__(self, gains: Gains) -> None:
        self._gains = gains
        self._different = UrlModel()
        self._new = UrlModel()
        self._has_started = False

    def level(self, sample: Sample, twins: int) -> int:
        """``twins`` says how many fetched URLs have probably given the sample's page."""
        different, new = 1 - sample.twin_chance, 1.0
        if self._has_started:
            features = features_of(sample)
            different = self._different.chance(features, sample.twin_chance)
            new = self._new.chance(features)
        thinness = len(_NEW_CONTENT) - bisect_left(_NEW_CONTENT, different * new)
        sameness = len(_DIFFERENT_PAGE) - bisect_left(_DIFFERENT_PAGE, different)
        if not sameness:
            return thinness
        if sameness == 1 and thinness <= 1:
            return THIN[0]
        # A page's first duplicate can confirm a rule, and its later ones add nothing to that.
        return DUPLICATES[-1] if sameness > 1 and twins > 1 else DUPLICATES[sameness - 1]

    def take(self, sample: Sample, earlier: Iterable[Sample]) -> None:
        """Take a sample that has ended. ``earlier`` is read only when training starts."""
        if self._has_started:
            self._train(sample)
        elif sample.page and self.worth(sample) < 1:
            self._has_started = True
            for one in earlier:
                self._train(one)

    def _train(self, sample: Sample) -> None:
        if sample.gain is not None:
            features = features_of(sample)
            self._different.train(features, sample.gain is not Gain.NOTHING, sample.twin_chance)
            if sample.gain is not Gain.NOTHING:
                self._new.train(features, self.worth(sample))

    def worth(self, sample: Sample) -> float:
        """From 0 for a thin page to 1. To a spider that gives items, text alone is worth less."""
        if sample.gain is not Gain.NEW:
            return 0.0
        return 1.0 if sample.has_led_to_items or not self._gains.has_items else _TEXT_ALONE

    def correct(self, sample: Sample, was_nothing: bool) -> None:
        """Take that a page has led to more than it seemed to."""
        if self._has_started:
            features = features_of(sample)
            for _ in range(2):  # One step undoes its first lesson.
                self._new.train(features, self.worth(sample))
                if was_nothing:
                    self._different.train(features, True, sample.twin_chance)
