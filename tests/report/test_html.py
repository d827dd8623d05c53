import shutil

import pytest
from parsel import Selector

URLS = [
    "http://shop.test/a?sort=up&id=1",
    "http://shop.test/a?sort=down&id=1",
    "http://shop.test/a?sort=down&id=2",
    "http://shop.test/a?id=1&sort=up&utm_id=7",
    "http://ann:hunter2@blog.test/<script>window.hacked=1</script>?<img src=x>=1",
    "http://ann:hunter2@blog.test/<script>window.hacked=1</script>?<img src=x>=2",
    "</td><script>window.hacked=1</script>",
]


def test_what_the_page_says(urlreport):
    html = urlreport({"a": "\n".join(URLS)}, "--format", "html").out
    page = Selector(html)
    assert page.css(".totals dd::text").getall() == ["7", "4", "3", "5", "1"]
    assert "tracking" in page.css(".bars span::text").getall()
    assert any("utm" in text for text in page.css(".group mark::text").getall())
    assert len(page.css("script")) == 1 and not page.css("img") and "hunter2" not in html
    settings = {}
    exec(page.css("#snippet::text").get(), settings)
    assert settings["URLCANON_SITES"]["shop.test"] == {"drop_params": ["sort"]}


def test_a_long_list_gives_a_small_page_that_says_so(urlreport):
    html = urlreport(
        {"a": "".join(f"http://h.test/{n}?{'x' * 500}\n" for n in range(9000))}, "--format", "html"
    ).out
    assert len(html) < 1_500_000
    assert "7,000 are left out" in html


@pytest.mark.heavy
def test_in_a_browser(urlreport, tmp_path):
    from playwright.sync_api import sync_playwright

    urlreport({"a": "\n".join(URLS)}, "-o", "report.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 375, "height": 700})
        events = []
        for event in ("request", "pageerror", "console"):
            page.on(event, lambda what: events.append(what))
        page.goto((tmp_path / "report.html").as_uri())

        def numbers():
            return page.locator("#urls tbody tr:visible td:first-child").all_inner_texts()

        while page.evaluate("document.activeElement.id") != "search":
            page.keyboard.press("Tab")
        page.keyboard.type("SHOP down")
        assert numbers() == ["2", "3"]
        for key in ("Tab", "Tab", "Enter"):
            page.keyboard.press(key)
        assert numbers() == ["3", "2"]
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        light = page.evaluate("getComputedStyle(document.body).backgroundColor")
        page.emulate_media(color_scheme="dark")
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
        assert page.evaluate("window.hacked") is None
        assert len(events) == 1  # The page itself.
        browser.close()
