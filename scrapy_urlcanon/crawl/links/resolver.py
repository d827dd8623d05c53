"""Resolver: makes hrefs absolute as Scrapy's link extractor does, with a cache."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any
from urllib.parse import urljoin

from w3lib.url import safe_url_string

#: The size of each cache of links, and the length of the longest URL that it takes.
CACHED, LONGEST_CACHED = 16384, 512

#: A fragment that no step from an href to a request changes.
is_plain_fragment = re.compile(r"[\w.~:/-]+", re.ASCII).fullmatch
_folder_of = re.compile(r"https?://[\w.:-]+/(?:[^?#;]*/)?(?=[^/?#]*(?:[?#]|\Z))", re.ASCII).match
# An href that has a path of its own takes no more from its base than the folder.
_has_path = re.compile(r"(?:https?://|//?)[\w.]|[\w.%-]++(?!:)(?:[/?#]|\Z)", re.ASCII).match
_plain_path = re.compile(
    r"((?:https?:)?//\w[\w.:-]*+/|/|(?:\.\.?/)*+)"
    r"((?:[\w~-][\w.~-]*+(?:/|(?=[?#]|\Z)))++(?:\?[\w.~=&+@,:/%-]++)?+(?:#f)?+)",
    re.ASCII,
).fullmatch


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


_resolve_cached = lru_cache(maxsize=CACHED)(_resolve)


class Resolver:
    """Makes one page's hrefs absolute, with a cache that pages of one folder share."""

    def __init__(self, base: str, page: str, encoding: str, process: Any) -> None:
        self._own = base, page, encoding
        self._process = process
        # URLs are escaped in the page's encoding, and one such as UTF-16 changes even plain text.
        self._is_predictable = process is None and "x~+".encode(encoding) == b"x~+"
        folder = _folder_of(base)
        self._shared = folder and (folder[0], page.partition(":")[0] + "://host/", encoding)
        #: For an href less its fragment, the URL up to the fragment.
        self._starts: dict[str, str] = {}

    def resolve(self, href: str, target: str, fragment: str) -> str | None:
        """Takes an href, and its parts before and after "#". None where Scrapy skips it."""
        if not self._is_predictable or len(href) > LONGEST_CACHED:
            return _resolve(href, *self._own, self._process)
        if not is_plain_fragment(fragment):
            return self._by_cache(href)
        # A plain fragment is never changed, so hrefs that differ only there are resolved once.
        if (start := self._starts.get(target)) is None:
            if (url := self._by_cache(target + "#f")) is None:
                return None
            start = self._starts[target] = url[:-1]
        return start + fragment

    def _by_cache(self, href: str) -> str | None:
        # Nor is a plain path, so hrefs with one start, such as "../", share an entry.
        if self._shared and (plain := _plain_path(href)):
            start = _resolve_cached(plain[1] + "x", *self._shared)
            return start and start[:-1] + plain[2]
        where = self._shared if self._shared and _has_path(href) else self._own
        return _resolve_cached(href, *where)
