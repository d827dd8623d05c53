"""CrawlMemory: skipping the URLs that an earlier crawl found to be duplicates."""

from ..content.compare import Comparer
from ..content.duplicates import RECENT_PAGES
from ..content.page import Page
from ..rules.book import RuleBook
from ..rules.evidence import REMEMBERED, Source, Status
from ..store.flags import digest
from ..store.memoryfile import MemoryFile, Remembered
from ..store.recent import Recent
from ..url.rule import Rule
from ..url.sites import address_of
from .pages import PageTable
from .visit import Visit

#: Each remembered URL is fetched again in one of this many crawls.
ROTATION = 16


class CrawlMemory:
    """Remembers groups of URLs that gave one page, with a digest of that page's text.

    A URL is skipped only once another of its group has answered in this crawl with that same
    text. So a page that has changed has all its URLs fetched again.
    """

    def __init__(
        self, file: MemoryFile, pages: PageTable, book: RuleBook, comparer: Comparer
    ) -> None:
        self._file = file
        self._pages = pages
        self._book = book
        self._comparer = comparer
        #: For each duplicate, by its URL less the fragment: its key, and the page that led to it.
        self._duplicates: Recent[str, tuple[bytes, str]] = Recent(RECENT_PAGES)

    def find_twin(self, visit: Visit) -> bytes | None:
        """Set the visit's ``rules`` and ``twin``, if it has one. Returns the key that twins share."""
        remembered = self._file.get(_url_key(visit, visit.exact_url))
        if remembered is None:
            return None
        evidence = self._book.evidence(Rule(address_of(visit.page_url), REMEMBERED), Source.MEMORY)
        self._book.confirm(evidence)
        if evidence.status is Status.REFUTED:
            return None
        key = _group_key(remembered)
        if self._pages.noted(key, visit.depth):
            visit.rules, visit.twin = [evidence], self._pages.page(key)
        return key

    def check_is_due(self, visit: Visit) -> bool:
        """Until a first check has passed on its site, and then whenever it is the URL's turn."""
        turn = (_url_key(visit, visit.exact_url)[0] + self._file.crawl_number) % ROTATION
        return turn == 0 or not visit.rules[0].confirmations

    def on_fetched(self, visit: Visit, page: Page, is_repeat: bool) -> None:
        key = _url_key(visit, visit.exact_url)
        remembered = self._file.get(key)
        if is_repeat and page.original and page.original.exact_url != page.exact_url:
            self._remember_pair(visit, page, page.original)
            return
        if remembered:
            group = _group_key(remembered)
            if remembered.text == self._text(page) and not self._pages.noted(group, visit.depth):
                self._pages.note(group, visit.depth, 1, page)
            else:
                self._file.put(key, None)
        self._forget_way_to(visit.referer)

    def _remember_pair(self, visit: Visit, page: Page, original: Page) -> None:
        first_key, text = _url_key(visit, original.exact_url), self._text(page)
        remembered = self._file.get(first_key)
        if remembered is None or remembered.text != text:
            self._file.put(first_key, remembered := Remembered(first_key, text))
        key = _url_key(visit, visit.exact_url)
        self._file.put(key, remembered)
        self._duplicates.put(visit.url.partition("#")[0], (key, visit.referer))

    def _forget_way_to(self, referer: str) -> None:
        """A duplicate that led to a new page must be fetched next time too."""
        while found := self._duplicates.get(referer):
            self._duplicates.pop(referer)
            key, referer = found
            self._file.put(key, None)

    def _text(self, page: Page) -> bytes:
        return self._comparer.text_digest(page).to_bytes(16)[:8]


def _url_key(visit: Visit, url: str) -> bytes:
    return digest(visit.scope + url)


def _group_key(remembered: Remembered) -> bytes:
    return digest(f"remembered {remembered.page.hex()} {remembered.text.hex()}")
