"""Scrapy's link extractor, with each ``href`` resolved once.

It stands in for private methods of Scrapy's, so it is used only where ``compat.is_compared``.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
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
_plain_path = re.compile(
    r"((?:https?:)?//\w[\w.:-]*+/|/|(?:\.\.?/)*+)"
    r"((?:[\w~-][\w.~-]*+(?:/|(?=[?#]|\Z)))++(?:\?[\w.~=&+-]++)?+(?:#[\w.~:/-]++)?+)",
    re.ASCII,
).fullmatch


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


def _extract_links(
    parser: Any,
    link_filter: LinkFilter | None,
    matches: Callable[[str], bool] | None,
    selector: Selector,
    page: str,
    encoding: str,
    base: str,
) -> list[Link]:
    """What the parser's own method does. With no filter, it returns exactly the same links."""
    process = None if parser.process_attr is _STOCK.process_attr else parser.process_attr
    resolve = _Resolver(base, page, encoding, process)
    keeps_fragment, is_known = link_filter or LinkFilter()
    merges = link_filter is not None and keeps_fragment is None and process is None
    done: set[str] = set()  # Pages that have a link, as hrefs and as URLs.
    links = []
    for element, href in _hrefs(parser, selector.root):
        if parser.strip:
            href = href.strip(HTML5_WHITESPACE)
        target, _, fragment = href.partition("#")
        if (merges and target + "#" in done) or (url := resolve(href, target, fragment)) is None:
            continue
        if matches and link_filter and not (keeps_fragment and keeps_fragment(url)):
            bare = url.partition("#")[0]
            if bare in done or (is_known and is_known(bare)):
                if target == target.rstrip():
                    done.add(target + "#")
                continue
            # The patterns may yet refuse this link for its fragment, and take another.
            with suppress(ValueError):
                if matches(url):
                    done.add(bare)
        text = _text_of(element) if len(element) else element.text or ""
        links.append(Link(url, str(text), nofollow=rel_has_nofollow(element.get("rel"))))
    unique: list[Link] = parser._deduplicate_if_needed(links)
    return unique


class _Resolver:
    """Makes one page's hrefs absolute, with a cache that pages of one folder share."""

    def __init__(self, base: str, page: str, encoding: str, process: Any) -> None:
        self._own = base, page, encoding
        self._process = process
        # URLs are escaped in the page's encoding, and one such as UTF-16 changes even plain text.
        self._is_predictable = process is None and "x~+".encode(encoding) == b"x~+"
        folder = _folder_of(base)
        self._shared = folder and (folder[0], page.partition(":")[0] + "://host/", encoding)

    def __call__(self, href: str, target: str, fragment: str) -> str | None:
        if not self._is_predictable or len(href) > _LONGEST_CACHED:
            return _resolve(href, *self._own, self._process)
        # A plain path is never changed, so hrefs with one start, such as "../", share an entry.
        if self._shared and (plain := _plain_path(href)):
            start = _resolve_cached(plain[1] + "x", *self._shared)
            return start and start[:-1] + plain[2]
        where = self._shared if self._shared and _has_path(href) else self._own
        if not _is_plain(fragment):
            return _resolve_cached(href, *where)
        # The same goes for a plain fragment.
        url = _resolve_cached(target + "#f", *where)
        return url and url[:-1] + fragment


def _hrefs(parser: Any, root: Any) -> Iterable[tuple[Any, str]]:
    """Like Scrapy's own walk, but lxml picks out the elements."""
    tags, name = _wanted(parser.scan_tag, parser.scan_attr)
    if not tags:
        return ((element, value) for element, _, value in parser._iter_links(root))
    return [
        (element, href) for element in root.iter(tags) if (href := element.get(name)) is not None
    ]


class LinkExtractor(LxmlLinkExtractor):
    """Takes Scrapy's arguments and returns its ``Link`` objects.

    With ``unique=True`` it also leaves out links that the crawl is sure to drop.
    """

    _filter: LinkFilter | None = None

    def extract_links(self, response: TextResponse) -> list[Link]:
        found = LinkFilter() if response.request is None else LINK_FILTERS.get(response)
        if found and self.link_extractor.unique and not self.restrict_text:
            self._filter = self._narrowed(found)
        try:
            return super().extract_links(response)
        finally:
            self._filter = None

    def _narrowed(self, found: LinkFilter) -> LinkFilter | None:
        """The caller may want a known link for something else than a request."""
        return found._replace(is_known=None)

    def _extract_links(self, *arguments: Any) -> list[Link]:
        if type(self.link_extractor) is not type(_STOCK) or not compat.is_compared():
            return self.link_extractor._extract_links(*arguments)
        return _extract_links(self.link_extractor, self._filter, self.matches, *arguments)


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


@contextmanager
def sped_up(candidates: Iterable[object]) -> Iterator[None]:
    """For a while, have those that are Scrapy's own extractors find the same links sooner."""
    extractors = [one for one in candidates if type(one) is LxmlLinkExtractor]
    parsers = [
        one.link_extractor
        for one in extractors
        if type(one.link_extractor) is type(_STOCK) and compat.is_compared()
    ]
    for parser in parsers:
        vars(parser).setdefault("_extract_links", partial(_extract_links, parser, None, None))
    try:
        yield
    finally:
        for parser in parsers:
            if getattr(vars(parser).get("_extract_links"), "func", None) is _extract_links:
                del vars(parser)["_extract_links"]
