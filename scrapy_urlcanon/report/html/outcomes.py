"""What became of each of a crawl's requests."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...url.normalizer import Normalizer
from ...url.parts import InvalidURL
from .answers import Answer
from .table import Entry, Status, Table, validity

#: A URL, what became of it, and the rule that did it.
Note = tuple[str, str, str]

#: For each outcome: its filter in the table, its badge, and the badge's CSS class.
OUTCOMES = {
    "fetched": ("Fetched", "fetched", "good"),
    "repeat": ("Repeats", "repeat", "quiet"),
    "dropped": ("Dropped", "dropped", "accent"),
    "skipped": ("Skipped", "skipped", "violet"),
    "unfetched": ("Not fetched", "not fetched", "warn"),
}
_STATUS_WORDS = {0: "failed"} | dict.fromkeys((301, 302, 303, 307, 308), "redirected")


class Fate(NamedTuple):
    outcome: str = "unfetched"
    rule: str = ""
    was_postponed: bool = False
    #: The HTTP status, 0 for a failed download, or None where there was no download.
    status: int | None = None
    #: The URL that gave the same content earlier.
    duplicate_of: str = ""


class Kind(NamedTuple):
    """All that a request's status depends on."""

    outcome: str
    rule: str
    was_postponed: bool
    status: int | None
    same_content: bool
    reasons: tuple[str, ...]
    parses: bool


def outcomes(
    table: Table, normalizer: Normalizer, notes: Iterable[Note], answers: Iterable[Answer]
) -> Iterator[tuple[Kind, int, str]]:
    """For each row: its kind, the row that the crawl took it to duplicate, and its sure form."""
    fates = _fates(table, notes, answers)
    by_stock_key: dict[str, int] = {}
    by_sure_key: dict[str, int] = {}
    keys = {url: _keys(normalizer, url) for url in table.numbers}
    for row, by_guesses in zip(table.rows, table.firsts(), strict=True):
        stock, sure = keys[row.url]
        fate, first = Fate("repeat"), table.numbers[row.url]
        if first == row.number:
            earlier = by_stock_key.setdefault(stock, first)
            twin = by_sure_key.setdefault(sure, first)
            fate = fates.get(row.url, Fate() if earlier == first else Fate("repeat"))
            # A guess may have been refuted, so a common normalized form alone makes no duplicate.
            first = {
                "repeat": earlier,
                "dropped": twin,
                "skipped": by_guesses,
                "fetched": table.numbers.get(fate.duplicate_of, 0),
            }.get(fate.outcome, 0)
        yield _kind(fate, row), 0 if first == row.number else first, sure


def _keys(normalizer: Normalizer, url: str) -> tuple[str, str]:
    """The URL as stock Scrapy compares it, and after the sure rules."""
    try:
        return normalizer.keys(url)[:2]
    except InvalidURL:
        return url, url


def _kind(fate: Fate, row: Entry) -> Kind:
    return Kind(*fate[:4], bool(fate.duplicate_of), row.reasons, bool(row.normalized))


def _fates(table: Table, notes: Iterable[Note], answers: Iterable[Answer]) -> dict[str, Fate]:
    fates: dict[str, Fate] = {}
    for url, outcome, rule in notes:
        if url in table.numbers:
            old, postponed = fates.get(url, Fate()), outcome == "postponed"
            outcome = "unfetched" if postponed else outcome
            fates[url] = Fate(outcome, rule or old.rule, postponed or old.was_postponed)
    for url, status, _, duplicate_of in answers:
        if url in table.numbers:
            other = duplicate_of if duplicate_of and duplicate_of != url else ""
            old = fates.get(url, Fate("fetched"))
            if old.outcome == "fetched":
                fates[url] = old._replace(status=status, duplicate_of=other or old.duplicate_of)
    return fates


def describe(kind: Kind) -> Status:
    base = validity(kind.reasons, kind.parses)
    name, word, tone = OUTCOMES[kind.outcome]
    badges, filters = [(word, tone)], [name]
    if kind.status is not None and kind.status != 200:
        badges.append((_STATUS_WORDS.get(kind.status, f"status {kind.status}"), "quiet"))
    if kind.was_postponed:
        badges.append(("was postponed", "warn"))
        filters.append("Postponed")
    relation = "Repeat of" if kind.outcome == "repeat" else "Duplicate of"
    if kind.same_content:
        relation = "Same content as"
        filters.append("Same content")
    if kind.rule:
        filters.append(f"Rule: {kind.rule}")
    detail = "; ".join(filter(None, (kind.rule, base.detail)))
    return Status(badges + base.badges, relation, detail, filters + base.filters)
