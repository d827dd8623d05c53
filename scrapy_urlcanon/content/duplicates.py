"""DuplicateFinder: finds the earlier page that has the same content as a new one."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..store.recent import Recent
from .compare import Comparer, Result
from .page import Page

#: At least this many different pages are remembered, and at most twice as many.
RECENT_PAGES = 5000
_PER_HEADING = 16
_PER_TEXT = 3


@dataclass(slots=True)
class _SameHeading:
    """The latest different pages with one heading."""

    pages: list[Page]
    #: The version of the site's noise under which their text was read, if it was.
    text_version: int | None = None


class DuplicateFinder:
    """Looks for equal bytes, then for an equal heading, and only then parses a page.

    So a page whose heading is new on its site costs little more than one hash.
    """

    def __init__(self, comparer: Comparer) -> None:
        self._comparer = comparer
        self._by_bytes: Recent[tuple[str, int], Page] = Recent(RECENT_PAGES)
        self._by_heading: Recent[tuple[str, int], _SameHeading] = Recent(RECENT_PAGES)
        self._by_text: Recent[tuple[str, int], list[Page]] = Recent(RECENT_PAGES)
        self._by_variant: Recent[tuple[str, int], Page] = Recent(RECENT_PAGES)

    def with_same_heading(self, site: str, page: Page) -> list[Page]:
        """Earlier pages that might be this one. Empty where the same bytes came before."""
        if self._by_bytes.get((site, page.digest)):
            return []
        return [earlier for group in self._groups(site, page) for earlier in group.pages]

    def _keys(self, site: str, page: Page) -> list[tuple[str, int]]:
        """Where the user's selectors leave the title out, it is still the best hint at a twin."""
        heading = self._comparer.heading(page)
        return [(site, heading)] + [(site, page.heading)] * (heading != page.heading)

    def _groups(self, site: str, page: Page) -> list[_SameHeading]:
        return [group for key in self._keys(site, page) if (group := self._by_heading.get(key))]

    def look_alikes(self, site: str, page: Page) -> list[Page]:
        """Earlier pages with the same visible text, each with other content than the rest."""
        groups = self._groups(site, page)
        if not groups or not page.has_body:
            return []
        version = self._comparer.noise(page.url).text_version
        for group in groups:
            if group.text_version != version:
                group.text_version = version
                for earlier in group.pages:
                    self._index_text(site, earlier)
        return self._by_text.get((site, self._comparer.text_digest(page))) or []

    def add(self, site: str, page: Page, likely: Sequence[Page] = ()) -> None:
        """Remember a page, and set its ``original`` and ``look_alike``.

        ``likely`` are earlier pages with a similar URL, which are compared with it first.
        """
        same = alike = self._by_bytes.get((site, page.digest))
        if same is None:
            self._by_bytes.put((site, page.digest), page)
            if look_alikes := self.look_alikes(site, page):
                alike = look_alikes[0].first_alike
                near = [other for other in likely if other.first_alike is alike]
                same = self._first_same(page, [*near[:_PER_TEXT], *look_alikes])
                same = same or self._same_variant(site, page)
        page.original = same and same.first
        page.look_alike = alike and alike.first_alike
        if same is None and page.has_body:
            self._add_original(site, page)

    def _same_variant(self, site: str, page: Page) -> Page | None:
        """Many pages may have one text, such as a product in ten colours. Their images differ."""
        key = site, self._comparer.variant_digest(page)
        earlier = self._by_variant.get(key)
        same = earlier and self._first_same(page, [earlier])
        self._by_variant.put(key, same or page)
        return same

    def _first_same(self, page: Page, others: list[Page]) -> Page | None:
        compare = self._comparer.compare
        return next(
            (o for o in dict.fromkeys(others) if compare(o, page).result is Result.SAME), None
        )

    def _add_original(self, site: str, page: Page) -> None:
        for key in self._keys(site, page):
            if group := self._by_heading.get(key):
                group.pages = [*group.pages[1 - _PER_HEADING :], page]
                self._index_text(site, page)
            else:
                self._by_heading.put(key, _SameHeading([page]))

    def add_repeat(self, site: str, old: Page, new: Page) -> None:
        """Remember a later fetch of a URL. Whatever has changed, it counts as the same page."""
        self.add(site, new, [old])
        new.original = old.first
        new.look_alike = old.first_alike

    def _index_text(self, site: str, page: Page) -> None:
        key = site, self._comparer.text_digest(page)
        pages = self._by_text.get(key) or []
        if page not in pages:
            self._by_text.put(key, [*pages[: _PER_TEXT - 1], page])
