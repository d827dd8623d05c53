"""Choosing the store and the queue that suit a crawl's scheduler and dupefilter."""

from collections.abc import Callable
from typing import Any, NamedTuple

from scrapy import Request
from scrapy.crawler import Crawler

from ..store.disk import DiskFlagTable
from ..store.store import Store
from . import compat
from .codec import request_codec
from .keys import Keyer
from .queue import RequestQueue


class Backend(NamedTuple):
    store: Store[Request]
    #: Takes the project's scheduler, once that is open.
    queue: Callable[[Any], RequestQueue] = RequestQueue


def open_backend(crawler: Crawler, keyer: Keyer, rules: str) -> Backend:
    """Called before Scrapy opens its scheduler. ``rules`` differs where the keys' meaning does."""
    settings = crawler.settings
    if compat.REDIS_SCHEDULER in compat.lineage(settings["SCHEDULER"]):
        from .redis import open_redis  # Needs the "redis" extra.

        return Backend(*open_redis(crawler, rules))
    if settings["JOBDIR"]:
        from .job.opening import open_job

        return Backend(*open_job(crawler, keyer, rules))
    on_disk = compat.DISK_FILTER in compat.lineage(settings["DUPEFILTER_CLASS"])
    return Backend(Store(request_codec(crawler), DiskFlagTable() if on_disk else None))
