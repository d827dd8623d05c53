"""Writing a report as text, CSV or JSON Lines."""

import json
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import chain, islice, repeat
from json.encoder import encode_basestring_ascii as _json_text
from typing import TextIO, cast
from urllib.parse import quote

from ..url.display import printable
from .report import Basics, Report, Row

_PLAIN = ("False", "True")
_JSON = ("false", "true")
_VALID_IN_COLOUR = ("\x1b[1;31mFalse\x1b[0m", "\x1b[32mTrue\x1b[0m")
_UNIQUE_IN_COLOUR = ("\x1b[33mFalse\x1b[0m", "\x1b[32mTrue\x1b[0m")
_FORMULA_STARTS = ("=", "+", "-", "@")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def _five_lines(basics: Basics, colour: bool) -> list[Iterable[str]]:
    """Columns of text. Each URL's lines are its pieces from all columns, one after another."""
    sources, valid, canonicals, source_unique, canonical_unique = basics
    valid_is, unique_is = (_VALID_IN_COLOUR, _UNIQUE_IN_COLOUR) if colour else (_PLAIN, _PLAIN)
    middles = [[f"\nValid: {word}\nCanonical:{gap}" for word in valid_is] for gap in ("", " ")]
    ends = [
        [f"\nSource unique: {a}\nCanonicalized URL unique: {b}\n" for b in unique_is]
        for a in unique_is
    ]
    return [
        repeat("Source: "),
        sources,
        [
            middles[1 if form else 0][is_valid]
            for form, is_valid in zip(canonicals, valid, strict=True)
        ],
        canonicals,
        [ends[a][b] for a, b in zip(source_unique, canonical_unique, strict=True)],
    ]


def _joined(columns: list[Iterable[str]]) -> str:
    return "".join(chain.from_iterable(zip(*columns, strict=False)))


def write_text(report: Report, out: TextIO, colour: bool) -> None:
    for batch in report.batches():
        basics = report.basics(batch)
        for at in batch.irregular:
            batch.sources[at] = printable(batch.sources[at])
            batch.canonicals[at] = printable(batch.canonicals[at])
        out.write(_joined(_five_lines(basics, colour)))


def write_explained(batches: Iterable[list[Row]], out: TextIO, colour: bool) -> None:
    for rows in filter(None, batches):
        rows = [row if _is_plain(row) else _with_texts(printable, row) for row in rows]
        columns = _five_lines(cast(Basics, tuple(islice(zip(*rows, strict=True), 5))), colour)
        out.write(_joined([*columns, map(_explanation, rows)]))


def _is_plain(row: Row) -> bool:
    """Whether each of the row's URLs starts with a scheme and has no control character."""
    return row.valid and row.first_number == row.number and row.source.isprintable()


def _with_texts(change: Callable[[str], str], row: Row) -> Row:
    return Row._make([change(cell) if isinstance(cell, str) else cell for cell in row])


def _explanation(row: Row) -> str:
    cleaned, normalized, rules, error, number, first_number, first_source = row[5:]
    if error:
        return f"Doesn't parse: {error}\n\n"
    return (
        f"Cleaned: {cleaned}\nNormalized: {normalized}\nRules: {_rules_in_text(rules)}\n"
        f"First with this form: URL {first_number}, "
        f"{'this one' if first_number == number else first_source}\n\n"
    )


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


def write_csv(batches: Iterable[list[Row]], out: TextIO) -> None:
    out.write(",".join(Row._fields) + "\n")
    for rows in batches:
        out.write("".join(map(_csv_line, rows)))


def _csv_line(row: Row) -> str:
    """The ``csv`` module would take as long as all the rest of the report."""
    if not _is_plain(row) or "," in row.source or "," in row.normalized or '"' in row.source:
        row = _with_texts(_csv_cell, row)
    source, valid, canonical, a, b, cleaned, normalized, rules, error, number, first, origin = row
    return (
        f"{source},{_PLAIN[valid]},{canonical},{_PLAIN[a]},{_PLAIN[b]},{cleaned},{normalized},"
        f"{_rules_in_csv(rules)},{error},{number},{first},{origin}\n"
    )


def _csv_cell(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running the cell as a formula."""
    text = "'" * text.startswith(_FORMULA_STARTS) + printable(text)
    return '"' + text.replace('"', '""') + '"' if "," in text or '"' in text else text


@lru_cache(maxsize=1024)
def _rules_in_csv(rules: tuple[str, ...]) -> str:
    """A user's rule is given in words, so there a space wouldn't tell where it ends."""
    return _csv_cell(("; " if " " in "".join(rules) else " ").join(rules))


def write_json_lines(batches: Iterable[list[Row]], out: TextIO) -> None:
    for rows in batches:
        out.write("".join(map(_json_line, rows)))


def _json_line(row: Row) -> str:
    """Encodes only the texts, which is several times quicker than encoding a dict."""
    source, valid, canonical, a, b, cleaned, normalized, rules, error, number, first, origin = row
    text = _json_text(source)
    if error:
        canonical = cleaned = normalized = "null"
    else:
        canonical = text if canonical == source else _json_text(canonical)
        cleaned = text if cleaned == source else _json_text(cleaned)
        normalized = text if normalized == source else _json_text(normalized)
    return (
        f'{{"source": {text}, "valid": {_JSON[valid]}, "canonical": {canonical}, '
        f'"source_unique": {_JSON[a]}, "canonical_unique": {_JSON[b]}, "cleaned": {cleaned}, '
        f'"normalized": {normalized}, "rules": {_rules_in_json(rules)}, '
        f'"error": {_json_text(error) if error else "null"}, "number": {number}, '
        f'"first_number": {first}, "first_source": {text if origin == source else _json_text(origin)}}}\n'
    )


_rules_in_json = lru_cache(maxsize=1024)(json.dumps)
