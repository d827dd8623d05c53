"""Writing a report as one self-contained page."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from html import escape
from importlib.resources import files
from string import Template
from typing import TextIO

from ..url.builtin import RULES
from ..url.display import printable, redact
from .findings import Findings, Group, Multiplier
from .report import Report, Row
from .tally import UNPARSABLE

_BARS = 10
_GROUPS = 10
_MULTIPLIERS = 12
_LONGEST = 200
_ROUTES = (
    "{:,} duplicates have a fragment like <code>#/…</code> or <code>#!…</code>, which may pick the page in a "
    'browser. <code>URLCANON_KEEP_FRAGMENTS = "routes"</code> keeps them apart.'
)
_PIECES = re.compile(r"[^\W_]+|.", re.DOTALL)
# Names that seldom choose what a page shows. The snippet comments out all others.
_LIKELY_NOISE = re.compile(
    r"sort\w*|order(?:_?by)?|referr?er|return_?(?:to|url)|\w*sess\w*", re.IGNORECASE
)


def write_html(report: Report, rows: Iterable[list[Row]], out: TextIO) -> None:
    findings, counts = Findings(report, rows), report.counts
    reasons = findings.errors + Counter(
        {name.partition("/")[2]: n for name, n in counts.items() if name.startswith("invalid/")}
    )
    del reasons[UNPARSABLE]
    style, script, page = (
        files(__package__).joinpath(f"page.{kind}").read_text("utf-8")
        for kind in ("css", "js", "html")
    )
    table = findings.table()
    shown = f"All {len(table):,} URLs."
    if len(table) < counts["urls"]:
        shown = (
            f"Shows {len(table):,} of {counts['urls']:,} URLs: the first invalid ones, duplicates and others, "
            f"in equal shares. {counts['urls'] - len(table):,} are left out; a CSV report has them all."
        )
    totals = {
        "URLs": counts["urls"],
        "valid": counts["valid"],
        "invalid": counts["invalid"],
        "distinct once normalized": counts["distinct/normalized"],
        "duplicates": findings.by_rule.total(),
    }
    out.write(
        Template(page).substitute(
            style=style,
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            totals="".join(
                f"<div><dt>{name}</dt><dd>{n:,}</dd></div>" for name, n in totals.items()
            ),
            reasons=_chart(reasons, "Every URL is valid."),
            by_rule=_chart(findings.by_rule, "No duplicates."),
            by_domain=_chart(findings.by_domain(), "No duplicates."),
            verdicts="",
            routes=_note(_ROUTES.format(findings.routes)) if findings.routes else "",
            groups="".join(map(_group, findings.groups[:_GROUPS])) or _note("No duplicates."),
            multipliers=_multipliers(findings.multipliers()),
            shown=shown,
            longest=_LONGEST,
            rows="\n".join(map(_row, table)),
        )
    )


def _short(text: str) -> str:
    text = redact(text)
    return printable(text[:_LONGEST]) + "…" * (len(text) > _LONGEST)


def _text(text: str) -> str:
    return escape(_short(text))


def _note(text: str) -> str:
    return f'<p class="note">{text}</p>'


def _more(count: int) -> str:
    return _note(f"And {count:,} more, left out.") if count > 0 else ""


def _chart(counts: Counter[str], if_empty: str) -> str:
    top = counts.most_common(_BARS)
    bars = []
    for name, count in top:
        rule = RULES.get(name)
        guess = ' <span class="tag guess">guess</span>' if rule and rule.kind == "guess" else ""
        hint = f"<small>{escape(rule.summary.partition('. ')[0])}</small>" if rule else ""
        bars.append(
            f"<li><span>{_text(name)}{guess}</span><b>{count:,}</b>"
            f'<i style="width:{max(count / top[0][1], 0.01):.1%}"></i>{hint}</li>'
        )
    return (
        f'<ol class="bars">{"".join(bars)}</ol>{_more(len(counts) - _BARS)}'
        if top
        else _note(if_empty)
    )


def _marked(spelling: str, shortest: str) -> str:
    """A spelling, with what sets it apart from the shortest one marked."""
    ours, theirs = (_PIECES.findall(_short(text)) for text in (spelling, shortest))
    html = []
    for action, start, end, other_start, other_end in SequenceMatcher(
        None, ours, theirs, False
    ).get_opcodes():
        text = escape("".join(ours[start:end]))
        if action == "insert":
            html.append(
                f'<ins title="missing here">{escape("".join(theirs[other_start:other_end]))}</ins>'
            )
        else:
            html.append(text if action == "equal" else f"<mark>{text}</mark>")
    return "".join(html)


def _group(group: Group) -> str:
    shortest = min(group.spellings, key=len)
    items = [
        f"<li><b>{count:,}×</b><code>{_marked(spelling, shortest)}</code></li>"
        for spelling, count in group.spellings.items()
    ]
    if rest := group.size - group.spellings.total():
        items.append(f'<li><b>{rest:,}×</b><span class="note">in other spellings</span></li>')
    title = f"<h3><b>{group.size:,}×</b><code>{_text(shortest)}</code></h3>"
    return f'<div class="group">{title}<ul>{"".join(items)}</ul></div>'


def _table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head = "".join(f'<th scope="col">{header}</th>' for header in headers)
    body = "".join(
        "<tr>"
        + "".join(f'<td data-label="{h}">{cell}</td>' for h, cell in zip(headers, row, strict=True))
        + "</tr>"
        for row in rows
    )
    return f'<table class="facts"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'


def _multipliers(multipliers: list[Multiplier]) -> str:
    top = multipliers[:_MULTIPLIERS]
    if not top:
        return _note("No two URLs differ in one parameter alone.")
    rows = [
        (
            f"<code>{_text(m.name)}</code>",
            _text(m.domain),
            f"{m.pages:,}",
            f"{m.extra:,}",
            f"<code>{_text(m.example)}</code>",
        )
        for m in top
    ]
    lines = ["URLCANON_SITES = {"]
    for domain in dict.fromkeys(m.domain for m in top):
        lines.append(f'    {domain!a}: {{"drop_params": [')
        for name in (m.name for m in top if m.domain == domain and len(m.name) <= _LONGEST):
            lines.append(f"        {'' if _LIKELY_NOISE.fullmatch(name) else '# '}{name!a},")
        lines.append("    ]},")
    snippet = escape("\n".join([*lines, "}"]))
    advice = (
        "For <code>settings.py</code>. Keep or uncomment only what doesn’t change the page: dropping a "
        'parameter that does loses pages. A crawl with <code>URLCANON_LEARN = "suggest"</code> finds out.'
    )
    table = _table(("Parameter", "Domain", "Varies on", "Extra URLs", "Example"), rows)
    return f'{table}{_more(len(multipliers) - len(top))}{_note(advice)}<pre tabindex="0" id="snippet">{snippet}</pre>'


def _row(row: Row) -> str:
    tags = [] if row.valid else ['<span class="tag invalid">invalid</span>']
    if row.first_number != row.number:
        tags.append(f'<span class="tag guess">duplicate of {row.first_number}</span>')
    normalized = "" if row.normalized == row.source else _text(row.normalized)
    cells = (
        row.number,
        _text(row.source),
        " ".join(tags) or "ok",
        normalized,
        row.error or ", ".join(row.rules),
    )
    return "<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>"
