"""Where no URL repeats a page, the server sees just what it sees with stock Scrapy."""

from collections import Counter
from itertools import count

import pytest
import scrapy

from ..harness import crawl
from .webs import (
    STOCK,
    Reader,
    article,
    both_modes,
    both_orders,
    data,
    listing,
    parts,
    run,
    with_home,
    word,
)

pytestmark = [both_orders, both_modes]


def test_each_request_goes_out_once_with_its_own_headers(serve, order, mode):
    seen = Counter()

    def api(request):
        seen[request.path, request.headers["Authorization"], request.headers["Cookie"]] += 1
        return data(plan="standard", notice="All of your services are running as they should.")

    class Tenants(scrapy.Spider):
        name = "tenants"

        async def start(self):
            for n in range(20):
                yield scrapy.Request(
                    f"{site.url}/status?tenant={n}",
                    headers={"Authorization": f"Key {n}"},
                    cookies={"tenant": str(n)},
                    meta={"cookiejar": n},
                )

        def parse(self, response):
            yield response.json()

    site = serve(api)
    crawl([], mode, order, spider=Tenants)
    assert seen == {(f"/status?tenant={n}", f"Key {n}", f"tenant={n}"): 1 for n in range(20)}


def test_credentials_for_https_never_go_out_over_http(order, mode):
    class Member(scrapy.Spider):
        name = "member"

        def parse(self, response):
            if response.url.startswith("http:"):
                secure = response.url.replace("http:", "https:")
                yield scrapy.Request(secure, headers={"Authorization": "Key 1"})

    def web(url):
        return article(parts(url)[0], extra="<p>Signed in</p>" * url.startswith("https"))

    got = run(web, mode, order, spider=Member, start=[f"/offer/{n}" for n in range(15)])
    sent = Counter((one.url.partition(":")[0], "Authorization" in one.headers) for one in got.sent)
    assert sent == {("http", False): 15, ("https", True): 15}


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_request_with_a_side_effect_has_it_once(order, mode, method):
    votes = Counter()

    def web(url):
        votes[url] += 1
        return data(message="Thank you, your vote has been counted", votes_left=30 - votes.total())

    class Voter(scrapy.Spider):
        name = "voter"

        def parse(self, response):
            for href in response.css("a::attr(href)").getall():
                yield response.follow(href, self.voted, method=method)

        def voted(self, response):
            yield response.json()

    links = [f"/vote?song={n}" for n in range(30)]
    got = run(with_home(links, web), mode, order, spider=Voter)
    assert votes == dict.fromkeys(links, 1)
    assert sorted(item["votes_left"] for item in got.items) == list(range(30))


def test_a_currency_in_the_session_is_not_switched_back(order, mode):
    steps = [
        url
        for currency in ("eur", "usd", "gbp", "chf")
        for url in (f"/settings?currency={currency}", *(f"/book?id={n}" for n in range(5)))
    ]
    session = {}

    def web(url):
        path, params = parts(url)
        if path == "/book":
            return article(f"book {params['id']} in {session['currency']}")
        session.update(params)
        return listing("Your settings are saved")

    class Prices(Reader):
        def parse(self, response, at=0):
            yield from self.items(response)
            for url in steps[at : at + 1]:
                yield response.follow(url, cb_kwargs={"at": at + 1}, dont_filter=True)

    got = run(web, mode, order, spider=Prices)
    assert got.urls == ["/", *steps] and len(got.names) == 20


@pytest.mark.parametrize("name", ["cursor", "sid", "PHPSESSID"])
def test_no_batch_of_a_cursor_is_swallowed(order, mode, name):
    class Export(scrapy.Spider):
        name = "export"

        def parse(self, response):
            yield from ({"name": row} for row in response.json()["rows"])
            if url := response.json()["next"]:
                yield response.follow(url)

    def api():
        calls = count()

        def web(url):
            at = next(calls)
            following = f"/export?{name}={word(at) * 3}{at:08}" if at < 39 else None
            return data(rows=[f"row {at}.{n}" for n in range(3)], next=following)

        return web

    stock, ours = (run(api(), setup, order, spider=Export) for setup in (STOCK, mode))
    assert ours.urls == stock.urls and len(ours.names) == 120
