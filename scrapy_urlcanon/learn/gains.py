"""Gains: the one measure of what a response has added to a crawl."""

from ..content.items import Items, template_of
from ..content.page import Page
from ..store.recent import Recent
from .sample import Gain, Sample

#: A page with this many new words is never thin.
_ENOUGH_WORDS = 20
#: Nor is any page of a callback that has had fewer than this many pages with so many new words.
#: Its pages are all short. The first two don't count, since they bring the menus too.
_RICH_PAGES = 3
_REMEMBERED = 20_000


class Gains:
    """Measures the responses of one registered domain."""

    def __init__(self) -> None:
        #: For each callback, how many of its pages have had enough new words.
        self._rich_pages: Recent[str, int] = Recent(100)
        # The scopes that there have been, and each scope with each page that it has been given.
        self._given: Recent[int, bool] = Recent(_REMEMBERED)
        self._give_items: Recent[str, bool] = Recent(100)
        self._give_anything: Recent[str, bool] = Recent(100)

    def note_output(self, sample: Sample) -> None:
        """Take that its callback has given an item or a request."""
        self._give_anything.put(sample.receiver, True)

    def note_item(self, sample: Sample) -> None:
        self._give_items.put(sample.receiver, True)

    def gives_items(self, sample: Sample) -> bool:
        """Whether its callback has given items here. If not, it is judged by its pages alone."""
        return bool(self._give_items.get(sample.receiver))

    def may_be_stored(self, sample: Sample, page: Page) -> bool:
        """Whether a callback that yields nothing may need this page, as for its own database.

        It may need any short answer, and any page that differs from the others, if only in a number.
        """
        gives_nothing = not self._give_anything.get(sample.receiver)
        return gives_nothing and (page.is_short_answer or not page.original)

    def of_page(self, sample: Sample, page: Page) -> Gain:
        """What a page seems to add, before its callback has run. Call it once for each page."""
        key = hash((sample.scope, page.first_alike.number))
        was_given = page.look_alike is not None and self._given.get(key)
        is_new_scope = not self.knows_scope(sample.scope)
        self._given.put(key, True)
        if is_new_scope:
            self._given.put(hash(sample.scope), True)
        if self.may_be_stored(sample, page) and page.new_words < _ENOUGH_WORDS:
            return Gain.NEW
        has_own_data = page.has_own_data and not self.gives_items(sample)
        if was_given and not has_own_data:
            return Gain.NOTHING
        rich_pages = self._rich_pages.get(sample.receiver) or 0
        if page.new_words >= _ENOUGH_WORDS:
            self._rich_pages.put(sample.receiver, rich_pages + 1)
            return Gain.NEW
        is_thin = rich_pages >= _RICH_PAGES and not is_new_scope and not has_own_data
        return Gain.THIN if is_thin else Gain.NEW

    def knows_scope(self, scope: str) -> bool:
        """A request that carries data which no other has carried is new, whatever its page is."""
        return bool(self._given.get(hash(scope)))


def with_items(of_page: Gain, items: Items, sample: Sample, parent: Sample | None) -> Gain:
    """A new item makes a response new, unless it only repeats the URL as its parent's item did.

    It sets the sample's ``item_template``.
    """
    if of_page is Gain.NEW or not items.new:
        return of_page
    if sample.page:
        sample.item_template = template_of(items, sample.page.url)
    is_echo = sample.item_template and parent and parent.item_template == sample.item_template
    return Gain.THIN if is_echo else Gain.NEW
