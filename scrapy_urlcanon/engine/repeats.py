"""Repeats: fetching a page again, to tell noise from a real difference.

When two spellings differ a little, the first is fetched once more. What has changed since its
first fetch is suspected of being noise, and is noise if it changes on the same page yet again.
What changed only once was an edit, such as a new price.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from ..content.compare import Comparer, Result
from ..content.differences import Place
from ..content.duplicates import DuplicateFinder
from ..content.page import Page
from ..store.recent import Recent
from ..url.sites import address_of

#: For each site: how many repeats there may be in all, and how many of them may find no change.
#: Both rise by one for every PAGES_PER_REPEAT pages that had a doubt.
MAX_REPEATS, MAX_FRUITLESS = 12, 4
PAGES_PER_REPEAT = 200
# A rule that is at stake gets this many times the budget.
_DECISIVE = 3
_LOOKS_PER_KIND = 8
_TRIES_PER_SUSPECT = 3


@dataclass(slots=True)
class _Suspect:
    """A page that has changed once, in these places."""

    page: Page
    places: frozenset[Place]
    scope: str
    tries: int = 0


@dataclass(slots=True)
class _Site:
    repeats: int = 0
    fruitless: int = 0
    doubts: int = 0
    #: For each kind of difference between URLs, how often it has been looked into in vain.
    looks: dict[str, int] = field(default_factory=dict)
    suspects: list[_Suspect] = field(default_factory=list)


@dataclass(slots=True)
class Doubt:
    """Whether ``page`` is the same as ``twin``, which was fetched earlier."""

    domain: str
    scope: str
    twin: Page
    page: Page
    kind: str
    #: Whether a rule rests on the answer. Any difference then has the twin fetched again.
    is_decisive: bool = False
    #: The page that is being fetched again, and the URLs that have been.
    repeating: Page | None = None
    twin_is_fresh: bool = False
    suspect_is_fresh: bool = False


class Repeats:
    """Says which URL to fetch again to settle a doubt, within each site's budget."""

    def __init__(
        self, comparer: Comparer, finder: DuplicateFinder, publish: Callable[[list[Any]], None]
    ) -> None:
        self._comparer = comparer
        self._finder = finder
        self._publish = publish
        self._sites: Recent[str, _Site] = Recent(2000)

    def _site(self, page: Page) -> _Site:
        address = address_of(page.url)
        if (site := self._sites.get(address)) is None:
            self._sites.put(address, site := _Site())
        return site

    def has_budget(self, page: Page) -> bool:
        """Whether the page's site has repeats left. Call it once for each page with a doubt."""
        site = self._site(page)
        site.doubts += 1
        return self._has_budget(site)

    def may_look_into(self, doubt: Doubt) -> bool:
        """False where doubts of this kind have come to nothing, so that comparing is a waste."""
        site = self._site(doubt.page)
        if doubt.is_decisive:
            return site.repeats < _DECISIVE * (MAX_REPEATS + site.doubts // PAGES_PER_REPEAT)
        return self._has_budget(site) and site.looks.get(doubt.kind, 0) < _LOOKS_PER_KIND

    def is_open(self, doubt: Doubt) -> bool:
        """Whether ``next_url`` has a URL."""
        return self.next_url(replace(doubt)) is not None

    @staticmethod
    def _has_budget(site: _Site) -> bool:
        more = site.doubts // PAGES_PER_REPEAT
        return site.repeats < MAX_REPEATS + more and site.fruitless < MAX_FRUITLESS + more

    def next_url(self, doubt: Doubt) -> str | None:
        """The URL to fetch again, or None where there is no more to find out."""
        site = self._site(doubt.page)
        comparison = self._comparer.compare(doubt.twin, doubt.page)
        doubt.repeating = None
        if comparison.result is Result.SAME:
            return None
        suspects = [s for s in site.suspects if s.places & comparison.doubtful]
        suspects = [s for s in suspects if s.scope == doubt.scope and s.page.has_body]
        has_budget = self.may_look_into(doubt)
        if suspects and not doubt.suspect_is_fresh and has_budget:
            doubt.repeating, doubt.suspect_is_fresh = suspects[0].page, True
        elif not doubt.twin_is_fresh and has_budget and (doubt.is_decisive or comparison.doubtful):
            doubt.repeating, doubt.twin_is_fresh = doubt.twin, True
        elif suspects and comparison.doubtful <= frozenset().union(*(s.places for s in suspects)):
            doubt.page.is_unclear = True
        elif not doubt.twin_is_fresh and len(site.looks) < 100:
            site.looks[doubt.kind] = site.looks.get(doubt.kind, 0) + 1
        return doubt.repeating.url if doubt.repeating else None

    def on_repeat(self, doubt: Doubt, fresh: Page | None) -> None:
        """Take the page that ``next_url`` gave, or None if it gave none."""
        site, old = self._site(doubt.page), doubt.repeating
        assert old is not None
        site.repeats += 1
        changed = self._comparer.compare(old, fresh) if fresh else None
        suspect = next((s for s in site.suspects if s.page is old), None)
        places = changed.doubtful if changed else frozenset()
        if suspect:
            self._review(site, suspect, places)
        elif fresh and places:
            site.suspects = [*site.suspects[-3:], _Suspect(fresh, places, doubt.scope)]
        elif changed and changed.result is Result.SAME:
            site.fruitless += 1
            site.looks[doubt.kind] = _LOOKS_PER_KIND
        if fresh is None:
            old.is_unclear = True  # It was deleted or moved.
            return
        fresh.exact_url, fresh.page_url = old.exact_url, old.page_url
        self._finder.add_repeat(doubt.domain, old, fresh)
        if suspect:
            suspect.page = fresh
        if old is doubt.twin:
            doubt.twin, doubt.twin_is_fresh = fresh, True

    def _review(self, site: _Site, suspect: _Suspect, changed: frozenset[Place]) -> None:
        address = address_of(suspect.page.url)
        before = {place[:2] for place in suspect.places}
        noise = [place for place in changed if place in suspect.places or place[:2] in before]
        # A list may change in one way, and then in another.
        again = {place[:2] for place in noise}
        noise += [place for place in suspect.places if place[:2] in again and not place.shape]
        if new := self._comparer.add_noise(address, sorted(set(noise))):
            self._publish(["noise", address, new])
        suspect.tries += not new
        suspect.places = (suspect.places | changed).difference(noise)
        if not suspect.places or suspect.tries >= _TRIES_PER_SUSPECT:
            site.suspects.remove(suspect)
