"""Reading the URLs of a web archive's captures."""

from collections.abc import Iterator
from typing import Any

from .source import InputError, Record, Source

#: A capture has one record of these types. Its request and its metadata repeat the URL.
_CAPTURES = ("response", "revisit", "resource", "conversion")
#: What archiving tools store about themselves.
_NO_CAPTURES = ("metadata:", "urn:")


def read_warc(source: Source) -> Iterator[Record]:
    for kind, url, _, _ in warc_records(source):
        if kind in _CAPTURES and url and not url.startswith(_NO_CAPTURES):
            yield [url], ""


def warc_records(source: Source, keep: int = 0) -> Iterator[tuple[str, str, Any, bytes]]:
    """Each record's type, its URL, its WARC headers and the first ``keep`` bytes of its block."""
    try:
        from warcio.archiveiterator import ArchiveIterator
        from warcio.exceptions import ArchiveLoadFailed
    except ImportError:
        raise InputError("reading WARC needs warcio: pip install 'scrapy-urlcanon[warc]'") from None
    try:
        for record in ArchiveIterator(source.stream, no_record_parse=True, arc2warc=True):
            url = record.rec_headers.get_header("WARC-Target-URI", "")
            block = record.raw_stream.read(keep) if keep else b""
            rest = sum(map(len, iter(lambda: record.raw_stream.read(2**16), b"")))  # noqa: B023
            if record.length is None or len(block) + rest < record.length:
                raise InputError("its last WARC record is cut off")
            yield record.rec_type, url, record.rec_headers, block
    except ArchiveLoadFailed as error:
        raise InputError(f"broken WARC: {str(error).strip()[:100]}") from None
