import logging

import pytest

from ..harness import ADDON, DUPEFILTER, IN_ORDER, OFFLINE, crawl, page, redirect


def folders(count, twin="index.html", differs=lambda n: False, both=True):
    """Folders found one after another, each linked in two spellings."""

    def links(n):
        return [f"/d{n}/", f"/d{n}/{twin}" if twin else f"/d{n}"] if n < count else []

    routes = {"/": page("home", *links(0))}
    for n in range(count):
        folder, other = links(n)
        routes[folder] = routes[other] = page(f"d{n}", *links(n + 1))
        if differs(n):
            routes[other] = page(f"other{n}")
    return routes


@pytest.mark.parametrize("setup", [ADDON, DUPEFILTER], ids=["addon", "dupefilter"])
def test_a_confirmed_guess_saves_requests(serve, setup, caplog):
    caplog.set_level(logging.INFO)
    site = serve(folders(40))
    result = crawl(site, setup)
    assert len(result.pages) == 41
    assert result["saved"] == result["saved/index-file"] == 81 - result.requests >= 25
    assert result[f"sites/{site.address}/index-file:index.html"] == "confirmed"
    assert "index-file:index.html: confirmed" in caplog.text
    assert not result.spider.failures


def test_nothing_is_saved_where_the_two_differ(serve):
    site = serve(folders(12, differs=lambda n: True))
    result = crawl(site, ADDON)
    assert (len(result.pages), result["saved"], result["refuted/index-file"]) == (25, 0, 1)


@pytest.mark.parametrize("turns_at", [2, 10, 19])
def test_a_counter_example_brings_back_what_was_dropped(serve, turns_at):
    site = serve(folders(20, differs=lambda n: n >= turns_at))
    result = crawl(site, ADDON, IN_ORDER)
    assert len(result.pages) == 21 + 20 - turns_at
    assert (result.requests, result["saved"], result["filtered"]) == (41, 0, 2 * turns_at)
    assert result[f"sites/{site.address}/index-file:index.html"] == "refuted"


@pytest.mark.parametrize(("guesses", "requests"), [("off", 17), ("trust", 9)])
def test_off_and_trust(serve, guesses, requests):
    assert crawl(serve(folders(8)), ADDON, {"URLCANON_GUESSES": guesses}).requests == requests


def test_each_index_file_and_each_site_is_confirmed_on_its_own(serve):
    other = serve(folders(1, differs=lambda n: True))
    routes = folders(6)
    routes["/d5/"] = routes["/d5/index.html"] = page("d5", "/x/", "/x/index.php", other.url)
    routes |= {"/x/": page("x"), "/x/index.php": page("php")}
    result = crawl(serve(routes), ADDON)
    assert result["confirmed/index-file"] == 1
    assert {"x", "php", "other0"} <= set(result.pages)


def test_one_body_for_all_confirms_nothing(serve):
    links = [f"/d{n}/{twin}" for n in range(8) for twin in ("", "index.html")]
    result = crawl(serve({"/": page("home", *links), "*": page("Sorry")}), ADDON, IN_ORDER)
    assert result["saved"] == 0


def test_equal_bodies_with_relative_links_lead_to_different_pages(serve):
    routes = {"/": page("home", *(f"/{n}/d{slash}" for n in range(8) for slash in ("", "/")))}
    for n in range(8):
        routes[f"/{n}/d"] = routes[f"/{n}/d/"] = page(f"d{n}", "x.html")
        routes |= {f"/{n}/x.html": page(f"outer{n}"), f"/{n}/d/x.html": page(f"inner{n}")}
    assert len(crawl(serve(routes), ADDON, IN_ORDER).pages) == 25


def test_redirects_confirm_a_guess(serve):
    routes = folders(20, twin="")
    routes |= {f"/d{n}": redirect(f"/d{n}/", 301) for n in range(20)}
    result = crawl(serve(routes), ADDON)
    assert len(result.pages) == 21
    assert result["saved/trailing-slash"] == 41 - result.requests >= 10


def test_a_new_guess_acts_on_queued_requests_without_an_errback(serve):
    routes = folders(30) | {
        "/": page("home", *(f"/d{n}/{t}" for n in range(30) for t in ("", "index.html")))
    }
    result = crawl(serve(routes), ADDON, IN_ORDER)
    assert len(result.pages) == 31
    assert result["saved"] == 61 - result.requests >= 18
    assert not result.spider.failures


@pytest.mark.parametrize(
    ("guess", "other"), [("www", "http://www.shop.test"), ("https", "https://shop.test")]
)
@pytest.mark.parametrize("same", [True, False])
def test_www_and_https(guess, other, same):
    def web(url):
        n = int(url.rpartition("/")[2][:-5])
        links = (
            [f"{origin}/{n + 1}.html" for origin in ("http://shop.test", other)] if n < 15 else []
        )
        return page(f"{n}{'' if same else url}", *links)

    result = crawl(["http://shop.test/0.html"], ADDON, OFFLINE, web=web)
    assert len(result.pages) == (16 if same else 31)
    assert result[f"sites/shop.test/{guess}"] == ("confirmed" if same else "refuted")
    assert (result[f"saved/{guess}"] >= 6) == same
