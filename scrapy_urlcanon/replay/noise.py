"""Inferring a site's noise from stored pages, since none of them can be fetched again."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple
from urllib.parse import urljoin

from ..content.compare import Comparer
from ..content.differences import Place
from ..content.signature import LINK, LINK_TEXT, PageSignature, Slot, list_around
from ..content.words import words_of
from ..url.parts import split_key
from .stored import Row, StoredCrawl

#: A place is noise once it has acted as noise under this many headings, and nearly always did.
_HEADINGS, _SHARE = 5, 0.9
_PAIRS_PER_SITE = 100
#: "Shortly before", in requests to the site.
_RECENT = 1000
#: Seconds within which a page that changes is taken not to have been edited.
_SOON = 600
_UNIX_TIME = re.compile(r"(?<![0-9])([0-9]{10})(?:[0-9]{3})?(?![0-9])")
_TIME_OF_DAY = re.compile(r"([0-2]?[0-9]):([0-5][0-9])(?::([0-5][0-9]))?")

# Each capture with the one before it in its group. The sample is spread over the groups, and has
# the crawl's first pages too, which lack what a site shows only to a returning visitor, and the
# pairs that are furthest apart, between which a clock has most likely moved on.
_PAIRS = """
    SELECT * FROM (
        SELECT *, min(
            row_number() OVER (PARTITION BY site ORDER BY turn, heading),
            row_number() OVER (PARTITION BY site ORDER BY turn, old_time),
            row_number() OVER (PARTITION BY site ORDER BY old_time - time)
        ) AS rank FROM (
            SELECT site, heading, url, body, time, lag(url) OVER w AS old_url,
                lag(body) OVER w AS old_body, lag(time) OVER w AS old_time,
                row_number() OVER w AS turn
            FROM {table} WHERE body WINDOW w AS (PARTITION BY site, heading {more} ORDER BY time)
        ) WHERE old_body != body
    ) WHERE rank <= ? ORDER BY site
"""
_LATEST = f"""
    SELECT url, page_url, referer, body FROM requests WHERE site = ? AND time <= ?
    ORDER BY time DESC LIMIT {_RECENT}
"""


class _Fetch(NamedTuple):
    url: str
    time: float
    signature: PageSignature

    def own_values(self, slot: Slot, other: "_Fetch") -> set[str]:
        return set(self.signature.get(slot, ())).difference(other.signature.get(slot, ()))


class _Pair(NamedTuple):
    """Two fetches with one heading, and the places in which they differ beyond the known noise."""

    site: str
    heading: str
    a: _Fetch
    b: _Fetch
    places: dict[Place, Slot]


_Votes = Iterator[tuple[Place, bool]]


class NoiseFinder:
    """Tells a Comparer the places that change for another reason than a page's URL.

    Those are what changes when one URL is stored twice, clocks that show the time of the fetch,
    lists of the pages that were fetched shortly before, and the captions of such lists.
    """

    def __init__(self, crawl: StoredCrawl, comparer: Comparer) -> None:
        self._crawl = crawl
        self._comparer = comparer

    def find(self) -> None:
        repeats = _PAIRS.format(table="captures", more=", exact_url")
        spellings = _PAIRS.format(table="requests", more="")
        self._count(repeats, _changes_by_itself, _HEADINGS)
        if self._count(spellings, self._follows_the_crawl, _HEADINGS):
            self._count(spellings, self._comes_with_a_list, 1)

    def _count(self, query: str, vote: Callable[[_Pair], _Votes], headings: int) -> bool:
        """Returns whether any site has more noise now."""
        has_more = False
        for site, rows in groupby(self._crawl.rows(query, _PAIRS_PER_SITE), itemgetter("site")):
            votes: dict[Place, list[tuple[str, bool]]] = defaultdict(list)
            for pair in filter(None, map(self._pair, rows)):
                for place, is_noise in vote(pair):
                    votes[place].append((pair.heading, is_noise))
            for place, cast in votes.items():
                ayes = [heading for heading, is_noise in cast if is_noise]
                if len(set(ayes)) >= headings and len(ayes) >= _SHARE * len(cast):
                    has_more |= bool(self._comparer.add_noise(site, [place]))
        return has_more

    def _pair(self, row: Row) -> _Pair | None:
        comparer, page = self._comparer, self._crawl.page
        old, new = page(row["old_url"], row["old_body"]), page(row["url"], row["body"])
        if not (doubtful := comparer.compare(old, new).doubtful):
            return None
        a = _Fetch(old.url, row["old_time"], comparer.signature(old))
        b = _Fetch(new.url, row["time"], comparer.signature(new))
        places = comparer.differences(old, new).places
        return _Pair(row["site"], row["heading"], a, b, {p: places[p][0] for p in doubtful})

    def _follows_the_crawl(self, pair: _Pair) -> _Votes:
        site, _, a, b, places = pair
        for place, slot in places.items():
            if place.shape in ("time", "token") and (zones := _zones(slot, a, b)):
                yield place, bool(zones & _zones(slot, b, a))
            elif slot.kind != LINK:
                yield place, False
            elif visits := [*self._visits(site, slot, a, b), *self._visits(site, slot, b, a)]:
                is_history = all(visits) and self._any_has_slot(visits, slot)
                yield Place(*slot), is_history and _holds_only_links(slot.region, a, b)

    def _visits(self, site: str, slot: Slot, fetch: _Fetch, other: _Fetch) -> Iterator[Any]:
        """For each link that only one page has, the request for it shortly before, or None.

        A link to the page itself or back to its referer says nothing, as it may follow the URL.
        """
        own, *earlier = self._crawl.rows(_LATEST, site, fetch.time)
        ours, theirs = (self._targets(slot, one) for one in (fetch, other))
        for url in ours - theirs - {self._crawl.page_url(own["referer"])}:
            head, query, _ = split_key(url)
            wanted = set(query.split("&")) - {""}
            rows = (row for row in (own, *earlier) if row["page_url"].partition("?")[0] == head)
            row = next((r for r in rows if wanted <= {*re.split("[?&]", r["page_url"])}), None)
            if row is not own:
                yield row

    def _targets(self, slot: Slot, fetch: _Fetch) -> set[str]:
        targets = set()
        for href in fetch.signature.get(slot, ()):
            with suppress(ValueError):
                targets.add(self._crawl.page_url(urljoin(fetch.url, href.strip())))
        return targets

    def _any_has_slot(self, rows: list[Row], slot: Slot) -> bool:
        """A history stands on the pages that it lists. A filtered list of products doesn't."""
        pages = (self._crawl.page(row["url"], row["body"]) for row in rows[:5] if row["body"])
        return any(slot in self._comparer.signature(page) for page in pages)

    def _comes_with_a_list(self, pair: _Pair) -> _Votes:
        """What a page has only once its history isn't empty, such as a caption above that."""
        lists = link_lists(self._comparer, pair.b.url)
        bare, full = sorted(pair[2:4], key=lambda one: sum(s in one.signature for s in lists))
        missing = [s for s in lists if s in full.signature and s not in bare.signature]
        around = tuple((list_around(s.region) or s.region).rpartition(" > ")[0] for s in missing)
        for place, slot in pair.places.items():
            is_added = slot.region.startswith(around) and not bare.own_values(slot, full)
            yield place, is_added and not re.search("[0-9]{2}", str(full.own_values(slot, bare)))


def link_lists(comparer: Comparer, url: str) -> list[Slot]:
    """The slots on a URL's site whose links are known to come and go."""
    places = sorted(comparer.noise(url).places)
    return [Slot(place.region, LINK) for place in places if place.kind == LINK and not place.shape]


def _changes_by_itself(pair: _Pair) -> _Votes:
    """Overnight a price may change too, and it would still tell two variants apart."""
    for place in pair.places:
        yield place, place.shape in ("time", "token") or pair.b.time - pair.a.time < _SOON


def _zones(slot: Slot, fetch: _Fetch, other: _Fetch) -> set[int]:
    """The time zones, in quarters of an hour, in which a slot shows the time of its fetch."""
    text = " ".join(fetch.own_values(slot, other))
    # Each time that is shown, and by how many seconds it may be off.
    shown = [(int(seconds), 30) for seconds in _UNIX_TIME.findall(text)]
    for hours, minutes, seconds in _TIME_OF_DAY.findall(text):
        time = 3600 * int(hours) + 60 * int(minutes) + int(seconds or 30)
        shown.append((time, 30 if seconds else 45))
    return {
        zone % 48  # A clock may have twelve hours.
        for time, error in shown
        if abs(time - fetch.time - 900 * (zone := round((time - fetch.time) / 900))) < error
    }


def _holds_only_links(region: str, a: _Fetch, b: _Fetch) -> bool:
    """A block that is no list may also hold a price, which must not become noise with it."""
    slots = [slot for slot in a.signature.keys() | b.signature.keys() if slot.region == region]
    return bool(list_around(region)) or all(
        slot.kind in (LINK, LINK_TEXT)
        or slot.kind.startswith("a@")
        or slot.kind.endswith("@class")
        or not words_of(" ".join(a.own_values(slot, b) | b.own_values(slot, a)), False)
        for slot in slots
    )
