"""The other URLs that a page gives for itself."""

import re
from contextlib import suppress
from html import unescape
from urllib.parse import urljoin

_HEAD = 32 * 1024
_LINK = re.compile(rb"<link\s[^<>]{0,2000}>")
_RELATION = re.compile(rb"""\srel=["']?(shortlink|canonical)\b""")
_HREF = re.compile(rb"""\shref=["']?([^"'\s>]+)""")


def declared_aliases(url: str, html: bytes) -> list[tuple[str, str]]:
    """Each ``shortlink`` or ``canonical`` relation in a page's head, with its absolute URL."""
    found = []
    if html.find(b"shortlink", 0, _HEAD) >= 0 or html.find(b"canonical", 0, _HEAD) >= 0:
        for tag in _LINK.findall(html, 0, _HEAD):
            if (relation := _RELATION.search(tag)) and (href := _HREF.search(tag)):
                with suppress(ValueError):
                    found.append((relation[1].decode(), urljoin(url, unescape(href[1].decode()))))
    return found[:2]
