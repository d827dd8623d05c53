"""A CrawlSpider's known links are counted without being built, and nothing else changes."""

import random
from collections import Counter

import pytest
from scrapy import Request, signals
from scrapy.linkextractors import LinkExtractor
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware
from scrapy.spiders import CrawlSpider, Rule

from scrapy_urlcanon.crawl import middleware
from scrapy_urlcanon.crawl.stats import CrawlStats

from ..harness import ADDON, IN_ORDER, OFFLINE, crawl, page

START = ["http://shop.test/0"]
FORMS = [
    "/{}", "/{}", "/{}#a", "/{}#b", "/{}#/route", "/{}#", "/{}#é", "/{}#" + "long" * 20, "/{}?",
    "/{}?b=1&a=2", "/{}?a=2&b=1#a", "/{}?q=é", "http://shop.test:80/{}", "//SHOP.test/{}",
    "http://other.test/{}", "/{}.pdf",
]  # fmt: skip
#: No guess is checked at random, so two crawls make the same requests.
STEADY = {"URLCANON_LEARN": "off", "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue"}
TIMES = ("time", "memusage", "per_minute", "log_count", "_seconds")


class Shop(CrawlSpider):
    name = "shop"
    allowed_domains = ["shop.test"]
    rules = [Rule(LinkExtractor(), callback="note", follow=True)]

    def __init__(self, **arguments):
        super().__init__(**arguments)
        self.seen = []

    def web(self, url):
        name = url.split("/")[3].partition("#")[0]
        rng = random.Random(name)
        links = [rng.choice(FORMS).format(rng.randrange(6)) for _ in range(30)]
        return page(name, *links, extra='<p><a href="/1">other text</a><a href="/2">link</a></p>')

    def note(self, response):
        self.seen.append((response.url, response.meta["link_text"], response.meta["depth"]))


class TwoRules(Shop):
    rules = [Rule(LinkExtractor(restrict_css="p"), callback="note"), *Shop.rules]


class WithCopies(Shop):
    rules = [Rule(LinkExtractor(unique=False, canonicalize=True), callback="note", follow=True)]


class ChangingLinks(Shop):
    rules = [Rule(LinkExtractor(), callback="note", follow=True, process_links="change")]

    def change(self, links):
        self.seen.append(len(links))
        for link in links[::3]:
            link.url = " " + link.url
        return links


class WithRequestHook(Shop):
    rules = [Rule(LinkExtractor(), callback="note", follow=True, process_request="look")]

    def look(self, request, response):
        self.seen.append(request.url)
        return request


class WithOwnBuilder(Shop):
    def _build_request(self, rule_index, link):
        self.seen.append(link.url)
        return super()._build_request(rule_index, link)


class FollowingByHand(Shop):
    rules = [Rule(LinkExtractor(), callback="note", follow=False)]

    def parse_start_url(self, response):
        return [Request("http://shop.test/1", self.by_hand)]

    def by_hand(self, response):
        for request in self._requests_to_follow(response):
            self.seen.append(request.url)
            yield request


class Listening(Shop):
    @classmethod
    def from_crawler(cls, crawler, **arguments):
        spider = super().from_crawler(crawler, **arguments)
        crawler.signals.connect(spider.hear, signals.request_dropped)
        return spider

    def hear(self, request):
        self.seen.append(request.url)


class Watching(BaseSpiderMiddleware):
    def get_processed_request(self, request, response):
        self.crawler.spider.seen.append(request.url)
        return request


@pytest.fixture
def unbuilt(monkeypatch):
    """The links that have been counted without being built."""
    links, count = Counter(), CrawlStats.count_unbuilt

    def note(stats, urls, familiar):
        links.update(urls + familiar)
        count(stats, urls, familiar)

    monkeypatch.setattr(CrawlStats, "count_unbuilt", note)
    return links


def outcome(spider, *settings):
    result = crawl(START, OFFLINE, IN_ORDER, STEADY, *settings, spider=spider)
    stats = {name: n for name, n in result.stats.items() if not any(t in name for t in TIMES)}
    return stats, result.spider.seen


@pytest.mark.parametrize(
    ("spider", "settings", "skips"),
    [
        (Shop, {}, True),
        (TwoRules, {}, True),
        (WithCopies, {}, True),
        (ChangingLinks, {}, True),
        (Shop, {"DEPTH_LIMIT": 2, "DEPTH_PRIORITY": 1}, True),
        (Shop, {"URLLENGTH_LIMIT": 60}, True),
        (Shop, {"URLCANON_KEEP_FRAGMENTS": True}, True),
        (Shop, {"URLCANON_KEEP_FRAGMENTS": "routes"}, True),
        (Shop, {"DEPTH_STATS_VERBOSE": True}, False),
        (Shop, {"DUPEFILTER_DEBUG": True}, False),
        (Shop, {"SPIDER_MIDDLEWARES": {Watching: 500}}, False),
        (WithRequestHook, {}, False),
        (WithOwnBuilder, {}, False),
        (FollowingByHand, {}, None),
        (Listening, {}, False),
    ],
)
def test_the_crawl_is_as_if_every_request_were_built(monkeypatch, unbuilt, spider, settings, skips):
    quick = outcome(spider, ADDON, settings)
    assert skips in (None, bool(unbuilt))
    unbuilt.clear()
    monkeypatch.setattr(middleware, "rules_make_plain_requests", lambda: False)
    assert quick == outcome(spider, ADDON, settings)
    assert not unbuilt


def test_a_report_gets_every_request(unbuilt, tmp_path):
    outcome(Shop, ADDON, {"URLCANON_REPORT": str(tmp_path / "report.html")})
    assert not unbuilt


def test_the_spider_gets_its_own_methods_back():
    spider = crawl(START, OFFLINE, ADDON, spider=Shop).spider
    assert not {"_build_request", "_requests_to_follow"} & set(vars(spider))
