"""Made-up sites that answer inside the crawl's own process, for the tests of learning."""

from urllib.parse import parse_qsl, urlsplit

from ..harness import ADDON, IN_ORDER, OFFLINE, crawl, page

WORDS = "<p>Made of solid oak, with brass fittings and a finish that lasts in any weather.</p>"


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
