"""Recorder: notes what becomes of each request, and writes ``URLCANON_REPORT`` at the end."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from ..report.verdicts import Verdict
from .settings import Config

LeftOut = Literal["postponed", "dropped", "skipped", "ended"]


def open_recorder(crawler: Crawler, config: Config) -> "Recorder | None":
    """None where the crawl has no report."""
    return Recorder(crawler, config, config.report) if config.report else None


class Recorder:
    """Is told what the add-on decides, and learns all else from Scrapy's signals."""

    def __init__(self, crawler: Crawler, config: Config, path: Path) -> None:
        from ..report.crawl import CrawlReport  # Slow to import.

        self._crawler = crawler
        self._report = CrawlReport(path, config.report_normalizer())
        crawler.signals.connect(self._sent, signals.request_reached_downloader)
        crawler.signals.connect(self._downloaded, signals.response_downloaded)

    def add(self, request: Request) -> None:
        """Take a request that the spider made."""
        self._report.add(request.url)

    def left_out(self, request: Request, outcome: LeftOut, rule: str, twin: str) -> None:
        """Take a request that isn't sent now. A later call, or being sent, overrides this one.

        ``rule`` is the rule in words, or a trap's pattern. ``twin`` is the URL that was really
        fetched for the request's page, or "" where that is unknown.
        """
        self._report.note(request.url, "skipped" if outcome == "ended" else outcome, rule)

    def page(self, url: str, declared_canonical: str, best_url: str, same_as: str) -> None:
        """Take a response with status 200 that has been weighed. What is absent is ""."""
        self._report.answered(url, 200, not same_as, same_as)

    def ended(self, request: Request) -> None:
        """Take a request that Scrapy's engine is done with, whether or not it had a response."""

    def write(self, stats: Mapping[str, int], verdicts: list[Verdict]) -> None:
        """``stats`` are the ``urlcanon/`` stats less that prefix. Raises OSError."""
        self._report.write(self._crawler.spidercls.name, stats, verdicts)

    def _sent(self, request: Request) -> None:
        self._report.note(request.url, "fetched")

    def _downloaded(self, response: Response, request: Request) -> None:
        if response.status != 200:
            self._report.answered(request.url, response.status, False, None)
