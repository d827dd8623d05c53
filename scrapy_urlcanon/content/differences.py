"""Finding the places in which two pages differ."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from .echo import Echo
from .signature import LINK, VISIBLE, PageSignature, Slot
from .words import shape_of, words_of

_NO_DIGITS = str.maketrans("", "", "0123456789")
_MAX_POSITION = 20
# Where more values than this differ in more than tokens, the whole slot does.
_MAX_CHANGES = 100
# How many characters around a difference in a long value are read.
_CONTEXT = 2000


class Place(NamedTuple):
    """A slot of a page, or the numbers, times or tokens after one word in it."""

    #: Empty for a token, which is the same thing wherever on the page it stands.
    region: str
    kind: str
    after: str = ""
    #: "number", "time" or "token". Empty for the whole slot.
    shape: str = ""
    #: For a visible number or time, how many values that read alike stand before it. That tells a
    #: clock from a timetable.
    position: int = 0

    @property
    def block(self) -> str:
        """The innermost block, such as "div.price"."""
        return self.region.rpartition(" > ")[2]

    def __str__(self) -> str:
        """Such as "text in div.price". It quotes none of the page's values."""
        return f"{self.kind} in {self.block}" if self.block else self.kind


class Differences(NamedTuple):
    #: Each place, with the slot that it is in and the length of the visible text that differs.
    places: dict[Place, tuple[Slot, int]]
    #: The length of all visible text on the page that has less of it.
    text_length: int


class _Change(NamedTuple):
    """The values that two pages have at one index of a slot."""

    at: int
    ours: str
    theirs: str


_Found = list[tuple[Place, int]]


def differences(a: PageSignature, b: PageSignature, echo: Echo) -> Differences:
    found = Differences({}, min(map(_text_length, (a, b))))
    for slot in a.keys() | b.keys():
        ours, theirs = a.get(slot, []), b.get(slot, [])
        places = _places(slot, ours, theirs, echo) if ours != theirs else []
        if len(ours) == len(theirs) and a.rows[slot] != b.rows[slot]:
            places.append((Place(*slot), 0))
        for place, length in places:
            visible = length if slot.kind in VISIBLE else 0
            found.places[place] = slot, visible + found.places.get(place, (slot, 0))[1]
    return found


def _text_length(signature: PageSignature) -> int:
    visible = (values for slot, values in signature.items() if slot.kind in VISIBLE)
    return sum(len(value) for values in visible for value in values)


def _places(slot: Slot, ours: list[str], theirs: list[str], echo: Echo) -> _Found:
    if len(ours) == len(theirs):
        changes = _changes(slot.kind, ours, theirs, echo)
    else:
        ours, theirs = (_without_echoes(slot.kind, side, echo) for side in (ours, theirs))
        if len(ours) != len(theirs):
            return _whole(slot, ours, theirs)
        changes = (_Change(at, *pair) for at, pair in enumerate(zip(ours, theirs, strict=True)))
        changes = (change for change in changes if change.ours != change.theirs)
    words: _Found = []
    numbers = 0
    for change in changes:
        found = _changed_words(slot, change, ours, theirs)
        numbers += any(place.shape != "token" for place, _ in found)
        if not found or numbers > _MAX_CHANGES:
            return _whole(slot, ours, theirs)
        words += found
    return words


def _changes(kind: str, ours: list[str], theirs: list[str], echo: Echo) -> Iterator[_Change]:
    for at, (a, b) in enumerate(zip(ours, theirs, strict=True)):
        if a != b:
            one, other = (a, b) if kind in VISIBLE else _middles(a, b)
            if (one := echo.without(kind, one)) != (other := echo.without(kind, other)):
                yield _Change(at, one, other)


def _middles(a: str, b: str) -> tuple[str, str]:
    """Two long values, such as scripts, less most of the start and the end that they share."""
    shortest = min(len(a), len(b))
    if shortest < 4 * _CONTEXT:
        return a, b
    start = bisect(range(shortest), False, key=lambda n: a[: n + 1] != b[: n + 1])
    end = bisect(range(shortest - start), False, key=lambda n: a[-n - 1 :] != b[-n - 1 :])
    start, end = max(start - _CONTEXT, 0), max(end - _CONTEXT, 0)
    return a[start : len(a) - end], b[start : len(b) - end]


def _without_echoes(kind: str, values: list[str], echo: Echo) -> list[str]:
    """An attribute such as ``data-sold-out`` says something although its value is empty."""
    counts_if_empty = not kind.endswith((LINK, "@value", "@class", "@style"))
    pairs = ((value, echo.without(kind, value)) for value in values)
    return [left for value, left in pairs if left or (counts_if_empty and not value)]


def _whole(slot: Slot, ours: list[str], theirs: list[str]) -> _Found:
    only = Counter(ours) - Counter(theirs), Counter(theirs) - Counter(ours)
    return [(Place(*slot), min(sum(map(len, side.elements())) for side in only))]


def _changed_words(slot: Slot, change: _Change, *values: list[str]) -> _Found:
    """Empty unless the two values differ in numbers, times and tokens alone."""
    is_url = slot.kind == LINK or slot.kind.endswith("@src")
    ours, theirs = words_of(change.ours, is_url), words_of(change.theirs, is_url)
    if len(ours) != len(theirs):
        return []
    found, before = [], ""
    position = min(_position(side, change.at) for side in values) if slot.kind in VISIBLE else 0
    for one, other in zip(ours, theirs, strict=True):
        if one != other:
            if not (shape := _shape_of_change(one, other)):
                return []
            place = _place_of_word(slot, shape_of(before) or before, shape, position)
            found.append((place, min(len(one), len(other))))
        # In a query, a value with no name of its own has nothing to do with the value before it.
        before = one if one.endswith("=") or not is_url or before[-1:] not in ("=", "?") else "?"
    return found


def _place_of_word(slot: Slot, after: str, shape: str, position: int) -> Place:
    if shape != "token":
        return Place(*slot, after, shape, position)
    anywhere = after or slot.kind.startswith(("input[", "meta["))
    return Place("" if anywhere else slot.region, slot.kind, after, shape)


def _shape_of_change(one: str, other: str) -> str:
    shapes = shape_of(one), shape_of(other)
    if "token" in shapes:
        return "token"
    return shapes[0] if all(shapes) else ""


def _position(values: list[str], at: int) -> int:
    """How many of the values shortly before this one read the same, but for their digits."""
    *earlier, own = (v.translate(_NO_DIGITS) for v in values[max(at - _MAX_POSITION, 0) : at + 1])
    return earlier.count(own)
