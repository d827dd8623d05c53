"""EndlessCopies: noticing a duplicate whose links lead only to more copies of fetched pages."""

from dataclasses import dataclass, field

from ..content.compare import Comparer, Result
from ..content.page import Page
from ..content.signature import LINK
from ..store.recent import Recent
from ..url.sites import address_of
from .endlesslinks import fields_of, fresh_fields, has_grown, has_new_value, masked, may_have_grown
from .repeats import Doubt
from .visit import Visit

#: Since a site's last new page, this many copies must have led nowhere before the next ones are
#: left out, and this many of their links.
MIN_COPIES, MIN_LINKS = 10, 30
#: The kind of the doubts that ``EndlessCopies`` raises.
FRESH_LINKS = "fresh links"
_FIRST_REPEAT = 4
_MAX_FIELDS = 500


@dataclass(slots=True)
class _Site:
    #: The copies since the last new page, and the links that only they had.
    copies: int = 0
    links: int = 0
    #: The fields of a link that are known to get a fresh value on every response, such as "s=".
    fresh: set[str] = field(default_factory=set)
    #: Other duplicates with links of their own. One is looked into each time their count doubles.
    suspects: int = 0
    next_repeat: int = _FIRST_REPEAT
    doubt: Doubt | None = None


class EndlessCopies:
    """Knows two kinds of site that stock Scrapy never finishes.

    One puts a fresh token in its links on every response: ``/t?s=9f86d081`` links to
    ``/t?s=2c26b46b``. A cursor or a date looks no different, so a value counts as fresh only where
    fetching one URL again has changed it. On the other kind a link grows by repeating itself:
    ``/l?q=`` links to ``/l?q=&q=``.
    """

    def __init__(self, comparer: Comparer) -> None:
        self._comparer = comparer
        self._sites: Recent[str, _Site] = Recent(2000)
        # The links that a callback has had from a copy, less their fresh values.
        self._offered: Recent[int, bool] = Recent(20_000)

    def on_new_page(self, page: Page) -> None:
        """A site that still gives new pages may have more of them behind its copies."""
        if site := self._sites.get(address_of(page.url)):
            site.copies = site.links = 0

    def is_copy(self, visit: Visit, page: Page) -> bool:
        """Whether to leave out a duplicate page, and with it the links that only it has."""
        first = page.original or page.look_alike
        if first is None or visit.scope not in first.given_to or first.url == page.url:
            return False
        address = address_of(page.url)
        if (site := self._sites.get(address)) is None:
            self._sites.put(address, site := _Site())
        links = self._endless_links(site, visit, first, page)
        site.copies += bool(links)
        site.links += len(links)
        return bool(links) and site.copies > MIN_COPIES and site.links > MIN_LINKS

    def _endless_links(self, site: _Site, visit: Visit, first: Page, page: Page) -> set[str]:
        """The links that only the duplicate has, if they all lead to more copies."""
        if page.kind != "html" or not (first.has_body and page.has_body):
            return set()
        if not self._differ_in_links_alone(first, page):
            return set()
        hrefs = self._comparer.hrefs
        is_relative = page.digest == first.digest or hrefs(page) <= hrefs(first)
        if may_have_grown(first.url, page.url):
            links = self._own_links(first, page)
            if has_grown(first.url, page.url, links, is_relative):
                return links
        if is_relative:
            return set()
        if self._has_only_fresh_links(site, visit, first, page):
            return self._own_links(first, page)
        self._suspect(site, visit, first, page)
        return set()

    def _differ_in_links_alone(self, first: Page, page: Page) -> bool:
        comparison = self._comparer.compare(first, page)
        only_links = comparison.doubtful and all(p.kind == LINK for p in comparison.doubtful)
        return comparison.result is Result.SAME or bool(only_links)

    def _own_links(self, first: Page, page: Page) -> set[str]:
        return self._comparer.links(page) - self._comparer.links(first)

    def _has_only_fresh_links(self, site: _Site, visit: Visit, first: Page, page: Page) -> bool:
        """Whether a fresh link led to the page, and its callback has had each of its links."""
        if site.fresh.isdisjoint(name for name, _ in fields_of(page.url, site.fresh)):
            return False
        links = self._comparer.links
        had, has = (
            {hash((visit.scope, masked(link, one.url, site.fresh))) for link in links(one)}
            for one in (first, page)
        )
        unknown = [link for link in has - had if not self._offered.get(link)]
        for link in unknown:
            self._offered.put(link, True)
        return not unknown

    def _suspect(self, site: _Site, visit: Visit, first: Page, page: Page) -> None:
        site.suspects += 1
        # A repeat is sent with a later request's headers, which are for its host alone.
        if site.suspects < site.next_repeat or address_of(first.url) != address_of(page.url):
            return
        site.next_repeat = 2 * site.suspects
        if has_new_value(first.url, page.url, self._own_links(first, page)):
            site.doubt = Doubt(visit.domain, visit.scope, first, page, FRESH_LINKS, to_repeat=first)

    def doubt(self, visit: Visit) -> Doubt | None:
        """A page of the visit's site to fetch again, to see whether its links change."""
        site = self._sites.get(address_of(visit.url))
        return site.doubt if site and site.doubt and site.doubt.scope == visit.scope else None

    def on_repeat(self, doubt: Doubt, again: Page | None) -> None:
        """Take what the doubt's ``twin`` gave this time, or None."""
        doubt.to_repeat = None
        if (site := self._sites.get(address_of(doubt.page.url))) is None:
            return
        site.doubt = None
        if again and len(site.fresh) < _MAX_FIELDS:
            site.fresh |= fresh_fields(*map(self._comparer.links, (doubt.twin, again, doubt.page)))
