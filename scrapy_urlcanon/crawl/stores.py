"""Choosing the store that suits a crawl's scheduler and dupefilter."""

import logging
import pickle
from functools import partial

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.utils.misc import load_object
from scrapy.utils.request import request_from_dict

from ..store.shelf import Codec
from ..store.store import LocalStore, Store

DISK_FILTER = "scrapy.dupefilters.DiskDupeFilter"
REDIS_FILTER = "scrapy_redis.dupefilter.RFPDupeFilter"
#: Filters that only drop exact duplicates, as we do.
REPLACED_FILTERS = {"scrapy.dupefilters.RFPDupeFilter", DISK_FILTER, REDIS_FILTER}
REDIS_SCHEDULER = "scrapy_redis.scheduler.Scheduler"
OUR_FILTER = "scrapy_urlcanon.crawl.dupefilter.UrlCanonDupeFilter"

logger = logging.getLogger(__name__)


def lineage(component: object) -> list[str]:
    """The full names of a class, or of the class at a path, and of its bases."""
    cls = load_object(component) if isinstance(component, str) else component
    return [f"{base.__module__}.{base.__qualname__}" for base in getattr(cls, "__mro__", [object])]


def open_store(crawler: Crawler, rules: str) -> Store[Request]:
    settings = crawler.settings
    codec = Codec(partial(_encode, crawler), partial(_decode, crawler))
    filters = lineage(settings["DUPEFILTER_CLASS"])
    if REDIS_SCHEDULER not in lineage(settings["SCHEDULER"]):
        return LocalStore(codec, on_disk=DISK_FILTER in filters)

    from redis.backoff import NoBackoff
    from redis.retry import Retry
    from scrapy_redis import connection, defaults

    from ..store.redis import RedisStore

    own = settings.copy()
    own.frozen = False
    params = {"retry": Retry(NoBackoff(), 0), "retry_on_timeout": False, "decode_responses": False}
    own.set("REDIS_PARAMS", settings.getdict("REDIS_PARAMS") | params, "cmdline")
    own.set("REDIS_DECODE_RESPONSES", False, "cmdline")
    pattern = settings.get("SCHEDULER_DUPEFILTER_KEY") or defaults.SCHEDULER_DUPEFILTER_KEY
    key = pattern % {"spider": (crawler.spider or crawler.spidercls).name}
    # Another filter may keep something other than a set under that key.
    flush_key = key if OUR_FILTER in filters or REDIS_FILTER in filters else None
    return RedisStore(connection.get_redis_from_settings(own), key, flush_key, rules, codec)


def _encode(crawler: Crawler, request: Request) -> bytes | None:
    try:
        return pickle.dumps(request.to_dict(spider=crawler.spider), protocol=5)
    except (ValueError, pickle.PicklingError, AttributeError, TypeError):
        return None


def _decode(crawler: Crawler, data: bytes) -> Request | None:
    try:
        return request_from_dict(pickle.loads(data), spider=crawler.spider)
    except (ValueError, AttributeError, ImportError) as error:
        logger.error("Can't rebuild a request that was set aside: %s", error)
        return None
