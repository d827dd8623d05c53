from datetime import UTC, datetime
from hashlib import sha1

import pytest

from scrapy_urlcanon.url.rulesfile import RulesFile

from .conftest import START, Stored, html, shop, warc_records, write_cache, write_warc

TURN = {"": 0, "home": 1, "list": 2}


def token(*seed):
    return sha1(repr(seed).encode()).hexdigest()


def clock(number, origin):
    now = START + 20 * TURN[origin] + number
    shown = datetime.fromtimestamp(now + 19_800, UTC)
    return f'<img src="/beacon?{now}"><footer>Made at {shown:%H:%M:%S}</footer>'


def minutes(number, origin):
    shown = datetime.fromtimestamp(START + 20 * TURN[origin] + number, UTC)
    return f'<meta name="created" content="{shown:%d %b %Y %H:%M}">'


def viewed(number, origin):
    """The products before this one, of which the first page has none."""
    at = 20 * TURN[origin] + number
    earlier = [n % 20 for n in range(max(at - 2 - TURN[origin], 0), at)]
    items = "".join(f'<li><a href="/p/{n}">Lamp {n}</a> ${n}9</li>' for n in earlier)
    return f"<aside><h2>Seen</h2><ul>{items}</ul></aside>" * bool(items)


def trail(number, origin):
    links = (f'<a href="/p/{n}">{n}</a>' for n in range(max(number - TURN[origin] - 1, 0), number))
    return f'<div class="way">You were at: {" » ".join(links)}</div>'


def csrf(*seed):
    return f'<input type="hidden" name="csrf_token" value="{token(*seed)}">'


@pytest.mark.parametrize("noise", [clock, minutes, viewed, trail, csrf])
def test_noise_is_seen_through(urllearn, noise):
    assert urllearn(shop(noise)).figures == {"from": (40, 0)}


@pytest.mark.parametrize(
    "markup",
    [
        '<div data-sku="{}"></div>',
        '<meta itemprop="sku" content="{}">',
        '<input type="hidden" name="sku" value="{}">',
        '<script>window.state = {{"sku": "{}"}}</script>',
        '<p class="price">{}</p>',
    ],
)
@pytest.mark.parametrize(
    "value", [token, lambda n, origin: 20 * TURN[origin] + n, lambda n, o: f"1{TURN[o]}:05:00"]
)
def test_variants_are_never_merged(urllearn, markup, value):
    assert urllearn(shop(lambda *at: viewed(*at) + markup.format(value(*at)))).entries == []


def test_a_trail_is_passed_on_to_the_next_crawl(urllearn, tmp_path):
    urllearn(shop(trail))
    file = RulesFile(tmp_path / "rules.json", must_exist=True)
    assert file.noise == {"shop.test": ["div.way"]}
    # One pair is too few to infer the trail from, so only the file can have told of it.
    pair = [one for one in shop(trail) if one.path in ("/p/9", "/p/9?from=list")]
    assert urllearn(write_cache(tmp_path / "small", pair)).figures == {"from": (1, 0)}


def test_a_price_beside_a_trail_is_no_noise(urllearn):
    stored = shop(lambda n, origin: trail(n, origin).replace("You were", f"${TURN[origin]}"))
    assert urllearn(stored).entries == []


def test_a_filtered_list_of_fetched_pages_is_no_history(urllearn):
    products = shop()[:20]
    tags = [
        Stored(f"/tag/{tag}{query}", html(f"Tag {tag}", f"<ul>{items}</ul>"))
        for shift, query in enumerate(("", "?colour=red", "?colour=blue"))
        for tag in range(15)
        for items in [f'<li><a href="/p/{tag + shift}">Lamp</a></li>']
    ]
    assert urllearn(products + tags).entries == []


@pytest.mark.parametrize(
    ("value", "later", "figures"),
    [
        (token, 86_400, {"from": (40, 0)}),
        (lambda *seed: int(token(*seed)[:4], 16), 60, {"from": (40, 0)}),
        (lambda *seed: int(token(*seed)[:4], 16), 86_400, {}),  # As prices that change overnight.
    ],
)
def test_what_changes_in_a_url_that_is_stored_twice(urllearn, tmp_path, value, later, figures):
    pytest.importorskip("warcio")
    first, again = (shop(lambda *at: f"<p>Served {value(*at, n)}</p>") for n in (1, 2))  # noqa: B023
    records = [*warc_records(first), *warc_records(again[:10], START + later)]
    assert urllearn(write_warc(tmp_path / "a.warc", records)).figures == figures


def test_a_time_stamp_from_a_page_cache_hides_no_rule(urllearn):
    def stamp(number, origin):
        return f'<meta name="created" content="17 Mar 2030 0{TURN[origin]}:{number:02}">'

    crawl = [one._replace(headers="date: Sun, 17 Mar 2030 17:46:40 GMT\r\n") for one in shop(stamp)]
    assert urllearn(crawl).figures == {"from": (40, 0)}
