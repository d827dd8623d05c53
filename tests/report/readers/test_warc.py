import gzip
import sys

import pytest

from . import A, B


def record(kind, url):
    body = "HTTP/1.1 200 OK\r\n\r\nhttps://other.example/"
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\nContent-Length: {len(body)}"
    return f"{head}\r\n\r\n{body}\r\n\r\n".encode()


RECORDS = [
    record("request", A),
    record("response", A),
    record("revisit", f"<{B}>"),
    record("metadata", B),
    record("resource", "metadata://example.com/log"),
]


def test_each_capture_counts_once(read):
    pytest.importorskip("warcio")
    assert read("a.warc", b"".join(RECORDS)) == [A, B]
    assert read("a.warc.gz", b"".join(map(gzip.compress, RECORDS))) == [A, B]


def test_a_cut_off_archive(read):
    pytest.importorskip("warcio")
    assert "cut off" in read("a.warc", b"".join(RECORDS)[:-20])
    assert "cut off" in read("a.warc.gz", b"".join(map(gzip.compress, RECORDS))[:-20])


def test_without_warcio(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "warcio.archiveiterator", None)
    assert "scrapy-urlcanon[warc]" in read("a.warc", RECORDS[0])
