"""Why the URLs of a list are duplicates."""

import re
from collections import Counter
from functools import lru_cache

from ...store.flags import digest
from ...url.builtin import RULES
from ...url.normalizer import Normalizer
from ...url.sites import address_of, domain_of
from ..report import Row
from .groups import Groups

EXACT = "exact repeat"
_ORDER = {name: at for at, name in enumerate(RULES)}
_ROUTE = re.compile("#[/!]")


class Duplicates:
    """Counts each URL that has the normalized form of an earlier one under exactly one cause."""

    def __init__(self, normalizer: Normalizer) -> None:
        self._explain = lru_cache(maxsize=1024)(normalizer.explain)
        self._spellings: set[bytes] = set()
        self._hosts: Counter[str] = Counter()
        self.by_cause: Counter[str] = Counter()
        self.groups = Groups()
        #: How many have a dropped fragment that looks like a script's route.
        self.routes = 0

    def add(self, rows: list[Row]) -> dict[int, str]:
        """Returns the cause of each duplicate among ``rows``, by its number."""
        duplicates = [row for row in rows if row.first_number != row.number]
        causes = {row.number: self._cause(row) for row in duplicates}
        self.by_cause.update(causes.values())
        self._hosts.update([address_of(row.normalized) for row in duplicates])
        for row in duplicates:
            self.groups.add(row.source, row.first_source, row.first_number)
            if causes[row.number] == "fragment" and _ROUTE.search(row.source + row.first_source):
                self.routes += 1
        return causes

    def _cause(self, row: Row) -> str:
        if row.source == row.first_source or (key := digest(row.source)) in self._spellings:
            return EXACT
        self._spellings.add(key)
        ours, theirs = row.rules, self._explain(row.first_source)
        telling = [rule for rule in ours + theirs if (rule in ours) != (rule in theirs)]
        # The later a rule runs, the more it takes for granted. The user's own rules run last.
        return max(
            telling or ours, key=lambda rule: _ORDER.get(rule, len(_ORDER)), default="encode"
        )

    def by_domain(self) -> Counter[str]:
        domains: Counter[str] = Counter()
        for address, count in self._hosts.items():
            domains[domain_of(address)] += count
        return domains
