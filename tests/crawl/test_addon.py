"""Which spider middleware the add-on installs."""

import subprocess
import sys

import pytest

from scrapy_urlcanon import UrlCanonMiddleware

from ..harness import ADDON, QUIET, crawl, page


class Counting(UrlCanonMiddleware):
    pass


@pytest.mark.parametrize(
    ("listed", "installed"),
    [
        ({}, [UrlCanonMiddleware]),
        ({Counting: 100}, [Counting]),
        ({f"{__name__}.Counting": 100}, [Counting]),
        ({Counting: None}, [UrlCanonMiddleware]),
        ({"scrapy_urlcanon.UrlCanonMiddleware": 100}, [UrlCanonMiddleware]),
        ({"scrapy_urlcanon.UrlCanonMiddleware": None}, []),
    ],
)
def test_only_one_middleware_of_ours_is_installed(serve, listed, installed):
    result = crawl(serve({"*": page("p", "/a")}), ADDON, {"SPIDER_MIDDLEWARES": listed})
    found = result.spider.crawler.engine.scraper.spidermw.middlewares
    assert [type(one) for one in found if isinstance(one, UrlCanonMiddleware)] == installed
    assert result.requests == 2


def test_a_projects_middleware_may_import_the_reactor(tmp_path):
    (tmp_path / "mine.py").write_text("from twisted.internet import reactor\nclass Mine: pass\n")
    settings = QUIET | ADDON | {"SPIDER_MIDDLEWARES": {"mine.Mine": 100}}
    script = (
        f"import scrapy.crawler; process = scrapy.crawler.CrawlerProcess({settings}); "
        "process.crawl(scrapy.Spider, name='s'); process.start()"
    )
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert "Spider closed (finished)" in done.stderr and "Traceback" not in done.stderr
    assert "MiddlewareInstaller" not in done.stderr
