"""Reading sitemaps. No entity is expanded, and nothing is fetched."""

from collections.abc import Iterator
from itertools import chain
from xml.parsers import expat

from .source import MAX_RECORD, TOO_LONG, InputError, Source

_ENTRIES = {"urlset": "url", "sitemapindex": "sitemap"}


class _Sitemap:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._open: list[str] = []
        self._path: list[str] = []
        self._text: list[str] = []
        self.urls: list[str] = []
        self.parser = parser = expat.ParserCreate(source.encoding)
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text.append
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse

    def _start(self, name: str, attributes: object) -> None:
        if not self._open:
            prefix, colon, root = name.rpartition(":")
            if root not in _ENTRIES:
                raise InputError(f"not a sitemap: it starts with <{name[:40]}>, not <urlset>")
            if root == "sitemapindex":
                self._source.warn(
                    "this is a sitemap index: the report is on the sitemaps' own URLs"
                )
            self._path = [name, prefix + colon + _ENTRIES[root], f"{prefix}{colon}loc"]
        self._open.append(name)
        self._text.clear()

    def _end(self, name: str) -> None:
        if self._open == self._path:
            self.urls.append("".join(self._text))
        self._open.pop()

    def _refuse(self, *details: object) -> None:
        raise InputError("it declares or uses XML entities, which a sitemap has no need of")


def read_sitemap(source: Source, column: str | None) -> Iterator[list[str]]:
    chunks = source.chunks()
    first = next(chunks, b"").lstrip()  # Many servers print a blank line first.
    if not first:
        return
    sitemap = _Sitemap(source)
    pending = 0
    for chunk in chain([first], chunks, [b""]):
        try:
            sitemap.parser.Parse(chunk, not chunk)
        except (expat.ExpatError, ValueError, LookupError) as error:
            raise InputError(f"broken XML: {error}") from None
        pending = 0 if sitemap.urls else pending + len(chunk)
        if pending > MAX_RECORD:
            raise InputError(f"an entry is too long: {TOO_LONG}")
        yield sitemap.urls
        sitemap.urls = []
