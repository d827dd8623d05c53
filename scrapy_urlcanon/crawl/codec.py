"""Requests as bytes, for the stores."""

import logging
import pickle
from functools import partial
from types import MethodType
from typing import Any

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.utils.request import request_from_dict

from ..store.aside import Codec

_IMMUTABLE = (str, bytes, int, float, bool, type(None))

logger = logging.getLogger(__name__)


def request_codec(crawler: Crawler) -> Codec[Request]:
    return Codec(partial(_encode, crawler), partial(_decode, crawler), _can_copy)


def _encode(crawler: Crawler, request: Request) -> bytes | None:
    spider, callbacks = crawler.spider, (request.callback, request.errback)
    try:
        # Given a method, to_dict searches all the spider's members for its name, which is slow.
        request.callback, request.errback = [_name_of(one, spider) for one in callbacks]
        return pickle.dumps(request.to_dict(spider=spider), protocol=5)
    except Exception:  # An object's own way of being pickled can raise anything.
        return None
    finally:
        request.callback, request.errback = callbacks


def _name_of(callback: Any, spider: Spider | None) -> Any:
    """The name of a spider's method, where that is the name in its ``def``. Else the callback."""
    is_named = isinstance(callback, MethodType) and hasattr(callback, "__name__")
    return (
        callback.__name__
        if is_named and getattr(spider, callback.__name__, None) == callback
        else callback
    )


def _decode(crawler: Crawler, data: bytes) -> Request | None:
    try:
        return request_from_dict(pickle.loads(data), spider=crawler.spider)
    except Exception as error:  # So can a damaged pickle.
        logger.error("Can't rebuild a stored request: %s", error)
        return None


def _can_copy(request: Request) -> bool:
    values = (*request.meta.values(), *request.cb_kwargs.values())
    return type(request) is Request and all(map(_is_immutable, values))


def _is_immutable(value: object) -> bool:
    if type(value) is tuple:
        return all(type(item) in _IMMUTABLE for item in value)
    return type(value) in _IMMUTABLE
