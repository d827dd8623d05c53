"""Duplicates that no URL rule can tell: marking them, dropping their items, remembering them."""

import random
import sqlite3
import time
from contextlib import closing

import pytest
import scrapy

from scrapy_urlcanon import OptionError

from ..harness import ADDON, DUPEFILTER, MIDDLEWARE, OFFLINE, Worker, crawl, page
from .shop import WORDS, Items, run, shop
from .test_learning import noisy_item

NAMES = ["".join(random.Random(n).choices("bcdfghjklm", k=7)) for n in range(400)]


def aliases(heading=lambda n: n // 4, extra=lambda n: ""):
    """Four URLs with nothing in common for each of 100 pages."""

    def render(path, params):
        n = NAMES.index(path[1:])
        return page(f"p{heading(n)}", extra=WORDS + extra(n))

    return shop([f"/{name}" for name in NAMES], render)


class AsyncItems(Items):
    async def parse(self, response):
        for output in super().parse(response):
            yield output


class ListedItems(Items):
    async def parse(self, response):
        return list(super().parse(response))


def test_a_duplicate_names_the_url_that_gave_its_content():
    responses = run(aliases(), copy_meta=True).spider.responses
    first = {}
    for response in responses:
        assert response.meta.get("urlcanon_duplicate_of") == first.get(response.body)
        first.setdefault(response.body, response.url)
    assert (len(responses), len(first)) == (401, 101)


@pytest.mark.parametrize("spider", [Items, AsyncItems, ListedItems])
@pytest.mark.parametrize("setup", [ADDON, MIDDLEWARE])
def test_a_duplicates_items_are_dropped_and_its_links_followed(spider, setup):
    answers = {"": ["/a/", "/b/"], "a/": ["x"], "b/": ["x"]}

    def web(url):
        path = url[14:]
        return page("same" if path in ("a/", "b/") else path, *answers.get(path, ()))

    settings = {"URLCANON_DEDUPE_ITEMS": True}
    result = crawl(["http://h.test/"], setup, OFFLINE, settings, spider=spider, web=web)
    assert (result.pages.total(), result.stats["item_scraped_count"]) == (5, 4)
    assert result["duplicate_items"] == 1


def test_the_dupefilter_alone_says_that_it_cannot_drop_items(caplog):
    settings = {"URLCANON_DEDUPE_ITEMS": True}
    result = crawl(
        ["http://h.test/"], DUPEFILTER, OFFLINE, settings, spider=Items, web=aliases(), errors=1
    )
    (error,) = [record.getMessage() for record in caplog.records if record.levelname == "ERROR"]
    assert "URLCANON_DEDUPE_ITEMS" in error
    assert result.stats["item_scraped_count"] == 401


def test_each_callback_keeps_its_items():
    class Two(scrapy.Spider):
        name = "two"

        def parse(self, response):
            return [
                response.follow(f"/{name}", getattr(self, name[0])) for name in ("a", "aa", "b")
            ]

        def a(self, response):
            yield {}

        def b(self, response):
            return {"from": "b"}

    result = run(shop([], lambda *_: page("same")), {"URLCANON_DEDUPE_ITEMS": True}, spider=Two)
    assert (result.stats["item_scraped_count"], result["duplicate_items"]) == (2, 1)


def test_noise_hides_no_duplicate():
    web = shop([f"/item?id={n}&from={v}" for n in range(30) for v in "abc"], noisy_item)
    settings = {"URLCANON_DEDUPE_ITEMS": True, "CONCURRENT_REQUESTS": 8}
    assert 31 <= run(web, settings, spider=Items).stats["item_scraped_count"] <= 34


@pytest.mark.parametrize(
    ("settings", "different"),
    [
        ({}, 401),
        ({"URLCANON_COMPARE_CSS": "h1, p"}, 101),
        ({"URLCANON_COMPARE_CSS": ".absent"}, 401),
        ({"URLCANON_IGNORE_CSS": ["nav", "[data-x]"]}, 101),
        ({"URLCANON_SITES": {"shop.test": {"ignore_css": "nav"}}}, 101),
        ({"URLCANON_SITES": {"other.test": {"ignore_css": "nav"}}}, 401),
    ],
)
def test_the_part_of_a_page_that_counts(settings, different):
    web = aliases(extra=lambda n: f"<nav>You came by {NAMES[n]}</nav>")
    result = run(web, settings, {"URLCANON_DEDUPE_ITEMS": True}, spider=Items)
    assert sum("urlcanon_duplicate_of" not in r.meta for r in result.spider.responses) == different
    assert result.stats["item_scraped_count"] == 101  # The others are near-duplicates at least.


@pytest.fixture
def memory(tmp_path):
    return {"URLCANON_MEMORY": str(tmp_path / "new" / "memory.db"), "CONCURRENT_REQUESTS": 8}


def test_later_crawls_skip_remembered_duplicates_and_check_each_in_turn(memory):
    assert run(aliases(), memory).requests == 401
    results = [run(aliases(), memory) for _ in range(3)]
    for result in results:
        assert len(result.pages) == 101
        assert result["saved/remembered"] == 401 - result.requests >= 0.85 * 300
    assert len({result.requests for result in results}) > 1


@pytest.mark.parametrize(
    "changed",
    [
        aliases(heading=lambda n: n),
        aliases(heading=lambda n: n // 4 if n % 4 == 0 else n + 1000),
        aliases(extra=lambda n: f'<div data-sku="{n}"></div>'),
    ],
)
def test_duplicates_that_became_pages_overnight(memory, changed):
    run(aliases(), memory)
    for _ in range(2):
        assert len({response.body for response in run(changed, memory).spider.responses}) == 401


def test_a_changed_page_has_all_its_urls_fetched_again(memory):
    run(aliases(), memory)
    result = run(aliases(heading=lambda n: f"new {n}" if n // 4 == 7 else n // 4), memory)
    assert (len(result.pages), result["saved"] > 240) == (104, True)


def test_a_duplicate_that_led_to_a_new_page_is_fetched_again(memory):
    def render(path, params):
        return page(path) if path.endswith("x") else page("same", "x")

    web = shop([f"/{name}/" for name in NAMES[:40]], render)
    assert [len(run(web, memory).pages) for _ in range(2)] == [42, 42]


@pytest.mark.parametrize("referer", [{"REFERER_ENABLED": False}, {"REFERRER_POLICY": "origin"}])
def test_the_way_to_a_new_page_is_known_without_a_referer(memory, referer):
    def render(path, params):
        if path.endswith("x"):
            return 302, {"Location": f"{path}y"}, ""
        return page(path) if path.endswith("xy") else page("same", "x")

    web = shop([f"/{name}/" for name in NAMES[:40]], render)
    assert [len(run(web, memory, referer).pages) for _ in range(2)] == [42, 42]


def test_a_crawl_that_is_killed_keeps_what_it_had_noted(serve, tmp_path):
    web = aliases()

    def slow(request):
        time.sleep(0.004)
        return web(request.path)

    site, settings = serve(slow), {"URLCANON_MEMORY": str(tmp_path / "m"), "CONCURRENT_REQUESTS": 1}
    Worker(tmp_path, "killed", [site.url + "/"], ADDON, settings, die_at=390).result()
    result = crawl(site, ADDON, settings)
    assert (len(result.pages), result["saved"] > 100) == (101, True)


@pytest.mark.parametrize("content", ["text", "other database", "newer format"])
def test_a_file_that_is_something_else_is_refused_and_left_alone(tmp_path, content):
    path = tmp_path / "memory"
    settings = {"URLCANON_MEMORY": str(path)}
    if content == "text":
        path.write_text("my notes " * 100)
    else:
        if content == "newer format":
            run(shop([], page), settings)
        with closing(sqlite3.connect(path)) as database:
            database.executescript("CREATE TABLE mine (x); PRAGMA user_version = 9")
    before = path.read_bytes()
    with pytest.raises(OptionError, match="URLCANON_MEMORY"):
        run(shop([], page), settings)
    assert path.read_bytes() == before
