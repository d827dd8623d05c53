import gzip
import random
import sys
import zlib

import brotli
import pytest

from ..harness import ADDON, Site, crawl, page
from .conftest import TEXT, Stored, shop, warc_records, write_cache, write_warc

LEARNED = {"from": (40, 0)}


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


@pytest.mark.parametrize("name", ["a.warc", "a.warc.gz"])
@pytest.mark.parametrize("request_first", [False, True])
def test_a_warc_with_revisits_and_posts(urllearn, tmp_path, name, request_first):
    stored = [*shop(), Stored("/p/1?from=form", "Thank you", method="POST")]
    run = urllearn(write_warc(tmp_path / name, warc_records(stored, request_first=request_first)))
    assert run.figures == LEARNED
    assert "skipped 1 entry: not an HTTP GET" in run.err


def test_warc_files_in_any_order_or_in_a_folder(urllearn, tmp_path):
    records = list(warc_records(shop()))
    (folder := tmp_path / "warcs").mkdir()
    late, early = folder / "a.warc", folder / "b.warc.gz"
    write_warc(late, records[50:])
    early.write_bytes(gzip.compress(b"".join(records[:50])))
    (folder / "index.cdx").write_text("Not a WARC file.")
    assert urllearn(late, early).figures == urllearn(folder).figures == LEARNED


def test_each_encoding_of_a_body(urllearn, tmp_path):
    codings = {
        "Content-Encoding: br": brotli.compress,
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
    broken = Stored("/broken", "not gzip", headers="Content-Encoding: gzip\r\n")
    folder = write_cache(tmp_path / "c", [*shop(), *others, broken])
    metas = [meta for meta in folder.rglob("meta") if "/other/" in meta.read_text()]
    for meta, content in zip(metas, damage, strict=True):
        meta.write_bytes(content)
    run = urllearn(folder)
    assert run.figures == LEARNED
    assert "skipped 7 entries: damaged" in run.err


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
