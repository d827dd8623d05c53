"""Made-up sites that answer inside the crawl's own process, for the tests of learning."""

from urllib.parse import parse_qsl, urlsplit

from scrapy import Request, signals

from ..harness import ADDON, APPLY, IN_ORDER, OFFLINE, Follower, crawl, page

WORDS = "<p>Made of solid oak, with brass fittings and a finish that lasts in any weather.</p>"


class Items(Follower):
    """Also gives each page's heading as an item."""

    def parse(self, response):
        yield {"name": response.css("h1::text").get()}
        yield from super().parse(response)


def shop(links, render):
    """A site whose home page has ``links``. ``render`` takes a path and parameters."""

    def web(url):
        parts = urlsplit(url)
        if parts.path == "/" and not parts.query:
            return page("home", *links)
        return render(parts.path, dict(parse_qsl(parts.query.replace(";", "&"), True)))

    return web


def run(web, *settings, **arguments):
    return crawl(["http://shop.test/"], ADDON, OFFLINE, IN_ORDER, *settings, web=web, **arguments)


def grid(template, pages=30, values="abcd"):
    return [template.format(n=n, v=v) for n in range(pages) for v in values]


def item(path, params):
    return page(f"item {params.get('id', path)}", extra=WORDS)


def urls(result):
    return [response.url.removeprefix("http://shop.test") for response in result.spider.responses]


def check_a_carried_value(links_come_late, *settings):
    """Crawl hubs that ignore ``lang``, and pass it on to pages where it matters.

    When their links come late, the rule is confirmed and checked before one of those refutes it.
    """
    late = []

    class Spider(Follower):
        async def start(self):
            self.crawler.signals.connect(self.send_late_links, signals.spider_idle)
            yield Request(self.start_urls[0])

        def send_late_links(self):
            while late:
                self.crawler.engine.crawl(late.pop(0))

        def parse(self, response):
            if links_come_late and "/hub" in response.url:
                late.extend(super().parse(response))
            else:
                yield from super().parse(response)

    def render(path, params):
        if path == "/hub":
            link = f"/text?id={params['id']}&lang={params['lang']}"
            return page(f"hub {params['id']}", link, extra=WORDS)
        return page(f"text {params['id']} {params['lang']}", extra=WORDS)

    result = run(shop(grid("/hub?id={n}&lang={v}"), render), APPLY, *settings, spider=Spider)
    assert len(result.pages) == 1 + 30 + 120
    assert len({response.url for response in result.spider.responses}) == result.pages.total()
