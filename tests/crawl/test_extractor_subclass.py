"""A project's subclass of our link extractor gets the pages that one of Scrapy's would."""

from scrapy import linkextractors
from scrapy.spiders import CrawlSpider, Rule

from scrapy_urlcanon import LinkExtractor

from ..harness import ADDON, crawl, page


def test_overriding_matches_costs_no_page(serve):
    """Scrapy's ``extract_links`` never asks ``matches``."""

    def fetched(base, *settings):
        class RefusesAll(base):
            def matches(self, url):
                return False

        class Spider(CrawlSpider):
            name = "rules"
            rules = (Rule(RefusesAll()),)

        site = serve({"/": page("home", "/a"), "/a": page("a", "/b"), "/b": page("b")})
        crawl(site, *settings, spider=Spider)
        return site.hits

    assert (
        fetched(LinkExtractor, ADDON) == fetched(linkextractors.LinkExtractor) == ["/", "/a", "/b"]
    )
