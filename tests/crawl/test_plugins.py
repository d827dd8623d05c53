"""Third-party plugins, each in a real crawl."""

import shutil

import pytest

from ..harness import ADDON, Follower, Worker, crawl, page, redirect

pytestmark = pytest.mark.heavy


def shop(request):
    if request.path == "/d":
        return redirect("/d/")
    return page(request.path.partition("?")[0], "/d", "/p", "/p?utm_id=1", "/p?PHPSESSID=1")


def test_deltafetch(serve, tmp_path):
    from scrapy_deltafetch import DeltaFetch

    class AsyncDeltaFetch(DeltaFetch):
        """Scrapy 2.20 refuses scrapy-deltafetch 2.1 without this method."""

        async def process_spider_output_async(self, response, result, spider):
            async for output in result:
                for kept in self.process_spider_output(response, [output], spider):
                    yield kept

    class Items(Follower):
        def parse(self, response):
            if "/p" in response.url:
                yield {"url": response.url}
            yield from super().parse(response)

    site = serve(shop)
    settings = {
        "SPIDER_MIDDLEWARES": {AsyncDeltaFetch: 100},
        "DELTAFETCH_ENABLED": True,
        "DELTAFETCH_DIR": str(tmp_path),
    }
    first = crawl(site, ADDON, settings, spider=Items)
    assert (first.pages, first["saved"]) == ({"/": 1, "/d/": 1, "/p": 1}, 2)
    second = crawl(site, ADDON, settings, spider=Items)
    assert second.stats["deltafetch/skipped"] >= 1
    assert (second.pages["/d/"], site.hits.count("/p")) == (1, 1)


def test_poet(serve):
    from web_poet import WebPage

    class Injected(Follower):
        def parse(self, response, product: WebPage):
            self.pages[product.css("h1::text").get()] += 1
            for href in product.css("a::attr(href)").getall():
                yield response.follow(href, self.parse)

        async def start(self):
            async for request in super().start():
                yield request.replace(callback=self.parse)

    result = crawl(
        serve(shop), {"ADDONS": ADDON["ADDONS"] | {"scrapy_poet.Addon": 300}}, spider=Injected
    )
    assert "poet" in type(result.spider.crawler.request_fingerprinter).__module__
    assert (result.pages, result["saved"]) == ({"/": 1, "/d/": 1, "/p": 1}, 2)


APP = """<h1></h1><a href="#/a">a</a><a href="#/b">b</a><a href="#top">top</a><a href="?utm_id=1#/b">b</a>
<script>document.querySelector("h1").textContent = location.hash.split("/")[1] || "home"</script>"""


def test_playwright_with_routes(serve, tmp_path):
    site = serve({"*": (200, {}, APP)})
    settings = {
        "DOWNLOAD_HANDLERS": {"http": "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"},
        "PLAYWRIGHT_LAUNCH_OPTIONS": {"executable_path": shutil.which("chromium")},
        "URLCANON_KEEP_FRAGMENTS": "routes",
    }
    result = Worker(
        tmp_path, "w", [site.url], ADDON, settings, link_meta={"playwright": True}
    ).result()
    # A link to the page's own URL with a tracker is checked, and a check reaches its callback.
    assert result.pages == {None: 1, "home": 1, "a": 1, "b": 2}
    assert result["checks"] == 1 and result["saved/tracking"] >= 1
