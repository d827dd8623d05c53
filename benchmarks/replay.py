"""Replays a crawl log through a real Scrapy crawl with learning on, without any network.

    python -m benchmarks.replay LOG.tsv

The log has a header, then the URL, status, content digest and redirect target of each fetch.
"""

import csv
import sys

import scrapy
from scrapy.crawler import AsyncCrawlerProcess

from .cases import QUIET


class Recording:
    """Answers every request from the log."""

    def process_request(self, request):
        status, digest = request.meta["recorded"]
        return scrapy.http.Response(request.url, status=status, body=digest.encode())


class Replay(scrapy.Spider):
    name = "replay"

    async def start(self):
        for url, status, digest, _ in self.rows:
            yield scrapy.Request(url, meta={"recorded": (int(status), digest)})

    def parse(self, response):
        self.bodies.append(response.body.decode())


def main(path):
    with open(path, encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]
    settings = {
        "ADDONS": {"scrapy_urlcanon.Addon": 500},
        "URLCANON_LEARN": "apply",
        "DOWNLOADER_MIDDLEWARES": {Recording: 950},
        "CONCURRENT_REQUESTS": 1,
        "RETRY_ENABLED": False,
    }
    process, bodies = AsyncCrawlerProcess(QUIET | settings), []
    process.crawl(Replay, rows=rows, bodies=bodies)
    process.start()
    pages = [digest for _, status, digest, _ in rows if status == "200"]
    duplicates, lost = len(pages) - len(set(pages)), len(set(pages) - set(bodies))
    print(
        f"Saved {len(pages) - len(bodies):,} of {duplicates:,} duplicates, and lost {lost:,} pages."
    )


if __name__ == "__main__":
    main(sys.argv[1])
