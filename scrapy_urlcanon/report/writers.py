"""Writing a report as text, CSV or JSON Lines."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from typing import TextIO
from urllib.parse import quote

from ..url.display import printable
from .report import Basics, Report, Row

_PLAIN = ("False", "True")
_VALID_IN_COLOUR = ("\x1b[1;31mFalse\x1b[0m", "\x1b[32mTrue\x1b[0m")
_UNIQUE_IN_COLOUR = ("\x1b[33mFalse\x1b[0m", "\x1b[32mTrue\x1b[0m")
_FORMULA_STARTS = ("=", "+", "-", "@")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def _five_lines(rows: list[Basics], irregular: Iterable[int], colour: bool) -> list[str]:
    for at in irregular:
        source, valid, canonical, source_unique, canonical_unique = rows[at]
        rows[at] = printable(source), valid, printable(canonical), source_unique, canonical_unique
    valid_is, unique_is = (_VALID_IN_COLOUR, _UNIQUE_IN_COLOUR) if colour else (_PLAIN, _PLAIN)
    middles = [f"\nValid: {word}\nCanonical:" for word in valid_is]
    ends = [
        [f"\nSource unique: {a}\nCanonicalized URL unique: {b}\n" for b in unique_is]
        for a in unique_is
    ]
    return [
        f"Source: {source}{middles[valid]}{canonical and ' '}{canonical}{ends[a][b]}"
        for source, valid, canonical, a, b in rows
    ]


def write_text(report: Report, out: TextIO, colour: bool) -> None:
    for batch in report.batches():
        out.write("".join(_five_lines(list(report.basics(batch)), batch.irregular, colour)))


def write_explained(batches: Iterable[list[Row]], out: TextIO, colour: bool) -> None:
    for rows in batches:
        fives = _five_lines([row[:5] for row in rows], range(len(rows)), colour)
        out.write(
            "".join([five + _explanation(row) for five, row in zip(fives, rows, strict=True)])
        )


def _explanation(row: Row) -> str:
    if row.error:
        return f"Doesn't parse: {row.error}\n\n"
    first = "this one" if row.first_number == row.number else printable(row.first_source)
    return (
        f"Cleaned: {printable(row.cleaned)}\n"
        f"Normalized: {printable(row.normalized)}\n"
        f"Rules: {', '.join(row.rules) or 'none'}\n"
        f"First with this form: URL {row.first_number}, {first}\n\n"
    )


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
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(Row._fields)
    for rows in batches:
        writer.writerows(map(_cells, rows))


def _cells(row: Row) -> Sequence[object]:
    cells = (*row[:7], " ".join(row.rules), *row[8:])
    if row.valid and row.first_number == row.number and row.source.isprintable():
        return cells  # Each text starts with a scheme.
    return [_as_text(cell) if isinstance(cell, str) else cell for cell in cells]


def _as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running the cell as a formula."""
    return "'" * cell.startswith(_FORMULA_STARTS) + printable(cell)


def write_json_lines(batches: Iterable[list[Row]], out: TextIO) -> None:
    encode = json.JSONEncoder(check_circular=False).encode
    for rows in batches:
        out.write("".join([encode(_record(row)) + "\n" for row in rows]))


def _record(row: Row) -> dict[str, object]:
    record = row._asdict()
    absent = ("canonical", "cleaned", "normalized") if row.error else ("error",)
    record.update(dict.fromkeys(absent))
    return record
