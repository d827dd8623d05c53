"""Single measurements. Each runs in a fresh process, so that no cache is warm."""

import json
import resource
import sys
import time
from contextlib import suppress
from importlib import import_module
from itertools import islice

from . import inputs

QUIET = {
    "LOG_LEVEL": "ERROR",
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 8,
}


class ByLanguage:
    def __init__(self):
        self._fingerprint = import_module("scrapy.utils.request").fingerprint

    def fingerprint(self, request):
        return self._fingerprint(request, include_headers=["Accept-Language"])


def _offline_tldextract():
    """duplicate-url-discarder's shared extractor would download the suffix list."""
    import tldextract

    offline = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
    tldextract.tldextract.TLD_EXTRACTOR = offline
    tldextract.TLDExtract = lambda *args, **kwargs: offline


def function(name, path, change=None, options=None):
    """Microseconds for each URL, each URL once."""
    module, _, attribute = name.rpartition(".")
    call = getattr(import_module(module), attribute)
    if options:
        call = call(**options).normalize
    urls = inputs.read(path)
    if change:
        urls = [
            "/".join([*parts[:3], parts[-1].replace(*change)])
            for parts in (url.split("/", 3) for url in urls)
        ]
    results = []
    start = time.process_time()
    for url in urls:
        try:  # noqa: SIM105
            results.append(call(url))
        except ValueError:
            pass
    if attribute == "URL":
        results.sort()
    return (time.process_time() - start) / len(urls) * 1e6


def _dupefilter(settings):
    from scrapy import Spider
    from scrapy.utils.misc import build_from_crawler, load_object
    from scrapy.utils.reactor import install_reactor
    from scrapy.utils.test import get_crawler

    _offline_tldextract()
    install_reactor("twisted.internet.asyncioreactor.AsyncioSelectorReactor")
    crawler = get_crawler(type("Bench", (Spider,), {"name": "bench"}), QUIET | settings)
    crawler.spider = crawler._create_spider()
    cls = load_object(crawler.settings["DUPEFILTER_CLASS"])
    shared = "redis" in str(crawler.settings["SCHEDULER"])
    return crawler, cls.from_spider(crawler.spider) if shared else build_from_crawler(cls, crawler)


def _requests(path, size):
    from scrapy import Request

    urls = inputs.many(path, size)
    while lines := list(islice(urls, 2000)):
        batch = []
        for url in lines:
            with suppress(ValueError):
                batch.append(Request(url))
        yield batch


def request_seen(settings, path, size):
    """Microseconds for each request, less the time to build it."""
    seen, spent = _dupefilter(settings)[1].request_seen, 0
    for batch in _requests(path, size):
        start = time.process_time()
        for request in batch:
            seen(request)
        spent += time.process_time() - start
    return spent / size * 1e6


def _resident():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * resource.getpagesize()


def memory(settings, path, size):
    """Bytes for each URL, with the stats: the growth of this process, or of Redis."""
    from scrapy_urlcanon import UrlCanonMiddleware

    crawler, dupefilter = _dupefilter(settings)
    middleware = UrlCanonMiddleware.from_crawler(crawler) if "ADDONS" in settings else None
    used = _resident
    if "REDIS_URL" in settings:
        client = import_module("redis").from_url(settings["REDIS_URL"])

        def used():
            return client.info("memory")["used_memory"]

    before = None
    for batch in _requests(path, size):
        before = before or used()
        for request in batch:
            if middleware:
                middleware.get_processed_request(request, None)
            dupefilter.request_seen(request)
    grown = used() - before
    if "REDIS_URL" in settings:
        dupefilter.clear()
    return grown / size


def crawl(settings, url, extractor="scrapy.linkextractors", with_rules=True):
    """Seconds of CPU, seconds of wall time, pages, and peak megabytes."""
    from scrapy import Request, Spider
    from scrapy.crawler import AsyncCrawlerProcess
    from scrapy.http import HtmlResponse
    from scrapy.spiders import CrawlSpider, Rule

    _offline_tldextract()
    links = import_module(extractor).LinkExtractor(allow="^" + url.rpartition("/")[0])

    class Ruled(CrawlSpider):
        name = "bench"
        rules = [Rule(links)]

    class Plain(Spider):
        name = "bench"

        def parse(self, response):
            if isinstance(response, HtmlResponse):
                yield from (Request(link.url) for link in links.extract_links(response))

    process = AsyncCrawlerProcess(QUIET | settings)
    crawler = process.create_crawler(Ruled if with_rules else Plain)
    cpu, wall = time.process_time(), time.perf_counter()
    process.crawl(crawler, start_urls=[url])
    process.start()
    pages = crawler.stats.get_value("downloader/response_status_count/200")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return time.process_time() - cpu, time.perf_counter() - wall, pages, peak


if __name__ == "__main__":
    name, arguments = json.loads(sys.argv[1])
    print(json.dumps(globals()[name](*arguments)))
