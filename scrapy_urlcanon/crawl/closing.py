"""What the log says when a crawl closes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from ..report.verdicts import Verdict, verdict_lines
from ..url.display import printable
from ..url.rule import Rule
from ..url.sites import by_domain

_ORDER = (
    "urls", "valid", "invalid", "distinct", "unique", "filtered", "released", "saved",
    "postponed", "skippable", "checks", "repeats", "duplicates", "duplicate_items", "endless",
)  # fmt: skip
_DOMAINS = 5
_VERDICTS = 100
_UNMATCHED = 20


def closing_table(totals: Mapping[str, int], hosts: Counter[str], verdicts: list[Verdict]) -> str:
    domains = by_domain(+hosts)
    names = [name for group in _ORDER for name in sorted(totals) if name.partition("/")[0] == group]
    lines = [f"  {name:<28}{totals[name]:>12,}" for name in names]
    if domains:
        lines.append("Domains with most duplicates:")
        lines += [f"  {name:<28}{count:>12,}" for name, count in domains.most_common(_DOMAINS)]
    lines += verdict_lines(verdicts[:_VERDICTS])
    if len(verdicts) > _VERDICTS:
        lines.append(f"  and {len(verdicts) - _VERDICTS:,} more")
    return "\n".join(map(printable, [*lines, *_account(totals)]))


def _account(totals: Mapping[str, int]) -> Iterator[str]:
    postponed, skippable = totals.get("postponed", 0), totals.get("skippable", 0)
    if postponed:
        yield f"{postponed:,} requests were postponed because they looked like duplicates."
    if skippable:
        new = totals["skippable/new"]
        yield f'URLCANON_LEARN="apply" would have skipped {skippable:,} requests that were fetched.'
        yield (
            f"{new:,} of those gave a new page after all, which it would have missed."
            if new
            else "None of those gave a new page, so it would have missed nothing."
        )


def unmatched_rules_message(rules: Iterable[Rule]) -> str:
    lines = [printable(f"  {rule.site}: {rule}") for rule in rules]
    more = [f"  and {len(lines) - _UNMATCHED:,} more"] * (len(lines) > _UNMATCHED)
    return "\n".join(["These rules of yours matched no request:", *lines[:_UNMATCHED], *more])
