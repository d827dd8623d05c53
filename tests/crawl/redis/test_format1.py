"""Redis keys of other formats.

format1.json.gz holds every key that commit c23b6d0 left after two runs on ``web`` below, with
URLCANON_LEARN="apply", SCHEDULER_PERSIST and a FifoQueue. The first run finished while the site
ended at /d20/. The second began there, and was closed after ten pages. The file also lists the
URLs that they fetched. Bytes are written as Latin-1 text.
"""

import gzip
import json
from pathlib import Path

import pytest

from ...harness import OFFLINE, crawl, page
from ...redis_server import PERSIST, QUIET_WARNINGS, Relay

pytestmark = QUIET_WARNINGS
HOME = "http://shop.test/"
SETTINGS = OFFLINE | PERSIST | {"SCHEDULER_QUEUE_CLASS": "scrapy_redis.queue.FifoQueue"}


def web(url):
    """Forty folders, each linked from the one before, in four spellings."""
    path = url.removeprefix("http://shop.test")
    n = int(path.split("/")[1][1:] or 0)
    ends = ("", "index.html", f"?from={n}", "?utm_source=a")
    return page(f"d{n}", *(f"/d{n + 1}/{end}" for end in ends if n < 40))


def restore(server):
    """Restores the keys, and gives the URLs that had been fetched."""
    fixture = json.loads(gzip.decompress(Path(__file__).with_name("format1.json.gz").read_bytes()))
    for command in fixture["commands"]:
        server.client.execute_command(*(word.encode("latin-1") for word in command))
    return fixture["fetched"]


@pytest.fixture
def fetched(server):
    return restore(server)


def resume(settings, *more, start=()):
    urls = []
    result = crawl(start, settings, SETTINGS, *more, web=lambda url: urls.append(url) or web(url))
    return result, urls


def test_a_crawl_of_format_1_resumes_whole(server, fetched, caplog):
    shelves = server.client.keys("*:shelf:*")
    assert {key.partition(b"shelf:")[2][:4] for key in shelves} == {b"wait", b"drop"}
    assert server.client.llen("follower:requests")
    set_aside = [data for key in shelves for data in server.client.lrange(key, 0, -1)]
    result, urls = resume(server.settings, {"URLCANON_DROP_PARAMS": "unused"})
    assert {url.split("/")[3] for url in fetched + urls} == {"", *(f"d{n}" for n in range(1, 41))}
    assert not set(urls) & set(fetched)
    for data in set_aside:
        assert b"utm_source" in data or any(url.encode() + b"\x94" in data for url in urls)
    assert result["distinct/source"] == 1 + 4 * 40
    assert not server.client.keys("*:urlcanon:1:*")
    assert "different URLCANON_* rules" not in caplog.text
    _, again = resume(server.settings, start=[HOME])
    assert set(again) & set(fetched) == {HOME}


def test_its_rules_carry_over(server, fetched):
    result, _ = resume(server.settings, {"URLCANON_LEARN": "apply", "CLOSESPIDER_PAGECOUNT": 1})
    assert result["confirmed/index-file"] == 1
    assert result["confirmed/learned"] >= 1


def test_a_migration_that_was_cut_short_is_finished(server, fetched):
    with Relay(server, lambda data: b"\r\nmigrate_keys" in data) as relay:  # noqa: SIM117
        with pytest.raises(Exception, match="onnection"):
            resume(relay.settings)
    assert server.client.keys("*:urlcanon:1:*") and server.client.keys("*:urlcanon:2:*")
    _, urls = resume(server.settings)
    assert f"{HOME}d40/" in urls and not set(urls) & set(fetched)


def test_keys_whose_dupefilter_was_deleted_are_not_migrated(server, fetched):
    server.client.delete("follower:dupefilter", "follower:requests")
    assert len(crawl([HOME], server.settings, SETTINGS, web=web).pages) == 41
    assert not server.client.keys("*:urlcanon:1:*:*")


def test_a_newer_format_is_refused_and_left_alone(server):
    crawl([HOME], server.settings, SETTINGS, {"CLOSESPIDER_PAGECOUNT": 5}, web=web)
    server.client.hset("follower:dupefilter:urlcanon:crawl", "format", 3)
    keys = set(server.client.keys())
    with pytest.raises(Exception, match="have format 3.*Upgrade"):
        resume(server.settings)
    assert set(server.client.keys()) == keys
