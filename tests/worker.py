"""Runs one crawl, and writes each page's heading and then the stats as JSON lines."""

import asyncio
import json
import os
import signal
import sys

from scrapy.core.engine import ExecutionEngine
from scrapy.crawler import AsyncCrawlerProcess

from .harness import Follower


class Recorder(Follower):
    #: Die, as from kill -9, after this many pages or on getting this page.
    die_at = -1

    #: How many workers must have opened before this one starts.
    together = 0

    async def start(self):
        if self.together:
            from scrapy_redis.connection import get_redis_from_settings

            client = get_redis_from_settings(self.settings)
            client.incr("ready")
            while int(client.get("ready")) < self.together:
                await asyncio.sleep(0.05)
            await asyncio.sleep(0.6)
        async for request in super().start():
            yield request
        while self.together and not self.start_urls and not client.exists("follower:requests"):
            await asyncio.sleep(0.002)

    def parse(self, response):
        name = response.css("h1::text").get()
        if self.die_at in (name, self.pages.total()):
            os.kill(os.getpid(), signal.SIGKILL)
        print(json.dumps(name), file=self.file, flush=True)
        yield from super().parse(response)


def main(settings, out, **arguments):
    if arguments.get("together"):
        # An idle worker looks at the queue every five seconds, and could miss a whole short crawl.
        ExecutionEngine._SLOT_HEARTBEAT_INTERVAL = 0.05
    process = AsyncCrawlerProcess(settings)
    crawler = process.create_crawler(Recorder)
    with open(out, "w") as file:
        process.crawl(crawler, file=file, **arguments)
        process.start()
        print(json.dumps(crawler.stats.get_stats(), default=str), file=file)


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
