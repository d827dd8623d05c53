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
_TIME_OF_DAY = re.compile(r"([0-9]{1,2}):([0-5][0-9]):([0-5][0-9])(?:[.,][0-9]+)?")
_LONGEST_TIME = 40
_LONGEST_ECHO = 300
#: An item with this many characters has text of its own.
_TEXT = 6
#: A longer list holds data, and is not searched for URLs and times.
_SHORT_LIST = 8
#: It stands for a URL or a time. None would equal a field that is really empty.
_LEFT_OUT = ...


class Items(NamedTuple):
    """What one response's callback has given so far."""

    #: Equal for two responses that gave equal items, in any order. 0 stands for none.
    digest: int = 0
    #: How many of them the callback hadn't given before.
    new: int = 0
    #: The fields of the first new one.
    first_new: Mapping[str, Any] | None = None
    #: Whether any has text of its own. Equal items that hold only a URL say nothing of their pages.
    have_text: bool = False


class Item(NamedTuple):
    """An item less the fields that only hold its page's URL or the time of the crawl."""

    digest: int
    has_text: bool = True
    #: Whether a URL was left out, so that it may differ from an item with the same digest.
    had_url: bool = False


def item_of(fields: Mapping[str, Any], urls: Collection[str]) -> Item:
    file, texts = io.BytesIO(), list[str]()
    pickler = pickle.Pickler(file, protocol=5)
    pickler.fast = True  # Equal values then give equal bytes, whichever objects they share.
    try:
        pickler.dump(_content(fields, urls, time.time(), texts))
    except Exception:  # An object's own way of being pickled can raise anything.
        return Item(uuid.uuid4().int)
    own = [len(text) for text in texts if text not in urls]
    return Item(xxh3_64_intdigest(file.getbuffer()) + 1, sum(own) >= _TEXT, len(own) < len(texts))


def _content(value: Any, urls: Collection[str], now: float, texts: list[str]) -> Any:
    """A value less ``urls`` and the time now. Its other strings go to ``texts``."""
    if isinstance(value, str):
        if ":" in value[:_LONGEST_TIME] and (stamp := _date_and_zone(value, now)):
            return stamp
        texts.append(value)
        return _LEFT_OUT if value in urls else value
    if isinstance(value, int | float):
        is_now = now - _NOW < value < now + _NOW or now - _NOW < value // 1000 < now + _NOW
        return _LEFT_OUT if is_now else value
    if isinstance(value, datetime):
        return _date_and_zone(value.isoformat(), now) or value
    if isinstance(value, list | tuple) and len(value) <= _SHORT_LIST:
        return [_content(one, urls, now, texts) for one in value]
    if isinstance(value, Mapping):
        return {name: _content(one, urls, now, texts) for name, one in value.items()}
    return value


def _date_and_zone(text: str, now: float) -> tuple[str, int] | None:
    """What is left of a text that has this year, and shows the time now in some time zone.

    A crawl that starts at 17:00:00 can't tell its own time from a film's start at 20:00:00. So the
    date and the zone stay, and two films that start at different times still differ.
    """
    found = len(text) <= _LONGEST_TIME and _TIME_OF_DAY.search(text)
    if not found or str(time.gmtime(now).tm_year) not in text:
        return None
    hours, minutes, seconds = map(int, found.groups())
    zone, age = divmod((now - 3600 * hours - 60 * minutes - seconds) % 86400, 900)
    return (text.replace(found[0], "", 1), int(zone)) if age < _NOW else None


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
    words = words_in(text) if len(text) <= _LONGEST_ECHO + len(url) else []
    return hash(tuple(word for word in words if word not in own)) if own.intersection(words) else 0
