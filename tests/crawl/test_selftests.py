"""A speed-up stays on under any version of Scrapy that agrees with it, and is otherwise logged."""

import pytest
import scrapy
from scrapy import Request
from scrapy.linkextractors import lxmlhtml
from scrapy.spiders import CrawlSpider, Rule

from scrapy_urlcanon import LinkExtractor
from scrapy_urlcanon.crawl.compat.scheduler import _takes_callback_names
from scrapy_urlcanon.crawl.links.selftests import finds_the_same_links, rules_make_plain_requests

from ..harness import ADDON, crawl, page

SELF_TESTS = [finds_the_same_links, rules_make_plain_requests, _takes_callback_names]
Parser = lxmlhtml.LxmlParserLinkExtractor


@pytest.fixture(autouse=True)
def _forget_results():
    for test in SELF_TESTS:
        test.cache_clear()
    yield
    for test in SELF_TESTS:
        test.cache_clear()


def hits(serve, extractor, *settings):
    class Crawler(CrawlSpider):
        name = "crawler"
        rules = [Rule(extractor())]

    site = serve({"*": page("p", "/a", "/b", "/c")})
    crawl(site, *settings, spider=Crawler)
    return sorted(site.hits)


@pytest.mark.parametrize("test", SELF_TESTS)
def test_the_version_number_decides_nothing(monkeypatch, caplog, test):
    monkeypatch.setattr(scrapy, "version_info", (3, 0, 0))
    assert test()
    assert "switched off" not in caplog.text


@pytest.mark.parametrize("extractor", [lxmlhtml.LxmlLinkExtractor, LinkExtractor])
def test_a_scrapy_that_finds_other_links(serve, monkeypatch, caplog, extractor):
    find = Parser._extract_links
    monkeypatch.setattr(Parser, "_extract_links", lambda *arguments: find(*arguments)[1:])
    assert hits(serve, extractor, ADDON) == ["/", "/b", "/c"]
    assert caplog.text.count("switched off the quicker link extraction") == 1


def test_a_scrapy_that_no_longer_calls_our_code(monkeypatch, caplog):
    def find(extractor, *arguments):
        return Parser._extract_links(extractor.link_extractor, *arguments)

    monkeypatch.setattr(lxmlhtml.LxmlLinkExtractor, "_extract_links", find)
    assert not finds_the_same_links()
    assert "switched off the quicker link extraction" in caplog.text


def test_a_scrapy_whose_rules_make_other_requests(monkeypatch, caplog):
    build = CrawlSpider._build_request
    monkeypatch.setattr(CrawlSpider, "_build_request", lambda *a: build(*a).replace(method="PUT"))
    assert not rules_make_plain_requests()
    assert "switched off the skipping" in caplog.text


def test_a_scrapy_that_refuses_the_names_of_callbacks(serve, monkeypatch, caplog, tmp_path):
    to_dict = Request.to_dict

    def strict(request, **keywords):
        if isinstance(request.errback, str) and request.errback == "parse":
            raise TypeError("a name is not a method")
        return to_dict(request, **keywords)

    monkeypatch.setattr(Request, "to_dict", strict)
    assert len(hits(serve, LinkExtractor, ADDON, {"JOBDIR": str(tmp_path)})) == 4
    assert "switched off the quicker way to put requests into JOBDIR" in caplog.text
