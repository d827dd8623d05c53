"""Keeping the first URL of each page."""

from collections.abc import Iterator
from itertools import compress

from ..store.flags import NORMALIZED, FlagTable, digest
from .report import Report, Row
from .tally import Batch


class Deduper:
    def __init__(self, report: Report, trust_guesses: bool) -> None:
        self._report = report
        self._trust = trust_guesses
        self._marks = FlagTable()
        self._kept = self._unparsable = 0

    def _is_first(self, batch: Batch) -> list[bool]:
        """A text that doesn't parse is a page of its own."""
        forms = batch.normalized if self._trust else batch.sure
        add = self._marks.add
        firsts = [
            not add(digest(form or source), NORMALIZED)
            for form, source in zip(forms, batch.sources, strict=True)
        ]
        self._kept += sum(firsts)
        self._unparsable += sum(firsts[at] for at in batch.invalid if not forms[at])
        return firsts

    def sources(self) -> Iterator[list[str]]:
        return (
            list(compress(batch.sources, self._is_first(batch))) for batch in self._report.batches()
        )

    def rows(self) -> Iterator[list[Row]]:
        return (
            list(compress(rows, self._is_first(batch)))
            for batch, rows in self._report.rows_by_batch()
        )

    def summary(self) -> str:
        counts = self._report.counts
        line = f"Kept {self._kept:,} and removed {counts['urls'] - self._kept:,}."
        more = self._kept - self._unparsable - counts["distinct/normalized"]
        return line if self._trust else f"{line} --trust-guesses would remove {more:,} more."
