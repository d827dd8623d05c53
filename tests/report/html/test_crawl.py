import pytest

from scrapy_urlcanon.report.html.progress import Progress
from scrapy_urlcanon.report.verdicts import Verdict

from ...harness import ADDON, crawl, page
from .feeds import FROM, SETTING, MadeUp, shop_report
from .reading import Written


def test_the_page_gives_the_totals_and_what_became_of_each_request(tmp_path):
    written = Written(shop_report(tmp_path / "report.html"))
    assert list(written.totals.values()) == [203, 379, 884, 322, 260]
    assert written.chart("saved") == {"tracking": 200, FROM: 60}
    outcomes = {
        "Fetched": 322,
        "Exact duplicates": 300,
        "Dropped": 200,
        "Skipped": 60,
        "Still postponed": 1,
        "Still queued": 1,
    }
    assert written.chart("outcomes") == outcomes
    assert {name: written.rows_in(name) for name in outcomes} == outcomes
    assert (written.rows_in("Postponed"), written.rows_in("Same content")) == (121, 119)
    assert "ended with 2 requests still waiting" in written.words("#partial")
    assert "lost 1 new page among" in written.words("#account")
    assert written.setting == {"URLCANON_RULES": [SETTING]}


def test_a_refuted_guess_makes_no_duplicate(tmp_path):
    data = Written(shop_report(tmp_path / "report.html")).data
    assert data["first"][data["source"].index("https://shop.example/sale/")] == 0


def test_the_setting_is_python_whatever_the_site_calls_its_parameters(tmp_path):
    setting = {"site": "h.test", "param": "\"'\\\n</pre>\U0001f600\udc80\u2028"}
    verdict = Verdict("h.test", f"drop {setting['param']}", "confirmed", 9, setting=setting)
    MadeUp().write(tmp_path / "report.html", {}, [verdict])
    assert Written(tmp_path / "report.html").setting == {"URLCANON_RULES": [setting]}


def test_the_plot_of_a_long_crawl_has_few_points_and_all_are_true():
    progress = Progress(n < 30_000 for n in range(100_001))
    assert 400 <= len(progress.points) <= 802
    assert progress.points[-1] == (100_001, 30_000)
    assert all(new == min(downloads, 30_000) for downloads, new in progress.points)
    assert 28_500 <= progress.downloads_for(0.95) < 28_800


@pytest.fixture
def shop(serve):
    """``from`` changes nothing. ``order`` sounds as harmless, and picks the page."""
    links = [f"/item/{n}?from={place}" for n in range(40) for place in ("home", "sale", "mail")]
    links += [f"/item/{n}?from=home&utm_source=x" for n in range(40)]
    links += [f"/invoice?order={n}" for n in range(30)]

    def answer(request):
        name = request.path if "invoice" in request.path else request.path.partition("?")[0]
        return page(name, *(links * 2 if name == "/" else ()))

    return serve(answer)


@pytest.mark.parametrize("learn", ["reorder", "apply"])
def test_the_figures_are_the_crawls_stats(shop, tmp_path, learn):
    path = tmp_path / "report.html"
    result = crawl(shop, ADDON, {"URLCANON_REPORT": str(path), "URLCANON_LEARN": learn})
    written = Written(path)
    totals, outcomes = written.totals, written.chart("outcomes")
    assert (totals["Requests"], totals["Fetched"]) == (result["urls"], len(shop.hits))
    assert totals["Saved"] == sum(written.chart("saved").values()) == result["saved"] > 0
    assert outcomes["Exact duplicates"] + result["saved"] == result["filtered"]
    assert (totals["Different pages"], totals["Duplicate URLs"]) == (71, 120)
    assert written.words("#caption").startswith(f"{result.requests} requests gave 71 new pages")


def test_a_crawl_with_the_pasted_setting_loses_nothing(shop, tmp_path):
    stock = crawl(shop)
    crawl(shop, ADDON, {"URLCANON_REPORT": str(tmp_path / "report.html")})
    setting = Written(tmp_path / "report.html").setting
    assert [rule["param"] for rule in setting["URLCANON_RULES"]] == ["from"]
    pasted = crawl(shop, ADDON, setting)
    assert set(pasted.pages) == set(stock.pages)
    assert pasted.requests < stock.requests / 2
