"""The report on a crawl's requests."""

from contextlib import closing
from pathlib import Path

from ..url.display import redact
from ..url.normalizer import Normalizer
from .formats import output_format
from .output import replacing, write_rows
from .report import Report, Verdict
from .writers import verdict_lines

_BATCH = 2000


class CrawlReport:
    def __init__(self, path: Path, normalizer: Normalizer) -> None:
        self._path = path
        self._format = output_format(path, "The report")
        self._report = Report(normalizer, detailed=True)
        self._urls: list[str] = []
        self._error: OSError | None = None

    def add(self, url: str) -> None:
        self._urls.append(redact(url))
        if len(self._urls) >= _BATCH:
            self._flush()

    def _flush(self) -> None:
        urls, self._urls = self._urls, []
        try:
            if not self._error:
                self._report.add(urls)
        except OSError as error:  # A full disk spoils the report, not the crawl.
            self._error = error

    def write(self, verdicts: list[Verdict]) -> None:
        with closing(self._report) as report:
            self._flush()
            if self._error:
                raise self._error
            report.finish()
            report.verdicts = verdicts
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self._path) as out:
                write_rows(report, report.rows(), self._format, out)
                if self._format == "text":
                    print(report.summary(), *verdict_lines(verdicts), sep="\n", file=out)
