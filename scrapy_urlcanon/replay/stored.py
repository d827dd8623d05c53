"""StoredCrawl: the responses of a stored crawl in fetch order, in a temporary database."""

import io
import sqlite3
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

from urllib3 import HTTPResponse
from urllib3.exceptions import HTTPError
from w3lib.url import safe_url_string
from xxhash import xxh3_128_digest

from ..content.page import MAX_PARSED_BODY, Body, BodyFile, Page
from ..url.normalizer import Normalizer
from ..url.sites import address_of
from .sources import DAMAGE, MAX_BODY, Capture

#: Takes a URL, the response's headers and its decoded bytes, and says what kind of page they are.
BodyOf = Callable[[str, dict[str, str], bytes], Body | None]
Row = sqlite3.Row

_INCOMPLETE = f"the body is cut off, or longer than {MAX_BODY // 2**20} MB"
_REDIRECTS = (301, 302, 303, 307, 308)
#: What servers send as the Content-Encoding of a body that isn't compressed.
_NO_CODINGS = ("", "identity", "none", "binary", "utf-8")
_SCHEMA = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE bodies (id INTEGER PRIMARY KEY, kind, encoding, date, link, data);
    CREATE TABLE captures (
        time, url, exact_url, page_url, site, referer, status, target, payload, is_revisit,
        body
    );
    CREATE INDEX by_payload ON captures (payload, is_revisit);
    CREATE INDEX by_exact_url ON captures (exact_url, time);
"""
# A revisit takes the body with its payload digest, or else the latest one of its own URL.
_RESOLVE_REVISITS = """
    UPDATE captures AS c SET body = (
        SELECT body FROM captures
        WHERE payload = c.payload AND is_revisit = 0 AND body AND payload != ''
    ) WHERE is_revisit;
    UPDATE captures AS c SET body = (
        SELECT body FROM captures
        WHERE exact_url = c.exact_url AND time <= c.time AND body ORDER BY time DESC
    ) WHERE is_revisit AND payload = '';
"""
_ORDER_REQUESTS = """
    CREATE TABLE requests (
        number INTEGER PRIMARY KEY, time, url, exact_url, page_url, site, referer, status, target,
        body, content, shortlink
    );
    INSERT INTO requests
    SELECT NULL, time, url, exact_url, page_url, site, referer, status, target, body, NULL, NULL
    FROM (
        SELECT rowid AS id, *,
            row_number() OVER (PARTITION BY exact_url ORDER BY status != 200, time, rowid) AS turn
        FROM captures
    ) WHERE turn = 1 ORDER BY time, id;
    CREATE INDEX by_url ON requests (url);
    CREATE INDEX by_page_url ON requests (page_url);
    CREATE INDEX by_content ON requests (content);
    CREATE INDEX by_shortlink ON requests (shortlink);
"""


class _Unusable(Exception):
    """A response that can't be compared with others. The message is the reason."""


class StoredCrawl:
    """``add`` each capture in any order, then ``finish``. Memory doesn't grow with their number.

    The table ``captures`` then has every response, and ``requests`` has one for each URL that
    stock Scrapy tells apart: its first page, or else its first answer. ``target`` is where a
    redirect leads. The learning pass fills in ``content``, which is equal for equal pages.
    """

    def __init__(self, normalizer: Normalizer, body_of: BodyOf) -> None:
        self.normalizer = normalizer
        self._body_of = body_of
        self._bodies = BodyFile()
        self.db = sqlite3.connect("")
        self.db.row_factory = Row
        self.db.executescript(_SCHEMA)
        #: For each reason, how many entries were left out.
        self.left_out: Counter[str] = Counter()

    def page_url(self, url: str) -> str:
        """A URL as a crawl's inferred rules get it, or "" if it isn't valid."""
        with suppress(ValueError):
            return self.normalizer.crawl_keys(url)[1]
        return ""

    def add(self, capture: Capture | None) -> None:
        """None stands for a damaged entry."""
        reason = "damaged"
        try:
            if capture:
                return self._add(capture)
        except _Unusable as error:
            reason = str(error)
        except (OverflowError, *DAMAGE):
            pass
        self.left_out[reason] += 1

    def _add(self, capture: Capture) -> None:
        if capture.method != "GET" or not capture.url.startswith("http"):
            raise _Unusable("not an HTTP GET")
        url, status = safe_url_string(capture.url).partition("#")[0], capture.status
        exact_url, page_url, _ = self.normalizer.crawl_keys(url)
        location = capture.headers.get("location", "").encode("latin-1") * (status in _REDIRECTS)
        target = self.page_url(urljoin(url, safe_url_string(location))) if location else None
        has_page = status == 200 and capture.body is not None
        row = (
            capture.time, url, exact_url, page_url, address_of(page_url), capture.referer, status,
            target, capture.payload, capture.body is None,
            self._add_body(url, capture) if has_page else None,
        )  # fmt: skip
        self.db.execute(f"INSERT INTO captures VALUES ({','.join('?' * len(row))})", row)

    def _add_body(self, url: str, capture: Capture) -> int | None:
        if capture.is_cut:
            raise _Unusable(_INCOMPLETE)
        data = _decompressed(capture.body or b"", capture.headers.get("content-encoding", ""))
        body = self._body_of(url, capture.headers, data)
        if body is None or body.kind == "other" or len(data) > MAX_PARSED_BODY:
            body = Body(xxh3_128_digest(data), "other")
        row = body.kind, body.encoding, body.date, body.link, zlib.compress(body.data, 1)
        return self.db.execute("INSERT INTO bodies VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid

    def finish(self) -> None:
        self.db.executescript(_RESOLVE_REVISITS)
        orphans = self.db.execute("DELETE FROM captures WHERE is_revisit AND body IS NULL")
        self.left_out["a revisit of a response that isn't there"] += orphans.rowcount
        self.db.executescript(_ORDER_REQUESTS)

    def rows(self, query: str, *values: object) -> Iterator[Row]:
        return self.db.execute(query, values)

    def value(self, query: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        return next(self.rows(query, *values), [None])[0]

    def request(self, number: int) -> Row:
        return next(self.rows("SELECT * FROM requests WHERE number = ?", number))

    def body(self, number: int, time: float = 0.0) -> Body:
        _, *details, data = next(self.rows("SELECT * FROM bodies WHERE id = ?", number))
        return Body(zlib.decompress(data), *details)._replace(time=time)

    def page(self, url: str, body: int, time: float = 0.0) -> Page:
        return Page(url, self.body(body, time), self._bodies)

    def close(self) -> None:
        self.db.close()
        self._bodies.close()


def _decompressed(data: bytes, content_encoding: str) -> bytes:
    """Raises _Unusable."""
    names = map(str.strip, content_encoding.lower().split(","))
    codings = [name for name in names if name not in _NO_CODINGS]
    if not codings:
        return data
    headers = {"content-encoding": ", ".join(codings)}
    with suppress(HTTPError):
        if set(codings) <= set(HTTPResponse.CONTENT_DECODERS):
            data = HTTPResponse(io.BytesIO(data), headers, preload_content=False).read(MAX_BODY)
            if len(data) == MAX_BODY:
                raise _Unusable(_INCOMPLETE)
            return data
    raise _Unusable(f"the body can't be decompressed as {headers['content-encoding'][:40]!r}")
