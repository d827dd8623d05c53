import errno

import pytest

from scrapy_urlcanon import Normalizer
from scrapy_urlcanon.report.crawl import CrawlReport
from scrapy_urlcanon.report.verdicts import verdict_lines

from .html.feeds import VERDICTS

FORMATS = ["html", "csv", "jsonl", "txt"]


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize(
    "shape",
    [
        "http://ann:{}@h.test/a",
        "HTTP://ann:{}@H.test:80/a/../b",
        "http://ann:{}@h.test:port/",
        "http://h.test/a?z=1&password={}&utm_source=x",
        "http://h.test/a?z=1;password={}",
        "http://h.test/a;password={}",
        "http://h.test/a?next=http://ann:{}@h.test/",
    ],
)
def test_no_format_shows_a_secret(tmp_path, extension, shape):
    path = tmp_path / f"report.{extension}"
    report = CrawlReport(path, Normalizer())
    first, second = shape.format("hunter2"), shape.format("hunter3")
    for url in (first, second, first):
        report.add(url)
        report.note(url, "fetched", "")
        report.answered(url, 200, url == first, first)
    report.write("spider", {}, [])
    assert "hunter" not in path.read_text("utf-8")
    assert "***" in path.read_text("utf-8")


def test_urls_that_differ_only_in_a_secret_count_as_two(tmp_path):
    report = CrawlReport(tmp_path / "report.txt", Normalizer())
    for n in range(5000):
        report.add(f"http://h.test/?password={n}")
    report.write("spider", {}, [])
    assert "Distinct source: 5,000" in (tmp_path / "report.txt").read_text()


def test_a_full_disk_spoils_the_report_and_not_the_crawl(tmp_path, monkeypatch):
    class Full:
        def write(self, data):
            raise OSError(errno.ENOSPC, "No space left on device")

        def close(self):
            pass

    with monkeypatch.context() as patch:
        patch.setattr("tempfile.TemporaryFile", Full)
        report = CrawlReport(tmp_path / "report.html", Normalizer())
    for n in range(5000):
        report.add(f"http://h.test/{n}")
    with pytest.raises(OSError, match="No space"):
        report.write("spider", {}, [])
    assert not list(tmp_path.iterdir())


def test_the_lines_for_the_log():
    assert list(verdict_lines([])) == []
    assert list(verdict_lines([VERDICTS[0]._replace(skippable=0), *VERDICTS[1:]])) == [
        "What the sites showed:",
        "  shop.example: drop from on /item/*: confirmed by 12 pairs, saved 60",
        "      https://shop.example/item/0 = https://shop.example/item/0?from=home",
        "  shop.example: trailing-slash: refuted by text in div.price",
        "      https://shop.example/sale != https://shop.example/sale/",
    ]
