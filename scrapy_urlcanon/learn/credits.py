"""Credits: the kinds of URL that give items, if only now and then."""

from ..store.recent import Recent
from ..url.parts import split_key
from .sample import Gain, Sample
from .shapes import pairs_of

#: Each new item pays for this many later pages of its kind that add nothing, up to a limit.
_FOR_AN_ITEM, _MOST = 20, 60
#: A parameter's value starts with this much, so that an id has credit and "do=edit" soon has none.
_FOR_A_VALUE = 8
_MAX_PAIRS = 8


class Credits:
    """A spider may keep one job advert in fifty, and the adverts are still its best requests.

    So a request needn't wait while its kind and each of its parameters' values have credit. A page
    with new text costs none.
    """

    def __init__(self) -> None:
        self._credits: Recent[str, int] = Recent(2000)

    def covers(self, sample: Sample) -> bool:
        kind = _kind_of(sample)
        return bool(self._credits.get(kind)) and all(
            self._credits.get(key) != 0 for key in _values_of(sample)
        )

    def take(self, sample: Sample) -> None:
        """Take a sample that has ended."""
        change = _FOR_AN_ITEM * sample.new_items - (sample.gain is not Gain.NEW)
        if change:
            self._add(_kind_of(sample), change, start=0)
            for key in _values_of(sample):
                self._add(key, change, start=_FOR_A_VALUE)

    def _add(self, key: str, change: int, start: int) -> None:
        before = self._credits.get(key)
        credit = change + (start if before is None else before)
        self._credits.put(key, min(max(credit, 0), _MOST))


def _kind_of(sample: Sample) -> str:
    return f"{sample.receiver} {sample.kind}"


def _values_of(sample: Sample) -> list[str]:
    pairs = pairs_of(split_key(sample.url)[1])[:_MAX_PAIRS]
    return [f"{_kind_of(sample)} {name}={value}" for name, value in pairs]
