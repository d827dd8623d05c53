"""Requests as Redis holds them."""

import logging
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler

from ...store.aside import Codec
from ...store.redis.requests import FROM_QUEUE, Numbering
from ..codec import request_codec
from ..token import set_token, token_of

logger = logging.getLogger("scrapy_urlcanon")


def _set_number(request: Request, number: int, was_begun: bool) -> None:
    token = token_of(request)
    # A dead worker may have noted the page as fetched, and never have queued its links.
    set_token(request, token._replace(number=number, may_drop=token.may_drop and not was_begun))


NUMBERING: Numbering[Request] = Numbering(lambda request: token_of(request).number, _set_number)


class RedisCodec:
    """Uses the queue's own serializer, so that SCHEDULER_SERIALIZER covers all that we store.

    It pickles where the queue's class is unknown. Format 1 pickled its requests too.
    """

    def __init__(self, crawler: Crawler) -> None:
        #: scrapy-redis's queue, once it is open.
        self.queue: Any = None
        self._pickling = request_codec(crawler)

    def for_store(self) -> Codec[Request]:
        return self._pickling._replace(encode=self.encode, decode=self.decode)

    def encode_for_queue(self, request: Request) -> bytes:
        """Raises what scrapy-redis would raise for a request that can't be serialized."""
        data = self.queue._encode_request(request)
        return data.encode() if isinstance(data, str) else bytes(data)

    def encode(self, request: Request) -> bytes | None:
        if self.queue is None:
            return self._pickling.encode(request)
        try:
            return FROM_QUEUE + self.encode_for_queue(request)
        except Exception:  # Each serializer has errors of its own.
            return None

    def decode(self, data: bytes) -> Request | None:
        try:
            if not data.startswith(FROM_QUEUE):
                return self._pickling.decode(data)
            request: Request = self.queue._decode_request(data[1:])
        except Exception as error:
            logger.error("Can't rebuild a request from Redis: %r", error)
            return None
        return request
