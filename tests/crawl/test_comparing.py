"""Crawls in which noise stands right beside what tells two pages apart."""

import random
import re
from hashlib import sha1
from itertools import count

import pytest

from ..harness import APPLY, page
from .shop import WORDS, run, shop


def _ad(rng):
    return f"/ad/{rng.choice(['lamp', 'sofa', 'desk', 'rug', 'vase'])}"


def _with_ad_anywhere(rows, rng):
    at = rng.randrange(len(rows))
    return [*rows[:at], _ad(rng), *rows[at:]]


LISTS = {
    "first row is an ad": lambda rows, rng: [_ad(rng), *rows],
    "ad comes and goes": lambda rows, rng: [_ad(rng)] * rng.randrange(2) + rows,
    "ad moves": _with_ad_anywhere,
    "rows are shuffled": lambda rows, rng: rng.sample(rows, len(rows)),
}


@pytest.mark.parametrize("noise", LISTS)
@pytest.mark.parametrize(
    ("name", "settings"), [("after", {}), ("after", APPLY), ("utm_content", {})], ids=str
)
def test_noise_in_a_list_hides_none_of_its_pages(noise, name, settings):
    cursors = [sha1(bytes([n])).hexdigest() for n in range(30)]
    rng, served = random.Random(1), set()

    def render(path, params):
        if not path.startswith("/list"):
            served.add(path)
            return page(path, extra=WORDS)
        n = cursors.index(params.get(name, cursors[0]))
        rows = LISTS[noise]([f"/job/{path[5:]}{6 * n + row}" for row in range(6)], rng)
        items = "".join(f'<li><a href="{row}">{row}</a></li>' for row in rows)
        return page(f"Jobs {path}", extra=f"<ul>{items}</ul>{WORDS * 5}")

    lists = [f"/list{letter}" for letter in "abcdefghijkl"]
    links = [f"{one}?{name}={cursor}" for cursor in cursors[:3] for one in lists]
    run(shop(links, render), settings)
    assert served >= {f"/job/{one[5:]}{n}" for one in lists for n in range(18)}


@pytest.mark.parametrize("link", ["/next?step={}", "/next/{}/", "/next?_=170000000{:04}"])
@pytest.mark.parametrize("start", [None, "/next"])
def test_no_step_is_lost_of_a_cursor_that_the_server_keeps(link, start):
    steps, pages = count(), count(1)

    def render(path, params):
        n = next(steps)
        more = [link.format(next(pages))] * (n < 39)
        return page("Results", *more, extra=f"<p>record-{n}</p>{WORDS * 5}")

    result = run(shop([start or link.format(0)], render))
    texts = " ".join(response.text for response in result.spider.responses)
    assert len(re.findall(r"record-\d+", texts)) == 40
    assert result.requests == 1 + 40
