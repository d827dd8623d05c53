"""Self-tests, which say whether a speed-up agrees with the Scrapy that is installed."""

import logging
from collections.abc import Callable
from functools import cache, wraps

import scrapy

logger = logging.getLogger(__name__)


def self_test(speed_up: str) -> Callable[[Callable[[], bool]], Callable[[], bool]]:
    """Have a test run once in a process. If it returns False or raises, one warning is logged."""

    def decorate(test: Callable[[], bool]) -> Callable[[], bool]:
        @cache
        @wraps(test)
        def passes() -> bool:
            try:
                if test():
                    return True
                reason = "the results differ"
            except Exception as error:
                reason = repr(error)
            logger.warning(
                "scrapy_urlcanon has switched off %s, because its self-test fails on Scrapy %s "
                "(%s). The crawl gets the same pages, and takes more CPU time.",
                speed_up,
                scrapy.__version__,
                reason,
            )
            return False

        return passes

    return decorate
