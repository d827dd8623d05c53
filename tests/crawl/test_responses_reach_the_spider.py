"""Each downloaded response reaches its callback or errback, also where it is a duplicate."""

import pytest
import scrapy

from ..harness import status
from .webs import (
    APPLYING,
    DEDUPE_ITEMS,
    DEFAULT,
    Reader,
    article,
    both_modes,
    both_orders,
    parts,
    run,
    with_home,
)

ENDS = ("", "/", "?utm_medium=mail", "?tab=info", "?gone=1")
LINKS = [f"/map/{n}{end}" for n in range(25) for end in ENDS]


def maps(url):
    return status(410) if "gone" in url else article(parts(url)[0].rstrip("/"))


@both_orders
@pytest.mark.parametrize("setup", [DEFAULT, APPLYING, DEFAULT | DEDUPE_ITEMS])
def test_each_download_is_handed_over_once(order, setup):
    handed_over = []

    class Closer(Reader):
        def parse(self, response):
            handed_over.append(response.url)
            yield from self.items(response)
            yield from response.follow_all(css="a", errback=self.failed)

        def failed(self, failure):
            handed_over.append(failure.value.response.url)

    got = run(with_home(LINKS, maps), setup, order, spider=Closer)
    assert sorted(handed_over) == sorted(request.url for request in got.sent)
    assert got.result["duplicates"] > 0 and len(got.names) == 25


@both_orders
@both_modes
def test_a_chain_goes_on_from_a_duplicate(order, mode):
    class Chain(scrapy.Spider):
        name = "chain"

        def parse(self, response, left=40):
            if left:
                yield response.follow(f"/wait?attempt={left}", cb_kwargs={"left": left - 1})
            else:
                yield {"name": "the end"}

    assert run(lambda url: article("Please wait"), mode, order, spider=Chain).names == {"the end"}


@both_orders
@both_modes
def test_an_errback_can_store_and_retry_a_request_that_a_middleware_refused(order, mode):
    stored = []

    class Suspicious:
        def process_spider_input(self, response, spider=None):
            if "/map/" in response.url and "retried" not in response.meta:
                raise ValueError("This may be a block page.")

    class Retrier(Reader):
        def parse(self, response):
            return response.follow_all(css="a", callback=self.items, errback=self.again)

        def again(self, failure):
            stored.append(failure.request.to_dict(spider=self))
            meta = failure.request.meta | {"retried": True}
            yield failure.request.replace(meta=meta, dont_filter=True)

    web = with_home([f"/map/{n}{end}" for n in range(8) for end in ("", "/")], maps)
    got = run(web, mode, order, {"SPIDER_MIDDLEWARES": {Suspicious: 600}}, spider=Retrier)
    assert {(one["callback"], one["errback"]) for one in stored} == {("items", "again")}
    assert len(got.names) == 8
