"""One crawl of one site, in a process of its own. It records every download."""

import hashlib
import json
import re
import sys
from pathlib import Path

import lxml.html
from scrapy import signals
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.exceptions import IgnoreRequest
from scrapy.http import HtmlResponse
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

from ..settings import QUIET
from .catalog import SITES
from .results import Download, write_downloads


def visible_text(response, noise):
    """The words of an HTML page. This shares no code with the add-on, whose work it judges."""
    if not isinstance(response, HtmlResponse) or not response.body.strip():
        return response.body.decode("latin-1")
    # The spider and the add-on share response.selector, so this changes a tree of its own.
    parser = lxml.html.HTMLParser(encoding="utf-8")
    root = lxml.html.document_fromstring(response.text.encode(), parser)
    for element in root.xpath(" | ".join(filter(None, ["//script | //style", noise]))):
        element.drop_tree()
    return " ".join(" ".join(root.xpath("//text()")).split())


class Recorder:
    """A downloader middleware that refuses requests to other servers and notes each download."""

    def __init__(self, crawler):
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    def process_request(self, request):
        if not request.url.startswith(self.crawler.spider.origin + "/"):
            raise IgnoreRequest(f"{request.url} is on another server")

    def process_response(self, request, response):
        spider = self.crawler.spider
        # Without the port, crawls of two servers of the same site can be compared.
        text = re.sub(r"127\.0\.0\.1(:|%3A)\d+", "", visible_text(response, spider.site.noise))
        text = re.sub(spider.site.clock, "", text) if spider.site.clock else text
        digest = hashlib.sha1(text.encode()).hexdigest()[:16]
        target = response.headers.get("Location", b"").decode("latin-1")
        request.meta["download_number"] = len(spider.downloads)
        spider.downloads.append(Download(request.url, response.status, target, digest))
        return response

    def process_exception(self, request, exception):
        if not isinstance(exception, IgnoreRequest):
            self.crawler.spider.downloads.append(Download(request.url, 0, "", ""))


class NamedItem(dict):
    """An item whose name is not one of its fields, so the add-on can't use it."""

    def __init__(self, name, fields):
        super().__init__(fields)
        self.name = name


class SiteSpider(CrawlSpider):
    """Follows every link that the site's entry in the catalog allows, and yields its items."""

    name = "site"

    def __init__(self, site, origin):
        links = LinkExtractor(allow="^" + re.escape(origin + site.within), deny=site.deny)
        self.rules = [Rule(links, callback="parse_page", follow=True)]
        self.site, self.origin, self.downloads = site, origin, []
        super().__init__(start_urls=[origin + site.start])

    @classmethod
    def from_crawler(cls, crawler, *args):
        spider = super().from_crawler(crawler, *args)
        crawler.signals.connect(spider.note_export, signals.item_scraped)
        return spider

    def parse_start_url(self, response):
        return self.parse_page(response)

    def parse_page(self, response):
        self.downloads[response.meta["download_number"]].callback = True
        for name, item in self.site.find_items(response):
            yield NamedItem(name, item)

    def note_export(self, item, response):
        self.downloads[response.meta["download_number"]].items += f"{item.name}|"


def main(name, origin, stem, settings):
    site = SITES[name]
    process = AsyncCrawlerProcess(
        QUIET
        | {
            "LOG_FILE": f"{stem}.log",
            "LOG_FILE_APPEND": False,
            "LOG_LEVEL": "INFO",
            "COOKIES_ENABLED": site.cookies,
            # Next to DownloaderStats (850), the recorder sees just what that counts. It sees it
            # before Scrapy would decompress it.
            "DOWNLOADER_MIDDLEWARES": {Recorder: 849},
            "COMPRESSION_ENABLED": False,
        }
        | site.settings
        | settings
    )
    crawler = process.create_crawler(SiteSpider)
    process.crawl(crawler, site, origin)
    process.start()
    if not crawler.stats.get_value("response_received_count"):
        sys.exit(f"The crawl of {origin} got no response: see {stem}.log")
    write_downloads(Path(f"{stem}.tsv"), crawler.spider.downloads)
    Path(f"{stem}.json").write_text(json.dumps(crawler.stats.get_stats(), default=str, indent=1))


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
