"""The other URLs that a page gives for itself, or for its variants."""

import re
from contextlib import suppress
from html import unescape
from os.path import commonprefix
from urllib.parse import urljoin

from ..url.parts import split_key
from .page import Page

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


def links_to_variant(page: Page, url: str) -> bool:
    """Whether a page seems to link to a URL that is much like its own. It needs no parsing.

    It looks for what such a link must hold: ``de/faq.html`` on ``/en/faq.html``, or ``v=2``.
    """
    (head, query, _), (own_head, own_query, _) = split_key(url), split_key(page.page_url)
    segments = head.split("/")
    shared = len(commonprefix([segments, own_head.split("/")]))
    if head == own_head:
        part = min(set(query.split("&")) - set(own_query.split("&")), default="")
    else:
        part = "/".join(segments[shared:])
    body = page.body
    if part.rpartition("/")[2].startswith("index.") and "/" in part:
        folder = part.rpartition("/")[0].encode()
        return part.encode() in body or folder + b'/"' in body or folder + b"/'" in body
    return bool(part) and part.encode() in body
