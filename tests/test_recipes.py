"""Each recipe in docs/recipes.rst does its job on a small shop."""

import re
import subprocess
import textwrap
from pathlib import Path

import pytest

from .harness import ADDON, IN_ORDER, OFFLINE, ROOT, Follower, crawl, page
from .test_docs import ENVIRONMENT

PARTS = re.split(r"\n(.+)\n-{3,}\n", (ROOT / "docs" / "recipes.rst").read_text("utf-8"))
RECIPES = {
    title: [textwrap.dedent(block) for block in re.findall(r"::.*\n\n((?:    .*\n)+)", text)]
    for title, text in zip(PARTS[1::2], PARTS[2::2], strict=True)
}
PRODUCTS = 60
SPELLINGS = (
    "/item/lamp_{}/",
    "/item/lamp_{}/?from=home",
    "/item/lamp_{}/?from=sale",
    "/en/item/lamp_{}/",
)
STOCK = 1 + PRODUCTS * len(SPELLINGS)


def shop(url):
    if found := re.search(r"_(\d+)/", url):
        return page(f"Lamp {found[1]}", extra=f"<article class='product'>Lamp {found[1]}</article>")
    return page("home", *(spelling.format(n) for spelling in SPELLINGS for n in range(PRODUCTS)))


class Products(Follower):
    def parse(self, response):
        yield from super().parse(response)
        yield from [{"url": response.url}] * ("item" in response.url)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(block="", *more, spider=Products, setup=ADDON):
    exec(block, {}, settings := {})
    result = crawl(
        ["http://shop.example/"], setup, OFFLINE, IN_ORDER, settings, *more, spider=spider, web=shop
    )
    assert spider is not Products or len(result.pages) == 1 + PRODUCTS
    return result


def shell(command):
    subprocess.run(command, shell=True, check=True, env=ENVIRONMENT, capture_output=True)


def test_apply():
    assert run(RECIPES["Fetch each page about once"][0]).requests < STOCK / 2


def test_rules_by_hand():
    assert run(RECIPES["Say yourself which URLs are one page"][0]).requests == 1 + PRODUCTS


def test_suggest():
    (block,) = RECIPES["Read the rules before you use them"]
    assert run(block).requests == STOCK
    assert run(block.partition("\n")[2]).requests < STOCK / 2


def test_urllearn():
    command, block = RECIPES["Learn from last night's crawl"]
    run(
        "",
        {"HTTPCACHE_ENABLED": True, "HTTPCACHE_DIR": str(Path.cwd() / ".scrapy/httpcache")},
        setup={},
    )
    shell(command)
    assert run(block).requests < STOCK / 2


def test_memory():
    (block,) = RECIPES["Skip last night's duplicates"]
    assert run(block).requests == STOCK
    assert run(block).requests < STOCK / 2


def test_each_product_once():
    assert run(RECIPES["Export each product once"][0]).stats["item_scraped_count"] == PRODUCTS


def test_marking_duplicates():
    exec(RECIPES["Mark duplicates and keep them"][0], methods := {})
    run(
        "",
        {"FEEDS": {"items.jsonl": {"format": "jsonl"}}},
        spider=type("Marks", (Follower,), {"parse": methods["parse"]}),
    )
    assert Path("items.jsonl").read_text().count('"same_as": null') == 1 + PRODUCTS


def test_removing_rows():
    Path("products.csv").write_text("url,price\nhttp://a.example/?gclid=1,5\nhttp://a.example/,6\n")
    shell(RECIPES["Remove duplicate rows from an export"][0])
    assert Path("unique.csv").read_text().split() == ["url,price", "http://a.example/?gclid=1,5"]
