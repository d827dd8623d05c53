"""Scrapy's link extractor, with each ``href`` resolved once."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import urljoin
from weakref import WeakKeyDictionary

from lxml import etree
from scrapy import Selector
from scrapy.http import Response, TextResponse
from scrapy.link import Link
from scrapy.linkextractors.lxmlhtml import XHTML_NAMESPACE, LxmlLinkExtractor
from scrapy.utils.misc import rel_has_nofollow
from w3lib.html import HTML5_WHITESPACE
from w3lib.url import safe_url_string

from . import compat

_CACHED = 16384
_LONGEST_CACHED = 512
_STOCK: Any = LxmlLinkExtractor().link_extractor
_text_of = etree.XPath("string()", smart_strings=False)
_folder_of = re.compile(r"https?://[\w.:-]+/(?:[^?#;]*/)?(?=[^/?#]*(?:[?#]|\Z))", re.ASCII).match
# An href that has a path of its own takes no more from its base than the folder.
_has_path = re.compile(r"(?:https?://|//?)[\w.]|[\w.%-]++(?!:)(?:[/?#]|\Z)", re.ASCII).match
_is_name = re.compile(r"[A-Za-z][\w-]*").fullmatch
_is_plain = re.compile(r"[\w.~:/-]+", re.ASCII).fullmatch


class LinkFilter(NamedTuple):
    """Tells which links of a response its crawl is sure to drop."""

    #: Whether a URL's fragment sets it apart. None where no fragment does.
    keeps_fragment: Callable[[str], bool] | None = None
    #: Whether a plain request for a URL would be dropped.
    is_known: Callable[[str], bool] | None = None


#: Filled by the middleware. A response that isn't here gets all of Scrapy's links.
LINK_FILTERS: WeakKeyDictionary[Response, LinkFilter] = WeakKeyDictionary()


def _resolve(
    href: str, base: str, page: str, encoding: str, process: Callable[[str], Any] | None = None
) -> str | None:
    try:
        url = urljoin(base, href)
    except ValueError:
        return None
    if process and (url := process(url)) is None:
        return None
    try:
        url = safe_url_string(url, encoding=encoding)
    except ValueError:
        return None
    return urljoin(page, url)


_resolve_cached = lru_cache(maxsize=_CACHED)(_resolve)


@lru_cache(maxsize=64)
def _wanted(scan_tag: Any, scan_attr: Any) -> tuple[list[str], str]:
    """The tags for lxml to pick, and their one attribute. No tags where it isn't so simple."""
    if any(
        getattr(scan, "func", None) is not _STOCK.scan_tag.func for scan in (scan_tag, scan_attr)
    ):
        return [], ""
    tags, attributes = scan_tag.args[0], list(filter(scan_attr, scan_attr.args[0]))
    if len(attributes) != 1 or not all(map(_is_name, [*tags, *scan_attr.args[0]])):
        return [], ""
    spaces = ("", XHTML_NAMESPACE)
    wanted = [f"{{{space}}}{tag}" for tag in filter(scan_tag, tags) for space in spaces]
    return wanted, attributes[0]


class _Caching(LxmlLinkExtractor):
    """With no filter, it returns exactly Scrapy's links."""

    _filter: LinkFilter | None = None

    def _extract_links(self, selector: Selector, page: str, encoding: str, base: str) -> list[Link]:
        parser, link_filter = self.link_extractor, self._filter
        if type(parser) is not type(_STOCK):
            return parser._extract_links(selector, page, encoding, base)
        process = None if parser.process_attr is _STOCK.process_attr else parser.process_attr
        folder = match[0] if (match := _folder_of(base)) else None
        scheme = page.partition(":")[0] + "://host/"
        keeps_fragment, is_known = link_filter or LinkFilter()
        merges = link_filter is not None and keeps_fragment is None and process is None
        done: set[str] = set()  # Pages that have a link, as hrefs and as URLs.
        links = []
        for element, href in self._hrefs(selector.root):
            if parser.strip:
                href = href.strip(HTML5_WHITESPACE)
            target, _, fragment = href.partition("#")
            if merges and target + "#" in done:
                continue
            if process or len(href) > _LONGEST_CACHED:
                url = _resolve(href, base, page, encoding, process)
            else:
                # A plain fragment passes through unchanged, so all can share one entry.
                shared = _is_plain(fragment)
                where = (folder, scheme) if folder and _has_path(href) else (base, page)
                url = _resolve_cached(target + "#f" if shared else href, *where, encoding)
                if url and shared:
                    url = url[:-1] + fragment
            if url is None:
                continue
            if link_filter and not (keeps_fragment and keeps_fragment(url)):
                bare = url.partition("#")[0]
                if bare in done or (is_known and is_known(bare)):
                    if target == target.rstrip():
                        done.add(target + "#")
                    continue
                # The patterns may yet refuse this link for its fragment, and take another.
                with suppress(ValueError):
                    if self.matches(url):
                        done.add(bare)
            text = _text_of(element) if len(element) else element.text or ""
            links.append(Link(url, str(text), nofollow=rel_has_nofollow(element.get("rel"))))
        return parser._deduplicate_if_needed(links)

    def _hrefs(self, root: Any) -> Iterator[tuple[Any, str]]:
        """Like Scrapy's own walk, but lxml picks out the elements."""
        parser: Any = self.link_extractor
        tags, name = _wanted(parser.scan_tag, parser.scan_attr)
        if not tags:
            return ((element, value) for element, _, value in parser._iter_links(root))
        return (
            (element, href)
            for element in root.iter(tags)
            if (href := element.get(name)) is not None
        )


class LinkExtractor(_Caching):
    """Takes Scrapy's arguments and returns its ``Link`` objects.

    With ``unique=True`` it also leaves out links that the crawl is sure to drop.
    """

    def extract_links(self, response: TextResponse) -> list[Link]:
        found = LinkFilter() if response.request is None else LINK_FILTERS.get(response)
        self._filter = self._narrowed(found) if found else None
        if not self.link_extractor.unique or self.restrict_text:
            self._filter = None
        try:
            return super().extract_links(response)
        finally:
            self._filter = None

    def _narrowed(self, found: LinkFilter) -> LinkFilter:
        """The caller may want a known link for something else than a request."""
        return found._replace(is_known=None)


class _SkippingKnown(LinkExtractor):
    """For a CrawlSpider's rule, whose links only ever become plain requests."""

    def _narrowed(self, found: LinkFilter) -> LinkFilter:
        return found


def for_rule(extractor: Any, has_hooks: bool, skips_known: bool) -> Any:
    """The extractor for a CrawlSpider's private copy of a rule. One of another class stays.

    Scrapy's own becomes a quicker one with the same results. So does ours, if the rule has hooks
    that must see every link. ``skips_known`` says that no code could miss a known link.
    """
    if type(extractor) is LinkExtractor and (has_hooks or skips_known):
        twin = _Caching.__new__(_Caching if has_hooks else _SkippingKnown)
    elif type(extractor) is LxmlLinkExtractor and compat.is_compared():
        twin = _Caching.__new__(_Caching)
    else:
        return extractor
    twin.__dict__ = extractor.__dict__  # What the spider changes later reaches both.
    return twin
