"""Items as evidence: which of them are equal, and which only repeat their page's URL."""

import io
import pickle
import re
import time
import uuid
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from xxhash import xxh3_64_intdigest

from .text import words_in, words_in_url

#: A time is that of the crawl if it is within this many seconds of now.
_NOW = 5
_TIME_OF_DAY = re.compile(r"[0-9]:([0-5][0-9]):([0-5][0-9])")
_LONGEST_TIME = 40
_LONGEST_ECHO = 300


class Items(NamedTuple):
    """What one response's callback has given so far."""

    #: Equal for two responses that gave equal items, in any order. 0 stands for none.
    digest: int = 0
    #: How many of them the callback hadn't given before.
    new: int = 0
    #: The fields of the first new one.
    first_new: Mapping[str, Any] | None = None


def item_digest(fields: Mapping[str, Any], urls: Collection[str]) -> int:
    """Leaves out the fields that only hold one of ``urls`` or the time of the crawl."""
    file = io.BytesIO()
    pickler = pickle.Pickler(file, protocol=5)
    pickler.fast = True  # Equal values then give equal bytes, whichever objects they share.
    try:
        pickler.dump(_content(fields, urls, time.time()))
    except Exception:  # An object's own way of being pickled can raise anything.
        return uuid.uuid4().int
    return xxh3_64_intdigest(file.getbuffer()) + 1


def _content(fields: Mapping[str, Any], urls: Collection[str], now: float) -> list[Any]:
    return [
        (name, _content(value, urls, now) if type(value) is dict else value)
        for name, value in fields.items()
        if not _is_url_or_now(
            value[0] if type(value) is list and len(value) == 1 else value, urls, now
        )
    ]


def _is_url_or_now(value: object, urls: Collection[str], now: float) -> bool:
    if isinstance(value, str):
        return value in urls or (":" in value[:_LONGEST_TIME] and _is_now(value, now))
    if isinstance(value, int | float):
        return now - _NOW < value < now + _NOW or 1000 * (now - _NOW) < value < 1000 * (now + _NOW)
    return isinstance(value, datetime) and _is_now(value.isoformat(), now)


def _is_now(text: str, now: float) -> bool:
    """Whether it has this year, and the time of day in any time zone."""
    found = len(text) <= _LONGEST_TIME and _TIME_OF_DAY.search(text)
    if not found or str(time.gmtime(now).tm_year) not in text:
        return False
    return (now - 60 * int(found[1]) - int(found[2])) % 900 < _NOW


def template_of(items: Items, url: str) -> int:
    """Equal for "Events in 2031-04" from ``?month=2031-04`` and for the next month's item.

    It is 0 unless there is one new item, which is short and has words of the URL.
    """
    if items.new != 1 or items.first_new is None:
        return 0
    values = [value for value in items.first_new.values() if value != url]
    if not all(isinstance(value, str | int | None) for value in values):
        return 0
    text, own = " ".join(map(str, values)), words_in_url(url)
    words = words_in(text) if len(text) <= _LONGEST_ECHO else []
    return hash(tuple(word for word in words if word not in own)) if own.intersection(words) else 0
