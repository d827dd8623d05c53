from scrapy.spiders import CrawlSpider, Rule

from scrapy_urlcanon import LinkExtractor


class ProductsSpider(CrawlSpider):
    """Run server.py, then ``scrapy crawl products``."""

    name = "products"
    allowed_domains = ["127.0.0.1"]
    rules = [Rule(LinkExtractor(), callback="parse_page", follow=True)]

    def __init__(self, shop="http://127.0.0.1:8000/", **kwargs):
        super().__init__(start_urls=[shop], **kwargs)

    def parse_page(self, response):
        yield {
            "title": response.css("h1::text").get(),
            "url": response.meta.get("normalized_url", response.url),
        }
