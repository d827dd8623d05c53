"""Writing a report as text, CSV or JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import compress, count
from json.encoder import encode_basestring_ascii as _json_text
from operator import not_
from typing import NamedTuple, TextIO
from urllib.parse import quote

from ..url.display import printable
from .report import Basics, Report, Rows

_PLAIN = ("False", "True")
_JSON = ("false", "true")
_VALID_IN_COLOUR = ("\x1b[1;31mFalse\x1b[0m", "\x1b[32mTrue\x1b[0m")
_UNIQUE_IN_COLOUR = ("\x1b[33mFalse\x1b[0m", "\x1b[32mTrue\x1b[0m")
_FORMULA_STARTS = ("=", "+", "-", "@")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


class MoreColumns(NamedTuple):
    """Columns to put after a report's own. ``cells`` gives those of one row after another."""

    names: Sequence[str]
    cells: Iterator[Sequence[str | int | None]]


def _five_lines(basics: Basics, colour: bool) -> list[list[str]]:
    """Columns of text. Each URL's lines are its pieces from all columns, one after another."""
    sources, valid, canonicals, source_unique, canonical_unique = basics
    valid_is, unique_is = (_VALID_IN_COLOUR, _UNIQUE_IN_COLOUR) if colour else (_PLAIN, _PLAIN)
    middles = [f"\nValid: {valid_is[True]}\nCanonical: "] * len(sources)
    for at in compress(count(), map(not_, valid)):
        middles[at] = f"\nValid: {valid_is[False]}\nCanonical:{canonicals[at] and ' '}"
    ends = [
        [f"\nSource unique: {a}\nCanonicalized URL unique: {b}\n" for b in unique_is]
        for a in unique_is
    ]
    return [
        ["Source: "] * len(sources),
        sources,
        middles,
        canonicals,
        [ends[a][b] for a, b in zip(source_unique, canonical_unique, strict=True)],
    ]


def _joined(columns: list[list[str]]) -> str:
    pieces = [""] * (len(columns) * len(columns[0]))
    for at, column in enumerate(columns):
        pieces[at :: len(columns)] = column
    return "".join(pieces)


def write_text(report: Report, out: TextIO, colour: bool) -> None:
    for batch in report.batches():
        basics = report.basics(batch)
        for at in batch.irregular:
            batch.sources[at] = printable(batch.sources[at])
            batch.canonicals[at] = printable(batch.canonicals[at])
        out.write(_joined(_five_lines(basics, colour)))


def write_explained(batches: Iterable[Rows], out: TextIO, colour: bool) -> None:
    for rows in batches:
        rows.change_texts(printable, rows.irregular())
        explanations = [
            f"Doesn't parse: {error}\n\n"
            if error
            else f"Cleaned: {cleaned}\nNormalized: {normalized}\nRules: {_rules_in_text(rules)}\n"
            f"First with this form: URL {first}, {'this one' if first == number else origin}\n\n"
            for cleaned, normalized, rules, error, number, first, origin in zip(
                *rows[5:12], strict=True
            )
        ]
        out.write(_joined([*_five_lines(rows[:5], colour), explanations]))


@lru_cache(maxsize=1024)
def _rules_in_text(rules: tuple[str, ...]) -> str:
    return printable(", ".join(rules)) or "none"


def write_list(batches: Iterable[list[str]], out: TextIO) -> None:
    """One URL a line, fit to be read again: control characters become escapes."""
    for urls in batches:
        out.write(
            "".join(
                [f"{url if url.isprintable() else _CONTROL.sub(_quoted, url)}\n" for url in urls]
            )
        )


def _quoted(match: re.Match[str]) -> str:
    char = match[0]
    if char in "\t\r\n":
        return ""
    return f"%{ord(char) & 0xFF:02X}" if "\ud800" <= char <= "\udfff" else quote(char)


def write_csv(batches: Iterable[Rows], out: TextIO, more: MoreColumns | None = None) -> None:
    """The ``csv`` module would take as long as all the rest of the report."""
    out.write(",".join([*Rows._fields[:-1], *(more.names if more else ())]) + "\n")
    for rows in batches:
        texts = zip(rows.is_irregular, rows.source, rows.normalized, rows.first_source, strict=True)
        is_odd = [odd or "," in a or "," in b or "," in c for odd, a, b, c in texts]
        rows.change_texts(_csv_cell, compress(count(), is_odd))
        lines = [
            f"{source},{_PLAIN[valid]},{canonical},{_PLAIN[a]},{_PLAIN[b]},{cleaned},{normalized},"
            f"{_rules_in_csv(rules)},{error},{number},{first},{origin}\n"
            for source, valid, canonical, a, b, cleaned, normalized, rules, error, number, first, origin, _
            in zip(*rows, strict=True)
        ]  # fmt: skip
        if more:
            lines = [
                ",".join([line[:-1], *(_csv_cell(str(cell)) if cell else "" for cell in cells)])
                + "\n"
                for line, cells in zip(lines, more.cells, strict=False)
            ]
        out.write("".join(lines))


def _csv_cell(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running the cell as a formula."""
    text = "'" * text.startswith(_FORMULA_STARTS) + printable(text)
    return '"' + text.replace('"', '""') + '"' if "," in text or '"' in text else text


@lru_cache(maxsize=1024)
def _rules_in_csv(rules: tuple[str, ...]) -> str:
    """A user's rule is given in words, so there a space wouldn't tell where it ends."""
    return _csv_cell(("; " if " " in "".join(rules) else " ").join(rules))


def write_json_lines(batches: Iterable[Rows], out: TextIO, more: MoreColumns | None = None) -> None:
    """Escapes only the texts that need it, which is many times quicker than encoding a dict."""
    for rows in batches:
        rows.change_texts(lambda text: _json_text(text)[1:-1], rows.irregular())
        lines = [
            f'{{"source": "{source}", "valid": {_JSON[valid]}, "canonical": "{canonical}", '
            f'"source_unique": {_JSON[a]}, "canonical_unique": {_JSON[b]}, "cleaned": "{cleaned}", '
            f'"normalized": "{normalized}", "rules": {_rules_in_json(rules)}, "error": null, '
            f'"number": {number}, "first_number": {first}, "first_source": "{origin}"}}\n'
            for source, valid, canonical, a, b, cleaned, normalized, rules, _, number, first, origin, _
            in zip(*rows, strict=True)
        ]  # fmt: skip
        for at in compress(count(), rows.error):
            lines[at] = _with_error(lines[at], rows.error[at])
        if more:
            lines = [
                f"{line[:-2]}, {json.dumps(dict(zip(more.names, cells, strict=True)))[1:]}\n"
                for line, cells in zip(lines, more.cells, strict=False)
            ]
        out.write("".join(lines))


def _with_error(line: str, error: str) -> str:
    """A text that doesn't parse has null for its forms."""
    for name in ("canonical", "cleaned", "normalized"):
        line = line.replace(f'"{name}": ""', f'"{name}": null')
    return line.replace('"error": null', f'"error": "{error}"')


_rules_in_json = lru_cache(maxsize=1024)(json.dumps)
