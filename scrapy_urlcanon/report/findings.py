"""What the HTML report says of a whole list, gathered in one pass over its rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote_plus

from ..seen.marks import NORMALIZED, MemoryMarks, digest
from ..seen.repeats import digests
from ..url.parts import split_key
from ..url.rules import RULES
from ..url.sites import address_of, domain_of
from .report import Report, Row

EXACT = "exact repeat"
TABLE_ROWS = 2000
_ORDER = [*RULES, "learned"]
_SPELLINGS = 5
_MAX_PARAMS = 30


@dataclass
class Group:
    """URLs with one normalized form."""

    size: int
    normalized: str = ""
    #: Its first few spellings, and how often each occurs.
    spellings: Counter[str] = field(default_factory=Counter)


class Multiplier(NamedTuple):
    domain: str
    name: str
    #: URLs that differ from an earlier one in this parameter's value alone.
    extra: int
    example: str


class Findings:
    def __init__(self, report: Report, batches: Iterable[list[Row]]) -> None:
        self._explain = report.normalizer.explain
        self._groups = {key: Group(size) for key, size in report.repeats["normalized"].largest}
        self._marks = MemoryMarks()
        self._hosts: Counter[str] = Counter()
        self._extra: Counter[tuple[str, str]] = Counter()
        self._examples: dict[tuple[str, str], str] = {}
        self._samples: dict[str, list[Row]] = defaultdict(list)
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
            group.normalized = row.normalized
            group.spellings[row.source] += 1
        if row.error:
            self.errors[row.error] += 1
        elif repeats:
            self._hosts[address_of(row.normalized)] += 1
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
            if self._marks.add(digest(f"{head}?{'&'.join(pairs)}"), NORMALIZED):
                key = address_of(head), name
                self._extra[key] += 1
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
        extra: Counter[tuple[str, str]] = Counter()
        examples: dict[tuple[str, str], str] = {}
        for (address, name), count in self._extra.items():
            key = domain_of(address), unquote_plus(name)
            extra[key] += count
            examples.setdefault(key, self._examples[address, name])
        return [Multiplier(*key, count, examples[key]) for key, count in extra.most_common()]

    def table(self) -> list[Row]:
        """Every row of a short list. Of a long one, the first of each kind in equal shares."""
        ranked = [(at, row) for sample in self._samples.values() for at, row in enumerate(sample)]
        chosen = sorted(ranked, key=lambda item: item[0])[:TABLE_ROWS]
        return sorted((row for _, row in chosen), key=lambda row: row.number)
