import pytest

from scrapy_urlcanon.content.aliases import declared_aliases, in_own_language, links_to_variant
from scrapy_urlcanon.content.page import Body

ORIGIN = "http://shop.test"


@pytest.mark.parametrize(
    ("html", "header", "aliases"),
    [
        ('<link rel="canonical" href="/a">', "", {"canonical": "/a"}),
        ("<LINK HREF=a REL=Canonical>", "", {"canonical": "/d/a"}),
        ("<link rel='shortlink' href='/?p=1&amp;q=2&copy=3'>", "", {"shortlink": "/?p=1&q=2&copy=3"}),
        ('<base href="/e/"><link rel="canonical" href="a">', "", {"canonical": "/e/a"}),
        ('<link rel="canonical" href="/a"><link rel="canonical" href="/b">', "", {"canonical": "/a"}),
        ("", '</a>; rel="canonical", </?p=1>; rel=shortlink', {"canonical": "/a", "shortlink": "/?p=1"}),
        ('<link rel="canonical" href="/b">', "</a>; rel=canonical", {"canonical": "/a"}),
        ("", '</a>; rel="next"', {}),
        ('</head><link rel="canonical" href="/a">', "", {}),
        ('<link rel="stylesheet" href="/canonical.css">', "", {}),
        ('<a rel="canonical" href="/a">', "", {}),
        ('<link rel="canonical">', "", {}),
        ('<link rel="canonical" href="http://[">', "", {}),
        ('<link rel="canonical" href="/\xff">', "", {}),
    ],
)  # fmt: skip
def test_declared_aliases(html, header, aliases):
    body = Body(html.encode("latin-1"), "html", link=header.encode())
    expected = {relation: ORIGIN + target for relation, target in aliases.items()}
    assert declared_aliases(ORIGIN + "/d/p", body) == expected


def test_a_file_declares_aliases_only_in_its_header():
    body = Body(b'<link rel="shortlink" href="/b">', "other", link=b"</a>; rel=canonical")
    assert declared_aliases(ORIGIN + "/p", body) == {"canonical": ORIGIN + "/a"}


@pytest.mark.parametrize(
    ("target", "language", "href", "own"),
    [
        ("/de/faq", "en", "../en/faq", "/en/faq"),
        ("/docs/zh-cn/faq?v=2", "EN", "/docs/en/faq?v=2", "/docs/en/faq?v=2"),
        ("/de/faq", "de", "../en/faq", ""),
        ("/pt/faq", "pt-BR", "../pt-br/faq", ""),
        ("/de/faq", "en", "../en/other", ""),
        ("/de/faq", "", "../en/faq", ""),
        ("/faq", "en", "/en/faq", ""),
    ],
)
def test_a_page_in_its_own_language(page_at, target, language, href, own):
    page = page_at(target, f'<html lang="{language}"><a href="{href}">x</a>')
    assert in_own_language(page, Body(page.body, "html")) == (own and ORIGIN + own)


@pytest.mark.parametrize(
    ("target", "variant", "href", "links"),
    [
        ("/en/faq.html", "/de/faq.html", "../de/faq.html", True),
        ("/en/faq.html", "/de/faq.html", "../de/other.html", False),
        ("/en/index.html", "/de/index.html", "../de/", True),
        ("/en/index.html", "/de/index.html", "../de/faq.html", False),
        ("/p?id=1", "/p?id=1&v=2", "?v=2&amp;id=1", True),
        ("/p?id=1", "/p?id=1&v=2", "?id=1&amp;v=3", False),
        ("/p?id=1", "/p", "/p", False),
    ],
)
def test_links_to_a_variant(page_at, target, variant, href, links):
    assert links_to_variant(page_at(target, f'<a href="{href}">x</a>'), ORIGIN + variant) == links
