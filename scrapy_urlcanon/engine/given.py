"""GivenItems: the items that each callback has given lately."""

from collections.abc import Mapping
from typing import Any

from ..content.items import Items, item_digest
from ..content.text import PLAINLY_NEW
from ..learn.sample import Sample
from ..store.recent import Recent
from .observation import Output, Reading
from .visit import Fetch

#: An item that is forgotten counts as new, which only means fetching and exporting more.
_REMEMBERED = 20_000
#: A shorter answer than this, such as {"in_stock": true}, doesn't say what it is about. So there
#: the URL is part of the item.
_SHORT_ANSWER = 200


class GivenItems:
    """Compares items less the fields that only hold their page's URL or the time of the crawl."""

    def __init__(self) -> None:
        self._givers: Recent[int, Sample] = Recent(_REMEMBERED)

    def add(
        self, fetch: Fetch, reading: Reading | None, output: Output, fields: Mapping[str, Any]
    ) -> tuple[Output, Sample | None]:
        """The output with one more item, and the page that gave it before, if this one is its like."""
        sample, items = fetch.sample, output.items
        digest = item_digest(fields, _urls_of(fetch, reading))
        key = hash((fetch.visit.receiver, digest))
        if (giver := self._givers.get(key)) is None:
            self._givers.put(key, sample)
            items = Items(items.digest + digest, items.new + 1, items.first_new or fields)
            return Output(items, output.giver), None
        items = items._replace(digest=items.digest + digest)
        if giver is sample:
            return Output(items, output.giver), None
        return Output(items, output.giver or giver), giver if _is_like(giver, sample) else None


def _urls_of(fetch: Fetch, reading: Reading | None) -> tuple[str, ...]:
    visit, page = fetch.visit, fetch.sample.page
    if not (reading and page) or (page.kind != "html" and page.size < _SHORT_ANSWER):
        return ()
    target = visit.url[visit.url.find("/", 8) :]
    forms = visit.url, visit.page_url, visit.normalized_url, reading.best_url
    return *forms, target, target.partition("?")[0]


def _is_like(giver: Sample, sample: Sample) -> bool:
    """Whether a page is a duplicate or a near-duplicate, given that it has an earlier page's item."""
    earlier, page = giver.page, sample.page
    if not (earlier and page):
        return False
    if page.original or page.look_alike:
        return True
    declared = {giver.url, giver.aliases.get("canonical")} & {
        sample.url,
        sample.aliases.get("canonical", ""),
    }
    return bool(declared) or (earlier.heading == page.heading and page.new_words < PLAINLY_NEW)
