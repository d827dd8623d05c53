from html import escape

import pytest

from . import BASE, A, B


def each(template):
    return "".join(template.format(escape(url)) for url in (A, B))


@pytest.mark.parametrize("chunk", [5, 4096])
@pytest.mark.parametrize(
    "text",
    [
        f"<items>{each('<item><title>T</title><page>{}</page></item>')}</items>",
        f"<items>{each('<item><url><value>{}</value></url></item>')}</items>",
        f"<links>{each('<link>{}</link>')}</links>",
        f"<rss><channel><link>{A}/x</link>{each('<item><link>{0}</link><guid>{0}#1</guid></item>')}</channel></rss>",
        "<feed>" + each('<entry><link rel="edit" href="/e"/><link href="{}"/></entry>') + "</feed>",
        f"<urlset><url><loc>{A}</loc></url><url><loc>{B}</loc></url></urlset>",
        f"<urlset><url><loc>{A}</loc></url><url><loc><![CDATA[{B}]]></loc></url></urlset>",
        f"<s:urlset xmlns:s='s'>{each('<s:url><s:loc>{}</s:loc></s:url>')}</s:urlset>",
        "<!DOCTYPE NETSCAPE-Bookmark-file-1><DL><p>" + each('<DT><A HREF="{}" ICON="data:,">T</A>'),
    ],
)
def test_feeds_sitemaps_and_bookmarks(read, monkeypatch, text, chunk):
    monkeypatch.setattr("scrapy_urlcanon.report.readers.source._CHUNK", chunk)
    assert read("a.xml", text) == [A, B]


def test_a_missing_loc(read, urlreport):
    assert "<loc> is missing" in read("a", f"<sitemapindex><sitemap>{A}</sitemap></sitemapindex>")
    run = urlreport({"a": f"<urlset><url/><url><loc>{A}</loc></url></urlset>"})
    assert (run.status, "<loc> is missing from 1 of its 2" in run.err) == (0, True)


def test_the_links_of_a_page(read):
    page = '<html><a href="#top">Top</a><a href=a>A</a><a href="/b?x=1&amp;y=2">B</a>'
    assert read("a.html", page, *BASE) == [A, B]


@pytest.mark.parametrize(
    ("head", "link", "url"),
    [
        ('<base href="/shop/">', "a", "https://example.com/shop/a"),
        ('<base href="https://cdn.example">', "a", "https://cdn.example/a"),
        ('<base target="_top"><base href="/a/"><base href="/b/">', "c", f"{A}/c"),
        ("", f"/a?next={A}", f"{A}?next={A}"),
        ("", "HTTPS://example.com/x/../a", "HTTPS://example.com/x/../a"),
    ],
)
def test_links_are_resolved_as_in_a_browser(read, head, link, url):
    assert read("a.html", f'<html><head>{head}</head><a href="{link}">A</a>', *BASE) == [url]


def test_xml_base_in_atom(read):
    feed = (
        '<feed xml:base="https://example.com/"><entry xml:base="x/"><link href="../a"/></entry>'
        '<entry><link href="b?x=1&amp;y=2"/></entry></feed>'
    )
    assert read("a.xml", feed) == [A, B]
