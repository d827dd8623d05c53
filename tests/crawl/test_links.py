import random
import re
from functools import partial

import pytest
from scrapy.http import HtmlResponse, XmlResponse
from scrapy.linkextractors import LinkExtractor as ScrapyExtractor
from scrapy.spiders import CrawlSpider, Rule

from scrapy_urlcanon import LinkExtractor
from scrapy_urlcanon.crawl.links.speedups import sped_up
from scrapy_urlcanon.crawl.links.verdicts import RememberingExtractor

from ..harness import ADDON, Follower, crawl, page

PIECES = [
    *"///..??##;&=: \t\n%[]\\é東", "..", "a", "b.html", "c.pdf", "http:", "https://", "//", "h.test",
    "HTTP://G.test:80", "mailto:", "javascript:", "%2e", "%zz", "#top", "#f", "?q=1", "../", "a/", "~x", "&r=a+b", "http://[bad",
    "?@a=b,c:/", "?%", "?%7e",
]  # fmt: skip
PAGES = [
    "http://h.test/d/p.html",
    "https://h.test/d//e/../p;x?a=/b#c",
    "http://h.test",
    "http://u:p@h.test/d/?",
    "file:///d/p",
]
ARGUMENTS = [
    {},
    {"allow": "#|b", "deny": r"top\Z"},
    {"allow_domains": "h.test", "deny_extensions": [], "strip": False},
    {"canonicalize": True},
    {"tags": ["img", "a"], "attrs": ["src", "href"]},
    {"tags": "img", "attrs": "src"},
    {"restrict_css": ["p", "div"], "restrict_text": "1"},
    {"process_value": lambda url: None if "b" in url else url.replace("#", "?")},
]


def random_response(rng):
    def href():
        return "".join(rng.choices(PIECES, k=rng.randrange(5)))

    forms = [
        '<p><a href="{}">{}</a></p>',
        '<div><a rel="nofollow" href="{}"><b>x</b>{}</a></div>',
        '<area href="{}">{}',
        '<img src="{}">{}<a>',
    ]
    base = rng.choice(["", "", '<base href="/x/y">', '<base href="//g.test/z/?q">'])
    body = base + "".join(rng.choice(forms).format(href(), n) for n in range(40))
    encoding = rng.choice(["utf-8", "cp1252", "shift_jis", "utf-16"])
    return HtmlResponse(
        rng.choice(PAGES), body=body.encode(encoding, "xmlcharrefreplace"), encoding=encoding
    )


def outcome(extractor, response):
    try:
        return extractor.extract_links(response)
    except ValueError as error:
        return str(error)


@pytest.mark.parametrize("arguments", ARGUMENTS)
def test_the_same_links_as_scrapy(arguments):
    rng, remembering = random.Random(1), RememberingExtractor(ScrapyExtractor(**arguments), 100)
    for _ in range(300):
        response = random_response(rng)
        ours, theirs = (
            outcome(cls(unique=False, **arguments), response)
            for cls in (LinkExtractor, ScrapyExtractor)
        )
        assert ours == theirs
        ours, theirs = (
            outcome(cls(**arguments), response) for cls in (LinkExtractor, ScrapyExtractor)
        )
        with sped_up([quicker := ScrapyExtractor(**arguments)]):
            assert "_extract_links" in vars(quicker.link_extractor)
            assert outcome(quicker, response) == theirs
        assert outcome(remembering, response) == theirs
        if isinstance(theirs, list):
            assert {link.url.partition("#")[0] for link in ours} == {
                link.url.partition("#")[0] for link in theirs
            }


def test_xhtml():
    body = b'<html xmlns="http://www.w3.org/1999/xhtml"><a href="a">x</a><a xmlns="other" href="b"/></html>'
    response = XmlResponse("http://h.test/", body=body)
    assert (
        LinkExtractor().extract_links(response) == ScrapyExtractor().extract_links(response) != []
    )


def test_a_change_of_options_is_obeyed_at_once():
    response = HtmlResponse("http://h.test/", body=b'<a href="a"></a><a href="b.x"></a>')
    remembering = RememberingExtractor(original := ScrapyExtractor())
    assert len(remembering.extract_links(response)) == 2
    original.deny_extensions.add(".x")
    assert len(remembering.extract_links(response)) == 1
    original.deny_res.append(re.compile("a"))
    assert not remembering.extract_links(response)


def spider_with(**options):
    class Crawler(CrawlSpider):
        name = "crawler"
        rules = [Rule(LinkExtractor(), callback="note", follow=True, **options)]

        def note(self, response):
            self.seen.append(
                (
                    response.request.url.split("/", 3)[3],
                    len(self.rules[0].link_extractor.extract_links(response)),
                )
            )

    return Crawler


@pytest.mark.parametrize(
    ("settings", "pages", "urls"),
    [
        ({}, ["p#a"], 2),
        ({"URLCANON_KEEP_FRAGMENTS": "routes"}, ["p#/c", "p#a"], None),
        ({"URLCANON_KEEP_FRAGMENTS": True}, ["p#/c", "p#a", "p#b"], None),
    ],
)
def test_only_what_the_crawl_would_drop_is_left_out(serve, settings, pages, urls):
    seen = []
    result = crawl(
        serve({"*": page("p", "/p#a", "/p#b", "/p#/c")}),
        ADDON,
        settings,
        spider=spider_with(),
        seen=seen,
    )
    # A callback that asks for the links itself gets the known ones too.
    assert sorted(seen) == [(name, len(pages)) for name in pages]
    assert urls in (None, result["urls"])


def test_a_rules_hooks_see_every_link(serve):
    spider = spider_with(
        process_links=lambda links: [link for link in links if link.url.endswith("#b")]
    )
    seen = []
    crawl(serve({"*": page("p", "/p#a", "/p#b")}), ADDON, spider=spider, seen=seen)
    assert seen == [("p#b", 1)]


def test_without_the_addon_it_leaves_nothing_out(serve):
    response = crawl(serve({"*": page("p", "/#a", "/#b")}), spider=Follower).spider.responses[0]
    assert LinkExtractor().extract_links(response) == ScrapyExtractor().extract_links(response)


def test_scrapys_extractor_gives_the_same_requests_under_the_addon(serve):
    class Own(ScrapyExtractor):
        def extract_links(self, response):
            return []

    class Crawler(CrawlSpider):
        name = "crawler"
        rules = [Rule(ScrapyExtractor()), Rule(Own())]

        def parse_start_url(self, response):
            self.rules[0].link_extractor.deny_res = [re.compile("private")]
            return []

    site = serve({"*": page("p", "/p#a", "/p#b", "/q", "/private")})
    ours, stock = (crawl(site, settings, spider=Crawler) for settings in (ADDON, {}))
    assert ours.requests == stock.requests == 3
    assert ours.stats["dupefilter/filtered"] == stock.stats["dupefilter/filtered"] == 7
    assert type(Crawler.rules[0].link_extractor) is ScrapyExtractor
    assert type(ours.spider._rules[1].link_extractor) is Own


@pytest.mark.parametrize("extractor", [ScrapyExtractor, LinkExtractor])
@pytest.mark.parametrize("scan_tag", [lambda tag: tag.startswith("a"), partial(re.match, "a")])
def test_a_spider_may_change_the_extractors_parser(serve, extractor, scan_tag):
    class Crawler(CrawlSpider):
        name = "crawler"
        rules = [Rule(extractor())]

        def parse_start_url(self, response):
            self.rules[0].link_extractor.link_extractor.scan_tag = scan_tag
            return []

    site = serve({"*": page("p", "/p", extra='<area href="/q">')})
    crawl(site, ADDON, spider=Crawler)
    assert sorted(site.hits) == ["/", "/p", "/q"]
