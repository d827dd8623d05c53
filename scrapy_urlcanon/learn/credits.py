"""Credits: the kinds of URL that give items, if only now and then, and those that lead to items."""

from collections.abc import Sequence

from ..content.words import is_token, url_parts
from ..store.recent import Recent
from ..url.parts import split_key
from .sample import Gain, Sample
from .shapes import pairs_of

#: Each new item pays for this many later pages of its folder that add nothing, up to a limit.
_FOR_AN_ITEM, _MOST = 20, 60
#: A value starts with this much, so that an id has credit and "do=edit" soon has none.
_FOR_A_VALUE = 8
#: A page that has led to an item pays for itself and one more. It takes two such pages to count.
_FOR_A_STEP, _MOST_FOR_STEPS = 2, 10
#: This many thin pages count as steps only because they link to a callback that has yet to run.
_STEPS_ON_TRUST = 40
#: So do a callback's first requests behind one, two and three pages that added nothing. If none of
#: them went on, an item behind two "Continue" pages would not be found until all else had run out.
_FIRST_TRIES, _DEEPEST_TRY = 3, 3
#: A page that gives more requests than this is no such step, but a list or a calendar.
_MOST_LINKS_OF_A_STEP = 2
#: Signed links keep their place until this many of one kind in a row have led to no item.
_SIGNED_MISSES = 100
_MAX_PAIRS = 8


class Credits:
    """A request that has credit keeps its place in Scrapy's order.

    A spider may keep one job advert in fifty, and the adverts are still its best requests. So a
    page with new text costs no credit. The steps on the way to the items, such as a viewer with one
    link to a file, have credit of their own, since that link may expire while it waits. A
    signed link, such as ``/view/7?t=9f86d081``, is likely to expire, so it starts with credit.
    """

    def __init__(self) -> None:
        self._for_items: Recent[str, int] = Recent(2000)
        self._for_steps: Recent[str, int] = Recent(2000)
        #: For each callback, how much of _STEPS_ON_TRUST is used up.
        self._trust_used: Recent[str, int] = Recent(100)
        #: For each callback and streak, how many of _FIRST_TRIES are used up.
        self._tries: Recent[tuple[str, int], int] = Recent(300)
        #: For each kind, how many of its signed links have ended since it last led to an item.
        self._signed_misses: Recent[str, int] = Recent(2000)

    def covers(self, sample: Sample) -> bool:
        credit = self._for_items.get
        if credit(_folder_of(sample)) and 0 not in map(credit, _values_of(sample)):
            return True
        misses = self._signed_misses.get(_kind_of(sample)) or 0
        return misses < _SIGNED_MISSES and _is_signed(sample)

    def covers_as_step(self, sample: Sample) -> bool:
        """This holds for likely duplicates too, since every file's "I agree" page may be the same."""
        has_credit = (self._for_steps.get(_kind_of(sample)) or 0) > _FOR_A_STEP
        return has_credit or (not sample.number and self._is_first_try(sample))

    def _is_first_try(self, sample: Sample) -> bool:
        tries = self._tries.get((sample.receiver, sample.streak)) or 0
        is_behind_step = sample.siblings <= _MOST_LINKS_OF_A_STEP
        return is_behind_step and 0 < sample.streak <= _DEEPEST_TRY and tries < _FIRST_TRIES

    def sent(self, sample: Sample) -> None:
        if self._is_first_try(sample):
            key = sample.receiver, sample.streak
            self._tries.put(key, (self._tries.get(key) or 0) + 1)

    def take(self, sample: Sample) -> None:
        """Take a sample that has ended."""
        if (steps := self._for_steps.get(kind := _kind_of(sample)) or 0) > 0:
            self._for_steps.put(kind, steps - 1)
        if sample.twin_chance:
            return
        if sample.new_items:
            self._signed_misses.pop(kind)
        elif _is_signed(sample):
            self._signed_misses.put(kind, (self._signed_misses.get(kind) or 0) + 1)
        change = _FOR_AN_ITEM * sample.new_items - (sample.gain is not Gain.NEW)
        if change and (sample.new_items or self._for_items.get(_folder_of(sample))):
            self._add(_folder_of(sample), change, start=0)
            for key in _values_of(sample):
                self._add(key, change, start=_FOR_A_VALUE)

    def _add(self, key: str, change: int, start: int) -> None:
        before = self._for_items.get(key)
        self._for_items.put(key, min(max((start if before is None else before) + change, 0), _MOST))

    def take_step(self, sample: Sample) -> None:
        """Take a page that has led to a new item, by one link or by several in a row."""
        steps = self._for_steps.get(kind := _kind_of(sample)) or 0
        self._for_steps.put(kind, min(steps + _FOR_A_STEP, _MOST_FOR_STEPS))
        self._signed_misses.pop(kind)

    def take_links(self, sample: Sample, receivers: Sequence[str]) -> None:
        """Take a sample that has ended, with the callbacks that its links go to.

        Depth-first, a viewer's link to its file can stay queued for long. The viewers must not be
        judged worthless before any such link has been tried.
        """
        self._trust_used.put(sample.receiver, _STEPS_ON_TRUST)
        for receiver in receivers:
            if (used := self._trust_used.get(receiver) or 0) < _STEPS_ON_TRUST:
                self._trust_used.put(receiver, used + 1)
                self.take_step(sample)

    def take_list(self, sample: Sample) -> None:
        """Take a step that has proved to be a list. Lists soon repeat each other, so they wait."""
        self._for_steps.put(_kind_of(sample), -_MOST_FOR_STEPS)


def _is_signed(sample: Sample) -> bool:
    """A session id or an item's id is no signature, since the linking page's URL has it too."""
    return any(is_token(part) and part not in sample.referer for part in url_parts(sample.url)[2:])


def _kind_of(sample: Sample) -> str:
    return f"{sample.receiver} {sample.kind}"


def _folder_of(sample: Sample) -> str:
    """Its kind less the last name, since the first pages of a folder each have a kind of their own."""
    path, _, names = _kind_of(sample).partition("?")
    return f"{path.rpartition('/')[0]} {names}"


def _values_of(sample: Sample) -> list[str]:
    """What tells it from other URLs of its folder: its last name, and each parameter's value."""
    kind, pairs = _kind_of(sample), pairs_of(split_key(sample.url)[1])[:_MAX_PAIRS]
    return [kind, *(f"{kind} {name}={value}" for name, value in pairs)]
