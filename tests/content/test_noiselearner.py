from datetime import UTC, datetime
from hashlib import sha1
from types import SimpleNamespace

import pytest

from scrapy_urlcanon.content.compare import Comparer, Result
from scrapy_urlcanon.content.noiselearner import NoiseLearner

START = 1_900_000_000
TEXT = "<p>A brass lamp with a green shade, for a desk or a shelf. It comes with a bulb.</p>" * 2
SAME, UNKNOWN, DIFFERENT = Result.SAME, Result.UNKNOWN, Result.DIFFERENT


class Shop:
    """``extra(n, time)`` is what page ``n`` shows at a time, beside its heading and its text."""

    def __init__(self, page_at, extra):
        self._page_at, self._extra = page_at, extra
        self.comparer, self.published = Comparer(), []
        self._learner = NoiseLearner(self.comparer, lambda *noise: self.published.append(noise))

    def fetch(self, n, time, query=""):
        body = f"<h1>Lamp {n}</h1>{TEXT}{self._extra(n, time)}"
        page = self._page_at(f"/p/{n}{query}", body, time=START + time)
        self._learner.note_sent(SimpleNamespace(url=page.url, page=page))
        return page

    def compare(self, a, b):
        self._learner.learn_from(a, b)
        return self.comparer.compare(a, b).result

    def results(self, query, later=70):
        """Fetch five pages, then each with ``query``, and learn from each pair in turn."""
        first = [self.fetch(n, n) for n in range(5)]
        return [self.compare(first[n], self.fetch(n, later + n, query)) for n in range(5)]


def clock(form, shift=0):
    return lambda n, time: datetime.fromtimestamp(START + time + shift, UTC).strftime(form)


def token(n, time):
    return f"<p>Ref {sha1(repr((n, time)).encode()).hexdigest()}</p>"


def counter(n, time):
    return f"<p>Visitor {10_000 + time % 977}</p>"


def viewed(n, time, path="/p"):
    others = [(n + k + (time > 9)) % 5 for k in (1, 2)]
    rows = "".join(f'<li><a href="{path}/{other}">Lamp {other}</a></li>' for other in others)
    return f'<aside class="seen"><ul>{rows}</ul></aside>'


@pytest.mark.parametrize(
    "extra",
    [
        clock("<p>At %H:%M:%S</p>"),
        clock("<p>At %I:%M</p>", shift=19_800),
        lambda n, time: f'<img src="/pixel?{START + time}">',
        viewed,
    ],
    ids=["clock", "twelve hours in India", "Unix time", "recently viewed"],
)
def test_what_explains_itself_is_noise_after_three_pages(page_at, extra):
    shop = Shop(page_at, extra)
    assert shop.results("?from=a") == [UNKNOWN] * 2 + [SAME] * 3
    assert {site for site, _ in shop.published} == {"shop.test"}


@pytest.mark.parametrize(
    "extra",
    [
        token,
        counter,
        clock("<p>Departs at %H:%M:%S</p>", shift=400),
        lambda n, time: viewed(n, time, "/unseen"),
        lambda n, time: f"<p>{'Sold out' if time > 9 else 'In stock'}</p>",
    ],
    ids=["token", "number", "timetable", "list of other pages", "words"],
)
def test_what_may_depend_on_the_url_is_no_noise(page_at, extra):
    shop = Shop(page_at, extra)
    assert (shop.results("?from=a"), shop.published) == ([DIFFERENT] * 5, [])


@pytest.mark.parametrize(
    ("extra", "later", "results"),
    [
        (token, 86_400, [SAME] * 5),
        (counter, 70, [UNKNOWN] * 2 + [SAME] * 3),
        (counter, 86_400, [DIFFERENT] * 5),  # As prices that change overnight.
        (lambda n, time: f"<p>{'Sold out' if time > 9 else 'In stock'}</p>", 70, [DIFFERENT] * 5),
    ],
)
def test_what_changes_when_one_url_is_fetched_twice(page_at, extra, later, results):
    assert Shop(page_at, extra).results("", later) == results


@pytest.mark.parametrize("rows", ["yabc", "yxabc", "cbax"], ids=["row", "added row", "order"])
def test_a_list_of_other_pages_is_no_noise_although_it_changes_on_one_url(page_at, rows):
    def extra(n, time):
        names = rows if time > 9 else "xabc"
        return "<ul>" + "".join(f'<li><a href="/o/{one}">{one}</a>' for one in names) + "</ul>"

    shop = Shop(page_at, extra)
    assert (shop.results(""), shop.published) == ([DIFFERENT] * 5, [])


def test_one_page_is_too_few_however_often_it_is_fetched(page_at):
    shop = Shop(page_at, clock("<p>At %H:%M:%S</p>"))
    first = shop.fetch(0, 0)
    results = {shop.compare(first, shop.fetch(0, n, f"?from={n}")) for n in range(1, 9)}
    assert (results, shop.published) == ({UNKNOWN}, [])


def test_a_price_beside_a_clock_still_counts(page_at):
    def extra(n, time):
        return clock("<p>At %H:%M:%S</p>")(n, time) + f"<p>Price {5 + (time > 100)}</p>"

    shop = Shop(page_at, extra)
    assert shop.results("?from=a")[-1] is SAME
    assert shop.compare(shop.fetch(9, 90), shop.fetch(9, 110, "?from=a")) is DIFFERENT
