"""Compares the link speed-ups with the installed Scrapy's own code, once in a process."""

from typing import Any

from scrapy import Request
from scrapy.http import HtmlResponse
from scrapy.link import Link
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

from .. import compat
from .parser import find_links
from .verdicts import RememberingExtractor

_PAGE = """<base href="/shop/">
<p><a href="a">One</a> <a href="a">Two</a> <a href="a#b">Three</a> <a href="./a?y=1&x=2#">Four</a>
<a href="a?x=2&y=1">Five</a> <a href=" ../b c\n" rel="me NoFollow"> <b>Six</b> <!-- -->é </a></p>
<a href="é?é#é"></a> <a href="//Other.test:80/./%7e/../x;y">Seven</a> <a href="">Eight</a> <a>Nine</a>
<a href="c.pdf">Ten</a> <a href="mailto:a@site.test">Eleven</a> <a href="http://[bad">Twelve</a>
<area href="?d"> <img src="e" srcset="f"> <link href="g"> <iframe src="h"></iframe>"""
_OPTIONS: tuple[dict[str, Any], ...] = (
    {},
    {"unique": False, "strip": False, "tags": ("a", "img"), "attrs": ("href", "src")},
    {"canonicalize": True, "deny": "#b", "process_value": str.lower},
    {"restrict_xpaths": "//p", "restrict_text": "T"},
)


def _response() -> HtmlResponse:
    request = Request("https://site.test/shop/list?page=1")
    return HtmlResponse(request.url, body=_PAGE, encoding="cp1252", request=request)


@compat.self_test("the quicker link extraction")
def finds_the_same_links() -> bool:
    """Whether Scrapy's extractor calls our code, and then returns what it would on its own."""
    response, calls = _response(), []

    def find(*arguments: Any) -> list[Link]:
        calls.append(arguments)
        return find_links(*arguments)

    for options in _OPTIONS:
        extractor = LinkExtractor(**options)
        expected = extractor.extract_links(response)
        with compat.finding_links_with(find, compat.stock_parser(extractor)):
            if RememberingExtractor(extractor).extract_links(response) != expected:
                return False
    return len(calls) == len(_OPTIONS)


@compat.self_test("the skipping of a CrawlSpider's known links")
def rules_make_plain_requests() -> bool:
    """Whether a rule makes one plain request of each link, in a step that we can leave out."""
    response, extractor = _response(), LinkExtractor()
    spider = CrawlSpider("test", rules=[Rule(extractor)])

    def build(build: Any, rule: int, link: Link) -> Any:
        return None if "#" in link.url else build(rule, link)

    with compat.wrapped_following(spider, lambda follow, page: filter(None, follow(page)), build):
        requests: Any = list(compat.requests_to_follow(spider, response))
    urls = [link.url for link in extractor.extract_links(response) if "#" not in link.url]
    return compat.follows_links_as_scrapy_does(spider) and [
        (request.method, request.url, request.body, request.dont_filter) for request in requests
    ] == [("GET", url, b"", False) for url in urls]
