"""Page: one successful response, kept cheaply enough to keep thousands."""

import re
import tempfile
from typing import IO, Literal, NamedTuple

from xxhash import xxh3_64_intdigest, xxh3_128_intdigest

#: Larger bodies are compared byte for byte, by their digests.
MAX_PARSED_BODY = 2 * 1024 * 1024
#: How many bytes of recent bodies stay in the temporary file.
KEPT_BYTES = 256 * 1024 * 1024

_LONGEST_HEADING = 500
_MAX_SCOPES = 32
_TAG = re.compile(rb"<[^>]*(?:>|\Z)")


class Body(NamedTuple):
    """What a response with status 200 holds."""

    data: bytes
    kind: Literal["html", "json", "other"]
    encoding: str = "utf-8"
    #: The response's Date header.
    date: bytes = b""


class BodyFile:
    """The most recent bodies, in a temporary file in which new ones overwrite the oldest."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._written = 0
        #: How many pages there have been.
        self.count = 0

    def write(self, body: bytes) -> int | None:
        """Returns the position for ``read``, or None where the disk is full."""
        position = self._written
        try:
            self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            self._file.seek(position % KEPT_BYTES)
            whole = self._file.write(body) == len(body)
        except OSError:
            whole = False
        self._written += len(body)
        return position if whole else None

    def holds(self, position: int) -> bool:
        return self._written - position <= KEPT_BYTES

    def read(self, position: int, size: int) -> bytes:
        assert self._file is not None
        self._file.seek(position % KEPT_BYTES)
        return self._file.read(size)

    def close(self) -> None:
        if self._file:
            self._file.close()


class Page:
    """A response with status 200. Its body is parsed only if another page may be the same."""

    __slots__ = (
        "_bodies", "_position", "_size", "date", "digest", "encoding", "exact_url", "heading", "is_unclear", "kind",
        "look_alike", "original", "page_url", "text_digest", "given_to", "number", "url",
    )  # fmt: skip

    def __init__(self, url: str, response: Body, bodies: BodyFile) -> None:
        body, kind, self.encoding, self.date = response
        self.url = url
        #: Its URL as stock Scrapy compares it, and less parameters such as utm_source.
        self.exact_url = self.page_url = url
        self.kind = kind
        self.digest = xxh3_128_intdigest(body)
        #: A digest of the title and the first h1. Pages that differ in it are different pages.
        self.heading = _heading(body) if kind == "html" else 0
        #: The first page that had the same content, or None where this is the first.
        self.original: Page | None = None
        #: The first page that had the same visible text, or None where this is the first.
        self.look_alike: Page | None = None
        #: On an original: the callbacks, and the first scopes, that have been given its content.
        self.given_to: tuple[str, ...] = ()
        #: Later pages have higher numbers.
        self.number = bodies.count = bodies.count + 1
        #: Set where a difference from other pages proves nothing, as when the page was deleted.
        self.is_unclear = False
        #: The Comparer's digest of the visible text, with the version of the noise that it left out.
        self.text_digest = -1, 0
        self._bodies = bodies
        self._size = len(body)
        parsable = kind != "other" and len(body) <= MAX_PARSED_BODY
        self._position = bodies.write(body) if parsable else None

    def give_to(self, receiver: str, scope: str) -> None:
        if receiver not in self.given_to:
            self.given_to += (receiver,)
        if scope not in self.given_to and len(self.given_to) < _MAX_SCOPES:
            self.given_to += (scope,)

    @property
    def first(self) -> "Page":
        """The first page that had this content, which may be this one."""
        return self.original or self

    @property
    def first_alike(self) -> "Page":
        """The first page that had this visible text, which may be this one."""
        return self.look_alike or self

    @property
    def has_body(self) -> bool:
        """False for a body that is never parsed, and for one that is no longer kept."""
        return self._position is not None and self._bodies.holds(self._position)

    @property
    def is_parsable(self) -> bool:
        return self.kind != "other" and self._size <= MAX_PARSED_BODY

    @property
    def body(self) -> bytes:
        """Empty unless ``has_body``."""
        if self._position is None or not self.has_body:
            return b""
        return self._bodies.read(self._position, self._size)

    @property
    def text(self) -> str:
        return self.body.decode(self.encoding, "replace")


def _heading(body: bytes) -> int:
    found = b""
    for opening, closing in ((b"<title", b"</title"), (b"<h1", b"</h1")):
        if (start := body.find(opening)) >= 0:
            element = body[start : start + 8 * _LONGEST_HEADING].partition(closing)[0]
            found += _TAG.sub(b"", element)[:_LONGEST_HEADING]
    return xxh3_64_intdigest(found)
