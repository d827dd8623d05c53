import pytest

from scrapy_urlcanon.content import text as text_module
from scrapy_urlcanon.content.signature import PagePart
from scrapy_urlcanon.content.text import PLAINLY_NEW, SiteText, words_in, words_in_url

FIRST = "<ul><li>Oak table</li><li>Brass lamp</li></ul>"
FEED = '<?xml version="1.0"?><item>{}</item>'


def new_words(text, page, site="shop.test", css=""):
    body, part = page.body, PagePart(css) if css else PagePart()
    text.read_start(site, page, body, part)
    text.read_rest(site, page, body, part)
    return page.new_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Oak, TABLE_top!", ["oak", "table", "top"]),
        ("2031-04-00", ["2031", "4", "0"]),
        ("Größe", ["größe"]),
        ("日本語の本 x", ["日本", "語の", "本", "x"]),
        (" - ", []),
    ],
)
def test_words(text, words):
    assert words_in(text) == words


def test_the_words_of_a_url_leave_out_its_host():
    assert words_in_url("http://shop.test/Oak%20table?m=04") == {"oak", "table", "m", "4"}


@pytest.mark.parametrize(
    ("target", "body", "count"),
    [
        ("/b", FIRST, 0),
        ("/b", "<ol><li>Brass lamp</li><li>\n Oak table</li></ol>", 0),
        ("/b", FIRST + "<p>Pine shelf</p>", 2),
        ("/b", "<p>Pine shelf</p>" * 3, 2),
        ("/b", "<p>Oak table, Brass lamp</p>", 4),
        ("/b", "<script>if (a<b) pine()</script><style>p {top: 0}</style>", 0),
        ("/b", '<img alt="Pine shelf">', 0),
        ("/b", "<p>Ref 9f86d081884c7d659a2f</p>", 1),
        ("/events?month=2031-04", "<h1>Events in 2031/4</h1>", 1),
        ("/b", "<p>" + "pine " * 60 + "</p>", PLAINLY_NEW),
        ("/b", "<p>" + "pine " * 600 + "</p>", PLAINLY_NEW),
        ("/b", FIRST * 2000 + "<p>Pine shelf</p>", 2),
    ],
    ids=[
        "same", "re-sorted", "added", "added thrice", "joined", "unseen", "attribute", "token",
        "own URL", "long", "very long", "far down",
    ],
)  # fmt: skip
def test_new_words(page_at, target, body, count):
    text = SiteText()
    assert new_words(text, page_at("/a", FIRST)) == 4
    assert new_words(text, page_at(target, body)) == count


def test_each_site_has_its_own_text(page_at):
    text = SiteText()
    assert [new_words(text, page_at("/", FIRST), site) for site in "aba"] == [4, 4, 0]


def test_only_the_chosen_part_counts(page_at):
    page = page_at("/", f"{FIRST}<main>Pine shelf<script>more()</script></main>")
    assert new_words(SiteText(), page, css="main") == 2


def test_json_is_read_value_by_value(page_at):
    text = SiteText()
    bodies = '[0,"oak","elm",0]', '[0,"elm","oak",0]', '[0,"elm","red fir",0]'
    assert [new_words(text, page_at("/", body, "json")) for body in bodies][1:] == [0, 2]


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("%PDF-1.7", PLAINLY_NEW),
        (FEED.format("&lt;li&gt;Oak table&lt;/li&gt;"), 0),
        (FEED.format("<![CDATA[<li>Oak table</li><li>Pine shelf</li>]]>"), 2),
    ],
)
def test_a_file_is_new_and_a_feed_is_read(page_at, body, count):
    text, page = SiteText(), page_at("/file", body, "other")
    new_words(text, page_at("/a", FIRST))
    text.read_start("shop.test", page, body.encode(), PagePart())
    assert page.new_words == count


def test_only_text_that_no_recent_page_shows_is_forgotten(page_at, monkeypatch):
    monkeypatch.setattr(text_module, "_REMEMBERED_PIECES", 5)
    text = SiteText()
    pages = [page_at("/", f"<p>Menu</p><p>n{n}</p>") for n in (*range(30), 0)]
    assert [new_words(text, page) for page in pages] == [2] + [1] * 30


@pytest.mark.parametrize("row", ["<tr><td>{}</td></tr>", "<p>{}" + " and so on" * 50 + "</p>"])
@pytest.mark.parametrize("menus", [(0, 40), (40, 0)])
def test_a_copy_of_a_long_page_starts_with_nothing_new_whatever_its_menu(page_at, row, menus):
    text, body = SiteText(), "".join(row.format(f"lamp {n}") for n in range(2000))
    first, copy = (page_at("/", "<a href='/a/long/link'></a>" * size + body) for size in menus)
    assert new_words(text, first) >= PLAINLY_NEW
    text.read_start("shop.test", copy, copy.body, PagePart())
    assert copy.new_words == 0
