"""What the HTML report says of a whole list, gathered in one pass over its rows."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote_plus

from ..store.flags import SOURCE, FlagTable, digest
from ..url.builtin import RULES
from ..url.parts import split_key
from ..url.sites import address_of, domain_of
from .repeats import digests
from .report import Report, Row

EXACT = "exact repeat"
TABLE_ROWS = 2000
_ORDER = [*RULES, "learned"]
_ROUTE = re.compile("#[/!]")
_SPELLINGS = 5
_MAX_PARAMS = 30


@dataclass
class Group:
    """URLs with one normalized form."""

    size: int
    #: Its first few spellings, and how often each occurs.
    spellings: Counter[str] = field(default_factory=Counter)


class Multiplier(NamedTuple):
    domain: str
    name: str
    #: How many URLs it multiplies.
    pages: int
    #: URLs that differ from an earlier one in this parameter's value alone.
    extra: int
    example: str


class Findings:
    def __init__(self, report: Report, batches: Iterable[list[Row]]) -> None:
        self._explain = report.normalizer.explain
        self._groups = {key: Group(size) for key, size in report.repeats["normalized"].largest}
        self._marks = FlagTable()
        self._hosts: Counter[str] = Counter()
        self._extra: Counter[tuple[str, str]] = Counter()
        self._pages: Counter[tuple[str, str]] = Counter()
        self._examples: dict[tuple[str, str], str] = {}
        self._samples: dict[str, list[Row]] = defaultdict(list)
        #: Duplicates whose dropped fragment looks like a script's route.
        self.routes = 0
        self.errors: Counter[str] = Counter()
        self.by_rule: Counter[str] = Counter()
        for rows in batches:
            for row, key in zip(rows, digests([row.normalized for row in rows]), strict=True):
                self._add(row, self._groups.get(key))

    def _add(self, row: Row, group: Group | None) -> None:
        repeats = row.first_number != row.number
        sample = self._samples["duplicate" if repeats else "plain" if row.valid else "invalid"]
        if len(sample) < TABLE_ROWS:
            sample.append(row)
        if group and (row.source in group.spellings or len(group.spellings) < _SPELLINGS):
            group.spellings[row.source] += 1
        if row.error:
            self.errors[row.error] += 1
        elif repeats:
            self._hosts[address_of(row.normalized)] += 1
            self.routes += (
                row.source != row.first_source
                and "fragment" in row.rules
                and bool(_ROUTE.search(row.source))
            )
            self.by_rule[self._cause(row)] += 1
        elif "?" in row.normalized:
            self._add_parameters(row.normalized)

    def _cause(self, row: Row) -> str:
        if row.source == row.first_source:
            return EXACT
        rules, others = row.rules, self._explain(row.first_source)
        telling = [rule for rule in rules + others if (rule in rules) != (rule in others)]
        # The later a rule runs, the more it takes for granted.
        return max(telling or rules or others, key=_ORDER.index, default=EXACT)

    def _add_parameters(self, url: str) -> None:
        head, query, _ = split_key(url)
        pairs = query.split("&")
        for at, pair in enumerate(pairs if len(pairs) <= _MAX_PARAMS else ()):
            name = pairs[at] = pair.partition("=")[0]
            if before := self._marks.add(digest(f"{head}?{'&'.join(pairs)}"), SOURCE):
                key = address_of(head), name
                self._extra[key] += 1
                self._pages[key] += before == SOURCE
                self._examples.setdefault(key, url)
            pairs[at] = pair

    @property
    def groups(self) -> list[Group]:
        return list(self._groups.values())

    def by_domain(self) -> Counter[str]:
        domains: Counter[str] = Counter()
        for address, count in self._hosts.items():
            domains[domain_of(address)] += count
        return domains

    def multipliers(self) -> list[Multiplier]:
        """Those that vary on most URLs first: one that varies on few tends to be an id."""
        found: dict[tuple[str, str], Multiplier] = {}
        for key, extra in self._extra.items():
            domain, name = domain_of(key[0]), unquote_plus(key[1])
            old = found.get((domain, name), Multiplier(domain, name, 0, 0, self._examples[key]))
            found[domain, name] = old._replace(
                pages=old.pages + self._pages[key], extra=old.extra + extra
            )
        return sorted(found.values(), key=lambda multiplier: (-multiplier.pages, -multiplier.extra))

    def table(self) -> list[Row]:
        """Every row of a short list. Of a long one, the first of each kind in equal shares."""
        ranked = [(at, row) for sample in self._samples.values() for at, row in enumerate(sample)]
        chosen = sorted(ranked, key=lambda item: item[0])[:TABLE_ROWS]
        return sorted((row for _, row in chosen), key=lambda row: row.number)
