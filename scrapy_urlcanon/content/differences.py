"""Finding the places in which two pages differ."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from .echo import Echo
from .signature import LINK, LINK_TEXT, TEXT, PageSignature, Slot
from .words import shape_of, words_of


class Place(NamedTuple):
    """A slot of a page, or only the numbers, times or tokens that follow one word in it."""

    #: Empty for a token, which is the same thing wherever on the page it stands.
    region: str
    kind: str
    after: str = ""
    #: "number", "time" or "token". Empty where the whole slot is meant.
    shape: str = ""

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
    #: The links that only the second page has, as they are written.
    carried: list[str]
    #: The length of all visible text on the page that has less of it.
    text_length: int


def differences(a: PageSignature, b: PageSignature, echo: Echo) -> Differences:
    found = Differences({}, [], min(map(_text_length, (a, b))))
    for slot in a.keys() | b.keys():
        ours, theirs = a.get(slot, []), b.get(slot, [])
        if ours == theirs:
            continue
        if slot.kind == LINK:
            found.carried.extend(set(theirs) - set(ours))
        ours, theirs = _without_echoes(slot.kind, ours, theirs, echo)
        for place, length in _places(slot, ours, theirs) if ours != theirs else ():
            visible = length if slot.kind in (TEXT, LINK_TEXT) else 0
            found.places[place] = slot, visible + found.places.get(place, (slot, 0))[1]
    return found


def _text_length(signature: PageSignature) -> int:
    visible = (values for slot, values in signature.items() if slot.kind in (TEXT, LINK_TEXT))
    return sum(len(value) for values in visible for value in values)


def _without_echoes(
    kind: str, ours: list[str], theirs: list[str], echo: Echo
) -> tuple[list[str], list[str]]:
    if len(ours) == len(theirs):
        pairs = [(a, b) for a, b in zip(ours, theirs, strict=True) if a != b]
        ours, theirs = [a for a, _ in pairs], [b for _, b in pairs]
    ours, theirs = ([echo.without(kind, value) for value in side] for side in (ours, theirs))
    if len(ours) == len(theirs):
        return ours, theirs
    return list(filter(None, ours)), list(filter(None, theirs))


def _places(slot: Slot, ours: list[str], theirs: list[str]) -> Iterator[tuple[Place, int]]:
    if len(ours) == len(theirs):
        changed = [_changed_words(slot, a, b) for a, b in zip(ours, theirs, strict=True) if a != b]
        if all(changed):
            yield from ((place, 1) for places in changed for place in places)
            return
    only_ours, only_theirs = Counter(ours) - Counter(theirs), Counter(theirs) - Counter(ours)
    yield Place(*slot), min(sum(map(len, only.elements())) for only in (only_ours, only_theirs))


def _changed_words(slot: Slot, a: str, b: str) -> list[Place]:
    """Empty unless the two values differ in numbers, times and tokens alone."""
    is_url = slot.kind == LINK or slot.kind.endswith("@src")
    ours, theirs = words_of(a, is_url), words_of(b, is_url)
    if len(ours) != len(theirs):
        return []
    places, before = [], ""
    for one, other in zip(ours, theirs, strict=True):
        if one != other:
            shapes = shape_of(one), shape_of(other)
            shape = "token" if "token" in shapes else shapes[0] if all(shapes) else ""
            if not shape:
                return []
            after = shape_of(before) or before
            anywhere = shape == "token" and (after or slot.kind.startswith(("input[", "meta[")))
            places.append(Place("" if anywhere else slot.region, slot.kind, after, shape))
        # In a query, a value with no name of its own has nothing to do with the value before it.
        before = one if one.endswith("=") or not is_url or before[-1:] not in ("=", "?") else "?"
    return places
