from contextlib import closing

import pytest

from scrapy_urlcanon.commands.urllearn import _body_of
from scrapy_urlcanon.replay.links import find_links
from scrapy_urlcanon.replay.run import load
from scrapy_urlcanon.replay.stored import StoredCrawl
from scrapy_urlcanon.url.normalizer import Normalizer

from .conftest import SITE, Stored, write_cache


@pytest.mark.parametrize(
    ("base", "link", "target"),
    [
        ("", "b", "/list/b"),
        ("", "?page=2", "/list/a?page=2"),
        (SITE, "b", "/b"),
        (SITE, "/b", "/b"),
        (SITE, "?page=2", "/?page=2"),
        ("//shop.test?from=/x/", "b", "/b"),
        ("/shop/#/x/", "b", "/shop/b"),
        ("/shop/", "#top", "/shop/"),
        ("http://[broken", "b", "/list/b"),
    ],
)
def test_a_link_leads_where_it_does_in_a_browser(tmp_path, base, link, target):
    page = f'<html><head><base href="{base}"></head><body><a href="{link}">more</a></body></html>'
    folder = write_cache(tmp_path, [Stored("/list/a", page), Stored(target, "<p>Target</p>")])
    with closing(StoredCrawl(Normalizer(), _body_of)) as crawl:
        load(crawl, [folder], print)
        find_links(crawl, int)
        assert crawl.value("SELECT source FROM links WHERE target = 2 AND NOT is_made_up") == 1
