"""EndlessCopies: noticing a duplicate whose links lead only to more copies of fetched pages."""

import re
from collections import Counter
from itertools import pairwise

from ..content.compare import Comparer, Result
from ..content.echo import decoded
from ..content.page import Page
from ..content.signature import LINK
from ..content.words import shape_of, words_of
from ..store.recent import Recent
from .visit import Visit

#: How many such duplicates a site must have given before the next ones are left out.
PROOFS = 10
#: How many more times a word must stand in a URL than in the original's, to count as growth.
_GROWTH = 3
_WORD = re.compile(r"[^\W_]+")


class EndlessCopies:
    """Knows two kinds of site that stock Scrapy never finishes.

    One puts a fresh token in its links on every response: ``/t?s=9f86d081`` links to
    ``/t?s=2c26b46b``. On the other a link grows by repeating itself: ``/l?q=`` links to
    ``/l?q=&q=``.
    """

    def __init__(self, comparer: Comparer) -> None:
        self._comparer = comparer
        self._proofs: Recent[str, int] = Recent(2000)

    def is_copy(self, visit: Visit, page: Page) -> bool:
        """Whether to leave out a duplicate page, and with it the links that only it has."""
        first = page.original or page.look_alike
        if first is None or visit.scope not in first.given_to:
            return False
        if not self._has_fresh_tokens(page) and not self._has_grown(first, page):
            return False
        proofs = (self._proofs.get(visit.domain) or 0) + 1
        self._proofs.put(visit.domain, proofs)
        return proofs > PROOFS

    def _has_fresh_tokens(self, page: Page) -> bool:
        if page.original is None:
            return False
        noisy = self._comparer.noise(page.url).new_in_each_link()
        own = dict(_tokens(page.url, noisy) - _tokens(page.original.url, noisy))
        links = self._comparer.compare(page.original, page).carried if own else ()
        return any(
            own.get(before, token) != token
            for link in links
            for before, token in _tokens(link, noisy)
        )

    def _has_grown(self, first: Page, page: Page) -> bool:
        known = _words(first.url)
        if not _has_growth(page.url, known):
            return False
        comparison = self._comparer.compare(first, page)
        only_links = comparison.doubtful and all(p.kind == LINK for p in comparison.doubtful)
        if comparison.result is not Result.SAME and not only_links:
            return False
        links = self._comparer.links(page) - self._comparer.links(first)
        return all(_has_growth(link, known) for link in links)


def _tokens(url: str, noisy: set[str]) -> set[tuple[str, str]]:
    """Each token in a URL, with the word before it. After a word in ``noisy``, so is a number."""
    path = url.split("/", 3)[-1] if "://" in url else url
    return {
        (before, word)
        for before, word in pairwise(["", *words_of(path, is_url=True)])
        if shape_of(word) == "token" or (before in noisy and shape_of(word))
    }


def _words(url: str) -> Counter[str]:
    return Counter(_WORD.findall(decoded(re.sub("%(?:25)+", "%", url))))


def _has_growth(url: str, known: Counter[str]) -> bool:
    return any(count >= known[word] + _GROWTH for word, count in _words(url).items())
