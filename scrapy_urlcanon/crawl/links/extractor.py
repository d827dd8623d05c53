"""LinkExtractor: Scrapy's link extractor, less the links that the crawl is sure to drop."""

from typing import Any
from weakref import WeakKeyDictionary

from scrapy.http import Response, TextResponse
from scrapy.link import Link

from .. import compat
from .parser import LinkFilter, find_links
from .selftests import finds_the_same_links

#: Filled by the middleware. A response that isn't here gets all of Scrapy's links.
LINK_FILTERS: WeakKeyDictionary[Response, LinkFilter] = WeakKeyDictionary()


class LinkExtractor(compat.ExtractorHooks):
    """Takes Scrapy's arguments and returns its ``Link`` objects.

    With ``unique=True`` it also leaves out links that the crawl is sure to drop.
    """

    _filter: LinkFilter | None = None

    def extract_links(self, response: TextResponse) -> list[Link]:
        found = LinkFilter() if response.request is None else LINK_FILTERS.get(response)
        if found and compat.judges_by_url_alone(self):
            self._filter = self._narrowed(found)
        try:
            return super().extract_links(response)
        finally:
            self._filter = None

    def _narrowed(self, found: LinkFilter) -> LinkFilter | None:
        """The caller may want a known link for something else than a request."""
        return found._replace(is_known=None)

    def _run_parser(self, *arguments: Any, **keywords: Any) -> list[Link]:
        parser = compat.stock_parser(self)
        if parser is None or not finds_the_same_links():
            return super()._run_parser(*arguments, **keywords)
        selector, page, encoding, base = arguments
        matches = super().matches  # Scrapy's extract_links never asks a subclass's own.
        return find_links(parser, selector, page, encoding, base, self._filter, matches)


class _SkippingKnown(LinkExtractor):
    """For a CrawlSpider's rule whose links only ever become plain requests."""

    def _narrowed(self, found: LinkFilter) -> LinkFilter:
        return found


class _SkippingNothing(LinkExtractor):
    """For a CrawlSpider's rule whose hooks must see every link."""

    def _narrowed(self, found: LinkFilter) -> None:
        return None


def for_rule(extractor: Any, has_hooks: bool, skips_known: bool) -> Any:
    """Our extractor, as a CrawlSpider's private copy of a rule should have it. Any other stays.

    ``skips_known`` says that no code could miss the link to a page that is known.
    """
    if type(extractor) is not LinkExtractor or not (has_hooks or skips_known):
        return extractor
    twin = LinkExtractor.__new__(_SkippingNothing if has_hooks else _SkippingKnown)
    twin.__dict__ = extractor.__dict__  # What the spider changes later reaches both.
    return twin
