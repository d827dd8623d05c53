"""The ways by which a stored crawl could get from one request to another."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from urllib.parse import urljoin

from ..content.signature import PagePart, roots_of
from .stored import StoredCrawl

# SQLite joins these to a request's number by their index only if they are declared as integers.
_TABLE = """
    CREATE TABLE links (source INTEGER, target INTEGER, is_made_up, PRIMARY KEY (source, target))
    WITHOUT ROWID
"""
# A request to which no earlier one links was made up by the spider, from its referer or from
# nothing (0). Any page with the referer's content would have led to it as well.
_OTHER_WAYS = """
    INSERT OR IGNORE INTO links SELECT p.number, r.number, 0
    FROM requests AS p JOIN requests AS r ON r.page_url = p.target;
    CREATE INDEX by_target ON links (target, source);
    INSERT OR REPLACE INTO links
    SELECT ifnull((SELECT number FROM requests WHERE url = r.referer AND number < r.number), 0),
        number, 1
    FROM requests AS r
    WHERE NOT EXISTS (SELECT 1 FROM links WHERE target = r.number AND source < r.number);
"""


def find_links(crawl: StoredCrawl, advance: Callable[[int], object]) -> None:
    """Make the table ``links``, of links and redirects between the numbers of requests."""
    crawl.db.execute(_TABLE)

    @lru_cache(maxsize=20_000)
    def requests_for(base: str, href: str) -> list[int]:
        with suppress(ValueError):
            url = crawl.page_url(urljoin(base, href))
            return [n for (n,) in crawl.rows("SELECT number FROM requests WHERE page_url = ?", url)]
        return []

    for number, url, body in crawl.rows("SELECT number, url, body FROM requests"):
        page = crawl.page(url, body) if body else None
        for root in roots_of(page, PagePart()) if page and page.kind == "html" else ():
            with suppress(ValueError):
                url = urljoin(url, root.xpath("string(//base/@href)").strip())
            folder = _folder_of(url)
            hrefs = {
                href.strip().partition("#")[0] for href in root.xpath("//a/@href|//area/@href")
            }
            found = (requests_for(url if h[:1] in ("", "?") else folder, h) for h in hrefs)
            rows = [(number, target) for targets in found for target in targets]
            crawl.db.executemany("INSERT OR IGNORE INTO links VALUES (?, ?, 0)", rows)
        advance(1)
    crawl.db.executescript(_OTHER_WAYS)


def _folder_of(url: str) -> str:
    """A link with a path leads to the same place from any page in this folder."""
    with suppress(ValueError):
        return urljoin(url, ".")
    return url
