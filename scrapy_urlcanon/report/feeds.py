"""Reading JSON Lines and JSON feeds."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from .columns import not_found, pick
from .source import MAX_RECORD, TOO_LONG, InputError, Source

_BETWEEN_RECORDS = re.compile(r"[\s,\[\]\ufeff\x1a]*")


def read_json(source: Source, column: str | None) -> Iterator[list[str]]:
    return _urls((_unwrapped(records, column) for records in _records(source)), source, column)


def _records(source: Source) -> Iterator[list[Any]]:
    """One record after another: in lines, in a list, or in the several lists of an appended feed."""
    decode, skip = json.JSONDecoder().raw_decode, _BETWEEN_RECORDS.match
    text, line, open_lists = "", 1, 0
    for more in chain(source.text(), [None]):
        text += more or ""
        records, at = [], 0
        try:
            while gap := skip(text, at):
                at = gap.end()
                if gap[0] not in ("\n", ",\n"):
                    open_lists += gap[0].count("[") - gap[0].count("]")
                if at == len(text):
                    break
                record, at = decode(text, at)
                records.append(record)
        except json.JSONDecodeError as error:
            # With no line end after the fault, the rest of the record may be yet to come.
            if more is None or "\n" in text[error.pos :].rstrip():
                raise InputError(
                    f"broken JSON in line {line + error.lineno - 1}: {error.msg}"
                ) from None
        except (RecursionError, ValueError):
            raise InputError(
                "broken JSON: a record is nested too deeply or has an endless number"
            ) from None
        line += text.count("\n", 0, at)
        if len(text := text[at:]) > MAX_RECORD:
            raise InputError(f"a record is too long: {TOO_LONG}")
        yield records
    if open_lists:
        raise InputError("broken JSON: its list is not closed; is the file cut off?")


def _unwrapped(records: Iterable[Any], column: str | None) -> Iterator[Any]:
    """``{"items": [...]}`` stands for its items."""
    for record in records:
        wraps = isinstance(record, dict) and isinstance(record.get("items"), list)
        if wraps and pick(list(record), column) is None:
            yield from record["items"]
        else:
            yield record


def _urls(
    batches: Iterable[Iterable[Any]], source: Source, column: str | None
) -> Iterator[list[str]]:
    fields: tuple[str, ...] = ()
    field = None
    found = without = 0
    others: dict[str, None] = {}
    for records in batches:
        urls = []
        for value in records:
            if isinstance(value, dict):
                if tuple(value) != fields:
                    fields = tuple(value)
                    at = pick(fields, column)
                    field = None if at is None else fields[at]
                if field is None:
                    without += 1
                    others |= dict.fromkeys(fields if len(others) < 30 else ())
                    continue
                value = value[field]
            found += 1
            for url in value if isinstance(value, list) else (value,):  # Item loaders give lists.
                if url is not None:
                    urls.append(url if isinstance(url, str) else json.dumps(url))
        yield urls
    if without and not found:
        raise not_found(list(others), column)
    if without:
        source.warn(f"{without:,} of the records have no URL field")
