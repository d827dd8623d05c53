"""Why the URLs of a list are duplicates."""

import re
from collections import Counter
from functools import lru_cache

from ...store.flags import digest
from ...url.builtin import RULES
from ...url.sites import address_of, by_domain
from ..report import Report
from ..tally import Batch
from .groups import Groups

EXACT = "exact duplicate"
_ORDER = {name: at for at, name in enumerate(RULES)}
_ROUTE = re.compile("#[/!]")


class Duplicates:
    """Counts each URL that has the normalized form of an earlier one under exactly one cause."""

    def __init__(self, report: Report) -> None:
        self._explain = lru_cache(maxsize=1024)(report.normalizer.explain)
        self._count = 0
        self._firsts: dict[bytes, tuple[int, str]] = {}
        self._spellings: set[bytes] = set()
        self._hosts: Counter[str] = Counter()
        self.by_cause: Counter[str] = Counter()
        self.groups = Groups()
        #: How many have a dropped fragment that looks like a script's route.
        self.routes = 0

    def add(self, batch: Batch) -> dict[int, str]:
        """Takes the report's batches in order. Returns each duplicate's cause, by its number."""
        causes = {}
        for at in batch.repeated():
            number, url, form = self._count + at + 1, batch.sources[at], batch.normalized[at]
            first_number, first = self._firsts.setdefault(digest(form), (number, url))
            if form and first_number != number:
                cause = causes[number] = self._cause(url, first)
                self._hosts[address_of(form)] += 1
                self.groups.add(url, first, first_number)
                self.routes += cause == "fragment" and bool(_ROUTE.search(url + first))
        self._count += len(batch.sources)
        self.by_cause.update(causes.values())
        return causes

    def _cause(self, url: str, first: str) -> str:
        if url == first or (key := digest(url)) in self._spellings:
            return EXACT
        self._spellings.add(key)
        ours, theirs = self._explain(url), self._explain(first)
        telling = [rule for rule in ours + theirs if (rule in ours) != (rule in theirs)]
        # The later a rule runs, the more it takes for granted. The user's own rules run last.
        return max(
            telling or ours, key=lambda rule: _ORDER.get(rule, len(_ORDER)), default="encode"
        )

    def by_domain(self) -> Counter[str]:
        return by_domain(self._hosts)
