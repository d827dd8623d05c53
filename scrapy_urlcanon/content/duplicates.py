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

    def with_same_heading(self, site: str, page: Page) -> list[Page]:
        """Earlier pages that might be this one. Empty where the same bytes came before."""
        group = self._by_heading.get((site, self._comparer.heading(page)))
        return group.pages if group and not self._by_bytes.get((site, page.digest)) else []

    def look_alikes(self, site: str, page: Page) -> list[Page]:
        """Earlier pages with the same visible text, each with other content than the rest."""
        group = self._by_heading.get((site, self._comparer.heading(page)))
        if group is None or not page.has_body:
            return []
        version = self._comparer.noise(page.url).text_version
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
                alike = look_alikes[0].look_alike or look_alikes[0]
                near = [other for other in likely if (other.look_alike or other) is alike]
                same = self._first_same(page, [*near[:_PER_TEXT], *look_alikes])
        page.original = same and (same.original or same)
        page.look_alike = alike and (alike.look_alike or alike)
        if same is None and page.has_body:
            self._add_original(site, page)

    def _first_same(self, page: Page, others: list[Page]) -> Page | None:
        compare = self._comparer.compare
        return next(
            (o for o in dict.fromkeys(others) if compare(o, page).result is Result.SAME), None
        )

    def _add_original(self, site: str, page: Page) -> None:
        key = site, self._comparer.heading(page)
        if group := self._by_heading.get(key):
            group.pages = [*group.pages[1 - _PER_HEADING :], page]
            self._index_text(site, page)
        else:
            self._by_heading.put(key, _SameHeading([page]))

    def add_repeat(self, site: str, old: Page, new: Page) -> None:
        """Remember a later fetch of a URL. Whatever has changed, it counts as the same page."""
        self.add(site, new, [old])
        new.original = old.original or old
        new.look_alike = old.look_alike or old

    def _index_text(self, site: str, page: Page) -> None:
        key = site, self._comparer.text_digest(page)
        pages = self._by_text.get(key) or []
        if page not in pages:
            self._by_text.put(key, [*pages[: _PER_TEXT - 1], page])
