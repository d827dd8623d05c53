"""What the log says when a crawl closes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from ..report.verdicts import Verdict, verdict_lines
from ..url.display import printable
from ..url.rule import Rule
from ..url.sites import by_domain

_ORDER = (
    "urls", "valid", "invalid", "distinct", "unique", "filtered", "released", "saved",
    "postponed", "skippable", "checks", "new", "thin", "duplicates", "duplicate_items",
    "duplicate_starts", "endless", "trap",
)  # fmt: skip
_DOMAINS = 5
_VERDICTS = 100
_UNMATCHED = 20


def closing_report(totals: Mapping[str, int], hosts: Counter[str], verdicts: list[Verdict]) -> str:
    """A few sentences first, then the counters, and then what each site showed."""
    domains = by_domain(+hosts)
    names = [name for group in _ORDER for name in sorted(totals) if name.partition("/")[0] == group]
    lines = [*_summary(Counter(totals)), *(f"  {name:<28}{totals[name]:>12,}" for name in names)]
    if domains:
        lines.append("Domains with most duplicates:")
        lines += [f"  {name:<28}{count:>12,}" for name, count in domains.most_common(_DOMAINS)]
    lines += verdict_lines(verdicts[:_VERDICTS])
    if len(verdicts) > _VERDICTS:
        lines.append(f"  and {len(verdicts) - _VERDICTS:,} more")
    return "\n".join(map(printable, lines))


def _summary(totals: Counter[str]) -> Iterator[str]:
    yield (
        f"The crawl got {_counted(totals['new'], 'page')} with new content, "
        f"{_counted(totals['thin'], 'thin page')} and {_counted(totals['duplicates'], 'duplicate')}."
    )
    if totals["saved"]:
        yield f"It saved {_counted(totals['saved'], 'download')} that stock Scrapy would have made."
    else:
        yield "It found no download to save."
    if totals["postponed"]:
        yield f"It postponed {_counted(totals['postponed'], 'request')}, so that new content came first."
    skippable, starts = totals["skippable"], totals["duplicate_starts"]
    if starts > skippable:
        yield f"URLCANON_DEDUPE_START = True would have saved {_counted(starts, 'start request')}."
    elif skippable:
        yield f'URLCANON_LEARN="apply" would have skipped {_counted(skippable, "request")} that it sent.'
        if new := totals["skippable/new"]:
            yield f"At least {new:,} of those gave a new page after all, which it would have missed."
        else:
            yield "None of those gave a new page, so it would have missed nothing."


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def unmatched_rules_message(rules: Iterable[Rule]) -> str:
    lines = [printable(f"  {rule.site}: {rule}") for rule in rules]
    more = [f"  and {len(lines) - _UNMATCHED:,} more"] * (len(lines) > _UNMATCHED)
    return "\n".join(["These rules of yours matched no request:", *lines[:_UNMATCHED], *more])
