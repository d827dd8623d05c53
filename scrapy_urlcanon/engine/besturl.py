"""BestUrls: one URL for each page, for ``meta["urlcanon_url"]``."""

from typing import Any

from ..content.aliases import CANONICAL, OWN_LANGUAGE
from ..content.compare import Comparer, Result
from ..content.duplicates import RECENT_PAGES
from ..content.near import Variants
from ..learn.sample import Sample
from ..rules.book import RuleBook
from ..store.flags import digest
from ..store.recent import Recent
from ..store.store import MAX_NOTE, Store
from ..url.parts import path_of, split_key
from .pages import PageState, PageTable
from .visit import Visit


class BestUrls:
    """Gives a page the first of its candidate URLs that no different page has been given."""

    def __init__(
        self, store: Store[Any], pages: PageTable, book: RuleBook, comparer: Comparer
    ) -> None:
        self._store = store
        self._pages = pages
        self._book = book
        self._comparer = comparer
        self._holders: Recent[str, Sample] = Recent(RECENT_PAGES)
        #: The domains and patterns of the pages that have named another page as their canonical.
        self._doubted: Recent[tuple[str, str], bool] = Recent(2000)

    def choose(self, visit: Visit, sample: Sample, sure_url: str) -> str:
        """``sure_url`` is the visit's URL less trackers and session ids, with no guess applied."""
        assert sample.page
        # Two forms that are posted to one URL give two pages.
        ending = f"#{digest(visit.method).hex()[:12]}" if visit.method else ""
        for url in dict.fromkeys((*self._other_urls(visit, sample), sure_url, visit.exact_url)):
            if self._take(url + ending, visit, sample, is_own=url in (sure_url, visit.exact_url)):
                return url + ending
        return f"{visit.exact_url}#{sample.page.digest:x}"[: len(visit.exact_url) + 13]

    def _other_urls(self, visit: Visit, sample: Sample) -> list[str]:
        assert sample.page
        canonical = sample.aliases.get(CANONICAL, "")
        urls = [canonical] if canonical and self._is_credible(canonical, visit, sample) else []
        if self._book.has_rules(visit.domain):
            reduced, rules = self._book.reduce(sample.url)
            original = self._book.original_of(reduced)[0]
            holder = self._holders.get(original)
            urls += [original] if holder and original != reduced else []
            state = self._pages.noted(digest(visit.scope + reduced), visit.depth)
            urls += [reduced] if rules and state != PageState.FAILED else []
        if translated := sample.aliases.get(OWN_LANGUAGE):
            urls.append(translated)
        return urls

    def _is_credible(self, canonical: str, visit: Visit, sample: Sample) -> bool:
        """Some sites name their home page on every page, or a page that has moved."""
        is_home = _is_home(canonical) and not _is_home(visit.normalized_url)
        state = self._pages.noted(digest(visit.scope + canonical), visit.depth)
        if state == PageState.FAILED or self._doubted.get((visit.domain, sample.pattern)):
            return False
        holder = self._holders.get(canonical)
        if holder and holder.page and sample.page and not self._is_same(holder, sample):
            if holder.page.heading != sample.page.heading:
                self._doubted.put((visit.domain, sample.pattern), True)
            return False
        return bool(holder) or not is_home

    def _take(self, url: str, visit: Visit, sample: Sample, is_own: bool) -> bool:
        assert sample.page
        if holder := self._holders.get(url):
            return self._is_same(holder, sample)
        # The holder may be long past, or another worker's. Then only equal bytes are proof enough.
        key, mark = digest(f"best {url}"), 1 + sample.page.digest % MAX_NOTE
        if self._store.noted(key) not in (0, mark):
            return False
        page_key = digest(visit.scope + url)
        if url != visit.exact_url and self._pages.noted(page_key, visit.depth) >= PageState.FETCHED:
            return False
        if not is_own:
            self._store.note(key, mark)
        self._holders.put(url, sample)
        return True

    def _is_same(self, holder: Sample, sample: Sample) -> bool:
        a, b = holder.page, sample.page
        assert a and b
        is_same_request = holder.exact_url == sample.exact_url and holder.scope == sample.scope
        if a.first is b.first or is_same_request:
            return True
        has_one_heading = self._comparer.heading(a) == self._comparer.heading(b)
        if not (a.has_body and b.has_body and has_one_heading):
            return False
        if self._comparer.compare(a, b).result is not Result.DIFFERENT:
            return True
        if holder.aliases.get(CANONICAL) == sample.url:
            return Variants(self._comparer, b, a).variant_may_share_key()
        variants = Variants(self._comparer, a, b)
        if sample.aliases.get(CANONICAL) == holder.url:
            return variants.variant_may_share_key()
        (ours, rules), (theirs, more) = map(self._book.reduce, (holder.url, sample.url))
        by_items = ours == theirs and any(one.rests_on_items for one in (*rules, *more))
        return by_items and variants.differ_little()


def _is_home(url: str) -> bool:
    return path_of(split_key(url)[0]) == "/"
