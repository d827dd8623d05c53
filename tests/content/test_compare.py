import random

import pytest

from scrapy_urlcanon.content import page as page_module
from scrapy_urlcanon.content.compare import Comparer, Result
from scrapy_urlcanon.content.page import Body, BodyFile, Page
from scrapy_urlcanon.content.signature import PagePart

TEXT = "<title>Lamp</title><p>A brass lamp with a green shade, for a desk or a shelf.</p>"
TOKENS = "9f86d081884c7d659a2feaa0c55ad015", "2c26b46b68ffc68ff99b453c1d304134"


@pytest.fixture
def make():
    bodies = BodyFile()
    yield lambda target, body, kind="html", date=b"": Page(
        "http://shop.test" + target,
        Body((TEXT * (kind == "html") + body).encode(), kind, date=date),
        bodies,
    )
    bodies.close()


@pytest.mark.parametrize(
    ("a", "b", "body_a", "body_b", "where"),
    [
        ("/p", "/p?v=2", "<!-- 1 -->", "<!-- 2 -->", ""),
        ("/p", "/p?v=2", '<a href="/in?next=/p">x</a>', '<a href="/in?next=/p%3Fv%3D2">x</a>', ""),
        ("/p", "/p?v=2", '<a href="/q?n=1">x</a>', '<a href="/q?v=2&amp;n=1">x</a>', ""),
        ("/p", "/p?v=2", '<script>u="\\/p"</script>', '<script>u="\\/p?v=2"</script>', ""),
        ("/p", "/en/p", '<a href="/q">x</a><a href="/en/">y</a>', '<a href="/en/q">x</a><a href="/en/">y</a>', ""),
        ("/p", "/p?v=2", "", '<input type="hidden" name="v" value="2">', ""),
        ("/p", "/p?v=2", f'<input name="csrf" value="{TOKENS[0]}">', f'<input name="csrf" value="{TOKENS[1]}">', ""),
        ("/p", "/p?v=2", *(f'<input name="sku" value="{token}">' for token in TOKENS), "input[sku]@value"),
        ("/p", "/p?v=2", '<input name="v" value="1">', '<input name="v" value="2">', "input[v]@value"),
        ("/p?v=1", "/p?v=2", '<img src="/photo?v=1">', '<img src="/photo?v=2">', "img@src"),
        ("/p/1", "/p/2", '<a href="/buy/1">x</a>', '<a href="/buy/2">x</a>', "link"),
        ("/p", "/p?v=2", '<div class="price">1</div>', '<div class="price">2</div>', "text in div.price"),
        ("/p", "/p?v=2", "<ul><li>a<li>b</ul>", "<ul><li>b<li>a</ul>", "text in li"),
        ("/p", "/p?v=2", "<h1>1</h1>", "<h1>2</h1>", "the title or the first heading"),
    ],
)  # fmt: skip
def test_what_counts(make, a, b, body_a, body_b, where):
    for pair in ((make(a, body_a), make(b, body_b)), (make(b, body_b), make(a, body_a))):
        comparison = Comparer().compare(*pair)
        assert (comparison.result is Result.SAME, comparison.where) == (not where, where)


@pytest.mark.parametrize(
    ("template", "kind"),
    [
        ("<p>At {}:07:01 it costs {}</p>", "html"),
        ('<script>var page = {{"took": {}, "sku": {}}}</script>', "html"),
        ("<p>Visitor {}</p><p>{}</p>", "html"),
        ('{{"took": {}, "rows": [{}], "name": "a lamp with a shade"}}', "json"),
    ],
)
def test_noise_hides_nothing_beside_it(make, template, kind):
    def page(noise, content):
        return make("/p", template.format(noise, content), kind)

    comparer = Comparer()
    comparer.add_noise("shop.test", list(comparer.compare(page(10, 5), page(11, 5)).places))
    assert comparer.compare(page(12, 5), page(13, 5)).result is Result.SAME
    assert comparer.text_digest(page(12, 5)) == comparer.text_digest(page(13, 5))
    assert comparer.compare(page(12, 5), page(13, 6)).result is Result.DIFFERENT


def test_a_body_that_is_no_longer_kept_gives_no_answer(make, monkeypatch):
    monkeypatch.setattr(page_module, "KEPT_BYTES", 1000)
    pages = [make("/p", f"<!-- {n} -->") for n in range(40)]
    assert Comparer().compare(pages[0], pages[-1]).result is Result.UNKNOWN
    assert [page.text for page in pages if page.has_body] == [
        f"{TEXT}<!-- {n} -->" for n in range(40) if pages[n].has_body
    ]


PIECES = [
    *"<>&\"'/= \x00\n{}[]:,1é", "<a href=", "<ul><li>", "</ul>", "<div class=", "<script>", "<h1>",
    "<?x", "<!--", "<base href=", "http://[", "?v=2", "%", "<svg:x", "<html>", "</html>", TOKENS[0],
]  # fmt: skip


@pytest.mark.parametrize("kind", ["html", "json"])
def test_any_bytes_can_be_compared_and_either_order_gives_one_answer(kind):
    rng, bodies, comparer = random.Random(1), BodyFile(), Comparer()
    for _ in range(1500):
        pieces = rng.choices(PIECES, k=rng.randrange(1, 25))
        changed = [rng.choice(PIECES) if rng.random() < 0.1 else piece for piece in pieces]
        a, b = (
            Page(url, Body("".join(text).encode() + b"\xff" * (len(text) % 2), kind), bodies)
            for url, text in (("http://h.test/p", pieces), ("http://h.test/p?v=2", changed))
        )
        assert comparer.compare(a, b).result is comparer.compare(b, a).result
        assert isinstance(
            comparer.text_digest(a) + comparer.is_blank(a) + len(comparer.links(a)), int
        )
    bodies.close()


@pytest.mark.parametrize(
    ("body_a", "body_b"),
    [
        ("<select><option selected>a<option>b</select>", "<select><option>a<option selected>b</select>"),
        ("<input name=s checked><input name=s>", "<input name=s><input name=s checked>"),
        ("<b class=gone>a</b><b>b</b>", "<b>a</b><b class=gone>b</b>"),
        ("<div data-sold-out>Buy</div>", "<div>Buy</div>"),
        [f"<div data-video-key={token}></div>" for token in TOKENS],
        [f'<script>load({{"key": "{token}"}})</script>' for token in TOKENS],
        [f"<script>{'var a;' * 3000}{word};{'var b;' * 3000}</script>" for word in ("on", "off")],
    ],
    ids=range(7),
)  # fmt: skip
def test_a_small_difference_counts(make, body_a, body_b):
    assert Comparer().compare(make("/p", body_a), make("/p", body_b)).result is Result.DIFFERENT


@pytest.mark.parametrize(
    ("template", "date", "result"),
    [
        ('<meta name="made" content="4th Jan 2027 12:0{}">', b"Mon, 04 Jan 2027 06:02:50 GMT", Result.SAME),
        ('<meta name="made" content="2027-01-05T02:0{}:00">', b"Mon, 04 Jan 2027 22:02:50 GMT", Result.SAME),
        ('<meta name="starts" content="2027-01-19T04:0{}">', b"Mon, 04 Jan 2027 06:02:50 GMT", Result.DIFFERENT),
        ('<meta name="made" content="4th Jan 2027 12:0{}">', b"soon", Result.DIFFERENT),
        ("<p>Departs 4th Jan 2027 12:0{}</p>", b"Mon, 04 Jan 2027 06:02:50 GMT", Result.DIFFERENT),
    ],
)  # fmt: skip
def test_a_time_stamp_that_a_page_cache_has_kept(make, template, date, result):
    a, b = (make("/p", template.format(minute), date=date) for minute in (1, 2))
    assert Comparer().compare(a, b).result is result


def rows(*names):
    return "<ul>" + "".join(f'<li><a href="/o/{name}">{name}</a>' for name in names) + "</ul>"


@pytest.mark.parametrize(
    ("first", "again", "same", "other"),
    [
        [rows(*names) for names in ("7123", "8123", "9123", "7124")],
        [f"<p>12:0{n}</p><p>{hour}:15</p>" for n, hour in ((1, 5), (2, 5), (3, 5), (1, 6))],
        [f"<p>Visits: {n}</p><p>Left: {left}</p>" for n, left in ((10, 5), (11, 5), (40, 5), (10, 6))],
        [f"<div id=w{t}><p>{w}</p></div>" for t, w in zip([*TOKENS, "1a" * 9, "2b" * 9], "aaab", strict=True)],
        [f"<p class=v-{t}>{w}</p>" for t, w in zip([*TOKENS, "1a" * 9, "2b" * 9], "aaab", strict=True)],
        [f"<input name={t} value={w}>" for t, w in zip([*TOKENS, "1a" * 9, "2b" * 9], "aaab", strict=True)],
    ],
    ids=["numbered row", "clock", "counter", "id", "class", "field name"],
)  # fmt: skip
def test_noise_covers_only_what_two_fetches_showed(make, first, again, same, other):
    comparer, page = Comparer(), make("/p", first)
    comparer.add_noise("shop.test", list(comparer.compare(page, make("/p", again)).places))
    assert comparer.compare(page, make("/p", same)).result is Result.SAME
    assert comparer.compare(page, make("/p", other)).result is Result.DIFFERENT


def test_a_relative_source_is_a_link(make):
    body = '<iframe src="body.html"></iframe><img src="/pixel?1">'
    assert Comparer().links(make("/d/", body)) == {"http://shop.test/d/body.html"}


def test_links_outside_the_chosen_part_are_carried(make):
    a, b = (make("/p", f'<main>Lamp</main><a href="/q?s={n}">q</a>') for n in (1, 2))
    assert Comparer(lambda url: PagePart("main")).carried(a, b) == ("/q?s=2",)
