"""Replays a crawl log through real Scrapy crawls, without any network.

    python -m benchmarks.replay LOG.tsv

The log has a header, then the URL, status, content digest and redirect target of each fetch.
"""

import csv
import sys

import scrapy
from scrapy.crawler import AsyncCrawlerProcess

from .settings import BREADTH_FIRST, MODES, NO_NETWORK, QUIET


class Replay(scrapy.Spider):
    """Asks for the URLs of the log in order. A page's body is its recorded digest."""

    name = "replay"

    async def start(self):
        for url in self.recorded:
            yield scrapy.Request(url)

    def parse(self, response):
        self.bodies.add(response.body)


def main(path):
    with open(path, encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]
    recorded = {scrapy.Request(url).url: (int(status), digest) for url, status, digest, _ in rows}

    class Recording:
        def process_request(self, request):
            status, digest = recorded.get(request.url, (404, ""))
            return scrapy.http.Response(request.url, status=status, body=digest.encode())

    settings = {"DOWNLOADER_MIDDLEWARES": {Recording: 950}, "RETRY_ENABLED": False}
    process, crawlers = AsyncCrawlerProcess(QUIET | NO_NETWORK | BREADTH_FIRST | settings), {}
    for mode, custom in MODES.items():
        crawlers[mode] = process.create_crawler(type(mode, (Replay,), {"custom_settings": custom}))
        process.crawl(crawlers[mode], recorded=recorded, bodies=set())
    process.start()
    for mode, crawler in crawlers.items():
        requests, pages = crawler.stats.get_value("downloader/request_count"), crawler.spider.bodies
        lost = crawlers["stock"].spider.bodies - pages
        print(f"{mode:<8}{requests:>8,} requests{len(pages):>8,} distinct{len(lost):>6,} lost")


if __name__ == "__main__":
    main(sys.argv[1])
