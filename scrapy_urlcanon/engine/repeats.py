"""Repeats: fetching a page again, to tell noise from a real difference.

When two spellings differ a little, the first is fetched once more. A token, a time of day or a
list of links that has changed since its first fetch is noise. Any other text or number is noise
only if it changes on the same page yet again, since it may be an edit, such as a new price.
"""

from dataclasses import dataclass, field

from ..content.compare import Comparer, Result
from ..content.differences import FEW_ROWS, ROW, Place
from ..content.duplicates import DuplicateFinder
from ..content.page import Page
from ..content.signature import LINK, TEXT, list_around
from ..learn.changes import is_next_step
from ..learn.site import Twin
from ..store.recent import Recent
from ..url.sites import address_of
from .visit import Visit

#: For each site: how many repeats there may be in all, and how many of them may find no change.
#: Both rise by one for every PAGES_PER_REPEAT pages that had a doubt.
MAX_REPEATS, MAX_FRUITLESS = 10, 4
PAGES_PER_REPEAT = 500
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
    #: Names the difference between their URLs.
    kind: str
    #: Whether a rule rests on the answer. Any difference then has the twin fetched again.
    is_decisive: bool = False
    #: The page to fetch again, or None where there is no more to find out.
    to_repeat: Page | None = None
    twin_is_fresh: bool = False
    suspect_is_fresh: bool = False


class Repeats:
    """Says which page to fetch again to settle a doubt, within each site's budget."""

    def __init__(self, comparer: Comparer, finder: DuplicateFinder) -> None:
        self._comparer = comparer
        self._finder = finder
        self._sites: Recent[str, _Site] = Recent(2000)

    def _site(self, page: Page) -> _Site:
        address = address_of(page.url)
        if (site := self._sites.get(address)) is None:
            self._sites.put(address, site := _Site())
        return site

    def doubt(self, visit: Visit, page: Page) -> Doubt | None:
        """None unless fetching an earlier page again may show that it is this one."""
        if visit.twin:
            is_decisive = not visit.is_listed_check and not visit.rules[0].refuting
            doubt = Doubt(visit.domain, visit.scope, visit.twin, page, "rule", is_decisive)
        elif twin := self._likeliest_twin(visit, page):
            doubt = Doubt(visit.domain, visit.scope, twin.page, page, twin.kind, twin.is_decisive)
        else:
            return None
        # A repeat is sent with this request's headers, which are for this host alone.
        if address_of(doubt.twin.url) == address_of(page.url):
            self.plan(doubt)
        return doubt if doubt.to_repeat else None

    def _likeliest_twin(self, visit: Visit, page: Page) -> Twin | None:
        earlier = self._finder.with_same_heading(visit.domain, page)
        if not (earlier and visit.learner and visit.sample and page.has_body):
            return None
        site = self._site(page)
        site.doubts += 1
        if not self._has_budget(site) and visit.sample.twin_chance < 0.5:
            return None
        if is_next_step(visit.referer, visit.url):
            return None  # The server may count these steps, and a repeat would use one up.
        look_alikes = self._finder.look_alikes(visit.domain, page)
        if any(self._comparer.compare(one, page).result is Result.SAME for one in look_alikes):
            return None
        # The title is the best hint at a twin, even where the user's selectors leave it out.
        twin = visit.learner.likeliest_twin(visit.sample, look_alikes or earlier, page.heading)
        return twin and twin._replace(kind=twin.kind + " with the same text" * bool(look_alikes))

    @staticmethod
    def _has_budget(site: _Site) -> bool:
        more = site.doubts // PAGES_PER_REPEAT
        return site.repeats < MAX_REPEATS + more and site.fruitless < MAX_FRUITLESS + more

    def _may_look_into(self, doubt: Doubt, site: _Site) -> bool:
        if doubt.is_decisive:
            return site.repeats < _DECISIVE * (MAX_REPEATS + site.doubts // PAGES_PER_REPEAT)
        return self._has_budget(site) and site.looks.get(doubt.kind, 0) < _LOOKS_PER_KIND

    def plan(self, doubt: Doubt) -> None:
        """Set the doubt's ``to_repeat``."""
        site = self._site(doubt.page)
        doubt.to_repeat = None
        may_repeat = self._may_look_into(doubt, site)
        if not may_repeat and not site.suspects:
            return
        comparison = self._comparer.compare(doubt.twin, doubt.page)
        if comparison.result is Result.SAME:
            return
        suspects = [s for s in site.suspects if s.places & comparison.doubtful]
        suspects = [s for s in suspects if s.scope == doubt.scope and s.page.has_body]
        if may_repeat and suspects and not doubt.suspect_is_fresh:
            doubt.to_repeat, doubt.suspect_is_fresh = suspects[0].page, True
        elif may_repeat and not doubt.twin_is_fresh and (doubt.is_decisive or comparison.doubtful):
            doubt.to_repeat = doubt.twin
        elif suspects and comparison.doubtful <= frozenset().union(*(s.places for s in suspects)):
            doubt.page.is_unclear = True
        elif not doubt.twin_is_fresh and len(site.looks) < 100:
            site.looks[doubt.kind] = site.looks.get(doubt.kind, 0) + 1

    def on_repeat(self, doubt: Doubt, fresh: Page | None) -> list[Place]:
        """Take what ``to_repeat`` gave this time, or None. Returns the places that are noise."""
        site, old = self._site(doubt.page), doubt.to_repeat
        assert old is not None
        site.repeats += 1
        doubt.twin_is_fresh |= old is doubt.twin
        if fresh is None:
            old.is_unclear = True  # It was deleted or moved.
            return []
        fresh.exact_url, fresh.page_url = old.exact_url, old.page_url
        changed = self._comparer.compare(old, fresh)
        noise = self._plain_noise(old, fresh) if changed.doubtful else []
        if suspect := next((s for s in site.suspects if s.page is old), None):
            noise += self._review(site, suspect, fresh, changed.doubtful)
        elif places := changed.doubtful.difference(noise):
            site.suspects = [*site.suspects[-3:], _Suspect(fresh, places, doubt.scope)]
        elif changed.result is Result.SAME:
            site.fruitless += 1
            site.looks[doubt.kind] = _LOOKS_PER_KIND
        self._finder.add_repeat(doubt.domain, old, fresh)
        if old is doubt.twin:
            doubt.twin = fresh
        return noise

    def _plain_noise(self, old: Page, fresh: Page) -> list[Place]:
        """Tokens, times, lists of links, and the heading that comes and goes with such a list."""
        places = self._comparer.differences(old, fresh).places
        links = {place.region for place in places if place.kind == LINK and not place.shape}
        lists = tuple(f"{list_around(region) or region} > " for region in links)
        around = tuple(region.rsplit(" > ", 2)[0] for region in lists)
        before, after = self._comparer.signature(old), self._comparer.signature(fresh)
        return [
            place
            for place, (slot, _) in places.items()
            if place.shape in ("token", "time")
            or (place.shape in (ROW, FEW_ROWS) and place.kind == LINK)
            or (place.kind != TEXT and place.region in links)
            or (
                slot.region.startswith(around)
                and len(before.get(slot, ())) != len(after.get(slot, ()))
            )
        ]

    @staticmethod
    def _review(
        site: _Site, suspect: _Suspect, fresh: Page, changed: frozenset[Place]
    ) -> list[Place]:
        """Text may change in one way and then in another, so it is the slots that must agree."""
        again = {place[:2] for place in suspect.places} & {place[:2] for place in changed}
        noise = [place for place in suspect.places | changed if place[:2] in again]
        suspect.page = fresh
        suspect.tries += not noise
        suspect.places = (suspect.places | changed).difference(noise)
        if not suspect.places or suspect.tries >= _TRIES_PER_SUSPECT:
            site.suspects.remove(suspect)
        return noise
