import json
import logging
import os
import shutil
import socket
import subprocess
import time
from collections import Counter

import pytest

from scrapy_urlcanon.store.flags import SOURCE, digest

from ..harness import ADDON, Follower, Worker, crawl, page
from ..store.test_stores import CODEC, check_marks, check_shelf
from . import traps
from .test_guesses import folders

redis = pytest.importorskip("redis")
pytest.importorskip("scrapy_redis")
pytestmark = pytest.mark.filterwarnings(
    "ignore:Passing a 'spider' argument", "ignore:.*skip_dupefilter_once"
)


class Server:
    def __init__(self, folder):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.folder = folder
        self.client = redis.Redis("127.0.0.1", self.port)
        self.settings = ADDON | {
            "SCHEDULER": "scrapy_redis.scheduler.Scheduler",
            "REDIS_URL": f"redis://127.0.0.1:{self.port}",
        }
        self.start()

    def start(self):
        options = (
            f"--bind 127.0.0.1 --port {self.port} --dir {self.folder} --loglevel warning".split()
        )
        self.process = subprocess.Popen(
            ["redis-server", *options, "--save", ""], stdout=subprocess.DEVNULL
        )
        for _ in range(200):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.02)

    def stop(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def server(tmp_path):
    if not shutil.which("redis-server"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("redis-server is not installed")
    server = Server(tmp_path)
    yield server
    server.stop()


PERSIST = {"SCHEDULER_PERSIST": True}


def together(tmp_path, server, site, *each, **arguments):
    workers = [
        Worker(
            tmp_path,
            f"w{n}",
            [site.url] * (n == 0),
            server.settings,
            PERSIST,
            settings,
            together=len(each),
            **arguments,
        )
        for n, settings in enumerate(each)
    ]
    results = [worker.result() for worker in workers]
    return sum((result.pages for result in results), Counter()), results, workers


def tree(size):
    def answer(request):
        n = int(request.path.partition("?")[0][2:] or 0)
        children = [*range(8 * n + 1, min(8 * n + 9, size + 1)), n // 2 + 1]
        spellings = ("?utm_source=a", "", "?PHPSESSID=1f", "?gclid=x#top")
        return page(
            f"p{n}", *(f"/p{child}{spelling}" for child in children for spelling in spellings)
        )

    return answer


def test_four_workers(serve, server, tmp_path):
    site = serve(tree(2000))
    pages, results, _ = together(tmp_path, server, site, *[{"SCHEDULER_PERSIST": False}] * 4)
    assert len(pages) == 2001
    assert pages.total() <= 2001 * 1.02
    assert all(result.pages for result in results)
    assert {(r["distinct/normalized"], r["distinct/source"]) for r in results} == {(2001, 8001)}


@pytest.mark.parametrize("guesses", ["verify", "trust"])
def test_the_traps_with_two_workers(serve, server, tmp_path, guesses):
    site = serve({})
    due = traps.build(site, [name for name in traps.TRAPS if name != "differing_twins"])
    settings = traps.SETTINGS | {"URLCANON_GUESSES": guesses, "CONCURRENT_REQUESTS": 2}
    pages, results, _ = together(tmp_path, server, site, settings, settings)
    assert {name: pages[name] for name in due} == dict.fromkeys(due, 1)
    assert all(result.pages for result in results)


def test_workers_share_evidence(serve, server):
    site = serve(folders(12))
    assert crawl(site, server.settings, PERSIST)["confirmed/index-file"] == 1
    site.routes = {"/": page("home", "/x/", "/x/index.html", "/y/", "/y/index.html")}
    site.routes |= {
        "/x/": page("x"),
        "/x/index.html": page("x2"),
        "/y/": page("y"),
        "/y/index.html": page("y2"),
    }
    second = crawl(site, server.settings, PERSIST)
    assert (len(second.pages), second["refuted/index-file"]) == (5, 1)
    assert any(hit.startswith("/d") for hit in site.hits[-4:])  # What the first worker had dropped.
    assert crawl(site, server.settings, PERSIST)["confirmed/index-file"] == 0


@pytest.mark.parametrize(
    "own_filter", [{}, {"DUPEFILTER_CLASS": "scrapy_redis.dupefilter.RFPDupeFilter"}]
)
def test_persisting_and_flushing(serve, server, own_filter):
    site, settings = serve(tree(20)), server.settings | own_filter
    server.client.set("mine", "1")
    assert crawl(site, settings)["distinct/normalized"] == 21
    assert server.client.keys() == [b"mine"]
    assert [crawl(site, settings, PERSIST).requests for _ in range(2)] == [21, 1]
    assert all(
        key.startswith(b"follower:dupefilter:urlcanon:1:")
        for key in server.client.keys("*urlcanon*")
    )
    flushed = crawl(site, settings, PERSIST, {"SCHEDULER_FLUSH_ON_START": True})
    assert (flushed.requests, flushed["distinct/normalized"]) == (21, 21)
    old = server.client.keys("*:m0:*")
    server.client.delete("follower:dupefilter")
    assert crawl(site, settings, PERSIST).requests == 21
    assert old and not server.client.exists(*old)


def test_a_repeated_link_costs_no_round_trip(serve, server):
    def commands(times):
        server.client.config_resetstat()
        crawl(serve({"*": page("p", *["/a", "/a?utm_id=1", "/b"] * times)}), server.settings)
        return server.client.info("commandstats")["cmdstat_evalsha"]["calls"]

    assert commands(300) < commands(3) + 20


def test_workers_whose_rules_differ(serve, server, tmp_path):
    site = serve(lambda r: page(r.path, *(f"/p?n={n}&v={v}" for n in range(30) for v in "ab")))
    pages, _, workers = together(tmp_path, server, site, {"URLCANON_DROP_PARAMS": "v"}, {})
    assert len(pages) == 61
    assert all("different URLCANON_* rules" in worker.log for worker in workers)


def test_a_killed_worker_blocks_no_other_spelling(serve, server, tmp_path, monkeypatch):
    site = serve({"/": page("home", "/p?utm_id=1", "/p"), "*": page("p")})
    assert Worker(
        tmp_path, "killed", [site.url], server.settings, PERSIST, die_at="p"
    ).result().pages == {"home": 1}
    assert crawl([], server.settings, PERSIST).pages == {"p": 1}


@pytest.mark.parametrize("keeps_data", [False, True])
def test_a_restart_makes_no_duplicates_of_new_requests(serve, server, caplog, keeps_data):
    caplog.set_level(logging.WARNING)

    class Restarter(Follower):
        def parse(self, response):
            if response.url.endswith("/b") and not self.pages["b"]:
                if keeps_data:  # An older copy, without /a.
                    assert (server.folder / "dump.rdb").exists()
                server.stop()
                server.start()
            elif keeps_data and not self.pages:
                server.client.save()
            yield from super().parse(response)

    site = serve({"/": page("home", "/b", "/a"), "/a": page("a"), "/b": page("b", "/a")})
    settings = {"CONCURRENT_REQUESTS": 1, "SCHEDULER_QUEUE_CLASS": "scrapy_redis.queue.FifoQueue"}
    assert crawl(site, server.settings, settings, spider=Restarter, errors=None).pages["a"] >= 1
    assert "Redis" in caplog.text


def test_while_redis_is_away_nothing_is_a_duplicate(server, monkeypatch, caplog):
    from scrapy import Request
    from scrapy.utils.test import get_crawler

    from scrapy_urlcanon import UrlCanonDupeFilter

    crawl([])  # Installs the reactor.
    monkeypatch.setattr("scrapy_urlcanon.store.connection.PATIENCE", 0)
    dupefilter = UrlCanonDupeFilter.from_crawler(get_crawler(Follower, server.settings))
    assert [dupefilter.request_seen(Request("http://h.test/a")) for _ in range(2)] == [False, True]
    server.stop()
    assert not any(dupefilter.request_seen(Request(f"http://h.test/{path}")) for path in "bba")
    assert "no request counts as a duplicate" in caplog.text
    server.start()
    assert [dupefilter.request_seen(Request("http://h.test/a")) for _ in range(2)] == [False, True]


def test_the_store_behaves_as_the_local_one(server):
    from scrapy_urlcanon.store.redis import RedisStore

    store = RedisStore(server.client, "k[*]", "k[*]", "rules", CODEC)
    check_marks(store.marks, 300, 1500)
    check_shelf(store.shelf)
    entries = [(digest(f"many {n}"), SOURCE) for n in range(40_000)]  # Overflows the first level.
    for old in (0, SOURCE, 3 * SOURCE):
        store.marks.forget()
        assert set(store.marks.add_all(entries)) == {old}
    store.clear()
    assert server.client.keys() == []


def test_a_redis_spider_takes_its_seeds_from_redis(serve, server):
    from scrapy_redis.spiders import RedisSpider

    class Seeded(RedisSpider, Follower):
        max_idle_time = 1

        async def start(self):
            for request in self.start_requests():
                yield request

    server.client.rpush("follower:start_urls", json.dumps({"url": serve(tree(20)).url}))
    result = crawl([], server.settings, spider=Seeded)
    assert (len(result.pages), result.requests) == (21, 21)
