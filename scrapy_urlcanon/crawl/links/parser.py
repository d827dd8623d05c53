"""Finds a page's links as the parser of Scrapy's link extractor does, in less time."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from lxml import etree
from scrapy import Selector
from scrapy.link import Link
from scrapy.utils.misc import rel_has_nofollow
from w3lib.html import HTML5_WHITESPACE

from .. import compat
from .resolver import Resolver


class LinkFilter(NamedTuple):
    """Tells which links of a response its crawl is sure to drop."""

    #: Whether a URL's fragment sets it apart. None where no fragment does.
    keeps_fragment: Callable[[str], bool] | None = None
    #: Whether a plain request for a URL would be dropped.
    is_known: Callable[[str], bool] | None = None


def find_links(
    parser: Any,
    selector: Selector,
    page: str,
    encoding: str,
    base: str,
    link_filter: LinkFilter | None = None,
    matches: Callable[[str], bool] = bool,
) -> list[Link]:
    """With no filter, this returns exactly the links that the parser would.

    ``matches`` is False where the extractor would refuse a URL. Only a filter needs it.
    """
    process = compat.value_processor(parser)
    resolve = Resolver(base, page, encoding, process).resolve
    strips, is_unique = compat.strips_hrefs(parser), compat.keeps_one_link_per_url(parser)
    keeps_fragment, is_known = link_filter or LinkFilter()
    merges = link_filter is not None and keeps_fragment is None and process is None
    done_hrefs: set[str] = set()  # These can give no further link.
    done_targets: set[str] = set()  # Nor can these, whatever fragment follows them.
    linked_urls: set[str] = set()
    linked_pages: set[str] = set()
    links = []
    for element, href in compat.hrefs(parser, selector.root):
        if href is None or href in done_hrefs:
            continue
        if is_unique and process is None:
            done_hrefs.add(href)
        if strips:
            href = href.strip(HTML5_WHITESPACE)
        target, _, fragment = href.partition("#")
        if target in done_targets:
            continue
        if (url := resolve(href, target, fragment)) is None or url in linked_urls:
            continue
        if link_filter and not (keeps_fragment and keeps_fragment(url)):
            bare = url.partition("#")[0]
            if bare in linked_pages or (is_known and is_known(bare)):
                if merges and target == target.rstrip():
                    done_targets.add(target)
                continue
            with suppress(ValueError):
                if not matches(url):
                    continue  # The patterns may yet take this page with another fragment.
                linked_pages.add(bare)
        if is_unique:
            linked_urls.add(url)
        links.append(Link(url, _text_of(element), "", rel_has_nofollow(element.get(b"rel"))))
    return links if is_unique else compat.deduplicated(parser, links)


def _text_of(element: Any) -> str:
    if len(element):
        return etree.tostring(element, method="text", encoding=str, with_tail=False)
    return element.text or ""
