"""Reading the responses in Scrapy's HTTP cache and in WARC files."""

import ast
import gzip
import io
import lzma
import os
import re
import zlib
from base64 import b32encode
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from w3lib.http import headers_raw_to_dict

from ..report.readers.source import Choices, InputError, Source
from ..report.readers.warc import warc_records

#: No more of a body is read, so one of this size counts as incomplete.
MAX_BODY = 32 * 1024 * 1024
#: What reading a damaged file or entry can raise.
DAMAGE = (
    OSError, EOFError, ValueError, TypeError, LookupError, SyntaxError, RecursionError,
    MemoryError, zlib.error, lzma.LZMAError,
)  # fmt: skip
_WARC_NAME = re.compile(r"\.(warc(\.gz|\.zst)?(\.open)?|wacz)$", re.IGNORECASE)
_DBM_NAME = re.compile(r"\.db(\.(dat|dir|pag|db))?$")
_END_OF_HEADERS = re.compile(rb"\r?\n\r?\n")
_LAST_CHUNK = re.compile(rb"(?m)^0+ *(?:;.*)?\r?$")


class Capture(NamedTuple):
    """One stored response. Its body still has its Content-Encoding."""

    url: str
    time: float
    method: str
    referer: str
    status: int
    headers: dict[str, str]
    #: None for a WARC revisit record, whose body is that of the capture with the same ``payload``.
    body: bytes | None
    payload: str = ""
    #: Whether the end of the body is missing.
    is_cut: bool = False


def entries_of(source: Path) -> Iterator[Path]:
    """The folder of each cached response, and each WARC file. Raises InputError for none."""
    found, is_dbm = False, bool(_DBM_NAME.search(source.name))
    if not source.exists():
        raise InputError(f"{source}: there is no such file or folder")
    if not source.is_dir() and not is_dbm:
        found = True
        yield source
    for folder, folders, files in os.walk(source):
        folders.sort()
        is_cached = "pickled_meta" in files or "response_headers" in files
        for name in [""] if is_cached else sorted(filter(_WARC_NAME.search, files)):
            found = True
            yield Path(folder, name)
        is_dbm = is_dbm or any(map(_DBM_NAME.search, files))
    if not found and is_dbm:
        raise InputError(
            f"{source}: a DBM cache holds only pickles, which are not safe to read. Crawl with"
            " Scrapy's default HTTPCACHE_STORAGE, which is FilesystemCacheStorage."
        )
    if not found:
        raise InputError(f"{source}: this folder holds no Scrapy HTTP cache and no WARC file")


def read_cached(folder: Path) -> Capture:
    """Raises one of DAMAGE. The pickled files of the entry are never opened."""
    with open(folder / "meta", "rb") as file:
        opener: Callable[..., Any] = gzip.open if file.read(2) == b"\x1f\x8b" else open

    def read(name: str) -> bytes:
        with opener(folder / name, "rb") as file:
            return bytes(file.read(MAX_BODY))

    meta, headers = ast.literal_eval(read("meta").decode()), _headers(read("response_headers"))
    referer = _headers(read("request_headers")).get("referer", "")
    url, time, status = str(meta["url"]), float(meta["timestamp"]), int(meta["status"])
    body = read("response_body")
    is_cut = len(body) == MAX_BODY
    return Capture(url, time, meta["method"], referer, status, headers, body, is_cut=is_cut)


def read_archive(path: Path, on_read: Callable[[int], object]) -> Iterator[Capture | None]:
    """None stands for a damaged record. Raises InputError where no more can be read."""
    try:
        with path.open("rb") as file:

            def read(size: int) -> bytes:
                on_read(len(data := file.read(size)))
                return data

            source = Source(read, Choices(), print)
            if source.stream.head.startswith(b"PK\x03\x04"):
                raise InputError("it is a WACZ or zip archive; unpack it and name its folder")
            if not source.stream.head.lstrip().startswith(b"WARC/"):
                raise InputError("it is neither a WARC file nor the folder of a Scrapy HTTP cache")
            for request, response in _exchanges(warc_records(source, MAX_BODY)):
                try:
                    yield _capture(request, *response)
                except DAMAGE:
                    yield None
    except (InputError, *DAMAGE) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


_Record = tuple[str, str, Any, bytes]


def _exchanges(records: Iterator[_Record]) -> Iterator[tuple[bytes, _Record]]:
    """Each response with its request's block, which may stand before it, after it or nowhere."""
    asked, request, response = "", b"", None
    try:
        for record in records:
            kind, url, _, block = record
            if kind == "request" and response and response[1] == url and asked != url:
                yield block, response
                response = None
            elif kind in ("request", "response", "revisit") and url.startswith("http"):
                if response:
                    yield request * (asked == response[1]), response
                    asked, response = "", None
                if kind == "request":
                    asked, request = url, block
                else:
                    response = record
    except (InputError, *DAMAGE):
        if response:  # The records before the damage are whole.
            yield request * (asked == response[1]), response
        raise
    if response:
        yield request * (asked == response[1]), response


def _capture(request: bytes, kind: str, url: str, fields: Any, block: bytes) -> Capture:
    head, *rest = _END_OF_HEADERS.split(block, 1)
    headers = _headers(head)
    body, is_whole = _transferred_body(b"".join(rest), headers)
    is_marked = fields.get_header("WARC-Truncated") or fields.get_header("WARC-Segment-Number")
    status = int(head.split(None, 2)[1]) if head or kind == "response" else 304
    is_revisit = kind == "revisit" and status in (200, 304)
    return Capture(
        url,
        datetime.fromisoformat(fields.get_header("WARC-Date")).timestamp(),
        request.partition(b" ")[0].decode() or "GET",
        _headers(request).get("referer", ""),
        200 if is_revisit else status,
        headers,
        None if is_revisit else body,
        _digest(fields.get_header("WARC-Payload-Digest", "")),
        bool(is_marked or not is_whole or len(block) == MAX_BODY),
    )


def _transferred_body(data: bytes, headers: dict[str, str]) -> tuple[bytes, bool]:
    """The body without its chunks' framing, and whether all of it arrived."""
    from warcio.bufferedreaders import ChunkedDataReader

    if "chunked" in headers.get("transfer-encoding", "").lower():
        body = ChunkedDataReader(io.BytesIO(data)).read()
        # Some tools keep the header but store the body without the framing.
        return body, body == data or bool(_LAST_CHUNK.search(data[-4096:]))
    length = headers.get("content-length", "")
    return data, not length.isdecimal() or len(data) >= int(length)


def _digest(field: str) -> str:
    """One spelling for a digest, whose label and base each tool chooses for itself."""
    value = field.rpartition(":")[2].strip()
    with suppress(ValueError):
        value = b32encode(bytes.fromhex(value)).decode()
    return value.upper().rstrip("=")


def _headers(raw: bytes) -> dict[str, str]:
    return {
        name.decode("latin-1").lower(): b", ".join(dict.fromkeys(values)).decode("latin-1")
        for name, values in headers_raw_to_dict(raw).items()
    }
