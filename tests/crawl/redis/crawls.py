"""Sites and ways to crawl them that the Redis tests share."""

import asyncio
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from ...harness import Follower, crawl, page

queues = pytest.importorskip("scrapy_redis.queue")


class OwnQueue(queues.FifoQueue):
    def pop(self, timeout=0):
        return super().pop(timeout)


QUEUES = [queues.PriorityQueue, queues.FifoQueue, queues.LifoQueue, OwnQueue]
WITHOUT_ADDON = {"ADDONS": {}, "DUPEFILTER_CLASS": "scrapy_redis.dupefilter.RFPDupeFilter"}


def tree(size, spellings=("",)):
    """Each page links to three children and its parent, so a lost page hides all below it."""

    def answer(request):
        n = int(request.path.partition("?")[0][2:] or 0)
        others = [*range(3 * n + 1, min(3 * n + 4, size)), *[(n - 1) // 3] * (n > 3)]
        return page(f"p{n}", *(f"/p{other}{end}" for other in others for end in spellings))

    return answer


def after_pages(actions):
    """A spider that calls ``actions[n]`` in its callback once it has had n pages."""

    class Interrupted(Follower):
        def parse(self, response):
            actions.get(self.pages.total(), lambda: None)()
            yield from super().parse(response)

    return Interrupted


def together(site, *each):
    """Crawl with one worker for each dict of settings. Only the first has a start request."""
    opened = []

    class Together(Follower):
        async def start(self):
            opened.append(self)
            while len(opened) < len(each):
                await asyncio.sleep(0.01)
            await asyncio.sleep(0.6)  # Each has now heard of the others.
            async for request in super().start():
                yield request
            while not any(spider.pages for spider in opened):
                await asyncio.sleep(0.001)

    crawl([])  # Starts the reactor.
    with ThreadPoolExecutor(len(each)) as pool:
        runs = [
            pool.submit(crawl, [] if n else site, settings, spider=Together, errors=None)
            for n, settings in enumerate(each)
        ]
    results = [run.result() for run in runs]
    return sum((result.pages for result in results), Counter()), results
