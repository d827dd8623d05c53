"""One worker's hold on a crawl's keys in Redis, through flushes and outages.

Keys are named ``<dupefilter key>:urlcanon:<format>:<epoch>:...``. An epoch lasts
as long as our member of the dupefilter key's own set, so deleting that key, as
scrapy-redis users do to start afresh, ends it.
"""

import logging
import re
import struct
import time
import uuid
from collections.abc import Callable, Sequence
from importlib.resources import files
from itertools import islice
from typing import Any, TypeVar

from redis.exceptions import ConnectionError, NoScriptError, RedisError, TimeoutError

FORMAT = 1
#: How many seconds to wait for a Redis that has gone away before going on without it.
PATIENCE = 30

_T = TypeVar("_T")
_MEMBER = f"urlcanon:{FORMAT}"
_pack = struct.Struct(">12sHHH").pack
_JOIN = """
if redis.call('SADD', KEYS[2], ARGV[2]) == 1 or redis.call('EXISTS', KEYS[1]) == 0 then
  redis.call('SET', KEYS[1], ARGV[1])
end
return redis.call('GET', KEYS[1])
"""

logger = logging.getLogger(__name__)


class _Flushed(RedisError):
    pass


class Connection:
    def __init__(
        self, client: Any, key: str, flush_key: str | None, on_reset: Callable[[], None]
    ) -> None:
        """``client`` must not retry: a repeated check-and-add calls a new URL a duplicate."""
        self.client = client
        self.worker = uuid.uuid4().hex[:12]
        self._base = f"{key}:urlcanon:{FORMAT}:"
        self._keys = self._base + "epoch", flush_key or self._base + "flush"
        self._on_reset = on_reset
        # Only this worker loads this script, so a restart of Redis can't go unnoticed.
        self._script = f"-- {self.worker}\n" + files(__package__).joinpath("marks.lua").read_text()
        self._sha = ""
        self._epoch = ""
        self._give_up_at: float | None = None
        self._failed = False
        self.prefix = ""

    def run(self, action: Callable[[], _T], otherwise: _T) -> _T:
        """Run commands. Where Redis stays away, give ``otherwise``: the answer that loses no page."""
        while True:
            try:
                if not self._sha:
                    self._join()
                result = action()
            except RedisError as error:
                if not self._worth_retrying(error):
                    return otherwise
            else:
                if self._failed:
                    logger.warning("Redis is back.")
                self._give_up_at, self._failed = None, False
                return result

    def _worth_retrying(self, error: RedisError) -> bool:
        self._sha = ""
        self._on_reset()
        forgot = isinstance(error, _Flushed | NoScriptError)
        if self._give_up_at is None:
            self._give_up_at = time.monotonic() + PATIENCE
            if forgot:
                logger.warning(
                    "Redis was flushed or restarted. What it forgot may be fetched again."
                )
                return True
        if not self._failed:
            self._failed = True
            logger.error(
                "Redis failed (%s). Until it is back, no request counts as a duplicate.", error
            )
        passing = forgot or isinstance(error, ConnectionError | TimeoutError)
        if not passing or time.monotonic() > self._give_up_at:
            return False
        time.sleep(0.2)
        return True

    def update(self, entries: Sequence[tuple[bytes, int, int, int]]) -> list[int]:
        """``Marks.add`` for each entry, in one atomic step. Call it inside ``run``."""
        packed = b"".join([_pack(*entry) for entry in entries])
        olds = self.client.evalsha(
            self._sha, 2, *self._keys, self._epoch, _MEMBER, self.prefix + "m", packed
        )
        if olds is None:
            raise _Flushed
        return list(olds)

    def _join(self) -> None:
        self._epoch = self.client.eval(
            _JOIN, 2, *self._keys, fresh := uuid.uuid4().hex[:6], _MEMBER
        ).decode()
        self.prefix = f"{self._base}{self._epoch}:"
        if self._epoch == fresh:
            self._delete(but=self.prefix)
        self._on_reset()
        self._sha = self.client.script_load(self._script)

    def clear(self) -> None:
        self.client.delete(*self._keys)
        self._delete(but=None)
        self._sha = ""
        self._on_reset()

    def _delete(self, but: str | None) -> None:
        """Delete the keys of every epoch, less those with the prefix ``but``."""
        pattern = re.sub(r"[*?\[\]\\]", r"\\\g<0>", self._base) + "??????:*"
        found = self.client.scan_iter(pattern, 5000)
        keys = (key for key in found if but is None or not key.startswith(but.encode()))
        while batch := list(islice(keys, 1000)):
            self.client.unlink(*batch)
