"""Reading JSON Lines and JSON feeds."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from .columns import not_found, pick
from .source import MAX_RECORD, TOO_LONG, InputError, Source


def read_json_lines(source: Source, column: str | None) -> Iterator[list[str]]:
    def batches() -> Iterator[list[Any]]:
        number = 0
        for lines in source.lines():
            records = []
            for line in lines:
                number += 1
                if text := line.strip(" \t\ufeff\x1a"):
                    try:
                        records.append(json.loads(text))
                    except (ValueError, RecursionError) as error:
                        raise InputError(
                            f"line {number} is not JSON: {getattr(error, 'msg', error)}"
                        ) from None
            yield records

    return _urls(batches(), source, column)


def read_json(source: Source, column: str | None) -> Iterator[list[str]]:
    import ijson  # Only this format needs it.

    def batches() -> Iterator[list[Any]]:
        texts = source.text()
        first = next(texts).lstrip()
        if not first and not any(text.strip() for text in texts):
            return
        records = ijson.sendable_list()
        # Scrapy appends to a feed by starting another list after the first.
        parser = ijson.items_coro(
            records, "item" if first.startswith("[") else "", multiple_values=True, use_float=True
        )
        pending = 0
        try:
            for text in filter(None, chain([first], texts)):
                parser.send(text.encode("utf-8"))
                pending = 0 if records else pending + len(text)
                if pending > MAX_RECORD:
                    raise InputError(f"a record is too long: {TOO_LONG}")
                yield [*_unwrapped(records, column)]
                records.clear()
            parser.close()
        except ijson.JSONError as error:
            raise InputError(f"broken JSON: {str(error).splitlines()[0]}") from None
        except UnicodeError:
            raise InputError("broken JSON: it doesn't decode") from None
        yield [*_unwrapped(records, column)]

    return _urls(batches(), source, column)


def _unwrapped(records: Iterable[Any], column: str | None) -> Iterator[Any]:
    """``{"items": [...]}`` stands for its items."""
    for record in records:
        wraps = isinstance(record, dict) and isinstance(record.get("items"), list)
        if wraps and pick(list(record), column) is None:
            yield from record["items"]
        else:
            yield record


def _urls(batches: Iterable[list[Any]], source: Source, column: str | None) -> Iterator[list[str]]:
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
