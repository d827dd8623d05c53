"""Keeping the first URL of each page."""

from collections.abc import Iterator
from itertools import chain, compress

from ..store.flags import FlagTable, digest
from ..url.builtin import keeps_fragment
from ..url.parts import InvalidURL, split_key
from .report import Report, Rows
from .tally import Batch

_BY_SURE_RULES, _BY_GUESSES = 1 << 4, 1 << 5


class Deduper:
    """Says which of a finished, detailed report's URLs are the first of their page."""

    def __init__(self, report: Report, trust_guesses: bool) -> None:
        self._report = report
        self._trust = trust_guesses
        self._marks = FlagTable()
        self._kept = self._kept_by_guesses = 0

    def _is_first(self, batch: Batch) -> list[bool]:
        # Most URLs share their normalized form with no other, and need no closer look.
        firsts = list(map(bool, batch.is_unique["normalized"]))
        self._kept_by_guesses += sum(firsts)
        for at in batch.repeated():
            sure, guessed = self._pages(batch.sources[at])
            by_guesses = not self._marks.add(digest(guessed), _BY_GUESSES) & _BY_GUESSES
            by_sure_rules = not self._marks.add(digest(sure), _BY_SURE_RULES) & _BY_SURE_RULES
            firsts[at] = by_guesses if self._trust else by_sure_rules
            self._kept_by_guesses += by_guesses
        self._kept += sum(firsts)
        return firsts

    def _pages(self, source: str) -> tuple[str, str]:
        """Names for a URL's page by the sure rules, and by the guesses too."""
        normalizer = self._report.normalizer
        try:
            exact, sure, guessed = normalizer.keys(source)
        except InvalidURL:  # A text that doesn't parse is a page of its own.
            return source, source
        if "#" in source:
            fragment = split_key(normalizer.clean(source))[2]
            if "#" not in exact and keeps_fragment(fragment, "routes"):
                sure, guessed = sure + fragment, guessed + fragment
        # A name such as "sid" may pick the page, so dropping it is a guess.
        generic = [one for one in normalizer.listed(exact) if one.generic] if sure != exact else []
        return sure + "".join(f" {one.name}={one.value}" for one in generic), guessed

    def firsts(self) -> Iterator[bool]:
        return chain.from_iterable(map(self._is_first, self._report.batches()))

    def sources(self) -> Iterator[list[str]]:
        return (
            list(compress(batch.sources, self._is_first(batch))) for batch in self._report.batches()
        )

    def rows(self) -> Iterator[Rows]:
        return (rows.only(self._is_first(batch)) for batch, rows in self._report.rows_by_batch())

    def summary(self) -> str:
        line = f"Kept {self._kept:,} and removed {self._report.counts['urls'] - self._kept:,}."
        more = self._kept - self._kept_by_guesses
        return line if self._trust else f"{line} --trust-guesses would remove {more:,} more."
