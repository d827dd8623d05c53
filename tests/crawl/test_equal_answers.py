"""Many requests get one answer, such as "Not found", and the spider still needs them all."""

from hashlib import md5

import pytest
import scrapy

from ..harness import redirect
from .webs import DEFAULT, STOCK, Reader, article, both_orders, data, listing, parts, run, with_home

pytestmark = both_orders


def not_found(*links):
    return listing("No record was found", *links)


def test_a_second_lookup_for_each_miss_is_no_endless_copy(order):
    class Registers(Reader):
        def parse(self, response):
            yield response.follow(response.url.replace("current", "archive"), self.items)

    def web(url):
        path, params = parts(url)
        is_found = path == "/archive" and params["n"] in ("350", "650")
        return article(f"case {params['n']}") if is_found else not_found("/archive")

    start = [f"/current?n={n}" for n in range(700)]
    got = run(web, DEFAULT, order, spider=Registers, start=start)
    assert len(got.names) == 2 and len(got.sent) == 1400 and not got.result["endless"]


@pytest.mark.parametrize(("form", "courts", "gap"), [("/{}?n={}", 30, 60), ("/{}/{}", 1, 700)])
def test_a_spider_that_counts_ids_gets_through_a_gap(order, form, courts, gap):
    def numbers(url):
        return [int(part) for part in url.replace("?n=", "/").split("/")[-2:]]

    class Counting(Reader):
        def parse(self, response):
            yield from self.items(response)
            court, case = numbers(response.url)
            if case < gap:
                yield response.follow(form.format(court, case + 1))

    def web(url):
        return article(f"case {url}") if numbers(url)[1] == gap else not_found()

    start = [form.format(court, 0) for court in range(100, 100 + courts)]
    assert len(run(web, DEFAULT, order, spider=Counting, start=start).names) == courts


def test_real_ids_under_a_generic_name_are_found_among_placeholders(order):
    talks = [f"/slides?session_id={md5(b'%d' % n).hexdigest()}" for n in range(200)]

    def web(url):
        if url == "/":
            return listing("Programme", *talks)
        return article(url[-32:]) if url in talks[70:130] else listing("No slides have come yet")

    assert len(run(web, DEFAULT, order).names) == 60


class Stock(Reader):
    def parse(self, response):
        *products, following = response.css("a::attr(href)").getall()
        yield response.follow(following)
        yield from response.follow_all(products, self.product)

    def product(self, response):
        yield {"url": response.url, "name": response.text}


class Storing(Stock):
    def product(self, response):
        """It would write to a database here."""


@pytest.mark.parametrize(
    ("spider", "answer"),
    [
        (Stock, lambda n: (200, {"Content-Type": "text/html"}, "<b>In stock</b>")),
        (Storing, lambda n: data(in_stock=True)),
        (Storing, lambda n: data(id=n, in_stock=True)),
        (Storing, lambda n: data(prices=list(range(n, n + 80)))),
    ],
)
def test_short_or_numeric_answers_keep_their_share_of_a_budget(order, spider, answer):
    def web(url):
        path, params = parts(url)
        if path != "/":
            return answer(int(path.rpartition("/")[2]))
        at = int(params.get("p", 0))
        products = (f"/stock/{20 * at + n}" for n in range(20))
        return listing(f"List {at}", *products, f"/?p={at + 1}")

    stock, ours = (run(web, mode, order, spider=spider, budget=200) for mode in (STOCK, DEFAULT))
    assert ours.count("/stock/") >= 0.9 * stock.count("/stock/") > 100


def test_a_post_that_returns_to_its_page_gives_no_item_twice(order):
    class Marking(Reader):
        def parse(self, response):
            yield from response.follow_all(css="ul a", callback=self.product)

        def product(self, response):
            yield from self.items(response)
            yield scrapy.Request(response.url + "/seen", self.product, method="POST", body="1")

    def web(url):
        page = url.removesuffix("/seen")
        return article(url) if page == url else redirect(page)

    got = run(with_home(["/p/1", "/p/2"], web), DEFAULT, order, spider=Marking)
    assert len(got.items) == got.count("/seen") == 2
