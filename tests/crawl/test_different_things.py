"""Requests, pages and items that look alike, and must not be taken for one."""

from itertools import count

import pytest
import scrapy

from .webs import (
    APPLYING,
    DEDUPE_ITEMS,
    DEFAULT,
    ORIGIN,
    Reader,
    article,
    both_modes,
    both_orders,
    data,
    document,
    listing,
    parts,
    run,
    with_home,
    word,
)

pytestmark = both_orders

#: How a request may carry a shelf's name, and how its callback reads it.
CARRIERS = {
    "cb_kwargs": (lambda name: {"shelf": name}, lambda request: request.cb_kwargs["shelf"]),
    "meta": (lambda name: {"shelf": [name]}, lambda request: request.meta["shelf"][0]),
    "headers": (lambda name: {"Shelf": name}, lambda request: request.headers["Shelf"].decode()),
    "cookies": (lambda name: {"shelf": name}, lambda request: request.cookies["shelf"]),
}


@both_modes
@pytest.mark.parametrize("carrier", CARRIERS)
def test_requests_that_differ_in_a_tracker_and_in_their_data(order, mode, carrier):
    write, read = CARRIERS[carrier]

    class Shelves(scrapy.Spider):
        name = "shelves"

        def parse(self, response):
            for shelf in ("crime", "poetry", "travel", "cheap"):
                for n in range(12):
                    url = f"/book/{n}?utm_term={shelf}"
                    yield response.follow(url, self.book, **{carrier: write(shelf)})

        def book(self, response, shelf=None):
            yield {"name": f"{response.css('h1::text').get()} on {read(response.request)}"}

    assert len(run(lambda url: article(parts(url)[0]), mode, order, spider=Shelves).names) == 48


@pytest.mark.parametrize("source", ["cb_kwargs", "meta", "url"])
@pytest.mark.parametrize("option", ["memory", "dedupe_items", "apply"])
def test_lookups_with_equal_answers_each_give_their_item(order, source, option, tmp_path):
    class Loans(scrapy.Spider):
        name = "loans"

        def parse(self, response):
            for n in range(50):
                carried = {} if source == "url" else {source: {"isbn": str(n)}}
                yield response.follow(f"/loan?isbn={n}", self.loan, **carried)

        def loan(self, response, isbn=None):
            yield {"name": isbn or response.meta.get("isbn", response.url), **response.json()}

    web = with_home([], lambda url: data(on_loan=url.endswith("3")))
    options = {
        "memory": {"URLCANON_MEMORY": tmp_path / "memory"},
        "dedupe_items": DEDUPE_ITEMS,
        "apply": APPLYING,
    }
    for _ in range(1 + (option == "memory")):
        assert len(run(web, DEFAULT, options[option], order, spider=Loans).names) == 50


@both_modes
@pytest.mark.parametrize("key", ["?PHPSESSID=", ";jsessionid=", "?utm_source="])
def test_a_gate_whose_link_is_its_own_url_with_a_listed_name(order, mode, key):
    def web(url):
        if url.startswith("/deed/"):
            return article(url)
        if key not in url:
            return listing("Terms of use", (f"{url}{key}{'7c' * 16}", "Accept"))
        return listing("Deeds", *(f"/deed/{url[8]}{n}" for n in range(6)))

    assert len(run(with_home(["/office/a", "/office/b"], web), mode, order).names) == 12


@both_modes
@pytest.mark.parametrize("outage", [range(0, 10), range(12, 24)], ids=["first", "later"])
def test_a_block_page_settles_no_page(order, mode, outage):
    calls = count()

    def web(url):
        is_blocked = next(calls) in outage
        return listing("Are you a robot?") if is_blocked else article(parts(url)[0])

    class SecondLook(Reader):
        left = 24

        def parse(self, response):
            yield from super().parse(response)
            self.left -= "/deed/" in response.url
            if self.left == 0:
                yield from response.follow_all(f"/deed/{n}?fbclid=x" for n in range(24))

    web = with_home([f"/deed/{n}" for n in range(24)], web)
    assert len(run(web, mode, order, spider=SecondLook).names) == 24


def seats(taken, row):
    return "".join(row(f"Seat {letter}", letter == taken) for letter in "ABCDE")


#: Pages that have the same parts in other rows, or that differ only in an unusual place.
LOOK_ALIKES = {
    "icon": lambda taken: seats(taken, lambda name, on: f"<p>{name}{'<i class=x></i>' * on}</p>"),
    "bare_icon": lambda taken: seats(taken, lambda name, on: f"<p>{name}{'<i></i>' * on}</p>"),
    "class": lambda taken: seats(taken, lambda name, on: f'<p class="is-{on}">{name}</p>'),
    "cell": lambda taken: "<table>{}</table>".format(
        seats(taken, lambda name, on: f"<tr><td>{name}</td><td>{'no' if on else 'yes'}</td></tr>")
    ),
    "after_html": lambda taken: f"</body></html><p>Seat {taken} is taken</p>",
    "after_body": lambda taken: f"</body><p>Seat {taken} is taken</p>",
    "second_document": lambda taken: f"</body></html><html><body><p>Seat {taken}</p>",
}


@both_modes
@pytest.mark.parametrize("kind", LOOK_ALIKES)
def test_a_check_sees_a_small_difference_with_no_help_from_items(order, mode, kind):
    class NoItems(Reader):
        def items(self, response):
            return []

    def web(url):
        return document("Coach", f"<h1>Coach</h1><p>Choose a seat</p>{LOOK_ALIKES[kind](url[-1])}")

    links = [f"/coach?utm_content={letter}" for letter in "ABCDE"]
    got = run(with_home(links, web), mode, order, spider=NoItems)
    assert sorted(got.urls) == ["/", *links]


@both_modes
def test_an_item_that_only_its_url_tells_apart_is_kept_for_a_different_page(order, mode):
    class Addresses(Reader):
        def items(self, response):
            yield {"name": response.url, "kind": "a page of the site"}

    links = [f"/deed/{word(n)}" for n in range(30)]
    got = run(with_home(links, article), mode, DEDUPE_ITEMS, order, spider=Addresses)
    assert got.names == {ORIGIN + url for url in ("/", *links)}
