"""Whether our exact key may stand in for Scrapy's fingerprint."""

from collections.abc import Callable

import scrapy
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.utils.request import RequestFingerprinter

#: The newest Scrapy with which the tests have compared our fingerprints.
LAST_COMPARED = (2, 20)


def is_compared() -> bool:
    """Whether the shortcuts that imitate Scrapy's own code are known to agree with it."""
    return scrapy.version_info[:2] <= LAST_COMPARED


def custom_fingerprint(crawler: Crawler) -> Callable[[Request], bytes] | None:
    """The project's fingerprinter, or None for Scrapy's own, whose work we do faster."""
    fingerprinter = crawler.request_fingerprinter
    assert fingerprinter is not None
    is_default = type(fingerprinter) is RequestFingerprinter and is_compared()
    return None if is_default else fingerprinter.fingerprint
