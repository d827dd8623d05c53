"""The spiders of the speed benchmarks, and a site that is made up inside the crawl's process."""

import os
import random
import re
import signal
from array import array
from itertools import product

from scrapy import Request, Spider
from scrapy.exceptions import CloseSpider
from scrapy.http import HtmlResponse
from scrapy.spiders import CrawlSpider, Rule
from scrapy.utils.request import fingerprint

WORDS = list(map("".join, product("bdklmnrst", "aeiou", repeat=2)))


class ByLanguage:
    """A custom request fingerprinter."""

    def fingerprint(self, request):
        return fingerprint(request, include_headers=["Accept-Language"])


class Counting(Spider):
    """Notes a hash of each page, to show that no crawl is fast because it lost pages."""

    name = "bench"

    def __init__(self, **arguments):
        super().__init__(**arguments)
        self.hashes = array("q")

    def count(self, response):
        self.hashes.append(hash(response.body))
        return ()


class WithRules(Counting, CrawlSpider):
    """Follows the links that ``extractor`` finds, by a rule."""

    def __init__(self, extractor, **arguments):
        self.rules = [Rule(extractor, callback="count", follow=True)]
        super().__init__(**arguments)

    def parse_start_url(self, response):
        return self.count(response)


class Plain(Counting):
    """Follows the links that ``extractor`` finds, in its own callback."""

    def parse(self, response):
        self.count(response)
        if isinstance(response, HtmlResponse):
            yield from (Request(link.url) for link in self.extractor.extract_links(response))


class FollowingAll(Counting):
    """Gives every link within its folder to ``response.follow_all``, with no link extractor."""

    def parse(self, response):
        self.count(response)
        if isinstance(response, HtmlResponse):
            # A link that names a scheme, a host or the root may lead out of the folder.
            inside = "//a/@href[not(contains(., ':') or starts-with(., '/'))]"
            yield from response.follow_all(xpath=inside)


class WithClock(Counting):
    """Tells pages apart by their first cell, since the clock makes every answer differ.

    It has no link extractor, whose speed-up would hide what the add-on spends on a page.
    """

    def parse(self, response):
        self.hashes.append(hash(response.xpath("/html/body/table/tr[1]/td[1]/text()").get()))
        yield from response.follow_all(xpath="/html/body/a")


class Api(Counting):
    """Reads each page of a JSON API, and yields one item for it."""

    def parse(self, response):
        records = response.json()["data"]
        self.hashes.append(records[0]["id"])
        yield {"first": records[0]["id"], "records": len(records)}

    async def start(self):
        for page in range(self.pages):
            yield Request(f"{self.folder}{page}.json")


class Offline(Counting):
    """Crawls a tree of ``pages`` pages over ``sites`` hosts, which OfflineSite serves.

    With ``duplicates``, one page in four is also linked with a parameter that changes nothing,
    and one in four under an unrelated path. With ``stop``, the crawl pauses or is killed once it
    has asked for every page.
    """

    pages, sites, links, duplicates, stop, asked = 0, 1, 10, False, None, 1

    def parse(self, response):
        self.count(response)
        if self.stop and self.asked >= self.pages:
            if self.stop == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            raise CloseSpider("shutdown")
        for url in re.findall('href="(.*?)"', response.text):
            yield Request(url)
            self.asked += 1

    def urls(self, page, parent):
        origin = f"http://site{page * self.sites // self.pages}.test"
        yield f"{origin}/item/{page}?lang=en"
        if self.duplicates and page % 4 == 1:
            yield f"{origin}/item/{page}?lang=en&from={parent}"
        if self.duplicates and page % 4 == 3:
            yield f"{origin}/archive/{page * 7}"

    def html(self, url):
        folder, number = re.search(r"/(item|archive)/(\d+)", url).groups()
        page = int(number) // (7 if folder == "archive" else 1)
        children = range(self.links * page + 1, min(self.links * (page + 1) + 1, self.pages))
        anchors = (f'<a href="{url}">More</a>' for n in children for url in self.urls(n, page))
        return f"<!doctype html><h1>Page {page}</h1>{''.join(anchors)}"


class Blog(Offline):
    """A tree of articles, each an item. Half have a near-duplicate with one more line of text."""

    def count(self, response):
        self.hashes.append(hash(response.css("h1::text").get()))

    def parse(self, response):
        yield {"title": response.css("h1::text").get(), "url": response.url}
        yield from super().parse(response)

    def urls(self, page, parent):
        yield f"http://site0.test/item/{page}?lang=en"
        if page % 2:
            yield f"http://site0.test/item/{page}?lang=en&reply={parent}"

    def html(self, url):
        address, _, reply = url.partition("&reply=")
        words = random.Random(address).choices(WORDS, k=150)
        head = f"<!doctype html><head><link rel='canonical' href='{address}'></head>"
        form = f"<form><p>{'Cancel reply' if reply else 'Reply'}</p></form>"
        return f"{head}<p>{' '.join(words)}</p>{super().html(url)}{form}"


class Calendar(Offline):
    """``pages`` days that link to each other in a tree. Only the first fifty have an event."""

    def html(self, url):
        words = random.Random(url).choices(WORDS, k=60)
        has_event = int(re.search(r"/item/(\d+)", url)[1]) < 50
        return f"{super().html(url)}<p>{' '.join(words) if has_event else 'No events'}</p>"


class OfflineSite:
    """A downloader middleware that answers every request with the spider's own ``html``."""

    @classmethod
    def from_crawler(cls, crawler):
        middleware = cls()
        middleware.crawler = crawler
        return middleware

    def process_request(self, request):
        body, headers = self.crawler.spider.html(request.url), {"Content-Type": "text/html"}
        return HtmlResponse(request.url, body=body, headers=headers, encoding="utf-8")
