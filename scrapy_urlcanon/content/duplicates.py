"""DuplicateFinder: finds the earlier page that has the same content as a new one."""

import re
from collections.abc import Sequence

from ..store.recent import Recent
from .compare import Comparer, Comparison, Result
from .noiselearner import NoiseLearner
from .page import Page
from .signature import SCRIPT
from .text import PLAINLY_NEW, SiteText, pieces_of

#: At least this many different pages are remembered, and at most twice as many.
RECENT_PAGES = 5000
_PER_HEADING = 16
_PER_TEXT = 3
_COMPARED = 3
_IMAGE = re.compile(rb"<img\s[^<>]*")
#: A page with fewer new words than this may be a frame around data that a script or an image holds.
_FEW_WORDS = 10


class DuplicateFinder:
    """Looks for equal bytes, then for new text, and only then parses a page.

    So a page that has much new text or a new heading is never parsed.
    """

    def __init__(self, comparer: Comparer, noise: NoiseLearner) -> None:
        self._comparer = comparer
        self._noise = noise
        self._text = SiteText()
        self._by_bytes: Recent[tuple[str, int], Page] = Recent(RECENT_PAGES)
        self._by_heading: Recent[tuple[str, int], list[Page]] = Recent(RECENT_PAGES)
        self._by_text: Recent[int, list[Page]] = Recent(RECENT_PAGES)

    def add(self, site: str, page: Page, body: bytes, likely: Sequence[Page] = ()) -> None:
        """Remember a page, and set what it has in common with earlier ones.

        ``likely`` are earlier pages with a similar URL, which are compared with it first.
        """
        if same := self._by_bytes.get((site, page.digest)):
            page.original, page.look_alike = same.first, same.first_alike
            page.pieces = same.pieces
            return
        self._by_bytes.put((site, page.digest), page)
        part, heading = self._comparer.part_of(page.url), self._comparer.heading(page)
        self._text.read_start(site, page, body, part)
        text = hash((site, heading, page.pieces))
        same_heading = self._by_heading.get((site, heading)) or []
        same_text = self._by_text.get(text) or []
        if len(same_text) >= _PER_TEXT:  # A product in ten colours has one text, and ten images.
            text = hash((text, *_IMAGE.findall(body)))
            same_text = self._by_text.get(text) or same_text
        if same_heading and page.new_words < PLAINLY_NEW and page.has_body:
            self._compare(site, page, [*likely, *same_text, *same_heading[::-1]])
        if page.original is None:
            self._text.read_rest(site, page, body, part)
            self._by_heading.put((site, heading), [*same_heading[1 - _PER_HEADING :], page])
            self._by_text.put(text, [page, *same_text[: _PER_TEXT - 1]])

    def _compare(self, site: str, page: Page, others: list[Page]) -> None:
        """Compare a page with the few others that share most pieces of text with it."""
        heading, pieces = self._comparer.heading, set(pieces_of(page))
        distances = {
            other: len(pieces.symmetric_difference(pieces_of(other)))
            for other in others
            if other.has_body and heading(other) == heading(page)
        }
        for other in sorted(distances, key=distances.__getitem__)[:_COMPARED]:
            if 2 * distances[other] > max(len(pieces), 16) + len(pieces_of(other)):
                break
            self._noise.learn_from(other, page)
            comparison = self._comparer.compare(other, page)
            if comparison.is_alike and _has_other_data(other.first_alike, comparison):
                page.has_own_data = True
            elif comparison.is_alike:
                page.look_alike = page.look_alike or other.first_alike
            if comparison.result is Result.SAME:
                page.original, page.look_alike = other.first, other.first_alike
                page.has_own_data = False
                return
            self._text.remember_rest(site, other)


def _has_other_data(first: Page, comparison: Comparison) -> bool:
    """Whether two pages with next to no text differ in a script, an image or an attribute."""
    return first.new_words < _FEW_WORDS and any(
        place.shape in ("", "number")
        for place in comparison.places
        if place.kind == SCRIPT or "@src" in place.kind or "@data-" in place.kind
    )
