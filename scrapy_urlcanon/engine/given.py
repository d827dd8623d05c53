"""GivenItems: the items that each callback has given lately."""

from collections.abc import Mapping
from typing import Any

from ..content.aliases import CANONICAL
from ..content.compare import Comparer
from ..content.items import Item, Items, item_of
from ..content.near import Variants
from ..content.text import PLAINLY_NEW
from ..learn.sample import Sample
from ..store.recent import Recent
from .observation import Output, Reading
from .visit import Fetch

#: An item that is forgotten counts as new, which only means fetching and exporting more.
_REMEMBERED = 20_000


class GivenItems:
    """Compares items less the fields that only hold their page's URL or the time of the crawl."""

    def __init__(self, comparer: Comparer) -> None:
        self._comparer = comparer
        self._givers: Recent[int, Sample] = Recent(_REMEMBERED)

    def add(
        self, fetch: Fetch, reading: Reading | None, output: Output, fields: Mapping[str, Any]
    ) -> tuple[Output, Item, Sample | None]:
        """The output with one more item, that item, and the earlier request that gave it too."""
        item = item_of(fields, _urls_of(fetch, reading))
        key = hash((fetch.visit.receiver, item.digest))
        digest, new, first_new, have_text = output.items
        if (giver := self._givers.get(key)) is None:
            self._givers.put(key, fetch.sample)
            new, first_new = new + 1, first_new or fields
        elif giver is fetch.sample:
            giver = None
        items = Items(digest + item.digest, new, first_new, have_text or item.has_text)
        return Output(items, output.giver or giver), item, giver

    def is_redundant(self, item: Item, giver: Sample, sample: Sample) -> bool:
        """Whether an item that was given before comes from a duplicate or a near-duplicate."""
        earlier, page = giver.page, sample.page
        if not (earlier and page):
            return False
        if page.original:
            return True
        ours = {sample.url, sample.aliases.get(CANONICAL, sample.url)}
        is_declared = giver.url in ours or giver.aliases.get(CANONICAL) in ours
        heading = self._comparer.heading
        if not is_declared and (heading(earlier) != heading(page) or page.new_words >= PLAINLY_NEW):
            return False
        if not item.had_url:
            return True
        is_readable = item.has_text and earlier.has_body and page.has_body
        return is_readable and Variants(self._comparer, earlier, page).differ_little()


def _urls_of(fetch: Fetch, reading: Reading | None) -> tuple[str, ...]:
    visit, page = fetch.visit, fetch.sample.page
    if not (reading and page) or page.is_short_answer:
        return ()  # The URL is then part of the item.
    target = visit.url[visit.url.find("/", 8) :]
    forms = visit.url, visit.page_url, visit.normalized_url, reading.best_url
    return *forms, target, target.partition("?")[0]
