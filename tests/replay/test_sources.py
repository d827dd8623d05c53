import gzip
import random
import re
import sys
import zipfile
import zlib
from base64 import b32encode
from importlib.util import find_spec

import pytest

from ..harness import ADDON, Site, crawl, page
from .conftest import TEXT, Stored, shop, warc_records, write_cache, write_warc

LEARNED = {"from": (40, 0)}
needs_warcio = pytest.mark.skipif(not find_spec("warcio"), reason="needs warcio")


@pytest.mark.parametrize(("is_gzipped", "part"), [(False, ""), (True, "httpcache/follower")])
def test_rules_from_a_real_cache_serve_the_next_crawl(urllearn, tmp_path, is_gzipped, part):
    def routes(request):
        links = [f"/p/{n}{query}" for query in ("", "?from=a", "?from=b") for n in range(40)]
        name = request.path.partition("?")[0]
        body = page(name, *links * (name == "/"), extra=TEXT)[2]
        return 200, {"Content-Encoding": "gzip"}, gzip.compress(body.encode())

    site, folder = Site(routes), tmp_path / ".scrapy"
    try:
        cache = {"HTTPCACHE_DIR": str(folder / "httpcache"), "HTTPCACHE_GZIP": is_gzipped}
        stock = crawl(site, cache, {"HTTPCACHE_ENABLED": True})
        for pickled in [*folder.rglob("pickled_meta"), *folder.rglob("response_data")]:
            pickled.write_bytes(b"never read")
        assert urllearn(folder / part).figures == {"from": (80, 0)}
        ours = crawl(site, ADDON, {"URLCANON_RULES_FILE": str(tmp_path / "rules.json")})
    finally:
        site.close()
    assert ours.pages.keys() == stock.pages.keys()
    assert ours.requests < stock.requests / 2


@needs_warcio
@pytest.mark.parametrize("name", ["a.warc", "a.warc.gz"])
@pytest.mark.parametrize("request_first", [False, True])
def test_a_warc_with_revisits_and_posts(urllearn, tmp_path, name, request_first):
    stored = [*shop(), Stored("/p/1?from=form", "Thank you", method="POST")]
    run = urllearn(write_warc(tmp_path / name, warc_records(stored, request_first=request_first)))
    assert run.figures == LEARNED
    assert "skipped 1 entry: not an HTTP GET" in run.err


@needs_warcio
def test_warc_files_in_any_order_or_in_a_folder(urllearn, tmp_path):
    records = list(warc_records(shop()))
    (folder := tmp_path / "warcs").mkdir()
    late, early = folder / "a.warc", folder / "b.warc.gz"
    write_warc(late, records[50:])
    early.write_bytes(gzip.compress(b"".join(records[:50])))
    (folder / "index.cdx").write_text("Not a WARC file.")
    assert urllearn(late, early).figures == urllearn(folder).figures == LEARNED


@needs_warcio
def test_each_encoding_of_a_body(urllearn, tmp_path):
    codings = {
        "Content-Encoding: br": pytest.importorskip("brotli").compress,
        "Content-Encoding: none": bytes,
        "Content-Encoding: gzip, identity": gzip.compress,
        "Transfer-Encoding: Chunked": bytes,
        "Content-Encoding: deflate": zlib.compress,
        "Content-Encoding: GZIP": gzip.compress,
        "Transfer-Encoding: chunked": lambda body: b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body),
    }
    stored = [
        one._replace(body=codings[header](one.body.encode()), headers=f"{header}\r\n")
        for one, header in zip(shop(), random.Random(1).choices([*codings], k=60), strict=True)
    ]
    assert urllearn(write_warc(tmp_path / "a.warc", warc_records(stored))).figures == LEARNED


def test_damaged_entries_are_counted_and_skipped(urllearn, tmp_path):
    damage = [b"", b"[]", b"{'url': 1", b"__import__('os')", b"\x1f\x8b\x08", b"(" * 9999]
    others = [Stored(f"/other/{n}", "x") for n in range(len(damage))]
    folder = write_cache(tmp_path / "c", [*shop(), *others])
    metas = [meta for meta in folder.rglob("meta") if "/other/" in meta.read_text()]
    for meta, content in zip(metas, damage, strict=True):
        meta.write_bytes(content)
    run = urllearn(folder)
    assert run.figures == LEARNED
    assert "skipped 6 entries: damaged" in run.err


@needs_warcio
def test_a_cut_off_warc_gives_what_it_has(urllearn, tmp_path):
    path = write_warc(tmp_path / "a.warc", warc_records([*shop(), Stored("/last", TEXT)]))
    path.write_bytes(path.read_bytes()[:-500])
    run = urllearn(path)
    assert run.figures == LEARNED
    assert "cut off" in run.err


@pytest.mark.parametrize(
    ("file", "source", "message"),
    [
        ("urls.txt", "urls.txt", "neither a WARC file nor"),
        ("urls.txt", "", "no Scrapy HTTP cache and no WARC file"),
        ("urls.txt", "missing", "no such file or folder"),
        ("spider.db", "spider.db", "DBM cache"),
        ("spider.db.dat", "", "DBM cache"),
    ],
)
def test_other_sources_are_refused(urllearn, tmp_path, file, source, message):
    (tmp_path / file).write_text("http://shop.test/\n")
    run = urllearn(tmp_path / source)
    assert (run.status, run.entries) == (1, None)
    assert message in run.err


def test_without_warcio(urllearn, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "warcio.archiveiterator", None)
    path = write_warc(tmp_path / "a.warc", warc_records(shop()))
    assert "scrapy-urlcanon[warc]" in urllearn(path).err


@pytest.mark.parametrize("coding", ["gzip", "compress", "dcb", "compress, gzip"])
def test_a_body_that_cannot_be_decompressed_is_skipped(urllearn, coding):
    body = gzip.compress(b"packed") if "," in coding else b"packed"
    run = urllearn(
        [*shop(), Stored("/p/1?from=x", body, headers=f"Content-Encoding: {coding}\r\n")]
    )
    assert run.figures == LEARNED
    assert f"skipped 1 entry: the body can't be decompressed as '{coding}'" in run.err


def marked(records, field):
    return [record.replace(b"\r\n", b"\r\n%s\r\n" % field, 1) for record in records]


@needs_warcio
@pytest.mark.parametrize(
    ("field", "headers", "frame"),
    [
        (b"WARC-Truncated: length", "", ""),
        (b"WARC-Segment-Number: 1", "", ""),
        (b"X: 1", "Content-Length: 9999\r\n", ""),
        (b"X: 1", "Transfer-Encoding: chunked\r\n", "270f\r\n"),
    ],
)
def test_pages_that_are_cut_off_prove_no_rule(urllearn, tmp_path, field, headers, frame):
    cut = [one._replace(body=frame + one.body, headers=headers) for one in shop()]
    records = [record for one in cut for record in marked(warc_records([one]), field)]
    run = urllearn(write_warc(tmp_path / "a.warc", [*records, *warc_records([Stored("/", TEXT)])]))
    assert run.figures == {}
    assert "skipped 60 entries: the body is cut off" in run.err


def test_a_page_that_is_too_long_to_read_is_skipped(urllearn, monkeypatch):
    for module in ("sources", "stored"):
        monkeypatch.setattr(f"scrapy_urlcanon.replay.{module}.MAX_BODY", 5000)
    packed = Stored("/b", gzip.compress(b"b" * 6000), headers="Content-Encoding: gzip\r\n")
    assert (
        "skipped 2 entries: the body is"
        in urllearn([*shop(), Stored("/a", "a" * 6000), packed]).err
    )


@needs_warcio
@pytest.mark.parametrize(
    "spelled",
    [
        lambda digest: b"SHA-1:" + digest.upper(),
        lambda digest: b"sha1:" + b32encode(bytes.fromhex(digest.decode())),
        lambda digest: b32encode(bytes.fromhex(digest.decode())).lower(),
    ],
)
def test_revisits_as_other_tools_write_them(urllearn, tmp_path, spelled):
    """WARC 1.0 has a revisit marked as truncated, though it stands for a whole page."""
    records = list(warc_records(shop()))
    revisits = marked(records[40:], b"WARC-Truncated: length")
    revisits = [re.sub(rb"sha1:(\w+)", lambda match: spelled(match[1]), one) for one in revisits]
    run = urllearn(write_warc(tmp_path / "a.warc", records[:40] + revisits))
    assert (run.figures, run.err) == (LEARNED, "")


@needs_warcio
def test_a_wacz_is_read_once_it_is_unpacked(urllearn, tmp_path):
    (folder := tmp_path / "archives").mkdir()
    with zipfile.ZipFile(folder / "a.wacz", "w") as archive:
        archive.writestr("archive/data.warc", b"".join(warc_records(shop())))
    for source in (folder / "a.wacz", folder):
        run = urllearn(source)
        assert (run.status, "unpack it" in run.err) == (1, True)
    with zipfile.ZipFile(folder / "a.wacz") as archive:
        archive.extractall(tmp_path / "unpacked")
    assert urllearn(tmp_path / "unpacked").figures == LEARNED
