"""Requests as bytes, for the stores."""

import logging
import pickle
from functools import partial

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.utils.request import request_from_dict

from ..store.aside import Codec

_IMMUTABLE = (str, bytes, int, float, bool, type(None))

logger = logging.getLogger(__name__)


def request_codec(crawler: Crawler) -> Codec[Request]:
    return Codec(partial(_encode, crawler), partial(_decode, crawler), _can_copy)


def _encode(crawler: Crawler, request: Request) -> bytes | None:
    try:
        return pickle.dumps(request.to_dict(spider=crawler.spider), protocol=5)
    except (ValueError, pickle.PicklingError, AttributeError, TypeError, RecursionError):
        return None


def _decode(crawler: Crawler, data: bytes) -> Request | None:
    try:
        return request_from_dict(pickle.loads(data), spider=crawler.spider)
    except (ValueError, AttributeError, ImportError) as error:
        logger.error("Can't rebuild a stored request: %s", error)
        return None


def _can_copy(request: Request) -> bool:
    values = (*request.meta.values(), *request.cb_kwargs.values())
    return type(request) is Request and all(map(_is_immutable, values))


def _is_immutable(value: object) -> bool:
    if type(value) is tuple:
        return all(type(item) in _IMMUTABLE for item in value)
    return type(value) in _IMMUTABLE
