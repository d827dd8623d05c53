"""Credits: the kinds of URL that give items, if only now and then."""

from ..store.recent import Recent
from ..url.parts import split_key
from .sample import Gain, Sample
from .shapes import pairs_of

#: Each new item pays for this many later pages of its kind that add nothing, up to a limit.
_FOR_AN_ITEM, _MOST = 20, 60
#: A parameter's value starts with this much, so that an id has credit and "do=edit" soon has none.
_FOR_A_VALUE = 8
#: A page that has led to an item pays for itself and one more. The limit is low, since a site's
#: lists all lead to new items at first, and soon lead to none.
_FOR_A_STEP, _MOST_FOR_STEPS = 2, 6
_MAX_PAIRS = 8


class Credits:
    """A spider may keep one job advert in fifty, and the adverts are still its best requests.

    So a request needn't wait while its kind and each of its parameters' values have credit. A page
    with new text costs none. The steps on the way to the items have credit of their own.
    """

    def __init__(self) -> None:
        self._credits: Recent[str, int] = Recent(2000)
        self._for_steps: Recent[str, int] = Recent(2000)

    def covers(self, sample: Sample) -> bool:
        kind = _kind_of(sample)
        if self._credits.get(kind):
            return all(self._credits.get(key) != 0 for key in _values_of(sample))
        return bool(self._for_steps.get(kind))

    def take(self, sample: Sample) -> None:
        """Take a sample that has ended."""
        kind = _kind_of(sample)
        _add(self._for_steps, kind, -1, _MOST_FOR_STEPS)
        change = _FOR_AN_ITEM * sample.new_items - (sample.gain is not Gain.NEW)
        if change and (sample.new_items or self._credits.get(kind)):
            _add(self._credits, kind, change, _MOST)
            for key in _values_of(sample):
                _add(self._credits, key, change, _MOST, start=_FOR_A_VALUE)

    def take_step(self, sample: Sample) -> None:
        """Take a page that has led to a new item, by one link or by several."""
        _add(self._for_steps, _kind_of(sample), _FOR_A_STEP, _MOST_FOR_STEPS)


def _add(credits: Recent[str, int], key: str, change: int, most: int, start: int = 0) -> None:
    before = credits.get(key)
    credits.put(key, min(max((start if before is None else before) + change, 0), most))


def _kind_of(sample: Sample) -> str:
    return f"{sample.receiver} {sample.kind}"


def _values_of(sample: Sample) -> list[str]:
    pairs = pairs_of(split_key(sample.url)[1])[:_MAX_PAIRS]
    return [f"{_kind_of(sample)} {name}={value}" for name, value in pairs]
