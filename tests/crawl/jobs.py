"""Runs of one job, each in a process of its own, so that it can be killed or interrupted.

The site is made up inside that process, and no socket opens.
"""

import asyncio
import json
import multiprocessing
import os
import re
import resource
import signal
import time
from collections import Counter
from pathlib import Path

import scrapy
from scrapy.crawler import CrawlerProcess

from ..harness import OFFLINE, QUIET, Result, page, status

SIZE = 120
PAGES = {f"p{n}" for n in range(SIZE)}
_TEXT = "<p>A fine product, made from the best materials and shipped within three days.</p>"

_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload([__name__, "scrapy.core.engine", "scrapy_urlcanon.crawl.addon"])


def tree(url, size=SIZE):
    """Each page is linked with a tracker and without. Every tenth fails with the tracker."""
    n = int(re.search(r"/(\d*)[^/]*$", url)[1] or 0)
    if "utm" in url and n % 10 == 0:
        return status(404)
    children = range(4 * n + 1, min(4 * n + 5, size))
    return page(f"p{n}", *(f"/{child}{q}" for child in children for q in ("?utm_id=1", "")))


def shop(url, size=SIZE):
    """Each page is also linked with a slash, and with a parameter that changes nothing."""
    n = int(re.search(r"(?:/item/(\d+)|$)", url)[1] or 0)
    children = range(4 * n + 1, min(4 * n + 5, size))
    ends = ("", "/", f"?from={n}")
    return page(f"p{n}", *(f"/item/{c}{end}" for c in children for end in ends), extra=_TEXT)


class SeedsOnce(scrapy.Spider):
    """Has no start request to fall back on. It writes each page's heading to ``out``."""

    name = "job"
    site, size, origin = staticmethod(tree), SIZE, "http://shop.example"
    #: Die, as from kill -9, in the callback that follows this many pages.
    die_at = -1
    #: Seconds that each callback waits before it gives its links.
    delay = 0
    count = 0

    def web(self, url):
        return self.site(url, self.size)

    async def start(self):
        if not self.state.get("seeded"):
            self.state["seeded"] = True
            yield scrapy.Request(self.origin + "/")

    async def parse(self, response):
        if self.count == self.die_at:
            self.logger.info("Under way: %d", len(self.crawler.engine._slot.inprogress))
            os.kill(os.getpid(), signal.SIGKILL)
        self.count += 1
        if self.delay:
            await asyncio.sleep(self.delay)
        name = response.css("h1::text").get()
        os.write(self.out, json.dumps([name, response.url, time.time()]).encode() + b"\n")
        yield {"name": name}
        for href in response.css("a::attr(href)").getall():
            yield self.follow(response, href)

    def follow(self, response, href):
        return response.follow(href)


class SeedsAlways(SeedsOnce):
    async def start(self):
        yield scrapy.Request(self.origin + "/", dont_filter=True)


def _run(out, settings, spider, file_limit, arguments):
    process = CrawlerProcess(settings)
    crawler = process.create_crawler(spider)
    file = os.open(out, os.O_WRONLY | os.O_APPEND)
    if file_limit:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))
    process.crawl(crawler, out=file, **arguments)
    process.start()
    out.with_suffix(".stats").write_text(json.dumps(crawler.stats.get_stats(), default=str))


class Run:
    def __init__(self, out, settings, spider, file_limit, arguments):
        self._out, self._log = out, out.with_suffix(".log")
        out.touch()
        settings = {**settings, "LOG_FILE": str(self._log)}
        self.process = _processes.Process(
            target=_run, args=(out, settings, spider, file_limit, arguments), daemon=True
        )
        self.process.start()

    @property
    def log(self):
        return self._log.read_text()

    @property
    def responses(self):
        """The heading, URL and time of each response that has reached the callback."""
        return [json.loads(line) for line in self._out.read_text().split("\n")[:-1]]

    def wait_until(self, condition):
        while self.process.is_alive() and not condition():
            time.sleep(0.005)

    def send(self, number):
        os.kill(self.process.pid, number)

    def result(self):
        self.process.join(120)
        has_ended = not self.process.is_alive()
        self.process.kill()
        assert has_ended
        stats = self._out.with_suffix(".stats")
        pages = Counter(name for name, *_ in self.responses)
        return Result(pages, json.loads(stats.read_text()) if stats.exists() else {})


class Job:
    """A job folder, and the runs that have used it."""

    def __init__(self, parent):
        self.folder = Path(parent, "job")
        self.runs = []

    def start(self, *settings, spider=SeedsOnce, file_limit=0, **arguments):
        """``file_limit`` is a size in bytes past which no file grows, as on a full disk."""
        own = {"JOBDIR": str(self.folder), "CONCURRENT_REQUESTS": 4, "COOKIES_ENABLED": False}
        merged = {k: v for layer in (QUIET, OFFLINE, own, *settings) for k, v in layer.items()}
        out = self.folder.with_name(f"run{len(self.runs)}.jsonl")
        self.runs.append(Run(out, merged, spider, file_limit, arguments))
        return self.runs[-1]

    def run(self, *settings, **arguments):
        return self.start(*settings, **arguments).result()

    @property
    def pages(self):
        return Counter(name for run in self.runs for name, *_ in run.responses)

    @property
    def log(self):
        return self.runs[-1].log

    def files_with(self, text):
        files = (path for path in self.folder.rglob("*") if path.is_file())
        return [path for path in files if text.encode() in path.read_bytes()]
