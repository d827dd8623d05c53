"""The dupefilter, for Scrapy's scheduler and for scrapy-redis's."""

from typing import Self

from scrapy import Spider
from scrapy.crawler import Crawler

from .exactfilter import ExactFilter
from .extension import UrlCanonExtension


class UrlCanonDupeFilter(ExactFilter):
    """Drops what stock Scrapy would drop, in less time and memory.

    Building it also starts the rest of the add-on, which decides on a page's other spellings as
    they leave the scheduler.
    """

    def __init__(self, crawler: Crawler) -> None:
        extension = UrlCanonExtension.from_crawler(crawler)
        super().__init__(extension.keyer, extension.store, extension.stats)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def from_spider(cls, spider: Spider) -> Self:
        """How scrapy-redis builds its filter."""
        return cls(spider.crawler)
