"""Crawls whose scheduler is scrapy-redis's. This needs the "redis" extra."""

from collections.abc import Callable
from functools import partial
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy_redis import defaults
from scrapy_redis.connection import get_redis_from_settings

from ...store.redis.script import Keys
from ...store.redis.store import RedisStore
from .. import compat
from ..migrations.redis1 import migrate
from .codec import NUMBERING, RedisCodec
from .queue import RedisQueue, redis_queue

#: The dupefilters that keep a set under their key. Another one may keep something else there.
_WITH_SETS = {"scrapy_urlcanon.crawl.dupefilter.UrlCanonDupeFilter", compat.REDIS_FILTER}


def open_redis(
    crawler: Crawler, rules: str
) -> tuple[RedisStore[Request], Callable[[Any], RedisQueue]]:
    """The store, and what makes the queue from the open scheduler. May raise UnusableRedis."""
    client, keys = get_redis_from_settings(crawler.settings), _keys(crawler)
    codec = RedisCodec(crawler)
    store = RedisStore(client, keys, rules, codec.for_store(), NUMBERING)
    migrate(store.session.script)
    return store, partial(redis_queue, crawler, store, codec, client, keys.queue)


def _keys(crawler: Crawler) -> Keys:
    settings, spider = crawler.settings, {"spider": (crawler.spider or crawler.spidercls).name}
    dupefilter, queue = (
        (settings.get(name) or getattr(defaults, name)) % spider
        for name in ("SCHEDULER_DUPEFILTER_KEY", "SCHEDULER_QUEUE_KEY")
    )
    is_set = not _WITH_SETS.isdisjoint(compat.lineage(settings["DUPEFILTER_CLASS"]))
    return Keys(dupefilter, queue, is_set)
