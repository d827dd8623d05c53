"""The report on a crawl's requests."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Literal

from ..url.display import redact
from ..url.normalizer import Normalizer
from .formats import output_format
from .html import write_crawl_html
from .output import replacing, write_rows
from .report import Report, Rows
from .spool import Spool
from .verdicts import Verdict, verdict_lines

Outcome = Literal["dropped", "skipped", "postponed", "fetched"]


class CrawlReport:
    """Is told what happens during a crawl, and writes ``URLCANON_REPORT`` at its end.

    It takes URLs unmasked, counts them as they are, and masks secrets in what it writes. Until
    then everything waits in temporary files. Only ``write`` raises OSError.
    """

    def __init__(self, path: Path, normalizer: Normalizer) -> None:
        self._path = path
        self._format = output_format(path, "The report")
        self._normalizer = normalizer
        self._urls: Spool[str] = Spool()
        self._notes: Spool[tuple[str, str, str]] = Spool()
        self._answers: Spool[tuple[str, int, bool, str | None]] = Spool()

    def add(self, url: str) -> None:
        """Take a request that the spider made."""
        self._urls.append(url)

    def note(self, url: str, outcome: Outcome, rule: str = "") -> None:
        """Take what became of a request. A URL's last note counts."""
        self._notes.append((url, outcome, rule))

    def answered(self, url: str, status: int, is_new: bool, duplicate_of: str | None) -> None:
        """Take a finished download. The status of a failed one is 0."""
        self._answers.append((url, status, is_new, duplicate_of))

    def write(self, name: str, stats: Mapping[str, int], verdicts: list[Verdict]) -> None:
        """``name`` is the spider's, and ``stats`` are the ``urlcanon/`` stats less that prefix."""
        with (
            closing(self._urls),
            closing(self._notes),
            closing(self._answers),
            closing(Report(self._normalizer, detailed=True, name=name)) as report,
        ):
            for urls in self._urls.batches():
                report.add(urls)
            report.finish()
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self._path) as out:
                if self._format == "html":
                    write_crawl_html(report, stats, verdicts, self._notes, self._answers, out)
                else:
                    write_rows(report, _masked_rows(report), self._format, out)
                if self._format == "text":
                    print(report.summary(), *verdict_lines(verdicts), sep="\n", file=out)


def _masked_rows(report: Report) -> Iterator[Rows]:
    masked = lru_cache(maxsize=1024)(redact)  # Most of a row's forms are the same text.
    for rows in report.rows():
        rows.change_texts(masked, range(len(rows.source)))
        yield rows
