"""Runs one crawl, and writes each page's heading and then the stats as JSON lines."""

import json
import os
import signal
import sys

from scrapy.crawler import AsyncCrawlerProcess

from .harness import Follower


class Recorder(Follower):
    #: Die, as from kill -9, after this many pages or on getting this page.
    die_at = None

    def parse(self, response):
        name = response.css("h1::text").get()
        if self.die_at in (name, self.pages.total()):
            os.kill(os.getpid(), signal.SIGKILL)
        print(json.dumps(name), file=self.file, flush=True)
        yield from super().parse(response)


def main(settings, out, **arguments):
    process = AsyncCrawlerProcess(settings)
    crawler = process.create_crawler(Recorder)
    with open(out, "w") as file:
        process.crawl(crawler, file=file, **arguments)
        process.start()
        print(json.dumps(crawler.stats.get_stats(), default=str), file=file)


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
