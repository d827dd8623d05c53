"""Ways in which the scheduler's wrapper could lose a request or never end."""

import asyncio

from scrapy_urlcanon.engine.engine import Engine

from ..harness import ADDON, Follower, crawl, page


def broken(*arguments):
    raise RuntimeError("a fault in the engine")


def test_an_error_in_a_decision_costs_no_page(serve, monkeypatch):
    decide = Engine.decide
    monkeypatch.setattr(Engine, "decide", lambda *arguments: broken(decide(*arguments)))
    site = serve({"/": page("home", "/a", "/a?utm_id=1", "/b"), "*": lambda r: page(r.path[:2])})
    assert set(crawl(site, ADDON, errors=None).pages) == {"home", "/a", "/b"}


def test_an_error_after_a_failed_download_frees_the_other_spellings(serve, monkeypatch):
    monkeypatch.setattr(Engine, "on_failure", broken)
    too_long = page("long", extra="x" * 5000)
    site = serve({"/": page("home", "/a?utm_id=1", "/a"), "/a?utm_id=1": too_long, "/a": page("a")})
    settings = {"DOWNLOAD_MAXSIZE": 2000, "CLOSESPIDER_TIMEOUT": 10}
    assert set(crawl(site, ADDON, settings, errors=None).pages) == {"home", "a"}


def test_a_request_that_goes_out_again_before_its_callback_has_ended(serve):
    class Polling(Follower):
        async def start(self):
            async for request in super().start():
                yield request
            while self.pages["poll"] < 2 or self.crawler._urlcanon.scheduler.is_busy:
                await asyncio.sleep(0.01)

        async def parse(self, response):
            self.pages["poll"] += 1
            if self.pages["poll"] == 1:
                yield response.request
                while self.pages["poll"] == 1:
                    await asyncio.sleep(0.01)

    settings = {"CLOSESPIDER_TIMEOUT": 10}
    result = crawl(serve({"/": page("home")}), ADDON, settings, spider=Polling, errors=None)
    assert (result.pages, result.stats["finish_reason"]) == ({"poll": 2}, "finished")
