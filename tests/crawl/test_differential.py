"""On random sites, each callback gets all that stock Scrapy gives it."""

import random
from collections import defaultdict

import pytest
import scrapy

from ..harness import ADDON, DUPEFILTER, MIDDLEWARE, OFFLINE, crawl, page, redirect, status
from .shop import WORDS

LISTED = ["?utm_source=a", "?utm_source=b", "?gclid=1", "?PHPSESSID=1f", ";jsessionid=2e"]
INFERRED = ["/", "/index.html", "?from=a", "?from=b", "?print=1", "?from=a&print=1"]
PAGES = 60


def random_site(rng):
    """Each spelling of each page is linked for one of two callbacks, named by the link's text."""
    spellings = {n: [f"/p{n}{end}" for end in ("", *LISTED, *INFERRED)] for n in range(PAGES)}
    every = [url for urls in spellings.values() for url in urls]
    callbacks = {url: rng.choice("ab") for url in every}

    def content(name, base=""):
        links = rng.sample(every, 9)
        anchors = "".join(f'<a href="{url}">{callbacks[url]}</a>' for url in links)
        return page(name, extra=WORDS + anchors + base)

    routes = {"/": content("home")}
    for n, urls in spellings.items():
        same = routes[f"/moved{n}"] = content(f"p{n}")
        for url in urls:
            luck = rng.random()
            if luck < 0.12:
                routes[url] = status(rng.choice([404, 403, 500]))
            elif luck < 0.2:
                # Each redirect has a target of its own. Otherwise the order decides, in stock
                # Scrapy too, which callback gets a URL that is asked for twice.
                target = f"/p{n}?PHPSESSID={len(routes):x}"
                routes[url], routes[target] = redirect(target), same
            elif luck < 0.24 and url.removeprefix(f"/p{n}") in INFERRED:
                routes[url] = content(f"exception {url}")
            else:
                routes[url] = same
    return lambda url: routes.get(url.removeprefix("http://h.test"))


class TwoCallbacks(scrapy.Spider):
    name = "two"

    def parse(self, response):
        for link in response.css("a"):
            yield response.follow(link, getattr(self, link.css("::text").get()))

    def a(self, response):
        self.got["a"].add(response.css("h1::text").get())
        return self.parse(response)

    def b(self, response):
        self.got["b"].add(response.css("h1::text").get())
        return self.parse(response)


@pytest.mark.parametrize("seed", range(12))
def test_each_callback_gets_all_that_stock_gives_it(seed):
    rng = random.Random(seed)
    web = random_site(rng)
    settings = {
        "CONCURRENT_REQUESTS": rng.choice([1, 4, 16]),
        "DEPTH_PRIORITY": rng.choice([0, 1]),
        "RETRY_TIMES": 1,
    }
    got = []
    for setup in ({}, rng.choice([ADDON, ADDON, MIDDLEWARE, DUPEFILTER])):
        got.append(defaultdict(set))
        arguments = {"spider": TwoCallbacks, "web": web, "got": got[-1], "errors": None}
        result = crawl(["http://h.test/"], OFFLINE, settings, setup, **arguments)
    assert got[0] == got[1] and len(got[0]["a"]) > 30
    assert result["saved"] > 10
