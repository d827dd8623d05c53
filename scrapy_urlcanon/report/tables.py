"""Reading CSV and TSV."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from .columns import not_found, pick
from .source import MAX_RECORD, InputError, Source

_DELIMITERS = "\t,;|"
#: How far down the header may stand.
_SAMPLE = 200
_BATCH = 4096
#: What spreadsheets and Markdown put below a table.
_FOOTERS = frozenset(["total", "totals", "total:", "subtotal", "grand total", "```"])


class Layout(NamedTuple):
    delimiter: str
    #: The rows to skip, the URL's column, and how many cells a row may have.
    skip: int
    column: int
    width: int


def read_table(source: Source, column: str | None) -> Iterator[list[str]]:
    csv.field_size_limit(MAX_RECORD)
    lines = (line + "\n" for line in chain.from_iterable(source.lines()))
    sample = list(islice(lines, _SAMPLE))
    if not "".join(sample).strip(f" \n{_DELIMITERS}"):
        return
    layout = _layout(sample, column)
    rows = csv.reader(
        chain(sample, lines), delimiter=layout.delimiter, skipinitialspace=True, strict=True
    )
    _, _, at, width = layout
    cells = []
    try:
        header = [*islice(rows, layout.skip)][-1:]
        for row in rows:
            if len(row) > width and any(cell.strip() for cell in row[width:]):
                raise csv.Error(
                    f"more cells than the header has; put quotes around cells with {layout.delimiter!r}"
                )
            if len(row) > at and row not in header and row[at].strip().lower() not in _FOOTERS:
                if "\n" in row[at] and "\n" in row[at].strip():
                    raise csv.Error("a URL spans lines; is a closing quote missing?")
                cells.append(row[at])
            if len(cells) >= _BATCH:
                yield cells
                cells = []
    except csv.Error as error:
        raise InputError(f"line {rows.line_num}: {error}") from None
    yield cells


def _is_url(cell: str) -> bool:
    return cell.strip().lower().startswith(("http://", "https://"))


def _layout(sample: list[str], column: str | None) -> Layout:
    readings = {}
    for delimiter in _DELIMITERS:
        with suppress(csv.Error):
            readings[delimiter] = list(
                csv.reader(sample, delimiter=delimiter, skipinitialspace=True)
            )
    headers: list[Layout] = []
    for delimiter, rows in readings.items():
        for number, row in enumerate(rows):
            if any(map(_is_url, row)) and any(layout.delimiter == delimiter for layout in headers):
                break
            if not any(map(_is_url, row)) and (at := pick(row, column)) is not None:
                headers.append(Layout(delimiter, number + 1, at, len(row)))
    if headers:  # A title may say "URL" too, but the header is wider.
        return max(headers, key=lambda layout: layout.width)
    return _layout_without_names(readings, column)


def _layout_without_names(readings: dict[str, list[list[str]]], column: str | None) -> Layout:
    """The delimiter is one that every row with a URL has."""

    def width(delimiter: str) -> int:
        return min((len(row) for row in readings[delimiter] if any(map(_is_url, row))), default=0)

    delimiter = max(readings, key=width, default="")
    rows = readings.get(delimiter) or [[]]
    first = next((number for number, row in enumerate(rows) if any(map(_is_url, row))), 0)
    above = [row for row in rows[:first] if any(row)]
    candidates = [at for at, cell in enumerate(rows[first]) if _is_url(cell)]
    if column is not None and column.isdecimal() and 0 < int(column) <= len(rows[first]):
        return Layout(delimiter, first, int(column) - 1, MAX_RECORD)
    if column is None and not above and len(candidates) == 1:
        return Layout(delimiter, 0, candidates[0], len(rows[first]))
    if above or not candidates:
        raise not_found(above[-1] if above else rows[0], column)
    raise not_found([str(at + 1) for at in candidates], column)
